// SPDX-License-Identifier: GPL-2.0
/* When the system takes things away: the freezer, and memory. */

#include <linux/freezer.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/suspend.h>

#include "../../../bench/workloads/famine.h"
#include "contracts.h"

#ifdef CONFIG_SUSPEND

static struct winter {
	struct kws_pool *pool;
	struct kws_work ticker, tree;
	struct kws_stream stream;
	struct kws_stream_item item;
	struct kws_group group;
	struct probe *late;
	atomic_t ticks, leaves;
	bool watched, stop;
} winter;

static void tick(struct kws_work *work)
{
	atomic_inc(&winter.ticks);
	usleep_range(500, 1000);
	if (!READ_ONCE(winter.stop))
		kws_submit(winter.pool, work);
}

static int slow_leaf(u64 begin, u64 end, void *arg)
{
	msleep(20);
	atomic_inc(&winter.leaves);
	return 0;
}

/* Has all of its loop still to do when the pool has stopped starting roots. */
static void grow_tree(struct kws_work *work)
{
	int ticks;

	EVENTUALLY(static_branch_unlikely(&freezer_active));
	do {
		ticks = atomic_read(&winter.ticks);
		msleep(500);
	} while (atomic_read(&winter.ticks) != ticks);
	kws_for(winter.pool, 0, 20, 1, slow_leaf, NULL);
}

static void tick_item(struct kws_stream_item *item)
{
	atomic_inc(&winter.ticks);
}

static void tick_group(struct kws_group *group, int err)
{
	atomic_inc(&winter.ticks);
}

/* The freezer waits for this thread, and so keeps the others frozen until it is done. */
static long watch_the_winter(void *arg)
{
	struct kws_pool *newborn;
	int ticks;

	set_freezable();
	WRITE_ONCE(winter.watched, true);
	EVENTUALLY(atomic_read(&winter.leaves) == 20);
	msleep(100);
	ticks = atomic_read(&winter.ticks);
	kws_submit(winter.pool, &winter.late[0].work);
	kws_submit(winter.pool, &winter.late[1].work);
	kws_stream_submit(&winter.stream, &winter.item);
	kws_group_then(&winter.group, tick_group);
	newborn = kws_pool_create("newborn", &(struct kws_pool_attrs){ NULL, KWS_POOL_FREEZABLE });
	kws_submit(newborn, &winter.late[2].work);
	msleep(500);
	CHECK(kws_cancel_sync(&winter.late[1].work));
	CHECK(kws_cancel(&winter.late[2].work));
	kws_pool_destroy(newborn);
	CHECK_EQ(atomic_read(&winter.ticks), ticks);
	CHECK_EQ(atomic_read(&winter.late[0].started), 0);
	current->flags |= PF_NOFREEZE;
	return ticks;
}

static void freezing_stops_roots_and_lets_trees_finish(void)
{
	struct thread *watcher;
	int ticks;

	winter = (struct winter){
		.pool = test_pool_with(&(struct kws_pool_attrs){ .flags = KWS_POOL_FREEZABLE }),
		.late = probes_new(3),
	};
	kws_work_init(&winter.ticker, tick);
	kws_work_init(&winter.tree, grow_tree);
	kws_stream_init(&winter.stream, winter.pool, 1, tick_item, tick_item);
	kws_group_init(&winter.group, winter.pool);
	kws_submit(winter.pool, &winter.ticker);
	kws_submit(winter.pool, &winter.tree);
	watcher = thread_start(watch_the_winter, NULL);
	EVENTUALLY(READ_ONCE(winter.watched));

	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	ticks = thread_join(watcher);
	EVENTUALLY(atomic_read(&winter.ticks) > ticks + 10);
	WRITE_ONCE(winter.stop, true);
	kws_pool_drain(winter.pool);
	CHECK_EQ(atomic_read(&winter.late[0].finished), 1);
	CHECK_EQ(atomic_read(&winter.late[1].finished), 0);
}

