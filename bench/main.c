// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the loads when it is loaded, and leaves a line for each sample in <debugfs>/kws_bench: the
 * load, the engine, the items and the fields of struct bench_sample, each after a tab.
 */

#include <linux/debugfs.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "../kmod/compat.h"
#include "bench.h"

#define REPORT_SIZE	SZ_1M

static unsigned int rounds = 11;
module_param(rounds, uint, 0);
MODULE_PARM_DESC(rounds, "Samples of each engine on each load");

static char *only[8] = { "" };
static unsigned int nr_only = 1;
module_param_array(only, charp, &nr_only, 0);
MODULE_PARM_DESC(only, "Run only the loads whose name holds one of these texts");

static unsigned int engines = BENCH_MAX_ENGINES;
module_param(engines, uint, 0);
MODULE_PARM_DESC(engines, "Run only so many engines of each load; 1 for kws alone");

struct kws_pool *bench_pool;
struct workqueue_struct *bench_bound, *bench_unbound;

static struct debugfs_blob_wrapper report;
static struct dentry *report_file;

/* A thread that is pinned to its CPU. */
static DEFINE_PER_CPU(struct pinned {
	struct kthread_worker *thread;
	struct kthread_work work;
	unsigned int index;
}, pinned);
static unsigned int nr_pinned;
static void (*pinned_fn)(unsigned int index, unsigned int count);

/* Pinned unless @cpu is -1. Returns NULL on failure. */
struct kthread_worker *bench_thread(int cpu)
{
	struct kthread_worker *thread;

	if (cpu >= 0)
		thread = kthread_create_worker_on_cpu(cpu, 0, "kws_bench");
	else
		thread = kthread_create_worker(0, "kws_bench");
	if (IS_ERR(thread))
		return NULL;
	/* From 6.14 on it is made asleep. */
	wake_up_process(thread->task);
	return thread;
}

static void pinned_run(struct kthread_work *work)
{
	pinned_fn(container_of(work, struct pinned, work)->index, nr_pinned);
}

void bench_on_each_cpu(void (*fn)(unsigned int index, unsigned int count))
{
	int cpu;

	pinned_fn = fn;
	/* Or the thread of this CPU might run before the others are told. */
	preempt_disable();
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_queue_work(per_cpu(pinned, cpu).thread, &per_cpu(pinned, cpu).work);
	preempt_enable();
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_flush_work(&per_cpu(pinned, cpu).work);
}

static int engines_init(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		struct pinned *one = per_cpu_ptr(&pinned, cpu);

		kthread_init_work(&one->work, pinned_run);
		one->index = nr_pinned++;
		one->thread = bench_thread(cpu);
		if (!one->thread)
			return -ENOMEM;
	}
	bench_bound = alloc_workqueue("kws_bench", KWS_WQ_PERCPU, 0);
	bench_unbound = alloc_workqueue("kws_bench_unbound", WQ_UNBOUND, 0);
	if (!bench_bound || !bench_unbound)
		return -ENOMEM;
	bench_pool = kws_pool_create("bench", NULL);
	return PTR_ERR_OR_ZERO(bench_pool) ?: bench_items_init();
}

static void engines_exit(void)
{
	int cpu;

	bench_items_exit();
	kws_pool_destroy(bench_pool);
	if (bench_bound)
		destroy_workqueue(bench_bound);
	if (bench_unbound)
		destroy_workqueue(bench_unbound);
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_destroy_worker(per_cpu(pinned, cpu).thread);
}

static void report_sample(const struct bench_load *load, unsigned int engine, long items)
{
	const struct bench_sample *s = &bench_sample;

	report.size += scnprintf(report.data + report.size, REPORT_SIZE - report.size,
				 "\t%s\t%s\t%ld\t%llu\t%llu\t%llu\t%llu\t%llu\t%llu\t%llu\n",
				 load->name, load->engines[engine], items, s->wall, s->cpu,
				 s->wakes, s->ipis, s->steal_attempts, s->shared_writes, s->extra);
}

static int run_load(const struct bench_load *load)
{
	unsigned int round, engine;

	/* Round 0 warms up. */
	for (round = 0; round <= min(rounds, load->max_rounds ?: rounds); round++) {
		for (engine = 0; engine < engines && load->engines[engine]; engine++) {
			long items = load->run(engine, load->size);

			if (items < 0) {
				pr_err("kws_bench: %s failed on %s: %ld\n", load->engines[engine],
				       load->name, items);
				return items;
			}
			if (round)
				report_sample(load, engine, items);
		}
	}
	return 0;
}

static int run_loads(const struct bench_load *load)
{
	int err = 0;

	for (; !err && load->name; load++) {
		for (int i = 0; i < nr_only; i++) {
			if (strstr(load->name, only[i])) {
				err = run_load(load);
				break;
			}
		}
	}
	return err;
}

static int __init bench_init(void)
{
	int err;

	engines = min_t(unsigned int, engines, BENCH_MAX_ENGINES);
	report.data = vmalloc(REPORT_SIZE);
	if (!report.data)
		return -ENOMEM;
	bench_calibrate();
	err = engines_init() ?: run_loads(bench_item_loads) ?: run_loads(bench_loop_loads) ?:
	      run_loads(bench_stream_loads) ?: run_loads(bench_fork_loads) ?:
	      run_loads(bench_sharing_loads);
	engines_exit();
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
