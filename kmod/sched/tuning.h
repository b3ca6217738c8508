/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scheduler's tuning constants. A name ends in its unit. No contract rests on an exact value.
 * The limits on the stack are in <kws/job.h>, because a fork checks one of them inline.
 */
#ifndef KWS_SCHED_TUNING_H
#define KWS_SCHED_TUNING_H

/* The CPU time after which a job loses its claim to its CPU. Workqueue uses the same. */
#define KWS_CLAIM_MS		10
/* After this many ticks in one job, a worker may run on any CPU of its pool. */
#define KWS_BOUND_JIFFIES	2
/* How often a pool that is in use looks which CPUs the administrator allows it. */
#define KWS_FOLLOW_MS		60
/* How many workers may compute on one CPU before waiting work gets no further spare. */
#define KWS_COMPUTING_WORKERS	4
/* The part of a CPU's workers that one loop or fork tree may hold. */
#define KWS_TREE_PERCENT	50

/*
 * The watchdog's default period. A long job is noticed up to this late, and so is a worker's sleep
 * on a kernel without preempt notifiers.
 */
#define KWS_WATCHDOG_MS		(IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? 4 : 1)
/*
 * How long a crew that can get no thread must be stuck before its waiters dig. A dig is costly,
 * since it empties every deque of the pool.
 */
#define KWS_DIG_MS		20
/* How often a drain looks again for what cannot wake it, such as a cancel from an interrupt. */
#define KWS_DRAIN_POLL_MS	20
/*
 * If the kernel gives up freezing sooner than this, the cause was a wake-up event and not a stuck
 * callback, so none is logged.
 */
#define KWS_FREEZE_BLAME_MS	1000

/* How long a spare stays idle before it exits: far longer than making a thread takes. */
#define KWS_RETIRE_MS		5000
/* The pause after a thread could not be made, which leaves memory reclaim some time. */
#define KWS_HIRE_RETRY_MS	100

/* A worker that starts later than this after its wake-up has waited for a time slice to end. */
#define KWS_LATE_US		1000
/* For how many wake-ups a late start is remembered. Each may wake a second CPU in vain. */
#define KWS_POLITE_WAKES	8
/* A late start is forgotten when the worker has neither woken nor begun a job for this long. */
#define KWS_PAUSE_MS		4

/* The most times that a worker tries every victim before it sleeps: about one wake-up's worth. */
#define KWS_SEARCH_ROUNDS	32U
/* Likewise for a waiter, who tries only its thief. */
#define KWS_WAIT_ROUNDS		256
/* How far back a waiter looks in each inbox unless it digs, so that a wait's cost is bounded. */
#define KWS_GLANCE_JOBS		64
/*
 * After this many jobs a waiter may be running a chain that keeps spawning its next link. It then
 * also takes older jobs, so that they do not starve.
 */
#define KWS_LONG_WAIT_JOBS	1024

/* The size of an inbox's front, which one refill fills under the lock. A power of two. */
#define KWS_FRONT_JOBS		256
/* About the most jobs that are walked under an inbox's lock, with interrupts off. */
#define KWS_STRIDE_JOBS		256
/* The fewest sets in a table of routes. Submitters that share a set share a cache line. */
#define KWS_ROUTE_SETS		16U

#endif /* KWS_SCHED_TUNING_H */
