/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves a module's workqueues to kws: compile each of its files with -include kws/workqueue.h, as
 * workqueue.mk does. See docs/porting.md.
 *
 * The symbols of workqueue's functions are renamed, and the module is marked as converted. No type
 * changes and no other header is included, so the source means what it did, or does not compile.
 */
#ifndef KWS_WORKQUEUE_H
#define KWS_WORKQUEUE_H

#ifdef _LINUX_WORKQUEUE_H
#error "<kws/workqueue.h> must come before <linux/workqueue.h>: give it with -include"
#endif

/* A name that this kernel does not declare is ignored. */
#ifdef KWS_WQ_UNPIN
#pragma redefine_extname alloc_workqueue		kws_wq_alloc_unpinned
#pragma redefine_extname alloc_workqueue_noprof		kws_wq_alloc_unpinned
#pragma redefine_extname alloc_workqueue_lockdep_map	kws_wq_alloc_map_unpinned
#pragma redefine_extname devm_alloc_workqueue		kws_wq_alloc_devm_unpinned
#pragma redefine_extname devm_alloc_workqueue_noprof	kws_wq_alloc_devm_unpinned
#else
#pragma redefine_extname alloc_workqueue		kws_wq_alloc
#pragma redefine_extname alloc_workqueue_noprof		kws_wq_alloc
#pragma redefine_extname alloc_workqueue_lockdep_map	kws_wq_alloc_map
#pragma redefine_extname devm_alloc_workqueue		kws_wq_alloc_devm
#pragma redefine_extname devm_alloc_workqueue_noprof	kws_wq_alloc_devm
#endif

#pragma redefine_extname destroy_workqueue		kws_wq_destroy_workqueue
#pragma redefine_extname __drmm_workqueue_release	kws_wq_drmm_release
#pragma redefine_extname drain_workqueue		kws_wq_drain_workqueue
#pragma redefine_extname __flush_workqueue		kws_wq_flush_workqueue
#pragma redefine_extname workqueue_set_max_active	kws_wq_set_max_active
#pragma redefine_extname workqueue_congested		kws_wq_congested

#pragma redefine_extname queue_work_on			kws_wq_queue_work_on
#pragma redefine_extname queue_work_node		kws_wq_queue_work_node
#pragma redefine_extname queue_delayed_work_on		kws_wq_queue_delayed_work_on
#pragma redefine_extname mod_delayed_work_on		kws_wq_mod_delayed_work_on
#pragma redefine_extname queue_rcu_work			kws_wq_queue_rcu_work

#pragma redefine_extname flush_work			kws_wq_flush_work
#pragma redefine_extname flush_delayed_work		kws_wq_flush_delayed_work
#pragma redefine_extname flush_rcu_work			kws_wq_flush_rcu_work

#pragma redefine_extname cancel_work			kws_wq_cancel_work
#pragma redefine_extname cancel_work_sync		kws_wq_cancel_work_sync
#pragma redefine_extname cancel_delayed_work		kws_wq_cancel_delayed_work
#pragma redefine_extname cancel_delayed_work_sync	kws_wq_cancel_delayed_work_sync
#pragma redefine_extname disable_work			kws_wq_disable_work
#pragma redefine_extname disable_work_sync		kws_wq_disable_work_sync
#pragma redefine_extname disable_delayed_work		kws_wq_disable_delayed_work
#pragma redefine_extname disable_delayed_work_sync	kws_wq_disable_delayed_work_sync
#pragma redefine_extname enable_work			kws_wq_enable_work
#pragma redefine_extname enable_delayed_work		kws_wq_enable_delayed_work

#pragma redefine_extname work_busy			kws_wq_work_busy
#pragma redefine_extname current_work			kws_wq_current_work
#pragma redefine_extname current_is_workqueue_mem_reclaim kws_wq_current_is_mem_reclaim

struct kws_pool;
struct timer_list;
struct workqueue_attrs;
struct workqueue_struct;

/* These would act on the real queue and miss kws's side of it, so a call does not compile. */
#define KWS_WQ_UNCOVERED __compiletime_error("kws/workqueue.h does not cover this call")

KWS_WQ_UNCOVERED int apply_workqueue_attrs(struct workqueue_struct *wq,
					   const struct workqueue_attrs *attrs);
KWS_WQ_UNCOVERED void workqueue_set_min_active(struct workqueue_struct *wq, int min_active);
KWS_WQ_UNCOVERED _Bool current_is_workqueue_rescuer(void);
KWS_WQ_UNCOVERED void delayed_work_timer_fn(struct timer_list *timer);

/*
 * kws's threads cannot have PF_WQ_WORKER, so code that tests it would take its own callbacks for
 * other tasks, and must not compile. The macro can be poisoned only after <linux/sched.h> has
 * defined it. That header names is_percpu_thread() a little later, so that name does it, once.
 */
#pragma push_macro("PF_WQ_WORKER")
#pragma push_macro("is_percpu_thread")
#define is_percpu_thread									\
	_Pragma("pop_macro(\"PF_WQ_WORKER\")") _Pragma("GCC poison PF_WQ_WORKER")		\
	_Pragma("pop_macro(\"is_percpu_thread\")") is_percpu_thread

#ifdef MODULE

/* As __moduleparam_const, which the section's other entries have. */
#if defined(CONFIG_ALPHA) || defined(CONFIG_IA64) || defined(CONFIG_PPC64)
#define KWS_WQ_MARK_CONST
#else
#define KWS_WQ_MARK_CONST const
#endif

/*
 * The mark is a struct kernel_param that sysfs does not show. kws_wq.ko looks for it as each module
 * is loaded, to tell converted ones from the others.
 */
extern const struct kernel_param_ops kws_wq_mark;
static KWS_WQ_MARK_CONST struct {
	const char *name;
	void *module;
	const struct kernel_param_ops *ops;
	unsigned long permissions_and_flags;
	void *argument;
} kws_wq_converted __used __section("__param") __aligned(sizeof(void *)) = {
	.name = "kws_wq_converted",
	.ops = &kws_wq_mark,
};

#endif /* MODULE */

/**
 * kws_wq_pool() - a pool on which a queue's callbacks can run loops
 * @wq: any workqueue, whoever serves it.
 *
 * The pool is shared: do not change, drain or destroy it. It is no reclaim pool.
 *
 * Context: Any.
 * Return: A pool of the queue's priority, or of normal priority if unconverted code made the queue.
 */
struct kws_pool *kws_wq_pool(struct workqueue_struct *wq);

#endif /* KWS_WORKQUEUE_H */
