// SPDX-License-Identifier: GPL-2.0
/*
 * An SDP socket against a scripted peer on iWARP, which shares no code with the module:
 * the answer to each message, and to each way of breaking the protocol.
 */
#include <netinet/tcp.h>
#include <rdma/rdma_verbs.h>

#include "mpa_stream.h"
#include "sockets.h"

#define SLOTS		32
#define SLOT_SIZE	4096
#define HEADER		16
#define OFFER		3000

enum mid {
	HELLO, HELLO_ACK, DISCONN, ABORT_CONN, SEND_SM, WR_COMPL, RD_COMPL, MODE_CHANGE,
	SRC_CANCEL, SINK_CANCEL, SINK_CANCEL_ACK, CH_RCV_BUF, CH_RCV_BUF_ACK, SUSP_COMM,
	SUSP_COMM_ACK, SINK_AVAIL = 0xfd, SRC_AVAIL, DATA,
};

#define OOB_PRESENT	1
#define OOB_PENDING	2
#define BUFFERED	0x00000000
#define COMBINED	0x10000000
#define PIPELINED	0x20000000
#define OF_RECEIVER	0x80000000

/*
 * A message to send. Its payload is the next bytes of bytes_at(). The three errors are added to
 * the correct values.
 */
struct message {
	uint8_t mid;
	uint8_t words;
	uint32_t word[5];
	uint32_t payload;
	uint8_t flags;
	int len_error;
	int seq_error;
	int ack_error;
};

struct wire {
	uint8_t mid;
	uint8_t flags;
	uint16_t bufs;
	uint32_t len;
	uint32_t seq;
	uint32_t ack;
	uint32_t word[(SLOT_SIZE - HEADER) / 4];
};

#define SEND(...)	send_message((struct message){ __VA_ARGS__ })
#define GET(mid)	get_message(HERE, mid)

static struct {
	struct wire slots[SLOTS];
	uint8_t out[1 << 15];
	uint8_t offered[1 << 18];
} memory;

static struct rdma_cm_id *id;
static struct ibv_mr *mr;
static int listener, fd;
static uint32_t sent, received, limit, bufs = SLOTS;
static size_t position;
/* The messages that have been received, except for plain credit updates. */
static struct wire rx_log[SLOTS];
static int rx_log_count, read_count;
static char byte;

static bool completes(struct ibv_cq *cq, struct ibv_wc *wc, int ms)
{
	long long deadline = now_ms() + ms;

	while (!ibv_poll_cq(cq, 1, wc)) {
		if (now_ms() >= deadline)
			return false;
		sleep_ms(1);
	}
	return true;
}

static void post_slot(struct wire *slot)
{
	CHECK_OK(rdma_post_recv(id, slot, slot, sizeof(*slot), mr));
}

static bool take_message(int ms)
{
	struct ibv_wc wc;
	struct wire *wire;

	if (!completes(id->recv_cq, &wc, ms))
		return false;
	CHECK_EQ(wc.status, IBV_WC_SUCCESS);
	wire = (struct wire *)(uintptr_t)wc.wr_id;
	CHECK_EQ(ntohl(wire->len), wc.byte_len);
	CHECK_EQ(ntohl(wire->seq), wire->mid == HELLO_ACK ? 0 : ++received);
	CHECK_RANGE(ntohl(wire->ack), 0, sent);
	limit = ntohl(wire->ack) + ntohs(wire->bufs);
	if (wire->mid != DATA || wire->flags || wc.byte_len > HEADER) {
		CHECK(rx_log_count < SLOTS);
		rx_log[rx_log_count++] = *wire;
	}
	post_slot(wire);
	return true;
}

static struct wire *get_message(const char *where, enum mid mid)
{
	struct wire *wire;

	/* A slow peer is sent a cancel at any time. */
	do {
		while (read_count == rx_log_count)
			if (!take_message(PROMPT_MS))
				fail(where, "no message %#x came", mid);
		wire = &rx_log[read_count++];
	} while (wire->mid == SRC_CANCEL && mid != SRC_CANCEL);
	check_eq(where, "the message", wire->mid, mid);
	return wire;
}

static void expect_no_message(void)
{
	while (take_message(QUIET_MS))
		;
	CHECK_EQ(rx_log_count, read_count);
}

