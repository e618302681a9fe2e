// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding and decoding of SDP's messages. Documentation/internals/sdp.rst lists the points on
 * which the protocol's descriptions differ.
 */
#include <compat/unaligned.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "message.h"

enum {
	MID_OFFSET = 0,
	FLAGS_OFFSET = 1,
	BUFS_OFFSET = 2,
	LEN_OFFSET = 4,
	SEQ_OFFSET = 8,
	ACK_OFFSET = 12,

	SIZE_OFFSET = 16,
	KEY_OFFSET = 20,
	ADDRESS_OFFSET = 24,
	MODE_OFFSET = 16,
	SERVICE_OFFSET = 20,	/* the low half of the service id */

	VERSION_OFFSET = 16,
	CAPABILITIES_OFFSET = 17,
	MAX_ADVERTS_OFFSET = 18,
	WANTED_SIZE_OFFSET = 20,
	EXTENDED_ADVERTS_OFFSET = 66,
};

#define CAN_INVALIDATE		0x1
#define HAS_EXTENDED_ADVERTS	0x2
#define MODE_OF_RECEIVER	0x80
#define SDP_SERVICE		0x0001
#define MAX_ADVERT_LEN		0x80000000U
#define MIN_HELLO_BUFS		3

static const struct sdp_message_type {
	const char *name;
	u8 header;
	bool has_size;
	bool has_payload;
	bool solicited;
} sdp_low_types[] = {
	[SDP_HELLO]		= { "Hello" },
	[SDP_HELLO_ACK]		= { "HelloAck", .solicited = true },
	[SDP_DISCONN]		= { "DisConn", 16 },
	[SDP_ABORT_CONN]	= { "AbortConn", 16, .solicited = true },
	[SDP_SEND_SM]		= { "SendSm", 16, .solicited = true },
	[SDP_RDMA_WR_COMPL]	= { "RdmaWrCompl", 20, .has_size = true, .solicited = true },
	[SDP_RDMA_RD_COMPL]	= { "RdmaRdCompl", 20, .has_size = true, .solicited = true },
	[SDP_MODE_CHANGE]	= { "ModeChange", 20 },
	[SDP_SRC_AVAIL_CANCEL]	= { "SrcAvailCancel", 16, .solicited = true },
	[SDP_SINK_AVAIL_CANCEL]	= { "SinkAvailCancel", 16, .solicited = true },
	[SDP_SINK_CANCEL_ACK]	= { "SinkCancelAck", 16, .solicited = true },
	[SDP_CH_RCV_BUF]	= { "ChRcvBuf", 20, .has_size = true },
	[SDP_CH_RCV_BUF_ACK]	= { "ChRcvBufAck", 20, .has_size = true },
	[SDP_SUSP_COMM]		= { "SuspComm", 24, .solicited = true },
	[SDP_SUSP_COMM_ACK]	= { "SuspCommAck", 16, .solicited = true },
}, sdp_high_types[] = {
	{ "SinkAvail", 36, .has_size = true, .has_payload = true },
	{ "SrcAvail", 32, .has_size = true, .has_payload = true },
	{ "Data", 16, .has_payload = true },
}, sdp_unknown_type = { "unknown" };

static const struct sdp_message_type *sdp_message_type_of(u8 mid)
{
	if (mid >= SDP_SINK_AVAIL)
		return &sdp_high_types[mid - SDP_SINK_AVAIL];
	return mid < ARRAY_SIZE(sdp_low_types) ? &sdp_low_types[mid] : &sdp_unknown_type;
}

static bool sdp_mid_is_advert(u8 mid)
{
	return mid == SDP_SRC_AVAIL || mid == SDP_SINK_AVAIL;
}

