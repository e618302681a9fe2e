// SPDX-License-Identifier: GPL-2.0
/*
 * The bugs of plain siw that our siw fixes, against a peer that is scripted on a TCP socket.
 *
 * There is one CPU, and a packet is delivered within the call that sends it. So a thread of
 * SCHED_FIFO keeps siw's worker from running, and one of SCHED_IDLE stops for whoever it wakes.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "mpa_stream.h"
#include "suite.h"

#define LOOKUP_DELAY	"/sys/module/slow_qp_lookup/parameters/delay_ms"
/* rdma_ucm never passes a smaller backlog to a driver. */
#define BACKLOG		128
#define READ_DEPTH	2
#define READ_LEN	8
/* The framed PDUs of a Read Request, and of a Send without its data. */
#define READ_REQUEST_LEN 52
#define SEND_OVERHEAD	24
/* The most that siw copies through the caller's mapping is 32 bytes. */
#define SHORT_LEN	16
#define LONG_LEN	200
#define PAGE		4096

enum call { CONNECT, ACCEPT, HAND_OFF };
enum ending { PEER_CLOSES, DISCONNECT, TO_SQE };

/* An id that a scripted client has asked for a connection, and that client's socket. */
struct served {
	struct rdma_cm_id *id;
	int fd;
};

static void run_as(int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO };

	CHECK_EQ(pthread_setschedparam(pthread_self(), policy, &param), 0);
}

static pthread_t thread_start(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	CHECK_EQ(pthread_create(&thread, NULL, run, arg), 0);
	return thread;
}

static int client_socket(void)
{
	union addr src;
	int fd = peer_socket(SOCK_STREAM, 0, &src);

	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	return fd;
}

static void connect_client(int fd, union addr dst)
{
	CHECK_OK(connect(fd, &dst.sa, addr_len(dst)));
}

static struct served requested_with(struct bytes request)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct served s = { .fd = client_socket() };
	struct ibv_comp_channel *channel;

	connect_client(s.fd, id_local(listener));
	put_bytes(s.fd, request);
	s.id = EXPECT_REQUEST(listener).id;
	id_free(listener);
	channel = ibv_create_comp_channel(s.id->verbs);
	CHECK(channel);
	id_add_qp_on(s.id, ibv_create_cq(s.id->verbs, 8, NULL, channel, 0));
	return s;
}

static struct served requested(void)
{
	return requested_with(FRAME(REQUEST, REVISION_1));
}

static struct served established(void)
{
	struct rdma_conn_param param = conn_param(0);
	struct served s = requested();

	param.initiator_depth = READ_DEPTH;
	CHECK_OK(rdma_accept(s.id, &param));
	EXPECT(s.id, ESTABLISHED, 0);
	EXPECT_BYTES(s.fd, FRAME(REPLY, REVISION_1));
	return s;
}

/* librdmacm then neither modifies nor destroys it. */
static struct ibv_qp *detach_qp(struct rdma_cm_id *id)
{
	struct ibv_qp *qp = id->qp;

	id->qp = NULL;
	return qp;
}

static int call_with(enum call call, struct rdma_cm_id *id, uint32_t qpn)
{
	struct rdma_conn_param param = conn_param(0);

	param.qp_num = qpn;
	return call == ACCEPT ? rdma_accept(id, &param) : rdma_connect(id, &param);
}

static struct ibv_sge new_buffer(struct ibv_qp *qp, size_t len)
{
	void *buf = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;

