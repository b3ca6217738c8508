// SPDX-License-Identifier: GPL-2.0
/* Loading the workloads, which need SHA-1. */

#include <crypto/hash.h>
#include <linux/module.h>

#include "trees.h"

static struct crypto_shash *sha1_tfm;

void tree_sha1(const void *data, size_t len, u8 *digest)
{
	WARN_ON_ONCE(crypto_shash_tfm_digest(sha1_tfm, data, len, digest));
}

static int __init workloads_init(void)
{
	sha1_tfm = crypto_alloc_shash("sha1", 0, 0);
	return PTR_ERR_OR_ZERO(sha1_tfm);
}
module_init(workloads_init);

static void __exit workloads_exit(void)
{
	crypto_free_shash(sha1_tfm);
}
module_exit(workloads_exit);

MODULE_DESCRIPTION("Workloads with known answers");
MODULE_LICENSE("GPL");
