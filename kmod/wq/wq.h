/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drop-in for workqueue. docs/architecture.md has the picture.
 *
 * A queue that kws serves has a tray for each CPU: a list of the client's own work_structs, oldest
 * first. A tray with items has a runner posted: a kws item that takes a burst of them and calls
 * their functions. Each runner, posted or running, holds one of a gate's max_active permits.
 *
 * An item is submitted and withdrawn under the lock of the bucket that its address hashes to, also
 * when the call is passed on to the kernel. So kws and the kernel never handle one item at once.
 * Only queue_rcu_work() claims its item without that lock.
 *
 * Lock order: kws_wq_table_lock, bucket->lock, queue->lock or tray->lock, gate->lock or
 * intake->lock, the locks of kws and of workqueue. All but the first are taken with interrupts off,
 * which is also the RCU read-side section that keeps a queue's memory there.
 *
 * What protects a field:
 *   I  set before the object is published, then constant
 *   B  bucket->lock
 *   Q  queue->lock
 *   T  tray->lock
 *   G  gate->lock
 *   N  intake->lock
 *   A  atomic operations
 *   +  also read without that protection
 */
#ifndef KWS_WQ_H
#define KWS_WQ_H

#include <kws/relay.h>
#include <kws/work.h>
#include <linux/completion.h>
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "../compat.h"

/*
 * The most items in a burst. It also ends at a new jiffy, or when the CPU is wanted. The rest of
 * the tray then waits behind the runners of other queues.
 */
#define KWS_WQ_BURST_ITEMS	256
/* The rescue timer's period. A runner that stays posted for one to two periods gets a rescue. */
#define KWS_WQ_RESCUE_MS	25
/*
 * How many runners a tray may have posted. The first wakes a worker on the submitter's CPU. If the
 * submitter keeps that CPU and queues more items, the second wakes a worker on another.
 */
#define KWS_WQ_POSTED_RUNNERS	2
#define KWS_WQ_ALL_POSTED	(BIT(KWS_WQ_POSTED_RUNNERS) - 1)
/* Entries of queue->routes for each CPU. Two submitters that share an entry may share a tray. */
#define KWS_WQ_ROUTE_SLOTS	16
/* Buckets for each CPU, so that two CPUs seldom want the same one. */
#define KWS_WQ_CPU_BUCKETS	64

/* A flush opens a new epoch. An item carries the low bits of the epoch of its submit: its color. */
#define KWS_WQ_COLOR_BITS	4
#define KWS_WQ_COLORS		(1U << KWS_WQ_COLOR_BITS)

/* Enforces max_active: for a whole unbound queue, or for one CPU of a per-CPU one. */
struct kws_wq_gate {
	raw_spinlock_t lock;
	unsigned int permits;		/* G+ how many are out */
	unsigned int max_active;	/* G+ */
	struct list_head starved;	/* G  trays that want a permit, oldest first */
	unsigned long writes;		/* G+ times that a permit was asked for or given back */
};

struct kws_wq_runner {
	struct kws_work work;		/* T */
	struct kws_wq_tray *tray;	/* I */
};

/*
 * The end of a tray's list, under a lock of its own, so that a submitter does not fight the runners
 * for the tray's. It is open only while that list has items and no further runner can be posted.
 */
struct kws_wq_intake {
	raw_spinlock_t lock;
	unsigned int color;		/* T and N to write, +: its items' color, or KWS_WQ_SHUT */
	unsigned int count;		/* N+ the tray has not counted these yet */
	struct list_head items;		/* N  by work->entry */
};

#define KWS_WQ_SHUT		KWS_WQ_COLORS

/* A tray with an item that may start has a runner posted, or is starved. */
struct kws_wq_tray {
	raw_spinlock_t lock;
	u8 posted;			/* T+ a bit for each of @runners that has yet to start */
	bool starved;			/* T+ on its gate's list, or being handed a permit */
	u8 stalls;			/* T  rescue ticks with a runner posted and none started */
	bool freezing;			/* T  only @quota more items may start */
	unsigned int quota;		/* T */
	unsigned int running;		/* T  of its items */
	struct list_head items;		/* T+ by work->entry */
	unsigned long accepted;		/* T+ items, ever */
	unsigned long started;		/* T+ likewise */
	struct kws_wq_queue *queue;	/* I */
	struct kws_wq_gate *gate;	/* I */
	unsigned int in_flight[KWS_WQ_COLORS];	/* T+ items that are pending or running */
	struct list_head starved_node;	/* G */
	struct kws_wq_runner runners[KWS_WQ_POSTED_RUNNERS];
	struct kws_wq_gate own_gate;	/* for a per-CPU queue */

