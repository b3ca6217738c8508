// SPDX-License-Identifier: GPL-2.0
/* The pools that queues share. */

#include <kws/internal.h>
#include <linux/export.h>

#include "exports.h"
#include "post.h"
#include "queue.h"
#include "table.h"

static struct kws_wq_class kws_wq_classes[] = {
	{ "wq" },
	{ "wq_highpri", MIN_NICE },
	{ "wq_intensive" },
	{ "wq_highpri_intensive", MIN_NICE },
};

/*
 * For the loops of WQ_HIGHPRI queues. A class's pool would not do: all of its few workers may be in
 * callbacks that wait for the one with the loop.
 */
static struct kws_pool *kws_wq_highpri_loops;

struct kws_wq_class *kws_wq_class_for(unsigned int flags)
{
	return &kws_wq_classes[!!(flags & WQ_HIGHPRI) + 2 * !!(flags & WQ_CPU_INTENSIVE)];
}
/* For the benchmarks, which read the pool's counters. */
EXPORT_SYMBOL_GPL(kws_wq_class_for);

struct kws_pool *kws_wq_pool(struct workqueue_struct *wq)
{
	struct kws_wq_queue *queue;
	bool highpri;

	rcu_read_lock();
	queue = kws_wq_entry(wq);
	highpri = queue && (queue->flags & WQ_HIGHPRI);
	rcu_read_unlock();
	return highpri ? kws_wq_highpri_loops : kws_system_pool;
}
EXPORT_SYMBOL_GPL(kws_wq_pool);

void kws_wq_classes_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(kws_wq_classes); i++)
		kws_pool_destroy(kws_wq_classes[i].pool);
	kws_pool_destroy(kws_wq_highpri_loops);
}

int __init kws_wq_classes_init(void)
{
	struct kws_pool_attrs attrs = { .nice = MIN_NICE };

	kws_wq_highpri_loops = kws_pool_create("wq_highpri_loops", &attrs);
	if (IS_ERR(kws_wq_highpri_loops))
		return PTR_ERR(kws_wq_highpri_loops);

	for (int i = 0; i < ARRAY_SIZE(kws_wq_classes); i++) {
		struct kws_wq_class *class = &kws_wq_classes[i];

		raw_spin_lock_init(&class->lock);
		INIT_LIST_HEAD(&class->watched);
		attrs = (struct kws_pool_attrs){ .max_workers = KWS_WQ_CPU_WORKERS,
						 .flags = class->nice ? 0 : KWS_POOL_POLITE,
						 .nice = class->nice };
		class->pool = kws_pool_create(class->name, &attrs);
		if (IS_ERR(class->pool)) {
			kws_wq_classes_exit();
			return PTR_ERR(class->pool);
		}
		kws_pool_set_tick(class->pool, kws_wq_tick, class);
	}
	return 0;
}
