// SPDX-License-Identifier: GPL-2.0
/*
 * A queue's keeper does what needs a thread and may wait for memory. It reads the files of a
 * WQ_SYSFS queue, allocates the runners that could not be had at once, and gives up a queue that
 * has outgrown its overflow.
 */

#include <kws/internal.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "queue.h"
#include "runner.h"
#include "table.h"
#include "tray.h"

/* The kernel cuts a queue's name to one of these lengths, by its version. */
static const unsigned int kws_wq_name_lengths[] = { 31, 23 };

/*
 * kws_wq_table_lock. No keeper changes a server while the system suspends: an item that has its
 * place must run before the freeze, and would find the real queue frozen. All others who change a
 * server are user tasks, which freeze first.
 */
static bool kws_wq_suspending;

/* As kws_workqueue_setting(). */
static char *kws_wq_setting(const struct kws_wq_queue *queue, const char *file)
{
	char name[sizeof(queue->name)], *text = ERR_PTR(-ENOENT);

	for (int i = 0; text == ERR_PTR(-ENOENT) && i < ARRAY_SIZE(kws_wq_name_lengths); i++) {
		strscpy(name, queue->name, kws_wq_name_lengths[i] + 1);
		strreplace(name, '/', '!');
		text = kws_workqueue_setting(name, file);
	}
	return text;
}

/*
 * The client may call workqueue_set_max_active() between our read and our write, which would undo
 * that. It sets the kernel's value first, so read again.
 */
static void kws_wq_follow_max_active(struct kws_wq_queue *queue)
{
	for (bool differs = true; differs; ) {
		char *text = kws_wq_setting(queue, "max_active");
		int max_active;

		if (IS_ERR(text))
			return;
		differs = !kstrtoint(text, 10, &max_active) &&
			  max_active != kws_wq_max_active(queue);
		kfree(text);
		if (differs)
			kws_wq_set_max(queue, max_active);
	}
}

/* Returns 1 if the queue has such a file and it does not begin with @usual, else 0, or -ENOMEM. */
static int kws_wq_differs(const struct kws_wq_queue *queue, const char *file, const char *usual)
{
	char *text = kws_wq_setting(queue, file);
	bool differs;

	if (IS_ERR(text))
		return PTR_ERR(text) == -ENOENT ? 0 : PTR_ERR(text);
	differs = !strstarts(text, usual);
	kfree(text);
	return differs;
}

/* Returns 1 if the queue has a setting that a shared pool cannot follow, else 0, or -ENOMEM. */
static int kws_wq_tuned(const struct kws_wq_queue *queue)
{
	char *cpus = kasprintf(GFP_KERNEL | __GFP_NOWARN, "%*pb\n",
			       cpumask_pr_args(cpu_possible_mask));
	char nice[8];
	int tuned;

	if (!cpus)
		return -ENOMEM;
	snprintf(nice, sizeof(nice), "%d\n", queue->class->nice);
	tuned = kws_wq_differs(queue, "cpumask", cpus) ?: kws_wq_differs(queue, "nice", nice) ?:
		kws_wq_differs(queue, "affinity_scope", "default") ?:
		kws_wq_differs(queue, "affinity_strict", "0");
	kfree(cpus);
	return tuned;
}

static void kws_wq_keep_reason(struct kws_wq_queue *queue, enum kws_wq_reason reason, bool holds,
			       const char *detail)
{
	/* Only the keeper changes this bit, so most times it needs no lock. */
	if (test_bit(reason, &queue->reasons) == holds)
		return;
	mutex_lock(&kws_wq_table_lock);
	if (!kws_wq_suspending) {
		if (holds)
			kws_wq_log_reason(queue, reason, detail);
		kws_wq_set_reason(queue, reason, holds);
	}
	mutex_unlock(&kws_wq_table_lock);
}

void kws_wq_keep(struct work_struct *work)
{
	struct kws_wq_queue *queue = container_of(work, struct kws_wq_queue, keeper.work);
	bool in_use = false;
	struct kws_wq_tray *tray;
	int cpu, tuned;

	if (!kws_wq_movable(queue))
		return;
	kws_wq_for_each_tray(tray, cpu, queue) {
		kws_wq_overflow_stock(tray, GFP_KERNEL);
		/* Its items would start if the administrator raised max_active. */
		in_use |= READ_ONCE(tray->starved);
	}
	if (kws_wq_overflow_full(queue))
		kws_wq_keep_reason(queue, KWS_WQ_SLEEPERS, true, "too many of its callbacks sleep");
	if (!(queue->flags & WQ_SYSFS))
		return;
	/* A use that has just set the flag either is seen here, or queues the keeper itself. */
	if (xchg(&queue->used, false) || in_use)
		queue_delayed_work(kws_wq_chores, &queue->keeper,
				   msecs_to_jiffies(KWS_WQ_SETTINGS_MS));
	tuned = kws_wq_tuned(queue);
	if (tuned >= 0)
		kws_wq_keep_reason(queue, KWS_WQ_TUNED, tuned, "its files in sysfs were changed");
	kws_wq_follow_max_active(queue);
}

static int kws_wq_pm_event(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&kws_wq_table_lock);
	kws_wq_suspending = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			    event == PM_RESTORE_PREPARE;
	mutex_unlock(&kws_wq_table_lock);
	return NOTIFY_DONE;
}

static struct notifier_block kws_wq_pm_notifier = { .notifier_call = kws_wq_pm_event };

int __init kws_wq_keepers_init(void)
{
	kws_wq_chores = alloc_workqueue("kws_wq", WQ_UNBOUND, 0);
	if (!kws_wq_chores)
		return -ENOMEM;
	register_pm_notifier(&kws_wq_pm_notifier);
	return 0;
}

void kws_wq_keepers_exit(void)
{
	unregister_pm_notifier(&kws_wq_pm_notifier);
	destroy_workqueue(kws_wq_chores);
}
