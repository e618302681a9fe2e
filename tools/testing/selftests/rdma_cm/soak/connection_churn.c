// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: connection_churn ids|sockets ADDRESS FILE
 *
 * Makes short connections to this host's ADDRESS until it is killed, and keeps the number
 * that went well in FILE. One may fail, but a wrong byte or a hang ends the program.
 * It opens no device, so that any can be removed.
 */
#include <fcntl.h>

#include "sockets.h"
#include "ucm.h"

#define CLIENTS		64
#define SERVER		CLIENTS
#define LONGEST_STREAM	(256 << 10)
/* Twice what the protocol takes to give up. */
#define HANG_MS		150000
/* So that a missing device does not make it spin. */
#define REST_MS		20

struct client {
	struct handle handle;
	long long since;
	uint64_t token;
};

static int count_fd;

static void count_success(void)
{
	static long count;
	char text[32];

	CHECK_OK(pwrite(count_fd, text, sprintf(text, "%ld\n", ++count), 0));
}

static bool works(struct command *cmd)
{
	bool worked = !submit(cmd);

	free(cmd);
	return worked;
}

static void start_client(struct client *client, int fd, int uid)
{
	static uint64_t tokens;
	struct command *cmd;

	for (;; sleep_ms(REST_MS)) {
		cmd = COMMAND(CREATE_ID, (struct handle){ .fd = fd });
		cmd->create.uid = uid;
		CHECK_OK(submit(cmd));
		*client = (struct client){ { fd, cmd->reply.id }, now_ms(), ++tokens };
		free(cmd);
		if (works(COMMAND(RESOLVE_ADDR, client->handle)))
			return;
		CHECK(works(COMMAND(DESTROY_ID, client->handle)));
	}
}

static void put_token(struct ucma_abi_conn_param *param, const void *token)
{
	memcpy(param->private_data, token, sizeof(uint64_t));
	param->private_data_len = sizeof(uint64_t);
}

/* Each returns whether the id goes on. */
static bool step_client(struct client *client, struct ucma_abi_event_resp *ev)
{
	struct command *cmd;

	switch (ev->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return works(COMMAND(RESOLVE_ROUTE, client->handle));
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		cmd = COMMAND(CONNECT, client->handle);
		put_token(&cmd->connect.conn_param, &client->token);
		return works(cmd);
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		CHECK_MEM(ev->param.conn.private_data, &client->token, sizeof(client->token));
		cmd = COMMAND(ACCEPT, client->handle);
		cmd->accept.conn_param.valid = 0;
		return works(cmd) && works(COMMAND(DISCONNECT, client->handle));
	case RDMA_CM_EVENT_DISCONNECTED:
		if (!ev->status)
			count_success();
		return false;
	default:
		sleep_ms(REST_MS);
		return false;
	}
}

static bool step_server(struct handle handle, struct ucma_abi_event_resp *ev)
{
	struct command *cmd;

	if (ev->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return ev->event == RDMA_CM_EVENT_ESTABLISHED;
	cmd = COMMAND(ACCEPT, handle);
	cmd->accept.uid = SERVER;
	put_token(&cmd->accept.conn_param, ev->param.conn.private_data);
	return works(cmd);
}

static void churn_ids(void)
{
	struct handle listener = ucm_create(ucm_open(), RDMA_PS_TCP, SERVER);
	struct command *read = COMMAND(GET_EVENT, listener);
	struct ucma_abi_event_resp *ev = &read->reply.event;
	struct client clients[CLIENTS];

	env.addr = addr_with_port(env.addr,
				  addr_port(ucm_listen(listener, addr_parse("0.0.0.0", 0), 0)));
	for (int i = 0; i < CLIENTS; i++)
		start_client(&clients[i], listener.fd, i);
	for (unsigned int turn = 0;; turn++) {
		struct handle handle = listener;

		CHECK_RANGE(now_ms() - clients[turn % CLIENTS].since, 0, HANG_MS);
		CHECK(readable(listener.fd, HANG_MS));
		CHECK_OK(submit(read));
		handle.id = ev->id;
		if (ev->uid == SERVER ? step_server(handle, ev) :
					step_client(&clients[ev->uid], ev))
			continue;
		CHECK(works(COMMAND(DESTROY_ID, handle)));
		if (ev->uid != SERVER)
			start_client(&clients[ev->uid], listener.fd, ev->uid);
	}
}

static bool carry(int from, int to)
{
	static uint8_t buffer[LONGEST_STREAM];
	size_t start = rand(), len = 1 + rand() % LONGEST_STREAM, sent = 0, got = 0;

	while (got < len) {
		struct pollfd fds[] = { { from, sent < len ? POLLOUT : 0 }, { to, POLLIN } };
		ssize_t count;

		CHECK(poll(fds, ARRAY_SIZE(fds), HANG_MS) > 0);
		if ((fds[0].revents | fds[1].revents) & (POLLERR | POLLHUP))
			return false;
		if (fds[0].revents) {
			count = send(from, bytes_at(start + sent), len - sent,
				     MSG_DONTWAIT | MSG_NOSIGNAL);
			sent += MAX(count, 0);
		}
		count = recv(to, buffer, len - got, MSG_DONTWAIT);
		if (count < 0 && errno == EAGAIN)
			continue;
		if (count <= 0)
			return false;
		CHECK_MEM(buffer, bytes_at(start + got), count);
		got += count;
	}
	return true;
}

static bool use_socket(void)
{
	union addr any = addr_parse("0.0.0.0", 0);
	int listener = listener_at(&any, 1), client = socket_new(AF_INET, 0), server = -1;
	long long start = now_ms();
	bool worked;

	worked = !connect_to(client, addr_with_port(env.addr, addr_port(any)));
	CHECK_RANGE(now_ms() - start, 0, HANG_MS);
	/* If the server's end has failed late, the listener has nothing to accept. */
	if (worked && readable(listener, PROMPT_MS))
		server = accept(listener, NULL, NULL);
	worked = server >= 0 && carry(client, server) && carry(server, client);
	close(client);
	close(server);
	close(listener);
	return worked;
}

static void churn_sockets(void)
{
	site.protocol = IPPROTO_SDP;
	for (;;)
		if (use_socket())
			count_success();
		else
			sleep_ms(REST_MS);
}

int main(int argc, char **argv)
{
	if (argc != 4 || (strcmp(argv[1], "ids") && strcmp(argv[1], "sockets")))
		fail(argv[0], "usage: connection_churn ids|sockets ADDRESS FILE");
	env.transport = ROCE;
	env.addr = addr_parse(argv[2], 0);
	count_fd = open(argv[3], O_WRONLY | O_CREAT, 0600);
	CHECK_OK(count_fd);
	if (!strcmp(argv[1], "ids"))
		churn_ids();
	churn_sockets();
}
