// SPDX-License-Identifier: GPL-2.0
/* Telling that a pool has nothing to do, without counting its jobs. */

#include "block.h"
#include "drain.h"
#include "hold.h"
#include "wait.h"
#include "worker.h"

/* Task context. */
void kws_pool_unpin(struct kws_pool *pool)
{
	kws_count_shared(pool, 1);
	/* kws_pool_destroy() waits for a grace period before it frees the wait queue. */
	rcu_read_lock();
	/*
	 * Fully ordered. Pairs with set_current_state() in the waiter, and kws_pool_quiet(). See
	 * drained.litmus.
	 */
	if (!lower_32_bits(atomic64_dec_return(&pool->active)) && waitqueue_active(&pool->quiet))
		wake_up_all(&pool->quiet);
	rcu_read_unlock();
}

/* True if there was a moment during the call when nothing was queued, moving or running. */
bool kws_pool_quiet(struct kws_pool *pool, bool count_parked)
{
	/*
	 * See what the last worker queued and wrote. Pairs with kws_pool_unpin(). See
	 * drained.litmus.
	 */
	s64 active = atomic64_read_acquire(&pool->active);
	struct kws_crew *crew;
	unsigned int i;

	if (lower_32_bits(active) || (count_parked && !kws_inbox_empty(&pool->parked)))
		return false;
	kws_for_each_crew(crew, i, pool)
		if (!kws_inbox_empty(&crew->inbox))
			return false;
	/*
	 * Whoever has emptied an inbox since then shows in @active. Pairs with kws_pool_pin(). See
	 * drain.litmus.
	 */
	smp_rmb();
	return atomic64_read(&pool->active) == active;
}

bool kws_pool_drained(struct kws_pool *pool)
{
	s64 active = atomic64_read(&pool->active);

	/* An item that arrives from its detour is in a queue first. See kws_delayed_move(). */
	if (!kws_pool_quiet(pool, true) || atomic_read_acquire(&pool->nr_detoured))
		return false;
	return kws_pool_quiet(pool, true) && atomic64_read(&pool->active) == active;
}

void kws_pool_drain(struct kws_pool *pool)
{
	struct kws_worker *worker = kws_current_worker();

	might_sleep();
	if (WARN_ONCE(worker && worker->pool == pool,
		      "kws: pool %s drained from its own worker\n", pool->name))
		return;
	kws_hold_wait(&pool->map);

	if (kws_pool_drained(pool))
		return;
	kws_check_reclaim(worker, pool);
	kws_block_begin(worker);
	while (!kws_pool_drained(pool)) {
		wait_event(pool->quiet, kws_pool_quiet(pool, true));
		/* Rare, and an interrupt that cancels such an item could not wake this queue. */
		if (atomic_read(&pool->nr_detoured))
			schedule_timeout_uninterruptible(1);
	}
	kws_block_end(worker);
}
EXPORT_SYMBOL_GPL(kws_pool_drain);
