/* SPDX-License-Identifier: GPL-2.0 */
/* A device-mapper target that encrypts as dm-crypt's aes-xts-plain64 does. See docs/crypt.md. */
#ifndef KWS_CRYPT_H
#define KWS_CRYPT_H

#include <crypto/skcipher.h>
#include <kws/kws.h>
#include <linux/bio.h>
#include <linux/device-mapper.h>
#include <linux/mempool.h>

struct crypt;
struct crypt_io;

/* Who runs the cipher. */
struct crypt_engine {
	const char *name;
	/* @exit follows even if @init has failed. */
	int (*init)(struct crypt *crypt, const char *device);
	void (*exit)(struct crypt *crypt);
	/* Sleeps. Leads to crypt_convert() and then crypt_send(); a flush has no sectors. */
	void (*write)(struct crypt_io *io);
	/* Any context. Leads to crypt_convert() and then crypt_end(). */
	void (*decrypt)(struct crypt_io *io);
};

/* One line of a table. Constant while it is in use. */
struct crypt {
	const struct crypt_engine *engine;
	struct dm_dev *dev;
	sector_t start;
	u64 iv_offset;
	struct crypto_skcipher *cipher;

	struct bio_set bios;
	mempool_t requests, pages;
	/* Whoever waits for reserved pages holds this, so that two never have half each. */
	struct mutex pages_lock;

	struct workqueue_struct *queue;
	struct kws_pool *pool;
	struct kws_stream writes;
};

/* One bio. It belongs to whichever stage has it. */
struct crypt_io {
	struct crypt *crypt;
	struct bio *bio, *clone;
	u64 sector;		/* within the target */
	union {
		struct work_struct work;
		struct kws_work read;
		struct {
			struct kws_stream_item item;
			int err;
		};
	};
};

/* cipher.c */
int crypt_cipher_init(struct crypt *crypt, const char *hex_key, char **error);
int crypt_convert(u64 begin, u64 end, void *io);

/* engines.c */
const struct crypt_engine *crypt_find_engine(const char *name);

/* io.c */
int crypt_map(struct dm_target *target, struct bio *bio);
void crypt_send(struct crypt_io *io, int err);
void crypt_end(struct crypt_io *io, int err);

#endif /* KWS_CRYPT_H */
