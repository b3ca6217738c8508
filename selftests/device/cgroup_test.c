// SPDX-License-Identifier: GPL-2.0
/*
 * A batch's memory and reads count as its submitter's. device.sh makes ./cgroup, below ./cgroups.
 */

#include <linux/loop.h>
#include <sys/sysmacros.h>

#include "helpers.h"

#define DISK_SIZE	(1 << 30)

/*
 * Linux 7.x frees the pages of a failed vmalloc() from a work item. Until then the cgroup is full,
 * and even an open() would have this process killed. @usage is its memory.current.
 */
static void await_room(int usage)
{
	while (pread_number(usage) > 2 << 20)
		usleep(1000);
}

TEST_F(kws, full_memory_cgroup)
{
	unsigned int most = self->info.max_items;
	struct kws_item *items = calloc(most, sizeof(*items));
	char frame[KWS_ZSTD_BOUND(3)];
	struct kws_item hungry = memory_item(self->fd, "zstd", "abc", 3, frame, sizeof(frame));
	int usage;

	memset(items, 0xff, most * sizeof(*items));
	hungry.params[0] = 12;
	write_text("cgroup/memory.max", "4M");
	/* A first read allocates. So does a page fault, which a full cgroup answers with a kill. */
	usage = open("cgroup/memory.current", O_RDONLY);
	pread_number(usage);
	ASSERT_EQ(0, mlockall(MCL_CURRENT));
	write_text("cgroup/cgroup.procs", "0");

	/* The submitter's own allocation, and a worker's on its behalf. */
	EXPECT_EQ(-ENOMEM, kws_batch_submit(self->fd, items, most));
	await_room(usage);
	EXPECT_EQ(-ENOMEM, run_one(self->fd, hungry));
	await_room(usage);
	EXPECT_TRUE(hashes_abc(self->fd));

	write_text("cgroup/memory.max", "max");
	EXPECT_EQ(0, run_one(self->fd, hungry));
	EXPECT_LE(0, kws_batch_submit(self->fd, items, most));
	EXPECT_GT(read_number("cgroup/memory.current"), most * sizeof(*items));
}

/* A loop device on a sparse file. It goes away with the fd. */
static int open_disk(void)
{
	struct loop_config config = { .fd = file_of("", 0), .info.lo_flags = LO_FLAGS_AUTOCLEAR };
	char path[32];
	int disk;

	sprintf(path, "/dev/loop%d", ioctl(open("/dev/loop-control", O_RDWR), LOOP_CTL_GET_FREE));
	disk = open(path, O_RDWR);
	if (ftruncate(config.fd, DISK_SIZE) || ioctl(disk, LOOP_CONFIGURE, &config))
		abort();
	return disk;
}

/* Writes the start of the disk's line in io.stat and io.max. */
static char *disk_line(char *text, int disk, const char *key)
{
	struct stat st;

	fstat(disk, &st);
	sprintf(text, "%u:%u %s=", major(st.st_rdev), minor(st.st_rdev), key);
	return text;
}

static long long bytes_charged(int disk)
{
	char text[4096] = {}, start[64], *line;

	if (read(open("cgroup/io.stat", O_RDONLY), text, sizeof(text) - 1) < 0)
		abort();
	line = strstr(text, disk_line(start, disk, "rbytes"));
	return line ? atoll(line + strlen(start)) : 0;
}

static void limit_reads(int disk, const char *bytes_per_second)
{
	char text[64];

	write_text("cgroup/io.max", strcat(disk_line(text, disk, "rbps"), bytes_per_second));
}

TEST_F(kws, reads_and_faults_are_charged_to_the_submitter)
{
	const size_t len = 4 << 20;
	int disk = open_disk();
	long long before = bytes_charged(disk);
	char *mapped = mmap(NULL, len, PROT_READ, MAP_SHARED, disk, DISK_SIZE / 2), crc[4];

	write_text("cgroup/cgroup.procs", "0");
	EXPECT_EQ(0, run_one(self->fd, file_item(self->fd, "crc32c", disk, 0, len, crc, 4)));
	EXPECT_GE(bytes_charged(disk) - before, len);
	before = bytes_charged(disk);
	EXPECT_EQ(0, run_one(self->fd, memory_item(self->fd, "crc32c", mapped, len, crc, 4)));
	EXPECT_GE(bytes_charged(disk) - before, len);

	/* The same workers, for a submitter outside the cgroup. */
	write_text("cgroups/cgroup.procs", "0");
	before = bytes_charged(disk);
	EXPECT_EQ(0, run_one(self->fd, file_item(self->fd, "crc32c", disk, DISK_SIZE / 4, len,
						 crc, 4)));
	EXPECT_EQ(before, bytes_charged(disk));
}

/* At the limit, one of these reads would take hours. There are more than one user may run. */
TEST_F(kws, throttled_user_holds_up_no_other)
{
	unsigned int count = 32 * self->info.workers + 8;
	int disk = open_disk(), *batches = calloc(count, sizeof(int));
	char (*digests)[8] = calloc(count + 1, 8);

	limit_reads(disk, "2");
	write_text("cgroup/cgroup.procs", "0");
	for (unsigned int i = 0; i < count; i++) {
		struct kws_item item = file_item(self->fd, "xxh64", disk, (__u64)i << 20, 1 << 16,
						 digests[i], 8);

		batches[i] = kws_batch_submit(open_as(NOBODY), &item, 1);
	}
	write_text("cgroups/cgroup.procs", "0");

	EXPECT_EQ(0, run_one(self->fd, file_item(self->fd, "xxh64", disk, DISK_SIZE / 2, 4 << 20,
						 digests[count], 8)));
	for (unsigned int i = 0; i < count; i++)
		EXPECT_EQ(-ETIMEDOUT, kws_batch_wait_until(batches[i], 0, NULL, NULL, 0));
	limit_reads(disk, "max");
	for (unsigned int i = 0; i < count; i++)
		EXPECT_EQ(0, await_status(batches[i]));
}

TEST_HARNESS_MAIN
