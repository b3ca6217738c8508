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

#endif /* KWS_SCHED_PLACE_H */
