// SPDX-License-Identifier: GPL-2.0
/*
 * The pool's clock: a timer that runs only while jobs are queued. At each tick it
 *
 *  - takes the claim to its CPU from a job that has computed for long, or sleeps unnoticed;
 *  - gets waiting work a spare, on its own CPU or else on another;
 *  - names a crew that cannot get to its jobs, for the other crews to serve;
 *  - nudges workers to look beyond their newest job;
 *  - says which callback holds which worker, if none of that helps.
 */

#include <linux/moduleparam.h>

#include "control.h"
#include "pin.h"

static unsigned int stall_seconds = 30;
module_param(stall_seconds, uint, 0644);
MODULE_PARM_DESC(stall_seconds, "How long a pool may be stuck before that is logged; 0: for ever");

/* Whether something that has been stuck from jiffy @since on should be logged. */
bool kws_stall_due(unsigned long since)
{
	unsigned long limit = READ_ONCE(stall_seconds);

	return limit && (jiffies - since) / HZ >= limit;
}

/* Any context. */
void kws_report_workers(struct kws_pool *pool)
{
	struct kws_worker *worker;
	struct kws_crew *crew;
	unsigned int i;

	rcu_read_lock();
	kws_for_each_crew(crew, i, pool) {
		kws_for_each_busy(worker, crew) {
			struct task_struct *task = READ_ONCE(worker->task);
			void *callback = READ_ONCE(worker->callback);

			if (task && callback)
				pr_warn("kws:   worker %d of CPU %d is %s in %ps\n", task->pid,
					crew->cpu, task_is_running(task) ? "running" : "blocked",
					callback);
		}
	}
	rcu_read_unlock();
}

/*
 * Marks a worker that sleeps as blocked, and one that has computed for long as overrun. It may
 * finish its job between our look and our mark. That costs a needless spare, and the worker resets
 * its state before its next job.
 */
static void kws_watch_worker(struct kws_worker *worker, bool dig)
{
	struct task_struct *task = READ_ONCE(worker->task);
	enum kws_state state = READ_ONCE(worker->state);
	unsigned long used;

	if (!task || !READ_ONCE(worker->working))
		return;
	if (READ_ONCE(worker->waiting)) {
		if (dig) {
			WRITE_ONCE(worker->nudged, true);
			wake_up_process(task);
		}
		return;
	}
	if (kws_deque_size(&worker->deque) > 0 || dig)
		WRITE_ONCE(worker->nudged, true);

	used = (unsigned long)kws_runtime(task) - READ_ONCE(worker->runtime_at);
	if (!task_is_running(task)) {
		if (state != KWS_BLOCKED)
			kws_worker_shift(worker, KWS_BLOCKED);
	} else if (state != KWS_OVERRUN && used >= KWS_CLAIM_MS * NSEC_PER_MSEC) {
		kws_worker_shift(worker, KWS_OVERRUN);
	}
}

/* Returns true if the crew has jobs that its own workers will not get to soon. */
static bool kws_watch_crew(struct kws_crew *crew)
{
	bool moving = false, stranded = false, dig;
	struct kws_worker *worker;

	kws_for_each_busy(worker, crew) {
		if (time_after_eq(READ_ONCE(worker->started_at), crew->pool->ticked_at))
			moving = true;
		else if (kws_deque_size(&worker->deque) > 0)
			stranded = true;
	}
	/*
	 * If the crew has started no job for a while and can get no spare, its workers may all be
	 * waiting for children that lie in queues. Have them dig.
	 */
	dig = !moving && !READ_ONCE(crew->vacant) &&
	      jiffies - crew->moved_at >= msecs_to_jiffies(KWS_DIG_MS);
	if (moving || dig)
		crew->moved_at = jiffies;

	kws_for_each_busy(worker, crew)
		kws_watch_worker(worker, dig);
	if (kws_crew_has_work(crew, true) && kws_wake_crew(crew))
		return stranded;
	return stranded || (!moving && kws_crew_has_work(crew, true));
}

/*
 * The submitter of a neglected crew's job may have woken a worker that a real-time task keeps off
 * its CPU. Nobody else is coming for that job, so wake another crew.
 */
static void kws_watch_neglected(struct kws_pool *pool, bool work_waits)
{
	struct kws_crew *crew;
	unsigned int i;

	if (!data_race(cpumask_empty(&pool->wakeable))) {	/* a hint, as in kws_wake() */
		kws_wake(pool, NULL);
		return;
	}
	/* Every CPU is in use, so one that has a long job gets a spare. */
	kws_for_each_crew(crew, i, pool) {
		if (work_waits && READ_ONCE(crew->vacant)) {
			kws_wake_crew(crew);
			return;
		}
	}
}

static void kws_watch_progress(struct kws_pool *pool)
{
	struct kws_worker *worker;
	unsigned long progress = 0;
	struct kws_crew *crew;
	unsigned int i;

	/* A sum that changes when a worker starts a job, or moves through a recursion or a loop. */
	kws_for_each_crew(crew, i, pool)
		kws_for_each_busy(worker, crew)
			progress += 2 * (READ_ONCE(worker->stats.run) +
					 READ_ONCE(worker->portions)) +
				    READ_ONCE(worker->deque.bottom);
	if (progress != pool->progress) {
		pool->progress = progress;
		pool->progress_at = jiffies;
		pool->stall_reported = false;
	} else if (!pool->stall_reported && kws_stall_due(pool->progress_at)) {
		pool->stall_reported = true;
		pr_warn("kws: pool %s has work and made no progress for %lu s\n", pool->name,
			(jiffies - pool->progress_at) / HZ);
		kws_report_workers(pool);
	}
}

static void kws_watch_pool(struct kws_pool *pool)
{
	unsigned int nr_crews = kws_nr_crews(pool), first = pool->next_crew;
	struct kws_crew *neglected = NULL;
	bool work_waits = false;

	/* If several crews are neglected, they are named in turn. */
	for (unsigned int i = first; i < first + nr_crews; i++) {
		struct kws_crew *crew = pool->crews[i % nr_crews];

		if (!kws_watch_crew(crew))
			continue;
		work_waits |= kws_crew_has_work(crew, true);
		if (!neglected) {
			neglected = crew;
			pool->next_crew = (i + 1) % nr_crews;
		}
	}
	/* Every worker reads this for every job, so it is written only to change it. */
	if (pool->neglected != neglected)
		WRITE_ONCE(pool->neglected, neglected);
	if (neglected)
		kws_watch_neglected(pool, work_waits);
	kws_watch_progress(pool);
}

void kws_watchdog(struct timer_list *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, watchdog);
	/*
	 * This also turns preemption off, so that RCU keeps the workers and tasks that we look at.
	 * A softirq alone is preemptible on PREEMPT_RT.
	 */
	struct kws_pool_cpu *inside = kws_pool_enter(pool);

	/* Pairs with kws_pool_await_submitters(). See submitter.litmus. */
	smp_mb();
	if (kws_has_work(pool)) {
		kws_watch_pool(pool);
		kws_watchdog_queue(pool);
	} else {
		WRITE_ONCE(pool->neglected, NULL);
		/*
		 * The next submitter starts the timer again, and must see our writes to its fields.
		 * Pairs with the cmpxchg in kws_watchdog_start().
		 */
		atomic_add_return_release(KWS_DEMAND_UNWATCHED, &pool->demand);
		kws_count_shared(pool, 1);
		kws_recheck(pool, NULL);
	}
	kws_pool_leave(inside);
}
