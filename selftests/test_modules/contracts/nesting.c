// SPDX-License-Identifier: GPL-2.0
/* Waits nest, run no strangers, and keep to the stack. */

#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>

#include "contracts.h"

static struct kws_pool *pool;
static atomic_long_t most_stack, total;

static void note_stack(void)
{
	long used = (long)task_stack_page(current) + THREAD_SIZE - (long)__builtin_frame_address(0);
	long most = atomic_long_read(&most_stack);

	while (used > most && !atomic_long_try_cmpxchg(&most_stack, &most, used))
		;
}

static long fib(struct kws_ctx *ctx, void *arg)
{
	struct kws_fork fork;
	long n = (long)arg, b;

	if (n < 2) {
		note_stack();
		return n;
	}
	kws_fork(ctx, &fork, fib, (void *)(n - 1));
	b = fib(ctx, (void *)(n - 2));
	return kws_join(ctx, &fork) + b;
}

struct level {
	struct kws_task task;
	int depth;
};

static int descend(int depth);

static int descend_task(struct kws_task *task)
{
	return descend(container_of(task, struct level, task)->depth);
}

static int descend_body(u64 begin, u64 end, void *depth)
{
	return descend((long)depth);
}

static int descend_step(struct kws_frame *frame, void *locals)
{
	struct { int depth; bool child; } *l = locals;

	KWS_FRAME_BODY(frame) {
		if (!l->child)
			kws_frame_fork(frame, descend_step, (typeof(*l)){ l->depth, true });
	}
	return descend(l->depth);
}

/* Each level doubles, by another construct than the one above. */
static int descend(int depth)
{
	struct level levels[2];
	struct kws_group group;

	if (!depth--) {
		atomic_long_add(kws_run(pool, fib, (void *)3), &total);
		return 0;
	}
	if (depth % 3 == 0)
		return kws_for(pool, 0, 2, 1, descend_body, (void *)(long)depth);
	if (depth % 3 == 1)
		return kws_frame_run(pool, descend_step, (u64){ depth });
	kws_group_init(&group, pool);
	for (int i = 0; i < 2; i++) {
		levels[i].depth = depth;
		kws_spawn(&group, &levels[i].task, descend_task);
	}
	return kws_group_wait(&group);
}

static void nest_on(struct kws_pool *where)
{
	pool = where;
	atomic_long_set(&total, 0);
	for (int i = 0; i < 50; i++)
		CHECK_EQ(descend(6), 0);
	CHECK_EQ(atomic_long_read(&total), 50 * 64 * 2);
}

static void waits_nest_on_one_worker(void)
{
	nest_on(test_solo_pool());
}

static void waits_nest_on_all_cpus(void)
{
	nest_on(test_pool());
}

static int site_a(u64 begin, u64 end, void *depth);

static int site_b(u64 begin, u64 end, void *depth)
{
	usleep_range(10, 50);
	return depth ? kws_for(pool, 0, 2, 1, site_a, depth - 1) : 0;
}

static int site_a(u64 begin, u64 end, void *depth)
{
	usleep_range(10, 50);
	return kws_for(pool, 0, 2, 1, site_b, depth);
}

/* Lockdep is the judge. */
static void recursion_through_two_sites_is_legal(void)
{
	pool = test_pool();
	for (int i = 0; i < 10; i++)
		CHECK_EQ(site_b(0, 0, (void *)3), 0);
}

static DEFINE_MUTEX(outer_lock);

static int inner_body(u64 begin, u64 end, void *arg)
{
	udelay(5);
	atomic_long_add(end - begin, &total);
	return 0;
}

static int outer_body(u64 begin, u64 end, void *arg)
{
	int err;

	mutex_lock(&outer_lock);
	err = kws_for(pool, 0, 32, 1, inner_body, NULL);
	mutex_unlock(&outer_lock);
	return err;
}

static void lock_around_loops(unsigned int max_workers)
{
	pool = test_pool_with(&(struct kws_pool_attrs){ .max_workers = max_workers });
	atomic_long_set(&total, 0);
	CHECK_EQ(kws_for(pool, 0, 300, 1, outer_body, NULL), 0);
	CHECK_EQ(atomic_long_read(&total), 300 * 32);
}

static void mutex_around_an_inner_loop(void)
{
	lock_around_loops(0);
}

static void mutex_around_an_inner_loop_without_spares(void)
{
	lock_around_loops(1);
}

static void fib_root(struct kws_work *work)
{
	atomic_long_add(kws_run(pool, fib, (void *)10), &total);
}

static void thousands_of_roots_keep_the_stack_low(void)
{
	enum { ROOTS = 4000 };
	struct kws_work *roots = test_alloc(ROOTS * sizeof(*roots));

	pool = test_pool();
	atomic_long_set(&total, 0);
	atomic_long_set(&most_stack, 0);
	for (int i = 0; i < ROOTS; i++) {
		kws_work_init(&roots[i], fib_root);
		kws_submit(pool, &roots[i]);
	}
	kws_pool_drain(pool);
	CHECK_EQ(atomic_long_read(&total), ROOTS * 55);
	pr_warn("kws-test: note: %ld of %lu bytes of stack\n", atomic_long_read(&most_stack),
		THREAD_SIZE);
	CHECK_LE(atomic_long_read(&most_stack), THREAD_SIZE / 2);
}

