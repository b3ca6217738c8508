// SPDX-License-Identifier: GPL-2.0
/* Where and how workers run: attributes, isolated CPUs and hotplug. */

#include <linux/cpu.h>
#include <linux/sched/signal.h>

#include "contracts.h"

struct place {
	struct kws_work work;
	struct task_struct *task;
	int cpu, nice, policy, allowed;
};

static void place_run(struct kws_work *work)
{
	struct place *place = container_of(work, struct place, work);

	place->task = current;
	place->cpu = raw_smp_processor_id();
	place->nice = task_nice(current);
	place->policy = current->policy;
	place->allowed = current->nr_cpus_allowed;
}

static struct place visit(struct kws_pool *pool, int cpu)
{
	struct place place;

	kws_work_init(&place.work, place_run);
	kws_submit_on(pool, cpu, &place.work);
	kws_pool_drain(pool);
	return place;
}

/*
 * The CPU is only a hint: a worker that is still searching on another may take the item first. And
 * after a long job a worker is not bound until it has had a short one.
 */
static void check_reaches(struct kws_pool *pool, int cpu)
{
	int missed = 0;

	for (int i = 0; i < 20; i++) {
		struct place place;

		usleep_range(5000, 10000);
		place = visit(pool, cpu);
		missed += place.cpu != cpu || place.allowed != 1;
	}
	CHECK_LE(missed, 9);
}

static void attributes_change_while_a_pool_runs(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(0), KWS_POOL_RECLAIM, .nice = 5 };
	struct kws_pool *pool = test_pool_with(&attrs);
	struct place place = visit(pool, 1);
	struct probe *blocker = occupy(pool), *probe = probes_new(1);

	CHECK(place.cpu == 0 && place.nice == 5 && place.policy == SCHED_NORMAL);
	kws_submit(pool, &probe->work);
	attrs = (struct kws_pool_attrs){ cpumask_of(1), KWS_POOL_FIFO };
	CHECK_EQ(kws_pool_set_attrs(pool, &attrs), 0);
	probe_open(blocker);
	kws_pool_drain(pool);
	place = visit(pool, 0);
	CHECK(place.cpu == 1 && place.policy == SCHED_FIFO && atomic_read(&probe->finished));

	attrs.flags = KWS_POOL_FREEZABLE;
	CHECK_EQ(kws_pool_set_attrs(pool, &attrs), -EINVAL);
	attrs = (struct kws_pool_attrs){ cpu_none_mask };
	CHECK_EQ(kws_pool_set_attrs(pool, &attrs), -EINVAL);
	CHECK_EQ(visit(pool, 0).cpu, 1);
	CHECK_EQ(kws_pool_set_attrs(pool, NULL), 0);
	place = visit(pool, 0);
	CHECK(place.nice == 0 && place.policy == SCHED_NORMAL);
	check_reaches(pool, 0);
}

static void submit_on_reaches_an_idle_cpu(void)
{
	struct kws_pool *pool = test_pool();
	int cpu;

	for_each_online_cpu(cpu)
		check_reaches(pool, cpu);
}

static long submit_from_isolated_cpus(void *pool)
{
	for (int cpu = 2; cpu < 4; cpu++) {
		CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
		for (int i = 0; i < 100; i++)
			CHECK_LE(visit(pool, i % 2 ? cpu : -1).cpu, 1);
	}
	return 0;
}

static void isolated_cpus_stay_untouched_unless_named(void)
{
	struct task_struct *task;

	thread_join(thread_start(submit_from_isolated_cpus, kws_system_pool));
	CHECK_EQ(kws_pool_concurrency(kws_system_pool), 2);
	rcu_read_lock();
	for_each_process(task)
		if (strstarts(task->comm, "kws/"))
			CHECK_LE(cpumask_last(task->cpus_ptr), 1);
	rcu_read_unlock();
	CHECK_EQ(visit(test_pool_with(&(struct kws_pool_attrs){ cpumask_of(2) }), 0).cpu, 2);
}

