/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recursions, with no cut-off. Whoever includes this has defined both(ctx, fn, a, b), which
 * returns the sum of two calls, and gets the initializer RECURSIONS.
 */

static noinline long fib(struct kws_ctx *ctx, void *arg)
{
	long n = (long)arg;

	return n < 2 ? n : both(ctx, fib, (void *)(n - 1), (void *)(n - 2));
}

/* Some children of a node. */
struct brood {
	const struct tree *tree;
	const struct node *parent;
	unsigned int first, count;
};

static noinline long brood_value(struct kws_ctx *ctx, void *arg)
{
	struct brood lower = *(struct brood *)arg, upper;
	const struct tree *tree = lower.tree;
	struct node node;

	if (lower.count == 1) {
		tree->child(tree, lower.parent, lower.first, &node);
		lower = (struct brood){ tree, &node, 0, tree->children(tree, &node) };
		if (lower.count < 2)
			return lower.count ? brood_value(ctx, &lower) : tree->value(tree, &node);
	}
	upper = lower;
	lower.count /= 2;
	upper.first += lower.count;
	upper.count -= lower.count;
	return both(ctx, brood_value, &upper, &lower);
}

static long tree_value(struct kws_ctx *ctx, void *arg)
{
	const struct tree *tree = arg;
	struct node root;
	struct brood all = { tree, &root };

	tree->root(tree, &root);
	all.count = tree->children(tree, &root);
	return all.count ? brood_value(ctx, &all) : tree->value(tree, &root);
}

static noinline long merge_sort(struct kws_ctx *ctx, void *arg)
{
	const struct slice all = *(struct slice *)arg;
	size_t half = all.count / 2, i = 0, j = half, k;
	struct slice lower = { all.data, all.scratch, half };
	struct slice upper = { all.data + half, all.scratch + half, all.count - half };

	if (all.count < 2)
		return 0;
	both(ctx, merge_sort, &upper, &lower);
	for (k = 0; k < all.count; k++) {
		bool left = j == all.count || (i < half && all.data[i] <= all.data[j]);

		all.scratch[k] = all.data[left ? i++ : j++];
	}
	memcpy(all.data, all.scratch, all.count * sizeof(u32));
	return 0;
}

#define RECURSIONS	{ fib, tree_value, merge_sort }