	CHECK(buf != MAP_FAILED);
	memcpy(buf, pattern(), len < LONG_LEN ? len : LONG_LEN);
	mr = ibv_reg_mr(qp->pd, buf, len, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	CHECK(mr);
	return (struct ibv_sge){ .addr = (uintptr_t)buf, .length = len, .lkey = mr->lkey };
}

static int post(struct ibv_qp *qp, enum ibv_wr_opcode opcode, struct ibv_sge sge, int wr_id)
{
	struct ibv_send_wr wr = { .wr_id = wr_id, .sg_list = &sge, .num_sge = 1, .opcode = opcode };
	struct ibv_send_wr *bad;

	return ibv_post_send(qp, &wr, &bad);
}

static void expect_completion(struct ibv_qp *qp, int wr_id, enum ibv_wc_status status)
{
	long long deadline = now_ms() + PROMPT_MS;
	struct ibv_wc wc;

	while (ibv_poll_cq(qp->send_cq, 1, &wc) != 1) {
		if (now_ms() > deadline)
			fail(HERE, "work request %d does not complete", wr_id);
		sleep_ms(1);
	}
	CHECK_EQ(wc.wr_id, wr_id);
	CHECK_EQ(wc.status, status);
}

static void expect_no_completion(struct ibv_qp *qp)
{
	struct ibv_wc wc;

	sleep_ms(QUIET_MS);
	CHECK_EQ(ibv_poll_cq(qp->send_cq, 1, &wc), 0);
}

static void skip_bytes(int fd, size_t len)
{
	char buf[len];

	CHECK(readable(fd, PROMPT_MS));
	CHECK_EQ(recv(fd, buf, len, MSG_WAITALL), len);
}

static void *destroy_after_lookup(void *qp)
{
	while (read_number(LOOKUP_DELAY))
		sleep_ms(1);
	CHECK_EQ(ibv_destroy_qp(qp), 0);
	return NULL;
}

static void qp_destroyed(int call)
{
	struct stream stream = {};
	struct rdma_cm_id *id;
	pthread_t destroyer;
	struct ibv_qp *qp;
	uint32_t qpn;

	if (call == ACCEPT) {
		id = requested().id;
	} else if (call == CONNECT) {
		id = id_resolved(RDMA_PS_TCP, id_local(id_listening(RDMA_PS_TCP, env.addr)));
	} else {
		stream = stream_new(INITIATOR);
		CHECK_OK(hand_off(&stream, INITIATOR, RDMA_HANDOFF_REVISION_1));
		id = stream.id;
	}
	if (!id->qp)
		id_add_qp(id);
	qp = detach_qp(id);
	qpn = qp->qp_num;

	write_file(LOOKUP_DELAY, "%d", 2 * QUIET_MS);
	destroyer = thread_start(destroy_after_lookup, qp);
	if (call == HAND_OFF) {
		CHECK_OK(call_with(call, id, qpn));
		EXPECT_BYTES(stream.theirs, FRAME(REQUEST, REVISION_1));
		put_bytes(stream.theirs, FRAME(REPLY, REVISION_1));
		EXPECT(id, CONNECT_ERROR, -EINVAL);
	} else {
		CHECK_ERRNO(call_with(call, id, qpn), EINVAL);
	}
	pthread_join(destroyer, NULL);
}

static void qp_of_another_connection(int unused)
{
	struct pair pair = pair_established(env.addr);
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, id_local(pair.listener));

	CHECK_ERRNO(call_with(CONNECT, id, pair.client->qp->qp_num), EINVAL);
	pair_transfer(&pair);
}

static void qp_of_pending_connect(int unused)
{
	struct pair pair = pair_requested(id_listening(RDMA_PS_TCP, env.addr), env.addr);
	struct served s = requested();

	detach_qp(s.id);
	CHECK_ERRNO(call_with(ACCEPT, s.id, pair.client->qp->qp_num), EINVAL);
	pair_accept(&pair);
	pair_transfer(&pair);
}

static void send_after_failed_accept(int unused)
{
	struct served s = requested();
	struct ibv_qp *qp = detach_qp(s.id);
	struct ibv_sge sge = new_buffer(qp, LONG_LEN);

	run_as(SCHED_FIFO);
	close_with_reset(s.fd);
	CHECK_ERRNO(call_with(ACCEPT, s.id, qp->qp_num), ECONNRESET);
	run_as(SCHED_OTHER);
	sleep_ms(QUIET_MS);
	CHECK(post(qp, IBV_WR_SEND, sge, 1));
}

/*
 * The last reference to the QP is often the worker's. Dropping it then wakes this thread,
 * which makes room in the socket before the worker has let go of that.
 */
