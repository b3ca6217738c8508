// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kws.ko. */

#include <linux/module.h>

#include "api/work.h"
#include "dev/dev.h"
#include "observe/observe.h"
#include "sched/control.h"
#include "sched/pool.h"

static int __init kws_init(void)
{
	int err;

	kws_work_setup();
	kws_block_init();
	err = kws_sysfs_init();
	if (err)
		goto exit_block;
	err = kws_manager_init();
	if (err)
		goto exit_sysfs;
	err = kws_place_init();
	if (err)
		goto exit_manager;
	err = kws_freezer_init();
	if (err)
		goto exit_place;
	kws_system_pool = kws_pool_create("system", NULL);
	err = PTR_ERR_OR_ZERO(kws_system_pool);
	if (err)
		goto exit_freezer;
	err = kws_dev_init();
	if (err)
		goto exit_pools;
	kws_debugfs_init();
	return 0;

exit_pools:
	kws_pools_exit();
exit_freezer:
	kws_freezer_exit();
exit_place:
	kws_place_exit();
exit_manager:
	kws_manager_exit();
exit_sysfs:
	kws_sysfs_exit();
exit_block:
	kws_block_exit();
	return err;
}
/* When built in: after misc devices, and before drivers that may be clients. */
fs_initcall(kws_init);

static void __exit kws_exit(void)
{
	kws_debugfs_exit();
	kws_dev_exit();
	kws_pools_exit();
	kws_freezer_exit();
	kws_place_exit();
	kws_manager_exit();
	kws_sysfs_exit();
	kws_block_exit();
}
module_exit(kws_exit);

MODULE_DESCRIPTION("Work-stealing kthread pools");
MODULE_LICENSE("GPL");
