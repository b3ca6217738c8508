// SPDX-License-Identifier: GPL-2.0
/*
 * Freezable pools.
 *
 * Workers never freeze, because a task that has not frozen yet may be waiting for a tree of jobs.
 * One freezable thread stands in for them all: it has new roots parked, and freezes once
 * everything that had started has finished. Pools can come and go meanwhile.
 */

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "drain.h"
#include "freeze.h"
#include "queue.h"

static struct task_struct *kws_freezer_task;

static DEFINE_MUTEX(kws_freezer_lock);
static LIST_HEAD(kws_freezable_pools);	/* kws_freezer_lock */
static bool kws_frozen;			/* kws_freezer_lock */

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
	/* Fully ordered: the thaw sees the job, or this sees the thaw. See kws_set_frozen(). */
	kws_inbox_add(&pool->parked, job);
	if (!READ_ONCE(pool->frozen))
		kws_unpark(pool);
}

/* Returns true if every freezable pool is quiet. */
static bool kws_set_frozen(bool frozen)
{
	struct kws_pool *pool;
	bool quiet = true;

	mutex_lock(&kws_freezer_lock);
	kws_frozen = frozen;
	list_for_each_entry(pool, &kws_freezable_pools, freezer_node) {
		/* Pairs with kws_pool_pin() and with kws_park(); see freeze.litmus. */
		smp_store_mb(pool->frozen, frozen);
		if (!frozen)
			kws_unpark(pool);
		quiet &= kws_pool_quiet(pool, false);
	}
	mutex_unlock(&kws_freezer_lock);
	return quiet;
}

static int kws_freezer(void *unused)
{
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

		/* This polls because nothing tells a thread that the freezer has given up. */
		while (!kws_set_frozen(true) && freezing(current))
			usleep_range(1000, 2000);
		kthread_freezable_should_stop(NULL);
		kws_set_frozen(false);
	}
	__set_current_state(TASK_RUNNING);
	return 0;
}

/* Before the pool has any job. */
void kws_freezer_add(struct kws_pool *pool)
{
	mutex_lock(&kws_freezer_lock);
	WRITE_ONCE(pool->frozen, kws_frozen);
	list_add(&pool->freezer_node, &kws_freezable_pools);
	mutex_unlock(&kws_freezer_lock);
}

void kws_freezer_remove(struct kws_pool *pool)
{
	mutex_lock(&kws_freezer_lock);
	list_del(&pool->freezer_node);
	mutex_unlock(&kws_freezer_lock);
}

int kws_freezer_init(void)
{
	kws_freezer_task = kthread_run(kws_freezer, NULL, "kws_freezer");
	return PTR_ERR_OR_ZERO(kws_freezer_task);
}

void kws_freezer_exit(void)
{
	kthread_stop(kws_freezer_task);
}
