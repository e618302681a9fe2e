/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scripted CM at the far end of the device's veth pair. It speaks RoCE v2 from
 * a UDP socket, sends exactly what a case tells it to, and sees every answer. Like
 * any CM but ours it drops early copies and hellos, unless a case says otherwise.
 */
#ifndef SCRIPTED_CM_H
#define SCRIPTED_CM_H

#include "conn.h"
#include "mad.h"

/* What the peer's REQ and REP say unless a case changes them. */
#define PEER_QPN		0x123456
#define PEER_PSN		0xabcdef
#define PEER_PORT		7471
#define PEER_ACK_TIMEOUT	17

/* What rdma_cm declares in a REQ. */
#define CM_RESPONSE_TIMEOUT	20
#define CM_RETRIES		15
#define CM_MRA_TIMEOUT		24

struct peer {
	int fd;
	union addr addr;
	uint64_t guid;
	uint32_t id;
	/* Taken from the last REQ, SIDR_REQ or REP received. */
	uint32_t remote_id;
	uint32_t remote_qpn;
	uint64_t tid;
	/* The last REQ, REP or DREQ received. The CM may retransmit it at any moment. */
	struct mad last_request;
	/* If set, the peer answers hellos, and treats an early copy as the message itself. */
	bool is_ours;
	/* How many of each the peer has received, including those that it dropped. */
	int early_copies;
	int hellos;
};

/* The next message that is not a retransmission must be @attr. */
#define PEER_EXPECT(peer, attr)		peer_expect(HERE, peer, attr)
/* The same for a REJ, with its reason. */
#define PEER_EXPECT_REJ(peer, about, reason) peer_expect_rej(HERE, peer, about, reason)
/* Nothing but retransmissions may arrive. */
#define PEER_EXPECT_QUIET(peer)		peer_expect_quiet(HERE, peer)
#define CHECK_FIELD(mad, field, want)	check_eq(HERE, #field, mad_get(mad, field), want)

struct peer *peer_new(void);
struct peer *peer_new_of_ours(void);
/* Moves on to a new connection attempt: another communication id and TID. */
void peer_renew(struct peer *peer);
void peer_send_bytes(struct peer *peer, const void *bytes, size_t len);
void peer_send(struct peer *peer, struct mad mad);
/* Receives the next MAD unchanged, whatever it is. Returns false after @ms. */
bool peer_receive_raw(struct peer *peer, struct mad *mad, int ms);
/* Receives the next message, which may be a retransmission. Returns false after @ms. */
bool peer_receive(struct peer *peer, struct mad *mad, int ms);
struct mad peer_expect(const char *where, struct peer *peer, enum mad_attr attr);
struct mad peer_expect_rej(const char *where, struct peer *peer, enum mad_about about, int reason);
void peer_expect_quiet(const char *where, struct peer *peer);
/* Counts what has arrived and arrives within @ms, all of which must equal @first. */
int peer_count_duplicates(struct peer *peer, const struct mad *first, int ms);
/* Exchanges a DREQ and a DREP for no connection, so the CM has received all earlier messages. */
void peer_sync(struct peer *peer);

/* Valid messages for the peer's current connection. */
struct mad peer_req(struct peer *peer, struct rdma_cm_id *listener);
struct mad peer_sidr_req(struct peer *peer, struct rdma_cm_id *listener);
struct mad peer_rep(struct peer *peer);
struct mad peer_sidr_rep(struct peer *peer, struct mad *req, enum sidr_status status);
struct mad peer_rej(struct peer *peer, enum mad_about about, int reason);
struct mad peer_mra(struct peer *peer, enum mad_about about, int timeout);
struct mad peer_dreq(struct peer *peer);
/* An RTU or a DREP, or any other message with nothing but the two ids. */
struct mad peer_plain(struct peer *peer, enum mad_attr attr);

/* States of the local id, in the order in which each side passes them. */
enum cm_state {
	REQ_SENT,
	REP_RECEIVED,
	ACTIVE_ESTABLISHED,
	ACTIVE_DREQ_SENT,
	REQ_RECEIVED,
	REP_SENT,
	PASSIVE_ESTABLISHED,
	DREQ_RECEIVED,
	TIMEWAIT,
};

/* A new id without a QP, talking to @peer and brought to @state. */
struct rdma_cm_id *peer_drive(struct peer *peer, enum cm_state state);
/* The same from a listener that the caller keeps, for the passive states. */
struct rdma_cm_id *peer_drive_passive(struct peer *peer, struct rdma_cm_id *listener,
				      enum cm_state state);
/* An id with a route to @peer. */
struct rdma_cm_id *peer_resolved(struct peer *peer, enum rdma_port_space ps);
/* Takes a connection from any state that peer_drive() gives to its end. */
void peer_finish(struct peer *peer, struct rdma_cm_id *id, enum cm_state state);

uint64_t service_id(enum rdma_port_space ps, int port);
struct ip_header ip_header(union addr src, union addr dst);

#endif
