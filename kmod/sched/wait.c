// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a latch. A worker that waits for its own pool runs descendants of what it waits for
 * meanwhile, and nothing else: any other job might need a lock that the waiter holds.
 */

#include "block.h"
#include "drain.h"
#include "queue.h"
#include "steal.h"
#include "wait.h"
#include "worker.h"

/* How far back a waiter looks in each inbox, unless it has reason to dig. */
#define KWS_WAIT_GLANCE		64
/* How often it tries its thief before it sleeps. */
#define KWS_WAIT_ROUNDS		256
/* After this many jobs in one wait, it takes a fair turn every jiffy. */
#define KWS_WAIT_LONG		1024
/* Every so many of those turns are for other jobs than its own. */
#define KWS_WAIT_STEP_ASIDE	32

/* Any context. The latch may be freed as soon as it is set. */
void kws_latch_set(struct kws_latch *latch)
{
	unsigned long waiter;

	/* The waiter may even exit, but its task_struct lasts for a grace period. */
	rcu_read_lock_sched();
	/*
	 * Fully ordered. Pairs with kws_latch_is_set(), and with kws_latch_sleep(). See
	 * join.litmus.
	 */
	waiter = xchg(&latch->state, KWS_LATCH_SET);
	if (waiter)
		wake_up_process((struct task_struct *)waiter);
	rcu_read_unlock_sched();
}

/* Sleeps until the latch is set, or until *@until is if there is one. */
static void kws_latch_sleep(struct kws_worker *worker, struct kws_latch *latch,
			    unsigned int state, const bool *until)
{
	/* Pairs with the xchg() in kws_latch_set(). */
	if (cmpxchg(&latch->state, 0, (unsigned long)current) == KWS_LATCH_SET)
		return;
	for (;;) {
		kws_block_begin(worker);
		/* Orders the state before the tests. Pairs with wake_up_process(). */
		set_current_state(state);
		if (kws_latch_is_set(latch) || (until && READ_ONCE(*until)))
			break;
		schedule();
		if (kws_latch_is_set(latch))
			break;
	}
	__set_current_state(TASK_RUNNING);
	kws_block_end(worker);
}

/* Only sleeps. */
void kws_latch_wait(struct kws_latch *latch)
{
	while (!kws_latch_is_set(latch))
		kws_latch_sleep(kws_current_worker(), latch, TASK_UNINTERRUPTIBLE, NULL);
}

void kws_check_stack(const struct kws_worker *worker)
{
	WARN_ONCE(kws_stack_left(worker) < KWS_STACK_WARN,
		  "kws: %ps recurses too deeply for the stack\n", worker->callback);
}

/* The current @worker, or NULL, is about to wait for @pool. */
void kws_check_reclaim(const struct kws_worker *worker, const struct kws_pool *pool)
{
	WARN_ONCE(worker && (READ_ONCE(worker->pool->flags) & ~READ_ONCE(pool->flags) &
			     KWS_POOL_RECLAIM),
		  "kws: reclaim pool %s waits for %s, which is not one\n", worker->pool->name,
		  pool->name);
}

static void kws_wait_pass_on(struct kws_worker *worker, struct kws_job *stranger)
{
	kws_inbox_add(&worker->crew->inbox, stranger);
	kws_notify(worker->pool);
}

/* Empties the deque down to the first job that the waiter may run. */
static struct kws_job *kws_wait_take(struct kws_worker *worker, const struct kws_filter *filter)
{
	struct kws_job *job;

	while ((job = kws_deque_take(&worker->deque)) && !kws_filter_match(filter, job)) {
		kws_wait_pass_on(worker, job);
		cond_resched();
	}
	return job;
}

/* Steals from whoever stole from the waiter. A job's ancestry can be read only once it is ours. */
static struct kws_job *kws_wait_steal(struct kws_worker *worker, struct kws_latch *latch)
{
	struct kws_worker *thief = READ_ONCE(latch->thief);
	struct kws_job *job = NULL;

	if (!thief || thief == worker)
		return NULL;
	rcu_read_lock_sched();
	/* The thief may have retired since. Pairs with the release in kws_worker_create(). */
	if (smp_load_acquire(&thief->pool) == worker->pool)
		job = kws_steal_from(worker, thief);
	rcu_read_unlock_sched();
	return job;
}

