/* SPDX-License-Identifier: GPL-2.0 */
/* Whatever changes who works where. Each file calls only those that are listed before it. */
#ifndef KWS_SCHED_CONTROL_H
#define KWS_SCHED_CONTROL_H

#include "crew.h"

/*
 * Whether the affinity of the worker's thread, @task, is no longer what kws set. The kernel widens
 * the mask of a thread that it pushes off a dying CPU. If it then gives up taking that CPU offline,
 * no hotplug callback tells us.
 */
static inline bool kws_worker_astray(const struct kws_worker *worker, struct task_struct *task)
{
	/* A race only calls the manager for nothing, or leaves the mending to the next test. */
	return data_race(task->nr_cpus_allowed) != READ_ONCE(worker->nr_cpus);
}

/* polite.c */
void kws_polite_arrive(struct kws_worker *worker);
void kws_polite_sleep(struct kws_worker *worker);

/* worker.c */
int kws_worker_main(void *data);

/* manager.c */
int kws_manager_init(void);
void kws_manager_exit(void);
int kws_crew_staff(struct kws_pool *pool, int cpu);
void kws_crew_disband(struct kws_crew *crew);
void kws_place_worker(struct kws_worker *worker);

/* place.c */
int kws_place_init(void);
void kws_place_exit(void);
int kws_place_start(struct kws_pool *pool, const struct kws_pool_attrs *attrs);
int kws_place_apply(struct kws_pool *pool, const struct kws_pool_attrs *attrs);
void kws_place_stop(struct kws_pool *pool);

/* watchdog.c */
void kws_watchdog_init(struct kws_pool *pool);
void kws_watchdog_stop(struct kws_pool *pool);
bool kws_stall_due(unsigned long since);
void kws_report_workers(struct kws_pool *pool);

/* drain.c */
void kws_pool_await_submitters(struct kws_pool *pool);
bool kws_pool_quiet(struct kws_pool *pool, bool count_parked);
bool kws_pool_drained(struct kws_pool *pool);
void kws_pool_drain_for(struct kws_pool *pool, void *caller);

/* freeze.c */
int kws_freezer_init(void);
void kws_freezer_exit(void);
void kws_freezer_add(struct kws_pool *pool);
void kws_freezer_remove(struct kws_pool *pool);

#endif /* KWS_SCHED_CONTROL_H */
