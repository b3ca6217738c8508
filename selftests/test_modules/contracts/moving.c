// SPDX-License-Identifier: GPL-2.0
/* An item that goes from pool to pool, and one that kws_cancel() takes back. */

#include <linux/workqueue.h>

#include "contracts.h"

static long cancel_probe(void *arg)
{
	struct probe *probe = arg;

	CHECK(kws_cancel_sync(&probe->work));
	return atomic_read(&probe->finished);
}

/* Returns an item that is running on one pool and pending on @second. */
static struct probe *straddle(struct kws_pool *second)
{
	struct probe *probe = occupy(test_pool());

	CHECK(kws_submit(second, &probe->work));
	submit_on_and_flush(second, -1);
	CHECK_EQ(atomic_read(&probe->started), 1);
	return probe;
}

static void flush_and_drain_wait_for_a_run_on_another_pool(void)
{
	struct kws_pool *second = test_solo_pool();
	struct probe *probe = straddle(second);
	struct thread *flusher = thread_start(flush_probe, probe);
	struct thread *drainer = thread_start(drain_pool, second);

	thread_await_sleep(flusher);
	thread_await_sleep(drainer);
	probe_open(probe);
	thread_join(drainer);
	CHECK_EQ(atomic_read(&probe->finished), 2);
	CHECK_EQ(thread_join(flusher), 2);
}

static void cancel_sync_waits_for_a_run_on_another_pool(void)
{
	struct kws_pool *second = test_solo_pool();
	struct probe *probe = straddle(second);
	struct thread *canceller = thread_start(cancel_probe, probe);

	thread_await_sleep(canceller);
	kws_pool_drain(second);
	probe_open(probe);
	CHECK_EQ(thread_join(canceller), 1);
}

static struct nomad {
	struct kws_work work;
	struct kws_pool *pools[2];
	atomic_t inside, owed, threads;
	int runs;
} nomad;

static void nomad_submit(unsigned int turn)
{
	atomic_add(kws_submit(nomad.pools[turn % 2], &nomad.work), &nomad.owed);
}

static void nomad_run(struct kws_work *work)
{
	CHECK_EQ(atomic_inc_return(&nomad.inside), 1);
	if (++nomad.runs % 4)
		nomad_submit(nomad.runs / 2);
	if (nomad.runs % 16 == 1)
		usleep_range(20, 40);
	atomic_dec(&nomad.owed);
	atomic_dec(&nomad.inside);
}

static void nomad_cancel(void *unused)
{
	atomic_sub(kws_cancel(&nomad.work), &nomad.owed);
}

static long nomad_chase(void *unused)
{
	struct rnd_state random;

	test_random(&random, atomic_inc_return(&nomad.threads));
	for (int i = 0; i < ROUNDS(10000); i++) {
		u32 roll = prandom_u32_state(&random);

		if (roll % 8 < 4)
			nomad_submit(roll / 8);
		else if (roll % 8 == 4)
			call_in_hardirq(nomad_cancel, NULL);
		else if (roll % 8 == 5)
			nomad_cancel(NULL);
		else if (roll % 8 == 6)
			atomic_sub(kws_cancel_sync(&nomad.work), &nomad.owed);
		else
			kws_flush(&nomad.work);
		cond_resched();
	}
	return 0;
}

static void item_that_changes_pools_is_never_reentered(void)
{
	struct thread *threads[3];

	nomad = (struct nomad){ .pools = { test_pool(), test_pool() } };
	kws_work_init(&nomad.work, nomad_run);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_start(nomad_chase, NULL);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
	atomic_sub(kws_cancel_sync(&nomad.work), &nomad.owed);
	CHECK_EQ(atomic_read(&nomad.owed), 0);
}

/* One item for kws and one for workqueue, which is the oracle. Each is given the same calls. */
static struct twin {
	struct probe *probe;
	struct kws_pool *pool;
	struct work_struct work;
	struct workqueue_struct *queue;
	atomic_t started;
} twin;

