// SPDX-License-Identifier: GPL-2.0
/*
 * Putting a job into a pool, and taking one back.
 *
 * Once a job is in an inbox it can run, and its owner can destroy the pool. So submitters keep
 * preemption off until they are done with the pool, and destroying waits for a grace period.
 */

#include "queue.h"
#include "watchdog.h"

/* How many jobs one kws_evict() moves out of each deque. */
#define KWS_EVICT_BATCH	64

/*
 * The owner's push has failed. The caller notifies. A kernel without a preempt count hides a held
 * spinlock, but is no PREEMPT_RT, and so may allocate under one.
 */
void kws_queue_full(struct kws_worker *worker, struct kws_job *job)
{
	if (!preempt_count() && !irqs_disabled() && kws_jiffy_passed(worker->grow_failed_at)) {
		if (kws_deque_grow(&worker->deque)) {
			kws_count(&worker->stats.growths);
			kws_deque_push(&worker->deque, job);
			return;
		}
		worker->grow_failed_at = jiffies;
	}
	kws_inbox_add(&worker->crew->inbox, job);
}

/* Queues behind what @cpu has been sent already. A number that is no CPU means this one. */
void kws_queue_on(struct kws_pool *pool, int cpu, struct kws_job *job)
{
	struct kws_crew *crew;

	trace_kws_submit(pool, job);
	preempt_disable();
	crew = kws_home(pool, (unsigned int)cpu < nr_cpu_ids ? cpu : smp_processor_id());
	/*
	 * The add is the full barrier of kws_notify(). Pairs with kws_recheck(). See inbox.litmus.
	 */
	kws_inbox_add(&crew->inbox, job);
	if (kws_wake_crew(crew))
		kws_watchdog_start(pool);
	else if (atomic_read(&pool->demand) > 0)
		kws_wake(pool, NULL);
	preempt_enable();
}

/*
 * A ring gives up only its ends. To reach a job in the middle, this moves the oldest few of every
 * deque to an inbox. Returns how many more calls would empty the deques as they are now. The
 * caller has pinned the pool, and notifies.
 */
unsigned long kws_evict(struct kws_pool *pool)
{
	struct kws_worker *victim;
	struct kws_crew *crew;
	struct kws_job *job;
	unsigned int i, n;
	long left = 0;

	kws_for_each_crew(crew, i, pool) {
		rcu_read_lock();
		kws_for_each_busy(victim, crew) {
			for (n = 0; n < KWS_EVICT_BATCH && kws_deque_size(&victim->deque) > 0; n++)
				if (kws_deque_steal(&victim->deque, &job) == KWS_STEAL_OK)
					kws_inbox_add(&crew->inbox, job);
			left = max(left, kws_deque_size(&victim->deque));
		}
		rcu_read_unlock();
		cond_resched();
	}
	return DIV_ROUND_UP(left, KWS_EVICT_BATCH);
}

static bool kws_unqueue_arrival(struct kws_pool *pool, struct kws_job *job)
{
	struct kws_crew *crew;
	unsigned int i;

	kws_for_each_crew(crew, i, pool)
		if (!kws_inbox_empty(&crew->inbox))
			kws_inbox_sort(&crew->inbox);
	if (!kws_inbox_empty(&pool->parked))
		kws_inbox_sort(&pool->parked);
	return kws_inbox_remove(job);
}

/*
 * Takes a queued job back, without waiting for any callback. Fails if the job was in somebody's
 * hands; it then starts, or turns up in a queue, shortly. Sleeps. The caller has pinned the pool,
 * and job->inbox was NULL when the job was queued.
 */
bool kws_unqueue(struct kws_pool *pool, struct kws_job *job)
{
	unsigned long rounds = ULONG_MAX;
	bool found;

	if (kws_inbox_remove(job))
		return true;
	while (!(found = kws_unqueue_arrival(pool, job)) && rounds) {
		rounds = min(rounds - 1, kws_evict(pool));
		kws_notify(pool);
	}
	kws_notify(pool);
	return found;
}
