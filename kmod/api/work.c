// SPDX-License-Identifier: GPL-2.0
/*
 * Work items.
 *
 * A callback may free its item, so "running" cannot be recorded there. It is in worker->item, and
 * the item only remembers which worker to ask. Submit, start and finish cost one atomic operation
 * each. Flags in the two words divert start and finish to a lock when somebody is waiting.
 */

#include <kws/work.h>
#include <linux/delay.h>
#include <linux/hash.h>

#include "../sched/drain.h"
#include "../sched/freeze.h"
#include "../sched/hold.h"
#include "../sched/queue.h"
#include "../sched/wait.h"
#include "work.h"

/* In work->state, beside KWS_WORK_PENDING and the pool. Set and cleared under the bucket lock. */
#define KWS_WORK_CANCELLING	2L
#define KWS_WORK_AWAITED	4L
#define KWS_WORK_FLAGS		7L

/* In worker->item, beside the item's address. */
#define KWS_ITEM_AGAIN		1L	/* it is pending too, and this worker must queue it */
#define KWS_ITEM_AWAITED	2L
#define KWS_ITEM_FLAGS		3L

#define KWS_BUCKET_BITS		6

#ifndef CONFIG_LOCKDEP
static_assert(sizeof(struct kws_work) <= 64);
#endif

struct kws_waiter {
	struct hlist_node node;		/* bucket lock */
	const struct kws_work *work;	/* only compared: the item may be gone */
	/* Bucket lock. The worker whose run it waits for; NULL until work->state returns to 0. */
	struct kws_worker *runner;
	struct kws_latch latch;
};

/* The waiters for items, by address. */
static struct kws_bucket {
	spinlock_t lock;	/* also keeps an item with a flag set from starting */
	struct hlist_head waiters;
} ____cacheline_aligned_in_smp kws_buckets[1 << KWS_BUCKET_BITS];

static struct lockdep_map *kws_work_map(struct kws_work *work)
{
#ifdef CONFIG_LOCKDEP
	return &work->map;
#else
	return NULL;
#endif
}

static struct kws_bucket *kws_bucket_lock(const struct kws_work *work)
	__acquires(&bucket->lock)
{
	struct kws_bucket *bucket = &kws_buckets[hash_ptr(work, KWS_BUCKET_BITS)];

	spin_lock(&bucket->lock);
	return bucket;
}

static void kws_bucket_add(struct kws_bucket *bucket, struct kws_waiter *waiter,
			   const struct kws_work *work, struct kws_worker *runner)
{
	*waiter = (struct kws_waiter){ .work = work, .runner = runner };
	hlist_add_head(&waiter->node, &bucket->waiters);
}

static void kws_bucket_wake(struct kws_bucket *bucket, const struct kws_work *work,
			    const struct kws_worker *runner)
{
	struct kws_waiter *waiter;
	struct hlist_node *next;

	hlist_for_each_entry_safe(waiter, next, &bucket->waiters, node) {
		if (waiter->work == work && waiter->runner == runner) {
			hlist_del(&waiter->node);
			kws_latch_set(&waiter->latch);
		}
	}
}

static struct kws_pool *kws_state_pool(long state)
{
	return (struct kws_pool *)(state & ~KWS_WORK_FLAGS);
}

static __always_inline bool kws_item_is(long item, const struct kws_work *work)
{
	return (item & ~KWS_ITEM_FLAGS) == (long)work;
}

/* Sets @flag if @runner is running @work. If not, what that callback wrote is visible. */
static __always_inline bool kws_item_flag(struct kws_worker *runner, const struct kws_work *work,
					  long flag)
{
	/* Pairs with the xchg in kws_work_finish(), and the release in kws_work_run(). */
	long item = atomic_long_read_acquire(&runner->item);

	while (unlikely(kws_item_is(item, work))) {
		if (atomic_long_cmpxchg(&runner->item, item, item | flag) == item)
			return true;
		/* As above. */
		item = atomic_long_read_acquire(&runner->item);
	}
	return false;
}

/* The start of an item that has a flag set. Returns false if it has been cancelled. */
static noinline bool kws_work_start_slow(struct kws_worker *worker, struct kws_work *work)
{
	struct kws_bucket *bucket = kws_bucket_lock(work);
	long state = atomic_long_read(&work->state);
	struct kws_waiter *waiter;

	if (state & KWS_WORK_CANCELLING) {
		/* Gives the item up. Pairs with the acquire in kws_work_withdraw(). */
		atomic_long_set_release(&work->state, state & ~KWS_WORK_PENDING);
	} else {
		hlist_for_each_entry(waiter, &bucket->waiters, node)
			if (waiter->work == work && !waiter->runner)
				waiter->runner = worker;
		atomic_long_or(KWS_ITEM_AWAITED, &worker->item);
		/* Fully ordered, as on the fast path. Pairs with kws_work_claim(). */
		atomic_long_xchg(&work->state, 0);
	}
	spin_unlock(&bucket->lock);
	return !(state & KWS_WORK_CANCELLING);
}

