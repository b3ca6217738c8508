// SPDX-License-Identifier: GPL-2.0
/* The SHA-256 digest of the source, by the best implementation that the kernel has. */

#include <crypto/hash.h>
#include <crypto/sha2.h>

#include "ops.h"

struct crypto_shash *kws_sha256_tfm;

static int kws_sha256_begin(struct kws_op_call *call)
{
	struct shash_desc *desc = call->state;

	desc->tfm = kws_sha256_tfm;
	return crypto_shash_init(desc);
}

static int kws_sha256_update(struct kws_op_call *call, const void *data, size_t len)
{
	return crypto_shash_update(call->state, data, len);
}

static int kws_sha256_final(struct kws_op_call *call)
{
	u8 digest[SHA256_DIGEST_SIZE];

	return crypto_shash_final(call->state, digest) ?:
	       kws_op_write(call, digest, sizeof(digest));
}

struct kws_op kws_sha256_op = {
	.name = "sha256",
	.result_size = SHA256_DIGEST_SIZE,
	.state_size = sizeof(struct shash_desc) + HASH_MAX_DESCSIZE,
	.init = kws_sha256_begin,
	.update = kws_sha256_update,
	.final = kws_sha256_final,
};

int kws_sha256_init(void)
{
	kws_sha256_tfm = crypto_alloc_shash("sha256", 0, 0);
	return PTR_ERR_OR_ZERO(kws_sha256_tfm);
}

void kws_sha256_exit(void)
{
	crypto_free_shash(kws_sha256_tfm);
}
