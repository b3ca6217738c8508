/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_BENCH_PEERS_H
#define KWS_BENCH_PEERS_H

#include "../workloads/recursions.h"

extern const struct recursions gomp_recursions, tbb_recursions;

long gomp_run(int threads, recursion_fn *fn, void *arg);
long tbb_run(int threads, recursion_fn *fn, void *arg);
long tbb_both(recursion_fn *fn, void *a, void *b);

#endif /* KWS_BENCH_PEERS_H */
