/* SPDX-License-Identifier: GPL-2.0 */
/* The calls on one item. Part of oracle.h. */

/* A queue with no room, and what to do with it in some context. */
struct scene {
	struct workqueue_struct *wq;
	struct item *item;
};

static void call_in_task(void (*fn)(void *arg), void *arg)
{
	fn(arg);
}

/* @calls leaves its item pending on the queue. */
static void in_every_context(void (*calls)(void *scene))
{
	typeof(call_in_task) *contexts[] = { call_in_task, call_in_softirq, call_in_hardirq };

	for (int i = 0; i < ARRAY_SIZE(contexts); i++) {
		struct scene scene = { new_queue(0, 2), open_items(1) };
		struct item *blockers = occupy_queue(scene.wq, 2);

		contexts[i](calls, &scene);
		CHECK_EQ(STARTED(scene.item), 0);
		let_through(blockers, 2);
		EVENTUALLY(FINISHED(scene.item));
		destroy_workqueue(scene.wq);
		CHECK_EQ(FINISHED(scene.item), 1);
		CHECK_EQ(work_busy(WORK(scene.item)), 0);
		CHECK(scene.item->dwork.timer.function == delayed_work_timer_fn);
	}
}

static void plain_calls(void *arg)
{
	struct scene *scene = arg;
	struct work_struct *work = WORK(scene->item);

	CHECK(!current_work());
	CHECK(!cancel_work(work));
	CHECK(!workqueue_congested(0, scene->wq));
	CHECK(queue_work_on(0, scene->wq, work));
	CHECK(workqueue_congested(0, scene->wq));
	CHECK(work_pending(work));
	CHECK_EQ(work_busy(work), WORK_BUSY_PENDING);
	CHECK(!queue_work(scene->wq, work));
	CHECK(!queue_work(system_long_wq, work));
	CHECK(cancel_work(work));
	CHECK(!work_pending(work) && list_empty(&work->entry));
	CHECK(!cancel_work(work));
	CHECK(queue_work(scene->wq, work));
}

static void queue_and_cancel_from_every_context(void)
{
	in_every_context(plain_calls);
}

static void delayed_calls(void *arg)
{
	struct scene *scene = arg;
	struct delayed_work *dwork = &scene->item->dwork;

	CHECK(!cancel_delayed_work(dwork));
	CHECK(queue_delayed_work(scene->wq, dwork, NEVER));
	CHECK(delayed_work_pending(dwork) && timer_pending(&dwork->timer));
	CHECK_EQ(work_busy(&dwork->work), WORK_BUSY_PENDING);
	CHECK(!queue_delayed_work(scene->wq, dwork, 0));
	CHECK(!queue_work(scene->wq, &dwork->work));
	CHECK(cancel_delayed_work(dwork));
	CHECK(!delayed_work_pending(dwork) && !timer_pending(&dwork->timer));

	/* From each state to each other, on this queue and on one of the kernel's. */
	CHECK(!mod_delayed_work(scene->wq, dwork, NEVER));
	CHECK(mod_delayed_work_on(0, scene->wq, dwork, NEVER));
	CHECK(mod_delayed_work(scene->wq, dwork, 0));
	CHECK(!timer_pending(&dwork->timer));
	CHECK(mod_delayed_work(system_long_wq, dwork, NEVER));
	CHECK(mod_delayed_work(scene->wq, dwork, NEVER));
	CHECK(mod_delayed_work(system_long_wq, dwork, NEVER));
	CHECK(mod_delayed_work(scene->wq, dwork, 0));
	CHECK(mod_delayed_work(scene->wq, dwork, NEVER));
	CHECK(timer_pending(&dwork->timer));
	CHECK(mod_delayed_work(scene->wq, dwork, 0));
	CHECK(cancel_delayed_work(dwork));
	CHECK(queue_delayed_work_on(0, scene->wq, dwork, 2));
}

static void delay_and_cancel_from_every_context(void)
{
	in_every_context(delayed_calls);
}

#if KWS_HAVE_DISABLE_WORK

