// SPDX-License-Identifier: GPL-2.0
/* Reading modules: their mark, their exports and their links. */

#include <linux/moduleparam.h>

#include "exports.h"
#include "owner.h"
#include "table.h"

LIST_HEAD(kws_wq_modules);

static int kws_wq_mark_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

/* <kws/workqueue.h> gives each converted module a hidden parameter with these operations. */
const struct kernel_param_ops kws_wq_mark = { .set = kws_wq_mark_set };
EXPORT_SYMBOL_GPL(kws_wq_mark);

/* That header can include none of the kernel's, and so has its own copy of this layout. */
static_assert(offsetof(struct kernel_param, ops) == 2 * sizeof(void *) &&
	      offsetof(struct kernel_param, perm) == 3 * sizeof(void *) &&
	      sizeof(struct kernel_param) == 5 * sizeof(void *));

#ifdef CONFIG_MODULE_UNLOAD

/* struct module_use, which newer kernels keep to themselves. */
struct kws_wq_link {
	struct list_head source_list, target_list;
	struct module *source, *target;
};

/* The kernel makes a module's links before announcing it, and frees them after its end. */
#define kws_wq_for_each_link(link, module) \
	list_for_each_entry(link, &(module)->target_list, target_list)

/* The converted module that @link of @module leads to, or NULL. */
static struct kws_wq_module *kws_wq_follow(const struct kws_wq_link *link,
					   const struct module *module)
{
	struct kws_wq_module *target = kws_wq_module_of(link->target);

	WARN_ONCE(link->source != module, "kws_wq: cannot read the links between modules\n");
	return target && target->converted ? target : NULL;
}

#else

struct kws_wq_link;
#define kws_wq_for_each_link(link, ...)	for ((link) = NULL; (link); )
#define kws_wq_follow(...)			NULL

#endif /* CONFIG_MODULE_UNLOAD */

struct kws_wq_module *kws_wq_module_of(const struct module *module)
{
	struct kws_wq_module *record;

	lockdep_assert_held(&kws_wq_table_lock);
	list_for_each_entry(record, &kws_wq_modules, node)
		if (record->module == module)
			return record;
	return NULL;
}

/* The converted module whose code or data is at @address, or NULL. */
struct kws_wq_module *kws_wq_module_at(unsigned long address)
{
	struct kws_wq_module *record;

	lockdep_assert_held(&kws_wq_table_lock);
	list_for_each_entry(record, &kws_wq_modules, node)
		if (record->converted && within_module(address, record->module))
			return record;
	return NULL;
}

/* One of the converted modules that @module links to, or NULL. */
struct kws_wq_module *kws_wq_converted_target(const struct module *module)
{
	struct kws_wq_module *target = NULL;
	struct kws_wq_link *link;

	kws_wq_for_each_link(link, module)
		target = target ?: kws_wq_follow(link, module);
	return target;
}

/* Fills in a zeroed record. Returns false if the module needs none. */
bool kws_wq_module_describe(struct kws_wq_module *record, struct module *module)
{
	record->module = module;
#ifdef CONFIG_MODULES
	for (unsigned int i = 0; i < module->num_kp; i++)
		record->converted |= module->kp[i].ops == &kws_wq_mark;
	record->exports = kws_module_exports(module);
#endif
	return record->converted || kws_wq_converted_target(module);
}

static struct kws_wq_module *kws_wq_family_of(struct kws_wq_module *record)
{
	while (record->family != record)
		record = record->family;
	return record;
}

/* Call after a module has come or gone, or has got @on_kws. */
void kws_wq_find_families(void)
{
	struct kws_wq_module *record, *other;
	struct kws_wq_link *link;

	list_for_each_entry(record, &kws_wq_modules, node) {
		record->family = record;
		record->exposed = false;
	}
	list_for_each_entry(record, &kws_wq_modules, node) {
		kws_wq_for_each_link(link, record->module) {
			other = kws_wq_follow(link, record->module);
			if (other)
				kws_wq_family_of(record)->family = kws_wq_family_of(other);
		}
	}
	list_for_each_entry(record, &kws_wq_modules, node)
		record->family = kws_wq_family_of(record);

	list_for_each_entry(record, &kws_wq_modules, node) {
		list_for_each_entry(other, &kws_wq_modules, node) {
			if (other->family != record->family)
				continue;
			record->exposed |= !other->converted;
			if (other->on_kws && record->converted)
				WRITE_ONCE(record->on_kws, true);
		}
	}
}
