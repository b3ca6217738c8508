// SPDX-License-Identifier: GPL-2.0
/* Fork-join, where it leaves the inline path: a stolen fork, and the join that waits for one. */

#include "../sched/queue.h"
#include "../sched/wait.h"
#include "child.h"
#include "fork.h"

/* The top ancestor of @job. The caller keeps @job from ending, and so its ancestors alive. */
struct kws_job *kws_tree_of(struct kws_job *job)
{
	struct kws_job *parent;

	/* The reads are dependent, and pair with the release in kws_group_wait(). */
	while ((parent = READ_ONCE(job->parent)))
		job = parent;
	return job;
}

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
	struct kws_job *tree = worker->tree;
	struct kws_hold hold;
	long result;

	WRITE_ONCE(worker->tree, tree ?: kws_tree_of(worker->scope));
	kws_hold_begin(worker, &hold, map);
	ctx.lineage = kws_lineage(worker);
	result = fn(&ctx, arg);
	kws_check_return(worker);
	kws_hold_end(worker, &hold);
	WRITE_ONCE(worker->tree, tree);
	return result;
}

static void kws_fork_make(struct kws_job *job, struct kws_worker *worker)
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

/* Whether the tree of @job has as many of this crew's workers as it may. */
bool kws_tree_full(struct kws_crew *crew, struct kws_job *job)
{
	unsigned int room = max(mult_frac(READ_ONCE(crew->pool->max_workers), KWS_TREE_PERCENT, 100),
				1U);
	struct kws_worker *other;

	if (READ_ONCE(crew->nr_workers) <= room)
		return false;
	rcu_read_lock();
	kws_for_each_busy(other, crew) {
		/*
		 * other->tree was the top ancestor when that worker began. If it is a group,
		 * kws_group_wait() may have given it a parent since. So compare it with every
		 * ancestor of @job.
		 */
		struct kws_filter below = { READ_ONCE(other->tree) };

		room -= room && kws_filter_match(&below, job);
	}
	rcu_read_unlock();
	return !room;
}

/*
 * If a loop's bodies sleep, each spare would steal a fork of it and sleep too, until no thread was
 * left for the job that they all wait for. But a fork needs no thread of its own, so a worker can
 * decline it: it sets the latch without naming itself as the thief, and the join makes the call.
 */
void __kws_fork_run(struct kws_job *job, struct kws_worker *worker)
{
	if (!worker->tree && kws_tree_full(worker->crew, job))
		kws_latch_set(&container_of(job, struct kws_fork, job)->latch);
	else
		kws_fork_make(job, worker);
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

/*
 * kws_join() could not call the fork directly: it has left the deque, a newer job lay on top of it,
 * or it needs an allocation scope that the caller has left. @taken is the job that kws_join() took
 * from the deque, if any.
 */
long __kws_join_slow(struct kws_ctx *ctx, struct kws_fork *fork, struct kws_job *taken)
{
	struct kws_worker *worker = kws_ctx_worker(ctx);

	if (taken)
		kws_queue_local(worker, taken);
	kws_wait(worker, &fork->job, &fork->latch);
	if (!READ_ONCE(fork->latch.thief)) {
		kws_latch_init(&fork->latch);
		kws_run_nested(worker, &fork->job);
	}
	return fork->result;
}
EXPORT_SYMBOL_GPL(__kws_join_slow);

/* As kws_run(). @name is the client's function, for reports. */
long kws_run_as(struct kws_pool *pool, long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
		struct lockdep_map *map, void *name)
{
	struct kws_worker *worker = kws_current_worker();
	struct kws_fork first;

	might_sleep();
	kws_hold_wait(map);
	if (worker && worker->pool == pool) {
		kws_check_stack(worker);
		return kws_fork_call(worker, fn, arg, map);
	}

	kws_check_reclaim(pool, name);
	__kws_fork_init(&first, worker ? worker->scope : NULL, fn, arg, current->flags, map);
	/* Bypass __kws_fork_run(): if a worker declined this call, no join would make it. */
	first.job.run = kws_fork_make;
	first.lineage = kws_lineage(worker);
	kws_queue_in_order(pool, &first.job);
	kws_latch_wait(&first.latch);
	return first.result;
}

long __kws_run(struct kws_pool *pool, long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
	       struct lockdep_map *map)
{
	return kws_run_as(pool, fn, arg, map, fn);
}
EXPORT_SYMBOL_GPL(__kws_run);
