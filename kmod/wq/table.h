/* SPDX-License-Identifier: GPL-2.0 */
/* Finding kws's side of a workqueue. */
#ifndef KWS_WQ_TABLE_H
#define KWS_WQ_TABLE_H

#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

#include "wq.h"

/*
 * Also held to change a queue's server. Never allocate under this lock, or wait for a callback: one
 * that memory reclaim depends on may be waiting for it.
 */
extern struct mutex kws_wq_table_lock;
extern DECLARE_HASHTABLE(kws_wq_by_real, 10);	/* kws_wq_table_lock, and RCU */
extern struct xarray kws_wq_by_id;		/* likewise; reserving an id needs no mutex */
/* Unbound, and without WQ_MEM_RECLAIM. Constant once the module has loaded. */
extern struct workqueue_struct *kws_wq_chores;

int kws_wq_table_reserve(struct kws_wq_queue *queue);
void kws_wq_table_add(struct kws_wq_queue *queue);
void kws_wq_table_remove(struct kws_wq_queue *queue);
struct kws_wq_queue *kws_wq_find(const struct workqueue_struct *wq);
struct kws_wq_queue *kws_wq_take_entry(const struct workqueue_struct *wq);
struct kws_wq_tray *kws_wq_tray_by_id(unsigned int id);

/* Under RCU, or with interrupts off. NULL if unconverted code made @wq. */
static __always_inline struct kws_wq_queue *kws_wq_entry(const struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue;

	hash_for_each_possible_rcu(kws_wq_by_real, queue, node, (unsigned long)wq,
				   rcu_read_lock_any_held())
		if (likely(queue->real == wq))
			return queue;
	return NULL;
}

/* Whether kws serves the queue, or may do so later. If not, calls are only passed on. */
static __always_inline bool kws_wq_movable(const struct kws_wq_queue *queue)
{
	return queue && queue->trays && !READ_ONCE(queue->abandoned);
}

/* Any context, while the queue has an item or a runner. */
static inline void kws_wq_call_keeper(struct kws_wq_queue *queue)
{
	mod_delayed_work(kws_wq_chores, &queue->keeper, 0);
}

/* The kernel sends no notice of a write to a queue's files, so a queue that is in use looks. */
static inline void kws_wq_note_use(struct kws_wq_queue *queue)
{
	if ((queue->flags & WQ_SYSFS) && unlikely(!READ_ONCE(queue->used))) {
		WRITE_ONCE(queue->used, true);
		queue_delayed_work(kws_wq_chores, &queue->keeper, 0);
	}
}

#endif /* KWS_WQ_TABLE_H */
