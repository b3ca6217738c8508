/* SPDX-License-Identifier: GPL-2.0 */
/* For a callback that calls other people's functions, as the drop-in for workqueue does. */
#ifndef KWS_RELAY_H
#define KWS_RELAY_H

/**
 * kws_relay_begin() - name the function that this callback is about to call
 * @item: what that function works on. Traces show the address, and nothing reads from it.
 * @fn: the function. Traces, stall reports and warnings name it instead of the callback.
 *
 * Context: Task. Does nothing unless that is a worker.
 */
void kws_relay_begin(const void *item, void *fn);

/**
 * kws_relay_end() - say that the function has returned
 * @item: as given to kws_relay_begin().
 * @fn: likewise.
 *
 * Warns if the function has left preemption off, or an RCU read-side section open.
 *
 * Context: As kws_relay_begin().
 */
void kws_relay_end(const void *item, void *fn);

#endif /* KWS_RELAY_H */
