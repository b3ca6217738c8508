// SPDX-License-Identifier: GPL-2.0
/* A lane's callback: one chunk of its client's work. */

#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "batch.h"

/* After this much a lane goes to the back of the queue, where the freezer can hold it. */
#define KWS_CHUNK	SZ_1M
/* With less than this left it takes no further step. */
#define KWS_CHUNK_REST	SZ_64K
/* What a step counts for at least, so that a chunk of empty entries ends too. */
#define KWS_STEP_COST	SZ_4K

static void kws_lane_step(struct kws_lane *lane, struct kws_step *step, long *budget)
{
	struct kws_batch *batch = step->batch;
	int status;

	/* The submitter has gone, having passed the fd on and closed its own. */
	if (!atomic_read(&batch->mm->mm_users) && !READ_ONCE(batch->cancelled))
		kws_batch_cancel(batch);
	do {
		struct mem_cgroup *memcg = set_active_memcg(batch->memcg);

		status = kws_step_take(lane, step, budget);
		set_active_memcg(memcg);
	} while (kws_share_finish(step, status));
}

/* Returns false if the lane has gone idle. */
static bool kws_lane_chunk(struct kws_lane *lane)
{
	struct kws_step step;
	long budget;

	for (budget = KWS_CHUNK; budget >= KWS_CHUNK_REST; budget -= KWS_STEP_COST) {
		if (!kws_share_pick(lane, &step))
			return false;
		kws_lane_step(lane, &step, &budget);
		cond_resched();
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
	bool more;

	if (!kws_suspend_enter(lane))
		return;
	more = kws_lane_chunk(lane);
	kws_suspend_leave();
	if (more) {
		kws_submit_on(lane->client->pool, -1, work);
		return;
	}
	/* It may have been recruited again, but a work item is not re-entered. */
	kws_buffer_free(&lane->input);
	kws_buffer_free(&lane->scratch);
	kws_client_put(lane->client);
}
