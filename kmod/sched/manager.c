// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping workers, and setting their affinity.
 *
 * A crew starts with its reserve. When all its workers are blocked and a job is waiting, its
 * manager hires a spare. Making a thread can wait for memory reclaim, so the manager is a
 * workqueue item and no worker ever waits for it.
 */

#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/moduleparam.h>
#include <linux/random.h>

#include "callback.h"
#include "control.h"

static unsigned int ring_slots = 256;
module_param(ring_slots, uint, 0444);
MODULE_PARM_DESC(ring_slots, "Slots in a worker's first ring: a power of two, at least 2");

static DEFINE_SPINLOCK(kws_free_lock);
static struct kws_worker *kws_free_workers[MAX_NUMNODES];	/* kws_free_lock */

static void kws_worker_recycle(struct rcu_head *rcu)
{
	struct kws_worker *worker = container_of(rcu, struct kws_worker, rcu);

	spin_lock_bh(&kws_free_lock);
	worker->next_free = kws_free_workers[worker->home_node];
	kws_free_workers[worker->home_node] = worker;
	spin_unlock_bh(&kws_free_lock);
}

static struct kws_worker *kws_worker_alloc(int node)
{
	/* A CPU that has never been online may have no node yet. */
	int list = max(node, 0);
	struct kws_worker *worker;

	spin_lock_bh(&kws_free_lock);
	worker = kws_free_workers[list];
	if (worker)
		kws_free_workers[list] = worker->next_free;
	spin_unlock_bh(&kws_free_lock);
	if (worker) {
		memset_after(worker, 0, item);
		return worker;
	}
	worker = kzalloc_node(sizeof(*worker), GFP_KERNEL, node);
	if (worker)
		worker->home_node = list;
	return worker;
}

/* Returns a worker whose thread has not run yet. */
static struct kws_worker *kws_worker_create(struct kws_crew *crew)
{
	int node = cpu_to_node(crew->cpu), err;
	struct kws_worker *worker = kws_worker_alloc(node);
	struct task_struct *task;

	if (!worker)
		return ERR_PTR(-ENOMEM);
	err = kws_deque_init(&worker->deque, ring_slots, node);
	if (err)
		goto recycle;
	task = kthread_create_on_node(kws_worker_main, worker, node, "kws/%d:%u-%s", crew->cpu,
				      atomic_fetch_inc(&crew->next_id), crew->pool->name);
	if (IS_ERR(task)) {
		err = PTR_ERR(task);
		goto destroy_deque;
	}
	/* This also keeps user space from changing the affinity. */
	kthread_bind(task, crew->cpu);

	worker->crew = crew;
	worker->scope = &worker->anchor;
	worker->random = get_random_u32();
	worker->started_at = jiffies;
	WRITE_ONCE(worker->task, task);
	/*
	 * This memory may have been another worker's, and a waiter may still have a pointer to that
	 * one. It must see all of the above before it sees a pool. Pairs with the acquire in
	 * kws_wait_steal().
	 */
	smp_store_release(&worker->pool, crew->pool);
	return worker;

destroy_deque:
	kws_deque_destroy(&worker->deque);
recycle:
	kws_worker_recycle(&worker->rcu);
	return ERR_PTR(err);
}

/*
 * Under pool->mutex, and the hotplug lock if the thread has run: the kernel accepts the mask of a
 * CPU that has begun to go, but leaves the thread running outside it, and the next migrate_enable()
 * on that thread may warn.
 */
static void kws_worker_set_cpus(struct kws_worker *worker)
{
	bool loose = READ_ONCE(worker->loose);
	const struct cpumask *cpus = loose ? &worker->pool->refuge : kws_crew_cpus(worker->crew);

	set_cpus_allowed_ptr(worker->task, cpus);
	WRITE_ONCE(worker->nr_cpus, cpumask_weight(cpus));
	worker->placed_loose = loose;
}

/* Gives the worker its CPUs and its priority, under the locks of kws_worker_set_cpus(). */
void kws_place_worker(struct kws_worker *worker)
{
	struct kws_pool *pool = worker->pool;

	kws_worker_set_cpus(worker);
	if (pool->flags & KWS_POOL_FIFO)
		sched_set_fifo_low(worker->task);
	else
		sched_set_normal(worker->task, pool->nice);
}