static void disabling_calls(void *arg)
{
	struct scene *scene = arg;
	struct delayed_work *dwork = &scene->item->dwork;
	struct work_struct *work = &dwork->work;

	CHECK(queue_work(scene->wq, work));
	CHECK(disable_work(work));
	CHECK(!disable_work(work));
	CHECK(!queue_work(scene->wq, work) && !queue_work(system_long_wq, work));
	CHECK(!queue_delayed_work(scene->wq, dwork, 1));
	CHECK(!mod_delayed_work(scene->wq, dwork, 0));
	CHECK(!cancel_work(work) && !work_pending(work));
	CHECK(!enable_work(work));
	CHECK(!queue_work(scene->wq, work));
	CHECK(enable_work(work));

	CHECK(queue_delayed_work(scene->wq, dwork, NEVER));
	CHECK(disable_delayed_work(dwork));
	CHECK(!timer_pending(&dwork->timer));
	CHECK(enable_delayed_work(dwork));
	CHECK(!disable_work(work));
	CHECK(enable_and_queue_work(scene->wq, work));
}

static void disable_and_enable_from_every_context(void)
{
	in_every_context(disabling_calls);
}

static long disable_item(void *item)
{
	return disable_work_sync(WORK((struct item *)item));
}

static long disable_delayed_item(void *item)
{
	return disable_delayed_work_sync(&((struct item *)item)->dwork);
}

static void disable_sync_waits_and_stays(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);

	for (int delayed = 0; delayed < 2; delayed++) {
		struct item *item = occupy_queue(wq, 1);
		struct thread *thread;

		CHECK(queue_delayed_work(wq, &item->dwork, delayed * NEVER));
		thread = blocked_thread(delayed ? disable_delayed_item : disable_item, item);
		let_through(item, 1);
		CHECK(thread_join(thread));
		CHECK_EQ(FINISHED(item), 1);
		CHECK(!queue_work(wq, WORK(item)));
		CHECK(enable_work(WORK(item)) && queue_work(wq, WORK(item)));
	}
	destroy_workqueue(wq);
}

#endif /* KWS_HAVE_DISABLE_WORK */

static void delay_is_kept(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	unsigned long due = jiffies + HZ / 10;
	struct item *item = open_items(1);

	CHECK(queue_delayed_work(wq, &item->dwork, HZ / 10));
	EVENTUALLY(STARTED(item));
	CHECK(time_after_eq(jiffies, due));
	destroy_workqueue(wq);
}

/* As a library does that the drop-in's header has not seen. */
static void timer_may_be_stopped_by_unconverted_code(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);

	for (int i = 0; i < 3; i++) {
		CHECK(queue_delayed_work(wq, &item->dwork, NEVER));
		CHECK(plain_cancel_delayed(&item->dwork));
		INIT_DELAYED_WORK(&item->dwork, item_run);
	}
	CHECK(queue_delayed_work(wq, &item->dwork, 1));
	EVENTUALLY(FINISHED(item));
	destroy_workqueue(wq);
}

static void flush_waits_for_the_last_submit(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *item = open_items(1), *blockers;
	struct thread *thread;

	CHECK(!flush_work(WORK(item)));
	blockers = occupy_queue(wq, 2);
	queue_work(wq, WORK(item));
	thread = blocked_thread(flush_item, item);
	let_through(blockers, 1);
	CHECK(thread_join(thread));
	CHECK_EQ(FINISHED(item), 1);
	CHECK(!flush_work(WORK(item)));

	/* Running and pending: both runs. */
	item = &blockers[1];
	CHECK_EQ(work_busy(WORK(item)), WORK_BUSY_RUNNING);
	CHECK(queue_work(wq, WORK(item)));
	CHECK_EQ(work_busy(WORK(item)), WORK_BUSY_RUNNING | WORK_BUSY_PENDING);
	thread = blocked_thread(flush_item, item);
	complete(&item->open);
	EVENTUALLY(STARTED(item) == 2);
	thread_await_sleep(thread);
	complete(&item->open);
	CHECK(thread_join(thread));
	CHECK_EQ(FINISHED(item), 2);
	destroy_workqueue(wq);
}

