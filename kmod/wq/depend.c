// SPDX-License-Identifier: GPL-2.0
/*
 * The flush-dependency check: what memory reclaim depends on must not wait for a queue without
 * WQ_MEM_RECLAIM. The waiter and the queue can each be kws's or the kernel's, and neither side can
 * see the other's flags. So in the mixed cases we provoke the kernel's own check: a kernel worker
 * that waits for kws also flushes an item on kws_wq_chores, and a callback on kws that waits for
 * the kernel sets PF_MEMALLOC. The first costs a sleep, so only kernels with lockdep do it.
 */

#include <linux/delay.h>
#include <linux/export.h>
#include <linux/sched/mm.h>

#include "bucket.h"
#include "exports.h"
#include "item.h"
#include "table.h"

static bool kws_wq_in_reclaim_queue(const struct kws_wq_run *run)
{
	/* The kernel excuses the queues of create_workqueue(), which never asked for the flag. */
	return run && (run->queue->flags & (WQ_MEM_RECLAIM | __WQ_LEGACY)) == WQ_MEM_RECLAIM;
}

static void kws_wq_stand_in_run(struct work_struct *work)
{
	/* Take some time, so that the flush in kws_wq_check_kernel_worker() has to wait. */
	usleep_range(10, 50);
}

/*
 * The caller is about to wait for @func, or with NULL for any item, on a queue that kws serves. If
 * this returns true the caller's own queue is the kernel's: kws_wq_check_kernel_worker() follows.
 */
bool kws_wq_check_flush(const struct kws_wq_queue *target, work_func_t func)
{
	struct kws_wq_run *run;

	if (target->flags & WQ_MEM_RECLAIM)
		return false;
	run = kws_wq_current_run();
	WARN_ONCE(current->flags & PF_MEMALLOC,
		  "kws_wq: PF_MEMALLOC task %d(%s) is flushing !WQ_MEM_RECLAIM %s:%ps\n",
		  current->pid, current->comm, target->name, func);
	WARN_ONCE(kws_wq_in_reclaim_queue(run),
		  "kws_wq: WQ_MEM_RECLAIM %s:%ps is flushing !WQ_MEM_RECLAIM %s:%ps\n",
		  run->queue->name, run->func, target->name, func);
	return IS_ENABLED(CONFIG_LOCKDEP) && !run && current_work() &&
	       !(current->flags & PF_MEMALLOC);
}

/* Sleeps. The kernel makes its check only in a flush that has something to wait for. */
void kws_wq_check_kernel_worker(void)
{
	struct work_struct probe;

	INIT_WORK_ONSTACK(&probe, kws_wq_stand_in_run);
	do {
		queue_work(kws_wq_chores, &probe);
	} while (!flush_work(&probe));
	destroy_work_on_stack(&probe);
}

/*
 * Call before a flush by the kernel. The kernel cannot tell that the caller is a callback of a
 * WQ_MEM_RECLAIM queue on kws, but it makes the same check for a task with PF_MEMALLOC, so set
 * that. It has no other effect, since a flush allocates nothing.
 */
unsigned int kws_wq_kernel_flush_begin(void)
{
	return kws_wq_in_reclaim_queue(kws_wq_current_run()) ? memalloc_noreclaim_save() : UINT_MAX;
}

void kws_wq_kernel_flush_end(unsigned int saved)
{
	if (saved != UINT_MAX)
		memalloc_noreclaim_restore(saved);
}

/* Weak, because only converted code on a kernel that has it calls the function below. */
bool current_is_workqueue_mem_reclaim(void) __weak;

bool kws_wq_current_is_mem_reclaim(void)
{
	struct kws_wq_run *run = kws_wq_current_run();

	return run ? kws_wq_in_reclaim_queue(run) : current_is_workqueue_mem_reclaim();
}
EXPORT_SYMBOL_GPL(kws_wq_current_is_mem_reclaim);
