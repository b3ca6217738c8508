// SPDX-License-Identifier: GPL-2.0
/*
 * A runner's burst.
 *
 * A runner takes an item from its tray, and then enters it in its bucket as running. A cancel that
 * comes in between finds the item pending but in neither place, and spins, as the kernel's does.
 * The runner has interrupts off for that moment, so the spin is short.
 */

#include <linux/delay.h>

#include "bucket.h"
#include "data.h"
#include "runner.h"
#include "table.h"
#include "tray.h"

/* The first and the longest pause between two looks at an item that the kernel is running. */
#define KWS_WQ_POLL_MIN_US	20U
#define KWS_WQ_POLL_MAX_US	10000U

/* Under the tray's lock. */
static __always_inline struct work_struct *kws_wq_take(struct kws_wq_tray *tray)
{
	struct work_struct *work;

	if (!kws_wq_ready(tray))
		return NULL;
	work = list_first_entry(&tray->items, struct work_struct, entry);
	list_del_init(&work->entry);
	kws_wq_tray_count_taken(tray, 1);
	tray->ticks = 0;
	if (unlikely(tray->starved && !tray->urgent && !kws_wq_placed(tray)))
		kws_wq_gate_urge(tray);
	return work;
}

/*
 * The queue has returned to kws, and the item's callback is still running on the real queue. Our
 * run stands for that one, with the item parked behind it. Only while it is parked is it sure to
 * be there, so this cannot use flush_work(). A cancel takes our run out of the bucket, since no
 * flush would wait for it any more. Called with the bucket's lock, which it drops.
 */
static noinline void kws_wq_await_kernel(struct kws_wq_run *run, struct kws_wq_bucket *bucket)
	__releases(&bucket->lock)
{
	unsigned int pause = KWS_WQ_POLL_MIN_US;

	run->stands_in = true;
	do {
		raw_spin_unlock_irq(&bucket->lock);
		usleep_range_state(pause, 2 * pause, TASK_IDLE);
		pause = min(2 * pause, KWS_WQ_POLL_MAX_US);
		raw_spin_lock_irq(&bucket->lock);
	} while (run->again && kws_wq_kernel_runs(run->work));
	raw_spin_unlock_irq(&bucket->lock);
}

/* Called with the bucket's lock, which it drops. Enables interrupts. */
static __always_inline void kws_wq_start(struct work_struct *work, struct kws_wq_bucket *bucket)
	__releases(&bucket->lock)
{
	if (unlikely(!hlist_empty(&bucket->waiters)))
		kws_wq_end_pending(bucket, work, false);
	/*
	 * A client may write data for the callback, fence, find work_pending() true and so not
	 * queue the item. The callback must see that data, so this is fully ordered. Pairs with
	 * that fence. See refused-submit.litmus.
	 */
	atomic_long_xchg(&work->data, kws_wq_data_unpack(kws_wq_data(work)));
	raw_spin_unlock_irq(&bucket->lock);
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
	bool closed = false;

	raw_spin_lock_irq(&bucket->lock);
	hlist_del_init(&run->node);
	run->stands_in = false;
	again = run->again;
	/* The callback may have freed the item, but not if it is pending again. */
	if (again) {
		run->again = NULL;
		raw_spin_lock(&again->lock);
		/* It has its place, and so goes before all that have none. */
		list_add(&run->work->entry, &again->items);
		kws_wq_tray_count_taken(again, -1);
		/* This runner looks at its own tray next, so nobody needs waking for it. */
		if (again != own)
			kws_wq_offer(again);
		closed = again->state == KWS_WQ_CLOSED;
		raw_spin_unlock(&again->lock);
	}
	if (unlikely(!hlist_empty(&bucket->waiters)))
		kws_wq_wake_waiters(bucket, run->work);
	raw_spin_unlock(&bucket->lock);
	if (unlikely(closed))
		kws_wq_help_move(again);
}

/*
 * Called and returns with interrupts off. Returns the item's color if its callback has run, and
 * otherwise -1: the item is then parked, or back in its tray.
 */
