// SPDX-License-Identifier: GPL-2.0
/*
 * The contract tests as KUnit suites. Their one source is in selftests/test_modules, which also
 * runs them on kernels without KUnit. Those without the tag "quiet" are skipped here: they provoke
 * warnings, or need a machine that contracts.sh sets up.
 */

#include <kunit/test.h>
#include <linux/module.h>

#include "../selftests/test_modules/contracts/contracts.h"

#define DEFINE_KUNIT_SUITE(id)	static struct kunit_suite id##_suite = { .name = "kws_" #id };
#define LIST_KUNIT_SUITE(id)	&id##_suite,

API_SUITES(DEFINE_KUNIT_SUITE)
WQ_SUITES(DEFINE_KUNIT_SUITE)
kunit_test_suites(API_SUITES(LIST_KUNIT_SUITE) WQ_SUITES(LIST_KUNIT_SUITE));

static struct kunit_suite *const suites[] = {
	API_SUITES(LIST_KUNIT_SUITE) WQ_SUITES(LIST_KUNIT_SUITE)
};

/* Every suite's cases, with an empty one after each suite. */
static struct kunit_case cases[1024];
static unsigned int nr_cases, nr_suites;

static void run_case(struct kunit *test)
{
	const struct contract *contract = container_of(test->name, struct contract, name[0]);

	if (!strstr(contract->tags, "quiet"))
		kunit_skip(test, "contracts.sh runs it, for the tag %s", contract->tags);
	if (strstr(contract->tags, "shell"))
		kunit_skip(test, "contracts.sh runs it, since it needs a shell");
	if (strstr(contract->tags, "module") && !__is_defined(MODULE))
		kunit_skip(test, "contracts.sh runs it, since the kernel serves built-in code");
	if (num_online_cpus() != 2 || !cpu_online(0) || !cpu_online(1))
		kunit_skip(test, "needs exactly 2 CPUs");
	KUNIT_EXPECT_TRUE(test, contract_run(contract));
}

static int __init add_suites(const struct contract *const *list)
{
	for (; *list; list++, nr_cases++) {
		suites[nr_suites++]->test_cases = &cases[nr_cases];
		for (const struct contract *contract = *list; contract->run; contract++) {
			if (nr_cases + ARRAY_SIZE(suites) >= ARRAY_SIZE(cases))
				return -ENOSPC;
			cases[nr_cases++] = (struct kunit_case){
				.run_case = run_case,
				.name = contract->name,
				.module_name = KBUILD_MODNAME,
			};
		}
	}
	return 0;
}

/* KUnit looks at the suites only after this. */
static int __init contracts_kunit_init(void)
{
	return add_suites(api_suites) ?: add_suites(wq_suites);
}
module_init(contracts_kunit_init);

static void __exit contracts_kunit_exit(void)
{
}
module_exit(contracts_kunit_exit);

MODULE_DESCRIPTION("The contract tests of kws, for KUnit");
MODULE_LICENSE("GPL");
