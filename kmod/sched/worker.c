// SPDX-License-Identifier: GPL-2.0
/* A worker's thread: run jobs until there are none, sleep, repeat. */

#include <linux/kthread.h>
#include <linux/sched/task_stack.h>

#include "../compat.h"
#include "control.h"
#include "hold.h"
#include "pin.h"
#include "steal.h"

/* Lets other tasks have the CPU. That may be for long, so the caller has not pinned the pool. */
static void kws_worker_give_way(struct kws_worker *worker)
{
	/*
	 * The worker's affinity is wrong, and the manager mends it. If the worker moved itself, it
	 * could land on a CPU that a real-time task holds, and be stuck there with pool->mutex and
	 * the hotplug lock.
	 */
	if (unlikely(kws_worker_astray(worker, current)))
		kws_call_manager(worker->crew);
	if (unlikely(need_resched()))
		kws_cond_resched();
}

/*
 * The kernel tells a module nothing when the administrator takes a CPU away or gives it back, and
 * an idle pool must not poll. So a worker that has work has the pool look now and then, and at once
 * if its own CPU has been isolated.
 */
static void kws_worker_check_cpus(struct kws_worker *worker)
{
	struct kws_pool *pool = worker->pool;
	unsigned long since = jiffies - READ_ONCE(pool->followed_at);

	if (!READ_ONCE(pool->follows) || !since)
		return;
	if (since >= msecs_to_jiffies(KWS_FOLLOW_MS) || kws_cpu_isolated(worker->crew->cpu)) {
		WRITE_ONCE(pool->followed_at, jiffies);
		queue_delayed_work(kws_manager_wq, &pool->follower, 0);
	}
}

/*
 * After a job of a loose worker. If that was short, the manager binds the worker to its CPU again.
 * If it was long, the next may well be too, and binding would only cost two more changes.
 */
static void kws_worker_return(struct kws_worker *worker)
{
	if (jiffies - worker->started_at >= KWS_BOUND_JIFFIES)
		return;
	WRITE_ONCE(worker->loose, false);
	kws_call_manager(worker->crew);
}

/* When the worker wakes, and once in each jiffy in which it starts a job. */
static void kws_worker_stamp(struct kws_worker *worker)
{
	if (time_is_before_jiffies(worker->started_at))
		kws_worker_check_cpus(worker);
	WRITE_ONCE(worker->started_at, jiffies);
	WRITE_ONCE(worker->runtime_at, kws_runtime(current));
	rcu_tasks_qs(current, false);
}

/*
 * Looks where a job would starve if the worker's usual queues never ran dry: at the roots that the
 * freezer held back, which are older than any other; at the old end of its deque; and, on every
 * other turn, at a neglected crew.
 */
static noinline struct kws_job *kws_take_overdue(struct kws_worker *worker, unsigned int turn)
{
	struct kws_pool *pool = worker->pool;
	struct kws_crew *neglected = READ_ONCE(pool->neglected);
	struct kws_job *job = NULL;

	if (kws_has_thawed(pool))
		job = kws_collect(worker, &pool->parked);
	if (!job && READ_ONCE(worker->nudged)) {
		WRITE_ONCE(worker->nudged, false);
		job = kws_take_oldest(worker);
	}
	/* The neglected crew's deques and inbox go first in turns, since either may stay full. */
	if (!job && neglected && turn % 4 == 3)
		job = kws_steal_deques(worker, neglected);
	if (!job && neglected && turn % 2)
		job = kws_steal_crew(worker, neglected);
	/*
	 * kws_work_requeue() wakes nobody for an item that it expects this worker to run next. We
	 * are about to run another job instead, which may take long, so wake a crew for that item.
	 */
	if (job)
		kws_recheck(pool, NULL);
	return job;
}

/* The deque and the inbox take turns, since jobs that queue jobs can keep either full for ever. */
static __always_inline struct kws_job *kws_take_next(struct kws_worker *worker, unsigned int turn)
{
	struct kws_inbox *inbox = &worker->crew->inbox;
	struct kws_pool *pool = worker->pool;
	struct kws_job *job = NULL;

	if (unlikely((READ_ONCE(pool->neglected) && turn % 2) || READ_ONCE(worker->nudged) ||
		     ((READ_ONCE(pool->flags) & KWS_POOL_FREEZABLE) && kws_has_thawed(pool))))
		job = kws_take_overdue(worker, turn);
	if (likely(!job) && kws_deque_size(&worker->deque) > 0 &&
	    (turn & 2 || kws_inbox_empty(inbox)))
		job = kws_deque_take(&worker->deque);
	job = job ?: kws_collect(worker, inbox);
	if (unlikely(!job) && kws_deque_size(&worker->deque) > 0)
		job = kws_deque_take(&worker->deque);
	return job;
}

