// SPDX-License-Identifier: GPL-2.0
/* Where a worker looks for a job when its own deque has none. */

#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sched/stat.h>

#include "steal.h"
#include "wake.h"

/* The most rounds that a worker searches before it sleeps. */
#define KWS_SEARCH_ROUNDS	32U

/* Takes a batch from the inbox of @crew: one job to run, and the rest to the worker's deque. */
struct kws_job *kws_collect(struct kws_worker *worker, struct kws_crew *crew)
{
	struct kws_job *job;

	if (kws_inbox_empty(&crew->inbox))
		return NULL;
	job = kws_inbox_take(&crew->inbox, &worker->deque);
	if (kws_deque_size(&worker->deque) > 0 || !kws_inbox_empty(&crew->inbox))
		kws_notify(worker->pool);
	if (job && crew != worker->crew)
		kws_count(&worker->stats.steals);
	return job;
}

/* Under rcu_read_lock(). A lost race means that someone else made progress, so it tries again. */
struct kws_job *kws_steal_from(struct kws_worker *worker, struct kws_worker *victim)
{
	struct kws_job *job;

	while (kws_deque_size(&victim->deque) > 0) {
		if (kws_deque_steal(&victim->deque, &job) == KWS_STEAL_OK) {
			if (victim != worker)
				kws_count(&worker->stats.steals);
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

/* Steals from any other worker of @crew, running or blocked. */
struct kws_job *kws_steal_crew(struct kws_worker *worker, struct kws_crew *crew)
{
	struct kws_worker *victim;
	struct kws_job *job = NULL;

	rcu_read_lock_sched();
	kws_for_each_busy(victim, crew) {
		if (victim == worker)
			continue;
		job = kws_steal_from(worker, victim);
		if (job)
			break;
	}
	rcu_read_unlock_sched();
	return job;
}

/* Uniform among the other crews, of which there is at least one. */
static struct kws_crew *kws_random_victim(struct kws_worker *worker, unsigned int nr_crews)
{
	struct kws_crew **crews = worker->pool->crews;
	struct kws_crew *crew;

	worker->random = next_pseudo_random32(worker->random);
	crew = crews[reciprocal_scale(worker->random, nr_crews - 1)];
	return crew == worker->crew ? crews[nr_crews - 1] : crew;
}

static struct kws_job *kws_search_round(struct kws_worker *worker)
{
	unsigned int i, nr_crews = kws_nr_crews(worker->pool);
	struct kws_crew *crew = worker->crew;
	struct kws_job *job;

	job = kws_steal_crew(worker, crew) ?: kws_collect(worker, crew);
	for (i = 1; !job && i < nr_crews; i++) {
		crew = kws_random_victim(worker, nr_crews);
		job = kws_collect(worker, crew) ?: kws_steal_crew(worker, crew);
		if (!job)
			kws_count(&worker->stats.failed_steals);
	}
	return job;
}

/* Looking for work is worth less than whatever else wants this CPU. */
bool kws_may_spin(void)
{
	return !need_resched() && single_task_running();
}

/*
 * Returns NULL when the worker should sleep. Random victims can miss a job; the look that follows
 * going idle cannot.
 */
struct kws_job *kws_search(struct kws_worker *worker)
{
	/* Spinning is earned by jobs run since the last sleep, so a trickle of them buys none. */
	unsigned int rounds = min((worker->ticks - worker->streak) / 2, KWS_SEARCH_ROUNDS);
	struct kws_job *job;

	while (!(job = kws_search_round(worker))) {
		if (!rounds-- || !kws_may_spin() || !kws_search_begin(worker))
			break;
		cpu_relax();
	}
	return job;
}
