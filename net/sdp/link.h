/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_LINK_H
#define SDP_LINK_H

#include <rdma/rw.h>

#include "cm.h"
#include "credit.h"

#define SDP_INITIAL_RECV_BUFFERS	6
#define SDP_MAX_RECV_BUFFERS		31
#define SDP_SEND_SLOTS			32
#define SDP_READ_BUFFERS		8
#define SDP_MAX_ADVERT_SIZE		SZ_1M

/* A message that has been posted. Its payload stays in the outbox. */
struct sdp_send_slot {
	u64 header_dma;
	u64 payload_dma;
	u32 header_len;
	u32 payload_len;
};

/* What a sender that waits for an offer learns; it lives on that sender's stack. */
struct sdp_zcopy_send {
	u32 done;
	bool finished;
};

enum sdp_source_state {
	SDP_SOURCE_IDLE,
	SDP_SOURCE_QUEUED,	/* behind what was written before */
	SDP_SOURCE_ADVERTISED,
	SDP_SOURCE_CANCEL_PENDING,
	SDP_SOURCE_CANCELLED,
	SDP_SOURCE_INVALIDATING,
};

/* The one piece of a program's memory that we offer for RDMA Read. */
struct sdp_source {
	u8 state;
	bool usable;		/* by both devices */
	bool stalled;		/* the last offer stalled, and the outbox has not drained since */
	bool cancel_sent;
	bool key_valid;
	u32 position;		/* in the outbox */
	u32 seq;
	struct sdp_zcopy_send *zc_send;
	struct sdp_zcopy_pages *pages;
	struct ib_mr *mr;
};

/* The one piece that the peer offers. We read it into buffers of our own. */
struct sdp_sink {
	u8 mode;
	bool usable;
	bool may_invalidate;
	bool advertised;
	bool send_sm;
	bool cancelled;
	bool read_any;		/* any of it */
	u32 cancel_seq;
	u32 key;
	u64 address;
	u32 left;		/* not yet asked for */
	u32 read_len;
	u32 unreported;
	u32 count;		/* of @buffers */
	struct list_head buffers;
	struct scatterlist sg[SDP_READ_BUFFERS];
	struct rdma_rw_ctx read;
};

/* Receive buffers are small, but while the sender has much to say. */
struct sdp_resize {
	u32 local_size;
	u32 old_size_posted;	/* posted before the size changed */
	bool ack_pending;
	u32 peer_size;		/* that we may fill */
	u32 peer_size_agreed;
	u32 peer_size_initial;
	u32 requested_size;		/* 0 if no request is outstanding */
	u32 request_seq;
	u32 empty_msgs_left;		/* empty messages that we may still send to use old ones up */
	bool grow_refused;
	bool shrink_refused;
	bool idle;
};

/* What ends the link, once the messages that came before have been taken. */
struct sdp_fault {
	enum cm_reason reason;
	enum sdp_input input;
	int status;
	int error;
};

enum sdp_armed {
	SDP_RECV_ARMED,
	SDP_SEND_ARMED,
};

/*
 * A connection's QP and all that lasts as long as it. The socket's lock guards it;
 * @armed has atomic bits. It holds the socket, its payer and the device. Once it is
 * retired, only @free_work touches it. Its PD is its own, so no other peer can read by its keys.
 */
struct sdp_link {
	struct sdp_sock *ssk;
	struct sdp_cm *cm;
	struct ib_device *device;
	struct sdp_account *connections;	/* of its user, on @device */
	struct ib_pd *pd;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	struct ib_qp *qp;
	u32 port_num;
	unsigned long armed;
	struct work_struct free_work;

	bool iwarp;
	bool accepted;		/* the peer has connected */
	bool got_hello;		/* we have its Hello or HelloAck */
	bool qp_ready;		/* the QP may be polled, and sent on */
	bool probe_posted;
	bool abort_pending;
	bool disconn_ack_pending;		/* for a DisConn that crossed ours */
	bool rx_since_keepalive;		/* since the keepalive timer was set */
	u16 next_port;		/* from SuspComm */
	u32 disconn_seq;
	struct sdp_fault fault;
	struct sdp_credit credit;
	struct sdp_resize resize;
	struct sdp_source source;
	struct sdp_sink sink;

	struct list_head posted;
	struct list_head deferred_free;
	u32 slots_posted;
	u32 slots_done;
	struct sdp_send_slot slots[SDP_SEND_SLOTS];
	u8 (*headers)[64];
	struct ib_cqe recv_cqe;
	struct ib_cqe send_cqe;
	struct ib_cqe read_cqe;
	struct ib_cqe local_inv_cqe;
	struct ib_cqe probe_cqe;
};

static inline u32 sdp_link_in_flight(const struct sdp_link *link)
{
	return link->slots_posted - link->slots_done;
}

/* Has the peer an offer of ours to answer? */
static inline bool sdp_source_is_advertised(const struct sdp_link *link)
{
	return link->source.state >= SDP_SOURCE_ADVERTISED &&
	       link->source.state <= SDP_SOURCE_CANCELLED;
}

struct sdp_hello sdp_link_local_hello(const struct sdp_link *link);
int sdp_link_create(struct sdp_sock *ssk, struct sdp_cm *cm, bool accepted);
void sdp_link_apply_hello(struct sdp_link *link, const struct sdp_hello *peer);
void sdp_link_release(struct sdp_link *link);
void sdp_link_set_lost(struct sdp_link *link, enum cm_reason reason, int status, int error);
void sdp_link_set_fault(struct sdp_link *link, enum cm_reason reason, int error);
bool sdp_link_poll(struct sdp_link *link);
bool sdp_link_arm_cqs(struct sdp_link *link, bool sends_too);
void sdp_link_refill_recvs(struct sdp_link *link);
u8 *sdp_link_next_header(struct sdp_link *link);
void sdp_link_post_message(struct sdp_link *link, struct ib_send_wr *first, struct ib_send_wr *send,
			   u32 header_len, void *payload, u32 payload_len);
bool sdp_link_post_wr(struct sdp_link *link, struct ib_send_wr *wr);
void sdp_link_send_probe(struct sdp_link *link);

#endif /* SDP_LINK_H */