static void send_regardless(struct message message)
{
	uint32_t len = HEADER + 4 * message.words + message.payload;
	struct wire *wire = (struct wire *)memory.out;
	struct ibv_wc wc;

	wire->mid = message.mid;
	wire->flags = message.flags;
	wire->bufs = htons(bufs);
	wire->len = htonl(len + message.len_error);
	wire->seq = htonl(++sent + message.seq_error);
	wire->ack = htonl(received + message.ack_error);
	for (int i = 0; i < message.words; i++)
		wire->word[i] = htonl(message.word[i]);
	memcpy(memory.out + len - message.payload, bytes_at(position), message.payload);
	position += message.payload;
	CHECK_OK(rdma_post_send(id, NULL, wire, len, mr, 0));
	CHECK(completes(id->send_cq, &wc, PROMPT_MS));
}

static void send_message(struct message message)
{
	while (limit - sent < (message.payload ? 3 : 2))
		CHECK(take_message(PROMPT_MS));
	send_regardless(message);
}

static struct bytes hello_bytes(void)
{
	return (struct bytes) { 32, {
		HELLO, 0, 0, bufs, 0, 0, 0, 32, 0, 0, 0, 0, 0, 0, 0, 0,
		0x11, 0, 0, 1, 0, 0, 0x10, 0, 0, 0, 0x10, 0, 0, 1, 0, 1,
	} };
}

static void open_listener(int rcvbuf)
{
	union addr addr = site.server4;

	listener = listener_at(&addr, 4);
	if (rcvbuf)
		set_option(listener, SOL_SOCKET, SO_RCVBUF, rcvbuf);
	set_option(listener, SOL_SDP, SDP_ZCOPY_THRESHOLD, OFFER);
}

static struct wire *connect_peer(void)
{
	struct rdma_handoff_option option = { tcp_client(local_name(listener)), RESPONDER };
	struct rdma_cm_id *responder;
	struct bytes hello = hello_bytes();
	struct ibv_qp_init_attr attr = {
		.cap = { SLOTS, SLOTS, 1, 1 }, .qp_type = IBV_QPT_RC, .sq_sig_all = 1,
	};

