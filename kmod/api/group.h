/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_API_GROUP_H
#define KWS_API_GROUP_H

#include <kws/group.h>

void kws_spawn_own(struct kws_group *group, struct kws_task *task,
		   int (*fn)(struct kws_task *task));

#endif /* KWS_API_GROUP_H */
