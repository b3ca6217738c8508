// SPDX-License-Identifier: GPL-2.0
/* Putting a job into a pool, and taking one back. Nothing here sleeps or fails. */

#include "queue.h"

/*
 * The worker's ring is full. Doubles it if this context may allocate, and otherwise puts @job in
 * the inbox. The caller notifies. On a kernel without a preempt count we cannot tell that the
 * caller holds a spinlock. But only PREEMPT_RT forbids GFP_NOWAIT under one, and that has a preempt
 * count.
 */
void kws_queue_full(struct kws_worker *worker, struct kws_job *job)
{
	if (!preempt_count() && !irqs_disabled() && jiffies - worker->grow_failed_at > 0) {
		if (kws_deque_grow(&worker->deque)) {
			kws_count(&worker->stats.growths);
			kws_deque_push(&worker->deque, job);
			return;
		}
		worker->grow_failed_at = jiffies;
	}
	kws_inbox_add(&worker->crew->inbox, job);
}

/* For pool->routes. */
bool kws_queue_waits(void *data, unsigned int cpu, u32 ticket)
{
	struct kws_pool *pool = data;

	return kws_inbox_waits(&pool->crew_of[cpu]->inbox, ticket);
}

/* Queues behind what the caller has queued before. Any context. */
void kws_queue_in_order(struct kws_pool *pool, struct kws_job *job)
{
	struct kws_pool_cpu *inside = kws_pool_enter(pool);

	trace_kws_submit(pool, job);
	kws_queue_inbox(kws_route(pool), job, false);
	kws_pool_leave(inside);
}

/*
 * Takes back a work item or an offer that was queued on @crew. Neither ever enters a deque, so this
 * fails only if a submitter has yet to queue the job, or a worker has taken it. Any context.
 * Preemption must have been off since the job was last seen pending, so that RCU keeps the pool.
 */
bool kws_unqueue(struct kws_crew *crew, struct kws_job *job)
{
	struct kws_pool *pool = crew->pool;
	bool found = kws_inbox_remove(&crew->inbox, job) ||
		     ((READ_ONCE(pool->flags) & KWS_POOL_FREEZABLE) &&
		      kws_inbox_remove(&pool->parked, job));

	kws_recheck(pool, NULL);
	return found;
}
