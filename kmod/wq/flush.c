// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a whole queue.
 *
 * A flush opens a new epoch, and waits until no tray counts an item of an earlier one. Submitters
 * only read the epoch, so a queue that nobody flushes pays nothing for this.
 *
 * Each epoch has one leader, who closes it and waits for it. Flushers that come while it is still
 * open, as it is for long when every color is in use, only wait for that leader. So at most one
 * task for each color looks at the trays, however many flush.
 */

#include <linux/export.h>

#include "exports.h"
#include "item.h"
#include "queue.h"
#include "table.h"
#include "tray.h"

struct kws_wq_flusher {
	/* queue->lock, while it is queue->leader. For a follower, its entry in that list. */
	struct list_head followers;
	struct completion done;
};

static bool kws_wq_color_done(struct kws_wq_queue *queue, unsigned int color)
{
	struct kws_wq_tray *tray;
	unsigned int left = 0;
	int cpu;

	kws_wq_for_each_tray(tray, cpu, queue) {
		raw_spin_lock_irq(&tray->lock);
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

static void kws_wq_check_dependency(struct kws_wq_queue *queue)
{
	if (kws_wq_check_flush(queue, NULL))
		kws_wq_check_kernel_worker();
}

static void kws_wq_await_epoch(struct kws_wq_queue *queue, unsigned long epoch)
{
	if (kws_wq_epoch_done(queue, epoch))
		return;
	kws_wq_check_dependency(queue);
	kws_wq_wait(queue, kws_wq_epoch_done(queue, epoch));
}

static void kws_wq_kernel_flush(struct workqueue_struct *wq)
{
	unsigned int saved = kws_wq_kernel_flush_begin();

	__flush_workqueue(wq);
	kws_wq_kernel_flush_end(saved);
}

/* The caller is queue->leader. Afterwards its list of followers is complete. */
static void kws_wq_lead_flush(struct kws_wq_queue *queue, bool real)
{
	unsigned long epoch = READ_ONCE(queue->epoch);
	int moves;

	/* The next epoch needs the color of this old one. */
	kws_wq_await_epoch(queue, epoch + 1 - KWS_WQ_COLORS);
	raw_spin_lock_irq(&queue->lock);
	WRITE_ONCE(queue->epoch, epoch + 1);
	queue->leader = NULL;
	raw_spin_unlock_irq(&queue->lock);

	/* Pairs with the release in kws_wq_move(). */
	moves = atomic_read_acquire(&queue->moves);
	/*
	 * Start the kernel's flush before waiting for kws's items. Otherwise it would also wait for
	 * all that had been queued there during our wait.
	 */
	if (real)
		kws_wq_kernel_flush(queue->real);
	kws_wq_await_epoch(queue, epoch);
	/* The queue has gone to the kernel meanwhile, perhaps with items that we wait for. */
	if (real && atomic_read(&queue->moves) != moves)
		kws_wq_kernel_flush(queue->real);
}

/* Only a queue that nobody else uses any more is flushed without its @real side. */
static void kws_wq_flush(struct kws_wq_queue *queue, bool real)
{
	struct kws_wq_flusher self, *follower, *next;
	bool follows;

	might_sleep();
	kws_wq_touch(&queue->map);
	INIT_LIST_HEAD(&self.followers);
	init_completion(&self.done);
	raw_spin_lock_irq(&queue->lock);
	follows = queue->leader;
	if (follows)
		list_add_tail(&self.followers, &queue->leader->followers);
	else
		queue->leader = &self;
	raw_spin_unlock_irq(&queue->lock);

	if (follows) {
		kws_wq_check_dependency(queue);
		wait_for_completion(&self.done);
		return;
	}
	kws_wq_lead_flush(queue, real);
	list_for_each_entry_safe(follower, next, &self.followers, followers)
		complete(&follower->done);
}

void kws_wq_flush_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (queue)
		kws_wq_flush(queue, true);
	else
		kws_wq_kernel_flush(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_flush_workqueue);

static unsigned long kws_wq_accepted(const struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	unsigned long sum = 0;
	int cpu;

	kws_wq_for_each_tray(tray, cpu, queue)
		sum += READ_ONCE(tray->accepted);
	return sum;
}

/* Flushes until no item has come to a tray during a whole flush. */
void kws_wq_flush_chains(struct kws_wq_queue *queue, bool real)
{
	unsigned long before, after = kws_wq_accepted(queue);

	do {
		before = after;
		kws_wq_flush(queue, real);
		after = kws_wq_accepted(queue);
	} while (after != before);
}

/*
 * While the kernel drains the real queue, it accepts items only from that queue's own workers, and
 * would drop what a callback on kws submits. So its drain comes last, when kws's side is empty, and
 * the kernel serves the queue meanwhile.
 */
void kws_wq_drain(struct kws_wq_queue *queue)
{
	atomic_inc(&queue->drainers);
	kws_wq_flush_chains(queue, true);
	atomic_inc(&queue->diverted);
	/* A callback on the real queue may have missed that, and be submitting to a tray. */
	kws_wq_flush_chains(queue, true);
	drain_workqueue(queue->real);
	atomic_dec(&queue->diverted);
	atomic_dec(&queue->drainers);
}

void kws_wq_drain_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (queue)
		kws_wq_drain(queue);
	else
		drain_workqueue(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_drain_workqueue);
