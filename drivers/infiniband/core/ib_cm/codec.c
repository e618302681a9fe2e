// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding of CM MADs. For each kind of message, one table maps the fields of
 * the MAD to the members of struct ibcm_msg, and both directions walk the same table. The
 * format of our own extensions is at the end of the file.
 */
#include <linux/bitops.h>
#include <linux/stddef.h>
#include <linux/string.h>
#include <rdma/ib_mad.h>
#include <rdma/ibta_vol1_c12.h>

#include "codec.h"

#define FIRST_ATTRIBUTE 0x10

/*
 * One field of a MAD: the bits @mask of the big-endian word of @size bytes at offset @at,
 * or plain bytes if @mask is 0. @member is the offset of its member in struct ibcm_msg.
 */
struct field {
	u64 mask;
	u8 at;
	u8 size;
	u8 member;
	u8 member_size;
	u8 member_shift;
};

static_assert(sizeof(struct ibcm_msg) <= 256);

/*
 * Each field name in <rdma/ibta_vol1_c12.h> expands to four arguments: the struct of its
 * message, its offset, a mask (or, for an array of bytes, their type) and its width in
 * bits.
 */
#define CHECKED(type, offset) ((offset) + BUILD_BUG_ON_ZERO(sizeof(type) != IBCM_MAD_SIZE))
#define MEMBER(...) (((struct ibcm_msg *)NULL)->__VA_ARGS__)

#define WORD_AT(type, offset, mask, bits, member, shift) \
	{ mask, CHECKED(type, offset), (bits) / 8, (size_t)&(member), sizeof(member), shift }
#define BYTES_AT(type, offset, item, bits, member) \
	{ 0, CHECKED(type, offset), (bits) / 8, (size_t)&(member), sizeof(item), 0 }
#define AREA_AT(type, offset, item, bits) \
	{ CHECKED(type, offset), (bits) / 8 + BUILD_BUG_ON_ZERO(!__same_type(item, void)) }

#define NUMBER(where, name)		WORD_AT(where, MEMBER(name), 0)
#define PART(where, name, shift)	WORD_AT(where, MEMBER(name), shift)
#define GID(where, name)		BYTES_AT(where, MEMBER(name))
#define AREA(where)			AREA_AT(where)

