// SPDX-License-Identifier: GPL-2.0
/* What a handoff does to the socket: when it is refused, afterwards, and in a race. */
#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "failure_trace.h"
#include "mpa_stream.h"
#include "suite.h"

/* No other descriptor gets this number once it is free. */
#define HIGH_FD		900
#define RACE_ROUNDS	60
#define MAX_WAITING	1024

#define EXPECT_REFUSED(s, role, event, reason, error) \
	expect_refused(HERE, s, role, #event, #reason, error)

static void expect_streaming(struct stream *s)
{
	put_bytes(s->ours, TEXT("still"));
	EXPECT_BYTES(s->theirs, TEXT("still"));
	put_bytes(s->theirs, TEXT("here"));
	EXPECT_BYTES(s->ours, TEXT("here"));
	set_option(s->ours, SOL_SOCKET, SO_KEEPALIVE, 1);
}

static void expect_refused(const char *where, struct stream *s, int role, const char *event,
			   const char *reason, int error)
{
	read_trace();
	check_errno(where, "hand_off()", hand_off(s, role, 0), error);
	expect_reason(where, event, reason, -error);
}

/* Takes a Responder that has its socket through the MPA exchange, up to a Send. */
static void finish(struct stream *s)
{
	struct rdma_cm_id *id = stream_requested(s, FRAME(REQUEST, REVISION_1));

	post_receive(id);
	CHECK_OK(id_accept(id, 0));
	EXPECT_BYTES(s->theirs, FRAME(REPLY, REVISION_1));
	EXPECT(id, ESTABLISHED, 0);
	put_bytes(s->theirs, send_bytes(8, false));
	expect_received(id, 8);
	post_send(id, 4);
	EXPECT_BYTES(s->theirs, send_bytes(4, false));
	id_free(id);
	EXPECT_CLOSED(s->theirs);
}

static void expect_usable(struct stream *s)
{
	expect_streaming(s);
	CHECK_OK(hand_off(s, RESPONDER, 0));
	finish(s);
}

static void not_tcp(int unused)
{
	struct stream s = stream_new(RESPONDER);
	int others[] = {
		socket(AF_INET, SOCK_DGRAM, 0), socket(AF_UNIX, SOCK_STREAM, 0),
		socket(AF_INET, SOCK_RAW, IPPROTO_TCP), socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP),
	};

	start_trace();
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		s.ours = others[i];
		EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_TCP, EPROTOTYPE);
		CHECK_OK(close(s.ours));
	}
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_TCP, EBADF);
	s.ours = s.id->channel->fd;
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_TCP, ENOTSOCK);
}

static void not_established(int unused)
{
	struct stream s = stream_new(RESPONDER);

	start_trace();
	CHECK_OK(shutdown(s.theirs, SHUT_WR));
	CHECK(readable(s.ours, PROMPT_MS));
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_ESTABLISHED, ENOTCONN);
	put_bytes(s.ours, TEXT("goodbye"));
	EXPECT_BYTES(s.theirs, TEXT("goodbye"));

	s = stream_new(RESPONDER);
	CHECK_OK(shutdown(s.ours, SHUT_RD));
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_ESTABLISHED, ENOTCONN);
	s.ours = socket(AF_INET, SOCK_STREAM, 0);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_ESTABLISHED, ENOTCONN);
	CHECK_OK(listen(s.ours, 1));
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_NOT_ESTABLISHED, ENOTCONN);
}

static atomic_int reader_tid;

static void *read_byte(void *fd)
{
	char byte;

	reader_tid = gettid();
	CHECK_EQ(recv(*(int *)fd, &byte, 1, 0), 1);
	return NULL;
}

static bool is_in_recv(int tid)
{
	char path[64], text[16] = {};
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", tid);
	fd = open(path, O_RDONLY);
	CHECK_OK(read(fd, text, sizeof(text) - 1));
	close(fd);
	return atoi(text) == SYS_recvfrom;
}

static void wait_to_be_told(int fd, int unused)
{
	ipc_recv(fd);
}

