// SPDX-License-Identifier: GPL-2.0
/* A worker's thread: run jobs until there are none, sleep, repeat. */

#include <linux/kthread.h>
#include <linux/sched/task_stack.h>

#include "block.h"
#include "hold.h"
#include "place.h"
#include "spare.h"
#include "steal.h"
#include "wake.h"
#include "worker.h"

/* Every so many jobs, one comes from somewhere else than the new end of the deque. */
#define KWS_FAIR_INTERVAL	32

DEFINE_PER_CPU(struct kws_worker *, kws_last_worker);

struct kws_worker *kws_lookup_worker(void)
{
	struct kws_worker *worker;

	if (kthread_func(current) != kws_worker_main)
		return NULL;
	worker = kthread_data(current);
	raw_cpu_write(kws_last_worker, worker);
	return worker;
}

void kws_report_leak(struct kws_worker *worker)
{
	WARN_ONCE(1, "kws: %ps returned with a lock held or preemption off\n", worker->callback);
}

/*
 * Jobs that keep queueing jobs would keep a worker at the new end of its deque for ever. So it
 * serves in turn its inbox and the deque's old end and, once a jiffy, some crew that may be stuck.
 *
 * Each turn at the old end makes the walk of a tree broader, which costs memory. Roots are what
 * workqueue runs breadth first anyway; among other jobs that turn comes only once a jiffy.
 */
static noinline struct kws_job *kws_take_fairly(struct kws_worker *worker, bool after_root)
{
	struct kws_pool *pool = worker->pool;
	struct kws_job *job = NULL;

	cond_resched_tasks_rcu_qs();
	kws_place_check(worker);
	if (worker->ticks / KWS_FAIR_INTERVAL % 2) {
		job = kws_collect(worker, worker->crew);
	} else if (kws_jiffy_passed(worker->visited_at)) {
		unsigned int turn = worker->next_visit++ % (3 * kws_nr_crews(pool));
		struct kws_crew *crew = pool->crews[turn / 3];

		worker->visited_at = jiffies;
		if (turn % 3 == 0)
			job = kws_collect(worker, crew);
		else if (turn % 3 == 1)
			job = kws_steal_crew(worker, crew);
		job = job ?: kws_take_oldest(worker);
	} else if (after_root) {
		job = kws_take_oldest(worker);
	}

	/* An item that resubmitted itself was pushed without a wake-up, as the next to run. */
	if (job)
		kws_notify(pool);
	return job;
}

/* True if the crew is out of service, or has a second worker running. */
static __always_inline bool kws_worker_surplus(struct kws_worker *worker)
{
	struct kws_crew *crew = worker->crew;

	if (unlikely(READ_ONCE(worker->blocked)))
		kws_block_end(worker);
	return READ_ONCE(crew->nr_running) > 1 || !READ_ONCE(crew->enabled);
}

/* Nobody looks into the deque of an idle worker. Going idle notifies. */
static void kws_worker_spill(struct kws_worker *worker)
{
	struct kws_job *job;

	while ((job = kws_take_oldest(worker))) {
		kws_inbox_add(&worker->crew->inbox, job);
		cond_resched();
	}
}

static void kws_worker_work(struct kws_worker *worker)
{
	bool after_root = false;
	struct kws_hold hold;

	while (likely(!kws_worker_surplus(worker))) {
		struct kws_job *job = NULL;

		if (unlikely(!(++worker->ticks % KWS_FAIR_INTERVAL)) && !worker->on_duty)
			job = kws_take_fairly(worker, after_root);
		if (likely(!job) && kws_deque_size(&worker->deque) > 0)
			job = kws_deque_take(&worker->deque);
		if (unlikely(!job)) {
			job = kws_search(worker);
			if (!job)
				return;
			if (worker->on_duty)
				kws_search_end(worker);
		}

		after_root = !job->parent;
		WRITE_ONCE(worker->started_at, jiffies);
		kws_hold_begin(worker, &hold, &worker->pool->map);
		kws_run_job(worker, job);
		kws_hold_end(worker, &hold);
		if (unlikely(need_resched())) {
			/* A waiter that submits again would take a preempted worker for a busy one. */
			if (!kws_has_work(worker->pool))
				return;
			kws_cond_resched();
		}
	}
	kws_worker_spill(worker);
}

/* Returns false when the thread must end. */
static bool kws_worker_sleep(struct kws_worker *worker)
{
	bool woken;

	for (;;) {
		long timeout = kws_idle_timeout(worker);

		set_current_state(TASK_IDLE);
		/* Pairs with the release in kws_leave_idle(). */
		woken = !smp_load_acquire(&worker->idle);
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

	worker->stack_end = (unsigned long)end_of_stack(current);
	kws_block_watch(worker);
	while (kws_worker_sleep(worker)) {
		/* It may have been woken before it slept. */
		if (unlikely(need_resched()))
			cond_resched();
		kws_place_check(worker);
		raw_cpu_write(kws_last_worker, worker);
		kws_count(&worker->stats.wakes);
		worker->streak = worker->ticks;
		worker->on_duty = true;

		WRITE_ONCE(worker->started_at, jiffies);
		WRITE_ONCE(worker->working, true);
		kws_worker_work(worker);
		WRITE_ONCE(worker->working, false);

		kws_deque_shrink(&worker->deque);
		kws_enter_idle(worker);
	}
	kws_block_unwatch(worker);
	return 0;
}
