/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_BLOCK_H
#define KWS_SCHED_BLOCK_H

#include "sched.h"

bool kws_mark_blocked(struct kws_worker *worker, bool blocked);
void kws_block_begin(struct kws_worker *worker);
void kws_block_end(struct kws_worker *worker);

void kws_block_init(void);
void kws_block_init_crew(struct kws_crew *crew);
void kws_block_watch(struct kws_worker *worker);
void kws_block_unwatch(struct kws_worker *worker);

#endif /* KWS_SCHED_BLOCK_H */
