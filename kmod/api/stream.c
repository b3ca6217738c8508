// SPDX-License-Identifier: GPL-2.0
/*
 * Streams.
 *
 * Items are never queued as jobs, because workers that take jobs from one queue can start them out
 * of order. Instead the stream queues its one job, the pump. The worker that takes it starts the
 * oldest item, and queues the pump again if more are waiting. The worker that finishes the oldest
 * item commits it, and whatever is ready behind it.
 */

#include <kws/stream.h>

#include "../sched/queue.h"
#include "../sched/wait.h"
#include "child.h"

/* How many items a worker runs before it lets other jobs have a turn. */
#define KWS_STREAM_BURST	16

/* kws_stream_nap() applies only to a window with at least this many slots for each CPU. */
#define KWS_STREAM_DEEP		16

struct kws_stream_worker {
	struct list_head node;		/* stream->lock */
	struct kws_worker *worker;
};

struct kws_sleeper {
	struct list_head node;		/* stream->lock */
	struct kws_stream_item *item;	/* a submitter's */
	struct kws_latch latch;
};

static noinline void kws_stream_queue_pump(struct kws_stream *stream)
{
	stream->pump_queued = true;
	kws_queue_in_order(stream->pool, &stream->pump);
}

/*
 * Queues the pump if an item has yet to start, and drops the lock. In that order, because the next
 * submitter sees @pump_queued and queues nothing: a drain of the pool after its submit must find
 * the pump.
 */
static __always_inline void kws_stream_unlock(struct kws_stream *stream, unsigned long flags)
	__releases(&stream->lock)
{
	if (unlikely(!stream->pump_queued && stream->waiting))
		kws_stream_queue_pump(stream);
	raw_spin_unlock_irqrestore(&stream->lock, flags);
}

static inline bool kws_stream_admit(struct kws_stream *stream, struct kws_stream_item *item)
{
	if (stream->used == stream->window)
		return false;
	stream->used++;
	*item = (struct kws_stream_item){};
	if (stream->oldest)
		stream->newest->next = item;
	else
		stream->oldest = item;
	stream->newest = item;
	stream->waiting = stream->waiting ?: item;
	return true;
}

/* A commit has returned. Called and returns with the lock held. */
static void kws_stream_vacate(struct kws_stream *stream, unsigned long *flags)
	__must_hold(&stream->lock)
{
	void (*room)(struct kws_stream *stream) = stream->room_owed ? stream->room : NULL;
	struct kws_sleeper *sleeper;

	if (--stream->used == stream->window - stream->window / 4 && stream->napper)
		wake_up_process(stream->napper);
	/*
	 * Sleeping submitters and room() get the free slots in turns, so that neither starves the
	 * other. When it is the sleepers' turn, room() stays owed until a later commit.
	 */
	stream->sleepers_turn = !stream->sleepers_turn && !list_empty(&stream->submitters);
	if (room && !stream->sleepers_turn) {
		stream->room_owed = false;
		kws_stream_unlock(stream, *flags);
		room(stream);
		raw_spin_lock_irqsave(&stream->lock, *flags);
	}
	sleeper = list_first_entry_or_null(&stream->submitters, struct kws_sleeper, node);
	if (sleeper && kws_stream_admit(stream, sleeper->item)) {
		list_del(&sleeper->node);
		kws_latch_set(&sleeper->latch);
	}
}

/* Commits the oldest items, as far as they have run. Called and returns with the lock held. */
static void kws_stream_commit(struct kws_stream *stream, struct kws_worker *worker,
			      unsigned long *flags)
	__must_hold(&stream->lock)
{
	struct kws_stream_item *item;

	stream->committing = true;
	while ((item = stream->oldest) && item->ran) {
		stream->oldest = item->next;
		kws_stream_unlock(stream, *flags);
		kws_callback_begin(worker, item, stream->commit);
		stream->commit(item);
		kws_callback_end(worker, item, stream->commit);
		if (unlikely(need_resched()))
			cond_resched();
		raw_spin_lock_irqsave(&stream->lock, *flags);
		kws_stream_vacate(stream, flags);
	}
	stream->committing = false;
}

static bool kws_stream_idle(const struct kws_stream *stream)
{
	return !stream->used && !stream->pump_queued && list_empty(&stream->workers) &&
	       !stream->napper;
}

static void kws_stream_pump(struct kws_job *job, struct kws_worker *worker)
{
	struct kws_stream *stream = container_of(job, struct kws_stream, pump);
	struct kws_stream_worker self = { .worker = worker };
	unsigned int burst = KWS_STREAM_BURST;
	struct kws_sleeper *sleeper, *next;
	struct kws_hold hold;
	LIST_HEAD(drainers);
	unsigned long flags;

	if (kws_park_if_frozen(worker, job))
		return;
	kws_hold_begin(worker, &hold, &stream->map);
	raw_spin_lock_irqsave(&stream->lock, flags);
	stream->pump_queued = false;
	list_add(&self.node, &stream->workers);

	while (burst-- && stream->waiting && !READ_ONCE(worker->pool->frozen)) {
		struct kws_stream_item *item = stream->waiting;

		stream->waiting = item->next;
		kws_stream_unlock(stream, flags);
		kws_callback_begin(worker, item, stream->run);
		stream->run(item);
		kws_callback_end(worker, item, stream->run);
		raw_spin_lock_irqsave(&stream->lock, flags);
		item->ran = true;
		if (!stream->committing)
			kws_stream_commit(stream, worker, &flags);
		if (unlikely(need_resched()))
			break;
	}

	list_del(&self.node);
	if (kws_stream_idle(stream))
		list_splice_init(&stream->drainers, &drainers);
	kws_stream_unlock(stream, flags);
	kws_hold_end(worker, &hold);
	/*
	 * A drainer may free the stream as soon as it is woken, so wake it only after our last use
	 * of the stream and its lock.
	 */
	list_for_each_entry_safe(sleeper, next, &drainers, node)
		kws_latch_set(&sleeper->latch);
}

