// SPDX-License-Identifier: GPL-2.0
/* The deque from one thread, which plays owner and thief in a chosen order. */

#include "tests.h"

static const unsigned long starts[] = { 0, LONG_MAX - 2, ULONG_MAX - 2, ULONG_MAX };

static void describe_start(const unsigned long *start, char *text)
{
	snprintf(text, KUNIT_PARAM_DESC_SIZE, "from index %#lx", *start);
}
KUNIT_ARRAY_PARAM(start, starts, describe_start);

static struct kws_deque *ring_of_two(struct kunit *test)
{
	return kws_test_deque(test, 2, *(const unsigned long *)test->param_value);
}

static void bad_sizes_are_refused(struct kunit *test)
{
	static const unsigned long sizes[] = { 0, 1, 3, 6, 255, 2 * KWS_RING_MAX_SLOTS, ULONG_MAX };
	struct kws_deque deque;

	for (int i = 0; i < ARRAY_SIZE(sizes); i++)
		KUNIT_EXPECT_EQ(test, kws_deque_init(&deque, sizes[i], NUMA_NO_NODE), -EINVAL);
}

static void new_deque_is_empty(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	struct kws_job *job;

	KUNIT_EXPECT_EQ(test, take(deque), 0);
	rcu_read_lock();
	KUNIT_EXPECT_EQ(test, kws_deque_steal(deque, &job), KWS_STEAL_EMPTY);
	rcu_read_unlock();
	push(deque, 1);
	KUNIT_EXPECT_EQ(test, take(deque), 1);
	KUNIT_EXPECT_EQ(test, kws_deque_size(deque), 0);
}

static void full_ring_doubles_and_shrinks(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);

	push(deque, 1);
	push(deque, 2);
	KUNIT_EXPECT_FALSE(test, kws_deque_push(deque, as_job(3)));
	KUNIT_ASSERT_TRUE(test, kws_deque_grow(deque));
	KUNIT_EXPECT_EQ(test, deque->mask + 1 - kws_deque_size(deque), 2);
	push(deque, 3);
	KUNIT_EXPECT_EQ(test, steal(deque), 1);
	KUNIT_EXPECT_EQ(test, take(deque), 3);
	KUNIT_EXPECT_EQ(test, take(deque), 2);
	kws_deque_shrink(deque);
	KUNIT_EXPECT_EQ(test, deque->mask + 1 - kws_deque_size(deque), 2);
}

static void take_leaves_top_alone_until_the_last(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	unsigned long top = deque->top;

	push(deque, 1);
	push(deque, 2);
	KUNIT_EXPECT_EQ(test, take(deque), 2);
	KUNIT_EXPECT_EQ(test, deque->top, top);
	KUNIT_EXPECT_EQ(test, take(deque), 1);
	KUNIT_EXPECT_EQ(test, deque->top, top + 1);
}

/* CVE-2021-32810 in crossbeam: the owner grows, takes and pushes while a thief is before its CAS. */
static void paused_thief_loses_to_the_owner(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	struct kws_job *job;
	unsigned long top;

	push(deque, 1);
	push(deque, 2);
	rcu_read_lock();
	KUNIT_EXPECT_TRUE(test, kws_deque_peek(deque, &top, &job));
	push(deque, 3);
	for (int i = 3; i; i--)
		KUNIT_EXPECT_EQ(test, take(deque), i);
	push(deque, 4);
	KUNIT_EXPECT_FALSE(test, kws_deque_claim(deque, top));
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, steal(deque), 4);
	KUNIT_EXPECT_EQ(test, take(deque), 0);
}

