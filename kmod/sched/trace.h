/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints. A job is only an address: once it starts, it may be freed and reused. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kws

#if !defined(KWS_SCHED_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KWS_SCHED_TRACE_H

#include <linux/tracepoint.h>

#include "../compat.h"
#include "sched.h"

TRACE_EVENT(kws_submit,
	TP_PROTO(const struct kws_pool *pool, const void *job),
	TP_ARGS(pool, job),
	TP_STRUCT__entry(
		__string(pool, pool->name)
		__field(const void *, job)
	),
	TP_fast_assign(
		kws_assign_str(pool, pool->name);
		__entry->job = job;
	),
	TP_printk("pool=%s job=%p", __get_str(pool), __entry->job)
);

DECLARE_EVENT_CLASS(kws_callback,
	TP_PROTO(const struct kws_worker *worker, const void *job, const void *function),
	TP_ARGS(worker, job, function),
	TP_STRUCT__entry(
		__string(pool, worker->pool->name)
		__field(const void *, job)
		__field(const void *, function)
	),
	TP_fast_assign(
		kws_assign_str(pool, worker->pool->name);
		__entry->job = job;
		__entry->function = function;
	),
	TP_printk("pool=%s job=%p function=%ps", __get_str(pool), __entry->job, __entry->function)
);

DEFINE_EVENT(kws_callback, kws_start,
	TP_PROTO(const struct kws_worker *worker, const void *job, const void *function),
	TP_ARGS(worker, job, function)
);

DEFINE_EVENT(kws_callback, kws_end,
	TP_PROTO(const struct kws_worker *worker, const void *job, const void *function),
	TP_ARGS(worker, job, function)
);

/* @victim is the worker that was robbed, or NULL for the inbox of @crew. */
TRACE_EVENT(kws_steal,
	TP_PROTO(const struct kws_crew *crew, const struct task_struct *victim, const void *job),
	TP_ARGS(crew, victim, job),
	TP_STRUCT__entry(
		__string(pool, crew->pool->name)
		__field(const void *, job)
		__field(int, victim_cpu)
		__field(pid_t, victim_pid)
	),
	TP_fast_assign(
		kws_assign_str(pool, crew->pool->name);
		__entry->job = job;
		__entry->victim_cpu = crew->cpu;
		__entry->victim_pid = victim ? victim->pid : 0;
	),
	TP_printk("pool=%s job=%p victim_cpu=%d victim_pid=%d", __get_str(pool), __entry->job,
		  __entry->victim_cpu, __entry->victim_pid)
);

DECLARE_EVENT_CLASS(kws_worker,
	TP_PROTO(const struct kws_crew *crew, const struct task_struct *task),
	TP_ARGS(crew, task),
	TP_STRUCT__entry(
		__string(pool, crew->pool->name)
		__field(int, worker_cpu)
		__field(pid_t, worker_pid)
	),
	TP_fast_assign(
		kws_assign_str(pool, crew->pool->name);
		__entry->worker_cpu = crew->cpu;
		__entry->worker_pid = task->pid;
	),
	TP_printk("pool=%s worker_cpu=%d worker_pid=%d", __get_str(pool), __entry->worker_cpu,
		  __entry->worker_pid)
);

DEFINE_EVENT(kws_worker, kws_sleep,
	TP_PROTO(const struct kws_crew *crew, const struct task_struct *task),
	TP_ARGS(crew, task)
);

/* In the context of the waker. */
DEFINE_EVENT(kws_worker, kws_wake,
	TP_PROTO(const struct kws_crew *crew, const struct task_struct *task),
	TP_ARGS(crew, task)
);

#endif /* KWS_SCHED_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH ../sched
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
