// SPDX-License-Identifier: GPL-2.0
/* The queues of code that was converted to kws_wq.ko, for kwsctl stats and kwsctl top. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "kwsctl.h"

#define QUEUES_FILE	"/sys/kernel/debug/kws_wq/queues"

struct workqueue {
	char name[4 * 64];	/* with octal escapes, and so safe on a terminal */
	char server[8], note[32];
	uint64_t run, in_flight, runners, max_active, rescues, shared_writes;
	bool matched;
};

struct workqueues {
	struct workqueue *rows;
	size_t count;
};

/* At kwsctl top's last view. */
static struct workqueues earlier;

static struct workqueues workqueues_read(void)
{
	FILE *file = fopen(QUEUES_FILE, "re");
	struct workqueues all = {};
	struct workqueue row = {};
	char *line = NULL;
	size_t size;

	if (!file && errno == ENOENT)
		return all;
	if (!file)
		fail(errno, QUEUES_FILE);
	while (getline(&line, &size, file) > 0) {
		/* The header has no numbers. */
		if (sscanf(line, "%255s %7s %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64 " %" SCNu64
			   " %" SCNu64 " %31s", row.name, row.server, &row.run, &row.in_flight,
			   &row.runners, &row.max_active, &row.rescues, &row.shared_writes,
			   row.note) != 9)
			continue;
		all.rows = checked(reallocarray(all.rows, all.count + 1, sizeof(row)));
		all.rows[all.count++] = row;
	}
	if (ferror(file))
		fail(errno, QUEUES_FILE);
	free(line);
	fclose(file);
	return all;
}

static void json_begin_queue(const struct workqueue *row)
{
	json_begin();
	json_octal_text("queue", row->name);
	json_text("server", row->server);
	json_text("note", row->note);
	json_number("in_flight", row->in_flight);
	json_number("runners", row->runners);
}

void workqueues_print_counters(void)
{
	struct workqueues all = workqueues_read();

	if (all.count && !json)
		printf("\n%-24s server        run in_flight runners max_active rescues note\n", "queue");
	for (struct workqueue *row = all.rows; row < all.rows + all.count; row++) {
		if (!json) {
			printf("%-24s %-6s %10" PRIu64 " %9" PRIu64 " %7" PRIu64 " %10" PRIu64 " %7" PRIu64
			       " %s\n", row->name, row->server, row->run, row->in_flight, row->runners,
			       row->max_active, row->rescues, row->note);
			continue;
		}
		json_begin_queue(row);
		json_number("run", row->run);
		json_number("max_active", row->max_active);
		json_number("rescues", row->rescues);
		json_number("shared_writes", row->shared_writes);
		json_end();
	}
	free(all.rows);
}

void workqueues_remember(void)
{
	earlier = workqueues_read();
}

/* Queues may share a name, so each old row serves once. A new queue starts from nothing. */
static uint64_t run_since(const struct workqueue *row)
{
	for (struct workqueue *was = earlier.rows; was < earlier.rows + earlier.count; was++) {
		if (!was->matched && !strcmp(was->name, row->name) && was->run <= row->run) {
			was->matched = true;
			return row->run - was->run;
		}
	}
	return row->run;
}

/* Over the @ns since the last call, or since workqueues_remember(). */
void workqueues_print_rates(uint64_t ns)
{
	struct workqueues all = workqueues_read();

	if (all.count && !json)
		printf("\n%-24s SERVER  ITEMS/S IN FLIGHT RUNNERS\n", "QUEUE");
	for (struct workqueue *row = all.rows; row < all.rows + all.count; row++) {
		uint64_t rate = run_since(row) * 1e9 / ns;

		if (!json) {
			printf("%-24s %-6s %8" PRIu64 " %9" PRIu64 " %7" PRIu64 "\n", row->name,
			       row->server, rate, row->in_flight, row->runners);
			continue;
		}
		json_begin_queue(row);
		json_number("run_per_second", rate);
		json_end();
	}
	free(earlier.rows);
	earlier = all;
}
