// SPDX-License-Identifier: GPL-2.0
/* A pool's life, from kws_pool_create() to kws_pool_destroy(). */

#include <linux/cpu.h>

#include "callback.h"
#include "control.h"
#include "pool.h"
#include "queue.h"

#define KWS_POOL_FIXED	(KWS_POOL_RECLAIM | KWS_POOL_FREEZABLE | KWS_POOL_POLITE)
#define KWS_POOL_VICTIMS	(KWS_POOL_STEAL_RANDOM | KWS_POOL_STEAL_LOCAL)
#define KWS_POOL_FLAGS	(KWS_POOL_FIXED | KWS_POOL_FIFO | KWS_POOL_VICTIMS)

DEFINE_MUTEX(kws_pools_lock);
LIST_HEAD(kws_pools);
BLOCKING_NOTIFIER_HEAD(kws_pool_events);

struct kws_pool *kws_system_pool __read_mostly;
EXPORT_SYMBOL_GPL(kws_system_pool);

static int kws_attrs_resolve(struct kws_pool_attrs *attrs, const struct kws_pool_attrs *given,
			     unsigned int fixed)
{
	*attrs = given ? *given : (struct kws_pool_attrs){};
	attrs->flags |= fixed;
	if ((attrs->flags & ~KWS_POOL_FLAGS) || attrs->nice < MIN_NICE || attrs->nice > MAX_NICE)
		return -EINVAL;
	if ((attrs->flags & KWS_POOL_VICTIMS) == KWS_POOL_VICTIMS)
		return -EINVAL;
	if ((attrs->flags & KWS_POOL_POLITE) && (attrs->flags & KWS_POOL_FIFO))
		return -EINVAL;
	if (!(attrs->flags & KWS_POOL_VICTIMS))
		attrs->flags |= KWS_POOL_STEAL_LOCAL;
	attrs->max_workers = attrs->max_workers ?: KWS_DEFAULT_MAX_WORKERS;
	return 0;
}

static void kws_pool_release(struct rcu_head *rcu)
{
	struct kws_pool *pool = container_of(rcu, struct kws_pool, rcu);
	struct kws_crew *crew;
	unsigned int i;

	kws_for_each_crew(crew, i, pool)
		kfree(crew);
	kvfree(pool->routes);
	free_percpu(pool->cpu);
	kvfree(pool);
}

/* Nothing is queued or running, and no hotplug callback can come. */
static void kws_pool_free(struct kws_pool *pool)
{
	struct kws_crew *crew;
	unsigned int i;

	/*
	 * A submitter whose job has run already may still be waking a worker, or starting the
	 * watchdog. Wait for it. Whoever enters the pool after this finds no job, and so does
	 * neither.
	 */
	kws_pool_await_submitters(pool);
	WRITE_ONCE(pool->dead, true);
	kws_watchdog_stop(pool);
	kws_for_each_crew(crew, i, pool)
		kws_crew_disband(crew);
	cancel_delayed_work_sync(&pool->follower);
	lockdep_unregister_key(&pool->key);
	/* A cancel that found its item pending a moment ago may still be looking for it here. */
	call_rcu(&pool->rcu, kws_pool_release);
}

static struct kws_pool *kws_pool_alloc(const char *name)
{
	struct kws_pool *pool;

	pool = kvzalloc(struct_size(pool, tables, 3 * nr_cpu_ids), GFP_KERNEL);
	if (!pool)
		return NULL;
	pool->cpu = alloc_percpu(struct kws_pool_cpu);
	pool->routes = kws_routes_alloc(kws_queue_waits, pool);
	if (!pool->cpu || !pool->routes) {
		kws_pool_release(&pool->rcu);
		return NULL;
	}
	pool->home = pool->tables;
	pool->crew_of = pool->home + nr_cpu_ids;
	pool->crews = pool->crew_of + nr_cpu_ids;
	strscpy(pool->name, name, sizeof(pool->name));
	init_waitqueue_head(&pool->quiet);
	mutex_init(&pool->change_lock);
	mutex_init(&pool->mutex);
	kws_inbox_init(&pool->parked);
	atomic_set(&pool->demand, KWS_DEMAND_UNWATCHED);
	kws_watchdog_init(pool);
	lockdep_register_key(&pool->key);
	lockdep_init_map(&pool->map, "(kws_pool)", &pool->key, 0);
	return pool;
}

