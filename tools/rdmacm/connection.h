/* SPDX-License-Identifier: GPL-2.0 */
/* The connections that "ping" and "check" make, through librdmacm. */
#ifndef RDMACM_CONNECTION_H
#define RDMACM_CONNECTION_H

#include <rdma/rdma_cma.h>

#include "failure.h"

#define LIBRDMACM(function)	FROM_LIBRARY("librdmacm.so.1", function)
#define LIBIBVERBS(function)	FROM_LIBRARY("libibverbs.so.1", function)

#define DEFAULT_TIMEOUT_MS	5000
/* Four packets of the largest MTU. */
#define CONNECTION_BUFFER_SIZE	16384

/*
 * One id, with an event channel of its own. The caller sets @timeout_ms, and what it knows of
 * @failure.id_info. A function that returns false has filled in the rest of @failure.
 */
struct connection {
	int timeout_ms;
	struct failure failure;
	struct rdma_cm_id *id;
	struct ibv_comp_channel *completions;
	struct ibv_cq *cq;
	uint32_t *buffer;
	struct ibv_mr *mr;
	bool is_established;
	bool needs_disconnect;
};

/* What connection_wait_completion() returns, if it is not an enum ibv_wc_status. */
enum {
	WAIT_TIMED_OUT = -1,
	WAIT_DISCONNECTED = -2,
};

/* connection.c */
uint64_t now_ns(void);
bool connection_open(struct connection *conn);
void connection_disconnect(struct connection *conn);
void connection_close(struct connection *conn);
/* A @source of size 0 leaves the choice to routing. */
bool connection_resolve_address(struct connection *conn, const struct address *source,
				const struct address *destination, unsigned int port);
bool connection_resolve_route(struct connection *conn);
bool connection_create_qp(struct connection *conn);
bool connection_request(struct connection *conn);
bool connection_wait_established(struct connection *conn);
/* Listens on a free port. */
bool connection_listen(struct connection *conn, const struct address *address);
/* Takes the request of @client, and accepts it into @server with a receive posted. */
bool connection_accept(struct connection *listener, struct connection *client,
		       struct connection *server);
/* In bytes, or 0 on iWARP. Once the id is connected, it is the MTU that both ends use. */
uint32_t connection_path_mtu(struct connection *conn);
bool connection_qp_attr(struct connection *conn, enum ibv_qp_state state, struct ibv_qp_attr *attr,
			int *mask);
/* Posts the first @size bytes of the buffer, and waits for the completion. */
int connection_transmit(struct connection *conn, enum ibv_wr_opcode opcode, uint32_t size);
int connection_wait_completion(struct connection *conn);
bool connection_has_event(const struct connection *conn);

/* probe.c */
enum probe_result { PROBE_ARRIVED, PROBE_LOST, PROBE_PEER_LEFT, PROBE_NO_VERDICT };

/* Finds out whether packets of the path MTU reach the peer. PROBE_LOST comes with a failure. */
enum probe_result probe_path(struct connection *conn);

#endif
