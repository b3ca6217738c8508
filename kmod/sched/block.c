// SPDX-License-Identifier: GPL-2.0
/*
 * Noticing that a worker has blocked, so that its crew can be woken again.
 *
 * kws's own waits say so. Other sleeps are seen by a preempt notifier or, where the kernel has
 * none, by the watchdog. A wrong guess only starts a spare, and the worker corrects it before
 * its next job.
 */

#include "block.h"
#include "wake.h"

/* Any context. Returns true if the crew has become wakeable; kws_recheck() must follow. */
bool kws_mark_blocked(struct kws_worker *worker, bool blocked)
{
	struct kws_crew *crew = worker->crew;
	bool wakeable = false;
	unsigned long flags;

	raw_spin_lock_irqsave(&crew->lock, flags);
	if (!worker->idle && worker->blocked != blocked) {
		WRITE_ONCE(worker->blocked, blocked);
		WRITE_ONCE(crew->nr_running, crew->nr_running + (blocked ? -1 : 1));
		kws_crew_update(crew);
		wakeable = crew->wakeable;
	}
	raw_spin_unlock_irqrestore(&crew->lock, flags);
	return wakeable;
}

/* The caller is about to sleep. @worker is the current worker, or NULL for another task. */
void kws_block_begin(struct kws_worker *worker)
{
	if (worker && kws_mark_blocked(worker, true))
		kws_recheck(worker->pool, worker->crew);
}

void kws_block_end(struct kws_worker *worker)
{
	if (worker && READ_ONCE(worker->blocked))
		kws_mark_blocked(worker, false);
}

static void kws_block_kick(struct irq_work *kick)
{
	struct kws_crew *crew = container_of(kick, struct kws_crew, kick);

	kws_recheck(crew->pool, crew);
}

void kws_block_init_crew(struct kws_crew *crew)
{
	crew->kick = IRQ_WORK_INIT_HARD(kws_block_kick);
}

#ifdef CONFIG_PREEMPT_NOTIFIERS

/* The runqueue is locked, so the wake-up is left to an interrupt. */
static void kws_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct kws_worker *worker = container_of(notifier, struct kws_worker, notifier);
	unsigned int state = READ_ONCE(current->__state);

	/* A wait for a PREEMPT_RT spinlock is a spin elsewhere, and as short. */
	if (state == TASK_RUNNING || state == TASK_RTLOCK_WAIT || !worker->working)
		return;
	if (!kws_mark_blocked(worker, true))
		return;
	/* As in kws_recheck(). Pairs with kws_notify(). See sleep-wake.litmus. */
	smp_mb();
	if (kws_has_work(worker->pool))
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

/*
 * Unloading does not switch the notifiers off again. That leaves one test in each context switch,
 * but each change patches the running scheduler, where QEMU 7.2's parallel emulation can keep
 * the patch's breakpoint in its translation cache and so crash the guest.
 */
void kws_block_init(void)
{
	preempt_notifier_inc();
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
void kws_block_watch(struct kws_worker *worker) { }
void kws_block_unwatch(struct kws_worker *worker) { }

#endif /* CONFIG_PREEMPT_NOTIFIERS */
