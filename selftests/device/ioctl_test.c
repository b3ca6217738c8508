// SPDX-License-Identifier: GPL-2.0
/* The five ioctls: what they answer, and what they refuse as a whole. */

#include <sys/resource.h>

#include "helpers.h"

#define AT(type, field, offset)	EXPECT_EQ(offset, offsetof(struct type, field))

/* These numbers are the ABI, for 32 and for 64 bits. */
TEST(layouts)
{
	AT(kws_info, flags, 4);
	AT(kws_info, abi_version, 8);
	AT(kws_info, workers, 12);
	AT(kws_info, features, 16);
	AT(kws_info, max_items, 24);
	AT(kws_info, max_batches, 28);
	AT(kws_info, max_length, 32);
	AT(kws_op_query, flags, 4);
	AT(kws_op_query, id, 8);
	AT(kws_op_query, result_size, 12);
	AT(kws_op_query, nr_params, 16);
	AT(kws_op_query, piece_size, 20);
	AT(kws_op_query, name, 24);
	AT(kws_item, flags, 4);
	AT(kws_item, cookie, 8);
	AT(kws_item, src, 16);
	AT(kws_item, len, 24);
	AT(kws_item, dst, 32);
	AT(kws_item, dst_len, 40);
	AT(kws_item, fd, 48);
	AT(kws_item, reserved, 52);
	AT(kws_item, params, 56);
	AT(kws_result, length, 8);
	AT(kws_result, status, 16);
	AT(kws_result, reserved, 20);
	AT(kws_wait, flags, 4);
	AT(kws_wait, deadline_ns, 8);
	AT(kws_wait, results, 16);
	AT(kws_wait, count, 24);
	AT(kws_wait, stride, 28);
	AT(kws_wait, done, 32);
	AT(kws_wait, total, 36);
	AT(kws_wait, bytes, 40);
	AT(kws_submit, flags, 4);
	AT(kws_submit, items, 8);
	AT(kws_submit, count, 16);
	AT(kws_submit, stride, 20);
	AT(kws_submit, wait, 24);
	AT(kws_cancel, flags, 4);
	EXPECT_TRUE(sizeof(struct kws_info) == 40 && KWS_INFO_SIZE_VER0 == 40);
	EXPECT_TRUE(sizeof(struct kws_op_query) == 56 && KWS_OP_QUERY_SIZE_VER0 == 56);
	EXPECT_TRUE(sizeof(struct kws_item) == 72 && KWS_ITEM_SIZE_VER0 == 72);
	EXPECT_TRUE(sizeof(struct kws_result) == 24 && KWS_RESULT_SIZE_VER0 == 24);
	EXPECT_TRUE(sizeof(struct kws_wait) == 48 && KWS_WAIT_SIZE_VER0 == 48);
	EXPECT_TRUE(sizeof(struct kws_submit) == 32 && KWS_SUBMIT_SIZE_VER0 == 32);
	EXPECT_TRUE(sizeof(struct kws_cancel) == 8 && KWS_CANCEL_SIZE_VER0 == 8);
	EXPECT_EQ(0xb940, KWS_IOC_INFO);
	EXPECT_EQ(0xb941, KWS_IOC_OP_QUERY);
	EXPECT_EQ(0xb942, KWS_IOC_SUBMIT);
	EXPECT_EQ(0xb943, KWS_IOC_WAIT);
	EXPECT_EQ(0xb944, KWS_IOC_CANCEL);
}

TEST_F(kws, info)
{
	EXPECT_EQ(KWS_ABI_VERSION, self->info.abi_version);
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), self->info.workers);
	EXPECT_EQ(KWS_FEATURE_FILES, self->info.features);
	self->info.flags = 1;
	EXPECT_EQ(-EINVAL, call(self->fd, KWS_IOC_INFO, &self->info));
}

