/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client is one open of the device, and submits batches of entries. An entry that has started is
 * a flow. The client has a few lanes. A lane is a work item that takes one action of some flow
 * after another. After about 1 MiB of data, a chunk, it submits itself again, so that other clients
 * get a turn.
 *
 * The batch's lock and the client's are never held together.
 */
#ifndef KWS_DEV_BATCH_H
#define KWS_DEV_BATCH_H

#include <kws/kws.h>
#include <linux/kref.h>
#include <linux/wait.h>

/*
 * Memory is charged to the submitter. If its cgroup is full, the request fails and nobody is
 * killed.
 */
#define KWS_GFP		(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* What an action returns when its flow has more to do. */
#define KWS_MORE	(-EINPROGRESS)

struct kws_buffer {
	void *data;
	size_t size;
};

/* The fields without a note belong to the lane's callback. */
struct kws_lane {
	struct kws_work work;
	struct kws_client *client;	/* constant */
	struct list_head node;		/* the lock of its list: idle, over quota or suspended */
	struct kws_buffer input, scratch;
	/* Kept from the flow that ended last, for the next one: its memory, and its operation. */
	struct kws_buffer recycled;
	struct kws_op *op;
};

/* More than the CPUs, so that some lanes can wait for the disk. */
static inline unsigned int kws_lanes_for(unsigned int cpus)
{
	return max(2 * cpus, 4U);
}

struct kws_client {
	struct kref ref;		/* the fd's, each batch's, and each queued work item's */
	void (*release)(struct kref *ref);	/* constant */
	struct kws_pool *pool;		/* constant */
	struct kws_quota *quota;	/* constant */
	atomic_t nr_batches;
	struct notifier_block op_watcher;
	struct kws_work reaper;		/* ends the flows on @doomed; never reads a source */

	spinlock_t lock;		/* protects the rest */
	struct list_head batches;	/* all that are not cancelled */
	struct list_head runnable;	/* those that may have an action to take, in turn */
	struct list_head doomed;
	struct list_head idle;		/* lanes */
	unsigned int limit;		/* on busy lanes, and on the flows of a batch */
	unsigned int nr_busy;		/* lanes that are not idle */
	unsigned int nr_pieces;		/* handed out and not yet folded */
	struct kws_lane lanes[];
};

struct kws_entry {
	struct kws_item item;		/* constant */
	struct file *file;		/* belongs to whoever claims the entry */
	u64 length;			/* batch->lock */
	int status;			/* batch->lock */
};

struct kws_batch {
	struct kref ref;		/* the fd's, and one for each claimed entry until it ends */

	/* Constant. */
	struct kws_client *client;
	struct mm_struct *mm;		/* the submitter's; mmgrab()bed */
	struct pid *process;
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct cgroup_subsys_state *blkcg;	/* NULL without CONFIG_BLK_CGROUP */
	struct kws_entry *entries;
	unsigned int count;

	/* client->lock */
	struct list_head node, runnable_node;
	struct list_head flows;		/* the least recently served first */
	unsigned int nr_claimed;	/* entries that have been claimed and have not ended */
	unsigned int next;		/* the first unclaimed entry */

	/* Also held while writing to a destination, so that no write follows a cancel. */
	spinlock_t lock;
	unsigned int done;		/* lock; read without it */
	bool cancelled;			/* lock; read without it */

	atomic64_t bytes;
	wait_queue_head_t finished;
};

/* A piece that has been mapped. */
struct kws_piece {
	struct list_head node;		/* client->lock */
	struct kws_op_piece mapped;
	u64 out[];
};

struct kws_flow {
	/* Constant once the flow is on its batch's list. */
	struct kws_op_call call;
	struct kws_batch *batch;
	struct kws_entry *entry;
	struct kws_op *op;
	size_t size;			/* of this allocation */

	/* They belong to the lane that has set @serial. */
	bool begun;			/* op->init has succeeded */
	u64 consumed, written;

	/* client->lock */
	struct list_head node;
	int status;			/* KWS_MORE until its end is certain */
	unsigned int nr_lanes;		/* that are in one of its actions */
	bool serial;			/* one of them is in a callback other than op->map */
	bool wide;			/* there is reason to read ahead */
	bool exhausted;			/* the last piece has been handed out */
	unsigned int nr_pieces;		/* its part of client->nr_pieces */
	u64 offered, folded;		/* where the next piece to map, and to fold, starts */
	struct list_head pieces;	/* by offset */

	u64 state[];
};

/* What a lane does next. */
struct kws_action {
	enum { KWS_FLOW_BEGIN, KWS_FLOW_UPDATE, KWS_FLOW_MAP, KWS_FLOW_FOLD } kind;
	struct kws_batch *batch;
	struct kws_entry *entry;	/* to begin */
	struct kws_flow *flow;		/* NULL until it has begun */
	u64 offset;			/* to map */
	struct kws_piece *piece;	/* what has been mapped, or is to be folded */
};

/* batch.c */
struct kws_batch *kws_batch_create(struct kws_client *client, const struct kws_submit *submit);
void kws_batch_put(struct kws_batch *batch);
void kws_batch_drop_files(struct kws_batch *batch, unsigned int from);
void kws_batch_settle(struct kws_batch *batch, struct kws_entry *entry, int status, u64 length,
		      bool on_lane);

/* batch_fd.c */
long kws_submit_ioctl(struct kws_client *client, const void __user *arg);

/* client.c */
struct kws_client *kws_client_create(struct kws_pool *pool);

/* Sleeps. */
static inline void kws_client_put(struct kws_client *client)
{
	kref_put(&client->ref, client->release);
}

/* flow.c */
int kws_action_take(struct kws_lane *lane, struct kws_action *action, long *budget);
void kws_flow_end(struct kws_flow *flow, struct kws_lane *lane);
void kws_lane_drop_op(struct kws_lane *lane);

/* io.c */
bool kws_submitter_lives(struct kws_batch *batch);
struct file *kws_source_open(const struct kws_item *item);
ssize_t kws_source_read(struct kws_flow *flow, void *buffer, u64 offset, size_t len);
int kws_result_write(struct kws_op_call *call, const void *data, size_t len);

/* lane.c */
void kws_lane_run(struct kws_work *work);

/* quota.c */
struct kws_quota *kws_quota_get(void);
void kws_quota_put(struct kws_quota *quota);
bool kws_quota_enter(struct kws_lane *lane);
void kws_quota_leave(struct kws_quota *quota);

/* dispatch.c */
void kws_dispatch_add(struct kws_batch *batch);
void kws_batch_cancel(struct kws_batch *batch);
void kws_dispatch_drop_op(struct kws_client *client, const struct kws_op *op);
bool kws_dispatch_pick(struct kws_lane *lane, struct kws_action *action);
bool kws_dispatch_finish(struct kws_lane *lane, struct kws_action *action, int status, bool go_on);
struct kws_flow *kws_dispatch_take_doomed(struct kws_client *client);

/* suspend.c */
bool kws_suspend_enter(struct kws_lane *lane);
void kws_suspend_leave(void);
int kws_suspend_init(void);
void kws_suspend_exit(void);

#endif /* KWS_DEV_BATCH_H */
