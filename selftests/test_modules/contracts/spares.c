// SPDX-License-Identifier: GPL-2.0
/* Callbacks may sleep: spares come, stay within their cap, and go. */

#include "contracts.h"

static struct kws_pool *one_cpu_pool(unsigned int max_workers)
{
	return test_pool_with(&(struct kws_pool_attrs){ cpumask_of(0), 0, max_workers });
}

static void submit_then_sleep(void *pool)
{
	struct probe *child = probes_new(1);

	kws_submit(pool, &child->work);
	EVENTUALLY(atomic_read(&child->finished));
}

static void child_of_a_sleeping_callback_runs(void)
{
	struct kws_pool *pool = one_cpu_pool(0);

	for (int i = 0; i < 50; i++)
		call_on_worker(pool, submit_then_sleep, pool);
}

static void flush_a_later_item(void *pool)
{
	struct probe *later = probes_new(1);

	kws_submit(pool, &later->work);
	kws_flush(&later->work);
	CHECK_EQ(atomic_read(&later->finished), 1);
}

static void flush_on_a_worker_counts_as_blocked(void)
{
	struct kws_pool *pool = one_cpu_pool(2);

	call_on_worker(pool, flush_a_later_item, pool);
}

static atomic_t inside, overlaps;

static void crowd_run(struct kws_work *work)
{
	if (atomic_inc_return(&inside) > 1)
		atomic_inc(&overlaps);
	udelay(200);
	cond_resched();
	atomic_dec(&inside);
}

/* Without the watchdog, to which a guest that its host has paused looks like a long callback. */
static void spares_stand_down(void)
{
	struct kws_work *crowd = test_alloc(500 * sizeof(*crowd));
	struct kws_pool *pool = one_cpu_pool(8);
	struct probe *blockers[8];

	for (int i = 0; i < 8; i++)
		blockers[i] = occupy(pool);

	/* All eight wake up to a queue full of work, and only one may take it on. */
	atomic_set(&overlaps, 0);
	for (int i = 0; i < 500; i++) {
		kws_work_init(&crowd[i], crowd_run);
		kws_submit(pool, &crowd[i]);
	}
	for (int i = 0; i < 8; i++)
		probe_open(blockers[i]);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&overlaps), 0);
}

static void spares_are_capped_and_retire(void)
{
	struct kws_pool *pool = one_cpu_pool(8);
	struct probe *blockers[8], *ninth = probes_new(1);

	for (int i = 0; i < 8; i++)
		blockers[i] = occupy(pool);
	kws_submit(pool, &ninth->work);
	msleep(200);
	CHECK(!atomic_read(&ninth->started));
	CHECK_EQ(count_test_workers(), 8);

	for (int i = 0; i < 8; i++)
		probe_open(blockers[i]);
	EVENTUALLY(count_test_workers() == 1);
	/* These remember workers that have gone. */
	for (int i = 0; i < 8; i++) {
		CHECK(!kws_flush(&blockers[i]->work));
		kws_submit(pool, &blockers[i]->work);
	}
}

static void raising_the_cap_starts_a_spare(void)
{
	struct kws_pool *pool = one_cpu_pool(1);
	struct probe *blocker = occupy(pool), *next = probes_new(1);

	kws_submit(pool, &next->work);
	msleep(50);
	CHECK_EQ(kws_pool_set_attrs(pool, &(struct kws_pool_attrs){ cpumask_of(0), 0, 2 }), 0);
	EVENTUALLY(atomic_read(&next->finished));
	probe_open(blocker);
}

static struct sleepers {
	struct kws_pool *pool;
	struct kws_work works[20];
	struct completion crowded;
	atomic_t inside, runs;
	bool check;
} sleepers;

static void sleep_and_return(struct kws_work *work)
{
	int inside = atomic_inc_return(&sleepers.inside);

	if (READ_ONCE(sleepers.check))
		CHECK_LE(inside, 3);
	wait_for_completion(&sleepers.crowded);
	/* Workers that wake at the same time would stand down whatever the limit. */
	msleep(20 + 7 * (work - sleepers.works));
	atomic_dec(&sleepers.inside);
	atomic_inc(&sleepers.runs);
	kws_submit(sleepers.pool, work);
}