TEST_F(kws, query)
{
	struct kws_op_query op = { .size = sizeof(op) }, named;
	char list[512] = " ";

	for (; !call(self->fd, KWS_IOC_OP_QUERY, &op); op.id++) {
		ASSERT_EQ(0, kws_find_op(self->fd, op.name, &named));
		EXPECT_EQ(op.id, named.id);
		strcat(strcat(list, op.name), " ");
	}
	EXPECT_NE(NULL, strstr(list, " nop sha256 "));
	ASSERT_EQ(0, kws_find_op(self->fd, "sha256", &named));
	EXPECT_EQ(32, named.result_size);
	EXPECT_EQ(-ENOENT, kws_find_op(self->fd, "sha", &named));

	memset(named.name, 'x', sizeof(named.name));
	EXPECT_EQ(-ENAMETOOLONG, call(self->fd, KWS_IOC_OP_QUERY, &named));
	op.flags = 2;
	EXPECT_EQ(-EINVAL, call(self->fd, KWS_IOC_OP_QUERY, &op));
	ASSERT_EQ(0, kws_find_op(self->fd, "zstd", &named));
	EXPECT_TRUE(!named.result_size && named.nr_params == 1 && named.piece_size == 1 << 20);
}

TEST_F(kws, sizes_flags_and_pointers)
{
	struct kws_item item = memory_item(self->fd, "nop", NULL, 0, NULL, 0);
	int batch = kws_batch_submit(self->fd, &item, 1);
	const struct { int fd, other; unsigned long request; __u32 size; } calls[] = {
		{ self->fd, batch, KWS_IOC_INFO, sizeof(struct kws_info) },
		{ self->fd, batch, KWS_IOC_OP_QUERY, sizeof(struct kws_op_query) },
		{ self->fd, batch, KWS_IOC_SUBMIT, sizeof(struct kws_submit) },
		{ batch, self->fd, KWS_IOC_WAIT, sizeof(struct kws_wait) },
		{ batch, self->fd, KWS_IOC_CANCEL, sizeof(struct kws_cancel) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		unsigned long request = calls[i].request;
		union { __u32 words[PAGE]; struct kws_submit submit; } arg = {};
		int fd = calls[i].fd;

		if (request == KWS_IOC_SUBMIT)
			arg.submit = (struct kws_submit){ 0, 0, ADDRESS(&item), 1, sizeof(item) };
		EXPECT_EQ(-EFAULT, call(fd, request, NULL));
		arg.words[0] = calls[i].size - 1;
		EXPECT_EQ(-EINVAL, call(fd, request, &arg));
		arg.words[0] = PAGE + 1;
		EXPECT_EQ(-E2BIG, call(fd, request, &arg));

		/* As a later ABI would call. */
		arg.words[0] = PAGE;
		EXPECT_LE(0, call(fd, request, &arg));
		arg.words[0] = calls[i].size + 8;
		EXPECT_LE(0, call(fd, request, &arg));
		EXPECT_EQ(-ENOTTY, call(calls[i].other, request, &arg));
		arg.words[1] = 1U << 31;
		EXPECT_EQ(-EINVAL, call(fd, request, &arg));
		arg.words[1] = 0;
		arg.words[calls[i].size / 4] = 1;
		EXPECT_EQ(-E2BIG, call(fd, request, &arg));
	}
}

TEST_F(kws, bad_submits)
{
	struct kws_item item = memory_item(self->fd, "nop", NULL, 0, NULL, 0);
	const struct kws_submit good = { sizeof(good), 0, ADDRESS(&item), 1, sizeof(item) };
	struct kws_wait wait = { sizeof(wait), .results = 8, 1, sizeof(struct kws_result) };
	int first_free = dup(0);
	struct kws_submit submit;

	close(first_free);
#define REFUSED(field, value, err) ({					\
		submit = good;						\
		submit.field = value;					\
		EXPECT_EQ(err, call(self->fd, KWS_IOC_SUBMIT, &submit));	\
	})
	REFUSED(count, 0, -EINVAL);
	REFUSED(count, self->info.max_items + 1, -E2BIG);
	REFUSED(stride, sizeof(item) - 1, -EINVAL);
	REFUSED(stride, PAGE + 1, -E2BIG);
	REFUSED(items, 0, -EFAULT);
	REFUSED(items, ~0ULL - 8, -EFAULT);
	REFUSED(wait, 8, -EFAULT);
	REFUSED(wait, ADDRESS(&wait), -EFAULT);
	wait.count = 2;
	REFUSED(wait, ADDRESS(&wait), -EINVAL);
	wait.count = 1;
	wait.stride--;
	REFUSED(wait, ADDRESS(&wait), -EINVAL);
	EXPECT_EQ(first_free, dup(0));
}

