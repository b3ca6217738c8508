// SPDX-License-Identifier: GPL-2.0
/* The slow paths of <kws/route.h>. */

#include <kws/route.h>
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/slab.h>

#include "tuning.h"

/* Sleeps. The result is for kvfree(). */
struct kws_routes *kws_routes_alloc(bool (*waits)(void *owner, unsigned int cpu, u32 ticket),
				    void *owner)
{
	/* More sets than CPUs, so that a key has room for its CPU. */
	unsigned int sets = roundup_pow_of_two(max(2 * nr_cpu_ids, KWS_ROUTE_SETS));
	struct kws_routes *routes;

	routes = kvzalloc(struct_size(routes, entries, sets * KWS_ROUTE_WAYS), GFP_KERNEL);
	if (routes) {
		routes->mask = sets - 1;
		routes->waits = waits;
		routes->owner = owner;
	}
	return routes;
}
EXPORT_SYMBOL_GPL(kws_routes_alloc);

static bool kws_route_in_use(struct kws_routes *routes, struct kws_route *route)
{
	return READ_ONCE(route->key) &&
	       routes->waits(routes->owner, kws_route_cpu(routes, route), READ_ONCE(route->ticket));
}

/* The first entry of @set is another task's, or the current task has migrated. Any context. */
struct kws_route *kws_route_move(struct kws_routes *routes, struct kws_route *set, unsigned int cpu)
{
	struct kws_route *end = set + KWS_ROUTE_WAYS, *route;
	u32 id = current->pid & ~routes->mask;

	for (route = set; route < end; route++) {
		u32 key = READ_ONCE(route->key);

		if (!key || (key & ~routes->mask) != id)
			continue;
		if (key == (id | (cpu + 1)) || kws_route_in_use(routes, route))
			return route;
		goto found;
	}
	/* If all of the set's tasks have work waiting, the last one loses its entry. */
	for (route = set; route < end - 1 && kws_route_in_use(routes, route); route++)
		;
found:
	/* Passes on what the caller has seen of that CPU's queue. Pairs with kws_route_cpu(). */
	smp_store_release(&route->key, id | (cpu + 1));
	return route;
}
EXPORT_SYMBOL_GPL(kws_route_move);
