// SPDX-License-Identifier: GPL-2.0
/* Groups: every task gets one call, and a group ends once. */

#include <linux/sched/mm.h>

#include "contracts.h"

#define TASKS	500

struct job {
	struct kws_task task;
	int result, ran, discarded, rank;
};

struct party {
	struct kws_group group;
	struct kws_pool *pool;
	struct job jobs[TASKS];
	struct task_struct *closer;
	struct completion done;
	int err, rounds;
};

static atomic_t jobs_started;

static int job_run(struct kws_task *task)
{
	struct job *job = container_of(task, struct job, task);

	job->ran++;
	job->rank = atomic_inc_return(&jobs_started);
	return job->result;
}

static void job_discard(struct kws_task *task)
{
	container_of(task, struct job, task)->discarded++;
}

static void party_open(struct party *party)
{
	kws_group_init(&party->group, party->pool);
	kws_group_set_discard(&party->group, job_discard);
}

static struct party *party_new(struct kws_pool *pool)
{
	struct party *party = test_alloc(sizeof(*party));

	party->pool = pool;
	init_completion(&party->done);
	party_open(party);
	return party;
}

static void party_spawn(void *arg)
{
	struct party *party = arg;

	for (int i = 0; i < TASKS; i++)
		kws_spawn(&party->group, &party->jobs[i].task, job_run);
}

/* Returns how many ran. */
static int party_check(struct party *party, int calls)
{
	int ran = 0;

	for (int i = 0; i < TASKS; i++) {
		CHECK_EQ(party->jobs[i].ran + party->jobs[i].discarded, calls);
		ran += party->jobs[i].ran;
	}
	return ran;
}

static void wait_sees_every_task(void)
{
	struct party *party = party_new(test_pool());

	CHECK_EQ(kws_group_wait(&party->group), 0);
	party_open(party);
	party_spawn(party);
	CHECK_EQ(kws_group_wait(&party->group), 0);
	CHECK_EQ(party_check(party, 1), TASKS);
}

static void party_spawn_atomic(void *party)
{
	preempt_disable();
	if (!IS_ENABLED(CONFIG_PREEMPT_COUNT))
		local_irq_disable();
	party_spawn(party);
	local_irq_enable();
	preempt_enable();
}

/* Returns how often a ring grew when the pool's only worker called @spawn. */
static unsigned long growths_by(void (*spawn)(void *party))
{
	struct party *party = party_new(test_solo_pool());
	struct kws_stats stats;

	call_on_worker(party->pool, spawn, party);
	CHECK_EQ(kws_group_wait(&party->group), 0);
	CHECK_EQ(party_check(party, 1), TASKS);
	kws_pool_stats(party->pool, -1, &stats);
	return stats.growths;
}

static void full_ring_overflows_or_grows(void)
{
	CHECK_EQ(growths_by(party_spawn_atomic), 0);
	CHECK(growths_by(party_spawn));
}

static void first_error_cancels_the_rest(void)
{
	struct party *party = party_new(test_solo_pool());

	for (int i = 0; i < TASKS; i++)
		party->jobs[i].result = i + 1;
	party_spawn(party);
	party->err = kws_group_wait(&party->group);
	CHECK_EQ(party_check(party, 1), 1);
	CHECK(party->err > 0 && party->jobs[party->err - 1].ran);
	kws_group_cancel(&party->group);
	CHECK(kws_group_cancelled(&party->group));
}

static void party_cancel(void *arg)
{
	kws_group_cancel(&((struct party *)arg)->group);
}

static void cancel_discards_unstarted_tasks(void)
{
	struct party *party = party_new(test_solo_pool());
	struct probe *blocker = occupy(party->pool);

	party_spawn(party);
	call_in_hardirq(party_cancel, party);
	probe_open(blocker);
	CHECK_EQ(kws_group_wait(&party->group), -ECANCELED);
	CHECK_EQ(party_check(party, 1), 0);
}

static void party_done(struct kws_group *group, int err)
{
	struct party *party = container_of(group, struct party, group);

	CHECK(in_task() && (current->flags & PF_KTHREAD) && !READ_ONCE(party->closer));
	usleep_range(10, 20);
	party->err = err;
	if (--party->rounds <= 0) {
		complete(&party->done);
		return;
	}
	party_open(party);
	party_spawn(party);
	kws_group_then(group, party_done);
}

static void party_spawn_then(void *arg)
{
	struct party *party = arg;

	party_spawn(party);
	kws_group_then(&party->group, party_done);
}

static void then_works_from_interrupts_and_may_reopen(void)
{
	struct party *party = party_new(test_pool());

	party->rounds = 3;
	call_in_hardirq(party_spawn_then, party);
	wait_for_completion(&party->done);
	CHECK_EQ(party_check(party, 3), 3 * TASKS);

	party_open(party);
	party->jobs[7].result = -EIO;
	call_in_softirq(party_spawn_then, party);
	wait_for_completion(&party->done);
	CHECK_EQ(party->err, -EIO);
	party_check(party, 4);
}

static void party_spawn_in_hardirq(void *party)
{
	call_in_hardirq(party_spawn_then, party);
}

