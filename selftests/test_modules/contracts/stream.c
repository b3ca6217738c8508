// SPDX-License-Identifier: GPL-2.0
/* Streams: order, the window, and room. */

#include "contracts.h"

struct pipe {
	struct kws_stream stream;
	struct completion open;
	atomic_t running, committing;
	/* Plain: one submitter, and commits follow each other. */
	int submitted, committed, count;
	bool solo, sleepy;
};

struct packet {
	struct kws_stream_item item;
	struct pipe *pipe;
	int number, square;
};

static void packet_run(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);
	struct pipe *pipe = packet->pipe;
	int before = atomic_fetch_inc(&pipe->running);

	CHECK(!pipe->solo || before == packet->number);
	CHECK(wait_for_completion_timeout(&pipe->open, PATIENCE));
	if (pipe->sleepy && packet->number % 7 == 0)
		usleep_range(50, 200);
	packet->square = packet->number * packet->number;
}

static void packet_commit(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);
	struct pipe *pipe = packet->pipe;

	CHECK_EQ(atomic_inc_return(&pipe->committing), 1);
	CHECK_EQ(packet->number, pipe->committed);
	CHECK_EQ(packet->square, packet->number * packet->number);
	CHECK_LE(atomic_read(&pipe->running), pipe->committed + pipe->stream.window);
	if (pipe->sleepy && packet->number % 31 == 0)
		usleep_range(50, 100);
	pipe->committed++;
	kfree(packet);
	atomic_dec(&pipe->committing);
}

static struct pipe *pipe_new(struct kws_pool *pool, unsigned int window)
{
	struct pipe *pipe = kzalloc(sizeof(*pipe), GFP_KERNEL | __GFP_NOFAIL);

	kws_stream_init(&pipe->stream, pool, window, packet_run, packet_commit);
	init_completion(&pipe->open);
	return pipe;
}

/* Frees the stream at once, for KASAN to see. */
static void pipe_finish(struct pipe *pipe, int count)
{
	complete_all(&pipe->open);
	kws_stream_drain(&pipe->stream);
	CHECK_EQ(pipe->committed, count);
	kfree(pipe);
}

static struct packet *packet_new(struct pipe *pipe)
{
	struct packet *packet = kmalloc(sizeof(*packet), GFP_KERNEL | __GFP_NOFAIL);

	*packet = (struct packet){ .pipe = pipe, .number = pipe->submitted++ };
	return packet;
}

static void pipe_feed(struct pipe *pipe, int count)
{
	complete_all(&pipe->open);
	for (int i = 0; i < count; i++)
		CHECK_EQ(kws_stream_submit_wait(&pipe->stream, &packet_new(pipe)->item), 0);
	pipe_finish(pipe, count);
}

static void commits_keep_the_order(void)
{
	struct kws_pool *pool = test_pool();

	for (int window = 1; window <= 256; window *= 4) {
		struct pipe *pipe = pipe_new(pool, window);

		pipe->sleepy = true;
		pipe_feed(pipe, ROUNDS(4000));
	}
}

static void items_start_in_order_on_one_worker(void)
{
	struct pipe *pipe = pipe_new(test_solo_pool(), 100);

	pipe->solo = true;
	pipe_feed(pipe, 1000);
}

static void drained_stream_is_freed_at_once(void)
{
	struct kws_pool *pool = test_pool();

	for (int i = 0; i < ROUNDS(5000); i++)
		pipe_feed(pipe_new(pool, 4), i % 6);
}

static void submit_packet(void *arg)
{
	struct packet *packet = arg;

	CHECK_EQ(kws_stream_submit(&packet->pipe->stream, &packet->item), 0);
}

static void items_from_interrupts_run_in_parallel(void)
{
	struct pipe *pipe = pipe_new(test_pool(), 8);

	for (int i = 0; i < 4; i++) {
		call_in_hardirq(submit_packet, packet_new(pipe));
		call_in_softirq(submit_packet, packet_new(pipe));
	}
	EVENTUALLY(atomic_read(&pipe->running) == 8);
	pipe_finish(pipe, 8);
}

static void refill(struct kws_stream *stream)
{
	struct pipe *pipe = container_of(stream, struct pipe, stream);
	int accepted = 0;

	while (pipe->submitted < pipe->count) {
		struct packet *packet = packet_new(pipe);

		if (kws_stream_submit(stream, &packet->item)) {
			pipe->submitted--;
			kfree(packet);
			break;
		}
		accepted++;
	}
	CHECK(accepted);
}

/* After the first call, only room() feeds the stream, and the drain must wait for all of it. */
static void room_follows_every_refusal(void)
{
	struct pipe *pipe = pipe_new(test_pool(), 3);

	pipe->count = 1000;
	kws_stream_set_room(&pipe->stream, refill);
	refill(&pipe->stream);
	CHECK_EQ(pipe->submitted, 3);
	pipe_finish(pipe, 1000);
}

static void hold_all_but_the_first(struct kws_stream_item *item)
{
	struct packet *packet = container_of(item, struct packet, item);

	if (!packet->number)
		msleep(50);
	else if (packet->number == 1)
		CHECK(wait_for_completion_timeout(&packet->pipe->open, PATIENCE));
	packet->square = packet->number * packet->number;
}

/* The rest of a deep window waits for the producer, so it never gets its quarter. */
static void one_free_slot_is_enough_for_a_sleeper(void)
{
	struct pipe *pipe = pipe_new(kws_system_pool, 1);
	int window = 32 * num_possible_cpus();

	kws_stream_init(&pipe->stream, test_pool(), window, hold_all_but_the_first, packet_commit);
	for (int i = 0; i <= window; i++)
		CHECK_EQ(kws_stream_submit_wait(&pipe->stream, &packet_new(pipe)->item), 0);
	pipe_finish(pipe, window + 1);
}

static struct kws_stream own;

static void do_nothing(struct kws_stream_item *item)
{
}

static void wait_for_own_stream(struct kws_stream_item *item)
{
	/* The item holds its slot until this returns. */
	CHECK_EQ(kws_stream_submit(&own, item), -EAGAIN);
	CHECK_EQ(kws_stream_submit_wait(&own, item), -EDEADLK);
	kws_stream_drain(&own);
}

static void misuse_a_stream(void)
{
	struct kws_stream_item item;

	EXPECT_LOG("a stream's window is 0");
	kws_stream_init(&own, kws_system_pool, 0, do_nothing, wait_for_own_stream);
	EXPECT_LOG("waits for its own stream");
	CHECK_EQ(kws_stream_submit(&own, &item), 0);
	kws_stream_drain(&own);
}

const struct contract stream_contracts[] = {
	CONTRACT(commits_keep_the_order),
	CONTRACT(items_start_in_order_on_one_worker),
	CONTRACT(drained_stream_is_freed_at_once),
	CONTRACT_SPARES(items_from_interrupts_run_in_parallel),
	CONTRACT(one_free_slot_is_enough_for_a_sleeper),
	CONTRACT(room_follows_every_refusal),
	CONTRACT_IN("misuse", misuse_a_stream),
	{}
};
