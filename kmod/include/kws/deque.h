/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The owner's end of a Chase-Lev deque, with the orderings of Lê, Pop, Cohen and Zappa Nardelli
 * (PPoPP 2013). It is here to be inlined. Nothing here is API.
 *
 *                              | push, take, grow, shrink | steal
 *   push, take, grow, shrink   | never: one owner thread  | yes
 *   steal                      | yes                      | yes
 *
 * An interrupt on top of the owner is not the owner. Jobs sit at the indices [top, bottom), which
 * wrap around, so only their signed difference means anything.
 */
#ifndef KWS_DEQUE_H
#define KWS_DEQUE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/types.h>

struct kws_job;
struct kws_ring;

struct kws_deque {
	/* Written by the owner, read by thieves. */
	unsigned long bottom;
	struct kws_ring __rcu *ring;

	/* The owner's alone: its view of @ring, and the ring that it started with. */
	struct kws_job **slots;
	unsigned long mask;
	struct kws_ring *first;

	/* Only ever advanced, by cmpxchg(). */
	unsigned long top ____cacheline_aligned_in_smp;
};

/* Owner only. Returns false if the ring is full. */
static __always_inline bool kws_deque_push(struct kws_deque *deque, struct kws_job *job)
{
	unsigned long bottom = deque->bottom;

	/*
	 * The store to the slot depends on this test, so it cannot overtake the read of a thief
	 * that has freed the slot. Pairs with the cmpxchg() in kws_deque_claim(). See
	 * slot-reuse.litmus.
	 */
	if (unlikely(bottom - READ_ONCE(deque->top) > deque->mask))
		return false;
	WRITE_ONCE(deque->slots[bottom & deque->mask], job);
	/*
	 * Publish the job and its slot. Pairs with the acquire of bottom in kws_deque_peek(). See
	 * push-steal.litmus.
	 */
	smp_store_release(&deque->bottom, bottom + 1);
	return true;
}

/* Owner only. Returns the newest job, or NULL if there is none. */
static __always_inline struct kws_job *kws_deque_take(struct kws_deque *deque)
{
	unsigned long bottom = deque->bottom - 1;
	struct kws_job *job = NULL;
	unsigned long top;

	/*
	 * A release, because a thief may read this value of bottom instead of the one that a push
	 * released, and must still see the jobs below it. Pairs with kws_deque_peek(). See
	 * take-publishes.litmus.
	 */
	smp_store_release(&deque->bottom, bottom);
	/*
	 * Order the claim on bottom before the read of top. Pairs with kws_deque_peek(). See
	 * take-steal.litmus.
	 */
	smp_mb();
	top = READ_ONCE(deque->top);
	if (likely((long)(bottom - top) > 0))
		return deque->slots[bottom & deque->mask];

	/* Thieves may be after the last job, so the owner competes. See last-job.litmus. */
	if (bottom == top && cmpxchg_relaxed(&deque->top, top, top + 1) == top)
		job = deque->slots[bottom & deque->mask];
	WRITE_ONCE(deque->bottom, bottom + 1);
	return job;
}

/* Any context. An unordered snapshot, which is -1 in the middle of a take from an empty deque. */
static inline long kws_deque_size(const struct kws_deque *deque)
{
	return READ_ONCE(deque->bottom) - READ_ONCE(deque->top);
}

#endif /* KWS_DEQUE_H */
