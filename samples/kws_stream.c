// SPDX-License-Identifier: GPL-2.0
/* Packets take their time in parallel, and leave in the order in which they came. */
#include <kws/kws.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

struct packet {
	struct kws_stream_item item;
	int number;
};

static void encrypt(struct kws_stream_item *item)
{
	msleep(20 * (8 - container_of(item, struct packet, item)->number));
}

static void transmit(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);

	pr_info("kws_stream: sent packet %d\n", packet->number);
	kfree(packet);
}

static int __init stream_init(void)
{
	struct kws_stream stream;
	int err = 0;

	kws_stream_init(&stream, kws_system_pool, 4, encrypt, transmit);
	for (int i = 0; i < 8; i++) {
		struct packet *packet = kmalloc(sizeof(*packet), GFP_KERNEL);

		if (!packet) {
			err = -ENOMEM;
			break;
		}
		packet->number = i;
		kws_stream_submit_wait(&stream, &packet->item);
	}
	kws_stream_drain(&stream);
	return err;
}
module_init(stream_init);

static void __exit stream_exit(void)
{
}
module_exit(stream_exit);

MODULE_DESCRIPTION("An ordered stream");
MODULE_LICENSE("GPL");
