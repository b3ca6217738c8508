/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of /dev/kws share. */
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
#include <time.h>

#define ADDRESS(pointer)	((__u64)(uintptr_t)(pointer))
#define PAGE			4096

/* From FIPS 180-4. */
#define SHA256_ABC	"\xba\x78\x16\xbf\x8f\x01\xcf\xea\x41\x41\x40\xde\x5d\xae\x22\x23" \
			"\xb0\x03\x61\xa3\x96\x17\x7a\x9c\xb4\x10\xff\x61\xf2\x00\x15\xad"

static inline int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

static inline void set_gate(bool shut)
{
	int fd = open("/sys/module/kws_test_ops/parameters/shut", O_WRONLY);

	if (write(fd, shut ? "1" : "0", 1) != 1)
		abort();
	close(fd);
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

	if (kws_find_op(device, name, &op))
		abort();
	return (struct kws_item){
		.op = op.id, .src = ADDRESS(src), .len = len,
		.dst = ADDRESS(dst), .dst_len = dst_len,
	};
}

static inline struct kws_item file_item(int device, const char *name, int fd, __u64 offset,
					__u64 len, void *dst, size_t dst_len)
{
	struct kws_item item = memory_item(device, name, NULL, 0, dst, dst_len);

	item.flags = KWS_ITEM_FILE;
	item.fd = fd;
	item.src = offset;
	item.len = len;
	return item;
}

static inline int run_batch(int device, const struct kws_item *items, struct kws_result *results,
			    unsigned int count)
{
	int batch = kws_batch_submit(device, items, count);
	int err = batch < 0 ? batch : kws_batch_wait(batch, results, count);

	close(batch);
	return err;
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

/* Submits an item that would take days, and returns once it is under way. */
static inline int submit_endless(int device, void *digest)
{
	int fd = file_of("", 0), batch;
	struct kws_item item = file_item(device, "sha256", fd, 0, KWS_LEN_EOF, digest, 32);
	struct kws_wait wait = { sizeof(wait), KWS_WAIT_DEADLINE };

	if (ftruncate(fd, 1LL << 46))
		abort();
	batch = kws_batch_submit(device, &item, 1);
	close(fd);
	while (call(batch, KWS_IOC_WAIT, &wait) == -ETIMEDOUT && !wait.bytes)
		usleep(1000);
	return batch;
}

/* Opens the gate, and returns once every stalled item has left it. */
static inline void unstall(void)
{
	set_gate(false);
	if (system("rmmod kws_test_ops && insmod /kws/kws_test_ops.ko"))
		abort();
}

#endif /* KWS_TEST_HELPERS_H */
