// SPDX-License-Identifier: GPL-2.0
/* Taking the census of a tree with each construct. */

#include <linux/percpu.h>
#include <linux/slab.h>

#include "workloads.h"

struct walk {
	const struct tree *tree;
	struct census __percpu *counts;
	struct node root;
};

static int walk_begin(struct walk *walk, const struct tree *tree)
{
	walk->tree = tree;
	tree->root(tree, &walk->root);
	walk->counts = alloc_percpu(struct census);
	return walk->counts ? 0 : -ENOMEM;
}

/* Counts a node. Returns how many children it has. */
static unsigned int visit(const struct walk *walk, const struct node *node)
{
	unsigned int children = walk->tree->children(walk->tree, node);
	struct census *counts = get_cpu_ptr(walk->counts);

	counts->nodes++;
	if (!children) {
		counts->leaves++;
		counts->value += walk->tree->value(walk->tree, node);
		counts->depth = max_t(u64, counts->depth, node->depth);
	}
	put_cpu_ptr(walk->counts);
	return children;
}

static int walk_end(struct walk *walk, struct census *census, int err)
{
	int cpu;

	*census = (struct census){};
	if (!walk->counts)
		return err;
	for_each_possible_cpu(cpu) {
		const struct census *counts = per_cpu_ptr(walk->counts, cpu);

		census->nodes += counts->nodes;
		census->leaves += counts->leaves;
		census->value += counts->value;
		census->depth = max(census->depth, counts->depth);
	}
	free_percpu(walk->counts);
	return err;
}

struct node_task {
	struct kws_task task;
	const struct walk *walk;
	struct node node;
};

static void task_free(struct kws_task *task)
{
	kfree(container_of(task, struct node_task, task));
}

static int task_run(struct kws_task *task);

static int spawn_children(struct kws_group *group, const struct walk *walk,
			  const struct node *node)
{
	for (unsigned int i = visit(walk, node); i--;) {
		struct node_task *child = kmalloc(sizeof(*child), GFP_KERNEL);

		if (!child)
			return -ENOMEM;
		child->walk = walk;
		walk->tree->child(walk->tree, node, i, &child->node);
		kws_spawn(group, &child->task, task_run);
	}
	return 0;
}

static int task_run(struct kws_task *task)
{
	struct node_task *self = container_of(task, struct node_task, task);
	int err = spawn_children(kws_task_group(task), self->walk, &self->node);

	kfree(self);
	return err;
}

int walk_by_group(struct kws_pool *pool, const struct tree *tree, struct census *census)
{
	struct kws_group group;
	struct walk walk;
	int err;

	kws_group_init(&group, pool);
	kws_group_set_discard(&group, task_free);
	err = walk_begin(&walk, tree) ?: spawn_children(&group, &walk, &walk.root);
	return walk_end(&walk, census, kws_group_wait(&group) ?: err);
}
EXPORT_SYMBOL_GPL(walk_by_group);

/* The child number @index of @parent, or the root. */
struct branch {
	const struct walk *walk;
	const struct node *parent;
	unsigned int index, children;
	struct node node;
};

static void branch_visit(struct branch *branch)
{
	const struct walk *walk = branch->walk;

	if (branch->parent)
		walk->tree->child(walk->tree, branch->parent, branch->index, &branch->node);
	else
		branch->node = walk->root;
	branch->children = visit(walk, &branch->node);
}

static int frame_step(struct kws_frame *frame, void *locals)
{
	struct branch *b = locals;

	KWS_FRAME_BODY(frame) {
		for (branch_visit(b); b->children--;)
			kws_frame_fork(frame, frame_step,
				       (struct branch){ b->walk, &b->node, b->children });
	}
	return 0;
}

int walk_by_frames(struct kws_pool *pool, const struct tree *tree, struct census *census)
{
	struct walk walk;
	int err = walk_begin(&walk, tree) ?:
		  kws_frame_run(pool, frame_step, (struct branch){ &walk });

	return walk_end(&walk, census, err);
}
EXPORT_SYMBOL_GPL(walk_by_frames);

static long fork_run(struct kws_ctx *ctx, void *arg)
{
	struct branch *branch = arg;
	struct {
		struct kws_fork fork;
		struct branch branch;
	} *children;
	unsigned int i;
	long err = 0;

	branch_visit(branch);
	if (!branch->children)
		return 0;
	children = kmalloc_array(branch->children, sizeof(*children), GFP_KERNEL);
	if (!children)
		return -ENOMEM;
	for (i = 0; i < branch->children; i++) {
		children[i].branch = (struct branch){ branch->walk, &branch->node, i };
		kws_fork(ctx, &children[i].fork, fork_run, &children[i].branch);
	}
	while (i--)
		err = kws_join(ctx, &children[i].fork) ?: err;
	kfree(children);
	return err;
}

int walk_by_forks(struct kws_pool *pool, const struct tree *tree, struct census *census)
{
	struct walk walk;
	struct branch root = { &walk };
	int err = walk_begin(&walk, tree) ?: kws_run(pool, fork_run, &root);

	return walk_end(&walk, census, err);
}
EXPORT_SYMBOL_GPL(walk_by_forks);
