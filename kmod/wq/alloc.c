// SPDX-License-Identifier: GPL-2.0
/* A queue's life, the choice of who serves it, and the pools that queues share. */

#include <linux/device.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "exports.h"
#include "queue.h"
#include "runner.h"
#include "table.h"
#include "tray.h"

/* By kws_wq_class(). Queues that compute have pools of their own, and so hold no other queue up. */
static const char *const kws_wq_pool_names[] = {
	"wq", "wq_highpri", "wq_intensive", "wq_highpri_intensive",
};

static struct kws_pool *kws_wq_pools[ARRAY_SIZE(kws_wq_pool_names)] __ro_after_init;

static unsigned int kws_wq_class(unsigned int flags)
{
	return !!(flags & WQ_HIGHPRI) + 2 * !!(flags & WQ_CPU_INTENSIVE);
}

struct kws_pool *kws_wq_pool(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	return queue ? queue->pool : kws_wq_pools[0];
}
EXPORT_SYMBOL_GPL(kws_wq_pool);

/* Why the kernel serves such a queue, or NULL. */
static const char *kws_wq_reason(unsigned int flags, int max_active, bool unpin)
{
	if (flags & KWS_WQ_BH)
		return "bh";
	if (flags & __WQ_ORDERED)
		return "ordered";
	/* The kernel turns a negative number into 1. */
	if (max_active == 1 || max_active < 0)
		return "max_active_1";
	return (flags & WQ_UNBOUND) || unpin ? NULL : "per_cpu";
}

static unsigned int kws_wq_clamp(unsigned int flags, int max_active)
{
	return clamp_t(int, max_active, 1, flags & WQ_UNBOUND ? WQ_UNBOUND_MAX_ACTIVE : WQ_MAX_ACTIVE);
}

static void kws_wq_release_memory(struct rcu_head *rcu)
{
	struct kws_wq_queue *queue = container_of(rcu, struct kws_wq_queue, rcu);

	free_percpu(queue->trays);
	kvfree(queue);
}

/* The queue is out of the table. */
static void kws_wq_free(struct kws_wq_queue *queue)
{
	if (kws_wq_served(queue))
		lockdep_unregister_key(&queue->key);
	call_rcu(&queue->rcu, kws_wq_release_memory);
}

/* Sets up kws's side. */
static int kws_wq_serve(struct kws_wq_queue *queue, int max_active)
{
	int cpu;

	queue->trays = alloc_percpu(struct kws_wq_tray);
	if (!queue->trays)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		kws_wq_tray_init(queue, cpu);
	queue->run = kws_wq_runner_run;
	raw_spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->sleepers);
	timer_setup(&queue->timer, kws_wq_rescue_tick, 0);
	/*
	 * A lockdep map of our own. A rescue runs callbacks while it holds the real queue's map, so
	 * taking that again would look like a deadlock.
	 */
	lockdep_register_key(&queue->key);
	lockdep_init_map(&queue->map, queue->name, &queue->key, 0);
	kws_wq_set_limits(queue, kws_wq_clamp(queue->flags, max_active ?: WQ_DFL_ACTIVE));
	return 0;
}

static __printf(5, 0) struct workqueue_struct *
kws_wq_valloc(unsigned int flags, int max_active, struct lockdep_map *map, bool unpin,
	      const char *fmt, va_list args)
{
	const char *reason = kws_wq_reason(flags, max_active, unpin);
	unsigned int routes = reason ? 0 : roundup_pow_of_two(KWS_WQ_ROUTE_SLOTS * nr_cpu_ids);
	struct kws_wq_queue *queue = kvzalloc(struct_size(queue, routes, routes), GFP_KERNEL);

	if (!queue)
		return NULL;
	vsnprintf(queue->name, sizeof(queue->name), fmt, args);
	queue->flags = flags;
	queue->note = reason ?: kws_wq_pool_names[kws_wq_class(flags)];
	queue->route_mask = routes - 1;
	queue->pool = kws_wq_pools[kws_wq_class(flags)];
	if (kws_wq_table_reserve(queue))
		goto free;
	if (!reason && kws_wq_serve(queue, max_active))
		goto unreserve;
	queue->real = map ? kws_alloc_workqueue_map(queue->name, flags, max_active, map) :
			    alloc_workqueue("%s", flags, max_active, queue->name);
	if (!queue->real)
		goto unreserve;

	mutex_lock(&kws_wq_table_lock);
	if (!reason && (flags & WQ_FREEZABLE) && kws_wq_freezing)
		kws_wq_trays_freeze(queue, false);
	kws_wq_table_add(queue);
	mutex_unlock(&kws_wq_table_lock);
	return queue->real;

unreserve:
	kws_wq_table_remove(queue);
free:
	kws_wq_free(queue);
	return NULL;
}

void kws_wq_destroy_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (kws_wq_served(queue))
		kws_wq_quiesce(queue, true);
	/*
	 * Leave the table first. Once the real queue is freed, a new one may get its address, and a
	 * look-up of that would find our entry.
	 */
	if (queue) {
		kws_wq_table_remove(queue);
		kws_wq_log(queue);
	}
	destroy_workqueue(wq);
	if (queue)
		kws_wq_free(queue);
}
EXPORT_SYMBOL_GPL(kws_wq_destroy_workqueue);

