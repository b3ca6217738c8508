// SPDX-License-Identifier: GPL-2.0
/*
 * Delayed work.
 *
 * An interrupt cannot take a job out of a ring, so cancel and mod only change the item's state.
 * The work item inside stays queued, and looks at that state when it runs: it may have nothing to
 * do, or be due on another pool by then.
 */

#include <kws/delayed.h>
#include <linux/sched/isolation.h>

#include "../sched/worker.h"

/* The counter of its pool that the item is in, if that pool's queues do not know of it. */
static atomic_t *kws_delayed_counter(const struct kws_delayed_work *delayed)
{
	if (delayed->state == KWS_DELAYED_ARMED)
		return &delayed->pool->nr_armed;
	if (delayed->state == KWS_DELAYED_DUE && delayed->queued_on != delayed->pool)
		return &delayed->pool->nr_detoured;
	return NULL;
}

/* Every change of state. @consumed: the work item has just left its queue. */
static void kws_delayed_move(struct kws_delayed_work *delayed, enum kws_delayed_state state,
			     struct kws_pool *pool, bool consumed)
{
	atomic_t *old = kws_delayed_counter(delayed), *new;

	lockdep_assert_held(&delayed->lock);
	WRITE_ONCE(delayed->state, state);
	delayed->pool = pool;
	if (consumed)
		delayed->queued_on = NULL;
	if (state == KWS_DELAYED_DUE && !delayed->queued_on) {
		delayed->queued_on = pool;
		kws_submit(pool, &delayed->work);
	}
	new = kws_delayed_counter(delayed);
	WARN_ONCE(state == KWS_DELAYED_DUE && (READ_ONCE(pool->flags) & KWS_POOL_RECLAIM) &&
		  !(READ_ONCE(delayed->queued_on->flags) & KWS_POOL_RECLAIM),
		  "kws: %ps moves to a reclaim pool while queued on another kind\n", delayed->fn);
	if (new)
		atomic_inc(new);
	/* Whoever sees the count drop finds the job queued. Pairs with kws_pool_drained(). */
	if (old)
		atomic_dec_return_release(old);
}

void __kws_delayed_expire(struct timer_list *timer)
{
	struct kws_delayed_work *delayed = container_of(timer, struct kws_delayed_work, timer);

	raw_spin_lock(&delayed->lock);
	kws_delayed_move(delayed, KWS_DELAYED_DUE, delayed->pool, false);
	raw_spin_unlock(&delayed->lock);
}
EXPORT_SYMBOL_GPL(__kws_delayed_expire);

void __kws_delayed_run(struct kws_work *work)
{
	struct kws_delayed_work *delayed = kws_to_delayed(work);
	struct kws_worker *worker = kws_current_worker();
	bool run;

	raw_spin_lock_irq(&delayed->lock);
	run = delayed->state == KWS_DELAYED_DUE && delayed->pool == worker->pool;
	kws_delayed_move(delayed, run ? KWS_DELAYED_IDLE : delayed->state, delayed->pool, true);
	raw_spin_unlock_irq(&delayed->lock);
	if (run) {
		void (*fn)(struct kws_work *work) = delayed->fn;

		kws_callback_begin(worker, work, fn);
		fn(work);
		trace_kws_end(worker, work, fn);
	}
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

/* Takes the lock and stops the timer. The caller changes the state if that is ARMED. */
static unsigned long kws_delayed_seize(struct kws_delayed_work *delayed)
	__acquires(&delayed->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&delayed->lock, flags);
	/* The timer's function runs with interrupts off, so it is on another CPU, and brief. */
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
	kws_delayed_move(delayed, delay ? KWS_DELAYED_ARMED : KWS_DELAYED_DUE, pool, false);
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
	accepted = delayed->state == KWS_DELAYED_IDLE && !delayed->cancellers;
	if (accepted)
		kws_delayed_start(pool, delayed, delay);
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return accepted;
}
EXPORT_SYMBOL_GPL(kws_delayed_submit);

bool kws_delayed_mod(struct kws_pool *pool, struct kws_delayed_work *delayed, unsigned long delay)
{
	unsigned long flags;
	bool pending;

	if (!kws_delayed_valid(pool, delayed))
		return false;
	flags = kws_delayed_seize(delayed);
	pending = kws_delayed_pending(delayed);
	if (!delayed->cancellers)
		kws_delayed_start(pool, delayed, delay);
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_mod);

bool kws_delayed_flush(struct kws_delayed_work *delayed)
{
	unsigned long flags = kws_delayed_seize(delayed);
	bool pending = kws_delayed_pending(delayed), detoured;

	if (pending)
		kws_delayed_move(delayed, KWS_DELAYED_DUE, delayed->pool, false);
	detoured = pending && delayed->queued_on != delayed->pool;
	raw_spin_unlock_irqrestore(&delayed->lock, flags);

	if (detoured)
		kws_flush(&delayed->work);
	return kws_flush(&delayed->work) || pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_flush);

static bool kws_delayed_withdraw(struct kws_delayed_work *delayed, unsigned int cancellers)
{
	unsigned long flags = kws_delayed_seize(delayed);
	bool pending = kws_delayed_pending(delayed);

	kws_delayed_move(delayed, KWS_DELAYED_IDLE, NULL, false);
	delayed->cancellers += cancellers;
	raw_spin_unlock_irqrestore(&delayed->lock, flags);
	return pending;
}

bool kws_delayed_cancel(struct kws_delayed_work *delayed)
{
	return kws_delayed_withdraw(delayed, 0);
}
EXPORT_SYMBOL_GPL(kws_delayed_cancel);

bool kws_delayed_cancel_sync(struct kws_delayed_work *delayed)
{
	bool pending = kws_delayed_withdraw(delayed, 1);
	bool unqueued = kws_cancel_sync(&delayed->work);

	raw_spin_lock_irq(&delayed->lock);
	kws_delayed_move(delayed, KWS_DELAYED_IDLE, NULL, unqueued);
	delayed->cancellers--;
	raw_spin_unlock_irq(&delayed->lock);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_delayed_cancel_sync);
