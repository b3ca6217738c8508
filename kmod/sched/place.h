/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_PLACE_H
#define KWS_SCHED_PLACE_H

#include "sched.h"

int kws_place_init(void);
void kws_place_exit(void);

int kws_place_start(struct kws_pool *pool, const struct kws_pool_attrs *attrs);
int kws_place_change(struct kws_pool *pool, const struct kws_pool_attrs *attrs);
void kws_place_stop(struct kws_pool *pool);
void kws_place_worker(struct kws_worker *worker);
void kws_place_return(struct kws_worker *worker);

/* On the worker's own thread, between jobs. */
static inline void kws_place_check(struct kws_worker *worker)
{
	/* A stale count only costs a needless call, or waits for the next check. */
	if (unlikely(data_race(current->nr_cpus_allowed) != READ_ONCE(worker->nr_cpus)))
		kws_place_return(worker);
}

#endif /* KWS_SCHED_PLACE_H */
