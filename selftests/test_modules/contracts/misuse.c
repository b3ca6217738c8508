// SPDX-License-Identifier: GPL-2.0
/* Misuse is named in a warning, and does not hang. */

#include "contracts.h"

static void drain_own_pool(void *pool)
{
	kws_pool_drain(pool);
}

static void destroy_pool(void *pool)
{
	kws_pool_destroy(pool);
}

static void drain_or_destroy_from_own_worker(void)
{
	struct kws_pool *pool = test_pool();

	EXPECT_LOG("worker_call [kws_contracts] drains its own pool test");
	call_on_worker(pool, drain_own_pool, pool);
	EXPECT_LOG("worker_call [kws_contracts] destroys its own pool test");
	call_on_worker(pool, destroy_pool, pool);
	submit_on_and_flush(pool, -1);
}

static void destroy_the_system_pool(void)
{
	EXPECT_LOG("the system pool cannot be destroyed");
	kws_pool_destroy(kws_system_pool);
	submit_on_and_flush(kws_system_pool, -1);
}

static void wait_for_self(struct kws_work *work)
{
	CHECK(!kws_flush(work));
	CHECK(!kws_cancel_sync(work));
}

static void delayed_waits_for_self(struct kws_work *work)
{
	CHECK(!kws_delayed_cancel_sync(kws_to_delayed(work)));
	CHECK(!kws_delayed_flush(kws_to_delayed(work)));
}

static KWS_DEFINE_DELAYED_WORK(selfish, delayed_waits_for_self);

static void flush_own_item(void)
{
	struct kws_work work;

	EXPECT_LOG("delayed_waits_for_self [kws_contracts] flushes or cancels its own item");
	CHECK(kws_delayed_submit(kws_system_pool, &selfish, 0));
	kws_flush(&selfish.work);
	/* The warning comes only once. */
	kws_work_init(&work, wait_for_self);
	CHECK(kws_submit(kws_system_pool, &work));
	kws_flush(&work);
}

static struct kws_pool *own_pool;
static atomic_t bodies;

/*
 * The two bodies meet, so one of them is on another worker than the item's callback. Then they take
 * turns, because WARN_ONCE() fires on each of two CPUs that reach it together.
 */
static int body_waits_for_item(u64 begin, u64 end, void *work)
{
	int turn = atomic_inc_return(&bodies);

	EVENTUALLY(atomic_read(&bodies) > turn);
	wait_for_self(work);
	atomic_inc(&bodies);
	return 0;
}

static void loop_over_self(struct kws_work *work)
{
	atomic_set(&bodies, 0);
	CHECK_EQ(kws_for(own_pool, 0, 2, 1, body_waits_for_item, work), 0);
}

static void loop_body_flushes_the_item_that_runs_the_loop(void)
{
	struct kws_work work;

	own_pool = test_pool();
	EXPECT_LOG("body_waits_for_item [kws_contracts] flushes or cancels an item whose callback");
	kws_work_init(&work, loop_over_self);
	kws_submit(own_pool, &work);
	kws_flush(&work);
	/* Across pools too. */
	kws_submit(kws_system_pool, &work);
	kws_flush(&work);
}

static int leak_rcu(struct kws_task *task)
{
	rcu_read_lock();
	return 0;
}

static __maybe_unused void return_inside_rcu_read_lock(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct kws_group group;
	struct kws_task task;

	submit_on_and_flush(pool, -1);
	EXPECT_LOG("leak_rcu [kws_contracts] returned inside rcu_read_lock()");
	kws_group_init(&group, pool);
	kws_spawn(&group, &task, leak_rcu);
	CHECK_EQ(kws_group_wait(&group), 0);
	synchronize_rcu();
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
	CONTRACT_IN("misuse", loop_body_flushes_the_item_that_runs_the_loop),
#ifdef CONFIG_PREEMPT_RCU
	CONTRACT_IN("misuse", return_inside_rcu_read_lock),
#endif
	CONTRACT_IN("misuse", submit_without_a_function),
	CONTRACT_IN("misuse", misuse_a_group),
	CONTRACT_IN("misuse", spawn_into_a_closed_group),
	CONTRACT_IN("misuse", unregister_twice),
	{}
};