static void flush_ignores_a_later_submit(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = occupy_queue(wq, 1);
	struct thread *thread = blocked_thread(flush_item, item);

	CHECK(queue_work(wq, WORK(item)));
	complete(&item->open);
	CHECK(thread_join(thread));
	CHECK_EQ(FINISHED(item), 1);
	let_through(item, 1);
	destroy_workqueue(wq);
}

static void flush_ends_when_its_item_is_cancelled(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *item = open_items(1);
	struct thread *thread;

	queue_work(wq, WORK(item));
	thread = blocked_thread(flush_item, item);
	CHECK(cancel_work(WORK(item)));
	let_through(blockers, 2);
	CHECK(thread_join(thread));
	destroy_workqueue(wq);
	CHECK_EQ(STARTED(item), 0);
}

static void flush_of_a_delayed_item_runs_it_now(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);

	CHECK(!flush_delayed_work(&item->dwork));
	for (int i = 1; i <= 4; i++) {
		CHECK(queue_delayed_work(i % 2 ? wq : system_long_wq, &item->dwork, NEVER));
		CHECK(!flush_work(WORK(item)));
		flush_workqueue(wq);
		CHECK_EQ(STARTED(item), i - 1);
		flush_delayed_work(&item->dwork);
		CHECK_EQ(FINISHED(item), i);
	}
	destroy_workqueue(wq);
}

static void cancel_sync_waits_for_its_own_run_alone(void)
{
	struct workqueue_struct *wq = new_queue(0, 2);
	struct item *blockers = occupy_queue(wq, 2), *item = open_items(1);
	struct thread *first, *second;

	queue_work(wq, WORK(item));
	CHECK(cancel_work_sync(WORK(item)));
	CHECK(!cancel_work_sync(WORK(item)));
	queue_delayed_work(wq, &item->dwork, NEVER);
	CHECK(cancel_delayed_work_sync(&item->dwork));

	item = blockers;
	queue_work(wq, WORK(item));
	first = blocked_thread(cancel_item, item);
	second = blocked_thread(cancel_item, item);
	CHECK(!queue_work(wq, WORK(item)) && !queue_work(system_long_wq, WORK(item)));
	CHECK(!queue_delayed_work(wq, &item->dwork, 1));
	CHECK(!cancel_work(WORK(item)));
	CHECK_EQ(mod_delayed_work(wq, &item->dwork, 0), !KWS_HAVE_DISABLE_WORK);
	let_through(item, 1);
	CHECK(thread_join(first));
	CHECK(!thread_join(second));
	CHECK_EQ(FINISHED(item), 1);

	CHECK(queue_work(wq, WORK(item)));
	let_through(blockers, 2);
	destroy_workqueue(wq);
	CHECK_EQ(FINISHED(item), 2);
}

static void requeue(struct item *item)
{
	queue_delayed_work(item->wq, &item->dwork, item->value);
}

static void cancel_sync_stops_an_item_that_queues_itself(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = open_items(1);

	item->hook = requeue;
	item->wq = wq;
	for (int i = 0; i < ROUNDS(200); i++) {
		int runs = STARTED(item);

		item->value = i % 2;
		CHECK(queue_work(wq, WORK(item)));
		EVENTUALLY(STARTED(item) > runs + 1);
		cancel_delayed_work_sync(&item->dwork);
		CHECK_EQ(work_busy(WORK(item)), 0);
		CHECK_EQ(FINISHED(item), STARTED(item));
	}
	destroy_workqueue(wq);
}

static void running_item_is_not_entered_again(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = occupy_queue(wq, 1);

	CHECK(queue_work_on(1, wq, WORK(item)));
	msleep(SETTLE_MS);
	CHECK_EQ(STARTED(item), 1);
	CHECK(cancel_work(WORK(item)));
	CHECK_EQ(work_busy(WORK(item)), WORK_BUSY_RUNNING);
	CHECK(queue_work_on(1, wq, WORK(item)));
	let_through(item, 1);
	destroy_workqueue(wq);
	CHECK_EQ(FINISHED(item), 2);
}

