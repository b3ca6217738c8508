// SPDX-License-Identifier: GPL-2.0
/* A live queue changes servers. */

#include <linux/freezer.h>
#include <linux/suspend.h>

#define KIND	WQ_UNBOUND
#include "fixtures.h"

static void bypass(bool on)
{
	CHECK_EQ(write_file(BYPASS, on ? "test" : ""), 0);
}

/* Runs @test with a queue that the kernel serves at first, and with one that kws does. */
static void both_ways(void (*test)(struct workqueue_struct *wq, bool to_kernel), unsigned int flags)
{
	for (int to_kernel = 0; to_kernel < 2; to_kernel++) {
		struct workqueue_struct *wq;

		bypass(!to_kernel);
		wq = new_queue(flags, 2);
		test(wq, to_kernel);
		destroy_workqueue(wq);
	}
	bypass(false);
}

static void bypass_takes_patterns(void)
{
	static const struct {
		const char *text;
		bool matches;
	} values[] = {
		{ "test", true }, { "tes", false }, { "t*", true }, { "te?t", true },
		{ "?", false }, { "a,*st,b", true }, { " a , test \r", true },
		{ ",", false }, { "*", true }, { "" },
	};
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);

	for (int i = 0; i < ARRAY_SIZE(values); i++) {
		struct workqueue_struct *later;

		CHECK_EQ(write_file(BYPASS, values[i].text), 0);
		later = new_queue(0, 0);
		CHECK_EQ(run_once(wq, item)->by_kernel, values[i].matches);
		CHECK_EQ(run_once(later, item)->by_kernel, values[i].matches);
		destroy_workqueue(later);
		CHECK(shell(values[i].matches ? "grep -q '^test kernel .* bypass$' " QUEUES :
						"grep -q '^test kws .* wq$' " QUEUES));
	}

	CHECK(shell("echo 'a,t*' >" BYPASS));
	EXPECT_LOG("bypass is longer than 1023 bytes");
	CHECK(!shell("printf %01024d 0 | dd of=" BYPASS " bs=1024 iflag=fullblock"));
	CHECK(shell("[ \"$(cat " BYPASS ")\" = 'a,t*' ]"));
	bypass(false);
	destroy_workqueue(wq);
}

static void check_order(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *blockers = occupy_queue(wq, 2), *items = shut_items(12);

	for (int i = 0; i < 12; i++) {
		if (i == 8)
			bypass(to_kernel);
		queue_work(wq, WORK(&items[i]));
	}
	/* The kernel's side has places of its own. kws's has too, but lets the backlog go first. */
	check_started(items, 12, to_kernel ? 2 : 0);
	let_through(blockers, 2);
	for (int i = 0; i < 6; i++) {
		EVENTUALLY(STARTED(&items[i + 1]));
		CHECK_EQ(count_started(&items[i + 2], 10 - i), 0);
		let_through(items, i + 1);
	}
	let_through(items, 12);
	flush_workqueue(wq);
	for (int i = 0; i < 12; i++)
		CHECK_EQ(items[i].by_kernel, to_kernel || i < 8);
}

static void order_holds_across_a_change(void)
{
	both_ways(check_order, 0);
}

static void check_not_waited_for(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *old = occupy_queue(wq, 2), *new = shut_items(3);

	bypass(to_kernel);
	for (int i = 0; i < 3; i++)
		queue_work(wq, WORK(&new[i]));
	check_started(new, 3, 2);
	CHECK(new->by_kernel == to_kernel && old->by_kernel != to_kernel);
	let_through(old, 2);
	let_through(new, 3);
}

static void change_waits_for_no_callback(void)
{
	both_ways(check_not_waited_for, 0);
}

