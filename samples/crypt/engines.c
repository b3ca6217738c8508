// SPDX-License-Identifier: GPL-2.0
/* The same cipher under three schedulers. */

#include "crypt.h"

/* Sectors that one worker converts at a time: 16 KiB. */
#define CRYPT_GRAIN	32
#define CRYPT_WINDOW	256

/* kws. Idle CPUs help with a large bio, and writes leave in the order in which they came. */

static int convert_shared(struct crypt_io *io)
{
	return kws_for_here(io->crypt->pool, 0, bio_sectors(io->bio), CRYPT_GRAIN, crypt_convert, io);
}

static void stream_encrypt(struct kws_stream_item *item)
{
	struct crypt_io *io = container_of(item, struct crypt_io, item);

	io->err = convert_shared(io);
}

static void stream_send(struct kws_stream_item *item)
{
	struct crypt_io *io = container_of(item, struct crypt_io, item);

	crypt_send(io, io->err);
}

static void stream_write(struct crypt_io *io)
{
	int err = kws_stream_submit_wait(&io->crypt->writes, &io->item);

	if (err)
		crypt_send(io, err);
}

static void read_run(struct kws_work *work)
{
	struct crypt_io *io = container_of(work, struct crypt_io, read);

	crypt_end(io, convert_shared(io));
}

static void pool_decrypt(struct crypt_io *io)
{
	kws_work_init(&io->read, read_run);
	kws_submit(io->crypt->pool, &io->read);
}

static int pool_init(struct crypt *crypt, const char *device)
{
	static const struct kws_pool_attrs attrs = { .flags = KWS_POOL_RECLAIM | KWS_POOL_POLITE };
	char name[KWS_POOL_NAME_MAX + 1];

	snprintf(name, sizeof(name), "crypt-%s", device);
	crypt->pool = kws_pool_create(name, &attrs);
	if (IS_ERR(crypt->pool))
		return PTR_ERR(crypt->pool);
	kws_stream_init(&crypt->writes, crypt->pool, CRYPT_WINDOW, stream_encrypt, stream_send);
	return 0;
}

/* Every bio has ended. The destroy waits for the callbacks that ended them to return. */
static void pool_exit(struct crypt *crypt)
{
	kws_pool_destroy(crypt->pool);
}

/* An unbound workqueue, with one item for each bio. */

static void convert_whole(struct crypt_io *io)
{
	int err = crypt_convert(0, bio_sectors(io->bio), io);

	if (op_is_write(bio_op(io->bio)))
		crypt_send(io, err);
	else
		crypt_end(io, err);
}

static void queue_run(struct work_struct *work)
{
	convert_whole(container_of(work, struct crypt_io, work));
}

static void queue_convert(struct crypt_io *io)
{
	INIT_WORK(&io->work, queue_run);
	queue_work(io->crypt->queue, &io->work);
}

static int queue_init(struct crypt *crypt, const char *device)
{
	crypt->queue = alloc_workqueue("crypt-%s", WQ_UNBOUND | WQ_MEM_RECLAIM, 0, device);
	return crypt->queue ? 0 : -ENOMEM;
}

static void queue_exit(struct crypt *crypt)
{
	if (crypt->queue)
		destroy_workqueue(crypt->queue);
}

/* Inline. A completion that must not sleep still needs the workqueue. */

static void inline_decrypt(struct crypt_io *io)
{
	if (preemptible() && in_task() && !rcu_preempt_depth())
		convert_whole(io);
	else
		queue_convert(io);
}

static const struct crypt_engine engines[] = {
	{ "kws", pool_init, pool_exit, stream_write, pool_decrypt },
	{ "workqueue", queue_init, queue_exit, queue_convert, queue_convert },
	{ "inline", queue_init, queue_exit, convert_whole, inline_decrypt },
};

const struct crypt_engine *crypt_find_engine(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(engines); i++)
		if (!strcmp(engines[i].name, name))
			return &engines[i];
	return NULL;
}