static void other_holders(int unused)
{
	struct stream s = stream_new(RESPONDER);
	int copy = dup(s.ours);
	struct child child;
	pthread_t reader;

	start_trace();
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_SHARED, EBUSY);
	close(copy);

	child = child_start(wait_to_be_told, 0);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_SHARED, EBUSY);
	ipc_send(child.fd, 0);
	child_finish(child);

	CHECK_EQ(pthread_create(&reader, NULL, read_byte, &s.ours), 0);
	while (!reader_tid || !is_in_recv(reader_tid))
		sleep_ms(1);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_SHARED, EBUSY);
	put_bytes(s.theirs, TEXT("x"));
	CHECK_EQ(pthread_join(reader, NULL), 0);
	expect_usable(&s);
}

static void attach_filter(int fd, uint32_t bytes_to_keep)
{
	struct sock_filter code = BPF_STMT(BPF_RET | BPF_K, bytes_to_keep);
	struct sock_fprog program = { 1, &code };

	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program)));
}

static void layered(int unused)
{
	struct stream s = stream_new(RESPONDER);

	start_trace();
	set_option(s.ours, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_ON);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_LAYERED, EBUSY);
	set_option(s.ours, IPPROTO_TCP, TCP_REPAIR, TCP_REPAIR_OFF);
	CHECK_OK(setsockopt(s.ours, IPPROTO_TCP, TCP_ULP, "tls", sizeof("tls")));
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_LAYERED, EBUSY);
	expect_streaming(&s);

	s = stream_new(RESPONDER);
	attach_filter(s.ours, UINT32_MAX);
	set_option(s.ours, SOL_SOCKET, SO_LOCK_FILTER, 1);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_LAYERED, EBUSY);
	expect_streaming(&s);
}

static void unread_bytes(int unused)
{
	struct stream s = stream_new(INITIATOR);

	start_trace();
	put_bytes(s.theirs, TEXT("one more thing"));
	CHECK(readable(s.ours, PROMPT_MS));
	EXPECT_REFUSED(&s, INITIATOR, iwcm_failure, SOCKET_UNREAD_BYTES, ENOTEMPTY);
	EXPECT_BYTES(s.ours, TEXT("one more thing"));
	CHECK_OK(hand_off(&s, INITIATOR, 0));
}

static void wrong_id(int unused)
{
	struct stream s = stream_new(RESPONDER), other = stream_new(INITIATOR);
	struct rdma_cm_id *right = s.id;

	start_trace();
	EXPECT_REFUSED(&s, INITIATOR, cm_failure, WRONG_STATE, EINVAL);
	s.id = id_bound(RDMA_PS_TCP, env.spare_addr);
	EXPECT_REFUSED(&s, RESPONDER, cm_failure, NEEDS_IWARP, EOPNOTSUPP);
	s.id = id_bound(RDMA_PS_TCP, addr_parse("0.0.0.0", 0));
	EXPECT_REFUSED(&s, RESPONDER, cm_failure, NO_DEVICE_YET, EINVAL);
	s.id = id_bound(RDMA_PS_TCP, env.addr2);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, SOCKET_OTHER_ADDRESS, EADDRNOTAVAIL);
	CHECK_OK(rdma_listen(s.id, 0));
	s.id = id_listening(RDMA_PS_TCP, env.addr);
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, WRONG_STATE, EINVAL);
	s.id = other.id;
	EXPECT_REFUSED(&s, INITIATOR, iwcm_failure, SOCKET_OTHER_ADDRESS, EADDRNOTAVAIL);
	s.id = right;
	expect_usable(&s);
}

