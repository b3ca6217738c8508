// SPDX-License-Identifier: GPL-2.0
/*
 * A load on a disk, a file or a network from inside the kernel, where it pays for no system call.
 * It uses neither kws nor a workqueue. Its interface is two parameters in sysfs:
 *
 * run    takes "KIND TARGET BYTES DEPTH JOBS MILLISECONDS NEIGHBOUR", and runs that load. It then
 *        reads as the fields of a sample. If NEIGHBOUR is 1, the writer wakes every 5 ms beside
 *        the load, and the sample has its median lateness and its worst.
 * clock  reads as the nanoseconds since the boot, and those for which CPUs were busy.
 */

#include <linux/delay.h>
#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/tick.h>

#include "load.h"

#define NEIGHBOUR_SLEEP_US	5000
#define NEIGHBOUR_WORK_US	200

/* Protected by the module's lock for its parameters. */
static struct sample {
	u64 items, wall, cpu, extra;
} sample;

static u64 busy_ns(u64 now)
{
	u64 busy = 0;
	int cpu;

	for_each_online_cpu(cpu)
		busy += now - NSEC_PER_USEC * (get_cpu_idle_time_us(cpu, NULL) +
					       get_cpu_iowait_time_us(cpu, NULL));
	return busy;
}

static int by_value(const void *a, const void *b)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

/* Of those that are not 0. */
static u32 percentile(u32 *times, size_t count, unsigned int percent)
{
	size_t first = 0;

	sort(times, count, sizeof(*times), by_value, NULL);
	while (first < count - 1 && !times[first])
		first++;
	return times[first + (count - 1 - first) * percent / 100];
}

static void be_a_neighbour(struct load_job *job)
{
	u64 due;

	do {
		udelay(NEIGHBOUR_WORK_US);
		due = ktime_get_ns() + NEIGHBOUR_SLEEP_US * NSEC_PER_USEC;
		usleep_range(NEIGHBOUR_SLEEP_US, NEIGHBOUR_SLEEP_US + 1);
	} while (load_count(job, &due));
}

static int job_thread(void *arg)
{
	struct load_job *job = arg;

	job->err = job->kind->run(job);
	kthread_complete_and_exit(&job->done, 0);
}

/* The job after the last is the neighbour, if there is one. */
static int time_jobs(struct load *load, struct load_job *jobs, bool neighbour)
{
	struct load_job *job, *end = jobs + load->jobs;
	u64 start = ktime_get_ns(), busy = busy_ns(start), now;
	int err = 0;

	load->deadline = start + (u64)load->ms * NSEC_PER_MSEC;
	for (job = jobs; job < end; job++)
		wake_up_process(job->thread);
	if (neighbour)
		be_a_neighbour(end);
	sample = (struct sample){};
	for (job = jobs; job < end; job++) {
		wait_for_completion(&job->done);
		job->thread = NULL;
		sample.items += job->requests;
		err = err ?: job->err;
	}
	now = ktime_get_ns();
	sample.wall = now - start;
	sample.cpu = busy_ns(now) - busy;
	if (neighbour)
		sample = (struct sample){ .items = 1,
					  .wall = percentile(end->latencies, LOAD_LATENCIES, 50),
					  .extra = percentile(end->latencies, LOAD_LATENCIES, 100) };
	else
		sample.extra = percentile(jobs->latencies, load->jobs * LOAD_LATENCIES, 99);
	return err;
}

static int open_job(struct load_job *job)
{
	struct task_struct *thread;
	int err = job->kind->open(job);

	if (err)
		return err;
	init_completion(&job->done);
	thread = kthread_create(job_thread, job, "kws_load");
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	job->thread = thread;
	return 0;
}

static int run_load(struct load *load, const struct load_kind *kind, bool neighbour)
{
	struct load_job *jobs = kcalloc(load->jobs + 1, sizeof(*jobs), GFP_KERNEL);
	u32 *latencies = kvcalloc(load->jobs + 1, LOAD_LATENCIES * sizeof(u32), GFP_KERNEL);
	int err = jobs && latencies ? 0 : -ENOMEM;

	for (unsigned int i = 0; !err && i <= load->jobs; i++) {
		jobs[i] = (struct load_job){ .load = load, .kind = kind, .index = i,
					     .latencies = latencies + i * LOAD_LATENCIES };
		if (i < load->jobs)
			err = open_job(&jobs[i]);
	}
	err = err ?: time_jobs(load, jobs, neighbour);
	for (unsigned int i = 0; jobs && i < load->jobs; i++) {
		/* It has never been woken. */
		if (jobs[i].thread)
			kthread_stop(jobs[i].thread);
		if (jobs[i].state)
			kind->close(&jobs[i]);
	}
	kvfree(latencies);
	kfree(jobs);
	return err;
}

static const struct load_kind *find_kind(const struct load_kind *kind, const char *name)
{
	while (kind->name && strcmp(kind->name, name))
		kind++;
	return kind->name ? kind : NULL;
}

static int run_set(const char *line, const struct kernel_param *unused)
{
	const struct load_kind *kind;
	unsigned int neighbour;
	struct load load;
	char name[16];

	if (sscanf(line, "%15s %63s %u %u %u %u %u", name, load.target, &load.bytes, &load.depth,
		   &load.jobs, &load.ms, &neighbour) != 7)
		return -EINVAL;
	kind = find_kind(load_file_kinds, name) ?: find_kind(load_net_kinds, name);
	/* A neighbour needs no jobs, since it may run beside a load from elsewhere. */
	if (load.jobs ? !kind || !load.bytes || !load.depth : !neighbour)
		return -EINVAL;
	if (load.bytes > SZ_1M || load.depth > SZ_1K || load.jobs > SZ_8K)
		return -E2BIG;
	return run_load(&load, kind, neighbour);
}

static int run_get(char *text, const struct kernel_param *unused)
{
	return sysfs_emit(text, "%llu\t%llu\t%llu\t0\t0\t0\t0\t%llu\n", sample.items, sample.wall,
			  sample.cpu, sample.extra);
}

static int clock_get(char *text, const struct kernel_param *unused)
{
	u64 now = ktime_get_ns();

	return sysfs_emit(text, "%llu %llu\n", now, busy_ns(now));
}

static const struct kernel_param_ops run_ops = { .set = run_set, .get = run_get };
static const struct kernel_param_ops clock_ops = { .get = clock_get };
module_param_cb(run, &run_ops, NULL, 0600);
module_param_cb(clock, &clock_ops, NULL, 0400);

MODULE_DESCRIPTION("Loads on disks, files and networks, from inside the kernel");
MODULE_LICENSE("GPL");
