// SPDX-License-Identifier: GPL-2.0
/* The table of port spaces. No other file of rdma_cm knows SDP. */
#include <linux/kernel.h>
#include <rdma/rdma_cm_ib.h>
#include <rdma/rdma_cm_sdp.h>

#include "port_space.h"

/* SDP has no IP addressing header. Its Hello message has the same fields, among others. */
static const struct rcm_ip_header_format sdp_hello_format = {
	.size = 64,
	.version_at = 16,
	.version_mask = 0xf0,
	.version = 0x20,
	.bad_version = CM_REASON_SDP_BAD_VERSION,
	.needs_ip = true,
	.ip_version_at = 17,
	.port_at = 28,
	.source_end = 48,
	.destination_end = 64,
};

static const struct rcm_port_space port_spaces[] = {
	{
		.number = RDMA_PS_TCP,
		.ip_header = &rcm_standard_ip_header,
		/* On iWARP the port is a TCP port. */
		.avoids_tcp_ports = true,
	}, {
		.number = RDMA_PS_UDP,
		.ip_header = &rcm_standard_ip_header,
		.qkey = RDMA_UDP_QKEY,
		.mgid_signature = 0x01,
	}, {
		.number = RDMA_PS_IB,
		.ip_header = &rcm_standard_ip_header,
		.qkey = RDMA_UDP_QKEY,
	}, {
		.number = RDMA_PS_IPOIB,
		.ip_header = &rcm_standard_ip_header,
		.infiniband_only = true,
		.shares_ipoib_groups = true,
	}, {
		.number = RDMA_PS_SDP,
		.ip_header = &sdp_hello_format,
		.tcp_bind_rules = true,
		/* SDP has to check the HelloAck first. */
		.consumer_sends_rtu = true,
		.iwarp_by_handoff = true,
		/* getpeername() is trusted as TCP's is, and SuspComm connects to that address. */
		.peer_matches_path = true,
		.clients_fall_back = true,
		.socket_owner = "sdp",
	},
};

const struct rcm_port_space *rcm_port_space(u64 number)
{
	/* An AF_IB listener can have any service ID. */
	static const struct rcm_port_space unknown = { .ip_header = &rcm_standard_ip_header };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(port_spaces); i++)
		if (port_spaces[i].number == number)
			return &port_spaces[i];
	return &unknown;
}
