// SPDX-License-Identifier: GPL-2.0
/* Whose batch it is: permissions, credentials and the memory cgroup. */

#include <sys/mount.h>
#include <sys/stat.h>

#include "helpers.h"

#define NOBODY	65534
#define CGROUP	"/tmp/cgroup"

TEST_F(kws, unprivileged_user)
{
	/* Its permissions are checked again at every read. */
	int secret = open("/proc/sys/kernel/cad_pid", O_RDONLY);
	char text[32];
	struct kws_item item = file_item(self->fd, "copy", secret, 0, KWS_LEN_EOF, text, 32);

	EXPECT_EQ(0, run_one(self->fd, item));
	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_EQ(-EACCES, kws_open());
	EXPECT_TRUE(hashes_abc(self->fd));
	EXPECT_EQ(-EPERM, run_one(self->fd, item));
	ASSERT_EQ(0, seteuid(0));
}

TEST_F(kws, full_memory_cgroup)
{
	unsigned int most = self->info.max_items;
	struct kws_item *items = calloc(most, sizeof(*items));
	char frame[KWS_ZSTD_BOUND(3)];
	struct kws_item hungry = memory_item(self->fd, "zstd", "abc", 3, frame, sizeof(frame));

	memset(items, 0xff, most * sizeof(*items));
	hungry.params[0] = 12;
	mkdir(CGROUP, 0700);
	mount("cgroup", CGROUP, "cgroup2", 0, NULL);
	write_text(CGROUP "/cgroup.subtree_control", "+memory");
	mkdir(CGROUP "/small", 0700);
	write_text(CGROUP "/small/memory.max", "4M");
	write_text(CGROUP "/small/cgroup.procs", "0");

	/* The submitter's own allocation, and a worker's on its behalf. */
	EXPECT_EQ(-ENOMEM, kws_batch_submit(self->fd, items, most));
	EXPECT_EQ(-ENOMEM, run_one(self->fd, hungry));
	EXPECT_TRUE(hashes_abc(self->fd));

	write_text(CGROUP "/small/memory.max", "max");
	EXPECT_EQ(0, run_one(self->fd, hungry));
	EXPECT_LE(0, kws_batch_submit(self->fd, items, most));
	EXPECT_GT(read_number(CGROUP "/small/memory.current"), most * sizeof(*items));
}

TEST_HARNESS_MAIN
