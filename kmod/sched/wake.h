/* SPDX-License-Identifier: GPL-2.0 */
/* Sleeping and waking. docs/architecture.md argues why no wake-up is lost. */
#ifndef KWS_SCHED_WAKE_H
#define KWS_SCHED_WAKE_H

#include "sched.h"

bool kws_has_work(struct kws_pool *pool);
void kws_wake(struct kws_pool *pool, struct kws_crew *first);
bool kws_wake_crew(struct kws_crew *crew);
void kws_recheck(struct kws_pool *pool, struct kws_crew *first);
void kws_crew_update(struct kws_crew *crew);

bool kws_search_begin(struct kws_worker *worker);
void kws_search_end(struct kws_worker *worker);
void kws_enter_idle(struct kws_worker *worker);

/* Call after making a job visible in a deque or an inbox. Any context; the pool must stay alive. */
static __always_inline void kws_notify(struct kws_pool *pool)
{
	/*
	 * Order the job before the read of demand. Pairs with kws_recheck(). See sleep-wake.litmus.
	 */
	smp_mb();
	if (unlikely(atomic_read(&pool->demand) > 0))
		kws_wake(pool, NULL);
}

#endif /* KWS_SCHED_WAKE_H */
