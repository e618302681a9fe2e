// SPDX-License-Identifier: GPL-2.0
/* The codec for SDP's messages. Documentation/admin/sdp.rst has the points where sources differ. */
#include <compat/unaligned.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "message.h"

enum {
	MID_AT = 0,
	FLAGS_AT = 1,
	BUFS_AT = 2,
	LEN_AT = 4,
	SEQ_AT = 8,
	ACK_AT = 12,

	SIZE_AT = 16,
	KEY_AT = 20,
	ADDRESS_AT = 24,
	MODE_AT = 16,
	SERVICE_AT = 20,	/* the low half of the service id */

	VERSION_AT = 16,
	CAPABILITIES_AT = 17,
	MAX_ADVERTS_AT = 18,
	WANTED_SIZE_AT = 20,
	EXTENDED_ADVERTS_AT = 66,
};

#define CAN_INVALIDATE		0x1
#define HAS_EXTENDED_ADVERTS	0x2
#define MODE_OF_RECEIVER	0x80
#define SDP_SERVICE		0x0001
#define LARGEST_ADVERT		0x80000000U
#define FEWEST_BUFFERS		3

static const struct kind {
	const char *name;
	u8 header;
	bool has_size;
	bool has_payload;
	bool solicited;
} kinds[] = {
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
}, last_kinds[] = {
	{ "SinkAvail", 36, .has_size = true, .has_payload = true },
	{ "SrcAvail", 32, .has_size = true, .has_payload = true },
	{ "Data", 16, .has_payload = true },
}, unknown = { "unknown" };

static const struct kind *kind_of(u8 mid)
{
	if (mid >= SDP_SINK_AVAIL)
		return &last_kinds[mid - SDP_SINK_AVAIL];
	return mid < ARRAY_SIZE(kinds) ? &kinds[mid] : &unknown;
}

static bool is_advert(u8 mid)
{
	return mid == SDP_SRC_AVAIL || mid == SDP_SINK_AVAIL;
}

u32 sdp_message_encode(const struct sdp_message *message, bool iwarp, u8 *bytes)
{
	const struct kind *kind = kind_of(message->mid);

	memset(bytes, 0, kind->header);
	bytes[MID_AT] = message->mid;
	bytes[FLAGS_AT] = message->flags;
	put_unaligned_be16(message->bufs, bytes + BUFS_AT);
	put_unaligned_be32(kind->header + message->payload, bytes + LEN_AT);
	put_unaligned_be32(message->seq, bytes + SEQ_AT);
	put_unaligned_be32(message->ack, bytes + ACK_AT);
	if (kind->has_size)
		put_unaligned_be32(message->size, bytes + SIZE_AT);
	if (is_advert(message->mid)) {
		put_unaligned_be32(message->key, bytes + KEY_AT);
		put_unaligned_be32(message->address >> 32, bytes + ADDRESS_AT);
		put_unaligned_be32(message->address, bytes + ADDRESS_AT + 4);
	} else if (message->mid == SDP_MODE_CHANGE) {
		bytes[MODE_AT] = message->mode << 4 | (message->of_receiver ? MODE_OF_RECEIVER : 0);
	} else if (message->mid == SDP_SUSP_COMM) {
		put_unaligned_be16(iwarp ? message->port : SDP_SERVICE, bytes + SERVICE_AT);
		put_unaligned_be16(iwarp ? SDP_SERVICE : message->port, bytes + SERVICE_AT + 2);
	}
	return kind->header;
}

static enum cm_reason decode_service(const u8 *bytes, bool iwarp, struct sdp_message *message)
{
	u16 first = get_unaligned_be16(bytes + SERVICE_AT);
	u16 second = get_unaligned_be16(bytes + SERVICE_AT + 2);

	message->port = iwarp ? first : second;
	if (get_unaligned_be32(bytes + SERVICE_AT - 4) || (iwarp ? second : first) != SDP_SERVICE ||
	    !message->port)
		return CM_REASON_SDP_UNEXPECTED;
	return CM_REASON_NONE;
}

static enum cm_reason decode_body(const u8 *bytes, bool iwarp, struct sdp_message *message)
{
	if (is_advert(message->mid)) {
		message->key = get_unaligned_be32(bytes + KEY_AT);
		message->address = (u64)get_unaligned_be32(bytes + ADDRESS_AT) << 32 |
				   get_unaligned_be32(bytes + ADDRESS_AT + 4);
		if (!message->size || message->size > LARGEST_ADVERT)
			return CM_REASON_SDP_BAD_SIZE;
	}
	switch (message->mid) {
	case SDP_SRC_AVAIL:
		return message->payload > message->size ? CM_REASON_SDP_BAD_SIZE : CM_REASON_NONE;
	case SDP_CH_RCV_BUF:
	case SDP_CH_RCV_BUF_ACK:
		return message->size < SDP_SMALLEST_BUFFER ? CM_REASON_SDP_BAD_SIZE :
							     CM_REASON_NONE;
	case SDP_MODE_CHANGE:
		message->of_receiver = bytes[MODE_AT] & MODE_OF_RECEIVER;
		message->mode = bytes[MODE_AT] >> 4 & 7;
		return CM_REASON_NONE;
	case SDP_SUSP_COMM:
		return decode_service(bytes, iwarp, message);
	default:
		return CM_REASON_NONE;
	}
}

