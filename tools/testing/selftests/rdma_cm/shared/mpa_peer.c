// SPDX-License-Identifier: GPL-2.0
/* An iWARP peer scripted on a TCP socket: what two siw devices never do to each other. */
#include <netinet/tcp.h>
#include <sched.h>

#include "suite.h"
#include "tcp.h"

#define MPA_REJECT	0x20
#define MPA_ENHANCED	0x10
/* What the length in an event can hold. */
#define IWARP_DATA	255
/* The most that siw takes in a frame. */
#define SIW_FRAME_DATA	256
/* How long siw waits for a Request. */
#define SIW_REQUEST_MS	5000
#define SILENT_CLIENTS	100
/* Revision 2 begins the private data with IRD and ORD. */
#define DEPTHS_LEN	4

static const char request_key[] = "MPA ID Req Frame", reply_key[] = "MPA ID Rep Frame";

struct frame {
	char key[16];
	uint8_t flags;
	uint8_t revision;
	uint16_t len;
	uint8_t data[512];
};

#define HEADER_LEN	offsetof(struct frame, data)

static void send_frame(int fd, const char *key, int flags, const void *data, size_t len)
{
	struct frame frame = { .flags = flags, .len = htons(len) };

	frame.revision = flags & MPA_ENHANCED ? 2 : 1;
	memcpy(frame.key, key, sizeof(frame.key));
	memcpy(frame.data, data, len);
	CHECK_EQ(send(fd, &frame, HEADER_LEN + len, 0), HEADER_LEN + len);
}

static struct frame expect_frame(int fd, const char *key, size_t len)
{
	struct frame frame;

	CHECK(readable(fd, PROMPT_MS));
	CHECK_EQ(recv(fd, &frame, sizeof(frame), 0), HEADER_LEN + len);
	CHECK_MEM(frame.key, key, sizeof(frame.key));
	CHECK_EQ(ntohs(frame.len), len);
	return frame;
}

static int connect_peer(struct rdma_cm_id *listener, union addr *src)
{
	int fd = peer_socket(SOCK_STREAM, 0, src);
	union addr dst = id_local(listener);

	CHECK_OK(connect(fd, &dst.sa, addr_len(dst)));
	return fd;
}

/* A request with @len bytes from a new peer, whose socket goes in @fd. */
static struct rdma_cm_id *request(int *fd, int len)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src;
	struct event ev;

	*fd = connect_peer(listener, &src);
	send_frame(*fd, request_key, 0, pattern(), len);
	ev = EXPECT_REQUEST(listener);
	CHECK_EQ(ev.len, len);
	CHECK_MEM(ev.data, pattern(), len);
	CHECK_ADDR(rdma_get_peer_addr(ev.id), src);
	id_add_qp(ev.id);
	return ev.id;
}

/* A connect whose request a new peer has read from @fd. */
static struct rdma_cm_id *connecting(int *fd)
{
	static const uint8_t depths[DEPTHS_LEN] = { 0, 8, 0, 4 };
	struct rdma_conn_param param = conn_param(5);
	union addr addr;
	int listener = peer_socket(SOCK_STREAM, 0, &addr);
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);
	socklen_t len = sizeof(addr);
	struct frame frame;

	CHECK_OK(listen(listener, 1));
	id_add_qp(id);
	param.responder_resources = 8;
	param.initiator_depth = 4;
	CHECK_OK(rdma_connect(id, &param));
	*fd = accept(listener, &addr.sa, &len);
	CHECK_OK(*fd);
	CHECK_ADDR(&addr, id_local(id));
	frame = expect_frame(*fd, request_key, DEPTHS_LEN + 5);
	CHECK_MEM(frame.data, depths, DEPTHS_LEN);
	CHECK_MEM(frame.data + DEPTHS_LEN, pattern(), 5);
	return id;
}

static void longest_accept(int unused)
{
	struct frame reply;
	struct rdma_cm_id *id;
	int fd;

	id = request(&fd, IWARP_DATA);
	CHECK_OK(id_accept(id, IWARP_DATA));
	EXPECT(id, ESTABLISHED, 0);
	reply = expect_frame(fd, reply_key, IWARP_DATA);
	CHECK_EQ(reply.flags & MPA_REJECT, 0);
	CHECK_MEM(reply.data, pattern(), IWARP_DATA);
	CHECK_OK(rdma_disconnect(id));
	EXPECT(id, DISCONNECTED, 0);
	EXPECT_CLOSED(fd);
}

