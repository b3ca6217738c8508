// SPDX-License-Identifier: GPL-2.0
/*
 * Tortures the drop-in while it is being loaded. Threads, callbacks and interrupts make random calls
 * on shared items and queues, which are replaced every few seconds, while CPUs and memory come and
 * go and the system freezes. An item's accepted submits must equal its runs and cancels.
 *
 * Meanwhile torture.sh changes the queues' server, and loads an unconverted module that uses them.
 */

#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/suspend.h>
#include <linux/workqueue.h>

#include "../../../kmod/compat.h"
#include "../../../bench/workloads/famine.h"
#include "../family/family.h"
#include "side.h"

#define ACTORS	4
#define ITEMS	48

static unsigned int seconds = 10;
module_param(seconds, uint, 0);
MODULE_PARM_DESC(seconds, "How long to run");

static unsigned int seed = 1;
module_param(seed, uint, 0);
MODULE_PARM_DESC(seed, "For every random choice");

static bool suspend;
module_param(suspend, bool, 0);
MODULE_PARM_DESC(suspend, "Freeze the system now and then; /sys/power/pm_test must say so");

enum tally {
	ACCEPTED, RAN, MOVED, CANCELLED, SELF_FREED, ITEM_FLUSHES, QUEUE_FLUSHES, FROM_INTERRUPTS,
	ROUNDS, HOTPLUGS, FREEZES, FAMINES, NR_TALLIES
};

static const char *const tally_names[NR_TALLIES] = {
	"items accepted", "items run", "runs of the first queue by the kernel", "items cancelled",
	"items that freed themselves", "flushes of items", "flushes of queues",
	"calls from interrupts", "sets of queues", "hotplug operations", "freezes", "famines",
};

static atomic_long_t tallies[NR_TALLIES];

static const struct kind {
	unsigned int flags;
	int max_active;
} kinds[] = {
	{ WQ_UNBOUND, 0 },
	{ WQ_UNBOUND | WQ_MEM_RECLAIM, 3 },
	{ WQ_UNBOUND | WQ_FREEZABLE | WQ_HIGHPRI, 2 },
	{ KWS_WQ_PERCPU | WQ_CPU_INTENSIVE, 2 },
	/* The kernel's. */
	{ WQ_UNBOUND, 1 },
};

#define QUEUES		ARRAY_SIZE(kinds)
/* The queue whose max_active is checked, and the most that it is ever set to. */
#define LIMITED		1
#define MOST_ACTIVE	3

/* Set while nothing else runs. */
static struct workqueue_struct *queues[QUEUES];
static struct shared_item *items;
static bool stopping;

/* On kws's side, and on the real queue. */
static atomic_t limited_inside[2];
static atomic_t nr_loose;
static struct timer_list soft_timer;
static DEFINE_PER_CPU(unsigned long, draws);

static u32 roll(u32 limit)
{
	siphash_key_t key = { { seed, raw_smp_processor_id() } };

	return reciprocal_scale(siphash_1u64(this_cpu_inc_return(draws), &key), limit);
}

static void tally(enum tally which)
{
	atomic_long_inc(&tallies[which]);
}

static void note(bool happened, atomic_t *count, enum tally which)
{
	if (happened) {
		atomic_inc(count);
		tally(which);
	}
}

static void free_own_item(struct work_struct *work)
{
	kfree(work);
	tally(SELF_FREED);
	atomic_dec(&nr_loose);
}

static void queue_loose_item(struct workqueue_struct *wq)
{
	struct work_struct *work;

	if (atomic_read(&nr_loose) > 200)
		return;
	work = kmalloc(sizeof(*work), GFP_NOWAIT | __GFP_NOWARN);
	if (!work)
		return;
	atomic_inc(&nr_loose);
	INIT_WORK(work, free_own_item);
	WARN_ON(!queue_work(wq, work));
}

