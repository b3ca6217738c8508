/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's three objects: a pool has a crew for each of its CPUs, and a crew has workers.
 * docs/architecture.md has the layers, and the diagram of a worker's states.
 *
 * Lock order: pool->change_lock, CPU hotplug lock, pool->mutex, inbox->lock or a runqueue's lock,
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
#include <kws/route.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/lockdep.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "deque.h"
#include "inbox.h"

struct kws_hold;

/* Written by kws_worker_set_state() alone. The last three are the busy states. */
enum kws_state {
	KWS_RETIRED,	/* not in its crew: new, or waiting for the manager to stop it */
	KWS_IDLE,	/* on crew->idle */
	KWS_RUNNING,	/* it has the claim to its CPU; or it has been woken, and is on its way */
	KWS_OVERRUN,	/* it goes on computing, but has lost that claim */
	KWS_BLOCKED,	/* asleep in a callback */
	KWS_NR_STATES
};

/* Why a polite pool's worker was woken. */
enum kws_cause {
	KWS_SPORADIC,		/* by an interrupt or a real-time task, or after a pause */
	KWS_LOCAL_TASK,		/* by a task on its CPU */
	KWS_OTHER_TASK,		/* by a task on another CPU, or by itself */
};

/*
 * A worker's memory is not freed until the module unloads. It is reused only for another worker,
 * and only after a grace period. So a stale pointer to a worker may be followed, and then checked
 * against @task, @pool or @item. Those three are zero in a stopped worker, and kws_worker_alloc()
 * clears all the rest.
 */
struct kws_worker {
	struct task_struct *task;	/* I+ */
	struct kws_pool *pool;		/* I+ */
	int home_node;			/* I  the NUMA node for which this memory was allocated */
	/* A: the work item whose callback is running, and flags. Defined by api/work.c. */
	atomic_long_t item ____cacheline_aligned_in_smp;

	struct kws_job *scope;		/* O  what the running callback is a descendant of */
	struct kws_job *tree;		/* O+ the top ancestor of its current forks, or NULL */
	void *callback;			/* O+ for reports */
	unsigned long started_at;	/* O+ jiffies, when the main loop began its job */
	unsigned long runtime_at;	/* O+ kws_runtime() in that jiffy */
	struct kws_stats stats;		/* O+ */
	unsigned long portions;		/* O+ of loops, for the watchdog to see progress */
	u32 random;			/* O */
	struct kws_crew *victim;	/* O  whose inbox its last stolen job came from, or NULL */
	unsigned long grow_failed_at;	/* O  jiffies */
	struct kws_hold *holds;		/* O  for lockdep */
	struct kws_lineage lineage;	/* O  likewise */
	bool working;			/* O+ it has pinned the pool: any sleep is a callback's */
	bool waiting;			/* O+ asleep in kws_wait() */
	bool loose;			/* A  since a long job, it should not be bound to its CPU */
	bool nudged;			/* A  the watchdog asks it to look beyond its newest job */

	struct kws_deque deque ____cacheline_aligned_in_smp;

	enum kws_state state ____cacheline_aligned_in_smp;	/* L+ */
	enum kws_cause cause;		/* L  for polite.c, as are the next two */
	u64 woken_at;			/* L  local_clock(); a busy worker reads both unlocked */
	unsigned int polite_wakes;	/* O  how many more times it sleeps as SCHED_BATCH */
	struct kws_crew *crew;		/* I */
	unsigned long stack_end;	/* O */
	unsigned int nr_cpus;		/* M+ how many CPUs its thread was given */
	bool placed_loose;		/* M  @loose, when it was given them */
	struct kws_job anchor;		/* I  the @scope of a root's callback; never queued */
	struct hlist_node busy_node;	/* L, and RCU */
	struct list_head idle_node;	/* L */
	struct list_head node;		/* M  on crew->workers */
	struct kws_worker *next_free;	/* kws_free_lock */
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
	unsigned int count[KWS_NR_STATES];	/* L+ of its workers, but not of the retired */
	unsigned int nr_workers;	/* L+ the sum of those */
	bool enabled;			/* M and L+ may start jobs */
	bool hiring;			/* L+ the manager owes it a worker */
	/* L+ kws_crew_update() derives these four from the above. */
	bool vacant;			/* nobody has the claim, and a worker can be had */
	bool wakeable;			/* vacant, and nobody computes; mirrored in the pool */
	bool exhausted;			/* all its workers sleep in callbacks */
	bool crowded;			/* a worker that is between jobs must stand down */
	unsigned int paired_wakes;	/* an unprotected hint: wake-ups left that wake two crews */

	struct kws_pool *pool;		/* I */
	int cpu;			/* I */
	int timer_cpu;			/* M+ one of the CPUs that its workers run on */
	struct list_head workers;	/* M */
	atomic_t next_id;		/* A */
	struct kws_stats past;		/* M  the counters of stopped workers */
	u64 past_runtime;		/* M  and their CPU time */
	struct delayed_work manager;
	struct irq_work kick;
	unsigned long moved_at;		/* T  jiffies: when it last started a job, or dug */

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

/* Each CPU writes its own, with preemption off. */
struct kws_pool_cpu {
	unsigned int inside;		/* see kws_pool_enter() */
	unsigned long writes;		/* see kws_count_shared() */
};

struct kws_pool {
	/* A: read for every job that is queued, written only around sleeps and wake-ups. */
	atomic_t demand;

