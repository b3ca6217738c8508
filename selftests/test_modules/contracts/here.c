// SPDX-License-Identifier: GPL-2.0
/* kws_for_here(): who runs the pieces, and what the caller waits for. loop.c tests their shape. */

#include <linux/sched/mm.h>

#include "contracts.h"

#define PIECES		400
#define SCOPE_FLAGS	(PF_MEMALLOC | PF_MEMALLOC_NOIO | PF_MEMALLOC_NOFS)

struct trip {
	struct kws_pool *pool;
	struct task_struct *caller;
	unsigned int flags;		/* what every body must see */
	u64 next;			/* the caller's next index */
	atomic_t done, helped, inside;
	atomic64_t first_helped;
	int (*on_helper)(struct trip *trip);
};

static int trip_body(u64 begin, u64 end, void *arg)
{
	struct trip *trip = arg;
	int err = 0;

	atomic_inc(&trip->inside);
	CHECK_EQ(current->flags & SCOPE_FLAGS, trip->flags);
	udelay(100);
	if (current == trip->caller) {
		CHECK_EQ(begin, trip->next++);
	} else if (atomic_inc_return(&trip->helped) == 1) {
		atomic64_set(&trip->first_helped, begin);
		err = trip->on_helper ? trip->on_helper(trip) : 0;
	}
	atomic_inc(&trip->done);
	atomic_dec(&trip->inside);
	return err;
}

/* Returns how many pieces the workers ran. */
static int trip_run(struct trip *trip, int result)
{
	int err, helped;

	*trip = (struct trip){ trip->pool, current, current->flags & SCOPE_FLAGS,
			       .on_helper = trip->on_helper };
	err = kws_for_here(trip->pool, 0, PIECES, 1, trip_body, trip);
	helped = atomic_read(&trip->helped);
	CHECK_EQ(atomic_read(&trip->inside), 0);
	CHECK_EQ(err, helped ? result : 0);
	if (!err)
		CHECK_EQ(atomic_read(&trip->done), PIECES);
	return helped;
}

static struct trip *new_trip(struct kws_pool *pool)
{
	struct trip *trip = test_alloc(sizeof(*trip));

	trip->pool = pool;
	return trip;
}

/* On a busy host the caller may finish before any worker comes, so these tests try again. */
static void workers_take_from_the_far_end_of_a_callers_loop(void)
{
	struct trip *trip = new_trip(test_duo_pool());

	fail_allocation(1);
	EVENTUALLY(trip_run(trip, 0));
	CHECK(fail_allocation(0));
	CHECK_LE(trip->next, atomic64_read(&trip->first_helped));
	CHECK_LE(PIECES - 2, atomic64_read(&trip->first_helped));
}

/* A loop in which the host takes the CPU away looks long, so a few may wake a worker. */
static void short_callers_loop_wakes_nobody(void)
{
	struct kws_pool *pool = test_pool();
	atomic64_t sum = ATOMIC64_INIT(0);
	struct kws_stats stats;

	for (int i = 0; i < 200; i++) {
		CHECK_EQ(kws_for_here(pool, 0, 4, i % 2, add_length, &sum), 0);
		usleep_range(300, 400);
	}
	CHECK_EQ(atomic64_read(&sum), 800);
	kws_pool_stats(pool, -1, &stats);
	if (!INSTRUMENTED)
		CHECK_LE(stats.wakes, 20);
}

static void callers_loop_ends_without_a_worker(void)
{
	struct trip *trip = new_trip(test_duo_pool());
	struct probe *first = occupy(trip->pool), *second = occupy(trip->pool);

	CHECK_EQ(trip_run(trip, 0), 0);
	probe_open(first);
	probe_open(second);
}

static int wait_for_the_rest(struct trip *trip)
{
	EVENTUALLY(atomic_read(&trip->done) == PIECES - 1);
	/* The caller has nothing left to do, and must wait. */
	msleep(20);
	return 0;
}

