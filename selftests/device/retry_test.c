// SPDX-License-Identifier: GPL-2.0
/* -EINTR, -EAGAIN and restarted reads: what is tried again, and what is reported. */

#include "fuse.h"

TEST_F(kws, read_that_asks_for_a_restart_gets_one)
{
	char text[8] = {};
	struct kws_item item = file_item(self->fd, "copy", open(TEST_OPS "restarts", O_RDONLY), 0,
					 KWS_LEN_EOF, text, sizeof(text));

	write_text(TEST_OPS "restarts", "5");
	EXPECT_EQ(0, run_one(self->fd, item));
	EXPECT_STREQ("0\n", text);
}

TEST_F(kws, cancel_ends_endless_restarts)
{
	char text[8];
	struct kws_item item = file_item(self->fd, "copy", open(TEST_OPS "restarts", O_RDONLY), 0,
					 KWS_LEN_EOF, text, sizeof(text));
	int batch;

	write_text(TEST_OPS "restarts", "2000000000");
	batch = kws_batch_submit(self->fd, &item, 1);
	close(item.fd);
	EXPECT_EQ(-ETIMEDOUT, kws_batch_wait_until(batch, kws_deadline_in(200000000), NULL, NULL, 0));
	EXPECT_EQ(0, kws_batch_cancel(batch));
	/* Unloading waits for the read. */
	EXPECT_EQ(0, system(RELOAD("kws_test_ops")));
}

TEST_F(kws, a_files_own_eintr_or_eagain_is_the_items_status)
{
	struct server *server;
	char digest[32];
	struct kws_item item = file_item(self->fd, "sha256", fuse_open(&server), 0, 3, digest, 32);

	server->error = -EINTR;
	EXPECT_EQ(-EINTR, run_one(self->fd, item));
	server->error = -EAGAIN;
	EXPECT_EQ(-EAGAIN, run_one(self->fd, item));
}

/* Runs @command with a non-blocking pipe as its fd @number. Returns the pipe's other end. */
static int start_on_pipe(const char *command, int number)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) || fcntl(ends[number], F_SETFL, O_NONBLOCK))
		abort();
	if (!fork()) {
		dup2(ends[number], number);
		_exit(execl("/bin/sh", "sh", "-c", command, NULL));
	}
	close(ends[number]);
	return ends[!number];
}

static int exit_status(void)
{
	int status;

	return wait(&status) < 0 ? -1 : status;
}

TEST_F(kws, kwsctl_waits_for_non_blocking_input)
{
	static const char *const commands[] = {
		"kwsctl sum | grep -q ^ba7816bf8f01cfea",
		"kwsctl compress >packed && printf abc | kwsctl compress | cmp - packed",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++) {
		int end = start_on_pipe(commands[i], STDIN_FILENO), unread;

		/* Once it has taken the first part, its next read finds the pipe empty. */
		ASSERT_EQ(2, write(end, "ab", 2));
		do {
			usleep(100000);
		} while (!ioctl(end, FIONREAD, &unread) && unread);
		usleep(100000);
		ASSERT_EQ(1, write(end, "c", 1));
		close(end);
		EXPECT_EQ(0, exit_status());
	}
}

TEST_F(kws, kwsctl_waits_for_non_blocking_output)
{
	int end = start_on_pipe("head -c 300000 /dev/urandom | kwsctl compress", STDOUT_FILENO);
	char buffer[PAGE];
	ssize_t got, total = 0;

	poll(&(struct pollfd){ end, POLLIN }, 1, -1);
	usleep(200000);
	while ((got = read(end, buffer, sizeof(buffer))) > 0)
		total += got;
	EXPECT_EQ(0, exit_status());
	EXPECT_GT(total, 300000);
}

TEST_HARNESS_MAIN
