// SPDX-License-Identifier: GPL-2.0
/* The recursions with a fork at every node. */

#include <linux/atomic.h>

/* User-Mode Linux fences with mfence. A fork is measured with what x86 kernels use. */
#if defined(CONFIG_UML_X86) && defined(CONFIG_64BIT)
#undef smp_mb
/* Stands for the barriers of <kws/fork.h> and <kws/deque.h>, which name their partners. */
#define smp_mb()	asm volatile("lock addl $0, -4(%%rsp)" ::: "memory", "cc")
#endif

#include "workloads.h"

static __always_inline long both(struct kws_ctx *ctx, recursion_fn *fn, void *a, void *b)
{
	struct kws_fork fork;
	long second;

	kws_fork(ctx, &fork, fn, a);
	second = fn(ctx, b);
	return kws_join(ctx, &fork) + second;
}

#include "recurse.h"

const struct recursions forked_recursions = RECURSIONS;
EXPORT_SYMBOL_GPL(forked_recursions);
