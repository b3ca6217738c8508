// SPDX-License-Identifier: GPL-2.0
/*
 * Peak memory under work stealing, and under a parallel depth-first scheduler (Blelloch, Gibbons
 * and Matias), which always runs the ready task that a serial execution would reach first.
 *
 * The program halves a range down to its leaves. Each block of the range holds a buffer from its
 * first split until its last leaf. The buffers are counted, not allocated.
 */

#include <linux/spinlock.h>

#include "theory.h"

#define BLOCKS	64
#define BLOCK	1024
#define LEAVES	(BLOCKS * BLOCK)

struct span {
	unsigned int begin, length;
};

static atomic_t buffers, peak, leaves_done, done_in[BLOCKS];

/* Runs one task. Returns false for a leaf, else its two children. */
static bool expand(struct span range, struct span children[2])
{
	if (range.length == BLOCK)
		note_peak(&peak, atomic_inc_return(&buffers));
	if (range.length > 1) {
		children[0] = (struct span){ range.begin, range.length / 2 };
		children[1] = (struct span){ range.begin + range.length / 2, range.length / 2 };
		return true;
	}
	compute(20);
	if (atomic_inc_return(&done_in[range.begin / BLOCK]) % BLOCK == 0)
		atomic_dec(&buffers);
	atomic_inc(&leaves_done);
	return false;
}

static long steal_range(struct kws_ctx *ctx, void *range)
{
	struct span children[2];
	struct kws_fork fork;

	if (!expand(*(struct span *)range, children))
		return 0;
	kws_fork(ctx, &fork, steal_range, &children[1]);
	steal_range(ctx, &children[0]);
	return kws_join(ctx, &fork);
}

static DEFINE_SPINLOCK(ready_lock);
static struct span ready[LEAVES];	/* ready_lock: disjoint, the serially first last */
static unsigned int nr_ready;		/* ready_lock */

static void make_ready(struct span range)
{
	unsigned int i;

	for (i = nr_ready++; i && ready[i - 1].begin < range.begin; i--)
		ready[i] = ready[i - 1];
	ready[i] = range;
}

/* One of the baseline's P threads. */
static void depth_first_run(struct kws_work *work)
{
	struct span range, children[2];
	bool split = false;

	while (atomic_read(&leaves_done) < LEAVES) {
		spin_lock(&ready_lock);
		for (int i = 0; split && i < 2; i++)
			make_ready(children[i]);
		range = nr_ready ? ready[--nr_ready] : (struct span){};
		spin_unlock(&ready_lock);
		split = range.length && expand(range, children);
		cond_resched();
	}
}

int measure_depth_first(struct kws_pool *pool)
{
	static struct kws_work threads[64];
	struct span all = { 0, LEAVES };

	kws_run(pool, steal_range, &all);
	report("buffers", "work stealing", atomic_xchg(&peak, 0));

	atomic_set(&leaves_done, 0);
	make_ready(all);
	for (int cpu = 0; cpu < num_online_cpus() && cpu < ARRAY_SIZE(threads); cpu++) {
		kws_work_init(&threads[cpu], depth_first_run);
		kws_submit_on(pool, cpu, &threads[cpu]);
	}
	kws_pool_drain(pool);
	report("buffers", "depth first", atomic_xchg(&peak, 0));
	return 0;
}
