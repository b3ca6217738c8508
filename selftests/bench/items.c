// SPDX-License-Identifier: GPL-2.0
/* Loads of plain work items, which kws, workqueue and kthread_worker can all run. */

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "bench.h"

#define NR_ITEMS	((1U << 17) - 1)
#define NR_ROUND_TRIPS	2000
#define NR_SLEEPERS	256

enum engine { KWS, BOUND, UNBOUND, KTHREAD };
#define WORKQUEUES	"kws", "per-CPU workqueue", "unbound workqueue"
#define ALL_ENGINES	WORKQUEUES, "kthread_worker"

struct item {
	union {
		struct kws_work kws;
		struct work_struct work;
		struct kthread_work kthread;
	};
	unsigned int runs;
};

static struct item *items;
static struct workqueue_struct *queues[UNBOUND + 1];
static struct kthread_worker *kthread;

/* The run in progress. */
static enum engine engine;
static unsigned int children;
static bool sleepy;

static __always_inline void submit(struct item *item)
{
	if (engine == KWS)
		kws_submit(bench_pool, &item->kws);
	else if (engine == KTHREAD)
		kthread_queue_work(kthread, &item->kthread);
	else
		queue_work(queues[engine], &item->work);
}

static __always_inline void body(struct item *item)
{
	unsigned int child = (item - items) * children + 1, end = child + children;

	if (unlikely(sleepy))
		usleep_range(10000, 10000);
	item->runs++;
	for (; child < end && child < NR_ITEMS; child++)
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

static void prepare(enum engine which, unsigned int nr_children)
{
	struct item *item;

	engine = which;
	children = nr_children;
	sleepy = false;
	for (item = items; item < items + NR_ITEMS; item++) {
		item->runs = 0;
		if (engine == KWS)
			kws_work_init(&item->kws, kws_body);
		else if (engine == KTHREAD)
			kthread_init_work(&item->kthread, kthread_body);
		else
			INIT_WORK(&item->work, work_body);
	}
}

static void flush(void)
{
	if (engine == KWS)
		kws_pool_drain(bench_pool);
	else if (engine == KTHREAD)
		kthread_flush_worker(kthread);
	else
		flush_workqueue(queues[engine]);
}

/* Waits for everything, stops the clock, and checks that each item ran once. */
static long finish(unsigned int count)
{
	unsigned int i;

	/* A workqueue's flush covers one generation of a tree, and its drain complains of many. */
	flush();
	for (i = 0; engine != KWS && children && i < count; i++)
		while (!READ_ONCE(items[i].runs))
			flush();
	bench_stop();
	flush();
	for (i = 0; i < count; i++)
		if (items[i].runs != 1)
			return -EIO;
	return count;
}

static long one_producer(unsigned int which)
{
	unsigned int i;

	prepare(which, 0);
	bench_start();
	for (i = 0; i < NR_ITEMS; i++)
		submit(&items[i]);
	return finish(NR_ITEMS);
}

static long binary_tree(unsigned int which)
{
	prepare(which, 2);
	bench_start();
	submit(items);
	return finish(NR_ITEMS);
}

static long round_trips(unsigned int which)
{
	struct item *item;

	prepare(which, 0);
	bench_start();
	for (item = items; item < items + NR_ROUND_TRIPS; item++) {
		submit(item);
		if (engine == KWS)
			kws_flush(&item->kws);
		else if (engine == KTHREAD)
			kthread_flush_work(&item->kthread);
		else
			flush_work(&item->work);
	}
	return finish(NR_ROUND_TRIPS);
}

static long sleepers(unsigned int which)
{
	unsigned int i;

	prepare(which, 0);
	sleepy = true;
	bench_start();
	for (i = 0; i < NR_SLEEPERS; i++)
		submit(&items[i]);
	return finish(NR_SLEEPERS);
}

const struct bench_load bench_item_loads[] = {
	{ "empty: one producer", { ALL_ENGINES }, one_producer },
	{ "empty: two children each", { WORKQUEUES }, binary_tree },
	{ "empty: submit and wait", { ALL_ENGINES }, round_trips },
	{ "256 sleep for 10 ms", { WORKQUEUES }, sleepers },
	{}
};

int bench_items_init(void)
{
	items = vmalloc(array_size(NR_ITEMS, sizeof(*items)));
	queues[BOUND] = alloc_workqueue("kws_bench", 0, 0);
	queues[UNBOUND] = alloc_workqueue("kws_bench_unbound", WQ_UNBOUND, 0);
	kthread = kthread_create_worker(0, "kws_bench");
	if (IS_ERR(kthread))
		return PTR_ERR(kthread);
	/* From 6.14 on it is made asleep. */
	wake_up_process(kthread->task);
	return items && queues[BOUND] && queues[UNBOUND] ? 0 : -ENOMEM;
}

void bench_items_exit(void)
{
	if (!IS_ERR_OR_NULL(kthread))
		kthread_destroy_worker(kthread);
	if (queues[BOUND])
		destroy_workqueue(queues[BOUND]);
	if (queues[UNBOUND])
		destroy_workqueue(queues[UNBOUND]);
	vfree(items);
}
