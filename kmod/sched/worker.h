/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_WORKER_H
#define KWS_SCHED_WORKER_H

#include <linux/percpu.h>

#include "trace.h"

/* A guess at the worker that runs on each CPU, of any pool. Any value is safe. */
DECLARE_PER_CPU(struct kws_worker *, kws_last_worker);

int kws_worker_main(void *data);
struct kws_worker *kws_lookup_worker(void);
void kws_report_leak(struct kws_worker *worker);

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

/* The current @worker is about to call a client's @fn for @job. trace_kws_end() follows the call. */
static __always_inline void kws_callback_begin(struct kws_worker *worker, const void *job, void *fn)
{
	WRITE_ONCE(worker->callback, fn);
	trace_kws_start(worker, job, fn);
}

static __always_inline void kws_run_job(struct kws_worker *worker, struct kws_job *job)
{
	int locks = lockdep_depth(current);

	kws_count(&worker->stats.run);
	job->run(job, worker);
	if (unlikely(preempt_count() || lockdep_depth(current) > locks))
		kws_report_leak(worker);
}

#endif /* KWS_SCHED_WORKER_H */
