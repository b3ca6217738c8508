/* SPDX-License-Identifier: GPL-2.0 */
/* Running a tray's items, on kws's workers and on the kernel's. */
#ifndef KWS_WQ_RUNNER_H
#define KWS_WQ_RUNNER_H

#include "wq.h"

void kws_wq_runner_run(struct kws_work *work);
void kws_wq_run_burst(struct kws_wq_tray *tray, unsigned int index, const unsigned long *horizon);

/* rescue.c */
void kws_wq_rescue_tick(struct timer_list *timer);

#endif /* KWS_WQ_RUNNER_H */
