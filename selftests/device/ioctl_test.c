// SPDX-License-Identifier: GPL-2.0
/* The five ioctls: what they answer, and what they refuse as a whole. */

#include "helpers.h"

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
	op.flags = 0;
	op.reserved = 1;
	EXPECT_EQ(-EINVAL, call(self->fd, KWS_IOC_OP_QUERY, &op));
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
	ASSERT_EQ(0, run_batch(self->fd, items, results, most));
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

TEST_HARNESS_MAIN
