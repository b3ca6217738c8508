// SPDX-License-Identifier: GPL-2.0
/* Delayed work. */

#include "contracts.h"

#define NEVER	(3600 * HZ)

struct bell {
	struct kws_delayed_work delayed;
	struct kws_pool *pool;
	atomic_t runs, owed, inside;
	unsigned long ran_at;
	int nice;
	bool periodic;
};

static void bell_run(struct kws_work *work)
{
	struct bell *bell = container_of(kws_to_delayed(work), struct bell, delayed);

	CHECK_EQ(atomic_inc_return(&bell->inside), 1);
	bell->ran_at = jiffies;
	bell->nice = task_nice(current);
	if (bell->periodic && kws_delayed_submit(bell->pool, &bell->delayed, jiffies % 2))
		atomic_inc(&bell->owed);
	atomic_dec(&bell->inside);
	atomic_inc(&bell->runs);
}

static struct bell *bell_new(struct kws_pool *pool)
{
	struct bell *bell = test_alloc(sizeof(*bell));

	kws_delayed_init(&bell->delayed, bell_run);
	bell->pool = pool;
	return bell;
}

static void delay_is_kept_and_mod_replaces_it(void)
{
	struct bell *a = bell_new(test_pool());
	unsigned long start;

	CHECK(kws_delayed_submit(a->pool, &a->delayed, NEVER));
	CHECK(!kws_delayed_submit(a->pool, &a->delayed, 0));
	kws_pool_drain(a->pool);
	CHECK(kws_delayed_pending(&a->delayed) && !atomic_read(&a->runs));

	start = jiffies;
	CHECK(kws_delayed_mod(a->pool, &a->delayed, HZ / 10));
	EVENTUALLY(atomic_read_acquire(&a->runs));
	CHECK(time_after_eq(a->ran_at, start + HZ / 10));

	CHECK(!kws_delayed_mod(a->pool, &a->delayed, ULONG_MAX));
	msleep(20);
	CHECK_EQ(atomic_read(&a->runs), 1);
	CHECK(kws_delayed_flush(&a->delayed));
	CHECK_EQ(atomic_read(&a->runs), 2);
	CHECK(!kws_delayed_flush(&a->delayed) && !kws_delayed_cancel(&a->delayed));
}

static void cancel_and_postpone(void *arg)
{
	struct bell *a = arg;

	CHECK(kws_delayed_submit(a->pool, &a->delayed, 0));
	CHECK(kws_delayed_cancel(&a->delayed));
	CHECK(!kws_delayed_pending(&a->delayed));
	CHECK(kws_delayed_submit(a->pool, &a->delayed, 0));
	CHECK(kws_delayed_mod(a->pool, &a->delayed, NEVER));
}

static void interrupt_withdraws_a_queued_item(void)
{
	struct bell *a = bell_new(test_solo_pool());
	struct probe *blocker = occupy(a->pool);

	call_in_hardirq(cancel_and_postpone, a);
	probe_open(blocker);
	kws_pool_drain(a->pool);
	CHECK_EQ(atomic_read(&a->runs), 0);
	CHECK(kws_delayed_cancel_sync(&a->delayed));
}

static void mod_moves_a_queued_item_to_another_pool(void)
{
	struct kws_pool *second = test_pool_with(&(struct kws_pool_attrs){ .nice = 7 });
	struct bell *a = bell_new(test_solo_pool());
	struct probe *blocker = occupy(a->pool);

	CHECK(kws_delayed_submit(a->pool, &a->delayed, 0));
	CHECK(kws_delayed_mod(second, &a->delayed, 0));
	kws_pool_drain(second);
	CHECK(atomic_read(&a->runs) == 1 && a->nice == 7);
	CHECK(!atomic_read(&blocker->finished));
	probe_open(blocker);
}

static void check_predecessor_ran(struct kws_work *work)
{
	struct bell *later = container_of(kws_to_delayed(work), struct bell, delayed);

	CHECK_EQ(atomic_read(&later[-1].runs), 1);
}

static void mod_without_a_delay_keeps_its_place(void)
{
	struct bell *bells = test_alloc(2 * sizeof(*bells));
	struct kws_pool *pool = test_solo_pool();
	struct probe *blocker = occupy(pool);

	kws_delayed_init(&bells[0].delayed, bell_run);
	kws_delayed_init(&bells[1].delayed, check_predecessor_ran);
	CHECK(kws_delayed_submit(pool, &bells[0].delayed, 0));
	CHECK(kws_delayed_submit(pool, &bells[1].delayed, 0));
	CHECK(kws_delayed_mod(pool, &bells[0].delayed, 0));
	probe_open(blocker);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&bells[0].runs), 1);
}

static void cancel_and_wreck(void *arg)
{
	struct bell *a = arg;

	CHECK(kws_delayed_cancel(&a->delayed));
	CHECK(!kws_work_pending(&a->delayed.work));
	if (!kws_work_pending(&a->delayed.work))
		memset(&a->delayed, 0x6b, sizeof(a->delayed));
}

