// SPDX-License-Identifier: GPL-2.0
/* batches ROUNDS: what an item of /dev/kws costs, beside a NOP on io_uring's workers. */

#include <errno.h>
#include <error.h>
#include <libkws.h>
#include <liburing.h>
#include <stdlib.h>

#include "sample.h"

#define BATCH		4096
#define MAX_BATCH	(10 * BATCH)
#define SMALL		(8 << 20)
#define LARGE		(10 * SMALL)

static struct kws_item items[MAX_BATCH];
static struct kws_result results[MAX_BATCH];
static struct io_uring ring;
static int device, round_number;

static int check(int result, const char *what)
{
	if (result < 0)
		error(1, -result, "%s", what);
	return result;
}

static void through_kws(const char *load, const char *name, unsigned int count, unsigned int times,
			const void *data, size_t len)
{
	struct kws_op_query op;
	long long start;
	char digest[32];

	check(kws_find_op(device, name, &op), name);
	start = now_ns();
	for (unsigned int n = 0; n < times; n++) {
		for (unsigned int i = 0; i < count; i++)
			kws_prep_memory(&items[i], op.id, data, len, digest, op.result_size);
		check(kws_batch_run(device, items, results, count), load);
		for (unsigned int i = 0; i < count; i++)
			check(results[i].status, load);
	}
	report(round_number, load, "kws", len ? len / 1024 : count * times, start);
}

static void through_io_uring(const char *load, unsigned int count, unsigned int times)
{
	long long start = now_ns();
	struct io_uring_cqe *cqe;

	for (unsigned int n = 0; n < times; n++) {
		for (unsigned int i = 0; i < count; i++) {
			struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

			io_uring_prep_nop(sqe);
			io_uring_sqe_set_flags(sqe, IOSQE_ASYNC);
		}
		check(io_uring_submit_and_wait(&ring, count), load);
		for (unsigned int i = 0; i < count; i++) {
			check(io_uring_wait_cqe(&ring, &cqe), load);
			check(cqe->res, load);
			io_uring_cqe_seen(&ring, cqe);
		}
	}
	report(round_number, load, "io_uring, IOSQE_ASYNC", count * times, start);
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? atoi(argv[1]) : 3;
	char *data = malloc(LARGE);

	if (!data)
		error(1, errno, "malloc");
	memset(data, 'k', LARGE);
	device = check(kws_open(), "/dev/kws");
	check(io_uring_queue_init(BATCH, &ring, 0), "io_uring");
	for (; round_number <= rounds; round_number++) {
		through_kws("nop: batches of 4,096", "nop", BATCH, 10, NULL, 0);
		through_io_uring("nop: batches of 4,096", BATCH, 10);
		through_kws("nop: a batch of 40,960", "nop", MAX_BATCH, 1, NULL, 0);
		through_kws("nop: batches of one", "nop", 1, 500, NULL, 0);
		through_io_uring("nop: batches of one", 1, 500);
		through_kws("crc32c: a KiB of 8 MiB", "crc32c", 1, 1, data, SMALL);
		through_kws("crc32c: a KiB of 80 MiB", "crc32c", 1, 1, data, LARGE);
	}
	return 0;
}
