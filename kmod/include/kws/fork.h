/* SPDX-License-Identifier: GPL-2.0 */
/* Fork-join: the cheap path for recursion. It allocates nothing. */
#ifndef KWS_FORK_H
#define KWS_FORK_H

#include <kws/deque.h>
#include <kws/job.h>
#include <kws/pool.h>
#include <linux/lockdep.h>
#include <linux/sched.h>

/**
 * struct kws_ctx - the worker that a function of a fork-join runs on; its fields are private
 *
 * It is valid only in the call that received it, and in what that calls directly.
 */
struct kws_ctx {
	/* private: all constant */
	struct kws_deque *deque;
	const atomic_t *demand;		/* positive if a push must wake somebody */
	struct kws_job *scope;
	struct task_struct *task;
	unsigned long stack_end;
	struct lockdep_map *map;
	struct kws_lineage lineage;
};

/**
 * struct kws_fork - a call that another worker may make; its fields are private
 *
 * It lives on the caller's stack, from kws_fork() to kws_join().
 */
struct kws_fork {
	/* private: set before the push, then the thief's until it sets the latch */
	struct kws_job job;
	struct kws_latch latch;
	long (*fn)(struct kws_ctx *ctx, void *arg);
	union {
		void *arg;
		long result;
	};
	unsigned int task_flags;
	struct kws_lineage lineage;
#ifdef CONFIG_LOCKDEP
	struct lockdep_map *map;
#endif
};

/**
 * KWS_DECLARE_FORK() - declare a struct kws_fork that the compiler does not clear
 * @name: the variable.
 *
 * A plain declaration works as well, but CONFIG_INIT_STACK_ALL_ZERO clears it at every call, which
 * costs more than the fork.
 */
#if __has_attribute(__uninitialized__)
#define KWS_DECLARE_FORK(name)	struct kws_fork name __attribute__((__uninitialized__))
#else
#define KWS_DECLARE_FORK(name)	struct kws_fork name
#endif

long __kws_run(struct kws_pool *pool, long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
	       struct lockdep_map *map);
void __kws_fork_run(struct kws_job *job, struct kws_worker *worker);
void __kws_fork_slow(struct kws_ctx *ctx, struct kws_fork *unpushed);
long __kws_join_slow(struct kws_ctx *ctx, struct kws_fork *fork, struct kws_job *taken);

/**
 * kws_run() - call a function that forks, on a pool
 * @pool: the pool. One of its workers makes the call itself; any other caller sleeps.
 * @fn: the function.
 * @arg: for @fn.
 *
 * Stacks are small. kws warns when a quarter is left; deeper recursion belongs in frames.
 *
 * Context: Sleeps.
 * Return: What @fn returned.
 */
#define kws_run(pool, fn, arg)	__kws_run(pool, fn, arg, KWS_SITE_MAP("(kws_run)" #fn))

static __always_inline void __kws_fork_init(struct kws_fork *fork, struct kws_job *parent,
					    long (*fn)(struct kws_ctx *ctx, void *arg), void *arg,
					    unsigned int task_flags, struct lockdep_map *map)
{
	fork->job.run = __kws_fork_run;
	fork->job.parent = parent;
	fork->latch = (struct kws_latch){};
	fork->fn = fn;
	fork->arg = arg;
	fork->task_flags = task_flags;
#ifdef CONFIG_LOCKDEP
	fork->map = map;
#endif
}

/**
 * kws_fork() - let another worker make a call while the caller goes on
 * @ctx: the caller's.
 * @fork: needs no initialization. It must be joined before the caller returns.
 * @fn: the function. It may sleep, and inherits the caller's NOIO and NOFS scope.
 * @arg: for @fn.
 *
 * The call might start only in kws_join(), so do not wait for it in any other way.
 *
 * Context: A function that was given @ctx. Never sleeps, and needs no memory.
 */
static __always_inline void kws_fork(struct kws_ctx *ctx, struct kws_fork *fork,
				     long (*fn)(struct kws_ctx *ctx, void *arg), void *arg)
{
	__kws_fork_init(fork, ctx->scope, fn, arg, ctx->task->flags, ctx->map);
	fork->lineage = ctx->lineage;
	if (unlikely((unsigned long)fork - ctx->stack_end < KWS_STACK_WARN ||
		     !kws_deque_push(ctx->deque, &fork->job))) {
		__kws_fork_slow(ctx, fork);
		return;
	}
	/* This is kws_notify(). Pairs with kws_recheck(). See sleep-wake.litmus. */
	smp_mb();
	if (unlikely(atomic_read(ctx->demand) > 0))
		__kws_fork_slow(ctx, NULL);
}

/**
 * kws_join() - finish a fork, newest first
 * @ctx: the caller's.
 * @fork: the fork.
 *
 * If nobody has stolen the call, the caller makes it. Otherwise the caller helps with what that
 * call has forked in turn, and with nothing else, so it may hold a lock that the call never takes.
 *
 * Context: The function that forked. Sleeps.
 * Return: What the fork's function returned.
 */
static __always_inline long kws_join(struct kws_ctx *ctx, struct kws_fork *fork)
{
	struct kws_job *taken = kws_deque_take(ctx->deque);

	if (IS_ENABLED(CONFIG_DEBUG_ATOMIC_SLEEP) || test_tsk_need_resched(ctx->task))
		kws_cond_resched();
	if (likely(taken == &fork->job &&
		   !(fork->task_flags & ~ctx->task->flags & KWS_MEMALLOC)))
		return fork->fn(ctx, fork->arg);
	return __kws_join_slow(ctx, fork, taken);
}

#endif /* KWS_FORK_H */