static void bad_values(int unused)
{
	static const char message[RDMA_HANDOFF_MAX_MESSAGE + 1];
	struct stream s = stream_new(RESPONDER), other = stream_new(INITIATOR);
	struct rdma_handoff_option good = { s.ours, RESPONDER }, bad[] = {
		{ s.ours, 0 }, { s.ours, 3 }, { s.ours, RESPONDER, 8 },
		{ s.ours, RESPONDER, RDMA_HANDOFF_PEER_TO_PEER },
		{ s.ours, RESPONDER, 0, RDMA_HANDOFF_MAX_TIMEOUT_MS + 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		CHECK_ERRNO(hand_off_with(s.id, bad[i], "", 0), EINVAL);
	CHECK_ERRNO(hand_off_with(s.id, good, message, sizeof(message)), EINVAL);
	CHECK_ERRNO(rdma_set_option(s.id, RDMA_OPTION_CM, RDMA_OPTION_CM_HANDOFF, &good,
				    sizeof(good) - 1), EINVAL);
	CHECK_ERRNO(hand_off(&other, INITIATOR,
			     RDMA_HANDOFF_PEER_TO_PEER | RDMA_HANDOFF_REVISION_1), EINVAL);
	expect_usable(&s);
}

static void without_ops(int unused)
{
	start_trace();
	for (int role = INITIATOR; role <= RESPONDER; role++) {
		struct stream s = stream_new(role);

		EXPECT_REFUSED(&s, role, iwcm_failure, DRIVER_NO_HANDOFF, EOPNOTSUPP);
		expect_streaming(&s);
	}
}

static void connect_again(int unused)
{
	struct stream s = stream_without_id(AF_INET, env.addr);

	s.id = id_resolved(RDMA_PS_TCP, s.peer_addr);
	CHECK_OK(hand_off(&s, INITIATOR, 0));
	CHECK_ERRNO(id_connect(s.id, 0), EINVAL);
	id_add_qp(s.id);
	CHECK_OK(id_connect(s.id, 0));
	EXPECT_BYTES(s.theirs, FRAME(REQUEST, ENHANCED, 1, 1));
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED, 1, 1));
	EXPECT(s.id, ESTABLISHED, 0);
	shell("rdma resource show cm_id | grep -q 'src-addr [0-9.]*:%d dst-addr [0-9.]*:%d '",
	      addr_port(s.own_addr), addr_port(s.peer_addr));
}

static void harmful_options(int unused)
{
	struct stream s = stream_without_id(AF_INET6, env.addr);
	struct linger linger = { .l_onoff = 1 };
	char byte;

	s.id = id_bound(RDMA_PS_TCP, env.addr);
	set_option(s.ours, IPPROTO_TCP, TCP_CORK, 1);
	set_option(s.ours, SOL_SOCKET, SO_RCVLOWAT, 10000);
	attach_filter(s.ours, 0);
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	finish(&s);

	s = stream_new(RESPONDER);
	CHECK_OK(setsockopt(s.ours, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	id_free(s.id);
	CHECK_EQ(recv(s.theirs, &byte, 1, 0), 0);
}

/* Reads bytes of @value up to the first other one, and returns how many. */
static long count_run(int fd, char value)
{
	char bytes[4096];
	ssize_t len, same;

	for (long total = 0; ; total += same) {
		CHECK(readable(fd, PROMPT_MS));
		len = recv(fd, bytes, sizeof(bytes), MSG_PEEK);
		CHECK(len > 0);
		for (same = 0; same < len && bytes[same] == value; )
			same++;
		if (!same)
			return total;
		CHECK_EQ(recv(fd, bytes, same, 0), same);
	}
}

static void full_send_buffer(int unused)
{
	char bytes[RDMA_HANDOFF_MAX_MESSAGE];
	struct stream s = stream_new(INITIATOR);
	long total = 0;
	ssize_t len;

	set_option(s.ours, SOL_SOCKET, SO_SNDBUF, 8192);
	memset(bytes, 's', sizeof(bytes));
	do {
		while ((len = send(s.ours, bytes, sizeof(bytes), MSG_DONTWAIT)) > 0)
			total += len;
	} while (poll(&(struct pollfd){ s.ours, POLLOUT }, 1, QUIET_MS));
	memset(bytes, 'l', sizeof(bytes));
	CHECK_OK(hand_off_with(s.id, (struct rdma_handoff_option){ s.ours, INITIATOR }, bytes,
			       sizeof(bytes)));
	CHECK_OK(id_connect(s.id, 0));
	CHECK_EQ(count_run(s.theirs, 's'), total);
	CHECK_EQ(count_run(s.theirs, 'l'), sizeof(bytes));
	EXPECT_BYTES(s.theirs, FRAME(REQUEST, ENHANCED, 1, 1));
	put_bytes(s.theirs, FRAME(REPLY, ENHANCED, 1, 1));
	EXPECT(s.id, ESTABLISHED, 0);
}

static int pipe_fds[2], file_fd;

static void open_helpers(void)
{
	CHECK_OK(pipe(pipe_fds));
	file_fd = memfd_create("bytes", 0);
	CHECK_EQ(write(file_fd, "s", 1), 1);
}

/* Whether @fd is closed, or is a copy that was made at the last moment. */
static void expect_unreachable(int fd)
{
	struct pollfd poll_fd = { fd, POLLIN | POLLOUT };
	union addr addr = env.addr;
	socklen_t len = sizeof(int);
	int value = 0;

	CHECK_ERRNO(send(fd, "x", 1, 0), EBADF);
	CHECK_ERRNO(write(fd, "x", 1), EBADF);
	CHECK_ERRNO(sendfile(fd, file_fd, &(off_t){ 0 }, 1), EBADF);
	CHECK_ERRNO(recv(fd, &value, 1, 0), EBADF);
	CHECK_ERRNO(read(fd, &value, 1), EBADF);
	CHECK_ERRNO(splice(fd, NULL, pipe_fds[1], NULL, 1, 0), EBADF);
	CHECK_ERRNO(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &value, len), EBADF);
	CHECK_ERRNO(setsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &value, len), EBADF);
	CHECK_ERRNO(getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &value, &len), EBADF);
	CHECK_ERRNO(ioctl(fd, FIONREAD, &value), EBADF);
	CHECK_ERRNO(shutdown(fd, SHUT_RDWR), EBADF);
	CHECK_ERRNO(bind(fd, &addr.sa, addr_len(addr)), EBADF);
	CHECK_ERRNO(connect(fd, &(struct sockaddr){ AF_UNSPEC }, sizeof(struct sockaddr)), EBADF);
	CHECK_ERRNO(listen(fd, 1), EBADF);
	CHECK_ERRNO(getsockname(fd, &addr.sa, &len), EBADF);
	CHECK_ERRNO(getpeername(fd, &addr.sa, &len), EBADF);
	CHECK(accept(fd, NULL, NULL) < 0);
	CHECK(mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED);
	CHECK_EQ(poll(&poll_fd, 1, 0), 1);
	CHECK_EQ(poll_fd.revents, fcntl(fd, F_GETFD) < 0 ? POLLNVAL : POLLERR | POLLHUP);
}

