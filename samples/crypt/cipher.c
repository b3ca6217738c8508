// SPDX-License-Identifier: GPL-2.0
/* AES-XTS on sectors of 512 bytes, each with its little-endian number as the IV. */

#include <crypto/aes.h>
#include <linux/scatterlist.h>
#ifdef HAVE_LINUX_HEX_H
#include <linux/hex.h>
#endif

#include "crypt.h"

/* The cipher may be hardware, which cannot reach the stack. */
struct crypt_request {
	struct scatterlist in, out;
	__le64 iv[2];
	struct skcipher_request request;
};

/* The only copy of the key that this leaves is the cipher's, which is wiped when it is freed. */
int crypt_cipher_init(struct crypt *crypt, const char *hex_key, char **error)
{
	size_t digits = strlen(hex_key);
	u8 key[2 * AES_MAX_KEY_SIZE];
	struct crypto_skcipher *cipher;
	int err = -EINVAL;

	*error = "The key must have 64, 96 or 128 hexadecimal digits";
	if ((digits != 64 && digits != 96 && digits != 128) || hex2bin(key, hex_key, digits / 2))
		goto wipe;

	*error = "The kernel has no xts(aes)";
	cipher = crypto_alloc_skcipher("xts(aes)", 0, CRYPTO_ALG_ALLOCATES_MEMORY);
	err = PTR_ERR_OR_ZERO(cipher);
	if (err)
		goto wipe;
	crypt->cipher = cipher;

	*error = "The cipher refuses the key";
	err = crypto_skcipher_setkey(cipher, key, digits / 2);
	if (err)
		goto wipe;

	*error = "No memory for the cipher's requests";
	err = mempool_init_kmalloc_pool(&crypt->requests, 4, sizeof(struct crypt_request) +
					crypto_skcipher_reqsize(cipher));
wipe:
	memzero_explicit(key, sizeof(key));
	return err;
}

/* A write goes to the clone's pages, and a read is decrypted where it is. */
static int crypt_sector(struct crypt_io *io, struct crypt_request *r, struct bio_vec in, u64 index)
{
	bool write = op_is_write(bio_op(io->bio));
	DECLARE_CRYPTO_WAIT(wait);

	if (in.bv_len < SECTOR_SIZE)
		return -EIO;
	sg_set_page(&r->in, in.bv_page, SECTOR_SIZE, in.bv_offset);
	if (write)
		sg_set_page(&r->out, io->clone->bi_io_vec[index >> PAGE_SECTORS_SHIFT].bv_page,
			    SECTOR_SIZE, offset_in_page(index << SECTOR_SHIFT));
	r->iv[0] = cpu_to_le64(io->sector + io->crypt->iv_offset + index);
	r->iv[1] = 0;

	skcipher_request_set_callback(&r->request, CRYPTO_TFM_REQ_MAY_BACKLOG, crypto_req_done,
				      &wait);
	skcipher_request_set_crypt(&r->request, &r->in, write ? &r->out : &r->in, SECTOR_SIZE,
				   r->iv);
	return crypto_wait_req(write ? crypto_skcipher_encrypt(&r->request) :
				       crypto_skcipher_decrypt(&r->request), &wait);
}

/* Converts the sectors [@begin, @end) of a bio, beside calls for its others. Sleeps. */
int crypt_convert(u64 begin, u64 end, void *arg)
{
	struct crypt_io *io = arg;
	struct crypt_request *r = mempool_alloc(&io->crypt->requests, GFP_NOIO);
	struct bvec_iter iter = io->bio->bi_iter;
	int err = 0;

	sg_init_table(&r->in, 1);
	sg_init_table(&r->out, 1);
	skcipher_request_set_tfm(&r->request, io->crypt->cipher);
	bio_advance_iter(io->bio, &iter, begin << SECTOR_SHIFT);
	for (; begin < end && !err; begin++) {
		err = crypt_sector(io, r, bio_iter_iovec(io->bio, iter), begin);
		bio_advance_iter(io->bio, &iter, SECTOR_SIZE);
		cond_resched();
	}
	mempool_free(r, &io->crypt->requests);
	return err;
}
