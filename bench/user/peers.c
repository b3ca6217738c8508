// SPDX-License-Identifier: GPL-2.0
/* peers ROUNDS: the problems of forks.h on libgomp and oneTBB, beside their serial versions. */

#include <error.h>
#include <sha1.h>
#include <stdlib.h>

#include "../forks.h"
#include "peers.h"
#include "sample.h"

/* Portable C, like the SHA-1 that User-Mode Linux has. */
void tree_sha1(const void *data, size_t len, u8 *digest)
{
	SHA1_CTX state;

	SHA1Init(&state);
	SHA1Update(&state, data, len);
	SHA1Final(digest, &state);
}

static long serial_run(int threads, recursion_fn *fn, void *arg)
{
	return fn(NULL, arg);
}

static const struct engine {
	const char *name;
	const struct recursions *how;
	long (*run)(int threads, recursion_fn *fn, void *arg);
	int threads;
} engines[] = {
	{ "serial", &called_recursions, serial_run },
	{ "oneTBB", &tbb_recursions, tbb_run, 2 },
	{ "oneTBB on one CPU", &tbb_recursions, tbb_run, 1 },
	{ "libgomp", &gomp_recursions, gomp_run, 2 },
	{ "libgomp on one CPU", &gomp_recursions, gomp_run, 1 },
	{}
};

int main(int argc, char **argv)
{
	static const char *const names[] = { FIB_NAME, QUEENS_NAME, UTS_NAME, SORT_NAME };
	static u32 memory[2 * SORT_COUNT];
	int rounds = argc > 1 ? atoi(argv[1]) : 3;

	for (enum problem_kind kind = FIB; kind <= SORT; kind++) {
		for (int round = 0; round <= rounds; round++) {
			for (const struct engine *e = engines; e->name; e++) {
				struct problem p;
				long long start;
				long answer;

				problem_pose(&p, kind, e->how, memory);
				start = now_ns();
				answer = e->run(e->threads, p.fn, p.arg);
				report(round, names[kind], e->name, p.items, start);
				if (!problem_solved(&p, answer))
					error(1, 0, "%s is wrong on %s", e->name, names[kind]);
			}
		}
	}
	return 0;
}
