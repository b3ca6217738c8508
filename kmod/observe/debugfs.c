// SPDX-License-Identifier: GPL-2.0
/* <debugfs>/kws: in stats a line for each CPU of each pool, and in workers one for each worker. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "../api/pool.h"
#include "../sched/pool.h"
#include "observe.h"

static struct dentry *kws_debugfs_dir;

/* Calls @show for every crew, whose workers cannot come or go meanwhile. */
static int kws_show_crews(struct seq_file *file,
			  void (*show)(struct seq_file *file, struct kws_crew *crew))
{
	struct kws_pool *pool;
	struct kws_crew *crew;
	unsigned int i;

	mutex_lock(&kws_pools_lock);
	list_for_each_entry(pool, &kws_pools, node) {
		mutex_lock(&pool->mutex);
		kws_for_each_crew(crew, i, pool)
			show(file, crew);
		mutex_unlock(&pool->mutex);
	}
	mutex_unlock(&kws_pools_lock);
	return 0;
}

static void kws_show_place(struct seq_file *file, const struct kws_crew *crew)
{
	seq_escape_str(file, crew->pool->name, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
	seq_printf(file, " %d", crew->cpu);
}

static long kws_depth(const struct kws_worker *worker)
{
	return max(kws_deque_size(&worker->deque), 0L);
}

static void kws_show_counters(struct seq_file *file, struct kws_crew *crew)
{
	struct kws_stats stats = {};
	struct kws_worker *worker;
	u64 runtime = crew->past_runtime;
	long queued = 0;

	kws_crew_stats(crew, &stats);
	list_for_each_entry(worker, &crew->workers, node) {
		queued += kws_depth(worker);
		runtime += kws_runtime(worker->task);
	}
	kws_show_place(file, crew);
	seq_printf(file, " %u %lu %lu %lu %lu %lu %lu %lu %ld %lu %llu\n",
		   READ_ONCE(crew->nr_workers), stats.run, stats.steals, stats.failed_steals,
		   stats.wakes, stats.growths, stats.remote_steals,
		   kws_shared_writes(crew->pool, crew->cpu), queued, kws_inbox_size(&crew->inbox),
		   runtime);
}

static int kws_stats_show(struct seq_file *file, void *unused)
{
	seq_puts(file, "pool cpu workers run steals failed_steals wakes growths");
	seq_puts(file, " remote_steals shared_writes in_deques in_inbox runtime_ns\n");
	return kws_show_crews(file, kws_show_counters);
}
DEFINE_SHOW_ATTRIBUTE(kws_stats);

static void kws_show_workers(struct seq_file *file, struct kws_crew *crew)
{
	struct kws_worker *worker;

	list_for_each_entry(worker, &crew->workers, node) {
		unsigned long started_at = READ_ONCE(worker->started_at);
		const char *state = READ_ONCE(worker->waiting) ? "waiting" :
				    task_is_running(worker->task) ? "running" : "blocked";

		kws_show_place(file, crew);
		seq_printf(file, " %d %ld", worker->task->pid, kws_depth(worker));
		if (READ_ONCE(worker->working))
			seq_printf(file, " %s %u %ps\n", state,
				   jiffies_to_msecs(jiffies - started_at),
				   READ_ONCE(worker->callback));
		else
			seq_puts(file, " idle - -\n");
	}
}

static int kws_workers_show(struct seq_file *file, void *unused)
{
	seq_puts(file, "pool cpu pid in_deque state ms function\n");
	return kws_show_crews(file, kws_show_workers);
}
DEFINE_SHOW_ATTRIBUTE(kws_workers);

void kws_debugfs_init(void)
{
	kws_debugfs_dir = debugfs_create_dir("kws", NULL);
	debugfs_create_file("stats", 0400, kws_debugfs_dir, NULL, &kws_stats_fops);
	debugfs_create_file("workers", 0400, kws_debugfs_dir, NULL, &kws_workers_fops);
}

void kws_debugfs_exit(void)
{
	debugfs_remove(kws_debugfs_dir);
}