static void lowered_cap_holds_as_callbacks_return(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(0), 0, 3 };
	int runs;

	sleepers = (struct sleepers){ one_cpu_pool(0) };
	init_completion(&sleepers.crowded);
	for (int i = 0; i < 20; i++) {
		kws_work_init(&sleepers.works[i], sleep_and_return);
		kws_submit(sleepers.pool, &sleepers.works[i]);
	}
	EVENTUALLY(atomic_read(&sleepers.inside) == 20);
	complete_all(&sleepers.crowded);
	CHECK_EQ(kws_pool_set_attrs(sleepers.pool, &attrs), 0);
	/* Each has returned from the run that it may have been in. */
	for (int i = 0; i < 20; i++)
		kws_flush(&sleepers.works[i]);
	WRITE_ONCE(sleepers.check, true);
	runs = atomic_read(&sleepers.runs);
	EVENTUALLY(atomic_read(&sleepers.runs) > runs + 40 && count_test_workers() <= 3);
	for (int i = 0; i < 20; i++)
		kws_cancel_sync(&sleepers.works[i]);
}

static void raising_the_cap_restores_the_reserve(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(0), KWS_POOL_RECLAIM, 1 };
	struct kws_pool *pool = test_pool_with(&attrs);

	EVENTUALLY(count_test_workers() == 1);
	attrs.max_workers = 2;
	CHECK_EQ(kws_pool_set_attrs(pool, &attrs), 0);
	CHECK_EQ(count_test_workers(), 2);
}

static void stall_is_explained_once(void)
{
	struct kws_pool *pool = one_cpu_pool(1);
	struct probe *blocker = occupy(pool);

	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "1"), 0);
	EXPECT_LOG("pool test has work and made no progress");
	EXPECT_LOG("of CPU 0 is blocked in probe_run");
	kws_submit(pool, &probes_new(1)->work);
	msleep(3500);
	probe_open(blocker);
	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "30"), 0);
}

static void sleep_and_requeue(struct kws_work *work)
{
	kws_submit(sleepers.pool, work);
	msleep(100);
}

static void endless_drain_names_who_resubmits(void)
{
	struct thread *drainer;
	struct kws_work work;

	sleepers.pool = one_cpu_pool(1);
	kws_work_init(&work, sleep_and_requeue);
	kws_submit(sleepers.pool, &work);
	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "2"), 0);
	EXPECT_LOG("has been draining pool test for");
	EXPECT_LOG("in sleep_and_requeue");
	drainer = thread_start(drain_pool, sleepers.pool);
	msleep(3500);
	kws_cancel_sync(&work);
	thread_join(drainer);
	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "30"), 0);
}

static int until_deadline(u64 begin, u64 end, void *deadline)
{
	udelay(100);
	return time_after(jiffies, *(unsigned long *)deadline) ? -ETIME : 0;
}

/* Half of its range is queued all the while. A report would fail the run. */
static void long_loop_is_no_stall(void)
{
	unsigned long deadline = jiffies + 3 * HZ;

	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "2"), 0);
	CHECK_EQ(kws_for(one_cpu_pool(1), 0, U64_MAX, 1, until_deadline, &deadline), -ETIME);
	CHECK_EQ(write_file("/sys/module/kws/parameters/stall_seconds", "30"), 0);
}

const struct contract spare_contracts[] = {
	CONTRACT_SPARES(child_of_a_sleeping_callback_runs),
	CONTRACT(flush_on_a_worker_counts_as_blocked),
	CONTRACT_IN(IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? "bare" : "none", spares_stand_down),
	CONTRACT_SPARES(spares_are_capped_and_retire),
	CONTRACT_SPARES(raising_the_cap_starts_a_spare),
	CONTRACT_SPARES(lowered_cap_holds_as_callbacks_return),
	CONTRACT(raising_the_cap_restores_the_reserve),
	CONTRACT_IN("quiet shell", long_loop_is_no_stall),
	CONTRACT_IN("misuse", stall_is_explained_once),
	CONTRACT_IN("misuse", endless_drain_names_who_resubmits),
	{}
};
