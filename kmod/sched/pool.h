/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_POOL_H
#define KWS_SCHED_POOL_H

#include <linux/notifier.h>

#include "sched.h"

extern struct mutex kws_pools_lock;
extern struct list_head kws_pools;	/* kws_pools_lock, which comes before pool->mutex */

/* Called with the pool as its data, and no lock held. Only KWS_POOL_MADE may fail. */
enum { KWS_POOL_MADE, KWS_POOL_GOING };
extern struct blocking_notifier_head kws_pool_events;

int kws_pool_change(struct kws_pool *pool, const struct kws_pool_attrs *given);
void kws_pools_exit(void);

#endif /* KWS_SCHED_POOL_H */
