/* SPDX-License-Identifier: GPL-2.0 */
/* Trees with known answers. The benchmarks build them in user space too. */
#ifndef KWS_TREES_H
#define KWS_TREES_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/export.h>
#include <linux/limits.h>
#include <linux/string.h>
#include <asm/byteorder.h>
#else
#include "../user/kernel.h"
#endif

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

/* The value is fib(n). */
struct tree tree_fib(unsigned int n);
/* The value is the number of solutions. */
struct tree tree_queens(unsigned int n);
/* Unbalanced Tree Search (Olivier et al.). The full trees have depth 10, and a root of 2000. */
struct tree tree_t1(unsigned int depth);
struct tree tree_t3(unsigned int root_children);

void tree_sha1(const void *data, size_t len, u8 *digest);

#endif /* KWS_TREES_H */
