// SPDX-License-Identifier: GPL-2.0
/* Groups. Whoever brings group->state to 0 ends the group, and is the last to touch it. */

#include <kws/group.h>

#include "../sched/queue.h"
#include "../sched/wait.h"
#include "child.h"
#include "group.h"

#define KWS_GROUP_OPEN	1L
#define KWS_GROUP_TASK	2L

static void kws_group_run_done(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_group *group = container_of(job, struct kws_group, job);
	void (*done)(struct kws_group *group, int err) = group->done;

	if (kws_park_if_frozen(worker, job))
		return;
	kws_callback_begin(worker, job, done);
	done(group, READ_ONCE(group->err));
	kws_callback_end(worker, job, done);
}

void __kws_group_init(struct kws_group *group, struct kws_pool *pool, const char *name,
		      struct lock_class_key *key)
{
	group->job.run = kws_group_run_done;
	group->job.parent = NULL;
	group->pool = pool;
	group->discard = NULL;
	group->done = NULL;
	group->waiter = NULL;
	group->err = 0;
	atomic_long_set(&group->state, KWS_GROUP_OPEN);
	kws_latch_init(&group->latch);
	lockdep_init_map(&group->map, name, key, 0);
}
EXPORT_SYMBOL_GPL(__kws_group_init);

void kws_group_set_discard(struct kws_group *group, void (*discard)(struct kws_task *task))
{
	WRITE_ONCE(group->discard, discard);
}
EXPORT_SYMBOL_GPL(kws_group_set_discard);

void kws_group_cancel(struct kws_group *group)
{
	cmpxchg(&group->err, 0, -ECANCELED);
}
EXPORT_SYMBOL_GPL(kws_group_cancel);

static void kws_task_call(struct kws_group *group, struct kws_task *task)
{
	void (*discard)(struct kws_task *task);
	int err;

	if (likely(!kws_group_cancelled(group)) || task->own) {
		err = task->fn(task);
		if (unlikely(err))
			cmpxchg(&group->err, 0, err);
		return;
	}
	discard = READ_ONCE(group->discard);
	if (discard)
		discard(task);
}

static void kws_task_run(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_task *task = container_of(job, struct kws_task, job);
	struct kws_group *group = kws_task_group(task);
	struct kws_outer outer;
	struct kws_hold hold;

	/* Nobody waits for a group that has a done callback, so its tasks are roots. */
	if (READ_ONCE(group->done) && kws_park_if_frozen(worker, job))
		return;
	if (READ_ONCE(group->waiter) != worker && READ_ONCE(group->latch.thief) != worker)
		WRITE_ONCE(group->latch.thief, worker);

	kws_child_begin(worker, &outer, job, &group->job, task->fn, task->memalloc, task->lineage);
	kws_hold_begin(worker, &hold, &group->map);
	kws_task_call(group, task);
	kws_hold_end(worker, &hold);
	kws_child_end(worker, &outer);

	/*
	 * Fully ordered: whoever ends the group sees what every task wrote, and the closing. Pairs
	 * with itself and with kws_group_close(). See last-child.litmus.
	 */
	if (atomic_long_sub_return(KWS_GROUP_TASK, &group->state))
		return;
	if (group->done)
		kws_queue_in_order(group->pool, &group->job);
	else
		kws_latch_set(&group->latch);
}

static __always_inline void kws_group_add(struct kws_group *group, struct kws_task *task,
					  int (*fn)(struct kws_task *task), bool own)
{
	/* Unordered: the caller keeps the group from ending, and queueing publishes the task. */
	long state = atomic_long_fetch_add_relaxed(KWS_GROUP_TASK, &group->state);
	struct kws_worker *worker = kws_current_worker();

	if (WARN_ONCE(!state, "kws: %ps spawned into a group that has ended\n", fn)) {
		atomic_long_sub(KWS_GROUP_TASK, &group->state);
		return;
	}
	WARN_ONCE(!(state & KWS_GROUP_OPEN) && !(worker && worker->scope != &worker->anchor),
		  "kws: %ps spawned into a closed group from outside it\n", fn);

	task->job.run = kws_task_run;
	task->job.parent = &group->job;
	task->fn = fn;
	task->own = own;
	task->lineage = kws_lineage(worker);
	task->memalloc = kws_memalloc_scope();
	if (worker && worker->pool == group->pool)
		kws_queue_local(worker, &task->job);
	else
		kws_queue_in_order(group->pool, &task->job);
}

