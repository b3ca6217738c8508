// SPDX-License-Identifier: GPL-2.0
/* The table line: kws-crypt aes-xts-plain64 KEY IV_OFFSET DEVICE OFFSET [[1] engine=ENGINE] */

#include <linux/module.h>
#include <linux/slab.h>

#include "crypt.h"

#define CRYPT_CIPHER		"aes-xts-plain64"
#define CRYPT_RESERVED_BIOS	16

static void crypt_dtr(struct dm_target *target)
{
	struct crypt *crypt = target->private;

	if (crypt->engine)
		crypt->engine->exit(crypt);
	bioset_exit(&crypt->bios);
	mempool_exit(&crypt->pages);
	mempool_exit(&crypt->requests);
	crypto_free_skcipher(crypt->cipher);
	if (crypt->dev)
		dm_put_device(target, crypt->dev);
	kfree_sensitive(crypt);
}

/* As dm-crypt's, the options may follow their count. */
static const struct crypt_engine *crypt_parse_engine(unsigned int argc, char **argv)
{
	if (!argc)
		return crypt_find_engine("kws");
	if (argc > 2 || (argc == 2 && strcmp(argv[0], "1")) || !strstarts(argv[argc - 1], "engine="))
		return NULL;
	return crypt_find_engine(argv[argc - 1] + strlen("engine="));
}

static int crypt_refuse(struct dm_target *target, char *cause, int err)
{
	target->error = cause;
	return err;
}

static int crypt_parse(struct dm_target *target, unsigned int argc, char **argv)
{
	struct crypt *crypt = target->private;
	const struct crypt_engine *engine;
	int err;

	if (argc < 5)
		return crypt_refuse(target, "Wanted: cipher, key, IV offset, device, offset", -EINVAL);
	if (strcmp(argv[0], CRYPT_CIPHER))
		return crypt_refuse(target, "The cipher must be " CRYPT_CIPHER, -EINVAL);
	err = crypt_cipher_init(crypt, argv[1], &target->error);
	if (err)
		return err;
	if (kstrtou64(argv[2], 10, &crypt->iv_offset))
		return crypt_refuse(target, "The IV offset is not a number", -EINVAL);
	if (kstrtou64(argv[4], 10, &crypt->start))
		return crypt_refuse(target, "The offset is not a number", -EINVAL);
	engine = crypt_parse_engine(argc - 5, argv + 5);
	if (!engine)
		return crypt_refuse(target, "The only option is engine=inline|workqueue|kws", -EINVAL);
	err = dm_get_device(target, argv[3], dm_table_get_mode(target->table), &crypt->dev);
	if (err)
		return crypt_refuse(target, "Cannot open the device", err);
	if (bdev_is_zoned(crypt->dev->bdev))
		return crypt_refuse(target, "The device is zoned", -EINVAL);

	mutex_init(&crypt->pages_lock);
	crypt->engine = engine;
	err = engine->init(crypt, dm_table_device_name(target->table)) ?:
	      bioset_init(&crypt->bios, CRYPT_RESERVED_BIOS, 0, BIOSET_NEED_BVECS) ?:
	      mempool_init_page_pool(&crypt->pages, BIO_MAX_VECS, 0);
	return crypt_refuse(target, err ? "Cannot reserve threads and memory" : NULL, err);
}

static int crypt_ctr(struct dm_target *target, unsigned int argc, char **argv)
{
	struct crypt *crypt = kzalloc(sizeof(*crypt), GFP_KERNEL);
	int err;

	target->private = crypt;
	target->per_io_data_size = sizeof(struct crypt_io);
	target->num_flush_bios = 1;
	target->accounts_remapped_io = true;

	err = crypt ? crypt_parse(target, argc, argv) : crypt_refuse(target, "No memory", -ENOMEM);
	if (argc > 1)
		memzero_explicit(argv[1], strlen(argv[1]));
	if (err && crypt)
		crypt_dtr(target);
	return err;
}

/* dmsetup hides the key of dm-crypt alone, so it is not shown at all. */
static void crypt_status(struct dm_target *target, status_type_t type, unsigned int flags,
			 char *result, unsigned int maxlen)
{
	struct crypt *crypt = target->private;

	*result = 0;
	if (type == STATUSTYPE_TABLE)
		snprintf(result, maxlen, CRYPT_CIPHER " - %llu %s %llu 1 engine=%s", crypt->iv_offset,
			 crypt->dev->name, crypt->start, crypt->engine->name);
}

static int crypt_iterate_devices(struct dm_target *target, iterate_devices_callout_fn fn, void *data)
{
	struct crypt *crypt = target->private;

	return fn(target, crypt->dev, crypt->start, target->len, data);
}

/* A sector must not straddle two pages. */
static void crypt_io_hints(struct dm_target *target, struct queue_limits *limits)
{
	limits->dma_alignment = max_t(unsigned int, limits->dma_alignment, SECTOR_SIZE - 1);
}

static struct target_type crypt_target = {
	.name = "kws-crypt",
	.version = { 1, 0, 0 },
	.module = THIS_MODULE,
	.ctr = crypt_ctr,
	.dtr = crypt_dtr,
	.map = crypt_map,
	.status = crypt_status,
	.iterate_devices = crypt_iterate_devices,
	.io_hints = crypt_io_hints,
};

static int __init crypt_init(void)
{
	return dm_register_target(&crypt_target);
}
module_init(crypt_init);

static void __exit crypt_exit(void)
{
	dm_unregister_target(&crypt_target);
}
module_exit(crypt_exit);

MODULE_DESCRIPTION("AES-XTS for device-mapper, on kws");
MODULE_LICENSE("GPL");