static long queue_on_cpu_2(void *pool)
{
	struct probe *blocker, *queued = probes_new(1);

	pin_to(2);
	blocker = occupy(pool);
	kws_submit(pool, &queued->work);
	pin_to(0);
	check_cpu_2_is_left_alone();
	probe_open(blocker);
	return 0;
}

static void pool_without_cpus_keeps_its_timer_off_isolated_ones(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(1), .max_workers = 1 };

	CHECK_EQ(remove_cpu(1), 0);
	thread_join(thread_start(queue_on_cpu_2, test_pool_with(&attrs)));
	CHECK_EQ(add_cpu(1), 0);
}

static bool stays_on_cpu_0(struct kws_pool *pool)
{
	for (int i = 0; i < 20; i++)
		if (visit(pool, 1).cpu)
			return false;
	return kws_pool_concurrency(pool) == 1;
}

static void default_cpus_follow_the_mask_for_unbound_work(void)
{
	struct kws_pool *named = test_pool_with(&(struct kws_pool_attrs){ cpumask_of(1) });
	struct kws_pool *before = test_pool();

	set_unbound_cpus(cpumask_of(0));
	CHECK(stays_on_cpu_0(test_pool()));
	EVENTUALLY(stays_on_cpu_0(before));
	CHECK_EQ(visit(named, 0).cpu, 1);
	set_unbound_cpus(cpu_possible_mask);
	EVENTUALLY(visit(before, 1).cpu == 1);
}

static struct long_job {
	struct kws_work work;
	bool sleeps, begun;
} long_job;

static void wait_to_be_moved(struct kws_work *work)
{
	WRITE_ONCE(long_job.begun, true);
	__EVENTUALLY(READ_ONCE(cpu_seized) && raw_smp_processor_id() == 0,
		     long_job.sleeps ? msleep(20) : kws_cond_resched());
}

static long take_the_cpu_of_long_jobs(void *pool)
{
	for (int sleeps = 0; sleeps < 2; sleeps++) {
		struct thread *holder;

		pin_to(0);
		EVENTUALLY(visit(pool, 1).cpu == 1);
		long_job = (struct long_job){ .sleeps = sleeps };
		kws_work_init(&long_job.work, wait_to_be_moved);
		kws_submit_on(pool, 1, &long_job.work);
		EVENTUALLY(READ_ONCE(long_job.begun));
		holder = seize_cpu(1);
		kws_flush(&long_job.work);
		release_seized_cpu(holder);
	}
	return 0;
}

static void long_job_leaves_a_taken_cpu_and_its_worker_returns(void)
{
	struct kws_pool *pool = test_duo_pool();
	struct place place;

	thread_join(thread_start(take_the_cpu_of_long_jobs, pool));
	EVENTUALLY((place = visit(pool, 1), place.cpu == 1 && place.allowed == 1));
}

static void long_job_keeps_to_the_cpus_of_its_pool(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(1), .max_workers = 1 };
	struct kws_pool *pool = test_pool_with(&attrs);
	struct task_struct *worker = visit(pool, 1).task;
	struct probe *blocker = occupy(pool);

	msleep(100);
	CHECK(cpumask_equal(worker->cpus_ptr, cpumask_of(1)));
	probe_open(blocker);
}

static void cpu_that_appears_later_joins(void)
{
	struct kws_pool *only_3 = test_pool_with(&(struct kws_pool_attrs){ cpumask_of(3) });
	struct kws_pool *pool = test_pool();

	CHECK_EQ(kws_pool_concurrency(pool), 2);
	CHECK_LE(visit(only_3, 3).cpu, 1);
	CHECK(!add_cpu(2) && !add_cpu(3));
	CHECK_EQ(kws_pool_concurrency(pool), 4);
	check_reaches(pool, 3);
	CHECK_EQ(visit(only_3, 0).cpu, 3);
}