/* One item is queued again before the change, where that can follow it, and one after it. */
static void check_no_reentry(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *items, *other = open_items(1);

	workqueue_set_max_active(wq, 4);
	items = occupy_queue(wq, 2);
	CHECK(queue_work(wq, WORK(&items[0])));
	bypass(to_kernel);
	CHECK(queue_work(wq, WORK(&items[1])));
	run_once(wq, other);
	check_started(items, 2, 2);

	CHECK_EQ(work_busy(WORK(&items[1])), WORK_BUSY_RUNNING | WORK_BUSY_PENDING);
	CHECK(cancel_work(WORK(&items[1])));
	CHECK(queue_work_on(1, wq, WORK(&items[1])));
	check_started(items, 2, 2);
	let_through(items, 2);
	flush_workqueue(wq);
	CHECK_EQ(FINISHED(&items[0]) + FINISHED(&items[1]), 4);
	CHECK_EQ(items[0].by_kernel, true);
	CHECK_EQ(items[1].by_kernel, to_kernel);
}

static void running_item_is_not_entered_by_the_new_server(void)
{
	both_ways(check_no_reentry, 0);
}

static void requeue(struct item *item)
{
	queue_work(item->wq, WORK(item));
}

static void check_followed(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *items = open_items(8);

	for (int i = 0; i < 8; i++) {
		items[i].hook = requeue;
		items[i].wq = wq;
		queue_work_on(i % 2, wq, WORK(&items[i]));
	}
	bypass(to_kernel);
	for (int i = 0; i < 8; i++)
		EVENTUALLY(READ_ONCE(items[i].by_kernel) == to_kernel);
	for (int i = 0; i < 8; i++)
		cancel_work_sync(WORK(&items[i]));
}

static void items_that_queue_themselves_follow_a_change(void)
{
	both_ways(check_followed, 0);
}

static void check_cancels(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *running = occupy_queue(wq, 2), *waiting = shut_items(4);
	struct thread *thread;

	for (int i = 0; i < 4; i++)
		queue_work(wq, WORK(&waiting[i]));
	bypass(to_kernel);
	CHECK(cancel_work_sync(WORK(&waiting[3])));
	CHECK(queue_work(wq, WORK(running)));
	thread = blocked_thread(cancel_item, running);
	let_through(running, 2);
	CHECK(thread_join(thread));
	let_through(waiting, 4);
	flush_workqueue(wq);
	CHECK_EQ(FINISHED(running), 1);
	CHECK_EQ(count_started(waiting, 4), 3);
}

static void cancels_hold_across_a_change(void)
{
	both_ways(check_cancels, 0);
}

/* Returns an item that is running on the real queue, which kws serves again. */
static struct item *leave_running_on_the_kernel(struct workqueue_struct *wq)
{
	struct item *item;

	bypass(true);
	item = occupy_queue(wq, 1);
	bypass(false);
	return item;
}

static void cancel_leaves_nothing_of_an_item_that_the_kernel_runs(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = leave_running_on_the_kernel(wq);
	struct thread *thread;

	CHECK(queue_work(wq, WORK(item)));
	thread = blocked_thread(flush_item, item);
	msleep(SETTLE_MS);
	CHECK(cancel_work(WORK(item)));
	msleep(SETTLE_MS);
	thread_await_sleep(thread);

	/* If kws still counted the run as its own, a drain could miss the item's next submit. */
	CHECK(queue_work(wq, WORK(item)));
	msleep(SETTLE_MS);
	CHECK(cancel_work(WORK(item)));
	let_through(item, 1);
	thread_join(thread);
	CHECK_EQ(work_busy(WORK(item)), 0);
	destroy_workqueue(wq);
}

static bool churning;

static long queue_and_cancel(void *arg)
{
	struct item *item = arg;

	pin_to(1);
	while (READ_ONCE(churning)) {
		queue_work(item->wq, WORK(item));
		cancel_work(WORK(item));
		cond_resched();
	}
	return 0;
}

