// SPDX-License-Identifier: GPL-2.0
/* The recursions in serial, with two real calls at every node. */

#include "recursions.h"

static __always_inline long both(struct kws_ctx *ctx, recursion_fn *fn, void *a, void *b)
{
	long second = fn(ctx, b), first = fn(ctx, a);

	/* Or gcc turns one of the calls into a loop. */
	OPTIMIZER_HIDE_VAR(first);
	return first + second;
}

#include "recurse.h"

const struct recursions called_recursions = RECURSIONS;
EXPORT_SYMBOL_GPL(called_recursions);
