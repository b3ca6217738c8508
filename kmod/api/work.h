/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_WORK_H
#define KWS_API_WORK_H

#include <kws/work.h>

void kws_work_setup(void);
bool kws_work_flush(struct kws_work *work, void *fn);
bool kws_work_cancel_sync(struct kws_work *work, void *fn);

#endif /* KWS_API_WORK_H */
