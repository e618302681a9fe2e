/* SPDX-License-Identifier: GPL-2.0 */
/* The link: a connection's QP and the protocol state that lasts as long as that QP. */
#ifndef SDP_LINK_H
#define SDP_LINK_H

#include <rdma/rw.h>

#include "cm.h"
#include "credit.h"
#include "resources.h"

#define SDP_INITIAL_RECV_BUFFERS	6
#define SDP_MAX_RECV_BUFFERS		31
#define SDP_READ_BUFFERS		8U
#define SDP_MAX_ADVERT_SIZE		SZ_1M
/*
 * The room in the send queue that either end of a zero-copy transfer needs to begin. The source
 * posts an invalidation, a registration and SrcAvail, and later another invalidation. The sink
 * posts an invalidation, a registration and a Read, and later RdmaRdCompl.
 */
#define SDP_ZCOPY_WRS			4

/*
 * A message that has been posted and has not completed. Its payload stays in the tx_queue. @wrs
 * counts its Send and the unsignaled work requests in front of that.
 */
struct sdp_send_slot {
	u64 header_dma;
	u64 payload_dma;
	u32 payload_len;
	u8 header_len;
	u8 wrs;
};

/*
 * The progress of a zero-copy send, on the stack of the task that waits for it. @done counts the
 * bytes sent, and @finished says that the peer can no longer read the memory.
 */
struct sdp_zcopy_send {
	u32 done;
	bool finished;
};

enum sdp_source_state {
	SDP_SOURCE_IDLE,
	SDP_SOURCE_QUEUED,	/* waiting for the data that was written before it */
	SDP_SOURCE_ADVERTISED,
	SDP_SOURCE_CANCEL_PENDING,
	SDP_SOURCE_CANCELLED,
	SDP_SOURCE_INVALIDATING,
};

/**
 * struct sdp_source - the one piece of user memory that we advertise by SrcAvail
 * @state: enum sdp_source_state
 * @usable: both ends can do zero-copy transfers in this direction
 * @stalled: the last advertisement stalled, and the tx_queue has not drained since
 * @cancel_sent: we have sent SrcAvailCancel, so a late SendSm is no error
 * @key_valid: the peer has not invalidated the rkey
 * @position: where the piece belongs in the stream, as a tx_queue position
 * @seq: the sequence number of the SrcAvail
 * @zc_send: the waiting sender's progress, or NULL
 * @pages: the user pages, with references and mapped for DMA
 * @mr: their memory region, which is kept for the next send until the socket is idle
 *
 * The socket's lock guards all fields.
 */
struct sdp_source {
	u8 state;
	bool usable;
	bool stalled;
	bool cancel_sent;
	bool key_valid;
	u32 position;
	u32 seq;
	struct sdp_zcopy_send *zc_send;
	struct sdp_zcopy_pages *pages;
	struct ib_mr *mr;
};

/**
 * struct sdp_sink - the one piece that the peer advertises, which we read into our own buffers
 * @mode: the enum sdp_mode of the peer's direction
 * @usable: we may issue RDMA Reads
 * @may_invalidate: the last RdmaRdCompl may invalidate the peer's rkey
 * @advertised: a SrcAvail has not been fully answered yet
 * @send_sm: we read no more of it, and will ask by SendSm for the rest in Sends
 * @cancelled: the peer has sent SrcAvailCancel for it
 * @read_any: at least one Read of it has completed
 * @awaits_room: the next Read waits for room in the send queue
 * @read_wrs: how many work requests the Read in flight has
 * @cancel_seq: the sequence number of that SrcAvailCancel
 * @key: the peer's rkey
 * @address: where the next Read starts
 * @left: how many bytes no Read has been posted for
 * @read_len: the length of the Read in flight, or 0
 * @unreported: how many bytes have been read and not yet reported by RdmaRdCompl
 * @count: how many buffers the Read in flight has
 * @buffers: those buffers
 * @sg: their scatterlist
 * @read: the Read's rdma_rw context
 *
 * The socket's lock guards all fields.
 */
struct sdp_sink {
	u8 mode;
	bool usable;
	bool may_invalidate;
	bool advertised;
	bool send_sm;
	bool cancelled;
	bool read_any;
	bool awaits_room;
	u8 read_wrs;
	u32 cancel_seq;
	u32 key;
	u64 address;
	u32 left;
	u32 read_len;
	u32 unreported;
	u32 count;
	struct list_head buffers;
	struct scatterlist sg[SDP_READ_BUFFERS];
	struct rdma_rw_ctx read;
};

/**
 * struct sdp_resize - the sizes of both ends' receive buffers; see resize.c
 * @local_size: the size of the buffers that we post
 * @old_size_posted: how many buffers of the previous size are still posted
 * @ack_pending: we must send ChRcvBufAck once those are used up
 * @peer_size: how much of a buffer of the peer's we may fill
 * @peer_size_agreed: the size that the peer last confirmed
 * @peer_size_initial: the size in the peer's Hello or HelloAck
 * @peer_size_least: the size below which the peer has refused to go, or 0
 * @requested_size: the size in our outstanding ChRcvBuf, or 0 if there is none
 * @request_seq: the sequence number of that ChRcvBuf
 * @empty_msgs_left: how many more empty messages we may send to use up the peer's old buffers
 * @grow_after: if the peer has refused larger buffers, when we may ask again, in jiffies
 * @idle: the idle timer has expired since the last sendmsg()
 * @dormant: so has the dormant timer
 *
 * The socket's lock guards all fields.
 */
