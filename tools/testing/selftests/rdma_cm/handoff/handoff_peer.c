// SPDX-License-Identifier: GPL-2.0
/* iw_cm's own MPA, against a peer that is scripted on a plain socket. */
#include "failure_trace.h"
#include "mpa_stream.h"
#include "suite.h"

#define SHORT_MS	300
#define LONG_MS		RDMA_HANDOFF_MAX_TIMEOUT_MS
#define SIW_DEPTH	128
#define DATA_LEN	3

enum ending { FIN, RESET };

static const uint8_t write_rtr[14] = { 0xc1, 0x40, [5] = 1 };
static const uint8_t read_rtr[46] = { 0x41, 0x41, [9] = 1, [13] = 1, [37] = 1 };
static const uint8_t read_response[14] = { 0xc1, 0x42 };

static struct stream responding(int flags, int timeout_ms)
{
	struct stream s = stream_new(RESPONDER);
	struct rdma_handoff_option option = { s.ours, RESPONDER, flags, timeout_ms };

	CHECK_OK(hand_off_with(s.id, option, "", 0));
	return s;
}

static struct stream waiting_as(int role, int timeout_ms)
{
	return role == INITIATOR ? stream_connecting(timeout_ms) : responding(0, timeout_ms);
}

static const char *key_for(int role)
{
	return role == INITIATOR ? REPLY : REQUEST;
}

static struct bytes part(struct bytes whole, size_t from, size_t to)
{
	struct bytes bytes = { to - from };

	memcpy(bytes.data, whole.data + from, bytes.len);
	return bytes;
}

static void end_stream(int fd, enum ending ending)
{
	if (ending == RESET)
		close_with_reset(fd);
	else
		CHECK_OK(shutdown(fd, SHUT_WR));
}

/* The event of a failure while the peer's frame is awaited. */
static void expect_failure(struct stream *s, int role, int status)
{
	struct event ev;

	if (role == RESPONDER) {
		ev = EXPECT(s->id, CONNECT_ERROR, status);
		CHECK_EQ(ev.len, addr_len(s->peer_addr));
		CHECK_ADDR(ev.data, s->peer_addr);
	} else if (status == -ECONNRESET) {
		EXPECT(s->id, REJECTED, status);
	} else if (status == -ETIMEDOUT) {
		EXPECT(s->id, UNREACHABLE, status);
	} else {
		EXPECT(s->id, CONNECT_ERROR, status);
	}
}

static void expect_sends(struct stream *s, struct rdma_cm_id *id, bool crc)
{
	post_receive(id);
	put_bytes(s->theirs, send_bytes(21, crc));
	expect_received(id, 21);
	post_send(id, 10);
	EXPECT_BYTES(s->theirs, send_bytes(10, crc));
}

static void as_initiator(int flags)
{
	int bits = flags & RDMA_HANDOFF_REVISION_1 ? REVISION_1 : ENHANCED;
	bool crc = flags & RDMA_HANDOFF_CRC;
	struct rdma_conn_param param = conn_param(255);
	struct stream s = stream_new(INITIATOR);
	struct event ev;

	start_trace();
	param.responder_resources = 2;
	param.initiator_depth = 8;
	CHECK_OK(hand_off(&s, INITIATOR, flags));
	CHECK_OK(rdma_connect(s.id, &param));
	EXPECT_BYTES(s.theirs, FRAME(REQUEST, bits | (crc ? CRC : 0), 2, 8, 255));
	put_bytes(s.theirs, FRAME(REPLY, bits, 4, 3, 255));
	ev = EXPECT(s.id, ESTABLISHED, 0);
	CHECK_EQ(ev.len, 255);
	CHECK_MEM(ev.data, pattern(), 255);
	CHECK_EQ(ev.conn.initiator_depth, bits == ENHANCED ? 4 : 8);
	CHECK_EQ(ev.conn.responder_resources, bits == ENHANCED ? 3 : 2);
	expect_sends(&s, s.id, crc);
	CHECK_OK(rdma_disconnect(s.id));
	EXPECT(s.id, DISCONNECTED, 0);
	EXPECT_CLOSED(s.theirs);
	CHECK(!strstr(read_trace(), "_failure: "));
}

