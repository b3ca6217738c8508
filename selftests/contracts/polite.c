// SPDX-License-Identifier: GPL-2.0
/* KWS_POOL_POLITE. */

#include <linux/sched/clock.h>

#include "contracts.h"

struct visit {
	struct kws_work work;
	struct kws_pool *pool;
	bool sleep, started;
	int nice, policy;
};

static void visit_run(struct kws_work *work)
{
	struct visit *visit = container_of(work, struct visit, work);

	visit->nice = task_nice(current);
	visit->policy = current->policy;
	WRITE_ONCE(visit->started, true);
	if (visit->sleep)
		msleep(20);
}

static void visit_submit(void *arg)
{
	struct visit *visit = arg;

	kws_work_init(&visit->work, visit_run);
	kws_submit(visit->pool, &visit->work);
}

static void move_to(int cpu)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

/* Submits from CPU 0, and keeps that CPU from its worker for 3 ms. */
static struct visit visit_late(struct kws_pool *pool, bool sleep)
{
	struct visit visit = { .pool = pool, .sleep = sleep };
	u64 end;

	move_to(0);
	preempt_disable();
	visit_submit(&visit);
	end = local_clock() + 3 * NSEC_PER_MSEC;
	while (local_clock() < end)
		cpu_relax();
	preempt_enable();
	kws_pool_drain(pool);
	return visit;
}

static struct visit visit_from_cpu_1(struct kws_pool *pool)
{
	struct visit visit = { .pool = pool };

	move_to(1);
	visit_submit(&visit);
	kws_pool_drain(pool);
	return visit;
}

static struct kws_pool *solo_pool(unsigned int flags)
{
	return test_pool_with(&(struct kws_pool_attrs){ cpumask_of(0), flags, 1, .nice = 5 });
}

static struct kws_pool *pool_with_a_polite_worker(void)
{
	struct kws_pool *pool = solo_pool(KWS_POOL_POLITE);

	/* A busy host can put a pause between any two visits. */
	EVENTUALLY(visit_late(pool, false).policy == SCHED_BATCH);
	return pool;
}

static long check_yields(void *unused)
{
	struct kws_pool *polite = pool_with_a_polite_worker(), *plain = solo_pool(0);

	CHECK_EQ(visit_late(polite, false).nice, 5);
	for (int i = 0; i < 10; i++)
		CHECK_EQ(visit_late(plain, false).policy, SCHED_NORMAL);
	return 0;
}

static void late_worker_stops_preempting_its_submitter(void)
{
	thread_join(thread_start(check_yields, NULL));
}

static long check_interrupt(void *unused)
{
	struct visit visit = { .pool = pool_with_a_polite_worker() };

	call_in_hardirq(visit_submit, &visit);
	kws_pool_drain(visit.pool);
	CHECK_EQ(visit_late(visit.pool, false).policy, SCHED_NORMAL);
	return 0;
}

static void interrupt_ends_politeness(void)
{
	thread_join(thread_start(check_interrupt, NULL));
}

static long check_sleep(void *unused)
{
	struct kws_pool *pool = pool_with_a_polite_worker();

	visit_late(pool, true);
	CHECK_EQ(visit_late(pool, false).policy, SCHED_NORMAL);
	return 0;
}

static void sleeping_callback_ends_politeness(void)
{
	thread_join(thread_start(check_sleep, NULL));
}

static long check_pause(void *unused)
{
	struct kws_pool *pool = pool_with_a_polite_worker();

	msleep(50);
	visit_late(pool, false);
	CHECK_EQ(visit_late(pool, false).policy, SCHED_NORMAL);
	return 0;
}

static void pause_ends_politeness(void)
{
	thread_join(thread_start(check_pause, NULL));
}

static long check_expiry(void *unused)
{
	struct kws_pool *pool = pool_with_a_polite_worker();

	for (int i = 0; i < 8; i++)
		visit_from_cpu_1(pool);
	CHECK_EQ(visit_from_cpu_1(pool).policy, SCHED_NORMAL);
	return 0;
}

static void politeness_ends_when_the_submitter_has_gone(void)
{
	thread_join(thread_start(check_expiry, NULL));
}

/* Whether CPU 1 takes a lone item of CPU 0, whose worker was late @pause_ms ago. */
static bool other_cpu_helps(struct kws_pool *pool, unsigned int pause_ms)
{
	struct visit visit = { .pool = pool };
	int spins = 50;

	visit_late(pool, false);
	if (pause_ms)
		msleep(pause_ms);
	local_irq_disable();
	visit_submit(&visit);
	while (!READ_ONCE(visit.started) && --spins)
		mdelay(1);
	local_irq_enable();
	kws_pool_drain(pool);
	return spins;
}

static struct kws_pool *polite_duo(void)
{
	return test_pool_with(&(struct kws_pool_attrs){ test_two_cpus(), KWS_POOL_POLITE });
}

static long check_paired(void *pool)
{
	EVENTUALLY(other_cpu_helps(pool, 0));
	return 0;
}

static void lone_item_of_a_late_cpu_wakes_another(void)
{
	thread_join(thread_start(check_paired, polite_duo()));
}

static long count_helps_after_pauses(void *pool)
{
	int helps = 0;

	for (int i = 0; i < 6; i++)
		helps += other_cpu_helps(pool, 50);
	return helps;
}

/* On a busy host CPU 1 may still be on its way from an earlier wake-up. */
static void lone_item_after_a_pause_stays_on_its_cpu(void)
{
	CHECK_LE(thread_join(thread_start(count_helps_after_pauses, polite_duo())), 2);
}

static void polite_pool_is_neither_fifo_nor_for_reclaim(void)
{
	struct kws_pool_attrs attrs = { .flags = KWS_POOL_POLITE | KWS_POOL_RECLAIM };

	CHECK_EQ(PTR_ERR_OR_ZERO(kws_pool_create("test", &attrs)), -EINVAL);
	attrs.flags = KWS_POOL_FIFO;
	CHECK_EQ(kws_pool_set_attrs(solo_pool(KWS_POOL_POLITE), &attrs), -EINVAL);
	attrs.flags = KWS_POOL_POLITE;
	CHECK_EQ(kws_pool_set_attrs(solo_pool(0), &attrs), -EINVAL);
}

const struct contract polite_contracts[] = {
	CONTRACT(late_worker_stops_preempting_its_submitter),
	CONTRACT(interrupt_ends_politeness),
	CONTRACT(sleeping_callback_ends_politeness),
	CONTRACT(pause_ends_politeness),
	CONTRACT(politeness_ends_when_the_submitter_has_gone),
	/* The watchdog would wake the other CPU too. */
	CONTRACT_IN("bare", lone_item_of_a_late_cpu_wakes_another),
	CONTRACT_IN("bare", lone_item_after_a_pause_stays_on_its_cpu),
	CONTRACT(polite_pool_is_neither_fifo_nor_for_reclaim),
	{}
};