static void move_high(struct stream *s)
{
	CHECK_OK(dup2(s->ours, HIGH_FD));
	close(s->ours);
	s->ours = HIGH_FD;
}

static void afterwards(int unused)
{
	struct epoll_event event = { EPOLLIN | EPOLLOUT };
	struct stream s = stream_new(RESPONDER);
	int epoll = epoll_create1(0);

	open_helpers();
	move_high(&s);
	CHECK_OK(epoll_ctl(epoll, EPOLL_CTL_ADD, s.ours, &event));
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	expect_unreachable(s.ours);
	CHECK_ERRNO(dup(s.ours), EBADF);
	CHECK_ERRNO(hand_off(&s, RESPONDER, 0), EBADF);
	CHECK_EQ(epoll_wait(epoll, &event, 1, 0), 0);
	finish(&s);
}

enum racer { CALLS, DUP, OTHER_PROCESS };

/* Shared with the racer, which may be another process. */
static struct race {
	enum racer racer;
	atomic_int round;	/* the round that the racer may begin */
	atomic_int running;	/* the round that it has begun */
	atomic_int finished;	/* the round that it has finished */
	atomic_int attempts;	/* odd during a handoff call */
	atomic_bool handed_off;
	atomic_long sent;
	atomic_int late_copies;
	int pidfd;
} *race;

static void spin(unsigned int most)
{
	for (unsigned int i = random() % most; i; i--)
		atomic_signal_fence(memory_order_seq_cst);
}

static void await_round(atomic_int *progress, int round)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (*progress != round) {
		CHECK(now_ms() < deadline);
		sched_yield();
	}
}

