// SPDX-License-Identifier: GPL-2.0
/* Pools with awkward names, each of which has run one callback. */

#include <kws/kws.h>
#include <linux/module.h>

static const char *const names[] = { "..", "user", "a/b <\"c\\>" };
static struct kws_pool *pools[ARRAY_SIZE(names)];

static long nothing(struct kws_ctx *ctx, void *arg)
{
	return 0;
}

static void test_pools_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		kws_pool_destroy(pools[i]);
}
module_exit(test_pools_exit);

static int __init test_pools_init(void)
{
	int err = 0;

	for (int i = 0; !err && i < ARRAY_SIZE(names); i++) {
		pools[i] = kws_pool_create(names[i], NULL);
		err = PTR_ERR_OR_ZERO(pools[i]) ?: kws_run(pools[i], nothing, NULL);
	}
	if (err)
		test_pools_exit();
	return err;
}
module_init(test_pools_init);

MODULE_DESCRIPTION("Pools for the tests of sysfs, debugfs and tracing");
MODULE_LICENSE("GPL");
