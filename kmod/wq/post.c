// SPDX-License-Identifier: GPL-2.0
/*
 * Whose thread a runner gets.
 *
 * A runner goes to kws if a worker can start it now. It also waits there while all workers compute
 * and the queue has a thread for this tray already: more threads would only take turns on the CPUs,
 * and make other tasks late. Otherwise it goes to the overflow, whose threads the kernel makes,
 * moves and rescues as it does for any workqueue.
 *
 * That choice is a guess. It is made again when a callback goes to sleep, and at each tick of the
 * pool's watchdog.
 */

#include <kws/internal.h>

#include "post.h"
#include "table.h"

/* A runner may have been posted just before a tick, so only the second tick shows a stall. */
#define KWS_WQ_STALLED_TICKS	2

void kws_wq_wake(struct kws_wq_queue *queue)
{
	struct kws_wq_sleeper *sleeper;
	unsigned long flags;

	if (list_empty(&queue->sleepers))
		return;
	raw_spin_lock_irqsave(&queue->lock, flags);
	list_for_each_entry(sleeper, &queue->sleepers, node)
		wake_up_process(sleeper->task);
	raw_spin_unlock_irqrestore(&queue->lock, flags);
}

void kws_wq_sleeper_add(struct kws_wq_queue *queue, struct kws_wq_sleeper *sleeper)
{
	might_sleep();
	sleeper->task = current;
	raw_spin_lock_irq(&queue->lock);
	list_add(&sleeper->node, &queue->sleepers);
	raw_spin_unlock_irq(&queue->lock);
}

void kws_wq_sleeper_remove(struct kws_wq_queue *queue, struct kws_wq_sleeper *sleeper)
{
	__set_current_state(TASK_RUNNING);
	raw_spin_lock_irq(&queue->lock);
	list_del(&sleeper->node);
	raw_spin_unlock_irq(&queue->lock);
}

/*
 * If the tray is on the list, a tick has yet to take it off and then to take its lock, and will see
 * what the caller has posted.
 */
static void kws_wq_watch(struct kws_wq_tray *tray)
{
	struct kws_wq_class *class = tray->queue->class;

	if (likely(!list_empty(&tray->watch_node)))
		return;
	raw_spin_lock(&class->lock);
	list_add_tail(&tray->watch_node, &class->watched);
	raw_spin_unlock(&class->lock);
}

/* Posts a runner on kws. The tray has room for one. */
void kws_wq_post(struct kws_wq_tray *tray)
{
	struct kws_wq_queue *queue = tray->queue;
	unsigned int index = ffz(tray->posted);
	struct kws_work *work = &tray->runners[index].work;

	lockdep_assert_held(&tray->lock);
	if (!tray->posted)
		tray->ticks = 0;
	WRITE_ONCE(tray->posted, tray->posted | BIT(index));
	WRITE_ONCE(tray->nr_runners, tray->nr_runners + 1);
	kws_wq_watch(tray);
	/*
	 * This runner's previous burst may be asleep in a callback. kws never runs an item twice at
	 * once, and would hold the new burst back until that returned. So make it a new item.
	 */
	kws_work_init(work, queue->run);
	if (tray->cpu == smp_processor_id())
		kws_submit(queue->class->pool, work);
	else
		kws_submit_on(queue->class->pool, tray->cpu, work);
}

/* Takes back the runners that are posted on kws, but for any that a worker is about to start. */
void kws_wq_recall(struct kws_wq_tray *tray)
{
	for (int i = 0; i < KWS_WQ_POSTED_RUNNERS; i++) {
		if ((tray->posted & BIT(i)) && kws_cancel(&tray->runners[i].work)) {
			WRITE_ONCE(tray->posted, tray->posted & ~BIT(i));
			WRITE_ONCE(tray->nr_runners, tray->nr_runners - 1);
		}
	}
}

