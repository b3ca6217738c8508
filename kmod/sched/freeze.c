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

#include "control.h"

static struct task_struct *kws_freezer_task;

static DEFINE_MUTEX(kws_freezer_lock);
static LIST_HEAD(kws_freezable_pools);	/* kws_freezer_lock */
static bool kws_frozen;			/* kws_freezer_lock */

/* Returns true if every freezable pool is quiet. With @blame, logs those that are not. */
static bool kws_set_frozen(bool frozen, bool blame)
{
	struct kws_pool *pool;
	bool quiet = true;

	mutex_lock(&kws_freezer_lock);
	kws_frozen = frozen;
	list_for_each_entry(pool, &kws_freezable_pools, freezer_node) {
		/* Pairs with kws_pool_pin() and with kws_park_if_frozen(); see freeze.litmus. */
		smp_store_mb(pool->frozen, frozen);
		if (!frozen) {
			kws_recheck(pool, NULL);
		} else if (!kws_pool_quiet(pool, false)) {
			quiet = false;
			if (blame) {
				pr_warn("kws: pool %s did not freeze\n", pool->name);
				kws_report_workers(pool);
			}
		}
	}
	mutex_unlock(&kws_freezer_lock);
	return quiet;
}

static void kws_freeze(void)
{
	unsigned long blame_at = jiffies + msecs_to_jiffies(KWS_FREEZE_BLAME_MS);
	bool quiet;

	/* This polls because nothing tells a thread that the freezer has given up. */
	while (!(quiet = kws_set_frozen(true, false)) && freezing(current))
		usleep_range(1000, 2000);
	/*
	 * If the pools never went quiet, the kernel's freezer has given up. It may be trying again
	 * by now, so do not freeze this thread: return, and let that attempt wait for quiet too.
	 */
	if (quiet)
		kthread_freezable_should_stop(NULL);
	else
		kws_set_frozen(true, time_after(jiffies, blame_at));
	kws_set_frozen(false, false);
}

static int kws_freezer(void *unused)
{
	/* The freezer and kthread_stop() wake the thread itself. */
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(nobody);

	set_freezable();
	while (!kthread_should_stop()) {
		/* Not a freezable sleep, which would freeze this thread without waking it. */
		wait_event_interruptible(nobody, freezing(current) || kthread_should_stop());
		if (freezing(current))
			kws_freeze();
	}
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
