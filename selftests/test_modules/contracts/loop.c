// SPDX-License-Identifier: GPL-2.0
/* Loops cover their range once, in pieces of the right shape, and stop at an error. */

#include <linux/math64.h>

#include "contracts.h"

#define LONGEST	5000
#define SLOTS	3

struct cover {
	u64 begin, end, grain;
	atomic_t seen[LONGEST], in_slot[SLOTS], pieces;
};

static int cover_body(u64 begin, u64 end, void *arg)
{
	struct cover *c = arg;
	u64 rest = 0;

	if (!CHECK(c->begin <= begin && begin < end && end <= c->end))
		return -ERANGE;
	if (c->grain) {
		div64_u64_rem(begin - c->begin, c->grain, &rest);
		CHECK(!rest && end - begin == min(c->grain, c->end - begin));
	}
	for (u64 i = begin; i < end; i++)
		atomic_inc(&c->seen[i - c->begin]);
	return 0;
}

static int cover_slot_body(u64 begin, u64 end, unsigned int slot, void *arg)
{
	struct cover *c = arg;
	int err;

	if (!CHECK(slot < SLOTS))
		return -ERANGE;
	CHECK_EQ(atomic_inc_return(&c->in_slot[slot]), 1);
	if (atomic_inc_return(&c->pieces) % 64 == 1)
		usleep_range(50, 100);
	err = cover_body(begin, end, arg);
	atomic_dec(&c->in_slot[slot]);
	return err;
}

static void cover_range(struct kws_pool *pool, struct cover *c, u64 begin, u64 end, u64 grain)
{
	struct kws_group group;
	struct kws_loop loop;

	memset(c, 0, sizeof(*c));
	c->begin = begin;
	c->end = end;
	c->grain = grain;
	CHECK_EQ(kws_for(pool, begin, end, grain, cover_body, c), 0);
	CHECK_EQ(kws_for_here(pool, begin, end, grain, cover_body, c), 0);
	CHECK_EQ(kws_for_slots(pool, begin, end, grain, SLOTS, cover_slot_body, c), 0);
	kws_group_init(&group, pool);
	kws_spawn_for(&group, &loop, begin, end, grain, cover_body, c);
	CHECK_EQ(kws_group_wait(&group), 0);
	for (u64 i = 0; i < LONGEST; i++)
		CHECK_EQ(atomic_read(&c->seen[i]), begin < end && i < end - begin ? 4 : 0);
}

static void every_index_once(void)
{
	static const u64 grains[] = { 0, 1, 7, LONGEST, U64_MAX };
	static const u64 ranges[][2] = {
		{ 0, 0 }, { 9, 3 }, { U64_MAX, U64_MAX }, { U64_MAX, 0 }, { 0, 1 }, { 5, 7 },
		{ 3, LONGEST }, { U64_MAX - 1, U64_MAX }, { U64_MAX - LONGEST, U64_MAX },
		{ S64_MAX - 100, S64_MAX + 100ULL },
	};
	struct cover *c = test_alloc(sizeof(*c));
	struct kws_pool *pool = test_pool();

	for (int r = 0; r < ARRAY_SIZE(ranges); r++)
		for (int g = 0; g < ARRAY_SIZE(grains); g++)
			cover_range(pool, c, ranges[r][0], ranges[r][1], grains[g]);
	CHECK_EQ(kws_for_slots(pool, 0, 1, 0, 0, cover_slot_body, c), -EINVAL);
}

static void whole_u64_range(void)
{
	struct kws_pool *pool = test_pool();
	atomic64_t sum = ATOMIC64_INIT(0);

	CHECK_EQ(kws_for(pool, 0, U64_MAX, BIT_ULL(56), add_length, &sum), 0);
	CHECK(atomic64_xchg(&sum, 0) == U64_MAX);
	CHECK_EQ(kws_for(pool, 0, U64_MAX, 0, add_length, &sum), 0);
	CHECK(atomic64_xchg(&sum, 0) == U64_MAX);
	CHECK_EQ(kws_for_here(pool, 0, U64_MAX, BIT_ULL(56), add_length, &sum), 0);
	CHECK(atomic64_xchg(&sum, 0) == U64_MAX);
	CHECK_EQ(kws_for_here(pool, 0, U64_MAX, 0, add_length, &sum), 0);
	CHECK(atomic64_read(&sum) == U64_MAX);
}

static int fail_soon(u64 begin, u64 end, void *calls)
{
	return atomic_inc_return(calls) == 100 ? -EILSEQ : 0;
}

