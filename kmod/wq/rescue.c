// SPDX-License-Identifier: GPL-2.0
/*
 * Progress when kws has no thread for a runner: none can be made, or other queues' callbacks
 * compute on as many workers as the pool allows.
 *
 * A timer finds runners that were posted and do not start. It queues a rescue on the real queue,
 * which takes them back from kws and runs their bursts. So a queue gets a thread whenever the
 * kernel would have given it one, and with WQ_MEM_RECLAIM that may be its own rescuer.
 */

#include <linux/slab.h>

#include "data.h"
#include "queue.h"
#include "runner.h"

/* A runner may have been posted just before a tick, so only the second tick shows a stall. */
#define KWS_WQ_STALLED_TICKS	2

/* Returns the index of a stalled runner that is now the caller's, with its permit, or -1. */
static int kws_wq_take_over(struct kws_wq_tray *tray)
{
	int index = -1;

	raw_spin_lock_irq(&tray->lock);
	for (int i = 0; index < 0 && i < KWS_WQ_POSTED_RUNNERS; i++)
		if (tray->stalls == KWS_WQ_STALLED_TICKS && (tray->posted & BIT(i)) &&
		    kws_cancel(&tray->runners[i].work))
			index = i;
	raw_spin_unlock_irq(&tray->lock);
	return index;
}

/* Without the queue's lock. */
static void kws_wq_rescue_free(struct kws_wq_queue *queue, struct kws_wq_rescue *rescue)
{
	if (rescue != &queue->fallback) {
		kfree(rescue);
		return;
	}
	raw_spin_lock_irq(&queue->lock);
	queue->fallback_used = false;
	raw_spin_unlock_irq(&queue->lock);
}

/*
 * flush_workqueue() also flushes the real queue, and so waits for a rescue that was queued before
 * it. If that rescue ran items that were submitted after the flush began, the flush would wait for
 * them too. So it leaves items of later epochs to the next rescue. It also ends after a while,
 * since the real queue's own items may need the same rescuer.
 */
static void kws_wq_rescue_run(struct work_struct *work)
{
	struct kws_wq_rescue *rescue = container_of(work, struct kws_wq_rescue, work);
	unsigned long end = jiffies + 2 * msecs_to_jiffies(KWS_WQ_RESCUE_MS);
	struct kws_wq_queue *queue = rescue->queue;
	int cpu, index;
	bool found;

	raw_spin_lock_irq(&queue->lock);
	queue->rescue = NULL;
	raw_spin_unlock_irq(&queue->lock);

	do {
		found = false;
		for_each_possible_cpu(cpu) {
			struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

			index = kws_wq_take_over(tray);
			if (index < 0)
				continue;
			kws_wq_run_burst(tray, index, &rescue->epoch);
			found = true;
			cond_resched();
		}
	} while (found && READ_ONCE(queue->epoch) == rescue->epoch && time_before(jiffies, end));

	/*
	 * Free it only now. A new rescue could get the same address, and the kernel would take it
	 * for this item and keep it waiting until this one returned.
	 */
	kws_wq_rescue_free(queue, rescue);
}

static void kws_wq_rescue_init(struct kws_wq_rescue *rescue, struct kws_wq_queue *queue)
{
	INIT_WORK(&rescue->work, kws_wq_rescue_run);
#ifdef CONFIG_LOCKDEP
	/*
	 * The rescues of all queues would have one lockdep class. If a rescued callback flushed
	 * another queue that has had a rescue, lockdep would report a cycle that does not exist.
	 */
	lockdep_init_map(&rescue->work.lockdep_map, "(kws_wq rescue)", &__lockdep_no_validate__, 0);
#endif
	rescue->queue = queue;
	rescue->epoch = READ_ONCE(queue->epoch);
}

static int kws_wq_rescue_cpu(const struct kws_wq_queue *queue)
{
	int cpu;

	if (queue->flags & WQ_UNBOUND)
		return WORK_CPU_UNBOUND;
	for_each_cpu_wrap(cpu, cpu_online_mask, smp_processor_id())
		if (!kws_cpu_isolated(cpu))
			return cpu;
	return WORK_CPU_UNBOUND;
}

/* Under the queue's lock, so that the rescue cannot run and be freed while we still use it. */
static bool kws_wq_rescue_queue(struct kws_wq_queue *queue, struct kws_wq_rescue *rescue)
{
	kws_wq_rescue_init(rescue, queue);
	queue_work_on(kws_wq_rescue_cpu(queue), queue->real, &rescue->work);
	/* If unconverted code is draining the queue, the kernel has warned and dropped the item. */
	if (kws_wq_data_new(kws_wq_data(&rescue->work)))
		return false;
	queue->rescue = rescue;
	WRITE_ONCE(queue->rescues, queue->rescues + 1);
	return true;
}

/*
 * An earlier rescue may be asleep in a callback, so each is allocated anew. The queue's fallback is
 * used only when that fails.
 *
 * A queue that is freezing gets none. The kernel would hold the rescue back until the thaw. A
 * driver's suspend hook that flushes the queue would wait for it, and the thaw waits for that hook.
 * Nor could we cancel it: in Linux 6.12, an unbound queue whose last item was cancelled while it
 * was frozen does not start the next one from that CPU.
 */
static void kws_wq_rescue_send(struct kws_wq_queue *queue)
{
	struct kws_wq_rescue *fresh = kmalloc(sizeof(*fresh), GFP_NOWAIT | __GFP_NOWARN);
	unsigned long flags;

	raw_spin_lock_irqsave(&queue->lock, flags);
	if (!queue->rescue && !queue->real_drainers && !kws_wq_real_freezing(queue)) {
		if (!fresh && !queue->fallback_used)
			queue->fallback_used = kws_wq_rescue_queue(queue, &queue->fallback);
		else if (fresh && kws_wq_rescue_queue(queue, fresh))
			fresh = NULL;
	}
	raw_spin_unlock_irqrestore(&queue->lock, flags);
	kfree(fresh);
}

void kws_wq_rescue_tick(struct timer_list *timer)
{
	struct kws_wq_queue *queue = container_of(timer, struct kws_wq_queue, timer);
	bool posted = false, stalled = false;
	unsigned long flags;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

		raw_spin_lock_irqsave(&tray->lock, flags);
		if (tray->posted) {
			tray->stalls = min(tray->stalls + 1, KWS_WQ_STALLED_TICKS);
			stalled |= tray->stalls == KWS_WQ_STALLED_TICKS;
			posted = true;
		}
		raw_spin_unlock_irqrestore(&tray->lock, flags);
	}
	if (stalled)
		kws_wq_rescue_send(queue);
	if (posted)
		timer_reduce(timer, jiffies + msecs_to_jiffies(KWS_WQ_RESCUE_MS));
}
