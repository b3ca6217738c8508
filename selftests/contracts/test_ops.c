// SPDX-License-Identifier: GPL-2.0
/* Operations that let the tests of /dev/kws hold an item up and see what it writes. */

#include <kws/op.h>
#include <linux/delay.h>
#include <linux/module.h>

static bool shut;
module_param(shut, bool, 0600);
MODULE_PARM_DESC(shut, "While set, the gate operation blocks like a stalled read");

static int copy_update(struct kws_op_call *call, const void *data, size_t len)
{
	return kws_op_write(call, data, len);
}

/* Writes "<", waits while the gate is shut, and writes ">". */
static int gate_final(struct kws_op_call *call)
{
	int err = kws_op_write(call, "<", 1);

	while (!err && READ_ONCE(shut))
		msleep(20);
	return err ?: kws_op_write(call, ">", 1);
}

static int fail_init(struct kws_op_call *call)
{
	return call->params[0];
}

static struct kws_op ops[] = {
	{ .name = "copy", .update = copy_update },
	{ .name = "gate", .result_size = 2, .final = gate_final },
	{ .name = "fail", .nr_params = 1, .init = fail_init },
};

static void unwind(unsigned int registered)
{
	while (registered--)
		kws_op_unregister(&ops[registered]);
}

static int __init test_ops_init(void)
{
	int err = 0;

	for (int i = 0; !err && i < ARRAY_SIZE(ops); i++) {
		err = kws_op_register(&ops[i]);
		if (err)
			unwind(i);
	}
	return err;
}
module_init(test_ops_init);

static void __exit test_ops_exit(void)
{
	unwind(ARRAY_SIZE(ops));
}
module_exit(test_ops_exit);

MODULE_DESCRIPTION("Operations for the tests of /dev/kws");
MODULE_LICENSE("GPL");
