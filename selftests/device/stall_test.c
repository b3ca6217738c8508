// SPDX-License-Identifier: GPL-2.0
/* Reads and page faults that do not return. */

#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/syscall.h>

#include "fuse.h"

static int submit_held_read(int device, int file, struct server *server, char *digest)
{
	struct kws_item item = file_item(device, "sha256", file, 0, 3, digest, 32);
	int held = server->held, batch = kws_batch_submit(device, &item, 1);

	while (batch >= 0 && server->held == held)
		usleep(1000);
	return batch;
}

TEST_F(kws, cancel_close_and_exit_leave_a_stalled_read_behind)
{
	char *digest = map_pages(1, PROT_READ | PROT_WRITE), zeroes[32] = {};
	struct server *server;
	int file = fuse_open(&server), batch, status;
	pid_t child;

	ASSERT_GE(file, 0);
	server->shut = true;
	batch = submit_held_read(self->fd, file, server, digest);
	EXPECT_EQ(0, kws_batch_cancel(batch));
	EXPECT_EQ(-ECANCELED, await_status(batch));
	EXPECT_EQ(0, close(submit_held_read(self->fd, file, server, digest)));
	child = fork();
	if (!child)
		_exit(submit_held_read(kws_open(), file, server, digest) < 0);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_TRUE(hashes_abc(self->fd));

	/* Unloading waits for those reads. */
	server->shut = false;
	ASSERT_EQ(0, system(RELOAD("kws_ops")));
	EXPECT_EQ(0, memcmp(digest, zeroes, 32));
}

TEST_F(kws, stalled_item_that_splits_leaves_a_lane)
{
	struct server *server;
	int file = fuse_open(&server);
	char crc[4];
	struct kws_item item = file_item(self->fd, "crc32c", file, 0, 1 << 30, crc, 4);

	ASSERT_GE(file, 0);
	server->shut = true;
	ASSERT_LE(0, kws_batch_submit(self->fd, &item, 1));
	while (server->held < 3)
		usleep(1000);
	usleep(200000);
	EXPECT_TRUE(hashes_abc(self->fd));
	server->shut = false;
}

TEST_F(kws, read_error_is_the_items)
{
	struct server *server;
	int file = fuse_open(&server);
	char result[32];

	ASSERT_GE(file, 0);
	server->error = -EIO;
	EXPECT_EQ(-EIO, run_one(self->fd, file_item(self->fd, "sha256", file, 0, 3, result, 32)));
	server->error = -EINPROGRESS;
	EXPECT_EQ(-EIO, run_one(self->fd, file_item(self->fd, "verity", file, 0, KWS_LEN_EOF,
						    result, 32)));
}

/* A page whose faults wait until *@faults is closed. */
static char *stalling_page(int *faults)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { ADDRESS(page), PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { UFFD_API };

	*faults = syscall(SYS_userfaultfd, O_CLOEXEC);
	if (ioctl(*faults, UFFDIO_API, &api) || ioctl(*faults, UFFDIO_REGISTER, &range))
		abort();
	return page;
}

TEST_F(kws, exit_cancels_while_a_stalled_fault_holds_the_memory)
{
	struct { int faults, batch; } *fds = map_pages(1, PROT_READ | PROT_WRITE);
	/* The child's exit closes nothing. */
	pid_t child = syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
	struct uffd_msg message;
	char digest[32];
	int status;

	if (!child) {
		struct kws_item item = memory_item(self->fd, "sha256", stalling_page(&fds->faults),
						   3, digest, 32);

		fds->batch = submit_endless(self->fd, digest);
		_exit(kws_batch_submit(self->fd, &item, 1) < 0 ||
		      read(fds->faults, &message, sizeof(message)) != sizeof(message));
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_EQ(-ECANCELED, await_status(fds->batch));
	close(fds->faults);
}

TEST_F(kws, cancel_leaves_a_stalled_fault_behind)
{
	char digest[32] = {};
	int faults;
	char *page = stalling_page(&faults);

	for (int writing = 0; writing < 2; writing++) {
		struct kws_item item = memory_item(self->fd, "sha256", writing ? "abc" : page, 3,
						   writing ? page : digest, 32);
		int batch = kws_batch_submit(self->fd, &item, 1);
		struct uffd_msg message;

		ASSERT_EQ(sizeof(message), read(faults, &message, sizeof(message)));
		EXPECT_EQ(0, kws_batch_cancel(batch));
		EXPECT_EQ(-ECANCELED, await_status(batch));
	}
	EXPECT_TRUE(hashes_abc(self->fd));

	close(faults);
	ASSERT_EQ(0, system(RELOAD("kws_ops")));
	EXPECT_TRUE(!page[0] && !digest[0]);
}

TEST_HARNESS_MAIN