static void stuck_item_is_named_when_a_suspend_fails(void)
{
	struct kws_pool_attrs attrs = { .flags = KWS_POOL_FREEZABLE };
	struct kws_pool *pool = test_pool_with(&attrs);
	struct probe *blocker = occupy(pool);

	CHECK(!write_file("/sys/power/pm_test", "freezer") &&
	      !write_file("/sys/power/pm_freeze_timeout", "3000"));
	ALLOW_LOG("Freezing ");
	/* The end of the kernel's line about restarting tasks, where the report has cut it. */
	ALLOW_LOG("done.");
	EXPECT_LOG("pool test did not freeze");
	EXPECT_LOG("is blocked in probe_run");
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), -EBUSY);
	/* This runs once the pool has thawed, which follows the report. */
	submit_on_and_flush(pool, -1);
	probe_open(blocker);
	CHECK_EQ(write_file("/sys/power/pm_freeze_timeout", "20000"), 0);
}

#endif /* CONFIG_SUSPEND */

#define FAILSLAB	"/sys/kernel/debug/failslab/"

static struct famine {
	struct kws_pool *pool;
	struct kws_stream stream;
	struct kws_stream_item items[100];
	struct kws_task tasks[1000];
	atomic_t done;
} famine;

static int famine_leaf(u64 begin, u64 end, void *arg)
{
	atomic_add(end - begin, &famine.done);
	return 0;
}

static int famine_task(struct kws_task *task)
{
	if ((task - famine.tasks) % 100 == 0)
		msleep(20);
	return kws_for(famine.pool, 0, 10, 1, famine_leaf, NULL);
}

static void famine_root(void *arg)
{
	struct kws_group group;

	kws_group_init(&group, famine.pool);
	for (int i = 0; i < ARRAY_SIZE(famine.tasks); i++)
		kws_spawn(&group, &famine.tasks[i], famine_task);
	CHECK_EQ(kws_group_wait(&group), 0);
}

/* Every item blocks its worker until the one before has been committed. */
static void famine_run(struct kws_stream_item *item)
{
	EVENTUALLY(atomic_read(&famine.done) == item - famine.items);
}

static void famine_commit(struct kws_stream_item *item)
{
	atomic_inc(&famine.done);
}

static void begin_famine(void)
{
	CHECK(!write_file(FAILSLAB "task-filter", "Y") && !write_file(FAILSLAB "times", "-1") &&
	      !write_file(FAILSLAB "probability", "100"));
	ALLOW_LOG("workqueue: Failed to create a worker thread");
	ALLOW_LOG("workqueue: Failed to allocate a worker");
	starve(true);
}

static void reclaim_pool_finishes_without_memory_or_threads(void)
{
	struct probe *blockers[4], *next = probes_new(1);
	struct kws_stats stats;

	famine.pool = test_pool_with(&(struct kws_pool_attrs){ .flags = KWS_POOL_RECLAIM });
	begin_famine();

	atomic_set(&famine.done, 0);
	call_on_worker(famine.pool, famine_root, NULL);
	CHECK_EQ(atomic_xchg(&famine.done, 0), 10000);
	kws_pool_stats(famine.pool, -1, &stats);
	CHECK_EQ(stats.growths, 0);

	kws_stream_init(&famine.stream, famine.pool, 100, famine_run, famine_commit);
	for (int i = 0; i < 100; i++)
		CHECK_EQ(kws_stream_submit(&famine.stream, &famine.items[i]), 0);
	kws_stream_drain(&famine.stream);
	CHECK_EQ(atomic_read(&famine.done), 100);

	/* Two CPUs have two workers each and get no more, until there is memory again. */
	for (int i = 0; i < 4; i++)
		blockers[i] = occupy(famine.pool);
	kws_submit(famine.pool, &next->work);
	msleep(300);
	CHECK(!atomic_read(&next->started));
	starve(false);
	EVENTUALLY(atomic_read(&next->finished));
	for (int i = 0; i < 4; i++)
		probe_open(blockers[i]);
}

