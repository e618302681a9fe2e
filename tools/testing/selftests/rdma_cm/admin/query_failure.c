// SPDX-License-Identifier: GPL-2.0
/* Asking an id why it has failed, and the connect timeout. */
#include <rdma/sdp.h>

#include "fabric.h"
#include "scripted_cm.h"
#include "suite.h"
#include "tcp.h"

#define TIMEOUT_MS	400
#define LONG_MS		60000
/* Well below the 10 s of siw, and the 74 s of a REQ. */
#define LATE_MS		5000
/* A timer's jiffies may run a tick short. */
#define TICK_MS		20

#define EXPECT_FAILURE(id, reason, step, remote, error, code) \
	expect_failure(HERE, id, #reason, RDMA_CM_STEP_##step, remote, error, code)

enum { LOCAL, REMOTE };

static struct rdma_cm_failure expect_failure(const char *where, struct rdma_cm_id *id,
					     const char *reason, int step, int remote, int error,
					     int code)
{
	struct rdma_cm_failure failure;

	memset(&failure, 0xff, sizeof(failure));
	check_errno(where, "asking", id_set_cm_option(id, GET_FAILURE, &failure), 0);
	if (strcmp(failure.reason, reason))
		fail(where, "the reason is %s, not %s", failure.reason, reason);
	check_eq(where, "the step", failure.step, step);
	check_eq(where, "remote", failure.remote, remote);
	check_eq(where, "the error", failure.error, error);
	check_eq(where, "the reject code", failure.reject_code, code);
	check_eq(where, "the reserved words", failure.reserved[0] | failure.reserved[1], 0);
	return failure;
}

static int set_timeout(struct rdma_cm_id *id, int ms)
{
	return id_set_cm_option(id, CONNECT_TIMEOUT, &ms);
}

static void none_after_success(int unused)
{
	struct pair pair = pair_established(env.addr);

	disconnect_both(pair.client, pair.server);
	EXPECT_FAILURE(pair.listener, NONE, NONE, LOCAL, 0, 0);
	EXPECT_FAILURE(pair.client, NONE, NONE, LOCAL, 0, 0);
	EXPECT_FAILURE(pair.server, NONE, NONE, LOCAL, 0, 0);
}

static void failure_of_calls(int unused)
{
	struct rdma_cm_id *first = id_listening(RDMA_PS_TCP, env.addr), *id = id_new(RDMA_PS_TCP);
	int wrong_size = 0;

	CHECK_ERRNO(id_bind(id, id_local(first)), EADDRINUSE);
	EXPECT_FAILURE(id, PORT_IN_USE, BIND, LOCAL, EADDRINUSE, 0);
	CHECK_ERRNO(id_bind(id, env.spare_addr), ENODEV);
	EXPECT_FAILURE(id, NO_RDMA_PORT, BIND, LOCAL, ENODEV, 0);
	CHECK_OK(id_bind(id, env.addr));
	EXPECT_FAILURE(id, NO_RDMA_PORT, BIND, LOCAL, ENODEV, 0);
	CHECK_ERRNO(id_set_cm_option(first, GET_FAILURE, &wrong_size), EINVAL);
	EXPECT_FAILURE(first, OPTION_SIZE, LISTEN, LOCAL, EINVAL, 0);
}

static void failure_of_resolving(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	union addr absent = absent_addr();

	CHECK_OK(rdma_resolve_addr(id, NULL, &absent.sa, 100));
	EXPECT(id, ADDR_ERROR, -ETIMEDOUT);
	EXPECT_FAILURE(id, NO_NEIGHBOUR, ADDRESS, REMOTE, ETIMEDOUT, 0);
}

static void failure_of_reject(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct pair pair = pair_requested(listener, id_local(listener));

	CHECK_OK(rdma_reject(pair.server, pattern(), 8));
	EXPECT(pair.client, REJECTED, refused_status());
	if (env.transport == IWARP) {
		EXPECT_FAILURE(pair.server, CONSUMER_REJECTED, ACCEPT, LOCAL, 0, 0);
		EXPECT_FAILURE(pair.client, LIKELY_REJECT_OR_STREAMING, CONNECT, REMOTE,
			       ECONNRESET, 0);
		return;
	}
	EXPECT_FAILURE(pair.server, CONSUMER_REJECTED, ACCEPT, LOCAL, 0, REJ_CONSUMER);
	EXPECT_FAILURE(pair.client, PEER_REJECTED, CONNECT, REMOTE, 0, REJ_CONSUMER);
	/* A later call fails only as a consequence, and must not replace the first failure. */
	CHECK_ERRNO(id_connect(pair.client, 0), EINVAL);
	EXPECT_FAILURE(pair.client, PEER_REJECTED, CONNECT, REMOTE, 0, REJ_CONSUMER);
}

static void with_additional_information(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);
	struct mad rej = peer_rej(peer, ABOUT_REQ, REJ_VENDOR_OPTION);
	struct rdma_cm_failure failure;

	mad_set(&rej, REJ_INFO_LEN, 13);
	memcpy(mad_at(&rej, REJ_INFO_GUID), pattern(), RDMA_CM_REJECT_INFO_SIZE);
	peer_send(peer, rej);
	EXPECT(id, REJECTED, REJ_VENDOR_OPTION);
	failure = EXPECT_FAILURE(id, PEER_REJECTED, CONNECT, REMOTE, 0, REJ_VENDOR_OPTION);
	CHECK_EQ(failure.reject_info_len, 13);
	CHECK_PADDED(failure.reject_info, 13, sizeof(failure.reject_info));
}

