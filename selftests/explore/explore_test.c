// SPDX-License-Identifier: GPL-2.0
/*
 * Every interleaving of an owner and two thieves on the module's own deque source, from a ring of
 * two slots. Each job must come out exactly once, and no thread may read freed memory.
 *
 * Threads are coroutines. The search is depth first, replays its path from the start, and skips a
 * state that it has seen: the shared memory, and all that each thread has read.
 */

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "../../kmod/sched/deque.h"

#define THREADS		3
#define MAX_STEPS	256
#define SEEN_BITS	24
#define FREED		0x6b6b6b6b6b6b6b6bUL
#define COUNT(array)	((int)(sizeof(array) / sizeof(*(array))))

/* The owner's program: push, take, and shrink if empty. Each thief steals this often. */
static const struct { const char *owner; int steals[2]; } programs[] = {
	{ "ptpt", { 2, 1 } },
	{ "pptt", { 2, 1 } },
	{ "ppptttp", { 1, 1 } },
	{ "ppptpt", { 2, 1 } },
	{ "pppppt", { 1, 1 } },
	{ "ppptttspp", { 1, 1 } },
};

static const unsigned long starts[] = { 0, LONG_MAX - 1, ULONG_MAX - 1 };

/* Everything that tells one state from another. */
static struct {
	struct kws_deque deque;
	unsigned long heap[48], heap_used;
	struct { struct rcu_head *head; void (*fn)(struct rcu_head *head); long readers; } rcu[4];
	unsigned long history[THREADS], reading, done, pushed, failed;
	unsigned char got[16];
} world;

static ucontext_t scheduler, threads[THREADS];
static int program, running = -1;
static uint64_t seen[1 << SEEN_BITS];

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	return (hash ^ (hash >> 29)) + 1;
}

void switch_threads(void)
{
	if (running < 0)
		return;
	world.history[running] = mix(world.history[running], 1);
	swapcontext(&threads[running], &scheduler);
}

unsigned long observe(unsigned long value)
{
	if (running >= 0)
		world.history[running] = mix(world.history[running], value);
	world.failed |= value == FREED;
	return value;
}

void *model_alloc(size_t size)
{
	unsigned long *block = &world.heap[world.heap_used];

	*block = size / sizeof(long);
	world.heap_used += *block + 1;
	if (world.heap_used > COUNT(world.heap))
		abort();
	return block + 1;
}

void kfree(void *memory)
{
	unsigned long *words = memory;

	for (unsigned long i = 0; i < words[-1]; i++)
		words[i] = FREED;
}

/* A grace period ends as early as it may. */
static void run_callbacks(void)
{
	for (int i = 0; i < COUNT(world.rcu); i++) {
		world.rcu[i].readers &= world.reading;
		if (world.rcu[i].head && !world.rcu[i].readers) {
			world.rcu[i].fn(world.rcu[i].head);
			world.rcu[i].head = NULL;
		}
	}
}

void call_rcu(struct rcu_head *head, void (*fn)(struct rcu_head *head))
{
	int i = 0;

	while (world.rcu[i].head)
		i++;
	world.rcu[i] = (typeof(world.rcu[0])){ head, fn, world.reading };
	run_callbacks();
}

static void receive(struct kws_job *job)
{
	unsigned long number = observe((unsigned long)job);

	if (!number || number > world.pushed || world.got[number]++)
		world.failed = true;
}

static void owner(void)
{
	struct kws_deque *deque = &world.deque;
	struct kws_job *job;

	for (const char *op = programs[program].owner; *op; op++) {
		if (*op == 'p') {
			job = (struct kws_job *)(++world.pushed);
			while (!kws_deque_push(deque, job))
				kws_deque_grow(deque);
		} else if (*op == 't') {
			job = kws_deque_take(deque);
			if (job)
				receive(job);
		} else if (!kws_deque_size(deque)) {
			kws_deque_shrink(deque);
		}
	}
}

static void thief(void)
{
	struct kws_job *job;

	for (int i = 0; i < programs[program].steals[running - 1]; i++) {
		world.reading |= 1 << running;
		if (kws_deque_steal(&world.deque, &job) == KWS_STEAL_OK)
			receive(job);
		world.reading &= ~(1 << running);
		run_callbacks();
		/* What it read matters no more, so paths that differ only in that merge. */
		world.history[running] = i;
	}
}

static void thread_main(void)
{
	if (running)
		thief();
	else
		owner();
	world.done |= 1 << running;
	world.history[running] = 0;
}

static void step(int thread)
{
	running = thread;
	swapcontext(&scheduler, &threads[thread]);
	running = -1;
}

static void restart(unsigned long start)
{
	static char stacks[THREADS][1 << 16];

	memset(&world, 0, sizeof(world));
	kws_deque_init(&world.deque, 2, 0);
	world.deque.top = start;
	world.deque.bottom = start;
	for (int i = 0; i < THREADS; i++) {
		getcontext(&threads[i]);
		threads[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		threads[i].uc_link = &scheduler;
		makecontext(&threads[i], thread_main, 0);
		step(i);
	}
}

static bool first_visit(void)
{
	uint64_t hash = 0, word, slot;

	for (size_t i = 0; i < sizeof(world); i += sizeof(word)) {
		memcpy(&word, (char *)&world + i, sizeof(word));
		hash = mix(hash, word);
	}
	for (slot = hash >> (64 - SEEN_BITS); seen[slot]; slot = (slot + 1) % COUNT(seen))
		if (seen[slot] == hash)
			return false;
	seen[slot] = hash;
	return true;
}

static void check_end(void)
{
	struct kws_job *job;

	while (!world.failed && (job = kws_deque_take(&world.deque)))
		receive(job);
	for (unsigned long number = 1; number <= world.pushed; number++)
		world.failed |= world.got[number] != 1;
}

/* The next thread from @thread on that has a step left, or THREADS. */
static int runnable(unsigned long done, int thread)
{
	while (thread < THREADS && (done & (1 << thread)))
		thread++;
	return thread;
}

/* Returns the number of states, or 0 after printing a schedule that fails. */
static long explore(unsigned long start)
{
	struct { int thread; unsigned long done; } path[MAX_STEPS];
	int depth = 0;
	long states = 0;

	memset(seen, 0, sizeof(seen));
	do {
		restart(start);
		for (int i = 0; i < depth; i++)
			step(path[i].thread);
		while (!world.failed && first_visit()) {
			if (++states > COUNT(seen) / 2 || depth == MAX_STEPS)
				abort();
			path[depth].done = world.done;
			path[depth].thread = runnable(world.done, 0);
			if (path[depth].thread == THREADS) {
				check_end();
				break;
			}
			step(path[depth++].thread);
		}
		for (int i = 0; world.failed && i < depth; i++)
			printf("# thread %d\n", path[i].thread);
		for (; depth; depth--) {
			typeof(&path[0]) last = &path[depth - 1];

			last->thread = runnable(last->done, last->thread + 1);
			if (last->thread < THREADS)
				break;
		}
	} while (depth && !world.failed);
	return world.failed ? 0 : states;
}

int main(void)
{
	int number = 0, failed = 0;

	printf("TAP version 13\n1..%d\n", COUNT(programs) * COUNT(starts));
	for (program = 0; program < COUNT(programs); program++) {
		for (int i = 0; i < COUNT(starts); i++) {
			long states = explore(starts[i]);

			printf("%s %d %s from %#lx, %ld states\n", states ? "ok" : "not ok",
			       ++number, programs[program].owner, starts[i], states);
			failed |= !states;
		}
	}
	return failed;
}