static void kws_wq_devm_destroy(void *wq)
{
	kws_wq_destroy_workqueue(wq);
}

static struct workqueue_struct *kws_wq_manage(struct device *dev, struct workqueue_struct *wq)
{
	return wq && !devm_add_action_or_reset(dev, kws_wq_devm_destroy, wq) ? wq : NULL;
}

/* In a function whose variable arguments follow the parameter @last. */
#define kws_wq_alloc_after(last, ...)			\
	({						\
		struct workqueue_struct *__wq;		\
		va_list __args;				\
							\
		va_start(__args, last);			\
		__wq = kws_wq_valloc(__VA_ARGS__, __args);	\
		va_end(__args);				\
		__wq;					\
	})

struct workqueue_struct *kws_wq_alloc(const char *fmt, unsigned int flags, int max_active, ...)
{
	return kws_wq_alloc_after(max_active, flags, max_active, NULL, false, fmt);
}
EXPORT_SYMBOL_GPL(kws_wq_alloc);

struct workqueue_struct *kws_wq_alloc_unpinned(const char *fmt, unsigned int flags, int max_active,
					       ...)
{
	return kws_wq_alloc_after(max_active, flags, max_active, NULL, true, fmt);
}
EXPORT_SYMBOL_GPL(kws_wq_alloc_unpinned);

struct workqueue_struct *kws_wq_alloc_map(const char *fmt, unsigned int flags, int max_active,
					  struct lockdep_map *map, ...)
{
	return kws_wq_alloc_after(map, flags, max_active, map, false, fmt);
}
EXPORT_SYMBOL_GPL(kws_wq_alloc_map);

struct workqueue_struct *kws_wq_alloc_map_unpinned(const char *fmt, unsigned int flags,
						   int max_active, struct lockdep_map *map, ...)
{
	return kws_wq_alloc_after(map, flags, max_active, map, true, fmt);
}
EXPORT_SYMBOL_GPL(kws_wq_alloc_map_unpinned);

struct workqueue_struct *kws_wq_alloc_devm(struct device *dev, const char *fmt, unsigned int flags,
					   int max_active, ...)
{
	return kws_wq_manage(dev, kws_wq_alloc_after(max_active, flags, max_active, NULL, false, fmt));
}
EXPORT_SYMBOL_GPL(kws_wq_alloc_devm);

struct workqueue_struct *kws_wq_alloc_devm_unpinned(struct device *dev, const char *fmt,
						    unsigned int flags, int max_active, ...)
{
	return kws_wq_manage(dev, kws_wq_alloc_after(max_active, flags, max_active, NULL, true, fmt));
}
EXPORT_SYMBOL_GPL(kws_wq_alloc_devm_unpinned);

void kws_wq_set_max_active(struct workqueue_struct *wq, int max_active)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	workqueue_set_max_active(wq, max_active);
	if (kws_wq_served(queue))
		kws_wq_set_limits(queue, kws_wq_clamp(queue->flags, max_active));
}
EXPORT_SYMBOL_GPL(kws_wq_set_max_active);

/* Whether max_active holds back an item that was queued on @cpu. */
bool kws_wq_congested(int cpu, struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);
	struct kws_wq_tray *tray;

	if (workqueue_congested(cpu, wq))
		return true;
	if (!kws_wq_served(queue))
		return false;
	tray = per_cpu_ptr(queue->trays, cpu == WORK_CPU_UNBOUND ? raw_smp_processor_id() : cpu);
	return READ_ONCE(tray->starved) && !READ_ONCE(tray->posted) && !list_empty(&tray->items);
}
EXPORT_SYMBOL_GPL(kws_wq_congested);

void kws_wq_pools_exit(void)
{
	struct kws_wq_queue *queue;
	unsigned long id;

	/*
	 * These queues were leaked, or destroyed by unconverted code, as the DRM core does with
	 * drmm_alloc_ordered_workqueue(). The real queue may be gone, so it is not touched.
	 */
	xa_for_each(&kws_wq_by_id, id, queue) {
		if (kws_wq_served(queue)) {
			pr_warn("kws_wq: converted code never destroyed queue %s\n", queue->name);
			kws_wq_quiesce(queue, false);
		}
		kws_wq_table_remove(queue);
		kws_wq_free(queue);
	}
	xa_destroy(&kws_wq_by_id);
	for (int i = 0; i < ARRAY_SIZE(kws_wq_pools); i++)
		kws_pool_destroy(kws_wq_pools[i]);
	rcu_barrier();
}

int __init kws_wq_pools_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(kws_wq_pools); i++) {
		bool highpri = i & kws_wq_class(WQ_HIGHPRI);
		/* max_active is the only limit on a queue's threads. */
		struct kws_pool_attrs attrs = { .max_workers = PID_MAX_LIMIT,
						.flags = highpri ? 0 : KWS_POOL_POLITE,
						.nice = highpri ? MIN_NICE : 0 };

		kws_wq_pools[i] = kws_pool_create(kws_wq_pool_names[i], &attrs);
		if (IS_ERR(kws_wq_pools[i])) {
			kws_wq_pools_exit();
			return PTR_ERR(kws_wq_pools[i]);
		}
	}
	return 0;
}
