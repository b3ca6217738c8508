// SPDX-License-Identifier: GPL-2.0
/*
 * max_active.
 *
 * An item gets its place when it is queued, as in the kernel, so no later item can take it. While
 * places are short, the trays that want one take turns.
 *
 * So that the gate is not written for each item, a tray passes a place on to its own next item
 * unless another tray is urgent: that one could start an item with it, and has none left to start.
 *
 * A tray also keeps some spare places if max_active is large. The first tray to starve collects
 * those. It takes each tray's lock for that, after it has raised nr_starved: a tray that it finds
 * without spare places sees that count from then on, and keeps none.
 */

#include "tray.h"

/* Under both locks, here and below. A tray's last item with a place is about to be taken. */
static void kws_wq_update_urgent(struct kws_wq_tray *tray)
{
	bool urgent = tray->starved && kws_wq_placed(tray) <= 1;

	WRITE_ONCE(tray->gate->nr_urgent, tray->gate->nr_urgent + urgent - tray->urgent);
	tray->urgent = urgent;
}

static void kws_wq_set_starved(struct kws_wq_tray *tray, bool starved)
{
	struct kws_wq_gate *gate = tray->gate;

	if (tray->starved)
		list_del(&tray->starved_node);
	if (starved)
		list_add_tail(&tray->starved_node, &gate->starved);
	WRITE_ONCE(gate->nr_starved, gate->nr_starved + starved - tray->starved);
	WRITE_ONCE(tray->starved, starved);
	kws_wq_update_urgent(tray);
}

static void kws_wq_give(struct kws_wq_tray *tray, int places)
{
	WRITE_ONCE(tray->gate->free, tray->gate->free - places);
	tray->places += places;
}

/* The tray that is due a place now, or NULL. Under the gate's lock alone. */
static struct kws_wq_tray *kws_wq_gate_due(struct kws_wq_gate *gate)
{
	if (gate->free <= 0)
		return NULL;
	return list_first_entry_or_null(&gate->starved, struct kws_wq_tray, starved_node);
}

/* If it is the tray's turn, it gets a place, and goes last if it wants another. */
static void kws_wq_take_turn(struct kws_wq_tray *tray)
{
	if (kws_wq_gate_due(tray->gate) != tray)
		return;
	kws_wq_give(tray, 1);
	kws_wq_set_starved(tray, tray->load > tray->places);
}

static void kws_wq_gate_lock(struct kws_wq_gate *gate)
	__acquires(&gate->lock)
{
	raw_spin_lock(&gate->lock);
	WRITE_ONCE(gate->writes, gate->writes + 1);
}

/* The tray's newest item is its only one without a place. */
unsigned int kws_wq_gate_ask(struct kws_wq_tray *tray)
{
	struct kws_wq_gate *gate = tray->gate;
	bool sweep = false;

	kws_wq_gate_lock(gate);
	/* A free place is not for us if a tray starves: somebody is about to feed that one. */
	if (gate->free > 0 && !gate->nr_starved) {
		kws_wq_give(tray, 1);
	} else {
		sweep = !gate->nr_starved && gate->keep && gate != &tray->own_gate;
		kws_wq_set_starved(tray, true);
	}
	raw_spin_unlock(&gate->lock);
	return sweep ? KWS_WQ_SWEEP : 0;
}

/* The tray starves, and its last item with a place has been taken. */
void kws_wq_gate_urge(struct kws_wq_tray *tray)
{
	kws_wq_gate_lock(tray->gate);
	kws_wq_update_urgent(tray);
	raw_spin_unlock(&tray->gate->lock);
}

