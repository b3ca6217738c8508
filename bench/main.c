// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the loads when it is loaded, and leaves a line for each sample in <debugfs>/kws_bench: the
 * load, the engine, the items and the fields of struct bench_sample, each after a tab.
 */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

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

module_param_named(scale, bench_scale, uint, 0);
MODULE_PARM_DESC(scale, "Multiplies the loads that all CPUs can share; by default half the CPUs");

static struct debugfs_blob_wrapper report;
static struct dentry *report_file;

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
	bench_scale = bench_scale ?: DIV_ROUND_UP(num_online_cpus(), 2);
	err = bench_engines_init() ?: bench_items_init() ?: run_loads(bench_item_loads) ?:
	      run_loads(bench_loop_loads) ?: run_loads(bench_stream_loads) ?:
	      run_loads(bench_fork_loads) ?: run_loads(bench_sharing_loads);
	bench_items_exit();
	bench_engines_exit();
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
