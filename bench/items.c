// SPDX-License-Identifier: GPL-2.0
/* Loads of plain work items, which kws, workqueue and kthread_worker can all run. */

#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "../kmod/compat.h"
#include "../kmod/wq/exports.h"
#include "bench.h"

#define NR_ITEMS	131071
#define MAX_ITEMS	(10 * NR_ITEMS)
#define NR_ROUND_TRIPS	2000
#define NR_SKEWED	2000
#define NR_BURSTS	200
/* A timer interrupt submits so many items, and the next one follows after a pause. */
#define TIMER_BURST	512
#define TIMER_PAUSE_NS	20000

enum engine { KWS, BOUND, UNBOUND, KTHREAD, DROP_IN };
/* In the place of kthread_worker, a baseline that uses no queue. */
#define BASELINE	KTHREAD
#define WORKQUEUES	"kws", "per-CPU workqueue", "unbound workqueue"
#define ALL_ENGINES	WORKQUEUES, "kthread_worker"

struct item {
	union {
		struct kws_work kws;
		struct work_struct work;
		struct kthread_work kthread;
	};
	unsigned int runs;
	/* Nanoseconds of computing, or of sleep if negative. */
	int cost;
};

static struct item *items;
static struct kthread_worker *kthread;
/* This file also uses the kernel's queues, so it calls the drop-in by its own names. */
static struct workqueue_struct *converted;

/* The run in progress. */
static enum engine engine;
static unsigned int nr_items, children;

static __always_inline void submit(struct item *item)
{
	if (engine == KWS)
		kws_submit(bench_pool, &item->kws);
	else if (engine == KTHREAD)
		kthread_queue_work(kthread, &item->kthread);
	else if (engine == DROP_IN)
		kws_wq_queue_work_on(WORK_CPU_UNBOUND, converted, &item->work);
	else
		queue_work(engine == BOUND ? bench_bound : bench_unbound, &item->work);
}

static __always_inline void body(struct item *item)
{
	unsigned int child = (item - items) * children + 1, end = child + children;

	if (unlikely(item->cost < 0))
		usleep_range(-item->cost / 1000, -item->cost / 1000);
	else if (unlikely(item->cost))
		bench_compute(item->cost);
	item->runs++;
	for (; child < end && child < nr_items; child++)
		submit(&items[child]);
}

static void kws_body(struct kws_work *work)
{
	body(container_of(work, struct item, kws));
}

static void work_body(struct work_struct *work)
{
	body(container_of(work, struct item, work));
}

static void kthread_body(struct kthread_work *work)
{
	body(container_of(work, struct item, kthread));
}

static void prepare(enum engine which, unsigned int count, int cost)
{
	engine = which;
	nr_items = count;
	children = 0;
	for (struct item *item = items; item < items + count; item++) {
		item->runs = 0;
		item->cost = cost;
		if (engine == KWS)
			kws_work_init(&item->kws, kws_body);
		else if (engine == KTHREAD)
			kthread_init_work(&item->kthread, kthread_body);
		else
			INIT_WORK(&item->work, work_body);
	}
}

static unsigned int scaled(long count)
{
	return min_t(long, count * bench_scale, MAX_ITEMS);
}

static void flush(void)
{
	if (engine == KWS)
		kws_pool_drain(bench_pool);
	else if (engine == KTHREAD)
		kthread_flush_worker(kthread);
	else if (engine == DROP_IN)
		kws_wq_flush_workqueue(converted);
	else
		flush_workqueue(engine == BOUND ? bench_bound : bench_unbound);
}

/* Waits for everything, stops the clock, and checks that each item ran once. */
static long finish(void)
{
	unsigned int i;

	/* A workqueue's flush covers one generation of a tree, and its drain complains of many. */
	flush();
	for (i = 0; engine != KWS && children && i < nr_items; i++)
		while (!READ_ONCE(items[i].runs))
			flush();
	bench_stop();
	flush();
	for (i = 0; i < nr_items; i++)
		if (items[i].runs != 1)
			return -EIO;
	return nr_items;
}

static void submit_part(unsigned int index, unsigned int count)
{
	struct item *end = items + nr_items * (index + 1UL) / count;

	for (struct item *item = items + nr_items * (unsigned long)index / count; item < end; item++)
		submit(item);
}

static long produce(enum engine which, unsigned int count, int cost)
{
	prepare(which, count, cost);
	bench_start();
	submit_part(0, 1);
	return finish();
}

static long one_producer(unsigned int which, long count)
{
	return produce(which, count, 0);
}

static long sized(unsigned int which, long cost)
{
	return produce(which, scaled(100 * NSEC_PER_MSEC / (cost + 3000)), cost);
}

static long sleepers(unsigned int which, long count)
{
	return produce(which, count, -10 * NSEC_PER_MSEC);
}