static void open_own_item(struct work_struct *work)
{
	let_through(to_item(work), 1);
}

/* As when a callback has freed its item, and the memory serves another. */
static void address_of_a_running_item_can_be_reused(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *item = occupy_queue(wq, 1);

	INIT_WORK(WORK(item), item_run);
	CHECK_EQ(work_busy(WORK(item)), 0);
	CHECK(!flush_work(WORK(item)) && !cancel_work_sync(WORK(item)));
	INIT_WORK(WORK(item), open_own_item);
	CHECK(queue_work(wq, WORK(item)));
	EVENTUALLY(FINISHED(item));
	destroy_workqueue(wq);
}

static atomic_t small_runs;

static void count_run(struct work_struct *work)
{
	CHECK(current_work() == work);
	CHECK_EQ(work_busy(work), WORK_BUSY_RUNNING);
	atomic_inc(&small_runs);
}

static void free_own_item(struct work_struct *work)
{
	kfree(work);
	CHECK(current_work() == work);
	atomic_inc(&small_runs);
}

static void items_may_be_static_or_on_the_stack_or_free_themselves(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	static DECLARE_DELAYED_WORK(fixed, count_run);
	struct delayed_work later;
	struct work_struct now;
	int rounds = ROUNDS(500);

	atomic_set(&small_runs, 0);
	for (int i = 0; i < rounds; i++) {
		struct work_struct *work = kmalloc(sizeof(*work), GFP_KERNEL | __GFP_NOFAIL);

		INIT_WORK(work, free_own_item);
		INIT_WORK_ONSTACK(&now, count_run);
		INIT_DELAYED_WORK_ONSTACK(&later, count_run);
		CHECK(queue_work(wq, work) && queue_delayed_work(wq, &fixed, 0));
		CHECK(KIND & WQ_UNBOUND ? queue_work_node(i % 3 - 1, wq, &now) : queue_work(wq, &now));
		CHECK(queue_delayed_work(wq, &later, i % 2));
		flush_work(&now);
		flush_delayed_work(&later);
		flush_delayed_work(&fixed);
		destroy_delayed_work_on_stack(&later);
		destroy_work_on_stack(&now);
	}
	destroy_workqueue(wq);
	CHECK_EQ(atomic_read(&small_runs), 4 * rounds);
}

static void rcu_item_waits_for_a_grace_period(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct rcu_work *rwork = test_alloc(sizeof(*rwork));

	atomic_set(&small_runs, 0);
	INIT_RCU_WORK(rwork, count_run);
	CHECK(!flush_rcu_work(rwork));
	rcu_read_lock();
	CHECK(queue_rcu_work(wq, rwork));
	CHECK(!queue_rcu_work(wq, rwork));
	mdelay(20);
	CHECK(work_pending(&rwork->work));
	rcu_read_unlock();
	flush_rcu_work(rwork);
	CHECK_EQ(atomic_read(&small_runs), 1);
	destroy_workqueue(wq);
}

static void item_goes_to_a_kernel_queue_and_back(void)
{
	struct workqueue_struct *wq = new_queue(0, 0), *other = plain_alloc(WQ_UNBOUND, 0);
	struct item *item = shut_items(1);

	for (int i = 1; i <= 8; i++) {
		struct thread *thread;

		CHECK(queue_delayed_work(i % 2 ? wq : other, &item->dwork, i > 4));
		EVENTUALLY(STARTED(item) == i);
		CHECK_EQ(work_busy(WORK(item)), WORK_BUSY_RUNNING);
		thread = blocked_thread(i & 2 ? flush_item : cancel_item, item);
		complete(&item->open);
		CHECK_EQ(thread_join(thread), !!(i & 2));
		CHECK_EQ(FINISHED(item), i);
	}
	plain_destroy(other);
	destroy_workqueue(wq);
}
