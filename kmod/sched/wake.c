// SPDX-License-Identifier: GPL-2.0
/*
 * Who sleeps and who is woken.
 *
 * Whoever queues a job wakes a crew, unless none can be woken or a worker is searching already.
 * Whoever ends either excuse, by making a crew wakeable or by ending a search, looks at the queues
 * again afterwards. A full barrier on both sides makes sure that one of the two sees the other.
 */

#include "drain.h"
#include "spare.h"
#include "trace.h"
#include "wake.h"
#include "watchdog.h"

static_assert(CONFIG_NR_CPUS * KWS_DEMAND_WAKEABLE < -KWS_DEMAND_SEARCHER);

static unsigned int kws_nr_searching(const struct kws_pool *pool)
{
	int demand = atomic_read(&pool->demand);

	if (!kws_demand_watched(demand))
		demand -= KWS_DEMAND_UNWATCHED;
	return demand < 0 ? DIV_ROUND_UP(-demand, -KWS_DEMAND_SEARCHER) : 0;
}

static void kws_add_searchers(struct kws_pool *pool, int count)
{
	atomic_add(count * KWS_DEMAND_SEARCHER, &pool->demand);
	kws_count_shared(pool, 1);
}

/* Any context. */
bool kws_has_work(struct kws_pool *pool)
{
	struct kws_worker *worker;
	struct kws_crew *crew;
	bool found = true;
	unsigned int i;

	rcu_read_lock_sched();
	kws_for_each_crew(crew, i, pool) {
		if (!kws_inbox_empty(&crew->inbox))
			goto out;
		kws_for_each_busy(worker, crew)
			if (kws_deque_size(&worker->deque) > 0)
				goto out;
	}
	found = false;
out:
	rcu_read_unlock_sched();
	return found;
}

/* Call after changing the crew's state. If it may have become wakeable, kws_recheck() follows. */
void kws_crew_update(struct kws_crew *crew)
{
	struct kws_pool *pool = crew->pool;
	bool wakeable = crew->enabled && !crew->nr_running &&
			(!list_empty(&crew->idle) ||
			 (!crew->hiring && crew->nr_workers < READ_ONCE(pool->max_workers)));

	lockdep_assert_held(&crew->lock);
	if (wakeable == crew->wakeable)
		return;
	WRITE_ONCE(crew->wakeable, wakeable);
	assign_bit(crew->cpu, cpumask_bits(pool->wakeable), wakeable);
	atomic_add(wakeable ? KWS_DEMAND_WAKEABLE : -KWS_DEMAND_WAKEABLE, &pool->demand);
	kws_count_shared(pool, 2);
}

static struct task_struct *kws_leave_idle(struct kws_worker *worker)
{
	struct kws_crew *crew = worker->crew;

	list_del(&worker->idle_node);
	hlist_add_head_rcu(&worker->busy_node, &crew->busy);
	WRITE_ONCE(crew->nr_running, crew->nr_running + 1);
	kws_pool_pin(crew->pool);

	/*
	 * A worker on the waker's CPU may not run until the waker stops. Were it to count as a
	 * searcher, a producer could go on for a whole time slice with the other CPUs asleep.
	 */
	worker->searching = crew->cpu != smp_processor_id();
	if (worker->searching)
		kws_add_searchers(crew->pool, 1);

	/* Hands @searching over. Pairs with the acquire in kws_worker_sleep(). */
	smp_store_release(&worker->idle, false);
	return worker->task;
}

/* Any context, with preemption off. Returns true if a worker is on its way. */
bool kws_wake_crew(struct kws_crew *crew)
{
	struct task_struct *task = NULL;
	unsigned long flags;
	bool hire = false;

	if (!READ_ONCE(crew->wakeable))
		return false;

	raw_spin_lock_irqsave(&crew->lock, flags);
	if (crew->wakeable) {
		hire = list_empty(&crew->idle);
		if (hire)
			WRITE_ONCE(crew->hiring, true);
		else
			task = kws_leave_idle(list_first_entry(&crew->idle, struct kws_worker,
							       idle_node));
		kws_crew_update(crew);
	}
	raw_spin_unlock_irqrestore(&crew->lock, flags);

	/* The runqueue lock comes before the crew's. RCU keeps the task alive meanwhile. */
	if (task) {
		trace_kws_wake(crew, task);
		wake_up_process(task);
	} else if (hire) {
		kws_call_manager(crew);
	}
	return task;
}

/*
 * The slow path of kws_notify(). Wakes @first if it can, else the next crew, and that of this CPU
 * last. Any context.
 */
void kws_wake(struct kws_pool *pool, struct kws_crew *first)
{
	int cpu;

	if (WARN_ONCE(READ_ONCE(pool->dead), "kws: work submitted to a destroyed pool\n"))
		return;

	preempt_disable();
	kws_watchdog_start(pool);
	if (kws_nr_searching(pool) || (first && kws_wake_crew(first)))
		goto out;
	for_each_cpu_wrap(cpu, pool->wakeable, (smp_processor_id() + 1) % nr_cpu_ids) {
		/* Pairs with the release in kws_crew_create(). */
		struct kws_crew *crew = smp_load_acquire(&pool->crew_of[cpu]);

		/* A crew too new to be seen is followed by its creator's kws_recheck(). */
		if (crew && kws_wake_crew(crew))
			break;
	}
out:
	preempt_enable();
}

/* Call after raising pool->demand: submitters may have counted on its old value. */
void kws_recheck(struct kws_pool *pool, struct kws_crew *first)
{
	/*
	 * Order the write of demand before the reads of the queues. Pairs with kws_notify(). See
	 * sleep-wake.litmus.
	 */
	smp_mb();
	if (atomic_read(&pool->demand) > 0 && kws_has_work(pool))
		kws_wake(pool, first);
}

/* Returns false if half of the pool is searching already. */
bool kws_search_begin(struct kws_worker *worker)
{
	struct kws_pool *pool = worker->pool;

	if (worker->searching)
		return true;
	if (2 * kws_nr_searching(pool) >= READ_ONCE(pool->nr_enabled))
		return false;
	kws_add_searchers(pool, 1);
	worker->searching = true;
	worker->on_duty = true;
	return true;
}

static void kws_search_withdraw(struct kws_worker *worker)
{
	if (worker->searching)
		kws_add_searchers(worker->pool, -1);
	worker->searching = false;
	worker->on_duty = false;
}

/* The worker has found a job, which may keep it for long. Any other job needs someone else. */
void kws_search_end(struct kws_worker *worker)
{
	kws_search_withdraw(worker);
	kws_recheck(worker->pool, NULL);
}

/* The deque is empty. The worker may have been woken again by the time this returns. */
void kws_enter_idle(struct kws_worker *worker)
{
	struct kws_crew *crew = worker->crew;

	trace_kws_sleep(crew, current);
	kws_search_withdraw(worker);

	raw_spin_lock_irq(&crew->lock);
	hlist_del_rcu(&worker->busy_node);
	list_add(&worker->idle_node, &crew->idle);
	WRITE_ONCE(worker->idle, true);
	if (!worker->blocked)
		WRITE_ONCE(crew->nr_running, crew->nr_running - 1);
	WRITE_ONCE(worker->blocked, false);
	kws_crew_update(crew);
	raw_spin_unlock_irq(&crew->lock);

	kws_recheck(worker->pool, crew);
	kws_pool_unpin(worker->pool);
}
