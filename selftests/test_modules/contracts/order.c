// SPDX-License-Identifier: GPL-2.0
/* Roots start oldest first. */

#include "contracts.h"

#define LINKS	1000

struct link {
	struct kws_work work;
	struct kws_task task;
	struct completion done;
	int rank;
};

static struct line {
	struct kws_pool *pool;
	struct kws_group group;
	struct link *links;
	atomic_t started;
	bool chained, as_tasks, broken;
} line;

static void link_run(struct link *link)
{
	link->rank = atomic_fetch_inc(&line.started);
	if (line.chained && link != line.links && !READ_ONCE(line.broken) &&
	    !CHECK(wait_for_completion_timeout(&link[-1].done, PATIENCE)))
		WRITE_ONCE(line.broken, true);
	udelay(20);
	complete(&link->done);
}

static void link_work(struct kws_work *work)
{
	link_run(container_of(work, struct link, work));
}

static int link_task(struct kws_task *task)
{
	link_run(container_of(task, struct link, task));
	return 0;
}

static void line_done(struct kws_group *group, int err)
{
	CHECK_EQ(err, 0);
}

static void line_new(struct kws_pool *pool, bool chained, bool as_tasks)
{
	line = (struct line){ .pool = pool, .chained = chained, .as_tasks = as_tasks };
	line.links = test_alloc(LINKS * sizeof(*line.links));
	for (int i = 0; i < LINKS; i++) {
		kws_work_init(&line.links[i].work, link_work);
		init_completion(&line.links[i].done);
	}
}

static long submit_and_migrate(void *unused)
{
	kws_group_init(&line.group, line.pool);
	for (int i = 0; i < LINKS; i++) {
		if (i % 100 == 0)
			CHECK_EQ(set_cpus_allowed_ptr(current, cpumask_of(i / 100 % 2)), 0);
		if (line.as_tasks)
			kws_spawn(&line.group, &line.links[i].task, link_task);
		else
			kws_submit(line.pool, &line.links[i].work);
	}
	kws_group_then(&line.group, line_done);
	return 0;
}

/* The pool's two workers are held until all has been submitted. */
static void run_line_on_two(bool chained, bool as_tasks)
{
	struct probe *first, *second;

	line_new(test_duo_pool(), chained, as_tasks);
	first = occupy(line.pool);
	second = occupy(line.pool);
	thread_join(thread_start(submit_and_migrate, NULL));
	probe_open(first);
	probe_open(second);
	kws_pool_drain(line.pool);
	CHECK_EQ(atomic_read(&line.started), LINKS);
}

/* When one worker starts a root, the other may have an older one in its hands, but no more. */
static void roots_start_oldest_first_when_stolen(void)
{
	for (int as_tasks = 0; as_tasks < 2; as_tasks++) {
		run_line_on_two(false, as_tasks);
		for (int i = 0; i < LINKS; i++)
			CHECK_LE(i - line.links[i].rank, 1);
	}
}

static void chain_ends_on_two_threads(void)
{
	run_line_on_two(true, false);
	run_line_on_two(true, true);
}

static void chain_ends_when_spares_take_over(void)
{
	static const unsigned int limits[] = { 2, 5, 0 };

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		line_new(test_pool_with(&(struct kws_pool_attrs){ .max_workers = limits[i] }), true,
			 i % 2);
		thread_join(thread_start(submit_and_migrate, NULL));
		kws_pool_drain(line.pool);
		CHECK_EQ(atomic_read(&line.started), LINKS);
	}
}

static void spawn_and_close(void *unused)
{
	kws_group_init(&line.group, line.pool);
	for (int i = 0; i < LINKS; i++)
		kws_spawn(&line.group, &line.links[i].task, link_task);
	kws_group_then(&line.group, line_done);
}

static void tasks_that_a_worker_hands_over_keep_their_order(void)
{
	line_new(test_solo_pool(), false, true);
	call_on_worker(line.pool, spawn_and_close, NULL);
	kws_pool_drain(line.pool);
	for (int i = 0; i < LINKS; i++)
		CHECK_EQ(line.links[i].rank, i);
}

static void submit_self_then_others(struct kws_work *work)
{
	struct link *link = container_of(work, struct link, work);

	link->rank = atomic_fetch_inc(&line.started);
	if (link->rank)
		return;
	for (int i = 1; i < LINKS / 2; i++)
		kws_submit(line.pool, &line.links[i].work);
	kws_submit(line.pool, work);
}

static void item_that_submits_itself_goes_behind(void)
{
	struct probe *blocker;

	line_new(test_solo_pool(), false, false);
	blocker = occupy(line.pool);
	kws_work_init(&line.links[0].work, submit_self_then_others);
	kws_submit(line.pool, &line.links[0].work);
	for (int i = LINKS / 2; i < LINKS; i++)
		kws_submit(line.pool, &line.links[i].work);
	probe_open(blocker);
	kws_pool_drain(line.pool);
	CHECK_EQ(line.links[0].rank, LINKS);
}

static void submit_all_and_cancel_odd(void *unused)
{
	for (int i = 0; i < LINKS; i++)
		kws_submit(line.pool, &line.links[i].work);
	for (int i = LINKS - 1; i > 0; i -= 2)
		CHECK(kws_cancel_sync(&line.links[i].work));
}

static void cancels_leave_the_others_in_order(void)
{
	line_new(test_solo_pool(), false, false);
	call_on_worker(line.pool, submit_all_and_cancel_odd, NULL);
	kws_pool_drain(line.pool);
	for (int i = 0; i < LINKS; i += 2)
		CHECK_EQ(line.links[i].rank, i / 2);
}

#define BACKLOG	6

static struct probe *backlog[BACKLOG];

static void submit_backlog(void *pool)
{
	for (int i = 0; i < BACKLOG; i++) {
		backlog[i] = probe_new_shut();
		kws_submit(pool, &backlog[i]->work);
	}
}

/* Our first item is ahead of a stranger's backlog, and has run when we submit the second. */
static long submit_around_a_backlog(void *pool)
{
	struct probe *first = occupy(pool), *second = occupy(pool), *ours = probes_new(2);

	pin_to(0);
	kws_submit(pool, &ours[0].work);
	call_as_stranger(submit_backlog, pool);
	probe_open(first);
	EVENTUALLY(atomic_read(&ours[0].finished) && atomic_read(&backlog[0]->started));
	pin_to(1);
	kws_submit(pool, &ours[1].work);
	probe_open(second);
	probe_open(backlog[0]);
	EVENTUALLY(atomic_read(&ours[1].finished));
	for (int i = 0; i < BACKLOG; i++)
		probe_open(backlog[i]);
	return 0;
}

static void item_does_not_wait_behind_a_strangers_backlog(void)
{
	thread_join(thread_start(submit_around_a_backlog, test_duo_pool()));
}

const struct contract order_contracts[] = {
	CONTRACT(roots_start_oldest_first_when_stolen),
	CONTRACT(chain_ends_on_two_threads),
	CONTRACT(chain_ends_when_spares_take_over),
	CONTRACT(tasks_that_a_worker_hands_over_keep_their_order),
	CONTRACT(item_that_submits_itself_goes_behind),
	CONTRACT(cancels_leave_the_others_in_order),
	/* The watchdog would have both workers serve the backlog. */
	CONTRACT_IN("bare", item_does_not_wait_behind_a_strangers_backlog),
	{}
};
