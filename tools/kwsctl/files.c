// SPDX-License-Identifier: GPL-2.0
/* What sum, verity and run share: a result for each file that the command line names. */

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "kwsctl.h"

static void (*print_result)(const struct outcome *outcome);
static const char *result_key;
static bool failed;

static void report(const struct outcome *outcome)
{
	failed |= outcome->err;
	if (json) {
		json_begin();
		json_text("file", outcome->path);
		if (outcome->err)
			json_text("error", strerror(outcome->err));
		else
			json_hex(result_key, outcome->result, outcome->length);
		json_end();
	}
	if (outcome->err)
		complain(outcome->err, "%s", outcome->path);
	else if (!json)
		print_result(outcome);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* The regular files below @top, in order. Links below it are not followed. */
static void walk(char *top, void (*visit)(const char *path, int err))
{
	FTS *tree = fts_open((char *[]){ top, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     by_name);
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_F)
			visit(entry->fts_path, 0);
		else if (entry->fts_info == FTS_DC)
			visit(entry->fts_path, ELOOP);
		else if (entry->fts_errno)
			visit(entry->fts_path, entry->fts_errno);
	}
	if (errno)
		visit(top, errno);
	if (tree)
		fts_close(tree);
}

static void visit_all(char **paths, bool recursive, void (*visit)(const char *path, int err))
{
	struct stat st;

	for (; *paths; paths++) {
		if (recursive && strcmp(*paths, "-") && !stat(*paths, &st) && S_ISDIR(st.st_mode))
			walk(*paths, visit);
		else
			visit(*paths, 0);
	}
}

static void measure(const char *path, int err)
{
	progress_expect(err ? 0 : source_size(path));
}

static void add(const char *path, int err)
{
	queue_add(path, err, NULL, 0);
}

/* @paths ends with NULL; none means standard input. Returns the exit status. */
int run_files(const struct operation *op, char **paths, bool recursive, const char *json_key,
	      void (*print)(const struct outcome *outcome))
{
	paths = or_standard_input(paths);
	print_result = print;
	result_key = json_key;
	if (progress_wanted())
		visit_all(paths, recursive, measure);
	json_begin_array();
	queue_start(op, report);
	visit_all(paths, recursive, add);
	queue_finish();
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