static void longest_reject(int unused)
{
	struct frame reply;
	int fd;

	CHECK_OK(rdma_reject(request(&fd, 0), pattern(), IWARP_DATA));
	reply = expect_frame(fd, reply_key, IWARP_DATA);
	CHECK_EQ(reply.flags & MPA_REJECT, MPA_REJECT);
	CHECK_MEM(reply.data, pattern(), IWARP_DATA);
	EXPECT_CLOSED(fd);
}

static void longest_reply(int unused)
{
	uint8_t data[SIW_FRAME_DATA] = { 0, 4, 0, 8 };
	int len = sizeof(data) - DEPTHS_LEN;
	struct rdma_cm_id *id;
	struct event ev;
	int fd;

	id = connecting(&fd);
	memcpy(data + DEPTHS_LEN, pattern(), len);
	send_frame(fd, reply_key, MPA_ENHANCED, data, sizeof(data));
	ev = EXPECT(id, ESTABLISHED, 0);
	CHECK_EQ(ev.len, len);
	CHECK_MEM(ev.data, pattern(), len);
}

/* siw reports the length of data that it never stored. The stock iw_cm oopses on that. */
static void oversized_reply(int unused)
{
	uint8_t data[SIW_FRAME_DATA + 1] = { 0, 4, 0, 8 };
	struct rdma_cm_id *id;
	int fd;

	id = connecting(&fd);
	send_frame(fd, reply_key, MPA_ENHANCED, data, sizeof(data));
	CHECK_EQ(EXPECT(id, CONNECT_ERROR, -EINVAL).len, 0);
}

/* siw cuts the length to eight bits before the CM sees it. */
static void one_byte_more(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src;
	int fd = connect_peer(listener, &src);
	struct event ev;

	send_frame(fd, request_key, 0, pattern(), IWARP_DATA + 1);
	ev = EXPECT_REQUEST(listener);
	CHECK_EQ(ev.len, 0);
	id_free(ev.id);
	CHECK_EQ(expect_frame(fd, reply_key, 0).flags & MPA_REJECT, MPA_REJECT);
}

static void bad_reply(int unused)
{
	struct rdma_cm_id *id;
	int fd;

	id = connecting(&fd);
	send_frame(fd, request_key, MPA_ENHANCED, pattern(), DEPTHS_LEN);
	EXPECT(id, CONNECT_ERROR, -EINVAL);
	EXPECT_QUIET(id);
}

static void reset_for_reply(int unused)
{
	struct rdma_cm_id *id;
	int fd;

	id = connecting(&fd);
	close_with_reset(fd);
	EXPECT(id, REJECTED, -ECONNRESET);
	EXPECT_QUIET(id);
}

/* TCP merges the two by itself if they arrive while the socket is locked. */
static void reply_with_fin(int flags)
{
	uint8_t data[DEPTHS_LEN + 100] = { 0, 4, 0, 8 };
	int len = sizeof(data) - DEPTHS_LEN, fd;
	struct rdma_cm_id *id = connecting(&fd);
	struct event ev;

	memcpy(data + DEPTHS_LEN, pattern(), len);
	set_option(fd, IPPROTO_TCP, TCP_CORK, 1);
	send_frame(fd, reply_key, MPA_ENHANCED | flags, data, sizeof(data));
	CHECK_OK(shutdown(fd, SHUT_WR));
	ev = flags ? EXPECT(id, REJECTED, -ECONNRESET) : EXPECT(id, ESTABLISHED, 0);
	CHECK_EQ(ev.len, len);
	CHECK_MEM(ev.data, pattern(), len);
	if (!flags)
		EXPECT(id, DISCONNECTED, 0);
	EXPECT_QUIET(id);
}

static void part_of_reply_with_fin(int len)
{
	struct frame frame = { .flags = MPA_ENHANCED, .revision = 2, .len = htons(100) };
	int fd;
	struct rdma_cm_id *id = connecting(&fd);

	memcpy(frame.key, reply_key, sizeof(frame.key));
	CHECK_EQ(send(fd, &frame, len, MSG_MORE), len);
	CHECK_OK(shutdown(fd, SHUT_WR));
	CHECK_EQ(EXPECT(id, REJECTED, -ECONNRESET).len, 0);
	EXPECT_QUIET(id);
}

