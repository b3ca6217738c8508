// SPDX-License-Identifier: GPL-2.0
/* The XXH64 hash of the source, most significant byte first. The parameter is the seed. */

#include <linux/xxhash.h>

#include "ops.h"

static int kws_xxh64_begin(struct kws_op_call *call)
{
	xxh64_reset(call->state, call->params[0]);
	return 0;
}

static int kws_xxh64_update(struct kws_op_call *call, const void *data, size_t len)
{
	return xxh64_update(call->state, data, len);
}

static int kws_xxh64_final(struct kws_op_call *call)
{
	__be64 result = cpu_to_be64(xxh64_digest(call->state));

	return kws_op_write(call, &result, sizeof(result));
}

struct kws_op kws_xxh64_op = {
	.name = "xxh64",
	.nr_params = 1,
	.result_size = sizeof(__be64),
	.state_size = sizeof(struct xxh64_state),
	.init = kws_xxh64_begin,
	.update = kws_xxh64_update,
	.final = kws_xxh64_final,
};
