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
 * wake-ups the worker sleeps as SCHED_BATCH, which preempts nobody, and kws_wake() wakes another
 * CPU with it. Callbacks always run as SCHED_NORMAL, or each of their sleeps could cost a slice.
 */

#include <linux/kthread.h>
#include <uapi/linux/sched/types.h>

#include "../compat.h"
#include "control.h"

/* The worker has been woken, and now has its CPU. */
void kws_polite_arrive(struct kws_worker *worker)
{
	bool late = (s64)(local_clock() - worker->woken_at) > KWS_LATE_US * NSEC_PER_USEC;
	unsigned int paired = READ_ONCE(worker->crew->paired_wakes);

	if (late || paired)
		WRITE_ONCE(worker->crew->paired_wakes, late ? KWS_POLITE_WAKES : paired - 1);

	/*
	 * Give way only to a task that keeps submitting on this CPU. A sporadic job, such as one
	 * from an interrupt, should preempt whoever has the CPU.
	 */
	if (worker->cause == KWS_SPORADIC)
		worker->polite_wakes = 0;
	else if (worker->cause == KWS_LOCAL_TASK && late)
		worker->polite_wakes = KWS_POLITE_WAKES;
	else if (worker->polite_wakes)
		worker->polite_wakes--;
}

/* The nice value that kws_place_worker() or kws_worker_stop() has set, or is about to set. */
static int kws_wanted_nice(struct kws_worker *worker)
{
	return READ_ONCE(worker->task) ? READ_ONCE(worker->pool->nice) : 0;
}

/* Returns false if the thread's policy is not @from, as when the administrator has chosen one. */
static bool kws_switch_policy(struct kws_worker *worker, unsigned int from, unsigned int to)
{
	struct sched_attr attr = { .sched_policy = to };

	if (READ_ONCE(current->policy) != from)
		return false;
	/*
	 * Another task may change the wanted nice value and give it to this thread just before we
	 * set the old one. Both calls take the thread's pi_lock, so we then read the new value.
	 */
	do {
		attr.sched_nice = kws_wanted_nice(worker);
		sched_setattr_nocheck(current, &attr);
	} while (attr.sched_nice != kws_wanted_nice(worker));
	return true;
}

/* The first part of an idle worker's sleep. It may end early, and kws_worker_sleep() follows. */
void kws_polite_sleep(struct kws_worker *worker)
{
	if (KWS_SETATTR_MAY_SLEEP && (READ_ONCE(worker->pool->flags) & KWS_POOL_RECLAIM))
		return;
	if (!worker->polite_wakes || READ_ONCE(worker->state) != KWS_IDLE ||
	    !kws_switch_policy(worker, SCHED_NORMAL, SCHED_BATCH))
		return;
	set_current_state(TASK_IDLE);
	if (READ_ONCE(worker->state) == KWS_IDLE && !kthread_should_stop())
		schedule_timeout(msecs_to_jiffies(KWS_PAUSE_MS));
	__set_current_state(TASK_RUNNING);
	kws_switch_policy(worker, SCHED_BATCH, SCHED_NORMAL);
}
