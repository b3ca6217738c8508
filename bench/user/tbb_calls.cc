// SPDX-License-Identifier: GPL-2.0
/* oneTBB, for C. */

#include <oneapi/tbb/parallel_invoke.h>
#include <oneapi/tbb/task_arena.h>

extern "C" {
#include "peers.h"
}

long tbb_both(recursion_fn *fn, void *a, void *b)
{
	long first, second;

	tbb::parallel_invoke([&] { first = fn(nullptr, a); }, [&] { second = fn(nullptr, b); });
	return first + second;
}

long tbb_run(int threads, recursion_fn *fn, void *arg)
{
	return tbb::task_arena(threads).execute([&] { return fn(nullptr, arg); });
}
