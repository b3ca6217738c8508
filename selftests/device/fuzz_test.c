// SPDX-License-Identifier: GPL-2.0
/*
 * Random calls for $FUZZ_SECONDS, from $SEED. Threads share devices and files, and each has its own
 * batches. Half of the batches are mangled, and must merely leave the kernel healthy. In the other
 * half every result is checked, and so is that nothing is written after the end or a cancel.
 *
 * The memory that a mangled item can name is one arena between two holes.
 *
 * Under KASAN and emulation, a large item or a large buffer costs as much as hundreds of calls, and
 * every thread then waits for the lanes. So those are rare.
 */

#include <pthread.h>

#include "helpers.h"

#define THREADS		4
#define SLOTS		6
#define MAX_ITEMS	12
#define SOURCE_SIZE	(300 << 10)
#define DST_SIZE	(40 << 10)
#define ARENA_SIZE	(1 << 20)

/* The results of the first two can be checked. The last three have large buffers. */
static const char *const names[] = {
	"copy", "echo", "nop", "fail", "sha256", "xxh64", "crc32c", "verity", "zstd",
};

/* An id is out of date for a while after its module was reloaded. */
static _Atomic __u32 ids[ARRAY_SIZE(names)];

static int devices[2], files[5];
static char source[SOURCE_SIZE], *arena;
static _Atomic unsigned long calls, batches, checked, unloads;
static __u64 deadline;

struct slot {
	int fd;
	bool open, mangled;
	unsigned int count;
	struct kws_item items[MAX_ITEMS];
	char dst[MAX_ITEMS][DST_SIZE];
	/* A copy of the items' part of @dst, from when their batch was over. */
	char last[MAX_ITEMS][DST_SIZE];
};

struct fuzzer {
	unsigned int seed;
	const char *complaint;
	struct slot slots[SLOTS];
};

static __u64 below(struct fuzzer *fuzzer, __u64 limit)
{
	return rand_r(&fuzzer->seed) % limit;
}

/* Below @rare once in @odds times, and otherwise below @usual. */
static __u64 mostly_below(struct fuzzer *fuzzer, __u64 usual, unsigned int odds, __u64 rare)
{
	return below(fuzzer, below(fuzzer, odds) ? usual : rare);
}

static __u64 odd_number(struct fuzzer *fuzzer)
{
	__u64 power = 1ULL << below(fuzzer, 64);

	return below(fuzzer, 3) ? power + below(fuzzer, 3) - 1 :
	       below(fuzzer, 2) ? below(fuzzer, 100) : -below(fuzzer, 5000);
}

static __u64 odd_address(struct fuzzer *fuzzer)
{
	const __u64 choices[] = {
		0, 8, -below(fuzzer, 9000), 1ULL << 63, ADDRESS(arena) - below(fuzzer, 40),
		ADDRESS(arena) + ARENA_SIZE - below(fuzzer, 9000),
		ADDRESS(arena) + below(fuzzer, ARENA_SIZE),
	};

	return choices[below(fuzzer, ARRAY_SIZE(choices))];
}

static void fuzz_call(struct fuzzer *fuzzer, int *result, int fd, unsigned long request, void *arg)
{
	*result = call(fd, request, arg);
	calls++;
	if (*result < -EHWPOISON || *result == -ENOSYS)
		fuzzer->complaint = "an errno that user space must not see";
}

static void make_item(struct fuzzer *fuzzer, struct slot *slot, unsigned int i)
{
	size_t len = mostly_below(fuzzer, 300, 32, slot->mangled ? SOURCE_SIZE : DST_SIZE);
	size_t offset = below(fuzzer, 3) ? below(fuzzer, SOURCE_SIZE - len) : SOURCE_SIZE - len;
	struct kws_item *item = &slot->items[i];
	__u32 op = ids[slot->mangled ? mostly_below(fuzzer, 6, 16, ARRAY_SIZE(names)) :
				       below(fuzzer, 2)];

	if (below(fuzzer, 2))
		kws_prep_memory(item, op, source + offset, len, slot->dst[i], DST_SIZE);
	else
		kws_prep_file(item, op, files[0], offset,
			      offset + len == SOURCE_SIZE ? KWS_LEN_EOF : len, slot->dst[i], DST_SIZE);
	item->cookie = (__u64)offset << 32 | len;
	if (slot->mangled)
		item->dst = ADDRESS(arena) + below(fuzzer, ARENA_SIZE);
}

