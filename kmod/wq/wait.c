// SPDX-License-Identifier: GPL-2.0
/* Waiting for one item, and asking after it. Each call covers kws's side and then the kernel's. */

#include <linux/export.h>

#include "bucket.h"
#include "data.h"
#include "exports.h"
#include "item.h"
#include "owner.h"
#include "table.h"

/* Under the bucket's lock. The run of the item on kws that began last, or NULL. */
static struct kws_wq_run *kws_wq_last_run(struct kws_wq_bucket *bucket, struct work_struct *work)
{
	return kws_wq_data_new(kws_wq_data(work)) ? NULL : kws_wq_find_run(bucket, work, NULL);
}

/* Under the bucket's lock. The waiter waits for the item's runs so far. */
static void kws_wq_waiter_add(struct kws_wq_bucket *bucket, struct kws_wq_waiter *waiter,
			      struct work_struct *work)
{
	waiter->work = work;
	waiter->func = work->func;
	waiter->serial = bucket->serial;
	init_completion(&waiter->done);
	hlist_add_head(&waiter->node, &bucket->waiters);
}

static void kws_wq_waiter_remove(struct kws_wq_bucket *bucket, struct kws_wq_waiter *waiter)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_del(&waiter->node);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

static void kws_wq_waiter_sleep(struct kws_wq_waiter *waiter)
{
	struct kws_wq_run *run = kws_wq_current_run();

	if (!WARN_ONCE(run && kws_wq_waits_for(waiter, run),
		       "kws_wq: %ps flushes or cancels its own item\n", waiter->func))
		wait_for_completion(&waiter->done);
}

static bool kws_wq_kernel_flush_work(struct work_struct *work)
{
	unsigned int saved = kws_wq_kernel_flush_begin();
	bool waited = flush_work(work);

	kws_wq_kernel_flush_end(saved);
	return waited;
}

/* Sets *@moved if the item has changed sides meanwhile, so that this may have missed its run. */
static bool kws_wq_flush_once(struct work_struct *work, bool *moved)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct kws_wq_queue *queue = NULL;
	struct kws_wq_waiter waiter = {};
	struct kws_wq_run *run;
	struct lockdep_map map;
	bool pending, unseen;
	unsigned long data;

	might_sleep();
	/*
	 * Once we unlock the bucket, the item may run and its owner destroy the queue. RCU keeps
	 * the queue's memory for the checks below.
	 */
	rcu_read_lock();
	raw_spin_lock_irq(&bucket->lock);
	data = kws_wq_data(work);
	pending = kws_wq_data_ours(data);
	run = kws_wq_last_run(bucket, work);
	if (pending || run) {
		queue = pending ? kws_wq_tray_by_id(kws_wq_data_tray(data))->queue : run->queue;
		waiter.queue = queue;
		waiter.pending = pending;
		kws_wq_waiter_add(bucket, &waiter, work);
		kws_wq_copy_map(&map, work);
	}
	raw_spin_unlock_irq(&bucket->lock);
	if (!queue) {
		rcu_read_unlock();
		if (kws_wq_kernel_flush_work(work))
			return true;
		/* While an item is pending on kws, the kernel cannot find its own run of it. */
		*moved = kws_wq_work_busy(work) & WORK_BUSY_RUNNING;
		return false;
	}

	unseen = kws_wq_check_flush(queue, waiter.func);
	kws_wq_touch(&map);
	/*
	 * Such a queue may be down to one thread, its rescuer or its only permit. A callback that
	 * flushes another item of the same queue would then deadlock, so tell lockdep.
	 */
	if ((queue->flags & WQ_MEM_RECLAIM) || kws_wq_max_active(queue) == 1)
		kws_wq_touch(&queue->map);
	rcu_read_unlock();
	if (unseen)
		kws_wq_check_kernel_worker();

	/* The item may have gone on to one of the kernel's queues. */
	if (!pending)
		kws_wq_kernel_flush_work(work);
	kws_wq_waiter_sleep(&waiter);
	kws_wq_waiter_remove(bucket, &waiter);
	*moved = waiter.moved;
	return true;
}

bool kws_wq_flush_work(struct work_struct *work)
{
	bool waited = false, moved;

	if (!kws_wq_may_have(work))
		return kws_wq_kernel_flush_work(work);
	do {
		moved = false;
		waited |= kws_wq_flush_once(work, &moved);
	} while (moved);
	return waited;
}
EXPORT_SYMBOL_GPL(kws_wq_flush_work);