static void failure_of_redirect(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_drive(peer, REQ_SENT);

	peer_send(peer, peer_rej(peer, ABOUT_REQ, RDMA_CM_REDIRECT_PORT));
	EXPECT(id, REJECTED, RDMA_CM_REDIRECT_PORT);
	EXPECT_FAILURE(id, REDIRECT_NOT_ALLOWED, CONNECT, REMOTE, 0, RDMA_CM_REDIRECT_PORT);
}

/* Each request is for another port, and so is a failure of its own. */
static void peers_cannot_flood(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct peer *peer = peer_new();

	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_parse("203.0.113.9", 0)), EADDRNOTAVAIL);
	for (int port = 1; port <= 150; port++) {
		struct mad req;

		peer_renew(peer);
		req = peer_req(peer, listener);
		mad_set(&req, REQ_SERVICE, service_id(RDMA_PS_TCP, port));
		peer_send(peer, req);
		PEER_EXPECT_REJ(peer, ABOUT_REQ, REJ_NO_SERVICE);
	}
	shell("rdmacm why all >/run/why && grep -q '203.0.113.9 is not an' /run/why && %s",
	      "[ $(grep -c NO_LISTENER /run/why) = 48 ] && grep -q 'port 150,' /run/why");
}

static int sdp_socket(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);

	CHECK_OK(fd);
	return fd;
}

static void flood_from_socket(int unused, int uid)
{
	union addr foreign = addr_parse("198.51.100.0", 0);
	int fd;

	CHECK_OK(setuid(uid));
	fd = sdp_socket();
	for (int host = 1; host <= 150; host++) {
		((uint8_t *)&foreign.in.sin_addr)[3] = host;
		CHECK_ERRNO(bind(fd, &foreign.sa, addr_len(foreign)), EADDRNOTAVAIL);
	}
}

static void sockets_cannot_flood(int unused)
{
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_parse("203.0.113.10", 0)), EADDRNOTAVAIL);
	flood_from_socket(-1, 0);
	shell("rdmacm why all >/run/why && grep -q '203.0.113.10 is not an' /run/why && %s",
	      "grep -q '198.51.100.150 is not an' /run/why");
}

/* An SDP socket's id belongs to the kernel, but its failures must not be counted as root's. */
static void users_sockets_cannot_flood(int unused)
{
	union addr foreign = addr_parse("203.0.113.11", 0);

	CHECK_ERRNO(bind(sdp_socket(), &foreign.sa, addr_len(foreign)), EADDRNOTAVAIL);
	child_finish(child_start(flood_from_socket, NOBODY));
	shell("rdmacm why all | grep -q '203.0.113.11 is not an'");
}

static void fail_as_nobody(int fd, int unused)
{
	union addr absent = absent_addr();
	struct rdma_cm_id *id;

	CHECK_OK(setuid(NOBODY));
	id = id_resolved(RDMA_PS_TCP, addr_with_port(env.addr, 7656));
	CHECK_OK(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_ADDRESS, &absent,
				 addr_len(absent)));
	CHECK_OK(id_connect(id, 0));
	EXPECT_WITHIN(id, UNREACHABLE, -ETIMEDOUT, 2 * LATE_MS);
}

