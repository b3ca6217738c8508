// SPDX-License-Identifier: GPL-2.0
/* An owner and three thieves on real threads: every job comes out exactly once. */

#include <linux/delay.h>
#include <linux/kthread.h>

#include "tests.h"

#define JOBS	100000
#define THIEVES	3

struct race {
	struct kws_deque *deque;
	atomic_t *seen;		/* by job */
	atomic_t stolen;
};

static int thief(void *data)
{
	struct race *race = data;

	while (!kthread_should_stop()) {
		unsigned long job = steal(race->deque);

		if (job && job <= JOBS) {
			atomic_inc(&race->seen[job]);
			atomic_inc(&race->stolen);
		}
		cond_resched();
	}
	return 0;
}

static void race_in_bursts(struct kunit *test, unsigned int longest)
{
	struct race race = { .deque = kws_test_deque(test, 2, ULONG_MAX - JOBS / 8) };
	struct task_struct *thieves[THIEVES];
	unsigned long next = 1, job;
	struct rnd_state random;
	int i;

	race.seen = kunit_kcalloc(test, JOBS + 1, sizeof(*race.seen), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, race.seen);
	kws_test_seed(test, &random);
	for (i = 0; i < THIEVES; i++)
		thieves[i] = kthread_run(thief, &race, "kws_thief");

	push(race.deque, next++);
	while (!atomic_read(&race.stolen))
		schedule_timeout_uninterruptible(1);
	while (next <= JOBS) {
		for (i = prandom_u32_state(&random) % longest; i >= 0 && next <= JOBS; i--)
			push(race.deque, next++);
		/* Long enough, now and then, for a thief to get as far as its CAS. */
		ndelay(prandom_u32_state(&random) % 4000);
		while ((job = take(race.deque)))
			atomic_inc(&race.seen[job]);
		kws_deque_shrink(race.deque);
		cond_resched();
	}

	for (i = 0; i < THIEVES; i++)
		KUNIT_EXPECT_TRUE(test, !IS_ERR(thieves[i]) && kthread_stop(thieves[i]) <= 0);
	kunit_info(test, "%d of %d were stolen\n", atomic_read(&race.stolen), JOBS);
	for (job = 1; job <= JOBS; job++)
		KUNIT_ASSERT_EQ_MSG(test, atomic_read(&race.seen[job]), 1, "job %lu", job);
}

static void fight_for_the_last_jobs(struct kunit *test)
{
	race_in_bursts(test, 2);
}

static void steal_during_growth(struct kunit *test)
{
	race_in_bursts(test, 100);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(fight_for_the_last_jobs),
	KUNIT_CASE_SLOW(steal_during_growth),
	{}
};

static struct kunit_suite race_suite = { .name = "kws_deque_race", .test_cases = cases };
kunit_test_suite(race_suite);
