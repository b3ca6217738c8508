/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_OPS_H
#define KWS_OPS_H

#include <kws/op.h>

extern struct kws_op kws_sha256_op;

int kws_sha256_init(void);
void kws_sha256_exit(void);

#endif /* KWS_OPS_H */
