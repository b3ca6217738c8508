/* SPDX-License-Identifier: GPL-2.0 */
/* What a task, a fork or a frame inherits from whoever started it, on any worker. */
#ifndef KWS_API_CHILD_H
#define KWS_API_CHILD_H

#include <linux/sched/mm.h>

#include "../sched/hold.h"

/* The lockdep classes of a new child's ancestors. @worker is the current one, or NULL. */
static inline struct kws_lineage kws_lineage(const struct kws_worker *worker)
{
	struct kws_lineage lineage = {};

#ifdef CONFIG_LOCKDEP
	if (worker) {
		lineage = worker->lineage;
		for (const struct kws_hold *hold = worker->holds; hold; hold = hold->outer)
			lineage.bits |= kws_lineage_bits(&hold->map);
	}
#endif
	return lineage;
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
	kws_callback_end(worker, outer->child, worker->callback);
	if (unlikely(outer->added))
		current->flags &= ~outer->added;
	worker->scope = outer->scope;
	worker->lineage = outer->lineage;
}

#endif /* KWS_API_CHILD_H */
