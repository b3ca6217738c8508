// SPDX-License-Identifier: GPL-2.0
/* Operations that let the tests of /dev/kws hold an item up and see what it writes. */

#include <kws/op.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static bool shut;
module_param(shut, bool, 0600);
MODULE_PARM_DESC(shut, "While set, the gate operation blocks like a stalled read");

static int restarts;

/* Does what a network device's files do while their lock is taken. */
static int restarts_get(char *text, const struct kernel_param *param)
{
	if (signal_pending(current))
		return -EINTR;
	if (!restarts)
		return param_get_int(text, param);
	restarts--;
	return restart_syscall();
}

static const struct kernel_param_ops restarts_ops = { .set = param_set_int, .get = restarts_get };
module_param_cb(restarts, &restarts_ops, &restarts, 0600);
MODULE_PARM_DESC(restarts, "So many reads of this file ask to be restarted");

static int copy_update(struct kws_op_call *call, const void *data, size_t len)
{
	return kws_op_write(call, data, len);
}

/* Writes "<", waits while the gate is shut, and writes ">". */
static int gate_final(struct kws_op_call *call)
{
	int err = kws_op_write(call, "<", 1);

	while (!err && READ_ONCE(shut))
		msleep(20);
	return err ?: kws_op_write(call, ">", 1);
}

static int fail_init(struct kws_op_call *call)
{
	return call->params[0];
}

static int live;
module_param(live, int, 0400);
MODULE_PARM_DESC(live, "Items of the echo operation between init and release");
static DEFINE_SPINLOCK(live_lock);

#define ECHO_PIECE	4096
/* What the first parameter of echo does to the piece whose number is the second. */
enum { ECHO_PLAIN, ECHO_MAP_FAILS, ECHO_FOLD_FAILS, ECHO_MAP_STALLS };

static void echo_count(int change)
{
	spin_lock(&live_lock);
	WRITE_ONCE(live, live + change);
	spin_unlock(&live_lock);
}

static int echo_init(struct kws_op_call *call)
{
	echo_count(1);
	call->scratch_size = ECHO_PIECE;
	return 0;
}

static bool echo_hits(const struct kws_op_call *call, const struct kws_op_piece *piece, u64 how)
{
	return call->params[0] == how && call->params[1] == piece->offset / ECHO_PIECE;
}

/* Copies, and lets pieces overtake each other. */
static int echo_map(const struct kws_op_call *call, struct kws_op_piece *piece, const void *data,
		    void *scratch)
{
	memcpy(scratch, data, piece->len);
	if (piece->offset / ECHO_PIECE % 7 == 1)
		usleep_range(200, 400);
	while (echo_hits(call, piece, ECHO_MAP_STALLS) && READ_ONCE(shut))
		msleep(20);
	memcpy(piece->out, scratch, piece->len);
	piece->out_len = piece->len;
	return echo_hits(call, piece, ECHO_MAP_FAILS) ? -EDOM : 0;
}

static int echo_fold(struct kws_op_call *call, const struct kws_op_piece *piece)
{
	return echo_hits(call, piece, ECHO_FOLD_FAILS) ? -ERANGE :
	       kws_op_write(call, piece->out, piece->out_len);
}

static void echo_release(struct kws_op_call *call)
{
	echo_count(-1);
}

static struct kws_op ops[] = {
	{ .name = "echo", .nr_params = 2, .piece_size = ECHO_PIECE, .out_size = ECHO_PIECE,
	  .init = echo_init, .map = echo_map, .fold = echo_fold, .release = echo_release },
	{ .name = "copy", .update = copy_update },
	{ .name = "gate", .result_size = 2, .final = gate_final },
	{ .name = "fail", .nr_params = 1, .init = fail_init },
};

static void unwind(unsigned int registered)
{
	while (registered--)
		kws_op_unregister(&ops[registered]);
}

static int __init test_ops_init(void)
{
	int err = 0;

	for (int i = 0; !err && i < ARRAY_SIZE(ops); i++) {
		err = kws_op_register(&ops[i]);
		if (err)
			unwind(i);
	}
	return err;
}
module_init(test_ops_init);

static void __exit test_ops_exit(void)
{
	unwind(ARRAY_SIZE(ops));
	WARN(live, "%d items of echo were not released\n", live);
}
module_exit(test_ops_exit);

MODULE_DESCRIPTION("Operations for the tests of /dev/kws");
MODULE_LICENSE("GPL");
