// SPDX-License-Identifier: GPL-2.0
/* A process is killed in each state of either side, and the events of its peer are checked. */
#include "suite.h"

enum stage {
	RESOLVING,
	RESOLVED,
	LISTENING,
	REQUEST_UNREAD,
	REQUEST_READ,
	REPLY_UNREAD,
	ESTABLISHED,
	DISCONNECTING,
	DISCONNECTED,
};

/* Says that the stage is reached, and waits to be killed. */
static void stop_if(int fd, enum stage reached, enum stage wanted)
{
	if (reached != wanted)
		return;
	ipc_send(fd, 0);
	for (;;)
		pause();
}

static void kill_when_ready(struct child victim)
{
	ipc_recv(victim.fd);
	child_kill(victim);
}

static void finish_as_victim(int fd, struct rdma_cm_id *id, enum stage stage)
{
	stop_if(fd, ESTABLISHED, stage);
	if (stage == DISCONNECTING) {
		/* Not before the survivor has read ESTABLISHED. */
		ipc_recv(fd);
		CHECK_OK(rdma_disconnect(id));
	} else {
		EXPECT(id, DISCONNECTED, 0);
	}
	stop_if(fd, stage, stage);
}

static void finish_as_survivor(struct child victim, struct rdma_cm_id *id, enum stage stage)
{
	EXPECT(id, ESTABLISHED, 0);
	if (stage == DISCONNECTING)
		ipc_send(victim.fd, 0);
	if (stage == DISCONNECTED)
		CHECK_OK(rdma_disconnect(id));
	kill_when_ready(victim);
	EXPECT(id, DISCONNECTED, 0);
	CHECK_OK(rdma_disconnect(id));
	if (env.transport == ROCE)
		EXPECT(id, TIMEWAIT_EXIT, 0);
	EXPECT_QUIET(id);
}

static void client_victim(int fd, int stage)
{
	union addr dst = addr_with_port(env.addr, ipc_recv(fd));
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	if (stage == RESOLVING) {
		dst = absent_addr();
		CHECK_OK(rdma_resolve_addr(id, NULL, &dst.sa, 60000));
		stop_if(fd, RESOLVING, stage);
	}
	id_resolve(id, NULL, dst);
	id_add_qp(id);
	stop_if(fd, RESOLVED, stage);
	CHECK_OK(id_connect(id, 0));
	stop_if(fd, REQUEST_READ, stage);
	CHECK(readable(id->channel->fd, PROMPT_MS));
	stop_if(fd, REPLY_UNREAD, stage);
	EXPECT(id, ESTABLISHED, 0);
	finish_as_victim(fd, id, stage);
}

static void accept_from_dead_client(struct child victim, struct rdma_cm_id *id)
{
	long long start;

	ipc_recv(victim.fd);
	start = now_ms();
	child_kill(victim);
	/* On iWARP a destroy waits for the connect to end, which takes siw 10 s. */
	if (env.transport == ROCE)
		CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
	/* A request has no events until it is accepted: the error is all there is. */
	EXPECT_QUIET(id);
	CHECK_ERRNO(id_accept(id, 0), env.transport == ROCE ? EINVAL : ECONNRESET);
}

static void kill_client(int stage)
{
	struct child victim = child_start(client_victim, stage);
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;

	ipc_send(victim.fd, addr_port(id_local(listener)));
	if (stage <= RESOLVED) {
		kill_when_ready(victim);
		EXPECT_QUIET(listener);
		return;
	}
	id = EXPECT_REQUEST(listener).id;
	id_add_qp(id);
	if (stage == REQUEST_READ) {
		accept_from_dead_client(victim, id);
		return;
	}
	CHECK_OK(id_accept(id, 0));
	if (stage == REPLY_UNREAD && env.transport == ROCE) {
		kill_when_ready(victim);
		EXPECT(id, REJECTED, REJ_CONSUMER);
		EXPECT_QUIET(id);
		return;
	}
	finish_as_survivor(victim, id, stage);
}

