// SPDX-License-Identifier: GPL-2.0
/* Takes ids and SDP sockets through a whole connection that may fail; see lifecycle.h. */
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/sdp.h>

#include "lifecycle.h"
#include "ucm.h"

/* A message that could not be sent is retransmitted, at the latest after the CM's timeout. */
#define WAIT_LIMIT_MS	12000
#define MESSAGE_LEN	8
#define BULK_LEN	(128 << 10)

enum role { LISTENER = 1, CLIENT, SERVER };

bool send_failure_is_final;
bool one_send_fails;

static bool submit_and_free(struct command *cmd)
{
	bool worked = !submit(cmd);

	free(cmd);
	return worked;
}

static bool create(struct handle *handle, enum scenario scenario, enum role role)
{
	struct command *cmd = COMMAND(CREATE_ID, *handle);

	cmd->create.ps = scenario >= DATAGRAM ? RDMA_PS_UDP : RDMA_PS_TCP;
	cmd->create.uid = role;
	if (submit(cmd))
		return false;
	handle->id = cmd->reply.id;
	return true;
}

static struct ucma_abi_event_resp read_event(int fd, int last)
{
	struct command *cmd = COMMAND(GET_EVENT, (struct handle){ .fd = fd });

	if (!readable(fd, WAIT_LIMIT_MS))
		fail(HERE, "nothing follows %s", last < 0 ? "the start" : rdma_event_str(last));
	/* A read that fails leaves its event for the next. */
	if (submit(cmd)) {
		CHECK_EQ(errno, ENOMEM);
		CHECK_OK(submit(cmd));
	}
	return cmd->reply.event;
}

static bool listen_at(int fd, enum scenario scenario, union addr *addr)
{
	struct handle listener = { .fd = fd };
	struct command *query;

	if (!create(&listener, scenario, LISTENER) ||
	    ucm_bind(listener, scenario == WILDCARD ? addr_parse("0.0.0.0", 0) : env.addr) ||
	    !submit_and_free(COMMAND(LISTEN, listener)))
		return false;
	query = COMMAND(QUERY, listener);
	CHECK_OK(submit(query));
	*addr = addr_with_port(env.addr, addr_port(addr_from(&query->reply.addr.src_addr)));
	return true;
}

static bool set_timeout(struct handle handle)
{
	static const int timeout_ms = 60000;
	struct command *cmd = COMMAND(SET_OPTION, handle);

	cmd->option.level = RDMA_OPTION_CM;
	cmd->option.optname = RDMA_OPTION_CM_CONNECT_TIMEOUT;
	cmd->option.optval = (uintptr_t)&timeout_ms;
	cmd->option.optlen = sizeof(timeout_ms);
	return submit_and_free(cmd);
}

static bool answer(struct handle handle, enum scenario scenario, bool is_request)
{
	struct command *cmd;

	if (scenario == REJECTED)
		return submit_and_free(COMMAND(REJECT, handle));
	cmd = COMMAND(ACCEPT, handle);
	cmd->accept.uid = SERVER;
	cmd->accept.conn_param.valid = is_request;
	return submit_and_free(cmd);
}

/* TCP does not retransmit a FIN that it could not allocate. Such a socket has nothing queued. */
static int count_lost_fins(void)
{
	FILE *file = fopen("/proc/net/tcp", "r");
	unsigned int state, queued;
	char line[256];
	int count = 0;

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "%*s %*s %*s %x %x", &state, &queued) == 2)
			count += state == TCP_FIN_WAIT1 && !queued;
	fclose(file);
	return count;
}

/* One end has failed in mid-connect. Once its id is destroyed, the other must get an event. */
static void expect_other_end(struct handle failed, int last)
{
	if (!one_send_fails)
		return;
	CHECK(submit_and_free(COMMAND(DESTROY_ID, failed)));
	read_event(failed.fd, last);
}