/* Posts a runner on the overflow, in the place of those on kws. Without memory it does nothing. */
static void kws_wq_overflow(struct kws_wq_tray *tray)
{
	struct kws_wq_overflow *overflow = tray->overflow;

	if (unlikely(!overflow)) {
		kws_wq_call_keeper(tray->queue);
		return;
	}
	kws_wq_recall(tray);
	if (tray->posted)
		return;
	WRITE_ONCE(tray->posted, KWS_WQ_ON_OVERFLOW);
	WRITE_ONCE(tray->nr_runners, tray->nr_runners + 1);
	WRITE_ONCE(tray->overflows, tray->overflows + 1);
	WRITE_ONCE(tray->overflow, NULL);
	tray->sent = overflow;
	queue_work_on(tray->cpu, tray->queue->overflow, &overflow->work);
}

static bool kws_wq_stays_on_kws(struct kws_wq_tray *tray)
{
	enum kws_outlook outlook = kws_pool_outlook(tray->queue->class->pool, tray->cpu);

	return outlook == KWS_STARTS_NOW ||
	       (outlook == KWS_ALL_COMPUTE && atomic_read(&tray->awake));
}

/* If an item may start, sees to it that a runner is posted, and in the right place. */
void kws_wq_attend(struct kws_wq_tray *tray)
{
	lockdep_assert_held(&tray->lock);
	if (!kws_wq_ready(tray) || (tray->posted & KWS_WQ_ON_OVERFLOW))
		return;
	if (!kws_wq_stays_on_kws(tray))
		kws_wq_overflow(tray);
	if (!tray->posted)
		kws_wq_post(tray);
}

void kws_wq_kick(struct irq_work *kick)
{
	struct kws_wq_tray *tray = container_of(kick, struct kws_wq_tray, kick);

	raw_spin_lock(&tray->lock);
	kws_wq_attend(tray);
	raw_spin_unlock(&tray->lock);
}

/*
 * Whether the tray has waited too long. If the queue has no thread for it, the worker that was to
 * come has gone to another queue's runner, or cannot get its CPU. If it has, the callbacks compute
 * for long, and may be polling for the next item.
 */
static bool kws_wq_stalled(struct kws_wq_tray *tray)
{
	if (!tray->ticks)
		tray->stalled_at = jiffies;
	tray->ticks = min(tray->ticks + 1, KWS_WQ_STALLED_TICKS);
	return tray->ticks == KWS_WQ_STALLED_TICKS &&
	       (!atomic_read(&tray->awake) ||
		jiffies - tray->stalled_at >= msecs_to_jiffies(KWS_WQ_STALL_MS));
}

static void kws_wq_tick_tray(struct kws_wq_tray *tray)
{
	bool last;

	raw_spin_lock(&tray->lock);
	if (!kws_wq_ready(tray) || (tray->posted & KWS_WQ_ON_OVERFLOW))
		kws_wq_recall(tray);
	else if (kws_wq_stalled(tray))
		kws_wq_overflow(tray);
	else
		kws_wq_attend(tray);
	if (tray->posted & KWS_WQ_ON_KWS)
		kws_wq_watch(tray);
	last = !tray->nr_runners;
	raw_spin_unlock(&tray->lock);
	if (last)
		kws_wq_wake(tray->queue);
}

/* The tick of a class's pool, in hardirq context. */
void kws_wq_tick(void *data)
{
	struct kws_wq_class *class = data;
	struct kws_wq_tray *tray;
	LIST_HEAD(trays);

	raw_spin_lock(&class->lock);
	list_splice_init(&class->watched, &trays);
	while ((tray = list_first_entry_or_null(&trays, struct kws_wq_tray, watch_node))) {
		list_del_init(&tray->watch_node);
		raw_spin_unlock(&class->lock);
		kws_wq_tick_tray(tray);
		raw_spin_lock(&class->lock);
	}
	raw_spin_unlock(&class->lock);
}
