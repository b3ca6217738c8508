/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_POOL_H
#define KWS_API_POOL_H

#include "../sched/sched.h"

void kws_crew_stats(struct kws_crew *crew, struct kws_stats *sum);

static inline unsigned long kws_shared_writes(struct kws_pool *pool, int cpu)
{
	/* That CPU may be counting. */
	return data_race(per_cpu_ptr(pool->cpu, cpu)->writes);
}

#endif /* KWS_API_POOL_H */
