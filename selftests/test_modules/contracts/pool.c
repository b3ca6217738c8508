// SPDX-License-Identifier: GPL-2.0
/* Pools: making, draining and destroying them, and how their workers sleep and wake. */

#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "../../../kmod/compat.h"
#include "contracts.h"

static long create_error(const char *name, struct kws_pool_attrs attrs)
{
	struct kws_pool *pool = kws_pool_create(name, &attrs);

	kws_pool_destroy(pool);
	return PTR_ERR_OR_ZERO(pool);
}

static void bad_attributes_are_refused(void)
{
	struct kws_pool_attrs none = {};
	char name[KWS_POOL_NAME_MAX + 2] = {};

	CHECK_EQ(create_error(NULL, none), -EINVAL);
	CHECK_EQ(create_error("", none), -EINVAL);
	CHECK_EQ(create_error("%s %n\n", none), 0);
	memset(name, 'x', KWS_POOL_NAME_MAX);
	CHECK_EQ(create_error(name, none), 0);
	name[KWS_POOL_NAME_MAX] = 'x';
	CHECK_EQ(create_error(name, none), -ENAMETOOLONG);
	CHECK_EQ(create_error("x", (struct kws_pool_attrs){ .flags = BIT(31) }), -EINVAL);
	CHECK_EQ(create_error("x", (struct kws_pool_attrs){ .nice = 20 }), -EINVAL);
	CHECK_EQ(create_error("x", (struct kws_pool_attrs){ .nice = -21 }), -EINVAL);
	CHECK_EQ(create_error("x", (struct kws_pool_attrs){ .cpus = cpu_none_mask }), -EINVAL);
}

struct chain {
	struct kws_work work;
	struct kws_pool *pool;
	int left;
	bool returned;
};

static void chain_run(struct kws_work *work)
{
	struct chain *chain = container_of(work, struct chain, work);

	if (--chain->left) {
		kws_submit_on(chain->pool, chain->left % num_online_cpus(), work);
		return;
	}
	usleep_range(50, 100);
	chain->returned = true;
}

static void chain_start(struct chain *chain, struct kws_pool *pool, int length)
{
	*chain = (struct chain){ .pool = pool, .left = length };
	kws_work_init(&chain->work, chain_run);
	kws_submit(pool, &chain->work);
}

static void drain_waits_for_chains_to_return(void)
{
	struct kws_pool *pool = test_pool();
	struct chain chain;

	for (int i = 0; i < ROUNDS(3000); i++) {
		chain_start(&chain, pool, 1 + i % 7);
		kws_pool_drain(pool);
		if (!CHECK(chain.returned))
			kws_cancel_sync(&chain.work);
	}
}

static void destroy_drains(void)
{
	struct chain chain;

	for (int i = 0; i < 20; i++) {
		struct kws_pool *pool = kws_pool_create("brief", NULL);

		if (!CHECK(!IS_ERR(pool)))
			return;
		chain_start(&chain, pool, 50);
		kws_pool_destroy(pool);
		CHECK(chain.returned);
	}
}

static struct reader {
	bool inside, stop;
} reader;

static long read_under_rcu(void *unused)
{
	unsigned long end = jiffies + 10 * HZ;

	set_cpus_allowed_ptr(current, cpumask_of(1));
	rcu_read_lock();
	WRITE_ONCE(reader.inside, true);
	while (!READ_ONCE(reader.stop) && CHECK(time_before(jiffies, end)))
		cpu_relax();
	rcu_read_unlock();
	return 0;
}

static long destroy_beside_a_reader(void *unused)
{
	struct kws_pool *pool = kws_pool_create("brief", &(struct kws_pool_attrs){ cpumask_of(0) });
	struct thread *thread;

	set_cpus_allowed_ptr(current, cpumask_of(0));
	reader = (struct reader){};
	thread = thread_start(read_under_rcu, NULL);
	EVENTUALLY(READ_ONCE(reader.inside));
	kws_pool_destroy(pool);
	WRITE_ONCE(reader.stop, true);
	return thread_join(thread);
}

static __maybe_unused void destroy_waits_for_no_grace_period(void)
{
	thread_join(thread_start(destroy_beside_a_reader, NULL));
}

