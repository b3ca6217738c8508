/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a job into a pool, and taking one back. */
#ifndef KWS_SCHED_QUEUE_H
#define KWS_SCHED_QUEUE_H

#include "wake.h"

void kws_queue_full(struct kws_worker *worker, struct kws_job *job);
void kws_queue_inbox(struct kws_pool *pool, struct kws_job *job);
void kws_queue_on(struct kws_pool *pool, int cpu, struct kws_job *job);
unsigned long kws_evict(struct kws_pool *pool);
bool kws_unqueue(struct kws_pool *pool, struct kws_job *job);

/* @worker is the current one. */
static __always_inline void kws_queue_local(struct kws_worker *worker, struct kws_job *job)
{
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
