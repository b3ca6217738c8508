/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's primitives as the explorer needs them: threads switch before every shared access. */
#ifndef KWS_EXPLORE_KERNEL_H
#define KWS_EXPLORE_KERNEL_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/cdefs.h>

struct rcu_head {
	void *unused;
};

void switch_threads(void);
unsigned long observe(unsigned long value);
void *model_alloc(size_t size);
void kfree(void *memory);
void call_rcu(struct rcu_head *head, void (*fn)(struct rcu_head *head));

#define READ_ONCE(x)		({ switch_threads(); (typeof(x))observe((unsigned long)(x)); })
#define WRITE_ONCE(x, value)	({ typeof(x) __v = (value); switch_threads(); (x) = __v; })
#define cmpxchg(p, old, new)					\
	({							\
		unsigned long __seen = READ_ONCE(*(p));		\
								\
		if (__seen == (old))				\
			*(p) = (new);				\
		__seen;						\
	})

/* Interleaving is sequentially consistent. The litmus tests cover the orderings. */
#define smp_mb()			((void)0) /* likewise */
#define smp_load_acquire(p)		READ_ONCE(*(p)) /* likewise */
#define smp_store_release(p, value)	WRITE_ONCE(*(p), value) /* likewise */
#define cmpxchg_relaxed			cmpxchg
#define rcu_dereference_check(p, ...)	READ_ONCE(p)
#define rcu_replace_pointer(p, new, ...) ({ typeof(p) __old = (p); WRITE_ONCE(p, new); __old; })

#define kmalloc_node(size, ...)			model_alloc(size)
#define kmalloc_array_node(count, size, ...)	model_alloc((count) * (size))
#define KMALLOC_MAX_SIZE			1024
#define GFP_KERNEL				0
#define GFP_NOWAIT				0
#define __GFP_NOWARN				0
#define __GFP_NOMEMALLOC			0
#define gfp_t					int
#define numa_node_id()				0

#define container_of(p, type, member)	((type *)((char *)(p) - offsetof(type, member)))
#define is_power_of_2(n)		(__builtin_popcountl(n) == 1)
#define likely(x)			(x)
#define unlikely(x)			(x)
#define IS_ENABLED(...)			0
#define __rcu
#define ____cacheline_aligned_in_smp

#endif /* KWS_EXPLORE_KERNEL_H */
