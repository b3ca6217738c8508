/* SPDX-License-Identifier: GPL-2.0 */
/* The calls on a whole queue, max_active and the order. Part of oracle.h. */

static void queue_flush_waits_for_earlier_items_alone(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *earlier = open_items(1);
	struct item *later = shut_items(1);
	struct thread *thread;

	queue_work(wq, WORK(earlier));
	thread = blocked_thread(flush_queue, wq);
	queue_work(wq, WORK(later));
	let_through(blockers, 1);
	EVENTUALLY(STARTED(later));
	thread_await_sleep(thread);
	let_through(blockers, 2);
	thread_join(thread);
	CHECK_EQ(FINISHED(earlier) + FINISHED(&blockers[1]), 2);
	CHECK_EQ(FINISHED(later), 0);
	let_through(later, 1);
	destroy_workqueue(wq);
}

static void queue_flush_ends_when_its_last_item_is_cancelled(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *later = shut_items(1);
	struct item *last = open_items(1);
	struct thread *thread;

	queue_work(wq, WORK(last));
	thread = blocked_thread(flush_queue, wq);
	CHECK(cancel_work(WORK(last)));
	queue_work(wq, WORK(later));
	let_through(blockers, 2);
	thread_join(thread);
	let_through(later, 1);
	destroy_workqueue(wq);
}

/* The items wait for a place. Where the limit is the whole queue's, they wait on another CPU. */
static void backlog_can_be_cancelled_and_flushed(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *items = open_items(6), *later = shut_items(1);
	int cpu = KIND == WQ_UNBOUND;
	struct thread *thread;

	for (int i = 0; i < 6; i++)
		queue_work_on(cpu, wq, WORK(&items[i]));
	CHECK(cancel_work(WORK(&items[0])));
	CHECK(cancel_work(WORK(&items[5])));
	let_through(blockers, 2);
	EVENTUALLY(count_started(&items[1], 4) == 4);
	flush_workqueue(wq);
	CHECK_EQ(count_started(items, 6), 4);

	blockers = occupy_queue(wq, 2);
	for (int i = 0; i < 6; i++)
		queue_work_on(cpu, wq, WORK(&items[i]));
	thread = blocked_thread(flush_queue, wq);
	queue_work_on(cpu, wq, WORK(later));
	let_through(blockers, 2);
	thread_join(thread);
	CHECK_EQ(count_started(items, 6), 10);
	CHECK_EQ(FINISHED(later), 0);
	let_through(later, 1);
	destroy_workqueue(wq);
}

/* The last ones come while the runner that will take them all is held up in a callback. */
static void backlog_runs_without_a_flush(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *items = open_items(8);

	for (int i = 0; i < 8; i++)
		queue_work_on(0, wq, WORK(&items[i]));
	let_through(blockers, 1);
	EVENTUALLY(count_started(items, 8) == 8);
	let_through(blockers, 2);
	destroy_workqueue(wq);
}

/* More of them than either implementation has colors. Each has one item more to wait for. */
static void many_queue_flushes_overlap(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items[20];
	struct thread *threads[20];

	for (int i = 0; i < 20; i++) {
		items[i] = occupy_queue(wq, 1);
		threads[i] = blocked_thread(flush_queue, wq);
	}
	for (int i = 0; i < 20; i++) {
		CHECK(!thread_is_done(threads[i]));
		let_through(items[i], 1);
		if (i < 14)
			thread_join(threads[i]);
	}
	for (int i = 14; i < 20; i++)
		thread_join(threads[i]);
	destroy_workqueue(wq);
}

static void requeue_on_cpu_0(struct item *item)
{
	queue_work_on(0, item->wq, WORK(item));
}

static void check_served_beside(void (*hog)(struct item *item))
{
	struct workqueue_struct *wq = new_queue(0, 2), *other = new_queue(0, 2);
	struct item *hogs = open_items(8), *item = open_items(1);

	for (int i = 0; i < 8; i++) {
		hogs[i].hook = hog;
		hogs[i].wq = wq;
		queue_work_on(i % 2, wq, WORK(&hogs[i]));
	}
	for (int i = 1; i <= 20; i++) {
		struct workqueue_struct *target = i & 2 ? wq : other;

		queue_work_on(i % 2, target, WORK(item));
		flush_workqueue(target);
		CHECK_EQ(FINISHED(item), i);
	}
	for (int i = 0; i < 8; i++)
		cancel_work_sync(WORK(&hogs[i]));
	destroy_workqueue(other);
	destroy_workqueue(wq);
}