static void caller_runs_all_that_a_stuck_worker_has_not_begun(void)
{
	struct trip *trip = new_trip(test_duo_pool());

	trip->on_helper = wait_for_the_rest;
	EVENTUALLY(trip_run(trip, 0));
}

#define CHEAP_PIECES	20000

/* The caller goes slowly until a helper, far into the cheap pieces, has stopped to wait for it. */
static int stall_among_cheap_pieces(u64 begin, u64 end, void *arg)
{
	struct trip *trip = arg;

	if (current != trip->caller && atomic_inc_return(&trip->helped) == 1000)
		EVENTUALLY(atomic_read(&trip->done) == CHEAP_PIECES - 1);
	else if (current == trip->caller && atomic_read(&trip->helped) < 1000)
		udelay(100);
	atomic_inc(&trip->done);
	return 0;
}

static bool helper_has_stalled(struct trip *trip)
{
	*trip = (struct trip){ trip->pool, current };
	CHECK_EQ(kws_for_here(trip->pool, 0, CHEAP_PIECES, 1, stall_among_cheap_pieces, trip), 0);
	return atomic_read(&trip->helped) >= 1000;
}

static void callers_helper_hoards_no_cheap_pieces(void)
{
	struct trip *trip = new_trip(test_duo_pool());

	EVENTUALLY(helper_has_stalled(trip));
}

/* Returns in how many of the pools a worker took the offer. */
static long loop_beside_a_taken_cpu(void *unused)
{
	struct kws_pool_attrs attrs = { cpumask_of(1) };
	struct kws_stats stats;
	struct thread *holder;
	struct trip *trips[5];
	int taken = 0;

	for (int i = 0; i < ARRAY_SIZE(trips); i++)
		trips[i] = new_trip(test_pool_with(&attrs));
	holder = seize_cpu(1);
	for (int i = 0; i < ARRAY_SIZE(trips); i++) {
		trip_run(trips[i], 0);
		kws_pool_stats(trips[i]->pool, -1, &stats);
		taken += !!stats.run;
	}
	release_seized_cpu(holder);
	return taken;
}

/* The kernel gives normal tasks 50 ms in each second, which can touch three of these loops. */
static void caller_takes_back_an_offer_that_nobody_starts(void)
{
	CHECK_LE(thread_join(thread_start(loop_beside_a_taken_cpu, NULL)), 3);
}

static int fail(struct trip *trip)
{
	return -EILSEQ;
}

static void workers_error_stops_a_callers_loop(void)
{
	struct trip *trip = new_trip(test_pool());

	trip->on_helper = fail;
	EVENTUALLY(trip_run(trip, -EILSEQ) && atomic_read(&trip->done) < PIECES);
}

static void callers_loop_hands_on_its_allocation_scope(void)
{
	struct kws_pool_attrs attrs = { .flags = KWS_POOL_RECLAIM };
	struct trip *plain = new_trip(test_pool()), *reclaim = new_trip(test_pool_with(&attrs));
	unsigned int noio = memalloc_noio_save(), noreclaim;

	EVENTUALLY(trip_run(plain, 0));
	noreclaim = memalloc_noreclaim_save();
	for (int i = 0; i < 5; i++)
		CHECK_EQ(trip_run(plain, 0), 0);
	EVENTUALLY(trip_run(reclaim, 0));
	memalloc_noreclaim_restore(noreclaim);
	memalloc_noio_restore(noio);
	/* The workers have dropped those flags again. */
	EVENTUALLY(trip_run(reclaim, 0));
}

struct nest {
	struct kws_pool *pools[2];
	atomic64_t sum;
};

static int nest_leaf(u64 begin, u64 end, void *nest)
{
	udelay(30);
	return add_length(begin, end, &((struct nest *)nest)->sum);
}