static void pools_of_one_name_get_the_first_free_suffix(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(0) };
	struct kws_pool *pools[30];

	for (int i = 0; i < 30; i++)
		pools[i] = kws_pool_create(i == 5 ? "same~9" : "same", &attrs);
	kws_pool_destroy(pools[5]);
	kws_pool_destroy(pools[2]);
	CHECK(write_file("/sys/kernel/kws/same~3/nice", "1"));
	pools[2] = kws_pool_create("same", &attrs);
	pools[5] = kws_pool_create("same", &attrs);
	CHECK(!write_file("/sys/kernel/kws/same~3/nice", "1") &&
	      !write_file("/sys/kernel/kws/same~9/nice", "1") &&
	      !write_file("/sys/kernel/kws/same~30/nice", "1"));
	CHECK(write_file("/sys/kernel/kws/same~31/nice", "1"));
	for (int i = 0; i < 30; i++)
		kws_pool_destroy(pools[i]);
}

#define STALLED	2000

/* An interrupt stalls a submitter on CPU 1, at times between an item's claim and its queueing. */
static struct stall {
	struct kws_pool *pool;
	struct kws_work *works;
	struct hrtimer timer;
	int at;
	int left;	/* stalls that a drain has yet to meet */
	bool on, draining;
} stall;

static void do_nothing(struct kws_work *work)
{
}

static enum hrtimer_restart stall_submitter(struct hrtimer *timer)
{
	if (!READ_ONCE(stall.on) && kws_work_pending(&stall.works[READ_ONCE(stall.at)])) {
		smp_store_release(&stall.on, true); /* Pairs with the acquire below. */
		/* A busy host may not be running CPU 0, which may also be waiting for this CPU. */
		for (int i = 0; i < 10000 && READ_ONCE(stall.on) && !READ_ONCE(stall.draining); i++)
			udelay(10);
		WRITE_ONCE(stall.left, stall.left - READ_ONCE(stall.draining));
		for (int i = 0; i < 300 && READ_ONCE(stall.on); i++)
			udelay(10);
	}
	hrtimer_set_expires(timer, ktime_add_us(ktime_get(), 200));
	return HRTIMER_RESTART;
}

static void submit_each_once(void)
{
	hrtimer_start(&stall.timer, 0, HRTIMER_MODE_REL_PINNED_HARD);
	for (int i = 0; i < STALLED && READ_ONCE(stall.left) > 0; i++) {
		/* So that the drain can end. */
		SPIN_UNTIL(!READ_ONCE(stall.on));
		WRITE_ONCE(stall.at, i);
		kws_submit(stall.pool, &stall.works[i]);
	}
	hrtimer_cancel(&stall.timer);
	SPIN_UNTIL(!READ_ONCE(stall.on));
	kws_pool_drain(stall.pool);
}

static long submit_with_stalls(void *unused)
{
	set_cpus_allowed_ptr(current, cpumask_of(1));
	kws_hrtimer_setup(&stall.timer, stall_submitter, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(stall.left) > 0)
		submit_each_once();
	return 0;
}

static long drain_during_stalls(void *unused)
{
	struct thread *thread;

	set_cpus_allowed_ptr(current, cpumask_of(0));
	thread = thread_start(submit_with_stalls, NULL);
	while (!thread_is_done(thread)) {
		/* Pairs with the release above. */
		if (smp_load_acquire(&stall.on)) {
			struct kws_work *work = &stall.works[READ_ONCE(stall.at)];

			/* A submit would be refused now. */
			if (kws_work_pending(work)) {
				WRITE_ONCE(stall.draining, true);
				kws_pool_drain(stall.pool);
				WRITE_ONCE(stall.draining, false);
				CHECK(!kws_work_pending(work));
			}
			WRITE_ONCE(stall.on, false);
		}
		kws_cond_resched();
	}
	return thread_join(thread);
}

static void drain_covers_a_submit_that_was_refused(void)
{
	stall = (struct stall){ test_solo_pool(), test_alloc(STALLED * sizeof(*stall.works)) };
	stall.left = ROUNDS(50);
	for (int i = 0; i < STALLED; i++)
		kws_work_init(&stall.works[i], do_nothing);
	thread_join(thread_start(drain_during_stalls, NULL));
}

