// SPDX-License-Identifier: GPL-2.0
/* Plain workqueue code, whose items compute for a millisecond and come again until it unloads. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#define ITEMS_PER_CPU	32

static bool highpri;
module_param(highpri, bool, 0);
MODULE_PARM_DESC(highpri, "Give the queue WQ_HIGHPRI");

static struct workqueue_struct *queue;
static struct work_struct *items;
/* Only the unloading writes it. */
static bool stop;

static void compute(struct work_struct *item)
{
	udelay(1000);
	if (!READ_ONCE(stop))
		queue_work(queue, item);
}

static int __init computing_init(void)
{
	unsigned int count = ITEMS_PER_CPU * num_online_cpus();

	items = kvcalloc(count, sizeof(*items), GFP_KERNEL);
	if (!items)
		return -ENOMEM;
	queue = alloc_workqueue("computing", WQ_UNBOUND | WQ_CPU_INTENSIVE | WQ_MEM_RECLAIM |
				(highpri ? WQ_HIGHPRI : 0), 0);
	if (!queue) {
		kvfree(items);
		return -ENOMEM;
	}
	for (struct work_struct *item = items; item < items + count; item++) {
		INIT_WORK(item, compute);
		queue_work(queue, item);
	}
	return 0;
}
module_init(computing_init);

static void __exit computing_exit(void)
{
	WRITE_ONCE(stop, true);
	destroy_workqueue(queue);
	kvfree(items);
}
module_exit(computing_exit);

MODULE_DESCRIPTION("A queue of computing items");
MODULE_LICENSE("GPL");