	struct kws_wq_intake intake ____cacheline_aligned_in_smp;
	int cpu;			/* I */
	unsigned int id;		/* I  see kws_wq_tray_by_id() */
};

/* An item on the real queue that runs the runners for which kws has no thread. */
struct kws_wq_rescue {
	struct work_struct work;
	struct kws_wq_queue *queue;	/* I */
	unsigned long epoch;		/* Q  when it was queued */
};

/* A queue of converted code. If the kernel serves it, only the fields up to @name are used. */
struct kws_wq_queue {
	struct hlist_node node;		/* kws_wq_table_lock, and RCU */
	struct workqueue_struct *real;	/* I */
	struct kws_wq_tray __percpu *trays;	/* I  NULL if the kernel serves it */
	struct kws_pool *pool;		/* I */
	const char *note;		/* I  why the kernel serves it, or else the pool's name */
	unsigned int flags;		/* I  WQ_* */
	u32 id;				/* I */
	struct rcu_head rcu;
	char name[64];			/* I */

	void (*run)(struct kws_work *runner);	/* I */
	unsigned long epoch;		/* A */
	atomic_t drainers;		/* A */
	unsigned int route_mask;	/* I */
	struct lockdep_map map;		/* held by callbacks, and acquired by flushes */
	struct lock_class_key key;

	struct kws_wq_gate gate ____cacheline_aligned_in_smp;

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct list_head sleepers;	/* Q+ see kws_wq_wait() */
	unsigned long flushed;		/* A  no item of an epoch before this one is left */
	struct timer_list timer;	/* pending while a runner is posted */
	unsigned int real_drainers;	/* Q  no rescue is sent while these drain the real queue */
	struct kws_wq_rescue *rescue;	/* Q  the one that is queued and has not begun */
	bool fallback_used;		/* Q */
	unsigned long rescues;		/* Q+ */
	struct kws_wq_rescue fallback;	/* for when none can be allocated */

	u16 routes[] ____cacheline_aligned_in_smp;	/* A  by pid: see kws_wq_route() */
};

/*
 * On the stack of a thread that is running a burst. The fields from @node on describe the item
 * whose callback it is in.
 */
struct kws_wq_run {
	struct hlist_node task_node;	/* B, of the task's bucket */
	struct task_struct *task;	/* I */
	struct kws_wq_queue *queue;	/* I */
	struct kws_relay relay;		/* only the task uses it */

	struct hlist_node node;		/* B */
	struct work_struct *work;	/* B  only compared: the item may be gone */
	work_func_t func;		/* B */
	unsigned long serial;		/* B  bucket->serial when the item started */
	struct kws_wq_tray *again;	/* B  the item is pending too, and goes here afterwards */
};

/* Somebody who flushes an item, or cancels it and waits. */
struct kws_wq_waiter {
	struct hlist_node node;		/* B */
	const struct work_struct *work;	/* I  only compared */
	work_func_t func;		/* I */
	const struct kws_wq_queue *queue;	/* I  NULL for a cancel, which bars submits */
	bool pending;			/* B  it waits for a run that has yet to start */
	unsigned long serial;		/* B  and for the runs up to this one */
	struct completion done;
};

struct kws_wq_bucket {
	raw_spinlock_t lock;
	struct hlist_head runs;		/* B  by the item's address */
	struct hlist_head waiters;	/* B  likewise */
	struct hlist_head tasks;	/* B  runs, by the task's address */
	unsigned long serial;		/* B */
} ____cacheline_aligned_in_smp;

/* Kernels without lockdep have no map in an item. */
static inline struct lockdep_map *kws_wq_item_map(struct work_struct *work)
{
#ifdef CONFIG_LOCKDEP
	return &work->lockdep_map;
#else
	return NULL;
#endif
}

/* For use after the item may have been freed. */
static inline void kws_wq_copy_map(struct lockdep_map *copy, struct work_struct *work)
{
#ifdef CONFIG_LOCKDEP
	lockdep_copy_map(copy, &work->lockdep_map);
#endif
}

/* Tells lockdep that the caller waits for whoever holds @map. */
static inline void kws_wq_touch(struct lockdep_map *map)
{
	lock_map_acquire(map);
	lock_map_release(map);
}

/* Of a queue that kws serves. For a per-CPU queue that is each CPU's. */
static inline unsigned int kws_wq_max_active(const struct kws_wq_queue *queue)
{
	return READ_ONCE(raw_cpu_ptr(queue->trays)->gate->max_active);
}

#endif /* KWS_WQ_H */
