// SPDX-License-Identifier: GPL-2.0
/* Where a worker looks for a job when its own deque has none. */

#include <linux/sched/stat.h>
#include <linux/topology.h>

#include "steal.h"
#include "trace.h"

static __always_inline void kws_note_steal(struct kws_worker *worker, struct kws_crew *victim)
{
	struct kws_crew *crew = worker->crew;

	kws_count(&worker->stats.steals);
	if (cpu_to_node(victim->cpu) != cpu_to_node(crew->cpu))
		kws_count(&worker->stats.remote_steals);
	if (victim != crew && READ_ONCE(victim->thief) != crew)
		WRITE_ONCE(victim->thief, crew);
}

struct kws_job *kws_collect_slow(struct kws_worker *worker, struct kws_inbox *inbox)
{
	struct kws_job *job;

	/*
	 * Other workers take from the front without the lock. They may empty it again between our
	 * refill and our take, so repeat while the inbox has jobs.
	 */
	do {
		kws_inbox_refill(inbox);
		job = kws_inbox_take(inbox);
	} while (!job && !kws_inbox_empty(inbox));
	if (!kws_inbox_empty(inbox))
		kws_notify(worker->pool);
	return job;
}

/* Under rcu_read_lock(). A lost race means that someone else made progress, so it tries again. */
struct kws_job *kws_steal_from(struct kws_worker *worker, struct kws_worker *victim)
{
	struct kws_job *job;

	while (kws_deque_size(&victim->deque) > 0) {
		if (kws_deque_steal(&victim->deque, &job) == KWS_STEAL_OK) {
			if (victim != worker) {
				kws_note_steal(worker, victim->crew);
				trace_kws_steal(victim->crew, READ_ONCE(victim->task), job);
			}
			return job;
		}
		kws_count(&worker->stats.failed_steals);
	}
	return NULL;
}

struct kws_job *kws_take_oldest(struct kws_worker *worker)
{
	struct kws_job *job;

	rcu_read_lock();
	job = kws_steal_from(worker, worker);
	rcu_read_unlock();
	return job;
}

/*
 * Steals from the deque of any other worker of @crew. If the caller runs beside a job that has
 * overrun, it is a spare that was started for waiting work. It then steals only from blocked
 * workers: with half of a long loop, it would keep the waiting work waiting too.
 */
struct kws_job *kws_steal_deques(struct kws_worker *worker, struct kws_crew *crew)
{
	bool blocked_only = READ_ONCE(worker->crew->count[KWS_OVERRUN]);
	struct kws_job *job = NULL;
	struct kws_worker *victim;

	rcu_read_lock_sched();
	kws_for_each_busy(victim, crew) {
		if (victim == worker || (blocked_only && READ_ONCE(victim->state) != KWS_BLOCKED))
			continue;
		job = kws_steal_from(worker, victim);
		if (job)
			break;
	}
	rcu_read_unlock_sched();
	return job;
}

static __always_inline struct kws_job *kws_steal_inbox(struct kws_worker *worker,
						       struct kws_crew *crew)
{
	struct kws_job *job = kws_collect(worker, &crew->inbox);

	worker->victim = job && crew != worker->crew ? crew : NULL;
	if (worker->victim) {
		kws_note_steal(worker, crew);
		trace_kws_steal(crew, NULL, job);
	}
	return job;
}

struct kws_job *kws_steal_crew(struct kws_worker *worker, struct kws_crew *crew)
{
	struct kws_job *job = kws_steal_inbox(worker, crew) ?: kws_steal_deques(worker, crew);

	if (!job && crew != worker->crew)
		kws_count(&worker->stats.failed_steals);
	return job;
}

static u32 kws_random_below(struct kws_worker *worker, u32 limit)
{
	/* A linear congruential generator, of which only the upper bits are used. */
	worker->random = worker->random * 1664525 + 1013904223;
	return reciprocal_scale(worker->random, limit);
}

/* Tries as many random victims as there are other crews. It may try one twice, and miss another. */
static struct kws_job *kws_steal_randomly(struct kws_worker *worker)
{
	unsigned int i, others = kws_nr_crews(worker->pool) - 1;
	struct kws_crew **crews = worker->pool->crews;
	struct kws_job *job = NULL;

