/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a job goes. A worker's children go to its deque, and start newest first. Roots, and all
 * that comes from outside the pool, go to an inbox, and start oldest first.
 *
 * A job may have run, and been freed, by the time that one of these calls returns.
 */
#ifndef KWS_SCHED_QUEUE_H
#define KWS_SCHED_QUEUE_H

#include <linux/sched/rt.h>

#include "crew.h"
#include "pin.h"
#include "trace.h"

void kws_queue_full(struct kws_worker *worker, struct kws_job *job);
bool kws_queue_waits(void *pool, unsigned int cpu, u32 ticket);
void kws_queue_in_order(struct kws_pool *pool, struct kws_job *job);
bool kws_unqueue(struct kws_crew *crew, struct kws_job *job);

/* The crew to whose inbox the caller adds next; see <kws/route.h>. With preemption off. */
static __always_inline struct kws_crew *kws_route(struct kws_pool *pool)
{
	struct kws_crew *crew = kws_home(pool, smp_processor_id());
	struct kws_route *route;

	if (!kws_route_needed())
		return crew;
	route = kws_route_find(pool->routes, crew->cpu);
	crew = pool->crew_of[kws_route_cpu(pool->routes, route)];
	WRITE_ONCE(route->ticket, kws_inbox_ticket(&crew->inbox));
	return crew;
}

/* Any context; the caller has entered the pool. With @named, the caller has asked for this CPU. */
static __always_inline void kws_queue_inbox(struct kws_crew *crew, struct kws_job *job, bool named)
{
	struct kws_pool *pool = crew->pool;
	/* The add is the full barrier of kws_notify(). Pairs with kws_recheck(); inbox.litmus. */
	bool alone = kws_inbox_add(&crew->inbox, job);

	/*
	 * A lone job starts soonest on this crew, which needs no IPI, unless the submitter is a
	 * real-time task and keeps the CPU. If other jobs wait already, the submitter is probably
	 * going on, so another CPU is better.
	 */
	if (unlikely(atomic_read(&pool->demand) > 0))
		kws_wake(pool, named || (alone && !rt_task(current)) ? crew : NULL);
	else if (unlikely(alone && READ_ONCE(crew->vacant) && !kws_nr_searching(pool)))
		kws_wake_crew(crew);
}

/* @worker is the current one. */
static __always_inline void kws_queue_local(struct kws_worker *worker, struct kws_job *job)
{
	trace_kws_submit(worker->pool, job);
	if (unlikely(!kws_deque_push(&worker->deque, job)))
		kws_queue_full(worker, job);
	kws_notify(worker->pool);
}

/* A root calls this before it starts. If true, it has been put aside and will be run again. */
static __always_inline bool kws_park_if_frozen(struct kws_worker *worker, struct kws_job *job)
{
	if (likely(!READ_ONCE(worker->pool->frozen)))
		return false;
	kws_inbox_add(&worker->pool->parked, job);
	/*
	 * The freezer may have thawed the pool, and found no parked job, between our test and our
	 * add. So look again. Each side has a full barrier, so one of them wakes a crew.
	 */
	kws_recheck(worker->pool, NULL);
	return true;
}

#endif /* KWS_SCHED_QUEUE_H */