static void room_while_closing(int unused)
{
	static char sink[1 << 16];

	for (int round = 0; round < 8; round++) {
		struct served s = established();
		struct ibv_qp *qp = detach_qp(s.id);
		struct ibv_cq *cq = qp->send_cq;
		struct ibv_sge sge = new_buffer(qp, 1 << 20);
		ssize_t len;

		CHECK_EQ(ibv_req_notify_cq(cq, 0), 0);
		CHECK_EQ(post(qp, IBV_WR_RDMA_WRITE, sge, 1), 0);
		expect_no_completion(qp);

		run_as(SCHED_FIFO);
		CHECK_OK(shutdown(s.fd, SHUT_WR));
		CHECK(readable(cq->channel->fd, PROMPT_MS));
		CHECK_EQ(ibv_destroy_qp(qp), 0);
		do {
			len = recv(s.fd, sink, sizeof(sink), 0);
		} while (len > 0);
		run_as(SCHED_OTHER);
		CHECK_OK(len);
		EXPECT(s.id, DISCONNECTED, 0);
		id_free(s.id);
	}
}

static void one_more_than_backlog(int backlog)
{
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, env.addr);
	int fds[backlog + 1];

	CHECK_OK(rdma_listen(listener, backlog));
	for (int i = 0; i <= backlog; i++)
		fds[i] = client_socket();
	sleep_ms(QUIET_MS);

	run_as(SCHED_FIFO);
	for (int i = 0; i <= backlog; i++)
		connect_client(fds[i], id_local(listener));
	run_as(SCHED_OTHER);
	for (int i = 0; i <= backlog; i++)
		put_bytes(fds[i], FRAME(REQUEST, REVISION_1));
	for (int i = 0; i <= backlog; i++)
		EXPECT(listener, CONNECT_REQUEST, 0);
}

static void request_out_of_order(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct bytes request = FRAME(REQUEST, REVISION_1);
	size_t half = request.len / 2;
	int fd = client_socket();

	shell("nft add table inet siw");
	shell("nft 'add chain inet siw in { type filter hook input priority 0; }'");
	/* The first byte after a header with timestamps. */
	shell("nft add rule inet siw in tcp dport %d @th,256,8 %d drop",
	      addr_port(id_local(listener)), request.data[0]);
	run_as(SCHED_FIFO);
	connect_client(fd, id_local(listener));
	CHECK_EQ(send(fd, request.data, half, 0), half);
	CHECK_EQ(send(fd, request.data + half, half, 0), half);
	run_as(SCHED_OTHER);
	EXPECT_QUIET(listener);
	shell("nft delete table inet siw");
	EXPECT_REQUEST(listener);
}

