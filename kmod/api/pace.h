/* SPDX-License-Identifier: GPL-2.0 */
/* How much of a loop to take next, judged by how long the last part took. */
#ifndef KWS_API_PACE_H
#define KWS_API_PACE_H

#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/sched/clock.h>

/* How long a part should take: long beside a clock read, short beside a wake-up. */
#define KWS_PIECE_NS	8000

/* Belongs to one thread. */
struct kws_pace {
	u64 length;	/* of the next part */
	u64 clock;	/* when the last one ended */
};

static inline void kws_pace_start(struct kws_pace *pace)
{
	*pace = (struct kws_pace){ 1, local_clock() };
}

/* The past says little about a skewed body, so the caller gives a @limit that leaves work to share. */
static inline u64 kws_pace_next(const struct kws_pace *pace, u64 limit)
{
	return clamp_t(u64, limit, 1, pace->length);
}

/* A part of that @length has ended. */
static inline void kws_pace_note(struct kws_pace *pace, u64 length)
{
	u64 now = local_clock(), took = now - pace->clock;

	pace->clock = now;
	if (took < KWS_PIECE_NS)
		pace->length = max(pace->length, 2 * length);
	else if (took > 2 * KWS_PIECE_NS)
		pace->length = div64_u64(length, div_u64(took, KWS_PIECE_NS)) ?: 1;
}

#endif /* KWS_API_PACE_H */
