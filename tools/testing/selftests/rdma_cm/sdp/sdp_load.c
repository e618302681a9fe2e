// SPDX-License-Identifier: GPL-2.0
/* Many bytes, many sockets, and calls that race. $SEED chooses other random sizes. */
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/resource.h>

#include "mpa_stream.h"
#include "sockets.h"

#define VOLUME		(2 << 20)
#define LONGEST_BITS	19
#define CONNECTIONS	500
#define RACERS		4
#define RACES		25
#define CALLS		8
#define ROUND_TRIPS	200
#define SLEEPERS	24
#define IDLE_MS		1000

struct worker {
	pthread_t thread;
	int fd;
	unsigned int seed;
};

static unsigned int base_seed = 1;
static union addr race_addr, tcp_race_addr;

static size_t below(struct worker *worker, size_t limit)
{
	return rand_r(&worker->seed) % limit;
}

/* Each order of magnitude is as likely as any other. */
static size_t random_size(struct worker *worker, size_t most)
{
	size_t size = 1 + below(worker, 1 << below(worker, LONGEST_BITS + 1));

	return MIN(size, most);
}

static void *send_randomly(void *arg)
{
	static const int flags[] = { 0, 0, MSG_MORE, MSG_DONTWAIT };
	struct worker *worker = arg;
	struct pollfd pfd = { worker->fd, POLLOUT };
	uint8_t *buffer = malloc(1 << LONGEST_BITS);

	for (size_t at = 0; at < VOLUME;) {
		size_t len = random_size(worker, VOLUME - at);
		ssize_t count;

		memcpy(buffer, bytes_at(at), len);
		count = send(worker->fd, buffer, len, flags[below(worker, ARRAY_SIZE(flags))]);
		if (count < 0) {
			CHECK_ERRNO(count, EAGAIN);
			CHECK_EQ(poll(&pfd, 1, -1), 1);
		}
		/*
		 * Overwrite the buffer: data that send() has accepted must no longer be read
		 * from it.
		 */
		memset(buffer, 0, len);
		at += MAX(count, 0);
	}
	CHECK_OK(shutdown(worker->fd, SHUT_WR));
	return NULL;
}

static void *receive_randomly(void *arg)
{
	static const int flags[] = { 0, MSG_PEEK, MSG_WAITALL, MSG_DONTWAIT };
	uint8_t *buffer = malloc(1 << LONGEST_BITS);
	struct worker *worker = arg;
	ssize_t count;
	size_t at = 0;

	do {
		int flag = flags[below(worker, ARRAY_SIZE(flags))];

		count = recv(worker->fd, buffer, random_size(worker, VOLUME), flag);
		if (count < 0) {
			CHECK_ERRNO(count, EAGAIN);
			CHECK(readable(worker->fd, 60000));
		} else if (memcmp(buffer, bytes_at(at), count)) {
			fail(HERE, "seed %u: %zd bytes from %zu are wrong", base_seed, count, at);
		} else if (flag != MSG_PEEK) {
			at += count;
		}
	} while (count);
	CHECK_EQ(at, VOLUME);
	return NULL;
}

static void start(struct worker *worker, void *(*run)(void *), int fd, int number)
{
	worker->fd = fd;
	worker->seed = base_seed * 16 + number;
	CHECK_EQ(pthread_create(&worker->thread, NULL, run, worker), 0);
}

static void random_sizes(int buffer_size)
{
	struct ends ends = ends_new();
	int fds[] = { ends.client, ends.server };
	struct worker workers[4];

	for (int i = 0; i < 2; i++) {
		set_option(fds[i], SOL_SDP, SDP_ZCOPY_THRESHOLD, 1 << 16);
		set_option(fds[i], SOL_TCP, TCP_NODELAY, i);
		if (buffer_size) {
			set_option(fds[i], SOL_SOCKET, SO_SNDBUF, buffer_size);
			set_option(fds[i], SOL_SOCKET, SO_RCVBUF, buffer_size);
		}
	}
	for (int i = 0; i < 4; i++)
		start(&workers[i], i < 2 ? receive_randomly : send_randomly, fds[i % 2], i);
	for (int i = 0; i < 4; i++)
		pthread_join(workers[i].thread, NULL);
	for (int i = 0; i < 2; i++) {
		struct sdp_info from = sdp_info(fds[i]), to = sdp_info(fds[!i]);

		CHECK_EQ(from.sent_copied + from.sent_by_read, VOLUME);
		CHECK_EQ(to.received_copied, from.sent_copied);
		CHECK_EQ(to.received_by_read, from.sent_by_read);
		CHECK_EQ(get_option(fds[i], SOL_SOCKET, SO_ERROR), 0);
	}
}

