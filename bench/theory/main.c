// SPDX-License-Identifier: GPL-2.0
/* Measures the claims of the theory when it is loaded, and logs a line for each sample. */

#include <linux/module.h>

#include "theory.h"

static char *part = "";
module_param(part, charp, 0);
MODULE_PARM_DESC(part, "times (on 2 CPUs), counts, or numa");

static int measure_counts(void)
{
	struct kws_pool *pool = theory_pool(num_online_cpus(), KWS_POOL_STEAL_RANDOM);
	int err = PTR_ERR_OR_ZERO(pool);

	for (int round = 0; !err && round < 3; round++)
		err = measure_steals(pool) ?: measure_space(pool) ?: measure_migration(pool) ?:
		      measure_depth_first(pool);
	kws_pool_destroy(pool);
	return err;
}

static int __init theory_init(void)
{
	if (!strcmp(part, "times"))
		return measure_speedup() ?: measure_sharing() ?: measure_policy_times();
	if (!strcmp(part, "counts"))
		return measure_counts();
	return strcmp(part, "numa") ? -EINVAL : measure_remote_steals();
}
module_init(theory_init);

MODULE_DESCRIPTION("The theory of work stealing, measured on kws");
MODULE_LICENSE("GPL");
