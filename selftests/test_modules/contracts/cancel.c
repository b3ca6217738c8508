// SPDX-License-Identifier: GPL-2.0
/* kws_cancel_sync() is prompt and final, wherever the item is. */

#include "contracts.h"

#define BURIED	700

struct burial {
	struct kws_work work;
	struct kws_pool *pool;
	struct probe *probes;
	struct completion queued, release;
};

static void bury(struct kws_work *work)
{
	struct burial *burial = container_of(work, struct burial, work);

	for (int i = 0; i < BURIED; i++)
		kws_submit(burial->pool, &burial->probes[i].work);
	complete(&burial->queued);
	CHECK(wait_for_completion_timeout(&burial->release, PATIENCE));
}

/* Cancels every other item, newest first, and wrecks it: no queue may refer to it any more. */
static void cancel_odd(struct probe *probes)
{
	for (int i = BURIED - 1; i > 0; i -= 2) {
		CHECK(kws_cancel_sync(&probes[i].work));
		CHECK(!kws_work_pending(&probes[i].work));
		memset(&probes[i].work, 0x6b, sizeof(probes[i].work));
	}
}

static void check_even_ran(struct kws_pool *pool, struct probe *probes)
{
	kws_pool_drain(pool);
	for (int i = 0; i < BURIED; i++)
		CHECK_EQ(atomic_read(&probes[i].finished), !(i % 2));
}

static void cancel_what_a_blocked_worker_submitted(void)
{
	struct burial burial = { .pool = test_solo_pool(), .probes = probes_new(BURIED) };

	init_completion(&burial.queued);
	init_completion(&burial.release);
	kws_work_init(&burial.work, bury);
	kws_submit(burial.pool, &burial.work);
	wait_for_completion(&burial.queued);
	cancel_odd(burial.probes);
	complete(&burial.release);
	check_even_ran(burial.pool, burial.probes);
}

static void cancel_from_an_inbox(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct probe *blocker = occupy(pool), *probes = probes_new(BURIED);

	for (int i = 0; i < BURIED; i++)
		kws_submit(pool, &probes[i].work);
	cancel_odd(probes);
	probe_open(blocker);
	check_even_ran(pool, probes);
}

static void submit_and_cancel(void *arg)
{
	struct burial *burial = arg;

	for (int i = 0; i < BURIED; i++)
		kws_submit(burial->pool, &burial->probes[i].work);
	cancel_odd(burial->probes);
}

static void cancel_from_the_only_worker(void)
{
	struct burial burial = { .pool = test_solo_pool(), .probes = probes_new(BURIED) };

	call_on_worker(burial.pool, submit_and_cancel, &burial);
	check_even_ran(burial.pool, burial.probes);
}

static long cancel_probe(void *arg)
{
	struct probe *probe = arg;
	bool was_pending = kws_cancel_sync(&probe->work);

	CHECK_EQ(atomic_read(&probe->finished), 1);
	return was_pending;
}

static void cancel_while_running(bool pending)
{
	struct kws_pool *pool = test_pool();
	struct probe *probe = occupy(pool);
	struct thread *flusher, *first, *second;

	CHECK(!pending || kws_submit(pool, &probe->work));
	flusher = thread_start(flush_probe, probe);
	thread_await_sleep(flusher);
	first = thread_start(cancel_probe, probe);
	thread_await_sleep(first);
	second = thread_start(cancel_probe, probe);
	thread_await_sleep(second);
	CHECK(!kws_submit(pool, &probe->work));

	probe_open(probe);
	CHECK_EQ(thread_join(first), pending);
	CHECK_EQ(thread_join(second), false);
	CHECK_EQ(thread_join(flusher), 1);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&probe->started), 1);
	CHECK(kws_submit(pool, &probe->work));
}

static void cancel_waits_for_the_callback(void)
{
	cancel_while_running(false);
}

static void cancel_a_running_and_pending_item(void)
{
	cancel_while_running(true);
}

struct ledger {
	struct kws_work work;
	struct kws_pool *pool;
	struct ledger *other;
	atomic_t accepted, ran, cancelled, inside;
};

static void ledger_submit(struct ledger *item)
{
	if (kws_submit(item->pool, &item->work))
		atomic_inc(&item->accepted);
}

static void ledger_run(struct kws_work *work)
{
	struct ledger *item = container_of(work, struct ledger, work);

	CHECK_EQ(atomic_inc_return(&item->inside), 1);
	if (item->other == item || atomic_read(&item->ran) % 4)
		ledger_submit(item->other);
	atomic_inc(&item->ran);
	atomic_dec(&item->inside);
}

static void ledger_check(struct ledger *item)
{
	CHECK_EQ(atomic_read(&item->ran) + atomic_read(&item->cancelled),
		 atomic_read(&item->accepted));
}

static void cancel_stops_an_item_that_resubmits_itself(void)
{
	struct ledger item = { .pool = test_pool(), .other = &item };

	kws_work_init(&item.work, ledger_run);
	for (int i = 0; i < ROUNDS(2000); i++) {
		ledger_submit(&item);
		udelay(i % 50);
		atomic_add(kws_cancel_sync(&item.work), &item.cancelled);
		CHECK(!atomic_read(&item.inside) && !kws_work_pending(&item.work));
		ledger_check(&item);
	}
}

#define NR_LEDGERS	24

static atomic_t churn_threads;

static long churn(void *arg)
{
	struct ledger *items = arg;
	struct rnd_state random;

	test_random(&random, atomic_inc_return(&churn_threads));
	for (int i = 0; i < ROUNDS(40000); i++) {
		u32 roll = prandom_u32_state(&random);
		struct ledger *item = &items[(roll >> 8) % NR_LEDGERS];

		if (roll % 16 < 11)
			ledger_submit(item);
		else if (roll % 16 < 15)
			atomic_add(kws_cancel_sync(&item->work), &item->cancelled);
		else
			kws_flush(&item->work);
		cond_resched();
	}
	return 0;
}

static void no_item_escapes_racing_cancels_and_flushes(void)
{
	struct ledger *items = test_alloc(NR_LEDGERS * sizeof(*items));
	struct kws_pool *pool = test_pool();
	struct thread *threads[3];

	atomic_set(&churn_threads, 0);
	for (int i = 0; i < NR_LEDGERS; i++) {
		kws_work_init(&items[i].work, ledger_run);
		items[i].pool = pool;
		items[i].other = &items[(i + 1) % NR_LEDGERS];
	}
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_start(churn, items);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
	kws_pool_drain(pool);
	for (int i = 0; i < NR_LEDGERS; i++)
		ledger_check(&items[i]);
}

const struct contract cancel_contracts[] = {
	CONTRACT(cancel_what_a_blocked_worker_submitted),
	CONTRACT(cancel_from_an_inbox),
	CONTRACT(cancel_from_the_only_worker),
	CONTRACT(cancel_waits_for_the_callback),
	CONTRACT(cancel_a_running_and_pending_item),
	CONTRACT(cancel_stops_an_item_that_resubmits_itself),
	CONTRACT(no_item_escapes_racing_cancels_and_flushes),
	{}
};
