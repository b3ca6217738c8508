// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "libkws.h"

static int call(int fd, unsigned long request, void *arg)
{
	int result = ioctl(fd, request, arg);

	return result < 0 ? -errno : result;
}

int kws_open(void)
{
	int fd = open("/dev/kws", O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

uint64_t kws_deadline_in(uint64_t ns)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (__builtin_add_overflow(ns, now.tv_sec * 1000000000ULL + now.tv_nsec, &ns))
		return KWS_NO_DEADLINE;
	return ns;
}

int kws_get_info_sized(int device, struct kws_info *info, size_t size)
{
	memset(info, 0, size);
	info->size = size;
	return call(device, KWS_IOC_INFO, info);
}

int kws_query_sized(int device, const char *name, uint32_t id, struct kws_op_query *op, size_t size)
{
	char wanted[sizeof(op->name)] = "";

	/* First, because @name may lie in @op. */
	if (name && !memccpy(wanted, name, 0, sizeof(wanted)))
		return -ENAMETOOLONG;
	memset(op, 0, size);
	op->size = size;
	op->flags = name ? KWS_QUERY_BY_NAME : 0;
	op->id = id;
	memcpy(op->name, wanted, sizeof(wanted));
	return call(device, KWS_IOC_OP_QUERY, op);
}

static int submit(int device, const struct kws_item *items, unsigned int count, size_t stride,
		  struct kws_wait *wait)
{
	struct kws_submit arg = {
		.size = sizeof(arg),
		.items = (uintptr_t)items,
		.count = count,
		.stride = stride,
		.wait = (uintptr_t)wait,
	};

	return call(device, KWS_IOC_SUBMIT, &arg);
}

int kws_batch_submit_sized(int device, const struct kws_item *items, unsigned int count,
			   size_t stride)
{
	return submit(device, items, count, stride, NULL);
}

static struct kws_wait wait_for(struct kws_result *results, unsigned int count, size_t stride)
{
	return (struct kws_wait){
		.size = sizeof(struct kws_wait),
		.results = (uintptr_t)results,
		.count = count,
		.stride = stride,
	};
}

int kws_batch_wait_sized(int batch, uint64_t deadline_ns, struct kws_progress *progress,
			 struct kws_result *results, unsigned int count, size_t stride)
{
	struct kws_wait wait = wait_for(results, count, stride);
	int err;

	if (deadline_ns != KWS_NO_DEADLINE) {
		wait.flags = KWS_WAIT_DEADLINE;
		wait.deadline_ns = deadline_ns;
	}
	do {
		err = call(batch, KWS_IOC_WAIT, &wait);
	} while (err == -EINTR);
	if (progress)
		*progress = (struct kws_progress){ wait.done, wait.total, wait.bytes };
	return err;
}

int kws_batch_run_sized(int device, const struct kws_item *items, size_t item_stride,
			struct kws_result *results, size_t result_stride, unsigned int count)
{
	struct kws_wait wait = wait_for(results, count, result_stride);
	int batch = submit(device, items, count, item_stride, &wait), err = 0;

	if (batch < 0)
		return batch;
	if (wait.done < wait.total)
		err = kws_batch_wait_sized(batch, KWS_NO_DEADLINE, NULL, results, count,
					   result_stride);
	close(batch);
	return err;
}

int kws_batch_cancel(int batch)
{
	struct kws_cancel cancel = { .size = sizeof(cancel) };

	return call(batch, KWS_IOC_CANCEL, &cancel);
}
