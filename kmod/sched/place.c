// SPDX-License-Identifier: GPL-2.0
/*
 * Which crews are in service and where their workers run: attributes, the default CPUs, hotplug.
 *
 * No job is moved here. A crew out of service keeps its inbox, which the others search, and its
 * workers finish their callbacks on another CPU and then stay idle.
 */

#include <kws/internal.h>
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "../compat.h"
#include "control.h"

static int kws_hotplug_state;

/*
 * Looks which CPUs a pool has by default: those of the machine's mask for unbound work that are not
 * isolated. An administrator who has named only isolated ones there gets them.
 */
static void kws_find_usual(struct kws_pool *pool)
{
	char *text = kws_workqueue_setting(NULL, "cpumask");
	struct cpumask *usual = &pool->usual;
	bool all_isolated = true;
	int cpu;

	/* Short of memory, keep the last answer. */
	if (text == ERR_PTR(-ENOMEM) && !cpumask_empty(usual))
		return;
	if (IS_ERR(text) || cpumask_parse(text, usual))
		cpumask_copy(usual, cpu_possible_mask);
	if (!IS_ERR(text))
		kfree(text);
	for_each_cpu(cpu, usual)
		all_isolated &= kws_cpu_isolated(cpu);
	for_each_cpu(cpu, usual)
		if (!all_isolated && kws_cpu_isolated(cpu) && cpumask_weight(usual) > 1)
			__cpumask_clear_cpu(cpu, usual);
}

static void kws_place_refuge(struct kws_pool *pool)
{
	if (!cpumask_and(&pool->refuge, &pool->wanted, &pool->online) &&
	    !cpumask_and(&pool->refuge, &pool->usual, &pool->online))
		cpumask_copy(&pool->refuge, &pool->online);
}

static bool kws_crew_fit(const struct kws_crew *crew)
{
	return READ_ONCE(crew->nr_workers) && kws_cpu_usable(crew->pool, crew->cpu);
}

/* If no crew can run on its own CPU, returns one to serve from the refuge. */
static struct kws_crew *kws_stand_in(struct kws_pool *pool)
{
	struct kws_crew *crew, *stand_in = NULL;
	unsigned int i;

	kws_for_each_crew(crew, i, pool) {
		if (kws_crew_fit(crew))
			return NULL;
		if (!stand_in && READ_ONCE(crew->nr_workers))
			stand_in = crew;
	}
	return stand_in;
}

/* The next crew in service after number *@turn, round and round. */
static struct kws_crew *kws_next_enabled(struct kws_pool *pool, unsigned int *turn)
{
	do {
		*turn = (*turn + 1) % pool->nr_crews;
	} while (!pool->crews[*turn]->enabled);
	return pool->crews[*turn];
}

/* Brings every crew in line with the attributes and the online CPUs. Some crew has a worker. */
static void kws_place_crews(struct kws_pool *pool)
{
	struct kws_crew *crew, *stand_in = kws_stand_in(pool);
	unsigned int i, nr_enabled = 0;
	struct kws_worker *worker;
	int cpu;

	kws_place_refuge(pool);
	kws_for_each_crew(crew, i, pool) {
		list_for_each_entry(worker, &crew->workers, node)
			kws_place_worker(worker);
		WRITE_ONCE(crew->timer_cpu, cpumask_first(kws_crew_cpus(crew)));

		raw_spin_lock_irq(&crew->lock);
		WRITE_ONCE(crew->enabled, crew == stand_in || kws_crew_fit(crew));
		kws_crew_update(crew);
		raw_spin_unlock_irq(&crew->lock);
		nr_enabled += crew->enabled;
	}
	WRITE_ONCE(pool->nr_enabled, nr_enabled);

	for_each_possible_cpu(cpu) {
		crew = pool->crew_of[cpu];
		if (!crew || !crew->enabled)
			crew = kws_next_enabled(pool, &i);
		/* Pairs with the acquire in kws_home(). */
		smp_store_release(&pool->home[cpu], crew);
	}
	kws_recheck(pool, NULL);
}

/* If the pool has the default CPUs, brings it up to date with them, now or soon. Sleeps. */
void kws_pool_follow(struct kws_pool *pool)
{
	int cpu, err = 0;

	/* Many pools sleeping here could fill the workqueue, and keep kws_crew_manage() out. */
	if (!cpus_read_trylock()) {
		queue_delayed_work(kws_manager_wq, &pool->follower, 1);
		return;
	}
	mutex_lock(&pool->mutex);
	if (pool->follows)
		kws_find_usual(pool);
	if (pool->follows && (pool->understaffed || !cpumask_equal(&pool->usual, &pool->wanted))) {
		cpumask_copy(&pool->wanted, &pool->usual);
		for_each_cpu_and(cpu, &pool->wanted, &pool->online)
			err = err ?: kws_crew_staff(pool, cpu);
		pool->understaffed = err;
		kws_place_crews(pool);
	}
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
}
EXPORT_SYMBOL_GPL(kws_pool_follow);

