// SPDX-License-Identifier: GPL-2.0
/* kwsctl run: an operation that this program knows nothing about. */

#include "kwsctl.h"

static const char usage[] =
	"Usage: kwsctl run [OPTION]... OPERATION [FILE]...\n"
	"Run an operation on each FILE, and print its result in hexadecimal beside the name.\n"
	"With no FILE, or when FILE is -, read standard input. kwsctl ops lists the operations.\n"
	"\n"
	"  -p, --param=NUMBER    the operation's next parameter\n"
	"  -r, --recursive       take the regular files below each directory\n"
	"      --raw             print the results' bytes, and nothing else\n";

static void print_raw(const struct outcome *outcome)
{
	fwrite(outcome->result, 1, outcome->length, stdout);
}

int run_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "param", required_argument, NULL, 'p' },
		{ "recursive", no_argument, NULL, 'r' },
		{ "raw", no_argument, NULL, 'R' },
		COMMON_OPTIONS
	};
	bool recursive = false, raw = false;
	unsigned int nr_params = 0;
	struct operation op = {};
	int option;

	while ((option = next_option(argc, argv, "p:rh", options, usage)) != -1) {
		recursive |= option == 'r';
		raw |= option == 'R';
		if (option == 'p' && nr_params++ < KWS_ITEM_PARAMS)
			op.params[nr_params - 1] = parse_number(optarg, "parameter", 0, UINT64_MAX);
	}
	if (optind == argc)
		fail(0, "name an operation; kwsctl ops lists them");
	if (raw && json)
		fail(0, "--raw does not go with --json");
	find_operation(argv[optind], &op);
	if (nr_params > op.query.nr_params)
		fail(0, "too many parameters: %s takes %u", op.query.name, op.query.nr_params);
	return run_files(&op, argv + optind + 1, recursive, "result",
			 raw ? print_raw : print_sum_line);
}
