// SPDX-License-Identifier: GPL-2.0
/* An operation that counts lines, on all CPUs. Try: kwsctl run lines FILE */

#include <kws/op.h>
#include <linux/module.h>

/* On many pieces at once. */
static int lines_map(const struct kws_op_call *call, struct kws_op_piece *piece, const void *data,
		     void *scratch)
{
	u64 count = 0;

	for (size_t i = 0; i < piece->len; i++)
		count += ((const char *)data)[i] == '\n';
	*(u64 *)piece->out = count;
	return 0;
}

/* On one piece after the other. */
static int lines_fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	be64_add_cpu(call->state, *(u64 *)piece->out);
	return 0;
}

static int lines_final(struct kws_op_call *call)
{
	return kws_op_write(call, call->state, sizeof(__be64));
}

static struct kws_op lines_op = {
	.name = "lines",
	.result_size = sizeof(__be64),
	.state_size = sizeof(__be64),
	.piece_size = SZ_256K,
	.out_size = sizeof(u64),
	.map = lines_map,
	.fold = lines_fold,
	.final = lines_final,
};

static int __init lines_init(void)
{
	return kws_op_register(&lines_op);
}
module_init(lines_init);

static void __exit lines_exit(void)
{
	kws_op_unregister(&lines_op);
}
module_exit(lines_exit);

MODULE_DESCRIPTION("A sample operation for /dev/kws");
MODULE_LICENSE("GPL");
