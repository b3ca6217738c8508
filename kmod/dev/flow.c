// SPDX-License-Identifier: GPL-2.0
/* The actions that take one entry through its operation. No lock is held here. */

#include <linux/sizes.h>
#include <linux/slab.h>

#include "abi.h"
#include "batch.h"

/* One read for op->update, which should stay in the cache until the operation has seen it. */
#define KWS_READ_SIZE	SZ_64K

/* An operation's result must be 0 or an errno, and must not be taken for KWS_MORE. */
static int kws_op_status(int err)
{
	return err > 0 || err < -MAX_ERRNO || err == -EINPROGRESS ? -EIO : err;
}

/* Returns false if there is no memory. The contents are lost. */
static inline bool kws_buffer_reserve(struct kws_buffer *buffer, size_t size)
{
	if (size <= buffer->size)
		return true;
	kvfree(buffer->data);
	buffer->data = kvmalloc(size, KWS_GFP);
	buffer->size = buffer->data ? size : 0;
	return buffer->data;
}

/* Fills lane->input with up to @size bytes. Returns how many, which is fewer only at the end. */
static ssize_t kws_flow_read(struct kws_lane *lane, struct kws_flow *flow, u64 offset, size_t size)
{
	u64 len = flow->entry->item.len;
	size_t filled = 0;

	if (!kws_buffer_reserve(&lane->input, size))
		return -ENOMEM;
	size = min_t(u64, size, len - offset);
	while (filled < size) {
		ssize_t got = kws_source_read(flow, lane->input.data + filled, offset + filled,
					      size - filled);

		if (got < 0)
			return kws_op_status(got);
		if (!got && len != KWS_LEN_EOF)
			return -ENODATA;
		if (!got)
			break;
		if (READ_ONCE(flow->batch->cancelled))
			return -ECANCELED;
		filled += got;
		cond_resched();
	}
	atomic64_add(filled, &flow->batch->bytes);
	return offset + filled > KWS_MAX_LENGTH ? -EFBIG : filled;
}

static int kws_flow_final(struct kws_flow *flow)
{
	return flow->op->final ? kws_op_status(flow->op->final(&flow->call)) : 0;
}

static int kws_flow_update(struct kws_lane *lane, struct kws_flow *flow, long *budget)
{
	const struct kws_op *op = flow->op;

	while (op->update && flow->consumed < flow->entry->item.len) {
		ssize_t got;
		int err;

		if (*budget < KWS_READ_SIZE)
			return KWS_MORE;
		got = kws_flow_read(lane, flow, flow->consumed, KWS_READ_SIZE);
		if (got < 0)
			return got;
		flow->consumed += got;
		*budget -= got;
		err = got ? kws_op_status(op->update(&flow->call, lane->input.data, got)) : 0;
		if (err)
			return err;
		if (got < KWS_READ_SIZE)
			break;
	}
	return kws_flow_final(flow);
}

static int kws_flow_map(struct kws_lane *lane, struct kws_action *action, long *budget)
{
	struct kws_flow *flow = action->flow;
	const struct kws_op *op = flow->op;
	ssize_t got = kws_flow_read(lane, flow, action->offset, op->piece_size);
	struct kws_piece *piece;

	if (got < 0)
		return got;
	*budget -= got;
	if (!kws_buffer_reserve(&lane->scratch, flow->call.scratch_size))
		return -ENOMEM;
	piece = kvmalloc(size_add(sizeof(*piece), op->out_size), KWS_GFP);
	if (!piece)
		return -ENOMEM;
	piece->mapped = (struct kws_op_piece){ action->offset, got, piece->out, op->out_size };
	action->piece = piece;

	/* An empty piece only marks the end, unless it is all that there is. */
	if (!got && action->offset)
		return KWS_MORE;
	return kws_op_status(op->map(&flow->call, &piece->mapped, lane->input.data,
				     lane->scratch.data)) ?: KWS_MORE;
}

static int kws_flow_fold(struct kws_flow *flow, struct kws_piece *piece, long *budget)
{
	const struct kws_op_piece *mapped = &piece->mapped;
	bool last = mapped->len < flow->op->piece_size ||
		    mapped->offset + mapped->len == flow->entry->item.len;
	u64 written = flow->written;
	int err = 0;

	if (mapped->len || !mapped->offset)
		err = kws_op_status(flow->op->fold(&flow->call, mapped));
	kvfree(piece);
	*budget -= flow->written - written;
	return err ?: last ? kws_flow_final(flow) : KWS_MORE;
}

