// SPDX-License-Identifier: GPL-2.0
/* The registry of operations. */

#include "contracts.h"

static int register_error(struct kws_op op)
{
	int err = kws_op_register(&op);

	if (!err)
		kws_op_unregister(&op);
	return err;
}

static int map(const struct kws_op_call *call, struct kws_op_piece *piece, const void *data,
	       void *scratch)
{
	return 0;
}

static int fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	return 0;
}

static void bad_operations_are_refused(void)
{
	static const char *const names[] = {
		NULL, "", "a b", "a\n", "cbc(aes)", "\xe4", "0123456789abcdef0123456789abcdef",
	};
	struct kws_op op = { .name = "0123456789abcdef0123456789A_-.Z" };
	struct kws_op split = { "x", .piece_size = KWS_OP_MAX_PIECE, .map = map, .fold = fold };

	for (int i = 0; i < ARRAY_SIZE(names); i++)
		CHECK_EQ(register_error((struct kws_op){ .name = names[i] }), -EINVAL);
	CHECK_EQ(register_error((struct kws_op){ "x", .nr_params = KWS_ITEM_PARAMS + 1 }), -EINVAL);
	CHECK_EQ(register_error((struct kws_op){ "x", .piece_size = 1 }), -EINVAL);
	CHECK_EQ(register_error((struct kws_op){ "x", .piece_size = 1, .map = map }), -EINVAL);
	CHECK_EQ(register_error(split), 0);
	split.piece_size++;
	CHECK_EQ(register_error(split), -EINVAL);
	if (!CHECK_EQ(kws_op_register(&op), 0))
		return;
	CHECK_EQ(register_error((struct kws_op){ .name = op.name }), -EEXIST);
	kws_op_unregister(&op);
}

static long unregister(void *op)
{
	kws_op_unregister(op);
	return 0;
}

static void unregister_waits_for_users(void)
{
	struct kws_op op = { .name = "brief" };
	struct thread *thread;
	u32 id;

	if (!CHECK_EQ(kws_op_register(&op), 0) || !CHECK(kws_op_get_by_name("brief") == &op))
		return;
	id = kws_op_id(&op);
	thread = thread_start(unregister, &op);
	EVENTUALLY(kws_op_leaving(&op));
	synchronize_rcu();
	thread_await_sleep(thread);
	CHECK(!kws_op_get(id) && !kws_op_get_by_name("brief"));
	kws_op_put(&op);
	thread_join(thread);

	/* A stale number must not reach the next operation. */
	CHECK_EQ(kws_op_register(&op), 0);
	CHECK(!kws_op_get(id));
	kws_op_unregister(&op);
}

const struct contract op_contracts[] = {
	CONTRACT(bad_operations_are_refused),
	CONTRACT(unregister_waits_for_users),
	{}
};
