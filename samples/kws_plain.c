// SPDX-License-Identifier: GPL-2.0
/* Plain workqueue code, which knows nothing of kws. Give this file to make try to see it move. */

#include <linux/module.h>
#include <linux/workqueue.h>

static struct workqueue_struct *wq;
static struct work_struct items[1000];
static atomic_t done;

static void plain_count(struct work_struct *work)
{
	atomic_inc(&done);
}

static int __init plain_init(void)
{
	wq = alloc_workqueue("plain", WQ_UNBOUND, 0);
	if (!wq)
		return -ENOMEM;
	for (int i = 0; i < ARRAY_SIZE(items); i++) {
		INIT_WORK(&items[i], plain_count);
		queue_work(wq, &items[i]);
	}
	flush_workqueue(wq);
	pr_info("kws_plain: %d items ran\n", atomic_read(&done));
	return 0;
}
module_init(plain_init);

static void __exit plain_exit(void)
{
	destroy_workqueue(wq);
}
module_exit(plain_exit);

MODULE_DESCRIPTION("A thousand items on a workqueue");
MODULE_LICENSE("GPL");
