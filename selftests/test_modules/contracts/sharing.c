// SPDX-License-Identifier: GPL-2.0
/* Strangers on one pool: work that computes for long, loops that sleep, and a CPU that is taken. */

#include "contracts.h"

/* A test gives up well before the kernel would complain of a busy CPU. */
#define HOG_PATIENCE	(15 * HZ)

/* Work that computes on every CPU until it is told to stop. */
static struct hog {
	struct kws_pool *pool;
	unsigned long deadline;
	atomic_t inside, most;
	bool stop;
} hog;

static void hog_new(struct kws_pool *pool)
{
	hog = (struct hog){ .pool = pool, .deadline = jiffies + HOG_PATIENCE };
}

static int hog_until_stopped(void)
{
	int inside = atomic_inc_return(&hog.inside), most = atomic_read(&hog.most);

	while (inside > most && !atomic_try_cmpxchg(&hog.most, &most, inside))
		;
	while (!READ_ONCE(hog.stop) && CHECK(time_before(jiffies, hog.deadline)))
		kws_cond_resched();
	atomic_dec(&hog.inside);
	return -EINTR;
}

static int hog_body(u64 begin, u64 end, void *arg)
{
	return hog_until_stopped();
}

static long hog_by_loop(void *unused)
{
	return kws_for(hog.pool, 0, 1000, 1, hog_body, NULL);
}

static int hog_reduce_body(u64 begin, u64 end, void *value, void *arg)
{
	return hog_until_stopped();
}

static void no_init(void *value, void *arg)
{
}

static void no_combine(void *left, void *right, void *arg)
{
}

static long hog_by_reduce(void *unused)
{
	struct kws_reducer reducer = { 0, no_init, hog_reduce_body, no_combine };

	return kws_reduce(hog.pool, 0, 1000, 1, &reducer, NULL, NULL);
}

static long hog_tree(struct kws_ctx *ctx, void *depth)
{
	struct kws_fork fork;

	if (!depth)
		return hog_until_stopped();
	kws_fork(ctx, &fork, hog_tree, depth - 1);
	hog_tree(ctx, depth - 1);
	return kws_join(ctx, &fork);
}

static long hog_by_forks(void *unused)
{
	return kws_run(hog.pool, hog_tree, (void *)6);
}

static void hog_work(struct kws_work *work)
{
	hog_until_stopped();
}

static struct kws_work *submit_hogs(unsigned int count)
{
	struct kws_work *works = test_alloc(count * sizeof(*works));

	for (int i = 0; i < count; i++) {
		kws_work_init(&works[i], hog_work);
		kws_submit(hog.pool, &works[i]);
	}
	return works;
}

static long hog_by_callbacks(void *unused)
{
	struct kws_work *works = submit_hogs(num_online_cpus());

	for (int i = 0; i < num_online_cpus(); i++)
		kws_flush(&works[i]);
	return -EINTR;
}

/* Sleepers that must all be running before any of them ends. */
static void check_sleepers_run(struct kws_pool *pool, unsigned int count)
{
	struct probe *probes = probes_new(count);

	for (int i = 0; i < count; i++) {
		reinit_completion(&probes[i].open);
		kws_submit(pool, &probes[i].work);
	}
	for (int i = 0; i < count; i++)
		EVENTUALLY(atomic_read(&probes[i].started));
	for (int i = 0; i < count; i++)
		probe_open(&probes[i]);
	for (int i = 0; i < count; i++)
		kws_flush(&probes[i].work);
}

static void check_items_run_beside(long (*start)(void *unused))
{
	struct thread *thread;

	hog_new(test_pool());
	thread = thread_start(start, NULL);
	EVENTUALLY(atomic_read(&hog.inside) >= num_online_cpus());
	/* From here on the rest of a loop or tree is queued, and no spare may go for it. */
	atomic_set(&hog.most, 0);
	check_sleepers_run(hog.pool, 1);
	check_sleepers_run(hog.pool, 10);
	msleep(100);
	CHECK_EQ(atomic_read(&hog.most), 0);
	WRITE_ONCE(hog.stop, true);
	CHECK_EQ(thread_join(thread), -EINTR);
}