	responder = id_bound(RDMA_PS_TCP, addr_with_port(local_name(option.fd), 0));
	CHECK_OK(hand_off_with(responder, option, hello.data, hello.len));
	id = EXPECT_REQUEST(responder).id;
	CHECK_OK(rdma_create_qp(id, NULL, &attr));
	mr = ibv_reg_mr(id->pd, &memory, sizeof(memory),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	CHECK(mr);
	for (int i = 0; i < SLOTS; i++)
		post_slot(&memory.slots[i]);
	CHECK_OK(id_accept(id, 0));
	EXPECT(id, ESTABLISHED, 0);
	fd = accept(listener, NULL, NULL);
	CHECK_OK(fd);
	return GET(HELLO_ACK);
}

static void begin(int rcvbuf)
{
	open_listener(rcvbuf);
	connect_peer();
}

static void expect_payload(size_t offset, size_t len, uint8_t flags)
{
	struct wire *wire = GET(DATA);

	CHECK_EQ(wire->flags, flags);
	CHECK_EQ(ntohl(wire->len), HEADER + len);
	CHECK_MEM(wire->word, bytes_at(offset), len);
}

static void expect_working(void)
{
	SEND(DATA, .payload = 5);
	expect_stream(fd, position - 5, 5);
	put_stream(fd, 0, 7);
	expect_payload(0, 7, 0);
}

static void hello_ack(int unused)
{
	static const uint8_t want[] = {
		HELLO_ACK, 0, 0, 6, 0, 0, 0, 28, 0, 0, 0, 0, 0, 0, 0, 0,
		0x11, 0, 0, 1, 0, 0, 0x10, 0, 0, 1, 0, 1,
	};

	open_listener(0);
	CHECK_MEM(connect_peer(), want, sizeof(want));
	expect_working();
}

static void nothing_to_answer(int unused)
{
	begin(0);
	SEND(DATA);
	SEND(SRC_CANCEL);
	SEND(SINK_CANCEL);
	expect_no_message();
	CHECK(!readable(fd, 0));
	expect_working();
}

static void urgent_data(int unused)
{
	begin(0);
	CHECK_EQ(send(fd, bytes_at(0), 3, MSG_OOB), 3);
	expect_payload(0, 3, OOB_PRESENT | OOB_PENDING);

	SEND(DATA, .payload = 2, .flags = OOB_PENDING);
	expect_stream(fd, 0, 2);
	CHECK_ERRNO(recv(fd, &byte, 1, MSG_OOB), EAGAIN);
	SEND(DATA, .payload = 2, .flags = OOB_PRESENT);
	expect_stream(fd, 2, 1);
	CHECK_EQ(recv(fd, &byte, 1, MSG_OOB), 1);
	CHECK_MEM(&byte, bytes_at(3), 1);
}

static void coalescing(int unused)
{
	bufs = 3;
	begin(0);
	set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	for (int i = 0; i < 1000; i++)
		put_stream(fd, i, 1);
	expect_payload(0, 1, 0);
	expect_no_message();
	SEND(DATA);
	expect_payload(1, 999, 0);
}

static void holding_back(int unused)
{
	long long start;

	begin(0);
	start = now_ms();
	CHECK_EQ(send(fd, bytes_at(0), 3, MSG_MORE), 3);
	expect_payload(0, 3, 0);
	CHECK(now_ms() - start >= 150);
}

static void advertise(uint32_t len, uint32_t in_line)
{
	uint64_t address = (uintptr_t)memory.offered;
	struct ibv_mr *offer = rdma_reg_read(id, memory.offered, len);

	CHECK(offer);
	memcpy(memory.offered, bytes_at(position), len);
	SEND(SRC_AVAIL, 4, { len, offer->rkey, address >> 32, address }, in_line);
}

static void be_read(uint32_t len, uint32_t in_line)
{
	size_t start = position;

	advertise(len, in_line);
	while (position < start + len)
		position += ntohl(GET(RD_COMPL)->word[0]);
	CHECK_EQ(position, start + len);
	expect_stream(fd, start, len);
}

static void modes(int unused)
{
	begin(0);
	be_read(100000, 10);
	SEND(MODE_CHANGE, 1, { PIPELINED });
	be_read(5000, 0);
	expect_working();
	SEND(MODE_CHANGE, 1, { COMBINED });
	be_read(2, 1);
	CHECK_EQ(sdp_info(fd).received_by_read, 100000 - 10 + 5000 + 1);
	advertise(9, 9);
	GET(SEND_SM);
	expect_stream(fd, position - 9, 9);
	SEND(MODE_CHANGE, 1, { BUFFERED });
	expect_working();
}

static void cancelled_advert(int unused)
{
	begin(20000);
	advertise(sizeof(memory.offered), 1);
	position += ntohl(GET(RD_COMPL)->word[0]);
	expect_no_message();
	SEND(SRC_CANCEL);
	CHECK_EQ(ntohl(GET(SEND_SM)->ack), sent);
	CHECK_RANGE(position, 2, 80000);
	expect_stream(fd, 0, position);
	expect_working();
}

static uint32_t resize(uint32_t size)
{
	SEND(CH_RCV_BUF, 1, { size });
	for (int i = 0; i < 2 * SLOTS && rx_log_count == read_count; i++) {
		SEND(DATA);
		take_message(5);
	}
	return ntohl(GET(CH_RCV_BUF_ACK)->word[0]);
}

static void resizing(int unused)
{
	begin(0);
	CHECK_EQ(resize(1 << 20), 32768);
	SEND(DATA, .payload = 32768 - HEADER);
	expect_stream(fd, 0, position);
	CHECK_EQ(resize(1 << 20), 32768);
	CHECK_EQ(resize(1000), 4096);
	expect_working();
	CHECK_EQ(resize(100), 256);
	expect_working();
	CHECK_EQ(resize(1000), 4096);
}

/*
 * Our request for smaller buffers of @size comes, and the peer answers with @answer. It is slow
 * to, so the empty messages that follow the request use up our credit.
 */
static void answer_resize(uint32_t size, uint32_t answer)
{
	CHECK_EQ(ntohl(GET(CH_RCV_BUF)->word[0]), size);
	sleep_ms(QUIET_MS);
	SEND(CH_RCV_BUF_ACK, 1, { answer });
}

/*
 * A backlog makes us ask for large buffers. The peer, which has none, first gives credit and takes
 * the data.
 */
static void answer_backlog(uint32_t answer)
{
	size_t len = 3 * SLOT_SIZE;

	put_stream(fd, 0, len);
	CHECK_EQ(ntohl(GET(CH_RCV_BUF)->word[0]), 32768);
	SEND(DATA);
	for (size_t got = 0; got < len;)
		got += ntohl(GET(DATA)->len) - HEADER;
	SEND(CH_RCV_BUF_ACK, 1, { answer });
}

/* A peer may refuse tiny buffers and still give its large ones up. */
static void tiny_buffers_refused(int unused)
{
	long dormant_ms = set_sdp_sysctl("dormant_ms", 100);

	begin(0);
	set_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD, 0);
	answer_resize(256, SLOT_SIZE);
	set_sdp_sysctl("dormant_ms", dormant_ms);
	expect_no_message();