static void as_responder(int bits)
{
	bool enhanced = (bits & ENHANCED) == ENHANCED;
	struct rdma_conn_param param = conn_param(255);
	struct stream s = responding(0, 0);
	struct event ev;

	put_bytes(s.theirs, FRAME(REQUEST, bits, 2, 8, 255));
	ev = EXPECT_REQUEST(s.id);
	CHECK_EQ(ev.len, 255);
	CHECK_MEM(ev.data, pattern(), 255);
	CHECK_EQ(ev.conn.initiator_depth, enhanced ? 2 : SIW_DEPTH);
	CHECK_EQ(ev.conn.responder_resources, enhanced ? 8 : SIW_DEPTH);
	CHECK_ADDR(rdma_get_local_addr(ev.id), s.own_addr);
	CHECK_ADDR(rdma_get_peer_addr(ev.id), s.peer_addr);
	id_free(s.id);

	id_add_qp(ev.id);
	param.responder_resources = 4;
	param.initiator_depth = 3;
	CHECK_OK(rdma_accept(ev.id, &param));
	EXPECT_BYTES(s.theirs, FRAME(REPLY, bits, 4, 2, 255));
	EXPECT(ev.id, ESTABLISHED, 0);
	expect_sends(&s, ev.id, bits & CRC);
	close(s.theirs);
	EXPECT(ev.id, DISCONNECTED, 0);
}

static bool has_unread_bytes(struct stream *s)
{
	FILE *table = fopen("/proc/net/tcp", "r");
	unsigned int own, peer, unread = 0;
	bool found = false;
	char line[256];

	CHECK(table);
	while (!found && fgets(line, sizeof(line), table))
		found = sscanf(line, "%*s %*x:%x %*x:%x %*x %*x:%x", &own, &peer, &unread) == 3 &&
			(int)own == addr_port(s->own_addr) && (int)peer == addr_port(s->peer_addr);
	fclose(table);
	CHECK(found);
	return unread;
}

/* Returns once iw_cm has read them. */
static void feed(struct stream *s, struct bytes bytes)
{
	long long deadline = now_ms() + PROMPT_MS;

	put_bytes(s->theirs, bytes);
	while (has_unread_bytes(s))
		CHECK(now_ms() < deadline);
}

static void expect_whole_frame(struct stream *s, int role)
{
	struct event ev = role == INITIATOR ? EXPECT(s->id, ESTABLISHED, 0) : EXPECT_REQUEST(s->id);

	CHECK_EQ(ev.len, DATA_LEN);
	CHECK_MEM(ev.data, pattern(), DATA_LEN);
}

static void split(int role)
{
	struct bytes frame = FRAME(key_for(role), ENHANCED, 1, 1, DATA_LEN);
	struct stream s;

	for (size_t cut = 1; cut < frame.len; cut++) {
		s = waiting_as(role, 0);
		feed(&s, part(frame, 0, cut));
		EXPECT_QUIET_FOR(s.id, 0);
		put_bytes(s.theirs, part(frame, cut, frame.len));
		expect_whole_frame(&s, role);
	}
	s = waiting_as(role, 0);
	for (size_t i = 0; i < frame.len; i++)
		feed(&s, part(frame, i, i + 1));
	expect_whole_frame(&s, role);
}

static void expect_refused(int role, struct bytes bytes, const char *reason, int status)
{
	struct stream s = waiting_as(role, 0);

	read_trace();
	put_bytes(s.theirs, bytes);
	expect_failure(&s, role, status);
	expect_reason(reason, "iwcm_failure", reason, status);
	EXPECT_CLOSED(s.theirs);
}

static void wrong_bytes(int role)
{
	const char *key = key_for(role);

	start_trace();
	expect_refused(role, TEXT("GET"), "MPA_PEER_STREAMING", -EPROTO);
	expect_refused(role, FRAME("MPA ID Rex Frame", REVISION_1), "MPA_PEER_STREAMING", -EPROTO);
	expect_refused(role, FRAME(key_for(INITIATOR + RESPONDER - role), REVISION_1),
		       "MPA_WRONG_ROLE", -EPROTO);
	expect_refused(role, FRAME(key, 0), "MPA_BAD_REVISION", -EPROTONOSUPPORT);
	expect_refused(role, FRAME(key, 3), "MPA_BAD_REVISION", -EPROTONOSUPPORT);
	expect_refused(role, FRAME(key, REVISION_1, .len = 513), "MPA_BAD_LENGTH", -EPROTO);
	expect_refused(role, joined(TEXT(key), (struct bytes){ 7, { 0x10, 2, 0, 3 } }),
		       "MPA_BAD_LENGTH", -EPROTO);
}

