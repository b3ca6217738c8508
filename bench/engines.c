// SPDX-License-Identifier: GPL-2.0
/* What the loads run on: a pool, two workqueues, and a pinned thread on each CPU. */

#include <linux/kthread.h>

#include "../kmod/compat.h"
#include "bench.h"

struct kws_pool *bench_pool;
struct workqueue_struct *bench_bound, *bench_unbound;
unsigned int bench_scale;

/* A thread that is pinned to its CPU. */
static DEFINE_PER_CPU(struct pinned {
	struct kthread_worker *thread;
	struct kthread_work work;
	unsigned int index;
}, pinned);
static unsigned int nr_pinned;
static void (*pinned_fn)(unsigned int index, unsigned int count);

/* Pinned unless @cpu is -1. Returns NULL on failure. */
struct kthread_worker *bench_thread(int cpu)
{
	struct kthread_worker *thread;

	if (cpu >= 0)
		thread = kthread_create_worker_on_cpu(cpu, 0, "kws_bench");
	else
		thread = kthread_create_worker(0, "kws_bench");
	if (IS_ERR(thread))
		return NULL;
	/* From 6.14 on it is made asleep. */
	wake_up_process(thread->task);
	return thread;
}

static void pinned_run(struct kthread_work *work)
{
	pinned_fn(container_of(work, struct pinned, work)->index, nr_pinned);
}

void bench_on_each_cpu(void (*fn)(unsigned int index, unsigned int count))
{
	int cpu;

	pinned_fn = fn;
	/* Or the thread of this CPU might run before the others are told. */
	preempt_disable();
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_queue_work(per_cpu(pinned, cpu).thread, &per_cpu(pinned, cpu).work);
	preempt_enable();
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_flush_work(&per_cpu(pinned, cpu).work);
}

int bench_engines_init(void)
{
	int cpu;

	for_each_online_cpu(cpu) {
		struct pinned *one = per_cpu_ptr(&pinned, cpu);

		kthread_init_work(&one->work, pinned_run);
		one->index = nr_pinned++;
		one->thread = bench_thread(cpu);
		if (!one->thread)
			return -ENOMEM;
	}
	bench_bound = alloc_workqueue("kws_bench", KWS_WQ_PERCPU, 0);
	bench_unbound = alloc_workqueue("kws_bench_unbound", WQ_UNBOUND, 0);
	if (!bench_bound || !bench_unbound)
		return -ENOMEM;
	bench_pool = kws_pool_create("bench", NULL);
	return PTR_ERR_OR_ZERO(bench_pool);
}

/* Also after bench_engines_init() has failed. */
void bench_engines_exit(void)
{
	int cpu;

	kws_pool_destroy(bench_pool);
	if (bench_bound)
		destroy_workqueue(bench_bound);
	if (bench_unbound)
		destroy_workqueue(bench_unbound);
	for_each_possible_cpu(cpu)
		if (per_cpu(pinned, cpu).thread)
			kthread_destroy_worker(per_cpu(pinned, cpu).thread);
}