static int nest_inner(u64 begin, u64 end, void *arg)
{
	struct nest *nest = arg;

	if (begin % 3 == 2)
		return kws_for(nest->pools[begin % 2], 0, 10, 1, nest_leaf, nest);
	return kws_for_here(nest->pools[begin % 2], 0, 10, 1, nest_leaf, nest);
}

static int nest_outer(u64 begin, u64 end, void *nest)
{
	return kws_for_here(((struct nest *)nest)->pools[begin % 2], 0, 12, 1, nest_inner, nest);
}

static void callers_loops_nest_in_bodies_and_pools(void)
{
	struct nest nest = { { test_pool(), test_pool() } };

	CHECK_EQ(kws_for_here(nest.pools[0], 0, 8, 1, nest_outer, &nest), 0);
	CHECK_EQ(kws_for(nest.pools[0], 0, 8, 1, nest_outer, &nest), 0);
	CHECK_EQ(atomic64_read(&nest.sum), 2 * 8 * 12 * 10);
}

struct detour {
	struct kws_pool *home, *away;
	struct task_struct *caller;
	atomic_t returned;
	bool stolen;
};

static int detour_leaf(u64 begin, u64 end, void *detour)
{
	atomic_inc(&((struct detour *)detour)->returned);
	return 0;
}

static int detour_body(u64 begin, u64 end, void *arg)
{
	struct detour *detour = arg;

	if (current != detour->caller)
		return kws_for(detour->home, 0, 1, 1, detour_leaf, detour);
	usleep_range(200, 300);
	return 0;
}

static long detour_fork(struct kws_ctx *ctx, void *arg)
{
	struct detour *detour = arg;

	detour->caller = current;
	WRITE_ONCE(detour->stolen, true);
	EVENTUALLY(!kws_for_here(detour->away, 0, 20, 1, detour_body, detour) &&
		   atomic_read(&detour->returned));
	return 0;
}

static long detour_root(struct kws_ctx *ctx, void *arg)
{
	struct detour *detour = arg;
	struct kws_fork fork;

	kws_fork(ctx, &fork, detour_fork, detour);
	SPIN_UNTIL(READ_ONCE(detour->stolen));
	return kws_join(ctx, &fork);
}

/* Both threads of the first pool wait, so only the join can run what the helper sends back there. */
static void callers_helpers_descend_from_what_waits_for_it(void)
{
	struct detour detour = { test_duo_pool(), test_duo_pool() };

	CHECK_EQ(kws_run(detour.home, detour_root, &detour), 0);
}

static int count_sleepers(u64 begin, u64 end, void *inside)
{
	/* The caller, and a worker for each CPU. */
	CHECK_LE(atomic_inc_return(inside), 3);
	usleep_range(500, 1000);
	atomic_dec(inside);
	return 0;
}

static void callers_loop_of_sleepers_holds_few_threads(void)
{
	struct kws_pool *pool = test_pool_with(&(struct kws_pool_attrs){ test_two_cpus() });
	atomic_t inside = ATOMIC_INIT(0);

	CHECK_EQ(kws_for_here(pool, 0, PIECES, 1, count_sleepers, &inside), 0);
}

const struct contract here_contracts[] = {
	CONTRACT(workers_take_from_the_far_end_of_a_callers_loop),
	CONTRACT(short_callers_loop_wakes_nobody),
	CONTRACT(callers_loop_ends_without_a_worker),
	CONTRACT(caller_runs_all_that_a_stuck_worker_has_not_begun),
	CONTRACT(callers_helper_hoards_no_cheap_pieces),
	CONTRACT(caller_takes_back_an_offer_that_nobody_starts),
	CONTRACT(workers_error_stops_a_callers_loop),
	CONTRACT(callers_loop_hands_on_its_allocation_scope),
	CONTRACT_SPARES(callers_loops_nest_in_bodies_and_pools),
	/* The watchdog sends the join to dig. */
	CONTRACT_IN("quiet", callers_helpers_descend_from_what_waits_for_it),
	CONTRACT(callers_loop_of_sleepers_holds_few_threads),
	{}
};
