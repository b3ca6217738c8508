// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing that a worker has blocked, so that its crew can be woken again.
 *
 * kws's own waits say so. Other sleeps are seen by a preempt notifier or, where the kernel has
 * none, by the watchdog. A wrong guess only starts a spare, and the worker corrects it before
 * its next job.
 */

#include <kws/internal.h>

#include "crew.h"

/* The caller is about to sleep. @worker is the current worker, or NULL for another task. */
void kws_block_begin(struct kws_worker *worker)
{
	if (worker && kws_worker_shift(worker, KWS_BLOCKED))
		kws_recheck(worker->pool, worker->crew);
}

void kws_block_end(struct kws_worker *worker)
{
	if (worker && READ_ONCE(worker->state) == KWS_BLOCKED)
		kws_worker_shift(worker, KWS_RUNNING);
}

void kws_block_kick(struct irq_work *kick)
{
	struct kws_crew *crew = container_of(kick, struct kws_crew, kick);

	kws_recheck(crew->pool, crew);
}

#ifdef CONFIG_PREEMPT_NOTIFIERS

/* The runqueue is locked, so the look at the queues and the wake-up are left to an interrupt. */
static void kws_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct kws_worker *worker = container_of(notifier, struct kws_worker, notifier);

	if (!kws_going_to_sleep() || !worker->working)
		return;
	if (!kws_worker_shift(worker, KWS_BLOCKED))
		return;
	/*
	 * The interrupt is needed only if a job is queued, and then the watchdog is on. If we see
	 * it off while a submitter is queueing one, that submitter has yet to start it, and
	 * afterwards sees this crew vacant and wakes it. Pairs with kws_watchdog_start(); see
	 * sleep-wake.litmus.
	 */
	smp_mb();
	if (kws_pool_watched(worker->pool))
		irq_work_queue(&worker->crew->kick);
}

static void kws_sched_in(struct preempt_notifier *notifier, int cpu)
{
	kws_block_end(container_of(notifier, struct kws_worker, notifier));
}

static struct preempt_ops kws_preempt_ops = {
	.sched_in = kws_sched_in,
	.sched_out = kws_sched_out,
};

void kws_block_init(void)
{
	preempt_notifier_inc();
}

/* After the last worker has ended. */
void kws_block_exit(void)
{
	preempt_notifier_dec();
}

/* On the worker's own thread, as is kws_block_unwatch(). */
void kws_block_watch(struct kws_worker *worker)
{
	preempt_notifier_init(&worker->notifier, &kws_preempt_ops);
	preempt_disable();
	preempt_notifier_register(&worker->notifier);
	preempt_enable();
}

void kws_block_unwatch(struct kws_worker *worker)
{
	preempt_disable();
	preempt_notifier_unregister(&worker->notifier);
	preempt_enable();
}

#else

void kws_block_init(void) { }
void kws_block_exit(void) { }
void kws_block_watch(struct kws_worker *worker) { }
void kws_block_unwatch(struct kws_worker *worker) { }

#endif /* CONFIG_PREEMPT_NOTIFIERS */
