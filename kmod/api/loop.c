// SPDX-License-Identifier: GPL-2.0
/*
 * Loops, by lazy binary splitting (Tzannes, Caragea, Barua and Vishkin, PPoPP 2010): a worker
 * offers half of what it has left only when its deque is empty, so splits follow steals.
 */

#include <kws/loop.h>

#include "../sched/wait.h"
#include "fork.h"
#include "group.h"
#include "pace.h"

/* One loop. Constant, but for @err and @next. */
struct kws_plan {
	u64 begin, end, grain;
	union {
		int (*body)(u64 begin, u64 end, void *arg);
		int (*slot_body)(u64 begin, u64 end, unsigned int slot, void *arg);
	};
	const struct kws_reducer *reducer;
	void *arg;
	int *err;		/* set once, by cmpxchg() */
	atomic64_t next;	/* with slots: the first index that nobody has claimed */
};

/* What is left of one worker's share. */
struct kws_share {
	struct kws_plan *plan;
	u64 begin, end;
	void *value;
	struct kws_pace pace;	/* with grain 0 */
	void *outer;		/* the worker's callback before this */
};

static bool kws_plan_stopped(const struct kws_plan *plan)
{
	return READ_ONCE(*plan->err);
}

/* The length of the next piece, when @left indices remain. */
static u64 kws_piece_length(const struct kws_share *share, u64 left)
{
	const struct kws_plan *plan = share->plan;

	if (plan->grain)
		return min(plan->grain, left);
	return kws_pace_next(&share->pace, min(left / 8, (plan->end - plan->begin) / 512));
}

static void kws_piece_done(struct kws_ctx *ctx, struct kws_share *share, u64 length, int err)
{
	kws_check_return(kws_ctx_worker(ctx));
	kws_count(&kws_ctx_worker(ctx)->pieces);
	if (unlikely(err))
		cmpxchg(share->plan->err, 0, err);
	if (!share->plan->grain)
		kws_pace_note(&share->pace, length);
	kws_cond_resched();
}

/* For reports and traces, to which the loop's own functions would say nothing. */
static void *kws_plan_body(const struct kws_plan *plan)
{
	return plan->reducer ? (void *)plan->reducer->body : plan->body;
}

static void kws_share_start(struct kws_worker *worker, struct kws_share *share)
{
	kws_pace_start(&share->pace);
	share->outer = worker->callback;
	kws_callback_begin(worker, share, kws_plan_body(share->plan));
}

static void kws_share_stop(struct kws_worker *worker, struct kws_share *share)
{
	trace_kws_end(worker, share, kws_plan_body(share->plan));
	WRITE_ONCE(worker->callback, share->outer);
}

static void kws_share_work(struct kws_ctx *ctx, struct kws_share *share);

/* The first call of a loop, and a half that another worker has taken. */
static long kws_share_run(struct kws_ctx *ctx, void *arg)
{
	struct kws_share *share = arg;
	const struct kws_plan *plan = share->plan;

	if (plan->reducer)
		plan->reducer->init(share->value, plan->arg);
	kws_share_start(kws_ctx_worker(ctx), share);
	kws_share_work(ctx, share);
	kws_share_stop(kws_ctx_worker(ctx), share);
	return 0;
}

/*
 * Offers the upper half and runs the lower. An offer that nobody took goes back into @share, so
 * the stack grows only with steals.
 */
static noinline void kws_share_split(struct kws_ctx *ctx, struct kws_share *share)
{
	const struct kws_plan *plan = share->plan;
	u64 unit = plan->grain ?: 1, end = share->end;
	u64 pieces = div64_u64(end - share->begin - 1, unit) + 1;
	u64 value[KWS_REDUCE_MAX_SIZE / sizeof(u64)];
	struct kws_share upper = { share->plan, share->begin + pieces / 2 * unit, end, value };
	struct kws_fork fork;
	struct kws_job *taken;

	share->end = upper.begin;
	kws_fork(ctx, &fork, kws_share_run, &upper);
	kws_share_work(ctx, share);

	taken = kws_deque_take(ctx->deque);
	if (taken == &fork.job) {
		share->begin = upper.begin;
		share->end = end;
		return;
	}
	__kws_join_slow(ctx, &fork, taken);
	if (plan->reducer)
		plan->reducer->combine(share->value, value, plan->arg);
	share->pace.clock = local_clock();
}

static void kws_share_work(struct kws_ctx *ctx, struct kws_share *share)
{
	bool may_split = kws_stack_left(kws_ctx_worker(ctx)) > KWS_STACK_HELP;
	const struct kws_plan *plan = share->plan;

	while (share->begin < share->end && !kws_plan_stopped(plan)) {
		u64 begin = share->begin, left = share->end - begin;
		u64 length = kws_piece_length(share, left);

		if (may_split && length < left && kws_deque_size(ctx->deque) <= 0) {
			kws_share_split(ctx, share);
			continue;
		}
		share->begin += length;
		kws_piece_done(ctx, share, length, plan->reducer ?
			       plan->reducer->body(begin, share->begin, share->value, plan->arg) :
			       plan->body(begin, share->begin, plan->arg));
	}
}

