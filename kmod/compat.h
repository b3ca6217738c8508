/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between the supported kernels. */
#ifndef KWS_COMPAT_H
#define KWS_COMPAT_H

#include <linux/export.h>
#include <linux/version.h>

#define KWS_BEFORE(major, minor) (KERNEL_VERSION(major, minor, 0) > LINUX_VERSION_CODE)

/* Whether sched_setattr() may wait for the cpuset lock, whose holder may be in memory reclaim. */
#define KWS_SETATTR_MAY_SLEEP KWS_BEFORE(6, 5)

/* EXPORT_SYMBOL_IF_KUNIT() is missing in 6.1, and its namespace changed syntax in 6.13. */
#if IS_ENABLED(CONFIG_KUNIT)
#define KWS_EXPORT_FOR_KUNIT(symbol) EXPORT_SYMBOL_GPL(symbol)
#else
#define KWS_EXPORT_FOR_KUNIT(...)
#endif

/* Before 6.14 crc32c() is a module of its own, which loads another; this one is always there. */
#if KWS_BEFORE(6, 14)
#define kws_crc32c __crc32c_le
#else
#define kws_crc32c crc32c
#endif

#if KWS_BEFORE(6, 13)
#define kws_hrtimer_setup(timer, fn, mode)			\
	do {							\
		hrtimer_init(timer, CLOCK_MONOTONIC, mode);	\
		(timer)->function = fn;				\
	} while (0)
#else
#define kws_hrtimer_setup(timer, fn, mode) hrtimer_setup(timer, fn, CLOCK_MONOTONIC, mode)
#endif

#if KWS_BEFORE(6, 10)
#define kws_assign_str(field, ...) __assign_str(field, __VA_ARGS__)
#else
#define kws_assign_str(field, ...) __assign_str(field)
#endif

/* A workqueue was per-CPU unless it said otherwise. */
#if KWS_BEFORE(6, 17)
#define KWS_WQ_PERCPU 0
#else
#define KWS_WQ_PERCPU WQ_PERCPU
#endif

/* Before 6.9 a timer was pinned only by its own flag, and there were no queues for softirqs. */
#if KWS_BEFORE(6, 9)
#define kws_add_timer_global add_timer
#define KWS_WQ_BH 0
#else
#define kws_add_timer_global add_timer_global
#define KWS_WQ_BH WQ_BH
#endif

/* Before 6.2 no callback was lazy. */
#if KWS_BEFORE(6, 2)
#define kws_call_rcu_hurry call_rcu
#else
#define kws_call_rcu_hurry call_rcu_hurry
#endif

/* Before 6.12 a queue always had a lockdep map of its own. */
#if KWS_BEFORE(6, 12) || !defined(CONFIG_LOCKDEP)
#define kws_alloc_workqueue_map(...) NULL
#else
#define kws_alloc_workqueue_map(name, flags, max_active, map) \
	alloc_workqueue_lockdep_map("%s", flags, max_active, map, name)
#endif

#endif /* KWS_COMPAT_H */
