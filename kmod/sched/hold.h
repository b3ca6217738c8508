/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shows waits to lockdep. A callback holds the map of what it belongs to, and a waiter acquires
 * that map, so lockdep reports a wait under a lock that the callback takes.
 *
 * All objects from one call site have one class, so a recursion waits for the class that it holds,
 * and lockdep would report a deadlock. So a worker neither takes nor waits for a class that it
 * holds already. Nor does it wait for one that an ancestor holds on another worker, which its
 * lineage records. Otherwise a recursion that alternates between two sites would look like a cycle.
 */
#ifndef KWS_SCHED_HOLD_H
#define KWS_SCHED_HOLD_H

#include <linux/hash.h>

#include "callback.h"

struct kws_hold {
#ifdef CONFIG_LOCKDEP
	struct lockdep_map map;		/* a copy: the callback may free the original */
	struct kws_hold *outer;
#endif
};

#ifdef CONFIG_LOCKDEP

static inline bool kws_hold_has(const struct kws_worker *worker, const struct lockdep_map *map)
{
	const struct kws_hold *hold = worker ? worker->holds : NULL;

	while (hold && hold->map.key != map->key)
		hold = hold->outer;
	return hold;
}

static inline void kws_hold_begin(struct kws_worker *worker, struct kws_hold *hold,
				  struct lockdep_map *map)
{
	if (kws_hold_has(worker, map))
		return;
	lockdep_copy_map(&hold->map, map);
	hold->outer = worker->holds;
	worker->holds = hold;
	/* As a trylock: starting a callback waits for nothing. */
	lock_acquire_exclusive(&hold->map, 0, 1, NULL, _THIS_IP_);
}

static inline void kws_hold_end(struct kws_worker *worker, struct kws_hold *hold)
{
	if (worker->holds != hold)
		return;
	lock_map_release(&hold->map);
	worker->holds = hold->outer;
}

static inline u64 kws_lineage_bits(const struct lockdep_map *map)
{
	u32 hash = hash_ptr(map->key, 18);

	return BIT_ULL(hash % 64) | BIT_ULL(hash / 64 % 64) | BIT_ULL(hash / 4096);
}

static inline void kws_hold_wait(struct lockdep_map *map)
{
	struct kws_worker *worker = kws_current_worker();

	if (worker && (kws_hold_has(worker, map) ||
		       !(kws_lineage_bits(map) & ~worker->lineage.bits)))
		return;
	lock_map_acquire(map);
	lock_map_release(map);
}

#else

static inline void kws_hold_begin(struct kws_worker *worker, struct kws_hold *hold,
				  struct lockdep_map *map) { }
static inline void kws_hold_end(struct kws_worker *worker, struct kws_hold *hold) { }
static inline void kws_hold_wait(struct lockdep_map *map) { }

#endif /* CONFIG_LOCKDEP */
#endif /* KWS_SCHED_HOLD_H */
