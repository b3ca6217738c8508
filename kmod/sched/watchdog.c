// SPDX-License-Identifier: GPL-2.0
/*
 * A timer that runs only while jobs are queued, and looks after crews that make no progress:
 *
 *  - a worker went to sleep and no notifier saw it;
 *  - the worker that was woken cannot get its CPU;
 *  - a waiter's child lies in a queue that nobody is free to serve.
 *
 * If none of that helps, it says which callback holds which worker.
 */

#include <linux/moduleparam.h>

#include "block.h"
#include "wake.h"
#include "watchdog.h"

static unsigned int watchdog_ms = IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? 20 : 1;
module_param(watchdog_ms, uint, 0644);
MODULE_PARM_DESC(watchdog_ms, "How often a pool with queued work is checked for progress");

static unsigned int stall_seconds = 30;
module_param(stall_seconds, uint, 0644);
MODULE_PARM_DESC(stall_seconds, "How long a pool may be stuck before that is logged; 0: for ever");

/* The caller owns the timer. With preemption off, no CPU goes offline. */
static void kws_watchdog_queue(struct kws_pool *pool)
{
	/* This CPU may be isolated. */
	int cpu = READ_ONCE(kws_home(pool, smp_processor_id())->timer_cpu);

	pool->watchdog.expires = jiffies + max(msecs_to_jiffies(READ_ONCE(watchdog_ms)), 1UL);
	add_timer_on(&pool->watchdog, cpu_online(cpu) ? cpu : smp_processor_id());
}

void kws_watchdog_arm(struct kws_pool *pool)
{
	int demand = atomic_read(&pool->demand);

	/* The winner owns the timer. Fully ordered; pairs with the release in kws_watchdog(). */
	do {
		if (kws_demand_watched(demand))
			return;
	} while (!atomic_try_cmpxchg(&pool->demand, &demand, demand - KWS_DEMAND_UNWATCHED));

	kws_count_shared(pool, 1);
	pool->progress_at = jiffies;
	pool->stall_reported = false;
	kws_watchdog_queue(pool);
}

/* A sum that changes when a worker starts a job or moves through a recursion. */
static unsigned long kws_crew_progress(struct kws_crew *crew)
{
	struct kws_worker *worker;
	unsigned long sum = 0;

	kws_for_each_busy(worker, crew)
		sum += 2 * READ_ONCE(worker->stats.run) + READ_ONCE(worker->deque.bottom);
	return sum;
}

/* A long loop serves no queue, but is no stall. */
static bool kws_crew_looping(struct kws_crew *crew)
{
	unsigned long before = crew->pieces;
	struct kws_worker *worker;

	crew->pieces = 0;
	kws_for_each_busy(worker, crew)
		crew->pieces += READ_ONCE(worker->pieces);
	return crew->pieces != before;
}

/* The worker that makes progress may be a waiter itself, which runs nobody else's children. */
static bool kws_crew_dig_due(struct kws_crew *crew)
{
	if (jiffies - crew->dug_at < HZ)
		return false;
	crew->dug_at = jiffies;
	return READ_ONCE(crew->hiring) ||
	       READ_ONCE(crew->nr_workers) >= READ_ONCE(crew->pool->max_workers);
}

static void kws_crew_rescue(struct kws_crew *crew, bool stuck)
{
	bool due = kws_crew_dig_due(crew);
	struct kws_worker *worker;

	kws_for_each_busy(worker, crew) {
		struct task_struct *task = READ_ONCE(worker->task);

		if (!task)
			continue;
		if (READ_ONCE(worker->waiting)) {
			if (stuck || due) {
				WRITE_ONCE(worker->dig, true);
				wake_up_process(task);
			}
		} else if (READ_ONCE(worker->working) && !READ_ONCE(worker->blocked) &&
			   !task_is_running(task)) {
			kws_mark_blocked(worker, true);
			stuck = true;
		}
	}
	if (stuck)
		kws_wake_crew(crew);
}

static void kws_report_stall(struct kws_pool *pool)
{
	struct kws_worker *worker;
	struct kws_crew *crew;
	unsigned int i;

	pr_warn("kws: pool %s has work and made no progress for %lu s\n", pool->name,
		(jiffies - pool->progress_at) / HZ);
	kws_for_each_crew(crew, i, pool) {
		kws_for_each_busy(worker, crew) {
			struct task_struct *task = READ_ONCE(worker->task);

			if (task)
				pr_warn("kws:   worker %d of CPU %d is %s in %ps\n", task->pid,
					crew->cpu, task_is_running(task) ? "running" : "blocked",
					READ_ONCE(worker->callback));
		}
	}
}

static void kws_watchdog_check(struct kws_pool *pool)
{
	unsigned long limit = READ_ONCE(stall_seconds);
	struct kws_crew *crew;
	unsigned int i;

	kws_for_each_crew(crew, i, pool) {
		unsigned long progress = kws_crew_progress(crew);
		bool stuck = progress == crew->progress;

		crew->progress = progress;
		kws_crew_rescue(crew, stuck);
		if (kws_crew_looping(crew) || !stuck) {
			pool->progress_at = jiffies;
			pool->stall_reported = false;
		}
	}
	if (limit && !pool->stall_reported && (jiffies - pool->progress_at) / HZ >= limit) {
		pool->stall_reported = true;
		kws_report_stall(pool);
	}
}

static void kws_watchdog(struct timer_list *timer)
{
	struct kws_pool *pool = container_of(timer, struct kws_pool, watchdog);

	/* Softirqs are preemptible on PREEMPT_RT, where this keeps workers and tasks alive. */
	rcu_read_lock_sched();
	if (kws_has_work(pool)) {
		kws_watchdog_check(pool);
		kws_watchdog_queue(pool);
	} else {
		/* Hands the timer's fields on. Pairs with the cmpxchg in kws_watchdog_arm(). */
		atomic_add_return_release(KWS_DEMAND_UNWATCHED, &pool->demand);
		kws_count_shared(pool, 1);
		kws_recheck(pool, NULL);
	}
	rcu_read_unlock_sched();
}

void kws_watchdog_init(struct kws_pool *pool)
{
	atomic_set(&pool->demand, KWS_DEMAND_UNWATCHED);
	timer_setup(&pool->watchdog, kws_watchdog, TIMER_PINNED);
}
