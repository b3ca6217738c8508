// SPDX-License-Identifier: GPL-2.0
#include <kws/kws.h>
#include <linux/module.h>

static struct kws_task tasks[8];

static int greet(struct kws_task *task)
{
	pr_info("kws_hello: task %td ran on CPU %d\n", task - tasks, raw_smp_processor_id());
	return 0;
}

static int __init hello_init(void)
{
	struct kws_group group;

	kws_group_init(&group, kws_system_pool);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++)
		kws_spawn(&group, &tasks[i], greet);
	return kws_group_wait(&group);
}
module_init(hello_init);

static void __exit hello_exit(void)
{
}
module_exit(hello_exit);

MODULE_DESCRIPTION("A first client of kws");
MODULE_LICENSE("GPL");
