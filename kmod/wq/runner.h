/* SPDX-License-Identifier: GPL-2.0 */
/* Running a tray's items, on kws's workers and on the kernel's. */
#ifndef KWS_WQ_RUNNER_H
#define KWS_WQ_RUNNER_H

#include "wq.h"

/* awake.c. With interrupts off, on the runner's own thread. */
void kws_wq_awake_begin(struct kws_wq_run *run, struct kws_wq_tray *tray, bool on_kws);
void kws_wq_awake_end(struct kws_wq_run *run);

/* runner.c */
void kws_wq_run_burst(struct kws_wq_tray *tray, unsigned int bit);
void kws_wq_runner_run(struct kws_work *work);

/* overflow.c */
bool kws_wq_overflow_stock(struct kws_wq_tray *tray, gfp_t gfp);
bool kws_wq_overflow_full(const struct kws_wq_queue *queue);

#endif /* KWS_WQ_RUNNER_H */
