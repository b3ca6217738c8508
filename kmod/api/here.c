// SPDX-License-Identifier: GPL-2.0
/*
 * Loops that their caller runs.
 *
 * The caller claims portions from the low end of the range. Once the rest looks long enough, it
 * queues an offer for an idle CPU. The worker that takes it becomes a helper: it claims from the
 * high end, and may queue the same offer again. A helper claims one piece at a time, so the caller
 * can always finish alone. At the end the caller takes the offer back, and waits for the pieces
 * that helpers are running.
 *
 * Lock order: here->lock, the scheduler's locks.
 */

#include <kws/loop.h>

#include "../sched/queue.h"
#include "../sched/wait.h"
#include "child.h"
#include "fork.h"
#include "piece.h"

/* The caller runs alone at least this long, since the first pieces are slowed by cold caches. */
#define KWS_SAMPLE_NS	(2 * KWS_PORTION_NS)
/* An offer is made only if this much work is left for each thread: several wake-ups' worth. */
#define KWS_OFFER_NS	100000

/* On the caller's stack. */
struct kws_here {
	/* Constant. */
	struct kws_pool *pool;		/* NULL if nothing may be handed out */
	struct kws_plan plan;
	unsigned int memalloc;
	struct kws_lineage lineage;
	struct kws_job scope;		/* never queued: the parent of what helpers' bodies start */

	atomic_t threads;		/* the caller, the helpers and the offer */
	struct kws_latch latch;		/* set by a helper that lowers @threads to 0 */

	raw_spinlock_t lock;		/* for the rest */
	struct kws_range left;		/* what nobody has claimed */
	u64 worthwhile;			/* units that take KWS_OFFER_NS, or U64_MAX if unknown */
	int cpu;			/* where the caller last claimed */
	struct kws_crew *offered;	/* whose inbox @offer went to; NULL if it may be queued */
	/*
	 * The offer has no parent. If it had, a worker that waits for that parent could move it
	 * from the inbox to its deque, where kws_here_finish() could not take it back.
	 */
	struct kws_job offer;
};

/*
 * Returns an idle crew, or NULL. It skips the CPUs of the loop's caller and of this thread, where a
 * helper would only take turns with them.
 */
static struct kws_crew *kws_here_find_crew(struct kws_here *here)
{
	struct kws_crew *crew = NULL;
	int cpu;

	/* A hint, as in kws_wake(). */
	kcsan_disable_current();
	for_each_cpu_wrap(cpu, &here->pool->wakeable, smp_processor_id()) {
		/* Pairs with the release in kws_crew_create(). */
		crew = smp_load_acquire(&here->pool->crew_of[cpu]);
		if (crew && cpu != here->cpu && cpu != smp_processor_id() &&
		    !kws_tree_full(crew, &here->scope))
			break;
		crew = NULL;
	}
	kcsan_enable_current();
	return crew;
}

/* Queues the offer if @units, which are still unclaimed, make another thread worthwhile. */
static void kws_here_offer(struct kws_here *here, u64 units)
{
	unsigned int threads = atomic_read(&here->threads);
	struct kws_pool_cpu *inside;

	lockdep_assert_held(&here->lock);
	if (threads > READ_ONCE(here->pool->nr_enabled) ||
	    div_u64(units, threads) <= here->worthwhile)
		return;
	here->offered = kws_here_find_crew(here);
	if (!here->offered)
		return;
	atomic_inc(&here->threads);
	inside = kws_pool_enter(here->pool);
	trace_kws_submit(here->pool, &here->offer);
	kws_queue_inbox(here->offered, &here->offer, true);
	kws_pool_leave(inside);
}

/* Under the lock. The loop's caller has run @units in @ns. */
static void kws_here_estimate(struct kws_here *here, u64 units, u64 ns)
{
	here->cpu = smp_processor_id();
	if (here->pool && ns >= KWS_SAMPLE_NS)
		here->worthwhile = div64_u64(min_t(u64, units, U32_MAX) * KWS_OFFER_NS, ns);
}

/* Under the lock. Returns how many units it has claimed as *@portion, or 0 at the loop's end. */
static u64 kws_here_claim(struct kws_here *here, const struct kws_pace *pace, bool helper,
			  struct kws_range *portion)
{
	const struct kws_plan *plan = &here->plan;
	u64 left, units;

	if (!kws_plan_goes_on(plan, here->left))
		return 0;
	left = kws_units(plan, here->left);
	/* Until there is an estimate the loop may be short, so save clock reads by taking more. */
	units = kws_pace_next(pace, here->worthwhile == U64_MAX ? left / 2 : left / 8);
	/* A helper takes one piece, so the caller never waits for one that has not begun. */
	if (helper && plan->grain)
		units = 1;
	*portion = helper ? kws_cut_high(plan, &here->left, units) :
			    kws_cut_low(plan, &here->left, units);
	if (!here->offered && here->worthwhile < left)
		kws_here_offer(here, left - units);
	return units;
}

