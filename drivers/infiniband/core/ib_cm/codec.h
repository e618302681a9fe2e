/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CM messages in their parsed form, and the codec that turns them into MADs and back. These
 * structs have one owner at a time and need no lock.
 */
#ifndef IB_CM_CODEC_H
#define IB_CM_CODEC_H

#include <cm_common/reason.h>
#include <linux/bitops.h>
#include <linux/types.h>

#define IBCM_MAD_SIZE		256
#define IBCM_CLASS_VERSION	2
#define IBCM_GID_SIZE		16
#define IBCM_24_BITS		0xffffff	/* of a QP number or a PSN */

/* The kinds of message, in the order of their attribute ids. */
enum ibcm_kind {
	IBCM_NO_MSG,
	IBCM_REQ,
	IBCM_MRA,
	IBCM_REJ,
	IBCM_REP,
	IBCM_RTU,
	IBCM_DREQ,
	IBCM_DREP,
	IBCM_SIDR_REQ,
	IBCM_SIDR_REP,
	IBCM_LAP,
	IBCM_APR,
	IBCM_KINDS
};

/* The message that an MRA or a REJ is about. */
enum ibcm_subject {
	IBCM_ABOUT_REQ,
	IBCM_ABOUT_REP,
	IBCM_ABOUT_OTHER,
};

enum ibcm_transport {
	IBCM_TRANSPORT_RC,
	IBCM_TRANSPORT_UC,
	IBCM_TRANSPORT_RD,
	IBCM_TRANSPORT_EXTENDED,
};

#define IBCM_EXTENDED_XRC		1
#define IBCM_FAILOVER_UNSUPPORTED	1

struct ibcm_mad {
	u8 bytes[IBCM_MAD_SIZE] __aligned(8);
};

/*
 * A path as a REQ or LAP carries it. In this struct and those below, "local" means the
 * sender of the message, and numbers are in host byte order.
 */
struct ibcm_wire_path {
	u8 local_gid[IBCM_GID_SIZE];
	u8 remote_gid[IBCM_GID_SIZE];
	u32 flow_label;
	u16 local_lid;
	u16 remote_lid;
	u8 rate;
	u8 traffic_class;
	u8 hop_limit;
	u8 sl;
	u8 subnet_local;
	u8 ack_timeout;
};

/* The fields with which both a REQ and a REP describe their sender's QP. */
struct ibcm_wire_qp {
	u64 ca_guid;
	u32 qpn;
	u32 eecn;
	u32 qkey;
	u32 starting_psn;
	u8 responder_resources;
	u8 initiator_depth;
	u8 flow_control;
	u8 rnr_retry_count;
	u8 srq;
};

struct ibcm_req {
	struct ibcm_wire_qp qp;
	u64 service_id;
	struct ibcm_wire_path primary;
	struct ibcm_wire_path alternate;
	u16 pkey;
	u8 transport;
	u8 extended_transport;
	u8 mtu;
	u8 retry_count;
	u8 remote_response_timeout;
	u8 local_response_timeout;
	u8 max_cm_retries;
};

struct ibcm_rep {
	struct ibcm_wire_qp qp;
	u8 target_ack_delay;
	u8 failover;
};

/*
 * One CM message, parsed. A SIDR request id is @local_id in the request and
 * @remote_id in the reply. After decoding, @data and @info point into the MAD
 * and @data_len is the size of the whole field.
 */
struct ibcm_msg {
	enum ibcm_kind kind;
	u32 local_id;
	u32 remote_id;
	u32 ece_vendor;
	u32 ece_options;
	u8 data_len;
	u8 info_len;
	u64 tid;
	const void *data;
	const void *info;
	union {
		struct ibcm_req req;
		struct ibcm_rep rep;
		struct {
			u8 subject;
			u8 service_timeout;
		} mra;
		struct {
			u8 subject;
			u16 reason;
		} rej;
		struct {
			u32 remote_qpn;
		} dreq;
		struct {
			u64 service_id;
			u16 pkey;
		} sidr_req;
		struct {
			u64 service_id;
			u32 qpn;
			u32 qkey;
			u8 status;
		} sidr_rep;
		struct {
			struct ibcm_wire_path path;
			u32 remote_qpn;
			u8 remote_response_timeout;
		} lap;
		struct {
			u8 status;
		} apr;
	};
};

