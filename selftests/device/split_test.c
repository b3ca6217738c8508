// SPDX-License-Identifier: GPL-2.0
/* One item on several workers: order, errors, a stalled piece, and an operation that leaves. */

#include "helpers.h"

#define PIECE	4096
#define SIZE	(200 * PIECE)

/* The first parameter of the operation "echo". */
enum { PLAIN, MAP_FAILS, FOLD_FAILS, MAP_STALLS };

static char src[SIZE], dst[SIZE];

static struct kws_item echo(int device, size_t len, int how, int piece)
{
	struct kws_item item = memory_item(device, "echo", src, len, dst, SIZE);

	for (int i = 0; i < SIZE; i++)
		src[i] = 1 + i % 251;
	memset(dst, 0, SIZE);
	item.params[0] = how;
	item.params[1] = piece;
	return item;
}

static void await_release(void)
{
	while (read_number(TEST_OPS "live"))
		usleep(1000);
}

TEST_F(kws, pieces_are_folded_in_order)
{
	static const size_t sizes[] = { 0, 1, PIECE - 1, PIECE, PIECE + 1, SIZE - 1, SIZE };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(sizes); i++) {
		size_t len = sizes[i / 2];
		struct kws_item item = echo(self->fd, len, PLAIN, 0);
		struct kws_result result;

		if (i % 2)
			kws_prep_file(&item, item.op, file_of(src, len), 0, KWS_LEN_EOF, dst, SIZE);
		ASSERT_EQ(0, kws_batch_run(self->fd, &item, &result, 1));
		EXPECT_TRUE(!result.status && result.length == len && !memcmp(src, dst, len));
	}
	EXPECT_EQ(0, read_number(TEST_OPS "live"));
}

TEST_F(kws, an_error_in_any_piece_ends_the_item)
{
	for (int piece = 0; piece < 200; piece += piece < 12 ? 1 : 187) {
		EXPECT_EQ(-EDOM, run_one(self->fd, echo(self->fd, SIZE, MAP_FAILS, piece)));
		EXPECT_EQ(0, dst[piece * PIECE]);
		EXPECT_EQ(-ERANGE, run_one(self->fd, echo(self->fd, SIZE, FOLD_FAILS, piece)));
		EXPECT_EQ(0, dst[piece * PIECE]);
	}
	EXPECT_EQ(0, read_number(TEST_OPS "live"));
}

TEST_F(kws, little_piles_up_behind_a_stalled_piece)
{
	unsigned int allowance = self->info.workers < 2 ? 8 : 4 * self->info.workers;
	struct kws_item item = echo(self->fd, SIZE, MAP_STALLS, 3);
	char crc[4];
	int batch;

	set_gate(true);
	batch = kws_batch_submit(self->fd, &item, 1);
	await_bytes(batch, (2 + allowance) * PIECE);
	usleep(200000);
	EXPECT_EQ((3 + allowance) * PIECE, await_bytes(batch, 0).bytes);
	EXPECT_TRUE(dst[3 * PIECE - 1] && !dst[3 * PIECE]);
	/* Another item that splits is slower meanwhile, but not stuck. */
	EXPECT_EQ(0, run_one(self->fd, memory_item(self->fd, "crc32c", src, SIZE, crc, 4)));

	set_gate(false);
	EXPECT_EQ(0, await_status(batch));
	EXPECT_EQ(0, memcmp(src, dst, SIZE));
}

TEST_F(kws, cancel_with_pieces_waiting)
{
	struct kws_item item = echo(self->fd, SIZE, MAP_STALLS, 0);
	int batch;

	set_gate(true);
	batch = kws_batch_submit(self->fd, &item, 1);
	await_bytes(batch, 4 * PIECE);
	EXPECT_EQ(0, kws_batch_cancel(batch));
	EXPECT_EQ(-ECANCELED, await_status(batch));
	set_gate(false);
	await_release();
	EXPECT_EQ(0, dst[0]);
}

TEST_F(kws, operation_that_splits_unloads_in_mid_item)
{
	int sparse = file_of("", 0), batches[10];
	char unused[32];
	struct kws_item item = file_item(self->fd, "verity", sparse, 0, KWS_LEN_EOF, unused, 32);

	ASSERT_EQ(0, ftruncate(sparse, 1LL << 46));
	for (int i = 0; i < 10; i++)
		batches[i] = kws_batch_submit(self->fd, &item, 1);
	await_bytes(batches[9], 0);
	ASSERT_EQ(0, system(RELOAD("kws_ops")));
	for (int i = 0; i < 10; i++)
		EXPECT_EQ(-ENOENT, await_status(batches[i]));
}

TEST_HARNESS_MAIN
