// SPDX-License-Identifier: GPL-2.0
/* The system freezes and thaws in the middle of a batch. */

#include "fuse.h"

#define SUSPEND	"echo freezer >/sys/power/pm_test && echo freeze >/sys/power/state"

TEST_F(kws, waiter_freezes_thaws_and_finishes)
{
	char digest[32];
	int batch = submit_endless(self->fd, digest), status;

	if (!fork())
		_exit(await_status(batch) != -ECANCELED);
	usleep(200000);
	ASSERT_EQ(0, system(SUSPEND));

	EXPECT_EQ(0, await_bytes(batch, await_bytes(batch, 0).bytes + (8 << 20)).done);
	EXPECT_EQ(0, kws_batch_cancel(batch));
	ASSERT_LT(0, waitpid(-1, &status, 0));
	EXPECT_EQ(0, status);
}

/* Its server freezes before any kernel thread does. */
TEST_F(kws, reading_from_fuse_does_not_keep_the_system_awake)
{
	struct server *server;
	char crc[4];
	struct kws_item item = file_item(self->fd, "crc32c", fuse_open(&server), 0, KWS_LEN_EOF,
					 crc, 4);
	int batch = kws_batch_submit(self->fd, &item, 1);

	await_bytes(batch, 1 << 20);
	ASSERT_EQ(0, system(SUSPEND));
	EXPECT_EQ(0, await_bytes(batch, await_bytes(batch, 0).bytes + (4 << 20)).done);
}

TEST_HARNESS_MAIN