/* The caller rechecks. */
static void kws_worker_attach(struct kws_worker *worker)
{
	struct kws_crew *crew = worker->crew;

	lockdep_assert_held(&crew->pool->mutex);
	list_add_tail(&worker->node, &crew->workers);
	kws_place_worker(worker);

	raw_spin_lock_irq(&crew->lock);
	kws_worker_set_state(worker, KWS_IDLE);
	raw_spin_unlock_irq(&crew->lock);
	wake_up_process(worker->task);
}

/* Under the hotplug lock. The worker will find no job, and nobody will wake it again. */
static void kws_worker_stop(struct kws_worker *worker)
{
	struct task_struct *task = worker->task;
	struct kws_crew *crew = worker->crew;

	lockdep_assert_held(&crew->pool->mutex);
	/*
	 * kws_current_worker() compares this with current. Clear it before the thread ends, or a
	 * new task that got the same task_struct would be taken for this worker.
	 */
	WRITE_ONCE(worker->task, NULL);
	crew->past_runtime += kws_runtime(task);
	/*
	 * A thread must run in order to end, but a real-time task may be holding its CPU. So wake
	 * it on our CPU, which we know to be free. A real-time task may take that one too while we
	 * wait, with our locks held. So then allow it every CPU, for the load balancer to move it.
	 * That moves only normal tasks, and only between CPUs that are not isolated.
	 */
	sched_set_normal(task, 0);
	set_cpus_allowed_ptr(task, cpumask_of(raw_smp_processor_id()));
	wake_up_process(task);
	set_cpus_allowed_ptr(task, cpu_online_mask);
	kthread_stop(task);

	/* A thread that was woken and never got its CPU ends without having gone idle. */
	kws_worker_shift(worker, KWS_IDLE);
	raw_spin_lock_irq(&crew->lock);
	if (worker->state != KWS_RETIRED)
		kws_worker_set_state(worker, KWS_RETIRED);
	raw_spin_unlock_irq(&crew->lock);
	list_del(&worker->node);
	kws_stats_add(&crew->past, &worker->stats);
	WRITE_ONCE(worker->pool, NULL);
	kws_deque_destroy(&worker->deque);
	call_rcu(&worker->rcu, kws_worker_recycle);
}

static void kws_crew_hire(struct kws_crew *crew)
{
	struct kws_worker *worker = kws_worker_create(crew);
	struct kws_pool *pool = crew->pool;

	if (IS_ERR(worker) && kws_has_work(pool)) {
		queue_delayed_work(kws_manager_wq, &crew->manager,
				   msecs_to_jiffies(KWS_HIRE_RETRY_MS));
		return;
	}

	mutex_lock(&pool->mutex);
	if (!IS_ERR(worker))
		kws_worker_attach(worker);
	raw_spin_lock_irq(&crew->lock);
	WRITE_ONCE(crew->hiring, false);
	kws_crew_update(crew);
	raw_spin_unlock_irq(&crew->lock);
	mutex_unlock(&pool->mutex);
	kws_recheck(pool, crew);
}

static void kws_crew_manage(struct work_struct *work)
{
	struct kws_crew *crew = container_of(work, struct kws_crew, manager.work);
	struct kws_worker *worker, *next;

	/*
	 * kws_crew_disband() cancels this item, but a worker that it then stops may queue it again.
	 * Hire nobody for a dead pool.
	 */
	if (READ_ONCE(crew->hiring) && !READ_ONCE(crew->pool->dead))
		kws_crew_hire(crew);

	/*
	 * Never sleep for the hotplug lock. Its holder may be a client's hotplug callback that
	 * waits for a job, and that job may need a spare, which only this work item can hire.
	 */
	if (!cpus_read_trylock()) {
		queue_delayed_work(kws_manager_wq, &crew->manager, 1);
		return;
	}
	mutex_lock(&crew->pool->mutex);
	list_for_each_entry_safe(worker, next, &crew->workers, node)
		if (READ_ONCE(worker->state) == KWS_RETIRED)
			kws_worker_stop(worker);
		else if (kws_worker_astray(worker, worker->task) ||
			 READ_ONCE(worker->loose) != worker->placed_loose)
			kws_worker_set_cpus(worker);
	mutex_unlock(&crew->pool->mutex);
	cpus_read_unlock();
}

