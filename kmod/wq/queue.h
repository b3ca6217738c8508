/* SPDX-License-Identifier: GPL-2.0 */
/* What the calls on a whole queue, and the module's loading, share. */
#ifndef KWS_WQ_QUEUE_H
#define KWS_WQ_QUEUE_H

#include "wq.h"

/* flush.c */
void kws_wq_quiesce(struct kws_wq_queue *queue, bool real);

/* freeze.c */
extern bool kws_wq_freezing;	/* kws_wq_table_lock */
bool kws_wq_real_freezing(const struct kws_wq_queue *queue);
int kws_wq_freezer_init(void);
void kws_wq_freezer_exit(void);

/* alloc.c */
int kws_wq_pools_init(void);
void kws_wq_pools_exit(void);

/* debugfs.c */
void kws_wq_log(struct kws_wq_queue *queue);
void kws_wq_debugfs_init(void);
void kws_wq_debugfs_exit(void);

#endif /* KWS_WQ_QUEUE_H */
