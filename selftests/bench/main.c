// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the loads when it is loaded, and leaves a line for each sample in <debugfs>/kws_bench:
 * load, engine, items, wall ns, CPU ns and kws's wakes, each after a tab.
 */

#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define REPORT_SIZE	SZ_1M

static unsigned int rounds = 11;
module_param(rounds, uint, 0);
MODULE_PARM_DESC(rounds, "Samples of each engine on each load");

static char *only = "";
module_param(only, charp, 0);
MODULE_PARM_DESC(only, "Run only the loads whose name holds this text");

struct kws_pool *bench_pool;

static struct debugfs_blob_wrapper report;
static struct dentry *report_file;

static struct sample {
	u64 wall, cpu, wakes;
} sample;

/* The run time of every task. That of one running on another CPU can lag by a tick. */
static u64 cpu_time(void)
{
	struct task_struct *process, *thread;
	u64 sum = 0;

	/* Sleeping brings this thread's account, and that of workers just done, up to date. */
	usleep_range(200, 300);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		sum += READ_ONCE(thread->se.sum_exec_runtime);
	rcu_read_unlock();
	return sum;
}

static u64 wakes(void)
{
	struct kws_stats stats;

	kws_pool_stats(bench_pool, -1, &stats);
	return stats.wakes;
}

void bench_start(void)
{
	sample.wakes = wakes();
	sample.cpu = cpu_time();
	sample.wall = ktime_get_ns();
}

void bench_stop(void)
{
	sample.wall = ktime_get_ns() - sample.wall;
	/* A thread that exits takes its time with it. */
	sample.cpu = max_t(s64, cpu_time() - sample.cpu, 0);
	sample.wakes = wakes() - sample.wakes;
}

static int run_load(const struct bench_load *load)
{
	unsigned int round, engine;

	/* Round 0 warms up. */
	for (round = 0; round <= rounds; round++) {
		for (engine = 0; engine < BENCH_MAX_ENGINES && load->engines[engine]; engine++) {
			long items = load->run(engine);

			if (items < 0) {
				pr_err("kws_bench: %s failed on %s: %ld\n", load->engines[engine],
				       load->name, items);
				return items;
			}
			if (!round)
				continue;
			report.size += scnprintf(report.data + report.size,
						 REPORT_SIZE - report.size,
						 "\t%s\t%s\t%ld\t%llu\t%llu\t%llu\n", load->name,
						 load->engines[engine], items, sample.wall,
						 sample.cpu, sample.wakes);
		}
	}
	return 0;
}

static int run_loads(const struct bench_load *load)
{
	int err = 0;

	for (; !err && load->name; load++)
		if (strstr(load->name, only))
			err = run_load(load);
	return err;
}

static int __init bench_init(void)
{
	int err;

	report.data = vmalloc(REPORT_SIZE);
	if (!report.data)
		return -ENOMEM;
	bench_pool = kws_pool_create("bench", NULL);
	err = PTR_ERR_OR_ZERO(bench_pool) ?: bench_items_init() ?: run_loads(bench_item_loads) ?:
	      run_loads(bench_loop_loads);
	bench_items_exit();
	kws_pool_destroy(bench_pool);
	if (err)
		vfree(report.data);
	else
		report_file = debugfs_create_blob("kws_bench", 0400, NULL, &report);
	return err;
}
module_init(bench_init);

static void __exit bench_exit(void)
{
	debugfs_remove(report_file);
	vfree(report.data);
}
module_exit(bench_exit);

MODULE_DESCRIPTION("kws beside the kernel's own facilities");
MODULE_LICENSE("GPL");
