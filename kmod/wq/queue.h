/* SPDX-License-Identifier: GPL-2.0 */
/* What the calls on a whole queue, and the module's loading, share. All of these sleep. */
#ifndef KWS_WQ_QUEUE_H
#define KWS_WQ_QUEUE_H

#include "wq.h"

/* flush.c */
void kws_wq_drain(struct kws_wq_queue *queue);
void kws_wq_flush_chains(struct kws_wq_queue *queue, bool real);

/* freeze.c */
extern bool kws_wq_freezing;	/* kws_wq_table_lock */
int kws_wq_freezer_init(void);
void kws_wq_freezer_exit(void);

/* server.c. All but the timer's function need kws_wq_table_lock, or a queue that has left it. */
const char *kws_wq_note(const struct kws_wq_queue *queue);
void kws_wq_set_reason(struct kws_wq_queue *queue, enum kws_wq_reason reason, bool holds);
void kws_wq_log_reason(struct kws_wq_queue *queue, enum kws_wq_reason reason, const char *detail);
void kws_wq_apply_bypass(struct kws_wq_queue *queue);
void kws_wq_review_holds(struct kws_wq_queue *queue, bool later);
void kws_wq_hold_tick(struct timer_list *timer);

/* keeper.c */
void kws_wq_keep(struct work_struct *work);
int kws_wq_keepers_init(void);
void kws_wq_keepers_exit(void);

/* class.c */
struct kws_wq_class *kws_wq_class_for(unsigned int flags);
int kws_wq_classes_init(void);
void kws_wq_classes_exit(void);

/* queue.c */
int kws_wq_make_trays(struct kws_wq_queue *queue, int max_active);
void kws_wq_quiesce(struct kws_wq_queue *queue);
void kws_wq_free(struct kws_wq_queue *queue);
void kws_wq_queues_exit(void);

/* family.c */
#ifdef CONFIG_MODULES
void kws_wq_families_init(void);
void kws_wq_families_exit(void);
#else
static inline void kws_wq_families_init(void) { }
static inline void kws_wq_families_exit(void) { }
#endif

/* debugfs.c */
void kws_wq_log(struct kws_wq_queue *queue);
void kws_wq_debugfs_init(void);
void kws_wq_debugfs_exit(void);

#endif /* KWS_WQ_QUEUE_H */
