/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The drop-in for workqueue. docs/architecture.md has the picture.
 *
 * A queue that kws can serve has a tray for each CPU: a list of the client's own work_structs,
 * oldest first. Each of the oldest has one of the queue's max_active places. A tray with such an
 * item has a runner posted, which takes a burst of them and calls their functions. A runner is a
 * kws item, or if kws has no worker for it, an item on the queue's overflow: a workqueue of our
 * own.
 *
 * An item is submitted, withdrawn and moved to the kernel under the lock of the bucket that its
 * address hashes to. So kws and the kernel never handle one item at once.
 *
 * Lock order: kws_wq_table_lock, bucket->lock, queue->lock or tray->lock, gate->lock or
 * class->lock, the locks of kws and of workqueue. All but the first are taken with interrupts off,
 * which is also the RCU read-side section that keeps a queue's memory there.
 *
 * What protects a field:
 *   I  set before the object is published, then constant
 *   M  kws_wq_table_lock
 *   B  bucket->lock
 *   Q  queue->lock
 *   T  tray->lock
 *   G  gate->lock
 *   C  class->lock
 *   A  atomic operations
 *   +  also read without that protection
 */
#ifndef KWS_WQ_H
#define KWS_WQ_H

#include <kws/relay.h>
#include <kws/route.h>
#include <kws/work.h>
#include <linux/completion.h>
#include <linux/irq_work.h>
#include <linux/spinlock.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "../compat.h"

/*
 * The most items in a burst. It also ends at a new jiffy, or when the CPU is wanted. The rest of
 * the tray then waits behind the runners of other queues.
 */
#define KWS_WQ_BURST_ITEMS	256
/* A pool's threads for each CPU. When all of them sleep, the kernel's threads take over. */
#define KWS_WQ_CPU_WORKERS	4
/* A tray whose callbacks compute gets one more thread when no item has started for this long. */
#define KWS_WQ_STALL_MS		25
/* How often a WQ_SYSFS queue that is in use has its files read. */
#define KWS_WQ_SETTINGS_MS	60
/* The longest that a queue which has returned to kws lets the kernel's backlog go first. */
#define KWS_WQ_HOLD_MS		5000
/* The longest that the load of an unconverted module waits for callbacks on kws. */
#define KWS_WQ_LOAD_MS		10000
/* Buckets for each CPU, so that two CPUs seldom want the same one. */
#define KWS_WQ_CPU_BUCKETS	64
/* How many armed timers a bucket remembers. */
#define KWS_WQ_BUCKET_TIMERS	12

/*
 * How many runners a tray may have posted. The first wakes a worker on the submitter's CPU. If the
 * submitter keeps that CPU and queues more items, the second wakes a worker on another.
 */
#define KWS_WQ_POSTED_RUNNERS	2
/* In tray->posted. */
#define KWS_WQ_ON_KWS		(BIT(KWS_WQ_POSTED_RUNNERS) - 1)
#define KWS_WQ_ON_OVERFLOW	BIT(KWS_WQ_POSTED_RUNNERS)

/* A flush opens a new epoch. An item carries the low bits of the epoch of its submit: its color. */
#define KWS_WQ_COLOR_BITS	4
#define KWS_WQ_COLORS		(1U << KWS_WQ_COLOR_BITS)

/* Why the kernel serves a queue. All before the last two last as long as the queue. */
enum kws_wq_reason {
	KWS_WQ_SOFTIRQ,
	KWS_WQ_ORDERED,
	KWS_WQ_MAX_ACTIVE_1,
	KWS_WQ_PER_CPU,
	KWS_WQ_BUILT_IN,	/* nobody can tell what else reaches it */
	KWS_WQ_EXPORTS,		/* its module exports something, and nobody can tell to whom */
	KWS_WQ_NO_SYSFS,	/* the machine's mask for unbound work cannot be read */
	KWS_WQ_UNCONVERTED,	/* an unconverted module links to its module's family */
	KWS_WQ_SLEEPERS,	/* it is per-CPU, and has outgrown its overflow */
	KWS_WQ_TUNED,		/* the administrator has written to its files */
	KWS_WQ_BYPASS,
	KWS_WQ_NR_REASONS
};

