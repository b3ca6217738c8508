// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a live queue's server, and the parameter bypass.
 *
 * A change waits for no callback. Those that are running end where they are, and an item that is
 * submitted again meanwhile waits for its own run: see move.c, and kws_wq_await_kernel().
 */

#include <linux/moduleparam.h>
#include <linux/parser.h>
#include <linux/slab.h>

#include "queue.h"
#include "table.h"
#include "tray.h"

#define KWS_WQ_BYPASS_BYTES	1024

/* kws_wq_table_lock */
static char kws_wq_bypass[KWS_WQ_BYPASS_BYTES];

static const char *const kws_wq_reason_names[KWS_WQ_NR_REASONS] = {
	[KWS_WQ_SOFTIRQ] = "bh",
	[KWS_WQ_ORDERED] = "ordered",
	[KWS_WQ_MAX_ACTIVE_1] = "max_active_1",
	[KWS_WQ_PER_CPU] = "per_cpu",
	[KWS_WQ_BUILT_IN] = "built_in",
	[KWS_WQ_EXPORTS] = "exports",
	[KWS_WQ_NO_SYSFS] = "no_sysfs",
	[KWS_WQ_UNCONVERTED] = "unconverted",
	[KWS_WQ_SLEEPERS] = "sleepers",
	[KWS_WQ_TUNED] = "tuned",
	[KWS_WQ_BYPASS] = "bypass",
};

/* Why the kernel serves the queue, or else the name of its pool. */
const char *kws_wq_note(const struct kws_wq_queue *queue)
{
	return queue->reasons ? kws_wq_reason_names[__ffs(queue->reasons)] : queue->class->name;
}

/* Returns how many of the tray's waiting items have a place. */
static unsigned int kws_wq_set_state(struct kws_wq_tray *tray, enum kws_wq_state state)
{
	unsigned long flags;
	unsigned int placed;

	raw_spin_lock_irqsave(&tray->lock, flags);
	WRITE_ONCE(tray->state, state);
	placed = kws_wq_placed(tray);
	kws_wq_attend(tray);
	raw_spin_unlock_irqrestore(&tray->lock, flags);
	return placed;
}

static void kws_wq_move_items(struct kws_wq_tray *tray, enum kws_wq_state state, unsigned int most)
{
	for (bool moved = true; moved && most; most--) {
		local_irq_disable();
		moved = kws_wq_move_oldest(tray, state);
		local_irq_enable();
		cond_resched();
	}
}

/*
 * Hands the queue to the kernel. The items that have a place go first, from all trays, so that they
 * get one there too. New items go through the trays until those are empty, and so overtake none.
 */
static void kws_wq_close(struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	int cpu;

	timer_delete_sync(&queue->timer);
	kws_wq_for_each_tray(tray, cpu, queue)
		tray->placed = kws_wq_set_state(tray, KWS_WQ_HELD);
	kws_wq_for_each_tray(tray, cpu, queue)
		kws_wq_move_items(tray, KWS_WQ_HELD, tray->placed);
	kws_wq_for_each_tray(tray, cpu, queue) {
		kws_wq_set_state(tray, KWS_WQ_CLOSED);
		kws_wq_move_items(tray, KWS_WQ_CLOSED, UINT_MAX);
	}
	atomic_inc(&queue->diverted);
}

/*
 * The kernel gives no item back. So that a new one does not overtake those that max_active keeps
 * waiting there, a tray stays held until its CPU has none. Unconverted code could keep adding
 * more, so that has a time limit. Returns true if a tray is still held.
 */
static bool kws_wq_open_trays(struct kws_wq_queue *queue)
{
	bool patient = time_is_after_jiffies(queue->held_until), again = false;
	struct kws_wq_tray *tray;
	int cpu;

	kws_wq_for_each_tray(tray, cpu, queue) {
		if (READ_ONCE(tray->state) != KWS_WQ_HELD)
			continue;
		if (patient && workqueue_congested(cpu, queue->real))
			again = true;
		else
			kws_wq_set_state(tray, KWS_WQ_OPEN);
	}
	return again;
}

