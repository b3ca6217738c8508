// SPDX-License-Identifier: GPL-2.0
/* Taking a sample, and work of a known cost. */

#include <linux/delay.h>
#include <linux/hardirq.h>
#include <linux/sched/signal.h>

#include "../kmod/compat.h"
#include "../kmod/wq/queue.h"
#include "bench.h"

#define CALIBRATION	1000000

struct bench_sample bench_sample;

/* For CALIBRATION turns of spin(). */
static u64 calibration_ns;

/* The run time of every task. That of one running on another CPU can lag by a tick. */
static u64 cpu_time(void)
{
	struct task_struct *process, *thread;
	u64 sum = 0;

	/* Sleeping brings this thread's account, and that of workers just done, up to date. */
	usleep_range(200, 300);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		sum += READ_ONCE(thread->se.sum_exec_runtime);
	rcu_read_unlock();
	return sum;
}

/* Those that wake a task, on the kernels that let a module count them. */
static u64 ipis(void)
{
	u64 sum = 0;
/* User-Mode Linux has the counters too, but does not export them. */
#if KWS_HAVE_IRQ_RESCHED_COUNT && defined(CONFIG_X86)
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu(irq_stat, cpu).irq_resched_count +
		       per_cpu(irq_stat, cpu).irq_call_count;
#endif
	return sum;
}

/* Turns each counter of the sample into its present value, less what it was. */
static void count(void)
{
	struct bench_sample *sample = &bench_sample;
	struct kws_stats stats, drop_in;

	/* A load uses one of the two pools. */
	kws_pool_stats(bench_pool, -1, &stats);
	kws_pool_stats(kws_wq_class_for(WQ_UNBOUND)->pool, -1, &drop_in);
	stats.wakes += drop_in.wakes;
	stats.steals += drop_in.steals;
	stats.failed_steals += drop_in.failed_steals;
	stats.shared_writes += drop_in.shared_writes;
	/* A thread that exits takes its time with it. */
	sample->cpu = max_t(s64, cpu_time() - sample->cpu, 0);
	sample->ipis = ipis() - sample->ipis;
	sample->wakes = stats.wakes - sample->wakes;
	sample->steal_attempts = stats.steals + stats.failed_steals - sample->steal_attempts;
	sample->shared_writes = stats.shared_writes - sample->shared_writes;
}

void bench_start(void)
{
	bench_sample = (struct bench_sample){};
	count();
	bench_sample.wall = ktime_get_ns();
}

void bench_stop(void)
{
	bench_sample.wall = ktime_get_ns() - bench_sample.wall;
	count();
}

static noinline void spin(unsigned long turns)
{
	while (turns--)
		OPTIMIZER_HIDE_VAR(turns);
}

/* Unlike udelay(), this gets no nearer to its end while it is preempted. */
void bench_compute(unsigned long ns)
{
	spin(div64_u64((u64)ns * CALIBRATION, calibration_ns));
}

void bench_calibrate(void)
{
	calibration_ns = U64_MAX;
	for (int i = 0; i < 20; i++) {
		u64 start = ktime_get_ns();

		spin(CALIBRATION);
		calibration_ns = min(calibration_ns, ktime_get_ns() - start + 1);
	}
}
