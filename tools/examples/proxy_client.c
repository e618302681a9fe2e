// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: proxy_client rc|uc DEVICE PORT [PROXY]
 *
 * Connect to a device that has no connection manager. For each line of input, send it a message
 * and check that it comes back inverted. Without PROXY this is an ordinary librdmacm program, and
 * a rule from "rdmacm proxy add" can send its CM messages to the proxy.
 *
 * Build it in this folder. The -I is needed only if the tools, with their headers, are not
 * installed.
 *
 *	cc -I../../include/uapi proxy_client.c -lrdmacm -libverbs -o proxy_client
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_verbs.h>

#include "proxy.h"

static uint8_t buffers[2][MESSAGE_SIZE];

static void exchange(struct rdma_cm_id *id, struct ibv_mr *mr)
{
	uint8_t *out = buffers[0], *in = buffers[1];
	struct ibv_wc wc;
	size_t i;

	for (i = 0; i < MESSAGE_SIZE; i++)
		out[i] = random();
	CHECK(!rdma_post_recv(id, NULL, in, MESSAGE_SIZE, mr));
	CHECK(!rdma_post_send(id, NULL, out, MESSAGE_SIZE, mr, IBV_SEND_SIGNALED));
	CHECK(rdma_get_send_comp(id, &wc) == 1 && wc.status == IBV_WC_SUCCESS);
	CHECK(rdma_get_recv_comp(id, &wc) == 1 && wc.status == IBV_WC_SUCCESS);
	for (i = 0; i < MESSAGE_SIZE; i++)
		if ((in[i] ^ out[i]) != 0xff)
			errx(1, "byte %zu is wrong", i);
}

int main(int argc, char **argv)
{
	struct ibv_qp_init_attr qp = { .cap = { 1, 1, 1, 1, 0 } };
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_IB }, *device, *proxy;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	char line[80];

	if (argc < 4)
		errx(2, "usage: proxy_client rc|uc DEVICE PORT [PROXY]");
	hints.ai_qp_type = strcmp(argv[1], "uc") ? IBV_QPT_RC : IBV_QPT_UC;
	CHECK(!rdma_getaddrinfo(argv[2], argv[3], &hints, &device));
	CHECK(!rdma_create_ep(&id, device, NULL, &qp));

	if (argc > 4) {
		CHECK(!rdma_getaddrinfo(argv[4], argv[3], &hints, &proxy));
		CHECK(!rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_ADDRESS,
				       proxy->ai_dst_addr, proxy->ai_dst_len));
	}
	if (rdma_connect(id, NULL))
		err(1, "cannot connect");

	setlinebuf(stdout);
	printf("client: connected to %s over %s\n", argv[2], argv[1]);
	mr = rdma_reg_msgs(id, buffers, sizeof(buffers));
	CHECK(mr);
	while (fgets(line, sizeof(line), stdin)) {
		exchange(id, mr);
		printf("client: %d bytes went to the device and back: %s", MESSAGE_SIZE, line);
	}
	return rdma_disconnect(id) != 0;
}