static void twin_run(struct work_struct *work)
{
	atomic_inc(&twin.started);
	CHECK(wait_for_completion_timeout(&twin.probe->open, PATIENCE));
}

static void twin_submit(void)
{
	CHECK_EQ(kws_submit(twin.pool, &twin.probe->work), queue_work(twin.queue, &twin.work));
}

static void twin_cancel(void *unused)
{
	CHECK_EQ(kws_cancel(&twin.probe->work), cancel_work(&twin.work));
	CHECK_EQ(kws_work_pending(&twin.probe->work), work_pending(&twin.work));
}

static void twin_script(void *unused)
{
	twin_cancel(NULL);
	twin_submit();
	twin_submit();
	twin_cancel(NULL);
	twin_cancel(NULL);
}

static void cancel_means_what_cancel_work_means(void)
{
	struct thread *flusher;

	twin = (struct twin){ probe_new_shut(), test_pool() };
	twin.queue = alloc_ordered_workqueue("kws_test", 0);
	if (!CHECK(twin.queue))
		return;
	INIT_WORK(&twin.work, twin_run);
	twin_cancel(NULL);
	twin_submit();
	EVENTUALLY(atomic_read(&twin.started) && atomic_read(&twin.probe->started));
	twin_script(NULL);
	call_in_softirq(twin_script, NULL);
	call_in_hardirq(twin_script, NULL);

	/* A flush of a submit that is then cancelled still waits for the run before. */
	twin_submit();
	flusher = thread_start(flush_probe, twin.probe);
	thread_await_sleep(flusher);
	twin_cancel(NULL);
	thread_await_sleep(flusher);
	probe_open(twin.probe);
	CHECK_EQ(thread_join(flusher), 1);
	destroy_workqueue(twin.queue);
	kws_pool_drain(twin.pool);
	CHECK_EQ(atomic_read(&twin.probe->started), atomic_read(&twin.started));
}

#define QUEUED	600

/* Wrecks every other item: no queue may refer to it any more. */
static void cancel_odd(void *arg)
{
	struct probe *probes = arg;

	for (int i = 1; i < QUEUED; i += 2) {
		CHECK(kws_cancel(&probes[i].work));
		memset(&probes[i].work, 0x6b, sizeof(probes[i].work));
	}
}

static void interrupt_cancels_items_anywhere_in_a_queue(void)
{
	struct probe *probes = probes_new(QUEUED), *second = probe_new_shut();
	struct kws_pool *pool = test_solo_pool();
	struct probe *first = occupy(pool), *flushed = probes_new(1);
	struct thread *flusher;

	/* When the worker takes the second blocker, it gets the next items ready to be taken. */
	kws_submit(pool, &second->work);
	for (int i = 0; i < QUEUED; i++)
		kws_submit(pool, &probes[i].work);
	probe_open(first);
	EVENTUALLY(atomic_read(&second->started));
	call_in_hardirq(cancel_odd, probes);

	kws_submit(pool, &flushed->work);
	flusher = thread_start(flush_probe, flushed);
	thread_await_sleep(flusher);
	CHECK(kws_cancel(&flushed->work));
	CHECK_EQ(thread_join(flusher), 0);

	probe_open(second);
	kws_pool_drain(pool);
	for (int i = 0; i < QUEUED; i++)
		CHECK_EQ(atomic_read(&probes[i].finished), !(i % 2));
}

const struct contract moving_contracts[] = {
	CONTRACT(flush_and_drain_wait_for_a_run_on_another_pool),
	CONTRACT(cancel_sync_waits_for_a_run_on_another_pool),
	CONTRACT(item_that_changes_pools_is_never_reentered),
	CONTRACT(cancel_means_what_cancel_work_means),
	CONTRACT(interrupt_cancels_items_anywhere_in_a_queue),
	{}
};
