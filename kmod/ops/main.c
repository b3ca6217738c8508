// SPDX-License-Identifier: GPL-2.0
/* kws_ops.ko: the stock operations. */

#include <linux/module.h>

#include "ops.h"

/* Reads nothing and writes nothing. */
static struct kws_op kws_nop_op = { .name = "nop" };

static struct kws_op *const kws_stock_ops[] = {
	&kws_nop_op, &kws_sha256_op, &kws_crc32c_op, &kws_xxh64_op, &kws_verity_op, &kws_zstd_op,
};

static void kws_ops_unwind(unsigned int registered)
{
	while (registered--)
		kws_op_unregister(kws_stock_ops[registered]);
	kws_sha256_exit();
}

static int __init kws_ops_init(void)
{
	int err = kws_sha256_init();
	unsigned int i;

	for (i = 0; !err && i < ARRAY_SIZE(kws_stock_ops); i++) {
		err = kws_op_register(kws_stock_ops[i]);
		if (err)
			kws_ops_unwind(i);
	}
	return err;
}
module_init(kws_ops_init);

static void __exit kws_ops_exit(void)
{
	kws_ops_unwind(ARRAY_SIZE(kws_stock_ops));
}
module_exit(kws_ops_exit);

MODULE_DESCRIPTION("The stock operations of /dev/kws");
MODULE_LICENSE("GPL");
