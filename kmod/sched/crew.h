/* SPDX-License-Identifier: GPL-2.0 */
/* Workers' states, and wake-ups. docs/architecture.md argues why no wake-up is lost. */
#ifndef KWS_SCHED_CREW_H
#define KWS_SCHED_CREW_H

#include "sched.h"

/* Runs crew->manager. The manager makes it, and installs that item's function. */
extern struct workqueue_struct *kws_manager_wq;

void kws_crew_update(struct kws_crew *crew);
void kws_worker_set_state(struct kws_worker *worker, enum kws_state state);
bool kws_worker_shift(struct kws_worker *worker, enum kws_state state);

bool kws_crew_has_work(struct kws_crew *crew, bool waiting_only);
bool kws_has_work(struct kws_pool *pool);
bool kws_wake_crew(struct kws_crew *crew);
void kws_wake(struct kws_pool *pool, struct kws_crew *first);
void kws_recheck(struct kws_pool *pool, struct kws_crew *first);
void kws_watchdog_arm(struct kws_pool *pool);
void kws_watchdog_queue(struct kws_pool *pool);

/* block.c */
void kws_block_begin(struct kws_worker *worker);
void kws_block_end(struct kws_worker *worker);
void kws_block_kick(struct irq_work *kick);
void kws_block_init(void);
void kws_block_exit(void);
void kws_block_watch(struct kws_worker *worker);
void kws_block_unwatch(struct kws_worker *worker);

/* The workers that a crew keeps however long it is idle. */
static inline unsigned int kws_reserve(const struct kws_pool *pool)
{
	return READ_ONCE(pool->flags) & KWS_POOL_RECLAIM ? min(2U, READ_ONCE(pool->max_workers)) : 1;
}

static inline bool kws_pool_watched(const struct kws_pool *pool)
{
	return atomic_read(&pool->demand) < KWS_DEMAND_UNWATCHED / 2;
}

static inline unsigned int kws_nr_searching(const struct kws_pool *pool)
{
	int demand = atomic_read(&pool->demand);

	if (demand >= KWS_DEMAND_UNWATCHED / 2)
		demand -= KWS_DEMAND_UNWATCHED;
	return demand < 0 ? DIV_ROUND_UP(-demand, -KWS_DEMAND_SEARCHER) : 0;
}

/* True if roots that the freezer held back may start now. */
static inline bool kws_has_thawed(const struct kws_pool *pool)
{
	return !kws_inbox_empty(&pool->parked) && !READ_ONCE(pool->frozen);
}

/*
 * Runs the manager now. Any context. It may be waiting for a retry, on the timer of a CPU that has
 * died, and queue_delayed_work() would leave it there.
 */
static inline void kws_call_manager(struct kws_crew *crew)
{
	mod_delayed_work(kws_manager_wq, &crew->manager, 0);
}

/* On a worker, after it has made a job visible in a deque or an inbox of its own pool. */
static __always_inline void kws_notify(struct kws_pool *pool)
{
	/* Order the job before the read of demand. Pairs with kws_recheck(); sleep-wake.litmus. */
	smp_mb();
	if (unlikely(atomic_read(&pool->demand) > 0))
		kws_wake(pool, NULL);
}

#endif /* KWS_SCHED_CREW_H */