static __always_inline void kws_work_finish(struct kws_worker *worker, struct kws_work *work)
{
	/* Publishes what the callback wrote. Pairs with kws_item_flag(). See flush.litmus. */
	long item = atomic_long_xchg(&worker->item, 0);

	if (unlikely(item & KWS_ITEM_AWAITED)) {
		struct kws_bucket *bucket = kws_bucket_lock(work);

		kws_bucket_wake(bucket, work, worker);
		spin_unlock(&bucket->lock);
	}
	/* A pending item is alive. It is this worker's next job, so nobody needs waking. */
	if (unlikely(item & KWS_ITEM_AGAIN) && !kws_deque_push(&worker->deque, &work->job))
		kws_queue_local(worker, &work->job);
}

static void kws_work_run(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_work *work = container_of(job, struct kws_work, job);
	long state = (long)worker->pool | KWS_WORK_PENDING;
	void (*fn)(struct kws_work *work) = work->fn;
	struct kws_worker *runner = work->runner;
	struct kws_hold hold;

	if (kws_park_if_frozen(worker, job))
		return;
	/* Only within a pool: another pool's drain would not know of an item left here. */
	if (runner && runner != worker && READ_ONCE(runner->pool) == worker->pool &&
	    kws_item_flag(runner, work, KWS_ITEM_AGAIN))
		return;

	/* Whoever sees this value knows that the last one is over. Pairs with kws_item_flag(). */
	atomic_long_set_release(&worker->item, (long)work);
	/* Pairs with the acquire in kws_work_await_run(). */
	smp_store_release(&work->runner, worker);
	kws_hold_begin(worker, &hold, kws_work_map(work));

	/*
	 * Fully ordered: the callback sees what a refused submitter wrote. Pairs with
	 * kws_work_claim(). See refused-submit.litmus.
	 */
	if (likely(atomic_long_try_cmpxchg(&work->state, &state, 0)) ||
	    kws_work_start_slow(worker, work)) {
		kws_callback_begin(worker, job, fn);
		fn(work);
		trace_kws_end(worker, job, fn);
	}

	kws_hold_end(worker, &hold);
	kws_work_finish(worker, work);
}

/* Makes an idle item pending, and the caller's to queue. */
static __always_inline bool kws_work_claim(struct kws_pool *pool, struct kws_work *work)
{
	if (WARN_ONCE(IS_ERR_OR_NULL(pool) || !work->fn,
		      "kws: submit without a pool, or of an item without a function\n"))
		return false;

	while (unlikely(atomic_long_cmpxchg(&work->state, 0, (long)pool | KWS_WORK_PENDING))) {
		/*
		 * A failed cmpxchg orders nothing. Put the caller's writes before a read that finds
		 * the item still pending. Pairs with the cmpxchg in kws_work_run(). See
		 * refused-submit.litmus.
		 */
		smp_mb();
		if (atomic_long_read(&work->state))
			return false;
	}
	work->job.run = kws_work_run;
	return true;
}

static __always_inline bool kws_work_is_current(struct kws_worker *worker, struct kws_work *work)
{
	return worker && kws_item_is(atomic_long_read(&worker->item), work) &&
	       READ_ONCE(work->runner) == worker;
}

bool kws_submit(struct kws_pool *pool, struct kws_work *work)
{
	struct kws_worker *worker = kws_current_worker();

	if (!kws_work_claim(pool, work))
		return false;
	/* Nobody could start it before its callback returns. */
	if (unlikely(kws_work_is_current(worker, work)) && worker->pool == pool) {
		trace_kws_submit(pool, &work->job);
		kws_item_flag(worker, work, KWS_ITEM_AGAIN);
	} else {
		kws_queue(pool, worker, &work->job);
	}
	return true;
}
EXPORT_SYMBOL_GPL(kws_submit);

bool kws_submit_on(struct kws_pool *pool, int cpu, struct kws_work *work)
{
	if (!kws_work_claim(pool, work))
		return false;
	kws_queue_on(pool, cpu, &work->job);
	return true;
}
EXPORT_SYMBOL_GPL(kws_submit_on);

/* Under the bucket lock. Enlists @waiter if the item's callback is running. */
static bool kws_work_await_run(struct kws_bucket *bucket, struct kws_waiter *waiter,
			       struct kws_work *work)
{
	/* Pairs with the release in kws_work_run(). */
	struct kws_worker *runner = smp_load_acquire(&work->runner);

