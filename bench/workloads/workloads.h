/* SPDX-License-Identifier: GPL-2.0 */
/* A walk of the trees by each construct, and recursions. For tests and benchmarks. */
#ifndef KWS_WORKLOADS_H
#define KWS_WORKLOADS_H

#include <kws/kws.h>

#include "recursions.h"

struct census {
	u64 nodes, leaves, value, depth;
};

/* All return 0 or -ENOMEM. A fork takes stack for every level; the others take none. */
typedef int walk_fn(struct kws_pool *pool, const struct tree *tree, struct census *census);
walk_fn walk_by_group, walk_by_frames, walk_by_forks;

#endif /* KWS_WORKLOADS_H */