static int fail_soon_in_slot(u64 begin, u64 end, unsigned int slot, void *calls)
{
	return fail_soon(begin, end, calls);
}

static void never_discard(struct kws_task *task)
{
	CHECK(false);
}

/* None of these would ever end otherwise. */
static void error_or_cancel_stops_a_loop(void)
{
	struct kws_pool *pool = test_pool();
	atomic_t calls = ATOMIC_INIT(0);
	struct kws_loop loops[2];
	struct kws_group group;

	CHECK_EQ(kws_for(pool, 0, U64_MAX, 1, fail_soon, &calls), -EILSEQ);
	atomic_set(&calls, 0);
	CHECK_EQ(kws_for_here(pool, 0, U64_MAX, 1, fail_soon, &calls), -EILSEQ);
	atomic_set(&calls, 0);
	CHECK_EQ(kws_for_slots(pool, 0, U64_MAX, 1, UINT_MAX, fail_soon_in_slot, &calls), -EILSEQ);

	kws_group_init(&group, pool);
	kws_group_set_discard(&group, never_discard);
	atomic_set(&calls, 100);
	kws_spawn_for(&group, &loops[0], 0, U64_MAX, 1, fail_soon, &calls);
	EVENTUALLY(atomic_read(&calls) > 200);
	kws_group_cancel(&group);
	kws_spawn_for(&group, &loops[1], 0, U64_MAX, 1, fail_soon, &calls);
	CHECK_EQ(kws_group_wait(&group), -ECANCELED);
}

/* A range, which only its neighbour on the right may extend. */
struct span {
	u64 begin, end;
};

static atomic_t spans, combines;

static void span_init(void *value, void *arg)
{
	*(struct span *)value = (struct span){};
	atomic_inc(&spans);
}

static void span_extend(struct span *span, u64 begin, u64 end, bool gaps)
{
	if (!span->end)
		span->begin = begin;
	else
		CHECK(gaps ? span->end <= begin : span->end == begin);
	span->end = end;
}

static int span_body(u64 begin, u64 end, void *value, void *fail)
{
	span_extend(value, begin, end, fail);
	/* Sleeping brings thieves in. */
	if (begin % 16 == 0)
		usleep_range(20, 40);
	return fail && begin <= 700 && end > 700 ? -EILSEQ : 0;
}

static void span_combine(void *left, void *right, void *fail)
{
	struct span *span = right;

	if (span->end)
		span_extend(left, span->begin, span->end, fail);
	atomic_inc(&combines);
}

static void reduction_keeps_the_order(void)
{
	struct kws_reducer reducer = { sizeof(struct span), span_init, span_body, span_combine };
	struct kws_pool *pool = test_pool();
	struct span span;

	atomic_set(&spans, 0);
	atomic_set(&combines, 0);
	for (int grain = 0; grain < 10; grain++) {
		CHECK_EQ(kws_reduce(pool, 1, 2000, grain, &reducer, &span, NULL), 0);
		CHECK(span.begin == 1 && span.end == 2000);
	}
	CHECK(atomic_read(&combines));
	CHECK_EQ(kws_reduce(pool, 1, 2000, 1, &reducer, &span, &span), -EILSEQ);
	CHECK_EQ(kws_reduce(pool, 5, 5, 0, &reducer, &span, NULL), 0);
	CHECK_EQ(span.end, 0);
	CHECK_EQ(atomic_read(&spans) - atomic_read(&combines), 12);
	reducer.size = KWS_REDUCE_MAX_SIZE + 1;
	CHECK_EQ(kws_reduce(pool, 0, 1, 0, &reducer, &span, NULL), -E2BIG);
}

static int meet_in_slot(u64 begin, u64 end, unsigned int slot, void *arrived)
{
	atomic_inc(arrived);
	EVENTUALLY(atomic_read(arrived) >= 7);
	return 0;
}

static void all_slots_get_used(void)
{
	atomic_t arrived = ATOMIC_INIT(0);

	CHECK_EQ(kws_for_slots(test_pool(), 0, 7, 1, 7, meet_in_slot, &arrived), 0);
}

const struct contract loop_contracts[] = {
	CONTRACT(every_index_once),
	CONTRACT(whole_u64_range),
	CONTRACT(error_or_cancel_stops_a_loop),
	CONTRACT(reduction_keeps_the_order),
	CONTRACT_SPARES(all_slots_get_used),
	{}
};
