// SPDX-License-Identifier: GPL-2.0
/*
 * Freezable pools.
 *
 * Workers never freeze, because a task that has not frozen yet may be waiting for a tree of jobs.
 * One freezable thread stands in for the pool: it has new roots parked, and freezes once
 * everything that had started has finished.
 */

#include <linux/freezer.h>
#include <linux/kthread.h>

#include "drain.h"
#include "freeze.h"
#include "queue.h"

static void kws_unpark(struct kws_pool *pool)
{
	struct kws_job *job;

	kws_pool_pin(pool);
	/* Not kws_inbox_empty(), which misses the jobs that a canceller is sorting. */
	while (!READ_ONCE(pool->frozen) && (job = kws_inbox_take(&pool->parked, NULL))) {
		kws_queue_inbox(pool, job);
		cond_resched();
	}
	kws_pool_unpin(pool);
}

void kws_park(struct kws_pool *pool, struct kws_job *job)
{
	/* Fully ordered: the thaw sees the job, or this sees the thaw. Pairs with kws_freezer(). */
	kws_inbox_add(&pool->parked, job);
	if (!READ_ONCE(pool->frozen))
		kws_unpark(pool);
}

static int kws_freezer(void *data)
{
	struct kws_pool *pool = data;

	set_freezable();
	for (;;) {
		/* Not TASK_FREEZABLE, which would freeze this thread without waking it. */
		set_current_state(TASK_INTERRUPTIBLE);
		if (kthread_should_stop())
			break;
		if (!freezing(current)) {
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);

		/* A worker that misses this is seen as busy. Pairs with kws_pool_pin(). */
		smp_store_mb(pool->frozen, true);
		/* Nothing tells a thread that the freezer has given up. */
		while (freezing(current) &&
		       !wait_event_timeout(pool->quiet, kws_pool_quiet(pool, false), HZ / 10))
			;
		kthread_freezable_should_stop(NULL);

		/* Pairs with the add in kws_park(). */
		smp_store_mb(pool->frozen, false);
		kws_unpark(pool);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

int kws_freezer_start(struct kws_pool *pool)
{
	struct task_struct *task = kthread_run(kws_freezer, pool, "kws/f-%s", pool->name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	pool->freezer = task;
	return 0;
}

void kws_freezer_stop(struct kws_pool *pool)
{
	if (pool->freezer)
		kthread_stop(pool->freezer);
}
