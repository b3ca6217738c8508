/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's three objects: a pool has a crew for each of its CPUs, and a crew has workers.
 * One worker of a crew runs at a time; the others are idle, or blocked in a callback.
 *
 * Lock order: pool->change_lock, CPU hotplug lock, pool->mutex, inbox->lock, runqueue lock,
 * crew->lock. A release and acquire that names no litmus test has the shape of handover.litmus.
 *
 * What protects a field:
 *   I  set before the object is published, then constant
 *   M  pool->mutex
 *   L  crew->lock
 *   O  written by the worker's own thread alone
 *   T  the watchdog timer's alone
 *   A  atomic operations
 *   +  also read without that protection
 */
#ifndef KWS_SCHED_H
#define KWS_SCHED_H

#include <kws/pool.h>
#include <linux/irq_work.h>
#include <linux/lockdep.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/timer.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "deque.h"
#include "inbox.h"

struct kws_hold;

/*
 * A worker's memory stays a worker's until the module goes, and is reused only after a grace
 * period. So a stale pointer to one may be followed, and then checked against @task, @pool or
 * @item.
 */
struct kws_worker {
	struct kws_deque deque;

	struct task_struct *task ____cacheline_aligned_in_smp;	/* I+ NULL once stopped */
	struct kws_pool *pool;		/* I+ NULL once stopped */
	struct kws_crew *crew;		/* I */
	unsigned long stack_end;	/* O */
	struct hlist_node busy_node;	/* L, and RCU */

	/* A: the work item whose callback is running, and flags. Defined by api/work.c. */
	atomic_long_t item ____cacheline_aligned_in_smp;
	struct kws_job *scope;		/* O  what the running callback is a descendant of */
	void *callback;			/* O+ for reports */
	unsigned long started_at;	/* O+ jiffies, when the main loop began its job */
	struct kws_stats stats;		/* O+ */

	unsigned long pieces;		/* O+ of loops, which are progress without a job */
	unsigned int nr_cpus;		/* M+ how many CPUs its thread was given */
	unsigned int ticks;		/* O  jobs started by the main loop */
	unsigned int streak;		/* O  @ticks when it last woke */
	unsigned int next_visit;	/* O  the crew that the fairness check visits next */
	u32 random;			/* O */
	unsigned long visited_at;	/* O  jiffies */
	unsigned long grow_failed_at;	/* O  jiffies */
	struct kws_hold *holds;		/* O  for lockdep */
	struct kws_lineage lineage;	/* O  likewise */

	bool idle;			/* L+ on crew->idle */
	bool blocked;			/* L+ busy, but not counted in crew->nr_running */
	bool retired;			/* L+ waits for the manager to stop it */
	bool searching;			/* O, or L while idle: counted in pool->demand */
	bool on_duty;			/* O  submitters may rely on it to pass a wake-up on */
	bool working;			/* O+ outside the idle loop */
	bool waiting;			/* O+ asleep in kws_wait() */
	bool dig;			/* A  the watchdog asks that waiter to look everywhere */

	struct list_head idle_node;	/* L */
	struct list_head node;		/* M  on crew->workers; later on the free list */
	struct rcu_head rcu;
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier notifier;	/* O */
#endif
};

/* A pool's workers for one CPU. A crew lives as long as its pool, in service or not. */
struct kws_crew {
	struct kws_inbox inbox;

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct hlist_head busy;		/* L, and RCU: only these have jobs in their deques */
	struct list_head idle;		/* L  the most recent first */
	unsigned int nr_running;	/* L+ busy and not blocked */
	unsigned int nr_workers;	/* L+ not counting the retired */
	bool enabled;			/* M and L+ may start jobs */
	bool wakeable;			/* L+ mirrored in pool->wakeable and pool->demand */
	bool hiring;			/* L+ the manager owes it a worker */

	struct kws_pool *pool;		/* I */
	int cpu;			/* I */
	int timer_cpu;			/* M+ one of the CPUs that its workers run on */
	struct list_head workers;	/* M */
	unsigned int next_id;		/* M */
	struct kws_stats past;		/* M  the counters of stopped workers */
	u64 past_runtime;		/* M  and their CPU time */
	struct delayed_work manager;
	struct irq_work kick;
	unsigned long progress, pieces;	/* T */
	unsigned long dug_at;		/* T  jiffies */

