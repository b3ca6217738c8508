// SPDX-License-Identifier: GPL-2.0
/* kwsctl trace: a timeline in the Trace Event Format, which Perfetto opens, and as a picture. */

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "timeline.h"

static const char usage[] =
	"Usage: kwsctl trace [OPTION]... [COMMAND [ARGUMENT]...]\n"
	"Record what the workers run and steal: while COMMAND runs, or until Ctrl-C.\n"
	"Writes NAME.json, which Perfetto opens, and NAME.svg.\n"
	"\n"
	"  -o, --output=NAME     kws-trace by default; existing files are replaced\n"
	"  -t, --time=SECONDS    stop after so long, and end COMMAND\n";

/* A pool appears as a process and a lane as its thread, each numbered by its first lane. */
static void begin_event(const struct timeline *t, const char *phase, const char *name, size_t lane)
{
	size_t pool = 0;

	while (strcmp(t->lanes[pool].pool, t->lanes[lane].pool))
		pool++;
	json_begin();
	json_text("ph", phase);
	json_text("name", name);
	json_number("pid", pool + 1);
	json_number("tid", t->nr_lanes + lane + 1);
}

static void write_name(const struct timeline *t, const char *what, size_t lane, const char *name)
{
	begin_event(t, "M", what, lane);
	json_begin_member("args");
	json_text("name", name);
	json_end_member();
	json_end();
}

static void write_slice(const struct timeline *t, const char *name, size_t lane, uint64_t start,
			uint64_t end)
{
	begin_event(t, "X", name, lane);
	json_thousandths("ts", start);
	json_thousandths("dur", end - start);
	json_end();
}

/* An arrow's end needs a slice to hang on. */
static void write_steal_end(const struct timeline *t, size_t index, bool thief)
{
	const struct steal *steal = &t->steals[index];
	size_t lane = thief ? steal->to : steal->from;

	write_slice(t, thief ? "steals" : "is robbed", lane, steal->time, steal->time);
	begin_event(t, thief ? "f" : "s", "steal", lane);
	json_text("cat", "kws");
	json_text("bp", "e");
	json_number("id", index + 1);
	json_thousandths("ts", steal->time);
	json_end();
}

static void timeline_write_json(const struct timeline *t)
{
	bool was = json;

	json = true;
	json_begin_array();
	for (size_t i = 0; i < t->nr_lanes; i++) {
		const struct lane *lane = &t->lanes[i];
		char name[48];

		snprintf(name, sizeof(name), lane->pid ? "CPU %d, worker %d" : "CPU %d, inbox",
			 lane->cpu, lane->pid);
		write_name(t, "process_name", i, lane->pool);
		write_name(t, "thread_name", i, name);
	}
	for (const struct slice *s = t->slices; s < t->slices + t->nr_slices; s++)
		write_slice(t, t->functions[s->function], s->lane, s->start, s->end);
	for (size_t i = 0; i < t->nr_steals; i++) {
		write_steal_end(t, i, false);
		write_steal_end(t, i, true);
	}
	json_finish();
	json = was;
}

static char *save(const struct timeline *timeline, const char *name, const char *suffix,
		  void (*print)(const struct timeline *timeline))
{
	char *path = checked(malloc(strlen(name) + strlen(suffix) + 1));
	int former = dup(STDOUT_FILENO), fd, err;

	sprintf(path, "%s%s", name, suffix);
	fd = output_create(path, 0666);
	if (fd < 0)
		fail(-fd, "%s", path);
	dup2(fd, STDOUT_FILENO);
	print(timeline);
	err = fflush(stdout) || ferror(stdout) ? errno : -output_publish(fd, path, true);
	dup2(former, STDOUT_FILENO);
	close(former);
	if (err)
		fail(err, "%s", path);
	return path;
}

int trace_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "time", required_argument, NULL, 't' },
		COMMON_OPTIONS
	};
	static char buffer[1 << 16];
	const char *name = "kws-trace";
	struct timeline timeline = {};
	unsigned int seconds = 0;
	char *events, *picture;
	int option, status;

	while ((option = next_option(argc, argv, "+o:t:h", options, usage)) != -1) {
		if (option == 'o')
			name = optarg;
		else
			seconds = parse_number(optarg, "time", 1, 86400);
	}
	/* Before the recording, which a bad name would waste. */
	status = output_create(name, 0666);
	if (status < 0)
		fail(-status, "%s", name);
	output_discard(status);

	setbuffer(stdout, buffer, sizeof(buffer));
	status = timeline_record(&timeline, optind < argc ? argv + optind : NULL, seconds);
	events = save(&timeline, name, ".json", timeline_write_json);
	picture = save(&timeline, name, ".svg", timeline_write_svg);
	if (timeline.overflowed)
		complain(0, "the trace buffer filled up, so the end is missing");
	if (json) {
		json_begin();
		json_text("events", events);
		json_text("picture", picture);
		json_number("callbacks", timeline.nr_slices);
		json_number("steals", timeline.nr_steals);
		json_end();
	} else {
		complain(0, "%zu callbacks and %zu steals are in %s and %s", timeline.nr_slices,
			 timeline.nr_steals, events, picture);
	}
	return status;
}