static void unusable_replies(int unused)
{
	start_trace();
	expect_refused(INITIATOR, FRAME(REPLY, REVISION_1), "MPA_BAD_REVISION", -EPROTONOSUPPORT);
	expect_refused(INITIATOR, FRAME(REPLY, ENHANCED | MARKERS), "MPA_NO_MARKERS", -EOPNOTSUPP);
	expect_refused(INITIATOR, FRAME(REPLY, ENHANCED, .len = 256), "MPA_DATA_TOO_LONG",
		       -EMSGSIZE);
}

static void expect_rejected(struct bytes request, const char *reason, int status)
{
	struct stream s = responding(0, 0);

	read_trace();
	put_bytes(s.theirs, request);
	expect_failure(&s, RESPONDER, status);
	expect_reason(reason, "iwcm_failure", reason, status);
	EXPECT_BYTES(s.theirs, FRAME(REPLY, REVISION_1 | REJECT));
	EXPECT_CLOSED(s.theirs);
}

static void unusable_requests(int unused)
{
	start_trace();
	expect_rejected(FRAME(REQUEST, REVISION_1 | MARKERS), "MPA_NO_MARKERS", -EOPNOTSUPP);
	expect_rejected(FRAME(REQUEST, REVISION_1, .len = 256), "MPA_DATA_TOO_LONG", -EMSGSIZE);
	expect_rejected(FRAME(REQUEST, REVISION_1, .len = 512), "MPA_DATA_TOO_LONG", -EMSGSIZE);
	expect_refused(RESPONDER, joined(FRAME(REQUEST, REVISION_1), TEXT("x")), "MPA_EARLY_BYTES",
		       -EPROTO);
}

static void terminates(int code)
{
	const uint8_t terminate[22] = { 0x41, 0x47, [9] = 2, [13] = 1, [18] = 0x20, code };
	struct stream s = stream_new(INITIATOR);

	start_trace();
	CHECK_OK(hand_off(&s, INITIATOR, RDMA_HANDOFF_PEER_TO_PEER));
	CHECK_OK(id_connect(s.id, 0));
	EXPECT_BYTES(s.theirs,
		     FRAME(REQUEST, ENHANCED, PEER_TO_PEER | 1, RTR_WRITE | RTR_READ | 1));
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED | CRC, PEER_TO_PEER | RTR_SEND | 1,
				  code == 6 ? RTR_WRITE | (SIW_DEPTH + 1) : 1));
	EXPECT(s.id, CONNECT_ERROR, -EOPNOTSUPP);
	expect_reason(HERE, "iwcm_failure", code == 6 ? "MPA_IRD_TOO_LOW" : "MPA_NO_RTR",
		      -EOPNOTSUPP);
	EXPECT_BYTES(s.theirs, fpdu_bytes(terminate, sizeof(terminate), true));
	EXPECT_CLOSED(s.theirs);
}

static struct bytes rtr_bytes(int rtr)
{
	return rtr == RTR_WRITE ? fpdu_bytes(write_rtr, sizeof(write_rtr), false) :
				  fpdu_bytes(read_rtr, sizeof(read_rtr), false);
}

static void sends_rtr(int rtr)
{
	struct stream s = stream_new(INITIATOR);

	CHECK_OK(hand_off(&s, INITIATOR, RDMA_HANDOFF_PEER_TO_PEER));
	CHECK_OK(id_connect(s.id, 0));
	EXPECT_BYTES(s.theirs,
		     FRAME(REQUEST, ENHANCED, PEER_TO_PEER | 1, RTR_WRITE | RTR_READ | 1));
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED, PEER_TO_PEER | 1, rtr | 1));
	EXPECT(s.id, ESTABLISHED, 0);
	EXPECT_BYTES(s.theirs, rtr_bytes(rtr));
	if (rtr == RTR_READ)
		put_bytes(s.theirs, fpdu_bytes(read_response, sizeof(read_response), false));
	expect_sends(&s, s.id, false);
}

static struct rdma_cm_id *awaiting_rtr(struct stream *s, int rtr)
{
	struct rdma_cm_id *id;

	id = stream_requested(s, FRAME(REQUEST, ENHANCED, PEER_TO_PEER | RTR_SEND | 1, rtr | 1));
	CHECK_OK(id_accept(id, 0));
	EXPECT_BYTES(s->theirs, FRAME(REPLY, ENHANCED, PEER_TO_PEER | 1, rtr | 1));
	return id;
}