static void find_ids(void)
{
	struct kws_op_query op;

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		ids[i] = kws_find_op(devices[0], names[i], &op) ? 0 : op.id;
}

/* How much of its @dst an item may write. A mangled one writes elsewhere. */
static size_t extent(const struct slot *slot, unsigned int i)
{
	return slot->mangled ? 0 : (__u32)slot->items[i].cookie;
}

static void mangle_item(struct fuzzer *fuzzer, struct kws_item *item)
{
	__u64 *const numbers[] = { &item->len, &item->dst_len, item->params, item->params + 1 };
	__u32 *const words[] = { &item->op, &item->flags, &item->reserved };

	switch (below(fuzzer, 8)) {
	case 0:
	case 1:
		*numbers[below(fuzzer, ARRAY_SIZE(numbers))] = odd_number(fuzzer);
		break;
	case 2:
		*words[below(fuzzer, ARRAY_SIZE(words))] = odd_number(fuzzer);
		break;
	case 3:
		item->src = below(fuzzer, 2) ? odd_address(fuzzer) : odd_number(fuzzer);
		break;
	case 4:
		item->dst = odd_address(fuzzer);
		break;
	case 5:
		item->fd = below(fuzzer, 4) ? files[below(fuzzer, ARRAY_SIZE(files))] :
					      (int)odd_number(fuzzer);
	}
}

static struct kws_wait odd_wait(struct fuzzer *fuzzer)
{
	return (struct kws_wait){
		below(fuzzer, 8) ? sizeof(struct kws_wait) : below(fuzzer, sizeof(struct kws_wait)),
		KWS_WAIT_DEADLINE | (below(fuzzer, 8) ? 0 : odd_number(fuzzer)),
		below(fuzzer, 8) ? below(fuzzer, 100) : kws_deadline_in(below(fuzzer, 2000000)),
		odd_address(fuzzer), below(fuzzer, 4) ? below(fuzzer, 3) : odd_number(fuzzer),
		below(fuzzer, 4) ? sizeof(struct kws_result) : odd_number(fuzzer),
	};
}

static void slot_submit(struct fuzzer *fuzzer, struct slot *slot)
{
	struct kws_submit submit = { sizeof(submit), 0, ADDRESS(slot->items) };
	struct kws_wait wait = odd_wait(fuzzer);

	for (unsigned int i = 0; i < slot->count; i++)
		if (memcmp(slot->dst[i], slot->last[i], extent(slot, i)))
			fuzzer->complaint = "a destination was written after its batch was over";
	slot->mangled = below(fuzzer, 2);
	submit.count = slot->count = 1 + mostly_below(fuzzer, 3, 8, MAX_ITEMS);
	submit.stride = sizeof(struct kws_item);
	for (unsigned int i = 0; i < slot->count; i++) {
		make_item(fuzzer, slot, i);
		while (slot->mangled && below(fuzzer, 2))
			mangle_item(fuzzer, &slot->items[i]);
	}
	if (slot->mangled && !below(fuzzer, 4))
		submit.wait = ADDRESS(&wait);
	fuzz_call(fuzzer, &slot->fd, devices[below(fuzzer, 2)], KWS_IOC_SUBMIT, &submit);
	slot->open = slot->fd >= 0;
	batches += slot->open;
	if (!slot->open && !slot->mangled)
		fuzzer->complaint = "a good batch was refused";
	if (!slot->open)
		slot->count = 0;
}

static void slot_finish(struct fuzzer *fuzzer, struct slot *slot)
{
	bool cancel = slot->mangled || !below(fuzzer, 3);
	struct kws_result results[MAX_ITEMS];

	if (cancel)
		kws_batch_cancel(slot->fd);
	if (kws_batch_wait(slot->fd, results, slot->count))
		fuzzer->complaint = "a good wait failed";
	if (poll(&(struct pollfd){ slot->fd, POLLIN }, 1, 0) != 1)
		fuzzer->complaint = "a batch that is over does not poll readable";
	calls += 1 + cancel;
	for (unsigned int i = 0; i < slot->count; i++) {
		__u64 cookie = slot->items[i].cookie;
		int status = results[i].status;

		memcpy(slot->last[i], slot->dst[i], extent(slot, i));
		if (results[i].cookie != cookie || status > 0 || status == -EINPROGRESS)
			fuzzer->complaint = "a result is not final";
		if (slot->mangled || status == -ENOENT || (cancel && status == -ECANCELED))
			continue;
		checked++;
		if (status || results[i].length != (__u32)cookie ||
		    memcmp(slot->dst[i], source + (cookie >> 32), (__u32)cookie))
			fuzzer->complaint = "a good item has the wrong result";
	}
	close(slot->fd);
	slot->open = false;
}