#define LOOPERS	64

static struct load {
	struct kws_pool *pool;
	struct kws_work works[LOOPERS];
	atomic_t accepted, ran;
	bool stop;
} load;

static void load_submit(unsigned int turn)
{
	if (kws_submit_on(load.pool, turn % 4, &load.works[turn % LOOPERS]))
		atomic_inc(&load.accepted);
}

static void load_run(struct kws_work *work)
{
	int turn = atomic_inc_return(&load.ran);

	if (turn % 50 == 0)
		usleep_range(100, 200);
	if (!READ_ONCE(load.stop) && turn % 8 && kws_submit(load.pool, work))
		atomic_inc(&load.accepted);
}

static long load_feed(void *arg)
{
	for (unsigned int turn = 0; !READ_ONCE(load.stop); turn++) {
		load_submit(turn);
		if (turn % 16 == 0)
			usleep_range(100, 200);
	}
	return 0;
}

static void check_load_moves(void)
{
	int ran = atomic_read(&load.ran);

	EVENTUALLY(atomic_read(&load.ran) > ran + 200);
}

static void every_cpu_of_a_pool_goes_offline_under_load(void)
{
	struct cpumask *cpus = test_alloc(cpumask_size());
	struct thread *feeder;

	cpumask_or(cpus, cpumask_of(2), cpumask_of(3));
	load = (struct load){ .pool = test_pool_with(&(struct kws_pool_attrs){ cpus }) };
	for (int i = 0; i < LOOPERS; i++)
		kws_work_init(&load.works[i], load_run);
	feeder = thread_start(load_feed, NULL);

	for (int step = 0; step < 24; step++) {
		CHECK_EQ((step / 2 % 2 ? add_cpu : remove_cpu)(2 + step % 2), 0);
		check_load_moves();
	}
	WRITE_ONCE(load.stop, true);
	thread_join(feeder);
	kws_pool_drain(load.pool);
	CHECK_EQ(atomic_read(&load.ran), atomic_read(&load.accepted));

	/* The workers are pinned again. */
	check_reaches(load.pool, 2);
	check_reaches(load.pool, 3);
}

static struct kws_pool *pushed_pool;

/* It comes before kws's callback, which therefore never hears of the attempt. */
static int refuse_offline(unsigned int cpu)
{
	CHECK(visit(pushed_pool, cpu).cpu != cpu);
	return -EBUSY;
}

static void push_worker_off_cpu_3(void)
{
	int state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "kws:test", NULL, refuse_offline);

	pushed_pool = test_pool_with(&(struct kws_pool_attrs){ cpumask_of(3), .max_workers = 1 });
	if (!CHECK(state > 0))
		return;
	CHECK_EQ(remove_cpu(3), -EBUSY);
	cpuhp_remove_state_nocalls(state);
}

static void workers_return_after_a_refused_offline(void)
{
	push_worker_off_cpu_3();
	EVENTUALLY(visit(pushed_pool, 3).allowed == 1);
	CHECK_EQ(visit(pushed_pool, 3).cpu, 3);
}

static long move_pool_off_the_taken_cpu(void *unused)
{
	struct thread *holder = seize_cpu(3);
	struct probe *probe = probes_new(1);

	kws_submit(pushed_pool, &probe->work);
	/* Time for the worker to get back to CPU 3, where it cannot run. */
	msleep(100);
	CHECK_EQ(kws_pool_set_attrs(pushed_pool, &(struct kws_pool_attrs){ cpumask_of(1) }), 0);
	kws_pool_drain(pushed_pool);
	return release_seized_cpu(holder);
}

static void worker_that_returns_to_a_taken_cpu_holds_no_lock(void)
{
	push_worker_off_cpu_3();
	thread_join(thread_start(move_pool_off_the_taken_cpu, NULL));
}

static long toggle_cpu_2(void *unused)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(1)), 0);
	while (READ_ONCE(cpu_seized))
		CHECK_EQ(remove_cpu(2) ?: add_cpu(2), 0);
	return 0;
}