static void items_run_beside_a_long_loop(void)
{
	check_items_run_beside(hog_by_loop);
	check_items_run_beside(hog_by_reduce);
}

static void items_run_beside_a_long_fork_tree(void)
{
	check_items_run_beside(hog_by_forks);
}

static void items_run_beside_long_callbacks(void)
{
	check_items_run_beside(hog_by_callbacks);
}

static void four_compute_on_a_cpu_and_no_more(void)
{
	hog_new(test_pool_with(&(struct kws_pool_attrs){ cpumask_of(0) }));
	submit_hogs(12);
	EVENTUALLY(atomic_read(&hog.inside) >= 4);
	msleep(500);
	CHECK_EQ(atomic_read(&hog.most), 4);
	WRITE_ONCE(hog.stop, true);
}

/* Bodies take one lock, and the first holder waits for a task that it has spawned. */
static DEFINE_MUTEX(jam_lock);
static struct jam {
	struct kws_pool *pool;
	struct kws_group group;
	struct kws_task task;
	struct completion ran;
	int bodies;	/* jam_lock */
} jam;

static int jam_task(struct kws_task *task)
{
	complete(&jam.ran);
	return 0;
}

static int jam_body(u64 begin, u64 end, void *arg)
{
	mutex_lock(&jam_lock);
	if (!jam.bodies++) {
		int before;

		/* The other bodies take all the threads that they can get. */
		do {
			before = count_test_workers();
			msleep(100);
		} while (count_test_workers() != before);
		kws_spawn(&jam.group, &jam.task, jam_task);
		CHECK(wait_for_completion_timeout(&jam.ran, PATIENCE));
	}
	mutex_unlock(&jam_lock);
	return 0;
}

static int jam_slot_body(u64 begin, u64 end, unsigned int slot, void *arg)
{
	return jam_body(begin, end, arg);
}

static int jam_outer_body(u64 begin, u64 end, void *arg)
{
	return kws_for(jam.pool, 0, 40, 1, jam_body, NULL);
}

static void jam_new(unsigned int max_workers)
{
	jam.pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = max_workers });
	jam.bodies = 0;
	kws_group_init(&jam.group, jam.pool);
	init_completion(&jam.ran);
}

static void jam_check(int err)
{
	CHECK_EQ(err ?: kws_group_wait(&jam.group), 0);
	CHECK_EQ(jam.bodies, 2000);
}

static void loop_leaves_threads_to_others(void)
{
	jam_new(INSTRUMENTED ? 32 : 0);
	jam_check(kws_for(jam.pool, 0, 2000, 1, jam_body, NULL));
}

static void nested_and_slotted_loops_leave_threads_too(void)
{
	jam_new(8);
	jam_check(kws_for(jam.pool, 0, 50, 1, jam_outer_body, NULL));
	jam_new(2);
	jam_check(kws_for_slots(jam.pool, 0, 2000, 1, 2000, jam_slot_body, NULL));
}

/* A real-time task on @cpu. It submits @tyrants_probe, if there is one, when it is told to. */
static struct probe *tyrants_probe;

static long tyrant(void *cpu)
{
	struct probe *probe;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of((long)cpu)), 0);
	sched_set_fifo(current);
	atomic_set(&hog.inside, 1);
	while (!READ_ONCE(hog.stop) && CHECK(time_before(jiffies, hog.deadline))) {
		probe = xchg(&tyrants_probe, NULL);
		if (probe)
			kws_submit(hog.pool, &probe->work);
		kws_cond_resched();
	}
	sched_set_normal(current, 0);
	return 0;
}

static void requeue(struct kws_work *work)
{
	kws_submit(hog.pool, work);
}

static void check_tyrant_is_served(void)
{
	struct probe *probe = probes_new(1);

	xchg(&tyrants_probe, probe);
	EVENTUALLY(atomic_read(&probe->finished));
}

