/* SPDX-License-Identifier: GPL-2.0 */
/* When the system takes things away: CPUs, the freezer and memory. Part of oracle.h. */

#include <linux/cpu.h>
#include <linux/freezer.h>
#include <linux/suspend.h>

#include "../../../bench/workloads/famine.h"

#ifdef CONFIG_SUSPEND

static void items_outlast_their_cpu(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *items = shut_items(10);

	for (int i = 0; i < 8; i++)
		queue_delayed_work_on(2, wq, &items[i].dwork, i < 6 ? 0 : HZ);
	EVENTUALLY(count_started(items, 10) == 2);
	CHECK_EQ(remove_cpu(2), 0);
	queue_work_on(2, wq, WORK(&items[8]));
	queue_work_on(3, wq, WORK(&items[9]));
	let_through(items, 10);
	EVENTUALLY(count_started(items, 10) == 10);
	destroy_workqueue(wq);
	CHECK_EQ(add_cpu(2), 0);
}

static struct winter {
	struct workqueue_struct *wq, *awake;
	struct item *blockers, *backlog, *late;
	unsigned long rest_at;
	bool watched;
} winter;

/* The freezer then waits for this thread, and so keeps the queues frozen until it is done. */
static void await_the_freezer(void)
{
	set_freezable();
	WRITE_ONCE(winter.watched, true);
	EVENTUALLY(freezing(current));
	msleep(500);
}

static long watch_the_winter(void *arg)
{
	struct workqueue_struct *newborn;

	await_the_freezer();

	/* Running items finish, and the backlog behind them does not start. */
	let_through(winter.blockers, 2);
	EVENTUALLY(FINISHED(&winter.blockers[0]) && FINISHED(&winter.blockers[1]));
	newborn = alloc_workqueue("newborn", KIND | WQ_FREEZABLE, 0);
	queue_work(newborn, WORK(&winter.late[0]));
	queue_work_on(1, winter.wq, WORK(&winter.late[1]));
	queue_work(winter.awake, WORK(&winter.late[2]));
	workqueue_set_max_active(winter.wq, 3);
	msleep(500);
	CHECK_EQ(count_started(winter.backlog, 10) + count_started(winter.late, 2), 0);
	CHECK_EQ(FINISHED(&winter.late[2]), 1);
	CHECK(cancel_work_sync(WORK(&winter.late[0])));
	destroy_workqueue(newborn);
	current->flags |= PF_NOFREEZE;
	return 0;
}

static void freezable_queue_rests_while_frozen(void)
{
	struct thread *watcher;

	winter = (struct winter){ new_queue(WQ_FREEZABLE, 2), new_queue(0, 0),
				  .backlog = open_items(10), .late = open_items(3) };
	winter.blockers = occupy_queue(winter.wq, 2);
	for (int i = 0; i < 10; i++)
		queue_work(winter.wq, WORK(&winter.backlog[i]));
	watcher = thread_start(watch_the_winter, NULL);
	EVENTUALLY(READ_ONCE(winter.watched));

	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	thread_join(watcher);
	destroy_workqueue(winter.wq);
	destroy_workqueue(winter.awake);
	CHECK_EQ(count_started(winter.backlog, 10) + FINISHED(&winter.late[1]), 11);
}

/* Within the default max_active, and more than can start before the freezer comes. */
#define BACKLOG	200

/* Waits, unfrozen, for the items that were queued before the freezer came. */
static long await_the_backlog(void *backlog)
{
	await_the_freezer();
	let_through(backlog, BACKLOG);
	EVENTUALLY(count_started(backlog, BACKLOG) == BACKLOG);
	current->flags |= PF_NOFREEZE;
	return 0;
}

/* The kernel gives each a thread at once. kws is kept short of threads, so that most must wait. */
static void items_within_max_active_finish_before_the_freeze(void)
{
	static const char limit[] = "/sys/kernel/kws/wq_highpri/max_workers";
	struct workqueue_struct *wq = new_queue(WQ_FREEZABLE | WQ_HIGHPRI, 0);
	struct item *backlog = shut_items(BACKLOG);
	struct thread *waiter;

	WRITE_ONCE(winter.watched, false);
	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	CHECK_EQ(write_file(limit, "1"), 0);
	waiter = thread_start(await_the_backlog, backlog);
	EVENTUALLY(READ_ONCE(winter.watched));
	for (int i = 0; i < BACKLOG; i++)
		queue_work(wq, WORK(&backlog[i]));
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	thread_join(waiter);
	destroy_workqueue(wq);
	CHECK_EQ(write_file(limit, "4"), 0);
}

static void outlast_the_freezer(struct item *item)
{
	EVENTUALLY(static_branch_unlikely(&freezer_active));
	msleep(1500);
	item->value = static_branch_unlikely(&freezer_active);
}