/* Both ends are on one file. Returns whether the goal was reached. */
static bool follow_events(int fd, enum scenario scenario)
{
	int closed = 0, last = -1, lost_fins = count_lost_fins();
	bool going = true, requested = false;

	while (going && closed < 2) {
		struct ucma_abi_event_resp ev = read_event(fd, last);
		struct handle handle = { fd, ev.id };

		last = ev.event;
		switch (ev.event) {
		case RDMA_CM_EVENT_ADDR_RESOLVED:
			going = submit_and_free(scenario == MULTICAST ?
							COMMAND(JOIN_MCAST, handle) :
							COMMAND(RESOLVE_ROUTE, handle));
			break;
		case RDMA_CM_EVENT_MULTICAST_JOIN:
			return true;
		case RDMA_CM_EVENT_ROUTE_RESOLVED:
			going = (scenario != WITH_TIMEOUT || set_timeout(handle)) &&
				submit_and_free(COMMAND(CONNECT, handle));
			break;
		case RDMA_CM_EVENT_CONNECT_REQUEST:
		case RDMA_CM_EVENT_CONNECT_RESPONSE:
			requested = true;
			going = answer(handle, scenario, ev.event == RDMA_CM_EVENT_CONNECT_REQUEST);
			if (!going)
				expect_other_end(handle, last);
			break;
		case RDMA_CM_EVENT_ESTABLISHED:
			if (scenario == DATAGRAM)
				return true;
			if (ev.uid == (env.transport == ROCE ? SERVER : CLIENT))
				going = submit_and_free(COMMAND(DISCONNECT, handle));
			break;
		case RDMA_CM_EVENT_DISCONNECTED:
			/*
			 * The end that disconnects gets the first event only if its DREQ has
			 * failed.
			 */
			if (send_failure_is_final && !closed && ev.uid == SERVER)
				return false;
			closed++;
			going = submit_and_free(COMMAND(DISCONNECT, handle));
			if (going && closed == 1 && !readable(fd, PROMPT_MS))
				going = count_lost_fins() <= lost_fins;
			break;
		case RDMA_CM_EVENT_TIMEWAIT_EXIT:
			break;
		default:
			if (scenario == REJECTED && ev.event == RDMA_CM_EVENT_REJECTED)
				return true;
			if (requested)
				expect_other_end(handle, last);
			return false;
		}
	}
	return going;
}

bool connect_once(int scenario)
{
	struct handle client = { .fd = open(UCM_DEVICE, O_RDWR | O_NONBLOCK) };
	union addr addr;
	bool reached;

	if (client.fd < 0) {
		CHECK_EQ(errno, ENOMEM);
		return false;
	}
	reached = listen_at(client.fd, scenario, &addr) && create(&client, scenario, CLIENT) &&
		  !ucm_resolve_addr(client, addr) && follow_events(client.fd, scenario);
	close(client.fd);
	return reached;
}

/* Whichever end fails, the client must get an error before its own timeout. */
static bool connect_socket(int client, const union addr *addr)
{
	static const int timeout_ms = WAIT_LIMIT_MS;
	long long start = now_ms();

	CHECK_OK(setsockopt(client, SOL_SDP, SDP_CONNECT_TIMEOUT, &timeout_ms, sizeof(timeout_ms)));
	if (!connect(client, &addr->sa, addr_len(*addr)))
		return true;
	CHECK(errno != ETIMEDOUT ||
	      (send_failure_is_final && now_ms() - start < WAIT_LIMIT_MS / 2));
	return false;
}

/* An end that can no longer send cannot notify its peer, but must report the error itself. */
static bool may_read(int receiver, int sender)
{
	struct pollfd ends[] = { { receiver, POLLIN }, { sender } };

	if (!send_failure_is_final || one_send_fails)
		return true;
	CHECK(poll(ends, ARRAY_SIZE(ends), WAIT_LIMIT_MS) > 0);
	return ends[0].revents;
}

