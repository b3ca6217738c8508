// SPDX-License-Identifier: GPL-2.0
/* Setting up kws's side of a queue, and taking it down. */

#include <linux/slab.h>

#include "queue.h"
#include "runner.h"
#include "table.h"
#include "tray.h"

/* For queue->routes. */
static bool kws_wq_item_waits(void *data, unsigned int cpu, u32 ticket)
{
	struct kws_wq_tray *tray = per_cpu_ptr(((struct kws_wq_queue *)data)->trays, cpu);

	return (s32)(ticket - READ_ONCE(tray->started)) > 0 &&
	       READ_ONCE(tray->load) > READ_ONCE(tray->taken);
}

/* The memory is zeroed. */
static void kws_wq_tray_init(struct kws_wq_tray *tray, struct kws_wq_queue *queue, int cpu)
{
	raw_spin_lock_init(&tray->lock);
	INIT_LIST_HEAD(&tray->items);
	INIT_LIST_HEAD(&tray->watch_node);
	tray->kick = IRQ_WORK_INIT_HARD(kws_wq_kick);
	tray->queue = queue;
	tray->cpu = cpu;
	tray->id = queue->id * nr_cpu_ids + cpu;
	tray->gate = queue->flags & WQ_UNBOUND ? &queue->gate : &tray->own_gate;
	raw_spin_lock_init(&tray->gate->lock);
	INIT_LIST_HEAD(&tray->gate->starved);
	for (int i = 0; i < KWS_WQ_POSTED_RUNNERS; i++)
		tray->runners[i].tray = tray;
}

/* Makes the queue movable. After a failure too, kws_wq_free() undoes it. */
int kws_wq_make_trays(struct kws_wq_queue *queue, int max_active)
{
	unsigned int inherited = queue->flags & (WQ_HIGHPRI | WQ_MEM_RECLAIM | __WQ_LEGACY);
	struct kws_wq_tray *tray;
	int cpu;

	queue->trays = alloc_percpu(struct kws_wq_tray);
	if (!queue->trays)
		return -ENOMEM;
	kws_wq_for_each_tray(tray, cpu, queue)
		kws_wq_tray_init(tray, queue, cpu);
	queue->run = kws_wq_runner_run;
	raw_spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->sleepers);
	INIT_DELAYED_WORK(&queue->keeper, kws_wq_keep);
	timer_setup(&queue->timer, kws_wq_hold_tick, 0);
	/* The real queue's lockdep map is out of reach. */
	lockdep_register_key(&queue->key);
	lockdep_init_map(&queue->map, queue->name, &queue->key, 0);
	kws_wq_set_max(queue, max_active ?: WQ_DFL_ACTIVE);

	kws_wq_for_each_tray(tray, cpu, queue)
		if (!kws_wq_overflow_stock(tray, GFP_KERNEL))
			return -ENOMEM;
	queue->routes = kws_routes_alloc(kws_wq_item_waits, queue);
	if (!queue->routes)
		return -ENOMEM;
	queue->overflow = alloc_workqueue("%s", WQ_UNBOUND | inherited, WQ_UNBOUND_MAX_ACTIVE,
					  queue->name);
	return queue->overflow ? 0 : -ENOMEM;
}

static bool kws_wq_no_runners(struct kws_wq_queue *queue)
{
	unsigned int runners = 0;
	struct kws_wq_tray *tray;
	int cpu;

	kws_wq_for_each_tray(tray, cpu, queue) {
		raw_spin_lock_irq(&tray->lock);
		runners |= tray->nr_runners;
		raw_spin_unlock_irq(&tray->lock);
	}
	return !runners;
}

/* The items of these runners are gone, and no thread may be left to start them. */
static void kws_wq_recall_all(struct kws_wq_tray *tray)
{
	struct kws_wq_overflow *recalled = NULL;

	raw_spin_lock_irq(&tray->lock);
	kws_wq_recall(tray);
	if ((tray->posted & KWS_WQ_ON_OVERFLOW) && cancel_work(&tray->sent->work)) {
		WRITE_ONCE(tray->posted, tray->posted & ~KWS_WQ_ON_OVERFLOW);
		WRITE_ONCE(tray->nr_runners, tray->nr_runners - 1);
		recalled = tray->sent;
	}
	raw_spin_unlock_irq(&tray->lock);
	kfree(recalled);
}

/*
 * The queue has no item, and will get none. Afterwards nothing of ours touches the real queue,
 * provided that the queue is out of the table.
 */
void kws_wq_quiesce(struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	int cpu;

	if (!queue->trays)
		return;
	kws_wq_for_each_tray(tray, cpu, queue)
		kws_wq_recall_all(tray);
	kws_wq_wait(queue, kws_wq_no_runners(queue));
	/* The keeper may start the timer. */
	cancel_delayed_work_sync(&queue->keeper);
	timer_delete_sync(&queue->timer);
}

static void kws_wq_release_memory(struct rcu_head *rcu)
{
	struct kws_wq_queue *queue = container_of(rcu, struct kws_wq_queue, rcu);

	kvfree(queue->routes);
	free_percpu(queue->trays);
	kfree(queue);
}

static void kws_wq_tray_exit(struct kws_wq_tray *tray)
{
	struct kws_wq_class *class = tray->queue->class;

	raw_spin_lock_irq(&class->lock);
	list_del_init(&tray->watch_node);
	raw_spin_unlock_irq(&class->lock);
	/* On a machine without a self-interrupt that takes a grace period, busy or not. */
	if (irq_work_is_busy(&tray->kick))
		irq_work_sync(&tray->kick);
	kfree(tray->overflow);
}

/* The queue is out of the table, and has no item. This does not touch the real queue. */
void kws_wq_free(struct kws_wq_queue *queue)
{
	struct kws_wq_tray *tray;
	int cpu;

	kws_wq_quiesce(queue);
	if (queue->overflow)
		destroy_workqueue(queue->overflow);
	if (queue->trays) {
		kws_wq_for_each_tray(tray, cpu, queue)
			kws_wq_tray_exit(tray);
		lockdep_unregister_key(&queue->key);
	}
	call_rcu(&queue->rcu, kws_wq_release_memory);
}

/*
 * The queues that are left were leaked, or destroyed by unconverted code. So the real queue may be
 * gone.
 */
void kws_wq_queues_exit(void)
{
	struct kws_wq_queue *queue;
	unsigned long id;

	xa_for_each(&kws_wq_by_id, id, queue) {
		if (kws_wq_movable(queue)) {
			pr_warn("kws_wq: converted code never destroyed queue %s\n", queue->name);
			kws_wq_flush_chains(queue, false);
		}
		kws_wq_free(kws_wq_take_entry(queue->real));
	}
	xa_destroy(&kws_wq_by_id);
}
