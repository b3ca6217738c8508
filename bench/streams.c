// SPDX-License-Identifier: GPL-2.0
/* An ordered stream, beside an unbound workqueue with a reorder list and the same window. */

#include <linux/vmalloc.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "bench.h"

#define NR_ITEMS	30000
#define WINDOW		1024
#define COST_NS		1000

struct item {
	struct kws_stream_item kws;
	struct work_struct work;
	bool ran;
};

static struct item *items;
static unsigned int committed;
static bool misordered;

static void commit(struct item *item)
{
	misordered |= item != &items[committed];
	WRITE_ONCE(committed, committed + 1);
}

static void kws_run_item(struct kws_stream_item *item)
{
	bench_compute(COST_NS);
}

static void kws_commit_item(struct kws_stream_item *item)
{
	commit(container_of(item, struct item, kws));
}

static void through_kws(void)
{
	struct kws_stream stream;

	kws_stream_init(&stream, bench_pool, WINDOW, kws_run_item, kws_commit_item);
	for (int i = 0; i < NR_ITEMS; i++)
		kws_stream_submit_wait(&stream, &items[i].kws);
	kws_stream_drain(&stream);
}

static DEFINE_SPINLOCK(reorder_lock);
static DECLARE_WAIT_QUEUE_HEAD(room);

/* Cheaper than padata: it commits under its lock, and wakes the producer once a half window. */
static void work_run_item(struct work_struct *work)
{
	bench_compute(COST_NS);
	spin_lock(&reorder_lock);
	container_of(work, struct item, work)->ran = true;
	while (committed < NR_ITEMS && items[committed].ran) {
		commit(&items[committed]);
		if (committed % (WINDOW / 2) == 0)
			wake_up(&room);
	}
	spin_unlock(&reorder_lock);
}

static void through_workqueue(void)
{
	for (int i = 0; i < NR_ITEMS; i++) {
		wait_event(room, i - READ_ONCE(committed) < WINDOW);
		INIT_WORK(&items[i].work, work_run_item);
		queue_work(bench_unbound, &items[i].work);
	}
	flush_workqueue(bench_unbound);
}

static long ordered(unsigned int engine, long unused)
{
	items = vzalloc(array_size(NR_ITEMS, sizeof(*items)));
	if (!items)
		return -ENOMEM;
	committed = 0;
	bench_start();
	if (engine)
		through_workqueue();
	else
		through_kws();
	bench_stop();
	vfree(items);
	return misordered || committed != NR_ITEMS ? -EILSEQ : NR_ITEMS;
}

const struct bench_load bench_stream_loads[] = {
	{ "ordered stream, 1 us", { "kws", "unbound workqueue" }, ordered },
	{}
};
