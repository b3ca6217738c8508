// SPDX-License-Identifier: GPL-2.0
/* kwsctl stats and kwsctl top: the counters in debugfs. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "kwsctl.h"

#define STATS_FILE	"/sys/kernel/debug/kws/stats"
#define BAR_WIDTH	20

/* In the order of the file, whose lines grow only at their end. */
enum {
	CPU, WORKERS, RUN, STEALS, FAILED_STEALS, WAKES, GROWTHS, REMOTE_STEALS, SHARED_WRITES,
	IN_DEQUES, IN_INBOX, RUNTIME, COLUMNS
};

static const char *const keys[COLUMNS] = {
	"cpu", "workers", "run", "steals", "failed_steals", "wakes", "growths", "remote_steals",
	"shared_writes", "in_deques", "in_inbox", "runtime_ns",
};

struct row {
	char *pool;		/* with octal escapes, and so safe on a terminal */
	uint64_t values[COLUMNS];
	bool matched;
};

struct snapshot {
	struct row *rows;
	size_t count;
	uint64_t ns;
};

static struct snapshot snapshot_take(void)
{
	struct snapshot all = { .ns = kws_deadline_in(0) };
	FILE *file = fopen(STATS_FILE, "re");
	char *line = NULL;
	size_t size;

	if (!file)
		fail(errno, "%s (it needs kws.ko, debugfs mounted, and root)", STATS_FILE);
	for (bool header = true; getline(&line, &size, file) > 0; header = false) {
		char *next = line + strcspn(line, " ");
		struct row *row;

		if (header)
			continue;
		all.rows = checked(reallocarray(all.rows, all.count + 1, sizeof(*row)));
		row = &all.rows[all.count++];
		*row = (struct row){ .pool = checked(strndup(line, next - line)) };
		for (int i = 0; i < COLUMNS; i++)
			row->values[i] = strtoull(next, &next, 10);
	}
	if (ferror(file))
		fail(errno, STATS_FILE);
	free(line);
	fclose(file);
	return all;
}

static void snapshot_free(struct snapshot *all)
{
	while (all->count)
		free(all->rows[--all->count].pool);
	free(all->rows);
}

int stats_main(int argc, char **argv)
{
	struct snapshot all;

	only_common_options(argc, argv, "Usage: kwsctl stats [OPTION]...\n"
			    "Show the counters of each CPU of each pool, and of converted queues.\n\n");
	all = snapshot_take();
	json_begin_array();
	if (!json) {
		printf("%-16s", "pool");
		for (int i = 0; i < COLUMNS; i++)
			printf(" %*s", i == RUN ? 10 : 0, keys[i]);
		putchar('\n');
	}
	for (struct row *row = all.rows; row < all.rows + all.count; row++) {
		if (json) {
			json_begin();
			json_octal_text("pool", row->pool);
			for (int i = 0; i < COLUMNS; i++)
				json_number(keys[i], row->values[i]);
			json_end();
			continue;
		}
		printf("%-16s", row->pool);
		for (int i = 0; i < COLUMNS; i++)
			printf(" %*" PRIu64, i == RUN ? 10 : (int)strlen(keys[i]), row->values[i]);
		putchar('\n');
	}
	snapshot_free(&all);
	workqueues_print_counters();
	return EXIT_SUCCESS;
}

/* Pools may share a name, so each old row serves once. A new pool starts from nothing. */
static const struct row *row_before(const struct row *row, struct snapshot *old)
{
	static const struct row nothing;

	for (struct row *was = old->rows; was < old->rows + old->count; was++) {
		if (!was->matched && !strcmp(was->pool, row->pool) &&
		    was->values[CPU] == row->values[CPU] && was->values[RUN] <= row->values[RUN]) {
			was->matched = true;
			return was;
		}
	}
	return &nothing;
}

static void top_row(const struct row *row, const struct row *was, uint64_t ns)
{
	uint64_t rate[COLUMNS], depth = row->values[IN_DEQUES] + row->values[IN_INBOX], load;

	for (int i = 0; i < COLUMNS; i++)
		rate[i] = (row->values[i] - MIN(was->values[i], row->values[i])) * 1e9 / ns;
	load = MIN(rate[RUNTIME] / 1e7 + 0.5, 100);
	if (json) {
		json_begin();
		json_octal_text("pool", row->pool);
		json_number("cpu", row->values[CPU]);
		json_number("load_percent", load);
		json_number("run_per_second", rate[RUN]);
		json_number("steals_per_second", rate[STEALS]);
		json_number("wakes_per_second", rate[WAKES]);
		json_number("depth", depth);
		json_number("workers", row->values[WORKERS]);
		json_end();
		return;
	}
	printf("%-13s %3" PRIu64 " [%-*.*s] %3" PRIu64 "%% %8" PRIu64 " %8" PRIu64 " %7" PRIu64
	       " %5" PRIu64 "\n", row->pool, row->values[CPU], BAR_WIDTH,
	       (int)(load * BAR_WIDTH / 100), "####################", load, rate[RUN], rate[STEALS],
	       rate[WAKES], depth);
}

int top_main(int argc, char **argv)
{
	static const char usage[] =
		"Usage: kwsctl top [OPTION]...\n"
		"Show the load, steals and queue depth of each CPU of each pool, and the items of\n"
		"each converted queue, until Ctrl-C.\n"
		"\n"
		"  -d, --delay=MS        milliseconds between views; 1000 by default\n"
		"  -n, --count=NUMBER    stop after so many; with --json, 1 by default\n";
	static const struct option options[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ "count", required_argument, NULL, 'n' },
		COMMON_OPTIONS
	};
	uint64_t delay = 1000, views = 0;
	struct snapshot old, now;
	int option;

	while ((option = next_option(argc, argv, "d:n:h", options, usage)) != -1) {
		if (option == 'd')
			delay = parse_number(optarg, "delay", 10, 3600000);
		else
			views = parse_number(optarg, "count", 1, UINT32_MAX);
	}
	if (optind < argc)
		fail(0, "unexpected argument '%s'", argv[optind]);
	views = views ?: json ? 1 : UINT64_MAX;
	json_begin_array();
	workqueues_remember();
	for (old = snapshot_take(); views--; old = now) {
		usleep(delay * 1000);
		now = snapshot_take();
		if (!json)
			printf("%s%-13s CPU %-27s   JOBS/S STEALS/S WAKES/S DEPTH\n",
			       isatty(STDOUT_FILENO) ? "\033[H\033[J" : "", "POOL", "LOAD");
		for (struct row *row = now.rows; row < now.rows + now.count; row++)
			top_row(row, row_before(row, &old), now.ns - old.ns);
		workqueues_print_rates(now.ns - old.ns);
		snapshot_free(&old);
	}
	snapshot_free(&old);
	return EXIT_SUCCESS;
}
