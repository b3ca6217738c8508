// SPDX-License-Identifier: GPL-2.0
/*
 * Reading what the administrator has set for workqueues. The kernel shows that only in sysfs, which
 * need not be mounted, so this calls the files' show functions.
 */

#include <kws/internal.h>
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/export.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

/* Gives up the reference to @directory, which may be NULL, and returns one to its entry. */
static struct kernfs_node *kws_descend(struct kernfs_node *directory, const char *name)
{
	struct kernfs_node *entry = directory ? sysfs_get_dirent(directory, name) : NULL;

	sysfs_put(directory);
	return entry;
}

/*
 * Returns the text of /sys/devices/virtual/workqueue/@queue/@file for kfree(), or with a NULL
 * @queue that of the machine's @file. The caller keeps that queue from being destroyed. Fails with
 * -ENOENT or -ENOMEM. Sleeps.
 */
char *kws_workqueue_setting(const char *queue, const char *file)
{
	/* Any device leads to /sys/devices. */
	struct device *cpu = get_cpu_device(cpumask_first(cpu_online_mask));
	struct kernfs_node *directory, *entry;
	struct device_attribute *attribute;
	char *page, *text = NULL;
	ssize_t length;

	if (!IS_ENABLED(CONFIG_SYSFS) || !cpu)
		return ERR_PTR(-ENOENT);
	directory = kws_descend(sysfs_get_dirent(cpu->kobj.kset->kobj.sd, "virtual"), "workqueue");
	if (queue)
		directory = kws_descend(directory, queue);
	entry = directory ? sysfs_get_dirent(directory, file) : NULL;
	if (!entry) {
		sysfs_put(directory);
		return ERR_PTR(-ENOENT);
	}

	attribute = container_of((struct attribute *)entry->priv, struct device_attribute, attr);
	/* sysfs_emit() wants a whole page. */
	page = (char *)__get_free_page(GFP_KERNEL | __GFP_NOWARN);
	length = page ? attribute->show(kobj_to_dev(directory->priv), attribute, page) : 0;
	if (length > 0)
		text = kmemdup_nul(page, length, GFP_KERNEL | __GFP_NOWARN);
	free_page((unsigned long)page);
	sysfs_put(entry);
	sysfs_put(directory);
	return text ?: ERR_PTR(-ENOMEM);
}
EXPORT_SYMBOL_GPL(kws_workqueue_setting);
