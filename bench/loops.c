// SPDX-License-Identifier: GPL-2.0
/* kws_for() with grain 0, beside the plain loop and beside halves on pinned threads. */

#include "bench.h"

#define CHEAP_INDICES	40000000
#define SKEWED_INDICES	100000

enum engine { KWS, PLAIN, PINNED };
#define ENGINES	"kws", "plain loop", "pinned threads"

static atomic64_t sum;

/* The run in progress. */
static int (*body)(u64 begin, u64 end, void *arg);
static long indices;

static noinline int cheap_body(u64 begin, u64 end, void *arg)
{
	u64 part = 0;

	for (; begin < end; begin++) {
		part += begin * begin >> 7;
		OPTIMIZER_HIDE_VAR(part);
	}
	atomic64_add(part, &sum);
	return 0;
}

/* Nearly all of the time is in one hundredth of the range, after a long cheap stretch. */
static noinline int skewed_body(u64 begin, u64 end, void *arg)
{
	for (; begin < end; begin++)
		if (begin / (SKEWED_INDICES / 100) % 100 == 30)
			bench_compute(100 * NSEC_PER_USEC);
	return 0;
}

static void run_part(unsigned int index, unsigned int count)
{
	body(indices * index / count, indices * (index + 1) / count, NULL);
}

static long loop(unsigned int engine, long size)
{
	int err = 0;

	indices = size * bench_scale;
	body = size == CHEAP_INDICES ? cheap_body : skewed_body;
	bench_start();
	if (engine == KWS)
		err = kws_for(bench_pool, 0, indices, 0, body, NULL);
	else if (engine == PLAIN)
		run_part(0, 1);
	else
		bench_on_each_cpu(run_part);
	bench_stop();
	return err ?: indices;
}

const struct bench_load bench_loop_loads[] = {
	{ "loop: cheap body", { ENGINES }, loop, CHEAP_INDICES },
	{ "loop: skewed body", { ENGINES }, loop, SKEWED_INDICES },
	{}
};