static void items_that_queue_themselves_starve_nothing(void)
{
	check_served_beside(requeue);
	/* One CPU's items can use all of an unbound queue's max_active. */
	check_served_beside(requeue_on_cpu_0);
}

static void queue_the_next(struct item *item)
{
	msleep(20);
	if (item->value)
		CHECK(queue_work_on(item->value % 2, item->wq, WORK(item + 1)));
}

static void drain_and_destroy_wait_for_chains(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items = open_items(5);

	for (int i = 0; i < 5; i++) {
		items[i].hook = queue_the_next;
		items[i].wq = wq;
		items[i].value = 4 - i;
	}
	queue_work(wq, WORK(items));
	drain_workqueue(wq);
	CHECK_EQ(FINISHED(&items[4]), 1);
	queue_work(wq, WORK(items));
	destroy_workqueue(wq);
	CHECK_EQ(FINISHED(&items[4]), 2);
}

static void max_active_is_a_limit_and_a_promise(void)
{
	struct workqueue_struct *wq = new_queue(0, 3);
	struct item *items = shut_items(12);

	for (int i = 0; i < 12; i++)
		queue_work(wq, WORK(&items[i]));
	check_started(items, 12, 3);
	CHECK_EQ(count_started(items, 3), 3);
	let_through(items, 1);
	check_started(items, 12, 4);
	workqueue_set_max_active(wq, 6);
	check_started(items, 12, 7);
	CHECK_EQ(count_started(items, 7), 7);
	workqueue_set_max_active(wq, 2);
	let_through(items, 5);
	check_started(items, 12, 7);
	let_through(items, 6);
	check_started(items, 12, 8);
	let_through(items, 12);
	destroy_workqueue(wq);
}

static void lower_max_active(struct item *item)
{
	workqueue_set_max_active(item->wq, 1);
}

/* A short callback does not end its burst, unless a tick falls into it. */
static void lowered_max_active_holds_after_a_short_item(void)
{
	for (int i = 0; i < 3; i++) {
		struct workqueue_struct *wq = new_queue(0, 2);
		struct item *blockers = occupy_queue(wq, 2), *items = open_items(2);

		items->hook = lower_max_active;
		items->wq = wq;
		queue_work_on(0, wq, WORK(&items[0]));
		queue_work_on(0, wq, WORK(&items[1]));
		let_through(blockers, 1);
		check_started(items, 2, 1);
		let_through(blockers, 2);
		destroy_workqueue(wq);
		CHECK_EQ(FINISHED(&items[1]), 1);
	}
}

static void max_active_is_per_cpu_unless_unbound(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *items = shut_items(8);

	for (int i = 0; i < 8; i++)
		queue_work_on(i % 2, wq, WORK(&items[i]));
	check_started(items, 8, KIND == WQ_UNBOUND ? 2 : 4);
	let_through(items, 8);
	destroy_workqueue(wq);
	CHECK_EQ(count_started(items, 8), 8);
}

static void wait_for_the_one_before(struct item *item)
{
	/* Each of these ends its burst, so that places change hands. */
	if (item->value < 4)
		msleep(20);
	if (item->value)
		EVENTUALLY(FINISHED(item - 1));
}

static void oldest_item_always_has_a_thread(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *items = open_items(100);

	for (int i = 0; i < 100; i++) {
		/* The kernel keeps one order only among CPUs that share a cache. */
		if (CONVERTED && KIND == WQ_UNBOUND)
			pin_to(i / 10 % 2);
		items[i].hook = wait_for_the_one_before;
		items[i].value = i;
		queue_work(wq, WORK(&items[i]));
	}
	let_through(blockers, 2);
	destroy_workqueue(wq);
	CHECK_EQ(count_started(items, 100), 100);
}

/* More sleepers than a pool's default limit has threads for, on two CPUs. */
static void full_queues_starve_no_other(void)
{
	int each = INSTRUMENTED ? 20 : 300;
	struct workqueue_struct *full[2], *wq = new_queue(0, 0);
	struct item *sleepers[2], *item = open_items(1);

	for (int i = 0; i < 2; i++) {
		full[i] = new_queue(0, each);
		sleepers[i] = occupy_queue(full[i], each);
	}
	queue_work(wq, WORK(item));
	EVENTUALLY(FINISHED(item));
	for (int i = 0; i < 2; i++) {
		let_through(sleepers[i], each);
		destroy_workqueue(full[i]);
	}
	destroy_workqueue(wq);
}

#define SPINNERS	12

static void spin_until_all_have_begun(struct item *item)
{
	atomic_inc(&small_runs);
	SPIN_UNTIL(atomic_read(&small_runs) == SPINNERS);
}

