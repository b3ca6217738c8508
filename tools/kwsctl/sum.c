// SPDX-License-Identifier: GPL-2.0
/* kwsctl sum: what sha256sum prints, computed by the module. */

#include <errno.h>
#include <error.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kwsctl.h"

#define DIGEST_SIZE	32
/* Files in a batch, which are all open at once. */
#define WINDOW		256

static const char usage[] =
	"Usage: kwsctl sum [FILE]...\n"
	"Print the SHA-256 digest of each FILE, as sha256sum does.\n"
	"With no FILE, or when FILE is -, read standard input.\n";

struct window {
	char **paths;
	unsigned int count;
	int errors[WINDOW];
	struct kws_item items[WINDOW];
	struct kws_result results[WINDOW];
	unsigned char digests[WINDOW][DIGEST_SIZE];
};

static void run_items(int device, struct kws_item *items, struct kws_result *results,
		      unsigned int count)
{
	int batch = kws_batch_submit(device, items, count);
	int err = batch < 0 ? batch : kws_batch_wait(batch, results, count);

	if (err)
		error(EXIT_FAILURE, -err, "cannot run a batch");
	close(batch);
}

/* Takes up to @left paths; fewer if the fds run out. */
static void open_window(struct window *window, unsigned int op, unsigned int left)
{
	unsigned int i;

	for (i = 0; i < left && i < WINDOW; i++) {
		window->items[i] = (struct kws_item){
			.op = op,
			.flags = KWS_ITEM_FILE,
			.fd = -1,
			.dst = (uintptr_t)window->digests[i],
			.dst_len = DIGEST_SIZE,
		};
		window->errors[i] = source_open(window->paths[i], &window->items[i]);
		if (window->errors[i] == -EMFILE && i)
			break;
	}
	window->count = i;
}

static void print_line(const unsigned char *digest, const char *path)
{
	if (strpbrk(path, "\\\n\r"))
		putchar('\\');
	for (int i = 0; i < DIGEST_SIZE; i++)
		printf("%02x", digest[i]);
	fputs("  ", stdout);
	for (; *path; path++) {
		if (*path == '\\' || *path == '\n' || *path == '\r')
			putchar('\\');
		putchar(*path == '\n' ? 'n' : *path == '\r' ? 'r' : *path);
	}
	putchar('\n');
}

/* Returns 0 or a negative errno, and closes the file. */
static int finish_file(int device, struct window *window, unsigned int i)
{
	struct kws_item *item = &window->items[i];

	if (window->errors[i])
		return window->errors[i];
	/* Only a process can read this one. */
	if (window->results[i].status == -EOPNOTSUPP) {
		item->fd = source_spool(item->fd);
		if (item->fd < 0)
			return item->fd;
		run_items(device, item, &window->results[i], 1);
	}
	close(item->fd);
	return window->results[i].status;
}

static bool sum_window(int device, struct window *window, unsigned int op, unsigned int left)
{
	/* Keeps an fd free for the batch, and later for a spool. */
	int reserve = dup(device);
	bool ok = true;

	open_window(window, op, left);
	close(reserve);
	run_items(device, window->items, window->results, window->count);
	for (unsigned int i = 0; i < window->count; i++) {
		int err = finish_file(device, window, i);

		if (err)
			error(0, -err, "%s", window->paths[i]);
		else
			print_line(window->digests[i], window->paths[i]);
		ok &= !err;
	}
	return ok;
}

int sum_main(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	static struct window window;
	char *standard_input = "-";
	struct kws_op_query op;
	unsigned int left;
	bool ok = true;
	int device;

	argv[0] = "kwsctl";
	switch (getopt_long(argc, argv, "h", options, NULL)) {
	case -1:
		break;
	case 'h':
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	default:
		fputs(usage, stderr);
		return EXIT_FAILURE;
	}
	window.paths = optind < argc ? argv + optind : &standard_input;
	left = optind < argc ? argc - optind : 1;

	device = open_device();
	find_op(device, "sha256", &op);
	for (; left; left -= window.count, window.paths += window.count)
		ok &= sum_window(device, &window, op.id, left);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
