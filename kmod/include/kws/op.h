/* SPDX-License-Identifier: GPL-2.0 */
/* Operations: functions over bytes that user space names in its batches. */
#ifndef KWS_OP_H
#define KWS_OP_H

#include <linux/completion.h>
#include <linux/kws.h>
#include <linux/notifier.h>
#include <linux/refcount.h>
#include <linux/sizes.h>

/**
 * struct kws_op_call - one item on its way through an operation
 * @state: &kws_op.state_size zeroed bytes, aligned as a u64, for the operation.
 * @params: the item's parameters, straight from user space.
 * @scratch_size: &kws_op.init may set how much working memory each &kws_op.map needs.
 * @write: appends to the item's destination. Call it through kws_op_write().
 */
struct kws_op_call {
	void *state;
	u64 params[KWS_ITEM_PARAMS];
	size_t scratch_size;
	int (*write)(struct kws_op_call *call, const void *data, size_t len);
};

#define KWS_OP_MAX_PIECE	SZ_1M

/**
 * struct kws_op_piece - part of a source, on its way from &kws_op.map to &kws_op.fold
 * @offset: where it starts in the source: a multiple of &kws_op.piece_size.
 * @len: its length. Only the last is short, and only that of an empty source is 0.
 * @out: &kws_op.out_size bytes, aligned as a u64, for map to fill.
 * @out_len: &kws_op.out_size, unless map lowers it.
 */
struct kws_op_piece {
	u64 offset;
	size_t len;
	void *out;
	size_t out_len;
};

/**
 * struct kws_op - an operation
 * @name: up to 31 letters, digits, '_', '-' and '.'.
 * @nr_params: how many parameters it takes. An item that sets any other is refused.
 * @result_size: how many bytes it writes for every item, or 0 if that varies.
 * @state_size: the size of &kws_op_call.state.
 * @piece_size: with @map: the length of a piece, up to %KWS_OP_MAX_PIECE.
 * @out_size: with @map: the most that it makes of a piece.
 * @init: optional: starts an item.
 * @update: optional: gets the next bytes of the source, at most 1 MiB. Without it or @map the
 *	source is not read.
 * @map: instead of @update, for an item that splits: turns the piece at @data into piece->out.
 *	@scratch holds whatever was left there, possibly by another user's item.
 * @fold: with @map: gets each mapped piece, in order.
 * @final: optional: ends an item whose source has been read in full.
 * @release: optional: frees what a successful @init took, however the item has ended.
 *
 * The callbacks run on workers and may sleep. Many items run at once. The callbacks of one item
 * run one after the other, except that @map runs beside itself, @fold and @final. So it may read
 * only what @init has left in the state. A negative errno from any of them ends the item and
 * becomes its status.
 */
struct kws_op {
	const char *name;
	unsigned int nr_params;
	unsigned int result_size;
	size_t state_size;
	size_t piece_size;
	size_t out_size;
	int (*init)(struct kws_op_call *call);
	int (*update)(struct kws_op_call *call, const void *data, size_t len);
	int (*map)(const struct kws_op_call *call, struct kws_op_piece *piece, const void *data,
		   void *scratch);
	int (*fold)(struct kws_op_call *call, const struct kws_op_piece *piece);
	int (*final)(struct kws_op_call *call);
	void (*release)(struct kws_op_call *call);

	/* private: */
	u32 id;				/* constant while registered, else 0 */
	bool leaving;			/* set when unregistering begins */
	refcount_t users;
	struct completion unused;
};

/**
 * kws_op_register() - offer an operation to user space
 * @op: the operation, which must stay valid until it is unregistered.
 *
 * Context: Sleeps.
 * Return: 0, -ENOMEM, -EEXIST if the name is taken, or -EINVAL for a bad name, too many parameters,
 * or callbacks and sizes that do not go together.
 */
int kws_op_register(struct kws_op *op);

/**
 * kws_op_unregister() - withdraw an operation
 * @op: the operation.
 *
 * Items that use it end with -ENOENT after their current chunk. When this returns none of its
 * callbacks is running, so its module may unload. A stalled read of such an item delays that.
 *
 * Context: Sleeps. Not from a callback of an operation.
 */
void kws_op_unregister(struct kws_op *op);

/**
 * kws_op_write() - append to an item's result
 * @call: the item.
 * @data: the bytes.
 * @len: how many.
 *
 * Context: The operation's init, update, fold or final callback. Sleeps.
 * Return: 0, or an error for the callback to return: -ENOSPC, -EFAULT or -ECANCELED.
 */
static inline int kws_op_write(struct kws_op_call *call, const void *data, size_t len)
{
	return call->write(call, data, len);
}

/**
 * kws_op_get() - look an operation up by its number
 * @id: the number. Numbers start at 1, and a withdrawn one is not given out again soon.
 *
 * Context: Any.
 * Return: The operation, to be given back with kws_op_put(), or NULL.
 */
struct kws_op *kws_op_get(u32 id);

/**
 * kws_op_get_next() - look up the operation with the lowest number from @id on
 * @id: the number.
 *
 * Context: Sleeps.
 * Return: As kws_op_get().
 */
struct kws_op *kws_op_get_next(u32 id);

/**
 * kws_op_get_by_name() - look an operation up by its name
 * @name: the name.
 *
 * Context: Sleeps.
 * Return: As kws_op_get().
 */
struct kws_op *kws_op_get_by_name(const char *name);

/**
 * kws_op_put() - give back an operation that was looked up
 * @op: the operation.
 *
 * Context: Any.
 */
void kws_op_put(struct kws_op *op);

/**
 * kws_op_id() - an operation's number
 * @op: an operation that the caller has registered or looked up.
 *
 * Context: Any.
 * Return: The number.
 */
static inline u32 kws_op_id(const struct kws_op *op)
{
	return op->id;
}

/**
 * kws_op_leaving() - whether kws_op_unregister() waits for the caller's kws_op_put()
 * @op: an operation that the caller has looked up.
 *
 * Context: Any.
 * Return: True if so.
 */
static inline bool kws_op_leaving(const struct kws_op *op)
{
	return READ_ONCE(op->leaving);
}

/**
 * kws_op_watch() - be told of every operation that starts leaving
 * @watcher: is called with the operation as its data, and may sleep.
 *
 * Context: Sleeps.
 */
void kws_op_watch(struct notifier_block *watcher);

/**
 * kws_op_unwatch() - undo kws_op_watch()
 * @watcher: as given there.
 *
 * Context: Sleeps.
 */
void kws_op_unwatch(struct notifier_block *watcher);

#endif /* KWS_OP_H */
