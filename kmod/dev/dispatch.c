// SPDX-License-Identifier: GPL-2.0
/*
 * Which action each lane of a client takes next. Everything here is decided under client->lock.
 *
 * However many batches a client has, only a few lanes run or block for it. Its batches take turns,
 * and so do the flows of a batch. A flow that splits can occupy all lanes but one.
 */

#include "batch.h"

/*
 * Starts one idle lane, if there is an action for it. A lane that finds an action calls this in
 * turn, so whoever adds many actions needs only one call.
 */
static inline void kws_dispatch_recruit(struct kws_client *client)
{
	struct kws_lane *lane;

	if (list_empty(&client->runnable) || client->nr_busy >= client->limit)
		return;
	lane = list_first_entry(&client->idle, struct kws_lane, node);
	list_del(&lane->node);
	client->nr_busy++;
	kref_get(&client->ref);
	kws_submit(client->pool, &lane->work);
}

static struct kws_piece *kws_flow_foldable(struct kws_flow *flow)
{
	struct kws_piece *piece = list_first_entry_or_null(&flow->pieces, struct kws_piece, node);

	return !flow->serial && piece && piece->mapped.offset == flow->folded ? piece : NULL;
}

/*
 * Pieces are folded in order, so while one read is stalled, the later pieces pile up in memory. A
 * flow may therefore always have one piece, but more only while its client has few in all. A flow
 * that is refused here is looked at again when one of its pieces is folded.
 */
static bool kws_flow_mappable(const struct kws_flow *flow)
{
	const struct kws_client *client = flow->batch->client;

	/* The flow's file may stall, so it must leave one lane for the client's other items. */
	if (flow->exhausted || flow->nr_lanes + 1 >= client->limit)
		return false;
	return !flow->nr_pieces || (flow->wide && client->nr_pieces < 2 * client->limit);
}

static bool kws_flow_ready(struct kws_flow *flow)
{
	if (flow->status != KWS_MORE)
		return false;
	return flow->op->map ? kws_flow_foldable(flow) || kws_flow_mappable(flow) : !flow->serial;
}

/* The flow is ready. */
static void kws_flow_assign(struct kws_flow *flow, struct kws_action *action)
{
	*action = (struct kws_action){ KWS_FLOW_UPDATE, flow->batch, .flow = flow };
	flow->nr_lanes++;
	list_move_tail(&flow->node, &flow->batch->flows);

	action->piece = kws_flow_foldable(flow);
	if (action->piece) {
		action->kind = KWS_FLOW_FOLD;
		list_del(&action->piece->node);
	} else if (flow->op->map) {
		action->kind = KWS_FLOW_MAP;
		action->offset = flow->offered;
		flow->offered += flow->op->piece_size;
		flow->exhausted = flow->offered >= flow->entry->item.len;
		flow->nr_pieces++;
		flow->batch->client->nr_pieces++;
		return;
	}
	flow->serial = true;
}

static inline bool kws_batch_claimable(struct kws_batch *batch)
{
	/* No lock: nobody writes the status of an unclaimed entry. */
	while (batch->next < batch->count && batch->entries[batch->next].status != -EINPROGRESS)
		batch->next++;
	return batch->next < batch->count && batch->nr_claimed < batch->client->limit;
}

static struct kws_flow *kws_batch_ready_flow(struct kws_batch *batch)
{
	struct kws_flow *flow;

	list_for_each_entry(flow, &batch->flows, node)
		if (kws_flow_ready(flow))
			return flow;
	return NULL;
}

/* Call after anything that can give the batch an action to take, or take its last. */
static inline void kws_batch_review(struct kws_batch *batch)
{
	bool runnable = kws_batch_claimable(batch) || kws_batch_ready_flow(batch);

	if (runnable != list_empty(&batch->runnable_node))
		return;
	if (runnable)
		list_add_tail(&batch->runnable_node, &batch->client->runnable);
	else
		list_del_init(&batch->runnable_node);
}