/* The queues with the same WQ_HIGHPRI and WQ_CPU_INTENSIVE. */
struct kws_wq_class {
	const char *name;		/* I */
	int nice;			/* I  what its pool was made with */
	struct kws_pool *pool;		/* I */
	raw_spinlock_t lock;
	struct list_head watched;	/* C  trays that may have a runner posted on @pool */
};

/* Has the places that no tray has: of a whole unbound queue, or of one CPU of a per-CPU one. */
struct kws_wq_gate {
	raw_spinlock_t lock;
	int free;			/* G+ negative while the trays have more than the limit */
	unsigned int max_active;	/* G+ */
	bool frozen;			/* G  the limit is 0 instead */
	unsigned int keep;		/* G+ a tray's spare places, while none starves */
	unsigned int nr_starved;	/* G+ */
	unsigned int nr_urgent;		/* G+ */
	struct list_head starved;	/* G  trays that want a place, in their turns */
	unsigned long writes;		/* G+ times that places were asked for or given back */
};

struct kws_wq_runner {
	struct kws_work work;		/* T */
	struct kws_wq_tray *tray;	/* I */
};

/*
 * A runner for queue->overflow. An earlier one may be asleep in a callback, and the kernel would
 * keep an item at the same address waiting for that. So each is allocated anew.
 */
struct kws_wq_overflow {
	struct work_struct work;
	struct kws_wq_tray *tray;	/* I */
};

enum kws_wq_state {
	KWS_WQ_OPEN,
	KWS_WQ_HELD,	/* the queue is changing servers: the tray takes items, and starts none */
	KWS_WQ_CLOSED,	/* the kernel serves the queue: whoever adds an item moves it there */
};

/*
 * An item counts as taken from when a runner takes it off the list until its callback returns. One
 * that is still running for an earlier submit is parked in run->again meanwhile, and keeps its
 * place.
 */
struct kws_wq_tray {
	raw_spinlock_t lock;
	u8 state;			/* T+ an enum kws_wq_state */
	u8 posted;			/* T+ a bit for each runner that has yet to start */
	bool starved;			/* T and G to write, +: @load is above @places */
	bool urgent;			/* likewise: and it has run out of items with a place */
	u8 ticks;			/* T  with a runner posted on kws, and no item taken */
	unsigned int load;		/* T+ its items, listed or taken */
	unsigned int taken;		/* T+ of those */
	unsigned int places;		/* T  for the taken items, then the oldest listed */
	unsigned int nr_runners;	/* T+ posted, or in a burst */
	struct list_head items;		/* T  by work->entry */
	unsigned long accepted;		/* T+ items, ever */
	unsigned long started;		/* T+ likewise */
	struct kws_wq_queue *queue;	/* I */
	struct kws_wq_gate *gate;	/* I */
	int cpu;			/* I */
	unsigned int id;		/* I  see kws_wq_tray_by_id() */
	/* A: the queue's runners on this tray or on a worker of its CPU that do not sleep. */
	atomic_t awake;
	unsigned int in_flight[KWS_WQ_COLORS];	/* T  @load, by color */

	struct kws_wq_runner runners[KWS_WQ_POSTED_RUNNERS];
	struct kws_wq_overflow *overflow;	/* T+ the next to post; NULL for want of memory */
	struct kws_wq_overflow *sent;	/* T  the one that is posted, if one is */
	unsigned long overflows;	/* T+ how many were posted, ever */
	unsigned long stalled_at;	/* T  jiffies: the first of @ticks */
	unsigned int placed;		/* M  see kws_wq_close() */
	struct list_head watch_node;	/* C+ */
	struct list_head starved_node;	/* G */
	struct irq_work kick;		/* a runner has gone to sleep */
	struct kws_wq_gate own_gate;	/* for a per-CPU queue */
};

/* A queue of converted code. If kws can never serve it, only the fields up to @name are used. */
struct kws_wq_queue {
	struct hlist_node node;		/* M, and RCU */
	struct workqueue_struct *real;	/* I */
	struct kws_wq_tray __percpu *trays;	/* I  NULL if kws can never serve it */
	/* M+ unconverted code may use the real queue, or have destroyed it. Only pass calls on. */
	bool abandoned;
	unsigned int flags;		/* I  WQ_* */
	unsigned long reasons;		/* M+ a bit for each enum kws_wq_reason that holds */
	struct kws_wq_class *class;	/* I */
	struct kws_wq_module *owner;	/* M  or NULL */
	u32 id;				/* I */
	struct rcu_head rcu;
	char name[64];			/* I */

