/* SPDX-License-Identifier: GPL-2.0 */
/*
 * work->data, which kws shares with the kernel.
 *
 * While an item is idle, or waits for a timer or a grace period, the word is in the kernel's
 * format. While it is queued on kws it holds, from the top:
 *
 *   the tray's id | the kernel's last pool | the color | PENDING, INACTIVE and perhaps STATIC
 *
 * The kernel sets INACTIVE only together with PWQ, so INACTIVE alone marks the item as ours. The
 * last pool is put back when the item leaves kws. The item may still be running on that pool, and
 * the kernel's cancel and flush look for it there.
 */
#ifndef KWS_WQ_DATA_H
#define KWS_WQ_DATA_H

#include "wq.h"

#define KWS_WQ_POOL_SHIFT	(WORK_STRUCT_COLOR_SHIFT + KWS_WQ_COLOR_BITS)
#define KWS_WQ_POOL_BITS	(BITS_PER_LONG == 64 ? 24 : 8)
#define KWS_WQ_POOL_MASK	(BIT(KWS_WQ_POOL_BITS) - 1)
#define KWS_WQ_TRAY_SHIFT	(KWS_WQ_POOL_SHIFT + KWS_WQ_POOL_BITS)
#define KWS_WQ_TRAY_IDS		BIT(BITS_PER_LONG - KWS_WQ_TRAY_SHIFT)

/* The last pool of an item that only kws has had. The kernel finds no pool with this id. */
#define KWS_WQ_POOL_OURS	(WORK_OFFQ_POOL_NONE - 1)

static inline unsigned long kws_wq_data(const struct work_struct *work)
{
	return atomic_long_read(&work->data);
}

static inline bool kws_wq_data_ours(unsigned long data)
{
	return (data & (WORK_STRUCT_INACTIVE | WORK_STRUCT_PWQ)) == WORK_STRUCT_INACTIVE;
}

/*
 * True if the item has not been queued since INIT_WORK(). If a bucket has a run with its address,
 * that belongs to an earlier item in the same memory.
 */
static inline bool kws_wq_data_new(unsigned long data)
{
	return !(data & (WORK_STRUCT_INACTIVE | WORK_STRUCT_PWQ)) &&
	       data >> WORK_OFFQ_POOL_SHIFT == WORK_OFFQ_POOL_NONE;
}

/* @data must be in the kernel's format for an item that is on no queue. */
static inline bool kws_wq_data_disabled(unsigned long data)
{
#if KWS_HAVE_DISABLE_WORK
	return data & WORK_OFFQ_DISABLE_MASK;
#else
	return false;
#endif
}

/*
 * Likewise. True while the kernel's cancel_work_sync() owns PENDING and may be asleep, which only
 * kernels without disable_work() do.
 */
static inline bool kws_wq_data_cancelling(unsigned long data)
{
#if KWS_HAVE_DISABLE_WORK
	return false;
#else
	return data & WORK_OFFQ_CANCELING;
#endif
}

static inline unsigned int kws_wq_data_color(unsigned long data)
{
	return (data >> WORK_STRUCT_COLOR_SHIFT) % KWS_WQ_COLORS;
}

static inline unsigned int kws_wq_data_tray(unsigned long data)
{
	return data >> KWS_WQ_TRAY_SHIFT;
}

/* From the kernel's format to ours. */
static inline unsigned long kws_wq_data_pack(unsigned long data, unsigned long tray,
					     unsigned long color)
{
	unsigned long pool = min(data >> WORK_OFFQ_POOL_SHIFT, KWS_WQ_POOL_MASK);

	return tray << KWS_WQ_TRAY_SHIFT | pool << KWS_WQ_POOL_SHIFT |
	       color << WORK_STRUCT_COLOR_SHIFT | (data & WORK_STRUCT_STATIC) |
	       WORK_STRUCT_INACTIVE | WORK_STRUCT_PENDING;
}

/* Back to the kernel's, without PENDING. */
static inline unsigned long kws_wq_data_unpack(unsigned long data)
{
	unsigned long pool = (data >> KWS_WQ_POOL_SHIFT) & KWS_WQ_POOL_MASK;

	if (pool == KWS_WQ_POOL_MASK)
		pool = KWS_WQ_POOL_OURS;
	return pool << WORK_OFFQ_POOL_SHIFT | (data & WORK_STRUCT_STATIC);
}

/* @data is in our format. */
static inline unsigned long kws_wq_data_forget_pool(unsigned long data)
{
	return data | KWS_WQ_POOL_MASK << KWS_WQ_POOL_SHIFT;
}

/* Ends the caller's ownership of an item that is on no queue. */
static inline void kws_wq_release(struct work_struct *work)
{
	/* Pairs with the test_and_set_bit() of the next submit, the kernel's or ours. */
	clear_bit_unlock(WORK_STRUCT_PENDING_BIT, work_data_bits(work));
}

#endif /* KWS_WQ_DATA_H */
