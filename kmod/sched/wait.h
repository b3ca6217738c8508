/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_WAIT_H
#define KWS_SCHED_WAIT_H

#include "callback.h"

static inline void kws_latch_init(struct kws_latch *latch)
{
	*latch = (struct kws_latch){};
}

static inline bool kws_latch_is_set(const struct kws_latch *latch)
{
	/*
	 * See what was written before the event. Pairs with the xchg() in kws_latch_set(). See
	 * join.litmus.
	 */
	return smp_load_acquire(&latch->state) == KWS_LATCH_SET;
}

void kws_latch_set(struct kws_latch *latch);
void kws_latch_wait(struct kws_latch *latch);
void kws_wait(struct kws_worker *worker, struct kws_job *scope, struct kws_latch *latch);

#endif /* KWS_SCHED_WAIT_H */
