/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The messages between proxy and proxy_device, over TCP. A real device has registers or a
 * protocol of its own for this. Both ends are assumed to be little-endian.
 */
#ifndef PROXY_H
#define PROXY_H

#include <err.h>
#include <stdint.h>
#include <infiniband/verbs.h>

#define CONTROL_PORT	"7471"
#define MESSAGE_SIZE	4096

#define CHECK(ok) ((ok) ? (void)0 : err(1, "line %d", __LINE__))

/* From the proxy: create a queue pair and connect it with these attributes. */
struct qp_request {
	enum ibv_qp_type type;
	union ibv_gid own_gid;
	struct ibv_qp_attr init, rtr, rts;
	int init_mask, rtr_mask, rts_mask;
};

/* From the device: what the proxy has to put into its REP. */
struct qp_reply {
	__be64 ca_guid;
	uint32_t qp_num;
	uint32_t starting_psn;
};

#endif
