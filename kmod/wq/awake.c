// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping tray->awake, by which post.c tells a queue that computes from one that needs a thread.
 *
 * A kernel without preempt notifiers does not tell us of a sleep. There kws's workers always count
 * as awake, which misleads only until the watchdog finds that they all sleep, and the kernel's
 * threads never do.
 */

#include <kws/internal.h>

#include "runner.h"

static void kws_wq_count_awake(struct kws_wq_run *run, int count)
{
	for (int i = 0; i < ARRAY_SIZE(run->awake_in) && run->awake_in[i]; i++)
		atomic_add(count, &run->awake_in[i]->awake);
}

#ifdef CONFIG_PREEMPT_NOTIFIERS

/*
 * A runner that is posted on kws may have been counting on this thread. The runqueue is locked, so
 * the second look at that is left to an interrupt. If we miss one that is being posted at this
 * instant, the next tick finds it.
 */
static void kws_wq_sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
	struct kws_wq_run *run = container_of(notifier, struct kws_wq_run, notifier);

	if (!kws_going_to_sleep())
		return;
	run->asleep = true;
	kws_wq_count_awake(run, -1);
	for (int i = 0; i < ARRAY_SIZE(run->awake_in) && run->awake_in[i]; i++)
		if (READ_ONCE(run->awake_in[i]->posted) & KWS_WQ_ON_KWS)
			irq_work_queue(&run->awake_in[i]->kick);
}

static void kws_wq_sched_in(struct preempt_notifier *notifier, int cpu)
{
	struct kws_wq_run *run = container_of(notifier, struct kws_wq_run, notifier);

	if (run->asleep)
		kws_wq_count_awake(run, 1);
	run->asleep = false;
}

static struct preempt_ops kws_wq_preempt_ops = {
	.sched_in = kws_wq_sched_in,
	.sched_out = kws_wq_sched_out,
};

#endif /* CONFIG_PREEMPT_NOTIFIERS */

/* The caller begins a burst from @tray. */
void kws_wq_awake_begin(struct kws_wq_run *run, struct kws_wq_tray *tray, bool on_kws)
{
	if (on_kws || IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS))
		run->awake_in[0] = tray;
	/* This CPU's tray is served too when the burst ends, which is soon. */
	if (on_kws && tray->cpu != smp_processor_id())
		run->awake_in[1] = this_cpu_ptr(tray->queue->trays);
	kws_wq_count_awake(run, 1);
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_init(&run->notifier, &kws_wq_preempt_ops);
	preempt_notifier_register(&run->notifier);
#endif
}

void kws_wq_awake_end(struct kws_wq_run *run)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	preempt_notifier_unregister(&run->notifier);
#endif
	kws_wq_count_awake(run, -1);
}
