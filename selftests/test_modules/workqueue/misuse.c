// SPDX-License-Identifier: GPL-2.0
/* What converted code is warned of. */

#include <linux/console.h>
#include <linux/sched/mm.h>

#define KIND	WQ_UNBOUND
#include "fixtures.h"

/* The kernel's two warnings serve several cases here. This does not reach a module's. */
static void rearm_warnings(void)
{
	CHECK_EQ(write_file("/sys/kernel/debug/clear_warn_once", "1"), 0);
}

static void flush_target_queue(struct item *item)
{
	flush_workqueue(item->wq);
}

static void flush_target_item(struct item *item)
{
	flush_work(WORK((struct item *)item->value));
}

/* A callback of a reclaim queue waits for a queue that is none. max_active 1 is the kernel's. */
static void check_dependency(int waiter_max, int target_max, bool whole, const char *warning)
{
	struct workqueue_struct *reclaim = new_queue(WQ_MEM_RECLAIM, waiter_max);
	struct workqueue_struct *target = new_queue(0, target_max);
	struct item *blocker = occupy_queue(target, 1), *waiter = open_items(1);

	rearm_warnings();
	EXPECT_LOG(warning);
	/* A lockdep class of its own. */
	INIT_WORK(WORK(waiter), item_run);
	waiter->hook = whole ? flush_target_queue : flush_target_item;
	waiter->wq = target;
	waiter->value = (long)blocker;
	/*
	 * The kernel warns under its pool's lock. If that went straight to a serial console, lockdep
	 * would report the kernel's own lock order and switch itself off.
	 */
	console_lock();
	queue_work(reclaim, WORK(waiter));
	EVENTUALLY(atomic_read(&waiter->inside));
	msleep(1000);
	console_unlock();
	let_through(blocker, 1);
	destroy_workqueue(reclaim);
	destroy_workqueue(target);
}

static void reclaim_queue_flushes_another_kind(void)
{
	check_dependency(0, 0, true, "kws_wq: WQ_MEM_RECLAIM test:item_run");
	for (int whole = 0; whole < 2; whole++) {
		if (IS_ENABLED(CONFIG_LOCKDEP))
			check_dependency(1, 0, whole, "workqueue: WQ_MEM_RECLAIM test:item_run");
		check_dependency(0, 1, whole, "is flushing !WQ_MEM_RECLAIM test:");
	}
}

static long flush_in_reclaim(void *item)
{
	unsigned int saved = memalloc_noreclaim_save();

	flush_item(item);
	memalloc_noreclaim_restore(saved);
	return 0;
}

static void reclaiming_task_flushes_another_kind(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *blocker = occupy_queue(wq, 1);
	struct thread *thread;

	EXPECT_LOG("is flushing !WQ_MEM_RECLAIM test:item_run");
	thread = blocked_thread(flush_in_reclaim, blocker);
	let_through(blocker, 1);
	thread_join(thread);
	destroy_workqueue(wq);
}

static void stranger_adds_to_a_draining_queue(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	struct item *blocker = occupy_queue(wq, 1), *item = open_items(1);
	struct thread *thread = blocked_thread(drain_queue, wq);

	EXPECT_LOG("item_run [kws_wq_contracts] is queued from outside on test");
	CHECK(queue_work(wq, WORK(item)));
	let_through(blocker, 1);
	thread_join(thread);
	CHECK_EQ(FINISHED(item), 1);
	destroy_workqueue(wq);
}

static void cancel_own_item(struct work_struct *work)
{
	/* Lockdep would report it first, and then be off for the cases that follow. */
	lockdep_off();
	cancel_work_sync(work);
	lockdep_on();
}

static void callback_cancels_its_own_item(void)
{
	struct workqueue_struct *wq = new_queue(0, 0);
	static DECLARE_WORK(work, cancel_own_item);

	EXPECT_LOG("cancel_own_item [kws_wq_contracts] flushes or cancels its own item");
	queue_work(wq, &work);
	destroy_workqueue(wq);
}

static DEFINE_MUTEX(lock);

static void take_lock(struct item *item)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
}

/* An item has taken the lock once. Then @wait waits under the lock, though nothing hangs. */
static void check_reported(void (*wait)(struct item *item))
{
	struct item *item = open_items(1);

	item->wq = new_queue(0, 0);
	item->hook = take_lock;
	queue_work(item->wq, WORK(item));
	flush_work(WORK(item));
	item->hook = NULL;
	CHECK(debug_locks);
	EXPECT_LOG("possible circular locking dependency");
	mutex_lock(&lock);
	wait(item);
	mutex_unlock(&lock);
	CHECK(!debug_locks);
	destroy_workqueue(item->wq);
}

static void nap(struct item *item)
{
	msleep(500);
}

static void start_napping(struct item *item)
{
	item->hook = nap;
	queue_work(item->wq, WORK(item));
	EVENTUALLY(atomic_read(&item->inside));
}

static void wait_by_flush(struct item *item)
{
	start_napping(item);
	flush_work(WORK(item));
}

static void wait_by_cancel(struct item *item)
{
	start_napping(item);
	cancel_work_sync(WORK(item));
}

static void lockdep_sees_a_flush_of_a_queue(void)
{
	check_reported(flush_target_queue);
}

static void lockdep_sees_a_flush_of_an_item(void)
{
	check_reported(wait_by_flush);
}

static void lockdep_sees_a_cancel(void)
{
	check_reported(wait_by_cancel);
}

const struct contract wq_misuse_contracts[] = {
	CONTRACT_IN("misuse", reclaim_queue_flushes_another_kind),
	CONTRACT_IN("misuse", reclaiming_task_flushes_another_kind),
	CONTRACT_IN("misuse", stranger_adds_to_a_draining_queue),
	CONTRACT_IN("misuse", callback_cancels_its_own_item),
	CONTRACT_IN("lockdep1", lockdep_sees_a_flush_of_a_queue),
	CONTRACT_IN("lockdep2", lockdep_sees_a_flush_of_an_item),
	CONTRACT_IN("lockdep3", lockdep_sees_a_cancel),
	{}
};
