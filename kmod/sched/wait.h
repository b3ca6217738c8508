/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_WAIT_H
#define KWS_SCHED_WAIT_H

#include <linux/sched/mm.h>

#include "worker.h"

static inline void kws_latch_init(struct kws_latch *latch)
{
	*latch = (struct kws_latch){};
}

static inline bool kws_latch_is_set(const struct kws_latch *latch)
{
	/*
	 * See what was written before the event. Pairs with the xchg() in kws_latch_set(). See
	 * join.litmus.
	 */
	return smp_load_acquire(&latch->state) == KWS_LATCH_SET;
}

void kws_latch_set(struct kws_latch *latch);
void kws_latch_wait(struct kws_latch *latch);
void kws_wait(struct kws_worker *worker, struct kws_job *scope, struct kws_latch *latch);
void kws_check_reclaim(const struct kws_worker *worker, const struct kws_pool *pool);
void kws_check_stack(const struct kws_worker *worker);

/* @worker is the current one. */
static __always_inline unsigned long kws_stack_left(const struct kws_worker *worker)
{
	return (unsigned long)__builtin_frame_address(0) - worker->stack_end;
}

/* The allocation scope that a child started from here inherits. */
static inline unsigned int kws_memalloc_scope(void)
{
	return in_task() ? current->flags & KWS_MEMALLOC : 0;
}

/* What a worker was doing before it began a child, possibly in the middle of a wait. */
struct kws_outer {
	const void *child;
	struct kws_job *scope;
	void *callback;
	struct kws_lineage lineage;
	unsigned int added;
};

static __always_inline void kws_child_begin(struct kws_worker *worker, struct kws_outer *outer,
					    struct kws_job *job, struct kws_job *scope,
					    void *callback, unsigned int memalloc,
					    struct kws_lineage lineage)
{
	outer->child = job;
	outer->scope = worker->scope;
	outer->callback = worker->callback;
	outer->added = memalloc & ~current->flags;
	outer->lineage = worker->lineage;
	worker->lineage = lineage;
	worker->scope = scope;
	kws_callback_begin(worker, job, callback);
	if (unlikely(outer->added))
		current->flags |= outer->added;
}

static __always_inline void kws_child_end(struct kws_worker *worker, const struct kws_outer *outer)
{
	trace_kws_end(worker, outer->child, worker->callback);
	if (unlikely(outer->added))
		current->flags &= ~outer->added;
	worker->scope = outer->scope;
	worker->lineage = outer->lineage;
	if (outer->callback)
		WRITE_ONCE(worker->callback, outer->callback);
}

#endif /* KWS_SCHED_WAIT_H */
