/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_FORK_H
#define KWS_API_FORK_H

#include <kws/fork.h>

#include "../sched/sched.h"

long kws_run_as(struct kws_pool *pool, long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
		struct lockdep_map *map, void *name);
struct kws_job *kws_tree_of(struct kws_job *job);
bool kws_tree_full(struct kws_crew *crew, struct kws_job *job);

static inline struct kws_worker *kws_ctx_worker(const struct kws_ctx *ctx)
{
	return container_of(ctx->deque, struct kws_worker, deque);
}

#endif /* KWS_API_FORK_H */