static void make_call(void)
{
	socklen_t len = sizeof(int);
	int value = random() & 1;
	long ret;

	switch (random() % 7) {
	case 0:
		ret = send(HIGH_FD, "s", 1, 0);
		race->sent += ret > 0;
		break;
	case 1:
		ret = sendfile(HIGH_FD, file_fd, &(off_t){ 0 }, 1);
		race->sent += ret > 0;
		break;
	case 2:
		ret = recv(HIGH_FD, &value, 1, MSG_DONTWAIT);
		CHECK(ret < 0);
		break;
	case 3:
		ret = setsockopt(HIGH_FD, IPPROTO_TCP, TCP_CORK, &value, len);
		break;
	case 4:
		value = 10000;
		ret = setsockopt(HIGH_FD, SOL_SOCKET, SO_RCVLOWAT, &value, len);
		break;
	case 5:
		ret = getsockopt(HIGH_FD, SOL_SOCKET, SO_ERROR, &value, &len);
		break;
	default:
		ret = poll(&(struct pollfd){ HIGH_FD, POLLIN }, 1, 0);
	}
	CHECK(ret >= 0 || errno == EBADF || errno == EAGAIN);
}

/* Keeps the copy open until a handoff call that is under way has returned. */
static void make_copy(void)
{
	int copy = race->racer == DUP ? dup(HIGH_FD) :
					syscall(SYS_pidfd_getfd, race->pidfd, HIGH_FD, 0);
	int attempts = race->attempts;

	if (copy < 0) {
		CHECK_ERRNO(copy, EBADF);
		return;
	}
	while (attempts & 1 && race->attempts == attempts)
		sched_yield();
	if (race->handed_off) {
		expect_unreachable(copy);
		race->late_copies++;
	}
	close(copy);
}

static void *run_racer(void *unused)
{
	for (int round = 1; round <= RACE_ROUNDS; round++) {
		while (race->round != round)
			sleep_ms(1);
		race->running = round;
		while (!race->handed_off) {
			if (race->racer == CALLS)
				make_call();
			else
				make_copy();
			spin(100000);
		}
		race->finished = round;
	}
	return NULL;
}

static void run_racing_process(int fd, int unused)
{
	run_racer(NULL);
}

/* Returns how often the racer was in the way. */
static int race_once(struct rdma_cm_id *listener, int round)
{
	struct stream s = stream_without_id(AF_INET, env.addr);
	struct rdma_handoff_option option = { HIGH_FD, RESPONDER };
	int refusals = 0;

	s.id = listener;
	move_high(&s);
	race->handed_off = false;
	race->sent = 0;
	race->round = round;
	await_round(&race->running, round);
	while (!race->handed_off) {
		spin(100000);
		race->attempts++;
		race->handed_off = !hand_off_with(s.id, option, "last", 4);
		race->attempts++;
		CHECK(race->handed_off || errno == EBUSY);
		refusals += !race->handed_off;
	}
	await_round(&race->finished, round);
	CHECK_EQ(count_run(s.theirs, 's'), race->sent);
	EXPECT_BYTES(s.theirs, TEXT("last"));
	finish(&s);
	close(s.theirs);
	return refusals;
}

static void races(int racer)
{
	struct rdma_cm_id *listener;
	struct child child = {};
	int refusals = 0;
	pthread_t thread;

	race = mmap(NULL, sizeof(*race), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	CHECK(race != MAP_FAILED);
	race->racer = racer;
	race->pidfd = syscall(SYS_pidfd_open, getpid(), 0);
	open_helpers();
	if (racer == OTHER_PROCESS)
		child = child_start(run_racing_process, 0);
	else
		CHECK_EQ(pthread_create(&thread, NULL, run_racer, NULL), 0);
	listener = id_bound(RDMA_PS_TCP, env.addr);
	for (int round = 1; round <= RACE_ROUNDS; round++)
		refusals += race_once(listener, round);
	if (racer == OTHER_PROCESS)
		child_finish(child);
	printf("# %d refusals; %d copies made at the last moment\n", refusals, race->late_copies);
}

static int bind_tcp(union addr addr)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	return bind(fd, &addr.sa, addr_len(addr)) ?: listen(fd, 1);
}