/* Calls the body for each of the @units of @portion, or with grain 0 once for them all. */
static void kws_here_call(const struct kws_plan *plan, struct kws_range portion, u64 units)
{
	while (kws_plan_goes_on(plan, portion)) {
		kws_plan_call(plan, kws_cut_low(plan, &portion, plan->grain ? 1 : units), NULL, 0);
		if (portion.begin < portion.end && unlikely(need_resched()))
			kws_cond_resched();
	}
}

/* @worker is the current one, or NULL if the caller is no worker. */
static void kws_here_work(struct kws_here *here, struct kws_worker *worker, bool helper)
{
	u64 began, units, done = 0;
	struct kws_range portion;
	struct kws_pace pace;

	kws_pace_start(&pace);
	began = pace.clock;
	/*
	 * A helper leaves when another task wants its CPU. If it called cond_resched() instead, the
	 * caller could finish the loop and then wait a whole time slice for it.
	 */
	while (!helper || !need_resched()) {
		raw_spin_lock(&here->lock);
		if (!helper)
			kws_here_estimate(here, done, pace.clock - began);
		units = kws_here_claim(here, &pace, helper, &portion);
		raw_spin_unlock(&here->lock);
		if (!units)
			break;

		kws_here_call(&here->plan, portion, units);
		kws_pace_note(&pace, units);
		done += units;
		if (worker)
			kws_count(&worker->portions);
		if (helper)
			kws_check_return(worker);
		else
			kws_cond_resched();
	}
}

static void kws_here_help(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_here *here = container_of(job, struct kws_here, offer);
	/*
	 * kws_here_find_crew() checked the loop's thread limit on the crew that got the offer. A
	 * worker of another crew may have stolen it, so check again.
	 */
	bool room = !kws_tree_full(worker->crew, &here->scope);
	struct kws_outer outer;

	WRITE_ONCE(worker->tree, kws_tree_of(&here->scope));
	raw_spin_lock(&here->lock);
	here->offered = NULL;
	raw_spin_unlock(&here->lock);
	if (room) {
		kws_child_begin(worker, &outer, job, &here->scope, here->plan.body, here->memalloc,
				here->lineage);
		kws_here_work(here, worker, true);
		kws_child_end(worker, &outer);
	}
	WRITE_ONCE(worker->tree, NULL);
	/* Fully ordered. Pairs with the same in kws_here_finish(). See last-child.litmus. */
	if (atomic_dec_and_test(&here->threads))
		kws_latch_set(&here->latch);
}

/*
 * The range is used up or a body has failed, so no helper can claim any more or queue the offer
 * again. Takes the offer back, and waits for the helpers.
 */
static void kws_here_finish(struct kws_here *here)
{
	int leaving = 1;

	raw_spin_lock(&here->lock);
	/* If this fails, a worker has the offer in its hands and is about to find the loop over. */
	if (here->offered && kws_unqueue(here->offered, &here->offer))
		leaving++;
	raw_spin_unlock(&here->lock);
	/* Fully ordered. Pairs with the same in kws_here_help(). See last-child.litmus. */
	if (!atomic_sub_and_test(leaving, &here->threads))
		kws_latch_wait(&here->latch);
}

static noinline int kws_here_run(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
				 int (*body)(u64 begin, u64 end, void *arg), void *arg)
{
	struct kws_worker *worker = kws_current_worker();
	int err = 0;
	struct kws_here here = {
		pool, { { begin, end }, grain, body, .arg = arg, .err = &err },
		.memalloc = current->flags & (KWS_MEMALLOC | PF_MEMALLOC),
		.lineage = kws_lineage(worker),
		.scope.parent = worker ? worker->scope : NULL,
		.threads = ATOMIC_INIT(1),
		.left = { begin, end },
		.worthwhile = U64_MAX,
		.offer.run = kws_here_help,
	};

	if ((here.memalloc & PF_MEMALLOC) && !(READ_ONCE(pool->flags) & KWS_POOL_RECLAIM))
		here.pool = NULL;
	raw_spin_lock_init(&here.lock);
	kws_here_work(&here, worker, false);
	kws_here_finish(&here);
	return err;
}

int kws_for_here(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
		 int (*body)(u64 begin, u64 end, void *arg), void *arg)
{
	might_sleep();
	if (begin >= end)
		return 0;
	if (end - begin <= (grain ?: 1))
		return body(begin, end, arg);
	return kws_here_run(pool, begin, end, grain, body, arg);
}
EXPORT_SYMBOL_GPL(kws_for_here);