static struct kws_crew *kws_crew_create(struct kws_pool *pool, int cpu)
{
	struct kws_crew *crew = kzalloc_node(sizeof(*crew), GFP_KERNEL, cpu_to_node(cpu));

	if (!crew)
		return NULL;
	kws_inbox_init(&crew->inbox);
	raw_spin_lock_init(&crew->lock);
	INIT_LIST_HEAD(&crew->idle);
	INIT_LIST_HEAD(&crew->workers);
	INIT_DELAYED_WORK(&crew->manager, kws_crew_manage);
	crew->kick = IRQ_WORK_INIT_HARD(kws_block_kick);
	crew->pool = pool;
	crew->cpu = cpu;

	pool->crews[pool->nr_crews] = crew;
	/* Pairs with the acquire in kws_nr_crews(). */
	smp_store_release(&pool->nr_crews, pool->nr_crews + 1);
	/* Pairs with the acquire in kws_wake(). */
	smp_store_release(&pool->crew_of[cpu], crew);
	return crew;
}

/*
 * A worker may be about to retire while the reserve is raised. Under the lock, either it has left
 * and we do not count it, or it will see the new reserve and stay.
 */
static bool kws_crew_short(struct kws_crew *crew)
{
	bool lacking;

	raw_spin_lock_irq(&crew->lock);
	lacking = crew->nr_workers < kws_reserve(crew->pool);
	raw_spin_unlock_irq(&crew->lock);
	return lacking;
}

/* Gives @cpu a crew with its reserve of workers. kws_place_crews() puts it in service. */
int kws_crew_staff(struct kws_pool *pool, int cpu)
{
	struct kws_crew *crew = pool->crew_of[cpu] ?: kws_crew_create(pool, cpu);

	lockdep_assert_held(&pool->mutex);
	if (!crew)
		return -ENOMEM;
	while (kws_crew_short(crew)) {
		struct kws_worker *worker = kws_worker_create(crew);

		if (IS_ERR(worker))
			return PTR_ERR(worker);
		kws_worker_attach(worker);
	}
	return 0;
}

/* The pool is drained and dead. */
void kws_crew_disband(struct kws_crew *crew)
{
	struct kws_worker *worker, *next;

	/*
	 * The first cancel waits for a hire that is under way, so that its worker is on the list.
	 * The second is for a worker that called the manager while we were stopping it.
	 */
	cancel_delayed_work_sync(&crew->manager);
	cpus_read_lock();
	mutex_lock(&crew->pool->mutex);
	list_for_each_entry_safe(worker, next, &crew->workers, node)
		kws_worker_stop(worker);
	mutex_unlock(&crew->pool->mutex);
	cpus_read_unlock();
	cancel_delayed_work_sync(&crew->manager);
	/* Only a notifier kicks. On a machine without a self-interrupt, this takes a grace period. */
	if (IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS))
		irq_work_sync(&crew->kick);
}

int kws_manager_init(void)
{
	if (!kws_deque_valid_size(ring_slots)) {
		pr_err("kws: ring_slots=%u is not a power of two from 2 to %lu\n", ring_slots,
		       (unsigned long)KWS_RING_MAX_SLOTS);
		return -EINVAL;
	}
	kws_worker_thread = kws_worker_main;
	kws_manager_wq = alloc_workqueue("kws_manager", WQ_UNBOUND, 0);
	return kws_manager_wq ? 0 : -ENOMEM;
}

void kws_manager_exit(void)
{
	struct kws_worker *worker;

	destroy_workqueue(kws_manager_wq);
	rcu_barrier();
	for (int node = 0; node < MAX_NUMNODES; node++) {
		while ((worker = kws_free_workers[node])) {
			kws_free_workers[node] = worker->next_free;
			kfree(worker);
		}
	}
}