	answer_backlog(32768);
	answer_resize(SLOT_SIZE, SLOT_SIZE);
}

static void refusal_to_grow(int unused)
{
	begin(0);
	set_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD, 0);
	for (int i = 0; i < 2; i++) {
		answer_backlog(SLOT_SIZE);
		expect_no_message();
		sleep_ms(1100);
	}
}

#define FOLLOW_SUSPCOMM "/proc/sys/net/sdp/follow_suspcomm"

static void suspension_refused(int unused)
{
	union addr addr;
	int next;
	char byte;

	begin(0);
	addr = addr_with_port(peer_name(fd), 0);
	next = listener_at(&addr, 1);
	SEND(SUSP_COMM, 2, { 0, addr_port(addr) << 16 | 1 });
	EXPECT_SDP_REASON(SDP_SUSPCOMM_REFUSED);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ECONNRESET);
	EXPECT(id, DISCONNECTED, 0);
	CHECK(!readable(next, QUIET_MS));
}

static void suspension(int unused)
{
	union addr addr;
	int next, heir;

	begin(0);
	addr = addr_with_port(peer_name(fd), 0);
	next = listener_at(&addr, 1);
	SEND(DATA, .payload = 4);
	write_file(FOLLOW_SUSPCOMM, "1");
	SEND(SUSP_COMM, 2, { 0, addr_port(addr) << 16 | 1 });
	GET(SUSP_COMM_ACK);
	write_file(FOLLOW_SUSPCOMM, "0");
	put_text(fd, 0, "meanwhile");
	CHECK_OK(rdma_disconnect(id));
	CHECK(readable(next, PROMPT_MS));
	heir = accept(next, NULL, NULL);
	EXPECT_TEXT(heir, 0, "meanwhile");
	put_stream(heir, 4, 4);
	expect_stream(fd, 0, 8);
}

static void suspension_after_close(int unused)
{
	bufs = 3;
	begin(0);
	put_stream(fd, 0, 1);
	put_stream(fd, 1, 1);
	close(fd);
	expect_payload(0, 1, 0);
	SEND(SUSP_COMM, 2, { 0, addr_port(local_name(listener)) << 16 | 1 });
	EXPECT(id, DISCONNECTED, 0);
	EXPECT_SDP_REASON(SDP_PEER_LEFT);
}

static void closing(int we_are_first)
{
	begin(0);
	if (we_are_first) {
		close(fd);
		GET(DISCONN);
		SEND(DISCONN);
		EXPECT(id, DISCONNECTED, 0);
		return;
	}
	SEND(DISCONN);
	EXPECT_TEXT(fd, 0, "");
	CHECK_OK(shutdown(fd, SHUT_WR));
	GET(DISCONN);
	CHECK_OK(rdma_disconnect(id));
	EVENTUALLY(!sdp_info(fd).transport);
	CHECK_EQ(get_option(fd, SOL_SOCKET, SO_ERROR), 0);
}

static void aborting(int by_peer)
{
	begin(0);
	if (by_peer) {
		SEND(DISCONN);
		SEND(ABORT_CONN);
		EXPECT(id, DISCONNECTED, 0);
		CHECK_EQ(get_option(fd, SOL_SOCKET, SO_ERROR), EPIPE);
		EXPECT_SDP_REASON(SDP_PEER_ABORTED);
		return;
	}
	CHECK_OK(shutdown(fd, SHUT_WR));
	GET(DISCONN);
	close_with_reset(fd);
	GET(ABORT_CONN);
	EXPECT(id, DISCONNECTED, 0);
}

