// SPDX-License-Identifier: GPL-2.0
/* <debugfs>/kws_contracts lists the tests with their tags. Writing a test's name there runs it. */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "contracts.h"

const struct contract *const api_suites[] = { API_SUITES(LIST_SUITE) NULL };
EXPORT_SYMBOL_GPL(api_suites);

/* Of another module, which is not loaded or unloaded during a test. */
static const struct contract *const *more_suites;

static unsigned int seed = 1;
module_param(seed, uint, 0);
MODULE_PARM_DESC(seed, "For the randomized tests");

struct block {
	struct llist_node node;
	char data[] ____cacheline_aligned;
};

static struct dentry *control;

/* The test in progress. */
static atomic_t failures;
static LLIST_HEAD(blocks);
static struct kws_pool *pools[8];
static unsigned int nr_pools;

bool check_equal(long got, long wanted, const char *text, const char *file, int line)
{
	if (got != wanted && atomic_inc_return(&failures) <= 10)
		pr_err("kws_contracts: %s:%d: %s is %ld, not %ld\n", kbasename(file), line, text,
		       got, wanted);
	return got == wanted;
}
EXPORT_SYMBOL_GPL(check_equal);

struct kws_pool *test_pool_with(const struct kws_pool_attrs *attrs)
{
	struct kws_pool *pool = kws_pool_create("test", attrs);

	if (!CHECK_EQ(PTR_ERR_OR_ZERO(pool), 0) || !CHECK(nr_pools < ARRAY_SIZE(pools)))
		return kws_system_pool;
	pools[nr_pools++] = pool;
	return pool;
}

void *test_alloc(size_t size)
{
	struct block *block = __vmalloc(struct_size(block, data, size),
					GFP_KERNEL | __GFP_ZERO | __GFP_NOFAIL);

	llist_add(&block->node, &blocks);
	return block->data;
}
EXPORT_SYMBOL_GPL(test_alloc);

void test_random(struct rnd_state *random, unsigned int stream)
{
	prandom_seed_state(random, seed + stream * 0x9e3779b9U);
}
EXPORT_SYMBOL_GPL(test_random);

void test_set_suites(const struct contract *const *list)
{
	more_suites = list;
}
EXPORT_SYMBOL_GPL(test_set_suites);

#define for_each_contract(contract)								\
	for (const struct contract *const *suite = more_suites ?: api_suites; *suite; suite++) \
		for ((contract) = *suite; (contract)->run; (contract)++)

bool contract_run(const struct contract *contract)
{
	struct block *block, *next;

	atomic_set(&failures, 0);
	contract->run();
	while (nr_pools)
		kws_pool_destroy(pools[--nr_pools]);
	llist_for_each_entry_safe(block, next, llist_del_all(&blocks), node)
		vfree(block);
	return !atomic_read(&failures);
}
EXPORT_SYMBOL_GPL(contract_run);

static ssize_t control_write(struct file *file, const char __user *text, size_t len, loff_t *pos)
{
	const struct contract *contract;
	char name[sizeof(contract->name)] = {};

	if (len >= sizeof(name) || copy_from_user(name, text, len))
		return -EINVAL;
	for_each_contract(contract)
		if (sysfs_streq(name, contract->name))
			return contract_run(contract) ? len : -EIO;
	return -ENOENT;
}

static int control_show(struct seq_file *file, void *unused)
{
	const struct contract *contract;

	for_each_contract(contract)
		seq_printf(file, "%s %s\n", contract->name, contract->tags);
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.read = seq_read,
	.write = control_write,
	.release = single_release,
};

static int __init contracts_init(void)
{
	control = debugfs_create_file("kws_contracts", 0600, NULL, NULL, &control_fops);
	return 0;
}
module_init(contracts_init);

static void __exit contracts_exit(void)
{
	debugfs_remove(control);
}
module_exit(contracts_exit);

MODULE_DESCRIPTION("Tests of the contracts of kws");
MODULE_LICENSE("GPL");
