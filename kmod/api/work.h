/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_WORK_H
#define KWS_API_WORK_H

#include <kws/work.h>

void kws_work_setup(void);

static inline struct lockdep_map *kws_work_map(struct kws_work *work)
{
#ifdef CONFIG_LOCKDEP
	return &work->map;
#else
	return NULL;
#endif
}

#endif /* KWS_API_WORK_H */
