/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_FAMINE_H
#define KWS_FAMINE_H

#include <linux/sched/signal.h>

/*
 * With failslab's task filter, lets the allocations of kws's threads and of kthreadd fail. Any thread
 * that kthreadd makes meanwhile inherits that, a kworker too, so the end applies to every thread.
 */
static inline void starve(bool on)
{
#ifdef CONFIG_FAULT_INJECTION
	struct task_struct *task;

	rcu_read_lock();
	for_each_process(task)
		if (!on || strstarts(task->comm, "kws/") || !strcmp(task->comm, "kthreadd"))
			WRITE_ONCE(task->make_it_fail, on);
	rcu_read_unlock();
#endif
}

#endif /* KWS_FAMINE_H */
