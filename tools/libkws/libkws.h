/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libkws: batches on /dev/kws. The library keeps no state, so any thread may make any call. A call
 * that fails returns a negative errno, and <linux/kws.h> describes the structs.
 *
 * The inline functions pass the sizes that the caller was compiled with, so a program keeps
 * working with a library and a module whose structs have grown.
 */
#ifndef LIBKWS_H
#define LIBKWS_H

#include <linux/kws.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For kws_batch_wait_until(). Deadline 0 has always passed. */
#define KWS_NO_DEADLINE	(~0ULL)

struct kws_progress {
	uint32_t done, total;	/* items */
	uint64_t bytes;		/* of the sources that have been read */
};

/* Returns the device's fd, which is close-on-exec. */
int kws_open(void);

/* Returns the deadline that lies @ns nanoseconds ahead. */
uint64_t kws_deadline_in(uint64_t ns);

/* Ends the unfinished items with -ECANCELED. Nothing is written to any destination afterwards. */
int kws_batch_cancel(int batch);

int kws_get_info_sized(int device, struct kws_info *info, size_t size);
int kws_query_sized(int device, const char *name, uint32_t id, struct kws_op_query *op,
		    size_t size);
int kws_batch_submit_sized(int device, const struct kws_item *items, unsigned int count,
			   size_t stride);
int kws_batch_wait_sized(int batch, uint64_t deadline_ns, struct kws_progress *progress,
			 struct kws_result *results, unsigned int count, size_t stride);
int kws_batch_run_sized(int device, const struct kws_item *items, size_t item_stride,
			struct kws_result *results, size_t result_stride, unsigned int count);

static inline int kws_get_info(int device, struct kws_info *info)
{
	return kws_get_info_sized(device, info, sizeof(*info));
}

static inline int kws_find_op(int device, const char *name, struct kws_op_query *op)
{
	return kws_query_sized(device, name, 0, op, sizeof(*op));
}

/* Finds the operation with the lowest id from @id on. Returns -ENOENT after the last. */
static inline int kws_next_op(int device, uint32_t id, struct kws_op_query *op)
{
	return kws_query_sized(device, NULL, id, op, sizeof(*op));
}

/* Fills @item in, with a cookie and parameters of 0. */
static inline void kws_prep_memory(struct kws_item *item, uint32_t op, const void *src, size_t len,
				   void *dst, size_t dst_len)
{
	memset(item, 0, sizeof(*item));
	item->op = op;
	item->src = (uintptr_t)src;
	item->len = len;
	item->dst = (uintptr_t)dst;
	item->dst_len = dst_len;
}

/* Likewise. @len may be KWS_LEN_EOF. */
static inline void kws_prep_file(struct kws_item *item, uint32_t op, int fd, uint64_t offset,
				 uint64_t len, void *dst, size_t dst_len)
{
	kws_prep_memory(item, op, NULL, 0, dst, dst_len);
	item->flags = KWS_ITEM_FILE;
	item->fd = fd;
	item->src = offset;
	item->len = len;
}

/*
 * Returns the batch's fd, which polls readable once every item has finished. Closing it, or a dup
 * of it, in this process cancels the batch.
 */
static inline int kws_batch_submit(int device, const struct kws_item *items, unsigned int count)
{
	return kws_batch_submit_sized(device, items, count, sizeof(*items));
}

/*
 * Waits for every item, across signals, and fetches the results of the first @count. At the
 * deadline it returns -ETIMEDOUT, and fills everything in nevertheless. @progress may be NULL.
 */
static inline int kws_batch_wait_until(int batch, uint64_t deadline_ns,
				       struct kws_progress *progress, struct kws_result *results,
				       unsigned int count)
{
	return kws_batch_wait_sized(batch, deadline_ns, progress, results, count, sizeof(*results));
}

static inline int kws_batch_wait(int batch, struct kws_result *results, unsigned int count)
{
	return kws_batch_wait_until(batch, KWS_NO_DEADLINE, NULL, results, count);
}

/* Submits, waits and closes. It returns 0 even if items have failed: see their results. */
static inline int kws_batch_run(int device, const struct kws_item *items,
				struct kws_result *results, unsigned int count)
{
	return kws_batch_run_sized(device, items, sizeof(*items), results, sizeof(*results), count);
}

#ifdef __cplusplus
}
#endif

#endif /* LIBKWS_H */
