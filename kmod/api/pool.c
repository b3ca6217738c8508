// SPDX-License-Identifier: GPL-2.0
/* What clients set and read of a running pool: its attributes and its counters. */

#include <linux/export.h>

#include "../sched/pool.h"
#include "pool.h"

int kws_pool_set_attrs(struct kws_pool *pool, const struct kws_pool_attrs *attrs)
{
	int err;

	mutex_lock(&pool->change_lock);
	err = kws_pool_change(pool, attrs);
	mutex_unlock(&pool->change_lock);
	return err;
}
EXPORT_SYMBOL_GPL(kws_pool_set_attrs);

unsigned int kws_pool_concurrency(const struct kws_pool *pool)
{
	return READ_ONCE(pool->nr_enabled);
}
EXPORT_SYMBOL_GPL(kws_pool_concurrency);

unsigned int kws_pool_max_workers(const struct kws_pool *pool)
{
	return READ_ONCE(pool->max_workers);
}
EXPORT_SYMBOL_GPL(kws_pool_max_workers);

void kws_crew_stats(struct kws_crew *crew, struct kws_stats *sum)
{
	struct kws_worker *worker;

	lockdep_assert_held(&crew->pool->mutex);
	kws_stats_add(sum, &crew->past);
	list_for_each_entry(worker, &crew->workers, node)
		kws_stats_add(sum, &worker->stats);
}

void kws_pool_stats(struct kws_pool *pool, int cpu, struct kws_stats *stats)
{
	struct kws_crew *crew;
	unsigned int i;

	*stats = (struct kws_stats){};
	mutex_lock(&pool->mutex);
	kws_for_each_crew(crew, i, pool)
		if (cpu < 0 || cpu == crew->cpu)
			kws_crew_stats(crew, stats);
	mutex_unlock(&pool->mutex);
	for_each_possible_cpu(i)
		if (cpu < 0 || cpu == i)
			stats->shared_writes += kws_shared_writes(pool, i);
}
EXPORT_SYMBOL_GPL(kws_pool_stats);
