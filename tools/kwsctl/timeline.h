/* SPDX-License-Identifier: GPL-2.0 */
/* What kwsctl trace has recorded. Times are nanoseconds from its first event. */
#ifndef KWSCTL_TIMELINE_H
#define KWSCTL_TIMELINE_H

#include "kwsctl.h"

/* A worker, or with @pid 0 an inbox. */
struct lane {
	char *pool;
	int cpu, pid;
	/* The innermost slice that has not ended, or -1. */
	long open;
};

/* One callback. They are in the order of their starts. */
struct slice {
	uint64_t start, end;
	size_t lane, function;
	long outer;
	unsigned int depth;
};

struct steal {
	uint64_t time;
	size_t from, to;
};

struct timeline {
	struct lane *lanes;
	struct slice *slices;
	struct steal *steals;
	char **functions;
	size_t nr_lanes, nr_slices, nr_steals, nr_functions;
	uint64_t length;
	bool overflowed;
};

/* record.c. @command is NULL, or ends the recording with its exit, whose status this returns. */
int timeline_record(struct timeline *timeline, char **command, unsigned int seconds);

/* To standard output. */
void timeline_write_svg(const struct timeline *timeline);

#endif /* KWSCTL_TIMELINE_H */