static void cancel_lets_go_of_an_item_that_is_due(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct bell *now = bell_new(pool), *expired = bell_new(pool);
	struct probe *blocker = occupy(pool);

	CHECK(kws_delayed_submit(pool, &now->delayed, 0));
	CHECK(kws_delayed_submit(pool, &expired->delayed, 1));
	EVENTUALLY(kws_work_pending(&expired->delayed.work));
	cancel_and_wreck(now);
	call_in_hardirq(cancel_and_wreck, expired);
	probe_open(blocker);
	kws_pool_drain(pool);
	CHECK(!atomic_read(&now->runs) && !atomic_read(&expired->runs));
}

static void free_delayed(struct kws_work *work)
{
	kfree(kws_to_delayed(work));
}

static atomic_t static_runs;

static void count_static(struct kws_work *work)
{
	atomic_inc(&static_runs);
}

static KWS_DEFINE_DELAYED_WORK(static_item, count_static);

static void static_and_self_freeing_items(void)
{
	struct kws_delayed_work *item = kmalloc(sizeof(*item), GFP_KERNEL | __GFP_NOFAIL);

	kws_delayed_init(item, free_delayed);
	kws_delayed_submit(kws_system_pool, item, NEVER);
	kws_delayed_mod(kws_system_pool, item, 0);
	atomic_set(&static_runs, 0);
	kws_delayed_submit(kws_system_pool, &static_item, 2);
	EVENTUALLY(atomic_read(&static_runs));
	kws_pool_drain(kws_system_pool);
}

static atomic_t rattlers;

static long rattle(void *arg)
{
	struct bell *a = arg;
	struct rnd_state random;

	test_random(&random, atomic_inc_return(&rattlers));
	for (int i = 0; i < ROUNDS(10000); i++) {
		u32 roll = prandom_u32_state(&random);

		if (roll % 8 < 4)
			atomic_add(kws_delayed_submit(a->pool, &a->delayed, roll % 2), &a->owed);
		else if (roll % 8 < 6)
			atomic_sub(kws_delayed_cancel(&a->delayed), &a->owed);
		else if (roll % 8 < 7)
			atomic_sub(kws_delayed_cancel_sync(&a->delayed), &a->owed);
		else
			kws_delayed_flush(&a->delayed);
		if (roll % 1024 < 8)
			schedule_timeout_uninterruptible(1);
	}
	return 0;
}

static void each_submit_runs_or_is_cancelled(void)
{
	struct bell *a = bell_new(test_pool());
	struct thread *threads[3];

	a->periodic = true;
	atomic_set(&rattlers, 0);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = thread_start(rattle, a);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		thread_join(threads[i]);
	atomic_sub(kws_delayed_cancel_sync(&a->delayed), &a->owed);
	CHECK(!kws_delayed_pending(&a->delayed));
	CHECK_EQ(atomic_read(&a->runs), atomic_read(&a->owed));
}

/* A mod often comes just as a worker takes the item. It replaces that submit, or adds one. */
static long mod_again_and_again(void *arg)
{
	struct bell *a = arg;
	struct rnd_state random;

	set_cpus_allowed_ptr(current, cpumask_of(1));
	test_random(&random, 0);
	for (int i = 0; i < ROUNDS(50000); i++) {
		atomic_add(!kws_delayed_mod(a->pool, &a->delayed, 0), &a->owed);
		ndelay(prandom_u32_state(&random) % (1 << (i % 15)));
		cond_resched();
	}
	return 0;
}

static void each_mod_of_an_idle_item_gives_a_run(void)
{
	struct bell *a = bell_new(test_solo_pool());

	thread_join(thread_start(mod_again_and_again, a));
	kws_pool_drain(a->pool);
	CHECK_EQ(atomic_read(&a->runs), atomic_read(&a->owed));
}

static void destroy_with_an_armed_item(void)
{
	struct bell *a = bell_new(test_pool());

	kws_delayed_submit(a->pool, &a->delayed, NEVER);
	EXPECT_LOG("has armed delayed work");
	kws_pool_destroy(a->pool);
	CHECK(kws_delayed_flush(&a->delayed));
	CHECK_EQ(atomic_read(&a->runs), 1);
	EXPECT_LOG("delayed submit without a pool");
	CHECK(!kws_delayed_submit(NULL, &a->delayed, 1));
}

const struct contract delayed_contracts[] = {
	CONTRACT(delay_is_kept_and_mod_replaces_it),
	CONTRACT(interrupt_withdraws_a_queued_item),
	CONTRACT(mod_moves_a_queued_item_to_another_pool),
	CONTRACT(mod_without_a_delay_keeps_its_place),
	CONTRACT(cancel_lets_go_of_an_item_that_is_due),
	CONTRACT(each_mod_of_an_idle_item_gives_a_run),
	CONTRACT(static_and_self_freeing_items),
	CONTRACT(each_submit_runs_or_is_cancelled),
	CONTRACT_IN("misuse", destroy_with_an_armed_item),
	{}
};
