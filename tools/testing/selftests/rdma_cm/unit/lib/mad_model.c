// SPDX-License-Identifier: GPL-2.0
/*
 * The second codec for CM messages. The layouts are those of IBTA volume 1, chapter 12,
 * with the vendor ID of ECE added.
 */
#include <endian.h>
#include <string.h>

#include "mad_model.h"

#define BODY(byte) (MODEL_HEADER_SIZE + (byte))

#define MEMBER(...) (((struct ibcm_msg *)NULL)->__VA_ARGS__)

#define AT(name, member, first_bit, width, shift) \
	{ name, first_bit, width, (size_t)&(member), sizeof(member), shift }

/* As in the specification: the byte after the header, the bit from its top, the width. */
#define FIELD(byte, bit, width, name)	AT(#name, MEMBER(name), BODY(byte) * 8 + (bit), width, 0)
#define PIECE(byte, width, name, shift)	AT(#name, MEMBER(name), BODY(byte) * 8, width, shift)
#define HEADER(byte, width, name)	AT(#name, MEMBER(name), (byte) * 8, width, 0)

const struct model_field model_header[] = {
	HEADER(8, 64, tid),
	HEADER(20, 32, ece_options),
	{}
};

/* The remote EE context (40) and "RDC exists" (50, bit 4) are for RD, and stay zero. */
static const struct model_field req[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(5, 0, 24, ece_vendor),
	FIELD(8, 0, 64, req.service_id),
	FIELD(16, 0, 64, req.qp.ca_guid),
	FIELD(28, 0, 32, req.qp.qkey),
	FIELD(32, 0, 24, req.qp.qpn),
	FIELD(35, 0, 8, req.qp.responder_resources),
	FIELD(36, 0, 24, req.qp.eecn),
	FIELD(39, 0, 8, req.qp.initiator_depth),
	FIELD(43, 0, 5, req.remote_response_timeout),
	FIELD(43, 5, 2, req.transport),
	FIELD(43, 7, 1, req.qp.flow_control),
	FIELD(44, 0, 24, req.qp.starting_psn),
	FIELD(47, 0, 5, req.local_response_timeout),
	FIELD(47, 5, 3, req.retry_count),
	FIELD(48, 0, 16, req.pkey),
	FIELD(50, 0, 4, req.mtu),
	FIELD(50, 5, 3, req.qp.rnr_retry_count),
	FIELD(51, 0, 4, req.max_cm_retries),
	FIELD(51, 4, 1, req.qp.srq),
	FIELD(51, 5, 3, req.extended_transport),
	FIELD(52, 0, 16, req.primary.local_lid),
	FIELD(54, 0, 16, req.primary.remote_lid),
	FIELD(56, 0, 128, req.primary.local_gid),
	FIELD(72, 0, 128, req.primary.remote_gid),
	FIELD(88, 0, 20, req.primary.flow_label),
	FIELD(91, 2, 6, req.primary.rate),
	FIELD(92, 0, 8, req.primary.traffic_class),
	FIELD(93, 0, 8, req.primary.hop_limit),
	FIELD(94, 0, 4, req.primary.sl),
	FIELD(94, 4, 1, req.primary.subnet_local),
	FIELD(95, 0, 5, req.primary.ack_timeout),
	FIELD(96, 0, 16, req.alternate.local_lid),
	FIELD(98, 0, 16, req.alternate.remote_lid),
	FIELD(100, 0, 128, req.alternate.local_gid),
	FIELD(116, 0, 128, req.alternate.remote_gid),
	FIELD(132, 0, 20, req.alternate.flow_label),
	FIELD(135, 2, 6, req.alternate.rate),
	FIELD(136, 0, 8, req.alternate.traffic_class),
	FIELD(137, 0, 8, req.alternate.hop_limit),
	FIELD(138, 0, 4, req.alternate.sl),
	FIELD(138, 4, 1, req.alternate.subnet_local),
	FIELD(139, 0, 5, req.alternate.ack_timeout),
	{}
};

static const struct model_field mra[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(8, 0, 2, mra.subject),
	FIELD(9, 0, 5, mra.service_timeout),
	{}
};

static const struct model_field rej[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(8, 0, 2, rej.subject),
	FIELD(9, 0, 7, info_len),
	FIELD(10, 0, 16, rej.reason),
	{}
};

static const struct model_field rep[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(8, 0, 32, rep.qp.qkey),
	FIELD(12, 0, 24, rep.qp.qpn),
	PIECE(15, 8, ece_vendor, 16),
	FIELD(16, 0, 24, rep.qp.eecn),
	PIECE(19, 8, ece_vendor, 8),
	FIELD(20, 0, 24, rep.qp.starting_psn),
	PIECE(23, 8, ece_vendor, 0),
	FIELD(24, 0, 8, rep.qp.responder_resources),
	FIELD(25, 0, 8, rep.qp.initiator_depth),
	FIELD(26, 0, 5, rep.target_ack_delay),
	FIELD(26, 5, 2, rep.failover),
	FIELD(26, 7, 1, rep.qp.flow_control),
	FIELD(27, 0, 3, rep.qp.rnr_retry_count),
	FIELD(27, 3, 1, rep.qp.srq),
	FIELD(28, 0, 64, rep.qp.ca_guid),
	{}
};

static const struct model_field ids_only[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	{}
};

static const struct model_field dreq[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(8, 0, 24, dreq.remote_qpn),
	{}
};

static const struct model_field sidr_req[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 16, sidr_req.pkey),
	FIELD(8, 0, 64, sidr_req.service_id),
	{}
};

