// SPDX-License-Identifier: GPL-2.0
/* Misuse is named in a warning, and does not hang. */

#include "contracts.h"

static void drain_pool(void *pool)
{
	kws_pool_drain(pool);
}

static void destroy_pool(void *pool)
{
	kws_pool_destroy(pool);
}

static void check_pool_works(struct kws_pool *pool)
{
	struct probe *probe = probes_new(1);

	kws_submit(pool, &probe->work);
	kws_flush(&probe->work);
	CHECK_EQ(atomic_read(&probe->finished), 1);
}

static void drain_or_destroy_from_own_worker(void)
{
	struct kws_pool *pool = test_pool();

	EXPECT_LOG("pool test drained from its own worker");
	call_on_worker(pool, drain_pool, pool);
	EXPECT_LOG("pool test destroyed from its own worker");
	call_on_worker(pool, destroy_pool, pool);
	check_pool_works(pool);
}

static void destroy_the_system_pool(void)
{
	EXPECT_LOG("the system pool cannot be destroyed");
	kws_pool_destroy(kws_system_pool);
	check_pool_works(kws_system_pool);
}

static void wait_for_self(struct kws_work *work)
{
	CHECK(!kws_flush(work));
	CHECK(!kws_cancel_sync(work));
}

static void flush_own_item(void)
{
	struct kws_work work;

	EXPECT_LOG("flushes or cancels its own item");
	kws_work_init(&work, wait_for_self);
	CHECK(kws_submit(kws_system_pool, &work));
	kws_flush(&work);
}

static void submit_without_a_function(void)
{
	struct kws_work work = {};

	EXPECT_LOG("an item without a function");
	CHECK(!kws_submit(kws_system_pool, &work));
	CHECK(!kws_submit(NULL, &probes_new(1)->work));
	CHECK(!kws_flush(&work));
}

static int wait_for_group(struct kws_frame *frame, void *locals)
{
	return kws_group_wait(*(struct kws_group **)locals);
}

static struct kws_pool *own_pool;

/* Not directly, but from a descendant. */
static int wait_for_own_group(struct kws_task *task)
{
	return kws_frame_run(own_pool, wait_for_group, kws_task_group(task));
}

static void misuse_a_group(void)
{
	struct kws_pool *pool = test_pool();
	struct kws_group group;
	struct kws_task task;

	own_pool = pool;
	kws_group_init(&group, pool);
	EXPECT_LOG("waits for its own group");
	kws_spawn(&group, &task, wait_for_own_group);
	kws_pool_drain(pool);
	CHECK_EQ(kws_group_wait(&group), -EDEADLK);

	EXPECT_LOG("a group is closed twice");
	CHECK_EQ(kws_group_wait(&group), -EINVAL);
	EXPECT_LOG("spawned into a group that has ended");
	kws_spawn(&group, &task, wait_for_own_group);
}

static int succeed(struct kws_task *task)
{
	return 0;
}

static void expect_success(struct kws_group *group, int err)
{
	CHECK_EQ(err, 0);
}

static void spawn_into_a_closed_group(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct probe *blocker = occupy(pool);
	struct kws_task tasks[2];
	struct kws_group group;

	kws_group_init(&group, pool);
	kws_spawn(&group, &tasks[0], succeed);
	EXPECT_LOG("kws_group_then() without a callback");
	kws_group_then(&group, NULL);
	kws_group_then(&group, expect_success);
	EXPECT_LOG("spawned into a closed group from outside it");
	kws_spawn(&group, &tasks[1], succeed);
	probe_open(blocker);
	kws_pool_drain(pool);
}

static void unregister_twice(void)
{
	struct kws_op op = { .name = "twice" };

	CHECK_EQ(kws_op_register(&op), 0);
	kws_op_unregister(&op);
	EXPECT_LOG("operation twice is not registered");
	kws_op_unregister(&op);
}

const struct contract misuse_contracts[] = {
	CONTRACT_IN("misuse", drain_or_destroy_from_own_worker),
	CONTRACT_IN("misuse", destroy_the_system_pool),
	CONTRACT_IN("misuse", flush_own_item),
	CONTRACT_IN("misuse", submit_without_a_function),
	CONTRACT_IN("misuse", misuse_a_group),
	CONTRACT_IN("misuse", spawn_into_a_closed_group),
	CONTRACT_IN("misuse", unregister_twice),
	{}
};
