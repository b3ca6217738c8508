// SPDX-License-Identifier: GPL-2.0
/* The table of running items, of their waiters, and of armed timers. */

#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bucket.h"
#include "data.h"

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
 * The pending item has started, was withdrawn or has moved to the kernel. Its waiters now wait for
 * all its runs so far, and with @moved also for the kernel's.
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

/*
 * Whether an item that is pending on kws is running on the kernel's side. If not, it forgets its
 * last pool, so that the next submit need not ask.
 */
bool kws_wq_kernel_runs(struct work_struct *work)
{
	unsigned long data = kws_wq_data(work), forgotten = kws_wq_data_forget_pool(data);
	bool running;

	if (data == forgotten)
		return false;
	/* The kernel finds that pool only in a word of its own format. */
	atomic_long_set(&work->data, kws_wq_data_unpack(data) | WORK_STRUCT_PENDING);
	running = work_busy(work) & WORK_BUSY_RUNNING;
	atomic_long_set(&work->data, running ? data : forgotten);
	return running;
}

/* The entry of bucket->armed that has @dwork, which may be NULL; or NULL. */
static struct delayed_work **kws_wq_armed_entry(struct kws_wq_bucket *bucket,
						const struct delayed_work *dwork)
{
	for (int i = 0; i < KWS_WQ_BUCKET_TIMERS; i++)
		if (bucket->armed[i] == dwork)
			return &bucket->armed[i];
	return NULL;
}

/*
 * Remembers an item whose timer has our function, for kws_wq_give_up_timers(). Code that we cannot
 * see may stop that timer and free the item, so an entry is only a hint, and nothing is linked to
 * the item. One that a full bucket forgets still works: the kernel only warns if unconverted code
 * arms it again.
 */
void kws_wq_note_armed(struct kws_wq_bucket *bucket, struct delayed_work *dwork)
{
	struct delayed_work **entry = kws_wq_armed_entry(bucket, dwork) ?:
				      kws_wq_armed_entry(bucket, NULL) ?:
				      &bucket->armed[jiffies % KWS_WQ_BUCKET_TIMERS];

	*entry = dwork;
}

/* Gives the timer the kernel's function again. If it fires at this instant, either will do. */
void kws_wq_disarm(struct kws_wq_bucket *bucket, struct delayed_work *dwork)
{
	struct delayed_work **entry = kws_wq_armed_entry(bucket, dwork);

	if (entry)
		*entry = NULL;
	WRITE_ONCE(dwork->timer.function, delayed_work_timer_fn);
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

/* @dwork may be NULL, or freed memory. */
static bool kws_wq_armed_for(const struct delayed_work *dwork, const struct kws_wq_queue *queue)
{
	struct delayed_work copy;

	return dwork && !copy_from_kernel_nofault(&copy, dwork, sizeof(copy)) &&
	       copy.wq == queue->real && timer_pending(&copy.timer);
}

/* Makes the timers that kws has armed for the queue the kernel's. They go on running. */
void kws_wq_give_up_timers(const struct kws_wq_queue *queue)
{
	for (unsigned int i = 0; i < BIT(kws_wq_bucket_bits); i++) {
		struct kws_wq_bucket *bucket = &kws_wq_buckets[i];

		raw_spin_lock_irq(&bucket->lock);
		for (int entry = 0; entry < KWS_WQ_BUCKET_TIMERS; entry++)
			if (kws_wq_armed_for(bucket->armed[entry], queue))
				kws_wq_disarm(bucket, bucket->armed[entry]);
		raw_spin_unlock_irq(&bucket->lock);
	}
}

int __init kws_wq_buckets_init(void)
{
	kws_wq_bucket_bits = order_base_2(KWS_WQ_CPU_BUCKETS * num_possible_cpus());
	kws_wq_buckets = kvcalloc(BIT(kws_wq_bucket_bits), sizeof(*kws_wq_buckets), GFP_KERNEL);
	if (!kws_wq_buckets)
		return -ENOMEM;
	for (unsigned int i = 0; i < BIT(kws_wq_bucket_bits); i++)
		raw_spin_lock_init(&kws_wq_buckets[i].lock);
	return 0;
}

void kws_wq_buckets_exit(void)
{
	kvfree(kws_wq_buckets);
}
