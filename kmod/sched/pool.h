/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_POOL_H
#define KWS_SCHED_POOL_H

#include "sched.h"

extern struct mutex kws_pools_lock;
extern struct list_head kws_pools;	/* kws_pools_lock, which comes before pool->mutex */

int kws_sched_init(void);
void kws_sched_exit(void);

#endif /* KWS_SCHED_POOL_H */
