/* SPDX-License-Identifier: GPL-2.0 */
/* For a callback that calls other people's functions, as the drop-in for workqueue does. */
#ifndef KWS_RELAY_H
#define KWS_RELAY_H

#include <linux/preempt.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>

/* On the stack of that callback. The fields are private. */
struct kws_relay {
	void **name;	/* where the worker keeps its callback, or NULL on another thread */
	bool traced;
};

void __kws_relay_begin(const void *item, void *fn);
void __kws_relay_end(const void *item, void *fn);

/**
 * kws_relay_init() - prepare for a series of calls on this thread
 * @relay: stands for the series. A trace that is switched on later begins with the next series.
 *
 * Context: Task. Unless that is a worker, the other two calls do nothing.
 */
void kws_relay_init(struct kws_relay *relay);

/**
 * kws_relay_begin() - name the function that this callback is about to call
 * @relay: as given to kws_relay_init().
 * @item: what that function works on. Traces show the address, and nothing reads from it.
 * @fn: the function. Traces, stall reports and warnings name it instead of the callback.
 *
 * Context: The callback that called kws_relay_init().
 */
static inline void kws_relay_begin(const struct kws_relay *relay, const void *item, void *fn)
{
	if (unlikely(relay->traced))
		__kws_relay_begin(item, fn);
	else if (likely(relay->name))
		WRITE_ONCE(*relay->name, fn);
}

/**
 * kws_relay_end() - say that the function has returned
 * @relay: as given to kws_relay_init().
 * @item: as given to kws_relay_begin().
 * @fn: likewise.
 *
 * Warns if the function has left preemption off, or an RCU read-side section open.
 *
 * Context: As kws_relay_begin().
 */
static inline void kws_relay_end(const struct kws_relay *relay, const void *item, void *fn)
{
	if (unlikely(relay->traced || preempt_count() || rcu_preempt_depth()))
		__kws_relay_end(item, fn);
}

#endif /* KWS_RELAY_H */
