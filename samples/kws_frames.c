// SPDX-License-Identifier: GPL-2.0
/* Recursion of any depth on a kernel stack. */
#include <kws/kws.h>
#include <linux/module.h>

struct fib {
	int n;
	long *result, a, b;
};

static int fib(struct kws_frame *frame, void *locals)
{
	struct fib *f = locals;

	KWS_FRAME_BODY(frame) {
		if (f->n < 2) {
			*f->result = f->n;
			return 0;
		}
		kws_frame_fork(frame, fib, (struct fib){ f->n - 1, &f->a });
		kws_frame_call(frame, fib, (struct fib){ f->n - 2, &f->b });
		kws_frame_join(frame);
		*f->result = f->a + f->b;
	}
	return 0;
}

static int __init frames_init(void)
{
	long result;
	int err = kws_frame_run(kws_system_pool, fib, (struct fib){ 20, &result });

	if (!err)
		pr_info("kws_frames: fib(20) is %ld\n", result);
	return err;
}
module_init(frames_init);

static void __exit frames_exit(void)
{
}
module_exit(frames_exit);

MODULE_DESCRIPTION("Fibonacci numbers through frames");
MODULE_LICENSE("GPL");