static unsigned long failed_steals_after_a_batch(struct kws_pool *pool, struct probe *probes)
{
	struct kws_stats stats;

	for (int i = 0; i < 100; i++)
		kws_submit(pool, &probes[i].work);
	kws_pool_drain(pool);
	kws_pool_stats(pool, -1, &stats);
	return stats.failed_steals;
}

static void counters_add_up(void)
{
	struct kws_pool *pool = test_pool();
	struct probe *probes = probes_new(1000);
	struct kws_stats all, one;
	unsigned long run = 0;
	int cpu;

	for (int i = 0; i < 1000; i++)
		kws_submit(pool, &probes[i].work);
	kws_pool_drain(pool);
	kws_pool_stats(pool, -1, &all);
	for_each_online_cpu(cpu) {
		kws_pool_stats(pool, cpu, &one);
		run += one.run;
	}
	CHECK_EQ(all.run, 1000);
	CHECK_EQ(run, 1000);
	CHECK(all.wakes);
	/* A worker whose CPU is wanted goes idle without a search. */
	EVENTUALLY(failed_steals_after_a_batch(pool, probes));
	CHECK_EQ(kws_pool_concurrency(pool), num_online_cpus());
}

static unsigned long worker_switches(void)
{
	struct task_struct *task;
	unsigned long sum = 0;

	rcu_read_lock();
	for_each_process(task)
		if (strstarts(task->comm, "kws/") && strstr(task->comm, "-test"))
			sum += task->nvcsw + task->nivcsw;
	rcu_read_unlock();
	return sum;
}

static void check_pool_rests(struct kws_pool *pool)
{
	struct kws_stats before, after;
	unsigned long switches;

	kws_pool_drain(pool);
	msleep(200);
	kws_pool_stats(pool, -1, &before);
	switches = worker_switches();
	msleep(1000);
	kws_pool_stats(pool, -1, &after);
	CHECK(switches && !memcmp(&before, &after, sizeof(before)));
	CHECK_EQ(worker_switches(), switches);
}

static void trickle_wakes_one_worker_an_item(void)
{
	struct kws_pool *pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = 1 });
	struct probe *probe = probes_new(1);
	struct kws_stats stats;

	for (int i = 0; i < 200; i++) {
		kws_submit(pool, &probe->work);
		kws_pool_drain(pool);
		usleep_range(1000, 1100);
	}
	kws_pool_stats(pool, -1, &stats);
	CHECK_EQ(stats.run, 200);
	CHECK_EQ(stats.wakes, 200);
	/* One round of searching each, and no spinning. */
	CHECK_LE(stats.failed_steals, 200 * (num_online_cpus() - 1));
	check_pool_rests(pool);
}

static void count_run(struct kws_work *work);
static KWS_DEFINE_WORK(counted, count_run);
static atomic_t count;

static void count_run(struct kws_work *work)
{
	atomic_inc(&count);
}

static void counters_survive_65536_sleeps(void)
{
	struct kws_pool *pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = 1 });
	int cycles = ROUNDS(66000);
	struct kws_stats stats;

	for (int i = 0; i < cycles; i++) {
		kws_submit(pool, &counted);
		kws_pool_drain(pool);
	}
	kws_pool_stats(pool, -1, &stats);
	CHECK_LE(cycles, stats.wakes);
	check_pool_rests(pool);
}

static long race_the_sleeper(void *pool)
{
	struct rnd_state random;

	set_cpus_allowed_ptr(current, cpumask_of(1));
	test_random(&random, 0);
	atomic_set(&count, 0);
	for (int i = 1; i <= ROUNDS(30000); i++) {
		kws_submit(pool, &counted);
		if (!SPIN_UNTIL(atomic_read(&count) == i))
			break;
		ndelay(prandom_u32_state(&random) % (1 << (i % 15)));
	}
	return 0;
}

/* Each submit comes at some point of the worker's way to sleep. */
static void no_wake_up_is_lost(void)
{
	thread_join(thread_start(race_the_sleeper, test_solo_pool()));
}

/* An item for each CPU, and one more that runs before them. */
static struct meeting {
	struct kws_pool *pool;
	struct kws_work *works, before;
	atomic_t arrived;
} meeting;

#define RUNS_BEFORE	64

