// SPDX-License-Identifier: GPL-2.0
/* What the drop-in promises beyond workqueue, and so has no oracle for. */

#define KIND	WQ_UNBOUND
#include "fixtures.h"

#define POOL		"/sys/kernel/kws/wq/"
#define WORKERS		"/sys/kernel/debug/kws/workers"
#define POOL_CPUS	POOL "cpus"

/* Linux 6.12.122 has WQ_PERCPU, but refuses it beside WQ_BH. */
#if KWS_HAVE_WQ_BH
#define SOFT_FLAGS	(WQ_BH | (KWS_WQ_PERCPU & __WQ_BH_ALLOWS))
#else
#define SOFT_FLAGS	0
#endif

static void listing_says_who_serves_each_queue(void)
{
	struct workqueue_struct *queues[] = {
		alloc_workqueue("a %s\\\n", WQ_UNBOUND | WQ_SYSFS, 7, "b"),
		alloc_workqueue("one", WQ_UNBOUND, 1),
		alloc_workqueue("bound", KWS_WQ_PERCPU, 0),
		alloc_ordered_workqueue("serial", 0),
		alloc_workqueue("soft", SOFT_FLAGS, 0),
	};
	struct workqueue_struct *plain = plain_alloc(WQ_UNBOUND, 0);
	struct item *items = open_items(3);

	for (int i = 0; i < 3; i++)
		queue_work(queues[0], WORK(&items[i]));
	flush_workqueue(queues[0]);
	CHECK(shell("grep -q '^a\\\\040b\\\\134\\\\012 kws 3 0 . 7 ' " QUEUES));
	CHECK(shell("grep -q '^one kernel 0 .* max_active_1$' " QUEUES));
	CHECK(shell("grep -q '^bound kernel 0 .* per_cpu$' " QUEUES));
	CHECK(shell("grep -q '^serial kernel 0 .* ordered$' " QUEUES));
	CHECK(shell(KWS_WQ_BH ? "grep -q '^soft kernel 0 .* bh$' " QUEUES : "true"));
	CHECK(shell("[ $(wc -l <" QUEUES ") = 6 ]"));

	plain_destroy(plain);
	for (int i = 0; i < ARRAY_SIZE(queues); i++)
		destroy_workqueue(queues[i]);
	CHECK(shell("[ $(wc -l <" QUEUES ") = 1 ]"));
}

static void item_initialized_anew_is_not_entered_again(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = occupy_queue(wq, 1);

	INIT_WORK(WORK(item), item_run);
	CHECK(queue_work_on(1, wq, WORK(item)));
	msleep(SETTLE_MS);
	CHECK_EQ(STARTED(item), 1);
	let_through(item, 1);
	destroy_workqueue(wq);
	CHECK_EQ(FINISHED(item), 2);
}

/* The item runs on one side and is pending on the other. */
static void cancel_sync_covers_both_sides(void)
{
	struct workqueue_struct *queues[] = { new_queue(0, 2), plain_alloc(WQ_UNBOUND, 2) };

	for (int side = 0; side < 2; side++) {
		struct item *item = occupy_queue(queues[side], 1);
		struct item *blockers = occupy_queue(queues[!side], 2);
		struct thread *thread;

		CHECK(queue_work(queues[!side], WORK(item)));
		CHECK(work_busy(WORK(item)) & WORK_BUSY_PENDING);
		thread = blocked_thread(cancel_item, item);
		let_through(item, 1);
		CHECK(thread_join(thread));
		CHECK_EQ(FINISHED(item), 1);
		let_through(blockers, 2);
		flush_workqueue(queues[!side]);
	}
	destroy_workqueue(queues[0]);
	plain_destroy(queues[1]);
}

static void sleep_the_first_time(struct work_struct *work)
{
	struct item *item = to_item(work);

	if (atomic_inc_return(&item->started) == 1)
		CHECK(wait_for_completion_timeout(&item->open, PATIENCE));
	else
		msleep(2000);
	atomic_inc(&item->finished);
}

/* As when a driver is stacked on itself, and the upper callback has freed its item. */
static void flush_ignores_another_queues_run_at_its_address(void)
{
	struct workqueue_struct *upper = new_queue(0, 0), *lower = new_queue(0, 0);
	struct item *item = shut_items(1);

	INIT_WORK(WORK(item), sleep_the_first_time);
	queue_work(upper, WORK(item));
	EVENTUALLY(STARTED(item));
	INIT_WORK(WORK(item), sleep_the_first_time);
	queue_work(lower, WORK(item));
	EVENTUALLY(STARTED(item) == 2);
	CHECK(flush_work(WORK(item)));
	CHECK_EQ(FINISHED(item), 1);
	let_through(item, 1);
	destroy_workqueue(lower);
	destroy_workqueue(upper);
}