void kws_spawn(struct kws_group *group, struct kws_task *task, int (*fn)(struct kws_task *task))
{
	kws_group_add(group, task, fn, false);
}
EXPORT_SYMBOL_GPL(kws_spawn);

/*
 * Spawns a task of kws's own, which the client's discard callback could not handle. So @fn is
 * called even if the group has been cancelled, and must check for that itself.
 */
void kws_spawn_own(struct kws_group *group, struct kws_task *task,
		   int (*fn)(struct kws_task *task))
{
	kws_group_add(group, task, fn, true);
}

static bool kws_group_may_close(struct kws_group *group)
{
	return !WARN_ONCE(!(atomic_long_read(&group->state) & KWS_GROUP_OPEN),
			  "kws: a group is closed twice, or was never initialized\n");
}

/* Returns true if that ends the group. */
static bool kws_group_close(struct kws_group *group)
{
	/* Fully ordered. Pairs with the subtraction in kws_task_run(). See last-child.litmus. */
	return atomic_long_fetch_andnot(KWS_GROUP_OPEN, &group->state) == KWS_GROUP_OPEN;
}

int kws_group_wait(struct kws_group *group)
{
	struct kws_worker *worker = kws_current_worker();
	struct kws_filter below = { &group->job };
	bool helps = worker && worker->pool == group->pool;

	might_sleep();
	if (!kws_group_may_close(group))
		return -EINVAL;
	if (WARN_ONCE(worker && kws_filter_match(&below, worker->scope),
		      "kws: %ps waits for its own group\n", worker->callback))
		return -EDEADLK;
	kws_hold_wait(&group->map);

	/*
	 * From now on, whoever waits for the caller also waits for these tasks. Publishes the scope
	 * to the dependent reads in kws_filter_match().
	 */
	smp_store_release(&group->job.parent, worker ? worker->scope : NULL);
	if (helps) {
		WRITE_ONCE(group->waiter, worker);
		if (!kws_group_close(group))
			kws_wait(worker, &group->job, &group->latch);
	} else {
		kws_check_reclaim(group->pool, (void *)_RET_IP_);
		if (!kws_group_close(group))
			kws_latch_wait(&group->latch);
	}
	return READ_ONCE(group->err);
}
EXPORT_SYMBOL_GPL(kws_group_wait);

/*
 * kws_group_then() has made the group's tasks roots. Left in the caller's deque, they could have to
 * wait until its callback returns, so move them to an inbox.
 *
 * This stops at the first job that is not the group's. A search of the whole deque would take
 * quadratic time if a callback closed many small groups on top of the tasks of a large one.
 */
static void kws_group_hand_over(struct kws_group *group, struct kws_worker *worker)
{
	struct kws_job *job, *next;
	LLIST_HEAD(oldest_first);

	while ((job = kws_deque_take(&worker->deque)) && job->parent == &group->job)
		__llist_add(&job->arrival, &oldest_first);
	if (job)
		kws_queue_local(worker, job);
	llist_for_each_entry_safe(job, next, oldest_first.first, arrival)
		kws_queue_in_order(group->pool, job);
}

void kws_group_then(struct kws_group *group, void (*done)(struct kws_group *group, int err))
{
	struct kws_worker *worker = kws_current_worker();

	if (!kws_group_may_close(group) ||
	    WARN_ONCE(!done, "kws: %s() without a callback\n", __func__))
		return;
	WRITE_ONCE(group->done, done);
	if (worker && worker->pool == group->pool)
		kws_group_hand_over(group, worker);
	if (kws_group_close(group))
		kws_queue_in_order(group->pool, &group->job);
}
EXPORT_SYMBOL_GPL(kws_group_then);
