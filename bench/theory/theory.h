/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_THEORY_H
#define KWS_THEORY_H

#include "../workloads/workloads.h"

/* One sample of a series of a claim. The host takes medians. */
void report(const char *claim, const char *series, u64 value);

/* A pool on the first @cpus CPUs with one worker each, so that P is what it says. */
struct kws_pool *theory_pool(unsigned int cpus, unsigned int flags);

/* Computes for a time in proportion to @units, whatever else the host is doing. */
void compute(unsigned int units);

static inline void note_peak(atomic_t *peak, int now)
{
	int old = atomic_read(peak);

	while (now > old && !atomic_try_cmpxchg(peak, &old, now))
		;
}

/* Each returns 0 or an errno. */
int measure_speedup(void);
int measure_sharing(void);
int measure_policy_times(void);
int measure_steals(struct kws_pool *pool);
int measure_space(struct kws_pool *pool);
int measure_migration(struct kws_pool *pool);
int measure_depth_first(struct kws_pool *pool);
int measure_remote_steals(void);

#endif /* KWS_THEORY_H */
