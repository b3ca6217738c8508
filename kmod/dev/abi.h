/* SPDX-License-Identifier: GPL-2.0 */
/* Copying the ABI's structs, which user space may know at another size than this module. */
#ifndef KWS_DEV_ABI_H
#define KWS_DEV_ABI_H

#include <linux/kws.h>
#include <linux/uaccess.h>

#define KWS_MAX_ITEMS	65536U
#define KWS_MAX_BATCHES	256U
#define KWS_MAX_LENGTH	BIT_ULL(48)
/* For a struct, and for a stride. */
#define KWS_MAX_SIZE	4096U

static inline int kws_abi_check_size(u32 size, size_t oldest)
{
	if (size < oldest)
		return -EINVAL;
	return size > KWS_MAX_SIZE ? -E2BIG : 0;
}

/* Reads a struct that starts with its size. */
static inline int kws_abi_get(void *dst, size_t known, size_t oldest, const void __user *src)
{
	u32 size;
	int err;

	if (get_user(size, (const u32 __user *)src))
		return -EFAULT;
	err = kws_abi_check_size(size, oldest) ?: copy_struct_from_user(dst, known, src, size);
	*(u32 *)dst = size;
	return err;
}

/* Writes such a struct back. The part that this module does not know was zero, and stays so. */
static inline int kws_abi_put(void __user *dst, const void *src, size_t known)
{
	return copy_to_user(dst, src, min_t(size_t, known, *(const u32 *)src)) ? -EFAULT : 0;
}

/* True if the range lies in user space, without wrapping or losing bits. */
static inline bool kws_abi_range_ok(u64 address, u64 len)
{
	return address == (unsigned long)address && len == (size_t)len &&
	       access_ok(u64_to_user_ptr(address), len);
}

#endif /* KWS_DEV_ABI_H */
