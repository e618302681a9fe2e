/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What proxy and proxy_device say to each other over TCP. A real device has
 * registers or a protocol of its own for this. Both ends are little-endian.
 */
#ifndef PROXY_H
#define PROXY_H

#include <err.h>
#include <stdint.h>
#include <infiniband/verbs.h>

#define CONTROL_PORT	"7471"
#define MESSAGE_SIZE	4096

#define CHECK(ok) ((ok) ? (void)0 : err(1, "line %d", __LINE__))

/* The proxy's order: connect a queue pair so. */
struct qp_request {
	enum ibv_qp_type type;
	union ibv_gid own_gid;
	struct ibv_qp_attr init, rtr, rts;
	int init_mask, rtr_mask, rts_mask;
};

/* The device's answer, for the proxy to pass on. */
struct qp_reply {
	__be64 ca_guid;
	uint32_t qp_num;
	uint32_t starting_psn;
};

#endif
