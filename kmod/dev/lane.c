// SPDX-License-Identifier: GPL-2.0
/* Running entries through their operations, a chunk at a time. */

#include <linux/file.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "abi.h"
#include "batch.h"

/* After this much a lane goes to the back of the queue, where the freezer can hold it. */
#define KWS_CHUNK	SZ_1M
/* One read, which should stay in the cache until the operation has seen it. */
#define KWS_BUFFER	SZ_64K
/* What a step counts for at least, so that a chunk of empty entries ends too. */
#define KWS_STEP_COST	SZ_4K

/* What a step returns when its entry has more to do. */
#define KWS_MORE	1

/* Whatever an operation returns must not be mistaken for progress. */
static int kws_op_status(int err)
{
	return err > 0 || err < -MAX_ERRNO || err == -EINPROGRESS ? -EIO : err;
}

static int kws_lane_begin(struct kws_lane *lane)
{
	const struct kws_item *item = &lane->entry->item;
	struct kws_op *op = kws_op_get(item->op);
	unsigned int i;
	int err;

	lane->op = op;
	lane->consumed = 0;
	lane->written = 0;
	if (!op)
		return -ENOENT;
	for (i = op->nr_params; i < KWS_ITEM_PARAMS; i++)
		if (item->params[i])
			return -EINVAL;
	if (item->dst_len < op->result_size)
		return -ENOSPC;

	memcpy(lane->call.params, item->params, sizeof(item->params));
	if (op->state_size) {
		lane->call.state = kvzalloc(op->state_size, GFP_KERNEL_ACCOUNT);
		if (!lane->call.state)
			return -ENOMEM;
	}
	err = op->init ? kws_op_status(op->init(&lane->call)) : 0;
	lane->begun = !err;
	return err;
}

static void kws_lane_end(struct kws_lane *lane, int status)
{
	struct kws_entry *entry = lane->entry;

	if (lane->begun && lane->op->release)
		lane->op->release(&lane->call);
	if (lane->op)
		kws_op_put(lane->op);
	if (lane->call.state)
		kvfree(lane->call.state);
	if (entry->file)
		fput(entry->file);
	lane->call.state = NULL;
	lane->begun = false;
	lane->entry = NULL;
	kws_batch_settle(lane->batch, entry, status, lane->written);
}

/* Returns how many bytes the operation has been given, 0 at the end, or an error. */
static ssize_t kws_lane_feed(struct kws_lane *lane)
{
	u64 len = lane->entry->item.len;
	ssize_t got;

	if (!lane->op->update || lane->consumed == len)
		return 0;
	if (!lane->buffer)
		lane->buffer = kvmalloc(KWS_BUFFER, GFP_KERNEL_ACCOUNT);
	if (!lane->buffer)
		return -ENOMEM;

	got = kws_source_read(lane, min_t(u64, len - lane->consumed, KWS_BUFFER));
	if (got < 0)
		return kws_op_status(got);
	if (!got)
		return len == KWS_LEN_EOF ? 0 : -ENODATA;
	lane->consumed += got;
	if (lane->consumed > KWS_MAX_LENGTH)
		return -EFBIG;
	atomic64_add(got, &lane->batch->bytes);
	return kws_op_status(lane->op->update(&lane->call, lane->buffer, got)) ?: got;
}

/* Returns KWS_MORE, or the entry's status. */
static int kws_lane_step(struct kws_lane *lane, long *budget)
{
	ssize_t fed;

	if (READ_ONCE(lane->batch->cancelled))
		return -ECANCELED;
	if (kws_op_leaving(lane->op))
		return -ENOENT;
	fed = kws_lane_feed(lane);
	if (fed > 0) {
		*budget -= fed;
		return KWS_MORE;
	}
	return fed || !lane->op->final ? fed : kws_op_status(lane->op->final(&lane->call));
}

/* Returns false when the batch has nothing left for this lane. */
static bool kws_lane_chunk(struct kws_lane *lane)
{
	long budget;

	for (budget = KWS_CHUNK; budget >= KWS_BUFFER; budget -= KWS_STEP_COST) {
		int status = 0;

		if (!lane->entry) {
			lane->entry = kws_batch_claim(lane->batch);
			if (!lane->entry)
				return false;
			status = kws_lane_begin(lane);
		}
		status = status ?: kws_lane_step(lane, &budget);
		if (status != KWS_MORE)
			kws_lane_end(lane, status);
		cond_resched();
	}
	return true;
}

static void kws_lane_run(struct kws_work *work)
{
	struct kws_lane *lane = container_of(work, struct kws_lane, work);
	struct kws_batch *batch = lane->batch;
	struct mem_cgroup *memcg;
	bool more;

	/* The submitter has gone, having passed the fd on and closed its own. */
	if (!atomic_read(&batch->mm->mm_users) && !READ_ONCE(batch->cancelled))
		kws_batch_cancel(batch);
	if (lane->entry && kws_op_leaving(lane->op))
		kws_lane_end(lane, -ENOENT);
	if (!kws_turn_begin(lane))
		return;

	memcg = set_active_memcg(batch->memcg);
	more = kws_lane_chunk(lane);
	set_active_memcg(memcg);

	kws_turn_end(lane);
	if (more) {
		kws_submit_on(batch->client->pool, -1, work);
		return;
	}
	kvfree(lane->buffer);
	kws_batch_put(batch);
}

void kws_lanes_start(struct kws_batch *batch)
{
	unsigned int i;

	for (i = 0; i < batch->nr_lanes; i++) {
		struct kws_lane *lane = &batch->lanes[i];

		lane->batch = batch;
		lane->call.write = kws_result_write;
		kref_get(&batch->ref);
		kws_work_init(&lane->work, kws_lane_run);
		kws_submit(batch->client->pool, &lane->work);
	}
}
