/* SPDX-License-Identifier: GPL-2.0 */
/* Delayed work. Each call means what its namesake means for a workqueue. */
#ifndef KWS_DELAYED_H
#define KWS_DELAYED_H

#include <kws/work.h>
#include <linux/spinlock.h>
#include <linux/timer.h>

/*
 * IDLE: the timer is off, and the work item alone says whether it is pending. ARMED: the timer
 * runs. DUE: the delay is over, but the work item cannot be submitted until a worker has started it
 * for an earlier submit.
 */
enum kws_delayed_state { KWS_DELAYED_IDLE, KWS_DELAYED_ARMED, KWS_DELAYED_DUE };

/**
 * struct kws_delayed_work - a work item with a timer
 * @work: what the callback is given, for kws_to_delayed() or container_of() and for nothing else.
 *
 * Its callback may free it.
 */
struct kws_delayed_work {
	struct kws_work work;

	/* private: */
	void (*fn)(struct kws_work *work);
	raw_spinlock_t lock;		/* protects the rest */
	enum kws_delayed_state state;
	unsigned int cancellers;
	struct kws_pool *pool;		/* where it is to run, unless it is idle */
	struct timer_list timer;
};

void __kws_delayed_run(struct kws_work *work);
void __kws_delayed_expire(struct timer_list *timer);
void __kws_delayed_init(struct kws_delayed_work *delayed, void (*fn)(struct kws_work *work),
			const char *name, struct lock_class_key *key);

/**
 * DOC: Static delayed items
 *
 * KWS_DEFINE_DELAYED_WORK() and KWS_DELAYED_WORK_INIT() are as KWS_DEFINE_WORK() and
 * KWS_WORK_INIT().
 */
#define KWS_DELAYED_WORK_INIT(name, callback) {					\
	.work = KWS_WORK_INIT((name).work, __kws_delayed_run),			\
	.fn = (callback),							\
	.lock = __RAW_SPIN_LOCK_UNLOCKED((name).lock),				\
	.timer = __TIMER_INITIALIZER(__kws_delayed_expire, TIMER_IRQSAFE),	\
}
#define KWS_DEFINE_DELAYED_WORK(name, callback) \
	struct kws_delayed_work name = KWS_DELAYED_WORK_INIT(name, callback)

/**
 * kws_delayed_init() - make a new, idle delayed item
 * @delayed: the item. Like a timer, it cannot be on a stack.
 * @fn: the callback: ``void fn(struct kws_work *work)``.
 *
 * Context: Any.
 */
#define kws_delayed_init(delayed, fn)							\
	do {										\
		static struct lock_class_key __key;					\
											\
		__kws_delayed_init(delayed, fn, "(kws_delayed_work)" #delayed, &__key);	\
	} while (0)

/**
 * kws_to_delayed() - the delayed item that a callback was called for
 * @work: the callback's argument.
 *
 * Context: Any.
 * Return: The item.
 */
static inline struct kws_delayed_work *kws_to_delayed(struct kws_work *work)
{
	return container_of(work, struct kws_delayed_work, work);
}

/**
 * kws_delayed_pending() - whether an item waits for its time or for a worker
 * @delayed: the item.
 *
 * Context: Any.
 * Return: A snapshot, which orders nothing.
 */
static inline bool kws_delayed_pending(const struct kws_delayed_work *delayed)
{
	/*
	 * The timer submits the item before it sets IDLE, so if we see IDLE we also see that
	 * submit. Pairs with the release in kws_delayed_move().
	 */
	return smp_load_acquire(&delayed->state) != KWS_DELAYED_IDLE ||
	       kws_work_pending(&delayed->work);
}

/**
 * kws_delayed_submit() - submit an item after a delay, unless it is pending
 * @pool: the pool. It cannot be destroyed while the timer runs, and a drain does not wait for it.
 * @delayed: the item.
 * @delay: in jiffies; 0 submits it now.
 *
 * Context: Task, softirq or hardirq. Never sleeps, and needs no memory.
 * Return: False if it was pending already, or is being cancelled.
 */
bool kws_delayed_submit(struct kws_pool *pool, struct kws_delayed_work *delayed,
			unsigned long delay);

/**
 * kws_delayed_mod() - submit an item after a delay, in place of any earlier submit
 * @pool: the pool.
 * @delayed: the item. Nothing happens while kws_delayed_cancel_sync() is at work on it.
 * @delay: in jiffies; 0 submits it now.
 *
 * Context: As kws_delayed_submit().
 * Return: True if it was pending.
 */
bool kws_delayed_mod(struct kws_pool *pool, struct kws_delayed_work *delayed, unsigned long delay);

/**
 * kws_delayed_flush() - cut an item's delay short, and wait until it has run
 * @delayed: the item.
 *
 * Context: As kws_flush().
 * Return: True if there was something to wait for.
 */
bool kws_delayed_flush(struct kws_delayed_work *delayed);

/**
 * kws_delayed_cancel() - withdraw a pending item without waiting
 * @delayed: the item.
 *
 * Context: As kws_delayed_submit().
 * Return: As kws_cancel(): true if it was pending, and kws has let go of it.
 */
bool kws_delayed_cancel(struct kws_delayed_work *delayed);

/**
 * kws_delayed_cancel_sync() - withdraw an item, and wait for its callback if that is running
 * @delayed: the item. It may be freed afterwards.
 *
 * Context: As kws_cancel_sync().
 * Return: True if it was pending.
 */
bool kws_delayed_cancel_sync(struct kws_delayed_work *delayed);

#endif /* KWS_DELAYED_H */
