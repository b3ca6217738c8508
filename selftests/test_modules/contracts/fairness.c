// SPDX-License-Identifier: GPL-2.0
/* Work that goes on for ever starves nothing. */

#include "contracts.h"

#define OTHERS	20

static struct endless {
	struct kws_pool *pool;
	struct kws_work ping, pong;
	struct kws_group group;
	struct kws_task task;
	struct probe *older;
	void (*start)(void);
	struct completion woken;
	atomic_t runs;
	int runs_at_last;
	bool stop;
} endless;

static bool goes_on(void)
{
	atomic_inc(&endless.runs);
	return !READ_ONCE(endless.stop);
}

static void again(struct kws_work *work)
{
	if (goes_on())
		kws_submit(endless.pool, work);
}

static void bounce(struct kws_work *work)
{
	if (goes_on())
		kws_submit(endless.pool, work == &endless.ping ? &endless.pong : &endless.ping);
}

static int respawn(struct kws_task *task)
{
	if (goes_on())
		kws_spawn(&endless.group, task, respawn);
	return 0;
}

static void start_ping(void)
{
	kws_submit(endless.pool, &endless.ping);
}

static void start_task(void)
{
	kws_spawn(&endless.group, &endless.task, respawn);
}

static void bury_and_start(void *unused)
{
	for (int i = 0; i < OTHERS; i++)
		kws_submit(endless.pool, &endless.older[i].work);
	endless.start();
}

static void note_runs(struct kws_work *work)
{
	endless.runs_at_last = atomic_read(&endless.runs);
}

static void check_others_run(void (*fn)(struct kws_work *work), void (*start)(void))
{
	struct probe *newer = probes_new(OTHERS);
	struct kws_work last;
	int runs;

	endless = (struct endless){ .pool = test_solo_pool(), .older = probes_new(OTHERS) };
	endless.start = start;
	kws_work_init(&endless.ping, fn);
	kws_work_init(&endless.pong, fn);
	kws_group_init(&endless.group, endless.pool);
	call_on_worker(endless.pool, bury_and_start, NULL);

	EVENTUALLY(atomic_read(&endless.runs) > 100);
	for (int i = 0; i < OTHERS; i++)
		kws_submit(endless.pool, &newer[i].work);
	kws_work_init(&last, note_runs);
	kws_submit(endless.pool, &last);
	runs = atomic_read(&endless.runs);
	kws_flush(&last);
	/* The endless work gets about one run for each of the others, at most. */
	CHECK_LE(endless.runs_at_last - runs, 2 * OTHERS);
	for (int i = 0; i < OTHERS; i++)
		if (!EVENTUALLY(atomic_read(&endless.older[i].finished)) ||
		    !EVENTUALLY(atomic_read(&newer[i].finished)))
			break;
	WRITE_ONCE(endless.stop, true);
	kws_group_wait(&endless.group);
	kws_pool_drain(endless.pool);
}

static void item_that_resubmits_itself_starves_nothing(void)
{
	check_others_run(again, start_ping);
}

static void items_that_resubmit_each_other_starve_nothing(void)
{
	check_others_run(bounce, start_ping);
}

static void task_that_respawns_itself_starves_nothing(void)
{
	check_others_run(again, start_task);
}

static int note_older(struct kws_task *task)
{
	atomic_inc(&endless.older->started);
	return 0;
}

static void spawn_older_and_endless(void *older)
{
	kws_spawn(&endless.group, older, note_older);
	start_task();
}

static void task_that_respawns_itself_starves_no_older_task(void)
{
	struct kws_task older;

	endless = (struct endless){ .pool = test_solo_pool(), .older = probes_new(1) };
	kws_group_init(&endless.group, endless.pool);
	call_on_worker(endless.pool, spawn_older_and_endless, &older);
	EVENTUALLY(atomic_read(&endless.older->started));
	WRITE_ONCE(endless.stop, true);
	kws_group_wait(&endless.group);
}

static void wait_for_endless(struct kws_work *work)
{
	struct kws_task older;

	spawn_older_and_endless(&older);
	kws_group_wait(&endless.group);
}