u32 sdp_message_encode(const struct sdp_message *message, bool iwarp, u8 *bytes)
{
	const struct sdp_message_type *type = sdp_message_type_of(message->mid);

	memset(bytes, 0, type->header);
	bytes[MID_OFFSET] = message->mid;
	bytes[FLAGS_OFFSET] = message->flags;
	put_unaligned_be16(message->bufs, bytes + BUFS_OFFSET);
	put_unaligned_be32(type->header + message->payload, bytes + LEN_OFFSET);
	put_unaligned_be32(message->seq, bytes + SEQ_OFFSET);
	put_unaligned_be32(message->ack, bytes + ACK_OFFSET);
	if (type->has_size)
		put_unaligned_be32(message->size, bytes + SIZE_OFFSET);
	if (sdp_mid_is_advert(message->mid)) {
		put_unaligned_be32(message->key, bytes + KEY_OFFSET);
		put_unaligned_be32(message->address >> 32, bytes + ADDRESS_OFFSET);
		put_unaligned_be32(message->address, bytes + ADDRESS_OFFSET + 4);
	} else if (message->mid == SDP_MODE_CHANGE) {
		bytes[MODE_OFFSET] = message->mode << 4 |
				     (message->of_receiver ? MODE_OF_RECEIVER : 0);
	} else if (message->mid == SDP_SUSP_COMM) {
		put_unaligned_be16(iwarp ? message->port : SDP_SERVICE, bytes + SERVICE_OFFSET);
		put_unaligned_be16(iwarp ? SDP_SERVICE : message->port, bytes + SERVICE_OFFSET + 2);
	}
	return type->header;
}

static enum cm_reason sdp_decode_service_id(const u8 *bytes, bool iwarp,
					    struct sdp_message *message)
{
	u16 first = get_unaligned_be16(bytes + SERVICE_OFFSET);
	u16 second = get_unaligned_be16(bytes + SERVICE_OFFSET + 2);

	message->port = iwarp ? first : second;
	if (get_unaligned_be32(bytes + SERVICE_OFFSET - 4) ||
	    (iwarp ? second : first) != SDP_SERVICE || !message->port)
		return CM_REASON_SDP_UNEXPECTED;
	return CM_REASON_NONE;
}

static enum cm_reason sdp_decode_body(const u8 *bytes, bool iwarp, struct sdp_message *message)
{
	if (sdp_mid_is_advert(message->mid)) {
		message->key = get_unaligned_be32(bytes + KEY_OFFSET);
		message->address = (u64)get_unaligned_be32(bytes + ADDRESS_OFFSET) << 32 |
				   get_unaligned_be32(bytes + ADDRESS_OFFSET + 4);
		if (!message->size || message->size > MAX_ADVERT_LEN)
			return CM_REASON_SDP_BAD_SIZE;
	}
	switch (message->mid) {
	case SDP_SRC_AVAIL:
		return message->payload > message->size ? CM_REASON_SDP_BAD_SIZE : CM_REASON_NONE;
	case SDP_CH_RCV_BUF:
	case SDP_CH_RCV_BUF_ACK:
		return message->size < SDP_MIN_BUFFER_SIZE ? CM_REASON_SDP_BAD_SIZE :
							     CM_REASON_NONE;
	case SDP_MODE_CHANGE:
		message->of_receiver = bytes[MODE_OFFSET] & MODE_OF_RECEIVER;
		message->mode = bytes[MODE_OFFSET] >> 4 & 7;
		return CM_REASON_NONE;
	case SDP_SUSP_COMM:
		return sdp_decode_service_id(bytes, iwarp, message);
	default:
		return CM_REASON_NONE;
	}
}

enum cm_reason sdp_message_decode(const u8 *bytes, u32 len, bool iwarp,
				  struct sdp_message *message)
{
	const struct sdp_message_type *type;

	memset(message, 0, sizeof(*message));
	if (len < SDP_HEADER_SIZE || get_unaligned_be32(bytes + LEN_OFFSET) != len)
		return CM_REASON_SDP_BAD_LENGTH;
	type = sdp_message_type_of(bytes[MID_OFFSET]);
	if (!type->header)
		return type == &sdp_unknown_type ? CM_REASON_SDP_UNKNOWN_MESSAGE :
						   CM_REASON_SDP_UNEXPECTED;
	if (len < type->header || (len > type->header && !type->has_payload))
		return CM_REASON_SDP_BAD_LENGTH;

	message->mid = bytes[MID_OFFSET];
	message->flags = bytes[FLAGS_OFFSET] & (SDP_OOB_PRESENT | SDP_OOB_PENDING);
	message->bufs = get_unaligned_be16(bytes + BUFS_OFFSET);
	message->seq = get_unaligned_be32(bytes + SEQ_OFFSET);
	message->ack = get_unaligned_be32(bytes + ACK_OFFSET);
	message->payload = len - type->header;
	if (type->has_size)
		message->size = get_unaligned_be32(bytes + SIZE_OFFSET);
	if ((message->flags & SDP_OOB_PRESENT) && (message->mid != SDP_DATA || !message->payload))
		return CM_REASON_SDP_UNEXPECTED;
	return sdp_decode_body(bytes, iwarp, message);
}

