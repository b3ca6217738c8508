// SPDX-License-Identifier: GPL-2.0
/* TCP from the caller's network namespace to another, where a thread receives. */

#include <linux/inet.h>
#include <linux/kthread.h>
#include <linux/net.h>
#include <linux/nsproxy.h>
#include <linux/slab.h>
#include <linux/tcp.h>
#include <net/inet_sock.h>

#include "load.h"

enum { ECHOES = 1 };

struct connection {
	struct net *far;
	struct socket *listener, *server, *client;
	struct completion served;
	/* A request's worth for the client, and one for the server. */
	char buffers[];
};

/* Both return 0 once the whole request has passed. */
static int send_request(struct socket *socket, struct kvec *vec)
{
	struct msghdr message = { .msg_flags = MSG_NOSIGNAL };
	int sent = kernel_sendmsg(socket, &message, vec, 1, vec->iov_len);

	return sent == vec->iov_len ? 0 : sent < 0 ? sent : -EIO;
}

static int receive_request(struct socket *socket, struct kvec *vec)
{
	struct msghdr message = {};
	int got = kernel_recvmsg(socket, &message, vec, 1, vec->iov_len, MSG_WAITALL);

	return got == vec->iov_len ? 0 : got < 0 ? got : -ENODATA;
}

static int serve(void *arg)
{
	struct load_job *job = arg;
	struct connection *connection = job->state;
	struct kvec vec = { connection->buffers + job->load->bytes, job->load->bytes };

	while (!receive_request(connection->server, &vec))
		if (job->kind->flags & ECHOES && send_request(connection->server, &vec))
			break;
	kernel_sock_shutdown(connection->server, SHUT_RDWR);
	kthread_complete_and_exit(&connection->served, 0);
}

/* It ends when the server has received everything. */
static int connection_run(struct load_job *job)
{
	struct connection *connection = job->state;
	struct kvec vec = { connection->buffers, job->load->bytes };
	struct task_struct *server = kthread_run(serve, job, "kws_load_server");
	u64 start = ktime_get_ns();
	int err;

	if (IS_ERR(server))
		return PTR_ERR(server);
	do {
		err = send_request(connection->client, &vec);
		if (!err && job->kind->flags & ECHOES)
			err = receive_request(connection->client, &vec);
	} while (!err && load_count(job, &start));
	kernel_sock_shutdown(connection->client, SHUT_WR);
	wait_for_completion(&connection->served);
	return err;
}

static int connection_make(struct connection *c, struct sockaddr_in *address)
{
	int err = sock_create_kern(c->far, AF_INET, SOCK_STREAM, 0, &c->listener) ?:
		  sock_create_kern(current->nsproxy->net_ns, AF_INET, SOCK_STREAM, 0, &c->client) ?:
		  kernel_listen(c->listener, 1);

	if (err)
		return err;
	address->sin_port = inet_sk(c->listener->sk)->inet_sport;
	err = kernel_connect(c->client, (void *)address, sizeof(*address), 0) ?:
	      kernel_accept(c->listener, &c->server, 0);
	if (err)
		return err;
	tcp_sock_set_nodelay(c->client->sk);
	tcp_sock_set_nodelay(c->server->sk);
	return 0;
}

static int connection_open(struct load_job *job)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	struct connection *connection;
	char host[INET_ADDRSTRLEN];
	int fd;

	if (sscanf(job->load->target, "%d@%15s", &fd, host) != 2 ||
	    !in4_pton(host, -1, (u8 *)&address.sin_addr, -1, NULL))
		return -EINVAL;
	connection = kvzalloc(struct_size(connection, buffers, 2 * job->load->bytes), GFP_KERNEL);
	if (!connection)
		return -ENOMEM;
	job->state = connection;
	init_completion(&connection->served);
	connection->far = get_net_ns_by_fd(fd);
	return PTR_ERR_OR_ZERO(connection->far) ?: connection_make(connection, &address);
}

static void connection_close(struct load_job *job)
{
	struct connection *c = job->state;
	struct socket *sockets[] = { c->client, c->server, c->listener };

	for (int i = 0; i < ARRAY_SIZE(sockets); i++)
		if (sockets[i])
			sock_release(sockets[i]);
	if (!IS_ERR(c->far))
		put_net(c->far);
	kvfree(c);
}

/*
 * The target is FD@ADDRESS: the caller's descriptor of the other namespace, and an address there.
 * A kernel's socket does not hold its namespace, and has timers after it is closed. So the caller
 * must keep both namespaces for good.
 */
const struct load_kind load_net_kinds[] = {
	{ "send", connection_open, connection_run, connection_close },
	{ "echo", connection_open, connection_run, connection_close, ECHOES },
	{}
};