static void one_cpu_pool(unsigned int max_workers)
{
	struct kws_pool_attrs attrs = { .cpus = cpumask_of(0), .max_workers = max_workers };

	endless = (struct endless){ .pool = test_pool_with(&attrs), .older = probes_new(1) };
}

static void start_waiter(void)
{
	kws_group_init(&endless.group, endless.pool);
	kws_work_init(&endless.ping, wait_for_endless);
	start_ping();
	EVENTUALLY(atomic_read(&endless.older->started));
}

static void task_that_respawns_under_a_waiter_starves_nothing(void)
{
	struct probe *root = probes_new(1);

	one_cpu_pool(0);
	start_waiter();
	kws_submit(endless.pool, &root->work);
	EVENTUALLY(atomic_read(&root->finished));
	WRITE_ONCE(endless.stop, true);
}

static void task_that_respawns_under_a_fifo_waiter_starves_nothing(void)
{
	struct kws_pool_attrs attrs = { cpumask_of(1), KWS_POOL_FIFO };
	struct probe *root = probes_new(1);
	struct cpumask *before = test_alloc(cpumask_size());

	cpumask_copy(before, current->cpus_ptr);
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	endless = (struct endless){ .pool = test_pool_with(&attrs), .older = probes_new(1) };
	start_waiter();
	kws_submit(endless.pool, &root->work);
	EVENTUALLY(atomic_read(&root->finished));
	WRITE_ONCE(endless.stop, true);
	CHECK_EQ(set_cpus_allowed_ptr(current, before), 0);
}

static int wake_spawner(struct kws_task *task)
{
	complete(&endless.woken);
	return 0;
}

/* A spare gets the endless work, and this worker keeps its task in its deque. */
static void spawn_and_sleep(void *unused)
{
	struct kws_group group;
	struct kws_task task;

	endless.start();
	EVENTUALLY(atomic_read(&endless.runs) > 100);
	init_completion(&endless.woken);
	kws_group_init(&group, endless.pool);
	kws_spawn(&group, &task, wake_spawner);
	CHECK(wait_for_completion_timeout(&endless.woken, PATIENCE));
	WRITE_ONCE(endless.stop, true);
	kws_group_wait(&group);
}

static void sleepers_deque_is_served_beside_endless_work(void)
{
	one_cpu_pool(0);
	endless.start = start_waiter;
	call_on_worker(endless.pool, spawn_and_sleep, NULL);
	kws_pool_drain(endless.pool);

	one_cpu_pool(0);
	endless.start = start_ping;
	kws_work_init(&endless.ping, again);
	call_on_worker(endless.pool, spawn_and_sleep, NULL);
}

/* The other CPU has endless work before the task is spawned, and so may a spare on this one. */
static void spawn_and_compute(void *spare)
{
	int cpu = raw_smp_processor_id();
	struct kws_task task;

	if (spare)
		kws_submit_on(endless.pool, !cpu, &endless.pong);
	kws_submit_on(endless.pool, spare ? cpu : !cpu, &endless.ping);
	SPIN_UNTIL(atomic_read(&endless.runs) > 100);
	kws_spawn(&endless.group, &task, note_older);
	SPIN_UNTIL(atomic_read(&endless.older->started));
	WRITE_ONCE(endless.stop, true);
	kws_group_wait(&endless.group);
}

static void again_here(struct kws_work *work)
{
	if (!READ_ONCE(endless.stop))
		kws_submit_on(endless.pool, raw_smp_processor_id(), work);
	if (work == &endless.ping)
		atomic_inc(&endless.runs);
}

static void computing_workers_deque_is_served_beside_endless_work(void)
{
	for (long spare = 0; spare < 2; spare++) {
		struct kws_pool_attrs attrs = { test_two_cpus(), .max_workers = !spare };

		endless = (struct endless){ .pool = test_pool_with(&attrs), .older = probes_new(1) };
		kws_group_init(&endless.group, endless.pool);
		kws_work_init(&endless.ping, again_here);
		kws_work_init(&endless.pong, again_here);
		call_on_worker(endless.pool, spawn_and_compute, (void *)spare);
		kws_pool_drain(endless.pool);
	}
}

