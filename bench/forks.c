// SPDX-License-Identifier: GPL-2.0
/* A fork at every call, beside plain calls. */

#include <linux/vmalloc.h>

#include "bench.h"
#include "forks.h"

enum engine { KWS, SOLO, SERIAL, OPTIMIZED };
#define ENGINES	"kws", "kws on one CPU", "serial"

/* As gcc sees fit: it inlines this into itself, and turns one call into a loop. */
static long plain_fib(long n)
{
	return n < 2 ? n : plain_fib(n - 1) + plain_fib(n - 2);
}

static long solve(enum engine engine, struct kws_pool *pool, const struct problem *p)
{
	long answer;

	bench_start();
	if (engine == OPTIMIZED)
		answer = plain_fib((long)p->arg);
	else
		answer = engine == SERIAL ? p->fn(NULL, p->arg) : kws_run(pool, p->fn, p->arg);
	bench_stop();
	return problem_solved(p, answer) ? p->items : -EILSEQ;
}

static long recurse(unsigned int engine, long kind)
{
	struct kws_pool_attrs one_cpu = { .cpus = cpumask_of(cpumask_first(cpu_online_mask)) };
	struct kws_pool *solo = engine == SOLO ? kws_pool_create("solo", &one_cpu) : NULL;
	u32 *memory = vmalloc(2 * SORT_COUNT * sizeof(u32));
	long items = memory ? PTR_ERR_OR_ZERO(solo) : -ENOMEM;
	struct problem p;

	if (!items) {
		problem_pose(&p, kind, engine < SERIAL ? &forked_recursions : &called_recursions,
			     memory);
		items = solve(engine, solo ?: bench_pool, &p);
	}
	vfree(memory);
	kws_pool_destroy(solo);
	return items;
}

const struct bench_load bench_fork_loads[] = {
	{ FIB_NAME, { ENGINES, "plain -O2" }, recurse, FIB },
	{ QUEENS_NAME, { ENGINES }, recurse, QUEENS },
	{ UTS_NAME, { ENGINES }, recurse, UTS },
	{ SORT_NAME, { ENGINES }, recurse, SORT },
	{}
};