static const struct field req_fields[] = {
	NUMBER(CM_REQ_LOCAL_COMM_ID, local_id),
	NUMBER(CM_REQ_VENDOR_ID, ece_vendor),
	NUMBER(CM_REQ_SERVICE_ID, req.service_id),
	NUMBER(CM_REQ_LOCAL_CA_GUID, req.qp.ca_guid),
	NUMBER(CM_REQ_LOCAL_QPN, req.qp.qpn),
	NUMBER(CM_REQ_LOCAL_EECN, req.qp.eecn),
	NUMBER(CM_REQ_LOCAL_Q_KEY, req.qp.qkey),
	NUMBER(CM_REQ_STARTING_PSN, req.qp.starting_psn),
	NUMBER(CM_REQ_RESPONDER_RESOURCES, req.qp.responder_resources),
	NUMBER(CM_REQ_INITIATOR_DEPTH, req.qp.initiator_depth),
	NUMBER(CM_REQ_END_TO_END_FLOW_CONTROL, req.qp.flow_control),
	NUMBER(CM_REQ_RNR_RETRY_COUNT, req.qp.rnr_retry_count),
	NUMBER(CM_REQ_SRQ, req.qp.srq),
	NUMBER(CM_REQ_PARTITION_KEY, req.pkey),
	NUMBER(CM_REQ_TRANSPORT_SERVICE_TYPE, req.transport),
	NUMBER(CM_REQ_EXTENDED_TRANSPORT_TYPE, req.extended_transport),
	NUMBER(CM_REQ_PATH_PACKET_PAYLOAD_MTU, req.mtu),
	NUMBER(CM_REQ_RETRY_COUNT, req.retry_count),
	NUMBER(CM_REQ_REMOTE_CM_RESPONSE_TIMEOUT, req.remote_response_timeout),
	NUMBER(CM_REQ_LOCAL_CM_RESPONSE_TIMEOUT, req.local_response_timeout),
	NUMBER(CM_REQ_MAX_CM_RETRIES, req.max_cm_retries),
	NUMBER(CM_REQ_PRIMARY_LOCAL_PORT_LID, req.primary.local_lid),
	NUMBER(CM_REQ_PRIMARY_REMOTE_PORT_LID, req.primary.remote_lid),
	GID(CM_REQ_PRIMARY_LOCAL_PORT_GID, req.primary.local_gid),
	GID(CM_REQ_PRIMARY_REMOTE_PORT_GID, req.primary.remote_gid),
	NUMBER(CM_REQ_PRIMARY_FLOW_LABEL, req.primary.flow_label),
	NUMBER(CM_REQ_PRIMARY_PACKET_RATE, req.primary.rate),
	NUMBER(CM_REQ_PRIMARY_TRAFFIC_CLASS, req.primary.traffic_class),
	NUMBER(CM_REQ_PRIMARY_HOP_LIMIT, req.primary.hop_limit),
	NUMBER(CM_REQ_PRIMARY_SL, req.primary.sl),
	NUMBER(CM_REQ_PRIMARY_SUBNET_LOCAL, req.primary.subnet_local),
	NUMBER(CM_REQ_PRIMARY_LOCAL_ACK_TIMEOUT, req.primary.ack_timeout),
	NUMBER(CM_REQ_ALTERNATE_LOCAL_PORT_LID, req.alternate.local_lid),
	NUMBER(CM_REQ_ALTERNATE_REMOTE_PORT_LID, req.alternate.remote_lid),
	GID(CM_REQ_ALTERNATE_LOCAL_PORT_GID, req.alternate.local_gid),
	GID(CM_REQ_ALTERNATE_REMOTE_PORT_GID, req.alternate.remote_gid),
	NUMBER(CM_REQ_ALTERNATE_FLOW_LABEL, req.alternate.flow_label),
	NUMBER(CM_REQ_ALTERNATE_PACKET_RATE, req.alternate.rate),
	NUMBER(CM_REQ_ALTERNATE_TRAFFIC_CLASS, req.alternate.traffic_class),
	NUMBER(CM_REQ_ALTERNATE_HOP_LIMIT, req.alternate.hop_limit),
	NUMBER(CM_REQ_ALTERNATE_SL, req.alternate.sl),
	NUMBER(CM_REQ_ALTERNATE_SUBNET_LOCAL, req.alternate.subnet_local),
	NUMBER(CM_REQ_ALTERNATE_LOCAL_ACK_TIMEOUT, req.alternate.ack_timeout),
};

static const struct field mra_fields[] = {
	NUMBER(CM_MRA_LOCAL_COMM_ID, local_id),
	NUMBER(CM_MRA_REMOTE_COMM_ID, remote_id),
	NUMBER(CM_MRA_MESSAGE_MRAED, mra.subject),
	NUMBER(CM_MRA_SERVICE_TIMEOUT, mra.service_timeout),
};

static const struct field rej_fields[] = {
	NUMBER(CM_REJ_LOCAL_COMM_ID, local_id),
	NUMBER(CM_REJ_REMOTE_COMM_ID, remote_id),
	NUMBER(CM_REJ_MESSAGE_REJECTED, rej.subject),
	NUMBER(CM_REJ_REJECTED_INFO_LENGTH, info_len),
	NUMBER(CM_REJ_REASON, rej.reason),
};

static const struct field rep_fields[] = {
	NUMBER(CM_REP_LOCAL_COMM_ID, local_id),
	NUMBER(CM_REP_REMOTE_COMM_ID, remote_id),
	PART(CM_REP_VENDOR_ID_H, ece_vendor, 16),
	PART(CM_REP_VENDOR_ID_M, ece_vendor, 8),
	PART(CM_REP_VENDOR_ID_L, ece_vendor, 0),
	NUMBER(CM_REP_LOCAL_CA_GUID, rep.qp.ca_guid),
	NUMBER(CM_REP_LOCAL_QPN, rep.qp.qpn),
	NUMBER(CM_REP_LOCAL_EE_CONTEXT_NUMBER, rep.qp.eecn),
	NUMBER(CM_REP_LOCAL_Q_KEY, rep.qp.qkey),
	NUMBER(CM_REP_STARTING_PSN, rep.qp.starting_psn),
	NUMBER(CM_REP_RESPONDER_RESOURCES, rep.qp.responder_resources),
	NUMBER(CM_REP_INITIATOR_DEPTH, rep.qp.initiator_depth),
	NUMBER(CM_REP_END_TO_END_FLOW_CONTROL, rep.qp.flow_control),
	NUMBER(CM_REP_RNR_RETRY_COUNT, rep.qp.rnr_retry_count),
	NUMBER(CM_REP_SRQ, rep.qp.srq),
	NUMBER(CM_REP_TARGET_ACK_DELAY, rep.target_ack_delay),
	NUMBER(CM_REP_FAILOVER_ACCEPTED, rep.failover),
};

