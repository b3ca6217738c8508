// SPDX-License-Identifier: GPL-2.0
/*
 * The pool's clock: a timer that runs only while jobs are queued, or have begun lately. At each
 * tick it
 *
 *  - lets a job that has taken long run on any CPU of the pool;
 *  - takes the claim to its CPU from a job that has computed for long, or sleeps unnoticed;
 *  - gets waiting work a spare, on its own CPU or else on another;
 *  - names a crew that cannot get to its jobs, for the other crews to serve;
 *  - nudges workers to look beyond their newest job;
 *  - says which callback holds which worker, if none of that helps.
 *
 * It runs in hardirq context, on PREEMPT_RT too. It is needed most when a real-time task has taken
 * its CPU, or softirqs are off there, and any other kind of timer would wait for that to end.
 */

#include <linux/moduleparam.h>

#include "../compat.h"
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

/* Has the workers of long jobs let loose. Returns true if one in a job is still bound. */
static bool kws_watch_bounds(struct kws_pool *pool)
{
	struct kws_worker *worker;
	struct kws_crew *crew;
	bool bound = false;
	unsigned int i;

	kws_for_each_crew(crew, i, pool) {
		kws_for_each_busy(worker, crew) {
			if (!READ_ONCE(worker->working) || READ_ONCE(worker->loose))
				continue;
			if (jiffies - READ_ONCE(worker->started_at) < KWS_BOUND_JIFFIES) {
				bound = true;
			} else {
				WRITE_ONCE(worker->loose, true);
				kws_call_manager(crew);
			}
		}
	}
	return bound;
}

static enum hrtimer_restart kws_watchdog(struct hrtimer *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, watchdog);
	struct kws_pool_cpu *inside;
	bool queued;

	if (READ_ONCE(pool->dead))
		return HRTIMER_NORESTART;
	inside = kws_pool_enter(pool);
	/* Pairs with kws_pool_await_submitters(). See submitter.litmus. */
	smp_mb();
	queued = kws_has_work(pool);
	if (queued) {
		kws_watch_pool(pool);
		if (pool->tick)
			pool->tick(pool->tick_data);
	} else {
		WRITE_ONCE(pool->neglected, NULL);
		pool->progress_at = jiffies;
	}
	/*
	 * If a worker has just taken the last job, we must see that it is working, or the timer
	 * would stop and leave it bound. Pairs with kws_pool_pin(); see drain.litmus.
	 */
	smp_rmb();
	if (kws_watch_bounds(pool) || queued) {
		kws_watchdog_queue(pool);
	} else {
		/*
		 * The next submitter starts the timer again, and must see our writes to its fields.
		 * Pairs with the cmpxchg in kws_watchdog_start().
		 */
		atomic_add_return_release(KWS_DEMAND_UNWATCHED, &pool->demand);
		kws_count_shared(pool, 1);
		kws_recheck(pool, NULL);
	}
	kws_pool_leave(inside);
	return HRTIMER_NORESTART;
}

static void kws_watchdog_arm_here(void *data)
{
	struct kws_pool *pool = data;

	kws_watchdog_arm(pool);
	/* Pairs with the acquire in kws_watchdog_stop(). */
	atomic_dec_return_release(&pool->nr_arming);
}

void kws_watchdog_init(struct kws_pool *pool)
{
	kws_hrtimer_setup(&pool->watchdog, kws_watchdog, HRTIMER_MODE_REL_PINNED_HARD);
	INIT_CSD(&pool->arm, kws_watchdog_arm_here, pool);
}

/* The pool is dead, so a tick that begins from now on does nothing. */
void kws_watchdog_stop(struct kws_pool *pool)
{
	hrtimer_cancel(&pool->watchdog);
	/* Another CPU may have been asked to arm it. Pairs with kws_watchdog_arm_here(). */
	while (atomic_read_acquire(&pool->nr_arming))
		cpu_relax();
	hrtimer_cancel(&pool->watchdog);
}
