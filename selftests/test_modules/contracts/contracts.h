/* SPDX-License-Identifier: GPL-2.0 */
/* Tests of the contracts, through the public API alone, for kernels with or without KUnit. */
#ifndef KWS_CONTRACTS_H
#define KWS_CONTRACTS_H

#include <kws/kws.h>
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/sched.h>
#include <linux/slab.h>

struct contract {
	char name[96];
	void (*run)(void);
	/*
	 * The runs that include it: see contracts.sh. With "shell" it needs /bin/sh, and with
	 * "module" it cannot be built into the kernel.
	 */
	const char *tags;
};

#define CONTRACT(fn)		{ #fn, fn, "quiet bare" }
#define CONTRACT_IN(tags, fn)	{ #fn, fn, tags }
/* Needs a spare for a worker that sleeps, which without notifiers takes the watchdog. */
#define CONTRACT_SPARES(fn) \
	CONTRACT_IN(IS_ENABLED(CONFIG_PREEMPT_NOTIFIERS) ? "quiet bare" : "quiet", fn)

/* The suites of kws_contracts.ko, and of kws_wq_contracts.ko. */
#define API_SUITES(each)									\
	each(work) each(cancel) each(group) each(pool) each(fairness) each(op) each(misuse)	\
	each(answer) each(nesting) each(loop) each(frame) each(stream) each(delayed)		\
	each(spare) each(placement) each(pressure) each(lockdep) each(order) each(sharing)	\
	each(moving) each(polite) each(here)
#define WQ_SUITES(each)										\
	each(kernel_unbound) each(kernel_percpu) each(kws_unbound) each(kws_unpinned)		\
	each(beyond) each(server) each(wq_misuse)

/* A suite ends with an empty entry. */
#define DECLARE_SUITE(name)	extern const struct contract name##_contracts[];
API_SUITES(DECLARE_SUITE)
WQ_SUITES(DECLARE_SUITE)

/* The suites in the order above, and then NULL. */
#define LIST_SUITE(name)	name##_contracts,
extern const struct contract *const api_suites[], *const wq_suites[];

/* One at a time. Returns whether every check held. */
bool contract_run(const struct contract *contract);

/* Any context. A failed check fails the test, which goes on. All return whether it held. */
bool check_equal(long got, long wanted, const char *text, const char *file, int line);
#define CHECK_EQ(got, wanted)	check_equal(got, wanted, #got, __FILE__, __LINE__)
#define CHECK(condition)	check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_LE(got, limit)							\
	({									\
		long __got = (got), __limit = (limit);				\
										\
		check_equal(max(__got, __limit), __limit, #got, __FILE__, __LINE__); \
	})

/* Long enough for the slowest guest; only a failing test waits for it. */
#define PATIENCE	(60 * HZ)

#define __EVENTUALLY(condition, pause)						\
	({									\
		unsigned long __end = jiffies + PATIENCE;			\
		bool __held;							\
										\
		while (!(__held = (condition)) && time_before(jiffies, __end))	\
			pause;							\
		check_equal(__held, 1, #condition, __FILE__, __LINE__);		\
	})
#define EVENTUALLY(condition)	__EVENTUALLY(condition, usleep_range(100, 200))
/* Keeps a worker running rather than blocked. */
#define SPIN_UNTIL(condition)	__EVENTUALLY(condition, kws_cond_resched())

/* The next warning must hold @text. */
#define EXPECT_LOG(text)	pr_warn("kws-test: expect: %s\n", text)
#define ALLOW_LOG(text)		pr_warn("kws-test: allow: %s\n", text)

/* Fewer rounds where each costs many times more. */
#define INSTRUMENTED	(IS_ENABLED(CONFIG_LOCKDEP) || IS_ENABLED(CONFIG_KCSAN))
#define ROUNDS(n)	(INSTRUMENTED ? (n) / 10 : (n))

/* main.c. Pools and memory last until the test ends, and are given up in that order. */
struct kws_pool *test_pool_with(const struct kws_pool_attrs *attrs);
void *test_alloc(size_t size);
void test_random(struct rnd_state *random, unsigned int stream);
/* Another module's suites, ended by NULL, take the place of this one's. With NULL they leave. */
void test_set_suites(const struct contract *const *list);

static inline struct kws_pool *test_pool(void)
{
	return test_pool_with(NULL);
}

/* One worker, and never a spare. */
static inline struct kws_pool *test_solo_pool(void)
{
	return test_pool_with(&(struct kws_pool_attrs){ .cpus = cpumask_of(0), .max_workers = 1 });
}

static inline struct cpumask *test_two_cpus(void)
{
	struct cpumask *two = test_alloc(cpumask_size());

	cpumask_or(two, cpumask_of(0), cpumask_of(1));
	return two;
}

/* One worker on each of two CPUs, and never a spare. */
static inline struct kws_pool *test_duo_pool(void)
{
	return test_pool_with(&(struct kws_pool_attrs){ .cpus = test_two_cpus(), .max_workers = 1 });
}

/* Fails this task's @nth allocation from now, or none for 0. True if one was still due. */
static inline bool fail_allocation(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	return xchg(&current->fail_nth, nth);
#else
	return true;
#endif
}

/* fixtures.c */

/* An item that counts its runs, and holds its worker while it is shut. */
struct probe {
	struct kws_work work;
	atomic_t started, finished;
	struct completion open;
};

struct probe *probes_new(unsigned int count);
struct probe *probe_new_shut(void);
struct probe *occupy(struct kws_pool *pool);
void probe_open(struct probe *probe);
void submit_on_and_flush(struct kws_pool *pool, int cpu);
int count_test_workers(void);

struct thread;
struct thread *thread_start(long (*fn)(void *arg), void *arg);
bool thread_is_done(struct thread *thread);
void thread_await_sleep(struct thread *thread);
long thread_join(struct thread *thread);

/* Functions for a thread. The first returns how often the probe has run by then. */
long flush_probe(void *probe);
long drain_pool(void *pool);

/* Moves the caller to CPU 0, and gives @cpu to a real-time task until the release. */
extern bool cpu_seized;
struct thread *seize_cpu(long cpu);
long release_seized_cpu(struct thread *holder);

/* A loop's body, for an atomic64_t. */
int add_length(u64 begin, u64 end, void *sum);

int write_file(const char *path, const char *text);
bool shell(const char *command);
/* The machine's mask for unbound work. */
void set_unbound_cpus(const struct cpumask *cpus);
/* While work that was queued there waits. */
void check_cpu_2_is_left_alone(void);
void pin_to(int cpu);

/* An item for the drop-in's tests, with a function of this module, which is not converted. */
struct foreign_work {
	struct work_struct work;
	bool on_real_queue;
};

void foreign_work_run(struct work_struct *work);

/* On CPU 0, in another task, whose id has the same low bits as the caller's. */
void call_as_stranger(void (*fn)(void *arg), void *arg);
void call_in_hardirq(void (*fn)(void *arg), void *arg);
void call_in_softirq(void (*fn)(void *arg), void *arg);
void call_on_worker(struct kws_pool *pool, void (*fn)(void *arg), void *arg);

#endif /* KWS_CONTRACTS_H */
