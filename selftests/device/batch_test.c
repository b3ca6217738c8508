// SPDX-License-Identifier: GPL-2.0
/* A batch in flight: deadlines, poll, cancel, signals, and a submitter that goes away. */

#include <pthread.h>
#include <sys/epoll.h>

#include "helpers.h"

TEST_F(kws, deadline_and_poll)
{
	struct kws_result result;
	struct kws_wait wait = { sizeof(wait), KWS_WAIT_DEADLINE, 0, ADDRESS(&result), 1,
				 sizeof(result) };
	char dst[2] = {};
	struct pollfd ready = { stall(self->fd, dst), POLLIN };

	wait.deadline_ns = kws_deadline_in(50000000);
	EXPECT_EQ(-ETIMEDOUT, call(ready.fd, KWS_IOC_WAIT, &wait));
	EXPECT_GE(kws_deadline_in(0), wait.deadline_ns);
	EXPECT_TRUE(wait.done == 0 && wait.total == 1 && result.status == -EINPROGRESS);
	EXPECT_EQ(0, poll(&ready, 1, 0));

	set_gate(false);
	EXPECT_EQ(1, poll(&ready, 1, -1));
	EXPECT_EQ(0, call(ready.fd, KWS_IOC_WAIT, &wait));
	EXPECT_TRUE(wait.done == 1 && result.status == 0 && dst[1] == '>');
	wait.flags = 0;
	EXPECT_EQ(-EINVAL, call(ready.fd, KWS_IOC_WAIT, &wait));
	wait.deadline_ns = 0;
	/* Cancelling now changes nothing. */
	EXPECT_EQ(0, kws_batch_cancel(ready.fd));
	EXPECT_EQ(0, call(ready.fd, KWS_IOC_WAIT, &wait));
	EXPECT_TRUE(result.status == 0 && result.length == 2);
}

TEST_F(kws, cancel_and_close_are_final_and_do_not_wait)
{
	char cancelled[2] = {}, closed[2] = {};
	int batch = stall(self->fd, cancelled);
	struct kws_result result;

	close(stall(self->fd, closed));
	EXPECT_EQ(0, kws_batch_cancel(batch));
	EXPECT_EQ(0, kws_batch_wait(batch, &result, 1));
	EXPECT_EQ(-ECANCELED, result.status);
	unstall();
	EXPECT_TRUE(!cancelled[1] && !closed[1]);
}

TEST_F(kws, stalled_client_holds_few_workers)
{
	enum { ITEMS = 64 };
	char dst[ITEMS][2] = {};
	int stalled = 0;

	set_gate(true);
	for (int i = 0; i < ITEMS; i++) {
		struct kws_item gate = memory_item(self->fd, "gate", NULL, 0, dst[i], 2);

		ASSERT_LE(0, kws_batch_submit(self->fd, &gate, 1));
	}
	EXPECT_TRUE(hashes_abc(kws_open()));
	usleep(500000);
	for (int i = 0; i < ITEMS; i++)
		stalled += dst[i][0] == '<';
	EXPECT_LE(stalled, self->info.workers < 2 ? 4 : 2 * self->info.workers);

	set_gate(false);
	for (int i = 0; i < ITEMS; i++)
		while (__atomic_load_n(&dst[i][1], __ATOMIC_ACQUIRE) != '>')
			usleep(1000);
}

TEST_F(kws, small_batch_passes_endless_ones)
{
	char unused[32];

	for (unsigned int i = 0; i < 3 * self->info.workers; i++)
		ASSERT_LE(0, submit_endless(self->fd, unused));
	EXPECT_TRUE(hashes_abc(kws_open()));
	EXPECT_TRUE(hashes_abc(self->fd));
}

/* One has a single item, and the other as many as it likes. */
TEST_F(kws, clients_share_the_workers)
{
	int greedy = kws_open(), sparse = file_of("", 0), batches[41];
	char unused[4];
	struct kws_item item = file_item(self->fd, "crc32c", sparse, 0, KWS_LEN_EOF, unused, 4);
	__u64 before[2] = {}, after[2] = {};

	ASSERT_EQ(0, ftruncate(sparse, 1LL << 46));
	for (int i = 0; i < 41; i++)
		batches[i] = kws_batch_submit(i < 40 ? greedy : self->fd, &item, 1);
	for (int i = 0; i < 41; i++)
		before[i / 40] += await_bytes(batches[i], 0).bytes;
	await_bytes(batches[40], await_bytes(batches[40], 0).bytes + (32 << 20));
	for (int i = 0; i < 41; i++)
		after[i / 40] += await_bytes(batches[i], 0).bytes;
	/* Turns by batch would give it 40 times as much. */
	EXPECT_LT(after[0] - before[0], 8 * (after[1] - before[1]));
}

/* Keeps 20 batches in flight, and collects them through epoll. Returns NULL if all is right. */
static void *submit_many(void *device)
{
	struct { int fd; char digest[32]; } batches[20] = {};
	int fd = *(int *)device, poller = epoll_create1(0), right = 0;
	struct epoll_event event;

	for (int i = 0; i < 20; i++) {
		struct kws_item item = memory_item(fd, "sha256", "abc", 3, batches[i].digest, 32);

		batches[i].fd = kws_batch_submit(fd, &item, 1);
		event = (struct epoll_event){ EPOLLIN, { .u32 = i } };
		if (epoll_ctl(poller, EPOLL_CTL_ADD, batches[i].fd, &event))
			return device;
	}
	for (int i = 0; i < 20 && epoll_wait(poller, &event, 1, -1) == 1; i++) {
		right += !memcmp(batches[event.data.u32].digest, SHA256_ABC, 32);
		close(batches[event.data.u32].fd);
	}
	return right == 20 ? NULL : device;
}

