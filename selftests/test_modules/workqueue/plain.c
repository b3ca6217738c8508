// SPDX-License-Identifier: GPL-2.0
/* The module of the drop-in's tests, and the unconverted code that they share queues with. */

#include <linux/module.h>

#define KIND	WQ_UNBOUND
#include "fixtures.h"

const struct contract *const wq_suites[] = { WQ_SUITES(LIST_SUITE) NULL };
EXPORT_SYMBOL_GPL(wq_suites);

bool plain_queue_work(struct workqueue_struct *wq, struct work_struct *work)
{
	return queue_work(wq, work);
}

bool plain_cancel_delayed(struct delayed_work *dwork)
{
	return cancel_delayed_work_sync(dwork);
}

struct workqueue_struct *plain_alloc(unsigned int flags, int max_active)
{
	return alloc_workqueue("plain", flags, max_active);
}

long plain_drain(void *wq)
{
	drain_workqueue(wq);
	return 0;
}

void plain_destroy(struct workqueue_struct *wq)
{
	destroy_workqueue(wq);
}

/* Leaves out the threads that come and go by themselves. */
int count_threads(void)
{
	struct task_struct *task;
	int count = 0;

	rcu_read_lock();
	for_each_process(task)
		count += (task->flags & PF_KTHREAD) && !strstarts(task->comm, "kworker/") &&
			 !strstarts(task->comm, "kws/");
	rcu_read_unlock();
	return count;
}

static int __init plain_init(void)
{
	test_set_suites(wq_suites);
	return 0;
}
module_init(plain_init);

static void __exit plain_exit(void)
{
	test_set_suites(NULL);
}
module_exit(plain_exit);

MODULE_DESCRIPTION("Tests of the drop-in for workqueue, with the kernel as their oracle");
MODULE_LICENSE("GPL");