TEST_F(kws, submit_and_wait_with_wide_strides)
{
	struct { struct kws_item item; __u64 later; } items[2] = {};
	struct { struct kws_result result; __u64 later; } results[2];
	struct kws_wait wait = { sizeof(wait), .results = ADDRESS(results), 2, sizeof(*results) };
	struct kws_submit submit = {
		sizeof(submit), 0, ADDRESS(items), 2, sizeof(*items), ADDRESS(&wait),
	};
	char digest[32];
	int batch;

	memset(results, 0xff, sizeof(results));
	items[0].item = memory_item(self->fd, "sha256", "abc", 3, digest, 32);
	items[0].item.cookie = 0x1122334455667788;
	items[1] = items[0];
	items[1].later = 1;
	batch = call(self->fd, KWS_IOC_SUBMIT, &submit);
	ASSERT_GE(batch, 0);
	EXPECT_EQ(FD_CLOEXEC, fcntl(batch, F_GETFD));
	EXPECT_TRUE(wait.done == 2 && wait.total == 2 && wait.bytes == 3);
	EXPECT_EQ(0, results[0].result.status);
	EXPECT_EQ(32, results[0].result.length);
	EXPECT_EQ(0x1122334455667788, results[0].result.cookie);
	EXPECT_EQ(0, results[0].later);
	EXPECT_EQ(-E2BIG, results[1].result.status);
	EXPECT_EQ(0x1122334455667788, results[1].result.cookie);
	EXPECT_EQ(0, memcmp(digest, SHA256_ABC, 32));
}

TEST_F(kws, limits)
{
	unsigned int most = self->info.max_items;
	struct kws_result *results = calloc(most, sizeof(*results));
	struct kws_item *items = calloc(most, sizeof(*items));
	int batch = -1;

	items[0] = memory_item(self->fd, "nop", NULL, 0, NULL, 0);
	for (unsigned int i = 0; i < most; i++) {
		items[i] = items[0];
		items[i].cookie = i;
	}
	ASSERT_EQ(0, kws_batch_run(self->fd, items, results, most));
	for (unsigned int i = 0; i < most; i++)
		ASSERT_TRUE(results[i].status == 0 && results[i].cookie == i);

	for (unsigned int i = 0; i < self->info.max_batches; i++) {
		batch = kws_batch_submit(self->fd, items, 1);
		ASSERT_GE(batch, 0);
	}
	EXPECT_EQ(-EAGAIN, kws_batch_submit(self->fd, items, 1));
	close(batch);
	EXPECT_LE(0, kws_batch_submit(self->fd, items, 1));
}

TEST_F(kws, no_free_descriptor)
{
	struct kws_item item = memory_item(self->fd, "nop", NULL, 0, NULL, 0);
	struct rlimit limit, few;

	getrlimit(RLIMIT_NOFILE, &limit);
	few = (struct rlimit){ 0, limit.rlim_max };
	setrlimit(RLIMIT_NOFILE, &few);
	EXPECT_EQ(-EMFILE, kws_batch_submit(self->fd, &item, 1));
	setrlimit(RLIMIT_NOFILE, &limit);
}

TEST_HARNESS_MAIN
