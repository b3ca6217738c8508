// SPDX-License-Identifier: GPL-2.0
/* Items, threads and contexts for the tests to use. */

#include <linux/irq_work.h>
#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/timer.h>
#include <linux/umh.h>

#include "../../../kmod/compat.h"
#include "contracts.h"

static void probe_run(struct kws_work *work)
{
	struct probe *probe = container_of(work, struct probe, work);

	atomic_inc(&probe->started);
	CHECK(wait_for_completion_timeout(&probe->open, PATIENCE));
	atomic_inc(&probe->finished);
}

static void probe_init(struct probe *probe)
{
	kws_work_init(&probe->work, probe_run);
	init_completion(&probe->open);
}

void probe_open(struct probe *probe)
{
	complete_all(&probe->open);
}

struct probe *probes_new(unsigned int count)
{
	struct probe *probes = test_alloc(count * sizeof(*probes));

	while (count--) {
		probe_init(&probes[count]);
		probe_open(&probes[count]);
	}
	return probes;
}

struct probe *probe_new_shut(void)
{
	struct probe *probe = test_alloc(sizeof(*probe));

	probe_init(probe);
	return probe;
}

/* Blocks one worker until the probe is opened. */
struct probe *occupy(struct kws_pool *pool)
{
	struct probe *probe = probe_new_shut();

	kws_submit(pool, &probe->work);
	EVENTUALLY(atomic_read(&probe->started));
	return probe;
}

/* Checks that the pool runs an item. */
void submit_on_and_flush(struct kws_pool *pool, int cpu)
{
	struct probe *probe = probes_new(1);

	kws_submit_on(pool, cpu, &probe->work);
	CHECK_EQ(flush_probe(probe), 1);
}

/* The threads of the pools that are named "test". */
int count_test_workers(void)
{
	struct task_struct *task;
	int count = 0;

	rcu_read_lock();
	for_each_process(task)
		count += strstarts(task->comm, "kws/") && strstr(task->comm, "-te");
	rcu_read_unlock();
	return count;
}

long flush_probe(void *arg)
{
	struct probe *probe = arg;

	kws_flush(&probe->work);
	return atomic_read(&probe->finished);
}

long drain_pool(void *pool)
{
	kws_pool_drain(pool);
	return 0;
}

struct thread {
	struct task_struct *task;
	long (*fn)(void *arg);
	void *arg;
	long result;
	struct completion begun, done;
};

static int thread_main(void *data)
{
	struct thread *thread = data;

	complete(&thread->begun);
	thread->result = thread->fn(thread->arg);
	complete_all(&thread->done);
	return 0;
}

struct thread *thread_start(long (*fn)(void *arg), void *arg)
{
	struct thread *thread = test_alloc(sizeof(*thread));

	thread->fn = fn;
	thread->arg = arg;
	init_completion(&thread->begun);
	init_completion(&thread->done);
	do {
		thread->task = kthread_create(thread_main, thread, "kws_test");
	} while (!CHECK(!IS_ERR(thread->task)));
	get_task_struct(thread->task);
	wake_up_process(thread->task);
	wait_for_completion(&thread->begun);
	return thread;
}
EXPORT_SYMBOL_GPL(thread_start);

bool thread_is_done(struct thread *thread)
{
	return completion_done(&thread->done);
}
EXPORT_SYMBOL_GPL(thread_is_done);

/* Checks that the thread's call blocks. */
void thread_await_sleep(struct thread *thread)
{
	EVENTUALLY(!task_is_running(thread->task));
	msleep(20);
	CHECK(!thread_is_done(thread));
}
EXPORT_SYMBOL_GPL(thread_await_sleep);

long thread_join(struct thread *thread)
{
	wait_for_completion(&thread->done);
	kthread_stop(thread->task);
	put_task_struct(thread->task);
	return thread->result;
}
EXPORT_SYMBOL_GPL(thread_join);

/* For the knobs in sysfs and debugfs. */
int write_file(const char *path, const char *text)
{
	const char *const argv[] = { "/bin/sh", "-c", "echo \"$1\" >\"$0\"", path, text, NULL };

	return call_usermodehelper(argv[0], (char **)argv, NULL, UMH_WAIT_PROC | UMH_FREEZABLE);
}
EXPORT_SYMBOL_GPL(write_file);

/* Returns true if the command succeeds. */
bool shell(const char *command)
{
	const char *const argv[] = { "/bin/sh", "-ec", command, NULL };

	return !call_usermodehelper(argv[0], (char **)argv, NULL, UMH_WAIT_PROC);
}
EXPORT_SYMBOL_GPL(shell);

void set_unbound_cpus(const struct cpumask *cpus)
{
	char text[64];

	snprintf(text, sizeof(text), "%*pb", cpumask_pr_args(cpus));
	CHECK_EQ(write_file("/sys/devices/virtual/workqueue/cpumask", text), 0);
}
EXPORT_SYMBOL_GPL(set_unbound_cpus);

