/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of /dev/kws share. device.sh runs them in an empty directory. */
#ifndef KWS_TEST_HELPERS_H
#define KWS_TEST_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <kselftest_harness.h>
#include <libkws.h>
#include <poll.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

/*
 * Only a hang should reach this. Where the host preempts a guest's CPU that holds a spinlock, a
 * test can take ten times as long as it does alone.
 */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	150

#define ADDRESS(pointer)	((__u64)(uintptr_t)(pointer))
#define PAGE			4096
#define TEST_OPS		"/sys/module/kws_test_ops/parameters/"
#define RELOAD(module)		"rmmod " module " && insmod \"$MODULES/" module ".ko\""
#define NOBODY			65534

/* From FIPS 180-4. */
#define SHA256_ABC	"\xba\x78\x16\xbf\x8f\x01\xcf\xea\x41\x41\x40\xde\x5d\xae\x22\x23" \
			"\xb0\x03\x61\xa3\x96\x17\x7a\x9c\xb4\x10\xff\x61\xf2\x00\x15\xad"

static inline int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

static inline void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		abort();
	close(fd);
}

static inline long long pread_number(int fd)
{
	char text[32] = {};

	if (pread(fd, text, sizeof(text) - 1, 0) <= 0)
		abort();
	return atoll(text);
}

static inline long long read_number(const char *path)
{
	int fd = open(path, O_RDONLY);
	long long number = pread_number(fd);

	close(fd);
	return number;
}

/* Opens the device as another user, whose quota then applies. */
static inline int open_as(uid_t user)
{
	int device;

	if (chmod("/dev/kws", 0666) || seteuid(user))
		abort();
	device = kws_open();
	if (seteuid(0) || chmod("/dev/kws", 0600))
		abort();
	return device;
}

static inline void set_gate(bool shut)
{
	write_text(TEST_OPS "shut", shut ? "1" : "0");
}

FIXTURE(kws) {
	int fd;
	struct kws_info info;
};

FIXTURE_SETUP(kws)
{
	self->fd = kws_open();
	ASSERT_GE(self->fd, 0);
	ASSERT_EQ(0, kws_get_info(self->fd, &self->info));
	set_gate(false);
}

FIXTURE_TEARDOWN(kws)
{
	set_gate(false);
	close(self->fd);
}

static inline struct kws_item memory_item(int device, const char *name, const void *src,
					  size_t len, void *dst, size_t dst_len)
{
	struct kws_op_query op;
	struct kws_item item;

	if (kws_find_op(device, name, &op))
		abort();
	kws_prep_memory(&item, op.id, src, len, dst, dst_len);
	return item;
}

static inline struct kws_item file_item(int device, const char *name, int fd, __u64 offset,
					__u64 len, void *dst, size_t dst_len)
{
	struct kws_item item = memory_item(device, name, NULL, 0, dst, dst_len);

	kws_prep_file(&item, item.op, fd, offset, len, dst, dst_len);
	return item;
}

static inline int file_of(const void *data, size_t len)
{
	int fd = memfd_create("test", 0);

	if (write(fd, data, len) != (ssize_t)len)
		abort();
	return fd;
}

static inline void *map_pages(size_t count, int protection)
{
	return mmap(NULL, count * PAGE, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Submits an item that stays in its operation until the gate opens. Returns the batch. */
static inline int stall(int device, char *dst)
{
	struct kws_item item = memory_item(device, "gate", NULL, 0, dst, 2);
	int batch;

	set_gate(true);
	batch = kws_batch_submit(device, &item, 1);
	while (batch >= 0 && __atomic_load_n(dst, __ATOMIC_ACQUIRE) != '<')
		usleep(1000);
	return batch;
}

/* Returns once the batch has read more than @bytes, or has finished. */
static inline struct kws_progress await_bytes(int batch, __u64 bytes)
{
	struct kws_progress progress;

	while (kws_batch_wait_until(batch, kws_deadline_in(1000000), &progress, NULL, 0) ==
	       -ETIMEDOUT && progress.bytes <= bytes)
		continue;
	return progress;
}

/* The status of a batch's first item. */
static inline int await_status(int batch)
{
	struct kws_result result;

	return kws_batch_wait(batch, &result, 1) ? 1 : result.status;
}

static inline int run_one(int device, struct kws_item item)
{
	struct kws_result result;

	return kws_batch_run(device, &item, &result, 1) ? 1 : result.status;
}

static inline bool hashes_abc(int device)
{
	char digest[32];

	return !run_one(device, memory_item(device, "sha256", "abc", 3, digest, 32)) &&
	       !memcmp(digest, SHA256_ABC, 32);
}

/* Submits an item that would take days, and returns once it is under way. */
static inline int submit_endless(int device, void *digest)
{
	int fd = file_of("", 0), batch;
	struct kws_item item = file_item(device, "sha256", fd, 0, KWS_LEN_EOF, digest, 32);

	if (ftruncate(fd, 1LL << 46))
		abort();
	batch = kws_batch_submit(device, &item, 1);
	close(fd);
	await_bytes(batch, 0);
	return batch;
}

/* Opens the gate, and returns once every stalled item has left it. */
static inline void unstall(void)
{
	set_gate(false);
	if (system(RELOAD("kws_test_ops")))
		abort();
}

#endif /* KWS_TEST_HELPERS_H */
