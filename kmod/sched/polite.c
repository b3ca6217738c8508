// SPDX-License-Identifier: GPL-2.0
/*
 * KWS_POOL_POLITE: what a worker does after it has had to wait for its CPU.
 *
 * A lone job wakes the worker of its submitter's CPU. That is best if the submitter is about to
 * sleep. If it goes on instead, the kernel does one of two things, and both leave other CPUs idle:
 *
 *  - It lets the worker preempt the submitter. The submitter then never has two jobs queued, so no
 *    second worker is woken, and every job costs two context switches.
 *  - It keeps the worker waiting until the submitter's time slice ends, and the job with it.
 *
 * The kernel alternates between the two, so a late start is the sign of both. For its next few
 * wake-ups the worker is SCHED_BATCH, which preempts nobody, and another CPU is woken with it.
 */

#include <uapi/linux/sched/types.h>

#include "control.h"

/* The worker has been woken, and now has its CPU. */
void kws_polite_arrive(struct kws_worker *worker)
{
	bool late = (s64)(local_clock() - worker->woken_at) > KWS_LATE_US * NSEC_PER_USEC;
	unsigned int paired = READ_ONCE(worker->crew->paired_wakes);

	if (late || paired)
		WRITE_ONCE(worker->crew->paired_wakes, late ? KWS_POLITE_WAKES : paired - 1);

	/* Only a steady submitter deserves the CPU. Other jobs must preempt whoever has it. */
	if (worker->cause == KWS_SPORADIC)
		worker->polite_wakes = 0;
	else if (worker->cause == KWS_LOCAL_TASK && late)
		worker->polite_wakes = KWS_POLITE_WAKES;
	else if (worker->polite_wakes)
		worker->polite_wakes--;
	worker->sleeps = current->nvcsw;
}

/* The worker is idle, and about to sleep. Before Linux 6.4 this may wait for the cpuset lock. */
void kws_polite_leave(struct kws_worker *worker)
{
	unsigned int policy = READ_ONCE(current->policy);
	struct sched_attr attr = {};

	/* A callback that sleeps must also preempt, when what it waits for has come. */
	if (current->nvcsw != worker->sleeps)
		worker->polite_wakes = 0;
	/* Any third policy is the administrator's. */
	if (policy != (worker->polite_wakes ? SCHED_NORMAL : SCHED_BATCH))
		return;
	attr.sched_policy = worker->polite_wakes ? SCHED_BATCH : SCHED_NORMAL;
	/*
	 * kws_place_apply() may write a new nice value and give it to this thread just before we set
	 * the old one. Both calls take the thread's pi_lock, so we then read the new value.
	 */
	do {
		attr.sched_nice = READ_ONCE(worker->pool->nice);
		sched_setattr_nocheck(current, &attr);
	} while (attr.sched_nice != READ_ONCE(worker->pool->nice));
}
