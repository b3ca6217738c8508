// SPDX-License-Identifier: GPL-2.0
/* Items: their sources and destinations, and the errors that are theirs alone. */

#include "helpers.h"

/* Runs @item between two good ones, which must finish whatever it does. Returns its status. */
static int status_of(int device, struct kws_item item)
{
	struct kws_result results[3];
	char digests[2][32];
	struct kws_item items[3] = {
		memory_item(device, "sha256", "abc", 3, digests[0], 32),
		item,
		memory_item(device, "sha256", "abc", 3, digests[1], 32),
	};

	if (kws_batch_run(device, items, results, 3) || results[0].status || results[2].status ||
	    memcmp(digests[0], SHA256_ABC, 32) || memcmp(digests[1], SHA256_ABC, 32) ||
	    (results[1].status && results[1].length))
		return 1;
	return results[1].status;
}

#define GETS(field, value, status) ({				\
		struct kws_item item = good;			\
								\
		item.field = value;				\
		EXPECT_EQ(status, status_of(self->fd, item));	\
	})

TEST_F(kws, bad_memory_items)
{
	char digest[32], *edge = map_pages(2, PROT_READ | PROT_WRITE) + PAGE;
	const struct kws_item good = memory_item(self->fd, "sha256", "abc", 3, digest, 32);

	mprotect(edge, PAGE, PROT_NONE);
	GETS(cookie, 1, 0);
	GETS(op, 0, -ENOENT);
	GETS(op, ~0U, -ENOENT);
	GETS(flags, 2, -EINVAL);
	GETS(reserved, 1, -EINVAL);
	GETS(params[1], 1, -EINVAL);
	GETS(len, KWS_LEN_EOF, -EINVAL);
	GETS(len, self->info.max_length + 1, -EFBIG);
	GETS(src, 0, -EFAULT);
	GETS(src, 0xffffffff81000000, -EFAULT);
	GETS(src, ADDRESS(edge - 3), 0);
	GETS(src, ADDRESS(edge - 2), -EFAULT);
	GETS(dst, 0, -EFAULT);
	GETS(dst, 0xffffffff81000000, -EFAULT);
	GETS(dst, ADDRESS(map_pages(1, PROT_READ)), -EFAULT);
	GETS(dst, ADDRESS(edge - 32), 0);
	GETS(dst, ADDRESS(edge - 31), -EFAULT);
	GETS(dst_len, 31, -ENOSPC);
	GETS(dst_len, ~0ULL, -EFAULT);
}

TEST_F(kws, bad_file_items)
{
	char digest[32];
	const struct kws_item good = file_item(self->fd, "sha256", file_of("abc", 3), 0, 3,
					       digest, 32);
	int pipes[2];

	ASSERT_EQ(0, pipe(pipes));
	GETS(cookie, 1, 0);
	GETS(flags, 0, -EINVAL);
	GETS(fd, -1, -EBADF);
	GETS(fd, 999, -EBADF);
	GETS(fd, open("written", O_WRONLY | O_CREAT, 0600), -EBADF);
	GETS(fd, open("/init", O_PATH), -EBADF);
	GETS(fd, open(".", O_RDONLY), -EISDIR);
	GETS(fd, pipes[0], -EOPNOTSUPP);
	GETS(fd, self->fd, -EOPNOTSUPP);
	GETS(fd, open("/dev/zero", O_RDONLY), -EOPNOTSUPP);
	GETS(fd, open("/proc/self/cmdline", O_RDONLY), -EOPNOTSUPP);
	GETS(len, 4, -ENODATA);
	GETS(src, 1, -ENODATA);
	GETS(src, INT64_MAX, -EINVAL);
	GETS(src, 1ULL << 63, -EINVAL);
}

TEST_F(kws, errors_of_an_operation)
{
	const struct kws_item good = memory_item(self->fd, "fail", NULL, 0, NULL, 0);

	GETS(params[0], 0, 0);
	GETS(params[0], -EDOM, -EDOM);
	GETS(params[0], -EINPROGRESS, -EIO);
	GETS(params[0], 1, -EIO);
}

