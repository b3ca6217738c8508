// SPDX-License-Identifier: GPL-2.0
/* The rings of a deque: making, doubling and retiring them. */

#include <linux/log2.h>
#include <linux/topology.h>

#include "export.h"
#include "deque.h"

static struct kws_ring *kws_ring_alloc(unsigned long slots, gfp_t gfp, int node)
{
	struct kws_ring *ring = kmalloc_node(sizeof(*ring), gfp, node);

	if (!ring)
		return NULL;
	/* A separate allocation: with the header, 2^n slots would need the next kmalloc size. */
	ring->slots = kmalloc_array_node(slots, sizeof(*ring->slots), gfp, node);
	if (!ring->slots) {
		kfree(ring);
		return NULL;
	}
	ring->mask = slots - 1;
	return ring;
}

static void kws_ring_free(struct rcu_head *rcu)
{
	struct kws_ring *ring = container_of(rcu, struct kws_ring, rcu);

	kfree(ring->slots);
	kfree(ring);
}

static void kws_deque_set_ring(struct kws_deque *deque, struct kws_ring *ring)
{
	/* Publishes the copied slots. Pairs with kws_deque_peek(). See growth.litmus. */
	struct kws_ring *old = rcu_replace_pointer(deque->ring, ring, true);

	deque->slots = ring->slots;
	deque->mask = ring->mask;
	/* A thief may still be reading it. See retire.litmus. */
	if (old && old != deque->first)
		call_rcu(&old->rcu, kws_ring_free);
}

bool kws_deque_valid_size(unsigned long slots)
{
	return slots >= 2 && slots <= KWS_RING_MAX_SLOTS && is_power_of_2(slots);
}

/* Sleeps. Returns 0, -ENOMEM, or -EINVAL for a size that is not a power of two from 2 up. */
int kws_deque_init(struct kws_deque *deque, unsigned long slots, int node)
{
	if (!kws_deque_valid_size(slots))
		return -EINVAL;
	*deque = (struct kws_deque){ .first = kws_ring_alloc(slots, GFP_KERNEL, node) };
	if (!deque->first)
		return -ENOMEM;
	kws_deque_set_ring(deque, deque->first);
	return 0;
}
KWS_EXPORT_FOR_KUNIT(kws_deque_init);

/* Once the owner has gone. Thieves that are still looking find the deque empty. */
void kws_deque_destroy(struct kws_deque *deque)
{
	kws_deque_shrink(deque);
	call_rcu(&deque->first->rcu, kws_ring_free);
}
KWS_EXPORT_FOR_KUNIT(kws_deque_destroy);

/* Owner only, and preemptible: on PREEMPT_RT the allocator takes sleeping locks. */
bool kws_deque_grow(struct kws_deque *deque)
{
	unsigned long slots = 2 * (deque->mask + 1);
	struct kws_ring *ring;
	unsigned long i;

	if (slots > KWS_RING_MAX_SLOTS)
		return false;
	ring = kws_ring_alloc(slots, GFP_NOWAIT | __GFP_NOWARN | __GFP_NOMEMALLOC, numa_node_id());
	if (!ring)
		return false;
	/* A job keeps its index, so a thief finds the same one in either ring. */
	for (i = READ_ONCE(deque->top); i != deque->bottom; i++)
		ring->slots[i & ring->mask] = deque->slots[i & deque->mask];
	kws_deque_set_ring(deque, ring);
	return true;
}
KWS_EXPORT_FOR_KUNIT(kws_deque_grow);

/*
 * Owner only, on an empty deque. The first ring is reused without a grace period. A slow thief that
 * still has it from before the growth may read a slot that the owner has refilled. But top has
 * passed that thief's index, so its claim fails.
 */
void kws_deque_shrink(struct kws_deque *deque)
{
	if (deque->slots != deque->first->slots)
		kws_deque_set_ring(deque, deque->first);
}
KWS_EXPORT_FOR_KUNIT(kws_deque_shrink);