#define SUPPLY	1000

static int take_a_while(struct kws_task *task)
{
	atomic_inc(&endless.older->started);
	udelay(50);
	return 0;
}

static void note_tasks(struct kws_work *work)
{
	endless.runs_at_last = atomic_read(&endless.older->started);
	WRITE_ONCE(endless.stop, true);
}

/* Only the other CPU can run the item, and that has endless work and this deque to serve. */
static void fill_deque_then_inbox(void *tasks)
{
	int cpu = raw_smp_processor_id(), before;

	kws_submit_on(endless.pool, !cpu, &endless.ping);
	SPIN_UNTIL(atomic_read(&endless.runs) > 100);
	for (int i = 0; i < SUPPLY; i++)
		kws_spawn(&endless.group, (struct kws_task *)tasks + i, take_a_while);
	kws_submit_on(endless.pool, cpu, &endless.pong);
	before = atomic_read(&endless.older->started);
	SPIN_UNTIL(READ_ONCE(endless.stop));
	kws_flush(&endless.pong);
	CHECK_LE(endless.runs_at_last - before, 4);
	kws_group_wait(&endless.group);
}

static void computing_workers_inbox_is_served_beside_its_deque(void)
{
	endless = (struct endless){ .pool = test_duo_pool(), .older = probes_new(1) };
	kws_group_init(&endless.group, endless.pool);
	kws_work_init(&endless.ping, again_here);
	kws_work_init(&endless.pong, note_tasks);
	call_on_worker(endless.pool, fill_deque_then_inbox,
		       test_alloc(SUPPLY * sizeof(struct kws_task)));
}

static void no_news(struct kws_group *group, int err)
{
}

static void close_group_and_compute(void *unused)
{
	kws_spawn(&endless.group, &endless.task, note_older);
	kws_group_then(&endless.group, no_news);
	SPIN_UNTIL(atomic_read(&endless.older->started));
}

static void closed_groups_tasks_run_beside_a_long_callback(void)
{
	one_cpu_pool(0);
	kws_group_init(&endless.group, endless.pool);
	call_on_worker(endless.pool, close_group_and_compute, NULL);
}

#define BURIED_UNDER	100

struct burial {
	struct kws_work work;
	struct kws_group group;
	struct kws_task task;
	struct probe *roots;
	bool done;
};

static int do_nothing(struct kws_task *task)
{
	return 0;
}

static void spawn_and_bury(void *arg)
{
	struct burial *burial = arg;

	kws_spawn(&burial->group, &burial->task, do_nothing);
	for (int i = 0; i < BURIED_UNDER; i++)
		kws_submit(endless.pool, &burial->roots[i].work);
}

static void wait_beside_waiter(struct kws_work *work)
{
	struct burial *burial = container_of(work, struct burial, work);

	start_waiter();
	kws_group_init(&burial->group, endless.pool);
	call_in_hardirq(spawn_and_bury, burial);
	kws_group_wait(&burial->group);
	WRITE_ONCE(burial->done, true);
}

static void waiter_finds_its_child_beside_an_endless_waiter(void)
{
	struct burial *burial = test_alloc(sizeof(*burial));

	one_cpu_pool(2);
	burial->roots = probes_new(BURIED_UNDER);
	kws_work_init(&burial->work, wait_beside_waiter);
	kws_submit(endless.pool, &burial->work);
	EVENTUALLY(READ_ONCE(burial->done));
	WRITE_ONCE(endless.stop, true);
}

/* The only worker that runs has endless work of its own, and never needs to search. */
static void busy_worker_serves_a_stuck_cpu(void)
{
	struct probe *blocker, *probes = probes_new(2);

	endless = (struct endless){ .pool = test_duo_pool() };
	blocker = occupy(endless.pool);
	kws_work_init(&endless.ping, again);
	start_ping();
	EVENTUALLY(atomic_read(&endless.runs) > 100);
	for (int cpu = 0; cpu < 2; cpu++) {
		kws_submit_on(endless.pool, cpu, &probes[cpu].work);
		EVENTUALLY(atomic_read(&probes[cpu].finished));
	}
	WRITE_ONCE(endless.stop, true);
	probe_open(blocker);
}

