// SPDX-License-Identifier: GPL-2.0
/* kwsctl sum: sha256sum's options and output. */

#include "kwsctl.h"

static const char usage[] =
	"Usage: kwsctl sum [OPTION]... [FILE]...\n"
	"Print or check SHA-256 digests, as sha256sum does.\n"
	"With no FILE, or when FILE is -, read standard input.\n"
	"\n"
	"  -r, --recursive       hash the regular files below each directory\n"
	"  -b, --binary          mark each name with *\n"
	"  -t, --text            do not (the default)\n"
	"      --tag             print SHA256 (FILE) = DIGEST\n"
	"  -z, --zero            end each line with NUL, and escape nothing\n"
	"  -c, --check           check the digests that the FILEs list; with it:\n"
	"      --ignore-missing    pass over files that do not exist\n"
	"      --quiet             print no OK lines\n"
	"      --status            print nothing, and tell by the exit status\n"
	"      --strict            fail if a line cannot be read\n"
	"  -w, --warn              name such lines (the default)\n";

static bool binary, tag, zero;

void print_sum_line(const struct outcome *outcome)
{
	if (!zero && name_needs_escapes(outcome->path))
		putchar('\\');
	if (tag) {
		fputs("SHA256 (", stdout);
		print_name(outcome->path, !zero);
		fputs(") = ", stdout);
		print_hex(outcome->result, outcome->length);
	} else {
		print_hex(outcome->result, outcome->length);
		fputs(binary ? " *" : "  ", stdout);
		print_name(outcome->path, !zero);
	}
	putchar(zero ? 0 : '\n');
}

int sum_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "recursive", no_argument, NULL, 'r' },
		{ "binary", no_argument, NULL, 'b' },
		{ "text", no_argument, NULL, 't' },
		{ "tag", no_argument, NULL, 'T' },
		{ "zero", no_argument, NULL, 'z' },
		{ "check", no_argument, NULL, 'c' },
		{ "ignore-missing", no_argument, NULL, 'I' },
		{ "quiet", no_argument, NULL, 'Q' },
		{ "status", no_argument, NULL, 'S' },
		{ "strict", no_argument, NULL, 'X' },
		{ "warn", no_argument, NULL, 'w' },
		COMMON_OPTIONS
	};
	bool check = false, recursive = false, for_check = false, for_print = false;
	struct check_options checking = {};
	struct operation op = {};
	int option;

	while ((option = next_option(argc, argv, "rbtzcwh", options, usage)) != -1) {
		check |= option == 'c';
		recursive |= option == 'r';
		tag |= option == 'T';
		zero |= option == 'z';
		if (strchr("btT", option))
			binary = option != 't';
		checking.ignore_missing |= option == 'I';
		checking.strict |= option == 'X';
		/* The last of these three wins. */
		if (strchr("QSw", option)) {
			checking.quiet = option == 'Q';
			checking.status = option == 'S';
		}
		for_check |= !!strchr("IXQSw", option);
		for_print |= !!strchr("rTzbt", option);
	}
	if (tag && !binary)
		fail(0, "--tag does not go with --text");
	if (check && for_print)
		fail(0, "--check does not go with --recursive, --tag, --zero, --binary or --text");
	if (!check && for_check)
		fail(0, "--ignore-missing, --quiet, --status, --strict and --warn need --check");

	find_operation("sha256", &op);
	if (check)
		return check_lists(&op, argv + optind, &checking);
	return run_files(&op, argv + optind, recursive, "digest", print_sum_line);
}
