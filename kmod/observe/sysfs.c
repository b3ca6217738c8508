// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/kws/<pool>: a pool's attributes, for the administrator to change. */

#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "../sched/pool.h"
#include "observe.h"

struct kws_directory {
	struct kobject kobj;
	struct kws_pool *pool;		/* constant; it outlives the files */
	/* kws_directories_lock: with this name, all suffixes from ~2 to ~@taken are in use. */
	unsigned int taken;
	char name[KWS_POOL_NAME_MAX + 12];
};

struct kws_file {
	struct attribute attr;
	int (*show)(const struct kws_pool *pool, const struct kws_pool_attrs *attrs, char *text);
	int (*parse)(const char *text, struct kws_pool_attrs *attrs, struct cpumask *cpus);
};

static struct kobject *kws_sysfs_dir;
static DEFINE_MUTEX(kws_directories_lock);
/* Directories that are not yet released, which CONFIG_DEBUG_KOBJECT_RELEASE delays. */
static atomic_t kws_nr_directories;

static int kws_name_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs, char *text)
{
	return sysfs_emit(text, "%s\n", pool->name);
}

static int kws_cpus_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs, char *text)
{
	return sysfs_emit(text, "%*pbl\n", cpumask_pr_args(attrs->cpus));
}

static int kws_cpus_parse(const char *text, struct kws_pool_attrs *attrs, struct cpumask *cpus)
{
	attrs->cpus = cpus;
	return cpulist_parse(text, cpus);
}

static int kws_cpumask_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs,
			    char *text)
{
	return sysfs_emit(text, "%*pb\n", cpumask_pr_args(attrs->cpus));
}

static int kws_cpumask_parse(const char *text, struct kws_pool_attrs *attrs, struct cpumask *cpus)
{
	attrs->cpus = cpus;
	return cpumask_parse(text, cpus);
}

static int kws_nice_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs, char *text)
{
	return sysfs_emit(text, "%d\n", attrs->nice);
}

static int kws_nice_parse(const char *text, struct kws_pool_attrs *attrs, struct cpumask *cpus)
{
	return kstrtoint(text, 10, &attrs->nice);
}

static int kws_max_workers_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs,
				char *text)
{
	return sysfs_emit(text, "%u\n", attrs->max_workers);
}

static int kws_max_workers_parse(const char *text, struct kws_pool_attrs *attrs,
				 struct cpumask *cpus)
{
	return kstrtouint(text, 10, &attrs->max_workers) ?: attrs->max_workers ? 0 : -EINVAL;
}

static int kws_victims_show(const struct kws_pool *pool, const struct kws_pool_attrs *attrs,
			    char *text)
{
	return sysfs_emit(text, "%s\n", attrs->flags & KWS_POOL_STEAL_RANDOM ? "random" : "local");
}

static int kws_victims_parse(const char *text, struct kws_pool_attrs *attrs, struct cpumask *cpus)
{
	attrs->flags &= ~(KWS_POOL_STEAL_RANDOM | KWS_POOL_STEAL_LOCAL);
	if (sysfs_streq(text, "random"))
		attrs->flags |= KWS_POOL_STEAL_RANDOM;
	else if (!sysfs_streq(text, "local"))
		return -EINVAL;
	return 0;
}

#define KWS_FILE(file, mode, parse)	\
	static struct kws_file kws_##file##_file = { { #file, mode }, kws_##file##_show, parse }

KWS_FILE(name, 0444, NULL);
KWS_FILE(cpus, 0644, kws_cpus_parse);
KWS_FILE(cpumask, 0644, kws_cpumask_parse);
KWS_FILE(nice, 0644, kws_nice_parse);
KWS_FILE(max_workers, 0644, kws_max_workers_parse);
KWS_FILE(victims, 0644, kws_victims_parse);

static struct attribute *kws_directory_attrs[] = {
	&kws_name_file.attr, &kws_cpus_file.attr, &kws_cpumask_file.attr, &kws_nice_file.attr,
	&kws_max_workers_file.attr, &kws_victims_file.attr, NULL
};
ATTRIBUTE_GROUPS(kws_directory);

/* Reads into @out, or writes @in. */
static ssize_t kws_file_use(struct kobject *kobj, struct attribute *attr, char *out, const char *in)
{
	struct kws_pool *pool = container_of(kobj, struct kws_directory, kobj)->pool;
	const struct kws_file *file = container_of(attr, struct kws_file, attr);
	struct kws_pool_attrs attrs;
	cpumask_var_t cpus;
	int result;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	mutex_lock(&pool->change_lock);
	mutex_lock(&pool->mutex);
	cpumask_copy(cpus, &pool->wanted);
	attrs = (struct kws_pool_attrs){ cpus, pool->flags, pool->max_workers, pool->nice };
	/* A write to another file must not turn the default CPUs into named ones. */
	if (in && pool->follows)
		attrs.cpus = NULL;
	mutex_unlock(&pool->mutex);
	if (out)
		result = file->show(pool, &attrs, out);
	else if (file->parse)
		result = file->parse(in, &attrs, cpus) ?: kws_pool_change(pool, &attrs);
	else
		result = -EPERM;
	mutex_unlock(&pool->change_lock);
	free_cpumask_var(cpus);
	return result;
}