static int kws_plan_run(struct kws_pool *pool, struct kws_plan *plan, void *result,
			struct lockdep_map *map)
{
	struct kws_share share = { plan, plan->begin, plan->end, result };

	kws_run_as(pool, kws_share_run, &share, map, kws_plan_body(plan));
	return READ_ONCE(*plan->err);
}

int __kws_for(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
	      int (*body)(u64 begin, u64 end, void *arg), void *arg, struct lockdep_map *map)
{
	int err = 0;
	struct kws_plan plan = { begin, end, grain, .body = body, .arg = arg, .err = &err };

	return kws_plan_run(pool, &plan, NULL, map);
}
EXPORT_SYMBOL_GPL(__kws_for);

int __kws_reduce(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
		 const struct kws_reducer *reducer, void *result, void *arg,
		 struct lockdep_map *map)
{
	int err = 0;
	struct kws_plan plan = { begin, end, grain, .reducer = reducer, .arg = arg, .err = &err };

	if (reducer->size > KWS_REDUCE_MAX_SIZE)
		return -E2BIG;
	return kws_plan_run(pool, &plan, result, map);
}
EXPORT_SYMBOL_GPL(__kws_reduce);

static int kws_loop_task(struct kws_task *task)
{
	struct kws_loop *loop = container_of(task, struct kws_loop, task);
	struct kws_group *group = kws_task_group(task);
	struct kws_plan plan = {
		loop->begin, loop->end, loop->grain,
		.body = loop->body, .arg = loop->arg, .err = &group->err,
	};

	return kws_plan_run(group->pool, &plan, NULL, &group->map);
}

void kws_spawn_for(struct kws_group *group, struct kws_loop *loop, u64 begin, u64 end, u64 grain,
		   int (*body)(u64 begin, u64 end, void *arg), void *arg)
{
	*loop = (struct kws_loop){ .begin = begin, end, grain, body, arg };
	kws_spawn_own(group, &loop->task, kws_loop_task);
}
EXPORT_SYMBOL_GPL(kws_spawn_for);

/* One slot claims piece after piece from the front of the range. */
static void kws_slot_work(struct kws_ctx *ctx, struct kws_plan *plan, unsigned int slot)
{
	struct kws_share share = { plan };
	s64 next = atomic64_read(&plan->next);

	kws_share_start(kws_ctx_worker(ctx), &share);
	while ((u64)next < plan->end && !kws_plan_stopped(plan)) {
		u64 begin = next, length = kws_piece_length(&share, plan->end - begin);

		if (!atomic64_try_cmpxchg_relaxed(&plan->next, &next, begin + length))
			continue;
		kws_piece_done(ctx, &share, length,
			       plan->slot_body(begin, begin + length, slot, plan->arg));
		next = atomic64_read(&plan->next);
	}
	kws_share_stop(kws_ctx_worker(ctx), &share);
}

struct kws_slots {
	struct kws_plan *plan;
	unsigned int first, count;
};

/* Offers all slots but one at once, since that one is busy until the range is used up. */
static long kws_slots_run(struct kws_ctx *ctx, void *arg)
{
	struct kws_slots lower = *(struct kws_slots *)arg, upper = lower;
	struct kws_plan *plan = lower.plan;
	struct kws_fork fork;

	if ((u64)atomic64_read(&plan->next) >= plan->end || kws_plan_stopped(plan))
		return 0;
	if (lower.count == 1 || kws_stack_left(kws_ctx_worker(ctx)) <= KWS_STACK_HELP) {
		kws_slot_work(ctx, plan, lower.first);
		return 0;
	}
	lower.count /= 2;
	upper.first += lower.count;
	upper.count -= lower.count;
	kws_fork(ctx, &fork, kws_slots_run, &upper);
	kws_slots_run(ctx, &lower);
	return kws_join(ctx, &fork);
}

int __kws_for_slots(struct kws_pool *pool, u64 begin, u64 end, u64 grain, unsigned int slots,
		    int (*body)(u64 begin, u64 end, unsigned int slot, void *arg), void *arg,
		    struct lockdep_map *map)
{
	int err = 0;
	struct kws_plan plan = {
		begin, end, grain,
		.slot_body = body, .arg = arg, .err = &err, .next = ATOMIC64_INIT(begin),
	};
	struct kws_slots all = { &plan, 0, slots };

	if (!slots)
		return -EINVAL;
	kws_run_as(pool, kws_slots_run, &all, map, body);
	return err;
}
EXPORT_SYMBOL_GPL(__kws_for_slots);
