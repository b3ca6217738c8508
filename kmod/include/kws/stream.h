/* SPDX-License-Identifier: GPL-2.0 */
/* Streams: run() in parallel, then commit() one at a time in the order of submission. */
#ifndef KWS_STREAM_H
#define KWS_STREAM_H

#include <kws/job.h>
#include <kws/pool.h>
#include <linux/spinlock.h>

/**
 * struct kws_stream_item - one item of a stream; its fields are private
 *
 * It needs no initialization, and is the client's again from the start of its commit.
 */
struct kws_stream_item {
	/* private: the stream's lock */
	struct kws_stream_item *next;
	bool ran;
};

/**
 * struct kws_stream - an ordered pipeline; its fields are private
 */
struct kws_stream {
	/* private: constant */
	struct kws_pool *pool;
	void (*run)(struct kws_stream_item *item);
	void (*commit)(struct kws_stream_item *item);
	unsigned int window;
	struct lockdep_map map;

	raw_spinlock_t lock;		/* protects the rest */
	void (*room)(struct kws_stream *stream);
	/* One list of the items up to their commit. Those from @waiting on have not started. */
	struct kws_stream_item *oldest, *waiting, *newest;
	struct list_head workers;	/* those that are inside kws_stream_pump() */
	struct list_head submitters;	/* asleep until there is room */
	struct list_head drainers;
	struct task_struct *napper;	/* a submitter that waits briefly for more room */
	unsigned int used;		/* slots of the window */
	bool pump_queued, committing, room_owed, sleepers_turn;
	struct kws_job pump;		/* queued whenever an item waits */
};

void __kws_stream_init(struct kws_stream *stream, struct kws_pool *pool, unsigned int window,
		       void (*run)(struct kws_stream_item *item),
		       void (*commit)(struct kws_stream_item *item), const char *name,
		       struct lock_class_key *key);

/**
 * kws_stream_init() - make an empty stream
 * @stream: the stream.
 * @pool: where it runs.
 * @window: how many items it holds, from their submit until their commit returns; at least 1.
 * @run: the parallel stage. Items start in the order of submission.
 * @commit: the ordered stage. It may free the item.
 *
 * Both stages may sleep. The oldest item never waits for a worker that a later one holds.
 *
 * Context: Any.
 */
#define kws_stream_init(stream, pool, window, run, commit)			\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kws_stream_init(stream, pool, window, run, commit,		\
				  "(kws_stream)" #stream, &__key);		\
	} while (0)

/**
 * kws_stream_set_room() - be told when a full stream has room again
 * @stream: the stream.
 * @room: after one or more -EAGAINs, is called on a worker once a slot is free. It may submit, and
 *	may sleep, which holds up the next commit. Another submitter may get the slot first.
 *
 * Context: Any.
 */
void kws_stream_set_room(struct kws_stream *stream, void (*room)(struct kws_stream *stream));

/**
 * kws_stream_submit() - add an item to a stream
 * @stream: the stream.
 * @item: the item.
 *
 * Context: Task, softirq or hardirq. Never sleeps, and needs no memory.
 * Return: 0, or -EAGAIN if the window is full.
 */
int kws_stream_submit(struct kws_stream *stream, struct kws_stream_item *item);

/**
 * kws_stream_submit_wait() - add an item to a stream, sleeping until the window has room
 * @stream: the stream.
 * @item: the item.
 *
 * With a deep window it may sleep on for a jiffy, or until a quarter of the window is free.
 *
 * Context: Sleeps. Not from the stream's own callbacks.
 * Return: 0, or -EDEADLK, with a warning, if one of those callbacks would have had to sleep.
 */
int kws_stream_submit_wait(struct kws_stream *stream, struct kws_stream_item *item);

/**
 * kws_stream_drain() - wait until a stream is empty and none of its callbacks is running
 * @stream: the stream. It may be freed as soon as this returns, or used further.
 *
 * Context: Sleeps. Not from the stream's own callbacks.
 */
void kws_stream_drain(struct kws_stream *stream);

#endif /* KWS_STREAM_H */
