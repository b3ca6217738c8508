// SPDX-License-Identifier: GPL-2.0
/*
 * How many workers one user may hold. A stalled read outlives its process, so without this, opening
 * the device again and again would fill the pool.
 */

#include <linux/cred.h>
#include <linux/slab.h>

#include "batch.h"

/* A user gets the pool's max_workers divided by this, but at least one worker for each CPU. */
#define KWS_QUOTA_PART	8
/* RLIMIT_NOFILE does not bound clients, since a closed one stays while a lane of it is waiting. */
#define KWS_MAX_CLIENTS	4096

struct kws_quota {
	kuid_t uid;			/* constant */
	struct list_head node;		/* kws_quotas_lock */
	unsigned int nr_clients;	/* kws_quotas_lock */

	spinlock_t lock;		/* protects the rest */
	unsigned int nr_chunks;
	struct list_head waiting;	/* lanes */
};

static DEFINE_MUTEX(kws_quotas_lock);
static LIST_HEAD(kws_quotas);		/* kws_quotas_lock */

static struct kws_quota *kws_quota_find(kuid_t uid)
{
	struct kws_quota *quota;

	list_for_each_entry(quota, &kws_quotas, node)
		if (uid_eq(quota->uid, uid))
			return quota;
	return NULL;
}

/* That of the calling user, or an ERR_PTR(). Sleeps. */
struct kws_quota *kws_quota_get(void)
{
	struct kws_quota *quota, *fresh = kzalloc(sizeof(*fresh), KWS_GFP);

	if (!fresh)
		return ERR_PTR(-ENOMEM);
	mutex_lock(&kws_quotas_lock);
	quota = kws_quota_find(current_euid());
	if (!quota) {
		swap(quota, fresh);
		quota->uid = current_euid();
		spin_lock_init(&quota->lock);
		INIT_LIST_HEAD(&quota->waiting);
		list_add(&quota->node, &kws_quotas);
	}
	if (quota->nr_clients < KWS_MAX_CLIENTS)
		quota->nr_clients++;
	else
		quota = ERR_PTR(-EMFILE);
	mutex_unlock(&kws_quotas_lock);
	kfree(fresh);
	return quota;
}

/* Sleeps. */
void kws_quota_put(struct kws_quota *quota)
{
	mutex_lock(&kws_quotas_lock);
	if (!--quota->nr_clients) {
		list_del(&quota->node);
		kfree(quota);
	}
	mutex_unlock(&kws_quotas_lock);
}

/* Before a chunk. If false, the lane is submitted again when another chunk of its user ends. */
bool kws_quota_enter(struct kws_lane *lane)
{
	struct kws_quota *quota = lane->client->quota;
	struct kws_pool *pool = lane->client->pool;
	unsigned int each_cpu = max(kws_pool_max_workers(pool) / KWS_QUOTA_PART, 1U);
	bool admitted;

	spin_lock(&quota->lock);
	admitted = quota->nr_chunks < (u64)each_cpu * kws_pool_concurrency(pool);
	if (admitted)
		quota->nr_chunks++;
	else
		list_add_tail(&lane->node, &quota->waiting);
	spin_unlock(&quota->lock);
	return admitted;
}

void kws_quota_leave(struct kws_quota *quota)
{
	struct kws_lane *next;

	spin_lock(&quota->lock);
	quota->nr_chunks--;
	next = list_first_entry_or_null(&quota->waiting, struct kws_lane, node);
	if (next) {
		list_del(&next->node);
		kws_submit_on(next->client->pool, -1, &next->work);
	}
	spin_unlock(&quota->lock);
}
