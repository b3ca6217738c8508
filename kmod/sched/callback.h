/* SPDX-License-Identifier: GPL-2.0 */
/* Around a client's callback: which worker makes the call, and what it checks for misuse. */
#ifndef KWS_SCHED_CALLBACK_H
#define KWS_SCHED_CALLBACK_H

#include <linux/percpu.h>

#include "trace.h"

/* A guess at the worker that runs on each CPU, of any pool. Any value is safe. */
DECLARE_PER_CPU(struct kws_worker *, kws_last_worker);
/* The function of every worker's thread. The manager installs it before it makes one. */
extern int (*kws_worker_thread)(void *worker);

struct kws_worker *kws_lookup_worker(void);
void kws_report_leak(struct kws_worker *worker);
void kws_check_stack(const struct kws_worker *worker);
void kws_check_reclaim(const struct kws_pool *pool, void *fn);

/* The worker whose thread this is, or NULL. An interrupt on top of a worker gets NULL. */
static __always_inline struct kws_worker *kws_current_worker(void)
{
	struct kws_worker *worker = raw_cpu_read(kws_last_worker);

	if (!in_task())
		return NULL;
	if (likely(worker && READ_ONCE(worker->task) == current))
		return worker;
	return current->flags & PF_KTHREAD ? kws_lookup_worker() : NULL;
}

/* @worker is the current one, here and below. */
static __always_inline unsigned long kws_stack_left(const struct kws_worker *worker)
{
	return (unsigned long)__builtin_frame_address(0) - worker->stack_end;
}

/* The worker is about to call a client's @fn for @job. */
static __always_inline void kws_callback_begin(struct kws_worker *worker, const void *job, void *fn)
{
	WRITE_ONCE(worker->callback, fn);
	trace_kws_start(worker, job, fn);
}

/* Call as soon as a client's function has returned, before anything that may sleep. */
static __always_inline void kws_check_return(struct kws_worker *worker)
{
	if (unlikely(preempt_count() || rcu_preempt_depth()))
		kws_report_leak(worker);
}

static __always_inline void kws_callback_end(struct kws_worker *worker, const void *job, void *fn)
{
	trace_kws_end(worker, job, fn);
	kws_check_return(worker);
}

static __always_inline void kws_run_job(struct kws_worker *worker, struct kws_job *job)
{
	int locks = lockdep_depth(current);

	kws_count(&worker->stats.run);
	job->run(job, worker);
	if (unlikely(lockdep_depth(current) > locks))
		kws_report_leak(worker);
}

/* The same from within a callback, which is the one for reports to name afterwards. */
static inline void kws_run_nested(struct kws_worker *worker, struct kws_job *job)
{
	void *callback = worker->callback;

	kws_run_job(worker, job);
	WRITE_ONCE(worker->callback, callback);
}

#endif /* KWS_SCHED_CALLBACK_H */
