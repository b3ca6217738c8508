/* SPDX-License-Identifier: GPL-2.0 */
/* Work items: what users of queue_work() expect. */
#ifndef KWS_WORK_H
#define KWS_WORK_H

#include <kws/job.h>
#include <kws/pool.h>
#include <linux/atomic.h>
#include <linux/lockdep.h>

/**
 * struct kws_work - a function call that a pool makes later; its fields are private
 *
 * The callback may sleep, submit the item again, or free it. It never runs twice at once, whichever
 * pools it is submitted to.
 */
struct kws_work {
	/* private: */
	struct kws_job job;
	/* Atomic: 0 when idle, else flags and, while pending, the crew whose inbox it is for. */
	atomic_long_t state;
	void (*fn)(struct kws_work *work);
	/* The worker that last started it. Written by whoever holds the pending item. */
	struct kws_worker *executor;
#ifdef CONFIG_LOCKDEP
	struct lockdep_map map;
#endif
};

#define KWS_WORK_PENDING	1L

#ifdef CONFIG_LOCKDEP
#define __KWS_WORK_MAP(...)	.map = STATIC_LOCKDEP_MAP_INIT(__VA_ARGS__),
#else
#define __KWS_WORK_MAP(...)
#endif

/**
 * DOC: Static items
 *
 * ``static KWS_DEFINE_WORK(name, callback);`` defines an item. ``KWS_WORK_INIT(name, callback)``
 * is its value, for the initializer of a static struct.
 */
#define KWS_WORK_INIT(name, callback)	{ .fn = (callback), __KWS_WORK_MAP(#name, &(name)) }
#define KWS_DEFINE_WORK(name, callback)	struct kws_work name = KWS_WORK_INIT(name, callback)

static inline void __kws_work_init(struct kws_work *work, void (*fn)(struct kws_work *work),
				   const char *name, struct lock_class_key *key)
{
	*work = (struct kws_work){ .fn = fn };
	lockdep_init_map(&work->map, name, key, 0);
}

/**
 * kws_work_init() - make a new, idle item
 * @work: the item. It must not be pending. If its callback is still running, flush, cancel and
 *	the guard against re-entry no longer know of that.
 * @fn: the callback.
 *
 * Context: Any.
 */
#define kws_work_init(work, fn)							\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kws_work_init(work, fn, "(kws_work)" #work, &__key);		\
	} while (0)

/**
 * kws_work_pending() - whether an item has been submitted and has not started
 * @work: the item.
 *
 * Context: Any.
 * Return: A snapshot, which orders nothing.
 */
static inline bool kws_work_pending(const struct kws_work *work)
{
	return atomic_long_read(&work->state) & KWS_WORK_PENDING;
}

/**
 * kws_submit() - have a pool call an item's function
 * @pool: the pool.
 * @work: the item.
 *
 * What the caller has written is visible to the callback, also if the item was pending already.
 * One caller's items start oldest first, give or take the CPUs that race for them. An item whose
 * callback is running is queued when that returns, behind what waits then.
 *
 * Context: Task, softirq or hardirq. Never sleeps, and needs no memory.
 * Return: False if the item was pending already, or is being cancelled.
 */
bool kws_submit(struct kws_pool *pool, struct kws_work *work);

/**
 * kws_submit_on() - submit an item, preferably to one CPU
 * @pool: the pool.
 * @cpu: a hint. An idle worker elsewhere may still take the item. If the pool lacks this CPU, or
 *	the number is negative, kws picks one.
 * @work: the item. It queues behind what that CPU has been sent already.
 *
 * Context: As kws_submit().
 * Return: As kws_submit().
 */
bool kws_submit_on(struct kws_pool *pool, int cpu, struct kws_work *work);

/**
 * kws_flush() - wait until the last submit of an item so far has run
 * @work: the item. If it is idle, its pool need not exist any more.
 *
 * Context: Sleeps. Not from the item's own callback, nor from what that waits for.
 * Return: True if there was something to wait for.
 */
bool kws_flush(struct kws_work *work);

/**
 * kws_cancel() - withdraw a pending item without waiting, as cancel_work() does
 * @work: the item. If it is idle, its pool need not exist any more.
 *
 * A callback that is running goes on. So does one that a worker has just taken from its queue:
 * that counts as started, though kws_work_pending() is true for a moment longer. A submit that has
 * not returned yet may also win.
 *
 * Context: Task, softirq or hardirq. Never sleeps.
 * Return: True if the item was pending. kws has then let go of it: it may be submitted to any pool,
 * or freed if its callback is not running.
 */
bool kws_cancel(struct kws_work *work);

/**
 * kws_cancel_sync() - withdraw an item, and wait for its callback if that is running
 * @work: the item. If it is idle, its pool need not exist any more. Its callback must not free it.
 *
 * Waits for no other callback. Submits fail meanwhile, so this also stops an item that submits
 * itself. Afterwards the item may be freed, or submitted again.
 *
 * Context: Sleeps. Not from the item's own callback, nor from what that waits for.
 * Return: True if the item was pending.
 */
bool kws_cancel_sync(struct kws_work *work);

#endif /* KWS_WORK_H */