static void kws_follower_run(struct work_struct *work)
{
	kws_pool_follow(container_of(work, struct kws_pool, follower.work));
}

/*
 * Called when a CPU comes online and when it goes offline. cpu_dying() says which, also when the
 * kernel is undoing a failed change: it sets that mask back before it calls us again.
 */
static int kws_cpu_changed(unsigned int cpu, struct hlist_node *node)
{
	struct kws_pool *pool = hlist_entry(node, struct kws_pool, hotplug_node);

	mutex_lock(&pool->mutex);
	assign_bit(cpu, cpumask_bits(&pool->online), !cpu_dying(cpu));
	/* The refuge may come from these. */
	kws_find_usual(pool);
	/* The pool works without this CPU, which is no reason to keep it from everyone else. */
	if (kws_cpu_usable(pool, cpu) && kws_crew_staff(pool, cpu))
		pr_warn("kws: pool %s cannot start a worker on CPU %u\n", pool->name, cpu);
	/* A pool that kws_place_start() has not finished has nothing to place. */
	if (pool->nr_enabled)
		kws_place_crews(pool);
	mutex_unlock(&pool->mutex);
	return 0;
}

/* Starts workers on the online ones of @cpus, and at least one for the pool. */
static int kws_place_staff(struct kws_pool *pool, const struct cpumask *cpus)
{
	int cpu, err;

	for_each_cpu_and(cpu, cpus, &pool->online) {
		err = kws_crew_staff(pool, cpu);
		if (err)
			return err;
	}
	return pool->nr_crews ? 0 : kws_crew_staff(pool, cpumask_first(cpus));
}

/* Under the CPU hotplug lock. @attrs has been checked, and has its defaults but for the CPUs. */
int kws_place_apply(struct kws_pool *pool, const struct kws_pool_attrs *attrs)
{
	unsigned int max_workers;
	cpumask_var_t cpus;
	int err = -EINVAL;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	mutex_lock(&pool->mutex);
	kws_find_usual(pool);
	cpumask_copy(cpus, attrs->cpus ?: &pool->usual);
	max_workers = pool->max_workers;
	if (cpumask_and(cpus, cpus, cpu_possible_mask)) {
		/* A higher cap may bring back a reclaim pool's reserve, which must be hired now. */
		WRITE_ONCE(pool->max_workers, max(max_workers, attrs->max_workers));
		err = kws_place_staff(pool, cpus);
	}
	WRITE_ONCE(pool->max_workers, err ? max_workers : attrs->max_workers);
	if (!err) {
		cpumask_copy(&pool->wanted, cpus);
		WRITE_ONCE(pool->follows, !attrs->cpus);
		WRITE_ONCE(pool->flags, attrs->flags);
		WRITE_ONCE(pool->nice, attrs->nice);
		kws_place_crews(pool);
	}
	mutex_unlock(&pool->mutex);
	free_cpumask_var(cpus);
	return err;
}

int kws_place_start(struct kws_pool *pool, const struct kws_pool_attrs *attrs)
{
	int err;

	INIT_DELAYED_WORK(&pool->follower, kws_follower_run);
	pool->followed_at = jiffies;
	pool->flags = attrs->flags;
	pool->max_workers = attrs->max_workers;
	/* Without the calls, which would run on isolated CPUs too. */
	err = cpuhp_state_add_instance_nocalls(kws_hotplug_state, &pool->hotplug_node);
	if (err)
		return err;

	cpus_read_lock();
	cpumask_copy(&pool->online, cpu_online_mask);
	kws_place_refuge(pool);
	err = kws_place_apply(pool, attrs);
	cpus_read_unlock();
	if (err)
		kws_place_stop(pool);
	return err;
}

/* Workers may still queue pool->follower after this, but it then does nothing. */
void kws_place_stop(struct kws_pool *pool)
{
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->follows, false);
	mutex_unlock(&pool->mutex);
	cpuhp_state_remove_instance_nocalls(kws_hotplug_state, &pool->hotplug_node);
}

int kws_place_init(void)
{
	kws_hotplug_state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "kws:online",
						    kws_cpu_changed, kws_cpu_changed);
	return min(kws_hotplug_state, 0);
}

void kws_place_exit(void)
{
	cpuhp_remove_multi_state(kws_hotplug_state);
}