bool kws_wq_flush_delayed_work(struct delayed_work *dwork)
{
	/*
	 * If we stop the timer, we own PENDING and must queue the item. Its function does that on
	 * the side that armed it, kws or the kernel.
	 */
	local_irq_disable();
	if (timer_delete_sync(&dwork->timer))
		READ_ONCE(dwork->timer.function)(&dwork->timer);
	local_irq_enable();
	return kws_wq_flush_work(&dwork->work);
}
EXPORT_SYMBOL_GPL(kws_wq_flush_delayed_work);

bool kws_wq_flush_rcu_work(struct rcu_work *rwork)
{
	bool pending = work_pending(&rwork->work);

	if (pending)
		rcu_barrier();
	return kws_wq_flush_work(&rwork->work) || pending;
}
EXPORT_SYMBOL_GPL(kws_wq_flush_rcu_work);

static bool kws_wq_kernel_cancel_sync(struct work_struct *work, struct timer_list *timer)
{
	return timer ? cancel_delayed_work_sync(to_delayed_work(work)) : cancel_work_sync(work);
}

/*
 * While our waiter is in the bucket, converted code cannot submit the item. That stops an item that
 * queues itself. It also keeps the item off kws during the kernel's cancel, which would find it
 * pending, fail to take it, and spin. We sleep only if the item is running on kws, so this works in
 * every context that the kernel allows for a WQ_BH item.
 */
static bool kws_wq_cancel_sync(struct work_struct *work, struct timer_list *timer)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct kws_wq_waiter waiter = {};
	bool pending, running;
	unsigned long flags;

	if (!kws_wq_may_have(work))
		return kws_wq_kernel_cancel_sync(work, timer);
	pending = kws_wq_lock_withdraw(bucket, work, timer, &flags);
	pending = kws_wq_cancel_locked(work, timer, pending);
	running = kws_wq_last_run(bucket, work);
	kws_wq_waiter_add(bucket, &waiter, work);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);

	if (running) {
		kws_wq_touch(kws_wq_item_map(work));
		kws_wq_waiter_sleep(&waiter);
	}
	pending |= kws_wq_kernel_cancel_sync(work, timer);
	kws_wq_waiter_remove(bucket, &waiter);
	return pending;
}

bool kws_wq_cancel_work_sync(struct work_struct *work)
{
	return kws_wq_cancel_sync(work, NULL);
}
EXPORT_SYMBOL_GPL(kws_wq_cancel_work_sync);

bool kws_wq_cancel_delayed_work_sync(struct delayed_work *dwork)
{
	return kws_wq_cancel_sync(&dwork->work, &dwork->timer);
}
EXPORT_SYMBOL_GPL(kws_wq_cancel_delayed_work_sync);

#if KWS_HAVE_DISABLE_WORK

bool kws_wq_disable_work_sync(struct work_struct *work)
{
	bool pending = kws_wq_disable_work(work);

	kws_wq_cancel_work_sync(work);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_wq_disable_work_sync);

bool kws_wq_disable_delayed_work_sync(struct delayed_work *dwork)
{
	bool pending = kws_wq_disable_delayed_work(dwork);

	kws_wq_cancel_delayed_work_sync(dwork);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_wq_disable_delayed_work_sync);

#endif /* KWS_HAVE_DISABLE_WORK */

unsigned int kws_wq_work_busy(struct work_struct *work)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	unsigned long flags;
	unsigned int busy;

	if (!kws_wq_may_have(work))
		return work_busy(work);
	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (kws_wq_data_ours(kws_wq_data(work)))
		busy = WORK_BUSY_PENDING | (kws_wq_kernel_runs(work) ? WORK_BUSY_RUNNING : 0);
	else
		busy = work_busy(work);
	if (kws_wq_last_run(bucket, work))
		busy |= WORK_BUSY_RUNNING;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return busy;
}
EXPORT_SYMBOL_GPL(kws_wq_work_busy);

struct work_struct *kws_wq_current_work(void)
{
	struct kws_wq_run *run = kws_wq_current_run();

	return run ? run->work : current_work();
}
EXPORT_SYMBOL_GPL(kws_wq_current_work);
