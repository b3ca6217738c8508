// SPDX-License-Identifier: GPL-2.0
/* A lane's callback: one chunk of its client's work. */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "batch.h"

/* After this much a lane goes to the back of the queue, where the freezer can hold it. */
#define KWS_CHUNK	SZ_1M
/* With less than this left it takes no further action. */
#define KWS_CHUNK_REST	SZ_64K
/* What an action counts for at least, so that a chunk of empty entries ends too. */
#define KWS_FLOW_COST	SZ_4K

static int kws_lane_action(struct kws_lane *lane, struct kws_action *action, long *budget)
{
	struct kws_batch *batch = action->batch;
	struct mem_cgroup *memcg;
	int status;

	if (need_resched())
		cond_resched();
	/*
	 * An exit or exec normally closes the batch's fd, which cancels it. That does not happen if
	 * another process shares the fd table, or if the fd is kept across the exec.
	 */
	if (!kws_submitter_lives(batch) && !READ_ONCE(batch->cancelled))
		kws_batch_cancel(batch);
	/*
	 * The action's memory, reads and page faults are charged and throttled as the submitter's.
	 */
	memcg = set_active_memcg(batch->memcg);
	kthread_associate_blkcg(batch->blkcg);
	status = kws_action_take(lane, action, budget);
	kthread_associate_blkcg(NULL);
	set_active_memcg(memcg);
	*budget -= KWS_FLOW_COST;
	return status;
}

/* Returns false if the lane has gone idle. */
static bool kws_lane_chunk(struct kws_lane *lane)
{
	long budget = KWS_CHUNK;
	struct kws_action action;
	int status;

	while (budget >= KWS_CHUNK_REST) {
		if (!kws_dispatch_pick(lane, &action))
			return false;
		do {
			status = kws_lane_action(lane, &action, &budget);
		} while (kws_dispatch_finish(lane, &action, status, budget >= KWS_CHUNK_REST));
	}
	return true;
}

static void kws_buffer_free(struct kws_buffer *buffer)
{
	kvfree(buffer->data);
	*buffer = (struct kws_buffer){};
}

void kws_lane_run(struct kws_work *work)
{
	struct kws_lane *lane = container_of(work, struct kws_lane, work);
	struct kws_quota *quota = lane->client->quota;
	bool more;

	if (!kws_quota_enter(lane))
		return;
	/*
	 * If the lane is held back, a resume may submit it again at once. We may still use the
	 * quota: the lane has a reference to its client, and cannot run again before this call
	 * returns.
	 */
	if (!kws_suspend_enter(lane)) {
		kws_quota_leave(quota);
		return;
	}
	more = kws_lane_chunk(lane);
	kws_lane_drop_op(lane);
	kws_suspend_leave();
	kws_quota_leave(quota);
	if (more) {
		kws_submit(lane->client->pool, work);
		return;
	}
	/*
	 * The lane is on the idle list, so another thread may have submitted it again already. Its
	 * buffers are still ours, because that run cannot start before this one returns.
	 */
	kws_buffer_free(&lane->input);
	kws_buffer_free(&lane->scratch);
	kws_buffer_free(&lane->recycled);
	kws_client_put(lane->client);
}
