// SPDX-License-Identifier: GPL-2.0
/* The locked side of an inbox. */

#include <linux/sched.h>

#include "export.h"
#include "deque.h"
#include "inbox.h"

void kws_inbox_init(struct kws_inbox *inbox)
{
	*inbox = (struct kws_inbox){};
	raw_spin_lock_init(&inbox->lock);
	INIT_LIST_HEAD(&inbox->backlog);
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_init);

static void kws_inbox_unlink(struct kws_inbox *inbox, struct kws_job *job)
{
	list_del(&job->entry);
	WRITE_ONCE(job->inbox, NULL);
	WRITE_ONCE(inbox->listed, inbox->listed - 1);
	WRITE_ONCE(inbox->sorted, inbox->sorted - 1);
}

/*
 * Moves the arrivals to the new end of the backlog. Both lists are newest first, and arrival.next
 * overlays entry.next, so only the prev pointers need to be set.
 */
static __always_inline void kws_inbox_sort_locked(struct kws_inbox *inbox)
{
	struct list_head *newer = &inbox->backlog, *older = newer->next, *node;
	unsigned long listed = inbox->listed;
	u32 unlisted = inbox->sorted - listed;

	static_assert(offsetof(struct kws_job, arrival.next) == offsetof(struct kws_job, entry.next));
	if (llist_empty(&inbox->arrivals))
		return;
	/* An estimate, for the tickets that are drawn during the walk. */
	WRITE_ONCE(inbox->sorted, inbox->sorted + READ_ONCE(inbox->nr_arrivals));
	WRITE_ONCE(inbox->nr_arrivals, 0);
	newer->next = (struct list_head *)llist_del_all(&inbox->arrivals);
	for (; (node = newer->next); newer = node, listed++) {
		node->prev = newer;
		WRITE_ONCE(list_entry(node, struct kws_job, entry)->inbox, inbox);
	}
	__list_del(newer, older);
	WRITE_ONCE(inbox->listed, listed);
	WRITE_ONCE(inbox->sorted, unlisted + listed);
}

/* Moves the front back to the old end of the backlog. A take that is under way fails. */
static void kws_inbox_recall(struct kws_inbox *inbox)
{
	unsigned long head = xchg(&inbox->head, inbox->tail), i = inbox->tail;

	WRITE_ONCE(inbox->listed, inbox->listed + i - head);
	while (i-- != head) {
		list_add_tail(&inbox->front[i % KWS_FRONT_JOBS]->entry, &inbox->backlog);
		WRITE_ONCE(inbox->front[i % KWS_FRONT_JOBS]->inbox, inbox);
	}
}

/* Ends with a full barrier, because kws_inbox_add() calls this and must be fully ordered. */
void kws_inbox_sort(struct kws_inbox *inbox)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	kws_inbox_sort_locked(inbox);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	/*
	 * A worker that went idle during the sort may have missed the jobs. Order their arrival on
	 * the backlog before our caller's read of demand, so that it wakes that worker. Pairs with
	 * kws_recheck(). See sleep-wake.litmus.
	 */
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
	struct list_head *kept = &inbox->backlog, *node;
	unsigned long flags, tail, end;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	if (inbox->listed < KWS_FRONT_JOBS)
		kws_inbox_sort_locked(inbox);
	tail = inbox->tail;
	/*
	 * A worker reads its slot before it advances head. The stores below depend on this read, so
	 * they cannot overwrite a slot too early. Pairs with kws_inbox_take(); see
	 * slot-reuse.litmus.
	 */
	end = READ_ONCE(inbox->head) + KWS_FRONT_JOBS;
	for (node = kept->prev; node != &inbox->backlog && tail != end; node = node->prev) {
		struct kws_job *job = list_entry(node, struct kws_job, entry);

		if (unlikely(kws_job_is_cursor(job))) {
			__list_del(node, kept);
			kept = node;
		} else {
			WRITE_ONCE(job->inbox, NULL);
			WRITE_ONCE(inbox->front[tail++ % KWS_FRONT_JOBS], job);
		}
	}
	/* Cuts out all that has moved, at one stroke. */
	__list_del(node, kept);
	WRITE_ONCE(inbox->listed, inbox->listed - (tail - inbox->tail));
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
 * Looks through the newest @limit jobs for those that @filter accepts. Returns one, or NULL. Others
 * that it accepts within the same KWS_STRIDE_JOBS go to @deque, which the caller owns. May sleep.
 */
struct kws_job *kws_inbox_take_below(struct kws_inbox *inbox, struct kws_deque *deque,
				     const struct kws_filter *filter, unsigned long limit)
{
	struct kws_job cursor = {}, *found = NULL;

	raw_spin_lock_irq(&inbox->lock);
	kws_inbox_sort_locked(inbox);
	list_add(&cursor.entry, &inbox->backlog);
	for (;;) {
		unsigned long stride = min_t(unsigned long, limit, KWS_STRIDE_JOBS);
		struct kws_job *job, *older;

		/*
		 * A worker may take a job from the front, run it and free it while the filter reads
		 * it. So if the search can reach the front, move that to the backlog first.
		 */
		if (inbox->listed < limit)
			kws_inbox_recall(inbox);
		limit -= stride;
		job = list_next_entry(&cursor, entry);
		for (; !list_entry_is_head(job, &inbox->backlog, entry); job = older) {
			older = list_next_entry(job, entry);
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
		list_move_tail(&cursor.entry, &job->entry);
		raw_spin_unlock_irq(&inbox->lock);
		cond_resched();
		raw_spin_lock_irq(&inbox->lock);
	}
	list_del(&cursor.entry);
	raw_spin_unlock_irq(&inbox->lock);
	return found;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_take_below);

/* Whether the job that drew @ticket may still be here. */
bool kws_inbox_waits(struct kws_inbox *inbox, u32 ticket)
{
	unsigned long flags;
	bool waits;
	u32 taken;

	raw_spin_lock_irqsave(&inbox->lock, flags);
	taken = inbox->sorted - inbox->listed - (inbox->tail - READ_ONCE(inbox->head));
	waits = (s32)(ticket - taken) > 0 && !kws_inbox_empty(inbox);
	raw_spin_unlock_irqrestore(&inbox->lock, flags);
	return waits;
}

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