TEST_F(kws, file_that_shrinks)
{
	static const char *const ops[] = { "sha256", "crc32c" };

	for (int i = 0; i < 4; i++) {
		int fd = file_of("", 0), batch;
		char result[32];
		struct kws_item item = file_item(self->fd, ops[i / 2], fd, 0,
						 i % 2 ? KWS_LEN_EOF : 1ULL << 46, result, 32);

		ASSERT_EQ(0, ftruncate(fd, 1LL << 46));
		batch = kws_batch_submit(self->fd, &item, 1);
		await_bytes(batch, 1 << 20);
		ASSERT_EQ(0, ftruncate(fd, 100));
		EXPECT_EQ(i % 2 ? 0 : -ENODATA, await_status(batch));
	}
}

TEST_F(kws, longest_source)
{
	struct kws_item item = file_item(self->fd, "nop", file_of("", 0), 0,
					 self->info.max_length, NULL, 0);

	EXPECT_EQ(0, status_of(self->fd, item));
	item.len++;
	EXPECT_EQ(-EFBIG, status_of(self->fd, item));
}

TEST_F(kws, zstd_level_and_room)
{
	enum { SIZE = (1 << 20) + 1 };
	char *src = malloc(SIZE), *dst = malloc(KWS_ZSTD_BOUND(SIZE));
	const struct kws_item good = memory_item(self->fd, "zstd", src, 1, dst, KWS_ZSTD_BOUND(1));
	struct kws_item noise = good;

	for (int i = 0; i < SIZE; i++)
		src[i] = random();
	GETS(params[0], 12, 0);
	GETS(params[0], 13, -EINVAL);
	GETS(params[0], 1ULL << 32, -EINVAL);
	GETS(dst_len, 1, -ENOSPC);
	noise.len = SIZE;
	noise.dst_len = KWS_ZSTD_BOUND(SIZE);
	EXPECT_EQ(0, status_of(self->fd, noise));
}

TEST_F(kws, file_ranges)
{
	int fd = file_of("..abc..abc", 10);
	struct kws_result results[3];
	char digests[2][32], rest[4];
	struct kws_item items[] = {
		file_item(self->fd, "sha256", fd, 2, 3, digests[0], 32),
		file_item(self->fd, "sha256", fd, 7, KWS_LEN_EOF, digests[1], 32),
		file_item(self->fd, "copy", fd, 1ULL << 40, KWS_LEN_EOF, rest, 4),
	};

	ASSERT_EQ(0, kws_batch_run(self->fd, items, results, 3));
	EXPECT_EQ(0, memcmp(digests[0], SHA256_ABC, 32));
	EXPECT_EQ(0, memcmp(digests[1], SHA256_ABC, 32));
	EXPECT_TRUE(!results[2].status && !results[2].length);
	EXPECT_EQ(10, lseek(fd, 0, SEEK_CUR));
}

TEST_F(kws, end_of_file_ignores_the_size)
{
	char text[512] = {};
	struct kws_item item = file_item(self->fd, "copy", open("/proc/version", O_RDONLY), 0,
					 KWS_LEN_EOF, text, sizeof(text));

	EXPECT_EQ(0, status_of(self->fd, item));
	EXPECT_EQ(0, strncmp(text, "Linux version", 13));
}

TEST_F(kws, many_chunks_into_untouched_pages)
{
	enum { SIZE = (3 << 20) + 7 };
	char *src = malloc(SIZE), *dst = map_pages(SIZE / PAGE + 2, PROT_READ | PROT_WRITE);
	struct kws_item item = memory_item(self->fd, "copy", src, SIZE, dst + 1, SIZE);
	struct kws_result result;

	for (int i = 0; i < SIZE; i++)
		src[i] = i % 251;
	ASSERT_EQ(0, kws_batch_run(self->fd, &item, &result, 1));
	EXPECT_EQ(SIZE, result.length);
	EXPECT_TRUE(!dst[0] && !memcmp(src, dst + 1, SIZE) && !dst[SIZE + 1]);
	item.dst_len--;
	EXPECT_EQ(-ENOSPC, status_of(self->fd, item));
}

TEST_HARNESS_MAIN
