/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A client is one open of the device, and submits batches. A batch has a few lanes: work items
 * that each claim one entry after another, and requeue themselves after every chunk.
 *
 * The batch's lock and the client's are never held together.
 */
#ifndef KWS_DEV_BATCH_H
#define KWS_DEV_BATCH_H

#include <kws/kws.h>
#include <linux/kref.h>
#include <linux/wait.h>

struct kws_client {
	struct kref ref;
	struct kws_pool *pool;
	atomic_t nr_batches;
	struct notifier_block op_watcher;

	spinlock_t lock;
	unsigned int nr_turns;		/* lock: lanes that may occupy a worker */
	struct list_head waiting;	/* lock: lanes that wait for a turn, oldest first */
};

struct kws_entry {
	struct kws_item item;		/* constant */
	struct file *file;		/* belongs to whoever claims the entry */
	u64 length;			/* batch->lock */
	int status;			/* batch->lock */
};

/* The fields without a note belong to the lane's callback. */
struct kws_lane {
	struct kws_work work;
	struct kws_batch *batch;
	struct list_head node;		/* client->lock */
	bool has_turn;			/* client->lock */
	void *buffer;

	/* The entry in progress, or NULL. */
	struct kws_entry *entry;
	struct kws_op *op;
	struct kws_op_call call;
	bool begun;			/* op->init has succeeded */
	u64 consumed, written;
};

struct kws_batch {
	struct kref ref;		/* the fd's, and one for each lane until it ends */

	/* Constant. */
	struct kws_client *client;
	struct mm_struct *mm;		/* the submitter's; mmgrab()bed */
	struct pid *process;
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct kws_entry *entries;
	unsigned int count;

	/* Also held while writing to a destination, so that a cancel is final. */
	spinlock_t lock;
	unsigned int next;		/* lock: the first unclaimed entry */
	unsigned int done;		/* lock; read without it */
	bool cancelled;			/* lock; read without it */

	atomic64_t bytes;
	wait_queue_head_t finished;
	unsigned int nr_lanes;
	struct kws_lane lanes[];
};

/* client.c */
struct kws_client *kws_client_create(struct kws_pool *pool);
void kws_client_put(struct kws_client *client);
unsigned int kws_client_max_turns(const struct kws_client *client);
bool kws_turn_begin(struct kws_lane *lane);
void kws_turn_end(struct kws_lane *lane);
void kws_turn_dismiss(struct kws_batch *batch);

/* batch.c */
struct kws_batch *kws_batch_create(struct kws_client *client, const struct kws_submit *submit);
void kws_batch_put(struct kws_batch *batch);
void kws_batch_cancel(struct kws_batch *batch);
struct kws_entry *kws_batch_claim(struct kws_batch *batch);
void kws_batch_settle(struct kws_batch *batch, struct kws_entry *entry, int status, u64 length);

/* lane.c */
void kws_lanes_start(struct kws_batch *batch);

/* io.c */
struct file *kws_source_open(const struct kws_item *item);
ssize_t kws_source_read(struct kws_lane *lane, size_t len);
int kws_result_write(struct kws_op_call *call, const void *data, size_t len);

/* batch_fd.c */
long kws_submit_ioctl(struct kws_client *client, const void __user *arg);

#endif /* KWS_DEV_BATCH_H */
