/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Loops
 *
 * Parallel loops over [begin, end), for any two u64; the range is empty unless begin < end.
 *
 * The body gets disjoint pieces of the range, in no particular order, and may sleep. With a grain
 * the pieces start at multiples of it from begin, and only the last is shorter. With grain 0 they
 * are sized by how long the body takes. The first result other than 0 stops the loop and is its
 * result; pieces that have started still finish.
 *
 * A loop holds at most half of a CPU's max_workers, however many of its bodies sleep.
 */
#ifndef KWS_LOOP_H
#define KWS_LOOP_H

#include <kws/group.h>

#define KWS_REDUCE_MAX_SIZE	128

/**
 * struct kws_reducer - how to fold a range into one value
 * @size: of a value: at most %KWS_REDUCE_MAX_SIZE bytes, aligned as a u64.
 * @init: makes @value the identity.
 * @body: folds a piece into @value, which holds what lies just before that piece.
 * @combine: folds @right into @left, which holds what lies just before it. It must be associative
 *	but need not be commutative. Every value but the result is @right exactly once, also after
 *	an error, so this is the place to free what it owns.
 */
struct kws_reducer {
	size_t size;
	void (*init)(void *value, void *arg);
	int (*body)(u64 begin, u64 end, void *value, void *arg);
	void (*combine)(void *left, void *right, void *arg);
};

/**
 * struct kws_loop - a loop that belongs to a group; its fields are private
 */
struct kws_loop {
	/* private: constant from kws_spawn_for() on */
	struct kws_task task;
	u64 begin, end, grain;
	int (*body)(u64 begin, u64 end, void *arg);
	void *arg;
};

int __kws_for(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
	      int (*body)(u64 begin, u64 end, void *arg), void *arg, struct lockdep_map *map);
int __kws_reduce(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
		 const struct kws_reducer *reducer, void *result, void *arg,
		 struct lockdep_map *map);
int __kws_for_slots(struct kws_pool *pool, u64 begin, u64 end, u64 grain, unsigned int slots,
		    int (*body)(u64 begin, u64 end, unsigned int slot, void *arg), void *arg,
		    struct lockdep_map *map);

/**
 * kws_for() - run a loop on a pool and wait for it
 * @pool: the pool.
 * @begin: the first index.
 * @end: one past the last.
 * @grain: the length of a piece, or 0.
 * @body: ``int body(u64 begin, u64 end, void *arg)``.
 * @arg: for @body.
 *
 * Context: Sleeps. May hold a lock that @body never takes. Needs no memory.
 * Return: 0, or the first other result of @body.
 */
#define kws_for(pool, begin, end, grain, body, arg) \
	__kws_for(pool, begin, end, grain, body, arg, KWS_SITE_MAP("(kws_for)" #body))

/**
 * kws_for_here() - run a loop on the calling task, with the help of idle CPUs if that pays
 * @pool: whose workers may help. Its drain and its destroy do not wait for this call.
 * @begin: the first index.
 * @end: one past the last.
 * @grain: the length of a piece, or 0.
 * @body: as for kws_for(). It runs on the caller too.
 * @arg: for @body.
 *
 * The caller goes from @begin upward, and workers take pieces from the far end. A short loop wakes
 * nobody, so this can be called for a request of any size. It waits only for bodies that have
 * started, and so ends even if the pool has no worker to give.
 *
 * Bodies on workers inherit the caller's NOIO and NOFS scope. Under PF_MEMALLOC only a reclaim pool
 * helps, and its bodies inherit that flag too.
 *
 * Context: Sleeps. Any task, also a worker of any pool. May hold a lock that @body never takes.
 * Needs no memory.
 * Return: As kws_for().
 */
int kws_for_here(struct kws_pool *pool, u64 begin, u64 end, u64 grain,
		 int (*body)(u64 begin, u64 end, void *arg), void *arg);

/**
 * kws_reduce() - fold a range into one value, as a serial loop would
 * @pool: the pool.
 * @begin: the first index.
 * @end: one past the last.
 * @grain: the length of a piece, or 0.
 * @reducer: a &struct kws_reducer.
 * @result: receives the value. After an error it holds some of the pieces.
 * @arg: for the reducer's functions.
 *
 * Context: As kws_for().
 * Return: As kws_for(), or -E2BIG if a value is too large.
 */
#define kws_reduce(pool, begin, end, grain, reducer, result, arg)	\
	__kws_reduce(pool, begin, end, grain, reducer, result, arg,	\
		     KWS_SITE_MAP("(kws_reduce)" #reducer))

/**
 * kws_for_slots() - run a loop whose bodies each need a scratch buffer
 * @pool: the pool.
 * @begin: the first index.
 * @end: one past the last.
 * @grain: the length of a piece, or 0.
 * @slots: how many bodies may run at once.
 * @body: int body(u64 begin, u64 end, unsigned int slot, void *arg). No other running body has
 *	the same slot, which is below @slots, even while this one sleeps.
 * @arg: for @body.
 *
 * Context: As kws_for().
 * Return: As kws_for(), or -EINVAL if @slots is 0.
 */
#define kws_for_slots(pool, begin, end, grain, slots, body, arg)	\
	__kws_for_slots(pool, begin, end, grain, slots, body, arg,	\
			KWS_SITE_MAP("(kws_for_slots)" #body))

/**
 * kws_spawn_for() - add a loop to a group, without waiting for it
 * @group: the group. An error of @body cancels it, and cancelling it stops the loop. Its discard
 *	callback is not called for a loop.
 * @loop: needs no initialization, and must stay valid until the group has ended.
 * @begin: the first index.
 * @end: one past the last.
 * @grain: the length of a piece, or 0.
 * @body: as for kws_for().
 * @arg: for @body.
 *
 * Context: As kws_spawn().
 */
void kws_spawn_for(struct kws_group *group, struct kws_loop *loop, u64 begin, u64 end, u64 grain,
		   int (*body)(u64 begin, u64 end, void *arg), void *arg);

#endif /* KWS_LOOP_H */
