// SPDX-License-Identifier: GPL-2.0
/* A batch's entries, from the copy out of user space to their status. */

#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "abi.h"
#include "batch.h"

void kws_batch_drop_files(struct kws_batch *batch, unsigned int from)
{
	for (; from < batch->count; from++) {
		if (batch->entries[from].file)
			fput(batch->entries[from].file);
		if (need_resched())
			cond_resched();
	}
}

static void kws_batch_free(struct kref *ref)
{
	struct kws_batch *batch = container_of(ref, struct kws_batch, ref);

	kws_batch_drop_files(batch, batch->next);
	kvfree(batch->entries);
	if (batch->blkcg)
		css_put(batch->blkcg);
	mem_cgroup_put(batch->memcg);
	put_cred(batch->cred);
	put_pid(batch->process);
	mmdrop(batch->mm);
	kws_client_put(batch->client);
	kfree(batch);
}

/* Sleeps. */
void kws_batch_put(struct kws_batch *batch)
{
	kref_put(&batch->ref, kws_batch_free);
}

/* Makes the checks that need no operation. Returns the entry's first status. */
static int kws_entry_prepare(struct kws_entry *entry)
{
	const struct kws_item *item = &entry->item;
	bool to_eof = item->len == KWS_LEN_EOF;
	struct file *file;

	if ((item->flags & ~KWS_ITEM_FILE) || item->reserved)
		return -EINVAL;
	if (!(item->flags & KWS_ITEM_FILE) && (to_eof || (item->fd && item->fd != -1)))
		return -EINVAL;
	if (!to_eof && item->len > KWS_MAX_LENGTH)
		return -EFBIG;
	if (!kws_abi_range_ok(item->dst, item->dst_len))
		return -EFAULT;
	if (!(item->flags & KWS_ITEM_FILE))
		return kws_abi_range_ok(item->src, item->len) ? -EINPROGRESS : -EFAULT;

	if (item->src > (u64)LLONG_MAX - (to_eof ? 0 : item->len))
		return -EINVAL;
	file = kws_source_open(item);
	if (IS_ERR(file))
		return PTR_ERR(file);
	entry->file = file;
	return -EINPROGRESS;
}

static int kws_item_get(struct kws_item *item, const void __user *from, u32 stride)
{
	int err = 0;

	if (stride != sizeof(*item)) {
		err = copy_struct_from_user(item, sizeof(*item), from, stride);
		if (err != -E2BIG)
			return err;
	}
	/* An item that is refused for its unknown fields still needs its cookie. */
	return copy_from_user(item, from, sizeof(*item)) ? -EFAULT : err;
}

static int kws_batch_load(struct kws_batch *batch, const struct kws_submit *submit)
{
	const char __user *from = u64_to_user_ptr(submit->items);

	batch->entries = kvmalloc_array(submit->count, sizeof(*batch->entries), KWS_GFP);
	if (!batch->entries)
		return -ENOMEM;
	for (; batch->count < submit->count; from += submit->stride) {
		struct kws_entry *entry = &batch->entries[batch->count];
		int err = kws_item_get(&entry->item, from, submit->stride);

		if (err == -EFAULT)
			return err;
		entry->file = NULL;
		entry->length = 0;
		entry->status = err ?: kws_entry_prepare(entry);
		batch->count++;
		batch->done += entry->status != -EINPROGRESS;
		if (fatal_signal_pending(current))
			return -EINTR;
		if (need_resched())
			cond_resched();
	}
	return 0;
}

/* In the submitter's context. Nothing runs before kws_dispatch_add(). */
struct kws_batch *kws_batch_create(struct kws_client *client, const struct kws_submit *submit)
{
	struct kws_batch *batch = kzalloc(sizeof(*batch), KWS_GFP);
	int err;

	if (!batch)
		return ERR_PTR(-ENOMEM);
	kref_init(&batch->ref);
	kref_get(&client->ref);
	batch->client = client;
	batch->mm = current->mm;
	mmgrab(batch->mm);
	batch->process = get_pid(task_tgid(current));
	batch->cred = get_current_cred();
	batch->memcg = get_mem_cgroup_from_mm(batch->mm);
#ifdef CONFIG_BLK_CGROUP
	batch->blkcg = task_get_css(current, io_cgrp_id);
#endif
	spin_lock_init(&batch->lock);
	init_waitqueue_head(&batch->finished);
	INIT_LIST_HEAD(&batch->runnable_node);
	INIT_LIST_HEAD(&batch->flows);

	err = kws_batch_load(batch, submit);
	if (err) {
		kws_batch_put(batch);
		return ERR_PTR(err);
	}
	return batch;
}

/* On a worker. The entry has been claimed, and has ended. */
void kws_batch_settle(struct kws_batch *batch, struct kws_entry *entry, int status, u64 length,
		      bool on_lane)
{
	bool last = false;

	/*
	 * A kernel thread's fput() only queues the close. A program that sees the entry's status
	 * and then unmounts would find the file system busy, so a lane closes the file at once. The
	 * reaper must not: a close can stall like a read, and would hold up the other cancelled
	 * flows.
	 */
	if (entry->file && on_lane)
		__fput_sync(entry->file);
	else if (entry->file)
		fput(entry->file);
	spin_lock(&batch->lock);
	if (!batch->cancelled) {
		entry->status = status;
		entry->length = status ? 0 : length;
		WRITE_ONCE(batch->done, batch->done + 1);
		last = batch->done == batch->count;
	}
	spin_unlock(&batch->lock);
	if (last)
		wake_up_all(&batch->finished);
}