struct sdp_hello_layout {
	u8 len;
	u8 version;
	u8 size_offset;
	u8 depths_offset;
};

static struct sdp_hello_layout sdp_hello_layout(enum sdp_mid mid, bool iwarp)
{
	static const struct sdp_hello_layout layouts[2][2] = {
		{ { 92, 0x22, 24 }, { SDP_MAX_HELLO_SIZE, 0x22, 20 } },
		{ { SDP_IWARP_HELLO_SIZE, 0x11, 24, 28 }, { 28, 0x11, 20, 24 } },
	};

	return layouts[iwarp][mid == SDP_HELLO_ACK];
}

u32 sdp_hello_encode(const struct sdp_hello *hello, enum sdp_mid mid, bool iwarp, u8 *bytes)
{
	struct sdp_hello_layout layout = sdp_hello_layout(mid, iwarp);

	memset(bytes, 0, layout.len);
	bytes[MID_OFFSET] = mid;
	put_unaligned_be16(hello->bufs, bytes + BUFS_OFFSET);
	put_unaligned_be32(layout.len, bytes + LEN_OFFSET);
	bytes[VERSION_OFFSET] = layout.version;
	put_unaligned_be16(hello->max_adverts, bytes + MAX_ADVERTS_OFFSET);
	if (mid == SDP_HELLO)
		put_unaligned_be32(hello->wanted_size, bytes + WANTED_SIZE_OFFSET);
	put_unaligned_be32(hello->size, bytes + layout.size_offset);
	if (iwarp) {
		put_unaligned_be16(hello->ird, bytes + layout.depths_offset);
		put_unaligned_be16(hello->ord, bytes + layout.depths_offset + 2);
	} else if (hello->invalidate) {
		bytes[CAPABILITIES_OFFSET] = CAN_INVALIDATE;
	}
	return layout.len;
}

enum cm_reason sdp_hello_decode(const u8 *bytes, u32 len, enum sdp_mid mid, bool iwarp,
				struct sdp_hello *hello)
{
	struct sdp_hello_layout layout = sdp_hello_layout(mid, iwarp);

	memset(hello, 0, sizeof(*hello));
	if (len != layout.len)
		return CM_REASON_SDP_BAD_LENGTH;
	/*
	 * On InfiniBand the length field is not checked: a CM message has a fixed size, and
	 * implementations differ on what they put there.
	 */
	if (bytes[MID_OFFSET] != mid || (iwarp && get_unaligned_be32(bytes + LEN_OFFSET) != len))
		return CM_REASON_SDP_BAD_HELLO;
	if (bytes[VERSION_OFFSET] >> 4 != layout.version >> 4)
		return CM_REASON_SDP_BAD_VERSION;

	hello->bufs = get_unaligned_be16(bytes + BUFS_OFFSET);
	hello->size = get_unaligned_be32(bytes + layout.size_offset);
	hello->max_adverts = get_unaligned_be16(bytes + MAX_ADVERTS_OFFSET);
	hello->invalidate = iwarp || (bytes[CAPABILITIES_OFFSET] & CAN_INVALIDATE);
	if (mid == SDP_HELLO)
		hello->wanted_size = get_unaligned_be32(bytes + WANTED_SIZE_OFFSET);
	if (iwarp) {
		hello->ird = get_unaligned_be16(bytes + layout.depths_offset);
		hello->ord = get_unaligned_be16(bytes + layout.depths_offset + 2);
		if (!hello->max_adverts || !hello->ird || !hello->ord)
			return CM_REASON_SDP_BAD_HELLO;
	} else if (!hello->max_adverts && (bytes[CAPABILITIES_OFFSET] & HAS_EXTENDED_ADVERTS)) {
		hello->max_adverts = get_unaligned_be16(bytes + EXTENDED_ADVERTS_OFFSET);
	}
	if (hello->bufs < MIN_HELLO_BUFS || hello->size < SDP_MIN_BUFFER_SIZE)
		return CM_REASON_SDP_BAD_HELLO;
	return CM_REASON_NONE;
}

bool sdp_message_is_solicited(const struct sdp_message *message)
{
	return sdp_message_type_of(message->mid)->solicited || message->flags;
}

const char *sdp_message_name(u8 mid)
{
	return sdp_message_type_of(mid)->name;
}
