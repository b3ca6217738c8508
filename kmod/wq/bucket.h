/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which items are running, and who waits for them. A callback may free its item, so this is
 * recorded outside the item, in a table by its address.
 */
#ifndef KWS_WQ_BUCKET_H
#define KWS_WQ_BUCKET_H

#include <linux/hash.h>

#include "wq.h"

/* Both are constant once the module has loaded. */
extern struct kws_wq_bucket *kws_wq_buckets;
extern unsigned int kws_wq_bucket_bits;

int kws_wq_buckets_init(void);
void kws_wq_buckets_exit(void);
struct kws_wq_run *kws_wq_current_run(void);
work_func_t kws_wq_running_callback(const struct kws_wq_queue *queue);
void kws_wq_give_up_timers(const struct kws_wq_queue *queue);

/* The functions after this one are called under the bucket's lock. */
static __always_inline struct kws_wq_bucket *kws_wq_bucket(const void *address)
{
	return &kws_wq_buckets[hash_ptr(address, kws_wq_bucket_bits)];
}

bool kws_wq_is_running(struct kws_wq_bucket *bucket, const struct kws_wq_waiter *waiter);
void kws_wq_end_pending(struct kws_wq_bucket *bucket, const struct work_struct *work, bool moved);
bool kws_wq_kernel_runs(struct work_struct *work);
void kws_wq_note_armed(struct kws_wq_bucket *bucket, struct delayed_work *dwork);
void kws_wq_disarm(struct kws_wq_bucket *bucket, struct delayed_work *dwork);
void kws_wq_wake_waiters(struct kws_wq_bucket *bucket, const struct work_struct *work);

static inline bool kws_wq_waits_for(const struct kws_wq_waiter *waiter, const struct kws_wq_run *run)
{
	return run->work == waiter->work && run->func == waiter->func &&
	       (!waiter->queue || run->queue == waiter->queue);
}

/* Whether a cancel_work_sync() of the item is under way. */
static __always_inline bool kws_wq_is_barred(struct kws_wq_bucket *bucket,
					     const struct work_struct *work)
{
	struct kws_wq_waiter *waiter;

	hlist_for_each_entry(waiter, &bucket->waiters, node)
		if (waiter->work == work && !waiter->queue)
			return true;
	return false;
}

/*
 * The item's run on @queue, or with NULL on any queue. A run with the same address but another
 * function belongs to an earlier item, whose memory has been reused.
 */
static __always_inline struct kws_wq_run *kws_wq_find_run(struct kws_wq_bucket *bucket,
							  const struct work_struct *work,
							  const struct kws_wq_queue *queue)
{
	struct kws_wq_run *run;

	hlist_for_each_entry(run, &bucket->runs, node)
		if (run->work == work && run->func == work->func && (!queue || run->queue == queue))
			return run;
	return NULL;
}

#endif /* KWS_WQ_BUCKET_H */