struct sdp_resize {
	u32 local_size;
	u32 old_size_posted;
	bool ack_pending;
	u32 peer_size;
	u32 peer_size_agreed;
	u32 peer_size_initial;
	u32 peer_size_least;
	u32 requested_size;
	u32 request_seq;
	u32 empty_msgs_left;
	u64 grow_after;
	bool idle;
	bool dormant;
};

/*
 * The failure that ends the link once the earlier messages have been processed. @status is for the
 * tracepoint and the journal, and @error is the errno for userspace.
 */
struct sdp_fault {
	enum cm_reason reason;
	enum sdp_input input;
	int status;
	int error;
};

/**
 * struct sdp_link - a connection's QP, and everything that lasts as long as it
 * @ssk: the socket; the link holds a reference to it and to its quota
 * @cm: the id that the QP belongs to; NULL once the link has been released
 * @device: the device, which the link keeps registered
 * @connections: the account of the user's connections on @device
 * @res: the QP's PD and CQs
 * @qp: the QP
 * @port_num: the device's port
 * @send_depth: how many work requests the send queue takes; one less than a power of two
 * @recv_depth: how many the receive queue takes
 * @free_work: frees the link
 * @iwarp: the transport is iWARP
 * @accepted: the peer connected to us
 * @got_hello: we have the peer's Hello or HelloAck
 * @qp_ready: the QP may be polled and sent on
 * @probe_posted: a probe has not completed yet
 * @abort_pending: AbortConn has to be sent
 * @disconn_ack_pending: both ends have sent DisConn, and we have not acknowledged the peer's
 * @rx_since_keepalive: a message has arrived since the keepalive timer was set
 * @next_port: the port that the peer's SuspComm named
 * @disconn_seq: the sequence number of our DisConn
 * @fault: the failure, if its reason is set
 * @credit: flow control
 * @resize: the sizes of receive buffers
 * @source: zero-copy sending
 * @sink: zero-copy receiving
 * @posted: the posted receive buffers, oldest first
 * @deferred_free: buffers that the device may still access; they are freed after the QP
 * @slots_posted: how many messages have been posted; wraps
 * @slots_done: how many of them have completed; wraps
 * @send_wrs: how many work requests those messages, and a Read, have in the send queue
 * @headers: one header buffer for each slot
 * @recv_cqe: the completion of a receive
 * @send_cqe: the completion of a message's Send
 * @read_cqe: the completion of an RDMA Read
 * @local_inv_cqe: the completion of a local invalidation
 * @probe_cqe: the completion of a probe
 * @slots: the ring of messages in flight, with @send_depth + 1 entries
 *
 * The socket's lock guards all fields. After sdp_link_release(), only @free_work touches the link.
 */
struct sdp_link {
	struct sdp_sock *ssk;
	struct sdp_cm *cm;
	struct ib_device *device;
	struct sdp_account *connections;
	struct sdp_resources *res;
	struct ib_qp *qp;
	u32 port_num;
	u16 send_depth;
	u16 recv_depth;
	struct work_struct free_work;

	bool iwarp;
	bool accepted;
	bool got_hello;
	bool qp_ready;
	bool probe_posted;
	bool abort_pending;
	bool disconn_ack_pending;
	bool rx_since_keepalive;
	u16 next_port;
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
	u32 send_wrs;
	u8 (*headers)[64];
	struct ib_cqe recv_cqe;
	struct ib_cqe send_cqe;
	struct ib_cqe read_cqe;
	struct ib_cqe local_inv_cqe;
	struct ib_cqe probe_cqe;
	struct sdp_send_slot slots[];
};

static inline u32 sdp_link_in_flight(const struct sdp_link *link)
{
	return link->slots_posted - link->slots_done;
}

/*
 * How many more work requests may be posted to the send queue? An advertisement keeps one back for
 * its invalidation. Whoever lacks room waits for a completion, which the device alone brings about.
 */
static inline u32 sdp_link_send_room(const struct sdp_link *link)
{
	return link->send_depth - link->send_wrs - link->probe_posted -
	       (link->source.state >= SDP_SOURCE_ADVERTISED);
}

/* Have we sent a SrcAvail that the peer has not fully answered? */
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
bool sdp_link_awaits_rx_space(const struct sdp_link *link);
void sdp_link_refill_recvs(struct sdp_link *link);
u8 *sdp_link_next_header(struct sdp_link *link);
void sdp_link_post_message(struct sdp_link *link, struct ib_send_wr *first, struct ib_send_wr *send,
			   u32 header_len, void *payload, u32 payload_len);
bool sdp_link_post_wr(struct sdp_link *link, struct ib_send_wr *wr);
void sdp_link_send_probe(struct sdp_link *link);

#endif /* SDP_LINK_H */
