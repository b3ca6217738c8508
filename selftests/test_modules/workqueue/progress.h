/* SPDX-License-Identifier: GPL-2.0 */
/* Who must not have to wait for whom. Part of oracle.h. */

static struct item *awaited;

static void nap(struct item *item)
{
	msleep(50);
}

static void sleep_until_it_starts(struct item *item)
{
	EVENTUALLY(STARTED(awaited));
}

static void poll_until_it_starts(struct item *item)
{
	SPIN_UNTIL(STARTED(awaited));
}

/* The eighth item is queued below max_active. Then another CPU queues many that wait for it. */
static void item_below_max_active_has_its_place(void)
{
	typeof(nap) *earlier[] = { nap, sleep_until_it_starts, poll_until_it_starts };

	for (int kind = 0; kind < ARRAY_SIZE(earlier); kind++) {
		struct workqueue_struct *wq = new_queue(MAY_COMPUTE, 8);
		struct item *items = open_items(32);

		awaited = &items[7];
		preempt_disable();
		for (int i = 0; i < 32; i++) {
			if (i != 7)
				items[i].hook = i < 7 ? earlier[kind] : sleep_until_it_starts;
			queue_work_on(i > 7, wq, WORK(&items[i]));
		}
		preempt_enable();
		destroy_workqueue(wq);
	}
}

static void places_that_one_cpu_has_used_serve_another(void)
{
	struct workqueue_struct *wq = new_queue(0, 16);

	for (int round = 0; round < 3; round++) {
		struct item *items = shut_items(17);

		for (int i = 0; i < 17; i++)
			queue_work_on(round % 2, wq, WORK(&items[i]));
		check_started(items, 17, 16);
		let_through(items, 17);
		flush_workqueue(wq);
	}
	destroy_workqueue(wq);
}

static bool spinning;

static void spin(struct item *item)
{
	SPIN_UNTIL(!READ_ONCE(spinning));
}

/* In the run without a watchdog, only what happens at once can start the second queue's items. */
static void another_queues_computing_holds_no_item_back(void)
{
	struct workqueue_struct *busy = new_queue(MAY_COMPUTE, 0), *wq = new_queue(MAY_COMPUTE, 0);
	struct item *spinners = open_items(nr_cpu_ids), *items;
	int cpu;

	WRITE_ONCE(spinning, true);
	for_each_online_cpu(cpu) {
		spinners[cpu].hook = spin;
		queue_work_on(cpu, busy, WORK(&spinners[cpu]));
		EVENTUALLY(atomic_read(&spinners[cpu].inside));
	}
	items = occupy_queue(wq, 6);
	CHECK_EQ(count_started(spinners, nr_cpu_ids), 0);
	let_through(items, 6);
	WRITE_ONCE(spinning, false);
	destroy_workqueue(wq);
	destroy_workqueue(busy);
}

#define FLUSHERS	100

static long count_sleeps_of_a_flush(void *wq)
{
	unsigned long before = current->nvcsw;

	flush_workqueue(wq);
	return current->nvcsw - before;
}

/* Each color's items end in turn. A flusher that woke for each would sleep fifteen times. */
static void crowd_of_flushers_is_not_woken_in_vain(void)
{
	struct thread **threads = test_alloc(FLUSHERS * sizeof(*threads));
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *items[15];
	long sleeps = 0;

	for (int i = 0; i < 15; i++) {
		items[i] = occupy_queue(wq, 1);
		threads[i] = blocked_thread(count_sleeps_of_a_flush, wq);
	}
	for (int i = 15; i < FLUSHERS; i++)
		threads[i] = thread_start(count_sleeps_of_a_flush, wq);
	thread_await_sleep(threads[FLUSHERS - 1]);
	for (int i = 0; i < 15; i++) {
		CHECK(!thread_is_done(threads[FLUSHERS - 1]));
		let_through(items[i], 1);
		thread_join(threads[i]);
	}
	for (int i = 15; i < FLUSHERS; i++)
		sleeps += thread_join(threads[i]);
	CHECK_LE(sleeps, 5 * FLUSHERS);
	destroy_workqueue(wq);
}

/* The tests below are for unbound queues: a per-CPU one promises to wait for its CPU. */

static void sleep_until_moved(struct item *item)
{
	__EVENTUALLY(READ_ONCE(cpu_seized) && raw_smp_processor_id() == 0, msleep(20));
}

static void compute_until_moved(struct item *item)
{
	SPIN_UNTIL(READ_ONCE(cpu_seized) && raw_smp_processor_id() == 0);
}

static void __maybe_unused callback_goes_on_when_its_cpu_is_taken(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);

	for (int sleeps = 0; sleeps < 2; sleeps++) {
		struct item *item = open_items(1);
		struct thread *holder;

		item->hook = sleeps ? sleep_until_moved : compute_until_moved;
		msleep(SETTLE_MS);
		queue_work_on(1, wq, WORK(item));
		EVENTUALLY(atomic_read(&item->inside));
		holder = seize_cpu(1);
		flush_work(WORK(item));
		release_seized_cpu(holder);
	}
	destroy_workqueue(wq);
}

static unsigned long cpus_seen;

static void sleep_and_then_compute(struct item *item)
{
	__EVENTUALLY(READ_ONCE(spinning), msleep(SETTLE_MS + 10));
	__EVENTUALLY(READ_ONCE(cpus_seen) == 3 && READ_ONCE(current->nr_cpus_allowed) > 1,
		     (set_bit(raw_smp_processor_id(), &cpus_seen), kws_cond_resched()));
}

static void __maybe_unused callbacks_that_sleep_and_then_compute_spread(void)
{
	struct workqueue_struct *wq = new_queue(WQ_HIGHPRI, 0);
	struct item *items = open_items(2);

	WRITE_ONCE(cpus_seen, 0);
	WRITE_ONCE(spinning, false);
	for (int i = 0; i < 2; i++) {
		items[i].hook = sleep_and_then_compute;
		queue_work(wq, WORK(&items[i]));
		msleep(SETTLE_MS);
	}
	WRITE_ONCE(spinning, true);
	destroy_workqueue(wq);
}

/* No softirq runs on this CPU meanwhile, nor on PREEMPT_RT the thread that has the timers. */
static void __maybe_unused item_starts_though_its_submitter_keeps_the_cpu(void)
{
	struct workqueue_struct *wq = new_queue(WQ_HIGHPRI, 0);
	struct item *item = open_items(1);
	int spins = 5000;

	msleep(SETTLE_MS);
	local_bh_disable();
	preempt_disable();
	queue_work(wq, WORK(item));
	while (!STARTED(item) && --spins)
		mdelay(1);
	preempt_enable();
	local_bh_enable();
	CHECK(spins);
	destroy_workqueue(wq);
}