static ssize_t kws_file_show(struct kobject *kobj, struct attribute *attr, char *text)
{
	return kws_file_use(kobj, attr, text, NULL);
}

static ssize_t kws_file_store(struct kobject *kobj, struct attribute *attr, const char *text,
			      size_t len)
{
	return kws_file_use(kobj, attr, NULL, text) ?: len;
}

static void kws_directory_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct kws_directory, kobj));
	if (atomic_dec_and_test(&kws_nr_directories))
		wake_up_var(&kws_nr_directories);
}

static const struct sysfs_ops kws_file_ops = { .show = kws_file_show, .store = kws_file_store };

static const struct kobj_type kws_directory_type = {
	.release = kws_directory_release,
	.sysfs_ops = &kws_file_ops,
	.default_groups = kws_directory_groups,
};

/* Under kws_directories_lock. Nothing else is in kws_sysfs_dir. */
static struct kws_directory *kws_directory_find(const char *name)
{
	struct kernfs_node *node = sysfs_get_dirent(kws_sysfs_dir->sd, name);
	struct kobject *kobj = node ? node->priv : NULL;

	sysfs_put(node);
	return kobj ? container_of(kobj, struct kws_directory, kobj) : NULL;
}

static bool kws_name_usable(const char *name)
{
	return !kws_directory_find(name) && strcmp(name, ".") && strcmp(name, "..");
}

/* Pools may share a name, so later ones get the first free of ~2, ~3 and so on. */
static int kws_directory_add(struct kws_pool *pool)
{
	struct kws_directory *first, *directory = kzalloc(sizeof(*directory), GFP_KERNEL);
	size_t len = strlen(pool->name);
	unsigned int number;
	int err;

	if (!directory)
		return -ENOMEM;
	atomic_inc(&kws_nr_directories);
	directory->pool = pool;
	directory->taken = 1;
	memcpy(directory->name, pool->name, len);
	strreplace(directory->name, '/', '!');
	first = kws_directory_find(directory->name);
	number = first ? first->taken : 1;
	while (!kws_name_usable(directory->name))
		snprintf(directory->name + len, sizeof(directory->name) - len, "~%u", ++number);

	err = kobject_init_and_add(&directory->kobj, &kws_directory_type, kws_sysfs_dir, "%s",
				   directory->name);
	if (err) {
		kobject_put(&directory->kobj);
		return err;
	}
	if (first)
		first->taken = number;
	pool->directory = directory;
	return 0;
}

static void kws_directory_remove(struct kws_directory *directory)
{
	char *suffix = strrchr(directory->name, '~');
	unsigned int number;

	/* Waits for reads and writes. */
	kobject_del(&directory->kobj);
	if (suffix && !kstrtouint(suffix + 1, 10, &number) && number > 1) {
		struct kws_directory *first;

		*suffix = '\0';
		first = kws_directory_find(directory->name);
		if (first)
			first->taken = min(first->taken, number - 1);
	}
	kobject_put(&directory->kobj);
}

static int kws_pool_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct kws_pool *pool = data;
	int err = 0;

	mutex_lock(&kws_directories_lock);
	if (event == KWS_POOL_MADE)
		err = kws_directory_add(pool);
	else if (pool->directory)
		kws_directory_remove(pool->directory);
	mutex_unlock(&kws_directories_lock);
	return notifier_from_errno(err);
}

static struct notifier_block kws_pool_watcher = { .notifier_call = kws_pool_event };

int kws_sysfs_init(void)
{
	if (!IS_ENABLED(CONFIG_SYSFS))
		return 0;
	kws_sysfs_dir = kobject_create_and_add("kws", kernel_kobj);
	if (!kws_sysfs_dir)
		return -ENOMEM;
	return blocking_notifier_chain_register(&kws_pool_events, &kws_pool_watcher);
}

void kws_sysfs_exit(void)
{
	blocking_notifier_chain_unregister(&kws_pool_events, &kws_pool_watcher);
	wait_var_event(&kws_nr_directories, !atomic_read(&kws_nr_directories));
	kobject_del(kws_sysfs_dir);
	kobject_put(kws_sysfs_dir);
}
