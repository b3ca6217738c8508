// SPDX-License-Identifier: GPL-2.0
/* Callbacks may sleep: spares come, stay within their cap, and go. */

#include <linux/sched/signal.h>

#include "contracts.h"

static struct kws_pool *one_cpu_pool(unsigned int max_workers)
{
	return test_pool_with(&(struct kws_pool_attrs){ cpumask_of(0), 0, max_workers });
}

static int count_workers(void)
{
	struct task_struct *task;
	int count = 0;

	rcu_read_lock();
	for_each_process(task)
		count += strstarts(task->comm, "kws/") && strstr(task->comm, "-test");
	rcu_read_unlock();
	return count;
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

static void spares_are_capped_stand_down_and_retire(void)
{
	struct kws_work *crowd = test_alloc(500 * sizeof(*crowd));
	struct kws_pool *pool = one_cpu_pool(8);
	struct probe *sleepers[8], *ninth = probes_new(1);

	for (int i = 0; i < 8; i++)
		sleepers[i] = occupy(pool);
	kws_submit(pool, &ninth->work);
	msleep(200);
	CHECK(!atomic_read(&ninth->started));
	CHECK_EQ(count_workers(), 8);

	/* All eight wake up to a queue full of work, and only one may take it on. */
	atomic_set(&overlaps, 0);
	for (int i = 0; i < 500; i++) {
		kws_work_init(&crowd[i], crowd_run);
		kws_submit(pool, &crowd[i]);
	}
	for (int i = 0; i < 8; i++)
		probe_open(sleepers[i]);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&overlaps), 0);

	EVENTUALLY(count_workers() == 1);
	/* These remember workers that have gone. */
	for (int i = 0; i < 8; i++) {
		CHECK(!kws_flush(&sleepers[i]->work));
		kws_submit(pool, &sleepers[i]->work);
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

static void raising_the_cap_restores_the_reserve(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(0), KWS_POOL_RECLAIM, 1 };
	struct kws_pool *pool = test_pool_with(&attrs);

	EVENTUALLY(count_workers() == 1);
	attrs.max_workers = 2;
	CHECK_EQ(kws_pool_set_attrs(pool, &attrs), 0);
	CHECK_EQ(count_workers(), 2);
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
	CONTRACT_SPARES(spares_are_capped_stand_down_and_retire),
	CONTRACT_SPARES(raising_the_cap_starts_a_spare),
	CONTRACT(raising_the_cap_restores_the_reserve),
	CONTRACT_IN("quiet", long_loop_is_no_stall),
	CONTRACT_IN("misuse", stall_is_explained_once),
	{}
};
