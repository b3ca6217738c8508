/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_OPS_H
#define KWS_OPS_H

#include <kws/op.h>

extern struct kws_op kws_sha256_op, kws_crc32c_op, kws_xxh64_op, kws_verity_op, kws_zstd_op;

/* Constant while any operation is registered. */
extern struct crypto_shash *kws_sha256_tfm;

int kws_sha256_init(void);
void kws_sha256_exit(void);

#endif /* KWS_OPS_H */
