/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ABI of /dev/kws.
 *
 * Every ioctl's struct starts with its size. A newer, longer struct is accepted if the part that
 * this kernel does not know is zero (else E2BIG). Arrays have a stride for the same purpose.
 * Unknown flags and reserved fields must be zero (else EINVAL). Structs grow only at their end, and
 * every size from KWS_*_SIZE_VER0 on stays valid.
 */
#ifndef _UAPI_LINUX_KWS_H
#define _UAPI_LINUX_KWS_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KWS_ABI_VERSION		1

#define KWS_OP_NAME_SIZE	32
#define KWS_ITEM_PARAMS		2

/* Items may name file ranges. */
#define KWS_FEATURE_FILES	(1ULL << 0)

/**
 * struct kws_info - KWS_IOC_INFO, on the device
 * @size: in: the size of this struct.
 * @flags: in: 0.
 * @abi_version: out: KWS_ABI_VERSION.
 * @workers: out: how many CPUs work on batches.
 * @features: out: KWS_FEATURE_* bits.
 * @max_items: out: the most items in a batch.
 * @max_batches: out: the most open batches for one open of the device.
 * @max_length: out: the longest source of an item, in bytes.
 */
struct kws_info {
	__u32 size;
	__u32 flags;
	__u32 abi_version;
	__u32 workers;
	__aligned_u64 features;
	__u32 max_items;
	__u32 max_batches;
	__aligned_u64 max_length;
};

/* Find the operation called @name. Otherwise: the one with the lowest id from @id on. */
#define KWS_QUERY_BY_NAME	(1U << 0)

/**
 * struct kws_op_query - KWS_IOC_OP_QUERY, on the device; ENOENT if there is no such operation
 * @size: in: the size of this struct.
 * @flags: in: KWS_QUERY_* bits.
 * @id: in and out: the operation's number, which holds until it is unregistered.
 * @result_size: out: how many bytes it writes for every item, or 0 if that varies.
 * @nr_params: out: how many parameters it takes.
 * @piece_size: out: 0, or the length of the pieces of one item that workers take side by side.
 * @name: in and out: its name, with a terminating NUL.
 */
struct kws_op_query {
	__u32 size;
	__u32 flags;
	__u32 id;
	__u32 result_size;
	__u32 nr_params;
	__u32 piece_size;
	char name[KWS_OP_NAME_SIZE];
};

/* The source is the file @fd from the offset @src on. Otherwise it is memory at @src. */
#define KWS_ITEM_FILE		(1U << 0)

/* A length: up to the end of the file. */
#define KWS_LEN_EOF		(~0ULL)

/**
 * struct kws_item - one operation on one source
 * @op: the operation's id.
 * @flags: KWS_ITEM_* bits.
 * @cookie: comes back in the item's result.
 * @src: the source's address, or its offset in the file.
 * @len: the source's length, or KWS_LEN_EOF for a file.
 * @dst: the address of the destination.
 * @dst_len: its size.
 * @fd: with KWS_ITEM_FILE, a regular file or block device, open for reading. It may be closed as
 *	soon as the submit returns, and its position is neither used nor moved. Otherwise 0 or -1.
 * @reserved: 0.
 * @params: for the operation; 0 where it takes none.
 */
struct kws_item {
	__u32 op;
	__u32 flags;
	__aligned_u64 cookie;
	__aligned_u64 src;
	__aligned_u64 len;
	__aligned_u64 dst;
	__aligned_u64 dst_len;
	__s32 fd;
	__u32 reserved;
	__aligned_u64 params[KWS_ITEM_PARAMS];
};

/**
 * struct kws_result - what has become of an item
 * @cookie: the item's.
 * @length: how many bytes of the destination hold its result; 0 unless @status is 0.
 * @status: 0, a negative errno, or -EINPROGRESS while it is unfinished.
 * @reserved: 0.
 */
struct kws_result {
	__aligned_u64 cookie;
	__aligned_u64 length;
	__s32 status;
	__u32 reserved;
};

/* Give up at @deadline_ns. Otherwise wait until every item has finished. */
#define KWS_WAIT_DEADLINE	(1U << 0)

/**
 * struct kws_wait - KWS_IOC_WAIT, on a batch
 * @size: in: the size of this struct.
 * @flags: in: KWS_WAIT_* bits.
 * @deadline_ns: in: with KWS_WAIT_DEADLINE a time on CLOCK_MONOTONIC, else 0. One that has passed
 *	just reports the progress.
 * @results: in: the address of an array of struct kws_result, in the order of the items.
 * @count: in: its length, from 0 to the number of items.
 * @stride: in: the distance between its elements.
 * @done: out: how many items have finished, well or not.
 * @total: out: how many there are.
 * @bytes: out: how much of the sources has been read.
 *
 * Fails with ETIMEDOUT at the deadline, and fills everything in nevertheless.
 */
struct kws_wait {
	__u32 size;
	__u32 flags;
	__aligned_u64 deadline_ns;
	__aligned_u64 results;
	__u32 count;
	__u32 stride;
	__u32 done;
	__u32 total;
	__aligned_u64 bytes;
};

/**
 * struct kws_submit - KWS_IOC_SUBMIT, on the device; returns the batch's fd, close-on-exec
 * @size: the size of this struct.
 * @flags: 0.
 * @items: the address of an array of struct kws_item, which is copied.
 * @count: its length, at least 1.
 * @stride: the distance between its elements.
 * @wait: 0, or the address of a struct kws_wait, to wait as well. A signal or the deadline ends
 *	the wait but does not fail the call: compare its @done with its @total.
 *
 * A call that fails leaves no batch. A fault in one item is that item's status, and the others
 * run. The batch is cancelled as soon as the submitting process closes the fd, or any copy of it.
 */
struct kws_submit {
	__u32 size;
	__u32 flags;
	__aligned_u64 items;
	__u32 count;
	__u32 stride;
	__aligned_u64 wait;
};

/**
 * struct kws_cancel - KWS_IOC_CANCEL, on a batch
 * @size: the size of this struct.
 * @flags: 0.
 *
 * Unfinished items end with -ECANCELED at once, and nothing more is written to any destination.
 */
struct kws_cancel {
	__u32 size;
	__u32 flags;
};

#define KWS_INFO_SIZE_VER0	40
#define KWS_OP_QUERY_SIZE_VER0	56
#define KWS_ITEM_SIZE_VER0	72
#define KWS_RESULT_SIZE_VER0	24
#define KWS_WAIT_SIZE_VER0	48
#define KWS_SUBMIT_SIZE_VER0	32
#define KWS_CANCEL_SIZE_VER0	8

/* A destination of this size holds what the operation "zstd" makes of @len bytes. */
#define KWS_ZSTD_BOUND(len)	((len) + (len) / 128 + 128)

/* The numbers hold no size, so that the structs can grow. */
#define KWS_IOC_TYPE		0xB9
#define KWS_IOC_INFO		_IO(KWS_IOC_TYPE, 0x40)
#define KWS_IOC_OP_QUERY	_IO(KWS_IOC_TYPE, 0x41)
#define KWS_IOC_SUBMIT		_IO(KWS_IOC_TYPE, 0x42)
#define KWS_IOC_WAIT		_IO(KWS_IOC_TYPE, 0x43)
#define KWS_IOC_CANCEL		_IO(KWS_IOC_TYPE, 0x44)

#endif /* _UAPI_LINUX_KWS_H */
