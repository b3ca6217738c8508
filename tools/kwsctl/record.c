// SPDX-License-Identifier: GPL-2.0
/* Recording the tracepoints, in a trace instance of our own, and pairing them into a timeline. */

#include <errno.h>
#include <stdlib.h>

#include "timeline.h"

#ifndef HAVE_LIBTRACEFS

int timeline_record(struct timeline *timeline, char **command, unsigned int seconds)
{
	(void)timeline, (void)command, (void)seconds;
	fail(0, "this kwsctl cannot trace: install the headers of libtracefs and libtraceevent, %s",
	     "then run make clean and make");
}

#else

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <tracefs.h>
#include <unistd.h>

#define BUFFER_KIB	16384

static struct tracefs_instance *instance;

/* Makes room for one more element, doubling at each power of two. */
static void *grow(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : checked(reallocarray(array, 2 * count ?: 1, size));
}

static size_t find_lane(struct timeline *t, const char *pool, int cpu, int pid)
{
	for (size_t i = 0; i < t->nr_lanes; i++)
		if (t->lanes[i].pid == pid && (pid || t->lanes[i].cpu == cpu) &&
		    !strcmp(t->lanes[i].pool, pool))
			return i;
	t->lanes = grow(t->lanes, t->nr_lanes, sizeof(*t->lanes));
	t->lanes[t->nr_lanes] = (struct lane){ checked(strdup(pool)), cpu, pid, -1 };
	return t->nr_lanes++;
}

static size_t find_function(struct timeline *t, const char *name)
{
	for (size_t i = 0; i < t->nr_functions; i++)
		if (!strcmp(t->functions[i], name))
			return i;
	t->functions = grow(t->functions, t->nr_functions, sizeof(*t->functions));
	t->functions[t->nr_functions] = checked(strdup(name));
	return t->nr_functions++;
}

static unsigned long long field(struct tep_event *event, struct tep_record *record, const char *name)
{
	unsigned long long value = 0;

	tep_get_any_field_val(NULL, event, name, record, &value, 0);
	return value;
}

static void start_slice(struct timeline *t, size_t lane, const char *function)
{
	long outer = t->lanes[lane].open;

	t->slices = grow(t->slices, t->nr_slices, sizeof(*t->slices));
	t->slices[t->nr_slices] = (struct slice){
		t->length, 0, lane, find_function(t, function ?: "unknown"), outer,
		outer < 0 ? 0 : t->slices[outer].depth + 1,
	};
	t->lanes[lane].open = t->nr_slices++;
}

/* A callback may have started before the recording. */
static void end_slice(struct timeline *t, struct lane *lane)
{
	if (lane->open >= 0) {
		t->slices[lane->open].end = t->length;
		lane->open = t->slices[lane->open].outer;
	}
}

static int add_event(struct tep_event *event, struct tep_record *record, int cpu, void *timeline)
{
	static unsigned long long first;
	struct timeline *t = timeline;
	int len;
	const char *pool = tep_get_field_raw(NULL, event, "pool", record, &len, 0);
	size_t lane;

	if (!pool)
		return 0;
	lane = find_lane(t, pool, cpu, field(event, record, "common_pid"));
	first = first ?: record->ts;
	if (record->ts > first + t->length)
		t->length = record->ts - first;

	if (!strcmp(event->name, "kws_start")) {
		start_slice(t, lane, tep_find_function(event->tep, field(event, record, "function")));
	} else if (!strcmp(event->name, "kws_end")) {
		end_slice(t, &t->lanes[lane]);
	} else {
		size_t from = find_lane(t, pool, field(event, record, "victim_cpu"),
					field(event, record, "victim_pid"));

		t->steals = grow(t->steals, t->nr_steals, sizeof(*t->steals));
		t->steals[t->nr_steals++] = (struct steal){ t->length, from, lane };
	}
	return 0;
}

static void remove_instance(void)
{
	if (instance)
		tracefs_instance_destroy(instance);
	instance = NULL;
}

static void start_recording(void)
{
	char name[32];

	snprintf(name, sizeof(name), "kwsctl-%d", getpid());
	instance = tracefs_instance_create(name);
	if (!instance)
		fail(errno, "cannot make a trace instance (it needs tracefs, and root)");
	atexit(remove_instance);
	/* A full buffer keeps its start, so every end that is recorded has what it ends. */
	if (tracefs_instance_set_buffer_size(instance, BUFFER_KIB, -1) ||
	    tracefs_option_disable(instance, TRACEFS_OPTION_OVERWRITE) ||
	    tracefs_instance_file_write(instance, "trace_clock", "mono") < 0)
		fail(errno, "cannot set up the trace buffers");
	/* Ends first, or a callback might seem to last for ever. */
	if (tracefs_event_enable(instance, "kws", "kws_end") ||
	    tracefs_event_enable(instance, "kws", "kws_steal") ||
	    tracefs_event_enable(instance, "kws", "kws_start"))
		fail(0, "there are no kws tracepoints; is kws.ko loaded?");
}

static bool events_dropped(void)
{
	bool dropped = false;

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		char name[48], *stats;

		snprintf(name, sizeof(name), "per_cpu/cpu%ld/stats", cpu);
		stats = tracefs_instance_file_read(instance, name, NULL);
		dropped |= stats && !strstr(stats, "dropped events: 0\n");
		free(stats);
	}
	return dropped;
}

/* These signals end the recording instead of the program, which would leave it running. */
static int await_end(char **command, unsigned int seconds, const sigset_t *signals,
		     const sigset_t *former)
{
	posix_spawnattr_t attributes;
	pid_t child = 0;
	int err, number, status = 0;

	if (command) {
		posix_spawnattr_init(&attributes);
		posix_spawnattr_setsigmask(&attributes, former);
		posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
		err = posix_spawnp(&child, *command, NULL, &attributes, command, environ);
		if (err)
			fail(err, "%s", *command);
	}
	alarm(seconds);
	do {
		number = sigwaitinfo(signals, NULL);
	} while (number < 0 || (number == SIGCHLD && waitpid(child, &status, WNOHANG) != child));
	tracefs_trace_off(instance);
	if (child && number != SIGCHLD) {
		kill(child, SIGTERM);
		return 0;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int timeline_record(struct timeline *timeline, char **command, unsigned int seconds)
{
	static const int enders[] = { SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, 0 };
	static const char *const systems[] = { "kws", NULL };
	struct tep_handle *tep;
	sigset_t signals, former;
	int status;

	sigemptyset(&signals);
	for (const int *number = enders; *number; number++)
		sigaddset(&signals, *number);
	/* If it were ignored, it would never be sent. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &former);
	start_recording();
	status = await_end(command, seconds, &signals, &former);

	timeline->overflowed = events_dropped();
	tep = tracefs_local_events_system(NULL, systems);
	if (!tep || tracefs_iterate_raw_events(tep, instance, NULL, 0, add_event, timeline))
		fail(errno, "cannot read the trace");
	tep_free(tep);
	remove_instance();
	alarm(0);
	signal(SIGALRM, SIG_IGN);
	sigprocmask(SIG_SETMASK, &former, NULL);
	for (size_t i = 0; i < timeline->nr_lanes; i++)
		while (timeline->lanes[i].open >= 0)
			end_slice(timeline, &timeline->lanes[i]);
	return status;
}

#endif /* HAVE_LIBTRACEFS */
