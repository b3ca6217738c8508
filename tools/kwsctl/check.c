// SPDX-License-Identifier: GPL-2.0
/* kwsctl sum --check: sha256sum's verdicts and exit status. */

#include <errno.h>
#include <stdlib.h>

#include "kwsctl.h"

static const struct check_options *options;
/* Of the list in hand. */
static struct tally {
	unsigned long lines, malformed, unreadable, mismatched, matched;
	bool only_returns;	/* it has carriage returns, and no line feed */
} tally;

static void report(const struct outcome *outcome)
{
	bool matches = !outcome->err && !memcmp(outcome->result, outcome->note, SHA256_SIZE);
	bool escape = name_needs_escapes(outcome->path);

	if (outcome->err == ENOENT && options->ignore_missing)
		return;
	if (outcome->err)
		complain(outcome->err, "%s", outcome->path);
	tally.unreadable += !!outcome->err;
	tally.mismatched += !outcome->err && !matches;
	tally.matched += matches;
	if (options->status || (matches && options->quiet))
		return;

	if (json) {
		json_begin();
		json_text("file", outcome->path);
		json_text("status", matches ? "OK" : "FAILED");
		if (outcome->err)
			json_text("error", strerror(outcome->err));
		json_end();
		return;
	}
	if (escape)
		putchar('\\');
	print_name(outcome->path, escape);
	puts(matches ? ": OK" : outcome->err ? ": FAILED open or read" : ": FAILED");
}

static void reject(const char *list, unsigned long number, const char *line)
{
	bool marked = !strncmp(line, "\xef\xbb\xbf", 3) || !strncmp(line, "\xff\xfe", 2) ||
		      !strncmp(line, "\xfe\xff", 2);

	tally.malformed++;
	if (!options->status)
		complain(0, "%s: %lu: improperly formatted SHA256 checksum line%s", list, number,
			 marked ? " (it starts with a byte-order mark; save the list without)" : "");
}

/* Returns 0 or an errno. */
static int read_list(FILE *file, const char *list)
{
	unsigned char digest[SHA256_SIZE];
	unsigned long number = 0;
	char *line = NULL, *path;
	size_t size = 0;
	ssize_t len;
	int err;

	/* After an error, getline() returns the part of a line that it has. */
	while ((len = getline(&line, &size, file)) > 0 && !ferror(file)) {
		if (!number++)
			tally.only_returns = line[len - 1] != '\n' && memchr(line, '\r', len - 1);
		len -= line[len - 1] == '\n';
		len -= len && line[len - 1] == '\r';
		line[len] = 0;
		if (!len || *line == '#')
			continue;
		path = parse_sum_line(line, len, digest);
		if (!path || (file == stdin && !strcmp(path, "-"))) {
			reject(list, number, line);
			continue;
		}
		tally.lines++;
		if (progress_wanted())
			progress_expect(source_size(path));
		queue_add(path, 0, digest, sizeof(digest));
	}
	err = feof(file) ? 0 : errno;
	free(line);
	return err;
}

static void warn_of(unsigned long count, const char *one, const char *many, const char *what)
{
	if (count && !options->status)
		complain(0, "WARNING: %lu %s %s", count, count == 1 ? one : many, what);
}

static bool check_list(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	const char *list = file == stdin ? "standard input" : path;
	int err = file ? 0 : errno;

	tally = (struct tally){};
	err = err ?: read_list(file, list);
	if (file && file != stdin)
		fclose(file);
	queue_finish();
	if (tally.only_returns && !tally.matched && !options->status)
		complain(0, "%s: its lines end in a carriage return alone; save it with line feeds",
			 list);
	if (err || !tally.lines) {
		complain(err, err ? "%s" : "%s: no properly formatted checksum lines found", list);
		return false;
	}

	warn_of(tally.malformed, "line is", "lines are", "improperly formatted");
	warn_of(tally.unreadable, "listed file", "listed files", "could not be read");
	warn_of(tally.mismatched, "computed checksum", "computed checksums", "did NOT match");
	if (options->ignore_missing && !tally.matched && !options->status)
		complain(0, "%s: no file was verified", list);
	return tally.matched && !tally.unreadable && !tally.mismatched &&
	       !(options->strict && tally.malformed);
}

/* @lists ends with NULL; none means standard input. Returns the exit status. */
int check_lists(const struct operation *op, char **lists, const struct check_options *given)
{
	bool ok = true;

	options = given;
	if (!options->status)
		json_begin_array();
	queue_start(op, report);
	for (lists = or_standard_input(lists); *lists; lists++)
		ok &= check_list(*lists);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
