/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An inbox is a queue of jobs, oldest first. Every call may run together with any other, and all
 * but kws_inbox_take_below() work in any context. A job passes three places:
 *
 *   arrivals   an llist, newest first           add: lock-free
 *   backlog    a list, newest first             sort, refill, remove: under the lock
 *   front      a small ring with the oldest     take: lock-free
 *
 * So the lock is taken once for many jobs, yet a job can be removed from anywhere: a sort and a
 * recall of the front put them all on the backlog.
 *
 * kws_inbox_empty() misses a job that is on its way between two places, so a worker may go idle
 * although that job waits. Whoever has moved jobs must therefore check afterwards whether a crew
 * needs waking, as a submitter does.
 */
#ifndef KWS_SCHED_INBOX_H
#define KWS_SCHED_INBOX_H

#include <kws/deque.h>
#include <kws/job.h>
#include <linux/spinlock.h>

#include "tuning.h"

struct kws_inbox {
	struct llist_head arrivals;
	unsigned int nr_arrivals;	/* unprotected: about how many, since the last sort */
	u32 sorted;			/* lock: jobs, ever, less those removed; read without it */

	/* The front's jobs are at the indices [head, tail). */
	unsigned long head ____cacheline_aligned_in_smp;	/* only advanced, atomically */
	unsigned long tail;		/* lock; read without it */
	unsigned long listed;		/* lock: the jobs on @backlog; read without it */
	raw_spinlock_t lock;
	struct list_head backlog;	/* lock */
	struct kws_job *front[KWS_FRONT_JOBS];	/* lock; read without it */
};

/* Which jobs a waiter may run. */
struct kws_filter {
	const struct kws_job *scope;
	bool children_only;
};

void kws_inbox_init(struct kws_inbox *inbox);
void kws_inbox_sort(struct kws_inbox *inbox);
void kws_inbox_refill(struct kws_inbox *inbox);
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job);
struct kws_job *kws_inbox_take_below(struct kws_inbox *inbox, struct kws_deque *deque,
				     const struct kws_filter *filter, unsigned long limit);
unsigned long kws_inbox_size(struct kws_inbox *inbox);
bool kws_inbox_waits(struct kws_inbox *inbox, u32 ticket);

/* For the next job that is added: how many will have been taken, ever, once that one has. */
static __always_inline u32 kws_inbox_ticket(const struct kws_inbox *inbox)
{
	return READ_ONCE(inbox->nr_arrivals) + READ_ONCE(inbox->sorted) + 1;
}

/* Fully ordered. Returns true if no other arrival was waiting. */
static __always_inline bool kws_inbox_add(struct kws_inbox *inbox, struct kws_job *job)
{
	struct llist_node *first = READ_ONCE(inbox->arrivals.first);
	unsigned int count = READ_ONCE(inbox->nr_arrivals) + 1;

	WRITE_ONCE(inbox->nr_arrivals, count);
	/* This is llist_add(), which older kernels do not inline. */
	do {
		job->arrival.next = first;
	} while (!try_cmpxchg(&inbox->arrivals.first, &first, &job->arrival));
	/*
	 * Keep the arrivals few. A cancel has to sort them all with interrupts off, and could
	 * otherwise find a million.
	 */
	if (unlikely(count >= KWS_STRIDE_JOBS))
		kws_inbox_sort(inbox);
	return !first;
}

/* Returns the oldest job, or NULL if the front is empty. */
static __always_inline struct kws_job *kws_inbox_take(struct kws_inbox *inbox)
{
	unsigned long head = READ_ONCE(inbox->head);

	/* Pairs with the release in kws_inbox_refill(). See push-steal.litmus. */
	while ((long)(smp_load_acquire(&inbox->tail) - head) > 0) {
		struct kws_job *job = READ_ONCE(inbox->front[head % KWS_FRONT_JOBS]);

		/* Keeps that read before the slot's reuse by a refill. See slot-reuse.litmus. */
		if (likely(try_cmpxchg(&inbox->head, &head, head + 1)))
			return job;
	}
	return NULL;
}

static inline bool kws_inbox_empty(const struct kws_inbox *inbox)
{
	return (long)(READ_ONCE(inbox->tail) - READ_ONCE(inbox->head)) <= 0 &&
	       !READ_ONCE(inbox->listed) && llist_empty(&inbox->arrivals);
}

/* Also sees the jobs that are being moved. */
static inline bool kws_inbox_surely_empty(struct kws_inbox *inbox)
{
	unsigned long flags;
	bool empty;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	empty = kws_inbox_empty(inbox);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	return empty;
}

/* The caller keeps @job from starting or ending, which keeps all its ancestors alive. */
static inline bool kws_filter_match(const struct kws_filter *filter, const struct kws_job *job)
{
	if (filter->children_only)
		return job == filter->scope || job->parent == filter->scope;
	/* The reads are dependent, and pair with the release in kws_group_wait(). */
	while (job && job != filter->scope)
		job = READ_ONCE(job->parent);
	return job;
}

#endif /* KWS_SCHED_INBOX_H */
