/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_STATS_H
#define KWS_SCHED_STATS_H

#include "sched.h"

void kws_stats_add(struct kws_stats *sum, const struct kws_stats *stats);
void kws_crew_stats(struct kws_crew *crew, struct kws_stats *sum);

/* In nanoseconds, up to a tick behind. */
static inline u64 kws_runtime(const struct task_struct *task)
{
	/* The scheduler may be adding to it. */
	return data_race(task->se.sum_exec_runtime);
}

#endif /* KWS_SCHED_STATS_H */
