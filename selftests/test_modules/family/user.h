/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module that makes one call on another's queue or items as it loads, and fails to load if that
 * has not done what it says. FAMILY is how it reaches them.
 */

#include "family.h"

static char *call = "flush";
module_param(call, charp, 0);
MODULE_PARM_DESC(call, "flush, flush_items, drain, cancel, rearm or destroy");

static bool alone = true;
module_param(alone, bool, 0);
MODULE_PARM_DESC(alone, "Nobody else queues the items, so all must be idle or armed afterwards");

static void cancel(struct shared_item *item)
{
	atomic_add(cancel_delayed_work_sync(&item->dwork), &item->cancelled);
}

static void use_item(struct family *family, struct shared_item *item)
{
	if (!strcmp(call, "flush_items"))
		flush_work(&item->dwork.work);
	if (!strcmp(call, "cancel"))
		cancel(item);
	if (!strcmp(call, "destroy") && timer_pending(&item->dwork.timer))
		cancel(item);
	if (!strcmp(call, "rearm") && item->home == 0) {
		cancel(item);
		atomic_add(queue_delayed_work(family->wq, &item->dwork, 2), &item->accepted);
		flush_delayed_work(&item->dwork);
	}
}

static bool settled(struct shared_item *item)
{
	return atomic_read(&item->accepted) == atomic_read(&item->ran) +
	       atomic_read(&item->cancelled) + timer_pending(&item->dwork.timer);
}

static int __init user_init(void)
{
	struct family *family = FAMILY;
	int err = 0;

	mutex_lock(&family->lock);
	for (unsigned int i = 0; i < family->nr_items; i++)
		use_item(family, &family->items[i]);
	if (!strcmp(call, "flush") && family->wq)
		flush_workqueue(family->wq);
	if (!strcmp(call, "drain"))
		drain_workqueue(family->wq);
	if (!strcmp(call, "destroy")) {
		destroy_workqueue(family->wq);
		family->wq = NULL;
	}
	for (unsigned int i = 0; alone && i < family->nr_items; i++)
		err = settled(&family->items[i]) ? err : -EIO;
	mutex_unlock(&family->lock);
	return err;
}
module_init(user_init);

static void __exit user_exit(void)
{
}
module_exit(user_exit);

MODULE_DESCRIPTION("Uses another module's queue, for the tests of families of modules");
MODULE_LICENSE("GPL");
