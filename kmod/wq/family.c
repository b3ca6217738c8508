// SPDX-License-Identifier: GPL-2.0
/*
 * Making unconverted modules safe.
 *
 * The kernel's flush, drain, cancel and destroy cannot see an item that is on kws. So before an
 * unconverted module that links to a family begins, that family's queues go to the kernel.
 *
 * They stay there when it leaves. It may have destroyed one, and nothing would have told us.
 */

#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bucket.h"
#include "owner.h"
#include "queue.h"
#include "table.h"

/* Under the table's lock, as are the next three. */
static bool kws_wq_in_family(const struct kws_wq_queue *queue, const struct kws_wq_module *record)
{
	return kws_wq_movable(queue) && queue->owner && queue->owner->family == record->family;
}

/* Call after a module has come or gone. */
static void kws_wq_review_queues(void)
{
	struct kws_wq_queue *queue;
	unsigned long id;

	kws_wq_find_families();
	xa_for_each(&kws_wq_by_id, id, queue)
		if (kws_wq_movable(queue) && queue->owner)
			kws_wq_set_reason(queue, KWS_WQ_UNCONVERTED, queue->owner->exposed);
}

/* A queue of the family that still has an item on kws, or NULL. */
static struct kws_wq_queue *kws_wq_busy_queue(const struct kws_wq_module *record)
{
	struct kws_wq_queue *queue;
	struct kws_wq_tray *tray;
	unsigned long id;
	int cpu;

	xa_for_each(&kws_wq_by_id, id, queue) {
		if (!kws_wq_in_family(queue, record))
			continue;
		kws_wq_for_each_tray(tray, cpu, queue) {
			bool busy;

			raw_spin_lock_irq(&tray->lock);
			busy = tray->load;
			raw_spin_unlock_irq(&tray->lock);
			if (busy)
				return queue;
		}
	}
	return NULL;
}

static void kws_wq_abandon_queues(const struct kws_wq_module *record)
{
	char detail[MODULE_NAME_LEN + 32];
	struct kws_wq_queue *queue;
	unsigned long id;

	snprintf(detail, sizeof(detail), "module %s has come", module_name(record->module));
	xa_for_each(&kws_wq_by_id, id, queue) {
		if (!kws_wq_in_family(queue, record))
			continue;
		/* A submitter that takes a bucket's lock after us sees this, and arms no timer. */
		WRITE_ONCE(queue->abandoned, true);
		kws_wq_give_up_timers(queue);
		kws_wq_log_reason(queue, KWS_WQ_UNCONVERTED, detail);
	}
}

/* Waits for the callbacks that kws is running for an exposed family. Drops the lock meanwhile. */
static int kws_wq_await_callbacks(const struct kws_wq_module *record)
{
	unsigned long end = jiffies + msecs_to_jiffies(KWS_WQ_LOAD_MS);
	struct kws_wq_queue *busy;

	while (record->exposed && (busy = kws_wq_busy_queue(record))) {
		if (fatal_signal_pending(current))
			return -EINTR;
		if (time_is_before_jiffies(end)) {
			pr_err("kws_wq: cannot load %s beside converted code: %ps of queue %s does not return\n",
			       module_name(record->module), kws_wq_running_callback(busy),
			       busy->name);
			return -EBUSY;
		}
		mutex_unlock(&kws_wq_table_lock);
		schedule_timeout_killable(1);
		mutex_lock(&kws_wq_table_lock);
	}
	return 0;
}

/* Under the table's lock. Takes out a queue that the module has left behind and nobody can use. */
static struct kws_wq_queue *kws_wq_disown(const struct kws_wq_module *record)
{
	struct kws_wq_module *heir = kws_wq_converted_target(record->module);
	struct kws_wq_queue *queue;
	unsigned long id;

	xa_for_each(&kws_wq_by_id, id, queue) {
		if (queue->owner != record)
			continue;
		queue->owner = heir;
		if (!heir && !kws_wq_movable(queue)) {
			kws_wq_table_remove(queue);
			return queue;
		}
	}
	return NULL;
}

static void kws_wq_module_going(struct module *module)
{
	struct kws_wq_module *record;
	struct kws_wq_queue *left;

	mutex_lock(&kws_wq_table_lock);
	record = kws_wq_module_of(module);
	while (record && (left = kws_wq_disown(record))) {
		mutex_unlock(&kws_wq_table_lock);
		kws_wq_free(left);
		mutex_lock(&kws_wq_table_lock);
	}
	if (record) {
		list_del_rcu(&record->node);
		kws_wq_review_queues();
	}
	mutex_unlock(&kws_wq_table_lock);
	if (record) {
		synchronize_rcu();
		kfree(record);
	}
}

static int kws_wq_module_coming(struct module *module)
{
	struct kws_wq_module *record = kzalloc(sizeof(*record), GFP_KERNEL);
	bool exposed;
	int err;

	if (!record)
		return -ENOMEM;
	mutex_lock(&kws_wq_table_lock);
	if (!kws_wq_module_describe(record, module)) {
		mutex_unlock(&kws_wq_table_lock);
		kfree(record);
		return 0;
	}
	list_add_rcu(&record->node, &kws_wq_modules);
	kws_wq_review_queues();
	err = kws_wq_await_callbacks(record);
	exposed = record->exposed;
	if (!err && exposed)
		kws_wq_abandon_queues(record);
	mutex_unlock(&kws_wq_table_lock);

	if (err) {
		/* The kernel tells only the notifiers before the one that failed. */
		kws_wq_module_going(module);
	} else if (exposed) {
		/*
		 * Wait for all who have yet to see that: submitters and timers that are moving an
		 * item, items that await a grace period, and keepers that read a queue's files.
		 */
		synchronize_rcu();
		rcu_barrier();
		flush_workqueue(kws_wq_chores);
	}
	return err;
}

static int kws_wq_module_event(struct notifier_block *block, unsigned long event, void *module)
{
	if (event == MODULE_STATE_COMING)
		return notifier_from_errno(kws_wq_module_coming(module));
	if (event == MODULE_STATE_GOING)
		kws_wq_module_going(module);
	return NOTIFY_DONE;
}

static struct notifier_block kws_wq_module_notifier = { .notifier_call = kws_wq_module_event };

/* Converted modules link to this one, so none can have come before it. */
void __init kws_wq_families_init(void)
{
	register_module_notifier(&kws_wq_module_notifier);
}

void kws_wq_families_exit(void)
{
	unregister_module_notifier(&kws_wq_module_notifier);
}