static void meeting_run(struct kws_work *work)
{
	atomic_inc(&meeting.arrived);
	SPIN_UNTIL(atomic_read(&meeting.arrived) == num_online_cpus());
}

static void meeting_call(void *unused)
{
	for (int i = 0; i < num_online_cpus(); i++) {
		kws_work_init(&meeting.works[i], meeting_run);
		kws_submit(meeting.pool, &meeting.works[i]);
	}
}

static void run_before(struct kws_work *work)
{
	if (atomic_inc_return(&count) < RUNS_BEFORE)
		kws_submit(meeting.pool, work);
}

/* A worker that has run many jobs searches for a while, and submits then wake nobody. */
static void interrupt_a_search(void)
{
	int cpu = cpumask_any_but(cpu_online_mask, raw_smp_processor_id());

	atomic_set(&count, 0);
	kws_work_init(&meeting.before, run_before);
	kws_submit_on(meeting.pool, cpu, &meeting.before);
	SPIN_UNTIL(atomic_read(&count) == RUNS_BEFORE);
	smp_call_function_single(cpu, meeting_call, NULL, true);
}

/* Needs every sleeping worker woken, each by the one before. */
static void items_that_wait_mutually_all_start(void)
{
	unsigned long end = jiffies + PATIENCE;

	meeting.pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = 1 });
	meeting.works = test_alloc(num_online_cpus() * sizeof(*meeting.works));
	for (int round = 0; round < 200 && time_before(jiffies, end); round++) {
		atomic_set(&meeting.arrived, 0);
		if (round % 4)
			interrupt_a_search();
		else
			meeting_call(NULL);
		kws_pool_drain(meeting.pool);
		CHECK_EQ(atomic_read(&meeting.arrived), num_online_cpus());
	}
}

static void submit_then_spin(void *pool)
{
	atomic_set(&count, 0);
	kws_submit(pool, &counted);
	SPIN_UNTIL(atomic_read(&count));
}

static int count_task(struct kws_task *task)
{
	atomic_inc(&count);
	return 0;
}

static void spawn_then_spin(void *pool)
{
	struct kws_group group;
	struct kws_task task;

	atomic_set(&count, 0);
	kws_group_init(&group, pool);
	kws_spawn(&group, &task, count_task);
	SPIN_UNTIL(atomic_read(&count));
	kws_group_wait(&group);
}

static void steal_with(unsigned int policy)
{
	struct kws_pool_attrs attrs = { .flags = policy, .max_workers = 1 };
	struct kws_pool *pool = test_pool_with(&attrs);
	struct kws_stats stats;

	for (int i = 0; i < 100; i++)
		call_on_worker(pool, i % 2 ? spawn_then_spin : submit_then_spin, pool);
	kws_pool_stats(pool, -1, &stats);
	CHECK_LE(100, stats.steals);
}

static void child_of_a_spinning_callback_is_stolen(void)
{
	unsigned int both = KWS_POOL_STEAL_RANDOM | KWS_POOL_STEAL_LOCAL;

	steal_with(KWS_POOL_STEAL_RANDOM);
	steal_with(KWS_POOL_STEAL_LOCAL);
	CHECK_EQ(create_error("x", (struct kws_pool_attrs){ .flags = both }), -EINVAL);
}

const struct contract pool_contracts[] = {
	CONTRACT(bad_attributes_are_refused),
	CONTRACT(drain_waits_for_chains_to_return),
	CONTRACT(destroy_drains),
	/* Lockdep waits for one when it forgets a class, as in destroy_workqueue(). */
#ifndef CONFIG_LOCKDEP
	CONTRACT(destroy_waits_for_no_grace_period),
#endif
	CONTRACT_IN("quiet bare shell", pools_of_one_name_get_the_first_free_suffix),
	CONTRACT(drain_covers_a_submit_that_was_refused),
	CONTRACT(counters_add_up),
	/* The watchdog may wake a second worker when the host holds the first one up. */
	CONTRACT_IN("bare", trickle_wakes_one_worker_an_item),
	CONTRACT(counters_survive_65536_sleeps),
	CONTRACT(no_wake_up_is_lost),
	CONTRACT(items_that_wait_mutually_all_start),
	CONTRACT(child_of_a_spinning_callback_is_stolen),
	{}
};
