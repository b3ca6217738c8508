// SPDX-License-Identifier: GPL-2.0
/* Fills a table on all CPUs, and adds it up the same way. */
#include <kws/kws.h>
#include <linux/module.h>

static u32 squares[10000];

static int fill(u64 begin, u64 end, void *arg)
{
	for (u64 i = begin; i < end; i++)
		squares[i] = i * i;
	return 0;
}

static void sum_init(void *sum, void *arg)
{
	*(u64 *)sum = 0;
}

static int sum_body(u64 begin, u64 end, void *sum, void *arg)
{
	for (u64 i = begin; i < end; i++)
		*(u64 *)sum += squares[i];
	return 0;
}

static void sum_combine(void *left, void *right, void *arg)
{
	*(u64 *)left += *(u64 *)right;
}

static int __init loop_init(void)
{
	static const struct kws_reducer adder = { sizeof(u64), sum_init, sum_body, sum_combine };
	u64 sum;
	int err;

	err = kws_for(kws_system_pool, 0, ARRAY_SIZE(squares), 0, fill, NULL) ?:
	      kws_reduce(kws_system_pool, 0, ARRAY_SIZE(squares), 0, &adder, &sum, NULL);
	if (!err)
		pr_info("kws_loop: the squares add up to %llu\n", sum);
	return err;
}
module_init(loop_init);

static void __exit loop_exit(void)
{
}
module_exit(loop_exit);

MODULE_DESCRIPTION("A parallel loop and a reduction");
MODULE_LICENSE("GPL");
