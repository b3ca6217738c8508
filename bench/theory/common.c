// SPDX-License-Identifier: GPL-2.0
/* What the measurements share. */

#include <linux/printk.h>

#include "theory.h"

void report(const char *claim, const char *series, u64 value)
{
	pr_info("kws_theory|%s|%s|%llu\n", claim, series, value);
}

struct kws_pool *theory_pool(unsigned int cpus, unsigned int flags)
{
	static struct cpumask mask;

	cpumask_clear(&mask);
	while (cpus--)
		cpumask_set_cpu(cpus, &mask);
	return kws_pool_create("theory", &(struct kws_pool_attrs){ &mask, flags, 1 });
}

void compute(unsigned int units)
{
	unsigned long x = units;

	for (units *= 256; units; units--) {
		x = x * 33 + units;
		OPTIMIZER_HIDE_VAR(x);
	}
	barrier_data(&x);
}
