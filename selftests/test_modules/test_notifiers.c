// SPDX-License-Identifier: GPL-2.0
/* Finds out, as it loads, whether the scheduler calls preempt notifiers. */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>

static char *state = "absent";
module_param(state, charp, 0444);
MODULE_PARM_DESC(state, "on, off, or absent from this kernel");

#ifdef CONFIG_PREEMPT_NOTIFIERS

static void sched_in(struct preempt_notifier *notifier, int cpu)
{
	state = "on";
}

static void sched_out(struct preempt_notifier *notifier, struct task_struct *next)
{
}

static int __init test_notifiers_init(void)
{
	struct preempt_ops ops = { .sched_in = sched_in, .sched_out = sched_out };
	struct preempt_notifier notifier;

	state = "off";
	preempt_notifier_init(&notifier, &ops);
	/* preempt_notifier_register() would warn while they are off. */
	preempt_disable();
	hlist_add_head(&notifier.link, &current->preempt_notifiers);
	preempt_enable();
	msleep(20);
	preempt_disable();
	preempt_notifier_unregister(&notifier);
	preempt_enable();
	return 0;
}
module_init(test_notifiers_init);

static void __exit test_notifiers_exit(void)
{
}
module_exit(test_notifiers_exit);

#endif /* CONFIG_PREEMPT_NOTIFIERS */

MODULE_DESCRIPTION("Whether preempt notifiers are switched on");
MODULE_LICENSE("GPL");