/* A kernel id resolves the proxy's address, but the failure must be counted as the user's. */
static void on_a_users_behalf(int unused)
{
	child_finish(child_start(fail_as_nobody, 0));
	shell("rdmacm why all dport 7656 | grep 'NO_NEIGHBOUR.* uid %d'", NOBODY);
}

static void resets_are_alike(int unused)
{
	union addr addr = addr_with_port(env.addr, 7654);
	int listener = sdp_socket(), client, server;
	char byte;

	CHECK_OK(bind(listener, &addr.sa, addr_len(addr)));
	CHECK_OK(listen(listener, 1));
	for (int i = 0; i < 3; i++) {
		client = sdp_socket();
		CHECK_OK(connect(client, &addr.sa, addr_len(addr)));
		server = accept(listener, NULL, NULL);
		close_with_reset(client);
		CHECK_ERRNO(recv(server, &byte, 1, 0), ECONNRESET);
		close(server);
	}
	shell("rdmacm why all sport 7654 >/run/why && cat /run/why && %s",
	      "[ $(grep -c SDP_ /run/why) = 1 ] && grep -q 'error ECONNRESET' /run/why");
}

static void refused_socket(int unused)
{
	union addr addr = addr_with_port(env.addr, 7657);

	CHECK_ERRNO(connect(sdp_socket(), &addr.sa, addr_len(addr)), ECONNREFUSED);
	shell("rdmacm why all dport 7657 >/run/why && cat /run/why && %s",
	      "[ $(grep -c PEER_REJECTED /run/why) = 1 ] && grep -q 'reject 8' /run/why");
}

static void timeout_is_checked(int unused)
{
	struct pair pair = pair_established(env.addr);
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_ERRNO(set_timeout(id, -1), EINVAL);
	CHECK_ERRNO(set_timeout(id, RDMA_CM_MAX_TIMEOUT_MS + 1), EINVAL);
	EXPECT_FAILURE(id, BAD_VALUE, BIND, LOCAL, EINVAL, 0);
	CHECK_OK(set_timeout(id, RDMA_CM_MAX_TIMEOUT_MS));
	CHECK_OK(set_timeout(id, 0));
	CHECK_ERRNO(set_timeout(pair.client, TIMEOUT_MS), EINVAL);
	CHECK_ERRNO(set_timeout(pair.listener, TIMEOUT_MS), EINVAL);
}

static void expect_timeout(struct rdma_cm_id *id, long long start)
{
	EXPECT_WITHIN(id, UNREACHABLE, -ETIMEDOUT, LATE_MS);
	CHECK(now_ms() - start >= TIMEOUT_MS - TICK_MS);
	EXPECT_FAILURE(id, CONNECT_TIMEOUT, CONNECT, REMOTE, ETIMEDOUT, 0);
}

static void silent_peer(int acknowledges)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);
	long long start = now_ms();

	CHECK_OK(set_timeout(id, TIMEOUT_MS));
	CHECK_OK(id_connect(id, 0));
	PEER_EXPECT(peer, REQ);
	if (acknowledges)
		peer_send(peer, peer_mra(peer, ABOUT_REQ, CM_MRA_TIMEOUT));
	expect_timeout(id, start);
	CHECK_EQ(mad_get((struct mad[]) { PEER_EXPECT(peer, REJ) }, REJ_REASON), REJ_TIMEOUT);
	/* This REP comes after the timeout, and must cause no event. */
	peer_send(peer, peer_rep(peer));
	EXPECT_QUIET(id);
}

static void silent_datagram_peer(int unused)
{
	struct peer *peer = peer_new();
	struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_UDP);
	long long start = now_ms();
	struct mad req;

	CHECK_OK(set_timeout(id, TIMEOUT_MS));
	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, SIDR_REQ);
	expect_timeout(id, start);
	peer_send(peer, peer_sidr_rep(peer, &req, SIDR_OK));
	EXPECT_QUIET(id);
}

static struct pair requested_with(struct rdma_cm_id *listener, int timeout_ms)
{
	struct pair pair = { listener, id_resolved(RDMA_PS_TCP, id_local(listener)) };

	id_add_qp(pair.client);
	CHECK_OK(set_timeout(pair.client, timeout_ms));
	CHECK_OK(id_connect(pair.client, 0));
	pair.server = EXPECT_REQUEST(listener).id;
	id_add_qp(pair.server);
	return pair;
}