static int flooded_cpu;
static bool flood_served;

static void again_on_flooded_cpu(struct kws_work *work)
{
	WRITE_ONCE(flood_served, true);
	/* An inbox can look empty during a refill, which a slow flood seldom needs. */
	mdelay(5);
	if (!READ_ONCE(endless.stop))
		kws_submit_on(endless.pool, READ_ONCE(flooded_cpu), work);
}

static void note_cpu(void *cpu)
{
	*(int *)cpu = raw_smp_processor_id();
}

/* As above with two stuck CPUs, of which first one and then the other never runs out of items. */
static void busy_worker_serves_two_stuck_cpus(void)
{
	struct kws_work *flood = test_alloc(OTHERS * sizeof(*flood));
	struct probe *blockers[2], *probes = probes_new(2);
	struct cpumask *three = test_two_cpus();
	int free;

	cpumask_set_cpu(2, three);
	endless = (struct endless){
		.pool = test_pool_with(&(struct kws_pool_attrs){ three, .max_workers = 1 })
	};
	for (int i = 0; i < 2; i++)
		blockers[i] = occupy(endless.pool);
	call_on_worker(endless.pool, note_cpu, &free);
	kws_work_init(&endless.ping, again_here);
	kws_submit_on(endless.pool, free, &endless.ping);

	for (int i = 0; i < OTHERS; i++)
		kws_work_init(&flood[i], again_on_flooded_cpu);
	for (int turn = 0; turn < 2; turn++) {
		WRITE_ONCE(flooded_cpu, (free + 1 + turn) % 3);
		WRITE_ONCE(flood_served, false);
		for (int i = 0; i < OTHERS; i++)
			kws_submit_on(endless.pool, flooded_cpu, &flood[i]);
		/* Until then the other CPU may still be the one that is served, from the last turn. */
		EVENTUALLY(READ_ONCE(flood_served));
		kws_submit_on(endless.pool, (free + 2 - turn) % 3, &probes[turn].work);
		EVENTUALLY(atomic_read(&probes[turn].finished));
		for (int i = 0; i < OTHERS; i++)
			kws_cancel_sync(&flood[i]);
	}
	WRITE_ONCE(endless.stop, true);
	for (int i = 0; i < 2; i++)
		probe_open(blockers[i]);
}

const struct contract fairness_contracts[] = {
	CONTRACT(item_that_resubmits_itself_starves_nothing),
	CONTRACT(items_that_resubmit_each_other_starve_nothing),
	CONTRACT(task_that_respawns_itself_starves_nothing),
	CONTRACT_IN("quiet", task_that_respawns_itself_starves_no_older_task),
	CONTRACT_IN("quiet", task_that_respawns_under_a_waiter_starves_nothing),
	/* There its workers keep the timer's thread off the CPU. */
	CONTRACT_IN(IS_ENABLED(CONFIG_PREEMPT_RT) ? "none" : "quiet",
		    task_that_respawns_under_a_fifo_waiter_starves_nothing),
	CONTRACT_IN("quiet", computing_workers_deque_is_served_beside_endless_work),
	CONTRACT_IN("quiet", computing_workers_inbox_is_served_beside_its_deque),
	CONTRACT_IN("quiet", closed_groups_tasks_run_beside_a_long_callback),
	CONTRACT_IN("quiet", sleepers_deque_is_served_beside_endless_work),
	CONTRACT_IN("quiet", waiter_finds_its_child_beside_an_endless_waiter),
	CONTRACT_IN("quiet", busy_worker_serves_a_stuck_cpu),
	/* That run has more than two CPUs, and the watchdog. */
	CONTRACT_IN("isolated", busy_worker_serves_two_stuck_cpus),
	{}
};
