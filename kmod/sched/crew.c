// SPDX-License-Identifier: GPL-2.0
/*
 * Every change of a worker's state, and who is woken.
 *
 * A submitter wakes a crew, unless none can be woken or a worker is searching already. So whoever
 * makes a crew wakeable, or stops searching, looks at the queues again afterwards, for a job whose
 * submitter woke nobody. Each side has a full barrier, so the submitter sees the change or the
 * other side sees the job.
 *
 * A worker that has only been woken does not count as searching, because a real-time task may keep
 * it off its CPU.
 */

#include <linux/moduleparam.h>
#include <linux/sched/rt.h>

#include "crew.h"
#include "pin.h"
#include "trace.h"

static_assert(CONFIG_NR_CPUS * KWS_DEMAND_WAKEABLE < -KWS_DEMAND_SEARCHER);

static unsigned int watchdog_ms = KWS_WATCHDOG_MS;
module_param(watchdog_ms, uint, 0644);
MODULE_PARM_DESC(watchdog_ms, "How often a pool with queued work is checked for progress");

struct workqueue_struct *kws_manager_wq;

/* Call after changing the crew. If it may have become vacant, kws_recheck() follows. */
void kws_crew_update(struct kws_crew *crew)
{
	unsigned int running = crew->count[KWS_RUNNING], overrun = crew->count[KWS_OVERRUN];
	unsigned int busy = crew->nr_workers - crew->count[KWS_IDLE];
	struct kws_pool *pool = crew->pool;
	unsigned int limit = READ_ONCE(pool->max_workers);
	bool vacant = crew->enabled && !running && overrun < KWS_COMPUTING_WORKERS &&
		      busy < limit && (crew->count[KWS_IDLE] || !crew->hiring);
	bool wakeable = vacant && !overrun;
	bool exhausted = crew->enabled && !running && !overrun &&
			 !(vacant && crew->count[KWS_IDLE]);

	lockdep_assert_held(&crew->lock);
	WRITE_ONCE(crew->crowded, !crew->enabled || running > 1 || busy > limit);
	WRITE_ONCE(crew->vacant, vacant);
	if (unlikely(exhausted != crew->exhausted)) {
		crew->exhausted = exhausted;
		atomic_add(exhausted ? 1 : -1, &pool->nr_exhausted);
		kws_count_shared(pool, 1);
	}
	if (wakeable == crew->wakeable)
		return;
	WRITE_ONCE(crew->wakeable, wakeable);
	assign_bit(crew->cpu, cpumask_bits(&pool->wakeable), wakeable);
	atomic_add(wakeable ? KWS_DEMAND_WAKEABLE : -KWS_DEMAND_WAKEABLE, &pool->demand);
	kws_count_shared(pool, 2);
}

/* The only writer of worker->state. */
void kws_worker_set_state(struct kws_worker *worker, enum kws_state state)
{
	static const u8 successors[KWS_NR_STATES] = {
		[KWS_RETIRED] = BIT(KWS_IDLE),
		[KWS_IDLE] = BIT(KWS_RUNNING) | BIT(KWS_RETIRED),
		[KWS_RUNNING] = BIT(KWS_IDLE) | BIT(KWS_OVERRUN) | BIT(KWS_BLOCKED),
		[KWS_OVERRUN] = BIT(KWS_IDLE) | BIT(KWS_RUNNING) | BIT(KWS_BLOCKED),
		[KWS_BLOCKED] = BIT(KWS_IDLE) | BIT(KWS_RUNNING) | BIT(KWS_OVERRUN),
	};
	struct kws_crew *crew = worker->crew;
	enum kws_state old = worker->state;

	lockdep_assert_held(&crew->lock);
	if (WARN_ONCE(!(successors[old] & BIT(state)), "kws: a worker goes from state %d to %d\n",
		      old, state))
		return;

	if (old == KWS_IDLE)
		list_del(&worker->idle_node);
	if (state == KWS_IDLE)
		list_add(&worker->idle_node, &crew->idle);
	if (old == KWS_IDLE && state == KWS_RUNNING)
		hlist_add_head_rcu(&worker->busy_node, &crew->busy);
	if (state == KWS_IDLE && old != KWS_RETIRED)
		hlist_del_rcu(&worker->busy_node);

	if (old == KWS_RETIRED)
		WRITE_ONCE(crew->nr_workers, crew->nr_workers + 1);
	else
		WRITE_ONCE(crew->count[old], crew->count[old] - 1);
	if (state == KWS_RETIRED)
		WRITE_ONCE(crew->nr_workers, crew->nr_workers - 1);
	else
		WRITE_ONCE(crew->count[state], crew->count[state] + 1);
	kws_crew_update(crew);
	/* A worker that is woken sees its crew as it is now. Pairs with kws_worker_sleep(). */
	smp_store_release(&worker->state, state);
}

