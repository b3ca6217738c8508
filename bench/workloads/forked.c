// SPDX-License-Identifier: GPL-2.0
/* The recursions with a fork at every node. */

#include <linux/atomic.h>

/* User-Mode Linux uses mfence, for a release too. A fork is measured with what x86 kernels use. */
#if defined(CONFIG_UML_X86) && defined(CONFIG_64BIT)
#undef smp_mb
#undef smp_store_release
/* Stands for the barriers of <kws/fork.h> and <kws/deque.h>, which name their partners. */
#define smp_mb()	asm volatile("lock addl $0, -4(%%rsp)" ::: "memory", "cc")
/* Likewise. */
#define smp_store_release(p, v)	do { barrier(); WRITE_ONCE(*(p), v); } while (0)
#endif

#include "workloads.h"

static __always_inline long both(struct kws_ctx *ctx, recursion_fn *fn, void *a, void *b)
{
	KWS_DECLARE_FORK(fork);
	long second;

	kws_fork(ctx, &fork, fn, a);
	second = fn(ctx, b);
	return kws_join(ctx, &fork) + second;
}

#include "recurse.h"

const struct recursions forked_recursions = RECURSIONS;
EXPORT_SYMBOL_GPL(forked_recursions);
