// SPDX-License-Identifier: GPL-2.0
/* Queueing an item: now, after a delay, or after a grace period. */

#include <linux/export.h>
#include <linux/sched/isolation.h>
#include <linux/topology.h>

#include "bucket.h"
#include "data.h"
#include "exports.h"
#include "item.h"
#include "table.h"
#include "tray.h"

/*
 * The tray that the caller submits to: that of its CPU, as a rule. But a task that has migrated
 * would have items in two trays, where the newer could take every permit and wait for the older. So
 * a task stays with a tray until that is empty. A per-CPU queue has permits for each tray.
 */
static __always_inline struct kws_wq_tray *kws_wq_route(struct kws_wq_queue *queue)
{
	unsigned int cpu = smp_processor_id(), last;
	u16 *route;

	if (!in_task() || is_percpu_thread() || !(queue->flags & WQ_UNBOUND))
		return this_cpu_ptr(queue->trays);
	/* An entry is a CPU's number plus one, or 0 if it has never been used. */
	route = &queue->routes[current->pid & queue->route_mask];
	last = READ_ONCE(*route);
	if (unlikely(last != cpu + 1)) {
		if (last && !list_empty(&per_cpu_ptr(queue->trays, last - 1)->items))
			return per_cpu_ptr(queue->trays, last - 1);
		WRITE_ONCE(*route, cpu + 1);
	}
	return this_cpu_ptr(queue->trays);
}

/*
 * Makes an idle item pending, and the caller's to queue. Under the bucket's lock, here and below,
 * except from kws_wq_queue_rcu_work().
 */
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

/* Queues an item that is not running, if the tray's intake is open for the present epoch. */
static __always_inline bool kws_wq_intake_add(struct kws_wq_queue *queue, struct kws_wq_tray *tray,
					      struct work_struct *work)
{
	struct kws_wq_intake *intake = &tray->intake;
	bool open;

	if (READ_ONCE(intake->color) == KWS_WQ_SHUT)
		return false;
	raw_spin_lock(&intake->lock);
	/*
	 * A flusher raises the epoch, and then collects the intake under this lock. If we still
	 * read the old epoch, it will find our item and wait for it. If we read the new one, the
	 * item must not get the intake's old color, and goes through the tray.
	 */
	open = intake->color == kws_wq_color(queue);
	if (open) {
		atomic_long_set(&work->data,
				kws_wq_data_pack(kws_wq_data(work), tray->id, intake->color));
		list_add_tail(&work->entry, &intake->items);
		WRITE_ONCE(intake->count, intake->count + 1);
	}
	raw_spin_unlock(&intake->lock);
	return open;
}

/* Under the tray's lock, after kws_wq_tray_add(). */
static __always_inline void kws_wq_intake_open(struct kws_wq_tray *tray, unsigned int color)
{
	if (!tray->starved && tray->posted != KWS_WQ_ALL_POSTED)
		return;
	raw_spin_lock(&tray->intake.lock);
	WRITE_ONCE(tray->intake.color, color);
	raw_spin_unlock(&tray->intake.lock);
}

/* The caller owns PENDING. */
static __always_inline void kws_wq_enqueue(struct kws_wq_bucket *bucket, struct kws_wq_queue *queue,
					   unsigned int cpu, struct work_struct *work)
{
	struct kws_wq_run *run = kws_wq_find_run(bucket, work, queue);
	struct kws_wq_tray *tray;
	unsigned int color;

	if (WARN_ONCE(!list_empty(&work->entry) || (run && run->again),
		      "kws_wq: the item of %ps is corrupt, or was initialized while pending\n",
		      work->func))
		return;
	tray = cpu < nr_cpu_ids ? per_cpu_ptr(queue->trays, cpu) : kws_wq_route(queue);
	if (!run && kws_wq_intake_add(queue, tray, work))
		return;

	raw_spin_lock(&tray->lock);
	/*
	 * A flusher raises the epoch, and then reads in_flight under this lock. If we still read
	 * the old epoch, it will see our count and wait for the item. Otherwise the flush came
	 * first.
	 */
	color = kws_wq_color(queue);
	WRITE_ONCE(tray->in_flight[color], tray->in_flight[color] + 1);
	WRITE_ONCE(tray->accepted, tray->accepted + 1);
	atomic_long_set(&work->data, kws_wq_data_pack(kws_wq_data(work), tray->id, color));
	/*
	 * If the item is running on this queue, leave it with that runner, which adds it to the
	 * tray afterwards. From the tray, a second runner could start it while it still ran.
	 */
	if (run) {
		run->again = tray;
	} else {
		kws_wq_tray_add(tray, work);
		kws_wq_intake_open(tray, color);
	}
	raw_spin_unlock(&tray->lock);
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

/* Returns the queue if kws serves @wq, and else NULL. */
static __always_inline struct kws_wq_queue *kws_wq_target(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = __kws_wq_find(wq);

	return kws_wq_served(queue) ? queue : NULL;
}

/* Drops the bucket's lock. @queue, unless it is NULL, has just been given an item with @func. */
static __always_inline void kws_wq_unlock(struct kws_wq_bucket *bucket, unsigned long flags,
					  struct kws_wq_queue *queue, work_func_t func)
	__releases(&bucket->lock)
{
	/*
	 * Read this before unlocking. Afterwards the item could run and wake a task that then
	 * drains the queue, and we would warn about a submit that came before that drain.
	 */
	bool draining = queue && unlikely(atomic_read(&queue->drainers));

	raw_spin_unlock(&bucket->lock);
	if (draining)
		kws_wq_check_chained(queue, func);
	local_irq_restore(flags);
}

bool kws_wq_queue_work_on(int cpu, struct workqueue_struct *wq, struct work_struct *work)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	work_func_t func = work->func;
	struct kws_wq_queue *queue;
	unsigned long flags;
	bool queued;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	queue = kws_wq_target(wq);
	if (unlikely(kws_wq_is_barred(bucket, work))) {
		queued = false;
	} else if (!queue) {
		queued = queue_work_on(cpu, wq, work);
	} else {
		queued = kws_wq_claim(work);
		if (likely(queued))
			kws_wq_enqueue(bucket, queue, cpu, work);
	}
	kws_wq_unlock(bucket, flags, queued ? queue : NULL, func);
	return queued;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_work_on);