static void send_offer(int fd)
{
	put_stream(fd, 0, OFFER);
}

static struct wire *get_offer(void)
{
	struct wire *advert = GET(SRC_AVAIL);

	CHECK_EQ(ntohl(advert->len), HEADER + 16 + 1);
	CHECK_EQ(ntohl(advert->word[0]), OFFER);
	CHECK_MEM(&advert->word[4], bytes_at(0), 1);
	return advert;
}

static enum ibv_wc_status read_offer(struct wire *advert, uint32_t len)
{
	uint64_t address = (uint64_t)ntohl(advert->word[2]) << 32 | ntohl(advert->word[3]);
	struct ibv_wc wc;

	CHECK_OK(rdma_post_read(id, NULL, memory.offered, len, mr, 0, address + 1,
				ntohl(advert->word[1])));
	CHECK(completes(id->send_cq, &wc, PROMPT_MS));
	return wc.status;
}

/* The peer reads @len bytes, and declines the rest. */
static void our_offer(int len)
{
	struct child sender;
	struct wire *advert;

	begin(0);
	sender = in_background(send_offer, fd);
	advert = get_offer();
	if (len) {
		CHECK_EQ(read_offer(advert, len), IBV_WC_SUCCESS);
		CHECK_MEM(memory.offered, bytes_at(1), len);
		SEND(RD_COMPL, 1, { len });
	} else {
		GET(SRC_CANCEL);
	}
	if (len < OFFER - 1) {
		SEND(SEND_SM);
		expect_payload(1 + len, OFFER - 1 - len, 0);
	}
	child_finish(sender);
	CHECK_EQ(sdp_info(fd).sent_by_read, len);
	expect_working();
	CHECK(read_offer(advert, 1) != IBV_WC_SUCCESS);
}

static void send_offer_in_vain(int fd)
{
	CHECK_EQ(send(fd, bytes_at(0), OFFER, MSG_NOSIGNAL), 1);
}

/* The second connection gets the PD of the first, whose offer was still open when it ended. */
static void key_of_earlier_connection(int unused)
{
	struct child sender;
	struct wire advert;
	long pds;

	begin(0);
	sender = in_background(send_offer_in_vain, fd);
	advert = *get_offer();
	CHECK_EQ(read_offer(&advert, 1), IBV_WC_SUCCESS);
	CHECK_OK(rdma_disconnect(id));
	child_finish(sender);
	sleep_ms(QUIET_MS);

	sent = 0;
	received = 0;
	pds = count_sdp_resources("pd");
	connect_peer();
	CHECK_RANGE(count_sdp_resources("pd"), 1, pds);
	CHECK(read_offer(&advert, 1) != IBV_WC_SUCCESS);
}

static void overstated_read(int unused)
{
	struct child sender;

	begin(0);
	sender = in_background(send_offer_in_vain, fd);
	get_offer();
	SEND(RD_COMPL, 1, { OFFER });
	child_finish(sender);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ECONNRESET);
	EXPECT_SDP_REASON(SDP_BAD_SIZE);
}

static void ignored_cancel(int unused)
{
	struct child sender;

	begin(0);
	sender = in_background(send_offer, fd);
	get_offer();
	GET(SRC_CANCEL);
	child_kill(sender);
	EXPECT(id, DISCONNECTED, 0);
	EXPECT_SDP_REASON(SDP_CANCEL_IGNORED);
}

static void beyond_credit(int unused)
{
	begin(1);
	SEND(DATA, .payload = 4000);
	while (take_message(QUIET_MS) || limit - sent > 2)
		if (limit - sent > 2)
			SEND(DATA, .payload = 4000);
	send_regardless((struct message){ DATA, .payload = 1 });
	EXPECT(id, DISCONNECTED, 0);
	expect_stream(fd, 0, position - 1);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ECONNRESET);
	EXPECT_SDP_REASON(SDP_NO_CREDIT);
}

