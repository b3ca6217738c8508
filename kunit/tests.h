/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_KUNIT_TESTS_H
#define KWS_KUNIT_TESTS_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "../kmod/sched/deque.h"

void kws_test_seed(struct kunit *test, struct rnd_state *random);
struct kws_deque *kws_test_deque(struct kunit *test, unsigned long slots, unsigned long start);

/* A deque never looks inside a job, so a number will do for one. 0 is no job. */
static inline struct kws_job *as_job(unsigned long number)
{
	return (struct kws_job *)number;
}

static inline void push(struct kws_deque *deque, unsigned long number)
{
	while (!kws_deque_push(deque, as_job(number)))
		kws_deque_grow(deque);
}

static inline unsigned long take(struct kws_deque *deque)
{
	return (unsigned long)kws_deque_take(deque);
}

static inline unsigned long steal(struct kws_deque *deque)
{
	struct kws_job *job;
	enum kws_steal result;

	rcu_read_lock();
	result = kws_deque_steal(deque, &job);
	rcu_read_unlock();
	return result == KWS_STEAL_OK ? (unsigned long)job : 0;
}

#endif /* KWS_KUNIT_TESTS_H */
