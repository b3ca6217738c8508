// SPDX-License-Identifier: GPL-2.0
/* The queues of converted code, by the kernel's handle and by number. */

#include "data.h"
#include "table.h"

DEFINE_MUTEX(kws_wq_table_lock);
DEFINE_HASHTABLE(kws_wq_by_real, 10);
DEFINE_XARRAY_ALLOC(kws_wq_by_id);
struct workqueue_struct *kws_wq_chores;

/* Gives the queue its id, which leaves room in work->data for the ids of its trays. */
int kws_wq_table_reserve(struct kws_wq_queue *queue)
{
	u32 ids = min_t(unsigned long, KWS_WQ_TRAY_IDS, INT_MAX) / nr_cpu_ids;

	return xa_alloc(&kws_wq_by_id, &queue->id, NULL, XA_LIMIT(0, ids - 1), GFP_KERNEL);
}

void kws_wq_table_add(struct kws_wq_queue *queue)
{
	lockdep_assert_held(&kws_wq_table_lock);
	/* The entry is reserved, so this needs no memory. */
	xa_store(&kws_wq_by_id, queue->id, queue, GFP_NOWAIT);
	hash_add_rcu(kws_wq_by_real, &queue->node, (unsigned long)queue->real);
}

/* Also for a queue that was only reserved. */
void kws_wq_table_remove(struct kws_wq_queue *queue)
{
	lockdep_assert_held(&kws_wq_table_lock);
	hash_del_rcu(&queue->node);
	xa_erase(&kws_wq_by_id, queue->id);
}

/* Takes the entry for @wq out of the table and returns it, if there is one. Sleeps. */
struct kws_wq_queue *kws_wq_take_entry(const struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue;

	mutex_lock(&kws_wq_table_lock);
	rcu_read_lock();
	queue = kws_wq_entry(wq);
	rcu_read_unlock();
	if (queue)
		kws_wq_table_remove(queue);
	mutex_unlock(&kws_wq_table_lock);
	return queue;
}

/* NULL unless the queue is movable. The result lasts as long as @wq does. Any context. */
struct kws_wq_queue *kws_wq_find(const struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue;

	rcu_read_lock();
	queue = kws_wq_entry(wq);
	if (!kws_wq_movable(queue))
		queue = NULL;
	rcu_read_unlock();
	return queue;
}

/* @id is from an item that is pending, which keeps its queue there. */
struct kws_wq_tray *kws_wq_tray_by_id(unsigned int id)
{
	struct kws_wq_queue *queue = xa_load(&kws_wq_by_id, id / nr_cpu_ids);

	return per_cpu_ptr(queue->trays, id % nr_cpu_ids);
}
