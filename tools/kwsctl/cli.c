// SPDX-License-Identifier: GPL-2.0
/* Options and messages. */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "kwsctl.h"

/* As getopt_long(), but it deals with COMMON_OPTIONS and with mistakes. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *usage)
{
	int option;

	while ((option = getopt_long(argc, argv, letters, options, NULL)) == OPTION_JSON)
		json = true;
	if (option == '?') {
		fprintf(stderr, "%.*s\n", (int)strcspn(usage, "\n"), usage);
		exit(EXIT_FAILURE);
	}
	if (option == 'h') {
		printf("%s      --json            print JSON\n"
		       "  -h, --help            print this text\n", usage);
		exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	return option;
}

void only_common_options(int argc, char **argv, const char *usage)
{
	static const struct option options[] = { COMMON_OPTIONS };

	next_option(argc, argv, "h", options, usage);
	if (optind < argc)
		fail(0, "unexpected argument '%s'", argv[optind]);
}

/* Decimal, or hexadecimal after 0x. */
uint64_t parse_number(const char *text, const char *what, uint64_t low, uint64_t high)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || number < low || number > high)
		fail(0, "%s '%s' is not a number from %" PRIu64 " to %" PRIu64, what, text, low,
		     high);
	return number;
}

static char *standard_input[] = { (char[]){ "-" }, NULL };

/* @paths ends with NULL. */
char **or_standard_input(char **paths)
{
	return *paths ? paths : standard_input;
}

static void say(int err, const char *format, va_list arguments)
{
	char *text;

	progress_clear();
	fflush(stdout);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	fputs("kwsctl: ", stderr);
	/* A file's name must not be able to forge a line, or to command the terminal. */
	for (const char *next = text; *next; next++)
		fprintf(stderr, iscntrl((unsigned char)*next) ? "\\%03o" : "%c", *next);
	fprintf(stderr, "%s%s\n", err ? ": " : "", err ? strerror(err) : "");
	free(text);
}

/* @err is 0, or an errno to describe. */
void complain(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(err, format, arguments);
	va_end(arguments);
}

void fail(int err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(err, format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void *checked(void *allocation)
{
	if (!allocation)
		fail(0, "out of memory");
	return allocation;
}