static struct kws_job *kws_wait_scan(struct kws_worker *worker, const struct kws_filter *filter,
				     unsigned long limit)
{
	struct kws_job *job = NULL;
	struct kws_crew *crew;
	unsigned int i;

	kws_for_each_crew(crew, i, worker->pool) {
		if (kws_inbox_empty(&crew->inbox))
			continue;
		job = kws_inbox_take_below(&crew->inbox, &worker->deque, filter, limit);
		kws_notify(worker->pool);
		if (job)
			break;
	}
	return job;
}

/* Looks at every job in the pool. */
static struct kws_job *kws_wait_dig(struct kws_worker *worker, const struct kws_filter *filter)
{
	unsigned long rounds = ULONG_MAX;

	do {
		rounds = min(rounds - 1, kws_evict(worker->pool));
		kws_notify(worker->pool);
	} while (rounds);
	return kws_wait_scan(worker, filter, ULONG_MAX);
}

/* Returns a job to run, or NULL after a sleep or once the latch is set. The deque is empty. */
static noinline struct kws_job *kws_wait_search(struct kws_worker *worker,
						const struct kws_filter *filter,
						struct kws_latch *latch)
{
	unsigned int rounds = filter->children_only ? 0 : KWS_WAIT_ROUNDS;
	struct kws_job *job = kws_wait_scan(worker, filter, KWS_WAIT_GLANCE);

	while (!job && rounds-- && !kws_latch_is_set(latch)) {
		job = kws_wait_steal(worker, latch);
		if (job && !kws_filter_match(filter, job)) {
			kws_wait_pass_on(worker, job);
			job = NULL;
			break;
		}
		if (!kws_may_spin())
			break;
		cpu_relax();
	}
	if (job || kws_latch_is_set(latch))
		return job;

	/* With no other worker busy, what the waiter lacks must be in a queue. */
	if (READ_ONCE(worker->dig) || kws_pool_nr_pins(worker->pool) == 1) {
		WRITE_ONCE(worker->dig, false);
		job = kws_wait_dig(worker, filter);
		if (job)
			return job;
	}

	/* If a child hangs, the child is the one for the hung task detector to name. */
	WRITE_ONCE(worker->waiting, true);
	kws_latch_sleep(worker, latch, TASK_IDLE, &worker->dig);
	WRITE_ONCE(worker->waiting, false);
	return NULL;
}

/* True if a job lies in an inbox, or behind another worker's long callback. */
static bool kws_wait_neglects(const struct kws_worker *worker)
{
	struct kws_worker *other;
	struct kws_crew *crew;
	bool found = false;
	unsigned int i;

	rcu_read_lock_sched();
	kws_for_each_crew(crew, i, worker->pool) {
		found = !kws_inbox_empty(&crew->inbox);
		kws_for_each_busy(other, crew)
			found |= other != worker && kws_deque_size(&other->deque) > 0 &&
				 jiffies - READ_ONCE(other->started_at) > KWS_WAIT_STEP_ASIDE;
		if (found)
			break;
	}
	rcu_read_unlock_sched();
	return found;
}

/*
 * Descendants that keep spawning must not starve older ones, nor the pool's other jobs. The waiter
 * may not run those, so it steps aside for a spare.
 */
static noinline struct kws_job *kws_wait_fairly(struct kws_worker *worker,
						const struct kws_filter *filter, unsigned int turn)
{
	struct kws_job *job;

	worker->visited_at = jiffies;
	if (turn % KWS_WAIT_STEP_ASIDE == 0 && kws_wait_neglects(worker)) {
		kws_block_begin(worker);
		schedule_timeout_idle(1);
		kws_block_end(worker);
		return kws_wait_scan(worker, filter, ULONG_MAX);
	}
	job = kws_take_oldest(worker);
	if (!job || kws_filter_match(filter, job))
		return job;
	kws_wait_pass_on(worker, job);
	return NULL;
}

/* Runs @scope, or jobs below it, until @latch is set. @worker is the current one, of their pool. */
void kws_wait(struct kws_worker *worker, struct kws_job *scope, struct kws_latch *latch)
{
	struct kws_filter filter = { scope, kws_stack_left(worker) < KWS_STACK_HELP };
	unsigned int jobs = 0, turns = 0;

	kws_check_stack(worker);
	while (!kws_latch_is_set(latch)) {
		struct kws_job *job = NULL;

		if (++jobs > KWS_WAIT_LONG && kws_jiffy_passed(worker->visited_at))
			job = kws_wait_fairly(worker, &filter, ++turns);
		job = job ?: kws_wait_take(worker, &filter);
		job = job ?: kws_wait_search(worker, &filter, latch);
		if (job)
			kws_run_job(worker, job);
		kws_cond_resched();
	}
}