/* If no completion is notified, each takes a second of the idle timer, and the case hangs. */
static void many_round_trips(int unused)
{
	struct ends ends = ends_new();

	for (int i = 0; i < ROUND_TRIPS; i++)
		exchange(ends);
}

static void many_sockets(int unused)
{
	struct rlimit limit = { 4 * CONNECTIONS, 4 * CONNECTIONS };
	int clients[CONNECTIONS], servers[CONNECTIONS], listener;
	union addr addr = site.server4;

	CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
	listener = listener_at(&addr, 64);
	for (int i = 0; i < CONNECTIONS; i++) {
		clients[i] = socket_new(AF_INET, SOCK_NONBLOCK);
		CHECK_ERRNO(connect_to(clients[i], addr), EINPROGRESS);
	}
	for (int i = 0; i < CONNECTIONS; i++) {
		servers[i] = accept(listener, NULL, NULL);
		CHECK_OK(servers[i]);
	}
	for (int i = 0; i < CONNECTIONS; i++)
		put_stream(servers[i], addr_port(peer_name(servers[i])), 100);
	for (int i = 0; i < CONNECTIONS; i++) {
		CHECK(readable(clients[i], 10 * PROMPT_MS));
		expect_stream(clients[i], addr_port(local_name(clients[i])), 100);
	}
	for (int i = 0; i < CONNECTIONS; i++) {
		close(clients[i]);
		close(servers[i]);
	}
}

/* Each connection is written to a little later than the last, around when its buffers shrink. */
static void waking_up(int unused)
{
	long dormant_ms = set_sdp_sysctl("dormant_ms", 1), errors = sdp_counter("ProtocolErrors");
	struct worker worker = { .seed = base_seed };
	long long written_at[SLEEPERS];
	struct ends ends[SLEEPERS];

	for (int i = 0; i < SLEEPERS; i++) {
		ends[i] = ends_new();
		written_at[i] = now_ms();
	}
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < SLEEPERS; i++) {
			size_t request = random_size(&worker, 20000);
			size_t reply = random_size(&worker, 20000);

			sleep_ms(MAX(written_at[i] + IDLE_MS + 3 * i - now_ms(), 0));
			put_stream(ends[i].client, round, request);
			put_stream(ends[i].server, i, reply);
			written_at[i] = now_ms();
			expect_stream(ends[i].server, round, request);
			expect_stream(ends[i].client, i, reply);
		}
	}
	for (int i = 0; i < SLEEPERS; i++)
		EVENTUALLY(sdp_info(ends[i].client).buffer_size == 256 &&
			   sdp_info(ends[i].server).buffer_size == 256);
	set_sdp_sysctl("dormant_ms", dormant_ms);
	CHECK_EQ(sdp_counter("ProtocolErrors"), errors);
}

static void end_somehow(struct worker *worker, int fd)
{
	struct sockaddr nothing = { AF_UNSPEC };

	usleep(below(worker, 1 << below(worker, 16)));
	if (below(worker, 2))
		send(fd, bytes_at(0), random_size(worker, 1 << 17), MSG_NOSIGNAL);
	if (!below(worker, 4))
		shutdown(fd, below(worker, 3));
	if (!below(worker, 8))
		CHECK_OK(connect(fd, &nothing, sizeof(nothing)));
	if (below(worker, 4))
		close(fd);
	else
		close_with_reset(fd);
}

static void *connect_and_close(void *arg)
{
	for (int i = 0; i < RACES; i++) {
		int fd = socket_new(AF_INET, below(arg, 2) ? SOCK_NONBLOCK : 0);

		set_option(fd, SOL_SDP, SDP_ZCOPY_THRESHOLD, 1000);
		if (connect_to(fd, race_addr))
			CHECK_EQ(errno, EINPROGRESS);
		end_somehow(arg, fd);
	}
	return NULL;
}

static void *accept_and_close(void *arg)
{
	struct worker *worker = arg;
	int fd;

	while ((fd = accept(worker->fd, NULL, NULL)) >= 0)
		end_somehow(worker, fd);
	CHECK_EQ(errno, EINVAL);
	return NULL;
}

static void races(int unused)
{
	struct worker callers[RACERS], answerers[RACERS];
	long errors = sdp_counter("ProtocolErrors");
	int listener;

	race_addr = site.server4;
	listener = listener_at(&race_addr, 2);
	for (int i = 0; i < RACERS; i++) {
		start(&callers[i], connect_and_close, -1, i);
		start(&answerers[i], accept_and_close, listener, RACERS + i);
	}
	for (int i = 0; i < RACERS; i++)
		pthread_join(callers[i].thread, NULL);
	CHECK_OK(shutdown(listener, SHUT_RD));
	for (int i = 0; i < RACERS; i++)
		pthread_join(answerers[i].thread, NULL);
	CHECK_EQ(sdp_counter("ProtocolErrors"), errors);
	exchange(ends_new());
}