static long all_produce(unsigned int which, long count)
{
	prepare(which, scaled(count), 0);
	bench_start();
	bench_on_each_cpu(submit_part);
	return finish();
}

static long tree(unsigned int which, long fan_out)
{
	prepare(which, scaled(NR_ITEMS), 0);
	children = fan_out;
	bench_start();
	submit(items);
	return finish();
}

static struct {
	struct hrtimer timer;
	struct completion done;
	unsigned int next;
} irq;

static enum hrtimer_restart irq_submit(struct hrtimer *timer)
{
	for (int i = 0; i < TIMER_BURST && irq.next < nr_items; i++)
		submit(&items[irq.next++]);
	if (irq.next == nr_items) {
		complete(&irq.done);
		return HRTIMER_NORESTART;
	}
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), TIMER_PAUSE_NS));
	return HRTIMER_RESTART;
}

static long from_interrupts(unsigned int which, long count)
{
	prepare(which, count, 0);
	irq.next = 0;
	init_completion(&irq.done);
	kws_hrtimer_setup(&irq.timer, irq_submit, HRTIMER_MODE_REL_HARD);
	bench_start();
	hrtimer_start(&irq.timer, 0, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&irq.done);
	hrtimer_cancel(&irq.timer);
	return finish();
}

static int by_time(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static void submit_and_wait(struct item *item)
{
	submit(item);
	if (engine == KWS)
		kws_flush(&item->kws);
	else if (engine == KTHREAD)
		kthread_flush_work(&item->kthread);
	else if (engine == DROP_IN)
		kws_wq_flush_work(&item->work);
	else
		flush_work(&item->work);
}

static long round_trips(unsigned int which, long count)
{
	static u64 times[NR_ROUND_TRIPS];
	u64 last;

	prepare(which, count, 0);
	bench_start();
	last = ktime_get_ns();
	for (int i = 0; i < count; i++) {
		submit_and_wait(&items[i]);
		times[i] = ktime_get_ns() - last;
		last += times[i];
	}
	count = finish();
	sort(times, NR_ROUND_TRIPS, sizeof(*times), by_time, NULL);
	bench_sample.extra = times[NR_ROUND_TRIPS * 99 / 100];
	return count;
}

static void one_by_one(unsigned int index, unsigned int count)
{
	for (unsigned int i = index; i < nr_items; i += count)
		submit_and_wait(&items[i]);
}

/* Unlike round_trips(), this reads no clock between the items. */
static long lone(unsigned int which, long count)
{
	prepare(which, count, 0);
	bench_start();
	migrate_disable();
	one_by_one(0, 1);
	migrate_enable();
	return finish();
}

static long lone_on_each_cpu(unsigned int which, long count)
{
	prepare(which, count * num_online_cpus(), 0);
	bench_start();
	bench_on_each_cpu(one_by_one);
	return finish();
}

/* So many items at once, and then a millisecond of rest. */
static long bursts(unsigned int which, long burst)
{
	prepare(which, NR_BURSTS * burst, 0);
	bench_start();
	for (int i = 0; i < nr_items; i++) {
		if (which == BASELINE)
			body(&items[i]);
		else
			submit(&items[i]);
		if ((i + 1) % burst == 0)
			usleep_range(1000, 1001);
	}
	return finish();
}

/* The ideal: every thread computes an equal part of the total. */
static void compute_part(unsigned int index, unsigned int count)
{
	for (int i = 0; i < nr_items; i++) {
		bench_compute(items[i].cost / count);
		if (!index)
			items[i].runs++;
	}
}

/* Each doubling from 1 us to 1 ms is as likely as the next. */
static long skewed(unsigned int which, long count)
{
	prepare(which, scaled(count), 0);
	for (int i = 0; i < nr_items; i++)
		items[i].cost = NSEC_PER_MSEC >> hash_32(i, 16) % 11;
	bench_start();
	if (which == BASELINE)
		bench_on_each_cpu(compute_part);
	else
		submit_part(0, 1);
	return finish();
}

/* This module calls both the kernel and the drop-in, so it marks itself as converted. */
module_param_cb(kws_wq_converted, &kws_wq_mark, NULL, 0);

/* Each round has its own queue, whose last line in the kernel's log has its shared writes. */
static long through_drop_in(long (*run)(unsigned int which, long size), unsigned int which,
			    long size, const char *name)
{
	long count;

	if (which != KWS)
		return run(which, size);
	converted = kws_wq_alloc("%s", WQ_UNBOUND, 0, name);
	if (!converted)
		return -ENOMEM;
	count = run(DROP_IN, size);
	kws_wq_destroy_workqueue(converted);
	return count;
}

static long drop_in_one(unsigned int which, long count)
{
	return through_drop_in(one_producer, which, count, "producer");
}

static long drop_in_all(unsigned int which, long count)
{
	return through_drop_in(all_produce, which, count, "CPU");
}

static long drop_in_trips(unsigned int which, long count)
{
	return through_drop_in(round_trips, which, count, "wait");
}

static long drop_in_lone(unsigned int which, long count)
{
	return through_drop_in(lone, which, count, "lone");
}

static long drop_in_lone_on_each_cpu(unsigned int which, long count)
{
	return through_drop_in(lone_on_each_cpu, which, count, "each");
}

/* Thread stacks are not slab memory. */
static long slab_bytes(void)
{
	rcu_barrier();
	msleep(100);
	return PAGE_SIZE * (global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
			    global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B));
}

