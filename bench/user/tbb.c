// SPDX-License-Identifier: GPL-2.0
/* The recursions on oneTBB. */

#include "peers.h"

static __always_inline long both(struct kws_ctx *ctx, recursion_fn *fn, void *a, void *b)
{
	return tbb_both(fn, a, b);
}

#include "../workloads/recurse.h"

const struct recursions tbb_recursions = RECURSIONS;
