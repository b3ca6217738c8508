// SPDX-License-Identifier: GPL-2.0
/*
 * A runner's burst.
 *
 * A runner takes an item from its tray, and then enters it in its bucket as running. A cancel that
 * comes in between finds the item pending but in neither place, and spins, as the kernel's does.
 * The runner has interrupts off for that moment, so the spin is short.
 */

#include "bucket.h"
#include "data.h"
#include "runner.h"
#include "tray.h"

/* Under the tray's lock. With @horizon, leaves an item that was submitted after that epoch. */
static __always_inline struct work_struct *kws_wq_take(struct kws_wq_tray *tray,
						       const unsigned long *horizon)
{
	struct work_struct *work;

	/* There are too many permits out if max_active has been lowered. */
	if (!kws_wq_tray_ready(tray) ||
	    unlikely(READ_ONCE(tray->gate->permits) > READ_ONCE(tray->gate->max_active)))
		return NULL;
	work = list_first_entry(&tray->items, struct work_struct, entry);
	if (unlikely(horizon)) {
		unsigned long epoch = READ_ONCE(tray->queue->epoch);

		if ((epoch - kws_wq_data_color(kws_wq_data(work))) % KWS_WQ_COLORS < epoch - *horizon)
			return NULL;
	}
	if (list_is_singular(&tray->items))
		kws_wq_tray_collect(tray);
	list_del_init(&work->entry);
	tray->quota -= tray->freezing;
	tray->running++;
	WRITE_ONCE(tray->started, tray->started + 1);
	return work;
}

/* Enables interrupts. Returns the item's color. */
static __always_inline unsigned int kws_wq_start(struct kws_wq_run *run, struct work_struct *work,
						 struct kws_wq_bucket *bucket)
{
	unsigned long data = kws_wq_data(work);

	raw_spin_lock(&bucket->lock);
	run->work = work;
	run->func = work->func;
	run->serial = ++bucket->serial;
	hlist_add_head(&run->node, &bucket->runs);
	if (unlikely(!hlist_empty(&bucket->waiters)))
		kws_wq_end_pending(bucket, work);
	/*
	 * A client may write data for the callback, fence, find work_pending() true and so not
	 * queue the item. The callback must see that data, so this is fully ordered. Pairs with
	 * that fence. See refused-submit.litmus.
	 */
	atomic_long_xchg(&work->data, kws_wq_data_unpack(data));
	raw_spin_unlock_irq(&bucket->lock);
	return kws_wq_data_color(data);
}

static __always_inline void kws_wq_call(struct kws_wq_run *run, struct lockdep_map *item_map)
{
	int locks = lockdep_depth(current);

	lock_map_acquire(&run->queue->map);
	lock_map_acquire(item_map);
	kws_relay_begin(&run->relay, run->work, run->func);
	run->func(run->work);
	kws_relay_end(&run->relay, run->work, run->func);
	lock_map_release(item_map);
	lock_map_release(&run->queue->map);
	WARN_ONCE(lockdep_depth(current) > locks, "kws_wq: %ps returned with a lock held\n",
		  run->func);
}

/* Disables interrupts. */
static __always_inline void kws_wq_finish(struct kws_wq_run *run, struct kws_wq_bucket *bucket,
					  struct kws_wq_tray *own)
{
	struct kws_wq_tray *again;

	raw_spin_lock_irq(&bucket->lock);
	__hlist_del(&run->node);
	again = run->again;
	/* The callback may have freed the item, but not if it is pending again. */
	if (again) {
		run->again = NULL;
		raw_spin_lock(&again->lock);
		/* This runner looks at its own tray next, so nobody needs waking for it. */
		if (again == own) {
			kws_wq_tray_collect(own);
			list_add_tail(&run->work->entry, &own->items);
		} else {
			kws_wq_tray_add(again, run->work);
		}
		raw_spin_unlock(&again->lock);
	}
	if (unlikely(!hlist_empty(&bucket->waiters)))
		kws_wq_wake_waiters(bucket, run->work);
	raw_spin_unlock(&bucket->lock);
}

/* Called and returns with interrupts off. Returns the item's color. */
static __always_inline unsigned int kws_wq_run_item(struct kws_wq_run *run, struct kws_wq_tray *tray,
						    struct work_struct *work)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct lockdep_map map;
	unsigned int color;

	kws_wq_copy_map(&map, work);
	color = kws_wq_start(run, work, bucket);
	kws_wq_call(run, &map);
	kws_wq_finish(run, bucket, tray);
	return color;
}

/*
 * Runs a burst in the place of the tray's runner @index, and gives its permit back. A rescue gives
 * @horizon, the last epoch whose items it may run; kws's own workers give NULL.
 */
void kws_wq_run_burst(struct kws_wq_tray *tray, unsigned int index, const unsigned long *horizon)
{
	struct kws_wq_run run = { .task = current, .queue = tray->queue };
	struct kws_wq_bucket *home = kws_wq_bucket(current);
	unsigned long began = jiffies;
	bool more = true, wake = false;
	struct work_struct *work;
	unsigned int count, color;

	kws_relay_init(&run.relay);
	local_irq_disable();
	raw_spin_lock(&home->lock);
	hlist_add_head(&run.task_node, &home->tasks);
	raw_spin_unlock(&home->lock);

	raw_spin_lock(&tray->lock);
	kws_wq_tray_collect(tray);
	WRITE_ONCE(tray->posted, tray->posted & ~BIT(index));
	if (!horizon)
		tray->stalls = 0;
	for (count = 0; ; count++) {
		work = more ? kws_wq_take(tray, horizon) : NULL;
		/* The callback may sleep or take long, so post a runner for the remaining items. */
		kws_wq_tray_attend(tray);
		raw_spin_unlock(&tray->lock);
		if (unlikely(wake))
			kws_wq_wake(run.queue);
		if (!work)
			break;

		color = kws_wq_run_item(&run, tray, work);
		more = count + 1 < KWS_WQ_BURST_ITEMS && !time_is_before_jiffies(began) &&
		       !need_resched();
		raw_spin_lock(&tray->lock);
		tray->running--;
		wake = kws_wq_tray_retire(tray, color);
	}

	raw_spin_lock(&home->lock);
	__hlist_del(&run.task_node);
	raw_spin_unlock(&home->lock);
	kws_wq_gate_put(tray);
	local_irq_enable();
}

/* The callback of every runner. */
void kws_wq_runner_run(struct kws_work *work)
{
	struct kws_wq_runner *runner = container_of(work, struct kws_wq_runner, work);

	kws_wq_run_burst(runner->tray, runner - runner->tray->runners, NULL);
}
