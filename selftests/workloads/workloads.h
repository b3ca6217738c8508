/* SPDX-License-Identifier: GPL-2.0 */
/* Trees with known answers, and a walk of them by each construct. For tests and benchmarks. */
#ifndef KWS_WORKLOADS_H
#define KWS_WORKLOADS_H

#include <kws/kws.h>

struct node {
	union {
		u8 hash[20];
		u32 n;
		struct { u32 columns, left, right; };
	};
	u32 depth;
};

struct tree {
	void (*root)(const struct tree *tree, struct node *node);
	unsigned int (*children)(const struct tree *tree, const struct node *node);
	void (*child)(const struct tree *tree, const struct node *node, unsigned int i,
		      struct node *child);
	/* What a leaf is worth. */
	unsigned int (*value)(const struct tree *tree, const struct node *node);
	unsigned int size;
};

struct census {
	u64 nodes, leaves, value, depth;
};

/* The value is fib(n). */
struct tree tree_fib(unsigned int n);
/* The value is the number of solutions. */
struct tree tree_queens(unsigned int n);
/* Unbalanced Tree Search (Olivier et al.). The full trees have depth 10, and a root of 2000. */
struct tree tree_t1(unsigned int depth);
struct tree tree_t3(unsigned int root_children);

/* All return 0 or -ENOMEM. A fork takes stack for every level; the others take none. */
typedef int walk_fn(struct kws_pool *pool, const struct tree *tree, struct census *census);
walk_fn walk_by_group, walk_by_frames, walk_by_forks;

#endif /* KWS_WORKLOADS_H */
