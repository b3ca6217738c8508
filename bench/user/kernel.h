/* SPDX-License-Identifier: GPL-2.0 */
/* What the workloads use of the kernel's headers. */
#ifndef KWS_BENCH_KERNEL_H
#define KWS_BENCH_KERNEL_H

#include <endian.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define u8			__u8
#define u32			__u32
#define S32_MAX			INT32_MAX
#define BIT(n)			(1UL << (n))
#define hweight32		__builtin_popcount
#define cpu_to_be32		htobe32
#define be32_to_cpup(p)		be32toh(*(p))
#define noinline		__attribute_noinline__
#define OPTIMIZER_HIDE_VAR(var)	asm("" : "+r"(var))
#define EXPORT_SYMBOL_GPL(...)

#endif /* KWS_BENCH_KERNEL_H */