static int kws_item_check(const struct kws_item *item, const struct kws_op *op)
{
	unsigned int i;

	for (i = op->nr_params; i < KWS_ITEM_PARAMS; i++)
		if (item->params[i])
			return -EINVAL;
	return item->dst_len < op->result_size ? -ENOSPC : 0;
}

/* Takes the operation's reference over. The calling lane is in the flow, in a serial action. */
static struct kws_flow *kws_flow_create(struct kws_lane *lane, const struct kws_action *action,
					struct kws_op *op)
{
	size_t size = size_add(sizeof(struct kws_flow), op->state_size);
	struct kws_flow *flow;

	if (!kws_buffer_reserve(&lane->recycled, size))
		return NULL;
	flow = lane->recycled.data;
	*flow = (struct kws_flow){
		.call = { .state = flow->state, .write = kws_result_write },
		.batch = action->batch,
		.entry = action->entry,
		.op = op,
		.size = lane->recycled.size,
		.status = KWS_MORE,
		.nr_lanes = 1,
		.serial = true,
		.wide = action->entry->item.len != KWS_LEN_EOF,
	};
	lane->recycled = (struct kws_buffer){};
	if (op->state_size)
		memset(flow->state, 0, op->state_size);
	memcpy(flow->call.params, action->entry->item.params, sizeof(flow->call.params));
	INIT_LIST_HEAD(&flow->node);
	INIT_LIST_HEAD(&flow->pieces);
	return flow;
}

void kws_lane_drop_op(struct kws_lane *lane)
{
	if (lane->op)
		kws_op_put(lane->op);
	lane->op = NULL;
}

/*
 * Returns a reference, or NULL. The lane gives up the one that it had kept: the coming action may
 * stall in a read, and would then keep another operation's module from unloading.
 */
static struct kws_op *kws_lane_get_op(struct kws_lane *lane, u32 id)
{
	struct kws_op *op = lane->op;

	if (op && kws_op_id(op) == id && !kws_op_leaving(op)) {
		lane->op = NULL;
		return op;
	}
	kws_lane_drop_op(lane);
	return kws_op_get(id);
}

static int kws_flow_begin(struct kws_lane *lane, struct kws_action *action, long *budget)
{
	struct kws_op *op = kws_lane_get_op(lane, action->entry->item.op);
	struct kws_flow *flow;
	int err;

	if (!op)
		return -ENOENT;
	err = kws_item_check(&action->entry->item, op);
	flow = err ? NULL : kws_flow_create(lane, action, op);
	if (!flow) {
		kws_op_put(op);
		return err ?: -ENOMEM;
	}

	action->flow = flow;
	err = op->init ? kws_op_status(op->init(&flow->call)) : 0;
	if (err)
		return err;
	flow->begun = true;
	return op->map ? KWS_MORE : kws_flow_update(lane, flow, budget);
}

/* Returns KWS_MORE or the entry's status, and takes the bytes that it moved from @budget. */
int kws_action_take(struct kws_lane *lane, struct kws_action *action, long *budget)
{
	if (action->kind == KWS_FLOW_BEGIN)
		return kws_flow_begin(lane, action, budget);
	kws_lane_drop_op(lane);
	switch (action->kind) {
	case KWS_FLOW_UPDATE:
		return kws_flow_update(lane, action->flow, budget);
	case KWS_FLOW_MAP:
		return kws_flow_map(lane, action, budget);
	default:
		return kws_flow_fold(action->flow, action->piece, budget);
	}
}

/* The flow has been detached, and is the caller's alone. @lane is the caller's, or NULL. */
void kws_flow_end(struct kws_flow *flow, struct kws_lane *lane)
{
	struct kws_piece *piece, *next;

	list_for_each_entry_safe(piece, next, &flow->pieces, node)
		kvfree(piece);
	if (flow->begun && flow->op->release)
		flow->op->release(&flow->call);
	if (lane)
		lane->op = flow->op;
	else
		kws_op_put(flow->op);
	kws_batch_settle(flow->batch, flow->entry, flow->status, flow->written, lane);
	kws_batch_put(flow->batch);
	if (lane && !lane->recycled.data)
		lane->recycled = (struct kws_buffer){ flow, flow->size };
	else
		kvfree(flow);
}
