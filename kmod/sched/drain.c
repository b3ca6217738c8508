// SPDX-License-Identifier: GPL-2.0
/* Telling that a pool has nothing to do, without counting its jobs. */

#include "control.h"
#include "hold.h"

/* Waits for those who are between kws_pool_enter() and kws_pool_leave(), who cannot sleep. */
void kws_pool_await_submitters(struct kws_pool *pool)
{
	int cpu;

	/* Pairs with the barrier that follows kws_pool_enter(). See submitter.litmus. */
	smp_mb();
	for_each_possible_cpu(cpu)
		/* Pairs with the release in kws_pool_leave(). */
		while (smp_load_acquire(&per_cpu_ptr(pool->cpu, cpu)->inside))
			cpu_relax();
}

/* True if there was a moment during the call when nothing was queued, moving or running. */
bool kws_pool_quiet(struct kws_pool *pool, bool count_parked)
{
	/*
	 * Sees what the last worker queued and wrote. Pairs with kws_pool_unpin(); drained.litmus.
	 */
	s64 active = atomic64_read_acquire(&pool->active);
	struct kws_crew *crew;
	unsigned int i;

	/* A worker that gives way to another task has no pin, and may have jobs in its deque. */
	if (lower_32_bits(active) || kws_has_work(pool) ||
	    (count_parked && !kws_inbox_surely_empty(&pool->parked)))
		return false;
	kws_for_each_crew(crew, i, pool)
		if (!kws_inbox_surely_empty(&crew->inbox))
			return false;
	/*
	 * A worker may have pinned the pool and taken a job after our first read, so that we found
	 * the queues empty. Its pin has changed @active. Pairs with kws_pool_pin(); see
	 * drain.litmus.
	 */
	smp_rmb();
	return atomic64_read(&pool->active) == active;
}

bool kws_pool_drained(struct kws_pool *pool)
{
	s64 active = atomic64_read(&pool->active);

	/*
	 * An item that was submitted here while another pool's worker ran it is counted in nr_held.
	 * That worker queues it before it lowers the count, so if we read 0, the second look finds
	 * it. Pairs with kws_pool_unhold().
	 */
	if (!kws_pool_quiet(pool, true) || atomic_read_acquire(&pool->nr_held))
		return false;
	return kws_pool_quiet(pool, true) && atomic64_read(&pool->active) == active;
}

/* @caller is the client's function, for reports. */
void kws_pool_drain_for(struct kws_pool *pool, void *caller)
{
	struct kws_worker *worker = kws_current_worker();
	unsigned long since = jiffies;
	bool reported = false;

	might_sleep();
	if (WARN_ONCE(worker && worker->pool == pool,
		      "kws: %ps drains its own pool %s\n", worker->callback, pool->name))
		return;
	kws_hold_wait(&pool->map);

	kws_pool_await_submitters(pool);
	if (kws_pool_drained(pool))
		return;
	kws_check_reclaim(pool, caller);
	kws_block_begin(worker);
	while (!wait_event_timeout(pool->quiet, kws_pool_drained(pool),
				   msecs_to_jiffies(KWS_DRAIN_POLL_MS))) {
		if (!reported && kws_stall_due(since)) {
			pr_warn("kws: %ps has been draining pool %s for %lu s\n", caller, pool->name,
				(jiffies - since) / HZ);
			kws_report_workers(pool);
			reported = true;
		}
		/* On our wake-up the notifier or the watchdog may have marked us as not blocked. */
		kws_block_begin(worker);
	}
	kws_block_end(worker);
}

void kws_pool_drain(struct kws_pool *pool)
{
	kws_pool_drain_for(pool, (void *)_RET_IP_);
}
EXPORT_SYMBOL_GPL(kws_pool_drain);