#define WATCHDOG_CPUS	"awk '/^cpu:/ { cpu = $2 } /kws_watchdog/ { print cpu }' /proc/timer_list"

void check_cpu_2_is_left_alone(void)
{
	unsigned int timers = kstat_softirqs_cpu(TIMER_SOFTIRQ, 2);

	/* A watchdog fires about six hundred times. */
	msleep(2500);
	CHECK_LE(kstat_softirqs_cpu(TIMER_SOFTIRQ, 2) - timers, 30);
	EVENTUALLY(shell(WATCHDOG_CPUS " | grep -q ."));
	CHECK(!shell(WATCHDOG_CPUS " | grep -qx 2"));
}
EXPORT_SYMBOL_GPL(check_cpu_2_is_left_alone);

void pin_to(int cpu)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}
EXPORT_SYMBOL_GPL(pin_to);

struct stranger {
	void (*fn)(void *arg);
	void *arg;
	pid_t like;
};

static long stranger_main(void *data)
{
	struct stranger *stranger = data;

	if ((current->pid - stranger->like) % 64)
		return false;
	pin_to(0);
	stranger->fn(stranger->arg);
	return true;
}

void call_as_stranger(void (*fn)(void *arg), void *arg)
{
	struct stranger stranger = { fn, arg, current->pid };

	while (!thread_join(thread_start(stranger_main, &stranger)))
		;
}
EXPORT_SYMBOL_GPL(call_as_stranger);

void foreign_work_run(struct work_struct *work)
{
	struct foreign_work *foreign = container_of(work, struct foreign_work, work);

	foreign->on_real_queue = current_work() == work;
}
EXPORT_SYMBOL_GPL(foreign_work_run);

struct call {
	void (*fn)(void *arg);
	void *arg;
	union {
		struct irq_work irq;
		struct timer_list timer;
		struct kws_work work;
	};
	bool done;
};

static void hardirq_call(struct irq_work *irq)
{
	struct call *call = container_of(irq, struct call, irq);

	CHECK(in_hardirq());
	call->fn(call->arg);
	WRITE_ONCE(call->done, true);
}

/* On top of the caller, which does not sleep. */
void call_in_hardirq(void (*fn)(void *arg), void *arg)
{
	struct call call = { fn, arg, .irq = IRQ_WORK_INIT_HARD(hardirq_call) };

	irq_work_queue(&call.irq);
	while (!READ_ONCE(call.done))
		cpu_relax();
	irq_work_sync(&call.irq);
}
EXPORT_SYMBOL_GPL(call_in_hardirq);

static void softirq_call(struct timer_list *timer)
{
	struct call *call = container_of(timer, struct call, timer);

	CHECK(in_serving_softirq());
	call->fn(call->arg);
	WRITE_ONCE(call->done, true);
}

void call_in_softirq(void (*fn)(void *arg), void *arg)
{
	struct call *call = test_alloc(sizeof(*call));

	call->fn = fn;
	call->arg = arg;
	timer_setup(&call->timer, softirq_call, TIMER_PINNED);
	mod_timer(&call->timer, jiffies);
	SPIN_UNTIL(READ_ONCE(call->done));
	timer_delete_sync(&call->timer);
}
EXPORT_SYMBOL_GPL(call_in_softirq);

static void worker_call(struct kws_work *work)
{
	struct call *call = container_of(work, struct call, work);

	call->fn(call->arg);
}

void call_on_worker(struct kws_pool *pool, void (*fn)(void *arg), void *arg)
{
	struct call call = { fn, arg };

	kws_work_init(&call.work, worker_call);
	kws_submit(pool, &call.work);
	kws_flush(&call.work);
}

bool cpu_seized;
EXPORT_SYMBOL_GPL(cpu_seized);

/* Keeps the CPU's hotplug thread from running, but yields to RCU's thread on PREEMPT_RT. */
static long hold_cpu(void *cpu)
{
	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of((long)cpu)), 0);
	sched_set_fifo_low(current);
	WRITE_ONCE(cpu_seized, true);
	__EVENTUALLY(!READ_ONCE(cpu_seized), yield());
	set_cpus_allowed_ptr(current, cpumask_of(0));
	sched_set_normal(current, 0);
	return 0;
}

struct thread *seize_cpu(long cpu)
{
	struct thread *holder;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(0)), 0);
	holder = thread_start(hold_cpu, (void *)cpu);
	EVENTUALLY(READ_ONCE(cpu_seized));
	return holder;
}
EXPORT_SYMBOL_GPL(seize_cpu);

long release_seized_cpu(struct thread *holder)
{
	WRITE_ONCE(cpu_seized, false);
	return thread_join(holder);
}
EXPORT_SYMBOL_GPL(release_seized_cpu);

int add_length(u64 begin, u64 end, void *sum)
{
	atomic64_add(end - begin, sum);
	return 0;
}
