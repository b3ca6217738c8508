// SPDX-License-Identifier: GPL-2.0
/*
 * kwsctl compress. The input goes through two buffers, so any file or pipe takes the same memory,
 * and one is read and written while the module works on the other.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kwsctl.h"

#define MAX_LEVEL	12
/* Beside the errnos: the output is the input. */
#define ESAME		(-1)

static const char usage[] =
	"Usage: kwsctl compress [OPTION]... [FILE]...\n"
	"Compress each FILE to FILE.zst, which zstd -d reads, and keep FILE.\n"
	"With no FILE, or when FILE is -, compress standard input to standard output.\n"
	"\n"
	"  -c, --stdout          write to standard output\n"
	"  -o, --output=NAME     write to NAME; for one FILE\n"
	"  -f, --force           replace an existing file, or write to a terminal\n"
	"  -l, --level=LEVEL     from 1 (fastest) to 12; 3 by default\n";

static struct operation op;
static bool to_stdout, force;
static const char *output;

static size_t segment_size;
static struct segment {
	char *in, *out;
	int batch;
	bool busy;
} segments[2];

struct transfer {
	const char *from, *to;
	int in, out;
	uint64_t read, written;
	/* The first errno, and the name of the file that it concerns. */
	int err;
	const char *culprit;
};

static void blame(struct transfer *transfer, const char *name, int err)
{
	if (!transfer->err) {
		transfer->err = err;
		transfer->culprit = name;
	}
}

/* Returns false at the end of the input. */
static bool segment_start(struct segment *segment, struct transfer *transfer)
{
	struct kws_item item;
	size_t len = 0;
	ssize_t got = 1;

	while (len < segment_size &&
	       (got = read_some(transfer->in, segment->in + len, segment_size - len)) > 0)
		len += got;
	if (got < 0)
		blame(transfer, transfer->from, errno);
	/* An empty input still gets a frame. */
	if (got < 0 || (!len && transfer->read))
		return false;
	transfer->read += len;
	kws_prep_memory(&item, op.query.id, segment->in, len, segment->out,
			KWS_ZSTD_BOUND(segment_size));
	item.params[0] = op.params[0];
	segment->batch = kws_batch_submit(op.device, &item, 1);
	segment->busy = true;
	return got;
}

static void segment_finish(struct segment *segment, struct transfer *transfer)
{
	struct kws_result result;

	if (!segment->busy)
		return;
	segment->busy = false;
	await_batch(segment->batch, &result, 1);
	blame(transfer, transfer->from, -result.status);
	if (!transfer->err)
		blame(transfer, transfer->to, -write_all(transfer->out, segment->out, result.length));
	transfer->written += result.length;
}

static void transfer_all(struct transfer *transfer)
{
	unsigned int turn = 0;
	bool more;

	do {
		more = segment_start(&segments[turn], transfer);
		turn ^= 1;
		segment_finish(&segments[turn], transfer);
	} while (more && !transfer->err);
	segment_finish(&segments[turn ^ 1], transfer);
}

