// SPDX-License-Identifier: GPL-2.0
/*
 * WQ_FREEZABLE. The kernel freezes such queues together with its freezable threads, and offers no
 * hook for that. So one freezable thread takes their free places away, and freezes when the items
 * that had one have run.
 */

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "queue.h"
#include "table.h"
#include "tray.h"

/*
 * If the kernel gives up freezing sooner than this, the cause was a wake-up event and not a stuck
 * queue, so none is logged.
 */
#define KWS_WQ_FREEZE_BLAME_MS	1000

bool kws_wq_freezing;
static struct task_struct *kws_wq_freezer_task;

static bool kws_wq_freezable(const struct kws_wq_queue *queue)
{
	return queue->trays && (queue->flags & WQ_FREEZABLE);
}

/* Returns true if no item of the queue is running or may start. None can afterwards. */
static bool kws_wq_try_freeze(struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	bool quiet = true;
	int cpu;

	if (!kws_wq_freezing) {
		kws_wq_set_frozen(queue, true);
		/* The kernel's backlog freezes too, so a tray that waits for it stays held. */
		kws_wq_review_holds(queue, false);
	}
	kws_wq_for_each_tray(tray, cpu, queue) {
		raw_spin_lock_irq(&tray->lock);
		quiet &= !tray->taken && !kws_wq_ready(tray);
		raw_spin_unlock_irq(&tray->lock);
	}
	return quiet;
}

/* Returns true if every freezable queue is frozen. With @blame, logs those that are not. */
static bool kws_wq_freeze_all(bool blame)
{
	struct kws_wq_queue *queue;
	unsigned long id;
	bool frozen = true;

	mutex_lock(&kws_wq_table_lock);
	xa_for_each(&kws_wq_by_id, id, queue) {
		if (!kws_wq_freezable(queue) || kws_wq_try_freeze(queue))
			continue;
		frozen = false;
		if (blame)
			pr_warn("kws_wq: queue %s did not freeze\n", queue->name);
	}
	kws_wq_freezing = true;
	mutex_unlock(&kws_wq_table_lock);
	return frozen;
}

static void kws_wq_thaw_all(void)
{
	struct kws_wq_queue *queue;
	unsigned long id;

	mutex_lock(&kws_wq_table_lock);
	xa_for_each(&kws_wq_by_id, id, queue) {
		if (!kws_wq_freezable(queue))
			continue;
		kws_wq_set_frozen(queue, false);
		kws_wq_review_holds(queue, true);
	}
	kws_wq_freezing = false;
	mutex_unlock(&kws_wq_table_lock);
}

static void kws_wq_freeze(void)
{
	unsigned long blame_at = jiffies + msecs_to_jiffies(KWS_WQ_FREEZE_BLAME_MS);
	bool quiet;

	/* Nothing tells a thread that the freezer has given up, so this polls. */
	while (!(quiet = kws_wq_freeze_all(false)) && freezing(current))
		usleep_range(1000, 2000);
	/*
	 * If the queues never went quiet, the kernel's freezer has given up. It may be trying again
	 * by now, so do not freeze this thread: return, and let that attempt wait for quiet too.
	 */
	if (quiet)
		kthread_freezable_should_stop(NULL);
	else
		kws_wq_freeze_all(time_after(jiffies, blame_at));
	kws_wq_thaw_all();
}

static int kws_wq_freezer(void *unused)
{
	/* The freezer and kthread_stop() wake the thread itself. */
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(nobody);

	set_freezable();
	while (!kthread_should_stop()) {
		/* Not a freezable sleep, which would freeze this thread without waking it. */
		wait_event_interruptible(nobody, freezing(current) || kthread_should_stop());
		if (freezing(current))
			kws_wq_freeze();
	}
	return 0;
}

int __init kws_wq_freezer_init(void)
{
	kws_wq_freezer_task = kthread_run(kws_wq_freezer, NULL, "kws_wq_freezer");
	return PTR_ERR_OR_ZERO(kws_wq_freezer_task);
}

void kws_wq_freezer_exit(void)
{
	kthread_stop(kws_wq_freezer_task);
}
