// SPDX-License-Identifier: GPL-2.0
/* The calls that make, adjust and destroy a queue, and whether kws can serve it at all. */

#include <kws/internal.h>
#include <linux/device.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "exports.h"
#include "owner.h"
#include "queue.h"
#include "table.h"
#include "tray.h"

/* Why kws can never serve such a queue, as a bit for queue->reasons; or 0. */
static unsigned long kws_wq_kind_reason(unsigned int flags, int max_active, bool unpin)
{
	if (flags & KWS_WQ_BH)
		return BIT(KWS_WQ_SOFTIRQ);
	if (flags & __WQ_ORDERED)
		return BIT(KWS_WQ_ORDERED);
	/* The kernel turns a negative number into 1. */
	if (max_active == 1 || max_active < 0)
		return BIT(KWS_WQ_MAX_ACTIVE_1);
	if (!(flags & WQ_UNBOUND) && !unpin)
		return BIT(KWS_WQ_PER_CPU);
	return IS_ENABLED(CONFIG_SYSFS) ? 0 : BIT(KWS_WQ_NO_SYSFS);
}

/* The same for its owner, which may be NULL. Under the table's lock. */
static unsigned long kws_wq_owner_reason(const struct kws_wq_module *owner)
{
	if (!owner)
		return BIT(KWS_WQ_BUILT_IN);
	if (owner->exports && !IS_ENABLED(CONFIG_MODULE_UNLOAD))
		return BIT(KWS_WQ_EXPORTS);
	return owner->exposed ? BIT(KWS_WQ_UNCONVERTED) : 0;
}

/* @caller is that of the caller's caller after a tail call, so the format says it better. */
static void kws_wq_find_owner(struct kws_wq_queue *queue, const char *fmt, unsigned long caller)
{
	mutex_lock(&kws_wq_table_lock);
	queue->owner = kws_wq_module_at((unsigned long)fmt) ?: kws_wq_module_at(caller);
	queue->reasons = queue->reasons ?: kws_wq_owner_reason(queue->owner);
	mutex_unlock(&kws_wq_table_lock);
}

/* Under the table's lock. The queue has trays, and nobody has its handle yet. */
static void kws_wq_begin_service(struct kws_wq_queue *queue)
{
	struct kws_wq_module *owner = queue->owner;

	/* An unconverted module has come since kws_wq_find_owner(). */
	if (owner->exposed) {
		queue->reasons = BIT(KWS_WQ_UNCONVERTED);
		queue->abandoned = true;
		return;
	}
	if (!owner->on_kws) {
		WRITE_ONCE(owner->on_kws, true);
		kws_wq_find_families();
	}
	queue->linkable = owner->exports || kws_wq_converted_target(owner->module);
	if ((queue->flags & WQ_FREEZABLE) && kws_wq_freezing)
		kws_wq_set_frozen(queue, true);
	kws_wq_apply_bypass(queue);
}

static __printf(6, 0) struct workqueue_struct *
kws_wq_valloc(unsigned long caller, unsigned int flags, int max_active, struct lockdep_map *map,
	      bool unpin, const char *fmt, va_list args)
{
	struct kws_wq_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL), *stale;

	if (!queue)
		return NULL;
	vsnprintf(queue->name, sizeof(queue->name), fmt, args);
	queue->flags = flags;
	queue->class = kws_wq_class_for(flags);
	queue->reasons = kws_wq_kind_reason(flags, max_active, unpin);
	kws_wq_find_owner(queue, fmt, caller);
	if (kws_wq_table_reserve(queue))
		goto free;
	if (!queue->reasons && kws_wq_make_trays(queue, max_active))
		goto unreserve;
	queue->real = map ? kws_alloc_workqueue_map(queue->name, flags, max_active, map) :
			    alloc_workqueue("%s", flags, max_active, queue->name);
	if (!queue->real)
		goto unreserve;

	/* An entry with this address is that of a queue which unconverted code has destroyed. */
	stale = kws_wq_take_entry(queue->real);
	if (stale)
		kws_wq_free(stale);
	if (queue->trays)
		kws_pool_follow(queue->class->pool);

	mutex_lock(&kws_wq_table_lock);
	if (queue->trays)
		kws_wq_begin_service(queue);
	kws_wq_table_add(queue);
	mutex_unlock(&kws_wq_table_lock);
	return queue->real;

unreserve:
	mutex_lock(&kws_wq_table_lock);
	kws_wq_table_remove(queue);
	mutex_unlock(&kws_wq_table_lock);
free:
	kws_wq_free(queue);
	return NULL;
}

void kws_wq_destroy_workqueue(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (queue)
		kws_wq_drain(queue);
	/*
	 * Leave the table first. Once the real queue is freed, a new one may get its address, and a
	 * look-up of that would find our entry.
	 */
	queue = kws_wq_take_entry(wq);
	if (queue) {
		kws_wq_quiesce(queue);
		kws_wq_log(queue);
		kws_wq_free(queue);
	}
	destroy_workqueue(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_destroy_workqueue);

/* How the DRM core destroys a queue of drmm_alloc_ordered_workqueue(). */
void kws_wq_drmm_release(struct drm_device *device, void *wq)
{
	kws_wq_destroy_workqueue(wq);
}
EXPORT_SYMBOL_GPL(kws_wq_drmm_release);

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
		__wq = kws_wq_valloc(_RET_IP_, __VA_ARGS__, __args);	\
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
	if (queue)
		kws_wq_set_max(queue, max_active);
}
EXPORT_SYMBOL_GPL(kws_wq_set_max_active);

/* Whether max_active holds back an item that was queued on @cpu. */
bool kws_wq_congested(int cpu, struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue = kws_wq_find(wq);

	if (workqueue_congested(cpu, wq))
		return true;
	if (cpu == WORK_CPU_UNBOUND)
		cpu = raw_smp_processor_id();
	return queue && READ_ONCE(per_cpu_ptr(queue->trays, cpu)->starved);
}
EXPORT_SYMBOL_GPL(kws_wq_congested);