/* Any context. */
static void poke(struct shared_item *item)
{
	struct workqueue_struct *wq = queues[item->home < 0 ? roll(QUEUES) : item->home];
	struct delayed_work *dwork = &item->dwork;
	u32 what = roll(16);

	if (what < 6)
		note(queue_work(wq, &dwork->work), &item->accepted, ACCEPTED);
	else if (what < 8)
		note(queue_work_on(roll(nr_cpu_ids), wq, &dwork->work), &item->accepted, ACCEPTED);
	else if (what < 10)
		note(queue_delayed_work(wq, dwork, roll(3)), &item->accepted, ACCEPTED);
	else if (what < 12)
		note(cancel_delayed_work(dwork), &item->cancelled, CANCELLED);
	else if (what < 13)
		work_busy(&dwork->work);
	else if (what < 14 && !in_hardirq())
		queue_loose_item(wq);
	/* A mod that a cancel_work_sync() refuses looks like one that was accepted. */
	else if (item >= items + ITEMS / 2)
		note(!mod_delayed_work(wq, dwork, roll(3)), &item->accepted, ACCEPTED);
}

static void item_run(struct work_struct *work)
{
	struct shared_item *item = container_of(work, struct shared_item, dwork.work);
	atomic_t *inside = &limited_inside[on_real_queue(work)];

	WARN_ON(current_work() != work);
	if (item->home == 0 && on_real_queue(work))
		tally(MOVED);
	WARN(atomic_inc_return(&item->inside) > 1 && item->home >= 0, "an item runs twice at once");
	if (item->home == LIMITED)
		WARN(atomic_inc_return(inside) > MOST_ACTIVE, "max_active is exceeded");
	if (!roll(16))
		usleep_range(100, 3000);
	if (!roll(4096))
		mdelay(15);
	if (!READ_ONCE(stopping) && !roll(3))
		poke(roll(2) ? item : &items[roll(ITEMS)]);
	if (item->home == LIMITED)
		atomic_dec(inside);
	atomic_dec(&item->inside);
	note(true, &item->ran, RAN);
}

struct own_item {
	struct delayed_work dwork;
	bool ran;
};

static void own_item_run(struct work_struct *work)
{
	if (!roll(4))
		usleep_range(10, 500);
	container_of(work, struct own_item, dwork.work)->ran = true;
}

/* An item that nobody else knows, so each wait has one right outcome. */
static void wait_for_own_item(void)
{
	struct workqueue_struct *wq = queues[roll(QUEUES)];
	struct own_item own = {};
	u32 what = roll(4);
	bool cancelled = false;

	INIT_DELAYED_WORK_ONSTACK(&own.dwork, own_item_run);
	WARN_ON(!queue_delayed_work(wq, &own.dwork, what < 2 ? 0 : roll(2)));
	if (roll(2))
		usleep_range(10, 200);
	if (what == 0)
		flush_workqueue(wq);
	else if (what == 1)
		flush_work(&own.dwork.work);
	else if (what == 2)
		flush_delayed_work(&own.dwork);
	else
		cancelled = cancel_delayed_work_sync(&own.dwork);
	WARN(own.ran == cancelled || work_busy(&own.dwork.work), "wait %u has ended too soon", what);
	destroy_delayed_work_on_stack(&own.dwork);
	tally(what ? ITEM_FLUSHES : QUEUE_FLUSHES);
}

static void wait_for_shared_item(void)
{
	struct shared_item *item = &items[roll(ITEMS / 2)];
	u32 what = roll(3);

	if (what == 0) {
		flush_delayed_work(&items[roll(ITEMS)].dwork);
		tally(ITEM_FLUSHES);
	} else if (what == 1) {
		note(cancel_delayed_work_sync(&item->dwork), &item->cancelled, CANCELLED);
	} else {
#if KWS_HAVE_DISABLE_WORK
		note(roll(2) ? disable_delayed_work_sync(&item->dwork) :
			       disable_delayed_work(&item->dwork), &item->cancelled, CANCELLED);
		enable_delayed_work(&item->dwork);
#endif
	}
}

static void hard_tick(struct irq_work *work)
{
	poke(&items[roll(ITEMS)]);
	tally(FROM_INTERRUPTS);
}

static struct irq_work hard_work = IRQ_WORK_INIT_HARD(hard_tick);

static void soft_tick(struct timer_list *timer)
{
	for (int calls = roll(8); calls; calls--)
		hard_tick(NULL);
	irq_work_queue(&hard_work);
	if (!READ_ONCE(stopping))
		mod_timer(timer, jiffies + 1);
}