	void (*run)(struct kws_work *runner);	/* I */
	struct kws_routes *routes;	/* I */
	struct workqueue_struct *overflow;	/* I */
	unsigned long epoch;		/* Q+ */
	atomic_t drainers;		/* A */
	atomic_t diverted;		/* A  while positive, new items go to the real queue */
	bool returned;			/* A  an item may still be running on the real queue */
	bool linkable;			/* I  a module could link to its owner's family */
	int used;			/* A  since @keeper last ran; only with WQ_SYSFS */
	struct lockdep_map map;		/* held by callbacks, and acquired by flushes */
	struct lock_class_key key;

	struct kws_wq_gate gate ____cacheline_aligned_in_smp;

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct list_head sleepers;	/* Q+ see kws_wq_wait() */
	struct kws_wq_flusher *leader;	/* Q  the flusher that will close the present epoch */
	unsigned long flushed;		/* A  no item of an epoch before this one is left */
	atomic_t moves;			/* A  items that went from a tray to the real queue, ever */
	atomic_t nr_overflowing;	/* A  runners in a burst on @overflow */
	struct delayed_work keeper;	/* see keeper.c */
	struct timer_list timer;	/* opens the trays that are held */
	unsigned long held_until;	/* M, with @timer stopped */
	unsigned long logged;		/* M  the reasons that have been logged */
};

/*
 * On the stack of a thread that is running a burst. The fields from @node on describe the item
 * whose callback it is in.
 */
struct kws_wq_run {
	struct hlist_node task_node;	/* B, of the task's bucket */
	struct task_struct *task;	/* I */
	struct kws_wq_queue *queue;	/* I */
	struct kws_relay relay;		/* only the task uses it, as the next three */
	struct kws_wq_tray *awake_in[2];	/* the trays whose @awake counts it, or NULL */
	bool asleep;
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;
#endif

	struct hlist_node node;		/* B */
	struct work_struct *work;	/* B  only compared: the item may be gone */
	work_func_t func;		/* B */
	unsigned long serial;		/* B  bucket->serial when the item started */
	struct kws_wq_tray *again;	/* B  it is pending too, and returns here afterwards */
	bool stands_in;			/* B  see kws_wq_await_kernel() */
};

/* Somebody who flushes an item, or cancels it and waits. */
struct kws_wq_waiter {
	struct hlist_node node;		/* B */
	const struct work_struct *work;	/* I  only compared */
	work_func_t func;		/* I */
	const struct kws_wq_queue *queue;	/* I  NULL for a cancel, which bars submits */
	bool pending;			/* B  it waits for a run that has yet to start */
	bool moved;			/* B  the kernel has that run, or an earlier one */
	unsigned long serial;		/* B  it waits for the runs up to this one */
	struct completion done;
};

struct kws_wq_bucket {
	raw_spinlock_t lock;
	struct hlist_head runs;		/* B  by the item's address */
	struct hlist_head waiters;	/* B  likewise */
	struct hlist_head tasks;	/* B+ runs, by the task's address */
	unsigned long serial;		/* B */
	struct delayed_work *armed[KWS_WQ_BUCKET_TIMERS];	/* B  see kws_wq_note_armed() */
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

/* Of a queue that has trays. For a per-CPU queue that is each CPU's. */
static inline unsigned int kws_wq_max_active(const struct kws_wq_queue *queue)
{
	return READ_ONCE(raw_cpu_ptr(queue->trays)->gate->max_active);
}

#define kws_wq_for_each_tray(tray, cpu, queue)						\
	for ((cpu) = cpumask_first(cpu_possible_mask);					\
	     (cpu) < nr_cpu_ids && ((tray) = per_cpu_ptr((queue)->trays, cpu), true);	\
	     (cpu) = cpumask_next(cpu, cpu_possible_mask))

#endif /* KWS_WQ_H */
