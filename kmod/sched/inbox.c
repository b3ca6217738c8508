// SPDX-License-Identifier: GPL-2.0
/* The locked side of an inbox. Moving jobs keeps the lock for at most KWS_INBOX_STRIDE of them. */

#include <linux/sched.h>

#include "../compat.h"
#include "deque.h"
#include "inbox.h"

#define KWS_INBOX_STRIDE	256
/* How many jobs one take moves to the deque, where they cost no lock and can still be stolen. */
#define KWS_INBOX_BATCH		64UL

void kws_inbox_init(struct kws_inbox *inbox)
{
	init_llist_head(&inbox->arrivals);
	spin_lock_init(&inbox->lock);
	inbox->unsorted = NULL;
	INIT_LIST_HEAD(&inbox->sorted);
	INIT_LIST_HEAD(&inbox->backlog);
	inbox->listed = 0;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_init);

static void kws_inbox_breathe(struct kws_inbox *inbox)
{
	spin_unlock(&inbox->lock);
	cond_resched();
	spin_lock(&inbox->lock);
}

/* Drops the lock now and then. Whoever takes it meanwhile carries the same sort on. */
static void kws_inbox_sort_locked(struct kws_inbox *inbox)
{
	struct llist_node *node = inbox->unsorted;

	if (!node && !llist_empty(&inbox->arrivals))
		node = llist_del_all(&inbox->arrivals);
	while (node) {
		struct list_head *oldest = inbox->sorted.next;
		unsigned int moved;

		/* By hand: distributions set CONFIG_DEBUG_LIST, a call for each list_add(). */
		for (moved = 0; node && moved < KWS_INBOX_STRIDE; moved++) {
			struct kws_job *job = llist_entry(node, struct kws_job, arrival);

			node = node->next;
			job->entry.next = oldest;
			oldest->prev = &job->entry;
			oldest = &job->entry;
			WRITE_ONCE(job->inbox, inbox);
		}
		oldest->prev = &inbox->sorted;
		inbox->sorted.next = oldest;
		WRITE_ONCE(inbox->listed, inbox->listed + moved);
		inbox->unsorted = node;
		if (!node) {
			list_splice_tail_init(&inbox->sorted, &inbox->backlog);
			break;
		}
		kws_inbox_breathe(inbox);
		node = inbox->unsorted;
	}
}

void kws_inbox_sort(struct kws_inbox *inbox)
{
	spin_lock(&inbox->lock);
	kws_inbox_sort_locked(inbox);
	spin_unlock(&inbox->lock);
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_sort);

static __always_inline void kws_inbox_unlink(struct kws_inbox *inbox, struct kws_job *job)
{
	__list_del(job->entry.prev, job->entry.next);
	WRITE_ONCE(job->inbox, NULL);
	WRITE_ONCE(inbox->listed, inbox->listed - 1);
}

/* A walk that drops the lock marks its place with a job that has no function. */
static bool kws_job_is_cursor(const struct kws_job *job)
{
	return !job->run;
}

/*
 * Returns the oldest job, or NULL. The next ones go to @deque, if the caller owns one, in such
 * an order that it takes the oldest first.
 */
struct kws_job *kws_inbox_take(struct kws_inbox *inbox, struct kws_deque *deque)
{
	unsigned long limit = deque ? min(kws_deque_room(deque) + 1, KWS_INBOX_BATCH) : 1;
	struct llist_node *batch = NULL;
	struct kws_job *job, *next;

	spin_lock(&inbox->lock);
	if (inbox->unsorted || inbox->listed < limit)
		kws_inbox_sort_locked(inbox);
	list_for_each_entry_safe(job, next, &inbox->backlog, entry) {
		if (unlikely(kws_job_is_cursor(job)))
			continue;
		kws_inbox_unlink(inbox, job);
		job->arrival.next = batch;
		batch = &job->arrival;
		if (!--limit)
			break;
	}
	for (job = NULL; batch; batch = batch->next) {
		if (job)
			kws_deque_push(deque, job);
		job = llist_entry(batch, struct kws_job, arrival);
	}
	spin_unlock(&inbox->lock);
	return job;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_take);

/*
 * Looks through the newest @limit jobs for those that @filter accepts. Returns one, or NULL, and
 * moves its neighbours to @deque.
 */
struct kws_job *kws_inbox_take_below(struct kws_inbox *inbox, struct kws_deque *deque,
				     const struct kws_filter *filter, unsigned long limit)
{
	struct kws_job cursor = {}, *found = NULL;

	spin_lock(&inbox->lock);
	kws_inbox_sort_locked(inbox);
	list_add_tail(&cursor.entry, &inbox->backlog);
	for (;;) {
		unsigned long stride = min_t(unsigned long, limit, KWS_INBOX_STRIDE);
		struct kws_job *job = list_prev_entry(&cursor, entry), *prev;

		limit -= stride;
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
		kws_inbox_breathe(inbox);
	}
	list_del(&cursor.entry);
	spin_unlock(&inbox->lock);
	return found;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_take_below);

/* For reports. Of the jobs that no sort has reached, it counts only a few thousand. */
unsigned long kws_inbox_size(struct kws_inbox *inbox)
{
	struct llist_node *node;
	unsigned long size = 0;

	spin_lock(&inbox->lock);
	/* Jobs leave the llist only under the lock. */
	node = READ_ONCE(inbox->arrivals.first);
	for (; node && size < 16 * KWS_INBOX_STRIDE; node = READ_ONCE(node->next))
		size++;
	size += inbox->listed;
	spin_unlock(&inbox->lock);
	return size;
}

/* Takes @job back if a sort has reached it. The caller keeps the job and its pool alive. */
bool kws_inbox_remove(struct kws_job *job)
{
	struct kws_inbox *inbox = READ_ONCE(job->inbox);
	bool removed;

	if (!inbox)
		return false;
	spin_lock(&inbox->lock);
	removed = READ_ONCE(job->inbox) == inbox;
	if (removed)
		kws_inbox_unlink(inbox, job);
	spin_unlock(&inbox->lock);
	return removed;
}
KWS_EXPORT_FOR_KUNIT(kws_inbox_remove);
