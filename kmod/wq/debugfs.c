// SPDX-License-Identifier: GPL-2.0
/* <debugfs>/kws_wq/queues: a line for each queue of converted code. See docs/operating.md. */

#include <linux/debugfs.h>
#include <linux/moduleparam.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "queue.h"
#include "table.h"

/* A name with every byte escaped, and the other columns. */
#define KWS_WQ_LINE_BYTES	(4 * sizeof_field(struct kws_wq_queue, name) + 160)

static bool log_queues;
module_param(log_queues, bool, 0644);
MODULE_PARM_DESC(log_queues, "Log a queue's last line when it is destroyed");

static struct dentry *kws_wq_directory;

static void kws_wq_describe(struct kws_wq_queue *queue, char *line)
{
	unsigned long run = 0, in_flight = 0, writes = READ_ONCE(queue->gate.writes);
	unsigned int runners = READ_ONCE(queue->gate.permits), max_active = 0;
	int cpu, length;

	/* An empty name is shown as its NUL. */
	length = string_escape_mem(queue->name, strlen(queue->name) ?: 1, line, KWS_WQ_LINE_BYTES,
				   ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
	if (kws_wq_served(queue)) {
		max_active = kws_wq_max_active(queue);
		for_each_possible_cpu(cpu) {
			struct kws_wq_tray *tray = per_cpu_ptr(queue->trays, cpu);

			run += READ_ONCE(tray->started);
			runners += READ_ONCE(tray->own_gate.permits);
			in_flight += READ_ONCE(tray->intake.count);
			for (int color = 0; color < KWS_WQ_COLORS; color++)
				in_flight += READ_ONCE(tray->in_flight[color]);
		}
	}
	snprintf(line + length, KWS_WQ_LINE_BYTES - length, " %s %lu %lu %u %u %lu %lu %s",
		 kws_wq_served(queue) ? "kws" : "kernel", run, in_flight, runners, max_active,
		 READ_ONCE(queue->rescues), writes, queue->note);
}

/* The queue is being destroyed. */
void kws_wq_log(struct kws_wq_queue *queue)
{
	char line[KWS_WQ_LINE_BYTES];

	if (!READ_ONCE(log_queues))
		return;
	kws_wq_describe(queue, line);
	pr_info("kws_wq: destroyed: %s\n", line);
}

static int kws_wq_queues_show(struct seq_file *file, void *unused)
{
	char line[KWS_WQ_LINE_BYTES];
	struct kws_wq_queue *queue;
	unsigned long id;

	seq_puts(file, "name server run in_flight runners max_active rescues shared_writes note\n");
	mutex_lock(&kws_wq_table_lock);
	xa_for_each(&kws_wq_by_id, id, queue) {
		kws_wq_describe(queue, line);
		seq_printf(file, "%s\n", line);
	}
	mutex_unlock(&kws_wq_table_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(kws_wq_queues);

void __init kws_wq_debugfs_init(void)
{
	kws_wq_directory = debugfs_create_dir("kws_wq", NULL);
	debugfs_create_file("queues", 0444, kws_wq_directory, NULL, &kws_wq_queues_fops);
}

void kws_wq_debugfs_exit(void)
{
	debugfs_remove(kws_wq_directory);
}
