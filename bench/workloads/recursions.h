/* SPDX-License-Identifier: GPL-2.0 */
/* Binary recursions, which recurse.h builds once for each way of making two calls. */
#ifndef KWS_RECURSIONS_H
#define KWS_RECURSIONS_H

#include "trees.h"

struct kws_ctx;

typedef long recursion_fn(struct kws_ctx *ctx, void *arg);

struct slice {
	u32 *data, *scratch;
	size_t count;
};

struct recursions {
	/* Of a number. */
	recursion_fn *fib;
	/* Of a struct tree: what its leaves are worth. */
	recursion_fn *value;
	/* Of a struct slice. */
	recursion_fn *sort;
};

extern const struct recursions called_recursions, forked_recursions;

#endif /* KWS_RECURSIONS_H */
