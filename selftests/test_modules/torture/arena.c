// SPDX-License-Identifier: GPL-2.0
/* The random operations, and the ledger that every accepted item must balance. */

#include <linux/delay.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include "../../../bench/workloads/workloads.h"
#include "torture.h"

#define ITEMS	64
#define PARTIES	8
#define TASKS	24
#define PACKETS	32

#define VERIFY(condition) WARN(!(condition), "kws_torture: not so: %s\n", #condition)

struct item {
	struct kws_work work;
	struct kws_delayed_work delayed;
	struct arena *arena;
	/* For the work item and for the delayed one: accepted, less run or cancelled. */
	atomic_t owed[2], inside[2];
	/* How many more times the work item submits itself. Only its callback uses this. */
	unsigned int encores;
};

struct party {
	struct kws_group group;
	struct arena *arena;
	struct kws_task tasks[TASKS];
	int calls[TASKS];
	unsigned long busy;
};

struct packet {
	struct kws_stream_item item;
	struct arena *arena;
	unsigned long number;
	bool ran;
};

struct arena {
	/* Items go to either. Everything else runs on the first. */
	struct kws_pool *pool, *other;
	bool closing;
	struct item items[ITEMS];
	struct party parties[PARTIES];

	struct kws_stream stream;
	raw_spinlock_t lock;
	unsigned long submitted;	/* lock */
	unsigned long committed;	/* the stream's commits */
	struct packet packets[PACKETS];
};

static void settle(struct item *item, int delayed, bool happened, enum tally what)
{
	if (!happened)
		return;
	atomic_add(what == SUBMITTED ? 1 : -1, &item->owed[delayed]);
	tally(what);
}

static int sum_body(u64 begin, u64 end, void *sum)
{
	if (!roll(64))
		usleep_range(10, 100);
	atomic64_add((begin + end - 1) * (end - begin) / 2, sum);
	return 0;
}

static int sum_slot_body(u64 begin, u64 end, unsigned int slot, void *sum)
{
	return sum_body(begin, end, sum);
}

static void run_loop(struct arena *arena)
{
	atomic64_t sum = ATOMIC64_INIT(0);
	u64 end = 1 + roll(200);

	if (!roll(3))
		kws_for(arena->pool, 0, end, roll(16), sum_body, &sum);
	else if (roll(2))
		kws_for_here(arena->pool, 0, end, roll(16), sum_body, &sum);
	else
		kws_for_slots(arena->pool, 0, end, roll(16), 1 + roll(6), sum_slot_body, &sum);
	VERIFY(atomic64_read(&sum) == end * (end - 1) / 2);
	tally(LOOPS);
}

static void run_tree(struct arena *arena)
{
	static walk_fn * const walks[] = { walk_by_group, walk_by_frames, walk_by_forks };
	struct tree tree = tree_queens(6);
	struct census census;
	int err = walks[roll(3)](arena->pool, &tree, &census);

	VERIFY(err == -ENOMEM || (!err && census.value == 4 && census.nodes == 153));
	tally(err ? TREES_STARVED : TREES);
}

/* Long enough to lose the claim to its CPU, as a rule. */
static void compute(void)
{
	for (int steps = 80 + roll(300); steps; steps--) {
		udelay(100);
		kws_cond_resched();
	}
	tally(LONG_CALLBACKS);
}

static struct kws_pool *some_pool(struct arena *arena)
{
	if (roll(4))
		return arena->pool;
	tally(MOVED);
	return arena->other;
}

/* What any callback does. On average it causes less than one more. */
static void dawdle(struct arena *arena)
{
	u32 what = roll(256);

	if (what < 4)
		usleep_range(10, 2000);
	else if (what < 8)
		udelay(roll(100));
	else if (what < 10)
		run_loop(arena);
	else if (what < 11)
		run_tree(arena);
	else if (what < 60)
		arena_poke(arena);
	else if (what == 60 && !roll(4))
		compute();
}

static void item_body(struct item *item, int delayed)
{
	VERIFY(atomic_inc_return(&item->inside[delayed]) == 1);
	dawdle(item->arena);
	settle(item, delayed, true, RAN);
	atomic_dec(&item->inside[delayed]);
}

static void item_run(struct kws_work *work)
{
	struct item *item = container_of(work, struct item, work);

	if (!item->encores && !roll(128))
		item->encores = roll(100);
	if (item->encores && !READ_ONCE(item->arena->closing)) {
		item->encores--;
		settle(item, 0, kws_submit(some_pool(item->arena), work), SUBMITTED);
		tally(REQUEUED);
	}
	item_body(item, 0);
}

static void delayed_run(struct kws_work *work)
{
	item_body(container_of(work, struct item, delayed.work), 1);
}

static struct party *task_called(struct kws_task *task, enum tally how)
{
	struct party *party = container_of(kws_task_group(task), struct party, group);

	party->calls[task - party->tasks]++;
	tally(how);
	return party;
}

static int task_run(struct kws_task *task)
{
	dawdle(task_called(task, TASKS_RAN)->arena);
	return roll(100) ? 0 : -EIO;
}

static void task_discard(struct kws_task *task)
{
	task_called(task, DISCARDED);
}

static void party_done(struct kws_group *group, int err)
{
	struct party *party = container_of(group, struct party, group);

	VERIFY(!err || err == -EIO || err == -ECANCELED);
	for (int i = 0; i < TASKS; i++)
		VERIFY(party->calls[i] == 1);
	tally(GROUPS);
	clear_bit_unlock(0, &party->busy);
}

