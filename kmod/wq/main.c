// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kws_wq.ko. */

#include <linux/module.h>

#include "bucket.h"
#include "queue.h"

static int __init kws_wq_init(void)
{
	int err = kws_wq_buckets_init();

	if (err)
		return err;
	err = kws_wq_keepers_init();
	if (err)
		goto exit_buckets;
	err = kws_wq_freezer_init();
	if (err)
		goto exit_keepers;
	err = kws_wq_classes_init();
	if (err)
		goto exit_freezer;
	kws_wq_families_init();
	kws_wq_debugfs_init();
	return 0;

exit_freezer:
	kws_wq_freezer_exit();
exit_keepers:
	kws_wq_keepers_exit();
exit_buckets:
	kws_wq_buckets_exit();
	return err;
}
/* When built in: after kws, and before drivers. */
fs_initcall_sync(kws_wq_init);

static void __exit kws_wq_exit(void)
{
	kws_wq_debugfs_exit();
	kws_wq_families_exit();
	kws_wq_queues_exit();
	kws_wq_classes_exit();
	kws_wq_freezer_exit();
	kws_wq_keepers_exit();
	kws_wq_buckets_exit();
	rcu_barrier();
}
module_exit(kws_wq_exit);

MODULE_DESCRIPTION("Workqueue's calls, served by kws");
MODULE_LICENSE("GPL");
