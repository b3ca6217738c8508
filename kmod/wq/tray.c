// SPDX-License-Identifier: GPL-2.0
/*
 * Posting runners, within max_active.
 *
 * A permit is taken when a runner is posted and given back when its burst ends, so the gate is
 * written twice for a burst, however many items that has.
 */

#include "tray.h"

static void kws_wq_gate_init(struct kws_wq_gate *gate)
{
	raw_spin_lock_init(&gate->lock);
	INIT_LIST_HEAD(&gate->starved);
}

/* Interrupts may be on. The memory is zeroed. */
void kws_wq_tray_init(struct kws_wq_queue *queue, int cpu)
{
	struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

	raw_spin_lock_init(&tray->lock);
	INIT_LIST_HEAD(&tray->items);
	raw_spin_lock_init(&tray->intake.lock);
	INIT_LIST_HEAD(&tray->intake.items);
	tray->intake.color = KWS_WQ_SHUT;
	tray->queue = queue;
	tray->cpu = cpu;
	tray->id = queue->id * nr_cpu_ids + cpu;
	tray->gate = queue->flags & WQ_UNBOUND ? &queue->gate : &tray->own_gate;
	kws_wq_gate_init(tray->gate);
	for (int i = 0; i < KWS_WQ_POSTED_RUNNERS; i++)
		tray->runners[i].tray = tray;
}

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

/* The caller has a permit for the runner. */
static void kws_wq_tray_post(struct kws_wq_tray *tray)
{
	struct kws_wq_queue *queue = tray->queue;
	unsigned int index = ffz(tray->posted);
	struct kws_work *work = &tray->runners[index].work;

	lockdep_assert_held(&tray->lock);
	WRITE_ONCE(tray->posted, tray->posted | BIT(index));
	/*
	 * This runner's previous burst may be asleep in a callback. kws never runs an item twice at
	 * once, and would hold the new burst back until that returned. So make it a new item.
	 */
	kws_work_init(work, queue->run);
	if (tray->cpu == smp_processor_id())
		kws_submit(queue->pool, work);
	else
		kws_submit_on(queue->pool, tray->cpu, work);

	/*
	 * If the rescue timer is pending, kws_wq_rescue_tick() has yet to take this tray's lock,
	 * and will then see this runner and arm the timer again. Otherwise we arm it.
	 */
	if (!timer_pending(&queue->timer))
		timer_reduce(&queue->timer, jiffies + msecs_to_jiffies(KWS_WQ_RESCUE_MS));
}

/* Under the tray's lock. Posts one more runner, or has the tray wait for a permit. */
void kws_wq_tray_kick(struct kws_wq_tray *tray)
{
	struct kws_wq_gate *gate = tray->gate;

	raw_spin_lock(&gate->lock);
	WRITE_ONCE(gate->writes, gate->writes + 1);
	if (gate->permits < gate->max_active) {
		WRITE_ONCE(gate->permits, gate->permits + 1);
	} else {
		WRITE_ONCE(tray->starved, true);
		list_add_tail(&tray->starved_node, &gate->starved);
	}
	raw_spin_unlock(&gate->lock);
	if (!tray->starved)
		kws_wq_tray_post(tray);
}

/* Offers a permit to a tray that has left its gate's list. Returns true if it took it. */
static bool kws_wq_tray_feed(struct kws_wq_tray *tray)
{
	bool taken;

	raw_spin_lock(&tray->lock);
	WRITE_ONCE(tray->starved, false);
	kws_wq_tray_collect(tray);
	taken = kws_wq_tray_ready(tray);
	if (taken)
		kws_wq_tray_post(tray);
	raw_spin_unlock(&tray->lock);
	return taken;
}

/*
 * Called with the gate's lock, which it drops. The caller's permit goes to the tray that has waited
 * longest, so that a busy tray cannot take it first, or else back to the gate.
 */
static void kws_wq_gate_pass(struct kws_wq_gate *gate, struct kws_wq_queue *queue)
	__releases(&gate->lock)
{
	struct kws_wq_tray *next;
	bool last;

	while (gate->permits <= gate->max_active && !list_empty(&gate->starved)) {
		next = list_first_entry(&gate->starved, struct kws_wq_tray, starved_node);
		list_del(&next->starved_node);
		raw_spin_unlock(&gate->lock);
		if (kws_wq_tray_feed(next))
			return;
		raw_spin_lock(&gate->lock);
	}
	WRITE_ONCE(gate->permits, gate->permits - 1);
	last = !gate->permits;
	raw_spin_unlock(&gate->lock);
	if (last)
		kws_wq_wake(queue);
}

/*
 * Gives back the permit of a burst from @tray. If that was the last, destroy_workqueue() may go
 * ahead on another CPU. RCU then keeps the queue's memory only until the caller enables interrupts.
 */
void kws_wq_gate_put(struct kws_wq_tray *tray)
{
	struct kws_wq_gate *gate = tray->gate;

	raw_spin_lock(&gate->lock);
	WRITE_ONCE(gate->writes, gate->writes + 1);
	kws_wq_gate_pass(gate, tray->queue);
}

/*
 * Interrupts are on, here and below. The trays of an unbound queue have one gate, which these loops
 * visit once for each CPU. That does no harm.
 */
void kws_wq_set_limits(struct kws_wq_queue *queue, unsigned int max_active)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_gate *gate = per_cpu_ptr(queue->trays, cpu)->gate;

		raw_spin_lock_irq(&gate->lock);
		WRITE_ONCE(gate->max_active, max_active);
		while (gate->permits < gate->max_active && !list_empty(&gate->starved)) {
			WRITE_ONCE(gate->permits, gate->permits + 1);
			kws_wq_gate_pass(gate, queue);
			raw_spin_lock(&gate->lock);
		}
		raw_spin_unlock_irq(&gate->lock);
	}
}

/*
 * When the kernel freezes a workqueue, the first max_active items still run, and a task that has
 * yet to freeze may be waiting for one of them. So with @grace each tray may still start those.
 * Without it, no further item starts.
 */
void kws_wq_trays_freeze(struct kws_wq_queue *queue, bool grace)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);
		unsigned int active = 0;

		raw_spin_lock_irq(&tray->lock);
		kws_wq_tray_collect(tray);
		for (int color = 0; grace && color < KWS_WQ_COLORS; color++)
			active += tray->in_flight[color];
		active = min(active, kws_wq_max_active(queue));
		tray->quota = active - min(active, tray->running);
		tray->freezing = true;
		raw_spin_unlock_irq(&tray->lock);
	}
}

void kws_wq_trays_thaw(struct kws_wq_queue *queue)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

		raw_spin_lock_irq(&tray->lock);
		tray->freezing = false;
		kws_wq_tray_attend(tray);
		raw_spin_unlock_irq(&tray->lock);
	}
}

bool kws_wq_no_runners(struct kws_wq_queue *queue)
{
	unsigned int permits = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		struct kws_wq_gate *gate = per_cpu_ptr(queue->trays, cpu)->gate;

		raw_spin_lock_irq(&gate->lock);
		permits |= gate->permits;
		raw_spin_unlock_irq(&gate->lock);
	}
	return !permits;
}
