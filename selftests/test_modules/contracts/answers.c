// SPDX-License-Identifier: GPL-2.0
/* Computations whose answers are known, through every construct. */

#include <linux/sort.h>

#include "../../../bench/workloads/workloads.h"
#include "contracts.h"

static void check_tree(struct kws_pool *pool, walk_fn *walk, struct tree tree, struct census known)
{
	struct census got;

	CHECK_EQ(walk(pool, &tree, &got), 0);
	CHECK_EQ(got.value, known.value);
	CHECK(!known.nodes || (got.nodes == known.nodes && got.depth == known.depth));
}

static void check_answers(walk_fn *walk)
{
	static const int solutions[] = { [8] = 92, 352, 724, 2680, 14200 };
	bool slow = INSTRUMENTED;
	struct kws_pool *pool = test_pool();

	check_tree(pool, walk, tree_fib(16), (struct census){ .value = 987 });
	check_tree(test_solo_pool(), walk, tree_fib(15), (struct census){ .value = 610 });
	if (!slow)
		check_tree(pool, walk, tree_fib(30), (struct census){ .value = 832040 });
	for (int n = 8; n <= (slow ? 8 : 12); n++)
		check_tree(pool, walk, tree_queens(n), (struct census){ .value = solutions[n] });
	if (!slow)
		check_tree(pool, walk, tree_t1(7),
			   (struct census){ 63914, .value = 51124, .depth = 7 });
	if (walk != walk_by_forks)
		check_tree(pool, walk, tree_t3(100),
			   (struct census){ 6797, .value = 5959, .depth = 67 });
}

static void known_answers_by_group(void)
{
	check_answers(walk_by_group);
}

static void known_answers_by_frames(void)
{
	check_answers(walk_by_frames);
}

static void known_answers_by_forks(void)
{
	check_answers(walk_by_forks);
}

/* Nearly five million tasks each way. */
static void thirteen_queens(void)
{
	walk_fn *walks[] = { walk_by_group, walk_by_frames, walk_by_forks };
	struct kws_pool *pool = test_pool();

	for (int i = 0; i < ARRAY_SIZE(walks); i++)
		check_tree(pool, walks[i], tree_queens(13), (struct census){ .value = 73712 });
}

static int compare(const void *a, const void *b)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

static void merge_sort_agrees_with_sort(void)
{
	size_t count = ROUNDS(300007), size = count * sizeof(u32);
	struct slice all = { test_alloc(size), test_alloc(size), count };
	u32 *expected = test_alloc(size);
	struct rnd_state random;

	test_random(&random, 0);
	prandom_bytes_state(&random, all.data, size);
	memcpy(expected, all.data, size);
	sort(expected, count, sizeof(u32), compare, NULL);
	kws_run(test_pool(), forked_recursions.sort, &all);
	CHECK(!memcmp(all.data, expected, size));
}

const struct contract answer_contracts[] = {
	CONTRACT(known_answers_by_group),
	CONTRACT(known_answers_by_frames),
	CONTRACT(known_answers_by_forks),
	CONTRACT_IN("large", thirteen_queens),
	CONTRACT(merge_sort_agrees_with_sort),
	{}
};
