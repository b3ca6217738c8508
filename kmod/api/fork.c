// SPDX-License-Identifier: GPL-2.0
/* Fork-join, where it leaves the inline path: a stolen fork, and the join that waits for one. */

#include "../sched/hold.h"
#include "../sched/queue.h"
#include "../sched/wait.h"
#include "fork.h"

static long kws_fork_call(struct kws_worker *worker, long (*fn)(struct kws_ctx *ctx, void *arg),
			  void *arg, struct lockdep_map *map)
{
	struct kws_ctx ctx = {
		.deque = &worker->deque,
		.demand = &worker->pool->demand,
		.scope = worker->scope,
		.task = current,
		.stack_end = worker->stack_end,
		.map = map,
	};
	struct kws_hold hold;
	long result;

	kws_hold_begin(worker, &hold, map);
	ctx.lineage = kws_lineage(worker);
	result = fn(&ctx, arg);
	kws_hold_end(worker, &hold);
	return result;
}

void __kws_fork_run(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_fork *fork = container_of(job, struct kws_fork, job);
	struct lockdep_map *map = NULL;
	struct kws_outer outer;

#ifdef CONFIG_LOCKDEP
	map = fork->map;
#endif
	WRITE_ONCE(fork->latch.thief, worker);
	kws_child_begin(worker, &outer, job, job, fork->fn, fork->task_flags & KWS_MEMALLOC,
			fork->lineage);
	fork->result = kws_fork_call(worker, fork->fn, fork->arg, map);
	kws_child_end(worker, &outer);
	kws_latch_set(&fork->latch);
}
EXPORT_SYMBOL_GPL(__kws_fork_run);

/* @unpushed is the fork if the ring is full or the stack nearly so, and NULL after its push. */
void __kws_fork_slow(struct kws_ctx *ctx, struct kws_fork *unpushed)
{
	struct kws_worker *worker = kws_ctx_worker(ctx);

	if (unpushed) {
		kws_check_stack(worker);
		kws_queue_local(worker, &unpushed->job);
	} else {
		kws_wake(worker->pool, NULL);
	}
}
EXPORT_SYMBOL_GPL(__kws_fork_slow);

/* The fork cannot simply be called. @taken is the job that was newest in the deque, if any. */
long __kws_join_slow(struct kws_ctx *ctx, struct kws_fork *fork, struct kws_job *taken)
{
	struct kws_worker *worker = kws_ctx_worker(ctx);

	if (taken)
		kws_queue_local(worker, taken);
	kws_wait(worker, &fork->job, &fork->latch);
	return fork->result;
}
EXPORT_SYMBOL_GPL(__kws_join_slow);

long __kws_run(struct kws_pool *pool, long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
	       struct lockdep_map *map)
{
	struct kws_worker *worker = kws_current_worker();
	struct kws_fork root;

	might_sleep();
	kws_hold_wait(map);
	if (worker && worker->pool == pool) {
		kws_check_stack(worker);
		return kws_fork_call(worker, fn, arg, map);
	}

	kws_check_reclaim(worker, pool);
	__kws_fork_init(&root, NULL, fn, arg, current->flags, map);
	root.lineage = kws_lineage(worker);
	kws_queue_inbox(pool, &root.job);
	kws_latch_wait(&root.latch);
	return root.result;
}
EXPORT_SYMBOL_GPL(__kws_run);