/* Ways to break the protocol. @first is sent before @message if it has a message id. */
static const struct violation {
	const char *name;
	const char *reason;
	struct message message;
	struct message first;
} violations[] = {
	{ "a wrong Len", "SDP_BAD_LENGTH", { DATA, .payload = 1, .len_error = 1 } },
	{ "a header that is cut short", "SDP_BAD_LENGTH", { SRC_AVAIL, 3 } },
	{ "payload in a DisConn", "SDP_BAD_LENGTH", { DISCONN, .payload = 1 } },
	{ "a reserved id", "SDP_UNKNOWN_MESSAGE", { 0x0f } },
	{ "a gap in MSeq", "SDP_BAD_SEQUENCE", { DATA, .seq_error = 1 } },
	{ "an ack from the future", "SDP_BAD_ACK", { DATA, .ack_error = 9 } },
	{ "a second Hello", "SDP_UNEXPECTED", { HELLO, 4 } },
	{ "urgent data with no byte", "SDP_UNEXPECTED", { DATA, .flags = OOB_PRESENT } },
	{ "SendSm unasked", "SDP_UNEXPECTED", { SEND_SM } },
	{ "RdmaRdCompl unasked", "SDP_UNEXPECTED", { RD_COMPL, 1, { 1 } } },
	{ "RdmaWrCompl unasked", "SDP_UNEXPECTED", { WR_COMPL, 1, { 1 } } },
	{ "SinkCancelAck unasked", "SDP_UNEXPECTED", { SINK_CANCEL_ACK } },
	{ "ChRcvBufAck unasked", "SDP_UNEXPECTED", { CH_RCV_BUF_ACK, 1, { 4096 } } },
	{ "SuspCommAck unasked", "SDP_UNEXPECTED", { SUSP_COMM_ACK } },
	{ "SuspComm to no port", "SDP_UNEXPECTED", { SUSP_COMM, 2, { 0, 1 } } },
	{ "buffers below 37 bytes", "SDP_BAD_SIZE", { CH_RCV_BUF, 1, { 36 } } },
	{ "an empty SrcAvail", "SDP_BAD_SIZE", { SRC_AVAIL, 4 } },
	{ "more in line than offered", "SDP_BAD_SIZE", { SRC_AVAIL, 4, { 1 }, 2 } },
	{ "SinkAvail in Combined mode", "SDP_BAD_MODE", { SINK_AVAIL, 5, { 9000 } } },
	{ "SrcAvail with nothing in line", "SDP_BAD_MODE", { SRC_AVAIL, 4, { 9 } } },
	{ "a change to the same mode", "SDP_BAD_MODE", { MODE_CHANGE, 1, { COMBINED } } },
	{ "a change of our mode", "SDP_BAD_MODE", { MODE_CHANGE, 1, { OF_RECEIVER | PIPELINED } } },
	{ "SrcAvail in Buffered mode", "SDP_BAD_MODE", { SRC_AVAIL, 4, { 9 }, 1 },
	  { MODE_CHANGE, 1, { BUFFERED } } },
	{ "two ChRcvBuf at once", "SDP_UNEXPECTED", { CH_RCV_BUF, 1, { 32768 } },
	  { CH_RCV_BUF, 1, { 32768 } } },
	{ "payload after DisConn", "SDP_UNEXPECTED", { DATA, .payload = 1 }, { DISCONN } },
	{ "a second DisConn", "SDP_UNEXPECTED", { DISCONN }, { DISCONN } },
};

static void violate(int index)
{
	const struct violation *violation = &violations[index];
	struct ends bystander;
	long errors;

	begin(0);
	bystander = ends_join(listener, socket_new(AF_INET, 0), local_name(listener));
	errors = sdp_counter("ProtocolErrors");
	SEND(DATA, .payload = 10);
	if (violation->first.mid)
		send_message(violation->first);
	send_message(violation->message);
	EXPECT(id, DISCONNECTED, 0);
	expect_stream(fd, 0, 10);
	CHECK_EQ(get_option(fd, SOL_SOCKET, SO_ERROR),
		 violation->first.mid == DISCONN ? EPIPE : ECONNRESET);
	EXPECT_TEXT(fd, 0, "");
	expect_sdp_reason(HERE, violation->reason);
	CHECK_EQ(sdp_counter("ProtocolErrors"), errors + 1);
	exchange(bystander);
}

/* These violations are detected by the device, and not by the module. */
static void breaks_verbs(int bad_key)
{
	begin(0);
	if (bad_key)
		SEND(SRC_AVAIL, 4, { 9000, 0x123456 }, 1);
	else
		SEND(DATA, .payload = SLOT_SIZE);
	expect_stream(fd, 0, bad_key);
	CHECK_ERRNO(recv(fd, &byte, 1, 0), ECONNRESET);
}

