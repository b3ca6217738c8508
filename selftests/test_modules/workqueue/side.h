/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_WQ_SIDE_H
#define KWS_WQ_SIDE_H

#include <linux/workqueue.h>

/* The kernel's own function, which the drop-in's header does not rename under this name. */
struct work_struct *kernel_current_work(void) __asm__("current_work");

/* For a callback. On kws's side the kernel knows of no item, or only of a runner. */
static inline bool on_real_queue(struct work_struct *work)
{
	return kernel_current_work() == work;
}

#endif /* KWS_WQ_SIDE_H */
