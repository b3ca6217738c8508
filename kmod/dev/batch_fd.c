// SPDX-License-Identifier: GPL-2.0
/* A batch's file descriptor: the submit that makes it, and wait, poll, cancel and close. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/time_namespace.h>

#include "abi.h"
#include "batch.h"

static bool kws_batch_finished(struct kws_batch *batch)
{
	bool finished;

	/* The lock makes what the lanes wrote visible. */
	spin_lock(&batch->lock);
	finished = batch->done == batch->count;
	spin_unlock(&batch->lock);
	return finished;
}

static int kws_wait_get(struct kws_wait *wait, const void __user *arg, u32 nr_items)
{
	int err = kws_abi_get(wait, sizeof(*wait), KWS_WAIT_SIZE_VER0, arg);

	if (err)
		return err;
	if ((wait->flags & ~KWS_WAIT_DEADLINE) || wait->count > nr_items ||
	    (wait->deadline_ns && !(wait->flags & KWS_WAIT_DEADLINE)))
		return -EINVAL;
	if (!wait->count)
		return 0;
	err = kws_abi_check_size(wait->stride, KWS_RESULT_SIZE_VER0);
	if (!err && !kws_abi_range_ok(wait->results, (u64)wait->count * wait->stride))
		err = -EFAULT;
	return err;
}

/* From the caller's time namespace. timens_ktime_to_host() is not exported. */
static ktime_t kws_host_deadline(u64 deadline_ns)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	return max_t(ktime_t, min_t(u64, deadline_ns, KTIME_MAX / 2) - timespec64_to_ns(&offset), 0);
}

/* Returns 0, -ETIMEDOUT or -ERESTARTSYS. */
static int kws_batch_sleep(struct kws_batch *batch, const struct kws_wait *wait)
{
	ktime_t deadline = kws_host_deadline(wait->deadline_ns);
	bool timed = wait->flags & KWS_WAIT_DEADLINE;
	DEFINE_WAIT(entry);
	int err = 0;

	while (!err) {
		prepare_to_wait(&batch->finished, &entry, TASK_INTERRUPTIBLE | TASK_FREEZABLE);
		if (READ_ONCE(batch->done) == batch->count)
			break;
		if (signal_pending(current))
			err = -ERESTARTSYS;
		else if (!schedule_hrtimeout(timed ? &deadline : NULL, HRTIMER_MODE_ABS))
			err = -ETIMEDOUT;
	}
	finish_wait(&batch->finished, &entry);
	return kws_batch_finished(batch) ? 0 : err;
}

static void kws_results_get(struct kws_batch *batch, struct kws_result *results, u32 first,
			    u32 count)
{
	const struct kws_entry *entry = &batch->entries[first];

	spin_lock(&batch->lock);
	for (; count--; entry++) {
		bool cancelled = entry->status == -EINPROGRESS && batch->cancelled;

		*results++ = (struct kws_result){
			entry->item.cookie, entry->length, cancelled ? -ECANCELED : entry->status,
		};
	}
	spin_unlock(&batch->lock);
}

