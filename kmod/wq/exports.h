/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What <kws/workqueue.h> links converted code to. Each function has the type, the meaning and the
 * calling context of the one that it replaces.
 */
#ifndef KWS_WQ_EXPORTS_H
#define KWS_WQ_EXPORTS_H

#include <linux/moduleparam.h>

#include "wq.h"

struct device;
struct drm_device;

extern const struct kernel_param_ops kws_wq_mark;

__printf(1, 4) struct workqueue_struct *
kws_wq_alloc(const char *fmt, unsigned int flags, int max_active, ...);
__printf(1, 5) struct workqueue_struct *
kws_wq_alloc_map(const char *fmt, unsigned int flags, int max_active, struct lockdep_map *map, ...);
__printf(2, 5) struct workqueue_struct *
kws_wq_alloc_devm(struct device *dev, const char *fmt, unsigned int flags, int max_active, ...);
extern typeof(kws_wq_alloc) kws_wq_alloc_unpinned;
extern typeof(kws_wq_alloc_map) kws_wq_alloc_map_unpinned;
extern typeof(kws_wq_alloc_devm) kws_wq_alloc_devm_unpinned;

extern typeof(destroy_workqueue) kws_wq_destroy_workqueue;
void kws_wq_drmm_release(struct drm_device *device, void *wq);
extern typeof(drain_workqueue) kws_wq_drain_workqueue;
extern typeof(__flush_workqueue) kws_wq_flush_workqueue;
extern typeof(workqueue_set_max_active) kws_wq_set_max_active;
extern typeof(workqueue_congested) kws_wq_congested;

extern typeof(queue_work_on) kws_wq_queue_work_on;
extern typeof(queue_work_node) kws_wq_queue_work_node;
extern typeof(queue_delayed_work_on) kws_wq_queue_delayed_work_on;
extern typeof(mod_delayed_work_on) kws_wq_mod_delayed_work_on;
extern typeof(queue_rcu_work) kws_wq_queue_rcu_work;

extern typeof(flush_work) kws_wq_flush_work;
extern typeof(flush_delayed_work) kws_wq_flush_delayed_work;
extern typeof(flush_rcu_work) kws_wq_flush_rcu_work;

extern typeof(cancel_work) kws_wq_cancel_work;
extern typeof(cancel_work_sync) kws_wq_cancel_work_sync;
extern typeof(cancel_delayed_work) kws_wq_cancel_delayed_work;
extern typeof(cancel_delayed_work_sync) kws_wq_cancel_delayed_work_sync;

#if KWS_HAVE_DISABLE_WORK
extern typeof(disable_work) kws_wq_disable_work;
extern typeof(disable_work_sync) kws_wq_disable_work_sync;
extern typeof(disable_delayed_work) kws_wq_disable_delayed_work;
extern typeof(disable_delayed_work_sync) kws_wq_disable_delayed_work_sync;
extern typeof(enable_work) kws_wq_enable_work;
extern typeof(enable_delayed_work) kws_wq_enable_delayed_work;
#endif

extern typeof(work_busy) kws_wq_work_busy;
extern typeof(current_work) kws_wq_current_work;
bool kws_wq_current_is_mem_reclaim(void);

struct kws_pool *kws_wq_pool(struct workqueue_struct *wq);

#endif /* KWS_WQ_EXPORTS_H */
