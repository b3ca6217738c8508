// SPDX-License-Identifier: GPL-2.0
/* <debugfs>/kws/stats: a line of counters for each CPU of each pool. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "../sched/pool.h"
#include "observe.h"

static struct dentry *kws_debugfs_dir;

static int kws_stats_show(struct seq_file *file, void *unused)
{
	struct kws_stats stats;
	struct kws_pool *pool;
	struct kws_crew *crew;
	unsigned int i;

	seq_puts(file, "pool cpu workers run steals failed_steals wakes growths");
	seq_puts(file, " remote_steals shared_writes\n");
	mutex_lock(&kws_pools_lock);
	list_for_each_entry(pool, &kws_pools, node) {
		kws_for_each_crew(crew, i, pool) {
			kws_pool_stats(pool, crew->cpu, &stats);
			seq_escape_str(file, pool->name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND,
				       " \\");
			seq_printf(file, " %d %u %lu %lu %lu %lu %lu %lu %lu\n", crew->cpu,
				   READ_ONCE(crew->nr_workers), stats.run, stats.steals,
				   stats.failed_steals, stats.wakes, stats.growths,
				   stats.remote_steals, stats.shared_writes);
		}
	}
	mutex_unlock(&kws_pools_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(kws_stats);

void kws_debugfs_init(void)
{
	kws_debugfs_dir = debugfs_create_dir("kws", NULL);
	debugfs_create_file("stats", 0400, kws_debugfs_dir, NULL, &kws_stats_fops);
}

void kws_debugfs_exit(void)
{
	debugfs_remove(kws_debugfs_dir);
}
