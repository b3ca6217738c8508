/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KWS_LOAD_H
#define KWS_LOAD_H

#include <linux/completion.h>
#include <linux/timekeeping.h>

/* A job keeps the latencies of so many of its latest requests. */
#define LOAD_LATENCIES	4096

/* One run. Its jobs only read it. */
struct load {
	char target[64];
	unsigned int bytes, depth, jobs, ms;
	/* Jobs start no request after this time. */
	u64 deadline;
};

/* One submitter. Its thread owns it from its start until @done. */
struct load_job {
	const struct load *load;
	const struct load_kind *kind;
	unsigned int index;
	void *state;
	struct task_struct *thread;
	struct completion done;
	int err;
	u64 requests;
	u32 *latencies;
};

/* All may sleep. Only @run is timed, and runs on the job's thread. */
struct load_kind {
	const char *name;
	/* Sets job->state. If that is set, @close follows even after a failure. */
	int (*open)(struct load_job *job);
	int (*run)(struct load_job *job);
	void (*close)(struct load_job *job);
	unsigned int flags;
};

/* Each ends with an empty entry. */
extern const struct load_kind load_file_kinds[], load_net_kinds[];

/* Counts a request that began at *@start, and moves that to now. Returns whether to go on. */
static inline bool load_count(struct load_job *job, u64 *start)
{
	u64 now = ktime_get_ns();

	job->latencies[job->requests++ % LOAD_LATENCIES] = min_t(u64, now - *start, U32_MAX);
	*start = now;
	return now < job->load->deadline;
}

#endif /* KWS_LOAD_H */