/* Makes any call on a hybrid socket, in whatever state another thread has it. */
static void *call_randomly(void *arg)
{
	struct worker *worker = arg;
	struct pollfd pfd = { worker->fd, POLLIN | POLLOUT };
	struct sockaddr nothing = { AF_UNSPEC };
	int fd = worker->fd, on = 1;
	union addr name;
	socklen_t len = sizeof(name);
	char data[100];

	for (int i = 0; i < CALLS; i++) {
		usleep(below(worker, 1 << below(worker, 12)));
		switch (below(worker, 12)) {
		case 0:
			CHECK_OK(connect(fd, &nothing, sizeof(nothing)));
			break;
		case 1:
			shutdown(fd, below(worker, 3));
			break;
		case 2 ... 4:
			connect_to(fd, below(worker, 2) ? race_addr : tcp_race_addr);
			break;
		case 5 ... 6:
			send(fd, bytes_at(0), sizeof(data), MSG_NOSIGNAL);
			break;
		case 7:
			recv(fd, data, sizeof(data), 0);
			break;
		case 8:
			CHECK_OK(getsockname(fd, &name.sa, &len));
			break;
		case 9:
			CHECK_OK(setsockopt(fd, SOL_TCP, TCP_NODELAY, &on, sizeof(on)));
			break;
		default:
			CHECK_OK(poll(&pfd, 1, 5));
		}
	}
	return NULL;
}

/* One port serves both protocols and the other TCP alone. Some attempts time out as well. */
static void *try_and_fall_back(void *arg)
{
	struct worker *worker = arg, rival;

	for (int i = 0; i < RACES; i++) {
		int fd = socket_new(AF_INET, SOCK_NONBLOCK);

		if (!below(worker, 4))
			set_option(fd, SOL_SDP, SDP_CONNECT_TIMEOUT, 1 + i);
		CHECK_ERRNO(connect_to(fd, i % 2 ? race_addr : tcp_race_addr), EINPROGRESS);
		worker->fd = fd;
		start(&rival, call_randomly, fd, worker->seed);
		call_randomly(worker);
		pthread_join(rival.thread, NULL);
		close(fd);
	}
	return NULL;
}

/* Returns a listener in the reuseport group of @addr. */
static int reuseport_listener(union addr *addr)
{
	int fd = server_socket(AF_INET);

	set_option(fd, SOL_SOCKET, SO_REUSEPORT, 1);
	bind_to(fd, addr);
	CHECK_OK(listen(fd, SOMAXCONN));
	return fd;
}

static void fallback_races(int unused)
{
	long errors = sdp_counter("ProtocolErrors"), fallbacks = sdp_counter("Fallbacks");
	long opens = sdp_counter("ActiveOpens");
	struct worker callers[RACERS], answerers[2];
	int listeners[2];

	race_addr = site.server4;
	tcp_race_addr = site.server4;
	listeners[0] = reuseport_listener(&race_addr);
	listeners[1] = tcp_listener(&tcp_race_addr, SOMAXCONN);
	for (int i = 0; i < 2; i++)
		start(&answerers[i], accept_and_close, listeners[i], RACERS + i);
	for (int i = 0; i < RACERS; i++)
		start(&callers[i], try_and_fall_back, -1, i);
	for (int i = 0; i < RACERS; i++) {
		while (pthread_tryjoin_np(callers[i].thread, NULL)) {
			union addr addr = race_addr;
			int member = reuseport_listener(&addr);

			sleep_ms(20);
			close(member);
		}
	}
	for (int i = 0; i < 2; i++) {
		CHECK_OK(shutdown(listeners[i], SHUT_RD));
		pthread_join(answerers[i].thread, NULL);
	}
	CHECK(sdp_counter("Fallbacks") > fallbacks);
	CHECK(sdp_counter("ActiveOpens") > opens);
	CHECK_EQ(sdp_counter("ProtocolErrors"), errors);
	exchange(ends_new());
}

static const struct test_case cases[] = {
	CASE(SHORT, "random sizes both ways", random_sizes),
	CASE(ANY, "random sizes through small buffers", random_sizes, 8192),
	CASE(BY_NAME, "many round trips", many_round_trips),
	CASE(ANY, "1,000 sockets at once", many_sockets),
	CASE(ANY, "writes race with going dormant", waking_up),
	CASE(SHORT, "connections that end at any moment", races),
	CASE(BY_NAME, "hybrid: calls race with attempts, fallbacks and listeners", fallback_races),
};

int main(int argc, char **argv)
{
	if (getenv("SEED"))
		base_seed = atoi(getenv("SEED"));
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
