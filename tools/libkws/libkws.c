// SPDX-License-Identifier: GPL-2.0

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>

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

int kws_get_info(int device, struct kws_info *info)
{
	*info = (struct kws_info){ .size = sizeof(*info) };
	return call(device, KWS_IOC_INFO, info);
}

int kws_find_op(int device, const char *name, struct kws_op_query *op)
{
	size_t len = strlen(name);

	*op = (struct kws_op_query){ .size = sizeof(*op), .flags = KWS_QUERY_BY_NAME };
	if (len >= sizeof(op->name))
		return -ENAMETOOLONG;
	memcpy(op->name, name, len);
	return call(device, KWS_IOC_OP_QUERY, op);
}

int kws_batch_submit(int device, const struct kws_item *items, unsigned int count)
{
	struct kws_submit submit = {
		.size = sizeof(submit),
		.items = (uintptr_t)items,
		.count = count,
		.stride = sizeof(*items),
	};

	return call(device, KWS_IOC_SUBMIT, &submit);
}

int kws_batch_wait(int batch, struct kws_result *results, unsigned int count)
{
	struct kws_wait wait = {
		.size = sizeof(wait),
		.results = (uintptr_t)results,
		.count = count,
		.stride = sizeof(*results),
	};
	int err;

	do {
		err = call(batch, KWS_IOC_WAIT, &wait);
	} while (err == -EINTR);
	return err;
}

int kws_batch_cancel(int batch)
{
	struct kws_cancel cancel = { .size = sizeof(cancel) };

	return call(batch, KWS_IOC_CANCEL, &cancel);
}
