/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which modules are converted, and what links to them. A family is a set of modules that link to
 * each other, directly or not, through the exports of converted ones.
 */
#ifndef KWS_WQ_OWNER_H
#define KWS_WQ_OWNER_H

#include <linux/module.h>

#include "wq.h"

/* A converted module, or an unconverted one that links to one. */
struct kws_wq_module {
	struct list_head node;		/* M, and RCU */
	struct module *module;		/* I */
	bool converted;			/* I */
	bool exports;			/* I */
	bool on_kws;			/* M+ converted, and its family has had a movable queue */
	bool exposed;			/* M  its family has an unconverted module */
	struct kws_wq_module *family;	/* M  the member that stands for the family */
};

extern struct list_head kws_wq_modules;	/* M, and RCU */

/* All of these are called under kws_wq_table_lock. */
struct kws_wq_module *kws_wq_module_at(unsigned long address);
struct kws_wq_module *kws_wq_module_of(const struct module *module);
struct kws_wq_module *kws_wq_converted_target(const struct module *module);
bool kws_wq_module_describe(struct kws_wq_module *record, struct module *module);
void kws_wq_find_families(void);

/*
 * Whether the item may go to kws. If not, it never has, and calls on it are the kernel's alone and
 * take no lock of ours. An item whose function is not in converted code is among those, since that
 * code may cancel it at any time. Any context.
 */
static inline bool kws_wq_may_have(const struct work_struct *work)
{
	struct kws_wq_module *record;
	bool found = false;

	rcu_read_lock_sched();
	list_for_each_entry_rcu(record, &kws_wq_modules, node, rcu_read_lock_sched_held()) {
		found = READ_ONCE(record->on_kws) &&
			within_module_core((unsigned long)work->func, record->module);
		if (found)
			break;
	}
	rcu_read_unlock_sched();
	return found;
}

#endif /* KWS_WQ_OWNER_H */
