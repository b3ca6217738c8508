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
	err = kws_sched_init();
	if (err)
		return err;
	err = kws_dev_init();
	if (err) {
		kws_sched_exit();
		return err;
	}
	kws_debugfs_init();
	return 0;
}
module_init(kws_init);

static void __exit kws_exit(void)
{
	kws_debugfs_exit();
	kws_dev_exit();
	kws_sched_exit();
}
module_exit(kws_exit);

MODULE_DESCRIPTION("Work-stealing kthread pools");
MODULE_LICENSE("GPL");
