// SPDX-License-Identifier: GPL-2.0
/* Hello and HelloAck in the CM's messages, against a scripted CM on RoCE. */
#include "scripted_cm.h"
#include "sockets.h"

#define SDP_SPACE	1
#define HELLO_LEN	92
#define HELLO_ACK_LEN	196
#define PORT		7000

enum {
	MID_AT = 0,
	BUFS_AT = 3,
	VERSION_AT = 16,
	IP_VERSION_AT = 17,
	ACK_SIZE_AT = 22,	/* the one non-zero byte of the size 4,096 */
	SIZE_AT = 26,
	PORT_AT = 28,
	SOURCE_AT = 44,
	DESTINATION_AT = 60,
};

/* A byte's offset and its wrong value, as a case's argument. */
#define FAULT(at, value)	((at) << 8 | (value))
#define NO_FAULT		(-1)

static const uint8_t hello_ack[HELLO_ACK_LEN] = {
	1, 0, 0, 6, 0, 0, 0, HELLO_ACK_LEN, 0, 0, 0, 0, 0, 0, 0, 0,
	0x22, 0x01, 0, 1, 0, 0, 0x10, 0,
};

static void make_hello(uint8_t *bytes, union addr from, union addr to)
{
	static const uint8_t start[HELLO_LEN] = {
		0, 0, 0, 6, 0, 0, 0, HELLO_LEN, 0, 0, 0, 0, 0, 0, 0, 0,
		0x22, 0x41, 0, 1, 0, 0, 0x10, 0, 0, 0, 0x10, 0,
	};

	memcpy(bytes, start, sizeof(start));
	memcpy(bytes + PORT_AT, &from.in.sin_port, 2);
	memcpy(bytes + SOURCE_AT, &from.in.sin_addr, 4);
	memcpy(bytes + DESTINATION_AT, &to.in.sin_addr, 4);
}

static void spoil(uint8_t *bytes, int fault)
{
	if (fault != NO_FAULT)
		bytes[fault >> 8] = fault;
}

static void request(int fault)
{
	union addr addr = env.addr, seen;
	int listener = listener_at(&addr, 1), fd;
	struct peer *peer = peer_new();
	struct mad mad = peer_req(peer, id_new(RDMA_PS_TCP));

	mad_set(&mad, REQ_SERVICE, service_id(SDP_SPACE, addr_port(addr)));
	make_hello(mad_at(&mad, REQ_DATA), addr_with_port(peer->addr, PORT), addr);
	spoil(mad_at(&mad, REQ_DATA), fault);
	peer_send(peer, mad);
	if (fault != NO_FAULT) {
		PEER_EXPECT(peer, REJ);
		CHECK(!readable(listener, 0));
		return;
	}
	mad = PEER_EXPECT(peer, REP);
	CHECK_MEM(mad_at(&mad, REP_DATA), hello_ack, sizeof(hello_ack));
	CHECK(!readable(listener, 0));
	peer_send(peer, peer_plain(peer, RTU));
	fd = accept(listener, NULL, NULL);
	seen = peer_name(fd);
	CHECK_ADDR(&seen, addr_with_port(peer->addr, PORT));
	peer_send(peer, peer_dreq(peer));
	PEER_EXPECT(peer, DREP);
	CHECK_ERRNO(recv(fd, &mad, 1, 0), ECONNRESET);
}

static void reply(int fault)
{
	int fd = socket_new(AF_INET, SOCK_NONBLOCK);
	struct peer *peer = peer_new();
	uint8_t hello[HELLO_LEN];
	struct mad mad;

	CHECK_ERRNO(connect_to(fd, addr_with_port(peer->addr, PORT)), EINPROGRESS);
	mad = PEER_EXPECT(peer, REQ);
	CHECK_FIELD(&mad, REQ_SERVICE, service_id(SDP_SPACE, PORT));
	make_hello(hello, local_name(fd), peer->addr);
	CHECK_MEM(mad_at(&mad, REQ_DATA), hello, sizeof(hello));

	mad = peer_rep(peer);
	memcpy(mad_at(&mad, REP_DATA), hello_ack, sizeof(hello_ack));
	spoil(mad_at(&mad, REP_DATA), fault);
	peer_send(peer, mad);
	if (fault != NO_FAULT) {
		PEER_EXPECT(peer, REJ);
		CHECK(readable(fd, PROMPT_MS));
		CHECK_EQ(get_option(fd, SOL_SOCKET, SO_ERROR), ECONNREFUSED);
		return;
	}
	PEER_EXPECT(peer, RTU);
	EXPECT_EVENTS(fd, POLLOUT);
	close_with_reset(fd);
	PEER_EXPECT(peer, DREQ);
	peer_send(peer, peer_plain(peer, DREP));
}

static void silence(int unused)
{
	int fd = socket_new(AF_INET, 0);

	set_option(fd, SOL_SDP, SDP_CONNECT_TIMEOUT, 300);
	CHECK_ERRNO(connect_to(fd, addr_with_port(peer_new()->addr, PORT)), ETIMEDOUT);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a Hello, and our HelloAck byte for byte", request, NO_FAULT),
	CASE(ROCE, "another message for a Hello", request, FAULT(MID_AT, 0xff)),
	CASE(ROCE, "a Hello of version 1", request, FAULT(VERSION_AT, 0x11)),
	CASE(ROCE, "a Hello for IP version 5", request, FAULT(IP_VERSION_AT, 0x50)),
	CASE(ROCE, "a Hello with two buffers", request, FAULT(BUFS_AT, 2)),
	CASE(ROCE, "a Hello with empty buffers", request, FAULT(SIZE_AT, 0)),
	CASE(ROCE, "a Hello from loopback", request, FAULT(SOURCE_AT, 127)),
	CASE(ROCE, "a Hello in a neighbour's name", request, FAULT(SOURCE_AT + 2, 1)),
	CASE(ROCE, "our Hello byte for byte, and a HelloAck", reply, NO_FAULT),
	CASE(ROCE, "another message for a HelloAck", reply, FAULT(MID_AT, 0)),
	CASE(ROCE, "a HelloAck of version 3", reply, FAULT(VERSION_AT, 0x30)),
	CASE(ROCE, "a HelloAck with empty buffers", reply, FAULT(ACK_SIZE_AT, 0)),
	CASE(ROCE, "SDP_CONNECT_TIMEOUT ends the wait for an answer", silence),
};

int main(int argc, char **argv)
{
	site.protocol = IPPROTO_SDP;
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
