// SPDX-License-Identifier: GPL-2.0
/* Frames: depth without stack, bounded space, and clean failure. */

#include "contracts.h"

static atomic_t alive, most_alive, started;

static void leave(void *locals)
{
	atomic_dec(&alive);
}

static void enter(struct kws_frame *frame)
{
	int now = atomic_inc_return(&alive), most = atomic_read(&most_alive);

	while (now > most && !atomic_try_cmpxchg(&most_alive, &most, now))
		;
	kws_frame_defer(frame, leave);
}

static void reset(void)
{
	atomic_set(&alive, 0);
	atomic_set(&most_alive, 0);
	atomic_set(&started, 0);
}

struct link {
	int depth, below, *result;
};

static int chain(struct kws_frame *frame, void *locals)
{
	struct link *l = locals;

	KWS_FRAME_BODY(frame) {
		if (l->depth % 2)
			kws_frame_fork(frame, chain, (struct link){ l->depth - 1, 0, &l->below });
		else if (l->depth)
			kws_frame_call(frame, chain, (struct link){ l->depth - 1, 0, &l->below });
		kws_frame_join(frame);
		*l->result = l->below + 1;
	}
	return 0;
}

static void depth_costs_no_stack(void)
{
	int depth = ROUNDS(200000), result = 0;

	CHECK_EQ(kws_frame_run(test_pool(), chain, (struct link){ depth, 0, &result }), 0);
	CHECK_EQ(result, depth + 1);
}

struct fan {
	int children, i;
};

static int fan(struct kws_frame *frame, void *locals)
{
	struct fan *f = locals;

	KWS_FRAME_BODY(frame) {
		enter(frame);
		udelay(1);
		for (f->i = 0; f->i < f->children; f->i++)
			kws_frame_fork(frame, fan, (struct fan){});
		atomic_inc(&started);
	}
	return 0;
}

static void wide_loop_keeps_few_frames(void)
{
	struct kws_pool *pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = 1 });
	int children = ROUNDS(100000);

	reset();
	CHECK_EQ(kws_frame_run(pool, fan, (struct fan){ children }), 0);
	CHECK_EQ(atomic_read(&started), children + 1);
	CHECK_EQ(atomic_read(&alive), 0);
	CHECK_LE(atomic_read(&most_alive), kws_pool_concurrency(pool) + 1);
}

static int await_parent(struct kws_frame *frame, void *locals)
{
	SPIN_UNTIL(atomic_read(&started));
	udelay(*(u64 *)locals);
	atomic_inc(&started);
	return 0;
}

static int stolen_parent(struct kws_frame *frame, void *locals)
{
	KWS_FRAME_BODY(frame) {
		kws_frame_fork(frame, await_parent, *(u64 *)locals);
		atomic_inc(&started);
		kws_frame_join(frame);
		CHECK_EQ(atomic_read(&started), 2);
	}
	return 0;
}

static void parent_is_stolen_and_resumed_by_the_last(void)
{
	struct kws_pool *pool = test_pool();

	for (u64 delay = 0; delay < 100; delay++) {
		reset();
		CHECK_EQ(kws_frame_run(pool, stolen_parent, delay), 0);
	}
}

struct doomed {
	int depth, victim;
	bool by_allocation;
};

static int doomed(struct kws_frame *frame, void *locals)
{
	struct doomed *d = locals;

	KWS_FRAME_BODY(frame) {
		enter(frame);
		if (!d->depth--)
			return 0;
		if (atomic_inc_return(&started) == d->victim) {
			if (!d->by_allocation)
				return -EILSEQ;
			fail_allocation(1);
		}
		kws_frame_fork(frame, doomed, *d);
		kws_frame_call(frame, doomed, *d);
	}
	return 0;
}

/* A tree of 2^40 frames, so it ends only by failing. kmemleak looks for the frames. */
static void check_failure(bool by_allocation, int err)
{
	struct kws_pool *pool = test_pool();

	for (int victim = 1; victim < ROUNDS(3000); victim += victim / 4 + 1) {
		reset();
		CHECK_EQ(kws_frame_run(pool, doomed, (struct doomed){ 40, victim, by_allocation }),
			 err);
		CHECK_EQ(atomic_read(&alive), 0);
	}
}

static void error_unwinds_every_frame(void)
{
	check_failure(false, -EILSEQ);
}

static void failed_allocation_unwinds_every_frame(void)
{
	fail_allocation(1);
	CHECK_EQ(kws_frame_run(kws_system_pool, fan, (struct fan){}), -ENOMEM);
	check_failure(true, -ENOMEM);
}

const struct contract frame_contracts[] = {
	CONTRACT(depth_costs_no_stack),
	CONTRACT(wide_loop_keeps_few_frames),
	CONTRACT(parent_is_stolen_and_resumed_by_the_last),
	CONTRACT(error_unwinds_every_frame),
	CONTRACT_IN(IS_ENABLED(CONFIG_FAILSLAB) ? "quiet" : "none",
		    failed_allocation_unwinds_every_frame),
	{}
};
