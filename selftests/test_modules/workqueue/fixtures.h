/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queues and items for the tests. All is inline, so that it is converted or not with the file that
 * uses it. That file defines KIND, the flag that makes its queues unbound or per-CPU.
 */
#ifndef KWS_WQ_FIXTURES_H
#define KWS_WQ_FIXTURES_H

#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "../../../kmod/compat.h"
#include "../contracts/contracts.h"
#include "side.h"

/* The kernel serves built-in code. */
#if defined(KWS_WORKQUEUE_H) && defined(MODULE)
#define CONVERTED	true
#else
#define CONVERTED	false
#endif

/* Long enough for something to happen that should not. */
#define SETTLE_MS	60
#define NEVER		(3600 * HZ)

#define QUEUES		"/sys/kernel/debug/kws_wq/queues"
#define BYPASS		"/sys/module/kws_wq/parameters/bypass"
/* Without it, the kernel would start no item beside one that computes on a per-CPU queue. */
#define MAY_COMPUTE	(KIND & WQ_UNBOUND ? 0 : WQ_CPU_INTENSIVE)

/* An item that counts its runs, and sleeps in each until it is let through. */
struct item {
	struct delayed_work dwork;
	atomic_t started, finished, inside;
	struct completion open;
	/* Called at the start of each run. */
	void (*hook)(struct item *item);
	struct workqueue_struct *wq;
	long value;
	bool by_kernel;		/* its last run was on the real queue */
};

#define WORK(item)	(&(item)->dwork.work)
#define STARTED(item)	atomic_read(&(item)->started)
#define FINISHED(item)	atomic_read(&(item)->finished)

/* plain.c, which is never converted. */
bool plain_queue_work(struct workqueue_struct *wq, struct work_struct *work);
struct workqueue_struct *plain_alloc(unsigned int flags, int max_active);
bool plain_cancel_delayed(struct delayed_work *dwork);
long plain_drain(void *wq);
void plain_destroy(struct workqueue_struct *wq);
int count_threads(void);

/* Not every kernel declares the first, and only KWS_WQ_UNPIN names the second. */
struct drm_device;
void __drmm_workqueue_release(struct drm_device *device, void *wq);
struct workqueue_struct *kws_wq_alloc_unpinned(const char *fmt, unsigned int flags, int max_active,
					       ...);

/* This file's runs of items: on kws's side, and on the real queue. */
static atomic_t runs_by_server[2];

static inline struct item *to_item(struct work_struct *work)
{
	return container_of(work, struct item, dwork.work);
}

static inline void item_run(struct work_struct *work)
{
	struct item *item = to_item(work);

	atomic_inc(&runs_by_server[on_real_queue(work)]);
	CHECK_EQ(atomic_inc_return(&item->inside), 1);
	WRITE_ONCE(item->by_kernel, on_real_queue(work));
	if (item->hook)
		item->hook(item);
	atomic_inc(&item->started);
	CHECK(wait_for_completion_timeout(&item->open, PATIENCE));
	atomic_dec(&item->inside);
	atomic_inc(&item->finished);
}

static inline void let_through(struct item *items, int count)
{
	while (count--)
		complete_all(&items[count].open);
}

static inline struct item *shut_items(int count)
{
	struct item *items = test_alloc(count * sizeof(*items));

	while (count--) {
		INIT_DELAYED_WORK(&items[count].dwork, item_run);
		init_completion(&items[count].open);
	}
	return items;
}

static inline struct item *open_items(int count)
{
	struct item *items = shut_items(count);

	let_through(items, count);
	return items;
}

static inline int count_started(struct item *items, int count)
{
	int sum = 0;

	while (count--)
		sum += STARTED(&items[count]);
	return sum;
}

/* The test stays on CPU 0, so that a per-CPU queue's limit is the same as an unbound one's. */
static inline struct workqueue_struct *new_queue(unsigned int flags, int max_active)
{
	struct workqueue_struct *wq;

	pin_to(0);
	do {
		wq = alloc_workqueue("test", KIND | flags, max_active);
	} while (!CHECK(wq));
	return wq;
}

/* Returns when so many items are asleep in their callbacks. */
static inline struct item *occupy_queue(struct workqueue_struct *wq, int count)
{
	struct item *items = shut_items(count);

	for (int i = 0; i < count; i++)
		CHECK(queue_work_on(0, wq, WORK(&items[i])));
	EVENTUALLY(count_started(items, count) == count);
	return items;
}

/* Runs an open item once. */
static inline struct item *run_once(struct workqueue_struct *wq, struct item *item)
{
	CHECK(queue_work(wq, WORK(item)));
	flush_work(WORK(item));
	return item;
}

static inline void note_cpu(struct item *item)
{
	item->value = raw_smp_processor_id();
}

static inline void note_nice(struct item *item)
{
	item->value = task_nice(current);
}

static inline void check_started(struct item *items, int count, int wanted)
{
	EVENTUALLY(count_started(items, count) >= wanted);
	msleep(SETTLE_MS);
	CHECK_EQ(count_started(items, count), wanted);
}

/* Functions for a thread. */
static inline long flush_item(void *item)
{
	return flush_work(WORK((struct item *)item));
}

static inline long cancel_item(void *item)
{
	return cancel_work_sync(WORK((struct item *)item));
}

static inline long flush_queue(void *wq)
{
	flush_workqueue(wq);
	return 0;
}

static inline long drain_queue(void *wq)
{
	drain_workqueue(wq);
	return 0;
}

static inline struct thread *blocked_thread(long (*fn)(void *arg), void *arg)
{
	struct thread *thread = thread_start(fn, arg);

	thread_await_sleep(thread);
	return thread;
}

#endif /* KWS_WQ_FIXTURES_H */
