/* SPDX-License-Identifier: GPL-2.0 */
/* Telling a drain that a job is in somebody's hands: a worker's, or a submitter's. */
#ifndef KWS_SCHED_PIN_H
#define KWS_SCHED_PIN_H

#include "sched.h"

/*
 * A worker takes and runs jobs only while it has pinned its pool. It pins the pool itself, once it
 * has the CPU, so no drain waits for a worker that was woken and cannot run.
 */
static inline void kws_pool_pin(struct kws_worker *worker)
{
	WRITE_ONCE(worker->working, true);
	kws_count_shared(worker->pool, 1);
	/* Fully ordered: the pin precedes the taking. Pairs with kws_pool_quiet(); drain.litmus. */
	atomic64_add_return(BIT_ULL(32) + 1, &worker->pool->active);
}

static inline void kws_pool_unpin(struct kws_worker *worker)
{
	struct kws_pool *pool = worker->pool;

	WRITE_ONCE(worker->working, false);
	kws_count_shared(pool, 1);
	/* Fully ordered. Pairs with the drain's sleep, and kws_pool_quiet(); drained.litmus. */
	if (!lower_32_bits(atomic64_dec_return(&pool->active)) && waitqueue_active(&pool->quiet))
		wake_up_all(&pool->quiet);
}

/*
 * A submitter is inside the pool from before it claims an item until it has woken a worker, with
 * preemption off. A drain waits for that: task A may have claimed an item and not yet queued it,
 * while task B is refused because it is pending, and then drains and expects it to have run. A
 * destroy waits too: the item may have run already, while A still uses the pool to wake a worker.
 *
 * Any context; an interrupt leaves the count as it found it. A full barrier must follow, which
 * pairs with kws_pool_await_submitters(). See submitter.litmus.
 */
static __always_inline struct kws_pool_cpu *kws_pool_enter(struct kws_pool *pool)
{
	struct kws_pool_cpu *cpu;

	preempt_disable();
	cpu = this_cpu_ptr(pool->cpu);
	WRITE_ONCE(cpu->inside, READ_ONCE(cpu->inside) + 1);
	return cpu;
}

static __always_inline void kws_pool_leave(struct kws_pool_cpu *cpu)
{
	/* Pairs with the acquire in kws_pool_await_submitters(). See submitter.litmus. */
	smp_store_release(&cpu->inside, READ_ONCE(cpu->inside) - 1);
	preempt_enable();
}

#endif /* KWS_SCHED_PIN_H */
