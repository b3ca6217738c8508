// SPDX-License-Identifier: GPL-2.0
/*
 * Continuation stealing, after Blumofe and Leiserson: a fork pushes the parent and runs the child.
 *
 * A child that ends and finds its parent still in the deque resumes it, and nothing is counted.
 * Otherwise the worker that took the parent adds one to parent->steals, and the child subtracts one
 * from parent->joins when it ends. At a join the parent adds @steals to @joins. Whoever brings
 * @joins to 0, the parent or its last child, lets the parent go on.
 */

#include <kws/frame.h>

#include "../sched/queue.h"
#include "../sched/wait.h"
#include "child.h"

/* On the stack of kws_frame_run(). Constant, but for @err and the latch. */
struct kws_computation {
	struct kws_job scope;		/* the parent of every frame's job; never queued */
	struct kws_latch latch;
	struct kws_worker *waiter;
	struct lockdep_map *map;
	struct kws_lineage lineage;
	unsigned int memalloc;
	int err;			/* set once, by cmpxchg() */
};

static void kws_frame_job(struct kws_job *job, struct kws_worker *worker);

static struct kws_frame *kws_frame_alloc(struct kws_computation *computation,
					 struct kws_frame *parent,
					 int (*step)(struct kws_frame *, void *), size_t size)
{
	struct kws_frame *frame = kmalloc(size_add(sizeof(*frame), size),
					  GFP_KERNEL | __GFP_NOWARN);

	if (!frame) {
		cmpxchg(&computation->err, 0, -ENOMEM);
		return NULL;
	}
	frame->job.run = kws_frame_job;
	frame->job.parent = &computation->scope;
	frame->step = step;
	frame->cleanup = NULL;
	frame->computation = computation;
	frame->parent = parent;
	frame->child = NULL;
	frame->resume = 0;
	frame->steals = 0;
	atomic_set(&frame->joins, 0);
	frame->forked = false;
	frame->joining = false;
	frame->ending = false;
	return frame;
}

void *__kws_frame_child(struct kws_frame *frame, int (*step)(struct kws_frame *, void *),
			size_t size)
{
	frame->child = kws_frame_alloc(frame->computation, frame, step, size);
	return frame->child ? frame->child->locals : NULL;
}
EXPORT_SYMBOL_GPL(__kws_frame_child);

/* Returns false if children are outstanding. The frame then belongs to the last of them. */
static bool kws_frame_sync(struct kws_frame *frame)
{
	unsigned int steals = frame->steals;

	if (likely(!steals))
		return true;
	frame->steals = 0;
	frame->joining = true;
	/*
	 * Fully ordered: whoever goes on sees what all wrote. Pairs with kws_frame_end(). See
	 * last-child.litmus.
	 */
	if (atomic_add_return(steals, &frame->joins))
		return false;
	frame->joining = false;
	return true;
}

/* Frees a frame that has no children left. Returns the frame to go on with, or NULL. */
static struct kws_frame *kws_frame_end(struct kws_worker *worker, struct kws_frame *frame,
				       bool *last)
{
	struct kws_frame *parent = frame->parent;
	bool forked = frame->forked;
	struct kws_job *taken;

	if (frame->cleanup)
		frame->cleanup(frame->locals);
	kfree(frame);
	*last = !parent;
	if (!forked)
		return parent;

	taken = kws_deque_take(&worker->deque);
	if (likely(taken == &parent->job))
		return parent;
	if (taken)
		kws_queue_local(worker, taken);
	/* Fully ordered. Pairs with kws_frame_sync(). See last-child.litmus. */
	if (!atomic_dec_return(&parent->joins))
		kws_queue_local(worker, &parent->job);
	return NULL;
}

/* Runs one step. Returns the frame to go on with, or NULL. */
static struct kws_frame *kws_frame_step(struct kws_worker *worker, struct kws_frame *frame)
{
	int *err = &frame->computation->err;
	int request = 0;

	/*
	 * After an error no frame is resumed. A new frame still gets its first step, so that it can
	 * call kws_frame_defer() for whatever its parent has handed it.
	 */
	if (likely(!frame->resume || !READ_ONCE(*err)))
		request = frame->step(frame, frame->locals);

	if (request == KWS_STEP_FORK || request == KWS_STEP_CALL) {
		struct kws_frame *child = frame->child;

		if (unlikely(!child))
			return frame;
		child->forked = request == KWS_STEP_FORK;
		if (child->forked)
			kws_queue_local(worker, &frame->job);
		return child;
	}
	if (request != KWS_STEP_JOIN) {
		if (unlikely(request))
			cmpxchg(err, 0, request);
		frame->ending = true;
	}
	return kws_frame_sync(frame) ? frame : NULL;
}

static void kws_frame_job(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_frame *frame = container_of(job, struct kws_frame, job);
	struct kws_computation *computation = frame->computation;
	struct kws_outer outer;
	struct kws_hold hold;
	bool last = false;

	/*
	 * A frame runs as a job when it is the first, when its last child has ended its join, or
	 * when it was taken from a queue after a fork. Only the last case leaves a child behind
	 * that the next join must wait for.
	 */
	if (frame->resume && !frame->joining)
		frame->steals++;
	frame->joining = false;
	if (worker != computation->waiter)
		WRITE_ONCE(computation->latch.thief, worker);

	kws_child_begin(worker, &outer, job, &computation->scope, frame->step,
			computation->memalloc, computation->lineage);
	kws_hold_begin(worker, &hold, computation->map);
	while (frame) {
		frame = frame->ending ? kws_frame_end(worker, frame, &last) :
					kws_frame_step(worker, frame);
		if (unlikely(need_resched()))
			kws_cond_resched();
	}
	kws_hold_end(worker, &hold);
	kws_child_end(worker, &outer);
	if (last)
		kws_latch_set(&computation->latch);
}

int __kws_frame_run(struct kws_pool *pool, int (*step)(struct kws_frame *, void *),
		    const void *locals, size_t size, struct lockdep_map *map)
{
	struct kws_computation computation = { .map = map, .memalloc = kws_memalloc_scope() };
	struct kws_worker *worker = kws_current_worker();
	struct kws_frame *first;

	might_sleep();
	kws_hold_wait(map);
	computation.lineage = kws_lineage(worker);
	first = kws_frame_alloc(&computation, NULL, step, size);
	if (!first)
		return -ENOMEM;
	memcpy(first->locals, locals, size);

	computation.scope.parent = worker ? worker->scope : NULL;
	if (worker && worker->pool == pool) {
		computation.waiter = worker;
		kws_check_stack(worker);
		kws_run_nested(worker, &first->job);
		kws_wait(worker, &computation.scope, &computation.latch);
	} else {
		kws_check_reclaim(pool, step);
		kws_queue_in_order(pool, &first->job);
		kws_latch_wait(&computation.latch);
	}
	return computation.err;
}
EXPORT_SYMBOL_GPL(__kws_frame_run);