static long use_pool_beside_a_tyrant(void *unused)
{
	struct kws_work endless;
	struct thread *thread;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	hog_new(kws_pool_create("test", &(struct kws_pool_attrs){ test_two_cpus() }));
	if (!CHECK(!IS_ERR(hog.pool)))
		return 0;
	thread = thread_start(tyrant, (void *)1);
	EVENTUALLY(atomic_read(&hog.inside));

	/* The first wake-up of all goes to the worker that cannot run. */
	submit_on_and_flush(hog.pool, 1);
	check_sleepers_run(hog.pool, 10);
	/* The pool's timer stops, and the tyrant's submit starts it on the CPU that is taken. */
	msleep(50);
	check_tyrant_is_served();
	/* Only that timer sends a busy worker here. On PREEMPT_RT the tyrant keeps it from running. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT)) {
		kws_work_init(&endless, requeue);
		kws_submit(hog.pool, &endless);
		check_tyrant_is_served();
		kws_cancel_sync(&endless);
	}
	kws_pool_drain(hog.pool);
	kws_pool_destroy(hog.pool);
	WRITE_ONCE(hog.stop, true);
	return thread_join(thread);
}

static void cpu_that_is_taken_costs_only_that_cpu(void)
{
	thread_join(thread_start(use_pool_beside_a_tyrant, NULL));
}

/* Or the kernel may wake a worker there, only because it once ran there and that CPU is idle. */
static long keep_cpu_1_busy(void *unused)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(1)), 0);
	return hog_until_stopped();
}

static long destroy_in_real_time(void *unused)
{
	struct thread *thread, *busy;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	hog_new(kws_pool_create("test", &(struct kws_pool_attrs){ cpumask_of(2) }));
	if (!CHECK(!IS_ERR(hog.pool)))
		return 0;
	submit_on_and_flush(hog.pool, 2);
	thread = thread_start(tyrant, (void *)2);
	EVENTUALLY(atomic_read(&hog.inside));
	busy = thread_start(keep_cpu_1_busy, NULL);
	EVENTUALLY(atomic_read(&hog.inside) == 2);
	sched_set_fifo(current);
	kws_pool_destroy(hog.pool);
	sched_set_normal(current, 0);
	WRITE_ONCE(hog.stop, true);
	thread_join(busy);
	return thread_join(thread);
}

static void isolated_cpu_that_is_taken_holds_up_no_destroy(void)
{
	thread_join(thread_start(destroy_in_real_time, NULL));
}

static long destroy_fifo_pool(void *unused)
{
	struct kws_pool_attrs attrs = { cpumask_of(1), KWS_POOL_FIFO };
	struct probe *probe = probes_new(1);
	struct thread *thread;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	hog_new(kws_pool_create("test", &attrs));
	if (!CHECK(!IS_ERR(hog.pool)))
		return 0;
	thread = thread_start(tyrant, (void *)1);
	EVENTUALLY(atomic_read(&hog.inside));
	kws_submit(hog.pool, &probe->work);
	CHECK(kws_cancel_sync(&probe->work));
	kws_pool_destroy(hog.pool);
	WRITE_ONCE(hog.stop, true);
	return thread_join(thread);
}

static void fifo_worker_on_a_taken_cpu_holds_up_no_destroy(void)
{
	/* Whenever the lockup detector's thread has run, the kernel balances real-time tasks. */
	CHECK_EQ(write_file("/proc/sys/kernel/soft_watchdog", "0"), 0);
	thread_join(thread_start(destroy_fifo_pool, NULL));
	CHECK_EQ(write_file("/proc/sys/kernel/soft_watchdog", "1"), 0);
}

const struct contract sharing_contracts[] = {
	CONTRACT_IN("quiet", items_run_beside_a_long_loop),
	CONTRACT_IN("quiet", items_run_beside_a_long_fork_tree),
	CONTRACT_IN("quiet", items_run_beside_long_callbacks),
	CONTRACT_IN("quiet", four_compute_on_a_cpu_and_no_more),
	CONTRACT_SPARES(loop_leaves_threads_to_others),
	CONTRACT_SPARES(nested_and_slotted_loops_leave_threads_too),
	CONTRACT_IN("quiet", cpu_that_is_taken_costs_only_that_cpu),
	CONTRACT_IN("isolated", isolated_cpu_that_is_taken_holds_up_no_destroy),
	CONTRACT_IN("isolated", fifo_worker_on_a_taken_cpu_holds_up_no_destroy),
	{}
};