static void max_active_counts_each_side(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *ours = occupy_queue(wq, 2), *theirs = open_items(1);

	plain_queue_work(wq, WORK(theirs));
	EVENTUALLY(FINISHED(theirs));
	let_through(ours, 2);
	destroy_workqueue(wq);
}

/* On a busy host another CPU's worker, or one of the kernel's, may now and then be first. */
static void lone_item_starts_on_its_submitters_cpu(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);
	int elsewhere = 0;

	item->hook = note_cpu;
	for (int i = 0; i < 40; i++) {
		pin_to(i % 2);
		usleep_range(5000, 6000);
		queue_work(wq, WORK(item));
		flush_work(WORK(item));
		elsewhere += item->value != i % 2;
	}
	CHECK_LE(elsewhere, 10);
	destroy_workqueue(wq);
}

static void note_worker(struct item *item)
{
	item->value = (long)current;
}

/* Whether the worker that has last run the item is woken as SCHED_BATCH. */
static bool submit_and_go_on(struct workqueue_struct *wq, struct item *item)
{
	bool polite;

	preempt_disable();
	polite = item->value && READ_ONCE(((struct task_struct *)item->value)->policy) == SCHED_BATCH;
	queue_work(wq, WORK(item));
	mdelay(2);
	preempt_enable();
	flush_work(WORK(item));
	return polite;
}

static void worker_is_polite_to_a_submitter_that_goes_on(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);

	item->hook = note_worker;
	pin_to(0);
	/* Or the other CPU would take the item, as soon as this one's worker is late. */
	CHECK(shell("echo 0 >" POOL_CPUS));
	EVENTUALLY(submit_and_go_on(wq, item));
	CHECK(shell("cat /sys/devices/system/cpu/possible >" POOL_CPUS));
	destroy_workqueue(wq);
}

/* The submitter keeps its CPU, and this kernel's timers cannot run there meanwhile. */
static void backlog_spreads(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items = open_items(2);
	int spins = 5000;

	msleep(SETTLE_MS);
	local_irq_disable();
	queue_work(wq, WORK(&items[0]));
	queue_work(wq, WORK(&items[1]));
	while (!STARTED(items) && --spins)
		mdelay(1);
	local_irq_enable();
	CHECK(spins);
	destroy_workqueue(wq);
}

static void queue_backlog(void *backlog)
{
	for (struct item *item = backlog; item->wq; item++)
		queue_work(item->wq, WORK(item));
}

/*
 * Our first item is ahead of a stranger's backlog, and has run when we queue the second. Before
 * Linux 6.6 the kernel has one order for all CPUs of a node, and so is no oracle for this.
 */
static void item_does_not_wait_behind_a_strangers_backlog(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *ours = open_items(2);
	struct item *backlog = shut_items(7);

	for (int i = 0; i < 6; i++)
		backlog[i].wq = wq;
	queue_work(wq, WORK(&ours[0]));
	call_as_stranger(queue_backlog, backlog);
	let_through(blockers, 1);
	EVENTUALLY(FINISHED(&ours[0]) && STARTED(backlog));
	pin_to(1);
	queue_work(wq, WORK(&ours[1]));
	let_through(blockers, 2);
	let_through(backlog, 1);
	EVENTUALLY(FINISHED(&ours[1]));
	let_through(backlog, 6);
	destroy_workqueue(wq);
}

/* More than the pool has workers. */
#define SLEEPERS	40

static void sleepers_get_the_kernels_threads_at_once(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items = occupy_queue(wq, SLEEPERS);

	CHECK(shell("[ $(grep -c '^wq ' " WORKERS ") -le $((4 * $(nproc --all))) ]"));
	let_through(items, SLEEPERS);
	destroy_workqueue(wq);
}

static void unconverted_drain_holds_no_item_back(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *blocker = shut_items(1), *items;
	struct thread *thread;

	CHECK(plain_queue_work(wq, WORK(blocker)));
	thread = blocked_thread(plain_drain, wq);
	items = occupy_queue(wq, SLEEPERS);
	let_through(blocker, 1);
	thread_join(thread);
	let_through(items, SLEEPERS);
	destroy_workqueue(wq);
}

static void check_confined(struct item *item)
{
	CHECK(cpumask_equal(current->cpus_ptr, cpumask_of(1)));
	CHECK_EQ(task_nice(current), 7);
	item->value = (long)current;
}

static void pools_cpus_and_nice_value_hold_on_the_kernels_threads(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items = shut_items(SLEEPERS);
	struct task_struct *last;

	CHECK(shell("echo 1 >" POOL_CPUS "; echo 7 >" POOL "nice"));
	for (int i = 0; i < SLEEPERS; i++) {
		items[i].hook = check_confined;
		queue_work(wq, WORK(&items[i]));
		EVENTUALLY(STARTED(&items[i]));
	}
	last = get_task_struct((struct task_struct *)items[SLEEPERS - 1].value);
	let_through(items, SLEEPERS);
	destroy_workqueue(wq);
	CHECK(strstarts(last->comm, "kworker/") && last->nr_cpus_allowed > 1 && !task_nice(last));
	put_task_struct(last);
	CHECK(shell("cat /sys/devices/system/cpu/possible >" POOL_CPUS "; echo 0 >" POOL "nice"));
}