	/* An unprotected hint: the crew that last stole from this one. */
	struct kws_crew *thief ____cacheline_aligned_in_smp;
};

/*
 * pool->demand is positive exactly when whoever queues a job has more to do: a crew can be woken
 * and nobody is searching, or the watchdog is off.
 */
#define KWS_DEMAND_WAKEABLE	1
#define KWS_DEMAND_SEARCHER	(-(1 << 14))
#define KWS_DEMAND_UNWATCHED	(1 << 30)

struct kws_pool {
	/* A: read for every job that is queued, written only around sleeps and wake-ups. */
	atomic_t demand;

	/* A: busy workers and other movers of jobs below bit 32; how many there have been above. */
	atomic64_t active ____cacheline_aligned_in_smp;
	atomic_t nr_armed;		/* A  delayed items whose timer is running */
	atomic_t nr_detoured;		/* A  those that are due, but in another pool's queue */
	wait_queue_head_t quiet;	/* woken when the lower half of @active reaches 0 */

	struct kws_crew **home ____cacheline_aligned_in_smp; /* M+ by CPU: whose inbox it uses */
	struct kws_crew **crew_of;	/* M+ by CPU: its own crew, or NULL */
	struct kws_crew **crews;	/* M+ in order of creation; only ever appended to */
	unsigned int nr_crews;		/* M+ */
	unsigned int nr_enabled;	/* M+ */
	unsigned int flags;		/* M+ */
	unsigned int max_workers;	/* M+ */
	int nice;			/* M */
	bool frozen;			/* kws_freezer_lock; also read without it */
	bool dead;			/* set once, by the destroyer, after its drain */
	cpumask_var_t wakeable;		/* A */
	unsigned long __percpu *writes;	/* I  see kws_count_shared() */

	struct mutex change_lock;	/* held from reading the attributes to setting them */
	struct mutex mutex;		/* the attributes, and the crews' membership */
	cpumask_var_t wanted;		/* M  the CPUs asked for */
	cpumask_var_t online;		/* M  as the hotplug callbacks have reported */
	cpumask_var_t refuge;		/* M  where workers run that cannot use their own CPU */
	struct hlist_node hotplug_node;	/* the CPU hotplug lock */

	struct timer_list watchdog;
	unsigned long progress_at;	/* T  jiffies */
	bool stall_reported;		/* T */

	struct kws_inbox parked;	/* the roots that came up while @frozen */
	struct list_head freezer_node;	/* kws_freezer_lock */

	struct list_head node;		/* kws_pools_lock */
	struct lock_class_key key;
	struct lockdep_map map;
	char name[KWS_POOL_NAME_MAX + 1];	/* I */
};

static inline unsigned int kws_nr_crews(const struct kws_pool *pool)
{
	/* Pairs with the release in kws_crew_create(). */
	return smp_load_acquire(&pool->nr_crews);
}

/* The crew in service whose inbox @cpu submits to. It may go out of service at any time. */
static inline struct kws_crew *kws_home(const struct kws_pool *pool, int cpu)
{
	/* Pairs with the release in kws_place_crews(). */
	return smp_load_acquire(&pool->home[cpu]);
}

#define kws_for_each_crew(crew, i, pool) \
	for ((i) = 0; (i) < kws_nr_crews(pool) && ((crew) = (pool)->crews[i]); (i)++)

/*
 * Under rcu_read_lock(). A worker that goes idle and comes back rejoins at the head, so a walk may
 * see a worker twice but misses none that stays busy.
 */
#define kws_for_each_busy(worker, crew) \
	hlist_for_each_entry_rcu(worker, &(crew)->busy, busy_node, rcu_read_lock_any_held())

/* True once the clock has ticked since @stamp, which may be arbitrarily old. */
static inline bool kws_jiffy_passed(unsigned long stamp)
{
	return jiffies - stamp;
}

static inline void kws_count(unsigned long *counter)
{
	WRITE_ONCE(*counter, *counter + 1);
}

/* Goes with the writes to pool->demand, ->active and ->wakeable, which all CPUs share. */
static inline void kws_count_shared(struct kws_pool *pool, unsigned int writes)
{
	this_cpu_add(*pool->writes, writes);
}

static inline unsigned long kws_shared_writes(struct kws_pool *pool, int cpu)
{
	/* That CPU may be counting. */
	return data_race(*per_cpu_ptr(pool->writes, cpu));
}

#endif /* KWS_SCHED_H */