static void throw_party(struct arena *arena, bool wait)
{
	struct party *party = &arena->parties[roll(PARTIES)];

	if (test_and_set_bit_lock(0, &party->busy))
		return;
	memset(party->calls, 0, sizeof(party->calls));
	kws_group_init(&party->group, arena->pool);
	kws_group_set_discard(&party->group, task_discard);
	for (int i = 0; i < TASKS; i++) {
		kws_spawn(&party->group, &party->tasks[i], task_run);
		tally(SPAWNED);
	}
	if (!roll(8))
		kws_group_cancel(&party->group);
	if (wait)
		party_done(&party->group, kws_group_wait(&party->group));
	else
		kws_group_then(&party->group, party_done);
}

static void packet_run(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);

	dawdle(packet->arena);
	VERIFY(!packet->ran);
	packet->ran = true;
}

static void packet_commit(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);

	VERIFY(packet->ran && packet->number == packet->arena->committed++);
	tally(STREAMED);
}

/* The window is shorter than the array, so the next packet has always been committed. */
static void send_packet(struct arena *arena)
{
	struct packet *packet;
	unsigned long flags;

	raw_spin_lock_irqsave(&arena->lock, flags);
	packet = &arena->packets[arena->submitted % PACKETS];
	*packet = (struct packet){ .arena = arena, .number = arena->submitted };
	arena->submitted += !kws_stream_submit(&arena->stream, &packet->item);
	raw_spin_unlock_irqrestore(&arena->lock, flags);
}

/* One of the calls that work in any context. */
void arena_poke(struct arena *arena)
{
	struct item *item = &arena->items[roll(ITEMS)];
	u32 what = roll(32);

	if (READ_ONCE(arena->closing))
		return;
	if (what < 2)
		settle(item, 0, kws_cancel(&item->work), CANCELLED);
	else if (what < 14)
		settle(item, 0, kws_submit(some_pool(arena), &item->work), SUBMITTED);
	else if (what < 20)
		settle(item, 0, kws_submit_on(some_pool(arena), roll(nr_cpu_ids), &item->work),
		       SUBMITTED);
	else if (what < 24)
		settle(item, 1, kws_delayed_submit(some_pool(arena), &item->delayed, roll(3)),
		       SUBMITTED);
	else if (what < 26)
		settle(item, 1, kws_delayed_cancel(&item->delayed), CANCELLED);
	else if (what < 31)
		send_packet(arena);
	else
		throw_party(arena, false);
}

/* One of the calls that sleep. */
void arena_wait(struct arena *arena)
{
	struct item *item = &arena->items[roll(ITEMS)];
	u32 what = roll(16);

	if (what < 6)
		settle(item, 0, kws_cancel_sync(&item->work), CANCELLED);
	else if (what < 8)
		settle(item, 1, kws_delayed_cancel_sync(&item->delayed), CANCELLED);
	else if (what < 13 && (what < 12 ? kws_flush(&item->work) :
					   kws_delayed_flush(&item->delayed)))
		tally(FLUSHES);
	else if (what == 13)
		throw_party(arena, true);
	else if (what == 14)
		run_loop(arena);
	else if (what == 15)
		run_tree(arena);
}

void arena_reconfigure(struct arena *arena)
{
	struct kws_pool_attrs attrs = {
		.flags = roll(2) ? KWS_POOL_STEAL_RANDOM : KWS_POOL_STEAL_LOCAL,
		.max_workers = roll(4), .nice = roll(5),
	};
	cpumask_var_t cpus;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	for (int picks = 1 + roll(2 * nr_cpu_ids); picks; picks--)
		cpumask_set_cpu(roll(nr_cpu_ids), cpus);
	attrs.cpus = cpus;
	if (!kws_pool_set_attrs(roll(2) ? arena->pool : arena->other, &attrs))
		tally(ATTRIBUTE_CHANGES);
	free_cpumask_var(cpus);
}

/* NULL for lack of memory. */
struct arena *arena_create(void)
{
	struct kws_pool_attrs attrs = { .flags = roll(4) };
	struct arena *arena = vzalloc(sizeof(*arena));

	if (!arena)
		return NULL;
	arena->pool = kws_pool_create("torture", &attrs);
	arena->other = kws_pool_create("torture", &attrs);
	if (IS_ERR(arena->pool) || IS_ERR(arena->other)) {
		kws_pool_destroy(arena->pool);
		kws_pool_destroy(arena->other);
		vfree(arena);
		return NULL;
	}
	for (int i = 0; i < ITEMS; i++) {
		kws_work_init(&arena->items[i].work, item_run);
		kws_delayed_init(&arena->items[i].delayed, delayed_run);
		arena->items[i].arena = arena;
	}
	for (int i = 0; i < PARTIES; i++)
		arena->parties[i].arena = arena;
	raw_spin_lock_init(&arena->lock);
	kws_stream_init(&arena->stream, arena->pool, 1 + roll(PACKETS - 1), packet_run,
			packet_commit);
	return arena;
}

/* Nobody outside the pools uses the arena any more. */
void arena_destroy(struct arena *arena)
{
	struct item *item;

	WRITE_ONCE(arena->closing, true);
	kws_pool_drain(arena->pool);
	kws_pool_drain(arena->other);
	for (item = arena->items; item < arena->items + ITEMS; item++)
		settle(item, 1, kws_delayed_cancel_sync(&item->delayed), CANCELLED);
	kws_pool_destroy(arena->other);
	kws_pool_destroy(arena->pool);

	for (item = arena->items; item < arena->items + ITEMS; item++)
		VERIFY(!atomic_read(&item->owed[0]) && !atomic_read(&item->owed[1]));
	for (int i = 0; i < PARTIES; i++)
		VERIFY(!arena->parties[i].busy);
	VERIFY(arena->committed == arena->submitted);
	tally(POOLS);
	vfree(arena);
}