static const struct field rtu_fields[] = {
	NUMBER(CM_RTU_LOCAL_COMM_ID, local_id),
	NUMBER(CM_RTU_REMOTE_COMM_ID, remote_id),
};

static const struct field dreq_fields[] = {
	NUMBER(CM_DREQ_LOCAL_COMM_ID, local_id),
	NUMBER(CM_DREQ_REMOTE_COMM_ID, remote_id),
	NUMBER(CM_DREQ_REMOTE_QPN_EECN, dreq.remote_qpn),
};

static const struct field drep_fields[] = {
	NUMBER(CM_DREP_LOCAL_COMM_ID, local_id),
	NUMBER(CM_DREP_REMOTE_COMM_ID, remote_id),
};

static const struct field sidr_req_fields[] = {
	NUMBER(CM_SIDR_REQ_REQUESTID, local_id),
	NUMBER(CM_SIDR_REQ_PARTITION_KEY, sidr_req.pkey),
	NUMBER(CM_SIDR_REQ_SERVICEID, sidr_req.service_id),
};

static const struct field sidr_rep_fields[] = {
	NUMBER(CM_SIDR_REP_REQUESTID, remote_id),
	NUMBER(CM_SIDR_REP_STATUS, sidr_rep.status),
	NUMBER(CM_SIDR_REP_ADDITIONAL_INFORMATION_LENGTH, info_len),
	PART(CM_SIDR_REP_VENDOR_ID_H, ece_vendor, 8),
	PART(CM_SIDR_REP_VENDOR_ID_L, ece_vendor, 0),
	NUMBER(CM_SIDR_REP_QPN, sidr_rep.qpn),
	NUMBER(CM_SIDR_REP_SERVICEID, sidr_rep.service_id),
	NUMBER(CM_SIDR_REP_Q_KEY, sidr_rep.qkey),
};

static const struct field lap_fields[] = {
	NUMBER(CM_LAP_LOCAL_COMM_ID, local_id),
	NUMBER(CM_LAP_REMOTE_COMM_ID, remote_id),
	NUMBER(CM_LAP_REMOTE_QPN_EECN, lap.remote_qpn),
	NUMBER(CM_LAP_REMOTE_CM_RESPONSE_TIMEOUT, lap.remote_response_timeout),
	NUMBER(CM_LAP_ALTERNATE_LOCAL_PORT_LID, lap.path.local_lid),
	NUMBER(CM_LAP_ALTERNATE_REMOTE_PORT_LID, lap.path.remote_lid),
	GID(CM_LAP_ALTERNATE_LOCAL_PORT_GID, lap.path.local_gid),
	GID(CM_LAP_ALTERNATE_REMOTE_PORT_GID, lap.path.remote_gid),
	NUMBER(CM_LAP_ALTERNATE_FLOW_LABEL, lap.path.flow_label),
	NUMBER(CM_LAP_ALTERNATE_PACKET_RATE, lap.path.rate),
	NUMBER(CM_LAP_ALTERNATE_TRAFFIC_CLASS, lap.path.traffic_class),
	NUMBER(CM_LAP_ALTERNATE_HOP_LIMIT, lap.path.hop_limit),
	NUMBER(CM_LAP_ALTERNATE_SL, lap.path.sl),
	NUMBER(CM_LAP_ALTERNATE_SUBNET_LOCAL, lap.path.subnet_local),
	NUMBER(CM_LAP_ALTERNATE_LOCAL_ACK_TIMEOUT, lap.path.ack_timeout),
};