static void bare_reject_with_fin(int unused)
{
	int fd;
	struct rdma_cm_id *id = connecting(&fd);

	set_option(fd, IPPROTO_TCP, TCP_CORK, 1);
	send_frame(fd, reply_key, MPA_REJECT, pattern(), 0);
	CHECK_OK(shutdown(fd, SHUT_WR));
	EXPECT(id, REJECTED, -ECONNRESET);
}

/* Which event comes depends on whether siw reads before the reset, so this is repeated. */
static void reset_after_header(int unused)
{
	struct frame frame = { .flags = MPA_ENHANCED, .revision = 2, .len = htons(200) };

	memcpy(frame.key, reply_key, sizeof(frame.key));
	for (int i = 0; i < 10; i++) {
		int fd;
		struct rdma_cm_id *id = connecting(&fd);
		struct event ev;

		CHECK_EQ(send(fd, &frame, HEADER_LEN, 0), HEADER_LEN);
		close_with_reset(fd);
		ev = next_event(HERE, id->channel, PROMPT_MS);
		CHECK(ev.status);
		CHECK_PADDED(ev.data, 0, ev.len);
	}
}

static void reset_before_accept(int unused)
{
	struct rdma_cm_id *id;
	int fd;

	id = request(&fd, 0);
	close_with_reset(fd);
	EXPECT_QUIET(id);
	CHECK_ERRNO(id_accept(id, 0), ECONNRESET);
	CHECK_ERRNO(rdma_reject(id, NULL, 0), EINVAL);
}

/* siw accepts in order, so it has dealt with every earlier client when this returns. */
static void expect_service(struct rdma_cm_id *listener)
{
	union addr src;

	send_frame(connect_peer(listener, &src), request_key, 0, pattern(), 0);
	CHECK_ADDR(rdma_get_peer_addr(EXPECT_REQUEST(listener).id), src);
}

/* The FIN is also the handshake's last ACK, so it comes before siw can accept. */
static void close_at_once(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src, dst = id_local(listener);
	int fd = peer_socket(SOCK_STREAM, 0, &src);

	set_option(fd, IPPROTO_TCP, TCP_QUICKACK, 0);
	CHECK_OK(connect(fd, &dst.sa, addr_len(dst)));
	CHECK_OK(shutdown(fd, SHUT_WR));
	EXPECT_CLOSED(fd);
	EXPECT_QUIET(listener);
	expect_service(listener);
}

/* siw's endpoints are among them. With lockdep they are larger, but kmemleak watches. */
static long small_objects(void)
{
	FILE *file;
	long count;

	/* KASAN's quarantine would count as in use. */
	shell("echo 1 >/sys/kernel/slab/kmalloc-256/shrink");
	file = fopen("/sys/kernel/slab/kmalloc-256/objects", "r");
	CHECK(file);
	CHECK_EQ(fscanf(file, "%ld", &count), 1);
	fclose(file);
	return count;
}

static void silent_clients(int leave)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	long before = small_objects();
	int fds[SILENT_CLIENTS], i;
	union addr src;

	for (i = 0; i < SILENT_CLIENTS; i++)
		fds[i] = connect_peer(listener, &src);
	expect_service(listener);
	for (i = 0; i < SILENT_CLIENTS; i++) {
		if (leave)
			CHECK_OK(shutdown(fds[i], SHUT_WR));
		else
			CHECK(readable(fds[i], SIW_REQUEST_MS + PROMPT_MS));
		EXPECT_CLOSED(fds[i]);
		close(fds[i]);
	}
	EXPECT_QUIET(listener);
	CHECK(small_objects() - before < SILENT_CLIENTS / 2);
}

static void silent_client_and_destroy(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct rdma_cm_id *other = id_listening(RDMA_PS_TCP, env.addr);
	union addr src, others_src;
	int fd = connect_peer(listener, &src), others_fd = connect_peer(other, &others_src);

	expect_service(listener);
	id_free(listener);
	EXPECT_CLOSED(fd);
	send_frame(others_fd, request_key, 0, pattern(), 0);
	CHECK_ADDR(rdma_get_peer_addr(EXPECT_REQUEST(other).id), others_src);
}

