// SPDX-License-Identifier: GPL-2.0
/* kwsctl verity: what fsverity digest prints. */

#include "kwsctl.h"

static const char usage[] =
	"Usage: kwsctl verity [OPTION]... [FILE]...\n"
	"Print fs-verity file digests (SHA-256, 4096-byte blocks, no salt), as fsverity digest does.\n"
	"With no FILE, or when FILE is -, read standard input.\n"
	"\n"
	"  -r, --recursive       take the regular files below each directory\n"
	"      --compact         print the digests alone\n";

static bool compact;

static void print_digest(const struct outcome *outcome)
{
	fputs(compact ? "" : "sha256:", stdout);
	print_hex(outcome->result, outcome->length);
	if (!compact)
		printf(" %s", outcome->path);
	putchar('\n');
}

int verity_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "recursive", no_argument, NULL, 'r' },
		{ "compact", no_argument, NULL, 'C' },
		COMMON_OPTIONS
	};
	struct operation op = {};
	bool recursive = false;
	int option;

	while ((option = next_option(argc, argv, "rh", options, usage)) != -1) {
		recursive |= option == 'r';
		compact |= option == 'C';
	}
	find_operation("verity", &op);
	return run_files(&op, argv + optind, recursive, "digest", print_digest);
}