static void awaits_rtr(int rtr)
{
	struct stream s = responding(0, 0);
	struct rdma_cm_id *id = awaiting_rtr(&s, rtr);
	struct bytes message = rtr_bytes(rtr);

	put_bytes(s.theirs, part(message, 0, message.len - 1));
	EXPECT_QUIET(id);
	put_bytes(s.theirs, part(message, message.len - 1, message.len));
	EXPECT(id, ESTABLISHED, 0);
	if (rtr == RTR_READ)
		EXPECT_BYTES(s.theirs, fpdu_bytes(read_response, sizeof(read_response), false));
	expect_sends(&s, id, false);
}

static void silence(int unused)
{
	struct stream waits[] = {
		waiting_as(INITIATOR, SHORT_MS), waiting_as(RESPONDER, SHORT_MS),
	};
	struct rdma_cm_id *id;
	long long start;
	struct stream s;

	for (int i = 0; i < 2; i++) {
		expect_failure(&waits[i], i ? RESPONDER : INITIATOR, -ETIMEDOUT);
		EXPECT_CLOSED(waits[i].theirs);
	}

	/* The program's own delay does not count. */
	s = stream_new(RESPONDER);
	put_bytes(s.theirs, FRAME(REQUEST, ENHANCED, PEER_TO_PEER | 1, RTR_WRITE | 1));
	CHECK_OK(hand_off_with(s.id, (struct rdma_handoff_option){ s.ours, RESPONDER, 0, SHORT_MS },
			       "", 0));
	id = EXPECT_REQUEST(s.id).id;
	id_add_qp(id);
	CHECK(!readable(s.theirs, 2 * SHORT_MS));
	start_trace();
	start = now_ms();
	CHECK_OK(id_accept(id, 0));
	EXPECT(id, UNREACHABLE, -ETIMEDOUT);
	CHECK(now_ms() - start >= SHORT_MS / 2);
	EXPECT_REASON(iwcm_failure, MPA_TIMEOUT, -ETIMEDOUT);
}

static void ends_in_frame(int ending)
{
	static const size_t cuts[] = { 0, 7, 20, 22, 25 };

	start_trace();
	for (int role = INITIATOR; role <= RESPONDER; role++) {
		for (size_t i = 0; i < ARRAY_SIZE(cuts); i++) {
			struct stream s = waiting_as(role, 0);

			feed(&s, part(FRAME(key_for(role), ENHANCED, 1, 1, DATA_LEN), 0, cuts[i]));
			end_stream(s.theirs, ending);
			expect_failure(&s, role, -ECONNRESET);
			EXPECT_REASON(iwcm_failure, MPA_PEER_CLOSED, -ECONNRESET);
		}
	}
}

static void ends_between_calls(int ending)
{
	struct stream s = stream_new(INITIATOR);
	struct rdma_cm_id *id;

	CHECK_OK(hand_off(&s, INITIATOR, 0));
	end_stream(s.theirs, ending);
	CHECK_OK(id_connect(s.id, 0));
	EXPECT(s.id, REJECTED, -ECONNRESET);

	s = responding(0, 0);
	id = stream_requested(&s, FRAME(REQUEST, REVISION_1));
	end_stream(s.theirs, ending);
	CHECK_ERRNO(id_accept(id, 0), ECONNRESET);

	s = responding(0, 0);
	id = awaiting_rtr(&s, RTR_WRITE);
	end_stream(s.theirs, ending);
	EXPECT(id, REJECTED, -ECONNRESET);

	s = stream_connecting(0);
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED, 1, 1));
	EXPECT(s.id, ESTABLISHED, 0);
	end_stream(s.theirs, ending);
	EXPECT(s.id, DISCONNECTED, 0);
}

/* MSG_MORE holds the bytes back until the FIN goes with them. */
static void all_at_once(int unused)
{
	struct bytes bytes = joined(FRAME(REPLY, ENHANCED, 1, 1), send_bytes(33, false));
	struct stream s = stream_connecting(0);

	post_receive(s.id);
	CHECK_EQ(send(s.theirs, bytes.data, bytes.len, MSG_MORE), bytes.len);
	end_stream(s.theirs, FIN);
	EXPECT(s.id, ESTABLISHED, 0);
	expect_received(s.id, 33);
	EXPECT(s.id, DISCONNECTED, 0);
}