/* The crew is owed a spare, and its worker has been woken but has not run. */
static long destroy_while_a_hire_waits(void *unused)
{
	struct kws_pool *pool = kws_pool_create("test", &(struct kws_pool_attrs){ cpumask_of(1) });
	struct probe *blocker, *next = probes_new(1);

	if (!CHECK(!IS_ERR(pool)))
		return 0;
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(1)), 0);
	begin_famine();
	blocker = occupy(pool);
	kws_submit(pool, &next->work);
	msleep(20);
	probe_open(blocker);
	kws_pool_drain(pool);
	starve(false);

	sched_set_fifo(current);
	kws_submit(pool, &next->work);
	kws_cancel_sync(&next->work);
	kws_pool_destroy(pool);
	sched_set_normal(current, 0);
	return 0;
}

static void destroy_forgets_a_hire_that_failed(void)
{
	for (int i = 0; i < 10; i++)
		thread_join(thread_start(destroy_while_a_hire_waits, NULL));
	EVENTUALLY(!count_test_workers());
}

static void failed_creation_leaks_nothing(void)
{
	struct kws_pool_attrs attrs = { .flags = KWS_POOL_FREEZABLE };
	bool past_the_last = false;
	int failures = 0;

	ALLOW_LOG("kobject");
	kws_pool_destroy(kws_pool_create("brief", &attrs));
	for (int nth = 1; !past_the_last; nth++) {
		struct kws_pool *pool;

		/* Workers are recycled. Unless every try finds some, the count skips a site. */
		rcu_barrier();
		fail_allocation(nth);
		pool = kws_pool_create("brief", &attrs);
		past_the_last = fail_allocation(0);
		failures += IS_ERR(pool) && CHECK_EQ(PTR_ERR(pool), -ENOMEM);
		kws_pool_destroy(pool);
	}
	/* The pool's own, and each CPU's crew, rings and thread. */
	CHECK_LE(4 + 2 * 4, failures);
}

static int do_nothing(u64 begin, u64 end, void *arg)
{
	return 0;
}

static void wait_for_the_system_pool(void *arg)
{
	kws_for(kws_system_pool, 0, 1, 1, do_nothing, NULL);
}

static void reclaim_pool_waits_for_another_kind(void)
{
	EXPECT_LOG("reclaim pool test waits for system");
	call_on_worker(test_pool_with(&(struct kws_pool_attrs){ .flags = KWS_POOL_RECLAIM }),
		       wait_for_the_system_pool, NULL);
}

static void reclaiming_task_waits_for_another_kind(void)
{
	struct kws_pool *pool = test_pool_with(&(struct kws_pool_attrs){ NULL, KWS_POOL_RECLAIM });
	unsigned int flags = memalloc_noreclaim_save();

	kws_for(pool, 0, 1, 1, famine_leaf, NULL);
	EXPECT_LOG("waits for pool system, which is no reclaim pool: do_nothing");
	wait_for_the_system_pool(NULL);
	memalloc_noreclaim_restore(flags);
}

const struct contract pressure_contracts[] = {
#ifdef CONFIG_SUSPEND
	CONTRACT_IN("freezer", freezing_stops_roots_and_lets_trees_finish),
	CONTRACT_IN("freezer", stuck_item_is_named_when_a_suspend_fails),
#endif
	CONTRACT_IN("reclaim", failed_creation_leaks_nothing),
	CONTRACT_IN("reclaim", reclaim_pool_finishes_without_memory_or_threads),
	CONTRACT_IN("reclaim", destroy_forgets_a_hire_that_failed),
	CONTRACT_IN("misuse", reclaim_pool_waits_for_another_kind),
	CONTRACT_IN("misuse", reclaiming_task_waits_for_another_kind),
	{}
};
