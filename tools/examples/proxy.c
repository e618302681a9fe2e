// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: proxy rc|uc DEVICE PORT
 *
 * Accept one connect request on behalf of the RoCE device with the IP address DEVICE, which runs
 * proxy_device, and stay until the client disconnects. This needs CAP_NET_ADMIN.
 *
 * Build it in this folder. The -I is needed only if the tools, with their headers, are not
 * installed.
 *
 *	cc -I../../include/uapi proxy.c -lrdmacm -libverbs -o proxy
 */
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_cma.h>

#include "proxy.h"

/* Send the device the QP attributes that the CM would have applied to a QP of our own. */
static struct qp_reply connect_device_qp(struct rdma_cm_id *id, const struct addrinfo *device)
{
	struct qp_request request = {
		.type = id->qp_type,
		.own_gid = id->route.path_rec->sgid,
		.init.qp_state = IBV_QPS_INIT,
		.rtr.qp_state = IBV_QPS_RTR,
		.rts.qp_state = IBV_QPS_RTS,
	};
	int fd = socket(AF_INET6, SOCK_STREAM, 0);
	struct qp_reply qp_reply;

	CHECK(!rdma_init_qp_attr(id, &request.init, &request.init_mask));
	CHECK(!rdma_init_qp_attr(id, &request.rtr, &request.rtr_mask));
	CHECK(!rdma_init_qp_attr(id, &request.rts, &request.rts_mask));
	CHECK(!connect(fd, device->ai_addr, device->ai_addrlen));
	CHECK(send(fd, &request, sizeof(request), 0) == sizeof(request));
	CHECK(recv(fd, &qp_reply, sizeof(qp_reply), MSG_WAITALL) == sizeof(qp_reply));
	close(fd);
	return qp_reply;
}

int main(int argc, char **argv)
{
	struct addrinfo as_v6 = { .ai_family = AF_INET6, .ai_flags = AI_V4MAPPED }, *device;
	struct rdma_addrinfo hints = { .ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_IB }, *own;
	struct rdma_cm_endpoint endpoint = {};
	struct rdma_cm_identity identity = {};
	struct rdma_conn_param param = {};
	struct rdma_cm_id *listener, *id;
	struct rdma_cm_event *event;
	struct qp_reply qp_reply;

	if (argc != 4)
		errx(2, "usage: proxy rc|uc DEVICE PORT");
	setlinebuf(stdout);
	hints.ai_qp_type = strcmp(argv[1], "uc") ? IBV_QPT_RC : IBV_QPT_UC;
	CHECK(!getaddrinfo(argv[2], CONTROL_PORT, &as_v6, &device));
	memcpy(endpoint.gid, &((struct sockaddr_in6 *)device->ai_addr)->sin6_addr,
	       sizeof(endpoint.gid));

	CHECK(!rdma_getaddrinfo("::", argv[3], &hints, &own));
	CHECK(!rdma_create_ep(&listener, own, NULL, NULL));
	CHECK(!rdma_set_option(listener, RDMA_OPTION_CM, RDMA_OPTION_CM_PROXY_FOR, &endpoint,
			       sizeof(endpoint)));
	CHECK(!rdma_listen(listener, 1));
	CHECK(!rdma_get_request(listener, &id));

	qp_reply = connect_device_qp(id, device);
	identity.ca_guid = qp_reply.ca_guid;
	identity.starting_psn = qp_reply.starting_psn;
	CHECK(!rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_PROXY_IDENTITY, &identity,
			       sizeof(identity)));
	param.qp_num = qp_reply.qp_num;
	CHECK(!rdma_accept(id, &param));
	printf("proxy: accepted for QP %u of %s\n", qp_reply.qp_num, argv[2]);

	CHECK(!rdma_get_cm_event(id->channel, &event));
	printf("proxy: %s\n", rdma_event_str(event->event));
	return rdma_disconnect(id) != 0;
}
