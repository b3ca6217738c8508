// SPDX-License-Identifier: GPL-2.0
/*
 * Work items.
 *
 * A callback may free its item, so the item cannot record that it is running. The worker that runs
 * it, its executor, records that in worker->item, and work->executor only says which worker to ask.
 * Submit, start and finish cost one cmpxchg each. Whoever needs to hear of a start or a finish sets
 * a flag in work->state or worker->item. The worker's cmpxchg then fails, and it takes a slow path
 * under the bucket lock.
 *
 * A pending item is in one place: in an inbox, or left with the worker that is still running it,
 * who queues it afterwards. So a queued item is running nowhere, in any pool.
 *
 * Lock order: a delayed item's lock, a bucket's lock, the scheduler's locks.
 */

#include <kws/work.h>
#include <linux/delay.h>
#include <linux/hash.h>

#include "../sched/hold.h"
#include "../sched/queue.h"
#include "../sched/wait.h"
#include "work.h"

/* In work->state, beside KWS_WORK_PENDING and the crew. Set and cleared under the bucket lock. */
#define KWS_WORK_CANCELLING	2L
#define KWS_WORK_AWAITED	4L
#define KWS_WORK_FLAGS		7L

/* In worker->item, beside the item's address. */
#define KWS_ITEM_AGAIN		1L	/* it is pending too. Cleared under the bucket lock */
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
	struct kws_worker *executor;
	struct kws_latch latch;
};

/* The waiters for items, by address. */
static struct kws_bucket {
	raw_spinlock_t lock;	/* also keeps an item with a flag set from starting */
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

static struct kws_bucket *kws_bucket(const struct kws_work *work)
{
	return &kws_buckets[hash_ptr(work, KWS_BUCKET_BITS)];
}

static void kws_bucket_add(struct kws_bucket *bucket, struct kws_waiter *waiter,
			   const struct kws_work *work, struct kws_worker *executor)
{
	*waiter = (struct kws_waiter){ .work = work, .executor = executor };
	hlist_add_head(&waiter->node, &bucket->waiters);
}

static void kws_bucket_wake(struct kws_bucket *bucket, const struct kws_work *work,
			    const struct kws_worker *executor)
{
	struct kws_waiter *waiter;
	struct hlist_node *next;

	hlist_for_each_entry_safe(waiter, next, &bucket->waiters, node) {
		if (waiter->work == work && waiter->executor == executor) {
			hlist_del(&waiter->node);
			kws_latch_set(&waiter->latch);
		}
	}
}

/* Makes those who wait for the pending item wait for the end of @executor's run instead. */
static void kws_bucket_redirect(struct kws_bucket *bucket, const struct kws_work *work,
				struct kws_worker *executor)
{
	struct kws_waiter *waiter;

