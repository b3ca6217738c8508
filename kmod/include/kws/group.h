/* SPDX-License-Identifier: GPL-2.0 */
/* Groups: spawn any number of tasks, then wait for them all or be called back. */
#ifndef KWS_GROUP_H
#define KWS_GROUP_H

#include <kws/job.h>
#include <kws/pool.h>
#include <linux/atomic.h>
#include <linux/lockdep.h>

/**
 * struct kws_task - one call in a group; its fields are private
 *
 * It needs no initialization. Its function may sleep, spawn it again, or free it.
 */
struct kws_task {
	/* private: all set by kws_spawn(), then read by the worker that takes the job */
	struct kws_job job;
	int (*fn)(struct kws_task *task);
	struct kws_lineage lineage;
	unsigned int memalloc;
	bool own;	/* made by kws itself: it runs even after a cancel */
};

/**
 * struct kws_group - tasks that finish together; its fields are private
 *
 * A group is closed exactly once, by kws_group_wait() or kws_group_then(). Until then anyone may
 * spawn into it, and from then on only its own tasks.
 */
struct kws_group {
	/* private: */
	struct kws_job job;		/* the tasks' parent, and the job that calls @done */
	struct kws_pool *pool;		/* constant */
	void (*discard)(struct kws_task *task);		/* set before the first spawn */
	void (*done)(struct kws_group *group, int err);	/* set before the group is closed */
	struct kws_worker *waiter;	/* likewise, if the waiter is a worker of @pool */
	int err;			/* set once, by cmpxchg() */
	atomic_long_t state;		/* unfinished tasks, and whether it is open */
	struct kws_latch latch;
	struct lockdep_map map;
};

void __kws_group_init(struct kws_group *group, struct kws_pool *pool, const char *name,
		      struct lock_class_key *key);

/**
 * kws_group_init() - make an open, empty group
 * @group: the group: new, or finished.
 * @pool: where its tasks run.
 *
 * Context: Any.
 */
#define kws_group_init(group, pool)						\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kws_group_init(group, pool, "(kws_group)" #group, &__key);	\
	} while (0)

/**
 * kws_group_set_discard() - say what becomes of tasks that are cancelled before they start
 * @group: the group, before its first spawn.
 * @discard: is called on a worker in place of the task's function. It may sleep, or free the task.
 *
 * Context: Any.
 */
void kws_group_set_discard(struct kws_group *group, void (*discard)(struct kws_task *task));

/**
 * kws_spawn() - add a task to a group
 * @group: the group.
 * @task: the task, which must stay valid until @fn or the discard callback is called.
 * @fn: its function. The first result other than 0 cancels the group and becomes its result.
 *
 * The task inherits the caller's memalloc_noio_save() and memalloc_nofs_save() scope.
 *
 * Context: Task, softirq or hardirq. Never sleeps, and needs no memory.
 */
void kws_spawn(struct kws_group *group, struct kws_task *task, int (*fn)(struct kws_task *task));

/**
 * kws_group_wait() - close a group and wait for its tasks
 * @group: the group. It may be freed as soon as this returns.
 *
 * A worker of the group's pool runs the group's tasks meanwhile, and whatever those wait for, but
 * nothing else. So the caller may hold a lock that none of these takes. Other callers sleep.
 *
 * Context: Sleeps.
 * Return: 0, the first result other than 0, or -ECANCELED. Misuse warns, and gives -EINVAL for a
 * group that is already closed and -EDEADLK for a wait from one of its own tasks.
 */
int kws_group_wait(struct kws_group *group);

/**
 * kws_group_then() - close a group and be called when its tasks have finished
 * @group: the group.
 * @done: gets what kws_group_wait() would have returned. It runs on a worker, never inside this
 *	call, and may sleep, free the group or initialize it again.
 *
 * Context: Task, softirq or hardirq. Never sleeps, and needs no memory.
 */
void kws_group_then(struct kws_group *group, void (*done)(struct kws_group *group, int err));

/**
 * kws_group_cancel() - discard the tasks that have not started
 * @group: the group. It still has to be closed.
 *
 * Context: Task, softirq or hardirq. Never sleeps.
 */
void kws_group_cancel(struct kws_group *group);

/**
 * kws_group_cancelled() - whether a group has been cancelled, or a task has failed
 * @group: the group.
 *
 * Context: Any.
 * Return: True if a long task may as well stop.
 */
static inline bool kws_group_cancelled(const struct kws_group *group)
{
	return READ_ONCE(group->err);
}

/**
 * kws_task_group() - the group that a task was spawned into
 * @task: the task.
 *
 * Context: The task's function, or the discard callback.
 * Return: The group.
 */
static inline struct kws_group *kws_task_group(const struct kws_task *task)
{
	return container_of(task->job.parent, struct kws_group, job);
}

#endif /* KWS_GROUP_H */
