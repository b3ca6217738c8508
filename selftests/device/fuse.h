/* SPDX-License-Identifier: GPL-2.0 */
/* A FUSE server for one huge file of zeroes, whose reads the test can hold up or fail. */
#ifndef KWS_TEST_FUSE_H
#define KWS_TEST_FUSE_H

#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "helpers.h"

struct server {
	_Atomic int shut, error;
	_Atomic int held;	/* reads that have met @shut */
};

static void fuse_reply(int fd, __u64 unique, int error, const void *data, size_t len)
{
	struct fuse_out_header header = { sizeof(header) + (error ? 0 : len), error, unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { (void *)data, len } };

	if (writev(fd, parts, error ? 1 : 2) < 0)
		_exit(0);
}

static void fuse_read(int fd, __u64 unique, size_t len, struct server *server)
{
	static char zeroes[1 << 20];

	if (!server->shut) {
		fuse_reply(fd, unique, server->error, zeroes, len);
	} else if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		server->held++;
		while (server->shut)
			usleep(10000);
		fuse_reply(fd, unique, server->error, zeroes, len);
		_exit(0);
	}
}

static void fuse_serve(int fd, struct server *server)
{
	static const struct fuse_init_out init = { 7, 31, .max_write = PAGE };
	static const struct fuse_open_out opened = { .open_flags = FOPEN_DIRECT_IO };
	static const struct fuse_attr_out attr = {
		.attr_valid = 3600, .attr = { .size = 1ULL << 40, .mode = S_IFREG | 0444 },
	};
	static struct {
		struct fuse_in_header header;
		struct fuse_read_in read;
		char rest[1 << 16];
	} in;

	for (;;) {
		if (read(fd, &in, sizeof(in)) < 0)
			_exit(0);
		if (in.header.opcode == FUSE_INIT)
			fuse_reply(fd, in.header.unique, 0, &init, sizeof(init));
		else if (in.header.opcode == FUSE_GETATTR)
			fuse_reply(fd, in.header.unique, 0, &attr, sizeof(attr));
		else if (in.header.opcode == FUSE_OPEN)
			fuse_reply(fd, in.header.unique, 0, &opened, sizeof(opened));
		else if (in.header.opcode == FUSE_READ)
			fuse_read(fd, in.header.unique, in.read.size, server);
		else
			fuse_reply(fd, in.header.unique, -ENOSYS, NULL, 0);
	}
}

/* Returns an fd of the file. The server ends with the caller. */
static int fuse_open(struct server **server)
{
	int device = open("/dev/fuse", O_RDWR), fd;
	char options[80];

	*server = map_pages(1, PROT_READ | PROT_WRITE);
	close(creat("fuse", 0600));
	sprintf(options, "fd=%d,rootmode=100000,user_id=0,group_id=0", device);
	if (mount("test", "fuse", "fuse", 0, options))
		return -errno;
	if (!fork()) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		fuse_serve(device, *server);
	}
	close(device);
	fd = open("fuse", O_RDONLY);
	umount2("fuse", MNT_DETACH);
	return fd;
}

#endif /* KWS_TEST_FUSE_H */