static const struct model_field sidr_rep[] = {
	FIELD(0, 0, 32, remote_id),
	FIELD(4, 0, 8, sidr_rep.status),
	FIELD(5, 0, 8, info_len),
	PIECE(6, 16, ece_vendor, 8),
	FIELD(8, 0, 24, sidr_rep.qpn),
	PIECE(11, 8, ece_vendor, 0),
	FIELD(12, 0, 64, sidr_rep.service_id),
	FIELD(20, 0, 32, sidr_rep.qkey),
	{}
};

/* A LAP's path has a different layout from a REQ's. */
static const struct model_field lap[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(12, 0, 24, lap.remote_qpn),
	FIELD(15, 0, 5, lap.remote_response_timeout),
	FIELD(20, 0, 16, lap.path.local_lid),
	FIELD(22, 0, 16, lap.path.remote_lid),
	FIELD(24, 0, 128, lap.path.local_gid),
	FIELD(40, 0, 128, lap.path.remote_gid),
	FIELD(56, 0, 20, lap.path.flow_label),
	FIELD(59, 0, 8, lap.path.traffic_class),
	FIELD(60, 0, 8, lap.path.hop_limit),
	FIELD(61, 2, 6, lap.path.rate),
	FIELD(62, 0, 4, lap.path.sl),
	FIELD(62, 4, 1, lap.path.subnet_local),
	FIELD(63, 0, 5, lap.path.ack_timeout),
	{}
};

static const struct model_field apr[] = {
	FIELD(0, 0, 32, local_id),
	FIELD(4, 0, 32, remote_id),
	FIELD(8, 0, 8, info_len),
	FIELD(9, 0, 8, apr.status),
	{}
};

const struct model_layout model_layouts[IBCM_KINDS] = {
	[IBCM_REQ]	= { "req",	0x10, req,	BODY(140), 92 },
	[IBCM_MRA]	= { "mra",	0x11, mra,	BODY(10), 222 },
	[IBCM_REJ]	= { "rej",	0x12, rej,	BODY(84), 148, BODY(12), 72 },
	[IBCM_REP]	= { "rep",	0x13, rep,	BODY(36), 196 },
	[IBCM_RTU]	= { "rtu",	0x14, ids_only,	BODY(8), 224 },
	[IBCM_DREQ]	= { "dreq",	0x15, dreq,	BODY(12), 220 },
	[IBCM_DREP]	= { "drep",	0x16, ids_only,	BODY(8), 224 },
	[IBCM_SIDR_REQ]	= { "sidr_req",	0x17, sidr_req,	BODY(16), 216 },
	[IBCM_SIDR_REP]	= { "sidr_rep",	0x18, sidr_rep,	BODY(96), 136, BODY(24), 72 },
	[IBCM_LAP]	= { "lap",	0x19, lap,	BODY(64), 168 },
	[IBCM_APR]	= { "apr",	0x1a, apr,	BODY(84), 148, BODY(12), 72 },
};

/* The byte of struct ibcm_msg that holds bit @bit of a field's member. */
static int member_byte(const struct model_field *field, int bit)
{
	bool big_endian = field->size > sizeof(u64) || BYTE_ORDER == BIG_ENDIAN;

	return field->member + (big_endian ? field->size - 1 - bit / 8 : bit / 8);
}

void model_set_bit(struct ibcm_msg *msg, const struct model_field *field, int bit)
{
	((u8 *)msg)[member_byte(field, bit)] |= BIT(bit % 8);
}

static void put_fields(const struct model_field *field, const struct ibcm_msg *msg, u8 *mad)
{
	for (; field->name; field++) {
		for (int i = 0; i < field->width; i++) {
			int wire = field->first_bit + field->width - 1 - i;
			int bit = field->shift + i;

			if (((const u8 *)msg)[member_byte(field, bit)] & BIT(bit % 8))
				mad[wire / 8] |= 0x80 >> wire % 8;
		}
	}
}

static void get_fields(const struct model_field *field, const u8 *mad, struct ibcm_msg *msg)
{
	for (; field->name; field++) {
		for (int i = 0; i < field->width; i++) {
			int wire = field->first_bit + field->width - 1 - i;

			if (mad[wire / 8] & (0x80 >> wire % 8))
				model_set_bit(msg, field, field->shift + i);
		}
	}
}

void model_encode(const struct ibcm_msg *msg, u8 *mad)
{
	/* Base version, class, class version, method. */
	static const u8 start[] = { 1, 0x07, 2, 0x03 };
	const struct model_layout *layout = &model_layouts[msg->kind];

	memset(mad, 0, MODEL_MAD_SIZE);
	memcpy(mad, start, sizeof(start));
	mad[MODEL_ATTRIBUTE_AT] = layout->attribute >> 8;
	mad[MODEL_ATTRIBUTE_AT + 1] = layout->attribute;
	put_fields(model_header, msg, mad);
	put_fields(layout->fields, msg, mad);
	if (msg->data_len)
		memcpy(mad + layout->data_at, msg->data, msg->data_len);
	if (msg->info_len)
		memcpy(mad + layout->info_at, msg->info, msg->info_len);
}

void model_decode(enum ibcm_kind kind, const u8 *mad, struct ibcm_msg *msg)
{
	const struct model_layout *layout = &model_layouts[kind];

	memset(msg, 0, sizeof(*msg));
	msg->kind = kind;
	get_fields(model_header, mad, msg);
	get_fields(layout->fields, mad, msg);
	msg->data = mad + layout->data_at;
	msg->data_len = layout->data_size;
	if (layout->info_size)
		msg->info = mad + layout->info_at;
}