TEST_F(kws, many_threads_and_epoll)
{
	pthread_t threads[8];
	void *wrong;

	for (int i = 0; i < 8; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, submit_many, &self->fd));
	for (int i = 0; i < 8; i++) {
		pthread_join(threads[i], &wrong);
		EXPECT_EQ(NULL, wrong);
	}
}

static void *stall_and_exit(void *device)
{
	static char dst[2];

	return (void *)(long)stall(*(int *)device, dst);
}

TEST_F(kws, batch_outlives_its_thread_and_the_device)
{
	int device = kws_open();
	pthread_t thread;
	void *batch;

	ASSERT_EQ(0, pthread_create(&thread, NULL, stall_and_exit, &device));
	pthread_join(thread, &batch);
	close(device);
	set_gate(false);
	EXPECT_EQ(0, await_status((long)batch));
}

static void ignore(int signal)
{
}

TEST_F(kws, signal_never_submits_twice)
{
	struct sigaction action = { .sa_handler = ignore, .sa_flags = SA_RESTART };
	char dst[2];
	struct kws_item item = memory_item(self->fd, "gate", NULL, 0, dst, 2);
	struct kws_wait wait = { sizeof(wait) };
	struct kws_submit submit = {
		sizeof(submit), 0, ADDRESS(&item), 1, sizeof(item), ADDRESS(&wait),
	};
	int batch;

	set_gate(true);
	sigaction(SIGUSR1, &action, NULL);
	if (!fork()) {
		while (!kill(getppid(), SIGUSR1) && getppid() != 1)
			usleep(50000);
		_exit(0);
	}
	batch = call(self->fd, KWS_IOC_SUBMIT, &submit);
	ASSERT_GE(batch, 0);
	EXPECT_TRUE(wait.done == 0 && wait.total == 1);

	action.sa_flags = 0;
	sigaction(SIGUSR1, &action, NULL);
	EXPECT_EQ(-EINTR, call(batch, KWS_IOC_WAIT, &wait));
	signal(SIGUSR1, SIG_IGN);
}

TEST_F(kws, munmap_in_mid_batch)
{
	char *dst = map_pages(1, PROT_READ | PROT_WRITE);
	int batch = stall(self->fd, dst);
	struct kws_result result;

	munmap(dst, PAGE);
	set_gate(false);
	EXPECT_EQ(0, kws_batch_wait(batch, &result, 1));
	EXPECT_EQ(-EFAULT, result.status);
}

TEST_F(kws, sigkill_or_exec_in_mid_batch)
{
	for (int exec = 0; exec < 2; exec++) {
		char *dst = map_pages(1, PROT_READ | PROT_WRITE);
		pid_t child = fork();
		int status;

		if (!child) {
			int endless = submit_endless(self->fd, dst + 32);

			stall(self->fd, dst);
			if (exec)
				execl("/bin/true", "true", NULL);
			_exit(kws_batch_wait(endless, NULL, 0) ?: 1);
		}
		while (__atomic_load_n(dst, __ATOMIC_ACQUIRE) != '<')
			usleep(1000);
		if (!exec)
			kill(child, SIGKILL);
		ASSERT_EQ(child, waitpid(child, &status, 0));
		EXPECT_EQ(exec ? 0 : SIGKILL, status);
		unstall();
		EXPECT_EQ(0, dst[1]);
	}
}

TEST_F(kws, exit_cancels_though_a_child_has_the_fd)
{
	struct kws_result result = {};
	char dst[2] = {};
	int pipes[2];

	ASSERT_EQ(0, pipe(pipes));
	if (!fork()) {
		int batch = stall(self->fd, dst);

		if (!fork() && !kws_batch_wait(batch, &result, 1))
			_exit(write(pipes[1], &result, sizeof(result)) < 0);
		_exit(0);
	}
	ASSERT_EQ(sizeof(result), read(pipes[0], &result, sizeof(result)));
	EXPECT_EQ(-ECANCELED, result.status);
}

TEST_F(kws, only_the_submitters_close_cancels)
{
	char dst[2] = {};
	int batch = stall(self->fd, dst), status;

	if (!fork())
		_exit(close(batch));
	wait(&status);
	EXPECT_EQ(-ETIMEDOUT, kws_batch_wait_until(batch, 0, NULL, NULL, 0));
	if (!fork())
		_exit(await_status(batch) != -ECANCELED);
	close(batch);
	wait(&status);
	EXPECT_EQ(0, status);
	unstall();
	EXPECT_EQ(0, dst[1]);
}

TEST_F(kws, inherited_device_uses_the_childs_memory)
{
	char digest[32] = {};
	int status;

	if (!fork()) {
		struct kws_item item = memory_item(self->fd, "sha256", "abc", 3, digest, 32);
		struct kws_result result;

		_exit(kws_batch_run(self->fd, &item, &result, 1) || memcmp(digest, SHA256_ABC, 32));
	}
	wait(&status);
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, digest[0]);
}

TEST_F(kws, operation_unloads_in_mid_batch)
{
	struct kws_result result;
	char digest[32], dst[64][2] = {};
	int batch = submit_endless(self->fd, digest);

	/* Stalled items of another operation take every turn that this client has. */
	for (unsigned int i = 0; i < 4 || i < 2 * self->info.workers; i++)
		stall(self->fd, dst[i]);
	ASSERT_EQ(0, system(RELOAD("kws_ops")));
	EXPECT_EQ(0, kws_batch_wait(batch, &result, 1));
	EXPECT_EQ(-ENOENT, result.status);
}

TEST_HARNESS_MAIN
