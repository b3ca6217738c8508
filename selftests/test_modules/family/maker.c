// SPDX-License-Identifier: GPL-2.0
/* A converted module that makes a queue, and keeps items running, waiting and armed on it. */

#include <linux/delay.h>

#include "family.h"

#define ITEMS	8

static unsigned int ms = 200;
module_param(ms, uint, 0644);
MODULE_PARM_DESC(ms, "How long an item takes; lowering it shortens those that run");

static struct shared_item items[ITEMS];

static void maker_item_run(struct work_struct *work)
{
	struct shared_item *item = container_of(work, struct shared_item, dwork.work);
	unsigned long began = jiffies;

	WARN_ON(atomic_inc_return(&item->inside) != 1);
	while (jiffies_to_msecs(jiffies - began) < READ_ONCE(ms))
		msleep(20);
	atomic_dec(&item->inside);
	atomic_inc(&item->ran);
}

struct family *kws_test_maker_family(void)
{
	return &kws_test_family;
}
EXPORT_SYMBOL_GPL(kws_test_maker_family);

static int __init maker_init(void)
{
	struct family *family = &kws_test_family;

	family->wq = alloc_workqueue("family", WQ_UNBOUND, 2);
	if (!family->wq)
		return -ENOMEM;
	family->items = items;
	family->nr_items = ITEMS;
	for (int i = 0; i < ITEMS; i++) {
		INIT_DELAYED_WORK(&items[i].dwork, maker_item_run);
		queue_delayed_work(family->wq, &items[i].dwork, i < ITEMS - 2 ? 0 : 3600 * HZ);
		atomic_set(&items[i].accepted, 1);
	}
	return 0;
}
module_init(maker_init);

static void __exit maker_exit(void)
{
	for (int i = 0; i < ITEMS; i++)
		cancel_delayed_work_sync(&items[i].dwork);
	if (kws_test_family.wq)
		destroy_workqueue(kws_test_family.wq);
}
module_exit(maker_exit);

MODULE_DESCRIPTION("Makes a queue for the tests of families of modules");
MODULE_LICENSE("GPL");
