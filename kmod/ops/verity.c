// SPDX-License-Identifier: GPL-2.0
/*
 * The fs-verity file digest of the source, for SHA-256, blocks of 4 KiB and no salt. See
 * Documentation/filesystems/fsverity.rst.
 *
 * A piece is the data under one block of the tree's lowest level, and maps to that block's hash.
 * Above it, only the hash of each level's unfinished block is kept, so the state has a fixed size.
 */

#include <crypto/hash.h>
#include <crypto/sha2.h>
#include <linux/mm.h>
#include <uapi/linux/fsverity.h>

#include "ops.h"

#define KWS_VERITY_BLOCK	SZ_4K
#define KWS_VERITY_ARITY	(KWS_VERITY_BLOCK / SHA256_DIGEST_SIZE)
/* Above the pieces, and enough for 2^54 bytes. */
#define KWS_VERITY_LEVELS	6

struct kws_verity_level {
	u64 count;			/* of the hashes that have come up to this level */
	u8 first[SHA256_DIGEST_SIZE];	/* the root hash, if no second one comes */
	u8 desc[sizeof(struct shash_desc) + HASH_MAX_DESCSIZE] __aligned(sizeof(u64));
};

struct kws_verity {
	u64 size;
	struct kws_verity_level levels[KWS_VERITY_LEVELS];
};

static int kws_block_start(struct shash_desc *desc)
{
	desc->tfm = kws_sha256_tfm;
	return crypto_shash_init(desc);
}

/* Fills the block up with zeroes after its first @used bytes. */
static int kws_block_finish(struct shash_desc *desc, size_t used, u8 *hash)
{
	return crypto_shash_finup(desc, page_address(ZERO_PAGE(0)), KWS_VERITY_BLOCK - used, hash);
}

static int kws_block_hash(const void *data, size_t len, u8 *hash)
{
	SHASH_DESC_ON_STACK(desc, kws_sha256_tfm);

	return kws_block_start(desc) ?: crypto_shash_update(desc, data, len) ?:
	       kws_block_finish(desc, len, hash);
}

static int kws_verity_map(const struct kws_op_call *call, struct kws_op_piece *piece,
			  const void *data, void *scratch)
{
	u8 *leaf = scratch;
	size_t done;
	int err = 0;

	/* A file of one block has no tree. */
	if (!piece->offset && piece->len <= KWS_VERITY_BLOCK)
		return kws_block_hash(data, piece->len, piece->out);

	for (done = 0; !err && done < piece->len; done += KWS_VERITY_BLOCK) {
		err = kws_block_hash(data + done,
				     min_t(size_t, piece->len - done, KWS_VERITY_BLOCK), leaf);
		leaf += SHA256_DIGEST_SIZE;
	}
	return err ?: kws_block_hash(scratch, leaf - (u8 *)scratch, piece->out);
}

/* Appends @hash to @level, and carries every block that becomes full upwards. */
static int kws_verity_push(struct kws_verity_level *level, u8 *hash)
{
	for (;; level++) {
		struct shash_desc *desc = (struct shash_desc *)level->desc;
		int err = level->count % KWS_VERITY_ARITY ? 0 : kws_block_start(desc);

		if (!level->count++)
			memcpy(level->first, hash, SHA256_DIGEST_SIZE);
		err = err ?: crypto_shash_update(desc, hash, SHA256_DIGEST_SIZE);
		if (err || level->count % KWS_VERITY_ARITY)
			return err;
		err = crypto_shash_final(desc, hash);
		if (err)
			return err;
	}
}

static int kws_verity_fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	struct kws_verity *verity = call->state;

	verity->size += piece->len;
	return kws_verity_push(verity->levels, piece->out);
}

static int kws_verity_final(struct kws_op_call *call)
{
	struct kws_verity *verity = call->state;
	struct kws_verity_level *level = verity->levels;
	struct fsverity_descriptor descriptor = {
		.version = 1,
		.hash_algorithm = FS_VERITY_HASH_ALG_SHA256,
		.log_blocksize = ilog2(KWS_VERITY_BLOCK),
		.data_size = cpu_to_le64(verity->size),
	};
	u8 hash[SHA256_DIGEST_SIZE];
	int err = 0;

	for (; !err && level->count > 1; level++) {
		size_t used = level->count % KWS_VERITY_ARITY * SHA256_DIGEST_SIZE;

		if (used)
			err = kws_block_finish((struct shash_desc *)level->desc, used, hash) ?:
			      kws_verity_push(level + 1, hash);
	}
	/* The root hash of an empty file is all zeroes. */
	if (verity->size)
		memcpy(descriptor.root_hash, level->first, SHA256_DIGEST_SIZE);
	return err ?:
	       crypto_shash_tfm_digest(kws_sha256_tfm, (u8 *)&descriptor, sizeof(descriptor), hash) ?:
	       kws_op_write(call, hash, sizeof(hash));
}

static int kws_verity_begin(struct kws_op_call *call)
{
	call->scratch_size = KWS_VERITY_BLOCK;
	return 0;
}

struct kws_op kws_verity_op = {
	.name = "verity",
	.result_size = SHA256_DIGEST_SIZE,
	.state_size = sizeof(struct kws_verity),
	.piece_size = KWS_VERITY_ARITY * KWS_VERITY_BLOCK,
	.out_size = SHA256_DIGEST_SIZE,
	.init = kws_verity_begin,
	.map = kws_verity_map,
	.fold = kws_verity_fold,
	.final = kws_verity_final,
};