/* Do the private data and the additional information of @msg fit into their fields? */
bool ibcm_msg_fits(const struct ibcm_msg *msg);

/* Zeroes @mad and writes the header that all CM MADs have. */
void ibcm_mad_init(struct ibcm_mad *mad, u16 attribute);

/*
 * Writes all of @mad, truncating each number to the width of its field. The caller has
 * checked ibcm_msg_fits().
 */
void ibcm_encode(const struct ibcm_msg *msg, struct ibcm_mad *mad);

/* @bytes must be 8-byte aligned. @msg is valid only if the result is CM_REASON_NONE. */
enum cm_reason ibcm_decode(const void *bytes, size_t len, struct ibcm_msg *msg);

/* Returns IBCM_NO_MSG for an attribute id that the protocol does not define. */
enum ibcm_kind ibcm_attribute_kind(u16 attribute);

/* @mad must have been written by ibcm_encode(). */
enum ibcm_kind ibcm_mad_kind(const struct ibcm_mad *mad);

/* Returns the name in lower case, as the sysfs counters have it. */
const char *ibcm_kind_name(enum ibcm_kind kind);

/* The lower half of the transaction id in a REQ whose sender reads the terms in a REP. */
u32 ibcm_negotiating_tid(u32 comm_id);

/* The terms of a REP travel in its Q_Key field. Decoding returns false if @qkey holds none. */
u32 ibcm_encode_terms(u8 mtu, u8 traffic_class);
bool ibcm_decode_terms(u32 qkey, u8 *mtu, u8 *traffic_class);

/* The feature bits in a hello: what the sender accepts. Unknown bits are ignored. */
#define IBCM_FEATURE_EARLY_COPIES	BIT(0)
#define IBCM_FEATURE_BUNDLES		BIT(1)

/* What a hello is sent for; see channel.c. An unknown purpose counts as the first. */
enum ibcm_hello_purpose {
	IBCM_HELLO_FEATURES,
	IBCM_HELLO_ASK,		/* for the number of a bundle QP */
	IBCM_HELLO_FENCE,
	IBCM_HELLO_CLOSING,	/* the sender's port is closing; this gets no reply */
};

/**
 * struct ibcm_hello - what this implementation tells a peer about itself
 * @features: IBCM_FEATURE_* bits
 * @epoch: never 0; it changes whenever the sender's port loses its ids
 * @is_reply: this answers a hello; if false, the receiver must send a reply
 * @purpose: an enum ibcm_hello_purpose, which the reply echoes
 * @channel: the number of the asker's channel, which the reply echoes too
 * @qpn: in the reply to IBCM_HELLO_ASK, the bundle QP; 0 if that is not open yet
 */
struct ibcm_hello {
	u32 features;
	u32 epoch;
	bool is_reply;
	u32 purpose;
	u32 channel;
	u32 qpn;
};

/* Turn a REQ, MRA, REP, DREQ or LAP that ibcm_encode() wrote into its early copy. */
void ibcm_mark_early(struct ibcm_mad *mad);

/* Undoes ibcm_mark_early(). If @mad is not an early copy, leaves it alone and returns false. */
bool ibcm_unmark_early(struct ibcm_mad *mad);

void ibcm_encode_hello(const struct ibcm_hello *hello, struct ibcm_mad *mad);

/* Returns false if @mad is not a hello. */
bool ibcm_decode_hello(const struct ibcm_mad *mad, struct ibcm_hello *hello);

#endif /* IB_CM_CODEC_H */
