// SPDX-License-Identifier: GPL-2.0
/*
 * Delayed work.
 *
 * An item is ARMED until its timer expires, and is then a plain work item. The state DUE exists for
 * one race. A worker takes the item from its queue. kws_delayed_mod() comes too late to withdraw
 * it, and so counts as a new submit. The new delay ends before the worker has started the item, so
 * kws_submit() finds it still pending and refuses. The item then stays DUE, and the worker submits
 * it again just before it calls the client.
 */

#include <kws/delayed.h>
#include <linux/sched/isolation.h>

#include "../compat.h"
#include "../sched/callback.h"
#include "work.h"

/*
 * An ARMED or DUE item is counted in its pool, for a destroy or a drain that would not find it in
 * any queue. Returns that counter, or NULL.
 */
static atomic_t *kws_delayed_counter(const struct kws_delayed_work *delayed)
{
	if (delayed->state == KWS_DELAYED_IDLE)
		return NULL;
	return delayed->state == KWS_DELAYED_ARMED ? &delayed->pool->nr_armed :
						     &delayed->pool->nr_held;
}

/* Makes every change of state. A move to DUE submits the item, and ends in IDLE if that works. */
static void kws_delayed_move(struct kws_delayed_work *delayed, enum kws_delayed_state state,
			     struct kws_pool *pool)
{
	atomic_t *old = kws_delayed_counter(delayed), *new;

	lockdep_assert_held(&delayed->lock);
	if (state == KWS_DELAYED_DUE && kws_submit(pool, &delayed->work))
		state = KWS_DELAYED_IDLE;
	delayed->pool = pool;
	/* Pairs with the acquire in kws_delayed_pending(). */
	smp_store_release(&delayed->state, state);
	new = kws_delayed_counter(delayed);
	if (new)
		atomic_inc(new);
	/*
	 * A drain that sees the count drop must find the job queued. Pairs with kws_pool_drained().
	 */
	if (old)
		atomic_dec_return_release(old);
}

void __kws_delayed_expire(struct timer_list *timer)
{
	struct kws_delayed_work *delayed = container_of(timer, struct kws_delayed_work, timer);

	raw_spin_lock(&delayed->lock);
	kws_delayed_move(delayed, KWS_DELAYED_DUE, delayed->pool);
	raw_spin_unlock(&delayed->lock);
}
EXPORT_SYMBOL_GPL(__kws_delayed_expire);

void __kws_delayed_run(struct kws_work *work)
{
	struct kws_delayed_work *delayed = kws_to_delayed(work);
	void (*fn)(struct kws_work *work) = delayed->fn;
	struct kws_worker *worker = kws_current_worker();

	/*
	 * Take the lock even if the item is not DUE. The submitter queued the item under it and may
	 * still hold it, and would unlock freed memory if the callback freed the item first.
	 */
	raw_spin_lock_irq(&delayed->lock);
	if (unlikely(delayed->state == KWS_DELAYED_DUE))
		kws_delayed_move(delayed, KWS_DELAYED_DUE, delayed->pool);
	raw_spin_unlock_irq(&delayed->lock);
	kws_callback_begin(worker, work, fn);
	fn(work);
	kws_callback_end(worker, work, fn);
}
EXPORT_SYMBOL_GPL(__kws_delayed_run);

void __kws_delayed_init(struct kws_delayed_work *delayed, void (*fn)(struct kws_work *work),
			const char *name, struct lock_class_key *key)
{
	*delayed = (struct kws_delayed_work){ .fn = fn };
	__kws_work_init(&delayed->work, __kws_delayed_run, name, key);
	raw_spin_lock_init(&delayed->lock);
	timer_setup(&delayed->timer, __kws_delayed_expire, TIMER_IRQSAFE);
}
EXPORT_SYMBOL_GPL(__kws_delayed_init);

/* Takes the lock and stops the timer. If the item is ARMED, the caller must then move it on. */
static unsigned long kws_delayed_seize(struct kws_delayed_work *delayed)
	__acquires(&delayed->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&delayed->lock, flags);
	/*
	 * If the timer of an ARMED item cannot be deleted, it has fired, and its function needs
	 * this lock. That runs with interrupts off, so it is on another CPU and soon done.
	 */
	while (delayed->state == KWS_DELAYED_ARMED && !timer_delete(&delayed->timer)) {
		raw_spin_unlock_irqrestore(&delayed->lock, flags);
		cpu_relax();
		raw_spin_lock_irqsave(&delayed->lock, flags);
	}
	return flags;
}