/* A kernel without userfaultfd shows another page there instead. */
static void make_absent(uintptr_t page)
{
	struct uffdio_register range = { { page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	int fd = syscall(SYS_userfaultfd, O_CLOEXEC);

	CHECK(mmap((void *)page, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
	      MAP_FAILED);
	if (fd < 0)
		return;
	CHECK_OK(ioctl(fd, UFFDIO_API, &api));
	CHECK_OK(ioctl(fd, UFFDIO_REGISTER, &range));
}

static void *send_from_absent_page(void *qp)
{
	struct ibv_sge sge = new_buffer(qp, SHORT_LEN);

	make_absent(sge.addr);
	CHECK_EQ(post(qp, IBV_WR_SEND, sge, 1), 0);
	return NULL;
}

static void absent_page(int unused)
{
	struct served s = established();

	thread_start(send_from_absent_page, s.id->qp);
	readable(s.fd, PROMPT_MS);
	CHECK_OK(shutdown(s.fd, SHUT_WR));
	EXPECT(s.id, DISCONNECTED, 0);
	id_free(pair_established(env.addr).listener);
	EXPECT_BYTES(s.fd, send_bytes(SHORT_LEN, false));
}

static void end_connection(struct served s, enum ending ending)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQE };

	if (ending == DISCONNECT)
		CHECK_OK(rdma_disconnect(s.id));
	else if (ending == TO_SQE)
		CHECK_EQ(ibv_modify_qp(s.id->qp, &attr, IBV_QP_STATE), 0);
}

/* After a FIN siw sends nothing, but takes work requests until its worker has run. */
static void read_never_sent(int ending)
{
	struct served s = established();
	struct ibv_sge sge = new_buffer(s.id->qp, READ_LEN);

	run_as(SCHED_FIFO);
	CHECK_OK(shutdown(s.fd, SHUT_WR));
	CHECK_EQ(post(s.id->qp, IBV_WR_RDMA_READ, sge, 1), 0);
	end_connection(s, ending);
	run_as(SCHED_OTHER);
	expect_completion(s.id->qp, 1, IBV_WC_WR_FLUSH_ERR);
	expect_no_completion(s.id->qp);
}

/* Posts as many Reads as may be outstanding, and one more that has to wait. */
static struct served reading(void)
{
	struct served s = established();
	struct ibv_sge sge = new_buffer(s.id->qp, READ_LEN);

	for (int i = 0; i <= READ_DEPTH; i++)
		CHECK_EQ(post(s.id->qp, IBV_WR_RDMA_READ, sge, i), 0);
	skip_bytes(s.fd, READ_DEPTH * READ_REQUEST_LEN);
	return s;
}

static void expect_flushed_from(struct ibv_qp *qp, int first)
{
	for (int i = first; i <= READ_DEPTH; i++)
		expect_completion(qp, i, IBV_WC_WR_FLUSH_ERR);
	expect_no_completion(qp);
}

static void reads_unanswered(int ending)
{
	struct served s = reading();

	end_connection(s, ending);
	expect_flushed_from(s.id->qp, 0);
}

static void faulty_read_response(int unused)
{
	static const uint8_t to_stag_0[14 + READ_LEN] = { 0xc1, 0x42 };
	struct served s = reading();

	put_bytes(s.fd, fpdu_bytes(to_stag_0, sizeof(to_stag_0), false));
	expect_completion(s.id->qp, 0, IBV_WC_GENERAL_ERR);
	expect_flushed_from(s.id->qp, 1);
}

static void *send_and_close(void *arg)
{
	struct served *s = arg;

	run_as(SCHED_FIFO);
	EXPECT_BYTES(s->fd, FRAME(REPLY, REVISION_1));
	put_bytes(s->fd, send_bytes(LONG_LEN, false));
	CHECK_OK(shutdown(s->fd, SHUT_WR));
	return NULL;
}

static void first_send_and_close(int unused)
{
	struct served s = requested();

	post_receive(s.id);
	thread_start(send_and_close, &s);
	run_as(SCHED_IDLE);
	sleep_ms(QUIET_MS);
	CHECK_OK(id_accept(s.id, 0));
	EXPECT(s.id, ESTABLISHED, 0);
	expect_received(s.id, LONG_LEN);
	EXPECT(s.id, DISCONNECTED, 0);
}

static void *receive_and_close(void *arg)
{
	struct served *s = arg;

	run_as(SCHED_FIFO);
	skip_bytes(s->fd, SEND_OVERHEAD + LONG_LEN);
	CHECK_OK(shutdown(s->fd, SHUT_WR));
	return NULL;
}

static void close_within_send(int unused)
{
	struct served s = established();
	struct ibv_sge sge = new_buffer(s.id->qp, LONG_LEN);

	thread_start(receive_and_close, &s);
	run_as(SCHED_IDLE);
	sleep_ms(QUIET_MS);
	CHECK_EQ(post(s.id->qp, IBV_WR_SEND, sge, 1), 0);
	expect_completion(s.id->qp, 1, IBV_WC_SUCCESS);
	EXPECT(s.id, DISCONNECTED, 0);
	expect_no_completion(s.id->qp);
	CHECK(!readable(s.id->verbs->async_fd, 0));
}

static void bad_send_after_good(int unused)
{
	struct served s = established();
	struct ibv_sge sge = new_buffer(s.id->qp, LONG_LEN);

	CHECK_EQ(post(s.id->qp, IBV_WR_SEND, sge, 1), 0);
	sge.length++;
	CHECK_EQ(post(s.id->qp, IBV_WR_SEND, sge, 2), 0);
	expect_completion(s.id->qp, 1, IBV_WC_SUCCESS);
	expect_completion(s.id->qp, 2, IBV_WC_LOC_QP_OP_ERR);
	EXPECT(s.id, DISCONNECTED, 0);
}

static void peer_to_peer(int unused)
{
	static const uint8_t write_rtr[14] = { 0xc1, 0x40, [5] = 1 };
	struct served s = requested_with(FRAME(REQUEST, ENHANCED, PEER_TO_PEER | 1, RTR_WRITE | 1));

	post_receive(s.id);
	CHECK_OK(id_accept(s.id, 0));
	EXPECT_BYTES(s.fd, FRAME(REPLY, ENHANCED, PEER_TO_PEER | 1, RTR_WRITE | 1));
	EXPECT_QUIET(s.id);
	put_bytes(s.fd, fpdu_bytes(write_rtr, sizeof(write_rtr), false));
	EXPECT(s.id, ESTABLISHED, 0);
	put_bytes(s.fd, send_bytes(LONG_LEN, false));
	expect_received(s.id, LONG_LEN);
}

static void long_private_data(int len)
{
	union addr addr;
	int listener = peer_socket(SOCK_STREAM, 0, &addr);
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

	CHECK_OK(listen(listener, 1));
	id_add_qp(id);
	CHECK_OK(id_connect(id, len));
	EXPECT_BYTES(accept(listener, NULL, NULL), FRAME(REQUEST, ENHANCED, 1, 1, len));
}

static void private_data_between_two(int len)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);
	struct rdma_cm_id *client = id_resolved(RDMA_PS_TCP, id_local(listener));
	struct event ev;

	id_add_qp(client);
	CHECK_OK(id_connect(client, len));
	ev = EXPECT_REQUEST(listener);
	CHECK_EQ(ev.len, len);
	CHECK_MEM(ev.data, pattern(), len);
	id_add_qp(ev.id);
	CHECK_OK(id_accept(ev.id, len));
	ev = EXPECT(client, ESTABLISHED, 0);
	CHECK_EQ(ev.len, len);
	CHECK_MEM(ev.data, pattern(), len);
}