static void item_of_unconverted_code_goes_to_the_real_queue(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct foreign_work *foreign = test_alloc(sizeof(*foreign));

	INIT_WORK(&foreign->work, foreign_work_run);
	CHECK(queue_work(wq, &foreign->work));
	destroy_workqueue(wq);
	CHECK(foreign->on_real_queue);
}

static void keep_computing(struct item *item)
{
	SPIN_UNTIL(completion_done(&item->open));
}

/* The workers of both other CPUs compute, so there is a runner to watch. */
static void queueing_on_an_isolated_cpu_leaves_it_alone(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items = shut_items(200);

	pin_to(2);
	for (int i = 0; i < 200; i++) {
		items[i].hook = keep_computing;
		queue_work(wq, WORK(&items[i]));
	}
	pin_to(0);
	check_cpu_2_is_left_alone();
	let_through(items, 200);
	destroy_workqueue(wq);
}

static void queue_that_the_drm_core_releases_leaves_no_entry(void)
{
	__drmm_workqueue_release(NULL, alloc_ordered_workqueue("test", 0));
	CHECK(shell("[ $(wc -l <" QUEUES ") = 1 ]"));
}

static int add_up(u64 begin, u64 end, void *sum)
{
	atomic_add(end - begin, sum);
	return 0;
}

static void run_a_loop(struct item *item)
{
	atomic_t sum = ATOMIC_INIT(0);

	CHECK_EQ(kws_for(kws_wq_pool(item->wq), 0, 1000, 1, add_up, &sum), 0);
	CHECK_EQ(atomic_read(&sum), 1000);
	CHECK(current_work() == WORK(item));
}

static void any_queue_has_a_pool_for_loops(void)
{
	struct workqueue_struct *queues[] = { new_queue(0, 0), new_queue(WQ_HIGHPRI, 1),
					      system_long_wq };
	struct item *item = open_items(1);

	item->hook = run_a_loop;
	for (int i = 0; i < ARRAY_SIZE(queues); i++) {
		item->wq = queues[i];
		queue_work(item->wq, WORK(item));
		flush_work(WORK(item));
	}
	CHECK_EQ(FINISHED(item), 3);
	destroy_workqueue(queues[0]);
	destroy_workqueue(queues[1]);
}

static void failed_allocation_leaves_nothing(void)
{
	struct workqueue_struct *wq = NULL;
	bool unspent = false;

	for (int nth = 1; !unspent; nth++) {
		/* The kernel's part begins by logging what it lacks. */
		ALLOW_LOG("workqueue: ");
		fail_allocation(nth);
		wq = alloc_workqueue("test", WQ_UNBOUND, 0);
		unspent = fail_allocation(0);
		if (wq)
			destroy_workqueue(wq);
	}
	CHECK(wq);
	CHECK(shell("[ $(wc -l <" QUEUES ") = 1 ]"));
}

#define BEYOND(fn)	CONTRACT_IN("quiet module", fn)

const struct contract beyond_contracts[] = {
	CONTRACT_IN("quiet shell", listing_says_who_serves_each_queue),
	BEYOND(item_initialized_anew_is_not_entered_again),
	BEYOND(cancel_sync_covers_both_sides),
	BEYOND(flush_ignores_another_queues_run_at_its_address),
	BEYOND(max_active_counts_each_side),
	BEYOND(lone_item_starts_on_its_submitters_cpu),
	BEYOND(backlog_spreads),
	BEYOND(item_does_not_wait_behind_a_strangers_backlog),
	BEYOND(unconverted_drain_holds_no_item_back),
	BEYOND(item_of_unconverted_code_goes_to_the_real_queue),
	CONTRACT_IN("quiet", any_queue_has_a_pool_for_loops),
	CONTRACT_IN(IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? "quiet shell bare" : "quiet shell",
		    sleepers_get_the_kernels_threads_at_once),
	CONTRACT_IN("quiet shell", queue_that_the_drm_core_releases_leaves_no_entry),
	/* These two leave the pool with named CPUs, so they come after the tests of the masks. */
	CONTRACT_IN("quiet shell", worker_is_polite_to_a_submitter_that_goes_on),
	CONTRACT_IN("quiet shell", pools_cpus_and_nice_value_hold_on_the_kernels_threads),
	CONTRACT_IN("isolated", queueing_on_an_isolated_cpu_leaves_it_alone),
	CONTRACT_IN("reclaim", failed_allocation_leaves_nothing),
	{}
};