/*
 * Gives a busy worker another state, and leaves any other worker alone. Any context. Returns true
 * if that has left its crew vacant; kws_recheck() must follow.
 */
bool kws_worker_shift(struct kws_worker *worker, enum kws_state state)
{
	struct kws_crew *crew = worker->crew;
	bool vacant = false;
	unsigned long flags;

	raw_spin_lock_irqsave(&crew->lock, flags);
	if (worker->state >= KWS_RUNNING && worker->state != state) {
		kws_worker_set_state(worker, state);
		vacant = crew->vacant;
	}
	raw_spin_unlock_irqrestore(&crew->lock, flags);
	return vacant;
}

/*
 * Whether the crew has a job in a queue. With preemption off. With @waiting_only, a deque counts
 * only if its owner is blocked: an owner that computes gets to those jobs itself, and no spare
 * should be started for them.
 */
bool kws_crew_has_work(struct kws_crew *crew, bool waiting_only)
{
	struct kws_worker *worker;

	if (!kws_inbox_empty(&crew->inbox) || kws_has_thawed(crew->pool))
		return true;
	kws_for_each_busy(worker, crew)
		if (kws_deque_size(&worker->deque) > 0 &&
		    (!waiting_only || READ_ONCE(worker->state) == KWS_BLOCKED))
			return true;
	return false;
}

/* Any context. */
bool kws_has_work(struct kws_pool *pool)
{
	struct kws_crew *crew;
	bool found = false;
	unsigned int i;

	rcu_read_lock_sched();
	kws_for_each_crew(crew, i, pool) {
		found = kws_crew_has_work(crew, false);
		if (found)
			break;
	}
	rcu_read_unlock_sched();
	return found;
}

/* Under the crew's lock. For polite.c. */
static void kws_note_wake(struct kws_worker *worker)
{
	bool paused = jiffies - READ_ONCE(worker->started_at) > msecs_to_jiffies(KWS_PAUSE_MS);

	worker->woken_at = local_clock();
	if (paused)
		WRITE_ONCE(worker->crew->paired_wakes, 0);
	/* The test for a real-time task also catches threaded interrupt handlers. */
	if (paused || !in_task() || rt_task(current))
		worker->cause = KWS_SPORADIC;
	else if (worker->crew->cpu == smp_processor_id() && worker->task != current)
		worker->cause = KWS_LOCAL_TASK;
	else
		worker->cause = KWS_OTHER_TASK;
}

/*
 * If the crew is vacant, wakes one of its workers or else has one hired. Returns true if a worker
 * is on its way. Any context, with preemption off.
 */
bool kws_wake_crew(struct kws_crew *crew)
{
	struct task_struct *task = NULL;
	unsigned long flags;
	bool hire;

	if (!READ_ONCE(crew->vacant))
		return false;

	raw_spin_lock_irqsave(&crew->lock, flags);
	hire = crew->vacant && list_empty(&crew->idle);
	if (hire) {
		WRITE_ONCE(crew->hiring, true);
		kws_crew_update(crew);
	} else if (crew->vacant) {
		struct kws_worker *worker = list_first_entry(&crew->idle, struct kws_worker,
							     idle_node);

		task = worker->task;
		if (READ_ONCE(crew->pool->flags) & KWS_POOL_POLITE)
			kws_note_wake(worker);
		kws_worker_set_state(worker, KWS_RUNNING);
	}
	raw_spin_unlock_irqrestore(&crew->lock, flags);

	/*
	 * wake_up_process() takes a runqueue's lock, and kws_sched_out() takes the crew's lock
	 * under that. So wake only now. The worker may run and retire meanwhile, but with
	 * preemption off RCU keeps its task_struct.
	 */
	if (task) {
		trace_kws_wake(crew, task);
		wake_up_process(task);
	} else if (hire) {
		kws_call_manager(crew);
	}
	return task;
}

