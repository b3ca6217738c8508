// SPDX-License-Identifier: GPL-2.0
/* kws_for() with grain 0 beside the plain loop, and a fork beside a call. */

#include <linux/delay.h>

#include "bench.h"

#define CHEAP_INDICES	20000000
#define SKEWED_INDICES	100000
#define FIB		28
#define FIB_CALLS	1028457

static atomic64_t sum;

static int cheap_body(u64 begin, u64 end, void *arg)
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
static int skewed_body(u64 begin, u64 end, void *arg)
{
	for (; begin < end; begin++)
		if (begin / (SKEWED_INDICES / 100) == 30)
			udelay(100);
	return 0;
}

static long time_loop(bool plain, long indices, int (*body)(u64 begin, u64 end, void *arg))
{
	int err;

	bench_start();
	err = plain ? body(0, indices, NULL) : kws_for(bench_pool, 0, indices, 0, body, NULL);
	bench_stop();
	return err ?: indices;
}

static long cheap_loop(unsigned int plain)
{
	return time_loop(plain, CHEAP_INDICES, cheap_body);
}

static long skewed_loop(unsigned int plain)
{
	return time_loop(plain, SKEWED_INDICES, skewed_body);
}

static long fib_forked(struct kws_ctx *ctx, void *arg)
{
	struct kws_fork fork;
	long n = (long)arg, b;

	if (n < 2)
		return n;
	kws_fork(ctx, &fork, fib_forked, (void *)(n - 1));
	b = fib_forked(ctx, (void *)(n - 2));
	return kws_join(ctx, &fork) + b;
}

/* Two real calls for each node. */
static noinline long fib_called(long n)
{
	long a, b;

	if (n < 2)
		return n;
	a = fib_called(n - 1);
	b = fib_called(n - 2);
	OPTIMIZER_HIDE_VAR(b);
	return a + b;
}

static long fib(unsigned int plain)
{
	long result;

	bench_start();
	result = plain ? fib_called(FIB) : kws_run(bench_pool, fib_forked, (void *)FIB);
	bench_stop();
	return result == 317811 ? FIB_CALLS : -EILSEQ;
}

const struct bench_load bench_loop_loads[] = {
	{ "loop: cheap body", { "kws", "plain loop" }, cheap_loop },
	{ "loop: skewed body", { "kws", "plain loop" }, skewed_loop },
	{ "fib: a fork every call", { "kws", "plain calls" }, fib },
	{}
};
