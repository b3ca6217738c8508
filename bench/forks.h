/* SPDX-License-Identifier: GPL-2.0 */
/* The problems that kws's forks solve in a kernel, and other runtimes' tasks in user space. */
#ifndef KWS_BENCH_FORKS_H
#define KWS_BENCH_FORKS_H

#include "workloads/recursions.h"

#define SORT_COUNT	500000

enum problem_kind { FIB, QUEENS, UTS, SORT };

#define FIB_NAME	"forks: fib(32)"
#define QUEENS_NAME	"forks: 12 queens"
#define UTS_NAME	"forks: UTS T1 to depth 7"
#define SORT_NAME	"forks: merge sort"

struct problem {
	recursion_fn *fn;
	void *arg;
	/* Calls, nodes or elements. */
	long items;
	long answer;
	struct tree tree;
	struct slice slice;
};

/* @memory has room for twice SORT_COUNT numbers. */
static inline void problem_pose(struct problem *p, enum problem_kind kind,
				const struct recursions *how, u32 *memory)
{
	u32 random = 1;

	if (kind == FIB) {
		*p = (struct problem){ how->fib, (void *)32, 7049155, 2178309 };
	} else if (kind == QUEENS) {
		*p = (struct problem){ how->value, &p->tree, 856189, 14200, tree_queens(12) };
	} else if (kind == UTS) {
		*p = (struct problem){ how->value, &p->tree, 63914, 51124, tree_t1(7) };
	} else {
		*p = (struct problem){ how->sort, &p->slice, SORT_COUNT };
		p->slice = (struct slice){ memory, memory + SORT_COUNT, SORT_COUNT };
		for (int i = 0; i < SORT_COUNT; i++)
			memory[i] = random *= 2891336453U;
	}
}

static inline bool problem_solved(const struct problem *p, long answer)
{
	for (size_t i = 1; i < p->slice.count; i++)
		if (p->slice.data[i - 1] >= p->slice.data[i])
			return false;
	return answer == p->answer;
}

#endif /* KWS_BENCH_FORKS_H */
