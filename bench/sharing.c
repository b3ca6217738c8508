// SPDX-License-Identifier: GPL-2.0
/*
 * How long work waits beside other people's work. Each round has a pool or a workqueue of its own.
 * The extra figure is the threads that served it: the pool's at its end, none having had the time
 * to retire, and for a workqueue the different threads that ran its items.
 */

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "../kmod/compat.h"
#include "bench.h"

#define MAX_JOBS	2000
/* The neighbours give up after this long. */
#define NEIGHBOUR_JIFFIES	(2 * HZ)

enum engine { KWS, BOUND, UNBOUND };
#define WORKQUEUES	{ "kws", "per-CPU workqueue", "unbound workqueue" }

struct job {
	struct kws_work kws;
	struct work_struct work;
	void (*fn)(struct job *job);
	struct completion done;
	pid_t thread;
};

/* The round in progress. */
static struct scene {
	struct kws_pool *pool;
	struct workqueue_struct *queue;
	struct job *jobs;
	unsigned int used;
	unsigned long deadline;
	atomic_t neighbours;
	bool stop;
} scene;

static void job_run(struct job *job)
{
	job->thread = current->pid;
	job->fn(job);
}

static void job_run_on_kws(struct kws_work *work)
{
	job_run(container_of(work, struct job, kws));
}

static void job_run_on_workqueue(struct work_struct *work)
{
	job_run(container_of(work, struct job, work));
}

/* A negative @cpu means the caller's. */
static void job_submit(struct job *job, int cpu)
{
	if (scene.pool)
		kws_submit_on(scene.pool, cpu, &job->kws);
	else
		queue_work_on(cpu < 0 ? WORK_CPU_UNBOUND : cpu, scene.queue, &job->work);
}

static struct job *job_start(void (*fn)(struct job *job), int cpu)
{
	struct job *job = &scene.jobs[scene.used++];

	job->fn = fn;
	job_submit(job, cpu);
	return job;
}

static struct workqueue_struct *queue_new(enum engine engine)
{
	return alloc_workqueue("kws_shared", engine == BOUND ? KWS_WQ_PERCPU : WQ_UNBOUND, 0);
}

static bool scene_begin(enum engine engine)
{
	scene = (struct scene){ .jobs = kvcalloc(MAX_JOBS, sizeof(*scene.jobs), GFP_KERNEL) };
	if (!scene.jobs)
		return false;
	for (struct job *job = scene.jobs; job < scene.jobs + MAX_JOBS; job++) {
		kws_work_init(&job->kws, job_run_on_kws);
		INIT_WORK(&job->work, job_run_on_workqueue);
		init_completion(&job->done);
	}
	if (engine == KWS)
		scene.pool = kws_pool_create("shr", NULL);
	else
		scene.queue = queue_new(engine);
	scene.deadline = jiffies + NEIGHBOUR_JIFFIES;
	if (!IS_ERR_OR_NULL(scene.pool) || scene.queue)
		return true;
	kvfree(scene.jobs);
	return false;
}

static unsigned int count_threads(void)
{
	struct task_struct *task;
	unsigned int count = 0;
	DEFINE_XARRAY(seen);

	for (int i = 0; scene.queue && i < scene.used; i++)
		count += !xa_insert(&seen, scene.jobs[i].thread, xa_mk_value(0), GFP_KERNEL);
	xa_destroy(&seen);
	rcu_read_lock();
	for_each_process(task)
		count += strstarts(task->comm, "kws/") && strstr(task->comm, "-shr");
	rcu_read_unlock();
	return count;
}

/* After bench_stop(). The sample is the whole wait, so there is one item. */
static long scene_end(void)
{
	WRITE_ONCE(scene.stop, true);
	if (scene.pool)
		kws_pool_drain(scene.pool);
	else
		drain_workqueue(scene.queue);
	bench_sample.extra = count_threads();
	kws_pool_destroy(scene.pool);
	if (scene.queue)
		destroy_workqueue(scene.queue);
	kvfree(scene.jobs);
	return 1;
}

static bool goes_on(void)
{
	return !READ_ONCE(scene.stop) && time_before(jiffies, scene.deadline);
}

static void say_done(struct job *job)
{
	complete_all(&job->done);
}

/* The time from the first submit until the last of @count jobs is done. */
static void time_jobs(void (*fn)(struct job *job), long count)
{
	struct job *first = &scene.jobs[scene.used];

	bench_start();
	for (int i = 0; i < count; i++)
		job_start(fn, -1);
	for (int i = count - 1; i >= 0; i--)
		wait_for_completion(&first[i].done);
	bench_stop();
}

static void resubmit(struct job *job)
{
	if (goes_on())
		job_submit(job, -1);
}

static void compute(struct job *unused)
{
	atomic_inc(&scene.neighbours);
	while (goes_on()) {
		bench_compute(10000);
		kws_cond_resched();
	}
}

static long beside_jobs(enum engine engine, void (*neighbour)(struct job *job), long count)
{
	int cpu;

	if (!scene_begin(engine))
		return -ENOMEM;
	for_each_online_cpu(cpu)
		job_start(neighbour, cpu);
	usleep_range(1000, 1100);
	time_jobs(say_done, count);
	return scene_end();
}