static void server_victim(int fd, int stage)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;

	ipc_send(fd, addr_port(id_local(listener)));
	stop_if(fd, LISTENING, stage);
	CHECK(readable(listener->channel->fd, PROMPT_MS));
	stop_if(fd, REQUEST_UNREAD, stage);
	id = EXPECT_REQUEST(listener).id;
	id_add_qp(id);
	stop_if(fd, REQUEST_READ, stage);
	CHECK_OK(id_accept(id, 0));
	stop_if(fd, REPLY_UNREAD, stage);
	EXPECT(id, ESTABLISHED, 0);
	finish_as_victim(fd, id, stage);
}

static void kill_server(int stage)
{
	struct child victim = child_start(server_victim, stage);
	union addr addr = addr_with_port(env.addr, ipc_recv(victim.fd));
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	/* With a QP, librdmacm would hide a REJ that follows a reply. */
	if (stage != REPLY_UNREAD || env.transport == IWARP)
		id_add_qp(id);
	if (stage == LISTENING) {
		kill_when_ready(victim);
		expect_no_listener(id);
	} else if (stage <= REQUEST_READ) {
		CHECK_OK(id_connect(id, 0));
		kill_when_ready(victim);
		EXPECT(id, REJECTED, refused_status());
	} else if (stage == REPLY_UNREAD && env.transport == ROCE) {
		CHECK_OK(id_connect(id, 0));
		EXPECT(id, CONNECT_RESPONSE, 0);
		kill_when_ready(victim);
		EXPECT(id, REJECTED, REJ_CONSUMER);
	} else {
		CHECK_OK(id_connect(id, 0));
		finish_as_survivor(victim, id, stage);
	}
	/* The port is free again. */
	id_listening(RDMA_PS_TCP, addr);
}

static void ud_server_victim(int fd, int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_UDP, env.addr);

	ipc_send(fd, addr_port(id_local(listener)));
	EXPECT_REQUEST(listener);
	stop_if(fd, REQUEST_READ, REQUEST_READ);
}

static void kill_ud_server(int unused)
{
	struct child victim = child_start(ud_server_victim, 0);
	struct rdma_cm_id *id =
		id_resolved(RDMA_PS_UDP, addr_with_port(env.addr, ipc_recv(victim.fd)));

	CHECK_OK(id_connect(id, 0));
	kill_when_ready(victim);
	EXPECT(id, UNREACHABLE, SIDR_REJECTED);
}

static const struct test_case cases[] = {
	CASE(BOTH, "client killed while resolving", kill_client, RESOLVING),
	CASE(BOTH, "client killed with a route", kill_client, RESOLVED),
	CASE(BOTH, "client killed while connecting", kill_client, REQUEST_READ),
	CASE(BOTH, "client killed with the reply unread", kill_client, REPLY_UNREAD),
	CASE(BOTH, "client killed when established", kill_client, ESTABLISHED),
	CASE(BOTH, "client killed after it disconnects", kill_client, DISCONNECTING),
	CASE(BOTH, "client killed after the server disconnects", kill_client, DISCONNECTED),
	CASE(BOTH, "server killed while listening", kill_server, LISTENING),
	CASE(BOTH, "server killed with a request unread", kill_server, REQUEST_UNREAD),
	CASE(BOTH, "server killed with a request unanswered", kill_server, REQUEST_READ),
	CASE(BOTH, "server killed after it accepts", kill_server, REPLY_UNREAD),
	CASE(BOTH, "server killed when established", kill_server, ESTABLISHED),
	CASE(BOTH, "server killed after it disconnects", kill_server, DISCONNECTING),
	CASE(BOTH, "server killed after the client disconnects", kill_server, DISCONNECTED),
	CASE(ROCE, "UD server killed with a request unanswered", kill_ud_server),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
