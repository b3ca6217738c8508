// SPDX-License-Identifier: GPL-2.0
/* kwsctl: the choice of a command, and what every command needs first. */

#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kwsctl.h"

static const char usage[] =
	"Usage: kwsctl COMMAND [ARGUMENT]...\n"
	"Run batches on the kws kernel module.\n"
	"\n"
	"  sum [FILE]...   print SHA-256 digests, as sha256sum does\n";

int open_device(void)
{
	int device = kws_open();

	if (device == -ENOENT || device == -ENODEV || device == -ENXIO)
		error(EXIT_FAILURE, 0, "/dev/kws is missing; load the modules, as root: %s",
		      "insmod kws.ko && insmod kws_ops.ko");
	if (device < 0)
		error(EXIT_FAILURE, -device, "cannot open /dev/kws");
	return device;
}

void find_op(int device, const char *name, struct kws_op_query *op)
{
	int err = kws_find_op(device, name, op);

	if (err == -ENOENT)
		error(EXIT_FAILURE, 0, "no operation %s; load its module, as root: %s", name,
		      "insmod kws_ops.ko");
	if (err)
		error(EXIT_FAILURE, -err, "cannot look up the operation %s", name);
}

/* Keeps a file from being opened as a standard stream. Using the stream still fails. */
static void occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			error(EXIT_FAILURE, errno, "/dev/null");
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	program_invocation_name = "kwsctl";
	occupy_standard_fds();
	if (argc < 2) {
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	if (!strcmp(argv[1], "sum"))
		status = sum_main(argc - 1, argv + 1);
	else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		fputs(usage, stdout);
	else
		error(EXIT_FAILURE, 0, "unknown command '%s'; try kwsctl --help", argv[1]);

	if (fflush(stdout) || ferror(stdout))
		error(EXIT_FAILURE, errno, "write error");
	return status;
}