/*
 * On a CPU of the pool, with preemption off. The timer's slack is a little more than a tick, so on
 * a busy CPU it shares the tick's interrupt, and costs none of its own.
 */
void kws_watchdog_arm(struct kws_pool *pool)
{
	u64 ticks = max(msecs_to_jiffies(READ_ONCE(watchdog_ms)), 1UL);

	pool->ticked_at = jiffies;
	hrtimer_start_range_ns(&pool->watchdog, ns_to_ktime(ticks * TICK_NSEC - TICK_NSEC / 8 * 7),
			       TICK_NSEC / 8 * 9, HRTIMER_MODE_REL_PINNED_HARD);
}

/*
 * Arms the watchdog, for kws_watchdog_start() or from the timer itself. With preemption off, so
 * that the chosen CPU cannot go offline meanwhile.
 */
void kws_watchdog_queue(struct kws_pool *pool)
{
	/* Use a CPU that the pool runs on, since this one may be isolated. */
	int cpu = READ_ONCE(kws_home(pool, smp_processor_id())->timer_cpu);

	if (likely(cpu == smp_processor_id()) || !cpu_online(cpu)) {
		kws_watchdog_arm(pool);
		return;
	}
	atomic_inc(&pool->nr_arming);
	smp_call_function_single_async(cpu, &pool->arm);
}

static void kws_watchdog_start(struct kws_pool *pool)
{
	int demand = atomic_read(&pool->demand);

	/*
	 * Several submitters may find the watchdog off. The one whose cmpxchg succeeds starts the
	 * timer. Fully ordered; pairs with the release in kws_watchdog(), and with the barrier in
	 * kws_sched_out().
	 */
	do {
		if (demand < KWS_DEMAND_UNWATCHED / 2)
			return;
	} while (!atomic_try_cmpxchg(&pool->demand, &demand, demand - KWS_DEMAND_UNWATCHED));

	kws_count_shared(pool, 1);
	pool->progress_at = jiffies;
	pool->stall_reported = false;
	kws_watchdog_queue(pool);
}

/*
 * A job has been queued and pool->demand is positive. Wakes @first if it can, else the next crew,
 * and that of this CPU last. If @first has been starting late, the next one is woken as well. Any
 * context; the caller has pinned or entered the pool.
 */
void kws_wake(struct kws_pool *pool, struct kws_crew *first)
{
	int cpu;

	if (WARN_ONCE(READ_ONCE(pool->dead), "kws: work submitted to a destroyed pool\n"))
		return;

	preempt_disable();
	kws_watchdog_start(pool);
	if (kws_nr_searching(pool))
		goto out;
	if (first && READ_ONCE(first->wakeable) && kws_wake_crew(first) &&
	    likely(!READ_ONCE(first->paired_wakes)))
		goto out;
	/* The mask is a hint, read without a lock. data_race() cannot wrap an iterator. */
	kcsan_disable_current();
	for_each_cpu_wrap(cpu, &pool->wakeable, (smp_processor_id() + 1) % nr_cpu_ids) {
		/* Pairs with the release in kws_crew_create(). */
		struct kws_crew *crew = smp_load_acquire(&pool->crew_of[cpu]);

		/*
		 * A crew that is being created may show in the mask before it does here. Its
		 * creator calls kws_recheck() afterwards, and finds our job.
		 */
		if (crew && kws_wake_crew(crew))
			break;
	}
	kcsan_enable_current();
out:
	preempt_enable();
}

/*
 * Call after raising pool->demand: a submitter that read the old value woke nobody, so this wakes a
 * crew if any job is queued. Also call it after making @first vacant, which is then woken in
 * preference. Any context.
 */
void kws_recheck(struct kws_pool *pool, struct kws_crew *first)
{
	struct kws_pool_cpu *inside = kws_pool_enter(pool);

	/*
	 * Order the write of demand before the reads of the queues. Pairs with kws_notify(). See
	 * sleep-wake.litmus.
	 */
	smp_mb();
	if (atomic_read(&pool->demand) > 0 && kws_has_work(pool))
		kws_wake(pool, first);
	else if (first && READ_ONCE(first->count[KWS_OVERRUN]) && kws_crew_has_work(first, true))
		kws_wake_crew(first);
	kws_pool_leave(inside);
}
