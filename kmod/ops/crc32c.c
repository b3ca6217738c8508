// SPDX-License-Identifier: GPL-2.0
/*
 * The CRC-32C of the source, most significant byte first. A CRC is linear, so each piece is summed
 * from zero, and the sum so far is multiplied by x^(8 * length) to move it past the piece.
 */

#include <linux/crc32.h>

#include "../compat.h"
#include "ops.h"

/* In the CRC's own bit order, where the top bit stands for x^0. */
#define KWS_CRC32C_POLYNOMIAL	0x82f63b78U
#define KWS_CRC32C_X8		BIT(31 - 8)

static u32 kws_crc32c_multiply(u32 a, u32 b)
{
	u32 product = 0;

	for (; a; a <<= 1) {
		if (a & BIT(31))
			product ^= b;
		b = b >> 1 ^ (b & 1 ? KWS_CRC32C_POLYNOMIAL : 0);
	}
	return product;
}

/* What @len zero bytes make of @crc. Newer kernels no longer have a function for this. */
static u32 kws_crc32c_skip(u32 crc, size_t len)
{
	u32 power = KWS_CRC32C_X8;

	for (; len; len >>= 1) {
		if (len & 1)
			crc = kws_crc32c_multiply(crc, power);
		power = kws_crc32c_multiply(power, power);
	}
	return crc;
}

static int kws_crc32c_map(const struct kws_op_call *call, struct kws_op_piece *piece,
			  const void *data, void *scratch)
{
	*(u32 *)piece->out = kws_crc32c(piece->offset ? 0 : ~0U, data, piece->len);
	return 0;
}

static int kws_crc32c_fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	u32 *crc = call->state;

	*crc = (piece->offset ? kws_crc32c_skip(*crc, piece->len) : 0) ^ *(u32 *)piece->out;
	return 0;
}

static int kws_crc32c_final(struct kws_op_call *call)
{
	__be32 result = cpu_to_be32(~*(u32 *)call->state);

	return kws_op_write(call, &result, sizeof(result));
}

struct kws_op kws_crc32c_op = {
	.name = "crc32c",
	.result_size = sizeof(__be32),
	.state_size = sizeof(u32),
	.piece_size = SZ_256K,
	.out_size = sizeof(u32),
	.map = kws_crc32c_map,
	.fold = kws_crc32c_fold,
	.final = kws_crc32c_final,
};
