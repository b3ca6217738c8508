// SPDX-License-Identifier: GPL-2.0
/* A client's life, from the open of the device to the end of its last flow. */

#include <linux/slab.h>

#include "batch.h"

static int kws_client_op_leaves(struct notifier_block *watcher, unsigned long unused, void *op)
{
	kws_dispatch_drop_op(container_of(watcher, struct kws_client, op_watcher), op);
	return NOTIFY_OK;
}

/* Ends the flows of cancelled batches. No lane can do that, since all may be in stalled reads. */
static void kws_client_reap(struct kws_work *work)
{
	struct kws_client *client = container_of(work, struct kws_client, reaper);
	struct kws_flow *flow;

	while ((flow = kws_dispatch_take_doomed(client))) {
		kws_flow_end(flow, NULL);
		cond_resched();
	}
	kws_client_put(client);
}

static void kws_client_free(struct kref *ref)
{
	struct kws_client *client = container_of(ref, struct kws_client, ref);

	kws_op_unwatch(&client->op_watcher);
	kws_quota_put(client->quota);
	kvfree(client);
}

struct kws_client *kws_client_create(struct kws_pool *pool)
{
	/* The pool may gain CPUs later, so allocate lanes for every possible one. */
	unsigned int nr_lanes = kws_lanes_for(num_possible_cpus());
	struct kws_client *client = kvzalloc(struct_size(client, lanes, nr_lanes), KWS_GFP);
	struct kws_quota *quota = client ? kws_quota_get() : ERR_PTR(-ENOMEM);
	struct kws_lane *lane;

	if (IS_ERR(quota)) {
		kvfree(client);
		return ERR_CAST(quota);
	}
	client->quota = quota;
	kref_init(&client->ref);
	client->release = kws_client_free;
	client->pool = pool;
	kws_work_init(&client->reaper, kws_client_reap);
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->batches);
	INIT_LIST_HEAD(&client->runnable);
	INIT_LIST_HEAD(&client->doomed);
	INIT_LIST_HEAD(&client->idle);
	for (lane = client->lanes; lane < client->lanes + nr_lanes; lane++) {
		kws_work_init(&lane->work, kws_lane_run);
		lane->client = client;
		list_add(&lane->node, &client->idle);
	}
	client->op_watcher.notifier_call = kws_client_op_leaves;
	kws_op_watch(&client->op_watcher);
	return client;
}
