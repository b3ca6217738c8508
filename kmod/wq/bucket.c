// SPDX-License-Identifier: GPL-2.0
/* The table of running items and their waiters. */

#include <linux/slab.h>

#include "bucket.h"

/* Not __ro_after_init, where kmemleak would not find it. */
struct kws_wq_bucket *kws_wq_buckets __read_mostly;
unsigned int kws_wq_bucket_bits __ro_after_init;

/* Whether one of the runs that @waiter waits for is still going. */
bool kws_wq_is_running(struct kws_wq_bucket *bucket, const struct kws_wq_waiter *waiter)
{
	struct kws_wq_run *run;

	hlist_for_each_entry(run, &bucket->runs, node)
		if (kws_wq_waits_for(waiter, run) && (long)(run->serial - waiter->serial) <= 0)
			return true;
	return false;
}

/*
 * The pending item has started, was withdrawn or has @moved to the kernel. Its waiters now wait for
 * all its runs so far.
 */
void kws_wq_end_pending(struct kws_wq_bucket *bucket, const struct work_struct *work, bool moved)
{
	struct kws_wq_waiter *waiter;

	hlist_for_each_entry(waiter, &bucket->waiters, node) {
		if (waiter->work == work && waiter->pending) {
			waiter->pending = false;
			waiter->moved = moved;
			waiter->serial = bucket->serial;
		}
	}
}

/* Wakes the item's waiters whose runs have all ended. Each takes itself off the list. */
void kws_wq_wake_waiters(struct kws_wq_bucket *bucket, const struct work_struct *work)
{
	struct kws_wq_waiter *waiter;

	hlist_for_each_entry(waiter, &bucket->waiters, node)
		if (waiter->work == work && !waiter->pending && !kws_wq_is_running(bucket, waiter))
			complete(&waiter->done);
}

/* The burst in which the caller is a callback, or NULL. Any context, without a bucket's lock. */
struct kws_wq_run *kws_wq_current_run(void)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(current);
	struct kws_wq_run *run;
	unsigned long flags;

	if (!in_task() || !(current->flags & PF_KTHREAD) || hlist_empty(&bucket->tasks))
		return NULL;
	raw_spin_lock_irqsave(&bucket->lock, flags);
	hlist_for_each_entry(run, &bucket->tasks, task_node)
		if (run->task == current)
			break;
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return run;
}

/* Interrupts are on, here and below. One of the queue's callbacks that is running, or NULL. */
work_func_t kws_wq_running_callback(const struct kws_wq_queue *queue)
{
	work_func_t func = NULL;
	struct kws_wq_run *run;

	for (unsigned int i = 0; !func && i < BIT(kws_wq_bucket_bits); i++) {
		raw_spin_lock_irq(&kws_wq_buckets[i].lock);
		hlist_for_each_entry(run, &kws_wq_buckets[i].runs, node)
			if (run->queue == queue)
				func = run->func;
		raw_spin_unlock_irq(&kws_wq_buckets[i].lock);
	}
	return func;
}

/* Makes the timers that kws has armed for the queue the kernel's. They go on running. */
void kws_wq_give_up_timers(const struct kws_wq_queue *queue)
{
	struct delayed_work *dwork, *next;

	for (unsigned int i = 0; i < BIT(kws_wq_bucket_bits); i++) {
		raw_spin_lock_irq(&kws_wq_buckets[i].lock);
		list_for_each_entry_safe(dwork, next, &kws_wq_buckets[i].timers, work.entry)
			if (dwork->wq == queue->real)
				kws_wq_disarm(dwork);
		raw_spin_unlock_irq(&kws_wq_buckets[i].lock);
	}
}

int __init kws_wq_buckets_init(void)
{
	kws_wq_bucket_bits = order_base_2(KWS_WQ_CPU_BUCKETS * num_possible_cpus());
	kws_wq_buckets = kvcalloc(BIT(kws_wq_bucket_bits), sizeof(*kws_wq_buckets), GFP_KERNEL);
	if (!kws_wq_buckets)
		return -ENOMEM;
	for (unsigned int i = 0; i < BIT(kws_wq_bucket_bits); i++) {
		raw_spin_lock_init(&kws_wq_buckets[i].lock);
		INIT_LIST_HEAD(&kws_wq_buckets[i].timers);
	}
	return 0;
}

void kws_wq_buckets_exit(void)
{
	kvfree(kws_wq_buckets);
}
