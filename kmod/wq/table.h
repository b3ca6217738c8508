/* SPDX-License-Identifier: GPL-2.0 */
/* Finding kws's side of a workqueue. */
#ifndef KWS_WQ_TABLE_H
#define KWS_WQ_TABLE_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "wq.h"

/*
 * Never allocate under this lock: a callback that memory reclaim depends on may be waiting for it.
 */
extern struct mutex kws_wq_table_lock;
extern DECLARE_HASHTABLE(kws_wq_by_real, 10);	/* kws_wq_table_lock, and RCU */
extern struct xarray kws_wq_by_id;		/* likewise; reserving an id needs no mutex */

int kws_wq_table_reserve(struct kws_wq_queue *queue);
void kws_wq_table_add(struct kws_wq_queue *queue);
void kws_wq_table_remove(struct kws_wq_queue *queue);
struct kws_wq_queue *kws_wq_find(const struct workqueue_struct *wq);
struct kws_wq_tray *kws_wq_tray_by_id(unsigned int id);

/* With interrupts or preemption off. NULL if unconverted code made @wq. */
static __always_inline struct kws_wq_queue *__kws_wq_find(const struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue;

	hash_for_each_possible_rcu(kws_wq_by_real, queue, node, (unsigned long)wq,
				   rcu_read_lock_any_held())
		if (likely(queue->real == wq))
			return queue;
	return NULL;
}

static __always_inline bool kws_wq_served(const struct kws_wq_queue *queue)
{
	return queue && queue->trays;
}

#endif /* KWS_WQ_TABLE_H */
