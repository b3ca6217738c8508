// SPDX-License-Identifier: GPL-2.0
/* /dev/kws, and the pool that runs its batches. */

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "abi.h"
#include "batch.h"
#include "dev.h"

/* Apart from the system pool, so that a stalled read or fault holds up no kernel client. */
static struct kws_pool *kws_user_pool;

static int kws_info_ioctl(void __user *arg)
{
	struct kws_info info;
	int err = kws_abi_get(&info, sizeof(info), KWS_INFO_SIZE_VER0, arg);

	if (err || info.flags)
		return err ?: -EINVAL;
	info.abi_version = KWS_ABI_VERSION;
	info.workers = kws_pool_concurrency(kws_user_pool);
	info.features = KWS_FEATURE_FILES;
	info.max_items = KWS_MAX_ITEMS;
	info.max_batches = KWS_MAX_BATCHES;
	info.max_length = KWS_MAX_LENGTH;
	return kws_abi_put(arg, &info, sizeof(info));
}

static int kws_query_ioctl(void __user *arg)
{
	struct kws_op_query query;
	struct kws_op *op;
	int err = kws_abi_get(&query, sizeof(query), KWS_OP_QUERY_SIZE_VER0, arg);

	if (err || (query.flags & ~KWS_QUERY_BY_NAME))
		return err ?: -EINVAL;
	if (!(query.flags & KWS_QUERY_BY_NAME))
		op = kws_op_get_next(query.id);
	else if (memchr(query.name, 0, sizeof(query.name)))
		op = kws_op_get_by_name(query.name);
	else
		return -ENAMETOOLONG;
	if (!op)
		return -ENOENT;

	query.id = kws_op_id(op);
	query.result_size = op->result_size;
	query.nr_params = op->nr_params;
	query.piece_size = op->piece_size;
	strscpy_pad(query.name, op->name, sizeof(query.name));
	kws_op_put(op);
	return kws_abi_put(arg, &query, sizeof(query));
}

static long kws_dev_ioctl(struct file *file, unsigned int cmd, unsigned long argument)
{
	void __user *arg = (void __user *)argument;

	switch (cmd) {
	case KWS_IOC_INFO:
		return kws_info_ioctl(arg);
	case KWS_IOC_OP_QUERY:
		return kws_query_ioctl(arg);
	case KWS_IOC_SUBMIT:
		return kws_submit_ioctl(file->private_data, arg);
	default:
		return -ENOTTY;
	}
}

static int kws_dev_open(struct inode *inode, struct file *file)
{
	file->private_data = kws_client_create(kws_user_pool);
	return PTR_ERR_OR_ZERO(file->private_data) ?: nonseekable_open(inode, file);
}

static int kws_dev_release(struct inode *inode, struct file *file)
{
	kws_client_put(file->private_data);
	return 0;
}

static const struct file_operations kws_dev_fops = {
	.owner = THIS_MODULE,
	.open = kws_dev_open,
	.release = kws_dev_release,
	.unlocked_ioctl = kws_dev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice kws_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kws",
	.fops = &kws_dev_fops,
	.mode = 0600,
};

int kws_dev_init(void)
{
	static const struct kws_pool_attrs attrs = { .flags = KWS_POOL_FREEZABLE };
	int err;

	kws_user_pool = kws_pool_create("user", &attrs);
	if (IS_ERR(kws_user_pool))
		return PTR_ERR(kws_user_pool);
	err = kws_suspend_init();
	if (err)
		goto destroy_pool;
	err = misc_register(&kws_device);
	if (!err)
		return 0;

	kws_suspend_exit();
destroy_pool:
	kws_pool_destroy(kws_user_pool);
	return err;
}

/* Every fd is closed. Lanes of cancelled batches may still be ending, which the drain waits for. */
void kws_dev_exit(void)
{
	misc_deregister(&kws_device);
	kws_suspend_exit();
	kws_pool_destroy(kws_user_pool);
}
