/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Frames
 *
 * Fork-join whose depth costs no C stack.
 *
 * A frame is a call whose arguments and variables live on the heap. Its step function returns to
 * kws at every fork, call and join, and is entered again just after it, perhaps on another worker::
 *
 *	struct fib { int n; long *result, a, b; };
 *
 *	static int fib(struct kws_frame *frame, void *locals)
 *	{
 *		struct fib *f = locals;
 *
 *		KWS_FRAME_BODY(frame) {
 *			if (f->n < 2) {
 *				*f->result = f->n;
 *				return 0;
 *			}
 *			kws_frame_fork(frame, fib, (struct fib){ f->n - 1, &f->a });
 *			kws_frame_call(frame, fib, (struct fib){ f->n - 2, &f->b });
 *			kws_frame_join(frame);
 *			*f->result = f->a + f->b;
 *		}
 *		return 0;
 *	}
 *
 * So C variables and locks do not last across those three, and they must not stand in a switch of
 * the step's own. A step may sleep. It ends its frame by returning 0, or a negative errno that
 * fails the computation: no frame is resumed after that. A frame's children end before it does.
 */
#ifndef KWS_FRAME_H
#define KWS_FRAME_H

#include <kws/job.h>
#include <kws/pool.h>
#include <linux/atomic.h>

struct kws_computation;

/**
 * struct kws_frame - one call of a step function; its fields are private
 */
struct kws_frame {
	/* private: the running worker's, but for @joins */
	struct kws_job job;
	int (*step)(struct kws_frame *frame, void *locals);
	void (*cleanup)(void *locals);
	struct kws_computation *computation;
	struct kws_frame *parent;
	struct kws_frame *child;	/* made by the step that has just returned */
	unsigned int resume;
	unsigned int steals;		/* times that it was stolen at a fork since its last join */
	atomic_t joins;			/* a join adds @steals; those forks' children subtract 1 */
	bool forked, joining, ending;
	u64 locals[];
};

/* What a step returns in the middle of its body: values that are neither errnos nor likely. */
enum { KWS_STEP_FORK = 0x6b777300, KWS_STEP_CALL, KWS_STEP_JOIN };

void *__kws_frame_child(struct kws_frame *frame, int (*step)(struct kws_frame *, void *),
			size_t size);
int __kws_frame_run(struct kws_pool *pool, int (*step)(struct kws_frame *, void *),
		    const void *locals, size_t size, struct lockdep_map *map);

#define __kws_frame_yield(frame, request, point)	\
	do {						\
		(frame)->resume = (point);		\
		return request;				\
	case point:					\
		;					\
	} while (0)

#define __kws_frame_start(frame, request, step, ...)					\
	do {										\
		{									\
			typeof(__VA_ARGS__) *__locals =					\
				__kws_frame_child(frame, step, sizeof(__VA_ARGS__));	\
											\
			if (__locals)							\
				*__locals = (__VA_ARGS__);				\
		}									\
		__kws_frame_yield(frame, request, __LINE__);				\
	} while (0)

/**
 * KWS_FRAME_BODY() - enclose the body of a step function
 * @frame: the current frame.
 *
 * At most one fork, call or join may stand on a line.
 */
#define KWS_FRAME_BODY(frame)	switch ((frame)->resume) case 0:

/**
 * kws_frame_run() - run a computation of frames and wait for it
 * @pool: the pool.
 * @step: the first frame's function.
 * @...: a struct, which is copied to become its locals.
 *
 * Context: Sleeps. May hold a lock that no step takes.
 * Return: 0, the first error of a step, or -ENOMEM if a frame could not be allocated. In every
 * case all frames have been freed.
 */
#define kws_frame_run(pool, step, ...)							\
	({										\
		typeof(__VA_ARGS__) __locals = (__VA_ARGS__);				\
											\
		__kws_frame_run(pool, step, &__locals, sizeof(__locals),		\
				KWS_SITE_MAP("(kws_frame_run)" #step));			\
	})

/**
 * kws_frame_fork() - run a child now, and let another worker take over the rest of this frame
 * @frame: the current frame.
 * @step: the child's function.
 * @...: a struct, which is copied to become its locals.
 *
 * Context: Within KWS_FRAME_BODY().
 */
#define kws_frame_fork(frame, step, ...) __kws_frame_start(frame, KWS_STEP_FORK, step, __VA_ARGS__)

/**
 * kws_frame_call() - run a child, and go on when it has ended
 * @frame: the current frame.
 * @step: the child's function.
 * @...: a struct, which is copied to become its locals.
 *
 * Context: Within KWS_FRAME_BODY().
 */
#define kws_frame_call(frame, step, ...) __kws_frame_start(frame, KWS_STEP_CALL, step, __VA_ARGS__)

/**
 * kws_frame_join() - go on when every forked child has ended
 * @frame: the current frame.
 *
 * Context: Within KWS_FRAME_BODY().
 */
#define kws_frame_join(frame)	__kws_frame_yield(frame, KWS_STEP_JOIN, __LINE__)

/**
 * kws_frame_defer() - free what a frame owns, however it ends
 * @frame: the current frame.
 * @cleanup: is called after the frame's children have ended, also if the computation fails. It
 *	replaces an earlier one.
 *
 * Context: A step function.
 */
static inline void kws_frame_defer(struct kws_frame *frame, void (*cleanup)(void *locals))
{
	frame->cleanup = cleanup;
}

#endif /* KWS_FRAME_H */
