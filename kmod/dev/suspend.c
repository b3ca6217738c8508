// SPDX-License-Identifier: GPL-2.0
/*
 * Holding the lanes back before a suspend. The pool would stop them too, but only after user space
 * has frozen, and a read from FUSE or a fault on userfaultfd memory needs user space to finish.
 */

#include <linux/suspend.h>

#include "batch.h"

/* A read that takes longer is left to the freezer, which gives up if it never ends. */
#define KWS_SUSPEND_PATIENCE	(5 * HZ)

static DEFINE_SPINLOCK(kws_suspend_lock);
static bool kws_suspending;		/* kws_suspend_lock */
static LIST_HEAD(kws_held_lanes);	/* kws_suspend_lock */
static unsigned int kws_nr_chunks;	/* kws_suspend_lock; read without it */
static DECLARE_WAIT_QUEUE_HEAD(kws_chunks_done);

/* Before a chunk. If false, the lane is submitted again after the resume. */
bool kws_suspend_enter(struct kws_lane *lane)
{
	bool held;

	spin_lock(&kws_suspend_lock);
	held = kws_suspending;
	if (held)
		list_add_tail(&lane->node, &kws_held_lanes);
	else
		WRITE_ONCE(kws_nr_chunks, kws_nr_chunks + 1);
	spin_unlock(&kws_suspend_lock);
	return !held;
}

void kws_suspend_leave(void)
{
	spin_lock(&kws_suspend_lock);
	WRITE_ONCE(kws_nr_chunks, kws_nr_chunks - 1);
	if (kws_suspending && !kws_nr_chunks)
		wake_up(&kws_chunks_done);
	spin_unlock(&kws_suspend_lock);
}

static void kws_suspend_set(bool suspending)
{
	struct kws_lane *lane, *next;

	spin_lock(&kws_suspend_lock);
	kws_suspending = suspending;
	list_for_each_entry_safe(lane, next, &kws_held_lanes, node) {
		list_del(&lane->node);
		kws_submit(lane->client->pool, &lane->work);
	}
	spin_unlock(&kws_suspend_lock);
}

static int kws_suspend_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	bool before = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		      event == PM_RESTORE_PREPARE;

	kws_suspend_set(before);
	if (before)
		wait_event_timeout(kws_chunks_done, !READ_ONCE(kws_nr_chunks),
				   KWS_SUSPEND_PATIENCE);
	return NOTIFY_OK;
}

static struct notifier_block kws_suspend_block = { .notifier_call = kws_suspend_notify };

int kws_suspend_init(void)
{
	return register_pm_notifier(&kws_suspend_block);
}

void kws_suspend_exit(void)
{
	unregister_pm_notifier(&kws_suspend_block);
	kws_suspend_set(false);
}
