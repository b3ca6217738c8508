// SPDX-License-Identifier: GPL-2.0
/*
 * Tortures kws while it is being loaded. Threads, a hard timer and a soft one make random calls on
 * a shared arena, which is replaced every few seconds, while CPUs, attributes and memory come and
 * go. A ledger that does not balance is a warning.
 */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>

#include "../../../kmod/compat.h"
#include "../../../bench/workloads/famine.h"
#include "torture.h"

#define ACTORS	4

static unsigned int seconds = 10;
module_param(seconds, uint, 0);
MODULE_PARM_DESC(seconds, "How long to run");

static unsigned int seed = 1;
module_param(seed, uint, 0);
MODULE_PARM_DESC(seed, "For every random choice");

atomic_long_t tallies[NR_TALLIES];

static const char *const tally_names[NR_TALLIES] = {
	"items accepted", "items run", "items cancelled", "items that requeued themselves",
	"submits to the other pool", "long callbacks", "flushes that waited", "tasks spawned",
	"tasks run", "tasks discarded", "groups", "stream items", "loops", "trees",
	"trees failed for memory", "calls from hardirq", "calls from softirq", "pools",
	"attribute changes", "hotplug operations", "famines",
};

static DEFINE_PER_CPU(unsigned long, draws);

/* The round in progress. Set while no actor or timer runs. */
static struct arena *shared;
static struct timer_list soft_timer;
static bool stopping;

u32 roll(u32 limit)
{
	siphash_key_t key = { { seed, raw_smp_processor_id() } };

	return reciprocal_scale(siphash_1u64(this_cpu_inc_return(draws), &key), limit);
}

static void hard_tick(struct irq_work *work)
{
	arena_poke(shared);
	tally(FROM_HARDIRQ);
}

static struct irq_work hard_work = IRQ_WORK_INIT_HARD(hard_tick);

static void soft_tick(struct timer_list *timer)
{
	for (int calls = roll(8); calls; calls--) {
		arena_poke(shared);
		tally(FROM_SOFTIRQ);
	}
	irq_work_queue(&hard_work);
	if (!READ_ONCE(stopping))
		mod_timer(timer, jiffies + 1);
}

static int actor(void *unused)
{
	while (!kthread_should_stop()) {
		u32 what = roll(16);

		if (what < 11)
			arena_poke(shared);
		else if (what < 12)
			irq_work_queue(&hard_work);
		else
			arena_wait(shared);
		if (!roll(256))
			usleep_range(100, 5000);
		cond_resched();
	}
	return 0;
}

static void set_famine(bool on)
{
	starve(on);
	if (on && IS_ENABLED(CONFIG_FAULT_INJECTION))
		tally(FAMINES);
}

static void disturb(void)
{
	unsigned int cpu = roll(nr_cpu_ids), what = roll(4);

	if (what == 0 && cpu && !(cpu_online(cpu) ? remove_cpu(cpu) : add_cpu(cpu)))
		tally(HOTPLUGS);
	if (what == 1)
		arena_reconfigure(shared);
	set_famine(what == 2);
	msleep(roll(300));
	set_famine(false);
}

static int run_round(void)
{
	unsigned long end = jiffies + HZ / 2 + roll(8 * HZ);
	struct task_struct *actors[ACTORS];

	shared = arena_create();
	if (!shared)
		return -ENOMEM;
	WRITE_ONCE(stopping, false);
	mod_timer(&soft_timer, jiffies);
	for (int i = 0; i < ACTORS; i++)
		actors[i] = kthread_run(actor, NULL, "kws_torture");

	while (time_before(jiffies, end))
		disturb();

	for (int i = 0; i < ACTORS; i++)
		if (!WARN_ON(IS_ERR(actors[i])))
			kthread_stop(actors[i]);
	WRITE_ONCE(stopping, true);
	timer_delete_sync(&soft_timer);
	irq_work_sync(&hard_work);
	arena_destroy(shared);
	return 0;
}

static int __init torture_init(void)
{
	unsigned long end = jiffies + (unsigned long)seconds * HZ;
	int cpu, err = 0;

	timer_setup(&soft_timer, soft_tick, 0);
	while (!err && time_before(jiffies, end))
		err = run_round();
	for_each_present_cpu(cpu)
		if (!cpu_online(cpu))
			add_cpu(cpu);

	for (int i = 0; i < NR_TALLIES; i++)
		pr_info("kws_torture: %s: %ld\n", tally_names[i], atomic_long_read(&tallies[i]));
	return err ?: atomic_long_read(&tallies[RAN]) ? 0 : -ENODATA;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Random calls on kws, with a ledger");
MODULE_LICENSE("GPL");
