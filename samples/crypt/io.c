// SPDX-License-Identifier: GPL-2.0
/* A bio's way to the device below, and back. */

#include <linux/sizes.h>

#include "crypt.h"

/* A larger write is cut up, so that one part is encrypted while another gets its pages or leaves. */
#define CRYPT_WRITE_SECTORS	(SZ_128K >> SECTOR_SHIFT)

static void crypt_free_clone(struct crypt *crypt, struct bio *clone)
{
	for (int i = 0; op_is_write(bio_op(clone)) && i < clone->bi_vcnt; i++)
		mempool_free(clone->bi_io_vec[i].bv_page, &crypt->pages);
	bio_put(clone);
}

static struct bio *crypt_try_clone(struct crypt *crypt, struct bio *bio, gfp_t gfp)
{
	unsigned int size = bio->bi_iter.bi_size;
	struct bio *clone = bio_alloc_bioset(crypt->dev->bdev, DIV_ROUND_UP(size, PAGE_SIZE),
					     bio->bi_opf, GFP_NOIO, &crypt->bios);

	clone->bi_ioprio = bio->bi_ioprio;
	while (size) {
		unsigned int len = min_t(unsigned int, size, PAGE_SIZE);
		struct page *page = mempool_alloc(&crypt->pages, gfp);

		if (!page) {
			crypt_free_clone(crypt, clone);
			return NULL;
		}
		__bio_add_page(clone, page, len, 0);
		size -= len;
	}
	return clone;
}

/*
 * A write gets all its pages before any engine sees it. Inside a stream it could wait for pages
 * that later writes hold, and those cannot leave before it.
 */
static struct bio *crypt_write_clone(struct crypt *crypt, struct bio *bio)
{
	struct bio *clone = crypt_try_clone(crypt, bio, GFP_NOWAIT | __GFP_NOWARN);

	if (!clone) {
		mutex_lock(&crypt->pages_lock);
		clone = crypt_try_clone(crypt, bio, GFP_NOIO);
		mutex_unlock(&crypt->pages_lock);
	}
	return clone;
}

/* Any context. This frees @io. */
void crypt_end(struct crypt_io *io, int err)
{
	io->bio->bi_status = errno_to_blk_status(err);
	bio_endio(io->bio);
}

static void crypt_clone_done(struct bio *clone)
{
	int err = blk_status_to_errno(clone->bi_status);
	struct crypt_io *io = clone->bi_private;

	crypt_free_clone(io->crypt, clone);
	if (err || op_is_write(bio_op(io->bio)))
		crypt_end(io, err);
	else
		io->crypt->engine->decrypt(io);
}

/* Sends the clone to the device, or fails the bio with @err. Sleeps. */
void crypt_send(struct crypt_io *io, int err)
{
	struct bio *clone = io->clone;

	if (err) {
		crypt_free_clone(io->crypt, clone);
		crypt_end(io, err);
		return;
	}
	clone->bi_iter.bi_sector = io->crypt->start + io->sector;
	/* Device-mapper polls only the bio that it gave us. */
	clone->bi_opf &= ~REQ_POLLED;
	clone->bi_private = io;
	clone->bi_end_io = crypt_clone_done;
	dm_submit_bio_remap(io->bio, clone);
}

int crypt_map(struct dm_target *target, struct bio *bio)
{
	struct crypt_io *io = dm_per_bio_data(bio, sizeof(*io));
	struct crypt *crypt = target->private;

	io->crypt = crypt;
	io->bio = bio;
	io->sector = bio_sectors(bio) ? dm_target_offset(target, bio->bi_iter.bi_sector) : 0;
	if (bio_op(bio) == REQ_OP_READ) {
		io->clone = bio_alloc_clone(crypt->dev->bdev, bio, GFP_NOIO, &crypt->bios);
		crypt_send(io, 0);
	} else if (bio_op(bio) == REQ_OP_WRITE) {
		if (bio_sectors(bio) > CRYPT_WRITE_SECTORS)
			dm_accept_partial_bio(bio, CRYPT_WRITE_SECTORS);
		io->clone = crypt_write_clone(crypt, bio);
		crypt->engine->write(io);
	} else {
		return DM_MAPIO_KILL;
	}
	return DM_MAPIO_SUBMITTED;
}
