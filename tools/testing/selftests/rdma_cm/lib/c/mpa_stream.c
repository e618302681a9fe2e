// SPDX-License-Identifier: GPL-2.0
/* Builds MPA frames and FPDUs, and hands TCP sockets off to ids; see mpa_stream.h. */
#include <netinet/tcp.h>
#include <rdma/rdma_verbs.h>

#include "mpa_stream.h"

#define KEY_LEN		16
#define UNTAGGED_LEN	18

static uint8_t rx_buffer[256];

int tcp_listener(union addr *addr, int backlog)
{
	int fd = socket(addr->sa.sa_family, SOCK_STREAM, 0);
	socklen_t len = sizeof(*addr);

	CHECK_OK(bind(fd, &addr->sa, addr_len(*addr)));
	CHECK_OK(listen(fd, backlog));
	CHECK_OK(getsockname(fd, &addr->sa, &len));
	return fd;
}

int tcp_client(union addr to)
{
	int fd = socket(to.sa.sa_family, SOCK_STREAM, 0);

	CHECK_OK(connect(fd, &to.sa, addr_len(to)));
	return fd;
}

/* An AF_INET6 socket still carries IPv4. */
struct stream stream_without_id(int family, union addr local)
{
	union addr bound = family == AF_INET ? local : addr_parse("::", 0);
	int listener = tcp_listener(&bound, 1);
	struct stream stream = {};

	stream.own_addr = addr_with_port(local, addr_port(bound));
	stream.theirs = peer_socket(SOCK_STREAM, 0, &stream.peer_addr);
	set_option(stream.theirs, IPPROTO_TCP, TCP_NODELAY, 1);
	CHECK_OK(connect(stream.theirs, &stream.own_addr.sa, addr_len(stream.own_addr)));
	stream.ours = accept(listener, NULL, NULL);
	CHECK_OK(stream.ours);
	close(listener);
	return stream;
}

struct stream stream_new(int role)
{
	struct stream stream = stream_without_id(AF_INET, env.addr);

	if (role == RESPONDER) {
		stream.id = id_bound(RDMA_PS_TCP, env.addr);
	} else {
		stream.id = id_resolved(RDMA_PS_TCP, stream.peer_addr);
		id_add_qp(stream.id);
	}
	return stream;
}

int hand_off_with(struct rdma_cm_id *id, struct rdma_handoff_option option,
		  const void *last_message, size_t len)
{
	uint8_t value[sizeof(option) + len];

	memcpy(value, &option, sizeof(option));
	memcpy(value + sizeof(option), last_message, len);
	return rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_HANDOFF, value, sizeof(value));
}

int hand_off(struct stream *stream, int role, int flags)
{
	return hand_off_with(stream->id, (struct rdma_handoff_option){ stream->ours, role, flags },
			     "", 0);
}

struct stream stream_connecting(int timeout_ms)
{
	struct stream stream = stream_new(INITIATOR);
	struct rdma_handoff_option option = { stream.ours, INITIATOR, 0, timeout_ms };

	CHECK_OK(hand_off_with(stream.id, option, "", 0));
	CHECK_OK(id_connect(stream.id, 0));
	EXPECT_BYTES(stream.theirs, FRAME(REQUEST, ENHANCED, 1, 1));
	return stream;
}

struct rdma_cm_id *stream_requested(struct stream *stream, struct bytes request)
{
	struct rdma_cm_id *id;

	put_bytes(stream->theirs, request);
	id = EXPECT_REQUEST(stream->id).id;
	id_add_qp(id);
	return id;
}

static void append(struct bytes *bytes, const void *data, size_t len)
{
	CHECK(bytes->len + len <= sizeof(bytes->data));
	memcpy(bytes->data + bytes->len, data, len);
	bytes->len += len;
}

static void append16(struct bytes *bytes, uint16_t value)
{
	value = htons(value);
	append(bytes, &value, sizeof(value));
}

struct bytes text_bytes(const char *text)
{
	struct bytes bytes = {};

	append(&bytes, text, strlen(text));
	return bytes;
}

struct bytes frame_bytes(const char *key, struct frame frame)
{
	bool enhanced = (frame.bits & ENHANCED) == ENHANCED;
	struct bytes bytes = {};

	append(&bytes, key, KEY_LEN);
	append16(&bytes, frame.bits);
	append16(&bytes, frame.len + (enhanced ? 4 : 0));
	if (enhanced) {
		append16(&bytes, frame.ird);
		append16(&bytes, frame.ord);
	}
	for (int i = 0; i < frame.len; i++)
		append(&bytes, pattern() + i % 256, 1);
	return bytes;
}

static uint32_t crc32c(const uint8_t *data, size_t len)
{
	uint32_t crc = ~0;

	while (len--) {
		crc ^= *data++;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
	}
	return ~crc;
}

struct bytes fpdu_bytes(const void *segment, size_t len, bool crc)
{
	struct bytes bytes = {};
	uint32_t sum;

	append16(&bytes, len);
	append(&bytes, segment, len);
	append(&bytes, "\0\0\0", -bytes.len % 4);
	sum = crc ? htole32(crc32c(bytes.data, bytes.len)) : 0;
	append(&bytes, &sum, sizeof(sum));
	return bytes;
}

struct bytes send_bytes(size_t len, bool crc)
{
	uint8_t segment[UNTAGGED_LEN + 256] = { 0x41, 0x43, [13] = 1 };

	memcpy(segment + UNTAGGED_LEN, pattern(), len);
	return fpdu_bytes(segment, UNTAGGED_LEN + len, crc);
}

struct bytes joined(struct bytes first, struct bytes second)
{
	append(&first, second.data, second.len);
	return first;
}

void put_bytes(int fd, struct bytes bytes)
{
	CHECK_EQ(send(fd, bytes.data, bytes.len, MSG_NOSIGNAL), bytes.len);
}

void expect_bytes(const char *where, int fd, struct bytes want)
{
	uint8_t got[sizeof(want.data)];
	ssize_t more;

	for (size_t len = 0; len < want.len; len += more) {
		more = readable(fd, PROMPT_MS) ? recv(fd, got + len, want.len - len, 0) : 0;
		if (more <= 0)
			fail(where, "%zu bytes came, not %zu", len, want.len);
	}
	check_mem(where, "what came", got, want.data, want.len);
}

void post_receive(struct rdma_cm_id *id)
{
	struct ibv_mr *mr = rdma_reg_msgs(id, rx_buffer, sizeof(rx_buffer));

	CHECK(mr);
	memset(rx_buffer, 0, sizeof(rx_buffer));
	CHECK_OK(rdma_post_recv(id, NULL, rx_buffer, sizeof(rx_buffer), mr));
}

void expect_received(struct rdma_cm_id *id, size_t len)
{
	long long deadline = now_ms() + PROMPT_MS;
	struct ibv_wc wc;

	while (ibv_poll_cq(id->qp->recv_cq, 1, &wc) != 1 ||
	       (!wc.status && wc.opcode != IBV_WC_RECV)) {
		CHECK(now_ms() < deadline);
		sleep_ms(1);
	}
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	CHECK_EQ(wc.byte_len, len);
	CHECK_MEM(rx_buffer, pattern(), len);
}

void post_send(struct rdma_cm_id *id, size_t len)
{
	static uint8_t tx_buffer[256];
	struct ibv_mr *mr = rdma_reg_msgs(id, tx_buffer, sizeof(tx_buffer));

	CHECK(mr);
	memcpy(tx_buffer, pattern(), len);
	CHECK_OK(rdma_post_send(id, NULL, tx_buffer, len, mr, 0));
}