/* Any request with any struct. A submit's items are the hole, or the zeroes past the arena. */
static void odd_call(struct fuzzer *fuzzer, int batch)
{
	union {
		__u32 words[PAGE / 2];
		struct kws_submit submit;
		struct kws_wait wait;
	} arg = {};
	unsigned long request = KWS_IOC_INFO + below(fuzzer, 6);
	int fd = below(fuzzer, 2) ? batch : devices[0], result;

	for (int i = below(fuzzer, 3); i; i--)
		arg.words[1 + below(fuzzer, 16)] = odd_number(fuzzer);
	arg.words[0] = below(fuzzer, 2) ? 8 * below(fuzzer, 10) : odd_number(fuzzer);
	if (request == KWS_IOC_WAIT) {
		arg.wait = odd_wait(fuzzer);
	} else if (request == KWS_IOC_SUBMIT) {
		arg.submit.items = ADDRESS(arena) + 2 * ARENA_SIZE - 8 * below(fuzzer, 2);
		arg.submit.count = odd_number(fuzzer);
		arg.submit.stride = below(fuzzer, 2) ? 72 + below(fuzzer, 9) : odd_number(fuzzer);
		arg.submit.wait = 0;
	}
	fuzz_call(fuzzer, &result, fd, request, below(fuzzer, 16) ? &arg : NULL);
	if (request == KWS_IOC_SUBMIT && result >= 0)
		close(result);
}

static void *fuzz(void *arg)
{
	struct fuzzer *fuzzer = arg;

	while (!fuzzer->complaint && kws_deadline_in(0) < deadline) {
		struct slot *slot = &fuzzer->slots[below(fuzzer, SLOTS)];

		if (!slot->open)
			slot_submit(fuzzer, slot);
		else if (slot->mangled && below(fuzzer, 16))
			odd_call(fuzzer, slot->fd);
		else
			slot_finish(fuzzer, slot);
	}
	return NULL;
}

TEST_F_TIMEOUT(kws, fuzz, 86400)
{
	static struct fuzzer fuzzers[THREADS];
	unsigned int seed = atoi(getenv("SEED")), seconds = atoi(getenv("FUZZ_SECONDS"));
	pthread_t threads[THREADS];

	srandom(seed);
	for (int i = 0; i < SOURCE_SIZE; i++)
		source[i] = random() % 16;
	/* The hole after the arena is larger than any result, which is written from the front. */
	arena = (char *)map_pages(4 * ARENA_SIZE / PAGE, PROT_NONE) + ARENA_SIZE;
	mprotect(arena, ARENA_SIZE, PROT_READ | PROT_WRITE);
	mprotect(arena + 2 * ARENA_SIZE, ARENA_SIZE - PAGE, PROT_READ);
	devices[0] = self->fd;
	devices[1] = kws_open();
	files[0] = file_of(source, SOURCE_SIZE);
	files[1] = file_of("", 0);
	ASSERT_EQ(0, ftruncate(files[1], 1LL << 46));
	files[2] = open("/proc/version", O_RDONLY);
	files[3] = open("/proc/self/maps", O_RDONLY);
	files[4] = open("/sys/devices/system/cpu/online", O_RDONLY);

	find_ids();
	deadline = kws_deadline_in(seconds * 1000000000ULL);
	for (int i = 0; i < THREADS; i++) {
		fuzzers[i].seed = seed + i;
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, fuzz, &fuzzers[i]));
	}
	while (kws_deadline_in(0) < deadline) {
		sleep(2 + seconds / 200);
		ASSERT_EQ(0, system(unloads++ % 2 ? RELOAD("kws_ops") :
				    RELOAD("kws_test_ops")));
		find_ids();
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		EXPECT_STREQ("", fuzzers[i].complaint ?: "");
	}
	TH_LOG("seed %u: %lu ioctls, %lu batches, %lu results checked, %lu unloads", seed, calls,
	       batches, checked, unloads);
	EXPECT_LT(0, checked);
}

TEST_HARNESS_MAIN