/* The item is pending on kws half of the time, and then the kernel cannot find its own run. */
static void flush_finds_the_kernels_run_of_an_item_that_is_being_queued(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = leave_running_on_the_kernel(wq);
	struct thread *churner, *flushers[64];

	item->wq = wq;
	WRITE_ONCE(churning, true);
	churner = thread_start(queue_and_cancel, item);
	for (int i = 0; i < ARRAY_SIZE(flushers); i++)
		flushers[i] = thread_start(flush_item, item);
	WRITE_ONCE(churning, false);
	thread_join(churner);
	msleep(SETTLE_MS);
	for (int i = 0; i < ARRAY_SIZE(flushers); i++)
		CHECK(!thread_is_done(flushers[i]));
	let_through(item, 1);
	for (int i = 0; i < ARRAY_SIZE(flushers); i++)
		thread_join(flushers[i]);
	destroy_workqueue(wq);
}

static void check_flushes(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *blockers = occupy_queue(wq, 2), *item = shut_items(1);
	struct thread *threads[3];

	queue_work(wq, WORK(item));
	threads[0] = blocked_thread(flush_queue, wq);
	threads[1] = blocked_thread(flush_item, item);
	threads[2] = blocked_thread(drain_queue, wq);
	bypass(to_kernel);
	let_through(blockers, 2);
	EVENTUALLY(STARTED(item) && FINISHED(&blockers[0]) && FINISHED(&blockers[1]));
	for (int i = 0; i < 3; i++)
		thread_await_sleep(threads[i]);
	let_through(item, 1);
	for (int i = 0; i < 3; i++)
		CHECK_EQ(thread_join(threads[i]), i == 1);
}

static void flush_under_way_covers_the_items_that_move(void)
{
	both_ways(check_flushes, 0);
}

static void check_timers(struct workqueue_struct *wq, bool to_kernel)
{
	struct item *items = open_items(3);

	for (int i = 0; i < 3; i++)
		CHECK(queue_delayed_work(wq, &items[i].dwork, NEVER));
	bypass(to_kernel);
	mod_timer(&items[0].dwork.timer, jiffies + 1);
	CHECK(cancel_delayed_work(&items[1].dwork));
	CHECK(queue_delayed_work(wq, &items[1].dwork, 1));
	flush_delayed_work(&items[2].dwork);
	for (int i = 0; i < 3; i++) {
		EVENTUALLY(FINISHED(&items[i]));
		CHECK_EQ(items[i].by_kernel, to_kernel);
	}
}

static void armed_timer_fires_on_the_new_server(void)
{
	both_ways(check_timers, 0);
}

static void wait_for_the_placed(struct item *item)
{
	EVENTUALLY(STARTED((struct item *)item->value));
}

/* The pool's only CPU is taken, so that CPU 1's items have their places and have not started. */
static void item_keeps_its_place_across_a_change(void)
{
	struct workqueue_struct *wq = new_queue(WQ_CPU_INTENSIVE, 2);
	struct item *placed = open_items(2), *later = open_items(4);
	struct thread *holder;

	CHECK_EQ(write_file("/sys/kernel/kws/wq_intensive/cpus", "1"), 0);
	holder = seize_cpu(1);
	for (int i = 0; i < 2; i++)
		queue_work_on(1, wq, WORK(&placed[i]));
	for (int i = 0; i < 4; i++) {
		later[i].hook = wait_for_the_placed;
		later[i].value = (long)&placed[1];
		queue_work_on(0, wq, WORK(&later[i]));
	}
	bypass(true);
	release_seized_cpu(holder);
	destroy_workqueue(wq);
	bypass(false);
	CHECK(shell("cat /sys/devices/system/cpu/possible >/sys/kernel/kws/wq_intensive/cpus"));
}

#ifdef CONFIG_SUSPEND

static struct item *winter_items;
static bool watching;

static long queue_while_frozen(void *wq)
{
	set_freezable();
	WRITE_ONCE(watching, true);
	EVENTUALLY(freezing(current));
	msleep(500);
	queue_work(wq, WORK(&winter_items[2]));
	let_through(winter_items, 3);
	msleep(500);
	CHECK_EQ(count_started(winter_items, 3), 2);
	current->flags |= PF_NOFREEZE;
	return 0;
}