static inline bool kws_batch_assign(struct kws_batch *batch, struct kws_action *action)
{
	struct kws_flow *flow;

	if (kws_batch_claimable(batch)) {
		action->kind = KWS_FLOW_BEGIN;
		action->batch = batch;
		action->entry = &batch->entries[batch->next++];
		action->flow = NULL;
		batch->nr_claimed++;
		kref_get(&batch->ref);
		return true;
	}
	flow = kws_batch_ready_flow(batch);
	if (flow)
		kws_flow_assign(flow, action);
	return flow;
}

static __always_inline bool kws_dispatch_assign(struct kws_client *client,
						struct kws_action *action)
{
	bool found = false;

	while (!found && !list_empty(&client->runnable)) {
		struct kws_batch *batch = list_first_entry(&client->runnable, struct kws_batch,
							   runnable_node);

		if (!list_is_singular(&client->runnable))
			list_rotate_left(&client->runnable);
		found = kws_batch_assign(batch, action);
		kws_batch_review(batch);
	}
	return found;
}

/* If there is no action, the lane is idle from here on, and may be submitted again at once. */
bool kws_dispatch_pick(struct kws_lane *lane, struct kws_action *action)
{
	struct kws_client *client = lane->client;
	bool found;

	spin_lock(&client->lock);
	found = kws_dispatch_assign(client, action);
	if (found) {
		kws_dispatch_recruit(client);
	} else {
		list_add(&lane->node, &client->idle);
		client->nr_busy--;
	}
	spin_unlock(&client->lock);
	return found;
}

static void kws_flow_insert(struct kws_flow *flow, struct kws_piece *piece)
{
	struct kws_piece *before;

	list_for_each_entry_reverse(before, &flow->pieces, node)
		if (before->mapped.offset < piece->mapped.offset)
			break;
	list_add(&piece->node, &before->node);
	if (piece->mapped.len < flow->op->piece_size)
		flow->exhausted = true;
	else
		flow->wide = true;
}

static void kws_action_record(struct kws_action *action, int status)
{
	struct kws_flow *flow = action->flow;

	flow->nr_lanes--;
	if (action->kind != KWS_FLOW_MAP)
		flow->serial = false;
	else if (action->piece)
		kws_flow_insert(flow, action->piece);
	if (action->kind == KWS_FLOW_FOLD) {
		flow->folded += flow->op->piece_size;
		flow->nr_pieces--;
		action->batch->client->nr_pieces--;
	}

	/*
	 * A flow joins its batch's list only after its first action. kws_batch_cancel() or
	 * kws_dispatch_drop_op() may have walked that list during the action and missed it, so
	 * check for both here.
	 */
	if (status == KWS_MORE && list_empty(&action->batch->node))
		status = -ECANCELED;
	if (status == KWS_MORE && kws_op_leaving(flow->op))
		status = -ENOENT;
	if (flow->status == KWS_MORE)
		flow->status = status;
	if (action->kind == KWS_FLOW_BEGIN && flow->status == KWS_MORE)
		list_add_tail(&flow->node, &action->batch->flows);
}

/* Takes a flow that no lane is in out of sight. kws_flow_end() follows. */
static void kws_flow_detach(struct kws_flow *flow)
{
	if (!list_empty(&flow->node))
		list_del(&flow->node);
	flow->batch->nr_claimed--;
	flow->batch->client->nr_pieces -= flow->nr_pieces;
}

/*
 * The lane has taken @action, which may end its flow. Returns true if it must take the one that is
 * now in @action: with @go_on any, and otherwise only a fold.
 */