/* Gives back what the tray may not keep. With @ran, that may be the place of the item that ran. */
unsigned int kws_wq_gate_settle(struct kws_wq_tray *tray, bool ran)
{
	struct kws_wq_gate *gate = tray->gate;
	unsigned int most;
	bool feed;

	kws_wq_gate_lock(gate);
	most = tray->load + kws_wq_spares_allowed(tray);
	if (ran && kws_wq_must_yield(tray) && tray->places > tray->taken)
		kws_wq_give(tray, -1);
	if (tray->places > most)
		kws_wq_give(tray, most - tray->places);
	if (tray->load <= tray->places)
		kws_wq_set_starved(tray, false);
	/* The caller is a runner, and takes the item next. */
	if (ran)
		kws_wq_take_turn(tray);
	kws_wq_update_urgent(tray);
	feed = kws_wq_gate_due(gate);
	raw_spin_unlock(&gate->lock);
	return feed ? KWS_WQ_FEED : 0;
}

/* Without a tray's lock, here and below. */
static void kws_wq_feed(struct kws_wq_gate *gate)
{
	struct kws_wq_tray *tray;

	raw_spin_lock(&gate->lock);
	tray = kws_wq_gate_due(gate);
	raw_spin_unlock(&gate->lock);
	while (tray) {
		struct kws_wq_tray *next;

		raw_spin_lock(&tray->lock);
		kws_wq_gate_lock(gate);
		kws_wq_take_turn(tray);
		next = kws_wq_gate_due(gate);
		raw_spin_unlock(&gate->lock);
		kws_wq_offer(tray);
		raw_spin_unlock(&tray->lock);
		tray = next;
	}
}

static void kws_wq_collect_spares(struct kws_wq_tray *tray)
{
	raw_spin_lock(&tray->lock);
	if (tray->places > tray->load)
		kws_wq_gate_settle(tray, false);
	raw_spin_unlock(&tray->lock);
}

void kws_wq_follow_up(struct kws_wq_tray *tray, unsigned int todo)
{
	struct kws_wq_tray *other;
	int cpu;

	if (todo & KWS_WQ_SWEEP)
		kws_wq_for_each_tray(other, cpu, tray->queue)
			kws_wq_collect_spares(other);
	if (todo & (KWS_WQ_SWEEP | KWS_WQ_FEED))
		kws_wq_feed(tray->gate);
	if (todo & KWS_WQ_WAKE)
		kws_wq_wake(tray->queue);
}

/*
 * Interrupts are on, here and below. A NULL leaves that setting as it is. The trays of an unbound
 * queue have one gate, which the loop visits once for each CPU. That does no harm.
 */
static void kws_wq_set_limit(struct kws_wq_queue *queue, const unsigned int *max_active,
			     const bool *frozen)
{
	unsigned int sharers = queue->flags & WQ_UNBOUND ? num_possible_cpus() : 1;
	struct kws_wq_tray *tray;
	int cpu;

	kws_wq_for_each_tray(tray, cpu, queue) {
		struct kws_wq_gate *gate = tray->gate;
		unsigned int before, limit;

		raw_spin_lock_irq(&gate->lock);
		before = gate->frozen ? 0 : gate->max_active;
		if (max_active)
			WRITE_ONCE(gate->max_active, *max_active);
		if (frozen)
			gate->frozen = *frozen;
		limit = gate->frozen ? 0 : gate->max_active;
		WRITE_ONCE(gate->free, gate->free + limit - before);
		/* At least half of the places are in use before anybody has to collect. */
		WRITE_ONCE(gate->keep, limit / (2 * sharers));
		raw_spin_unlock(&gate->lock);
		kws_wq_collect_spares(tray);
		kws_wq_feed(gate);
		local_irq_enable();
	}
}

/* Clamps as the kernel does. The items that have a place keep it. */
void kws_wq_set_max(struct kws_wq_queue *queue, int max_active)
{
	int most = queue->flags & WQ_UNBOUND ? WQ_UNBOUND_MAX_ACTIVE : WQ_MAX_ACTIVE;
	unsigned int limit = clamp(max_active, 1, most);

	kws_wq_set_limit(queue, &limit, NULL);
}

/*
 * As in the kernel, the items that have a place still run: a task that has yet to freeze may be
 * waiting for one of them.
 */
void kws_wq_set_frozen(struct kws_wq_queue *queue, bool frozen)
{
	kws_wq_set_limit(queue, NULL, &frozen);
}
