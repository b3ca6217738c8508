// SPDX-License-Identifier: GPL-2.0
/* Work items: exactly once, from anywhere, never re-entered, and flush. */

#include "contracts.h"

struct volley {
	struct kws_pool *pool;
	struct probe *probes;
	unsigned int count;
};

static struct volley volley_new(struct kws_pool *pool, unsigned int count)
{
	return (struct volley){ pool, probes_new(count), count };
}

static void volley_fire(void *arg)
{
	struct volley *volley = arg;

	for (int i = 0; i < volley->count; i++)
		CHECK(kws_submit(volley->pool, &volley->probes[i].work));
}

static void volley_check(struct volley *volley, int runs)
{
	kws_pool_drain(volley->pool);
	for (int i = 0; i < volley->count; i++)
		CHECK_EQ(atomic_read(&volley->probes[i].finished), runs);
}

static void volley_fire_in_hardirq(void *arg)
{
	call_in_hardirq(volley_fire, arg);
}

static void submit_from_every_context(void)
{
	struct volley volley = volley_new(test_pool(), 600);

	volley_fire(&volley);
	volley_check(&volley, 1);
	call_in_softirq(volley_fire, &volley);
	volley_check(&volley, 2);
	call_in_hardirq(volley_fire, &volley);
	volley_check(&volley, 3);
	call_on_worker(volley.pool, volley_fire, &volley);
	volley_check(&volley, 4);
	call_on_worker(test_pool(), volley_fire, &volley);
	volley_check(&volley, 5);
	call_on_worker(volley.pool, volley_fire_in_hardirq, &volley);
	volley_check(&volley, 6);
}

static void pending_item_is_refused(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct probe *blocker = occupy(pool), *probe = probes_new(1);

	CHECK(!kws_work_pending(&probe->work));
	CHECK(kws_submit(pool, &probe->work));
	CHECK(kws_work_pending(&probe->work));
	CHECK(!kws_submit(pool, &probe->work));
	CHECK(!kws_submit_on(kws_system_pool, 0, &probe->work));
	/* A running item is not pending. */
	CHECK(kws_submit(pool, &blocker->work));
	probe_open(blocker);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&probe->finished), 1);
	CHECK_EQ(atomic_read(&blocker->finished), 2);
}

static int static_runs;

static void static_run(struct kws_work *work)
{
	static_runs++;
}

static KWS_DEFINE_WORK(static_work, static_run);

static void static_item_runs_with_any_cpu_hint(void)
{
	static const int hints[] = { 0, 1, -1, INT_MAX };

	static_runs = 0;
	for (int i = 0; i < ARRAY_SIZE(hints); i++) {
		CHECK(kws_submit_on(kws_system_pool, hints[i], &static_work));
		kws_flush(&static_work);
		CHECK_EQ(static_runs, i + 1);
	}
}

static atomic_t freed;

static void free_self(struct kws_work *work)
{
	kfree(work);
	atomic_inc(&freed);
}

static void callback_frees_its_item(void)
{
	struct kws_pool *pool = test_pool();

	atomic_set(&freed, 0);
	for (int i = 0; i < 2000; i++) {
		struct kws_work *work = kmalloc(sizeof(*work), GFP_KERNEL | __GFP_NOFAIL);

		kws_work_init(work, free_self);
		kws_submit(pool, work);
	}
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&freed), 2000);
}

static long flush_busy_probe(void *arg)
{
	struct probe *probe = arg;

	return kws_flush(&probe->work) ? atomic_read(&probe->finished) : -1;
}

static void flush_waits_for_the_last_submit(void)
{
	struct kws_pool *pool = test_pool();
	struct probe *probe = occupy(pool);
	struct thread *running, *pending[2];

	running = thread_start(flush_busy_probe, probe);
	thread_await_sleep(running);
	CHECK(kws_submit(pool, &probe->work));
	for (int i = 0; i < 2; i++) {
		pending[i] = thread_start(flush_busy_probe, probe);
		thread_await_sleep(pending[i]);
	}
	CHECK_EQ(atomic_read(&probe->started), 1);

	complete(&probe->open);
	CHECK_EQ(thread_join(running), 1);
	EVENTUALLY(atomic_read(&probe->started) == 2);
	thread_await_sleep(pending[0]);
	probe_open(probe);
	CHECK_EQ(thread_join(pending[0]), 2);
	CHECK_EQ(thread_join(pending[1]), 2);
	CHECK(!kws_flush(&probe->work));
}

static void flush_follows_the_item_and_outlives_its_pool(void)
{
	struct kws_pool *pool = kws_pool_create("brief", NULL);
	struct probe *probe = probes_new(1);

	if (!CHECK(!IS_ERR(pool)))
		return;
	CHECK(!kws_flush(&probe->work));
	for (int i = 1; i <= 100; i++) {
		CHECK(kws_submit(i % 2 ? kws_system_pool : pool, &probe->work));
		kws_flush(&probe->work);
		CHECK_EQ(atomic_read(&probe->finished), i);
	}
	kws_pool_destroy(pool);
	rcu_barrier();
	CHECK(!kws_flush(&probe->work));
	CHECK(!kws_cancel_sync(&probe->work));
}

struct exclusive {
	struct kws_work work;
	struct kws_pool *pool;
	atomic_t inside, accepted, written;
	/* Plain: runs are ordered among themselves, and before a flush returns. */
	int runs, read;
};

static void exclusive_run(struct kws_work *work)
{
	struct exclusive *item = container_of(work, struct exclusive, work);

	CHECK_EQ(atomic_inc_return(&item->inside), 1);
	WRITE_ONCE(item->read, atomic_read(&item->written));
	if (++item->runs % 3 == 0 && kws_submit(item->pool, work))
		atomic_inc(&item->accepted);
	if (item->runs % 16 == 0)
		usleep_range(20, 40);
	atomic_dec(&item->inside);
}

static long exclusive_hammer(void *arg)
{
	struct exclusive *item = arg;

	for (int i = 0; i < ROUNDS(20000); i++) {
		int mine = atomic_inc_return(&item->written);

		if (kws_submit_on(item->pool, i % num_online_cpus(), &item->work))
			atomic_inc(&item->accepted);
		if (i % 8)
			continue;
		/* Accepted or not, a run that sees the write must follow. */
		kws_flush(&item->work);
		CHECK_LE(mine, READ_ONCE(item->read));
	}
	return 0;
}

static void item_is_never_reentered(void)
{
	struct exclusive item = { .pool = test_pool() };
	struct thread *threads[3];

	kws_work_init(&item.work, exclusive_run);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_start(exclusive_hammer, &item);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
	kws_pool_drain(item.pool);
	CHECK_EQ(item.runs, atomic_read(&item.accepted));
}

const struct contract work_contracts[] = {
	CONTRACT(submit_from_every_context),
	CONTRACT(pending_item_is_refused),
	CONTRACT(static_item_runs_with_any_cpu_hint),
	CONTRACT(callback_frees_its_item),
	CONTRACT(flush_waits_for_the_last_submit),
	CONTRACT(flush_follows_the_item_and_outlives_its_pool),
	CONTRACT(item_is_never_reentered),
	{}
};
