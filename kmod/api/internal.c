// SPDX-License-Identifier: GPL-2.0
/* For kws_wq.ko, which runs on the kernel's threads what a pool's workers cannot start. */

#include <kws/internal.h>
#include <linux/export.h>
#include <linux/slab.h>

#include "../sched/control.h"

/* Whether a worker of the crew has been woken, and has yet to look for a job. */
static bool kws_crew_arriving(struct kws_crew *crew)
{
	struct kws_worker *worker;

	kws_for_each_busy(worker, crew)
		if (!READ_ONCE(worker->working))
			return true;
	return false;
}

/* Also has the crew hire a worker for the next time, if it is wakeable and has none. */
static bool kws_crew_has_idle(struct kws_crew *crew)
{
	if (!crew || !READ_ONCE(crew->wakeable))
		return false;
	return READ_ONCE(crew->count[KWS_IDLE]) || kws_wake_crew(crew);
}

/* For a job that is queued on @cpu. It is a guess, made without a lock. With interrupts off. */
enum kws_outlook kws_pool_outlook(struct kws_pool *pool, int cpu)
{
	struct kws_crew *home = kws_home(pool, cpu);
	bool found = kws_crew_has_idle(home) || kws_nr_searching(pool) || kws_crew_arriving(home);

	/* data_race() cannot wrap an iterator. */
	kcsan_disable_current();
	for (cpu = -1; !found && (cpu = cpumask_next(cpu, &pool->wakeable)) < nr_cpu_ids; )
		/* Pairs with the release in kws_crew_create(). */
		found = kws_crew_has_idle(smp_load_acquire(&pool->crew_of[cpu]));
	kcsan_enable_current();
	if (found)
		return KWS_STARTS_NOW;
	return atomic_read(&pool->nr_exhausted) ? KWS_NO_WORKER : KWS_ALL_COMPUTE;
}
EXPORT_SYMBOL_GPL(kws_pool_outlook);

/*
 * Has @tick called, in hardirq context, at each tick of the watchdog that finds a job queued.
 * Before the pool's first job.
 */
void kws_pool_set_tick(struct kws_pool *pool, void (*tick)(void *data), void *data)
{
	pool->tick = tick;
	pool->tick_data = data;
}
EXPORT_SYMBOL_GPL(kws_pool_set_tick);

/*
 * The caller, a thread of an unbound workqueue, is about to do the pool's work. If the pool has
 * been given CPUs of its own, or another nice value than @usual_nice, this gives them to the thread
 * too. Sleeps, but not for memory: without any, the thread keeps its CPUs.
 */
void kws_pool_visit(struct kws_pool *pool, int usual_nice, struct kws_visit *visit)
{
	int nice = READ_ONCE(pool->nice);
	struct cpumask *cpus;

	*visit = (struct kws_visit){ .nice = task_nice(current) };
	if (nice != usual_nice)
		set_user_nice(current, nice);
	if (READ_ONCE(pool->follows))
		return;
	visit->cpus = kmalloc_array(2, sizeof(*cpus), GFP_NOWAIT | __GFP_NOWARN);
	if (!visit->cpus)
		return;
	cpus = &visit->cpus[1];
	cpumask_copy(visit->cpus, &current->cpus_mask);
	/* The holder of pool->mutex may be waiting for memory, and so for this very thread. */
	data_race(cpumask_and(cpus, &pool->refuge, cpu_active_mask));
	set_cpus_allowed_ptr(current, cpus);
}
EXPORT_SYMBOL_GPL(kws_pool_visit);

/* Sleeps. */
void kws_pool_end_visit(struct kws_visit *visit)
{
	if (visit->cpus)
		set_cpus_allowed_ptr(current, visit->cpus);
	kfree(visit->cpus);
	set_user_nice(current, visit->nice);
}
EXPORT_SYMBOL_GPL(kws_pool_end_visit);
