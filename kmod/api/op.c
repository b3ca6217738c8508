// SPDX-License-Identifier: GPL-2.0
/* The registry of operations. */

#include <kws/op.h>
#include <linux/ctype.h>
#include <linux/export.h>
#include <linux/mutex.h>
#include <linux/xarray.h>

static DEFINE_MUTEX(kws_ops_lock);
static DEFINE_XARRAY_ALLOC1(kws_ops);	/* kws_ops_lock, and RCU */
static u32 kws_next_op_id;		/* kws_ops_lock */
static BLOCKING_NOTIFIER_HEAD(kws_op_watchers);

static bool kws_op_name_valid(const char *name)
{
	size_t i;

	for (i = 0; name && name[i]; i++)
		if (!isascii(name[i]) || !(isalnum(name[i]) || strchr("_-.", name[i])))
			return false;
	return i > 0 && i < KWS_OP_NAME_SIZE;
}

static bool kws_op_split_valid(const struct kws_op *op)
{
	if (!op->map)
		return !op->fold && !op->piece_size && !op->out_size;
	return op->fold && !op->update && op->piece_size && op->piece_size <= KWS_OP_MAX_PIECE;
}

static struct kws_op *kws_op_find(const char *name)
{
	struct kws_op *op;
	unsigned long id;

	lockdep_assert_held(&kws_ops_lock);
	xa_for_each(&kws_ops, id, op)
		if (!strcmp(op->name, name))
			return op;
	return NULL;
}

int kws_op_register(struct kws_op *op)
{
	int err = -EEXIST;

	if (!kws_op_name_valid(op->name) || op->nr_params > KWS_ITEM_PARAMS ||
	    !kws_op_split_valid(op))
		return -EINVAL;

	mutex_lock(&kws_ops_lock);
	if (!kws_op_find(op->name)) {
		op->leaving = false;
		refcount_set(&op->users, 1);
		init_completion(&op->unused);
		err = xa_alloc_cyclic(&kws_ops, &op->id, op, xa_limit_31b, &kws_next_op_id,
				      GFP_KERNEL);
	}
	mutex_unlock(&kws_ops_lock);
	return min(err, 0);
}
EXPORT_SYMBOL_GPL(kws_op_register);

void kws_op_unregister(struct kws_op *op)
{
	bool registered;

	mutex_lock(&kws_ops_lock);
	registered = xa_cmpxchg(&kws_ops, op->id, op, NULL, 0) == op;
	mutex_unlock(&kws_ops_lock);
	if (WARN_ONCE(!registered, "kws: operation %s is not registered\n", op->name))
		return;

	WRITE_ONCE(op->leaving, true);
	blocking_notifier_call_chain(&kws_op_watchers, 0, op);
	/*
	 * A kws_op_get() may have found the operation before we removed it, and not yet taken its
	 * reference. Wait for that, or the count could reach 0 first.
	 */
	synchronize_rcu();
	kws_op_put(op);
	wait_for_completion(&op->unused);
	op->id = 0;
}
EXPORT_SYMBOL_GPL(kws_op_unregister);

void kws_op_watch(struct notifier_block *watcher)
{
	blocking_notifier_chain_register(&kws_op_watchers, watcher);
}
EXPORT_SYMBOL_GPL(kws_op_watch);

void kws_op_unwatch(struct notifier_block *watcher)
{
	blocking_notifier_chain_unregister(&kws_op_watchers, watcher);
}
EXPORT_SYMBOL_GPL(kws_op_unwatch);

static struct kws_op *kws_op_hold(struct kws_op *op)
{
	if (op)
		refcount_inc(&op->users);
	return op;
}

struct kws_op *kws_op_get(u32 id)
{
	struct kws_op *op;

	rcu_read_lock();
	op = kws_op_hold(xa_load(&kws_ops, id));
	rcu_read_unlock();
	return op;
}
EXPORT_SYMBOL_GPL(kws_op_get);

struct kws_op *kws_op_get_next(u32 id)
{
	unsigned long index = id;
	struct kws_op *op;

	mutex_lock(&kws_ops_lock);
	op = kws_op_hold(xa_find(&kws_ops, &index, U32_MAX, XA_PRESENT));
	mutex_unlock(&kws_ops_lock);
	return op;
}
EXPORT_SYMBOL_GPL(kws_op_get_next);

struct kws_op *kws_op_get_by_name(const char *name)
{
	struct kws_op *op;

	mutex_lock(&kws_ops_lock);
	op = kws_op_hold(kws_op_find(name));
	mutex_unlock(&kws_ops_lock);
	return op;
}
EXPORT_SYMBOL_GPL(kws_op_get_by_name);

void kws_op_put(struct kws_op *op)
{
	if (refcount_dec_and_test(&op->users))
		complete(&op->unused);
}
EXPORT_SYMBOL_GPL(kws_op_put);
