/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_BENCH_H
#define KWS_BENCH_H

#include <kws/kws.h>

#define BENCH_MAX_ENGINES	5

/* One load, which each of several engines runs once a round. The first is kws. */
struct bench_load {
	const char *name;
	const char *engines[BENCH_MAX_ENGINES];
	/* Brackets its work with bench_start() and bench_stop(). Returns the items, or an errno. */
	long (*run)(unsigned int engine, long size);
	long size;
	/* For a load that is slow; 0 for no limit. */
	unsigned int max_rounds;
};

/* What lies between bench_start() and bench_stop(). Times are in nanoseconds. */
struct bench_sample {
	u64 wall, cpu, wakes, ipis, steal_attempts, shared_writes;
	/* Set by the loads that have one: the 99th percentile, bytes, or threads. */
	u64 extra;
};

extern struct bench_sample bench_sample;
extern struct kws_pool *bench_pool;
extern struct workqueue_struct *bench_bound, *bench_unbound;
/* The loads that all CPUs can share are so many times their size for 2 CPUs. */
extern unsigned int bench_scale;
/* Each ends with an empty entry. */
extern const struct bench_load bench_item_loads[], bench_loop_loads[], bench_fork_loads[],
			       bench_stream_loads[], bench_sharing_loads[];

void bench_start(void);
void bench_stop(void);
void bench_calibrate(void);
void bench_compute(unsigned long ns);

int bench_engines_init(void);
void bench_engines_exit(void);
struct kthread_worker *bench_thread(int cpu);
void bench_on_each_cpu(void (*fn)(unsigned int index, unsigned int count));

int bench_items_init(void);
void bench_items_exit(void);

#endif /* KWS_BENCH_H */
