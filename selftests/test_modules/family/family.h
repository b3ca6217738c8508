/* SPDX-License-Identifier: GPL-2.0 */
/* A queue and its items, which several modules share. See wq_family.sh. */
#ifndef KWS_FAMILY_H
#define KWS_FAMILY_H

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/* An item with a ledger: its accepted submits must equal its runs and cancels. */
struct shared_item {
	struct delayed_work dwork;
	/* For the torture: the only queue that it goes to, or -1 for any. */
	int home;
	atomic_t accepted, ran, cancelled, inside;
};

struct family {
	struct mutex lock;	/* held to use the other fields, and to change them */
	struct workqueue_struct *wq;
	struct shared_item *items;
	unsigned int nr_items;
};

/* library.c's, which makes no call of workqueue. */
extern struct family kws_test_family;

/* maker.c's way to the same. */
struct family *kws_test_maker_family(void);

#endif /* KWS_FAMILY_H */