	if (!runner || !kws_item_flag(runner, work, KWS_ITEM_AWAITED))
		return false;
	/* The runner needs the bucket lock to finish, so its pool is still there. */
	kws_check_reclaim(kws_current_worker(), runner->pool);
	kws_bucket_add(bucket, waiter, work, runner);
	return true;
}

/* Returns false if the caller would wait for itself. */
static bool kws_work_may_wait(struct kws_work *work)
{
	might_sleep();
	if (WARN_ONCE(kws_work_is_current(kws_current_worker(), work),
		      "kws: %ps flushes or cancels its own item\n", work->fn))
		return false;
	/* A zeroed item is idle, but has no class. */
	if (work->fn)
		kws_hold_wait(kws_work_map(work));
	return true;
}

bool kws_flush(struct kws_work *work)
{
	struct kws_bucket *bucket;
	struct kws_waiter waiter;
	bool busy = true;
	long state;

	if (!kws_work_may_wait(work))
		return false;

	bucket = kws_bucket_lock(work);
	do {
		/*
		 * If it has just started, see its runner. Pairs with kws_work_run(). See
		 * flush.litmus.
		 */
		state = atomic_long_read_acquire(&work->state);
	} while (state &&
		 atomic_long_cmpxchg(&work->state, state, state | KWS_WORK_AWAITED) != state);
	if (state & KWS_WORK_PENDING)
		kws_check_reclaim(kws_current_worker(), kws_state_pool(state));
	if (state)
		kws_bucket_add(bucket, &waiter, work, NULL);
	else
		busy = kws_work_await_run(bucket, &waiter, work);
	spin_unlock(&bucket->lock);

	if (busy)
		kws_latch_wait(&waiter.latch);
	return busy;
}
EXPORT_SYMBOL_GPL(kws_flush);

/* Takes the pending item from the worker that was to queue it again. */
static bool kws_work_take_from_runner(struct kws_work *work)
{
	struct kws_worker *runner = READ_ONCE(work->runner);
	long item = runner ? atomic_long_read(&runner->item) : 0;

	return kws_item_is(item, work) && (item & KWS_ITEM_AGAIN) &&
	       atomic_long_cmpxchg(&runner->item, item, item & ~KWS_ITEM_AGAIN) == item;
}

/* Returns once no queue and no worker has the item, which is pending and being cancelled. */
static void kws_work_withdraw(struct kws_pool *pool, struct kws_work *work)
{
	unsigned int tries = 0;

	/* Pairs with the release in kws_work_start_slow(). */
	while (atomic_long_read_acquire(&work->state) & KWS_WORK_PENDING) {
		if (kws_work_take_from_runner(work) || kws_unqueue(pool, &work->job))
			break;
		/* It is between two queues, in the hands of a task that may need this CPU. */
		if (++tries > 2)
			usleep_range(20, 100);
	}
}

bool kws_cancel_sync(struct kws_work *work)
{
	struct kws_bucket *bucket;
	struct kws_waiter waiter;
	long state;

	if (!kws_work_may_wait(work))
		return false;

	bucket = kws_bucket_lock(work);
	state = atomic_long_fetch_or(KWS_WORK_CANCELLING, &work->state);
	if (state & KWS_WORK_CANCELLING) {
		/* This call ends when the one that is under way does. */
		kws_bucket_add(bucket, &waiter, work, NULL);
		spin_unlock(&bucket->lock);
		kws_latch_wait(&waiter.latch);
		return false;
	}

	if (state & KWS_WORK_PENDING) {
		struct kws_pool *pool = kws_state_pool(state);

		/* The item cannot leave the pool without the bucket lock, so the pool is alive. */
		kws_pool_pin(pool);
		spin_unlock(&bucket->lock);
		kws_work_withdraw(pool, work);
		atomic_long_andnot(KWS_WORK_PENDING, &work->state);
		kws_pool_unpin(pool);
		spin_lock(&bucket->lock);
	}

	if (kws_work_await_run(bucket, &waiter, work)) {
		spin_unlock(&bucket->lock);
		kws_latch_wait(&waiter.latch);
		spin_lock(&bucket->lock);
	}
	/* Hands the item to the next submitter. Pairs with the cmpxchg in kws_work_claim(). */
	atomic_long_set_release(&work->state, 0);
	kws_bucket_wake(bucket, work, NULL);
	spin_unlock(&bucket->lock);
	return state & KWS_WORK_PENDING;
}
EXPORT_SYMBOL_GPL(kws_cancel_sync);

void kws_work_setup(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kws_buckets); i++)
		spin_lock_init(&kws_buckets[i].lock);
}
