/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_FORK_H
#define KWS_API_FORK_H

#include <kws/fork.h>

#include "../sched/sched.h"

static inline struct kws_worker *kws_ctx_worker(const struct kws_ctx *ctx)
{
	return container_of(ctx->deque, struct kws_worker, deque);
}

#endif /* KWS_API_FORK_H */
