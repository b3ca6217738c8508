// SPDX-License-Identifier: GPL-2.0
/*
 * Runners on the kernel's threads.
 *
 * The client's own queue would not do for these: a drain of it drops them, the freezer holds them
 * back, and its flush would wait for a burst of later items. So each queue has an unbound one of
 * ours beside it, with a rescuer if the client's has one.
 */

#include <kws/internal.h>
#include <linux/slab.h>

#include "runner.h"
#include "table.h"

/* Makes @overflow the tray's next, unless it has one. */
static void kws_wq_overflow_put(struct kws_wq_tray *tray, struct kws_wq_overflow *overflow)
{
	raw_spin_lock_irq(&tray->lock);
	if (!tray->overflow) {
		WRITE_ONCE(tray->overflow, overflow);
		overflow = NULL;
	}
	raw_spin_unlock_irq(&tray->lock);
	kfree(overflow);
}

/*
 * A per-CPU queue promises max_active threads for each CPU, which is more than one unbound
 * workqueue gives. That shares its threads out among the nodes, by their CPUs.
 */
bool kws_wq_overflow_full(const struct kws_wq_queue *queue)
{
	return !(queue->flags & WQ_UNBOUND) &&
	       atomic_read(&queue->nr_overflowing) > WQ_MAX_ACTIVE * 3 / 4 / num_online_nodes();
}

static void kws_wq_overflow_run(struct work_struct *work)
{
	struct kws_wq_overflow *overflow = container_of(work, struct kws_wq_overflow, work);
	struct kws_wq_tray *tray = overflow->tray;
	struct kws_wq_queue *queue = tray->queue;
	struct kws_visit visit;

	/* Without memory the tray gets this one back below, which is enough for a rescuer. */
	kws_wq_overflow_stock(tray, GFP_NOWAIT);
	atomic_inc(&queue->nr_overflowing);
	if (kws_wq_overflow_full(queue))
		kws_wq_call_keeper(queue);

	kws_pool_visit(queue->class->pool, queue->class->nice, &visit);
	kws_wq_run_burst(tray, KWS_WQ_ON_OVERFLOW);
	kws_pool_end_visit(&visit);

	/* The queue is still there, since its destroyer waits for the overflow. */
	atomic_dec(&queue->nr_overflowing);
	kws_wq_overflow_put(tray, overflow);
}

/* Gives the tray its next runner for the overflow, if it has none. Interrupts are on. */
bool kws_wq_overflow_stock(struct kws_wq_tray *tray, gfp_t gfp)
{
	struct kws_wq_overflow *overflow;

	if (READ_ONCE(tray->overflow))
		return true;
	overflow = kmalloc(sizeof(*overflow), gfp | __GFP_NOWARN);
	if (!overflow)
		return false;
	INIT_WORK(&overflow->work, kws_wq_overflow_run);
#ifdef CONFIG_LOCKDEP
	/*
	 * The runners of all queues would have one lockdep class. If a callback destroyed another
	 * queue whose overflow had been used, lockdep would report a cycle that does not exist.
	 */
	lockdep_init_map(&overflow->work.lockdep_map, "(kws_wq runner)",
			 &__lockdep_no_validate__, 0);
#endif
	overflow->tray = tray;
	kws_wq_overflow_put(tray, overflow);
	return true;
}