bool kws_wq_queue_work_node(int node, struct workqueue_struct *wq, struct work_struct *work)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);
	unsigned int cpu = nr_cpu_ids;

	WARN_ONCE(queue && !(queue->flags & WQ_UNBOUND),
		  "kws_wq: %ps is queued on a node of %s, which is per-CPU\n", work->func, queue->name);
	if (node >= 0 && node < MAX_NUMNODES && node_online(node) && node != numa_node_id())
		cpu = cpumask_any_and(cpumask_of_node(node), cpu_online_mask);
	return kws_wq_queue_work_on(cpu < nr_cpu_ids ? cpu : WORK_CPU_UNBOUND, wq, work);
}
EXPORT_SYMBOL_GPL(kws_wq_queue_work_node);

/*
 * Queues an item whose delay or grace period is over, and which has had PENDING set all along.
 * @timer is a delayed item's, or NULL.
 */
static void kws_wq_due(struct workqueue_struct *wq, int cpu, struct work_struct *work,
		       struct timer_list *timer)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	work_func_t func = work->func;
	struct kws_wq_queue *queue;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (timer)
		timer->function = delayed_work_timer_fn;
	queue = kws_wq_target(wq);
	if (WARN_ONCE(!queue, "kws_wq: %ps is due on a queue that was destroyed\n", func))
		kws_wq_release(work);
	else
		kws_wq_enqueue(bucket, queue, cpu, work);
	kws_wq_unlock(bucket, flags, queue, func);
}

/*
 * The timer's function while kws has it armed. At all other times it must be
 * delayed_work_timer_fn(), or the kernel would warn if the item went to one of its queues.
 */
static void kws_wq_timer_due(struct timer_list *timer)
{
	struct delayed_work *dwork = container_of(timer, struct delayed_work, timer);

	kws_wq_due(dwork->wq, dwork->cpu, &dwork->work, timer);
}

/* The caller owns PENDING. */
static void kws_wq_enqueue_after(struct kws_wq_bucket *bucket, struct kws_wq_queue *queue, int cpu,
				 struct delayed_work *dwork, unsigned long delay)
{
	struct timer_list *timer = &dwork->timer;

	WARN_ONCE(timer->function != delayed_work_timer_fn || timer_pending(timer),
		  "kws_wq: the timer of %ps is not an idle delayed item's\n", dwork->work.func);
	if (!delay) {
		kws_wq_enqueue(bucket, queue, cpu, &dwork->work);
		return;
	}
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

bool kws_wq_queue_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *dwork,
				  unsigned long delay)
{
	struct kws_wq_bucket *bucket = kws_wq_bucket(&dwork->work);
	work_func_t func = dwork->work.func;
	struct kws_wq_queue *queue;
	unsigned long flags;
	bool queued;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	queue = kws_wq_target(wq);
	if (kws_wq_is_barred(bucket, &dwork->work)) {
		queued = false;
	} else if (!queue) {
		queued = queue_delayed_work_on(cpu, wq, dwork, delay);
	} else {
		queued = kws_wq_claim(&dwork->work);
		if (queued)
			kws_wq_enqueue_after(bucket, queue, cpu, dwork, delay);
	}
	kws_wq_unlock(bucket, flags, queued && !delay ? queue : NULL, func);
	return queued;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_delayed_work_on);

bool kws_wq_mod_delayed_work_on(int cpu, struct workqueue_struct *wq, struct delayed_work *dwork,
				unsigned long delay)
{
	struct work_struct *work = &dwork->work;
	struct kws_wq_bucket *bucket = kws_wq_bucket(work);
	work_func_t func = work->func;
	struct kws_wq_queue *queue;
	bool pending, owned;
	unsigned long flags;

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
			kws_wq_enqueue_after(bucket, queue, cpu, dwork, delay);
	}
	kws_wq_unlock(bucket, flags, owned && !delay ? queue : NULL, func);
	return pending;
}
EXPORT_SYMBOL_GPL(kws_wq_mod_delayed_work_on);

static void kws_wq_rcu_due(struct rcu_head *rcu)
{
	struct rcu_work *rwork = container_of(rcu, struct rcu_work, rcu);

	kws_wq_due(rwork->wq, WORK_CPU_UNBOUND, &rwork->work, NULL);
}

/* An rcu_work cannot be cancelled, so claiming it needs no bucket lock. */
bool kws_wq_queue_rcu_work(struct workqueue_struct *wq, struct rcu_work *rwork)
{
	if (!kws_wq_served(kws_wq_find(wq)))
		return queue_rcu_work(wq, rwork);
	if (!kws_wq_claim(&rwork->work))
		return false;
	rwork->wq = wq;
	kws_call_rcu_hurry(&rwork->rcu, kws_wq_rcu_due);
	return true;
}
EXPORT_SYMBOL_GPL(kws_wq_queue_rcu_work);
