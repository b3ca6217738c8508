/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_SPARE_H
#define KWS_SCHED_SPARE_H

#include "sched.h"

int kws_spare_init(void);
void kws_spare_exit(void);

int kws_crew_staff(struct kws_pool *pool, int cpu);
void kws_crew_disband(struct kws_crew *crew);
void kws_call_manager(struct kws_crew *crew);
void kws_worker_retire(struct kws_worker *worker);

/* The workers that a crew keeps however long it is idle. */
static inline unsigned int kws_reserve(const struct kws_pool *pool)
{
	return READ_ONCE(pool->flags) & KWS_POOL_RECLAIM ? min(2U, READ_ONCE(pool->max_workers)) : 1;
}

/* How long a worker sleeps before it offers to retire. */
static inline long kws_idle_timeout(const struct kws_worker *worker)
{
	unsigned int nr_workers = READ_ONCE(worker->crew->nr_workers);

	if (READ_ONCE(worker->retired) || nr_workers <= kws_reserve(worker->pool))
		return MAX_SCHEDULE_TIMEOUT;
	return nr_workers > READ_ONCE(worker->pool->max_workers) ? 0 : 5 * HZ;
}

#endif /* KWS_SCHED_SPARE_H */