static void computing_callbacks_hold_no_item_back(void)
{
	struct workqueue_struct *wq = new_queue(WQ_CPU_INTENSIVE, 0);
	struct item *items = open_items(SPINNERS);

	atomic_set(&small_runs, 0);
	for (int i = 0; i < SPINNERS; i++) {
		items[i].hook = spin_until_all_have_begun;
		queue_work(wq, WORK(&items[i]));
	}
	destroy_workqueue(wq);
}

static void high_priority_holds(void)
{
	for (int flags = 0; flags < 4; flags++) {
		struct workqueue_struct *wq = new_queue((flags & 1 ? WQ_HIGHPRI : 0) |
							(flags & 2 ? WQ_CPU_INTENSIVE : 0), 0);
		struct item *item = open_items(1);

		item->hook = note_nice;
		queue_work(wq, WORK(item));
		destroy_workqueue(wq);
		CHECK_EQ(item->value, flags & 1 ? MIN_NICE : 0);
	}
}

static void unconverted_code_may_share_a_handle(void)
{
	typeof(flush_queue) *waits[] = { flush_queue, drain_queue, flush_item, cancel_item };
	struct workqueue_struct *wq = new_queue(0, 2);

	for (int i = 0; i < ARRAY_SIZE(waits); i++) {
		struct item *theirs = shut_items(1), *ours = occupy_queue(wq, 1);
		struct thread *thread;

		CHECK(plain_queue_work(wq, WORK(theirs)));
		EVENTUALLY(STARTED(theirs));
		thread = blocked_thread(waits[i], i < 2 ? (void *)wq : theirs);
		let_through(ours, 1);
		EVENTUALLY(FINISHED(ours));
		thread_await_sleep(thread);
		let_through(theirs, 1);
		thread_join(thread);
		CHECK_EQ(FINISHED(theirs), 1);
	}
	destroy_workqueue(wq);
}

static int plain_links;

/* After each item that converted code queues, unconverted code queues @plain_links. */
static void queue_the_next_from_either_side(struct item *item)
{
	msleep(20);
	if (item->value)
		CHECK(item->value % (plain_links + 1) ? plain_queue_work(item->wq, WORK(item + 1)) :
							queue_work(item->wq, WORK(item + 1)));
}

static void drain_waits_for_a_chain_through_unconverted_code(void)
{
	for (plain_links = 1; plain_links <= 3; plain_links++) {
		struct workqueue_struct *wq = new_queue(0, 0);
		struct item *items = open_items(9);

		for (int i = 0; i < 9; i++) {
			items[i].hook = queue_the_next_from_either_side;
			items[i].wq = wq;
			items[i].value = 8 - i;
		}
		queue_work(wq, WORK(items));
		destroy_workqueue(wq);
		CHECK_EQ(FINISHED(&items[8]), 1);
	}
}

static void queue_self_and_wait(struct work_struct *work)
{
	struct item *item = to_item(work);

	if (atomic_inc_return(&item->started) == 1 && CHECK(queue_work(item->wq, work)))
		EVENTUALLY(STARTED(item) == 2);
	atomic_inc(&item->finished);
}

/* The two queues have different pools, so the kernel starts the second run beside the first. */
static void drained_queue_does_not_wait_for_another_queues_run(void)
{
	struct workqueue_struct *other = plain_alloc(WQ_UNBOUND | WQ_HIGHPRI, 0);
	struct item *item = open_items(1);

	item->wq = new_queue(0, 0);
	drain_workqueue(item->wq);
	INIT_WORK(WORK(item), queue_self_and_wait);
	queue_work(other, WORK(item));
	plain_destroy(other);
	destroy_workqueue(item->wq);
}

static void queue_makes_no_thread(void)
{
	int before = count_threads();
	struct workqueue_struct *queues[8];

	for (int i = 0; i < ARRAY_SIZE(queues); i++)
		queues[i] = new_queue((i & 1 ? WQ_HIGHPRI : 0) | (i & 2 ? WQ_FREEZABLE : 0) |
				      (i & 4 ? WQ_CPU_INTENSIVE : 0), 0);
	CHECK_LE(count_threads(), before);
	for (int i = 0; i < ARRAY_SIZE(queues); i++)
		destroy_workqueue(queues[i]);
}

/* Of the tests so far. Shared handles and changes of server leave a few runs to the kernel. */
static void the_right_side_ran_the_items(void)
{
	int ours = atomic_read(&runs_by_server[0]), theirs = atomic_read(&runs_by_server[1]);

	CHECK(CONVERTED ? ours > theirs : !ours && theirs);
}
