// SPDX-License-Identifier: GPL-2.0
/* Compresses each MiB of the source into a zstd frame. The parameter is the level, or 0 for 3. */

#include <linux/zstd.h>

#include "ops.h"

#define KWS_ZSTD_PIECE		SZ_1M
#define KWS_ZSTD_DEFAULT_LEVEL	3
/* The library never reschedules, and higher levels would keep a CPU for too long. */
#define KWS_ZSTD_MAX_LEVEL	12

static int kws_zstd_begin(struct kws_op_call *call)
{
	zstd_parameters *parameters = call->state;

	if (call->params[0] > KWS_ZSTD_MAX_LEVEL)
		return -EINVAL;
	*parameters = zstd_get_params(call->params[0] ?: KWS_ZSTD_DEFAULT_LEVEL, KWS_ZSTD_PIECE);
	parameters->fParams.checksumFlag = 1;
	call->scratch_size = zstd_cctx_workspace_bound(&parameters->cParams);
	return 0;
}

static int kws_zstd_map(const struct kws_op_call *call, struct kws_op_piece *piece,
			const void *data, void *scratch)
{
	zstd_cctx *context = zstd_init_cctx(scratch, call->scratch_size);
	size_t room = piece->out_len;

	if (!context)
		return -ENOMEM;
	piece->out_len = zstd_compress_cctx(context, piece->out, room, data, piece->len,
					    call->state);
	/* An error is a huge number. zstd_is_error() would bring in the whole decompressor. */
	return piece->out_len > room ? -EIO : 0;
}

static int kws_zstd_fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	return kws_op_write(call, piece->out, piece->out_len);
}

struct kws_op kws_zstd_op = {
	.name = "zstd",
	.nr_params = 1,
	.state_size = sizeof(zstd_parameters),
	.piece_size = KWS_ZSTD_PIECE,
	.out_size = ZSTD_COMPRESSBOUND(KWS_ZSTD_PIECE),
	.init = kws_zstd_begin,
	.map = kws_zstd_map,
	.fold = kws_zstd_fold,
};