	hlist_for_each_entry(waiter, &bucket->waiters, node)
		if (waiter->work == work && !waiter->executor)
			waiter->executor = executor;
}

static struct kws_crew *kws_state_crew(long state)
{
	return (struct kws_crew *)(state & ~KWS_WORK_FLAGS);
}

static __always_inline bool kws_item_is(long item, const struct kws_work *work)
{
	return (item & ~KWS_ITEM_FLAGS) == (long)work;
}

/*
 * Sets @flag in executor->item and returns true, if @executor is running @work. Otherwise the
 * caller sees all that the item's callback wrote on that worker.
 */
static __always_inline bool kws_item_flag(struct kws_worker *executor, const struct kws_work *work,
					  long flag)
{
	/* Pairs with the two writes of worker->item in kws_work_run(). */
	long item = atomic_long_read_acquire(&executor->item);

	while (unlikely(kws_item_is(item, work))) {
		if (atomic_long_cmpxchg(&executor->item, item, item | flag) == item)
			return true;
		/* As above. */
		item = atomic_long_read_acquire(&executor->item);
	}
	return false;
}

/* The start of an item that has a flag set. */
static noinline void kws_work_start_slow(struct kws_worker *worker, struct kws_work *work)
{
	struct kws_bucket *bucket = kws_bucket(work);
	long cancelling;

	raw_spin_lock_irq(&bucket->lock);
	/*
	 * A kws_cancel_sync() that has set KWS_WORK_CANCELLING came too late to withdraw the item
	 * from us. It will wait for this run, and then wake the flushers itself. Without one, the
	 * flushers must be woken when this run ends.
	 */
	cancelling = atomic_long_read(&work->state) & KWS_WORK_CANCELLING;
	if (!cancelling)
		kws_bucket_redirect(bucket, work, worker);
	atomic_long_or(KWS_ITEM_AWAITED, &worker->item);
	/* Fully ordered, as on the fast path. Pairs with kws_work_claim(). */
	atomic_long_xchg(&work->state, cancelling);
	raw_spin_unlock_irq(&bucket->lock);
}

/* An item that was counted in pool->nr_held has been queued or cancelled. Any context. */
static void kws_pool_unhold(struct kws_pool *pool)
{
	/* Pairs with the acquire in kws_pool_drained(). */
	atomic_dec_return_release(&pool->nr_held);
}

/* The callback has returned, and the item was submitted while it ran. */
static void kws_work_requeue(struct kws_worker *worker, struct kws_work *work)
{
	struct kws_crew *crew = kws_state_crew(atomic_long_read(&work->state));
	struct kws_pool *pool = crew->pool;
	struct kws_pool_cpu *inside;

	/* If it is this worker's next job, nobody needs waking. */
	if (crew == worker->crew && kws_inbox_empty(&crew->inbox) &&
	    kws_deque_size(&worker->deque) <= 0) {
		kws_inbox_add(&crew->inbox, &work->job);
		return;
	}
	inside = kws_pool_enter(pool);
	kws_queue_inbox(crew, &work->job, false);
	if (pool != worker->pool)
		kws_pool_unhold(pool);
	kws_pool_leave(inside);
}

/*
 * The end of a run during which somebody set a flag. The item is queued again under the bucket
 * lock, or a cancel could look when it has left this worker and is not yet in an inbox, and miss
 * it.
 */
static noinline void kws_work_finish_slow(struct kws_worker *worker, struct kws_work *work)
{
	struct kws_bucket *bucket = kws_bucket(work);
	long item;

	raw_spin_lock_irq(&bucket->lock);
	/* Fully ordered, as on the fast path. Pairs with kws_item_flag(). */
	item = atomic_long_xchg(&worker->item, 0);
	/* The callback may have freed the item, but not if it is pending again. */
	if (item & KWS_ITEM_AGAIN)
		kws_work_requeue(worker, work);
	if (item & KWS_ITEM_AWAITED)
		kws_bucket_wake(bucket, work, worker);
	raw_spin_unlock_irq(&bucket->lock);
}

static void kws_work_run(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_work *work = container_of(job, struct kws_work, job);
	long state = atomic_long_read(&work->state) & ~(KWS_WORK_CANCELLING | KWS_WORK_AWAITED);
	void (*fn)(struct kws_work *work) = work->fn;
	struct kws_hold hold;

	if (kws_park_if_frozen(worker, job))
		return;

	/*
	 * A flusher of our previous item that reads this value concludes that its run is over, so
	 * it must see what that callback wrote. Pairs with kws_item_flag().
	 */
	atomic_long_set_release(&worker->item, (long)work);
	/* Pairs with the acquire in kws_work_executor(). */
	smp_store_release(&work->executor, worker);
	kws_hold_begin(worker, &hold, kws_work_map(work));

	/*
	 * Fully ordered: the callback sees what a refused submitter wrote, and the next submitter
	 * sees the executor. Pairs with kws_work_claim(). See refused-submit and reentry.litmus.
	 */
	if (unlikely(atomic_long_cmpxchg(&work->state, state, 0) != state))
		kws_work_start_slow(worker, work);
	kws_callback_begin(worker, job, fn);
	fn(work);
	kws_callback_end(worker, job, fn);
	kws_hold_end(worker, &hold);

	/* Publishes what the callback wrote. Pairs with kws_item_flag(). See flush.litmus. */
	if (unlikely(atomic_long_cmpxchg(&worker->item, (long)work, 0) != (long)work))
		kws_work_finish_slow(worker, work);
}

/* The worker that is running the item's callback, if any. It may finish at any time. */
static __always_inline struct kws_worker *kws_work_executor(const struct kws_work *work)
{
	/* Pairs with the release in kws_work_run(). */
	struct kws_worker *executor = smp_load_acquire(&work->executor);

	/* If it has finished, see what it wrote. Pairs with kws_work_run(). See flush.litmus. */
	return executor && kws_item_is(atomic_long_read_acquire(&executor->item), work) ?
	       executor : NULL;
}

/* Makes an idle item pending, and the caller's to queue. */
static __always_inline bool kws_work_claim(struct kws_crew *crew, struct kws_work *work)
{
	while (unlikely(atomic_long_cmpxchg(&work->state, 0, (long)crew | KWS_WORK_PENDING))) {
		/*
		 * The caller has written data for the callback, and is about to be refused because
		 * the item is pending. The worker that starts the item must see that data, but a
		 * failed cmpxchg orders nothing. So fence, and check that the item has still not
		 * started. Pairs with the cmpxchg in kws_work_run(). See refused-submit.litmus.
		 */
		smp_mb();
		if (atomic_long_read(&work->state))
			return false;
	}
	work->job.run = kws_work_run;
	return true;
}

/* Leaves a claimed item with @executor. Returns false if that has finished meanwhile. */
static noinline bool kws_work_defer(struct kws_pool *pool, struct kws_work *work,
				    struct kws_worker *executor)
{
	/*
	 * While the item is left with a worker of another pool, a drain of @pool would find it in
	 * no queue and return early. So count it in nr_held. A drain of the executor's own pool
	 * needs no count, since it waits for that worker.
	 */
	bool held = READ_ONCE(executor->pool) != pool;