static void bad_hellos(int unused)
{
	static const struct {
		int at;
		uint8_t value;
	} faults[] = {
		{ 0, 'G' }, { 3, 2 }, { 7, 33 }, { 16, 0x22 }, { 19, 0 }, { 26, 0 }, { 29, 0 },
	};
	int silent;

	open_listener(0);
	silent = tcp_client(local_name(listener));
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		int client = tcp_client(local_name(listener));
		struct bytes hello = hello_bytes();

		hello.data[faults[i].at] = faults[i].value;
		put_bytes(client, hello);
		EXPECT_CLOSED(client);
	}
	EXPECT_SDP_REASON(SDP_BAD_HELLO);
	EXPECT_SDP_REASON(SDP_BAD_VERSION);
	CHECK(!readable(listener, 0));
	connect_peer();
	expect_working();
	close(listener);
	EXPECT_CLOSED(silent);
}

static void slow_hello(int unused)
{
	struct bytes hello = hello_bytes();
	int client;

	open_listener(0);
	client = tcp_client(local_name(listener));
	CHECK_EQ(write(client, hello.data, 5), 5);
	CHECK(!readable(client, QUIET_MS));
	CHECK_EQ(write(client, hello.data + 5, hello.len - 5), hello.len - 5);
	EXPECT_BYTES(client, FRAME(REQUEST, ENHANCED, 1, 1));
	close(client);
	CHECK(!readable(listener, QUIET_MS));
}

static const struct test_case answers[] = {
	CASE(ANY, "HelloAck, byte for byte", hello_ack),
	CASE(ANY, "Hello in two pieces", slow_hello),
	CASE(ANY, "bad and silent clients hold nobody up", bad_hellos),
	CASE(ANY, "an update, and cancels of nothing", nothing_to_answer),
	CASE(ANY, "urgent data, announced early", urgent_data),
	CASE(ANY, "without credit, small writes gather", coalescing),
	CASE(ANY, "MSG_MORE holds bytes back", holding_back),
	CASE(ANY, "SrcAvail and ModeChange", modes),
	CASE(ANY, "SrcAvailCancel at a full receiver", cancelled_advert),
	CASE(ANY, "ChRcvBuf", resizing),
	CASE(ANY, "a peer that refuses to grow is asked again later", refusal_to_grow),
	CASE(ANY, "a peer that refuses tiny buffers is not asked again", tiny_buffers_refused),
	CASE(ANY, "by default SuspComm resets, and nothing connects", suspension_refused),
	CASE(ANY, "where allowed, SuspComm moves the connection", suspension),
	CASE(ANY, "SuspComm does not keep a closed socket alive", suspension_after_close),
	CASE(ANY, "DisConn, ours first", closing, true),
	CASE(ANY, "DisConn, the peer's first", closing, false),
	CASE(ANY, "AbortConn, ours", aborting, false),
	CASE(ANY, "AbortConn, the peer's", aborting, true),
	CASE(ANY, "our offer is read, and its key ends", our_offer, OFFER - 1),
	CASE(ANY, "our offer is read in part", our_offer, 1000),
	CASE(ANY, "our offer stalls, and is cancelled", our_offer, 0),
	CASE(ANY, "its key is no use to the next connection", key_of_earlier_connection),
	CASE(ANY, "a killed sender does not wait for a deaf peer", ignored_cancel),
	CASE(ANY, "reset for more read than offered", overstated_read),
	CASE(ANY, "reset for payload without credit", beyond_credit),
	CASE(ANY, "reset for a message beyond the buffer", breaks_verbs, false),
	CASE(ANY, "reset for a key that does not work", breaks_verbs, true),
};

int main(int argc, char **argv)
{
	struct test_case cases[ARRAY_SIZE(answers) + ARRAY_SIZE(violations)];

	memcpy(cases, answers, sizeof(answers));
	for (size_t i = 0; i < ARRAY_SIZE(violations); i++) {
		char *name;

		CHECK_OK(asprintf(&name, "reset for %s", violations[i].name));
		cases[ARRAY_SIZE(answers) + i] = (struct test_case)CASE(ANY, name, violate, i);
	}
	/* Load the providers once. */
	ibv_free_device_list(ibv_get_device_list(NULL));
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
