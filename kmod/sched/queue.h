/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a job into a pool, and taking one back. */
#ifndef KWS_SCHED_QUEUE_H
#define KWS_SCHED_QUEUE_H

#include <linux/sched/rt.h>

#include "trace.h"
#include "wake.h"

void kws_queue_full(struct kws_worker *worker, struct kws_job *job);
void kws_queue_on(struct kws_pool *pool, int cpu, struct kws_job *job);
unsigned long kws_evict(struct kws_pool *pool);
bool kws_unqueue(struct kws_pool *pool, struct kws_job *job);

static __always_inline void kws_queue_inbox(struct kws_pool *pool, struct kws_job *job)
{
	struct kws_crew *crew;
	bool alone;

	trace_kws_submit(pool, job);
	preempt_disable();
	crew = kws_home(pool, smp_processor_id());
	/*
	 * The add is the full barrier of kws_notify(). Pairs with kws_recheck(). See inbox.litmus.
	 */
	alone = kws_inbox_add(&crew->inbox, job);
	/*
	 * A lone job starts soonest on this CPU, without an IPI, unless a real-time task keeps it.
	 * A series is better off elsewhere.
	 */
	if (unlikely(atomic_read(&pool->demand) > 0))
		kws_wake(pool, alone && !rt_task(current) ? crew : NULL);
	preempt_enable();
}

/* @worker is the current one. */
static __always_inline void kws_queue_local(struct kws_worker *worker, struct kws_job *job)
{
	trace_kws_submit(worker->pool, job);
	if (unlikely(!kws_deque_push(&worker->deque, job)))
		kws_queue_full(worker, job);
	kws_notify(worker->pool);
}

/*
 * Any context; never sleeps or fails. @worker is what kws_current_worker() returned. The job may
 * have run, and been freed, by the time this returns.
 */
static __always_inline void kws_queue(struct kws_pool *pool, struct kws_worker *worker,
				      struct kws_job *job)
{
	if (worker && worker->pool == pool)
		kws_queue_local(worker, job);
	else
		kws_queue_inbox(pool, job);
}

#endif /* KWS_SCHED_QUEUE_H */