static void two_initiators(int unused)
{
	union addr addr = env.addr;
	int listener = tcp_listener(&addr, 1), fds[2];
	struct rdma_cm_id *ids[2];

	fds[0] = tcp_client(addr);
	fds[1] = accept(listener, NULL, NULL);
	for (int i = 0; i < 2; i++) {
		ids[i] = id_resolved(RDMA_PS_TCP, addr);
		id_add_qp(ids[i]);
		CHECK_OK(hand_off_with(ids[i], (struct rdma_handoff_option){ fds[i], INITIATOR },
				       "", 0));
	}
	start_trace();
	for (int i = 0; i < 2; i++)
		CHECK_OK(id_connect(ids[i], 0));
	for (int i = 0; i < 2; i++)
		EXPECT(ids[i], CONNECT_ERROR, -EPROTO);
	EXPECT_REASON(iwcm_failure, MPA_WRONG_ROLE, -EPROTO);
}

static void early_request(int len)
{
	struct bytes request = FRAME(REQUEST, ENHANCED, 1, 1, DATA_LEN);
	struct stream s = stream_new(RESPONDER);

	len = len ?: (int)request.len;
	put_bytes(s.theirs, joined(TEXT("last words"), part(request, 0, len)));
	EXPECT_BYTES(s.ours, TEXT("last words"));
	CHECK(has_unread_bytes(&s));
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	put_bytes(s.theirs, part(request, len, request.len));
	expect_whole_frame(&s, RESPONDER);
}

static void rejects(int unused)
{
	struct stream s = stream_connecting(0);
	struct rdma_cm_id *id;
	struct event ev;

	put_bytes(s.theirs, FRAME(REPLY, ENHANCED | REJECT, 5, 9, 255));
	ev = EXPECT(s.id, REJECTED, -ECONNREFUSED);
	CHECK_EQ(ev.len, 255);
	CHECK_MEM(ev.data, pattern(), 255);
	CHECK_EQ(ev.conn.initiator_depth, 5);
	CHECK_EQ(ev.conn.responder_resources, 9);
	EXPECT_CLOSED(s.theirs);

	s = responding(0, 0);
	id = stream_requested(&s, FRAME(REQUEST, ENHANCED, 1, 1));
	CHECK_OK(rdma_reject(id, pattern(), 255));
	EXPECT_BYTES(s.theirs, FRAME(REPLY, ENHANCED | REJECT, .len = 255));
	EXPECT_CLOSED(s.theirs);
}

static void qp_in_error(int unused)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	struct stream s = stream_connecting(0);

	start_trace();
	CHECK_EQ(ibv_modify_qp(s.id->qp, &attr, IBV_QP_STATE), 0);
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED, 1, 1));
	EXPECT(s.id, CONNECT_ERROR, -EINVAL);
	EXPECT_REASON(iwcm_failure, DRIVER_TAKE_FAILED, -EINVAL);
	EXPECT_CLOSED(s.theirs);
}

static void destroy_at_each_step(int unused)
{
	long long start = now_ms();
	struct stream s = stream_new(INITIATOR);

	CHECK_OK(hand_off(&s, INITIATOR, 0));
	id_free(s.id);
	EXPECT_CLOSED(s.theirs);
	for (int role = INITIATOR; role <= RESPONDER; role++) {
		s = waiting_as(role, LONG_MS);
		id_free(s.id);
		EXPECT_CLOSED(s.theirs);
	}
	s = responding(0, LONG_MS);
	id_free(stream_requested(&s, FRAME(REQUEST, REVISION_1)));
	EXPECT_BYTES(s.theirs, FRAME(REPLY, REVISION_1 | REJECT));
	EXPECT_CLOSED(s.theirs);

	s = responding(0, LONG_MS);
	id_free(awaiting_rtr(&s, RTR_WRITE));
	EXPECT_CLOSED(s.theirs);

	s = stream_connecting(LONG_MS);
	CHECK_OK(rdma_disconnect(s.id));
	EXPECT(s.id, CONNECT_ERROR, -ECONNABORTED);
	EXPECT_CLOSED(s.theirs);
	CHECK(now_ms() - start < LONG_MS / 2);
}

static void one_listener(int unused)
{
	struct stream s[3] = { responding(0, 0) };

	for (int i = 1; i < 3; i++) {
		s[i] = stream_without_id(AF_INET, env.addr);
		s[i].id = s[0].id;
		CHECK_OK(hand_off(&s[i], RESPONDER, 0));
	}
	put_bytes(s[1].theirs, TEXT("EHLO"));
	expect_failure(&s[1], RESPONDER, -EPROTO);
	for (int i = 2; i >= 0; i -= 2)
		CHECK_ADDR(rdma_get_peer_addr(stream_requested(&s[i], FRAME(REQUEST, REVISION_1))),
			   s[i].peer_addr);
}

