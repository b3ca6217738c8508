// SPDX-License-Identifier: GPL-2.0
/* kws_ops.ko: the stock operations, as far as the kernel has their algorithms. */

#include <linux/module.h>

#include "ops.h"

/* Reads nothing and writes nothing. */
static struct kws_op kws_nop_op = { .name = "nop" };

/* Kbuild has the same pairs. */
#define KWS_STOCK_OP(name, option) { IS_ENABLED(option) ? &kws_##name##_op : NULL, #name, #option }

static const struct {
	struct kws_op *op;	/* NULL if it was left out */
	const char *name, *option;
} kws_stock_ops[] = {
	{ &kws_nop_op },
	KWS_STOCK_OP(sha256, CONFIG_CRYPTO_SHA256),
	KWS_STOCK_OP(crc32c, CONFIG_CRC32),
	KWS_STOCK_OP(xxh64, CONFIG_XXHASH),
	KWS_STOCK_OP(verity, CONFIG_CRYPTO_SHA256),
	KWS_STOCK_OP(zstd, CONFIG_ZSTD_COMPRESS),
};

static void kws_ops_unwind(unsigned int registered)
{
	while (registered--)
		if (kws_stock_ops[registered].op)
			kws_op_unregister(kws_stock_ops[registered].op);
	if (IS_ENABLED(CONFIG_CRYPTO_SHA256))
		kws_sha256_exit();
}

static int __init kws_ops_init(void)
{
	int err = IS_ENABLED(CONFIG_CRYPTO_SHA256) ? kws_sha256_init() : 0;
	unsigned int i;

	for (i = 0; !err && i < ARRAY_SIZE(kws_stock_ops); i++) {
		if (kws_stock_ops[i].op)
			err = kws_op_register(kws_stock_ops[i].op);
		else
			pr_info("kws: the operation %s is left out: the kernel lacks %s\n",
				kws_stock_ops[i].name, kws_stock_ops[i].option);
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
