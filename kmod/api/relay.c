// SPDX-License-Identifier: GPL-2.0
/* Naming the functions that a callback calls for others. */

#include <kws/relay.h>
#include <linux/export.h>

#include "../sched/callback.h"

void kws_relay_init(struct kws_relay *relay)
{
	struct kws_worker *worker = kws_current_worker();

	relay->name = worker ? &worker->callback : NULL;
	relay->traced = trace_kws_start_enabled() || trace_kws_end_enabled();
}
EXPORT_SYMBOL_GPL(kws_relay_init);

void __kws_relay_begin(const void *item, void *fn)
{
	struct kws_worker *worker = kws_current_worker();

	if (likely(worker))
		kws_callback_begin(worker, item, fn);
}
EXPORT_SYMBOL_GPL(__kws_relay_begin);

void __kws_relay_end(const void *item, void *fn)
{
	struct kws_worker *worker = kws_current_worker();

	if (likely(worker))
		kws_callback_end(worker, item, fn);
}
EXPORT_SYMBOL_GPL(__kws_relay_end);
