// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading kws.ko. */

#include <linux/module.h>

#include "api/work.h"
#include "dev/dev.h"
#include "observe/observe.h"
#include "sched/pool.h"

static int __init kws_init(void)
{
	int err;

	kws_work_setup();
	err = kws_sysfs_init();
	if (err)
		return err;
	err = kws_sched_init();
	if (err)
		goto exit_sysfs;
	err = kws_dev_init();
	if (err)
		goto exit_sched;
	kws_debugfs_init();
	return 0;

exit_sched:
	kws_sched_exit();
exit_sysfs:
	kws_sysfs_exit();
	return err;
}
/* When built in: after misc devices, and before drivers that may be clients. */
fs_initcall(kws_init);

static void __exit kws_exit(void)
{
	kws_debugfs_exit();
	kws_dev_exit();
	kws_sched_exit();
	kws_sysfs_exit();
}
module_exit(kws_exit);

MODULE_DESCRIPTION("Work-stealing kthread pools");
MODULE_LICENSE("GPL");
