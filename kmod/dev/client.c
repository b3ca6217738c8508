// SPDX-License-Identifier: GPL-2.0
/*
 * A client's share of the workers. However many batches it has, only a few of its lanes run or
 * block at a time, and they take turns.
 */

#include <linux/slab.h>

#include "batch.h"

/* Lanes that wait for a turn must let go of an operation that is being unregistered. */
static int kws_client_op_leaves(struct notifier_block *watcher, unsigned long unused, void *op)
{
	struct kws_client *client = container_of(watcher, struct kws_client, op_watcher);
	struct kws_lane *lane, *next;

	spin_lock(&client->lock);
	list_for_each_entry_safe(lane, next, &client->waiting, node) {
		if (lane->entry && lane->op == op) {
			list_del_init(&lane->node);
			kws_submit(client->pool, &lane->work);
		}
	}
	spin_unlock(&client->lock);
	return NOTIFY_OK;
}

struct kws_client *kws_client_create(struct kws_pool *pool)
{
	struct kws_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	kref_init(&client->ref);
	client->pool = pool;
	spin_lock_init(&client->lock);
	INIT_LIST_HEAD(&client->waiting);
	client->op_watcher.notifier_call = kws_client_op_leaves;
	kws_op_watch(&client->op_watcher);
	return client;
}

static void kws_client_free(struct kref *ref)
{
	struct kws_client *client = container_of(ref, struct kws_client, ref);

	kws_op_unwatch(&client->op_watcher);
	kfree(client);
}

void kws_client_put(struct kws_client *client)
{
	kref_put(&client->ref, kws_client_free);
}

/* More than there are CPUs, so that some can wait for the disk. */
unsigned int kws_client_max_turns(const struct kws_client *client)
{
	return max(2 * kws_pool_concurrency(client->pool), 4U);
}

/* If false, the lane is submitted again when its turn comes. A cancelled lane needs none. */
bool kws_turn_begin(struct kws_lane *lane)
{
	struct kws_client *client = lane->batch->client;
	bool proceed = true;

	spin_lock(&client->lock);
	if (!lane->has_turn && !READ_ONCE(lane->batch->cancelled)) {
		proceed = client->nr_turns < kws_client_max_turns(client);
		lane->has_turn = proceed;
		if (proceed)
			client->nr_turns++;
		else if (lane->entry && kws_op_leaving(lane->op))
			kws_submit(client->pool, &lane->work);
		else
			list_add_tail(&lane->node, &client->waiting);
	}
	spin_unlock(&client->lock);
	return proceed;
}

void kws_turn_end(struct kws_lane *lane)
{
	struct kws_client *client = lane->batch->client;
	struct kws_lane *next = NULL;

	spin_lock(&client->lock);
	if (lane->has_turn) {
		lane->has_turn = false;
		next = list_first_entry_or_null(&client->waiting, struct kws_lane, node);
		if (next) {
			list_del_init(&next->node);
			next->has_turn = true;
		} else {
			client->nr_turns--;
		}
	}
	spin_unlock(&client->lock);
	if (next)
		kws_submit_on(client->pool, -1, &next->work);
}

/* Lets the lanes of a cancelled batch end, even if stalled ones hold every turn. */
void kws_turn_dismiss(struct kws_batch *batch)
{
	struct kws_client *client = batch->client;
	unsigned int i;

	for (i = 0; i < batch->nr_lanes; i++) {
		struct kws_lane *lane = &batch->lanes[i];
		bool waiting;

		spin_lock(&client->lock);
		waiting = !list_empty(&lane->node);
		list_del_init(&lane->node);
		spin_unlock(&client->lock);
		if (waiting)
			kws_submit(client->pool, &lane->work);
	}
}
