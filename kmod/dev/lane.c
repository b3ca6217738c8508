// SPDX-License-Identifier: GPL-2.0
/* A lane's callback: one chunk of its client's work. */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "batch.h"

/* After this much a lane goes to the back of the queue, where the freezer can hold it. */
#define KWS_CHUNK	SZ_1M
/* With less than this left it takes no further step. */
#define KWS_CHUNK_REST	SZ_64K
/* What a step counts for at least, so that a chunk of empty entries ends too. */
#define KWS_FLOW_COST	SZ_4K

static int kws_lane_step(struct kws_lane *lane, struct kws_step *step, long *budget)
{
	struct kws_batch *batch = step->batch;
	struct mem_cgroup *memcg;
	int status;

	if (need_resched())
		cond_resched();
	/* The fd stays open if another process shares its table, or it was kept across an exec. */
	if (!kws_submitter_lives(batch) && !READ_ONCE(batch->cancelled))
		kws_batch_cancel(batch);
	/* The step's memory, reads and page faults are charged and throttled as the submitter's. */
	memcg = set_active_memcg(batch->memcg);
	kthread_associate_blkcg(batch->blkcg);
	status = kws_step_take(lane, step, budget);
	kthread_associate_blkcg(NULL);
	set_active_memcg(memcg);
	*budget -= KWS_FLOW_COST;
	return status;
}

/* Returns false if the lane has gone idle. */
static bool kws_lane_chunk(struct kws_lane *lane)
{
	long budget = KWS_CHUNK;
	struct kws_step step;
	int status;

	while (budget >= KWS_CHUNK_REST) {
		if (!kws_dispatch_pick(lane, &step))
			return false;
		do {
			status = kws_lane_step(lane, &step, &budget);
		} while (kws_dispatch_finish(lane, &step, status, budget >= KWS_CHUNK_REST));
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
	/* The lane keeps its client alive, and cannot run again before this call returns. */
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
	/* It may have been recruited again, but a work item is not re-entered. */
	kws_buffer_free(&lane->input);
	kws_buffer_free(&lane->scratch);
	kws_buffer_free(&lane->recycled);
	kws_client_put(lane->client);
}