/* The pools stay to the end, so that no round reuses the memory of an earlier one. */
static struct idle_pool {
	struct idle_pool *next;
	struct kws_pool *pool;
} *idle;

static long idle_pools(unsigned int which, long count)
{
	long before = slab_bytes();

	bench_start();
	for (int i = 0; i < count; i++) {
		struct idle_pool *one = kmalloc(sizeof(*one), GFP_KERNEL);

		if (!one)
			return -ENOMEM;
		*one = (struct idle_pool){ idle, kws_pool_create("idle", NULL) };
		idle = one;
		if (IS_ERR(one->pool))
			return PTR_ERR(one->pool);
	}
	bench_stop();
	bench_sample.extra = max(slab_bytes() - before, 0L) / count /
			     kws_pool_concurrency(bench_pool);
	return count;
}

const struct bench_load bench_item_loads[] = {
	{ "empty: one producer", { ALL_ENGINES }, one_producer, NR_ITEMS },
	{ "empty: two children each", { WORKQUEUES }, tree, 2 },
	{ "empty: submit and wait", { ALL_ENGINES }, round_trips, NR_ROUND_TRIPS },
	{ "three children each", { WORKQUEUES }, tree, 3 },
	{ "a producer on every CPU", { WORKQUEUES }, all_produce, NR_ITEMS },
	{ "from a timer interrupt", { WORKQUEUES }, from_interrupts, NR_ITEMS },
	{ "drop-in: one producer", { WORKQUEUES }, drop_in_one, NR_ITEMS },
	{ "drop-in: every CPU", { WORKQUEUES }, drop_in_all, NR_ITEMS },
	{ "drop-in: submit and wait", { WORKQUEUES }, drop_in_trips, NR_ROUND_TRIPS },
	{ "ten times the items", { "kws" }, one_producer, MAX_ITEMS },
	{ "skewed, 1 us to 1 ms", { WORKQUEUES, "pinned threads" }, skewed, NR_SKEWED },
	{ "an item every millisecond", { WORKQUEUES, "the producer alone" }, bursts, 1 },
	{ "bursts of 4", { WORKQUEUES, "the producer alone" }, bursts, 4 },
	{ "bursts of 16", { WORKQUEUES, "the producer alone" }, bursts, 16 },
	{ "bursts of 64", { WORKQUEUES, "the producer alone" }, bursts, 64 },
	{ "bursts of 256", { WORKQUEUES, "the producer alone" }, bursts, 256 },
	{ "making an idle pool", { "kws" }, idle_pools, 16 },
	{ "256 sleep for 10 ms", { WORKQUEUES }, sleepers, 256 },
	{ "size: 1 us", { WORKQUEUES }, sized, 1000 },
	{ "size: 3 us", { WORKQUEUES }, sized, 3000 },
	{ "size: 10 us", { WORKQUEUES }, sized, 10000 },
	{ "size: 30 us", { WORKQUEUES }, sized, 30000 },
	{ "size: 100 us", { WORKQUEUES }, sized, 100000 },
	/* For a guest whose clock counts instructions, and which is slow. */
	{ "count: a lone item", { WORKQUEUES }, lone, 500 },
	{ "count: a lone item", { "drop-in" }, drop_in_lone, 500 },
	{ "count: a lone item on every CPU", { WORKQUEUES }, lone_on_each_cpu, 100 },
	{ "count: a lone item on every CPU", { "drop-in" }, drop_in_lone_on_each_cpu, 100 },
	{ "count: a backlog", { WORKQUEUES }, one_producer, 10000 },
	{ "count: a backlog", { "drop-in" }, drop_in_one, 10000 },
	{}
};

int bench_items_init(void)
{
	items = vmalloc(array_size(MAX_ITEMS, sizeof(*items)));
	kthread = bench_thread(-1);
	return items && kthread ? 0 : -ENOMEM;
}

void bench_items_exit(void)
{
	while (idle) {
		struct idle_pool *one = idle;

		idle = one->next;
		kws_pool_destroy(one->pool);
		kfree(one);
	}
	if (kthread)
		kthread_destroy_worker(kthread);
	vfree(items);
}
