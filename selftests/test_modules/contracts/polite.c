// SPDX-License-Identifier: GPL-2.0
/* KWS_POOL_POLITE. */

#include <linux/sched/clock.h>

#include "../../../kmod/compat.h"
#include "contracts.h"

#define NICE	1

struct visit {
	struct kws_work work;
	struct kws_pool *pool;
	struct task_struct *worker;
	bool started;
};

static void visit_run(struct kws_work *work)
{
	struct visit *visit = container_of(work, struct visit, work);

	CHECK(current->policy == SCHED_NORMAL && task_nice(current) == NICE);
	visit->worker = current;
	WRITE_ONCE(visit->started, true);
}

static void visit_submit(void *arg)
{
	struct visit *visit = arg;

	WRITE_ONCE(visit->started, false);
	kws_work_init(&visit->work, visit_run);
	kws_submit(visit->pool, &visit->work);
}

static void visit_from(int cpu, struct visit *visit)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
	visit_submit(visit);
	kws_pool_drain(visit->pool);
}

static struct visit *new_visit(const struct cpumask *cpus, unsigned int flags)
{
	struct visit *visit = test_alloc(sizeof(*visit));

	visit->pool = test_pool_with(&(struct kws_pool_attrs){ cpus, flags, 1, NICE });
	visit_submit(visit);
	kws_pool_drain(visit->pool);
	return visit;
}

/*
 * Submits from CPU 0, and keeps that CPU from its worker for 3 ms. In a pool of that CPU alone,
 * returns the policy with which the worker was woken.
 */
static int visit_late(struct visit *visit)
{
	int policy;
	u64 end;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	/* For the worker to fall asleep. */
	usleep_range(300, 400);
	preempt_disable();
	policy = READ_ONCE(visit->worker->policy);
	visit_submit(visit);
	end = local_clock() + 3 * NSEC_PER_MSEC;
	while (local_clock() < end)
		cpu_relax();
	preempt_enable();
	kws_pool_drain(visit->pool);
	return policy;
}

static struct visit *visit_until_polite(void)
{
	struct visit *visit = new_visit(cpumask_of(0), KWS_POOL_POLITE);

	/* A busy host can put a pause between any two visits. */
	__EVENTUALLY(visit_late(visit) == SCHED_BATCH, cpu_relax());
	return visit;
}

static long check_yields(void *unused)
{
	struct visit *plain = new_visit(cpumask_of(0), 0);

	visit_until_polite();
	for (int i = 0; i < 10; i++)
		CHECK_EQ(visit_late(plain), SCHED_NORMAL);
	return 0;
}

static void late_worker_stops_preempting_its_submitter(void)
{
	thread_join(thread_start(check_yields, NULL));
}

static long check_reclaim(void *unused)
{
	struct visit *visit = new_visit(cpumask_of(0), KWS_POOL_POLITE | KWS_POOL_RECLAIM);

	if (!KWS_SETATTR_MAY_SLEEP)
		__EVENTUALLY(visit_late(visit) == SCHED_BATCH, cpu_relax());
	for (int i = 0; KWS_SETATTR_MAY_SLEEP && i < 10; i++)
		CHECK_EQ(visit_late(visit), SCHED_NORMAL);
	return 0;
}

static void reclaim_worker_changes_its_policy_only_where_that_cannot_sleep(void)
{
	thread_join(thread_start(check_reclaim, NULL));
}

static long check_interrupt(void *unused)
{
	struct visit *visit = visit_until_polite();

	call_in_hardirq(visit_submit, visit);
	kws_pool_drain(visit->pool);
	CHECK_EQ(visit_late(visit), SCHED_NORMAL);
	return 0;
}

static void interrupt_ends_politeness(void)
{
	thread_join(thread_start(check_interrupt, NULL));
}

static long check_pause(void *unused)
{
	struct visit *visit = visit_until_polite();

	msleep(50);
	EVENTUALLY(READ_ONCE(visit->worker->policy) == SCHED_NORMAL);
	/* This one is late, but comes after the pause. */
	visit_late(visit);
	CHECK_EQ(visit_late(visit), SCHED_NORMAL);
	return 0;
}

static void pause_ends_politeness(void)
{
	thread_join(thread_start(check_pause, NULL));
}

static long check_expiry(void *unused)
{
	struct visit *visit = visit_until_polite();

	for (int i = 0; i < 8; i++)
		visit_from(1, visit);
	CHECK_EQ(visit_late(visit), SCHED_NORMAL);
	return 0;
}

static void politeness_ends_when_the_submitter_has_gone(void)
{
	thread_join(thread_start(check_expiry, NULL));
}

/* Whether CPU 1 takes a lone item of CPU 0, whose worker was late @pause_ms ago. */
static bool other_cpu_helps(struct visit *visit, unsigned int pause_ms)
{
	int spins = 50;

	visit_late(visit);
	if (pause_ms)
		msleep(pause_ms);
	local_irq_disable();
	visit_submit(visit);
	while (!READ_ONCE(visit->started) && --spins)
		mdelay(1);
	local_irq_enable();
	kws_pool_drain(visit->pool);
	return spins;
}

static long check_paired(void *unused)
{
	struct visit *visit = new_visit(test_two_cpus(), KWS_POOL_POLITE);

	EVENTUALLY(other_cpu_helps(visit, 0));
	return 0;
}

static void lone_item_of_a_late_cpu_wakes_another(void)
{
	thread_join(thread_start(check_paired, NULL));
}

static long count_helps_after_pauses(void *unused)
{
	struct visit *visit = new_visit(test_two_cpus(), KWS_POOL_POLITE);
	int helps = 0;

	for (int i = 0; i < 6; i++)
		helps += other_cpu_helps(visit, 50);
	return helps;
}

/* On a busy host CPU 1 may still be on its way from an earlier wake-up. */
static void lone_item_after_a_pause_stays_on_its_cpu(void)
{
	CHECK_LE(thread_join(thread_start(count_helps_after_pauses, NULL)), 2);
}

static void polite_pool_is_never_fifo(void)
{
	struct kws_pool_attrs attrs = { .flags = KWS_POOL_POLITE | KWS_POOL_FIFO };

	CHECK_EQ(PTR_ERR_OR_ZERO(kws_pool_create("test", &attrs)), -EINVAL);
	attrs.flags = KWS_POOL_FIFO;
	CHECK_EQ(kws_pool_set_attrs(new_visit(NULL, KWS_POOL_POLITE)->pool, &attrs), -EINVAL);
	attrs.flags = KWS_POOL_POLITE;
	CHECK_EQ(kws_pool_set_attrs(test_pool(), &attrs), -EINVAL);
}

const struct contract polite_contracts[] = {
	CONTRACT(late_worker_stops_preempting_its_submitter),
	CONTRACT(interrupt_ends_politeness),
	CONTRACT(pause_ends_politeness),
	CONTRACT(politeness_ends_when_the_submitter_has_gone),
	/* The watchdog would wake the other CPU too. */
	CONTRACT_IN("bare", lone_item_of_a_late_cpu_wakes_another),
	CONTRACT_IN("bare", lone_item_after_a_pause_stays_on_its_cpu),
	CONTRACT(reclaim_worker_changes_its_policy_only_where_that_cannot_sleep),
	CONTRACT(polite_pool_is_never_fifo),
	{}
};
