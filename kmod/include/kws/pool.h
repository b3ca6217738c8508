/* SPDX-License-Identifier: GPL-2.0 */
/* Pools of worker threads. */
#ifndef KWS_POOL_H
#define KWS_POOL_H

#include <linux/bits.h>
#include <linux/cpumask.h>
#include <linux/types.h>

struct kws_pool;

/**
 * DOC: Flags of a pool
 *
 * %KWS_POOL_RECLAIM: memory reclaim may depend on this pool. Fixed at creation.
 *
 * %KWS_POOL_FREEZABLE: no root starts while the system is frozen. A group's tasks count as roots
 * from kws_group_then() on: until then somebody may be about to wait for them. Fixed at creation.
 *
 * %KWS_POOL_FIFO: the workers run at the lowest SCHED_FIFO priority.
 *
 * %KWS_POOL_POLITE: for submitters that go on instead of waiting. A worker that had to wait for its
 * CPU stops preempting them for a while, and has another CPU woken with it. Fixed at creation, and
 * not for a FIFO pool.
 *
 * At most one victim policy may be given. With %KWS_POOL_STEAL_RANDOM thieves choose uniformly at
 * random. With %KWS_POOL_STEAL_LOCAL, the default, they try their own last thief, their core,
 * package and node, and then any.
 */
#define KWS_POOL_RECLAIM	BIT(0)
#define KWS_POOL_FREEZABLE	BIT(1)
#define KWS_POOL_FIFO		BIT(2)
#define KWS_POOL_STEAL_RANDOM	BIT(3)
#define KWS_POOL_STEAL_LOCAL	BIT(4)
#define KWS_POOL_POLITE		BIT(5)

#define KWS_POOL_NAME_MAX	63
#define KWS_DEFAULT_MAX_WORKERS	256

/**
 * struct kws_pool_attrs - how a pool runs; a zeroed field means its default
 * @cpus: where the workers run, copied. By default every CPU that is not isolated, at boot or, within
 *	the limits in docs/operating.md, by a cpuset partition. Naming an isolated CPU asks for it.
 *	While all of them are offline the pool runs on any housekeeping CPU.
 * @flags: KWS_POOL_* flags.
 * @max_workers: threads per CPU, spares included; %KWS_DEFAULT_MAX_WORKERS by default.
 * @nice: the workers' nice value.
 */
struct kws_pool_attrs {
	const struct cpumask *cpus;
	unsigned int flags, max_workers;
	int nice;
};

/**
 * struct kws_stats - what workers have done since their pool was made
 * @run: jobs started, of any kind.
 * @steals: times that a worker took from another's deque or from another CPU's inbox.
 * @remote_steals: those of them that crossed to another NUMA node.
 * @failed_steals: times that it tried and got nothing.
 * @wakes: times that a worker was woken from idle.
 * @growths: times that a ring doubled.
 * @shared_writes: writes to the words that the whole pool shares, by submitters too. They go with
 *	sleeping, waking and searching.
 */
struct kws_stats {
	unsigned long run, steals, remote_steals, failed_steals, wakes, growths, shared_writes;
};

/**
 * DOC: The system pool
 *
 * ``kws_system_pool`` has the default attributes, and is for everyone.
 */
extern struct kws_pool *kws_system_pool;

/**
 * kws_pool_create() - make a pool and start its workers
 * @name: names the threads; copied. From 1 to %KWS_POOL_NAME_MAX bytes.
 * @attrs: the attributes, or NULL for the defaults.
 *
 * Context: Sleeps. Takes the CPU hotplug lock.
 * Return: The pool, or an ERR_PTR(): -EINVAL for an empty name, an unknown flag, flags that exclude
 * each other, a nice value out of range or a mask without a possible CPU; -ENAMETOOLONG; -ENOMEM.
 */
struct kws_pool *kws_pool_create(const char *name, const struct kws_pool_attrs *attrs);

/**
 * kws_pool_set_attrs() - change a running pool
 * @pool: the pool.
 * @attrs: replaces all attributes, or NULL for the defaults. The flags that are fixed at creation
 *	stay set whether or not they are repeated here.
 *
 * Callbacks that have started on a CPU which leaves the pool are moved to the remaining ones.
 *
 * Context: Sleeps. Takes the CPU hotplug lock.
 * Return: 0, or an error as for kws_pool_create(), with nothing changed. Adding a flag that is
 * fixed at creation is -EINVAL.
 */
int kws_pool_set_attrs(struct kws_pool *pool, const struct kws_pool_attrs *attrs);

/**
 * kws_pool_drain() - wait until nothing is queued and no callback is running
 * @pool: the pool.
 *
 * Work that callbacks submit is waited for too, so stop whatever would go on for ever.
 *
 * Context: Sleeps. Not on a worker of @pool.
 */
void kws_pool_drain(struct kws_pool *pool);

/**
 * kws_pool_destroy() - drain a pool, stop its workers and free it
 * @pool: the pool, NULL or an ERR_PTR(). Not the system pool.
 *
 * Delayed items must have been cancelled. If one is armed, this warns and leaves the pool as it is.
 *
 * Context: Sleeps. Takes the CPU hotplug lock. Not on a worker of @pool.
 */
void kws_pool_destroy(struct kws_pool *pool);

/**
 * kws_pool_concurrency() - how many CPUs a pool has at present
 * @pool: the pool.
 *
 * Context: Any.
 * Return: At least 1.
 */
unsigned int kws_pool_concurrency(const struct kws_pool *pool);

/**
 * kws_pool_max_workers() - how many threads a pool may have for each CPU at present
 * @pool: the pool.
 *
 * Context: Any.
 * Return: At least 1.
 */
unsigned int kws_pool_max_workers(const struct kws_pool *pool);

/**
 * kws_pool_stats() - read a pool's counters
 * @pool: the pool.
 * @cpu: the CPU whose workers to add up, or -1 for all.
 * @stats: receives the sums.
 *
 * Context: Sleeps, and may wait for a task that allocates memory.
 */
void kws_pool_stats(struct kws_pool *pool, int cpu, struct kws_stats *stats);

#endif /* KWS_POOL_H */