static void suspend_waits_for_a_running_item(void)
{
	struct workqueue_struct *wq = new_queue(WQ_FREEZABLE, 0);
	struct item *item = open_items(1);

	item->hook = outlast_the_freezer;
	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	queue_work(wq, WORK(item));
	EVENTUALLY(atomic_read(&item->inside));
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	CHECK(FINISHED(item) && item->value);
	destroy_workqueue(wq);
}

/* So many of these compute that the pool has no thread for another queue when the freezer comes. */
static void spin_into_the_freeze(struct item *item)
{
	SPIN_UNTIL(static_branch_unlikely(&freezer_active) || READ_ONCE(winter.rest_at));
	cmpxchg(&winter.rest_at, 0, (jiffies + 2 * HZ) | 1);
	SPIN_UNTIL(time_is_before_jiffies(READ_ONCE(winter.rest_at)));
}

static void return_until_frozen(struct item *item)
{
	unsigned long rest_at = READ_ONCE(winter.rest_at);

	if (!rest_at || time_is_after_jiffies(rest_at))
		queue_delayed_work_on(1, winter.wq, &item->dwork, 1);
}

static long queue_unconverted_on_cpu_1(void *arg)
{
	struct item *item = arg;

	CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(1)), 0);
	CHECK(plain_queue_work(winter.wq, WORK(item)));
	return EVENTUALLY(FINISHED(item));
}

static void queue_that_froze_without_a_thread_works_afterwards(void)
{
	struct item *spinners = open_items(20), *items = open_items(2);

	winter = (struct winter){ new_queue(WQ_FREEZABLE | WQ_CPU_INTENSIVE, 0),
				  new_queue(WQ_CPU_INTENSIVE, 0) };
	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	for (int i = 0; i < 20; i++) {
		spinners[i].hook = spin_into_the_freeze;
		queue_work_on(i % 4, winter.awake, WORK(&spinners[i]));
	}
	items[0].hook = return_until_frozen;
	return_until_frozen(&items[0]);
	msleep(1000);
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	destroy_workqueue(winter.awake);
	if (thread_join(thread_start(queue_unconverted_on_cpu_1, &items[1]))) {
		cancel_delayed_work_sync(&items[0].dwork);
		destroy_workqueue(winter.wq);
	}
}

#endif /* CONFIG_SUSPEND */

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define LAYERS		4

static void lean_on_the_layer_below(struct item *item)
{
	if (!item->wq)
		return;
	CHECK(queue_work(item->wq, WORK(item + 1)));
	flush_workqueue(item->wq);
	CHECK_EQ(FINISHED(item + 1), STARTED(item) + 1);
}

/* Sleepers hold every thread that there is, and no more can be made. */
static void stacked_reclaim_queues_need_no_thread_and_no_memory(void)
{
	struct workqueue_struct *layers[LAYERS], *hog = new_queue(0, 0), *plain;
	struct workqueue_struct *empty = new_queue(0, 0);
	struct item *items = open_items(LAYERS), *sleepers = shut_items(128);

	plain = plain_alloc(KIND, 0);
	for (int i = 0; i < LAYERS; i++) {
		layers[i] = new_queue(WQ_MEM_RECLAIM, 0);
		items[i].hook = lean_on_the_layer_below;
		if (i)
			items[i - 1].wq = layers[i];
	}
	/* As in real layers, each item has a lockdep class of its own. */
	INIT_WORK(WORK(&items[1]), item_run);
	INIT_WORK(WORK(&items[2]), item_run);
	INIT_WORK(WORK(&items[3]), item_run);
	CHECK(!write_file(FAILSLAB "task-filter", "Y") && !write_file(FAILSLAB "times", "-1") &&
	      !write_file(FAILSLAB "probability", "100"));
	ALLOW_LOG("workqueue: Failed to create a worker thread");
	ALLOW_LOG("workqueue: Failed to allocate a worker");
	starve(true);
	for (int i = 0; i < 128; i++)
		queue_work_on(i % 2, i & 2 ? hog : plain, WORK(&sleepers[i]));
	msleep(1000);
	CHECK(count_started(sleepers, 128) < 64);

	for (int round = 1; round <= 3; round++) {
		queue_work(layers[0], WORK(items));
		EVENTUALLY(FINISHED(items) == round);
	}

	/* Nor does it take a thread to destroy a queue whose only item was cancelled. */
	queue_work(empty, WORK(&items[LAYERS - 1]));
	msleep(SETTLE_MS);
	cancel_work_sync(WORK(&items[LAYERS - 1]));
	destroy_workqueue(empty);

	starve(false);
	let_through(sleepers, 128);
	CHECK_EQ(write_file(FAILSLAB "probability", "0"), 0);
	for (int i = 0; i < LAYERS; i++)
		destroy_workqueue(layers[i]);
	plain_destroy(plain);
	destroy_workqueue(hog);
}
