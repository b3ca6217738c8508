// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a latch. A worker that waits for its own pool runs descendants of what it waits for
 * meanwhile, and nothing else: any other job might need a lock that the waiter holds.
 */

#include <linux/sched/rt.h>

#include "steal.h"
#include "wait.h"

/* Any context. The latch may be freed as soon as it is set. */
void kws_latch_set(struct kws_latch *latch)
{
	unsigned long waiter;

	/*
	 * The waiter may see the latch set, return and exit before we call wake_up_process(). RCU
	 * keeps its task_struct until then.
	 */
	rcu_read_lock_sched();
	/* Fully ordered. Pairs with kws_latch_is_set() and kws_latch_sleep(); join.litmus. */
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

/* Waits for the latch without running any job meanwhile. */
void kws_latch_wait(struct kws_latch *latch)
{
	while (!kws_latch_is_set(latch))
		kws_latch_sleep(kws_current_worker(), latch, TASK_UNINTERRUPTIBLE, NULL);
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

/*
 * Steals from the worker that stole the waiter's child, whose deque probably holds descendants. The
 * caller checks that afterwards: until a job is ours, it may be freed while we read its ancestry.
 */
static struct kws_job *kws_wait_steal(struct kws_worker *worker, struct kws_latch *latch)
{
	struct kws_worker *thief = READ_ONCE(latch->thief);
	struct kws_job *job = NULL;

	if (!thief || thief == worker)
		return NULL;
	rcu_read_lock_sched();
	/*
	 * @thief is a stale hint: that worker may have retired, and its memory may now be a worker
	 * of another pool, whose jobs we must not take. Pairs with the release in
	 * kws_worker_create().
	 */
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

/*
 * Moves up to KWS_STRIDE_JOBS from each of the crew's deques to its inbox. Returns the size of the
 * longest deque afterwards.
 */
static long kws_wait_evict(struct kws_crew *crew)
{
	struct kws_worker *victim;
	struct kws_job *job;
	long left = 0;

	rcu_read_lock();
	kws_for_each_busy(victim, crew) {
		for (int n = 0; n < KWS_STRIDE_JOBS && kws_deque_size(&victim->deque) > 0; n++)
			if (kws_deque_steal(&victim->deque, &job) == KWS_STEAL_OK)
				kws_inbox_add(&crew->inbox, job);
		left = max(left, kws_deque_size(&victim->deque));
	}
	rcu_read_unlock();
	return left;
}

/*
 * Looks at every job in the pool. This is the last resort of a waiter whose child lies in a queue
 * that no thread is left to serve. A deque cannot be searched, so all are first emptied into
 * inboxes.
 */
static struct kws_job *kws_wait_dig(struct kws_worker *worker, const struct kws_filter *filter)
{
	struct kws_crew *crew;
	unsigned int i;

	kws_for_each_crew(crew, i, worker->pool) {
		long left = LONG_MAX;

		/* The owners may keep pushing, so stop after as many jobs as the first pass saw. */
		do {
			left = min(left - KWS_STRIDE_JOBS, kws_wait_evict(crew));
			kws_notify(worker->pool);
			cond_resched();
		} while (left > 0);
	}
	return kws_wait_scan(worker, filter, ULONG_MAX);
}

/* Returns a job to run, or NULL after a sleep or once the latch is set. The deque is empty. */
static noinline struct kws_job *kws_wait_search(struct kws_worker *worker,
						const struct kws_filter *filter,
						struct kws_latch *latch)
{
	unsigned int rounds = filter->children_only ? 0 : KWS_WAIT_ROUNDS;
	struct kws_job *job = kws_wait_scan(worker, filter, KWS_GLANCE_JOBS);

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

	/*
	 * No other worker is busy, so nobody is running the job that we wait for. It must lie in a
	 * queue, beyond what the scan above has looked at.
	 */
	if (lower_32_bits(atomic64_read(&worker->pool->active)) == 1) {
		job = kws_wait_dig(worker, filter);
		if (job)
			return job;
	}

	/* Sleep as TASK_IDLE, so that the hung task detector names a stuck child and not us. */
	WRITE_ONCE(worker->nudged, false);
	WRITE_ONCE(worker->waiting, true);
	kws_latch_sleep(worker, latch, TASK_IDLE, &worker->nudged);
	WRITE_ONCE(worker->waiting, false);
	return kws_latch_is_set(latch) ? NULL : kws_wait_dig(worker, filter);
}

/* Descendants that keep spawning must not starve older ones, in an inbox or in the deque. */
static noinline struct kws_job *kws_wait_take_oldest(struct kws_worker *worker,
						     const struct kws_filter *filter)
{
	struct kws_job *job = kws_take_oldest(worker);

	WRITE_ONCE(worker->nudged, false);
	if (job && !kws_filter_match(filter, job)) {
		kws_wait_pass_on(worker, job);
		job = NULL;
	}
	if (job)
		kws_run_nested(worker, job);
	/* In a FIFO pool, a spare that has been woken gets the CPU only if this worker sleeps. */
	if (rt_task(current) && READ_ONCE(worker->state) == KWS_OVERRUN &&
	    READ_ONCE(worker->crew->count[KWS_RUNNING]))
		schedule_timeout_idle(1);
	/* If the crew is vacant a spare will serve the inbox. Otherwise look there ourselves. */
	return READ_ONCE(worker->crew->vacant) ? NULL : kws_wait_scan(worker, filter, ULONG_MAX);
}

/* Runs @scope, or jobs below it, until @latch is set. @worker is the current one, of their pool. */
void kws_wait(struct kws_worker *worker, struct kws_job *scope, struct kws_latch *latch)
{
	struct kws_filter filter = { scope, kws_stack_left(worker) < KWS_STACK_HELP };
	unsigned long jobs = 0;

	kws_check_stack(worker);
	while (!kws_latch_is_set(latch)) {
		struct kws_job *job = NULL;

		if (++jobs > KWS_LONG_WAIT_JOBS && READ_ONCE(worker->nudged))
			job = kws_wait_take_oldest(worker, &filter);
		job = job ?: kws_wait_take(worker, &filter);
		job = job ?: kws_wait_search(worker, &filter, latch);
		if (job)
			kws_run_nested(worker, job);
		kws_cond_resched();
	}
}
