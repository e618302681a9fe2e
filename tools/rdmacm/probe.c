// SPDX-License-Identifier: GPL-2.0
/*
 * Find out whether full-size packets reach a server that knows nothing about us.
 *
 * We have no key to its memory, and a Send would reach its application. But an RDMA Write of no
 * bytes needs no key, and a responder acknowledges a duplicate Write without executing it. So a
 * probe is an empty Write, and then a Write of the size to test that has the same PSN. The
 * server's adapter answers both, and its application sees neither.
 */
#include "connection.h"

#define PSN_MASK	0xffffff
#define SMALLEST_MTU	256
/* An ACK timeout of n stands for 4,096 ns << n. With this one, eight sends take half a second. */
#define MIN_ACK_TIMEOUT	14
#define MAX_ACK_TIMEOUT	31

struct prober {
	struct connection *conn;
	uint32_t probes;
	bool empty_was_lost;
};

/* Only a reset sets the PSN back. An @ack_timeout of 0 keeps the connection's own. */
static bool restart_qp(struct prober *prober, uint8_t ack_timeout)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS };
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RESET };
	struct connection *conn = prober->conn;
	struct ibv_wc stale;
	size_t i;
	int mask;

	if (LIBIBVERBS(ibv_modify_qp)(conn->id->qp, &attr, IBV_QP_STATE))
		return false;
	while (ibv_poll_cq(conn->cq, 1, &stale) > 0)
		;
	for (i = 0; i < ARRAY_SIZE(states); i++) {
		if (connection_has_event(conn) ||
		    !connection_qp_attr(conn, states[i], &attr, &mask))
			return false;
		attr.sq_psn = (attr.sq_psn + prober->probes) & PSN_MASK;
		attr.timeout = ack_timeout ?: attr.timeout;
		if (LIBIBVERBS(ibv_modify_qp)(conn->id->qp, &attr, mask))
			return false;
	}
	return true;
}

static uint8_t ack_timeout_for(uint64_t rtt_ns)
{
	uint8_t timeout = MIN_ACK_TIMEOUT;

	while (timeout < MAX_ACK_TIMEOUT && 4096ULL << timeout < 2 * rtt_ns)
		timeout++;
	return timeout;
}

static bool is_nak(int status)
{
	return status == IBV_WC_REM_INV_REQ_ERR || status == IBV_WC_REM_ACCESS_ERR ||
	       status == IBV_WC_REM_OP_ERR;
}

static enum probe_result unless_peer_left(struct prober *prober, enum probe_result result)
{
	return connection_has_event(prober->conn) ? PROBE_PEER_LEFT : result;
}

/* Each probe has a PSN of its own, so that a late ACK cannot pass for that of the next. */
static enum probe_result send_probe(struct prober *prober, uint32_t size)
{
	uint64_t start;
	int status;

	if (prober->probes && !restart_qp(prober, 0))
		return unless_peer_left(prober, PROBE_NO_VERDICT);
	start = now_ns();
	status = connection_transmit(prober->conn, IBV_WR_RDMA_WRITE, 0);
	if (status) {
		prober->empty_was_lost = !is_nak(status);
		return unless_peer_left(prober, is_nak(status) ? PROBE_NO_VERDICT : PROBE_LOST);
	}
	if (!restart_qp(prober, ack_timeout_for(now_ns() - start)))
		return unless_peer_left(prober, PROBE_NO_VERDICT);
	status = connection_transmit(prober->conn, IBV_WR_RDMA_WRITE, size);
	prober->probes++;
	return !status || is_nak(status) ? PROBE_ARRIVED : unless_peer_left(prober, PROBE_LOST);
}

enum probe_result probe_path(struct connection *conn)
{
	uint32_t mtu = connection_path_mtu(conn), size = mtu;
	struct prober prober = { .conn = conn };
	enum probe_result result;

	while ((result = send_probe(&prober, size)) == PROBE_LOST && !prober.empty_was_lost) {
		/* Not even an empty duplicate is answered, so this method does not work there. */
		if (!size)
			return PROBE_NO_VERDICT;
		size = size > SMALLEST_MTU ? size / 2 : 0;
	}
	/* Blame the size only if it fails again, so that a short outage is not taken for it. */
	if (result == PROBE_ARRIVED && size < mtu)
		result = send_probe(&prober, mtu);
	if (result != PROBE_LOST)
		return result;
	set_reason(&conn->failure,
		   prober.empty_was_lost ? REASON_DATA_LOST : REASON_LARGE_PACKETS_LOST);
	conn->failure.id_info.path_mtu = mtu;
	conn->failure.largest_packet = prober.empty_was_lost ? 0 : size;
	return PROBE_LOST;
}
