// SPDX-License-Identifier: GPL-2.0
/* Reading an entry's source and writing its destination, on the submitter's behalf. */

#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "batch.h"

/* How often a page that was just faulted in may fail again before the write gives up. */
#define KWS_FAULT_RETRIES	16
/* The pause before a read is restarted, in which the holder of the file's lock can run. */
#define KWS_RESTART_MS		1

/* Whether a worker would get what the calling process does. */
static bool kws_worker_can_read(struct file *file)
{
	/*
	 * kernel_read() would log a warning for the first two, and direct I/O may refuse our
	 * buffer.
	 */
	if (!file->f_op->read_iter || file->f_op->read || (file->f_flags & O_DIRECT))
		return false;
	if (!(file->f_mode & FMODE_PREAD))
		return false;
	/* procfs and kernfs, which have this flag, answer for the namespaces of whoever reads. */
	return !(file_inode(file)->i_sb->s_iflags & SB_I_NOEXEC) ||
	       current->nsproxy == init_task.nsproxy;
}

/* In the submitter's context. Returns a reference. */
struct file *kws_source_open(const struct kws_item *item)
{
	struct file *file = fget(item->fd);
	umode_t mode;
	int err;

	if (!file)
		return ERR_PTR(-EBADF);
	mode = file_inode(file)->i_mode;
	if (!(file->f_mode & FMODE_READ))
		err = -EBADF;
	else if (S_ISDIR(mode))
		err = -EISDIR;
	else if ((!S_ISREG(mode) && !S_ISBLK(mode)) || !kws_worker_can_read(file))
		err = -EOPNOTSUPP;
	else
		return file;
	fput(file);
	return ERR_PTR(err);
}

/*
 * False once the submitter has exited or called exec. The mm's count of users cannot tell us that,
 * because a lane that is stalled in a page fault counts as a user too.
 */
bool kws_submitter_lives(struct kws_batch *batch)
{
	struct task_struct *leader, *thread;
	bool lives = false;

	rcu_read_lock();
	leader = pid_task(batch->process, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, thread) {
			/*
			 * A thread may start another and exit while we walk the list. If we see the
			 * first without its mm, we must find the second. Pairs with the barrier in
			 * exit_mm().
			 */
			lives = smp_load_acquire(&thread->mm) == batch->mm;
			if (lives)
				break;
		}
	}
	rcu_read_unlock();
	return lives;
}

/* Fails after the submitter's exit: pages that we faulted in then would be charged to no cgroup. */
static bool kws_mm_borrow(struct kws_batch *batch)
{
	if (!kws_submitter_lives(batch) || !mmget_not_zero(batch->mm))
		return false;
	kthread_use_mm(batch->mm);
	return true;
}

static void kws_mm_return(struct mm_struct *mm)
{
	kthread_unuse_mm(mm);
	mmput(mm);
}

/*
 * A worker gets no signals, so a file's -EINTR or -EAGAIN is an answer, and becomes the item's
 * status. But a sysfs file whose lock is taken may call restart_syscall(), which marks a signal as
 * pending and returns a code for the way back to user space. We do what that path would: clear the
 * mark, which would cut this worker's later waits short, and read again.
 */
static ssize_t kws_file_read(struct kws_batch *batch, struct file *file, void *buffer, size_t len,
			     loff_t from)
{
	while (!READ_ONCE(batch->cancelled)) {
		const struct cred *own = override_creds(batch->cred);
		loff_t pos = from;
		ssize_t got = kernel_read(file, buffer, len, &pos);

		revert_creds(own);
		if (got != -ERESTARTSYS && got != -ERESTARTNOINTR && got != -ERESTARTNOHAND)
			return got;
		flush_signals(current);
		msleep(KWS_RESTART_MS);
	}
	return -ECANCELED;
}

/* Returns how many bytes it has read, 0 at the end of a file, or an error. */
ssize_t kws_source_read(struct kws_flow *flow, void *buffer, u64 offset, size_t len)
{
	struct kws_entry *entry = flow->entry;
	struct kws_batch *batch = flow->batch;
	u64 from = entry->item.src + offset;
	ssize_t got;

	if (entry->file)
		return kws_file_read(batch, entry->file, buffer, len, from);
	if (!kws_mm_borrow(batch))
		return -ECANCELED;
	got = copy_from_user(buffer, u64_to_user_ptr(from), len) ? -EFAULT : len;
	kws_mm_return(batch->mm);
	return got;
}

/*
 * Writes within one page. The copy is made under the batch's lock, so that none follows a cancel,
 * and the fault is taken outside it, so that a cancel never waits for one.
 */
static int kws_write_page(struct kws_batch *batch, char __user *to, const void *data, size_t len)
{
	unsigned int tries;
	int err;

	for (tries = 0; tries < KWS_FAULT_RETRIES; tries++) {
		spin_lock(&batch->lock);
		pagefault_disable();
		if (batch->cancelled)
			err = -ECANCELED;
		else
			err = copy_to_user(to, data, len) ? -EFAULT : 0;
		pagefault_enable();
		spin_unlock(&batch->lock);
		if (err != -EFAULT || fault_in_safe_writeable(to, len))
			break;
	}
	return err;
}

int kws_result_write(struct kws_op_call *call, const void *data, size_t len)
{
	struct kws_flow *flow = container_of(call, struct kws_flow, call);
	const struct kws_item *item = &flow->entry->item;
	struct kws_batch *batch = flow->batch;
	int err = 0;

	if (len > item->dst_len - flow->written)
		return -ENOSPC;
	if (!kws_mm_borrow(batch))
		return -ECANCELED;
	while (len && !err) {
		u64 to = item->dst + flow->written;
		size_t part = min_t(size_t, len, PAGE_SIZE - offset_in_page(to));

		err = kws_write_page(batch, u64_to_user_ptr(to), data, part);
		flow->written += part;
		data += part;
		len -= part;
		cond_resched();
	}
	kws_mm_return(batch->mm);
	return err;
}
