// SPDX-License-Identifier: GPL-2.0
/* kwsctl: the choice of a command. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "kwsctl.h"

static const struct command {
	const char *name;
	int (*main)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "info", info_main, "show the ABI version and limits" },
	{ "ops", ops_main, "list the operations" },
	{ "sum", sum_main, "print or check SHA-256 digests, as sha256sum does" },
	{ "verity", verity_main, "print fs-verity digests, as fsverity digest does" },
	{ "compress", compress_main, "compress files for zstd -d" },
	{ "run", run_main, "run any operation on files" },
	{ "stats", stats_main, "show the counters of every pool" },
	{ "top", top_main, "watch the load, steals and queues of every pool" },
	{ "trace", trace_main, "record a timeline of the workers, and draw it" },
	{}
};

static int usage(FILE *to, int status)
{
	fputs("Usage: kwsctl COMMAND [OPTION]... [ARGUMENT]...\n"
	      "Run batches on the kws kernel module.\n\n", to);
	for (const struct command *command = commands; command->name; command++)
		fprintf(to, "  %-10s%s\n", command->name, command->summary);
	fputs("\nEvery command takes --help and --json.\n", to);
	return status;
}

/* Keeps a file from being opened as a standard stream. Using the stream still fails. */
static void occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			fail(errno, "/dev/null");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 1)
		return usage(stderr, EXIT_FAILURE);
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h"))
		return usage(stdout, EXIT_SUCCESS);
	for (const struct command *command = commands; command->name; command++) {
		if (!strcmp(argv[0], command->name)) {
			/* For getopt's messages. */
			argv[0] = "kwsctl";
			return command->main(argc, argv);
		}
	}
	fail(0, "unknown command '%s'; try kwsctl --help", argv[0]);
}

int main(int argc, char **argv)
{
	int status;

	occupy_standard_fds();
	/* Whole lines, for those who run several of us into one file. */
	setlinebuf(stdout);
	status = dispatch(argc - 1, argv + 1);
	progress_clear();
	json_finish();
	if (fflush(stdout) || ferror(stdout))
		fail(errno, "write error");
	return status;
}
