// SPDX-License-Identifier: GPL-2.0
/* A wait under a lock that the awaited work takes is reported, though this time nothing hangs. */

#include "contracts.h"

static DEFINE_MUTEX(lock);

static void take_lock(void)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

/* Runs @wait once with work that takes the lock, and once under the lock with none. */
static void check_reported(void (*wait)(bool with_work))
{
	wait(true);
	CHECK(debug_locks);
	EXPECT_LOG("possible circular locking dependency");
	mutex_lock(&lock);
	wait(false);
	mutex_unlock(&lock);
	CHECK(!debug_locks);
}

static void locking_work(struct kws_work *work)
{
	take_lock();
}

static KWS_DEFINE_WORK(work, locking_work);

static void wait_by_flush(bool with_work)
{
	if (with_work)
		kws_submit(kws_system_pool, &work);
	kws_flush(&work);
}

static void wait_by_drain(bool with_work)
{
	if (with_work)
		kws_submit(kws_system_pool, &work);
	kws_pool_drain(kws_system_pool);
}

static int locking_task(struct kws_task *task)
{
	take_lock();
	return 0;
}

static void wait_by_group(bool with_work)
{
	struct kws_group group;
	struct kws_task task;

	kws_group_init(&group, kws_system_pool);
	if (with_work)
		kws_spawn(&group, &task, locking_task);
	kws_group_wait(&group);
}

static int locking_body(u64 begin, u64 end, void *arg)
{
	take_lock();
	return 0;
}

static void wait_by_loop(bool with_work)
{
	kws_for(kws_system_pool, 0, with_work, 1, locking_body, NULL);
}

static void locking_stage(struct kws_stream_item *item)
{
	take_lock();
}

static void wait_by_stream(bool with_work)
{
	struct kws_stream_item item;
	struct kws_stream stream;

	kws_stream_init(&stream, kws_system_pool, 1, locking_stage, locking_stage);
	if (with_work)
		kws_stream_submit(&stream, &item);
	kws_stream_drain(&stream);
}

static void flush_is_reported(void)
{
	check_reported(wait_by_flush);
}

static void drain_is_reported(void)
{
	check_reported(wait_by_drain);
}

static void group_wait_is_reported(void)
{
	check_reported(wait_by_group);
}

static void loop_is_reported(void)
{
	check_reported(wait_by_loop);
}

static void stream_drain_is_reported(void)
{
	check_reported(wait_by_stream);
}

const struct contract lockdep_contracts[] = {
	CONTRACT_IN("lockdep1", flush_is_reported),
	CONTRACT_IN("lockdep2", drain_is_reported),
	CONTRACT_IN("lockdep3", group_wait_is_reported),
	CONTRACT_IN("lockdep4", loop_is_reported),
	CONTRACT_IN("lockdep5", stream_drain_is_reported),
	{}
};
