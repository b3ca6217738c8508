/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_BENCH_H
#define KWS_BENCH_H

#include <kws/kws.h>

#define BENCH_MAX_ENGINES	5

/* One load, which each of several engines runs once a round. */
struct bench_load {
	const char *name;
	const char *engines[BENCH_MAX_ENGINES];
	/* Brackets its work with bench_start() and bench_stop(). Returns the items, or an errno. */
	long (*run)(unsigned int engine);
};

extern struct kws_pool *bench_pool;
/* Each ends with an empty entry. */
extern const struct bench_load bench_item_loads[], bench_loop_loads[];

void bench_start(void);
void bench_stop(void);

int bench_items_init(void);
void bench_items_exit(void);

#endif /* KWS_BENCH_H */
