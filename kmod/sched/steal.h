/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_STEAL_H
#define KWS_SCHED_STEAL_H

#include "crew.h"

struct kws_job *kws_collect_slow(struct kws_worker *worker, struct kws_inbox *inbox);
struct kws_job *kws_steal_from(struct kws_worker *worker, struct kws_worker *victim);
struct kws_job *kws_take_oldest(struct kws_worker *worker);
struct kws_job *kws_steal_deques(struct kws_worker *worker, struct kws_crew *crew);
struct kws_job *kws_steal_crew(struct kws_worker *worker, struct kws_crew *crew);
struct kws_job *kws_search(struct kws_worker *worker, unsigned int jobs);
bool kws_may_spin(void);

/*
 * Returns the oldest job of an inbox of the worker's pool, or NULL. One at a time, so that no job
 * overtakes an older one that lies with a worker who has blocked.
 */
static __always_inline struct kws_job *kws_collect(struct kws_worker *worker,
						   struct kws_inbox *inbox)
{
	struct kws_job *job = kws_inbox_take(inbox);

	return likely(job) || kws_inbox_empty(inbox) ? job : kws_collect_slow(worker, inbox);
}

#endif /* KWS_SCHED_STEAL_H */
