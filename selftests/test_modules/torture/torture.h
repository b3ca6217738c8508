/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_TORTURE_H
#define KWS_TORTURE_H

#include <kws/kws.h>

enum tally {
	SUBMITTED, RAN, CANCELLED, REQUEUED, MOVED, LONG_CALLBACKS, FLUSHES, SPAWNED, TASKS_RAN,
	DISCARDED, GROUPS, STREAMED, LOOPS, TREES, TREES_STARVED, FROM_HARDIRQ, FROM_SOFTIRQ, POOLS,
	ATTRIBUTE_CHANGES, HOTPLUGS, FAMINES, NR_TALLIES
};

extern atomic_long_t tallies[NR_TALLIES];

static inline void tally(enum tally which)
{
	atomic_long_inc(&tallies[which]);
}

/* Any context. The seed fixes each CPU's sequence; the machine decides who draws which number. */
u32 roll(u32 limit);

/* Two pools with items, groups and a stream, and the ledger of each. */
struct arena;
struct arena *arena_create(void);
void arena_destroy(struct arena *arena);
void arena_reconfigure(struct arena *arena);
void arena_poke(struct arena *arena);
void arena_wait(struct arena *arena);

#endif /* KWS_TORTURE_H */