static int actor(void *unused)
{
	while (!kthread_should_stop()) {
		u32 what = roll(32);

		if (what < 26)
			poke(&items[roll(ITEMS)]);
		else if (what < 28)
			wait_for_own_item();
		else if (what < 30)
			wait_for_shared_item();
		else if (what < 31)
			irq_work_queue(&hard_work);
		else
			workqueue_set_max_active(queues[LIMITED], 1 + roll(MOST_ACTIVE));
		cond_resched();
	}
	return 0;
}

static void disturb(void)
{
	unsigned int cpu = roll(nr_cpu_ids), what = roll(8);

	if (what < 2 && cpu && !(cpu_online(cpu) ? remove_cpu(cpu) : add_cpu(cpu)))
		tally(HOTPLUGS);
	if (what == 2 && suspend && !WARN_ON(pm_suspend(PM_SUSPEND_TO_IDLE)))
		tally(FREEZES);
	if (what == 3 && IS_ENABLED(CONFIG_FAULT_INJECTION))
		tally(FAMINES);
	starve(what == 3);
	msleep(roll(300));
	starve(false);
}

/* With the items that may be cancelled and waited for. */
static void share(struct workqueue_struct *wq)
{
	mutex_lock(&kws_test_family.lock);
	kws_test_family.wq = wq;
	kws_test_family.items = items;
	kws_test_family.nr_items = wq ? ITEMS / 2 : 0;
	mutex_unlock(&kws_test_family.lock);
}

static void close_round(void)
{
	share(NULL);
	/* A callback that has not seen @stopping may still queue any item. */
	for (int pass = 0; pass < 2; pass++)
		for (int i = 0; i < QUEUES; i++)
			flush_workqueue(queues[i]);
	for (int i = 0; i < ITEMS; i++)
		note(cancel_delayed_work_sync(&items[i].dwork), &items[i].cancelled, CANCELLED);
	for (int i = 0; i < QUEUES; i++)
		destroy_workqueue(queues[i]);

	WARN(atomic_read(&nr_loose), "%d items never ran", atomic_read(&nr_loose));
	for (struct shared_item *item = items; item < items + ITEMS; item++)
		WARN(atomic_read(&item->accepted) !=
		     atomic_read(&item->ran) + atomic_read(&item->cancelled),
		     "item %td: %d accepted, %d run, %d cancelled", item - items,
		     atomic_read(&item->accepted), atomic_read(&item->ran),
		     atomic_read(&item->cancelled));
	kfree(items);
	tally(ROUNDS);
}

static void run_round(void)
{
	unsigned long end = jiffies + HZ / 2 + roll(8 * HZ);
	struct task_struct *actors[ACTORS];

	items = kcalloc(ITEMS, sizeof(*items), GFP_KERNEL | __GFP_NOFAIL);
	for (int i = 0; i < QUEUES; i++)
		do {
			queues[i] = alloc_workqueue("torture%d", kinds[i].flags, kinds[i].max_active, i);
		} while (WARN_ON(!queues[i]));
	for (int i = 0; i < ITEMS; i++) {
		INIT_DELAYED_WORK(&items[i].dwork, item_run);
		items[i].home = (int)(i % (QUEUES + 1)) - 1;
	}

	WRITE_ONCE(stopping, false);
	share(queues[0]);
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
	close_round();
}

static int __init torture_init(void)
{
	unsigned long end = jiffies + (unsigned long)seconds * HZ;
	int cpu;

	timer_setup(&soft_timer, soft_tick, 0);
	while (time_before(jiffies, end))
		run_round();
	for_each_present_cpu(cpu)
		if (!cpu_online(cpu))
			add_cpu(cpu);

	for (int i = 0; i < NR_TALLIES; i++)
		pr_info("kws_wq_torture: %s: %ld\n", tally_names[i], atomic_long_read(&tallies[i]));
	return atomic_long_read(&tallies[RAN]) ? 0 : -ENODATA;
}
module_init(torture_init);

static void __exit torture_exit(void)
{
}
module_exit(torture_exit);

MODULE_DESCRIPTION("Random calls on the drop-in for workqueue, with a ledger");
MODULE_LICENSE("GPL");
