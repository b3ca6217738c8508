/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Random programs that are bound to end on the kernel. Part of oracle.h: the kernel's builds show
 * that they do, and the converted builds get the same ones from the same seed.
 *
 * Two CPUs queue the steps of a program, and flush. Meanwhile real-time tasks take CPUs, the
 * machine's mask changes, and a converted queue changes servers.
 */

/* What a step may wait for, beside steps that only sleep or compute. */
enum shape {
	/* An earlier step of its CPU. A new mask would upset that order in the kernel, too. */
	CHAINS,
	/* The rest of one group, no larger than what the kernel promises to run at once. */
	MEETING,
	/* One of the first steps of all, which were queued below max_active. */
	FLOOD,
	NR_SHAPES
};

struct step {
	struct work_struct work;
	struct step *awaited;
	unsigned int us, flush;
	bool meets, computes, done;
};

static struct program {
	struct workqueue_struct *wq;
	struct step *steps;
	/* Each CPU queues every second step from @first on. */
	unsigned int first, count, promised;
	atomic_t arrived, finished;
	bool broken;
} program;

static bool step_may_go_on(const struct step *step)
{
	return READ_ONCE(program.broken) ||
	       ((!step->awaited || READ_ONCE(step->awaited->done)) &&
		(!step->meets || atomic_read(&program.arrived) == program.promised));
}

static void step_run(struct work_struct *work)
{
	struct step *step = container_of(work, struct step, work);

	atomic_add(step->meets, &program.arrived);
	if (!__EVENTUALLY(step_may_go_on(step),
			  step->computes ? kws_cond_resched() : usleep_range(1000, 2000)))
		WRITE_ONCE(program.broken, true);
	if (step->computes)
		udelay(step->us);
	else if (step->us)
		usleep_range(4 * step->us, 5 * step->us);
	WRITE_ONCE(step->done, true);
	atomic_inc(&program.finished);
}

static unsigned int below(struct rnd_state *random, unsigned int limit)
{
	return prandom_u32_state(random) % limit;
}

static void write_program(struct rnd_state *random, enum shape shape)
{
	for (unsigned int i = 0; i < program.count; i++) {
		struct step *step = &program.steps[i];

		INIT_WORK(&step->work, step_run);
		step->computes = !below(random, 3);
		step->us = below(random, 2) * below(random, 1000);
		/* A flush in the middle of the group would wait for that. */
		step->flush = shape == MEETING ? 0 : below(random, 32);
		if (shape == CHAINS && i >= 2 && below(random, 2))
			step->awaited = step - 2 * (1 + below(random, min(i / 2, 8U)));
		if (shape == FLOOD && i >= program.promised && below(random, 4))
			step->awaited = &program.steps[below(random, program.promised)];
	}
	for (unsigned int members = 0; shape == MEETING && members < program.promised; ) {
		struct step *step = &program.steps[program.count / 2 + below(random, 16)];

		members += !step->meets;
		step->meets = true;
	}
	program.first = shape == FLOOD ? program.promised : 0;
}

static long queue_steps(void *cpu)
{
	pin_to((long)cpu);
	for (unsigned int i = program.first + (long)cpu; i < program.count; i += 2) {
		struct step *step = &program.steps[i];

		CHECK(queue_work_on((long)cpu, program.wq, &step->work));
		if (step->flush == 1)
			flush_workqueue(program.wq);
		else if (step->flush == 2)
			flush_work(&step->work);
		CHECK(step->flush - 1 > 1 || READ_ONCE(step->done));
	}
	flush_workqueue(program.wq);
	for (unsigned int i = program.first + (long)cpu; i < program.count; i += 2)
		CHECK(READ_ONCE(program.steps[i].done));
	return 0;
}

static long hog_cpu(void *cpu)
{
	pin_to((long)cpu);
	sched_set_fifo_low(current);
	mdelay(15);
	sched_set_normal(current, 0);
	return 0;
}

static void disturb_program(struct rnd_state *random, enum shape shape)
{
	unsigned int what = below(random, 4);
	long which = below(random, 2);

	if (what == 0)
		thread_join(thread_start(hog_cpu, (void *)which));
	else if (what == 1 && shape != CHAINS)
		set_unbound_cpus(below(random, 2) ? cpumask_of(which) : cpu_possible_mask);
	else if (what == 2)
		CHECK_EQ(write_file(BYPASS, which ? "test" : ""), 0);
	else
		msleep(20);
}

static void run_program(unsigned int number, unsigned int count)
{
	static const unsigned int limits[] = { 2, 3, 8, 16, 64 };
	enum shape shape = number % NR_SHAPES;
	struct thread *submitters[2];
	struct rnd_state random;
	unsigned int max_active;

	test_random(&random, number);
	max_active = limits[below(&random, ARRAY_SIZE(limits))];
	program = (struct program){ new_queue(MAY_COMPUTE, max_active),
				    test_alloc(count * sizeof(struct step)),
				    .count = count, .promised = min(max_active, 8U) };
	write_program(&random, shape);

	for (unsigned int i = 0; i < program.first; i++)
		queue_work_on(0, program.wq, &program.steps[i].work);
	for (long cpu = 0; cpu < 2; cpu++)
		submitters[cpu] = thread_start(queue_steps, (void *)cpu);
	while (atomic_read(&program.finished) < count)
		disturb_program(&random, shape);
	for (int cpu = 0; cpu < 2; cpu++)
		thread_join(submitters[cpu]);
	destroy_workqueue(program.wq);
	CHECK_EQ(write_file(BYPASS, ""), 0);
	set_unbound_cpus(cpu_possible_mask);
}

/* Returns the milliseconds that they took. */
static s64 run_programs(unsigned int programs, unsigned int steps)
{
	ktime_t began = ktime_get();

	for (unsigned int number = 0; number < programs; number++)
		run_program(number, steps);
	/* The pool sees that the mask is back when a queue is made. */
	destroy_workqueue(new_queue(MAY_COMPUTE, 0));
	return ktime_ms_delta(ktime_get(), began);
}

static void random_programs_end(void)
{
	run_programs(INSTRUMENTED ? NR_SHAPES : 2 * NR_SHAPES, 100);
}

static void random_programs_end_at_ten_times_the_size(void)
{
	s64 usual = run_programs(4 * NR_SHAPES, 100), large = run_programs(4 * NR_SHAPES, 1000);

	pr_warn("kws-test: note: " __stringify(BUILD) " took %lld ms, and %lld at ten times the size\n",
		usual, large);
}