static long beside_resubmitters(unsigned int engine, long count)
{
	return beside_jobs(engine, resubmit, count);
}

static long beside_long_callbacks(unsigned int engine, long count)
{
	return beside_jobs(engine, compute, count);
}

static int compute_body(u64 begin, u64 end, void *unused)
{
	compute(NULL);
	return 0;
}

static void loop(struct job *job)
{
	kws_for(scene.pool, 0, 1000, 1, compute_body, NULL);
}

static long beside_a_loop(unsigned int engine, long count)
{
	if (!scene_begin(engine))
		return -ENOMEM;
	job_start(loop, -1);
	while (atomic_read(&scene.neighbours) < kws_pool_concurrency(scene.pool))
		usleep_range(1000, 1100);
	time_jobs(say_done, count);
	return scene_end();
}

static void follow(struct job *job)
{
	if (job != scene.jobs)
		wait_for_completion_timeout(&job[-1].done, NEIGHBOUR_JIFFIES);
	say_done(job);
}

static long chain(unsigned int engine, long count)
{
	if (!scene_begin(engine))
		return -ENOMEM;
	time_jobs(follow, count);
	return scene_end();
}

static DEFINE_MUTEX(jam_lock);

static int jam_body(u64 begin, u64 end, void *unused)
{
	mutex_lock(&jam_lock);
	/* Meanwhile the other bodies take all the threads that they can get. */
	if (!scene.used) {
		msleep(1000);
		time_jobs(say_done, 1);
	}
	mutex_unlock(&jam_lock);
	return 0;
}

static long beside_a_jammed_loop(unsigned int engine, long count)
{
	if (!scene_begin(engine))
		return -ENOMEM;
	kws_for(scene.pool, 0, count, 1, jam_body, NULL);
	return scene_end();
}

static void take_cpu(struct kthread_work *work)
{
	sched_set_fifo(current);
	compute(NULL);
	sched_set_normal(current, 0);
}

static void nap(struct job *job)
{
	usleep_range(1000, 1100);
	say_done(job);
}

static void time_naps(struct kthread_work *work)
{
	while (!atomic_read(&scene.neighbours))
		usleep_range(1000, 1100);
	time_jobs(nap, 10);
	WRITE_ONCE(scene.stop, true);
}

static long beside_a_taken_cpu(unsigned int engine, long unused)
{
	int first = cpumask_first(cpu_online_mask), last = cpumask_last(cpu_online_mask);
	struct kthread_worker *timer = bench_thread(first), *taker = bench_thread(last);
	struct kthread_work naps, take;
	long result = -ENOMEM;

	kthread_init_work(&naps, time_naps);
	kthread_init_work(&take, take_cpu);
	if (timer && taker && scene_begin(engine)) {
		kthread_queue_work(timer, &naps);
		kthread_queue_work(taker, &take);
		kthread_flush_work(&naps);
		kthread_flush_work(&take);
		result = scene_end();
	}
	if (timer)
		kthread_destroy_worker(timer);
	if (taker)
		kthread_destroy_worker(taker);
	return result;
}

/* Times the making of @count pools or queues with one name, or else their destruction. */
static long make_and_destroy(enum engine engine, long count, bool time_making)
{
	void **made = kvcalloc(count, sizeof(*made), GFP_KERNEL);
	long done;

	if (!made)
		return -ENOMEM;
	bench_start();
	for (done = 0; done < count; done++) {
		made[done] = engine == KWS ? (void *)kws_pool_create("same", NULL) : queue_new(engine);
		if (IS_ERR_OR_NULL(made[done]))
			break;
	}
	if (time_making)
		bench_stop();
	else
		bench_start();
	for (int i = 0; i < done; i++) {
		if (engine == KWS)
			kws_pool_destroy(made[i]);
		else
			destroy_workqueue(made[i]);
	}
	if (!time_making)
		bench_stop();
	kvfree(made);
	return done == count ? count : -ENOMEM;
}

static long making(unsigned int engine, long count)
{
	return make_and_destroy(engine, count, true);
}

static long destroying(unsigned int engine, long count)
{
	return make_and_destroy(engine, count, false);
}

const struct bench_load bench_sharing_loads[] = {
	{ "sharing: 100 by resubmitters", WORKQUEUES, beside_resubmitters, 100 },
	{ "sharing: 1 by resubmitters", WORKQUEUES, beside_resubmitters, 1 },
	{ "sharing: 1 by long callbacks", WORKQUEUES, beside_long_callbacks, 1 },
	{ "sharing: 1 by a long loop", { "kws" }, beside_a_loop, 1 },
	{ "sharing: 1 by a jammed loop", { "kws" }, beside_a_jammed_loop, 2000, 3 },
	{ "sharing: a chain of 1,000", WORKQUEUES, chain, 1000, 5 },
	{ "sharing: 10 by a taken CPU", WORKQUEUES, beside_a_taken_cpu, 0, 5 },
	{ "pools: making 200", WORKQUEUES, making, 200, 3 },
	{ "pools: making 2,000", { "kws" }, making, 2000, 1 },
	{ "pools: destroying", WORKQUEUES, destroying, 20, 5 },
	{}
};