/* The old server still has two callbacks when the freezer comes. */
static void check_freezer(struct workqueue_struct *wq, bool to_kernel)
{
	struct thread *watcher;

	winter_items = shut_items(3);
	for (int i = 0; i < 2; i++)
		queue_work(wq, WORK(&winter_items[i]));
	EVENTUALLY(count_started(winter_items, 2) == 2);
	bypass(to_kernel);
	WRITE_ONCE(watching, false);
	watcher = thread_start(queue_while_frozen, wq);
	EVENTUALLY(READ_ONCE(watching));
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	thread_join(watcher);
	EVENTUALLY(FINISHED(&winter_items[2]));
	CHECK_EQ(winter_items[2].by_kernel, to_kernel);
}

static void freezer_holds_across_a_change(void)
{
	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	both_ways(check_freezer, WQ_FREEZABLE);
}

static void sleep_into_the_freeze(struct item *item)
{
	EVENTUALLY(static_branch_unlikely(&freezer_active));
	msleep(1000);
}

static void item_behind_the_kernels_backlog_freezes_with_it(void)
{
	struct item *items = open_items(2), *backlog = shut_items(3), *last = open_items(1);
	struct workqueue_struct *wq;

	CHECK_EQ(write_file("/sys/power/pm_test", "freezer"), 0);
	bypass(true);
	wq = new_queue(WQ_FREEZABLE, 2);
	items[0].hook = sleep_into_the_freeze;
	items[1].hook = sleep_into_the_freeze;
	for (int i = 0; i < 5; i++)
		queue_work(wq, WORK(i < 2 ? &items[i] : &backlog[i - 2]));
	bypass(false);
	queue_work(wq, WORK(last));
	CHECK_EQ(pm_suspend(PM_SUSPEND_TO_IDLE), 0);
	CHECK_EQ(STARTED(last), 0);
	let_through(backlog, 3);
	destroy_workqueue(wq);
}

#endif /* CONFIG_SUSPEND */

/* Together, its two CPUs have more places than an unbound workqueue has threads. */
static void per_cpu_queue_gets_all_the_threads_that_it_promises(void)
{
	struct workqueue_struct *wq = kws_wq_alloc_unpinned("test", KWS_WQ_PERCPU, WQ_MAX_ACTIVE);
	int count = WQ_MAX_ACTIVE + 64;
	struct item *items = shut_items(count);

	for (int i = 0; i < count; i++)
		queue_work_on(i % 2, wq, WORK(&items[i]));
	EVENTUALLY(count_started(items, count) == count);
	CHECK(shell("grep -q '^test kernel .* sleepers$' " QUEUES));
	let_through(items, count);
	destroy_workqueue(wq);
}

#define SERVER(fn)	CONTRACT_IN("quiet shell", fn)

const struct contract server_contracts[] = {
	SERVER(bypass_takes_patterns),
	SERVER(order_holds_across_a_change),
	SERVER(change_waits_for_no_callback),
	SERVER(running_item_is_not_entered_by_the_new_server),
	SERVER(items_that_queue_themselves_follow_a_change),
	SERVER(cancels_hold_across_a_change),
	SERVER(cancel_leaves_nothing_of_an_item_that_the_kernel_runs),
	SERVER(flush_finds_the_kernels_run_of_an_item_that_is_being_queued),
	SERVER(flush_under_way_covers_the_items_that_move),
	SERVER(armed_timer_fires_on_the_new_server),
	SERVER(item_keeps_its_place_across_a_change),
#ifdef CONFIG_SUSPEND
	CONTRACT_IN("freezer", freezer_holds_across_a_change),
	CONTRACT_IN("freezer", item_behind_the_kernels_backlog_freezes_with_it),
#endif
	CONTRACT_IN("large", per_cpu_queue_gets_all_the_threads_that_it_promises),
	{}
};
