/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_WATCHDOG_H
#define KWS_SCHED_WATCHDOG_H

#include "sched.h"

void kws_watchdog_init(struct kws_pool *pool);
void kws_watchdog_arm(struct kws_pool *pool);

static inline bool kws_demand_watched(int demand)
{
	return demand < KWS_DEMAND_UNWATCHED / 2;
}

/* A job has been queued. Any context, with preemption off. */
static inline void kws_watchdog_start(struct kws_pool *pool)
{
	if (!kws_demand_watched(atomic_read(&pool->demand)))
		kws_watchdog_arm(pool);
}

#endif /* KWS_SCHED_WATCHDOG_H */