enum cm_reason sdp_message_decode(const u8 *bytes, u32 len, bool iwarp,
				  struct sdp_message *message)
{
	const struct kind *kind;

	memset(message, 0, sizeof(*message));
	if (len < SDP_HEADER_SIZE || get_unaligned_be32(bytes + LEN_AT) != len)
		return CM_REASON_SDP_BAD_LENGTH;
	kind = kind_of(bytes[MID_AT]);
	if (!kind->header)
		return kind == &unknown ? CM_REASON_SDP_UNKNOWN_MESSAGE : CM_REASON_SDP_UNEXPECTED;
	if (len < kind->header || (len > kind->header && !kind->has_payload))
		return CM_REASON_SDP_BAD_LENGTH;

	message->mid = bytes[MID_AT];
	message->flags = bytes[FLAGS_AT] & (SDP_OOB_PRESENT | SDP_OOB_PENDING);
	message->bufs = get_unaligned_be16(bytes + BUFS_AT);
	message->seq = get_unaligned_be32(bytes + SEQ_AT);
	message->ack = get_unaligned_be32(bytes + ACK_AT);
	message->payload = len - kind->header;
	if (kind->has_size)
		message->size = get_unaligned_be32(bytes + SIZE_AT);
	if ((message->flags & SDP_OOB_PRESENT) && (message->mid != SDP_DATA || !message->payload))
		return CM_REASON_SDP_UNEXPECTED;
	return decode_body(bytes, iwarp, message);
}

struct hello_layout {
	u8 len;
	u8 version;
	u8 size_at;
	u8 depths_at;
};

static struct hello_layout hello_layout(enum sdp_mid mid, bool iwarp)
{
	static const struct hello_layout layouts[2][2] = {
		{ { 92, 0x22, 24 }, { SDP_LONGEST_HELLO, 0x22, 20 } },
		{ { SDP_IWARP_HELLO_SIZE, 0x11, 24, 28 }, { 28, 0x11, 20, 24 } },
	};

	return layouts[iwarp][mid == SDP_HELLO_ACK];
}

u32 sdp_hello_encode(const struct sdp_hello *hello, enum sdp_mid mid, bool iwarp, u8 *bytes)
{
	struct hello_layout layout = hello_layout(mid, iwarp);

	memset(bytes, 0, layout.len);
	bytes[MID_AT] = mid;
	put_unaligned_be16(hello->bufs, bytes + BUFS_AT);
	put_unaligned_be32(layout.len, bytes + LEN_AT);
	bytes[VERSION_AT] = layout.version;
	put_unaligned_be16(hello->max_adverts, bytes + MAX_ADVERTS_AT);
	if (mid == SDP_HELLO)
		put_unaligned_be32(hello->wanted_size, bytes + WANTED_SIZE_AT);
	put_unaligned_be32(hello->size, bytes + layout.size_at);
	if (iwarp) {
		put_unaligned_be16(hello->ird, bytes + layout.depths_at);
		put_unaligned_be16(hello->ord, bytes + layout.depths_at + 2);
	} else if (hello->invalidate) {
		bytes[CAPABILITIES_AT] = CAN_INVALIDATE;
	}
	return layout.len;
}

enum cm_reason sdp_hello_decode(const u8 *bytes, u32 len, enum sdp_mid mid, bool iwarp,
				struct sdp_hello *hello)
{
	struct hello_layout layout = hello_layout(mid, iwarp);

	memset(hello, 0, sizeof(*hello));
	if (len != layout.len)
		return CM_REASON_SDP_BAD_LENGTH;
	/* In a CM message the length is fixed, and implementations differ on what to claim. */
	if (bytes[MID_AT] != mid || (iwarp && get_unaligned_be32(bytes + LEN_AT) != len))
		return CM_REASON_SDP_BAD_HELLO;
	if (bytes[VERSION_AT] >> 4 != layout.version >> 4)
		return CM_REASON_SDP_BAD_VERSION;

	hello->bufs = get_unaligned_be16(bytes + BUFS_AT);
	hello->size = get_unaligned_be32(bytes + layout.size_at);
	hello->max_adverts = get_unaligned_be16(bytes + MAX_ADVERTS_AT);
	hello->invalidate = iwarp || (bytes[CAPABILITIES_AT] & CAN_INVALIDATE);
	if (mid == SDP_HELLO)
		hello->wanted_size = get_unaligned_be32(bytes + WANTED_SIZE_AT);
	if (iwarp) {
		hello->ird = get_unaligned_be16(bytes + layout.depths_at);
		hello->ord = get_unaligned_be16(bytes + layout.depths_at + 2);
		if (!hello->max_adverts || !hello->ird || !hello->ord)
			return CM_REASON_SDP_BAD_HELLO;
	} else if (!hello->max_adverts && (bytes[CAPABILITIES_AT] & HAS_EXTENDED_ADVERTS)) {
		hello->max_adverts = get_unaligned_be16(bytes + EXTENDED_ADVERTS_AT);
	}
	if (hello->bufs < FEWEST_BUFFERS || hello->size < SDP_SMALLEST_BUFFER)
		return CM_REASON_SDP_BAD_HELLO;
	return CM_REASON_NONE;
}

bool sdp_message_is_solicited(const struct sdp_message *message)
{
	return kind_of(message->mid)->solicited || message->flags;
}

const char *sdp_message_name(u8 mid)
{
	return kind_of(mid)->name;
}
