// SPDX-License-Identifier: GPL-2.0
/* What the suites share. */

#include <linux/module.h>

#include "tests.h"

static unsigned int seed = 1;
module_param(seed, uint, 0);
MODULE_PARM_DESC(seed, "For the randomized tests");

void kws_test_seed(struct kunit *test, struct rnd_state *random)
{
	kunit_info(test, "seed %u\n", seed);
	prandom_seed_state(random, seed);
}

static void destroy_deque(void *deque)
{
	kws_deque_destroy(deque);
}

/* A deque that lasts as long as the test, with its indices at @start. */
struct kws_deque *kws_test_deque(struct kunit *test, unsigned long slots, unsigned long start)
{
	struct kws_deque *deque = kunit_kzalloc(test, sizeof(*deque), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, deque);
	KUNIT_ASSERT_EQ(test, kws_deque_init(deque, slots, NUMA_NO_NODE), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, destroy_deque, deque), 0);
	deque->top = start;
	deque->bottom = start;
	return deque;
}

MODULE_DESCRIPTION("KUnit tests of the queues of kws");
MODULE_LICENSE("GPL");