static bool receives_message(int receiver, int sender)
{
	char got[MESSAGE_LEN] = {};

	if (!may_read(receiver, sender) ||
	    recv(receiver, got, sizeof(got), MSG_WAITALL) != sizeof(got))
		return false;
	CHECK_MEM(got, pattern(), sizeof(got));
	return true;
}

static bool passes_eof(int sender, int receiver)
{
	char byte;

	return !shutdown(sender, SHUT_WR) && may_read(receiver, sender) &&
	       !recv(receiver, &byte, 1, 0);
}

static bool send_one_message(int client, int server)
{
	return send(client, pattern(), MESSAGE_LEN, MSG_NOSIGNAL) >= 0 &&
	       receives_message(server, client) && passes_eof(server, client);
}

/* The reply leaves together with the second DisConn. If it is lost, its sender must know. */
static bool send_last_message(int client, int server)
{
	struct pollfd sender = { server };

	if (!passes_eof(client, server) ||
	    send(server, pattern(), MESSAGE_LEN, MSG_NOSIGNAL | MSG_MORE) < 0 ||
	    shutdown(server, SHUT_WR))
		return false;
	if (receives_message(client, server))
		return true;
	CHECK_EQ(poll(&sender, 1, WAIT_LIMIT_MS), 1);
	CHECK(sender.revents & POLLERR);
	return false;
}

static uint8_t bulk[BULK_LEN];

static void *send_bulk(void *fd)
{
	return send(*(int *)fd, bulk, BULK_LEN, MSG_NOSIGNAL) == BULK_LEN ? bulk : NULL;
}

static bool send_zero_copy(int client, int server)
{
	static const int threshold = BULK_LEN;
	static uint8_t got[BULK_LEN];
	pthread_t sender;
	ssize_t len;
	void *sent;

	for (int i = 0; i < BULK_LEN; i++)
		bulk[i] = random();
	CHECK_OK(setsockopt(client, SOL_SDP, SDP_ZCOPY_THRESHOLD, &threshold, sizeof(threshold)));
	CHECK_EQ(pthread_create(&sender, NULL, send_bulk, &client), 0);
	len = recv(server, got, BULK_LEN, MSG_WAITALL);
	CHECK_EQ(pthread_join(sender, &sent), 0);
	if (len > 0)
		CHECK_MEM(got, bulk, len);
	return len == BULK_LEN && sent;
}

/* A call that would wait for ever is ended by the suite's alarm. */
static bool exchange(int listener, int client, int *server, enum traffic traffic)
{
	union addr addr = env.addr;
	socklen_t len = sizeof(addr);

	if (bind(listener, &addr.sa, addr_len(addr)) || listen(listener, 1))
		return false;
	CHECK_OK(getsockname(listener, &addr.sa, &len));
	/* If the server's end fails late, only the client's socket hears of it. */
	if (!connect_socket(client, &addr) || !readable(listener, PROMPT_MS))
		return false;
	*server = accept(listener, NULL, NULL);
	if (*server < 0)
		return false;
	if (traffic == ZCOPY_MESSAGE)
		return send_zero_copy(client, *server);
	return traffic == LAST_MESSAGE ? send_last_message(client, *server) :
				      send_one_message(client, *server);
}

bool use_sockets(int traffic)
{
	int listener = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP), server = -1;
	int client = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);
	bool reached = listener >= 0 && client >= 0 && exchange(listener, client, &server, traffic);

	close(client);
	close(server);
	close(listener);
	return reached;
}

/* After a lost FIN SDP waits 10 s, and 60 s for a peer that cannot close. */
void await_ids(int count)
{
	long long deadline = now_ms() + WAIT_LIMIT_MS + (send_failure_is_final ? 60000 : 0);

	while (env_count_ids() != count) {
		CHECK(now_ms() < deadline);
		sleep_ms(100);
	}
}