/* A device or a pipe is written to, and never replaced. */
static void transfer_to_special(struct transfer *transfer)
{
	transfer->out = open(transfer->to, O_WRONLY | O_CLOEXEC);
	if (transfer->out < 0) {
		blame(transfer, transfer->to, errno);
		return;
	}
	transfer_all(transfer);
	close(transfer->out);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void transfer_to_new(struct transfer *transfer, const char *path, const struct stat *source)
{
	bool stored = S_ISREG(source->st_mode) || S_ISBLK(source->st_mode);

	transfer->out = output_create(path, stored ? source->st_mode & 0707 : 0666);
	if (transfer->out < 0) {
		blame(transfer, transfer->to, -transfer->out);
		return;
	}
	/* The copy is no more readable than the original, so the group's bits need the group. */
	if (stored && !fchown(transfer->out, -1, source->st_gid))
		fchmod(transfer->out, source->st_mode & 0777);
	transfer_all(transfer);
	if (transfer->err)
		output_discard(transfer->out);
	else
		blame(transfer, transfer->to, -output_publish(transfer->out, path, force));
}

static void transfer_to(struct transfer *transfer, bool standard, const struct stat *source)
{
	struct stat st, out;
	bool exists = standard ? !fstat(STDOUT_FILENO, &st) : !stat(transfer->to, &st);

	if (exists && same_file(&st, source) && (S_ISREG(st.st_mode) || S_ISBLK(st.st_mode))) {
		blame(transfer, transfer->to, ESAME);
	} else if (standard || (exists && !fstat(STDOUT_FILENO, &out) && same_file(&st, &out) &&
				!json)) {
		transfer->out = STDOUT_FILENO;
		transfer_all(transfer);
	} else if (exists && !S_ISREG(st.st_mode) && (force || !S_ISBLK(st.st_mode))) {
		transfer_to_special(transfer);
	} else if (!force && !lstat(transfer->to, &st)) {
		blame(transfer, transfer->to, EEXIST);
	} else {
		/* A link such as /dev/stderr stays, and what it leads to is replaced. */
		char *target = exists ? realpath(transfer->to, NULL) : NULL;

		transfer_to_new(transfer, target ?: transfer->to, source);
		free(target);
	}
}

static void report(const struct transfer *transfer)
{
	const char *error = transfer->err == ESAME ? "It is both the input and the output" :
						     strerror(transfer->err);

	if (transfer->err == EEXIST)
		complain(0, "%s already exists; --force replaces it", transfer->culprit);
	else if (transfer->err)
		complain(0, "%s: %s", transfer->culprit, error);
	if (!json)
		return;
	json_begin();
	json_text("file", transfer->from);
	json_text("output", transfer->to);
	if (transfer->err) {
		json_text("error", error);
	} else {
		json_number("size", transfer->read);
		json_number("compressed_size", transfer->written);
	}
	json_end();
}

static bool goes_to_stdout(const char *path)
{
	return to_stdout || !strcmp(output ?: path, "-");
}

static bool compress_file(const char *path)
{
	char *name = checked(malloc(strlen(path) + sizeof(".zst")));
	struct transfer transfer = { .from = path, .to = output ?: name };
	struct stat source;

	sprintf(name, "%s.zst", path);
	transfer.in = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
	if (goes_to_stdout(path))
		transfer.to = "standard output";
	if (transfer.in < 0 || fstat(transfer.in, &source))
		blame(&transfer, path, errno);
	else
		transfer_to(&transfer, goes_to_stdout(path), &source);
	if (transfer.in >= 0)
		close(transfer.in);
	report(&transfer);
	free(name);
	return !transfer.err;
}

static void prepare(char **paths)
{
	struct kws_info info = {};

	if (output && (to_stdout || paths[1]))
		fail(0, "--output goes with one FILE, and not with --stdout");
	for (; *paths; paths++) {
		if (goes_to_stdout(*paths) && json)
			fail(0, "--json needs standard output for itself");
		if (goes_to_stdout(*paths) && !force && isatty(STDOUT_FILENO))
			fail(0, "standard output is a terminal; --force writes to it anyway");
		progress_expect(source_size(*paths));
	}

	find_operation("zstd", &op);
	kws_get_info(op.device, &info);
	segment_size = (size_t)op.query.piece_size * (2 * info.workers + 2);
	for (int i = 0; i < 2; i++) {
		segments[i].in = checked(malloc(segment_size));
		segments[i].out = checked(malloc(KWS_ZSTD_BOUND(segment_size)));
	}
}

int compress_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "stdout", no_argument, NULL, 'c' },
		{ "output", required_argument, NULL, 'o' },
		{ "force", no_argument, NULL, 'f' },
		{ "level", required_argument, NULL, 'l' },
		COMMON_OPTIONS
	};
	bool ok = true;
	char **paths;
	int option;

	while ((option = next_option(argc, argv, "co:fl:h", options, usage)) != -1) {
		to_stdout |= option == 'c';
		force |= option == 'f';
		if (option == 'o')
			output = optarg;
		if (option == 'l')
			op.params[0] = parse_number(optarg, "level", 1, MAX_LEVEL);
	}
	paths = or_standard_input(argv + optind);
	prepare(paths);
	json_begin_array();
	for (; *paths; paths++)
		ok &= compress_file(*paths);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
