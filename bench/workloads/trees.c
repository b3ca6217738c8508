// SPDX-License-Identifier: GPL-2.0
/* The trees. */

#include "trees.h"

static void fib_root(const struct tree *tree, struct node *node)
{
	*node = (struct node){ .n = tree->size };
}

static unsigned int fib_children(const struct tree *tree, const struct node *node)
{
	return node->n < 2 ? 0 : 2;
}

static void fib_child(const struct tree *tree, const struct node *node, unsigned int i,
		      struct node *child)
{
	child->n = node->n - 1 - i;
	child->depth = node->depth + 1;
}

static unsigned int fib_value(const struct tree *tree, const struct node *node)
{
	return node->n;
}

struct tree tree_fib(unsigned int n)
{
	return (struct tree){ fib_root, fib_children, fib_child, fib_value, n };
}
EXPORT_SYMBOL_GPL(tree_fib);

static void queens_root(const struct tree *tree, struct node *node)
{
	*node = (struct node){};
}

static u32 queens_free(const struct tree *tree, const struct node *node)
{
	return ~(node->columns | node->left | node->right) & (BIT(tree->size) - 1);
}

static unsigned int queens_children(const struct tree *tree, const struct node *node)
{
	return hweight32(queens_free(tree, node));
}

static void queens_child(const struct tree *tree, const struct node *node, unsigned int i,
			 struct node *child)
{
	u32 queen = queens_free(tree, node);

	while (i--)
		queen &= queen - 1;
	queen &= -queen;
	child->columns = node->columns | queen;
	child->left = (node->left | queen) << 1;
	child->right = (node->right | queen) >> 1;
	child->depth = node->depth + 1;
}

static unsigned int queens_value(const struct tree *tree, const struct node *node)
{
	return node->depth == tree->size;
}

struct tree tree_queens(unsigned int n)
{
	return (struct tree){ queens_root, queens_children, queens_child, queens_value, n };
}
EXPORT_SYMBOL_GPL(tree_queens);

/* Hashes @len bytes of the parent and a big-endian number. */
static void uts_hash(const struct node *parent, size_t len, u32 number, struct node *node)
{
	__be32 text[6];

	memcpy(text, parent->hash, len);
	text[len / 4] = cpu_to_be32(number);
	tree_sha1(text, len + 4, node->hash);
}

static u32 uts_random(const struct node *node)
{
	return be32_to_cpup((const __be32 *)&node->hash[16]) & S32_MAX;
}

static void uts_child(const struct tree *tree, const struct node *node, unsigned int i,
		      struct node *child)
{
	uts_hash(node, 20, i, child);
	child->depth = node->depth + 1;
}

static unsigned int uts_value(const struct tree *tree, const struct node *node)
{
	return 1;
}

static void t1_root(const struct tree *tree, struct node *node)
{
	*node = (struct node){};
	uts_hash(node, 16, 19, node);
}

/* ceil(2^31 (1 - 0.8^k)) for k from 1 to 100. */
static const u32 t1_steps[] = {
	429496730, 773094114, 1047972021, 1267874346, 1443796207, 1584533695, 1697123686,
	1787195678, 1859253272, 1916899348, 1963016208, 1999909696, 2029424486, 2053036319,
	2071925785, 2087037358, 2099126616, 2108798022, 2116535148, 2122724848, 2127676608,
	2131638016, 2134807142, 2137342444, 2139370685, 2140993277, 2142291352, 2143329811,
	2144160579, 2144825193, 2145356884, 2145782237, 2146122519, 2146394745, 2146612526,
	2146786750, 2146926130, 2147037634, 2147126837, 2147198199, 2147255289, 2147300961,
	2147337498, 2147366728, 2147390112, 2147408820, 2147423785, 2147435758, 2147445336,
	2147452999, 2147459129, 2147464033, 2147467956, 2147471094, 2147473605, 2147475614,
	2147477221, 2147478506, 2147479535, 2147480357, 2147481016, 2147481542, 2147481964,
	2147482301, 2147482570, 2147482786, 2147482958, 2147483096, 2147483207, 2147483295,
	2147483366, 2147483422, 2147483468, 2147483504, 2147483533, 2147483556, 2147483574,
	2147483589, 2147483601, 2147483611, 2147483618, 2147483624, 2147483629, 2147483633,
	2147483636, 2147483639, 2147483641, 2147483642, 2147483643, 2147483644, 2147483645,
	2147483646, 2147483646, 2147483647, 2147483647, 2147483647, 2147483648, 2147483648,
	2147483648, 2147483648,
};

static unsigned int t1_children(const struct tree *tree, const struct node *node)
{
	unsigned int count = 0;

	/* The last step is 2^31, which no node reaches. */
	while (node->depth < tree->size && uts_random(node) >= t1_steps[count])
		count++;
	return count;
}

struct tree tree_t1(unsigned int depth)
{
	return (struct tree){ t1_root, t1_children, uts_child, uts_value, depth };
}
EXPORT_SYMBOL_GPL(tree_t1);

static void t3_root(const struct tree *tree, struct node *node)
{
	*node = (struct node){};
	uts_hash(node, 16, 42, node);
}

static unsigned int t3_children(const struct tree *tree, const struct node *node)
{
	if (!node->depth)
		return tree->size;
	return uts_random(node) < 268167021 ? 8 : 0;
}

struct tree tree_t3(unsigned int root_children)
{
	return (struct tree){ t3_root, t3_children, uts_child, uts_value, root_children };
}
EXPORT_SYMBOL_GPL(tree_t3);