void __kws_stream_init(struct kws_stream *stream, struct kws_pool *pool, unsigned int window,
		       void (*run)(struct kws_stream_item *item),
		       void (*commit)(struct kws_stream_item *item), const char *name,
		       struct lock_class_key *key)
{
	if (WARN_ONCE(!window, "kws: a stream's window is 0\n"))
		window = 1;
	*stream = (struct kws_stream){ pool, run, commit, window, .pump.run = kws_stream_pump };
	lockdep_init_map(&stream->map, name, key, 0);
	raw_spin_lock_init(&stream->lock);
	INIT_LIST_HEAD(&stream->workers);
	INIT_LIST_HEAD(&stream->submitters);
	INIT_LIST_HEAD(&stream->drainers);
}
EXPORT_SYMBOL_GPL(__kws_stream_init);

void kws_stream_set_room(struct kws_stream *stream, void (*room)(struct kws_stream *stream))
{
	unsigned long flags;

	raw_spin_lock_irqsave(&stream->lock, flags);
	stream->room = room;
	raw_spin_unlock_irqrestore(&stream->lock, flags);
}
EXPORT_SYMBOL_GPL(kws_stream_set_room);

int kws_stream_submit(struct kws_stream *stream, struct kws_stream_item *item)
{
	unsigned long flags;
	bool admitted;

	raw_spin_lock_irqsave(&stream->lock, flags);
	admitted = kws_stream_admit(stream, item);
	stream->room_owed |= !admitted;
	kws_stream_unlock(stream, flags);
	return admitted ? 0 : -EAGAIN;
}
EXPORT_SYMBOL_GPL(kws_stream_submit);

/* Sleeps on @list and drops the lock, unless the caller is one of the stream's callbacks. */
static int kws_stream_sleep(struct kws_stream *stream, struct list_head *list,
			    struct kws_stream_item *item, unsigned long flags)
	__releases(&stream->lock)
{
	struct kws_worker *worker = kws_current_worker();
	struct kws_sleeper sleeper = { .item = item };
	struct kws_stream_worker *inside;
	bool own = false;

	list_for_each_entry(inside, &stream->workers, node)
		own |= inside->worker == worker;
	if (!own)
		list_add_tail(&sleeper.node, list);
	kws_check_reclaim(stream->pool, stream->run);
	raw_spin_unlock_irqrestore(&stream->lock, flags);

	if (WARN_ONCE(own, "kws: %ps waits for its own stream\n", worker->callback))
		return -EDEADLK;
	kws_latch_wait(&sleeper.latch);
	return 0;
}

/*
 * A submitter that is woken for every free slot spends its time on context switches. So it first
 * waits until a quarter of the window is free. It gives up after a jiffy, because the items in the
 * window may be waiting for the one that it has yet to submit. A worker never naps, since its waits
 * need the checks in kws_stream_sleep().
 */
static void kws_stream_nap(struct kws_stream *stream, unsigned long *flags)
	__must_hold(&stream->lock)
{
	if (stream->used < stream->window || stream->napper || !list_empty(&stream->submitters) ||
	    stream->window < KWS_STREAM_DEEP * kws_pool_concurrency(stream->pool) ||
	    kws_current_worker())
		return;
	stream->napper = current;
	__set_current_state(TASK_UNINTERRUPTIBLE);
	raw_spin_unlock_irqrestore(&stream->lock, *flags);
	schedule_timeout(1);
	raw_spin_lock_irqsave(&stream->lock, *flags);
	stream->napper = NULL;
}

int kws_stream_submit_wait(struct kws_stream *stream, struct kws_stream_item *item)
{
	unsigned long flags;

	might_sleep();
	kws_hold_wait(&stream->map);
	raw_spin_lock_irqsave(&stream->lock, flags);
	kws_stream_nap(stream, &flags);
	if (!list_empty(&stream->submitters) || !kws_stream_admit(stream, item))
		return kws_stream_sleep(stream, &stream->submitters, item, flags);
	kws_stream_unlock(stream, flags);
	return 0;
}
EXPORT_SYMBOL_GPL(kws_stream_submit_wait);

void kws_stream_drain(struct kws_stream *stream)
{
	unsigned long flags;

	might_sleep();
	kws_hold_wait(&stream->map);
	raw_spin_lock_irqsave(&stream->lock, flags);
	if (kws_stream_idle(stream))
		raw_spin_unlock_irqrestore(&stream->lock, flags);
	else
		kws_stream_sleep(stream, &stream->drainers, NULL, flags);
}
EXPORT_SYMBOL_GPL(kws_stream_drain);
