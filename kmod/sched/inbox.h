/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An inbox takes jobs from everyone who cannot push to a deque.
 *
 *                                  | context      | runs together with
 *   add, empty                     | any          | everything, lock-free
 *   all others                     | task, sleeps | each other, under the lock
 *
 * Jobs arrive on an llist, newest first. Sorting moves them to the backlog, which is oldest first
 * and can be unlinked from the middle. A job that is being moved is out of sight for a moment, so
 * whoever sorts or takes calls kws_notify() afterwards if anything is left.
 */
#ifndef KWS_SCHED_INBOX_H
#define KWS_SCHED_INBOX_H

#include <kws/deque.h>
#include <kws/job.h>
#include <linux/spinlock.h>

struct kws_inbox {
	struct llist_head arrivals;

	spinlock_t lock ____cacheline_aligned_in_smp;
	struct llist_node *unsorted;	/* lock: the arrivals that a sort has yet to move */
	struct list_head sorted;	/* lock: those that it has moved */
	struct list_head backlog;	/* lock */
	unsigned long listed;		/* lock: the jobs on those two lists; read without it */
};

/* Which jobs a waiter may run. */
struct kws_filter {
	const struct kws_job *scope;
	bool children_only;
};

void kws_inbox_init(struct kws_inbox *inbox);
void kws_inbox_sort(struct kws_inbox *inbox);
struct kws_job *kws_inbox_take(struct kws_inbox *inbox, struct kws_deque *deque);
struct kws_job *kws_inbox_take_below(struct kws_inbox *inbox, struct kws_deque *deque,
				     const struct kws_filter *filter, unsigned long limit);
unsigned long kws_inbox_size(struct kws_inbox *inbox);
bool kws_inbox_remove(struct kws_job *job);

/*
 * Fully ordered. Returns true if no other arrival was waiting. This is llist_add(), which older
 * kernels do not inline.
 */
static __always_inline bool kws_inbox_add(struct kws_inbox *inbox, struct kws_job *job)
{
	struct llist_node *first = READ_ONCE(inbox->arrivals.first);

	do {
		job->arrival.next = first;
	} while (!try_cmpxchg(&inbox->arrivals.first, &first, &job->arrival));
	return !first;
}

static inline bool kws_inbox_empty(const struct kws_inbox *inbox)
{
	return llist_empty(&inbox->arrivals) && !READ_ONCE(inbox->listed);
}

/* The caller keeps @job from starting, which keeps all its ancestors alive. */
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
