// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: connect_why ADDRESS PORT
 *
 * Connect with a timeout and, if that fails, ask the kernel for the reason.
 *
 * Build it in this folder. The -I is needed only if the tools, with their headers, are not
 * installed.
 *
 *	cc -I../../include/uapi connect_why.c -lrdmacm -libverbs -o connect_why
 */
#include <stdio.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_cm_options.h>

static int report_failure(struct rdma_cm_id *id)
{
	struct rdma_cm_failure failure = {};

	perror("rdma_connect");
	if (!rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_GET_FAILURE, &failure,
			     sizeof(failure)))
		fprintf(stderr, "%s, %s, reject code %u\n", failure.reason,
			failure.remote ? "remote" : "local", failure.reject_code);
	return 1;
}

int main(int argc, char **argv)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *peer;
	struct ibv_qp_init_attr qp = { .cap = { .max_send_wr = 1, .max_recv_wr = 1 } };
	int timeout_ms = 2000;
	struct rdma_cm_id *id;

	if (argc != 3 || rdma_getaddrinfo(argv[1], argv[2], &hints, &peer)) {
		fputs("Usage: connect_why ADDRESS PORT\n", stderr);
		return 2;
	}
	if (rdma_create_ep(&id, peer, NULL, &qp)) {
		perror("rdma_create_ep");
		return 1;
	}
	/*
	 * Ignore an error: with modules that lack this option, the connect only takes longer to
	 * fail.
	 */
	rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_CONNECT_TIMEOUT, &timeout_ms,
			sizeof(timeout_ms));
	return rdma_connect(id, NULL) ? report_failure(id) : rdma_disconnect(id);
}
