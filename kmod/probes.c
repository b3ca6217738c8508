// SPDX-License-Identifier: GPL-2.0
/*
 * Questions to the kernel's headers. Stable and enterprise kernels backport calls, so a version
 * number does not say which ones a kernel has.
 *
 * Kbuild compiles this file once for each PROBE_<NAME>, and writes KWS_HAVE_<NAME> to probed.h: 1
 * if that part compiles, else 0. Without any it must compile, so a broken build is not taken for a
 * no.
 */

#include <linux/cpuset.h>
#include <linux/crc32.h>
#include <linux/hardirq.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#define KWS_DECLARED(name)	static_assert(sizeof(typeof(name) *))

#ifdef PROBE_ASSIGN_STR_FIELD_ALONE
#include <linux/trace_events.h>
#include <trace/stages/stage6_event_callback.h>
/* Only the number of arguments matters. */
static_assert(sizeof(__stringify(__assign_str(field))));
#endif

#ifdef PROBE_ADD_TIMER_GLOBAL
KWS_DECLARED(add_timer_global);
#endif

#ifdef PROBE_CALL_RCU_HURRY
KWS_DECLARED(call_rcu_hurry);
#endif

#ifdef PROBE_CPUSET_CPU_IS_ISOLATED
KWS_DECLARED(cpuset_cpu_is_isolated);
#endif

#ifdef PROBE_CPUSET_READ_LOCK
KWS_DECLARED(cpuset_read_lock);
#endif

#ifdef PROBE_CRC32C
KWS_DECLARED(crc32c);
#endif

#ifdef PROBE_HRTIMER_SETUP
KWS_DECLARED(hrtimer_setup);
#endif

#ifdef PROBE_IRQ_RESCHED_COUNT
KWS_DECLARED(irq_stat.irq_resched_count);
#endif

#ifdef PROBE_MODULE_GPL_SYMS
static_assert(sizeof_field(struct module, num_gpl_syms));
#endif

#ifdef PROBE_TIMER_DELETE
KWS_DECLARED(timer_delete);
#endif

#ifdef PROBE_WQ_BH
KWS_DECLARED(WQ_BH);
#endif

#ifdef PROBE_WQ_LOCKDEP_MAP
KWS_DECLARED(alloc_workqueue_lockdep_map);
#endif

#ifdef PROBE_WQ_PERCPU
KWS_DECLARED(WQ_PERCPU);
#endif
