// SPDX-License-Identifier: GPL-2.0
/* Taking a pending item back from kws, and the calls that do no more than that. */

#include <linux/export.h>

#include "bucket.h"
#include "data.h"
#include "exports.h"
#include "item.h"
#include "owner.h"
#include "table.h"
#include "tray.h"

/* Under the bucket's lock. Fails if a runner has taken the item, and is about to start it. */
static bool kws_wq_unqueue(struct kws_wq_bucket *bucket, struct work_struct *work)
{
	unsigned long data = kws_wq_data(work);
	struct kws_wq_tray *tray = kws_wq_tray_by_id(kws_wq_data_tray(data));
	struct kws_wq_run *run = kws_wq_find_run(bucket, work, tray->queue);
	unsigned int todo;

	raw_spin_lock(&tray->lock);
	if (run && run->again) {
		run->again = NULL;
		if (run->stands_in)
			hlist_del_init(&run->node);
		kws_wq_tray_count_taken(tray, -1);
	} else if (!list_empty(&work->entry)) {
		list_del_init(&work->entry);
	} else {
		raw_spin_unlock(&tray->lock);
		return false;
	}
	todo = kws_wq_tray_retire(tray, kws_wq_data_color(data), false);
	/* The item's place may have gone to the next on the list. */
	if (!tray->posted)
		kws_wq_attend(tray);
	kws_wq_unlock_tray(tray, todo);

	/* A flusher of this submit must not return before an earlier run on the real queue ends. */
	kws_wq_end_pending(bucket, work, !hlist_empty(&bucket->waiters) &&
			   READ_ONCE(tray->queue->returned) && kws_wq_kernel_runs(work));
	atomic_long_set(&work->data, kws_wq_data_unpack(data) | WORK_STRUCT_PENDING);
	kws_wq_wake_waiters(bucket, work);
	return true;
}

/*
 * Takes the bucket's lock, and withdraws the item if it is pending on kws or on a timer that kws
 * has armed. It then returns true, and the caller owns PENDING. Otherwise the item is idle or the
 * kernel's, and the kernel's own call may follow under the lock without spinning for long. @timer
 * is that of a delayed item, or NULL. Any context.
 */
bool kws_wq_lock_withdraw(struct kws_wq_bucket *bucket, struct work_struct *work,
			  struct timer_list *timer, unsigned long *flags)
	__acquires(&bucket->lock)
{
	for (;;) {
		unsigned long data;

		raw_spin_lock_irqsave(&bucket->lock, *flags);
		data = kws_wq_data(work);
		if (kws_wq_data_ours(data)) {
			if (kws_wq_unqueue(bucket, work))
				return true;
		} else if (!(data & WORK_STRUCT_PENDING) || (data & WORK_STRUCT_PWQ) ||
			   kws_wq_data_cancelling(data) ||
			   (timer && timer->function == delayed_work_timer_fn && timer_pending(timer))) {
			return false;
		} else if (timer && timer_delete(timer)) {
			kws_wq_disarm(bucket, to_delayed_work(work));
			return true;
		}
		/*
		 * A runner has taken the item from its tray, or its timer has fired. Either needs
		 * this lock to finish the step, so let go of it and look again.
		 */
		raw_spin_unlock_irqrestore(&bucket->lock, *flags);
		cpu_relax();
	}
}

/*
 * Under the bucket's lock, after kws_wq_lock_withdraw() has returned @ours. Leaves the item idle,
 * and returns true if it was pending on either side.
 */
bool kws_wq_cancel_locked(struct work_struct *work, struct timer_list *timer, bool ours)
{
	if (!ours)
		return timer ? cancel_delayed_work(to_delayed_work(work)) : cancel_work(work);
	kws_wq_release(work);
	return true;
}

static bool kws_wq_cancel(struct work_struct *work, struct timer_list *timer)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	unsigned long flags;
	bool pending;

	if (!kws_wq_may_have(work))
		return timer ? cancel_delayed_work(to_delayed_work(work)) : cancel_work(work);
	pending = kws_wq_lock_withdraw(bucket, work, timer, &flags);
	pending = kws_wq_cancel_locked(work, timer, pending);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return pending;
}

bool kws_wq_cancel_work(struct work_struct *work)
{
	return kws_wq_cancel(work, NULL);
}
EXPORT_SYMBOL_GPL(kws_wq_cancel_work);

bool kws_wq_cancel_delayed_work(struct delayed_work *dwork)
{
	return kws_wq_cancel(&dwork->work, &dwork->timer);
}
EXPORT_SYMBOL_GPL(kws_wq_cancel_delayed_work);

#if KWS_HAVE_DISABLE_WORK

/* The kernel keeps the count of disables, in the word of an idle item. */
static bool kws_wq_disable(struct work_struct *work, struct timer_list *timer)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	unsigned long flags;
	bool pending;

	if (!kws_wq_may_have(work))
		return timer ? disable_delayed_work(to_delayed_work(work)) : disable_work(work);
	pending = kws_wq_lock_withdraw(bucket, work, timer, &flags);
	if (pending)
		kws_wq_release(work);
	pending |= timer ? disable_delayed_work(to_delayed_work(work)) : disable_work(work);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return pending;
}

bool kws_wq_disable_work(struct work_struct *work)
{
	return kws_wq_disable(work, NULL);
}
EXPORT_SYMBOL_GPL(kws_wq_disable_work);

bool kws_wq_disable_delayed_work(struct delayed_work *dwork)
{
	return kws_wq_disable(&dwork->work, &dwork->timer);
}
EXPORT_SYMBOL_GPL(kws_wq_disable_delayed_work);

bool kws_wq_enable_work(struct work_struct *work)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	unsigned long flags;
	bool enabled;

	if (!kws_wq_may_have(work))
		return enable_work(work);
	/*
	 * A pending item cannot be disabled, so enabling it is a client's bug. The kernel's
	 * enable_work() then cancels the item and warns. Withdraw it first, or that would spin.
	 */
	if (kws_wq_lock_withdraw(bucket, work, NULL, &flags))
		kws_wq_release(work);
	enabled = enable_work(work);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return enabled;
}
EXPORT_SYMBOL_GPL(kws_wq_enable_work);

bool kws_wq_enable_delayed_work(struct delayed_work *dwork)
{
	return kws_wq_enable_work(&dwork->work);
}
EXPORT_SYMBOL_GPL(kws_wq_enable_delayed_work);

#endif /* KWS_HAVE_DISABLE_WORK */
