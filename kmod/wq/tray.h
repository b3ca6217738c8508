/* SPDX-License-Identifier: GPL-2.0 */
/* A tray's items and their places. Interrupts are off unless a function says otherwise. */
#ifndef KWS_WQ_TRAY_H
#define KWS_WQ_TRAY_H

#include "post.h"

/* What a change to a tray leaves for kws_wq_unlock_tray(), since it needs other locks. */
#define KWS_WQ_SWEEP	BIT(0)	/* the tray starves, and others may have spare places */
#define KWS_WQ_FEED	BIT(1)	/* the gate has a place, and a tray that starves */
#define KWS_WQ_WAKE	BIT(2)	/* somebody may be waiting for this, in kws_wq_wait() */

/* gate.c. The first three are called under the tray's lock, and two return the flags above. */
void kws_wq_gate_urge(struct kws_wq_tray *tray);
unsigned int kws_wq_gate_ask(struct kws_wq_tray *tray);
unsigned int kws_wq_gate_settle(struct kws_wq_tray *tray, bool ran);
void kws_wq_follow_up(struct kws_wq_tray *tray, unsigned int todo);
void kws_wq_set_max(struct kws_wq_queue *queue, int max_active);
void kws_wq_set_frozen(struct kws_wq_queue *queue, bool frozen);

/* move.c */
bool kws_wq_move_oldest(struct kws_wq_tray *tray, enum kws_wq_state state);
void kws_wq_help_move(struct kws_wq_tray *tray);
void kws_wq_to_kernel(struct workqueue_struct *wq, int cpu, struct work_struct *work);

static inline unsigned int kws_wq_color(const struct kws_wq_queue *queue)
{
	return READ_ONCE(queue->epoch) % KWS_WQ_COLORS;
}

static inline void kws_wq_unlock_tray(struct kws_wq_tray *tray, unsigned int todo)
	__releases(&tray->lock)
{
	raw_spin_unlock(&tray->lock);
	if (unlikely(todo))
		kws_wq_follow_up(tray, todo);
}

/* Under the tray's lock, here and below. Counts an item in, and gets it a place if there is one. */
static inline unsigned int kws_wq_tray_admit(struct kws_wq_tray *tray, unsigned int color)
{
	tray->in_flight[color]++;
	WRITE_ONCE(tray->accepted, tray->accepted + 1);
	WRITE_ONCE(tray->load, tray->load + 1);
	return tray->load > tray->places && !tray->starved ? kws_wq_gate_ask(tray) : 0;
}

/* An item that is off the list is about to run or to be parked; with -1, it was parked. */
static inline void kws_wq_tray_count_taken(struct kws_wq_tray *tray, int count)
{
	WRITE_ONCE(tray->taken, tray->taken + count);
	WRITE_ONCE(tray->started, tray->started + count);
}

/* How many places the tray may keep that none of its items needs. */
static inline unsigned int kws_wq_spares_allowed(const struct kws_wq_tray *tray)
{
	struct kws_wq_gate *gate = tray->gate;

	return READ_ONCE(gate->nr_starved) > tray->starved || READ_ONCE(gate->free) < 0 ?
	       0 : READ_ONCE(gate->keep);
}

/* Whether the tray must give up the place of an item that has run, though its next could use it. */
static inline bool kws_wq_must_yield(const struct kws_wq_tray *tray)
{
	return READ_ONCE(tray->gate->nr_urgent) > tray->urgent || READ_ONCE(tray->gate->free) < 0;
}

/* Counts an item out that is neither listed nor taken: it @ran, or was withdrawn or moved. */
static inline unsigned int kws_wq_tray_retire(struct kws_wq_tray *tray, unsigned int color,
					      bool ran)
{
	bool last = !--tray->in_flight[color] && color != kws_wq_color(tray->queue);
	unsigned int todo = last ? KWS_WQ_WAKE : 0;

	WRITE_ONCE(tray->load, tray->load - 1);
	if (kws_wq_must_yield(tray) || tray->starved != (tray->load > tray->places) ||
	    tray->places > tray->load + kws_wq_spares_allowed(tray))
		todo |= kws_wq_gate_settle(tray, ran);
	return todo;
}

#endif /* KWS_WQ_TRAY_H */