bool kws_dispatch_finish(struct kws_lane *lane, struct kws_action *action, int status, bool go_on)
{
	struct kws_entry *entry = action->flow ? action->flow->entry : action->entry;
	struct kws_batch *batch = action->batch;
	struct kws_client *client = batch->client;
	struct kws_flow *flow = action->flow;
	bool again = false, ended = false, closes;

	spin_lock(&client->lock);
	if (flow) {
		kws_action_record(action, status);
		ended = flow->status != KWS_MORE && !flow->nr_lanes;
		/*
		 * If the piece that this lane has mapped is the next to fold, it does that at once.
		 * Otherwise each flow could keep a mapped piece waiting, and memory would grow with
		 * the number of flows.
		 */
		again = flow->status == KWS_MORE && action->kind == KWS_FLOW_MAP &&
			kws_flow_foldable(flow);
	} else {
		batch->nr_claimed--;
	}
	if (ended)
		kws_flow_detach(flow);
	else if (again)
		kws_flow_assign(flow, action);
	kws_batch_review(batch);
	/* Closing a file can stall, so the lane must not hold an action meanwhile. */
	closes = (ended || !flow) && entry->file;
	again = again || (go_on && !closes && kws_dispatch_assign(client, action));
	/* This lane is taken, so start another. If it is free, it picks the next action itself. */
	if (again || closes)
		kws_dispatch_recruit(client);
	spin_unlock(&client->lock);

	if (ended) {
		kws_flow_end(flow, lane);
	} else if (!flow) {
		kws_batch_settle(batch, entry, status, 0, true);
		kws_batch_put(batch);
	}
	return again;
}

/* Starts a new batch. */
void kws_dispatch_add(struct kws_batch *batch)
{
	struct kws_client *client = batch->client;

	spin_lock(&client->lock);
	client->limit = kws_lanes_for(kws_pool_concurrency(client->pool));
	list_add_tail(&batch->node, &client->batches);
	kws_batch_review(batch);
	kws_dispatch_recruit(client);
	spin_unlock(&client->lock);
}

/* Ends the flows of @op, or all of them for NULL, as soon as no lane is in them. */
static void kws_batch_doom(struct kws_batch *batch, const struct kws_op *op, int status)
{
	struct kws_client *client = batch->client;
	struct kws_flow *flow, *next;

	list_for_each_entry_safe(flow, next, &batch->flows, node) {
		if ((op && flow->op != op) || flow->status != KWS_MORE)
			continue;
		flow->status = status;
		if (flow->nr_lanes)
			continue;
		kws_flow_detach(flow);
		list_add_tail(&flow->node, &client->doomed);
		/*
		 * The reaper may start at once, but it takes client->lock, which we hold, before it
		 * drops this reference.
		 */
		if (kws_submit(client->pool, &client->reaper))
			kref_get(&client->ref);
	}
	kws_batch_review(batch);
}

/* Finishes the batch at once. Lanes that are in a read end by themselves, and write nothing. */
void kws_batch_cancel(struct kws_batch *batch)
{
	unsigned int unclaimed;

	spin_lock(&batch->lock);
	WRITE_ONCE(batch->cancelled, true);
	WRITE_ONCE(batch->done, batch->count);
	spin_unlock(&batch->lock);
	wake_up_all(&batch->finished);

	spin_lock(&batch->client->lock);
	unclaimed = batch->next;
	batch->next = batch->count;
	list_del_init(&batch->node);
	kws_batch_doom(batch, NULL, -ECANCELED);
	spin_unlock(&batch->client->lock);
	kws_batch_drop_files(batch, unclaimed);
}

void kws_dispatch_drop_op(struct kws_client *client, const struct kws_op *op)
{
	struct kws_batch *batch;

	spin_lock(&client->lock);
	list_for_each_entry(batch, &client->batches, node)
		kws_batch_doom(batch, op, -ENOENT);
	kws_dispatch_recruit(client);
	spin_unlock(&client->lock);
}

struct kws_flow *kws_dispatch_take_doomed(struct kws_client *client)
{
	struct kws_flow *flow;

	spin_lock(&client->lock);
	flow = list_first_entry_or_null(&client->doomed, struct kws_flow, node);
	if (flow)
		list_del(&flow->node);
	spin_unlock(&client->lock);
	return flow;
}
