// SPDX-License-Identifier: GPL-2.0
/* The cost of a connection on stream sockets: SDP, rsockets, TCP, and a fallback to TCP. */
#include <rdma/rsocket.h>
#include <rdma/sdp.h>
#include <sys/resource.h>

#include "bench.h"

#define MESSAGE_SIZE		64
#define BACKLOG			64
#define REQUESTS_AMONG_OPEN	300
/* By this time, an SDP connection has shrunk its buffers and freed the old ones. */
#define AT_REST_MS		14000

/* A socket interface, and the protocols of its two ends. */
struct sockets {
	int client_protocol;
	int server_protocol;
	int (*socket)(int domain, int type, int protocol);
	int (*bind)(int fd, const struct sockaddr *addr, socklen_t len);
	int (*getsockname)(int fd, struct sockaddr *addr, socklen_t *len);
	int (*listen)(int fd, int backlog);
	int (*accept)(int fd, struct sockaddr *addr, socklen_t *len);
	int (*connect)(int fd, const struct sockaddr *addr, socklen_t len);
	ssize_t (*send)(int fd, const void *data, size_t len, int flags);
	ssize_t (*recv)(int fd, void *data, size_t len, int flags);
	int (*close)(int fd);
};

#define KERNEL_SOCKETS(client, server) {						\
	client, server, socket, (void *)bind, (void *)getsockname, listen, (void *)accept,	\
	(void *)connect, send, recv, close,						\
}

static const struct sockets sdp = KERNEL_SOCKETS(IPPROTO_SDP, IPPROTO_SDP);
static const struct sockets tcp = KERNEL_SOCKETS(IPPROTO_TCP, IPPROTO_TCP);
static const struct sockets fallback = KERNEL_SOCKETS(IPPROTO_SDP_HYBRID, IPPROTO_TCP);
static const struct sockets rsockets = {
	0, 0, rsocket, rbind, rgetsockname, rlisten, raccept, rconnect, rsend, rrecv, rclose,
};

static const struct sockets *api;
static union addr server_addr;
static int listener;
static char request[MESSAGE_SIZE];

/* A request that begins with 0 is the connection's last, and the others leave it open. */
static void *serve_requests(void *unused)
{
	for (;;) {
		int fd = api->accept(listener, NULL, NULL);
		char message[MESSAGE_SIZE];

		CHECK_OK(fd);
		CHECK_EQ(api->recv(fd, message, sizeof(message), MSG_WAITALL), sizeof(message));
		CHECK_EQ(api->send(fd, message, sizeof(message), 0), sizeof(message));
		if (message[0])
			continue;
		CHECK_RANGE(api->recv(fd, message, 1, 0), -1, 0);
		api->close(fd);
	}
	return NULL;
}

/* Returns the microseconds for each of @count connections. */
static double make_requests(int count, bool stay_open)
{
	long long start = now_us();
	char reply[MESSAGE_SIZE];

	request[0] = stay_open;
	for (int i = 0; i < count; i++) {
		int fd = api->socket(AF_INET, SOCK_STREAM, api->client_protocol);

		CHECK_OK(fd);
		CHECK_OK(api->connect(fd, &server_addr.sa, addr_len(server_addr)));
		CHECK_EQ(api->send(fd, request, sizeof(request), 0), sizeof(request));
		CHECK_EQ(api->recv(fd, reply, sizeof(reply), MSG_WAITALL), sizeof(reply));
		CHECK_MEM(reply, request, sizeof(reply));
		if (!stay_open)
			api->close(fd);
	}
	return (double)(now_us() - start) / count;
}

static void start_server(const struct sockets *sockets, int connections)
{
	struct rlimit files = { 2 * connections + 1024, 2 * connections + 1024 };
	socklen_t len = addr_len(env.addr2);
	pthread_t thread;

	CHECK_OK(setrlimit(RLIMIT_NOFILE, &files));
	api = sockets;
	server_addr = env.addr2;
	listener = api->socket(AF_INET, SOCK_STREAM, api->server_protocol);
	CHECK_OK(listener);
	CHECK_OK(api->bind(listener, &server_addr.sa, len));
	CHECK_OK(api->listen(listener, BACKLOG));
	CHECK_OK(api->getsockname(listener, &server_addr.sa, &len));
	CHECK_EQ(pthread_create(&thread, NULL, serve_requests, NULL), 0);
	make_requests(WARM_UP, false);
}

static void time_requests(const struct sockets *sockets, int count)
{
	start_server(sockets, 0);
	printf("us %.1f\n", make_requests(count, false));
}

void sdp_requests(int count)
{
	time_requests(&sdp, count);
}

void rsocket_requests(int count)
{
	time_requests(&rsockets, count);
}

void tcp_requests(int count)
{
	time_requests(&tcp, count);
}

void fallback_requests(int count)
{
	time_requests(&fallback, count);
}

/* Open @count connections, let them come to rest, and then make short ones beside them. */
void sdp_many(int count)
{
	long long free_before;

	start_server(&sdp, count);
	free_before = free_bytes();
	printf("open %.1f\n", make_requests(count, true));
	sleep_ms(AT_REST_MS);
	printf("bytes %lld\n", (free_before - free_bytes()) / count);
	printf("us %.1f\n", make_requests(REQUESTS_AMONG_OPEN, false));
}