static void tcp_ports(int unused)
{
	struct stream s = stream_new(RESPONDER);

	CHECK_ERRNO(bind_tcp(id_local(id_listening(RDMA_PS_TCP, env.addr))), EADDRINUSE);
	CHECK_OK(bind_tcp(id_local(id_listening(RDMA_PS_TCP, env.spare_addr))));
	CHECK_OK(hand_off(&s, RESPONDER, 0));
	CHECK_OK(bind_tcp(id_local(s.id)));
}

static void too_many(int unused)
{
	struct stream s = { .id = id_bound(RDMA_PS_TCP, env.addr) };
	struct rdma_handoff_option option = { 0, RESPONDER, 0, RDMA_HANDOFF_MAX_TIMEOUT_MS };
	union addr addr = env.addr;
	/* The other ends wait in its queue, and need no descriptor. */
	int listener = tcp_listener(&addr, 2 * MAX_WAITING);

	for (int i = 0; i < MAX_WAITING; i++) {
		option.fd = tcp_client(addr);
		CHECK_OK(hand_off_with(s.id, option, "", 0));
	}
	s.ours = tcp_client(addr);
	start_trace();
	EXPECT_REFUSED(&s, RESPONDER, iwcm_failure, BACKLOG_FULL, ENOBUFS);
	close(accept(listener, NULL, NULL));
	EXPECT(s.id, CONNECT_ERROR, -ECONNRESET);
	CHECK_OK(hand_off(&s, RESPONDER, 0));
}

/* On a device of its own, with both ends of each connection on this host. */
static void device_removal(int unused)
{
	union addr addr = env.spare_addr;
	int listener = tcp_listener(&addr, 2), peers[2];
	struct rdma_cm_id *ids[2];

	shell("rdma link delete rxe_%s && rdma link add doomed type siw netdev %s",
	      env.spare_netdev, env.spare_netdev);
	ids[0] = id_resolved(RDMA_PS_TCP, addr);
	ids[1] = id_bound(RDMA_PS_TCP, env.spare_addr);
	for (int i = 0; i < 2; i++) {
		struct rdma_handoff_option option = {
			tcp_client(addr), i ? RESPONDER : INITIATOR, 0, RDMA_HANDOFF_MAX_TIMEOUT_MS,
		};

		peers[i] = accept(listener, NULL, NULL);
		CHECK_OK(hand_off_with(ids[i], option, "", 0));
	}
	id_add_qp(ids[0]);
	CHECK_OK(id_connect(ids[0], 0));
	EXPECT_BYTES(peers[0], FRAME(REQUEST, ENHANCED, 1, 1));

	/* The removal ends only when this process does. */
	shell("rdma link delete doomed >/dev/null 2>&1 &");
	for (int i = 0; i < 2; i++) {
		EXPECT(ids[i], DEVICE_REMOVAL, 0);
		EXPECT_CLOSED(peers[i]);
	}
}

static const struct test_case cases[] = {
	CASE(IWARP, "refused: not TCP", not_tcp),
	CASE(IWARP, "refused: not established", not_established),
	CASE(IWARP, "refused: a copy, a child or a blocked reader", other_holders),
	CASE(IWARP, "refused: repair mode, TLS or a locked filter", layered),
	CASE(IWARP, "refused: unread bytes at an Initiator", unread_bytes),
	CASE(IWARP, "refused: RoCE, or an id with other addresses or state", wrong_id),
	CASE(IWARP, "refused: bad values", bad_values),
	CASE(IWARP, "refused: too many sockets at one listener", too_many),
	CASE(IWARP | BY_NAME, "refused: a driver without the ops", without_ops),
	CASE(IWARP, "a failed connect keeps the socket; the id shows its ports", connect_again),
	CASE(IWARP, "cork, low-water mark, filter and linger are undone", harmful_options),
	CASE(IWARP, "bytes in a full send buffer all go first", full_send_buffer),
	CASE(IWARP, "every socket call fails afterwards", afterwards),
	CASE(IWARP, "a race with a thread's socket calls", races, CALLS),
	CASE(IWARP, "a race with a thread that copies the descriptor", races, DUP),
	CASE(IWARP, "a race with a process that copies the descriptor", races, OTHER_PROCESS),
	CASE(IWARP, "only an iWARP listener of the driver's owns its TCP port", tcp_ports),
	CASE(IWARP, "the device is removed while sockets wait", device_removal),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
