// SPDX-License-Identifier: GPL-2.0
/* Queueing an item: now, after a delay, or after a grace period. */

#include <linux/export.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>

#include "bucket.h"
#include "data.h"
#include "exports.h"
#include "item.h"
#include "owner.h"
#include "table.h"
#include "tray.h"

/* Makes an idle item pending, and the caller's to queue. Under its bucket's lock, as all below. */
static __always_inline bool kws_wq_claim(struct work_struct *work)
{
	/* Fully ordered, also when it fails. Pairs with kws_wq_start() and with the kernel's. */
	if (test_and_set_bit(WORK_STRUCT_PENDING_BIT, work_data_bits(work)))
		return false;
	if (likely(!kws_wq_data_disabled(kws_wq_data(work))))
		return true;
	kws_wq_release(work);
	return false;
}

/*
 * The caller owns PENDING. Returns the item's tray if that is closed, for kws_wq_unlock() to move
 * the item on, and else NULL.
 */
static __always_inline struct kws_wq_tray *kws_wq_enqueue(struct kws_wq_bucket *bucket,
							  struct kws_wq_queue *queue,
							  unsigned int cpu, struct work_struct *work)
{
	struct kws_wq_run *run = kws_wq_find_run(bucket, work, queue);
	struct kws_route *route = NULL;
	struct kws_wq_tray *tray;
	unsigned int color, todo;
	bool closed;

	if (WARN_ONCE(!list_empty(&work->entry) || (run && run->again),
		      "kws_wq: the item of %ps is corrupt, or was initialized while pending\n",
		      work->func))
		return NULL;
	kws_wq_note_use(queue);
	if (unlikely(atomic_read(&queue->diverted)) && !run) {
		kws_wq_to_kernel(queue->real, cpu, work);
		return NULL;
	}
	if (cpu >= nr_cpu_ids) {
		cpu = smp_processor_id();
		/* A per-CPU queue has places for each tray, and so needs no order among them. */
		if ((queue->flags & WQ_UNBOUND) && kws_route_needed()) {
			route = kws_route_find(queue->routes, cpu);
			cpu = kws_route_cpu(queue->routes, route);
		}
	}
	tray = per_cpu_ptr(queue->trays, cpu);

	raw_spin_lock(&tray->lock);
	/*
	 * A flusher raises the epoch, and then reads in_flight under this lock. If we still read
	 * the old epoch, it will see our count and wait for the item. Otherwise the flush came
	 * first.
	 */
	color = kws_wq_color(queue);
	atomic_long_set(&work->data, kws_wq_data_pack(kws_wq_data(work), tray->id, color));
	todo = kws_wq_tray_admit(tray, color);
	/* A runner would take the item next, find it running and park it. Spare that wake-up. */
	if (run && list_empty(&tray->items) && kws_wq_ready(tray)) {
		kws_wq_tray_count_taken(tray, 1);
		run->again = tray;
	} else {
		list_add_tail(&work->entry, &tray->items);
		if (!tray->starved)
			kws_wq_offer(tray);
	}
	if (route)
		WRITE_ONCE(route->ticket, tray->started + tray->load - tray->taken);
	closed = tray->state == KWS_WQ_CLOSED;
	kws_wq_unlock_tray(tray, todo);
	return closed ? tray : NULL;
}

/*
 * Only a queue's own callbacks may add to it while it drains. The kernel drops any other item; kws
 * warns, and runs it. We cannot tell which queue a kernel worker is serving, so it is never blamed.
 */
static noinline void kws_wq_check_chained(struct kws_wq_queue *queue, work_func_t func)
{
	struct kws_wq_run *run = kws_wq_current_run();

	WARN_ONCE(run ? run->queue != queue : !current_work(),
		  "kws_wq: %ps is queued from outside on %s, which is draining\n", func, queue->name);
}

/* Returns the queue if it is movable, and else NULL. */
static __always_inline struct kws_wq_queue *kws_wq_target(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_entry(wq);

	return kws_wq_movable(queue) ? queue : NULL;
}

/*
 * Drops the bucket's lock. @queue, unless it is NULL, has just been given an item with @func, and
 * @closed is what kws_wq_enqueue() has returned.
 */
