// SPDX-License-Identifier: GPL-2.0
/* Whose batch it is: permissions, credentials, namespaces and the quota. */

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "helpers.h"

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

static void set_max_workers(unsigned int cap)
{
	FILE *file = fopen("/sys/kernel/kws/user/max_workers", "w");

	if (!file || fprintf(file, "%u", cap) < 0 || fclose(file))
		abort();
}

static void check_quota(struct __test_metadata *_metadata, unsigned int quota)
{
	unsigned int count = quota + 8, started = 0;
	char (*dst)[2] = calloc(count, 2);
	int *batches = calloc(count, sizeof(int)), other = open_as(NOBODY);

	set_gate(true);
	for (unsigned int i = 0; i < count; i++) {
		int device = kws_open();
		struct kws_item gate = memory_item(device, "gate", NULL, 0, dst[i], 2);

		batches[i] = kws_batch_submit(device, &gate, 1);
		close(device);
		while (i < quota && __atomic_load_n(&dst[i][0], __ATOMIC_ACQUIRE) != '<')
			usleep(1000);
	}
	EXPECT_TRUE(hashes_abc(other));
	usleep(500000);
	for (unsigned int i = 0; i < count; i++)
		started += dst[i][0] == '<';
	EXPECT_EQ(quota, started);

	set_gate(false);
	for (unsigned int i = 0; i < count; i++)
		EXPECT_EQ(0, await_status(batches[i]));
}

TEST_F(kws, one_user_holds_few_workers_however_often_it_opens)
{
	check_quota(_metadata, 32 * self->info.workers);
	set_max_workers(16);
	check_quota(_metadata, 2 * self->info.workers);
	set_max_workers(256);
}

TEST_F(kws, one_user_has_4096_opens_at_most)
{
	int device, last = -1, count = 0;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 8192, 8192 }));
	ASSERT_EQ(0, chmod("/dev/kws", 0666) || seteuid(NOBODY - 1));
	for (; (device = kws_open()) >= 0; count++)
		last = device;
	EXPECT_EQ(-EMFILE, device);
	EXPECT_EQ(4096, count);
	close(last);
	EXPECT_LE(0, kws_open());
	ASSERT_EQ(0, seteuid(0) || chmod("/dev/kws", 0600));
	EXPECT_LE(0, kws_open());
}

TEST_F(kws, procfs_is_not_read_for_another_namespace)
{
	char text[256];
	struct kws_item item = file_item(self->fd, "copy", open("/proc/version", O_RDONLY), 0,
					 KWS_LEN_EOF, text, sizeof(text));

	EXPECT_EQ(0, run_one(self->fd, item));
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	EXPECT_EQ(-EOPNOTSUPP, run_one(self->fd, item));
}

TEST_F(kws, finished_item_has_let_go_of_its_file)
{
	char dst[2];
	struct kws_item item;
	int batch;

	mkdir("mount", 0700);
	ASSERT_EQ(0, mount("test", "mount", "tmpfs", 0, NULL));
	item = file_item(self->fd, "gate", open("mount/file", O_RDWR | O_CREAT, 0600), 0, 0,
			 dst, 2);
	set_gate(true);
	batch = kws_batch_submit(self->fd, &item, 1);
	close(item.fd);
	set_gate(false);
	EXPECT_EQ(0, await_status(batch));
	EXPECT_EQ(0, umount("mount"));
}

TEST_HARNESS_MAIN