static void kws_delayed_start(struct kws_pool *pool, struct kws_delayed_work *delayed,
			      unsigned long delay)
{
	kws_delayed_move(delayed, delay ? KWS_DELAYED_ARMED : KWS_DELAYED_DUE, pool);
	if (!delay)
		return;
	delayed->timer.expires = jiffies + min_t(unsigned long, delay, MAX_JIFFY_OFFSET);
	if (housekeeping_test_cpu(smp_processor_id(), HK_TYPE_TIMER))
		add_timer(&delayed->timer);
	else
		add_timer_on(&delayed->timer, housekeeping_any_cpu(HK_TYPE_TIMER));
}

static bool kws_delayed_valid(const struct kws_pool *pool, const struct kws_delayed_work *delayed)
{
	return !WARN_ONCE(IS_ERR_OR_NULL(pool) || !delayed->fn,
			  "kws: delayed submit without a pool, or of an item without a function\n");
}

bool kws_delayed_submit(struct kws_pool *pool, struct kws_delayed_work *delayed,
			unsigned long delay)
{
	unsigned long flags;
	bool accepted;

	if (!kws_delayed_valid(pool, delayed))
		return false;
	raw_spin_lock_irqsave(&delayed->lock, flags);
	/* If this is refused, the lock orders the caller's writes before the callback. */
	accepted = !kws_delayed_pending(delayed) && !delayed->cancellers;
	if (accepted)
		kws_delayed_start(pool, delayed, delay);
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return accepted;
}
EXPORT_SYMBOL_GPL(kws_delayed_submit);

/* After kws_delayed_seize(). Returns true if the item was pending. The caller changes the state. */
static bool kws_delayed_withdraw(struct kws_delayed_work *delayed)
{
	/*
	 * An item can be ARMED and queued at once: a worker takes it, kws_delayed_mod() fails to
	 * withdraw it and arms the timer, and the worker finds the pool frozen and parks it. So try
	 * to cancel it in every state.
	 */
	return (kws_work_pending(&delayed->work) && kws_cancel(&delayed->work)) ||
	       delayed->state != KWS_DELAYED_IDLE;
}

bool kws_delayed_mod(struct kws_pool *pool, struct kws_delayed_work *delayed, unsigned long delay)
{
	unsigned long flags;
	bool pending;

	if (!kws_delayed_valid(pool, delayed))
		return false;
	flags = kws_delayed_seize(delayed);
	if (delayed->cancellers) {
		pending = false;
	} else if (!delay && delayed->pool == pool && delayed->state == KWS_DELAYED_IDLE &&
		   kws_work_pending(&delayed->work)) {
		/* It keeps its place in the queue, and a flush that is under way keeps waiting. */
		pending = true;
	} else {
		pending = kws_delayed_withdraw(delayed);
		kws_delayed_start(pool, delayed, delay);
	}
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_mod);

bool kws_delayed_flush(struct kws_delayed_work *delayed)
{
	unsigned long flags = kws_delayed_seize(delayed);
	bool pending = kws_delayed_pending(delayed), due;

	if (delayed->state == KWS_DELAYED_ARMED)
		kws_delayed_move(delayed, KWS_DELAYED_DUE, delayed->pool);
	due = delayed->state == KWS_DELAYED_DUE;
	raw_spin_unlock_irqrestore(&delayed->lock, flags);

	if (due)
		kws_work_flush(&delayed->work, delayed->fn);
	return kws_work_flush(&delayed->work, delayed->fn) || pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_flush);

static bool kws_delayed_stop(struct kws_delayed_work *delayed, unsigned int cancellers)
{
	unsigned long flags = kws_delayed_seize(delayed);
	bool pending = kws_delayed_withdraw(delayed);

	kws_delayed_move(delayed, KWS_DELAYED_IDLE, NULL);
	delayed->cancellers += cancellers;
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return pending;
}

bool kws_delayed_cancel(struct kws_delayed_work *delayed)
{
	return kws_delayed_stop(delayed, 0);
}
EXPORT_SYMBOL_GPL(kws_delayed_cancel);

bool kws_delayed_cancel_sync(struct kws_delayed_work *delayed)
{
	bool pending = kws_delayed_stop(delayed, 1);

	pending |= kws_work_cancel_sync(&delayed->work, delayed->fn);
	raw_spin_lock_irq(&delayed->lock);
	delayed->cancellers--;
	raw_spin_unlock_irq(&delayed->lock);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_cancel_sync);
