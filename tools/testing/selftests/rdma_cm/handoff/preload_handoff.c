// SPDX-License-Identifier: GPL-2.0
/*
 * If $HANDOFF_FLAGS is set, make a program open its one TCP connection itself and
 * hand it off with those flags; rdma_listen() then returns once a client has come.
 *
 * Plain siw sends its Reply before it listens for data, and overlooks a Send that
 * comes in between. So rdma_accept() creates the file $ACCEPTED, and a connect
 * by handoff waits for that.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int hand_off(struct rdma_cm_id *id, int fd, enum rdma_handoff_role role)
{
	struct rdma_handoff_option option = { fd, role, atoi(getenv("HANDOFF_FLAGS")) };

	if (rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_HANDOFF, &option, sizeof(option)))
		return -1;
	fputs("handed off\n", stderr);
	return 0;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	typeof(rdma_connect) *real = dlsym(RTLD_NEXT, "rdma_connect");
	struct sockaddr *peer = rdma_get_peer_addr(id);
	int fd;

	if (!getenv("HANDOFF_FLAGS"))
		return real(id, param);
	fd = socket(peer->sa_family, SOCK_STREAM, 0);
	if (connect(fd, peer, sizeof(struct sockaddr_storage)) ||
	    hand_off(id, fd, RDMA_HANDOFF_INITIATOR) || real(id, param))
		return -1;
	while (access(getenv("ACCEPTED"), F_OK))
		usleep(10000);
	return 0;
}

int rdma_listen(struct rdma_cm_id *id, int backlog)
{
	typeof(rdma_listen) *real = dlsym(RTLD_NEXT, "rdma_listen");
	struct sockaddr *own = rdma_get_local_addr(id);
	int fd;

	if (!getenv("HANDOFF_FLAGS"))
		return real(id, backlog);
	fd = socket(own->sa_family, SOCK_STREAM, 0);
	if (bind(fd, own, sizeof(struct sockaddr_storage)) || listen(fd, 1))
		return -1;
	return hand_off(id, accept(fd, NULL, NULL), RDMA_HANDOFF_RESPONDER);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	typeof(rdma_accept) *real = dlsym(RTLD_NEXT, "rdma_accept");
	/* For a Request of revision 1, plain siw would suggest no Reads at all. */
	struct rdma_conn_param one_read = { .responder_resources = 1, .initiator_depth = 1 };

	return real(id, param ?: &one_read) ?: close(creat(getenv("ACCEPTED"), 0600));
}
