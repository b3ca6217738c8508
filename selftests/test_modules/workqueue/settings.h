/* SPDX-License-Identifier: GPL-2.0 */
/* What the administrator sets for unbound queues. Part of oracle.h. */

#define TEST_FILES	"/sys/bus/workqueue/devices/test/"

/* The caller is on CPU 1. */
static bool stays_on_cpu_0(struct workqueue_struct *wq)
{
	struct item item = { .hook = note_cpu };

	INIT_DELAYED_WORK_ONSTACK(&item.dwork, item_run);
	init_completion(&item.open);
	let_through(&item, 1);
	for (int i = 0; i < 20 && !item.value; i++)
		run_once(wq, &item);
	destroy_delayed_work_on_stack(&item.dwork);
	return !item.value;
}

static void __maybe_unused machines_mask_holds(void)
{
	struct workqueue_struct *before = new_queue(0, 0), *after;

	set_unbound_cpus(cpumask_of(0));
	after = new_queue(WQ_HIGHPRI, 0);
	pin_to(1);
	CHECK(stays_on_cpu_0(after));
	EVENTUALLY(stays_on_cpu_0(before));
	CHECK(stays_on_cpu_0(before));

	/* Until a queue's next use, its pool would not see the change. */
	set_unbound_cpus(cpu_possible_mask);
	destroy_workqueue(new_queue(0, 0));
	destroy_workqueue(new_queue(WQ_HIGHPRI, 0));
	destroy_workqueue(before);
	destroy_workqueue(after);
}

static void __maybe_unused mask_from_the_command_line_holds(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);

	pin_to(1);
	CHECK(stays_on_cpu_0(wq));
	CHECK_EQ(kws_pool_concurrency(kws_system_pool), 1);
	destroy_workqueue(wq);
}

static void __maybe_unused queues_own_mask_and_nice_value_hold(void)
{
	struct workqueue_struct *wq = new_queue(WQ_SYSFS, 0);
	struct item *item = open_items(1);

	item->hook = note_nice;
	CHECK_EQ(write_file(TEST_FILES "nice", "10"), 0);
	EVENTUALLY(run_once(wq, item)->value == 10);
	CHECK(!CONVERTED || shell("grep -q '^test kernel .* tuned$' " QUEUES));
	CHECK_EQ(write_file(TEST_FILES "nice", "0"), 0);
	EVENTUALLY(run_once(wq, item)->by_kernel == !CONVERTED && item->value == 0);

	CHECK_EQ(write_file(TEST_FILES "cpumask", "1"), 0);
	pin_to(1);
	EVENTUALLY(run_once(wq, item)->by_kernel);
	CHECK(stays_on_cpu_0(wq));
	destroy_workqueue(wq);
}

/* For queues of both kinds. */
static void queues_own_max_active_holds(void)
{
	struct workqueue_struct *wq = new_queue(WQ_SYSFS, 8);
	struct item *items = shut_items(6), *user = open_items(1);

	CHECK_EQ(write_file(TEST_FILES "max_active", "2"), 0);
	if (CONVERTED)
		EVENTUALLY(run_once(wq, user) &&
			   shell("grep -q '^test kws [0-9]* . . 2 ' " QUEUES));
	for (int i = 0; i < 6; i++)
		queue_work(wq, WORK(&items[i]));
	check_started(items, 6, 2);

	/* Items that wait are use too: nothing more may be queued until they have run. */
	CHECK_EQ(write_file(TEST_FILES "max_active", "5"), 0);
	check_started(items, 6, 5);
	let_through(items, 6);
	destroy_workqueue(wq);
}