/* An iWARP server cannot be told; its late accept must not reach the client's consumer. */
static void slow_server(int unused)
{
	long long start = now_ms();
	struct pair pair = requested_with(id_listening(RDMA_PS_TCP, env.addr), TIMEOUT_MS);

	expect_timeout(pair.client, start);
	if (env.transport == IWARP) {
		CHECK_OK(id_accept(pair.server, 0));
		EXPECT(pair.server, ESTABLISHED, 0);
		EXPECT(pair.server, DISCONNECTED, 0);
	} else {
		/* An id has no events before its accept. */
		EXPECT_QUIET_FOR(pair.server, TIMEOUT_MS);
		CHECK_ERRNO(id_accept(pair.server, 0), EINVAL);
		EXPECT_FAILURE(pair.server, PEER_REJECTED, ACCEPT, REMOTE, 0, REJ_TIMEOUT);
	}
	EXPECT_QUIET(pair.client);
}

static void spares_a_connection(int unused)
{
	struct pair pair = requested_with(id_listening(RDMA_PS_TCP, env.addr), PROMPT_MS / 2);

	pair_accept(&pair);
	EXPECT_QUIET_FOR(pair.client, PROMPT_MS / 2 + QUIET_MS);
	pair_transfer(&pair);
}

static void namespace_default(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct pair own_timeout, default_timeout;
	long long start;

	shell("rdmacm timeout set %dms", TIMEOUT_MS);
	start = now_ms();
	own_timeout = requested_with(listener, LONG_MS);
	default_timeout = requested_with(listener, 0);
	shell("rdmacm timeout unset");
	expect_timeout(default_timeout.client, start);
	rdma_reject(default_timeout.server, NULL, 0);
	pair_accept(&own_timeout);
	pair_transfer(&own_timeout);
}

/* A REP or a destroy that races with the timer must still lead to exactly one outcome. */
static void races(int unused)
{
	struct peer *peer = peer_new();

	for (int round = 0; round < 60; round++) {
		struct rdma_cm_id *id = peer_resolved(peer, RDMA_PS_TCP);
		struct event event;
		struct mad mad;

		peer_renew(peer);
		CHECK_OK(set_timeout(id, 4));
		CHECK_OK(id_connect(id, 0));
		PEER_EXPECT(peer, REQ);
		usleep(round * 200);
		if (round % 3) {
			peer_send(peer, peer_rep(peer));
			event = next_event(HERE, id->channel, PROMPT_MS);
			CHECK(event.type == RDMA_CM_EVENT_UNREACHABLE ||
			      event.type == RDMA_CM_EVENT_CONNECT_RESPONSE);
			EXPECT_QUIET_FOR(id, 10);
		}
		id_free(id);
		while (peer_receive(peer, &mad, 20))
			;
	}
}

static const struct test_case cases[] = {
	CASE(BOTH, "a connection that went well has no failure", none_after_success),
	CASE(BOTH, "a call's failure stays until the next", failure_of_calls),
	CASE(ROCE, "an address that nobody has", failure_of_resolving),
	CASE(BOTH, "both ends of a reject", failure_of_reject),
	CASE(ROCE, "a reject's additional information", with_additional_information),
	CASE(ROCE, "a redirect that is not followed", failure_of_redirect),
	CASE(ROCE, "peers cannot push this host's failures out", peers_cannot_flood),
	CASE(ROCE, "nor can SDP sockets", sockets_cannot_flood),
	CASE(ROCE, "nor a user's sockets those of root's", users_sockets_cannot_flood),
	CASE(ROCE, "the failed lookup of a proxy is its user's", on_a_users_behalf),
	CASE(ROCE, "the resets of an SDP server's clients are one failure", resets_are_alike),
	CASE(ROCE, "a refused SDP connect is one failure, with its code", refused_socket),
	CASE(BOTH, "the timeout's range and states", timeout_is_checked),
	CASE(ROCE, "the timeout ends a REQ, and tells the peer", silent_peer, false),
	CASE(ROCE, "an MRA does not put the timeout off", silent_peer, true),
	CASE(ROCE, "the timeout ends a SIDR request", silent_datagram_peer),
	CASE(BOTH, "a server that does not answer in time", slow_server),
	CASE(BOTH, "the timeout spares a connection that is made", spares_a_connection),
	CASE(BOTH, "the namespace's timeout, and an id's own over it", namespace_default),
	CASE(ROCE, "the timeout races a reply and a destroy", races),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