static long destroy_beside_hotplug(void *unused)
{
	struct thread *holder, *toggler;
	/* So many that a hotplug operation begins in the middle of some destroy. */
	struct kws_pool *pools[INSTRUMENTED ? 4 : 24];

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		pools[i] = kws_pool_create("test", NULL);
		if (!CHECK(!IS_ERR(pools[i])))
			return 0;
	}
	holder = seize_cpu(3);
	toggler = thread_start(toggle_cpu_2, NULL);
	EVENTUALLY(cpu_dying(2));
	for (int i = 0; i < ARRAY_SIZE(pools); i++)
		kws_pool_destroy(pools[i]);
	release_seized_cpu(holder);
	return thread_join(toggler);
}

static void taken_cpu_holds_up_no_destroy_during_hotplug(void)
{
	thread_join(thread_start(destroy_beside_hotplug, NULL));
}

static long remove_cpu_3(void *unused)
{
	return remove_cpu(3);
}

static void stay_in_mask(struct kws_work *work)
{
	unsigned long end = jiffies + HZ / 10;

	while (time_before(jiffies, end))
		kws_cond_resched();
	CHECK(cpumask_test_cpu(raw_smp_processor_id(), current->cpus_ptr));
}

/* The kernel would accept a mask of only that CPU, but leave the thread running outside it. */
static long visit_as_cpu_3_begins_to_go(void *pool)
{
	struct thread *holder = seize_cpu(3), *remover = thread_start(remove_cpu_3, NULL);
	struct kws_work work;

	EVENTUALLY(cpu_dying(3));
	kws_work_init(&work, stay_in_mask);
	kws_submit(pool, &work);
	kws_pool_drain(pool);
	release_seized_cpu(holder);
	return thread_join(remover) ?: add_cpu(3);
}

static void worker_is_not_bound_to_a_cpu_that_is_going(void)
{
	struct kws_pool *pool =
		test_pool_with(&(struct kws_pool_attrs){ cpumask_of(3), .max_workers = 1 });
	struct task_struct *worker = visit(pool, 3).task;

	/*
	 * The kernel picks another CPU only for a thread that has left the runqueue, and from 6.12 on
	 * a sleeper may linger there. It would wait behind the holder, as the CPU's kworkers do.
	 */
	EVENTUALLY(!READ_ONCE(worker->on_rq));
	CHECK_EQ(thread_join(thread_start(visit_as_cpu_3_begins_to_go, pool)), 0);
}

const struct contract placement_contracts[] = {
	/* The watchdog may offer the item to another CPU when the host holds this one up. */
	CONTRACT_IN("bare", attributes_change_while_a_pool_runs),
	CONTRACT_IN("bare", submit_on_reaches_an_idle_cpu),
	CONTRACT_IN("quiet shell", default_cpus_follow_the_mask_for_unbound_work),
	CONTRACT_IN("quiet", long_job_leaves_a_taken_cpu_and_its_worker_returns),
	CONTRACT_IN("quiet", long_job_keeps_to_the_cpus_of_its_pool),
	CONTRACT_IN("isolated", isolated_cpus_stay_untouched_unless_named),
	CONTRACT_IN("isolated", pool_without_cpus_keeps_its_timer_off_isolated_ones),
	CONTRACT_IN("late", cpu_that_appears_later_joins),
	CONTRACT_IN("hotplug", every_cpu_of_a_pool_goes_offline_under_load),
	CONTRACT_IN("hotplug", workers_return_after_a_refused_offline),
	CONTRACT_IN("hotplug", worker_that_returns_to_a_taken_cpu_holds_no_lock),
	CONTRACT_IN("hotplug", taken_cpu_holds_up_no_destroy_during_hotplug),
	CONTRACT_IN("hotplug", worker_is_not_bound_to_a_cpu_that_is_going),
	{}
};
