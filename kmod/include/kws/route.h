/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps one task's work in order when the task migrates. Nothing here is API.
 *
 * A task submits to the queue of its CPU, as a rule. After a migration it would have work in two
 * queues, where the newer could take every thread and wait for the older. So it stays with a queue
 * for as long as its own last submit waits there, and no longer: what other tasks have queued
 * behind that is not its concern.
 *
 * The table has no lock. A race costs a task its entry, and with that only the order.
 */
#ifndef KWS_ROUTE_H
#define KWS_ROUTE_H

#include <linux/cache.h>
#include <linux/sched.h>

/* Tasks whose ids have the same low bits share a set of this many entries. */
#define KWS_ROUTE_WAYS	8

struct kws_route {
	u32 key;	/* the rest of the task's id, with its queue's CPU plus one; or 0 */
	u32 ticket;	/* that queue's count of starts, once the task's work has begun */
};

struct kws_routes {
	u32 mask;	/* constant: the bits of a task's id that choose its set */
	/* Constant. Whether the work with @ticket has yet to start from the queue of @cpu. */
	bool (*waits)(void *owner, unsigned int cpu, u32 ticket);
	void *owner;
	struct kws_route entries[] ____cacheline_aligned_in_smp;
};

struct kws_routes *kws_routes_alloc(bool (*waits)(void *owner, unsigned int cpu, u32 ticket),
				    void *owner);
struct kws_route *kws_route_move(struct kws_routes *routes, struct kws_route *set,
				 unsigned int cpu);

/* Interrupts, and threads that cannot migrate, need no entry. */
static inline bool kws_route_needed(void)
{
	return in_task() && !is_percpu_thread();
}

/* The entry of the current task, whose queue by rule is that of @cpu. With preemption off. */
static __always_inline struct kws_route *kws_route_find(struct kws_routes *routes, unsigned int cpu)
{
	struct kws_route *set = &routes->entries[(current->pid & routes->mask) * KWS_ROUTE_WAYS];
	u32 key = (current->pid & ~routes->mask) | (cpu + 1);

	return likely(READ_ONCE(set->key) == key) ? set : kws_route_move(routes, set, cpu);
}

/* The CPU whose queue the entry names. The caller submits there, and then sets the ticket. */
static inline unsigned int kws_route_cpu(const struct kws_routes *routes, struct kws_route *route)
{
	/* That queue may be new. Pairs with the release in kws_route_move(). */
	return (smp_load_acquire(&route->key) & routes->mask) - 1;
}

#endif /* KWS_ROUTE_H */
