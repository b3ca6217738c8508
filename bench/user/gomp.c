// SPDX-License-Identifier: GPL-2.0
/* The recursions as OpenMP tasks. */

#include "peers.h"

static __always_inline long both(struct kws_ctx *ctx, recursion_fn *fn, void *a, void *b)
{
	long first, second;

#pragma omp task shared(first)
	first = fn(ctx, a);
	second = fn(ctx, b);
#pragma omp taskwait
	return first + second;
}

#include "../workloads/recurse.h"

const struct recursions gomp_recursions = RECURSIONS;

long gomp_run(int threads, recursion_fn *fn, void *arg)
{
	long answer;

#pragma omp parallel num_threads(threads)
#pragma omp single
	answer = fn(NULL, arg);
	return answer;
}