/* Returns with an empty deque, when there is no job or the worker must stand down. */
static void kws_worker_work(struct kws_worker *worker)
{
	struct kws_pool *pool = worker->pool;
	struct kws_hold hold;
	struct kws_job *job;

	for (unsigned int turn = 0; ; turn++) {
		if (unlikely(READ_ONCE(worker->state) != KWS_RUNNING))
			kws_worker_shift(worker, KWS_RUNNING);
		if (unlikely(READ_ONCE(worker->crew->crowded)))
			break;
		job = kws_take_next(worker, turn) ?: kws_search(worker, turn);
		if (unlikely(!job))
			return;
		/*
		 * Several submitters may have found this worker woken already, and so woken nobody.
		 * If our first job takes long, theirs would wait behind it. So wake another crew if
		 * any is left.
		 */
		if (unlikely(!turn))
			kws_recheck(pool, NULL);
		if (unlikely(time_is_before_jiffies(worker->started_at)))
			kws_worker_stamp(worker);

		kws_hold_begin(worker, &hold, &pool->map);
		kws_run_job(worker, job);
		kws_hold_end(worker, &hold);

		if (unlikely(READ_ONCE(worker->loose)))
			kws_worker_return(worker);
		if (unlikely(need_resched() || (time_is_before_jiffies(worker->started_at) &&
						kws_worker_astray(worker, current)))) {
			/*
			 * Our job may have woken a task that now preempts us and submits again. It
			 * would see a busy worker here, and wake another CPU for nothing. So if no
			 * job is left, go idle first.
			 */
			if (!kws_has_work(pool))
				return;
			/* As in kws_take_overdue(). */
			kws_recheck(pool, NULL);
			kws_pool_unpin(worker);
			kws_worker_give_way(worker);
			kws_pool_pin(worker);
		}
	}

	/*
	 * The worker must stand down, and thieves never look into the deque of an idle worker. So
	 * move its jobs to the inbox. The kws_recheck() after going idle wakes a crew for them.
	 */
	while ((job = kws_take_oldest(worker))) {
		kws_inbox_add(&worker->crew->inbox, job);
		cond_resched();
	}
}

/* How long an idle worker sleeps before it offers to retire. */
static long kws_idle_timeout(const struct kws_worker *worker)
{
	unsigned int nr_workers = READ_ONCE(worker->crew->nr_workers);

	if (READ_ONCE(worker->state) == KWS_RETIRED || nr_workers <= kws_reserve(worker->pool))
		return MAX_SCHEDULE_TIMEOUT;
	return nr_workers > READ_ONCE(worker->pool->max_workers) ? 0 :
	       msecs_to_jiffies(KWS_RETIRE_MS);
}

static void kws_worker_retire(struct kws_worker *worker)
{
	struct kws_crew *crew = worker->crew;
	bool retire;

	raw_spin_lock_irq(&crew->lock);
	retire = worker->state == KWS_IDLE && crew->nr_workers > kws_reserve(crew->pool) &&
		 !READ_ONCE(crew->pool->dead);
	if (retire)
		kws_worker_set_state(worker, KWS_RETIRED);
	raw_spin_unlock_irq(&crew->lock);
	/*
	 * The manager stops the thread. If it exited by itself, nobody would wait for that, and the
	 * module could be unloaded under its last instructions.
	 */
	if (retire)
		kws_call_manager(crew);
}

/* Returns false when the thread must end. */
static bool kws_worker_sleep(struct kws_worker *worker)
{
	bool woken;

	for (;;) {
		long timeout = kws_idle_timeout(worker);

		set_current_state(TASK_IDLE);
		/* Sees the job that it was woken for. Pairs with kws_worker_set_state(). */
		woken = smp_load_acquire(&worker->state) >= KWS_RUNNING;
		if (woken || kthread_should_stop())
			break;
		if (!schedule_timeout(timeout))
			kws_worker_retire(worker);
	}
	__set_current_state(TASK_RUNNING);
	return woken;
}

int kws_worker_main(void *data)
{
	struct kws_worker *worker = data;
	bool polite = READ_ONCE(worker->pool->flags) & KWS_POOL_POLITE;

	worker->stack_end = (unsigned long)end_of_stack(current);
	kws_block_watch(worker);
	while (kws_worker_sleep(worker)) {
		kws_worker_give_way(worker);
		if (polite)
			kws_polite_arrive(worker);
		raw_cpu_write(kws_last_worker, worker);
		kws_count(&worker->stats.wakes);
		kws_worker_stamp(worker);

		kws_pool_pin(worker);
		kws_worker_work(worker);
		kws_deque_shrink(&worker->deque);

		/*
		 * Go idle before unpinning, so that a drain never returns while this worker counts
		 * as busy. From then on a submitter may wake it again, which kws_worker_sleep()
		 * notices.
		 */
		trace_kws_sleep(worker->crew, current);
		kws_worker_shift(worker, KWS_IDLE);
		kws_recheck(worker->pool, worker->crew);
		kws_pool_unpin(worker);
		if (polite)
			kws_polite_sleep(worker);
	}
	kws_block_unwatch(worker);
	return 0;
}
