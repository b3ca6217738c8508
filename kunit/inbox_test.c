// SPDX-License-Identifier: GPL-2.0
/* An inbox, with more jobs than one hold of its lock covers. */

#include "../kmod/sched/inbox.h"
#include "tests.h"

#define JOBS 1000

struct fixture {
	struct kws_inbox inbox;
	struct kws_job jobs[JOBS];
};

static void never_run(struct kws_job *job, struct kws_worker *worker)
{
}

static int fill(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);

	if (!f)
		return -ENOMEM;
	kws_inbox_init(&f->inbox);
	for (int i = 0; i < JOBS; i++) {
		f->jobs[i].run = never_run;
		KUNIT_EXPECT_EQ(test, kws_inbox_add(&f->inbox, &f->jobs[i]),
				i % KWS_STRIDE_JOBS == 0);
	}
	test->priv = f;
	return 0;
}

static struct kws_job *oldest(struct kws_inbox *inbox)
{
	return kws_inbox_take(inbox) ?: (kws_inbox_refill(inbox), kws_inbox_take(inbox));
}

static void oldest_comes_first(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_LE(test, JOBS - f->inbox.listed, KWS_STRIDE_JOBS);
	for (int i = 0; i < JOBS; i++) {
		KUNIT_ASSERT_EQ(test, kws_inbox_size(&f->inbox), JOBS - i);
		KUNIT_ASSERT_PTR_EQ(test, oldest(&f->inbox), &f->jobs[i]);
	}
	KUNIT_EXPECT_TRUE(test, kws_inbox_empty(&f->inbox));
	KUNIT_EXPECT_NULL(test, oldest(&f->inbox));
}

/* From the arrivals, the backlog and the front. */
static void any_job_can_be_removed(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_TRUE(test, kws_inbox_remove(&f->inbox, &f->jobs[JOBS - 1]));
	for (int i = 0; i < JOBS - 2; i += 2) {
		KUNIT_ASSERT_PTR_EQ(test, oldest(&f->inbox), &f->jobs[i]);
		KUNIT_EXPECT_FALSE(test, kws_inbox_remove(&f->inbox, &f->jobs[i]));
		kws_inbox_refill(&f->inbox);
		KUNIT_EXPECT_TRUE(test, kws_inbox_remove(&f->inbox, &f->jobs[i + 1]));
	}
	KUNIT_EXPECT_PTR_EQ(test, oldest(&f->inbox), &f->jobs[JOBS - 2]);
	KUNIT_EXPECT_TRUE(test, kws_inbox_empty(&f->inbox));
}

static void waiter_finds_only_descendants(struct kunit *test)
{
	struct kws_deque *deque = kws_test_deque(test, 2, 0);
	struct kws_job scope = {}, child = { .parent = &scope };
	struct kws_filter filter = { .scope = &scope, .children_only = true };
	struct fixture *f = test->priv;
	struct kws_inbox *inbox = &f->inbox;

	kws_inbox_refill(inbox);
	f->jobs[0].parent = &scope;
	f->jobs[JOBS - 257].parent = &child;
	KUNIT_EXPECT_NULL(test, kws_inbox_take_below(inbox, deque, &filter, JOBS - 1));
	KUNIT_EXPECT_PTR_EQ(test, kws_inbox_take_below(inbox, deque, &filter, JOBS), &f->jobs[0]);
	KUNIT_EXPECT_NULL(test, kws_inbox_take_below(inbox, deque, &filter, ULONG_MAX));
	filter.children_only = false;
	KUNIT_EXPECT_PTR_EQ(test, kws_inbox_take_below(inbox, deque, &filter, ULONG_MAX),
			    &f->jobs[JOBS - 257]);
	KUNIT_EXPECT_EQ(test, inbox->listed, JOBS - 2);

	/* More of them than the ring has room for. */
	for (int i = 1; i <= 5; i++)
		f->jobs[i].parent = &scope;
	KUNIT_EXPECT_NOT_NULL(test, kws_inbox_take_below(inbox, deque, &filter, ULONG_MAX));
	KUNIT_EXPECT_EQ(test, kws_deque_size(deque), 2);
	KUNIT_EXPECT_EQ(test, inbox->listed, JOBS - 5);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(oldest_comes_first),
	KUNIT_CASE(any_job_can_be_removed),
	KUNIT_CASE(waiter_finds_only_descendants),
	{}
};

static struct kunit_suite inbox_suite = { .name = "kws_inbox", .init = fill, .test_cases = cases };
kunit_test_suite(inbox_suite);
