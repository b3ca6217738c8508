// SPDX-License-Identifier: GPL-2.0
/* Requests at random places of a disk or a file, through the calls that aio makes. */

#include <linux/bvec.h>
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "load.h"

enum { WRITES = 1, POLLS = 2, CACHED = 4 };

struct request {
	struct kiocb iocb;
	struct bio_vec buffer;
	struct disk *disk;
	struct list_head link;
	u64 start;
	long result;
};

struct disk {
	struct file *file;
	/* How many requests fit into the file side by side. */
	u32 places;
	u32 random;
	wait_queue_head_t wait;
	/* The requests that have ended. Protected by @wait's lock. */
	struct list_head ended;
	struct request requests[];
};

/* Any context. */
static void request_end(struct kiocb *iocb, long result)
{
	struct request *request = container_of(iocb, struct request, iocb);
	struct disk *disk = request->disk;
	unsigned long flags;

	request->result = result;
	/* The job takes this lock before it frees the disk, so the wake-up cannot come too late. */
	spin_lock_irqsave(&disk->wait.lock, flags);
	list_add_tail(&request->link, &disk->ended);
	wake_up_locked(&disk->wait);
	spin_unlock_irqrestore(&disk->wait.lock, flags);
}

static void request_start(struct request *request, bool writes)
{
	struct disk *disk = request->disk;
	struct kiocb *iocb = &request->iocb;
	const struct file_operations *ops = disk->file->f_op;
	struct iov_iter iter;
	ssize_t result;

	init_sync_kiocb(iocb, disk->file);
	iocb->ki_complete = request_end;
	iocb->ki_pos = (loff_t)reciprocal_scale(__hash_32(disk->random++), disk->places) *
		       request->buffer.bv_len;
	iov_iter_bvec(&iter, writes ? WRITE : READ, &request->buffer, 1, request->buffer.bv_len);
	result = writes ? ops->write_iter(iocb, &iter) : ops->read_iter(iocb, &iter);
	if (result != -EIOCBQUEUED)
		request_end(iocb, result);
}

static void take_ended(struct disk *disk, struct list_head *ended, bool polls)
{
	while (polls && list_empty(&disk->ended))
		cond_resched();
	wait_event(disk->wait, !list_empty(&disk->ended));
	spin_lock_irq(&disk->wait.lock);
	list_splice_init(&disk->ended, ended);
	spin_unlock_irq(&disk->wait.lock);
}

static int disk_run(struct load_job *job)
{
	unsigned int flags = job->kind->flags, active = job->load->depth;
	struct disk *disk = job->state;
	struct request *request, *next;
	int err = 0;

	for (request = disk->requests; request < disk->requests + active; request++) {
		request->start = ktime_get_ns();
		request_start(request, flags & WRITES);
	}
	while (active) {
		LIST_HEAD(ended);

		take_ended(disk, &ended, flags & POLLS);
		list_for_each_entry_safe(request, next, &ended, link) {
			if (request->result != job->load->bytes)
				err = request->result < 0 ? request->result : -EIO;
			if (load_count(job, &request->start) && !err)
				request_start(request, flags & WRITES);
			else
				active--;
			cond_resched();
		}
	}
	return err;
}

/* The buffer compresses to a half. */
static int request_init(struct request *request, struct disk *disk, unsigned int bytes)
{
	struct page *page = alloc_pages(GFP_KERNEL | __GFP_ZERO | __GFP_COMP, get_order(bytes));

	if (!page)
		return -ENOMEM;
	for (unsigned int offset = 0; offset < bytes; offset += 512)
		get_random_bytes(page_address(page) + offset, 256);
	request->buffer = (struct bio_vec){ .bv_page = page, .bv_len = bytes };
	request->disk = disk;
	return 0;
}

static int disk_open(struct load_job *job)
{
	const struct load *load = job->load;
	unsigned int flags = job->kind->flags;
	struct disk *disk = kvzalloc(struct_size(disk, requests, load->depth), GFP_KERNEL);
	int err = 0;

	if (!disk)
		return -ENOMEM;
	job->state = disk;
	disk->file = filp_open(load->target, O_LARGEFILE | (flags & WRITES ? O_RDWR : O_RDONLY) |
			       (flags & CACHED ? O_SYNC : O_DIRECT), 0);
	if (IS_ERR(disk->file))
		return PTR_ERR(disk->file);
	disk->places = div_u64(i_size_read(disk->file->f_mapping->host), load->bytes);
	disk->random = job->index << 20;
	init_waitqueue_head(&disk->wait);
	INIT_LIST_HEAD(&disk->ended);
	for (unsigned int i = 0; !err && i < load->depth; i++)
		err = request_init(&disk->requests[i], disk, load->bytes);
	return err ?: disk->places ? 0 : -ENOSPC;
}

static void disk_close(struct load_job *job)
{
	struct disk *disk = job->state;

	for (unsigned int i = 0; i < job->load->depth && disk->requests[i].disk; i++)
		put_page(disk->requests[i].buffer.bv_page);
	if (!IS_ERR(disk->file))
		filp_close(disk->file, NULL);
	kvfree(disk);
}

/* The target is a path. */
const struct load_kind load_file_kinds[] = {
	{ "read", disk_open, disk_run, disk_close },
	{ "write", disk_open, disk_run, disk_close, WRITES },
	{ "polled-read", disk_open, disk_run, disk_close, POLLS },
	{ "cached-write", disk_open, disk_run, disk_close, WRITES | CACHED },
	{}
};
