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
 * Returns the oldest job of an inbox of the worker's pool, or NULL. It takes only one: if a worker
 * took several and blocked in the first, newer jobs from the inbox would overtake the rest.
 */
static __always_inline struct kws_job *kws_collect(struct kws_worker *worker,
						   struct kws_inbox *inbox)
{
	struct kws_job *job = kws_inbox_take(inbox);

	return likely(job) || kws_inbox_empty(inbox) ? job : kws_collect_slow(worker, inbox);
}

#endif /* KWS_SCHED_STEAL_H */
