// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: portmap_storm sdp ADDRESS PORT COUNT
 *        portmap_storm ids ADDRESS PORT COUNT
 *        portmap_storm listen ADDRESS PORT 1
 *
 * Makes COUNT connects at once, all of which must succeed: of SDP sockets to a listener of
 * its own, or of ids, from a thread each, to a plain TCP listener on the next port, where
 * only a mapping leads. "listen" keeps an SDP listener until it is killed.
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/sdp.h>
#include <sys/resource.h>

#include "conn.h"
#include "tcp.h"

static pthread_barrier_t start;

static int listen_at(union addr addr, int protocol, int backlog)
{
	int fd = socket(addr.sa.sa_family, SOCK_STREAM, protocol);

	CHECK_OK(fd);
	CHECK_OK(bind(fd, &addr.sa, addr_len(addr)));
	CHECK_OK(listen(fd, backlog));
	return fd;
}

static void *accept_all(void *listener)
{
	for (;;)
		CHECK_OK(accept(*(int *)listener, NULL, NULL));
	return NULL;
}

static int storm_of_sockets(union addr addr, int count)
{
	struct pollfd *clients = calloc(count, sizeof(*clients));
	static int listener;
	pthread_t thread;
	int failed = 0;

	listener = listen_at(addr, IPPROTO_SDP, count);
	CHECK_EQ(pthread_create(&thread, NULL, accept_all, &listener), 0);
	for (int i = 0; i < count; i++) {
		clients[i].fd = socket(addr.sa.sa_family, SOCK_STREAM | SOCK_NONBLOCK, IPPROTO_SDP);
		clients[i].events = POLLOUT;
		CHECK_OK(clients[i].fd);
	}
	for (int i = 0; i < count; i++)
		CHECK_ERRNO(connect(clients[i].fd, &addr.sa, addr_len(addr)), EINPROGRESS);
	for (int i = 0; i < count; i++) {
		int error;

		CHECK_EQ(poll(&clients[i], 1, -1), 1);
		error = get_option(clients[i].fd, SOL_SOCKET, SO_ERROR);
		if (error && !failed++)
			printf("the first failure: %s\n", strerror(error));
	}
	return failed;
}

static void *connect_id(void *id)
{
	pthread_barrier_wait(&start);
	return id_connect(id, 0) ? id : NULL;
}

static int storm_of_ids(union addr addr, int count)
{
	int listener = listen_at(addr_with_port(addr, addr_port(addr) + 1), IPPROTO_TCP, count);
	pthread_t *threads = calloc(count, sizeof(*threads));
	struct ibv_cq *cq = NULL;
	int failed = 0;

	pthread_barrier_init(&start, NULL, count);
	for (int i = 0; i < count; i++) {
		struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, addr);

		cq = cq ?: ibv_create_cq(id->verbs, FIRST_CQ_ENTRIES, NULL, NULL, 0);
		id_add_qp_on(id, cq);
		CHECK_EQ(pthread_create(&threads[i], NULL, connect_id, id), 0);
	}
	for (int i = 0; i < count; i++) {
		void *refused;

		pthread_join(threads[i], &refused);
		failed += !!refused;
	}
	close(listener);
	return failed;
}

int main(int argc, char **argv)
{
	struct rlimit files = { 65536, 65536 };
	union addr addr;
	int failed;

	CHECK_EQ(argc, 5);
	addr = addr_parse(argv[2], atoi(argv[3]));
	if (!strcmp(argv[1], "listen")) {
		listen_at(addr, IPPROTO_SDP, 1);
		puts("listening");
		fflush(stdout);
		return pause();
	}
	CHECK_OK(setrlimit(RLIMIT_NOFILE, &files));
	failed = (strcmp(argv[1], "sdp") ? storm_of_ids : storm_of_sockets)(addr, atoi(argv[4]));
	printf("%d of %s connects failed\n", failed, argv[4]);
	return !!failed;
}
