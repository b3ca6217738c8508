/* SPDX-License-Identifier: GPL-2.0 */
/* Samples from user space, which are the first fields of kws_bench.ko's. */
#ifndef KWS_BENCH_SAMPLE_H
#define KWS_BENCH_SAMPLE_H

#include <stdio.h>
#include <time.h>

static inline long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Round 0 warms up. */
static inline void report(int round, const char *load, const char *engine, long items,
			  long long start)
{
	long long ns = now_ns() - start;

	if (round)
		printf("\t%s\t%s\t%ld\t%lld\n", load, engine, items, ns);
}

#endif /* KWS_BENCH_SAMPLE_H */
