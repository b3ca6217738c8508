/* SPDX-License-Identifier: GPL-2.0 */
/* What kws_wq.ko needs of kws.ko beyond the API. Nothing here is API. */
#ifndef KWS_INTERNAL_H
#define KWS_INTERNAL_H

#include <kws/pool.h>
#include <linux/sched.h>

/* What would become of a job that was submitted now. */
enum kws_outlook {
	KWS_STARTS_NOW,		/* a worker is idle, or on its way */
	KWS_ALL_COMPUTE,	/* every CPU of the pool has a worker that is running a job */
	KWS_NO_WORKER,		/* a CPU has none, because all that it has sleep in callbacks */
};

/* What kws_pool_visit() has changed of its thread. */
struct kws_visit {
	struct cpumask *cpus;	/* the thread's own, or NULL if it still has them */
	int nice;		/* the thread's own */
};

enum kws_outlook kws_pool_outlook(struct kws_pool *pool, int cpu);
void kws_pool_set_tick(struct kws_pool *pool, void (*tick)(void *data), void *data);
void kws_pool_follow(struct kws_pool *pool);
void kws_pool_visit(struct kws_pool *pool, int usual_nice, struct kws_visit *visit);
void kws_pool_end_visit(struct kws_visit *visit);

char *kws_workqueue_setting(const char *queue, const char *file);

/* For a preempt notifier: whether the current task is leaving its CPU in order to sleep. */
static inline bool kws_going_to_sleep(void)
{
	unsigned int state = READ_ONCE(current->__state);

	/* A wait for a PREEMPT_RT spinlock is a spin elsewhere, and as short. */
	return state != TASK_RUNNING && state != TASK_RTLOCK_WAIT;
}

#endif /* KWS_INTERNAL_H */
