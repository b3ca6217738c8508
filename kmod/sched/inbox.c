// SPDX-License-Identifier: GPL-2.0
/* The locked side of an inbox. Lists are linked by hand: CONFIG_DEBUG_LIST costs a call a link. */

#include <linux/sched.h>

#include "../compat.h"
#include "deque.h"
#include "inbox.h"

void kws_inbox_init(struct kws_inbox *inbox)
{
	*inbox = (struct kws_inbox){};
	raw_spin_lock_init(&inbox->lock);
	INIT_LIST_HEAD(&inbox->backlog);
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_init);

/* Puts @job on the backlog, just before @next. The caller counts it in @listed. */
static __always_inline void kws_inbox_link(struct kws_inbox *inbox, struct kws_job *job,
					   struct list_head *next)
{
	job->entry.next = next;
	job->entry.prev = next->prev;
	next->prev->next = &job->entry;
	next->prev = &job->entry;
	WRITE_ONCE(job->inbox, inbox);
}

static __always_inline void kws_inbox_unlink(struct kws_inbox *inbox, struct kws_job *job)
{
	__list_del(job->entry.prev, job->entry.next);
	WRITE_ONCE(job->inbox, NULL);
	WRITE_ONCE(inbox->listed, inbox->listed - 1);
}

/* Moves the arrivals to the new end of the backlog. */
static __always_inline void kws_inbox_sort_locked(struct kws_inbox *inbox)
{
	struct list_head *newer = &inbox->backlog;
	unsigned long listed = inbox->listed;
	struct llist_node *node;

	if (llist_empty(&inbox->arrivals))
		return;
	WRITE_ONCE(inbox->nr_arrivals, 0);
	for (node = llist_del_all(&inbox->arrivals); node; listed++) {
		struct kws_job *job = llist_entry(node, struct kws_job, arrival);

		node = node->next;
		kws_inbox_link(inbox, job, newer);
		newer = &job->entry;
	}
	WRITE_ONCE(inbox->listed, listed);
}

/* Moves the front back to the old end of the backlog. A take that is under way fails. */
static void kws_inbox_recall(struct kws_inbox *inbox)
{
	unsigned long head = xchg(&inbox->head, inbox->tail), i = inbox->tail;

	WRITE_ONCE(inbox->listed, inbox->listed + i - head);
	while (i-- != head)
		kws_inbox_link(inbox, inbox->front[i % KWS_FRONT_JOBS], inbox->backlog.next);
}

/* Fully ordered, for the sake of kws_inbox_add(). */
void kws_inbox_sort(struct kws_inbox *inbox)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	kws_inbox_sort_locked(inbox);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	/* The jobs are in sight again. Pairs with kws_recheck(). See sleep-wake.litmus. */
	smp_mb();
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_sort);

/* A walk that drops the lock marks its place with a job that has no function. */
static bool kws_job_is_cursor(const struct kws_job *job)
{
	return !job->run;
}

/* Moves the oldest jobs to the front, as far as it has room. */
void kws_inbox_refill(struct kws_inbox *inbox)
{
	unsigned long flags, tail, end;
	struct kws_job *job, *next;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	if (inbox->listed < KWS_FRONT_JOBS)
		kws_inbox_sort_locked(inbox);
	tail = inbox->tail;
	/* The stores below depend on this. Pairs with kws_inbox_take(); see slot-reuse.litmus. */
	end = READ_ONCE(inbox->head) + KWS_FRONT_JOBS;
	list_for_each_entry_safe(job, next, &inbox->backlog, entry) {
		if (tail == end)
			break;
		if (unlikely(kws_job_is_cursor(job)))
			continue;
		kws_inbox_unlink(inbox, job);
		WRITE_ONCE(inbox->front[tail++ % KWS_FRONT_JOBS], job);
	}
	/* Pairs with the acquire in kws_inbox_take(). See push-steal.litmus. */
	smp_store_release(&inbox->tail, tail);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_refill);

/*
 * Takes @job out if it is here, and leaves the others in their order. The caller keeps the job
 * alive, and job->inbox was NULL when it was added.
 */
bool kws_inbox_remove(struct kws_inbox *inbox, struct kws_job *job)
{
	unsigned long flags;
	bool found;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	kws_inbox_sort_locked(inbox);
	if (READ_ONCE(job->inbox) != inbox)
		kws_inbox_recall(inbox);
	found = READ_ONCE(job->inbox) == inbox;
	if (found)
		kws_inbox_unlink(inbox, job);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	return found;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_remove);

/*
 * Looks through the newest @limit jobs for those that @filter accepts. Returns one, or NULL, and
 * moves its neighbours to @deque, which the caller owns. This call alone sleeps.
 */
struct kws_job *kws_inbox_take_below(struct kws_inbox *inbox, struct kws_deque *deque,
				     const struct kws_filter *filter, unsigned long limit)
{
	struct kws_job cursor = {}, *found = NULL;

	raw_spin_lock_irq(&inbox->lock);
	kws_inbox_sort_locked(inbox);
	list_add_tail(&cursor.entry, &inbox->backlog);
	for (;;) {
		unsigned long stride = min_t(unsigned long, limit, KWS_STRIDE_JOBS);
		struct kws_job *job, *prev;

		/* A job in the front may start and be freed at any time, so it cannot be read. */
		if (inbox->listed < limit)
			kws_inbox_recall(inbox);
		limit -= stride;
		job = list_prev_entry(&cursor, entry);
		for (; !list_entry_is_head(job, &inbox->backlog, entry); job = prev) {
			prev = list_prev_entry(job, entry);
			if (kws_job_is_cursor(job))
				continue;
			if (!stride--)
				break;
			if (!kws_filter_match(filter, job))
				continue;
			if (found && !kws_deque_push(deque, found))
				break;
			kws_inbox_unlink(inbox, job);
			found = job;
		}
		if (found || !limit || list_entry_is_head(job, &inbox->backlog, entry))
			break;
		list_del(&cursor.entry);
		list_add(&cursor.entry, &job->entry);
		raw_spin_unlock_irq(&inbox->lock);
		cond_resched();
		raw_spin_lock_irq(&inbox->lock);
	}
	list_del(&cursor.entry);
	raw_spin_unlock_irq(&inbox->lock);
	return found;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_take_below);

/* For reports. It moves nothing. */
unsigned long kws_inbox_size(struct kws_inbox *inbox)
{
	unsigned long flags, size;
	struct llist_node *node;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	size = inbox->tail - READ_ONCE(inbox->head) + inbox->listed;
	/* Jobs leave the llist only under the lock. */
	for (node = READ_ONCE(inbox->arrivals.first); node; node = READ_ONCE(node->next))
		size++;
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	return size;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_size);