/* A byte in each segment, sent before siw's thread can run. */
static void send_key_in_pieces(int fd, const char *key)
{
	struct sched_param first = { .sched_priority = 1 }, normal = {};

	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	CHECK_OK(sched_setscheduler(0, SCHED_FIFO, &first));
	while (*key)
		CHECK_EQ(send(fd, key++, 1, 0), 1);
	CHECK_OK(sched_setscheduler(0, SCHED_OTHER, &normal));
}

static void header_in_pieces(int unused)
{
	static const uint8_t rest[] = { 0, 1, 0, 0 };
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src;
	int fd = connect_peer(listener, &src);

	expect_service(listener);
	send_key_in_pieces(fd, request_key);
	expect_service(listener);
	CHECK_EQ(send(fd, rest, sizeof(rest), 0), sizeof(rest));
	CHECK_ADDR(rdma_get_peer_addr(EXPECT_REQUEST(listener).id), src);

	connecting(&fd);
	send_key_in_pieces(fd, reply_key);
	expect_service(listener);
}

static void listener_aborted(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	union addr src, dst = id_local(listener);

	shell("ss --kill --tcp --listening sport = %d >/dev/null", addr_port(dst));
	CHECK_ERRNO(connect(peer_socket(SOCK_STREAM, 0, &src), &dst.sa, addr_len(dst)),
		    ECONNREFUSED);
	EXPECT_QUIET(listener);
	id_free(listener);
}

static void reset_when_established(int unused)
{
	struct rdma_cm_id *id;
	int fd;

	id = request(&fd, 0);
	CHECK_OK(id_accept(id, 0));
	EXPECT(id, ESTABLISHED, 0);
	close_with_reset(fd);
	EXPECT(id, DISCONNECTED, 0);
	CHECK_OK(rdma_disconnect(id));
	EXPECT_QUIET(id);
}

static void unknown_qp(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, id_local(listener));

	CHECK_ERRNO(id_connect(id, 0), EINVAL);
	id_add_qp(id);
	CHECK_OK(id_connect(id, 0));
	CHECK_ERRNO(id_accept(EXPECT_REQUEST(listener).id, 0), EINVAL);
	EXPECT(id, REJECTED, -ECONNRESET);
}

static const struct test_case cases[] = {
	CASE(IWARP, "255 bytes in a request and its accept", longest_accept),
	CASE(IWARP, "255 bytes in a reject", longest_reject),
	CASE(IWARP, "read depths in a request; 252 bytes in its reply", longest_reply),
	CASE(IWARP | BY_NAME, "an oversized reply", oversized_reply),
	CASE(IWARP, "256 bytes in a request", one_byte_more),
	CASE(IWARP, "a malformed reply is a CONNECT_ERROR", bad_reply),
	CASE(IWARP, "a reset in place of the reply", reset_for_reply),
	CASE(IWARP | BY_NAME, "a FIN in the segment of a reject", reply_with_fin, MPA_REJECT),
	CASE(IWARP | BY_NAME, "a FIN in the segment of an accept", reply_with_fin, 0),
	CASE(IWARP | BY_NAME, "a FIN in the segment of half a header", part_of_reply_with_fin, 10),
	CASE(IWARP | BY_NAME, "a FIN in the segment of half the data", part_of_reply_with_fin, 70),
	CASE(IWARP | BY_NAME, "a FIN in the segment of a bare reject", bare_reject_with_fin),
	CASE(IWARP | BY_NAME, "a reset after a header shows no kernel memory", reset_after_header),
	CASE(IWARP, "a reset before the accept", reset_before_accept),
	CASE(IWARP | BY_NAME, "a client that closes at once", close_at_once),
	CASE(IWARP | BY_NAME, "a listener whose socket is aborted", listener_aborted),
	CASE(IWARP | BY_NAME, "clients that send nothing and leave", silent_clients, true),
	CASE(IWARP | BY_NAME, "clients that send nothing and stay", silent_clients, false),
	CASE(IWARP | BY_NAME, "a silent client goes with its listener", silent_client_and_destroy),
	CASE(IWARP | BY_NAME, "a header in pieces holds up nobody", header_in_pieces),
	CASE(IWARP, "a reset when established", reset_when_established),
	CASE(IWARP, "connect and accept with an unknown QP number", unknown_qp),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