	if (held)
		atomic_inc(&pool->nr_held);
	if (kws_item_flag(executor, work, KWS_ITEM_AGAIN))
		return true;
	if (held)
		kws_pool_unhold(pool);
	return false;
}

/* If @cpu is not the number of a CPU, kws_route() chooses the crew. */
static __always_inline bool kws_work_submit(struct kws_pool *pool, unsigned int cpu,
					    struct kws_work *work)
{
	struct kws_pool_cpu *inside;
	struct kws_worker *executor;
	struct kws_crew *crew;
	bool named, claimed;

	if (WARN_ONCE(IS_ERR_OR_NULL(pool) || !work->fn,
		      "kws: submit without a pool, or of an item without a function\n"))
		return false;

	inside = kws_pool_enter(pool);
	named = cpu != UINT_MAX && cpu < nr_cpu_ids;
	crew = named ? kws_home(pool, cpu) : kws_route(pool);
	claimed = kws_work_claim(crew, work);
	if (likely(claimed)) {
		trace_kws_submit(pool, &work->job);
		executor = kws_work_executor(work);
		if (likely(!executor) || !kws_work_defer(pool, work, executor))
			kws_queue_inbox(crew, &work->job, named);
	}
	kws_pool_leave(inside);
	return claimed;
}

bool kws_submit(struct kws_pool *pool, struct kws_work *work)
{
	return kws_work_submit(pool, UINT_MAX, work);
}
EXPORT_SYMBOL_GPL(kws_submit);

bool kws_submit_on(struct kws_pool *pool, int cpu, struct kws_work *work)
{
	return kws_work_submit(pool, cpu, work);
}
EXPORT_SYMBOL_GPL(kws_submit_on);

/*
 * Under the bucket lock. Returns the worker that is running the item's callback, or NULL. That
 * worker needs the lock to finish, and will then wake those who wait for it.
 */
static struct kws_worker *kws_work_await_run(struct kws_work *work)
{
	struct kws_worker *executor = kws_work_executor(work);

