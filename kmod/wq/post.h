/* SPDX-License-Identifier: GPL-2.0 */
/* Getting a tray's items a thread, and waiting for a queue. */
#ifndef KWS_WQ_POST_H
#define KWS_WQ_POST_H

#include <linux/sched.h>

#include "wq.h"

struct kws_wq_sleeper {
	struct list_head node;		/* queue->lock */
	struct task_struct *task;
};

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

void kws_wq_kick(struct irq_work *kick);
void kws_wq_tick(void *class);

/* These and the functions below are called under the tray's lock. */
void kws_wq_post(struct kws_wq_tray *tray);
void kws_wq_recall(struct kws_wq_tray *tray);
void kws_wq_attend(struct kws_wq_tray *tray);

/* How many items on the list have a place. */
static inline unsigned int kws_wq_placed(const struct kws_wq_tray *tray)
{
	return max_t(int, min(tray->places, tray->load) - tray->taken, 0);
}

/* How many items may start. */
static inline unsigned int kws_wq_ready(const struct kws_wq_tray *tray)
{
	return likely(tray->state == KWS_WQ_OPEN) ? kws_wq_placed(tray) : 0;
}

/* One more item may have become ready. A second gets a second runner, if the first is on kws. */
static inline void kws_wq_offer(struct kws_wq_tray *tray)
{
	unsigned int ready = kws_wq_ready(tray);

	if (ready == 1 || (ready && !tray->posted))
		kws_wq_attend(tray);
	else if (ready && tray->posted < KWS_WQ_ON_KWS)
		kws_wq_post(tray);
}

#endif /* KWS_WQ_POST_H */
