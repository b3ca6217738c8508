// SPDX-License-Identifier: GPL-2.0
/* The claims that can be counted, and so hold with more CPUs than cores. */

#include <linux/slab.h>

#include "theory.h"

static long halve(struct kws_ctx *ctx, void *arg)
{
	long leaves = (long)arg;
	struct kws_fork fork;

	if (leaves == 1) {
		compute(1);
		return 0;
	}
	kws_fork(ctx, &fork, halve, (void *)(leaves / 2));
	halve(ctx, (void *)(leaves - leaves / 2));
	return kws_join(ctx, &fork);
}

/* Balanced trees one after the other. The span is their number times the logarithm of one. */
static void count_steals(struct kws_pool *pool, const char *series, int trees, long leaves)
{
	struct kws_stats before, after;

	kws_pool_stats(pool, -1, &before);
	while (trees--)
		kws_run(pool, halve, (void *)leaves);
	kws_pool_stats(pool, -1, &after);
	report("steals", series, after.steals - before.steals);
}

int measure_steals(struct kws_pool *pool)
{
	count_steals(pool, "work x1", 1, 50000);
	count_steals(pool, "work x10", 1, 500000);
	count_steals(pool, "work x100", 1, 5000000);
	count_steals(pool, "work x10, span x8", 10, 50000);
	return 0;
}

#define CHILDREN 1000000

static atomic_t alive, peak;

static void frame_gone(void *locals)
{
	atomic_dec(&alive);
}

static int loop_frame(struct kws_frame *frame, void *locals)
{
	int *left = locals;

	KWS_FRAME_BODY(frame) {
		note_peak(&peak, atomic_inc_return(&alive));
		kws_frame_defer(frame, frame_gone);
		while ((*left)--)
			kws_frame_fork(frame, loop_frame, 0);
		compute(2);
	}
	return 0;
}

static int child_task(struct kws_task *task)
{
	compute(2);
	kfree(task);
	atomic_dec(&alive);
	return 0;
}

static long loop_task(struct kws_ctx *ctx, void *pool)
{
	struct kws_group group;

	kws_group_init(&group, pool);
	for (int i = 0; i < CHILDREN; i++) {
		note_peak(&peak, atomic_inc_return(&alive));
		kws_spawn(&group, kmalloc(sizeof(struct kws_task), GFP_KERNEL | __GFP_NOFAIL),
			  child_task);
		cond_resched();
	}
	return kws_group_wait(&group);
}

int measure_space(struct kws_pool *pool)
{
	int err = kws_frame_run(pool, loop_frame, CHILDREN);

	report("space", "frames", atomic_xchg(&peak, 0));
	err = err ?: kws_run(pool, loop_task, pool);
	report("space", "group tasks", atomic_xchg(&peak, 0));
	return err;
}

static struct {
	struct kws_pool *pool;
	struct tree tree;
	bool deal;
	atomic_t turn, tasks, moved;
} migration;

struct migrant {
	struct kws_work work;
	struct node node;
	int parent_cpu;
};

static void migrant_run(struct kws_work *work);

static void submit_children(const struct node *node)
{
	for (unsigned int i = migration.tree.children(&migration.tree, node); i--;) {
		struct migrant *child = kmalloc(sizeof(*child), GFP_KERNEL | __GFP_NOFAIL);

		migration.tree.child(&migration.tree, node, i, &child->node);
		child->parent_cpu = raw_smp_processor_id();
		kws_work_init(&child->work, migrant_run);
		if (migration.deal)
			kws_submit_on(migration.pool,
				      atomic_inc_return(&migration.turn) % num_online_cpus(),
				      &child->work);
		else
			kws_submit(migration.pool, &child->work);
	}
}

static void migrant_run(struct kws_work *work)
{
	struct migrant *self = container_of(work, struct migrant, work);

	atomic_inc(&migration.tasks);
	if (self->parent_cpu != raw_smp_processor_id())
		atomic_inc(&migration.moved);
	submit_children(&self->node);
	kfree(self);
}

int measure_migration(struct kws_pool *pool)
{
	struct node root;

	for (int deal = 0; deal < 2; deal++) {
		migration = (typeof(migration)){ pool, tree_t1(8), deal };
		migration.tree.root(&migration.tree, &root);
		submit_children(&root);
		kws_pool_drain(pool);
		report("migration", deal ? "dealt to the next CPU" : "stolen",
		       div_u64(1000000ULL * atomic_read(&migration.moved),
			       atomic_read(&migration.tasks)));
	}
	return 0;
}

static int count_remote_steals(const char *series, unsigned int policy)
{
	struct kws_pool *pool = theory_pool(num_online_cpus(), policy);
	struct tree tree = tree_t3(2000);
	struct kws_stats stats;
	struct census census;
	int err = PTR_ERR_OR_ZERO(pool) ?: walk_by_frames(pool, &tree, &census);

	if (!err) {
		kws_pool_stats(pool, -1, &stats);
		report("remote steals", series, stats.remote_steals);
		report("all steals", series, stats.steals);
	}
	kws_pool_destroy(pool);
	return err;
}

int measure_remote_steals(void)
{
	int err = 0;

	for (int round = 0; !err && round < 3; round++)
		err = count_remote_steals("random", KWS_POOL_STEAL_RANDOM) ?:
		      count_remote_steals("localized", KWS_POOL_STEAL_LOCAL);
	return err;
}
