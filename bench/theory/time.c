// SPDX-License-Identifier: GPL-2.0
/* The claims about time, which mean something only while every CPU has a core. */

#include <linux/delay.h>
#include <linux/kthread.h>

#include "theory.h"

struct known {
	const char *name;
	walk_fn *walk;
	struct tree tree;
	struct census census;
};

/* Returns nanoseconds, or an errno: -EILSEQ for a wrong answer. */
static s64 timed(struct kws_pool *pool, const struct known *known)
{
	u64 start = ktime_get_ns();
	struct census got;
	int err = known->walk(pool, &known->tree, &got);

	if (!err && (got.value != known->census.value ||
		     (known->census.nodes && memcmp(&got, &known->census, sizeof(got)))))
		err = -EILSEQ;
	return err ?: (s64)(ktime_get_ns() - start);
}

static int report_time(const char *claim, const char *series, struct kws_pool *pool,
		       const struct known *known)
{
	s64 ns = IS_ERR(pool) ? PTR_ERR(pool) : timed(pool, known);

	if (ns < 0)
		return ns;
	report(claim, series, ns);
	return 0;
}

/* A thread that only computes, on one CPU. */
static struct hog {
	struct task_struct *task;
	unsigned long rounds;
} ____cacheline_aligned hogs[2];

static int hog_main(void *data)
{
	struct hog *hog = data;

	while (!kthread_should_stop()) {
		compute(50);
		WRITE_ONCE(hog->rounds, hog->rounds + 1);
		cond_resched();
	}
	return 0;
}

static u64 hogs_started;

static void hogs_start(unsigned int count)
{
	hogs_started = ktime_get_ns();
	for (int cpu = 0; cpu < 2; cpu++) {
		hogs[cpu].rounds = 0;
		hogs[cpu].task = cpu < count ?
			kthread_run_on_cpu(hog_main, &hogs[cpu], cpu, "kws_hog/%u") : NULL;
	}
}

/* Returns their nanoseconds for 1000 rounds. */
static u64 hogs_stop(void)
{
	u64 rounds = READ_ONCE(hogs[0].rounds) + READ_ONCE(hogs[1].rounds);
	u64 ns = ktime_get_ns() - hogs_started;

	for (int cpu = 0; cpu < 2; cpu++)
		if (!IS_ERR_OR_NULL(hogs[cpu].task))
			kthread_stop(hogs[cpu].task);
	return div64_u64(1000 * ns, rounds ?: 1);
}

static void report_hogs(const char *claim, const char *series, unsigned int count)
{
	hogs_start(count);
	msleep(500);
	report(claim, series, hogs_stop());
}

int measure_speedup(void)
{
	const struct known loads[] = {
		{ "UTS T1", walk_by_forks, tree_t1(10), { 4130071, 3305118, 3305118, 10 } },
		{ "UTS T3", walk_by_frames, tree_t3(2000), { 4112897, 3599034, 3599034, 1572 } },
		{ "13 queens", walk_by_forks, tree_queens(13), { .value = 73712 } },
	};
	struct kws_pool *pools[] = { theory_pool(1, 0), theory_pool(2, 0) };
	int err = 0;

	for (int round = 0; round < 3; round++) {
		for (int cpus = 1; cpus <= 2; cpus++) {
			const char *claim = cpus == 1 ? "time on 1" : "time on 2";

			report_hogs(claim, "two pinned threads", cpus);
			for (int i = 0; !err && i < ARRAY_SIZE(loads); i++)
				err = report_time(claim, loads[i].name, pools[cpus - 1], &loads[i]);
		}
	}
	kws_pool_destroy(pools[0]);
	kws_pool_destroy(pools[1]);
	return err;
}

int measure_sharing(void)
{
	const struct known load = { "", walk_by_forks, tree_queens(13), { .value = 73712 } };
	struct kws_pool *pool = kws_pool_create("theory", NULL);
	int err = 0;

	for (int round = 0; !err && round < 3; round++) {
		report_hogs("alone", "busy loops", 2);
		err = report_time("alone", "kws", pool, &load);
		hogs_start(2);
		err = err ?: report_time("shared", "kws", pool, &load);
		report("shared", "busy loops", hogs_stop());
	}
	kws_pool_destroy(pool);
	return err;
}

int measure_policy_times(void)
{
	const struct known load = { "", walk_by_frames, tree_t1(7), { .value = 51124 } };
	struct kws_pool *random = theory_pool(2, KWS_POOL_STEAL_RANDOM);
	struct kws_pool *local = theory_pool(2, KWS_POOL_STEAL_LOCAL);
	int err = 0;

	for (int round = 0; !err && round < 11; round++)
		err = report_time("policy", "random", random, &load) ?:
		      report_time("policy", "localized", local, &load);
	kws_pool_destroy(random);
	kws_pool_destroy(local);
	return err;
}
