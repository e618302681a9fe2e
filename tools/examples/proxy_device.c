// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: proxy_device
 *
 * This stands in for an instrument that has a queue pair but no connection manager. It connects
 * one QP as its proxy tells it to, and then sends each message back inverted.
 *
 * Build it in this folder. The -I is needed only if the tools, with their headers, are not
 * installed.
 *
 *	cc -I../../include/uapi proxy_device.c -libverbs -o proxy_device
 */
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proxy.h"

#define PORT 1

static uint8_t buffer[MESSAGE_SIZE];

static int await_proxy(void)
{
	struct addrinfo any = { .ai_family = AF_INET6, .ai_flags = AI_PASSIVE }, *own;
	int listener = socket(AF_INET6, SOCK_STREAM, 0), on = 1;

	CHECK(!getaddrinfo(NULL, CONTROL_PORT, &any, &own));
	CHECK(!setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	CHECK(!bind(listener, own->ai_addr, own->ai_addrlen) && !listen(listener, 1));
	return accept(listener, NULL, NULL);
}

static int find_gid_index(struct ibv_context *context, const union ibv_gid *gid)
{
	struct ibv_gid_entry entries[64];
	ssize_t i = ibv_query_gid_table(context, entries, 64, 0);

	while (--i >= 0)
		if (entries[i].gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    !memcmp(&entries[i].gid, gid, sizeof(*gid)))
			return entries[i].gid_index;
	errx(1, "the order is for another address");
}

/* Replace the port, the GID index and the first PSN: the proxy's values mean nothing here. */
static void connect_qp(struct ibv_qp *qp, struct qp_request *request, uint32_t psn)
{
	request->init.port_num = PORT;
	request->init.pkey_index = 0;
	request->rtr.ah_attr.port_num = PORT;
	request->rtr.ah_attr.grh.sgid_index = find_gid_index(qp->context, &request->own_gid);
	request->rtr.rq_psn = psn;
	CHECK(!ibv_modify_qp(qp, &request->init, request->init_mask));
	CHECK(!ibv_modify_qp(qp, &request->rtr, request->rtr_mask));
	CHECK(!ibv_modify_qp(qp, &request->rts, request->rts_mask));
}

static void await_message(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(cq, 1, &wc) != 1 || (!wc.status && wc.opcode != IBV_WC_RECV))
		usleep(1000);
	CHECK(wc.status == IBV_WC_SUCCESS);
}

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	struct ibv_qp_init_attr init_attr = { .cap = { 2, 1, 1, 1, 0 }, .sq_sig_all = 1 };
	struct ibv_sge sge = { .addr = (uintptr_t)buffer, .length = sizeof(buffer) };
	struct ibv_send_wr reply = { .sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND };
	struct ibv_recv_wr next = { .sg_list = &sge, .num_sge = 1 }, *bad_recv;
	struct qp_reply qp_reply = { .starting_psn = getpid() & 0xffffff };
	struct ibv_send_wr *bad_send;
	struct qp_request request;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	int fd;

	CHECK(context && (pd = ibv_alloc_pd(context)));
	CHECK(mr = ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE));
	CHECK(init_attr.send_cq = init_attr.recv_cq = ibv_create_cq(context, 4, NULL, NULL, 0));
	sge.lkey = mr->lkey;

	fd = await_proxy();
	CHECK(recv(fd, &request, sizeof(request), MSG_WAITALL) == sizeof(request));
	init_attr.qp_type = request.type;
	CHECK(qp = ibv_create_qp(pd, &init_attr));
	connect_qp(qp, &request, qp_reply.starting_psn);
	CHECK(!ibv_post_recv(qp, &next, &bad_recv));
	qp_reply.ca_guid = ibv_get_device_guid(*devices);
	qp_reply.qp_num = qp->qp_num;
	CHECK(send(fd, &qp_reply, sizeof(qp_reply), 0) == sizeof(qp_reply));
	close(fd);

	for (;;) {
		await_message(init_attr.recv_cq);
		for (size_t i = 0; i < sizeof(buffer); i++)
			buffer[i] = ~buffer[i];
		/*
		 * The buffer can be posted again now: the client sends only after it has the
		 * reply.
		 */
		CHECK(!ibv_post_recv(qp, &next, &bad_recv));
		CHECK(!ibv_post_send(qp, &reply, &bad_send));
	}
}
