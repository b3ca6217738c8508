/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's types that clients' objects embed. Nothing here is API. */
#ifndef KWS_JOB_H
#define KWS_JOB_H

#include <linux/list.h>
#include <linux/llist.h>
#include <linux/lockdep.h>
#include <linux/sched.h>

struct kws_inbox;
struct kws_worker;

/*
 * The one thing that the scheduler queues. A job belongs to whoever queues it, then to the
 * queue, then to the one worker that takes it out.
 */
struct kws_job {
	void (*run)(struct kws_job *job, struct kws_worker *worker);
	/* The job that cannot finish before this one has, and so outlives it; or NULL. */
	struct kws_job *parent;
	union {
		struct llist_node arrival;
		struct list_head entry;		/* inbox->lock */
	};
	/* The inbox whose backlog holds @entry, else NULL. Written under that inbox's lock. */
	struct kws_inbox *inbox;
};

/* An event that happens once and has one waiter, who may free it as soon as it sees it. */
struct kws_latch {
	/* Atomic: 0, the sleeping waiter's task_struct, or KWS_LATCH_SET. */
	unsigned long state;
	/* An unprotected hint: a worker that runs part of what the waiter waits for. */
	struct kws_worker *thief;
};

#define KWS_LATCH_SET	1UL

/* With less stack than this left, a waiter runs only its own children, and loops stop splitting. */
#define KWS_STACK_HELP	(THREAD_SIZE / 2)
/* With less than this, it warns. */
#define KWS_STACK_WARN	(THREAD_SIZE / 4)

/* The flags of a task that its children inherit. */
#define KWS_MEMALLOC	(PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS)

/* For paths that may compute for long without taking any lock. */
static __always_inline void kws_cond_resched(void)
{
	/* With CONFIG_PREEMPT, User-Mode Linux preempts only here, and never from an interrupt. */
	if (IS_ENABLED(CONFIG_UML)) {
		preempt_disable();
		preempt_enable();
	}
	cond_resched();
}

/* For lockdep: a Bloom filter of the classes that a job's ancestors belong to. */
struct kws_lineage {
#ifdef CONFIG_LOCKDEP
	u64 bits;
#endif
};

/* A static lockdep map for each place where this macro is expanded. */
#ifdef CONFIG_LOCKDEP
#define KWS_SITE_MAP(name)								\
	({										\
		static struct lockdep_map __map = STATIC_LOCKDEP_MAP_INIT(name, &__map);	\
											\
		&__map;									\
	})
#else
#define KWS_SITE_MAP(...)	NULL
#endif

#endif /* KWS_JOB_H */
