// SPDX-License-Identifier: GPL-2.0
/*
 * Loops, by lazy binary splitting (Tzannes, Caragea, Barua and Vishkin, PPoPP 2010): a worker forks
 * half of what it has left only when its deque is empty. So it splits again only after a thief has
 * taken the last half.
 */

#include <kws/loop.h>

#include "../sched/wait.h"
#include "fork.h"
#include "group.h"
#include "piece.h"

/* What one worker still has to run of a loop, and its state for that. */
struct kws_share {
	const struct kws_plan *plan;
	struct kws_range left;
	void *value;
	unsigned int slot;
	struct kws_pace pace;	/* with grain 0 */
	void *outer;		/* the worker's callback before this */
};

/* How many units make the next piece. */
static u64 kws_piece_units(const struct kws_share *share)
{
	const struct kws_plan *plan = share->plan;

	if (plan->grain)
		return 1;
	return kws_pace_next(&share->pace, min(kws_units(plan, share->left) / 8,
					       kws_units(plan, plan->all) / 512));
}

static void kws_piece_run(struct kws_ctx *ctx, struct kws_share *share, struct kws_range piece)
{
	kws_plan_call(share->plan, piece, share->value, share->slot);
	kws_check_return(kws_ctx_worker(ctx));
	kws_count(&kws_ctx_worker(ctx)->portions);
	if (!share->plan->grain)
		kws_pace_note(&share->pace, piece.end - piece.begin);
	kws_cond_resched();
}

/* The client's body. Reports and traces name that instead of the functions in this file. */
static void *kws_plan_body(const struct kws_plan *plan)
{
	if (plan->reducer)
		return plan->reducer->body;
	return plan->body ? (void *)plan->body : (void *)plan->slot_body;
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

/* Runs a share: the whole range at first, or later a half that was forked. */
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
 * Forks the upper half and runs the lower. If no thief has taken the fork by then, its range goes
 * back into @share instead of being run by a nested call, so the stack grows only with steals.
 */
static noinline void kws_share_split(struct kws_ctx *ctx, struct kws_share *share)
{
	const struct kws_plan *plan = share->plan;
	u64 units = kws_units(plan, share->left);
	u64 value[KWS_REDUCE_MAX_SIZE / sizeof(u64)];
	struct kws_share upper = { plan, kws_cut_high(plan, &share->left, units - units / 2), value };
	struct kws_fork fork;
	struct kws_job *taken;

	kws_fork(ctx, &fork, kws_share_run, &upper);
	kws_share_work(ctx, share);

	taken = kws_deque_take(ctx->deque);
	if (taken == &fork.job) {
		share->left = upper.left;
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

	while (kws_plan_goes_on(plan, share->left)) {
		if (may_split && kws_deque_size(ctx->deque) <= 0 && kws_units(plan, share->left) > 1)
			kws_share_split(ctx, share);
		else
			kws_piece_run(ctx, share,
				      kws_cut_low(plan, &share->left, kws_piece_units(share)));
	}
}

static int kws_plan_run(struct kws_pool *pool, const struct kws_plan *plan, void *result,
			struct lockdep_map *map)
{
	struct kws_share share = { plan, plan->all, result };

	kws_run_as(pool, kws_share_run, &share, map, kws_plan_body(plan));
	return READ_ONCE(*plan->err);
}

int __kws_for(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
	      int (*body)(u64 begin, u64 end, void *arg), void *arg, struct lockdep_map *map)
{
	int err = 0;
	struct kws_plan plan = { { begin, end }, grain, .body = body, .arg = arg, .err = &err };

	return kws_plan_run(pool, &plan, NULL, map);
}
EXPORT_SYMBOL_GPL(__kws_for);

int __kws_reduce(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
		 const struct kws_reducer *reducer, void *result, void *arg,
		 struct lockdep_map *map)
{
	int err = 0;
	struct kws_plan plan = { { begin, end }, grain, .reducer = reducer, .arg = arg, .err = &err };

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
		{ loop->begin, loop->end }, loop->grain,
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

/* Some slots of a loop. */
struct kws_slots {
	const struct kws_plan *plan;
	atomic64_t *next;	/* the first index that nobody has claimed */
	unsigned int first, count;
};

static struct kws_range kws_slots_left(const struct kws_slots *slots)
{
	return (struct kws_range){ atomic64_read(slots->next), slots->plan->all.end };
}

/* The first of @slots claims piece after piece from the low end of the range. */
static void kws_slot_work(struct kws_ctx *ctx, const struct kws_slots *slots)
{
	struct kws_share share = { slots->plan, kws_slots_left(slots), .slot = slots->first };

	kws_share_start(kws_ctx_worker(ctx), &share);
	for (; kws_plan_goes_on(share.plan, share.left); share.left = kws_slots_left(slots)) {
		struct kws_range piece = kws_cut_low(share.plan, &share.left, kws_piece_units(&share));

		if (atomic64_cmpxchg_relaxed(slots->next, piece.begin, piece.end) == piece.begin)
			kws_piece_run(ctx, &share, piece);
	}
	kws_share_stop(kws_ctx_worker(ctx), &share);
}

/*
 * Halves the slots recursively, and forks each upper half. This cannot be lazy as in
 * kws_share_work(), because the worker then stays with its one slot until the range is used up.
 */
static long kws_slots_run(struct kws_ctx *ctx, void *arg)
{
	struct kws_slots lower = *(struct kws_slots *)arg, upper = lower;
	struct kws_fork fork;

	if (!kws_plan_goes_on(lower.plan, kws_slots_left(&lower)))
		return 0;
	if (lower.count == 1 || kws_stack_left(kws_ctx_worker(ctx)) <= KWS_STACK_HELP) {
		kws_slot_work(ctx, &lower);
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
	struct kws_plan plan = { { begin, end }, grain, .slot_body = body, .arg = arg, .err = &err };
	atomic64_t next = ATOMIC64_INIT(begin);
	struct kws_slots all = { &plan, &next, 0, slots };

	if (!slots)
		return -EINVAL;
	kws_run_as(pool, kws_slots_run, &all, map, body);
	return err;
}
EXPORT_SYMBOL_GPL(__kws_for_slots);