	/* A: the lower half counts the pins that are held, the upper half all that were taken. */
	atomic64_t active ____cacheline_aligned_in_smp;
	atomic_t nr_exhausted;		/* A  by crew->exhausted */
	atomic_t nr_armed;		/* A  delayed items whose timer is running */
	atomic_t nr_held;		/* A  items that are due, but wait for a run elsewhere */
	wait_queue_head_t quiet;	/* woken when the lower half of @active reaches 0 */

	struct kws_crew **home ____cacheline_aligned_in_smp; /* M+ by CPU: whose inbox it uses */
	struct kws_crew **crew_of;	/* M+ by CPU: its own crew, or NULL */
	struct kws_crew **crews;	/* M+ in order of creation; only ever appended to */
	struct kws_routes *routes;	/* I */
	struct kws_crew *neglected;	/* T+ a crew that the others serve too, or NULL */
	unsigned int nr_crews;		/* M+ */
	unsigned int nr_enabled;	/* M+ */
	unsigned int flags;		/* M+ */
	unsigned int max_workers;	/* M+ */
	int nice;			/* M+ */
	bool frozen;			/* kws_freezer_lock; also read without it */
	bool dead;			/* set once, by the destroyer, after its drain */
	struct kws_pool_cpu __percpu *cpu;	/* I */

	struct cpumask wakeable ____cacheline_aligned_in_smp;	/* A  by crew->wakeable */

	struct mutex change_lock;	/* held from reading the attributes to setting them */
	struct mutex mutex;		/* the attributes, and the crews' membership */
	struct cpumask wanted;		/* M  the CPUs asked for */
	struct cpumask online;		/* M  as the hotplug callbacks have reported */
	struct cpumask refuge;		/* M+ where workers run that are not bound to their CPU */
	struct cpumask usual;		/* M  the default CPUs, when the pool last looked */
	bool follows;			/* M+ it has the default CPUs */
	bool understaffed;		/* M  @follower could not start a worker */
	unsigned long followed_at;	/* A  jiffies: when @follower was last queued */
	struct delayed_work follower;	/* keeps @wanted up to date, if @follows */
	struct hlist_node hotplug_node;	/* the CPU hotplug lock */

	struct hrtimer watchdog;
	call_single_data_t arm;		/* T  starts @watchdog on another CPU */
	atomic_t nr_arming;		/* A  calls of @arm that have not ended */
	void (*tick)(void *data);	/* I  see kws_pool_set_tick() */
	void *tick_data;		/* I */
	unsigned long ticked_at;	/* T  jiffies */
	unsigned long progress;		/* T  see kws_watch_progress() */
	unsigned long progress_at;	/* T  jiffies */
	unsigned int next_crew;		/* T  where the search for @neglected starts */
	bool stall_reported;		/* T */

	struct kws_inbox parked;	/* roots held back while @frozen; first at the thaw */
	struct list_head freezer_node;	/* kws_freezer_lock */

	struct list_head node;		/* kws_pools_lock */
	void *directory;		/* observe/sysfs.c's alone */
	struct rcu_head rcu;
	struct lock_class_key key;
	struct lockdep_map map;
	char name[KWS_POOL_NAME_MAX + 1];	/* I */
	struct kws_crew *tables[];	/* @home, @crew_of and @crews point here */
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

/* Whether @cpu is one that the pool wants and can have. Under pool->mutex. */
static inline bool kws_cpu_usable(const struct kws_pool *pool, int cpu)
{
	return cpumask_test_cpu(cpu, &pool->wanted) && cpumask_test_cpu(cpu, &pool->online);
}

/* Where the crew's workers belong. */
static inline const struct cpumask *kws_crew_cpus(const struct kws_crew *crew)
{
	lockdep_assert_held(&crew->pool->mutex);
	return kws_cpu_usable(crew->pool, crew->cpu) ? cpumask_of(crew->cpu) : &crew->pool->refuge;
}

/* In nanoseconds, up to a tick behind. */
static inline u64 kws_runtime(const struct task_struct *task)
{
	/* The kernel's scheduler may be adding to it. */
	return data_race(task->se.sum_exec_runtime);
}

static inline void kws_count(unsigned long *counter)
{
	WRITE_ONCE(*counter, *counter + 1);
}

static inline void kws_stats_add(struct kws_stats *sum, const struct kws_stats *stats)
{
	sum->run += READ_ONCE(stats->run);
	sum->steals += READ_ONCE(stats->steals);
	sum->remote_steals += READ_ONCE(stats->remote_steals);
	sum->failed_steals += READ_ONCE(stats->failed_steals);
	sum->wakes += READ_ONCE(stats->wakes);
	sum->growths += READ_ONCE(stats->growths);
}

/* Counts writes to pool->demand, ->active and ->wakeable, for kws_stats.shared_writes. */
static inline void kws_count_shared(struct kws_pool *pool, unsigned int writes)
{
	this_cpu_add(pool->cpu->writes, writes);
}

#endif /* KWS_SCHED_H */