/* Without a handoff: siw opens the connection itself, and finds a plain TCP server. */
static void driver_meets_stream(int talks)
{
	union addr addr;
	int listener = peer_socket(SOCK_STREAM, 0, &addr), fd;
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	CHECK_OK(listen(listener, 1));
	id_add_qp(id);
	start_trace();
	CHECK_OK(id_connect(id, 0));
	fd = accept(listener, NULL, NULL);
	if (talks) {
		put_bytes(fd, TEXT("HTTP/1.1 400 Bad Request\r\n\r\n"));
		EXPECT(id, CONNECT_ERROR, -EINVAL);
	} else {
		close(fd);
		EXPECT(id, REJECTED, -ECONNRESET);
	}
	CHECK(strstr(read_trace(), talks ? "LIKELY_PEER_STREAMING" : "LIKELY_REJECT_OR_STREAMING"));
}

static void stream_meets_driver(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src, dst = id_local(listener);
	int fd = peer_socket(SOCK_STREAM, 0, &src);

	CHECK_OK(connect(fd, &dst.sa, addr_len(dst)));
	put_bytes(fd, TEXT("GET /index.html HTTP/1.0\r\n\r\n"));
	EXPECT_CLOSED(fd);
	EXPECT_QUIET(listener);
}

static const struct test_case cases[] = {
	CASE(IWARP, "an Initiator: data, depths and Sends", as_initiator),
	CASE(IWARP, "an Initiator in revision 1 with CRC", as_initiator,
	     RDMA_HANDOFF_REVISION_1 | RDMA_HANDOFF_CRC),
	CASE(IWARP, "a Responder: data, depths, CRC and Sends", as_responder, ENHANCED | CRC),
	CASE(IWARP, "a Responder in revision 1", as_responder, REVISION_1),
	CASE(IWARP, "a Responder in revision 2, not enhanced", as_responder, 2),
	CASE(IWARP, "a Reply split at every byte", split, INITIATOR),
	CASE(IWARP, "a Request split at every byte", split, RESPONDER),
	CASE(IWARP, "wrong key, revision or length in a Reply", wrong_bytes, INITIATOR),
	CASE(IWARP, "wrong key, revision or length in a Request", wrong_bytes, RESPONDER),
	CASE(IWARP, "Replies whose terms cannot be met", unusable_replies),
	CASE(IWARP, "Requests whose terms cannot be met", unusable_requests),
	CASE(IWARP, "a Terminate for too many Reads", terminates, 6),
	CASE(IWARP, "a Terminate for no common RTR", terminates, 7),
	CASE(IWARP, "an Initiator sends a Write as RTR", sends_rtr, RTR_WRITE),
	CASE(IWARP, "an Initiator sends a Read as RTR", sends_rtr, RTR_READ),
	CASE(IWARP, "a Responder waits for a Write as RTR", awaits_rtr, RTR_WRITE),
	CASE(IWARP, "a Responder waits for a Read as RTR", awaits_rtr, RTR_READ),
	CASE(IWARP, "silence in place of Reply, Request and RTR", silence),
	CASE(IWARP, "a FIN before and within each frame", ends_in_frame, FIN),
	CASE(IWARP, "a reset before and within each frame", ends_in_frame, RESET),
	CASE(IWARP, "a FIN at each other step", ends_between_calls, FIN),
	CASE(IWARP, "a reset at each other step", ends_between_calls, RESET),
	CASE(IWARP, "a Reply, a Send and a FIN in one segment", all_at_once),
	CASE(IWARP, "two Initiators", two_initiators),
	CASE(IWARP, "a Request before the handoff call", early_request),
	CASE(IWARP, "half a Request before the handoff call", early_request, 11),
	CASE(IWARP, "a reject with data, in both roles", rejects),
	CASE(IWARP, "the driver cannot take the connection", qp_in_error),
	CASE(IWARP, "destroy and disconnect wait for no peer", destroy_at_each_step),
	CASE(IWARP, "one listener with several sockets", one_listener),
	CASE(IWARP, "siw's own client and a server that answers in text", driver_meets_stream, 1),
	CASE(IWARP, "siw's own client and a server that hangs up", driver_meets_stream, 0),
	CASE(IWARP, "siw's own listener and a streaming client", stream_meets_driver),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