static const struct field apr_fields[] = {
	NUMBER(CM_APR_LOCAL_COMM_ID, local_id),
	NUMBER(CM_APR_REMOTE_COMM_ID, remote_id),
	NUMBER(CM_APR_ADDITIONAL_INFORMATION_LENGTH, info_len),
	NUMBER(CM_APR_AR_STATUS, apr.status),
};

/* The IBA's words are aligned to their size, but for those of 64 bits. */
static __always_inline u64 ibcm_load_word(const u8 *word, u8 size)
{
	if (size == sizeof(u8))
		return *word;
	if (size == sizeof(u16))
		return be16_to_cpu(*(const __be16 *)word);
	if (size == sizeof(u32))
		return be32_to_cpu(*(const __be32 *)word);
	return be64_to_cpu(get_unaligned((const __be64 *)word));
}

/*
 * Several fields can share one word of the MAD or one member, so both of these functions OR
 * their bits into memory that starts as zero.
 */
static __always_inline void ibcm_or_into_word(u8 *word, u8 size, u64 value)
{
	if (size == sizeof(u8))
		*word |= value;
	else if (size == sizeof(u16))
		*(__be16 *)word |= cpu_to_be16(value);
	else if (size == sizeof(u32))
		*(__be32 *)word |= cpu_to_be32(value);
	else
		put_unaligned(cpu_to_be64(ibcm_load_word(word, size) | value), (__be64 *)word);
}

static __always_inline void ibcm_or_into_member(void *member, u8 size, u64 value)
{
	if (size == sizeof(u8))
		*(u8 *)member |= value;
	else if (size == sizeof(u16))
		*(u16 *)member |= value;
	else if (size == sizeof(u32))
		*(u32 *)member |= value;
	else
		*(u64 *)member |= value;
}

static __always_inline u64 ibcm_load_member(const void *member, u8 size)
{
	if (size == sizeof(u8))
		return *(const u8 *)member;
	if (size == sizeof(u16))
		return *(const u16 *)member;
	if (size == sizeof(u32))
		return *(const u32 *)member;
	return *(const u64 *)member;
}

static __always_inline void ibcm_encode_field(const struct field *field, const void *member,
					      u8 *word)
{
	u64 value;

	if (!field->mask) {
		memcpy(word, member, field->size);
		return;
	}
	value = ibcm_load_member(member, field->member_size) >> field->member_shift;
	ibcm_or_into_word(word, field->size, (value << __ffs64(field->mask)) & field->mask);
}

static __always_inline void ibcm_decode_field(const struct field *field, const u8 *word,
					      void *member)
{
	u64 value;

	if (!field->mask) {
		memcpy(member, word, field->size);
		return;
	}
	value = (ibcm_load_word(word, field->size) & field->mask) >> __ffs64(field->mask);
	ibcm_or_into_member(member, field->member_size, value << field->member_shift);
}

/*
 * Each table is walked at compile time, which leaves a few instructions for each field. At run
 * time the walk would be the largest single cost of a connection in this module.
 */
static __always_inline void ibcm_encode_fields(const struct field *fields, size_t count,
					       const struct ibcm_msg *msg, u8 *mad)
{
	size_t i;

#pragma GCC unroll 64
	for (i = 0; i < count; i++)
		ibcm_encode_field(&fields[i], (const u8 *)msg + fields[i].member,
				  mad + fields[i].at);
}

static __always_inline void ibcm_decode_fields(const struct field *fields, size_t count,
					       const u8 *mad, struct ibcm_msg *msg)
{
	size_t i;

#pragma GCC unroll 64
	for (i = 0; i < count; i++)
		ibcm_decode_field(&fields[i], mad + fields[i].at, (u8 *)msg + fields[i].member);
}