	for (i = 0; !job && i < others; i++) {
		struct kws_crew *crew = crews[kws_random_below(worker, others)];

		job = kws_steal_crew(worker, crew == worker->crew ? crews[others] : crew);
	}
	return job;
}

/* 0 for the same core, 1 for the same package and node, 2 for the same node, 3 for the rest. */
#define KWS_DISTANCES	4

static unsigned int kws_distance(int from, int to)
{
	if (cpu_to_node(from) != cpu_to_node(to))
		return 3;
	if (cpumask_test_cpu(to, topology_sibling_cpumask(from)))
		return 0;
	return cpumask_test_cpu(to, topology_core_cpumask(from)) ? 1 : 2;
}

/* Tries every other crew once: whoever took our work, then the nearest first. */
static struct kws_job *kws_steal_locally(struct kws_worker *worker)
{
	unsigned int i, distance, nr_crews = kws_nr_crews(worker->pool);
	unsigned int start = kws_random_below(worker, nr_crews);
	struct kws_crew *own = worker->crew, *thief = READ_ONCE(own->thief);
	struct kws_job *job = NULL;

	/* Work that has left the node is fetched back only when the node has none. */
	if (thief && kws_distance(own->cpu, thief->cpu) < KWS_DISTANCES - 1)
		job = kws_steal_crew(worker, thief);
	else
		thief = NULL;
	for (distance = 0; !job && distance < KWS_DISTANCES; distance++) {
		for (i = 0; !job && i < nr_crews; i++) {
			struct kws_crew *crew = worker->pool->crews[(start + i) % nr_crews];

			if (crew != own && crew != thief &&
			    kws_distance(own->cpu, crew->cpu) == distance)
				job = kws_steal_crew(worker, crew);
		}
	}
	return job;
}

static struct kws_job *kws_search_round(struct kws_worker *worker)
{
	struct kws_job *job = kws_steal_crew(worker, worker->crew);

	if (job)
		return job;
	return READ_ONCE(worker->pool->flags) & KWS_POOL_STEAL_LOCAL ? kws_steal_locally(worker) :
								       kws_steal_randomly(worker);
}

/* Looking for work is worth less than whatever else wants this CPU. */
bool kws_may_spin(void)
{
	return !need_resched() && single_task_running();
}

static void kws_add_searchers(struct kws_pool *pool, int count)
{
	atomic_add(count * KWS_DEMAND_SEARCHER, &pool->demand);
	kws_count_shared(pool, 1);
}

/*
 * Returns NULL when the worker should go idle. Random victims can miss a job; the look that follows
 * going idle cannot. @jobs is how many the worker has run since it woke. It spins in proportion to
 * that, so a pool that gets one job at a time spends no CPU time on spinning.
 */
struct kws_job *kws_search(struct kws_worker *worker, unsigned int jobs)
{
	unsigned int rounds = min(jobs / 2, KWS_SEARCH_ROUNDS);
	struct kws_pool *pool = worker->pool;
	/* An inbox gives up one job at a time, so a thief stays with it while it has any. */
	struct kws_job *job = worker->victim ? kws_steal_inbox(worker, worker->victim) : NULL;

	if (job || (jobs == 1 && !kws_has_work(pool)))
		return job;
	job = kws_search_round(worker);
	if (job || !rounds || !kws_may_spin() ||
	    2 * kws_nr_searching(pool) >= READ_ONCE(pool->nr_enabled))
		return job;

	/*
	 * A submitter that sees a searcher wakes nobody. If we were preempted while counted as one,
	 * its job would wait until we got the CPU back.
	 */
	preempt_disable();
	kws_add_searchers(pool, 1);
	do {
		cpu_relax();
		job = kws_search_round(worker);
	} while (!job && --rounds && kws_may_spin());
	kws_add_searchers(pool, -1);
	/*
	 * A submitter that saw us searching woke nobody. The job that we found may be another, and
	 * long, so wake a crew for whatever is still queued.
	 */
	if (job)
		kws_recheck(pool, NULL);
	preempt_enable();
	return job;
}
