/* SPDX-License-Identifier: GPL-2.0 */
/* What the calls on an item share. */
#ifndef KWS_WQ_ITEM_H
#define KWS_WQ_ITEM_H

#include "wq.h"

/* withdraw.c */
bool kws_wq_lock_withdraw(struct kws_wq_bucket *bucket, struct work_struct *work,
			  struct timer_list *timer, unsigned long *flags) __acquires(&bucket->lock);
bool kws_wq_cancel_locked(struct work_struct *work, struct timer_list *timer, bool ours);

/* depend.c */
bool kws_wq_check_flush(const struct kws_wq_queue *target, work_func_t func);
void kws_wq_check_kernel_worker(void);
unsigned int kws_wq_kernel_flush_begin(void);
void kws_wq_kernel_flush_end(unsigned int saved);

#endif /* KWS_WQ_ITEM_H */