	return executor && kws_item_flag(executor, work, KWS_ITEM_AWAITED) ? executor : NULL;
}

/* Returns false if the caller would wait for itself. */
static bool kws_work_may_wait(struct kws_work *work)
{
	struct kws_worker *worker = kws_current_worker(), *executor = kws_work_executor(work);

	might_sleep();
	if (worker && executor) {
		struct kws_filter below = { &executor->anchor };

		if (WARN_ONCE(worker == executor && worker->scope == &worker->anchor &&
			      !worker->tree,
			      "kws: %ps flushes or cancels its own item\n", worker->callback))
			return false;
		/*
		 * Between our two reads the executor may have finished the item, and begun another
		 * callback that is our ancestor. That would be no deadlock, so check that it still
		 * has the item.
		 */
		if (WARN_ONCE(kws_filter_match(&below, worker->scope) &&
			      kws_work_executor(work) == executor,
			      "kws: %ps flushes or cancels an item whose callback waits for it\n",
			      worker->callback))
			return false;
	}
	/* A zeroed item may be flushed or cancelled, but has no lockdep class. */
	if (work->fn)
		kws_hold_wait(kws_work_map(work));
	return true;
}

/* @fn is the client's function, for reports. */
bool kws_work_flush(struct kws_work *work, void *fn)
{
	struct kws_bucket *bucket = kws_bucket(work);
	struct kws_worker *executor;
	struct kws_waiter waiter;
	long state;

	if (!kws_work_may_wait(work))
		return false;

	raw_spin_lock_irq(&bucket->lock);
	do {
		/*
		 * A worker may have just started the item and cleared the state. We must then see
		 * that worker in work->executor, or we would take the item for idle. Pairs with
		 * kws_work_run(). See flush.litmus.
		 */
		state = atomic_long_read_acquire(&work->state);
	} while (state &&
		 atomic_long_cmpxchg(&work->state, state, state | KWS_WORK_AWAITED) != state);
	executor = kws_work_await_run(work);
	if (state & KWS_WORK_PENDING)
		kws_check_reclaim(kws_state_crew(state)->pool, fn);
	if (executor)
		kws_check_reclaim(executor->pool, fn);
	if (state || executor)
		kws_bucket_add(bucket, &waiter, work, state ? NULL : executor);
	raw_spin_unlock_irq(&bucket->lock);

	if (state || executor)
		kws_latch_wait(&waiter.latch);
	return state || executor;
}

bool kws_flush(struct kws_work *work)
{
	return kws_work_flush(work, work->fn);
}
EXPORT_SYMBOL_GPL(kws_flush);

/*
 * Under the bucket lock. If this returns true the item is pending, and the caller's alone. It fails
 * on a pending item that a submitter has yet to queue, or that a worker is about to start.
 */
static bool kws_work_withdraw(struct kws_work *work)
{
	/*
	 * The state may point to a crew that was created just before the submit, and we must see it
	 * initialized. Pairs with the cmpxchg in kws_work_claim().
	 */
	long state = atomic_long_read_acquire(&work->state);
	struct kws_worker *executor = kws_work_executor(work);

	if (!(state & KWS_WORK_PENDING))
		return false;
	if (executor) {
		/* Once KWS_ITEM_AGAIN is set, the executor needs our lock to finish. */
		long item = atomic_long_read_acquire(&executor->item);

		if (kws_item_is(item, work) && (item & KWS_ITEM_AGAIN)) {
			struct kws_pool *pool = kws_state_crew(atomic_long_read(&work->state))->pool;
			bool held = pool != executor->pool;

			atomic_long_fetch_andnot(KWS_ITEM_AGAIN, &executor->item);
			if (held)
				kws_pool_unhold(pool);
			return true;
		}
	}
	return kws_unqueue(kws_state_crew(state), &work->job);
}

bool kws_cancel(struct kws_work *work)
{
	struct kws_bucket *bucket = kws_bucket(work);
	unsigned long flags;
	bool withdrawn;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	/* If a kws_cancel_sync() is under way, leave it to withdraw the item. */
	withdrawn = !(atomic_long_read(&work->state) & KWS_WORK_CANCELLING) &&
		    kws_work_withdraw(work);
	if (withdrawn) {
		/*
		 * A flusher waits for the submit that we have withdrawn, and the callback may still
		 * be running for an earlier one. The flusher must not return before that run ends.
		 */
		if (atomic_long_read(&work->state) & KWS_WORK_AWAITED)
			kws_bucket_redirect(bucket, work, kws_work_await_run(work));
		/* Hands the item to the next submitter. Pairs with kws_work_claim(). */
		atomic_long_set_release(&work->state, 0);
		kws_bucket_wake(bucket, work, NULL);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return withdrawn;
}
EXPORT_SYMBOL_GPL(kws_cancel);

/* Called and returns with the bucket lock held. */
static void kws_work_sleep(struct kws_work *work, struct kws_worker *executor)
	__must_hold(&kws_bucket(work)->lock)
{
	struct kws_bucket *bucket = kws_bucket(work);
	struct kws_waiter waiter;

	kws_bucket_add(bucket, &waiter, work, executor);
	raw_spin_unlock_irq(&bucket->lock);
	kws_latch_wait(&waiter.latch);
	raw_spin_lock_irq(&bucket->lock);
}

/* @fn is the client's function, for reports. */
bool kws_work_cancel_sync(struct kws_work *work, void *fn)
{
	struct kws_bucket *bucket = kws_bucket(work);
	struct kws_worker *executor;
	bool withdrawn;

	if (!kws_work_may_wait(work))
		return false;

	raw_spin_lock_irq(&bucket->lock);
	if (atomic_long_fetch_or(KWS_WORK_CANCELLING, &work->state) & KWS_WORK_CANCELLING) {
		/* Another task is cancelling the item. Wait until it has finished. */
		kws_work_sleep(work, NULL);
		raw_spin_unlock_irq(&bucket->lock);
		return false;
	}

	while (!(withdrawn = kws_work_withdraw(work)) && kws_work_pending(work)) {
		/*
		 * A submitter has yet to queue the item, or a worker has taken it and has yet to
		 * start it. We may have preempted that worker, so sleep rather than spin.
		 */
		raw_spin_unlock_irq(&bucket->lock);
		usleep_range(20, 100);
		raw_spin_lock_irq(&bucket->lock);
	}
	atomic_long_andnot(KWS_WORK_PENDING, &work->state);

	executor = kws_work_await_run(work);
	if (executor) {
		kws_check_reclaim(executor->pool, fn);
		kws_work_sleep(work, executor);
	}
	/* Hands the item to the next submitter. Pairs with the cmpxchg in kws_work_claim(). */
	atomic_long_set_release(&work->state, 0);
	kws_bucket_wake(bucket, work, NULL);
	raw_spin_unlock_irq(&bucket->lock);
	return withdrawn;
}

bool kws_cancel_sync(struct kws_work *work)
{
	return kws_work_cancel_sync(work, work->fn);
}
EXPORT_SYMBOL_GPL(kws_cancel_sync);

void kws_work_setup(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kws_buckets); i++)
		raw_spin_lock_init(&kws_buckets[i].lock);
}
