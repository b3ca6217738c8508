/* SPDX-License-Identifier: GPL-2.0 */
/* The thieves' end of the deque, and its rings. <kws/deque.h> says what may run together. */
#ifndef KWS_SCHED_DEQUE_H
#define KWS_SCHED_DEQUE_H

#include <kws/deque.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#define KWS_RING_MAX_SLOTS	(KMALLOC_MAX_SIZE / sizeof(struct kws_job *))

/* Constant once published, but for the slots, which the owner writes. Freed through RCU. */
struct kws_ring {
	struct kws_job **slots;
	unsigned long mask;
	struct rcu_head rcu;
};

enum kws_steal {
	KWS_STEAL_OK,
	KWS_STEAL_EMPTY,
	KWS_STEAL_LOST,		/* another took that job; there may be more */
};

bool kws_deque_valid_size(unsigned long slots);
int kws_deque_init(struct kws_deque *deque, unsigned long slots, int node);
void kws_deque_destroy(struct kws_deque *deque);
bool kws_deque_grow(struct kws_deque *deque);
void kws_deque_shrink(struct kws_deque *deque);

/*
 * The first half of a steal, under rcu_read_lock(). The job may be gone already: it must not be
 * dereferenced unless kws_deque_claim() succeeds.
 */
static inline bool kws_deque_peek(struct kws_deque *deque, unsigned long *top,
				  struct kws_job **job)
{
	struct kws_ring *ring;

	*top = READ_ONCE(deque->top);
	/*
	 * Order the read of top before that of bottom. Pairs with kws_deque_take(). See
	 * take-steal.litmus.
	 */
	smp_mb();
	/*
	 * Pairs with the releases of bottom in kws_deque_push() and kws_deque_take(). See
	 * push-steal.litmus.
	 */
	if ((long)(smp_load_acquire(&deque->bottom) - *top) <= 0)
		return false;
	/* Pairs with kws_deque_set_ring(). See growth.litmus. */
	ring = rcu_dereference_check(deque->ring, rcu_read_lock_sched_held());
	*job = READ_ONCE(ring->slots[*top & ring->mask]);
	return true;
}

/* The second half. From here on the owner may reuse the slot. */
static inline bool kws_deque_claim(struct kws_deque *deque, unsigned long top)
{
	/*
	 * Keeps the read of the slot before the claim. Pairs with kws_deque_push(). See
	 * slot-reuse.litmus.
	 */
	return cmpxchg(&deque->top, top, top + 1) == top;
}

/* Takes the oldest job. Any thread, the owner too, under rcu_read_lock(). */
static inline enum kws_steal kws_deque_steal(struct kws_deque *deque, struct kws_job **job)
{
	unsigned long top;

	if (!kws_deque_peek(deque, &top, job))
		return KWS_STEAL_EMPTY;
	return kws_deque_claim(deque, top) ? KWS_STEAL_OK : KWS_STEAL_LOST;
}

#endif /* KWS_SCHED_DEQUE_H */
