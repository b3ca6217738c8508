/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How every loop splits its range, paces itself and calls its body. The loops differ only in who
 * cuts what off which end of the range.
 *
 * A unit is the least that can be cut: @grain indices, or one if that is 0. Only the last unit of a
 * loop may be shorter. A portion is the units that a thread takes at once, and a piece is what one
 * call of the body gets. They differ only for the caller of kws_for_here() with a grain.
 */
#ifndef KWS_API_PIECE_H
#define KWS_API_PIECE_H

#include <kws/loop.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sched/clock.h>

/* How long a portion should take: far longer than a clock read, but less than a wake-up. */
#define KWS_PORTION_NS	8000

/* The indices [@begin, @end). */
struct kws_range {
	u64 begin, end;
};

/* One loop. Constant. It has one of @body, @slot_body and @reducer. */
struct kws_plan {
	struct kws_range all;
	u64 grain;
	int (*body)(u64 begin, u64 end, void *arg);
	int (*slot_body)(u64 begin, u64 end, unsigned int slot, void *arg);
	const struct kws_reducer *reducer;
	void *arg;
	int *err;		/* *@err is set once, by cmpxchg() */
};

/* How much to take next, judged by how long the last portion took. Belongs to one thread. */
struct kws_pace {
	u64 units;	/* of the next portion */
	u64 clock;	/* when the last one ended */
};

static inline bool kws_plan_stopped(const struct kws_plan *plan)
{
	return READ_ONCE(*plan->err);
}

/* Whether any of @left is still to be run. */
static inline bool kws_plan_goes_on(const struct kws_plan *plan, struct kws_range left)
{
	return left.begin < left.end && !kws_plan_stopped(plan);
}

/* @range is not empty, here and below. */
static inline u64 kws_units(const struct kws_plan *plan, struct kws_range range)
{
	u64 length = range.end - range.begin;

	return plan->grain > 1 ? div64_u64(length - 1, plan->grain) + 1 : length;
}

/* Cuts the lowest @units off @range, and returns them. Their whole length must fit 64 bits. */
static inline struct kws_range kws_cut_low(const struct kws_plan *plan, struct kws_range *range,
					   u64 units)
{
	u64 begin = range->begin;

	range->begin += min(units * (plan->grain ?: 1), range->end - begin);
	return (struct kws_range){ begin, range->begin };
}

/* Likewise the highest. */
static inline struct kws_range kws_cut_high(const struct kws_plan *plan, struct kws_range *range,
					    u64 units)
{
	struct kws_range high = *range;

	*range = kws_cut_low(plan, &high, kws_units(plan, high) - units);
	return high;
}

/* Calls the body once. @value and @slot are for the kind of body that takes them. */
static __always_inline void kws_plan_call(const struct kws_plan *plan, struct kws_range piece,
					  void *value, unsigned int slot)
{
	int err;

	if (plan->body)
		err = plan->body(piece.begin, piece.end, plan->arg);
	else if (plan->reducer)
		err = plan->reducer->body(piece.begin, piece.end, value, plan->arg);
	else
		err = plan->slot_body(piece.begin, piece.end, slot, plan->arg);
	if (unlikely(err))
		cmpxchg(plan->err, 0, err);
}

static inline void kws_pace_start(struct kws_pace *pace)
{
	*pace = (struct kws_pace){ 1, local_clock() };
}

/*
 * How many units to take next. The body may be far slower on the next indices than on the last, so
 * the caller gives a @limit that leaves work for other threads.
 */
static inline u64 kws_pace_next(const struct kws_pace *pace, u64 limit)
{
	return clamp_t(u64, limit, 1, pace->units);
}

/* A portion of @units has ended. Adjusts the pace so that the next takes about KWS_PORTION_NS. */
static inline void kws_pace_note(struct kws_pace *pace, u64 units)
{
	u64 now = local_clock(), took = now - pace->clock;

	pace->clock = now;
	if (took < KWS_PORTION_NS)
		pace->units = max(pace->units, 2 * units);
	else if (took > 2 * KWS_PORTION_NS)
		pace->units = div64_u64(units, div_u64(took, KWS_PORTION_NS)) ?: 1;
}

#endif /* KWS_API_PIECE_H */