static long report_scope(struct kws_ctx *ctx, void *started)
{
	WRITE_ONCE(*(bool *)started, true);
	return current_gfp_context(GFP_KERNEL);
}

static long fork_in_nofs(struct kws_ctx *ctx, void *arg)
{
	unsigned int flags = memalloc_nofs_save();
	struct kws_fork fork;
	bool started = arg;

	kws_fork(ctx, &fork, report_scope, &started);
	memalloc_nofs_restore(flags);
	SPIN_UNTIL(READ_ONCE(started));
	return kws_join(ctx, &fork);
}

static void fork_inherits_the_allocation_scope(void)
{
	unsigned int flags;

	pool = test_pool();
	CHECK_EQ(kws_run(pool, fork_in_nofs, NULL), GFP_NOFS);
	/* Without waiting for a thief. */
	CHECK_EQ(kws_run(test_solo_pool(), fork_in_nofs, pool), GFP_NOFS);
	flags = memalloc_noio_save();
	CHECK_EQ(kws_run(pool, fork_in_nofs, NULL), GFP_NOIO);
	memalloc_noio_restore(flags);
}

static int count_task(struct kws_task *task)
{
	atomic_long_inc(&total);
	return 0;
}

/* The tasks are no descendants of the forks, so the joins must get past them. */
static long fork_and_bury(struct kws_ctx *ctx, void *group)
{
	struct kws_task *tasks = test_alloc(400 * sizeof(*tasks));
	struct kws_fork forks[2];
	long sum;

	for (int i = 0; i < 400; i++) {
		if (i % 200 == 0)
			kws_fork(ctx, &forks[i / 200], fib, (void *)10 + i / 200);
		kws_spawn(group, &tasks[i], count_task);
	}
	sum = kws_join(ctx, &forks[1]);
	sum += kws_join(ctx, &forks[0]);
	CHECK_EQ(atomic_long_read(&total), 0);
	return sum;
}

static void join_finds_a_buried_fork(void)
{
	struct kws_group group;

	pool = test_solo_pool();
	atomic_long_set(&total, 0);
	kws_group_init(&group, pool);
	CHECK_EQ(kws_run(pool, fork_and_bury, &group), 55 + 89);
	CHECK_EQ(kws_group_wait(&group), 0);
	CHECK_EQ(atomic_long_read(&total), 400);
}

static struct stranded {
	struct kws_group group;
	struct kws_task task;
	struct kws_work work;
	struct completion spawned, released;
} stranded;

static int stranded_task(struct kws_task *task)
{
	return -EDOM;
}

static void spawn_and_block(struct kws_work *work)
{
	kws_spawn(&stranded.group, &stranded.task, stranded_task);
	complete(&stranded.spawned);
	CHECK(wait_for_completion_timeout(&stranded.released, PATIENCE));
}

static void wait_for_stranded(void *arg)
{
	kws_submit(pool, &stranded.work);
	wait_for_completion(&stranded.spawned);
	CHECK_EQ(kws_group_wait(&stranded.group), -EDOM);
	complete(&stranded.released);
}

/* Both workers are taken, and the one that has the child waits for the waiter. */
static void waiter_digs_its_child_out_of_a_blocked_deque(void)
{
	pool = test_duo_pool();
	kws_group_init(&stranded.group, pool);
	kws_work_init(&stranded.work, spawn_and_block);
	init_completion(&stranded.spawned);
	init_completion(&stranded.released);
	call_on_worker(pool, wait_for_stranded, NULL);
}

static long plunge(struct kws_ctx *ctx, void *arg)
{
	struct kws_fork fork;

	if ((long)&fork - (long)task_stack_page(current) < THREAD_SIZE / 4 - 512)
		return 0;
	kws_fork(ctx, &fork, plunge, NULL);
	return kws_join(ctx, &fork) + 1;
}

static void deep_recursion_is_warned_of(void)
{
	EXPECT_LOG("recurses too deeply for the stack");
	CHECK(kws_run(test_solo_pool(), plunge, NULL) > 20);
}

const struct contract nesting_contracts[] = {
	CONTRACT(waits_nest_on_one_worker),
	CONTRACT(waits_nest_on_all_cpus),
	CONTRACT(recursion_through_two_sites_is_legal),
	CONTRACT(mutex_around_an_inner_loop),
	CONTRACT_IN("quiet", mutex_around_an_inner_loop_without_spares),
	CONTRACT(thousands_of_roots_keep_the_stack_low),
	CONTRACT(fork_inherits_the_allocation_scope),
	CONTRACT(join_finds_a_buried_fork),
	CONTRACT_IN("quiet", waiter_digs_its_child_out_of_a_blocked_deque),
	CONTRACT_IN("misuse", deep_recursion_is_warned_of),
	{}
};