static int kws_results_put(struct kws_batch *batch, const struct kws_wait *wait)
{
	size_t known = min_t(size_t, sizeof(struct kws_result), wait->stride);
	char __user *to = u64_to_user_ptr(wait->results);
	struct kws_result results[16];
	u32 i, count;

	for (i = 0; i < wait->count; i += count, to += count * wait->stride) {
		/* Several at once, unless the caller's struct has another size. */
		count = wait->stride == sizeof(*results) ?
			min_t(u32, wait->count - i, ARRAY_SIZE(results)) : 1;
		kws_results_get(batch, results, i, count);
		if (copy_to_user(to, results, count * known) ||
		    (wait->stride > known && clear_user(to + known, wait->stride - known)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

/* Reports to the caller, who need not be the submitter. */
static int kws_batch_wait(struct kws_batch *batch, struct kws_wait *wait, void __user *arg)
{
	int err = kws_batch_sleep(batch, wait);

	/*
	 * Lanes may finish more entries meanwhile. Count first, so that every counted result is
	 * final.
	 */
	wait->done = READ_ONCE(batch->done);
	wait->total = batch->count;
	wait->bytes = atomic64_read(&batch->bytes);
	return kws_results_put(batch, wait) ?: kws_abi_put(arg, wait, sizeof(*wait)) ?: err;
}

static long kws_batch_ioctl(struct file *file, unsigned int cmd, unsigned long argument)
{
	struct kws_batch *batch = file->private_data;
	void __user *arg = (void __user *)argument;
	struct kws_cancel cancel;
	struct kws_wait wait;
	int err;

	switch (cmd) {
	case KWS_IOC_WAIT:
		return kws_wait_get(&wait, arg, batch->count) ?: kws_batch_wait(batch, &wait, arg);
	case KWS_IOC_CANCEL:
		err = kws_abi_get(&cancel, sizeof(cancel), KWS_CANCEL_SIZE_VER0, arg);
		if (err || cancel.flags)
			return err ?: -EINVAL;
		kws_batch_cancel(batch);
		return 0;
	default:
		return -ENOTTY;
	}
}

static __poll_t kws_batch_poll(struct file *file, poll_table *table)
{
	struct kws_batch *batch = file->private_data;

	poll_wait(file, &batch->finished, table);
	return kws_batch_finished(batch) ? EPOLLIN | EPOLLRDNORM : 0;
}

/*
 * Any close by the submitter cancels the batch, not only the last close. The submitter may free its
 * buffers afterwards, and cannot know whether a child that some library has forked still has the
 * fd. Its exit and exec count as a close, but the end of one of its threads does not.
 */
static int kws_batch_flush(struct file *file, fl_owner_t owner)
{
	struct kws_batch *batch = file->private_data;

	if (task_tgid(current) == batch->process &&
	    (!(current->flags & PF_EXITING) || !atomic_read(&current->signal->live)))
		kws_batch_cancel(batch);
	return 0;
}

static int kws_batch_release(struct inode *inode, struct file *file)
{
	struct kws_batch *batch = file->private_data;

	kws_batch_cancel(batch);
	atomic_dec(&batch->client->nr_batches);
	kws_batch_put(batch);
	return 0;
}

static const struct file_operations kws_batch_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = kws_batch_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = kws_batch_poll,
	.flush = kws_batch_flush,
	.release = kws_batch_release,
};

static int kws_submit_get(struct kws_submit *submit, struct kws_wait *wait, const void __user *arg)
{
	int err = kws_abi_get(submit, sizeof(*submit), KWS_SUBMIT_SIZE_VER0, arg);

	if (err)
		return err;
	if (submit->flags || !submit->count)
		return -EINVAL;
	if (submit->count > KWS_MAX_ITEMS)
		return -E2BIG;
	err = kws_abi_check_size(submit->stride, KWS_ITEM_SIZE_VER0);
	if (err)
		return err;
	if (!kws_abi_range_ok(submit->items, (u64)submit->count * submit->stride) ||
	    !kws_abi_range_ok(submit->wait, 0))
		return -EFAULT;
	return submit->wait ? kws_wait_get(wait, u64_to_user_ptr(submit->wait), submit->count) : 0;
}

static struct file *kws_batch_open(struct kws_client *client, const struct kws_submit *submit)
{
	struct kws_batch *batch;
	struct file *file;

	if (!atomic_add_unless(&client->nr_batches, 1, KWS_MAX_BATCHES))
		return ERR_PTR(-EAGAIN);
	batch = kws_batch_create(client, submit);
	if (IS_ERR(batch)) {
		file = ERR_CAST(batch);
	} else {
		file = anon_inode_getfile("[kws-batch]", &kws_batch_fops, batch, O_RDONLY);
		if (!IS_ERR(file))
			return file;
		kws_batch_put(batch);
	}
	atomic_dec(&client->nr_batches);
	return file;
}

long kws_submit_ioctl(struct kws_client *client, const void __user *arg)
{
	struct kws_submit submit;
	struct kws_batch *batch;
	struct kws_wait wait;
	struct file *file;
	int fd, err;

	err = kws_submit_get(&submit, &wait, arg);
	if (err)
		return err;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0)
		return fd;
	file = kws_batch_open(client, &submit);
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}

	batch = file->private_data;
	kws_dispatch_add(batch);
	/* A signal must not restart the call, which would submit twice. */
	if (submit.wait && kws_batch_wait(batch, &wait, u64_to_user_ptr(submit.wait)) == -EFAULT) {
		kws_batch_cancel(batch);
		fput(file);
		put_unused_fd(fd);
		return -EFAULT;
	}
	fd_install(fd, file);
	return fd;
}
