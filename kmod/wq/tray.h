/* SPDX-License-Identifier: GPL-2.0 */
/* Trays, their runners and their gates. Interrupts are off unless a function says otherwise. */
#ifndef KWS_WQ_TRAY_H
#define KWS_WQ_TRAY_H

#include <linux/sched.h>

#include "wq.h"

struct kws_wq_sleeper {
	struct list_head node;		/* queue->lock */
	struct task_struct *task;
};

void kws_wq_tray_init(struct kws_wq_queue *queue, int cpu);
void kws_wq_tray_kick(struct kws_wq_tray *tray);
void kws_wq_gate_put(struct kws_wq_tray *tray);
void kws_wq_set_limits(struct kws_wq_queue *queue, unsigned int max_active);
void kws_wq_trays_freeze(struct kws_wq_queue *queue, bool grace);
void kws_wq_trays_thaw(struct kws_wq_queue *queue);
bool kws_wq_no_runners(struct kws_wq_queue *queue);

void kws_wq_wake(struct kws_wq_queue *queue);
void kws_wq_sleeper_add(struct kws_wq_queue *queue, struct kws_wq_sleeper *sleeper);
void kws_wq_sleeper_remove(struct kws_wq_queue *queue, struct kws_wq_sleeper *sleeper);

/*
 * Like wait_event(), which we cannot use: wakers have interrupts off, and on PREEMPT_RT a wait
 * queue's lock sleeps. A waker changes the state under a lock that @condition takes too. So either
 * the sleeper sees the change, or the waker sees the sleeper on the list.
 */
#define kws_wq_wait(queue, condition)					\
	do {								\
		struct kws_wq_queue *__queue = (queue);			\
		struct kws_wq_sleeper __sleeper;			\
									\
		kws_wq_sleeper_add(__queue, &__sleeper);		\
		for (;;) {						\
			set_current_state(TASK_UNINTERRUPTIBLE);	\
			if (condition)					\
				break;					\
			schedule();					\
		}							\
		kws_wq_sleeper_remove(__queue, &__sleeper);		\
	} while (0)

static inline unsigned int kws_wq_color(const struct kws_wq_queue *queue)
{
	return READ_ONCE(queue->epoch) % KWS_WQ_COLORS;
}

/* Under the tray's lock. Shuts the intake, after which the tray's list and counts are complete. */
static __always_inline void kws_wq_tray_collect(struct kws_wq_tray *tray)
{
	struct kws_wq_intake *intake = &tray->intake;
	unsigned int color = intake->color;

	if (color == KWS_WQ_SHUT)
		return;
	raw_spin_lock(&intake->lock);
	list_splice_tail_init(&intake->items, &tray->items);
	WRITE_ONCE(tray->in_flight[color], tray->in_flight[color] + intake->count);
	WRITE_ONCE(tray->accepted, tray->accepted + intake->count);
	WRITE_ONCE(intake->count, 0);
	WRITE_ONCE(intake->color, KWS_WQ_SHUT);
	raw_spin_unlock(&intake->lock);
}

/* Under the tray's lock. Whether it has an item that may start. */
static __always_inline bool kws_wq_tray_ready(const struct kws_wq_tray *tray)
{
	return !list_empty(&tray->items) && (likely(!tray->freezing) || tray->quota);
}

/* Under the tray's lock. Sees to it that the tray's items have a runner coming. */
static __always_inline void kws_wq_tray_attend(struct kws_wq_tray *tray)
{
	if (!tray->posted && !tray->starved && kws_wq_tray_ready(tray))
		kws_wq_tray_kick(tray);
}

/* Under the tray's lock. Queues an item that is counted as in flight. */
static __always_inline void kws_wq_tray_add(struct kws_wq_tray *tray, struct work_struct *work)
{
	bool wanted = !tray->posted ||
		      (!list_empty(&tray->items) && tray->posted != KWS_WQ_ALL_POSTED);

	kws_wq_tray_collect(tray);
	list_add_tail(&work->entry, &tray->items);
	if (wanted && !tray->starved && kws_wq_tray_ready(tray))
		kws_wq_tray_kick(tray);
}

/* Under the tray's lock. An item has run, or was cancelled. If true, kws_wq_wake() must follow. */
static __always_inline bool kws_wq_tray_retire(struct kws_wq_tray *tray, unsigned int color)
{
	unsigned int left = tray->in_flight[color] - 1;

	WRITE_ONCE(tray->in_flight[color], left);
	return !left && color != kws_wq_color(tray->queue);
}

#endif /* KWS_WQ_TRAY_H */
