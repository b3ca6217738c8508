// SPDX-License-Identifier: GPL-2.0
/* Moving pending items from a tray to the real queue. Interrupts are off. */

#include "bucket.h"
#include "data.h"
#include "tray.h"

/* More than the one item that a helper has added, so that submitters cannot keep a tray full. */
#define KWS_WQ_HELP_ITEMS	2

/*
 * Under the bucket's lock. The caller owns PENDING, and the item is in the kernel's format. The
 * kernel has no call for that, so the item looks idle for an instant. Converted code does nothing
 * to it without that lock.
 */
void kws_wq_to_kernel(struct workqueue_struct *wq, int cpu, struct work_struct *work)
{
	kws_wq_release(work);
	queue_work_on(cpu, wq, work);
}

/* Under both locks. The item is off the list, and is not running on kws. */
static unsigned int kws_wq_move(struct kws_wq_bucket *bucket, struct kws_wq_tray *tray,
				struct work_struct *work)
{
	unsigned long data = kws_wq_data(work);

	atomic_long_set(&work->data, kws_wq_data_unpack(data) | WORK_STRUCT_PENDING);
	kws_wq_to_kernel(tray->queue->real, cpu_online(tray->cpu) ? tray->cpu : WORK_CPU_UNBOUND,
			 work);
	/*
	 * A flusher that reads the new count and then flushes the real queue must find the item
	 * there. Pairs with the acquire in kws_wq_lead_flush().
	 */
	atomic_inc_return_release(&tray->queue->moves);
	kws_wq_end_pending(bucket, work, true);
	kws_wq_wake_waiters(bucket, work);
	return kws_wq_tray_retire(tray, kws_wq_data_color(data), false);
}

/*
 * Without a lock. Moves the tray's oldest item, or parks it if it is still running: the kernel
 * would start it at once. Returns false if there is none, or if the tray is not in @state.
 */
bool kws_wq_move_oldest(struct kws_wq_tray *tray, enum kws_wq_state state)
{
	struct kws_wq_bucket *bucket;
	struct work_struct *work;
	struct kws_wq_run *run;
	unsigned int todo = 0;

	for (;;) {
		raw_spin_lock(&tray->lock);
		work = list_first_entry_or_null(&tray->items, struct work_struct, entry);
		if (!work || tray->state != state) {
			raw_spin_unlock(&tray->lock);
			return false;
		}
		/* That lock comes first, but only the tray can say which one it is. */
		bucket = kws_wq_bucket(work);
		if (raw_spin_trylock(&bucket->lock))
			break;
		raw_spin_unlock(&tray->lock);
		cpu_relax();
	}

	list_del_init(&work->entry);
	run = kws_wq_find_run(bucket, work, tray->queue);
	if (run) {
		kws_wq_tray_count_taken(tray, 1);
		run->again = tray;
	} else {
		todo = kws_wq_move(bucket, tray, work);
	}
	raw_spin_unlock(&bucket->lock);
	kws_wq_unlock_tray(tray, todo);
	return true;
}

/* Without a lock. The caller has put an item on the list of a tray that is closed. */
void kws_wq_help_move(struct kws_wq_tray *tray)
{
	for (int i = 0; i < KWS_WQ_HELP_ITEMS && kws_wq_move_oldest(tray, KWS_WQ_CLOSED); i++)
		;
}
