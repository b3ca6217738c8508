// SPDX-License-Identifier: GPL-2.0
/* The system freezes and thaws while a caller waits for a batch. */

#include "helpers.h"

TEST_F_TIMEOUT(kws, waiter_freezes_thaws_and_finishes, 120)
{
	struct kws_wait wait = { sizeof(wait), KWS_WAIT_DEADLINE };
	char digest[32];
	int batch = submit_endless(self->fd, digest);
	struct kws_result result;
	__u64 before;
	int status;

	if (!fork())
		_exit(kws_batch_wait(batch, &result, 1) || result.status != -ECANCELED);
	usleep(200000);
	ASSERT_EQ(0, system("echo freezer >/sys/power/pm_test && echo freeze >/sys/power/state"));

	EXPECT_EQ(-ETIMEDOUT, call(batch, KWS_IOC_WAIT, &wait));
	before = wait.bytes;
	while (call(batch, KWS_IOC_WAIT, &wait) == -ETIMEDOUT && wait.bytes < before + (8 << 20))
		usleep(1000);
	EXPECT_EQ(0, wait.done);
	EXPECT_EQ(0, kws_batch_cancel(batch));
	ASSERT_LT(0, waitpid(-1, &status, 0));
	EXPECT_EQ(0, status);
}

TEST_HARNESS_MAIN
