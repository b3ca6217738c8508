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
	unsigned long run = 0, in_flight = 0, overflows = 0;
	unsigned int runners = 0, max_active = 0;
	struct kws_wq_tray *tray;
	int cpu, length;

	/* An empty name is shown as its NUL. */
	length = string_escape_mem(queue->name, strlen(queue->name) ?: 1, line, KWS_WQ_LINE_BYTES,
				   ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
	if (queue->trays) {
		max_active = kws_wq_max_active(queue);
		kws_wq_for_each_tray(tray, cpu, queue) {
			run += READ_ONCE(tray->started);
			in_flight += READ_ONCE(tray->load);
			runners += READ_ONCE(tray->nr_runners);
			overflows += READ_ONCE(tray->overflows);
		}
	}
	snprintf(line + length, KWS_WQ_LINE_BYTES - length, " %s %lu %lu %u %u %lu %lu %s",
		 queue->reasons ? "kernel" : "kws", run, in_flight, runners, max_active, overflows,
		 READ_ONCE(queue->gate.writes), kws_wq_note(queue));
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
