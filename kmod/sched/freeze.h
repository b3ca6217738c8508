/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_FREEZE_H
#define KWS_SCHED_FREEZE_H

#include "sched.h"

int kws_freezer_init(void);
void kws_freezer_exit(void);
void kws_freezer_add(struct kws_pool *pool);
void kws_freezer_remove(struct kws_pool *pool);
void kws_park(struct kws_pool *pool, struct kws_job *job);

/* A root calls this before it starts. If true, it has been put aside and will be run again. */
static __always_inline bool kws_park_if_frozen(struct kws_worker *worker, struct kws_job *job)
{
	if (likely(!READ_ONCE(worker->pool->frozen)))
		return false;
	kws_park(worker->pool, job);
	return true;
}

#endif /* KWS_SCHED_FREEZE_H */