static void kws_pool_teardown(struct kws_pool *pool)
{
	blocking_notifier_call_chain(&kws_pool_events, KWS_POOL_GOING, pool);
	mutex_lock(&kws_pools_lock);
	list_del(&pool->node);
	mutex_unlock(&kws_pools_lock);
	if (pool->flags & KWS_POOL_FREEZABLE)
		kws_freezer_remove(pool);
	kws_place_stop(pool);
	kws_pool_free(pool);
}

struct kws_pool *kws_pool_create(const char *name, const struct kws_pool_attrs *given)
{
	struct kws_pool_attrs attrs;
	struct kws_pool *pool;
	int err = kws_attrs_resolve(&attrs, given, 0);

	if (err || !name || !*name)
		return ERR_PTR(-EINVAL);
	if (strnlen(name, KWS_POOL_NAME_MAX + 1) > KWS_POOL_NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);
	pool = kws_pool_alloc(name);
	if (!pool)
		return ERR_PTR(-ENOMEM);

	err = kws_place_start(pool, &attrs);
	if (err) {
		kws_pool_free(pool);
		return ERR_PTR(err);
	}
	if (attrs.flags & KWS_POOL_FREEZABLE)
		kws_freezer_add(pool);

	mutex_lock(&kws_pools_lock);
	list_add_tail(&pool->node, &kws_pools);
	mutex_unlock(&kws_pools_lock);

	err = notifier_to_errno(blocking_notifier_call_chain(&kws_pool_events, KWS_POOL_MADE, pool));
	if (err) {
		kws_pool_teardown(pool);
		return ERR_PTR(err);
	}
	return pool;
}
EXPORT_SYMBOL_GPL(kws_pool_create);

int kws_pool_change(struct kws_pool *pool, const struct kws_pool_attrs *given)
{
	unsigned int fixed = READ_ONCE(pool->flags) & KWS_POOL_FIXED;
	struct kws_pool_attrs attrs;
	int err;

	lockdep_assert_held(&pool->change_lock);
	if (kws_attrs_resolve(&attrs, given, fixed) || (attrs.flags & KWS_POOL_FIXED & ~fixed))
		return -EINVAL;
	cpus_read_lock();
	err = kws_place_apply(pool, &attrs);
	cpus_read_unlock();
	return err;
}

void kws_pool_destroy(struct kws_pool *pool)
{
	struct kws_worker *worker = kws_current_worker();
	s64 active;

	if (IS_ERR_OR_NULL(pool) ||
	    WARN_ONCE(pool == kws_system_pool, "kws: the system pool cannot be destroyed\n") ||
	    WARN_ONCE(worker && worker->pool == pool,
		      "kws: %ps destroys its own pool %s\n", worker->callback, pool->name))
		return;

	/*
	 * A delayed item's timer may expire just after the drain, so that we find nothing armed,
	 * and its callback may then arm it again. So repeat until no worker has run in between.
	 */
	do {
		kws_pool_drain_for(pool, (void *)_RET_IP_);
		/* Before the read of nr_armed. Pairs with kws_pool_unpin(). */
		active = atomic64_read_acquire(&pool->active);
		/*
		 * An armed timer would submit to freed memory, so leave the pool as it is. Pairs
		 * with the release in kws_delayed_move().
		 */
		if (WARN(atomic_read_acquire(&pool->nr_armed),
			 "kws: pool %s has armed delayed work, and is not destroyed\n", pool->name))
			return;
	} while (!kws_pool_drained(pool) || atomic64_read(&pool->active) != active);
	kws_pool_teardown(pool);
}
EXPORT_SYMBOL_GPL(kws_pool_destroy);

/* The module is going. */
void kws_pools_exit(void)
{
	struct kws_pool *pool;

	/* Destroy the pools that clients have leaked, or their threads would outlive our code. */
	while ((pool = list_last_entry(&kws_pools, struct kws_pool, node)) != kws_system_pool) {
		WARN(1, "kws: pool %s was never destroyed\n", pool->name);
		kws_pool_drain(pool);
		kws_pool_teardown(pool);
	}
	kws_pool_drain(kws_system_pool);
	kws_pool_teardown(kws_system_pool);
}