static const struct test_case cases[] = {
	CASE(IWARP, "one more client at once than the backlog", one_more_than_backlog, BACKLOG),
	CASE(IWARP, "a Request whose second segment comes first", request_out_of_order),
	CASE(IWARP, "an unsent Read completes once: the peer closes", read_never_sent, PEER_CLOSES),
	CASE(IWARP, "an unsent Read completes once: a disconnect", read_never_sent, DISCONNECT),
	CASE(IWARP, "an unsent Read completes once: SQE", read_never_sent, TO_SQE),
	CASE(IWARP, "unanswered Reads are flushed: a disconnect", reads_unanswered, DISCONNECT),
	CASE(IWARP, "unanswered Reads are flushed: SQE", reads_unanswered, TO_SQE),
	CASE(IWARP, "Reads behind a faulty Read Response are flushed", faulty_read_response),
	CASE(IWARP, "a first Send and a FIN within the accept", first_send_and_close),
	CASE(IWARP, "a send succeeds though the peer closes within the call", close_within_send),
	CASE(IWARP, "a bad send fails though the one before has gone out", bad_send_after_good),
	CASE(IWARP, "a client in peer-to-peer mode", peer_to_peer),
	CASE(IWARP, "255 bytes in a Request of revision 2", long_private_data, 255),
	CASE(IWARP, "252 bytes each way between two ends on siw", private_data_between_two, 252),
	CASE(IWARP, "a send from memory that never pages in holds up nobody", absent_page),
	CASE(IWARP, "a connect with the QP of another connection", qp_of_another_connection),
	CASE(IWARP, "an accept with the QP of a pending connect", qp_of_pending_connect),
	CASE(IWARP, "a send after an accept that met a reset", send_after_failed_accept),
	CASE(IWARP, "a full socket gets room just after a FIN", room_while_closing),
	CASE(IWARP, "a QP is destroyed during its connect", qp_destroyed, CONNECT),
	CASE(IWARP, "a QP is destroyed during its accept", qp_destroyed, ACCEPT),
	CASE(IWARP, "a QP is destroyed during its handoff", qp_destroyed, HAND_OFF),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
