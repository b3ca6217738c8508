/* SPDX-License-Identifier: GPL-2.0 */
/* Thin wrappers for /dev/kws. Every call returns a negative errno on failure. */
#ifndef LIBKWS_H
#define LIBKWS_H

#include <linux/kws.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the device's fd. */
int kws_open(void);

int kws_get_info(int device, struct kws_info *info);
int kws_find_op(int device, const char *name, struct kws_op_query *op);

/* Returns the batch's fd. Closing it cancels the batch. */
int kws_batch_submit(int device, const struct kws_item *items, unsigned int count);

/* Waits for every item, across signals, and fetches the results of the first @count. */
int kws_batch_wait(int batch, struct kws_result *results, unsigned int count);

int kws_batch_cancel(int batch);

#ifdef __cplusplus
}
#endif

#endif /* LIBKWS_H */