/* So its tasks come from outside the pool, and start oldest first. A deque would reverse them. */
static void interrupt_on_a_worker_is_not_the_owner(void)
{
	struct party *party = party_new(test_solo_pool());

	call_on_worker(party->pool, party_spawn_in_hardirq, party);
	wait_for_completion(&party->done);
	CHECK_EQ(party_check(party, 1), TASKS);
	for (int i = 1; i < TASKS; i++)
		CHECK_EQ(party->jobs[i].rank, party->jobs[i - 1].rank + 1);
}

static void party_close_empty(void *arg)
{
	struct party *party = arg;

	WRITE_ONCE(party->closer, current);
	kws_group_then(&party->group, party_done);
	WRITE_ONCE(party->closer, NULL);
}

static void done_is_never_inline(void)
{
	struct party *party = party_new(test_solo_pool());

	call_on_worker(party->pool, party_close_empty, party);
	kws_pool_drain(party->pool);
	CHECK(completion_done(&party->done));
}

static atomic_t leaves;

struct branch {
	struct kws_task task;
	int depth;
};

static int branch_run(struct kws_task *task);

static void branch_spawn(struct kws_group *group, int depth)
{
	struct branch *branch = kmalloc(sizeof(*branch), GFP_KERNEL | __GFP_NOFAIL);

	branch->depth = depth;
	kws_spawn(group, &branch->task, branch_run);
}

static int branch_run(struct kws_task *task)
{
	int depth = container_of(task, struct branch, task)->depth;
	struct kws_group *group = kws_task_group(task);

	kfree(task);
	if (!depth)
		atomic_inc(&leaves);
	for (int i = 0; depth && i < 2; i++)
		branch_spawn(group, depth - 1);
	return 0;
}

static void free_group(struct kws_group *group, int err)
{
	CHECK_EQ(err, 0);
	kfree(group);
}

static void groups_and_tasks_are_freed_at_once(void)
{
	struct kws_pool *pool = test_pool();
	int expected = 0;

	atomic_set(&leaves, 0);
	for (int i = 0; i < ROUNDS(5000); i++) {
		struct kws_group *group = kmalloc(sizeof(*group), GFP_KERNEL | __GFP_NOFAIL);

		kws_group_init(group, pool);
		branch_spawn(group, i % 5);
		expected += 1 << (i % 5);
		if (i % 2)
			kws_group_then(group, free_group);
		else
			free_group(group, kws_group_wait(group));
	}
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&leaves), expected);
}

struct mixed {
	struct party *first, *second;
	struct probe *root;
};

/* The children of both groups end up under strangers, in the deque and in the inbox. */
static void wait_for_buried_children(void *arg)
{
	struct mixed *mixed = arg;

	call_in_hardirq(party_spawn, mixed->first);
	party_spawn(mixed->second);
	kws_submit(mixed->first->pool, &mixed->root->work);

	CHECK_EQ(kws_group_wait(&mixed->first->group), 0);
	CHECK_EQ(party_check(mixed->first, 1), TASKS);
	party_check(mixed->second, 0);
	CHECK_EQ(kws_group_wait(&mixed->second->group), 0);
	CHECK_EQ(party_check(mixed->second, 1), TASKS);
	CHECK_EQ(atomic_read(&mixed->root->started), 0);
}

static void waiter_runs_its_children_and_no_stranger(void)
{
	struct kws_pool *pool = test_solo_pool();
	struct mixed mixed = { party_new(pool), party_new(pool), probes_new(1) };

	call_on_worker(pool, wait_for_buried_children, &mixed);
	kws_pool_drain(pool);
	CHECK_EQ(atomic_read(&mixed.root->finished), 1);
}

static int report_scope(struct kws_task *task)
{
	container_of(task, struct job, task)->ran = current_gfp_context(GFP_KERNEL);
	return 0;
}

static void tasks_inherit_the_allocation_scope(void)
{
	struct party *party = party_new(test_solo_pool());
	unsigned int flags = memalloc_noio_save();

	kws_spawn(&party->group, &party->jobs[0].task, report_scope);
	memalloc_noio_restore(flags);
	flags = memalloc_nofs_save();
	kws_spawn(&party->group, &party->jobs[1].task, report_scope);
	memalloc_nofs_restore(flags);
	kws_spawn(&party->group, &party->jobs[2].task, report_scope);
	kws_group_wait(&party->group);
	CHECK_EQ(party->jobs[0].ran, GFP_NOIO);
	CHECK_EQ(party->jobs[1].ran, GFP_NOFS);
	CHECK_EQ(party->jobs[2].ran, GFP_KERNEL);
}

const struct contract group_contracts[] = {
	CONTRACT(wait_sees_every_task),
	CONTRACT(full_ring_overflows_or_grows),
	CONTRACT(interrupt_on_a_worker_is_not_the_owner),
	CONTRACT(first_error_cancels_the_rest),
	CONTRACT(cancel_discards_unstarted_tasks),
	CONTRACT(then_works_from_interrupts_and_may_reopen),
	CONTRACT(done_is_never_inline),
	CONTRACT(groups_and_tasks_are_freed_at_once),
	CONTRACT(waiter_runs_its_children_and_no_stranger),
	CONTRACT(tasks_inherit_the_allocation_scope),
	{}
};
