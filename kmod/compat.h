/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between the supported kernels. probes.c finds out which one this is. */
#ifndef KWS_COMPAT_H
#define KWS_COMPAT_H

#include <linux/cpuset.h>
#include <linux/sched/isolation.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "probed.h"

#ifdef WORK_OFFQ_DISABLE_MASK
#define KWS_HAVE_DISABLE_WORK 1
#else
#define KWS_HAVE_DISABLE_WORK 0
#endif

/* There sched_setattr() takes the cpuset lock, whose holder may be in memory reclaim. */
#define KWS_SETATTR_MAY_SLEEP (KWS_HAVE_CPUSET_READ_LOCK && IS_ENABLED(CONFIG_CPUSETS))

/* Where <linux/crc32.h> lacks crc32c(), that is a wrapper, and may be a module of its own. */
#if KWS_HAVE_CRC32C
#define kws_crc32c crc32c
#else
#define kws_crc32c __crc32c_le
#endif

/*
 * By the kernel's command line, or by a cpuset partition. Kernels without cpuset_cpu_is_isolated()
 * either keep partitions from modules, or are newer and replace HK_TYPE_DOMAIN's mask under RCU.
 * Any context.
 */
static inline bool kws_cpu_isolated(int cpu)
{
	bool isolated;

	rcu_read_lock();
	isolated = !housekeeping_cpu(cpu, HK_TYPE_DOMAIN) || !housekeeping_cpu(cpu, HK_TYPE_WQ);
	rcu_read_unlock();
#if KWS_HAVE_CPUSET_CPU_IS_ISOLATED
	isolated |= cpuset_cpu_is_isolated(cpu);
#endif
	return isolated;
}

#if KWS_HAVE_MODULE_GPL_SYMS
#define kws_module_exports(module) ((module)->num_syms || (module)->num_gpl_syms)
#else
#define kws_module_exports(module) ((module)->num_syms)
#endif

#if KWS_HAVE_HRTIMER_SETUP
#define kws_hrtimer_setup(timer, fn, mode) hrtimer_setup(timer, fn, CLOCK_MONOTONIC, mode)
#else
#define kws_hrtimer_setup(timer, fn, mode)			\
	do {							\
		hrtimer_init(timer, CLOCK_MONOTONIC, mode);	\
		(timer)->function = fn;				\
	} while (0)
#endif

#if KWS_HAVE_ASSIGN_STR_FIELD_ALONE
#define kws_assign_str(field, ...) __assign_str(field)
#else
#define kws_assign_str(field, ...) __assign_str(field, __VA_ARGS__)
#endif

#if !KWS_HAVE_TIMER_DELETE
#define timer_delete del_timer
#define timer_delete_sync del_timer_sync
#endif

/* Without the flag, a workqueue is per-CPU unless it says otherwise. */
#if KWS_HAVE_WQ_PERCPU
#define KWS_WQ_PERCPU WQ_PERCPU
#else
#define KWS_WQ_PERCPU 0
#endif

#if KWS_HAVE_WQ_BH
#define KWS_WQ_BH WQ_BH
#else
#define KWS_WQ_BH 0
#endif

/* Without the call, a timer is pinned only by its own flag. */
#if KWS_HAVE_ADD_TIMER_GLOBAL
#define kws_add_timer_global add_timer_global
#else
#define kws_add_timer_global add_timer
#endif

/* Without the call, no callback is lazy. */
#if KWS_HAVE_CALL_RCU_HURRY
#define kws_call_rcu_hurry call_rcu_hurry
#else
#define kws_call_rcu_hurry call_rcu
#endif

/* Without the call, no client can have given a map. */
#if KWS_HAVE_WQ_LOCKDEP_MAP
#define kws_alloc_workqueue_map(name, flags, max_active, map) \
	alloc_workqueue_lockdep_map("%s", flags, max_active, map, name)
#else
#define kws_alloc_workqueue_map(...) NULL
#endif

#endif /* KWS_COMPAT_H */
