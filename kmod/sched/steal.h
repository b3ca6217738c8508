/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_SCHED_STEAL_H
#define KWS_SCHED_STEAL_H

#include "sched.h"

struct kws_job *kws_collect(struct kws_worker *worker, struct kws_crew *crew);
struct kws_job *kws_steal_from(struct kws_worker *worker, struct kws_worker *victim);
struct kws_job *kws_take_oldest(struct kws_worker *worker);
struct kws_job *kws_steal_crew(struct kws_worker *worker, struct kws_crew *crew);
struct kws_job *kws_search(struct kws_worker *worker);
bool kws_may_spin(void);

#endif /* KWS_SCHED_STEAL_H */
