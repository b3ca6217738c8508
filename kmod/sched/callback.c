// SPDX-License-Identifier: GPL-2.0
/* Finding the current worker, and the warnings about what callbacks do. */

#include <linux/kthread.h>

#include "callback.h"

DEFINE_PER_CPU(struct kws_worker *, kws_last_worker);
int (*kws_worker_thread)(void *worker);

struct kws_worker *kws_lookup_worker(void)
{
	struct kws_worker *worker;

	if (kthread_func(current) != kws_worker_thread)
		return NULL;
	worker = kthread_data(current);
	raw_cpu_write(kws_last_worker, worker);
	return worker;
}

void kws_report_leak(struct kws_worker *worker)
{
	WARN_ONCE(!rcu_preempt_depth(), "kws: %ps returned with a lock held or preemption off\n",
		  worker->callback);
	WARN_ONCE(rcu_preempt_depth(), "kws: %ps returned inside rcu_read_lock()\n",
		  worker->callback);
	/* Close the section for the callback, or no RCU grace period would ever end again. */
	while (rcu_preempt_depth()) {
		__acquire(RCU);
		rcu_read_unlock();
	}
}

void kws_check_stack(const struct kws_worker *worker)
{
	WARN_ONCE(kws_stack_left(worker) < KWS_STACK_WARN,
		  "kws: %ps recurses too deeply for the stack\n", worker->callback);
}

/* The caller is about to wait for @pool. @fn is what it waits for, or else where it waits. */
void kws_check_reclaim(const struct kws_pool *pool, void *fn)
{
	struct kws_worker *worker = kws_current_worker();

	if (READ_ONCE(pool->flags) & KWS_POOL_RECLAIM)
		return;
	WARN_ONCE(worker && (READ_ONCE(worker->pool->flags) & KWS_POOL_RECLAIM),
		  "kws: reclaim pool %s waits for %s, which is not one, in %ps\n",
		  worker->pool->name, pool->name, worker->callback);
	WARN_ONCE(current->flags & PF_MEMALLOC,
		  "kws: PF_MEMALLOC task %s waits for pool %s, which is no reclaim pool: %ps\n",
		  current->comm, pool->name, fn);
}
