// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a whole queue.
 *
 * A flush opens a new epoch, and waits until no tray counts an item of an earlier one. Submitters
 * only read the epoch, so a queue that nobody flushes pays nothing for this.
 */

#include <linux/export.h>

#include "exports.h"
#include "item.h"
#include "queue.h"
#include "table.h"
#include "tray.h"

static bool kws_wq_color_done(struct kws_wq_queue *queue, unsigned int color)
{
	unsigned int left = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

		raw_spin_lock_irq(&tray->lock);
		kws_wq_tray_collect(tray);
		left = tray->in_flight[color];
		raw_spin_unlock_irq(&tray->lock);
		if (left)
			break;
	}
	return !left;
}

/* Whether the items of @epoch and before are gone. A later epoch has been opened. */
static bool kws_wq_epoch_done(struct kws_wq_queue *queue, unsigned long epoch)
{
	for (;;) {
		/* Sees what those items wrote. Pairs with the cmpxchg below, in another flush. */
		unsigned long oldest = smp_load_acquire(&queue->flushed);

		if ((long)(oldest - epoch) > 0)
			return true;
		if (!kws_wq_color_done(queue, oldest % KWS_WQ_COLORS))
			return false;
		/*
		 * The color is free for a new epoch now. Another flush that read the old value may
		 * be counting that epoch's items by mistake, so it must look again. Fully ordered;
		 * pairs with set_current_state() in kws_wq_wait().
		 */
		if (cmpxchg(&queue->flushed, oldest, oldest + 1) == oldest)
			kws_wq_wake(queue);
	}
}

/* Returns the epoch that it has closed. With every color in use, it waits for the oldest. */
static unsigned long kws_wq_close_epoch(struct kws_wq_queue *queue)
{
	for (;;) {
		unsigned long epoch = READ_ONCE(queue->epoch);
		unsigned long reused = epoch + 1 - KWS_WQ_COLORS;

		if (!kws_wq_epoch_done(queue, reused))
			kws_wq_wait(queue, kws_wq_epoch_done(queue, reused));
		if (cmpxchg(&queue->epoch, epoch, epoch + 1) == epoch)
			return epoch;
	}
}

static void kws_wq_kernel_flush(struct workqueue_struct *wq)
{
	unsigned int saved = kws_wq_kernel_flush_begin();

	__flush_workqueue(wq);
	kws_wq_kernel_flush_end(saved);
}

/* With @real, also the items that unconverted code has queued. */
static void kws_wq_flush(struct kws_wq_queue *queue, bool real)
{
	unsigned long epoch;

	might_sleep();
	kws_wq_touch(&queue->map);
	epoch = kws_wq_close_epoch(queue);
	/*
	 * Start the kernel's flush before waiting for kws's items. Otherwise it would also wait for
	 * all that unconverted code had queued during our wait.
	 */
	if (real)
		kws_wq_kernel_flush(queue->real);
	if (kws_wq_epoch_done(queue, epoch))
		return;
	if (kws_wq_check_flush(queue, NULL))
		kws_wq_check_kernel_worker();
	kws_wq_wait(queue, kws_wq_epoch_done(queue, epoch));
}

void kws_wq_flush_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (kws_wq_served(queue))
		kws_wq_flush(queue, true);
	else
		kws_wq_kernel_flush(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_flush_workqueue);

/*
 * Counts the submits so far, without those that are still in an intake. The first submit to a tray
 * after a flush never goes to its intake, so any submit since then changes the sum.
 */
static unsigned long kws_wq_accepted(const struct kws_wq_queue *queue)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(queue->trays, cpu)->accepted);
	return sum;
}

/* Flushes each side in turn until a whole turn has seen no submit. Returns the count of submits. */
static unsigned long kws_wq_flush_chains(struct kws_wq_queue *queue, bool real)
{
	unsigned long before, after = kws_wq_accepted(queue);

	do {
		before = after;
		kws_wq_flush(queue, false);
		if (real)
			kws_wq_kernel_flush(queue->real);
		after = kws_wq_accepted(queue);
	} while (after != before);
	return after;
}

static void kws_wq_drain_real(struct kws_wq_queue *queue)
{
	raw_spin_lock_irq(&queue->lock);
	queue->real_drainers++;
	raw_spin_unlock_irq(&queue->lock);
	drain_workqueue(queue->real);
	raw_spin_lock_irq(&queue->lock);
	queue->real_drainers--;
	raw_spin_unlock_irq(&queue->lock);
}

/*
 * While the kernel drains the real queue, it accepts items only from that queue's own workers, and
 * would drop what a callback on kws submits. So we call its drain only when kws's side is empty,
 * and start again if the kernel's callbacks have submitted to kws meanwhile.
 */
static void kws_wq_drain(struct kws_wq_queue *queue, bool real)
{
	unsigned long accepted;

	atomic_inc(&queue->drainers);
	do {
		accepted = kws_wq_flush_chains(queue, real);
		if (real)
			kws_wq_drain_real(queue);
	} while (kws_wq_accepted(queue) != accepted);
	atomic_dec(&queue->drainers);
}

void kws_wq_drain_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (kws_wq_served(queue))
		kws_wq_drain(queue, true);
	else
		drain_workqueue(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_drain_workqueue);

/* Drains a queue that is going, and waits for its runners. A rescue may still be on its way. */
void kws_wq_quiesce(struct kws_wq_queue *queue, bool real)
{
	kws_wq_drain(queue, real);
	kws_wq_wait(queue, kws_wq_no_runners(queue));
	timer_delete_sync(&queue->timer);
}