static __always_inline int kws_wq_run_item(struct kws_wq_run *run, struct kws_wq_tray *tray,
					   struct work_struct *work, bool on_kws)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct kws_wq_run *earlier;
	struct lockdep_map map;
	int color = -1;

	raw_spin_lock(&bucket->lock);
	earlier = kws_wq_find_run(bucket, work, run->queue);
	if (unlikely(earlier)) {
		earlier->again = tray;
		raw_spin_unlock(&bucket->lock);
		return color;
	}
	run->work = work;
	run->func = work->func;
	run->serial = ++bucket->serial;
	hlist_add_head(&run->node, &bucket->runs);
	if (unlikely(READ_ONCE(run->queue->returned)) && kws_wq_kernel_runs(work)) {
		run->again = tray;
		kws_wq_await_kernel(run, bucket);
	} else {
		color = kws_wq_data_color(kws_wq_data(work));
		kws_wq_copy_map(&map, work);
		kws_wq_start(work, bucket);
		kws_wq_call(run, &map);
		/* A worker of kws ends its burst instead, and leaves the tray to other CPUs. */
		if (!on_kws)
			cond_resched();
	}
	kws_wq_finish(run, bucket, tray);
	return color;
}

/* Runs a burst as the runner that has @bit in tray->posted. */
void kws_wq_run_burst(struct kws_wq_tray *tray, unsigned int bit)
{
	struct kws_wq_run run = { .task = current, .queue = tray->queue };
	struct kws_wq_bucket *home = kws_wq_bucket(current);
	unsigned int left = KWS_WQ_BURST_ITEMS, todo = 0;
	bool on_kws = bit & KWS_WQ_ON_KWS;
	unsigned long began = jiffies;
	struct work_struct *work;
	int color;

	kws_wq_note_use(run.queue);
	kws_relay_init(&run.relay);
	local_irq_disable();
	kws_wq_awake_begin(&run, tray, on_kws);
	raw_spin_lock(&home->lock);
	hlist_add_head(&run.task_node, &home->tasks);
	raw_spin_unlock(&home->lock);

	raw_spin_lock(&tray->lock);
	WRITE_ONCE(tray->posted, tray->posted & ~bit);
	while (left-- && (work = kws_wq_take(tray))) {
		/* The callback may sleep or take long, so post a runner for the remaining items. */
		if (!tray->posted && kws_wq_ready(tray))
			kws_wq_attend(tray);
		kws_wq_unlock_tray(tray, todo);

		color = kws_wq_run_item(&run, tray, work, on_kws);
		if (time_is_before_jiffies(began) || (on_kws && need_resched()))
			left = 0;

		raw_spin_lock(&tray->lock);
		todo = 0;
		if (likely(color >= 0)) {
			WRITE_ONCE(tray->taken, tray->taken - 1);
			todo = kws_wq_tray_retire(tray, color, true);
		}
	}

	/* A worker of kws is about to take its next runner, so the tray may still count on it. */
	if (!on_kws)
		kws_wq_awake_end(&run);
	kws_wq_attend(tray);
	/*
	 * If this was the last runner, destroy_workqueue() may go ahead on another CPU. RCU then
	 * keeps the queue's memory only until we enable interrupts.
	 */
	WRITE_ONCE(tray->nr_runners, tray->nr_runners - 1);
	kws_wq_unlock_tray(tray, tray->nr_runners ? todo : todo | KWS_WQ_WAKE);
	if (on_kws)
		kws_wq_awake_end(&run);

	raw_spin_lock(&home->lock);
	__hlist_del(&run.task_node);
	raw_spin_unlock(&home->lock);
	local_irq_enable();
}

/* The callback of every runner on kws. */
void kws_wq_runner_run(struct kws_work *work)
{
	struct kws_wq_runner *runner = container_of(work, struct kws_wq_runner, work);

	kws_wq_run_burst(runner->tray, BIT(runner - runner->tray->runners));
}