/* Opens the held trays that may be opened now, and with @later has the timer open the others. */
void kws_wq_review_holds(struct kws_wq_queue *queue, bool later)
{
	timer_delete_sync(&queue->timer);
	queue->held_until = jiffies + msecs_to_jiffies(KWS_WQ_HOLD_MS);
	if (kws_wq_open_trays(queue) && later)
		mod_timer(&queue->timer, jiffies + 1);
}

void kws_wq_hold_tick(struct timer_list *timer)
{
	if (kws_wq_open_trays(container_of(timer, struct kws_wq_queue, timer)))
		mod_timer(timer, jiffies + 1);
}

/* Takes the queue back from the kernel. */
static void kws_wq_open(struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	int cpu;

	WRITE_ONCE(queue->returned, true);
	kws_wq_for_each_tray(tray, cpu, queue)
		kws_wq_set_state(tray, KWS_WQ_HELD);
	atomic_dec(&queue->diverted);
	kws_wq_review_holds(queue, true);
}

/* Says whether a reason holds for a movable queue, which changes its server if that decides it. */
void kws_wq_set_reason(struct kws_wq_queue *queue, enum kws_wq_reason reason, bool holds)
{
	unsigned long before = queue->reasons;

	lockdep_assert_held(&kws_wq_table_lock);
	assign_bit(reason, &queue->reasons, holds);
	if (queue->reasons && !before)
		kws_wq_close(queue);
	else if (!queue->reasons && before)
		kws_wq_open(queue);
}

/* For a reason that nobody has asked for. @detail follows the reason's name. */
void kws_wq_log_reason(struct kws_wq_queue *queue, enum kws_wq_reason reason, const char *detail)
{
	lockdep_assert_held(&kws_wq_table_lock);
	if (!__test_and_set_bit(reason, &queue->logged))
		pr_notice("kws_wq: the kernel now serves queue %s: %s: %s\n", queue->name,
			  kws_wq_reason_names[reason], detail);
}

/* Brings a movable queue in line with the parameter. */
void kws_wq_apply_bypass(struct kws_wq_queue *queue)
{
	/* kws_wq_table_lock */
	static char copy[KWS_WQ_BYPASS_BYTES];
	char *rest = copy, *pattern;
	bool matches = false;

	strscpy(copy, kws_wq_bypass, sizeof(copy));
	while (!matches && (pattern = strsep(&rest, ",\n"))) {
		pattern = strim(pattern);
		matches = *pattern && match_wildcard(pattern, queue->name);
	}
	kws_wq_set_reason(queue, KWS_WQ_BYPASS, matches);
}

static int kws_wq_bypass_set(const char *text, const struct kernel_param *param)
{
	struct kws_wq_queue *queue;
	unsigned long id;

	text = skip_spaces(text);
	if (strlen(text) >= sizeof(kws_wq_bypass)) {
		pr_err("kws_wq: bypass is longer than %zu bytes\n", sizeof(kws_wq_bypass) - 1);
		return -ENOSPC;
	}
	mutex_lock(&kws_wq_table_lock);
	strscpy(kws_wq_bypass, text, sizeof(kws_wq_bypass));
	strim(kws_wq_bypass);
	xa_for_each(&kws_wq_by_id, id, queue)
		if (kws_wq_movable(queue))
			kws_wq_apply_bypass(queue);
	mutex_unlock(&kws_wq_table_lock);
	return 0;
}

static int kws_wq_bypass_get(char *text, const struct kernel_param *param)
{
	int length;

	mutex_lock(&kws_wq_table_lock);
	length = sysfs_emit(text, "%s\n", kws_wq_bypass);
	mutex_unlock(&kws_wq_table_lock);
	return length;
}

static const struct kernel_param_ops kws_wq_bypass_ops = {
	.set = kws_wq_bypass_set,
	.get = kws_wq_bypass_get,
};
module_param_cb(bypass, &kws_wq_bypass_ops, NULL, 0644);
MODULE_PARM_DESC(bypass, "The kernel serves the queues whose names match one of these patterns");