static void paused_thief_wins_across_growth(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	struct kws_job *job;
	unsigned long top;

	push(deque, 1);
	push(deque, 2);
	rcu_read_lock();
	KUNIT_EXPECT_TRUE(test, kws_deque_peek(deque, &top, &job));
	push(deque, 3);
	KUNIT_EXPECT_EQ(test, take(deque), 3);
	KUNIT_EXPECT_EQ(test, take(deque), 2);
	push(deque, 4);
	KUNIT_EXPECT_TRUE(test, kws_deque_claim(deque, top));
	rcu_read_unlock();
	KUNIT_EXPECT_PTR_EQ(test, job, as_job(1));
	KUNIT_EXPECT_EQ(test, take(deque), 4);
	KUNIT_EXPECT_EQ(test, take(deque), 0);
}

static void lapped_thief_keeps_the_old_job(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	struct kws_job *job;
	unsigned long top;

	push(deque, 1);
	rcu_read_lock();
	KUNIT_EXPECT_TRUE(test, kws_deque_peek(deque, &top, &job));
	KUNIT_EXPECT_TRUE(test, kws_deque_claim(deque, top));
	push(deque, 2);
	push(deque, 3);
	rcu_read_unlock();
	KUNIT_EXPECT_EQ(test, deque->mask, 1);
	KUNIT_EXPECT_PTR_EQ(test, job, as_job(1));
	KUNIT_EXPECT_EQ(test, steal(deque), 2);
}

/* KASAN is the second judge here. */
static void retired_ring_outlives_its_readers(struct kunit *test)
{
	struct kws_deque *deque = ring_of_two(test);
	unsigned long top = deque->top;
	struct kws_ring *ring;

	for (int i = 1; i <= 4; i++)
		push(deque, i);
	rcu_read_lock();
	ring = rcu_dereference(deque->ring);
	for (int i = 5; i <= 40; i++)
		push(deque, i);
	KUNIT_EXPECT_PTR_NE(test, ring, rcu_dereference(deque->ring));
	KUNIT_EXPECT_PTR_EQ(test, ring->slots[top & ring->mask], as_job(1));
	rcu_read_unlock();
}

static void agrees_with_an_array(struct kunit *test)
{
	enum { STEPS = 20000 };
	unsigned long *model = kunit_kcalloc(test, STEPS, sizeof(*model), GFP_KERNEL);
	struct kws_deque *deque = ring_of_two(test);
	unsigned int oldest = 0, end = 0, bias = 0;
	struct rnd_state random;

	KUNIT_ASSERT_NOT_NULL(test, model);
	kws_test_seed(test, &random);
	for (unsigned long step = 1; step <= STEPS; step++) {
		u32 roll = prandom_u32_state(&random);

		/* Phases of filling and of emptying. */
		if (step % 200 == 1)
			bias = 20 + (roll >> 16) % 50;
		if (roll % 100 < bias) {
			push(deque, step);
			model[end++] = step;
		} else if (roll & BIT(30)) {
			KUNIT_ASSERT_EQ(test, take(deque), oldest < end ? model[--end] : 0);
		} else {
			KUNIT_ASSERT_EQ(test, steal(deque), oldest < end ? model[oldest++] : 0);
		}
		KUNIT_ASSERT_EQ(test, kws_deque_size(deque), end - oldest);
		if (oldest == end)
			kws_deque_shrink(deque);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(bad_sizes_are_refused),
	KUNIT_CASE_PARAM(new_deque_is_empty, start_gen_params),
	KUNIT_CASE_PARAM(full_ring_doubles_and_shrinks, start_gen_params),
	KUNIT_CASE_PARAM(take_leaves_top_alone_until_the_last, start_gen_params),
	KUNIT_CASE_PARAM(paused_thief_loses_to_the_owner, start_gen_params),
	KUNIT_CASE_PARAM(paused_thief_wins_across_growth, start_gen_params),
	KUNIT_CASE_PARAM(lapped_thief_keeps_the_old_job, start_gen_params),
	KUNIT_CASE_PARAM(retired_ring_outlives_its_readers, start_gen_params),
	KUNIT_CASE_PARAM(agrees_with_an_array, start_gen_params),
	{}
};

static struct kunit_suite deque_suite = { .name = "kws_deque", .test_cases = cases };
kunit_test_suite(deque_suite);