static __always_inline void kws_wq_unlock(struct kws_wq_bucket *bucket, unsigned long flags,
					  struct kws_wq_queue *queue, work_func_t func,
					  struct kws_wq_tray *closed)
	__releases(&bucket->lock)
{
	/*
	 * Read this before unlocking. Afterwards the item could run and wake a task that then
	 * drains the queue, and we would warn about a submit that came before that drain. An item
	 * that has gone to the real queue may have run already, so the kernel is left to judge it.
	 */
	bool draining = queue && unlikely(atomic_read(&queue->drainers)) &&
			!atomic_read(&queue->diverted);

	raw_spin_unlock(&bucket->lock);
	if (draining)
		kws_wq_check_chained(queue, func);
	if (unlikely(closed))
		kws_wq_help_move(closed);
	local_irq_restore(flags);
}

bool kws_wq_queue_work_on(int cpu, struct workqueue_struct *wq, struct work_struct *work)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct kws_wq_tray *closed = NULL;
	work_func_t func = work->func;
	struct kws_wq_queue *queue;
	unsigned long flags;
	bool queued;

	if (!kws_wq_may_have(work))
		return queue_work_on(cpu, wq, work);
	raw_spin_lock_irqsave(&bucket->lock, flags);
	queue = kws_wq_target(wq);
	if (unlikely(kws_wq_is_barred(bucket, work))) {
		queued = false;
	} else if (!queue) {
		queued = queue_work_on(cpu, wq, work);
	} else {
		queued = kws_wq_claim(work);
		if (likely(queued))
			closed = kws_wq_enqueue(bucket, queue, cpu, work);
	}
	kws_wq_unlock(bucket, flags, queued ? queue : NULL, func, closed);
	return queued;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_work_on);

bool kws_wq_queue_work_node(int node, struct workqueue_struct *wq, struct work_struct *work)
{
	unsigned int cpu = nr_cpu_ids;
	struct kws_wq_queue *queue;

	if (!kws_wq_may_have(work))
		return queue_work_node(node, wq, work);
	queue = kws_wq_find(wq);
	WARN_ONCE(queue && !(queue->flags & WQ_UNBOUND),
		  "kws_wq: %ps is queued on a node of %s, which is per-CPU\n", work->func, queue->name);
	if (node >= 0 && node < MAX_NUMNODES && node_online(node) && node != numa_node_id())
		cpu = cpumask_any_and(cpumask_of_node(node), cpu_online_mask);
	return kws_wq_queue_work_on(cpu < nr_cpu_ids ? cpu : WORK_CPU_UNBOUND, wq, work);
}
EXPORT_SYMBOL_GPL(kws_wq_queue_work_node);

/*
 * Queues an item whose delay or grace period is over, and which has had PENDING set all along.
 * @dwork is the delayed item, or NULL.
 */
static void kws_wq_due(struct workqueue_struct *wq, int cpu, struct work_struct *work,
		       struct delayed_work *dwork)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	struct kws_wq_tray *closed = NULL;
	work_func_t func = work->func;
	struct kws_wq_queue *queue;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (dwork)
		kws_wq_disarm(bucket, dwork);
	queue = kws_wq_entry(wq);
	if (WARN_ONCE(!queue, "kws_wq: %ps is due on a queue that was destroyed\n", func))
		kws_wq_release(work);
	else if (kws_wq_movable(queue))
		closed = kws_wq_enqueue(bucket, queue, cpu, work);
	else
		kws_wq_to_kernel(wq, cpu, work);
	kws_wq_unlock(bucket, flags, queue, func, closed);
}

/*
 * The timer's function while kws has it armed. At all other times it must be
 * delayed_work_timer_fn(), or the kernel would warn if the item went to one of its queues.
 */
static void kws_wq_timer_due(struct timer_list *timer)
{
	struct delayed_work *dwork = container_of(timer, struct delayed_work, timer);

	kws_wq_due(dwork->wq, dwork->cpu, &dwork->work, dwork);
}

/*
 * The timer calls kws whoever serves the queue now, so that the item goes to whoever does then.
 *
 * Unconverted code that cancelled the item and armed it again would get a warning for that
 * function. So if such code may come, the item is remembered.
 */
static void kws_wq_arm(struct kws_wq_bucket *bucket, struct kws_wq_queue *queue, int cpu,
		       struct delayed_work *dwork, unsigned long delay)
{
	struct timer_list *timer = &dwork->timer;