#define DEFINE_CODEC(kind)							\
static void ibcm_encode_##kind(const struct ibcm_msg *msg, u8 *mad)		\
{										\
	ibcm_encode_fields(kind##_fields, ARRAY_SIZE(kind##_fields), msg, mad);	\
}										\
static void ibcm_decode_##kind(const u8 *mad, struct ibcm_msg *msg)		\
{										\
	ibcm_decode_fields(kind##_fields, ARRAY_SIZE(kind##_fields), mad, msg);	\
}

DEFINE_CODEC(req)
DEFINE_CODEC(mra)
DEFINE_CODEC(rej)
DEFINE_CODEC(rep)
DEFINE_CODEC(rtu)
DEFINE_CODEC(dreq)
DEFINE_CODEC(drep)
DEFINE_CODEC(sidr_req)
DEFINE_CODEC(sidr_rep)
DEFINE_CODEC(lap)
DEFINE_CODEC(apr)

/* Where a message has its private data or its additional information. */
struct area {
	u8 at;
	u8 size;
};

static const struct layout {
	const char *name;
	void (*encode)(const struct ibcm_msg *msg, u8 *mad);
	void (*decode)(const u8 *mad, struct ibcm_msg *msg);
	struct area data;
	struct area info;
} ibcm_layouts[IBCM_KINDS] = {
	[IBCM_NO_MSG] = { "none" },
	[IBCM_REQ] = {
		"req", ibcm_encode_req, ibcm_decode_req,
		AREA(CM_REQ_PRIVATE_DATA),
	},
	[IBCM_MRA] = {
		"mra", ibcm_encode_mra, ibcm_decode_mra,
		AREA(CM_MRA_PRIVATE_DATA),
	},
	[IBCM_REJ] = {
		"rej", ibcm_encode_rej, ibcm_decode_rej,
		AREA(CM_REJ_PRIVATE_DATA), AREA(CM_REJ_ARI),
	},
	[IBCM_REP] = {
		"rep", ibcm_encode_rep, ibcm_decode_rep,
		AREA(CM_REP_PRIVATE_DATA),
	},
	[IBCM_RTU] = {
		"rtu", ibcm_encode_rtu, ibcm_decode_rtu,
		AREA(CM_RTU_PRIVATE_DATA),
	},
	[IBCM_DREQ] = {
		"dreq", ibcm_encode_dreq, ibcm_decode_dreq,
		AREA(CM_DREQ_PRIVATE_DATA),
	},
	[IBCM_DREP] = {
		"drep", ibcm_encode_drep, ibcm_decode_drep,
		AREA(CM_DREP_PRIVATE_DATA),
	},
	[IBCM_SIDR_REQ] = {
		"sidr_req", ibcm_encode_sidr_req, ibcm_decode_sidr_req,
		AREA(CM_SIDR_REQ_PRIVATE_DATA),
	},
	[IBCM_SIDR_REP] = {
		"sidr_rep", ibcm_encode_sidr_rep, ibcm_decode_sidr_rep,
		AREA(CM_SIDR_REP_PRIVATE_DATA), AREA(CM_SIDR_REP_ADDITIONAL_INFORMATION),
	},
	[IBCM_LAP] = {
		"lap", ibcm_encode_lap, ibcm_decode_lap,
		AREA(CM_LAP_PRIVATE_DATA),
	},
	[IBCM_APR] = {
		"apr", ibcm_encode_apr, ibcm_decode_apr,
		AREA(CM_APR_PRIVATE_DATA), AREA(CM_APR_ADDITIONAL_INFORMATION),
	},
};

bool ibcm_msg_fits(const struct ibcm_msg *msg)
{
	const struct layout *layout = &ibcm_layouts[msg->kind];

	return msg->data_len <= layout->data.size && msg->info_len <= layout->info.size;
}

void ibcm_mad_init(struct ibcm_mad *mad, u16 attribute)
{
	struct ib_mad_hdr *header = (void *)mad->bytes;

	memset(mad, 0, sizeof(*mad));
	header->base_version = IB_MGMT_BASE_VERSION;
	header->mgmt_class = IB_MGMT_CLASS_CM;
	header->class_version = IBCM_CLASS_VERSION;
	header->method = IB_MGMT_METHOD_SEND;
	header->attr_id = cpu_to_be16(attribute);
}

void ibcm_encode(const struct ibcm_msg *msg, struct ibcm_mad *mad)
{
	const struct layout *layout = &ibcm_layouts[msg->kind];
	struct ib_mad_hdr *header = (void *)mad->bytes;

	ibcm_mad_init(mad, FIRST_ATTRIBUTE + msg->kind - IBCM_REQ);
	header->tid = cpu_to_be64(msg->tid);
	header->attr_mod = cpu_to_be32(msg->ece_options);

	layout->encode(msg, mad->bytes);
	if (msg->data_len)
		memcpy(mad->bytes + layout->data.at, msg->data, msg->data_len);
	if (msg->info_len)
		memcpy(mad->bytes + layout->info.at, msg->info, msg->info_len);
}

enum ibcm_kind ibcm_attribute_kind(u16 attribute)
{
	int kind = attribute - FIRST_ATTRIBUTE + IBCM_REQ;

	return kind >= IBCM_REQ && kind < IBCM_KINDS ? kind : IBCM_NO_MSG;
}

enum cm_reason ibcm_decode(const void *bytes, size_t len, struct ibcm_msg *msg)
{
	const struct ib_mad_hdr *header = bytes;
	const struct layout *layout;
	const u8 *mad = bytes;

	memset(msg, 0, sizeof(*msg));
	if (len < IBCM_MAD_SIZE)
		return CM_REASON_MAD_TRUNCATED;
	if (header->base_version != IB_MGMT_BASE_VERSION ||
	    header->mgmt_class != IB_MGMT_CLASS_CM ||
	    header->class_version != IBCM_CLASS_VERSION ||
	    header->method != IB_MGMT_METHOD_SEND)
		return CM_REASON_MAD_BAD_HEADER;
	msg->kind = ibcm_attribute_kind(be16_to_cpu(header->attr_id));
	if (!msg->kind)
		return CM_REASON_MAD_UNKNOWN;

	layout = &ibcm_layouts[msg->kind];
	msg->tid = be64_to_cpu(header->tid);
	msg->ece_options = be32_to_cpu(header->attr_mod);
	layout->decode(mad, msg);
	msg->data = mad + layout->data.at;
	msg->data_len = layout->data.size;
	if (layout->info.size)
		msg->info = mad + layout->info.at;
	return ibcm_msg_fits(msg) ? CM_REASON_NONE : CM_REASON_MAD_BAD_LENGTH;
}

enum ibcm_kind ibcm_mad_kind(const struct ibcm_mad *mad)
{
	const struct ib_mad_hdr *header = (const void *)mad->bytes;

	return ibcm_attribute_kind(be16_to_cpu(header->attr_id));
}

const char *ibcm_kind_name(enum ibcm_kind kind)
{
	return ibcm_layouts[kind].name;
}

/*
 * The wire format of negotiation; Documentation/internals/negotiation.rst has its reasons.
 *
 * A sender chooses its transaction id freely, so no other CM can object to ours. Linux's own
 * CM uses the communication id unchanged, and so never matches. The Q_Key of a REP has a
 * meaning only for reliable datagrams, and carries terms only to a sender that has matched.
 */
#define NEGOTIATING_TID_KEY	0x7263d1a6

#define TERMS_MAGIC		0x72630000
#define TERMS_MAGIC_MASK	0xffff0000
#define TERMS_MTU_SHIFT		8

u32 ibcm_negotiating_tid(u32 comm_id)
{
	return comm_id ^ NEGOTIATING_TID_KEY;
}

u32 ibcm_encode_terms(u8 mtu, u8 traffic_class)
{
	return TERMS_MAGIC | mtu << TERMS_MTU_SHIFT | traffic_class;
}

bool ibcm_decode_terms(u32 qkey, u8 *mtu, u8 *traffic_class)
{
	u8 stated_mtu = qkey >> TERMS_MTU_SHIFT;

	if ((qkey & TERMS_MAGIC_MASK) != TERMS_MAGIC || stated_mtu < IB_MTU_256 ||
	    stated_mtu > IB_MTU_4096)
		return false;
	*mtu = stated_mtu;
	*traffic_class = qkey;
	return true;
}

/*
 * The wire format of the two MADs that only this implementation understands: early copies
 * and hellos. Documentation/internals/retransmission.rst has the layout and its reasons.
 *
 * Both are Sends of the CM class with attribute ids that the protocol does not define, so
 * any other CM drops them without touching a connection. Using another management class
 * would not be safe, because some stacks look at nothing but the attribute id.
 */

/* A hello has this attribute id; an early copy has it or'ed into the usual one. */
#define EXTENSION_ATTRIBUTE	0xff00
/*
 * This goes in the class-specific field, to tell our MADs from another vendor's with the
 * same ids.
 */
#define EXTENSION_MAGIC		0x7263

/*
 * mlx4 with SR-IOV treats the first two words of an unknown attribute as communication ids.
 * If the second word equals an id that mlx4 has assigned, mlx4 rewrites it and may pass the
 * MAD to another function. Its ids count up from 0, so where we have no id to put in that
 * word, we begin the word with this byte.
 */
#define NO_COMM_ID		0xff
#define REQ_RESERVED_AT		(IB_MGMT_MAD_HDR + 4)

#define HELLO_REPLY		BIT(0)

struct ibcm_hello_mad {
	struct ib_mad_hdr header;
	u8 no_comm_ids[8];
	__be32 flags;
	__be32 features;
	__be32 epoch;
	__be32 purpose;
	__be32 channel;
	__be32 qpn;
};

static bool ibcm_kind_has_early_copies(enum ibcm_kind kind)
{
	return kind == IBCM_REQ || kind == IBCM_MRA || kind == IBCM_REP || kind == IBCM_DREQ ||
	       kind == IBCM_LAP;
}

void ibcm_mark_early(struct ibcm_mad *mad)
{
	struct ib_mad_hdr *header = (void *)mad->bytes;

	if (ibcm_mad_kind(mad) == IBCM_REQ)
		mad->bytes[REQ_RESERVED_AT] = NO_COMM_ID;
	header->attr_id |= cpu_to_be16(EXTENSION_ATTRIBUTE);
	header->class_specific = cpu_to_be16(EXTENSION_MAGIC);
}

bool ibcm_unmark_early(struct ibcm_mad *mad)
{
	struct ib_mad_hdr *header = (void *)mad->bytes;
	u16 attribute = be16_to_cpu(header->attr_id) ^ EXTENSION_ATTRIBUTE;
	enum ibcm_kind kind = ibcm_attribute_kind(attribute);

	if (header->class_specific != cpu_to_be16(EXTENSION_MAGIC) ||
	    !ibcm_kind_has_early_copies(kind))
		return false;
	if (kind == IBCM_REQ) {
		if (mad->bytes[REQ_RESERVED_AT] != NO_COMM_ID)
			return false;
		mad->bytes[REQ_RESERVED_AT] = 0;
	}
	header->attr_id = cpu_to_be16(attribute);
	header->class_specific = 0;
	return true;
}

void ibcm_encode_hello(const struct ibcm_hello *hello, struct ibcm_mad *mad)
{
	struct ibcm_hello_mad *wire = (void *)mad->bytes;

	ibcm_mad_init(mad, EXTENSION_ATTRIBUTE);
	wire->header.class_specific = cpu_to_be16(EXTENSION_MAGIC);
	memset(wire->no_comm_ids, NO_COMM_ID, sizeof(wire->no_comm_ids));
	wire->flags = cpu_to_be32(hello->is_reply ? HELLO_REPLY : 0);
	wire->features = cpu_to_be32(hello->features);
	wire->epoch = cpu_to_be32(hello->epoch);
	wire->purpose = cpu_to_be32(hello->purpose);
	wire->channel = cpu_to_be32(hello->channel);
	wire->qpn = cpu_to_be32(hello->qpn);
}

bool ibcm_decode_hello(const struct ibcm_mad *mad, struct ibcm_hello *hello)
{
	const struct ibcm_hello_mad *wire = (const void *)mad->bytes;

	if (wire->header.attr_id != cpu_to_be16(EXTENSION_ATTRIBUTE) ||
	    wire->header.class_specific != cpu_to_be16(EXTENSION_MAGIC) || !wire->epoch)
		return false;
	*hello = (struct ibcm_hello) {
		.features = be32_to_cpu(wire->features),
		.epoch = be32_to_cpu(wire->epoch),
		.is_reply = be32_to_cpu(wire->flags) & HELLO_REPLY,
		.purpose = be32_to_cpu(wire->purpose),
		.channel = be32_to_cpu(wire->channel),
		.qpn = be32_to_cpu(wire->qpn) & IBCM_24_BITS,
	};
	return true;
}
