/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_DRAIN_H
#define KWS_SCHED_DRAIN_H

#include "sched.h"

/*
 * Only those who have pinned a pool take jobs out of its queues. Every busy worker has. A drain
 * waits for the pins to go, so a pin also keeps the pool alive. Any context.
 */
static inline void kws_pool_pin(struct kws_pool *pool)
{
	kws_count_shared(pool, 1);
	/*
	 * Fully ordered: the pin precedes the taking. Pairs with kws_pool_quiet(). See
	 * drain.litmus.
	 */
	atomic64_add_return(BIT_ULL(32) + 1, &pool->active);
}

static inline unsigned int kws_pool_nr_pins(const struct kws_pool *pool)
{
	return lower_32_bits(atomic64_read(&pool->active));
}

void kws_pool_unpin(struct kws_pool *pool);
bool kws_pool_quiet(struct kws_pool *pool, bool count_parked);
bool kws_pool_drained(struct kws_pool *pool);

#endif /* KWS_SCHED_DRAIN_H */