	if (queue->linkable)
		kws_wq_note_armed(bucket, dwork);
	dwork->wq = queue->real;
	dwork->cpu = cpu;
	timer->function = kws_wq_timer_due;
	timer->expires = jiffies + delay;
	if (housekeeping_enabled(HK_TYPE_TIMER))
		add_timer_on(timer, housekeeping_any_cpu(HK_TYPE_TIMER));
	else if (cpu != WORK_CPU_UNBOUND && cpu_online(cpu))
		add_timer_on(timer, cpu);
	else
		kws_add_timer_global(timer);
}

/* As kws_wq_enqueue(). */
static struct kws_wq_tray *kws_wq_enqueue_after(struct kws_wq_bucket *bucket,
						struct kws_wq_queue *queue, int cpu,
						struct delayed_work *dwork, unsigned long delay)
{
	WARN_ONCE(dwork->timer.function != delayed_work_timer_fn || timer_pending(&dwork->timer),
		  "kws_wq: the timer of %ps is not an idle delayed item's\n", dwork->work.func);
	if (!delay)
		return kws_wq_enqueue(bucket, queue, cpu, &dwork->work);
	kws_wq_arm(bucket, queue, cpu, dwork, delay);
	return NULL;
}

bool kws_wq_queue_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *dwork,
				  unsigned long delay)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(&dwork->work);
	work_func_t func = dwork->work.func;
	struct kws_wq_tray *closed = NULL;
	struct kws_wq_queue *queue;
	unsigned long flags;
	bool queued;

	if (!kws_wq_may_have(&dwork->work))
		return queue_delayed_work_on(cpu, wq, dwork, delay);
	raw_spin_lock_irqsave(&bucket->lock, flags);
	queue = kws_wq_target(wq);
	if (kws_wq_is_barred(bucket, &dwork->work)) {
		queued = false;
	} else if (!queue) {
		queued = queue_delayed_work_on(cpu, wq, dwork, delay);
	} else {
		queued = kws_wq_claim(&dwork->work);
		if (queued)
			closed = kws_wq_enqueue_after(bucket, queue, cpu, dwork, delay);
	}
	kws_wq_unlock(bucket, flags, queued && !delay ? queue : NULL, func, closed);
	return queued;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_delayed_work_on);

bool kws_wq_mod_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *dwork,
				unsigned long delay)
{
	struct work_struct *work = &dwork->work;
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	work_func_t func = work->func;
	struct kws_wq_tray *closed = NULL;
	struct kws_wq_queue *queue;
	bool pending, owned;
	unsigned long flags;

	if (!kws_wq_may_have(work))
		return mod_delayed_work_on(cpu, wq, dwork, delay);
	pending = kws_wq_lock_withdraw(bucket, work, &dwork->timer, &flags);
	owned = pending;
	queue = kws_wq_target(wq);
	if (kws_wq_is_barred(bucket, work)) {
		/*
		 * A cancel is under way. Before disable_work(), the kernel returned true for that.
		 */
		pending = !KWS_HAVE_DISABLE_WORK;
	} else if (!queue) {
		if (owned)
			kws_wq_release(work);
		pending |= mod_delayed_work_on(cpu, wq, dwork, delay);
	} else {
		if (!owned) {
			pending = cancel_delayed_work(dwork);
			owned = kws_wq_claim(work);
		}
		if (owned)
			closed = kws_wq_enqueue_after(bucket, queue, cpu, dwork, delay);
	}
	kws_wq_unlock(bucket, flags, owned && !delay ? queue : NULL, func, closed);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_wq_mod_delayed_work_on);

static void kws_wq_rcu_due(struct rcu_head *rcu)
{
	struct rcu_work *rwork = container_of(rcu, struct rcu_work, rcu);

	kws_wq_due(rwork->wq, WORK_CPU_UNBOUND, &rwork->work, NULL);
}

bool kws_wq_queue_rcu_work(struct workqueue_struct *wq, struct rcu_work *rwork)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(&rwork->work);
	unsigned long flags;
	bool queued;

	if (!kws_wq_may_have(&rwork->work))
		return queue_rcu_work(wq, rwork);
	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (!kws_wq_target(wq)) {
		queued = queue_rcu_work(wq, rwork);
	} else {
		queued = kws_wq_claim(&rwork->work);
		if (queued) {
			rwork->wq = wq;
			kws_call_rcu_hurry(&rwork->rcu, kws_wq_rcu_due);
		}
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return queued;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_rcu_work);
