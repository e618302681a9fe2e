// SPDX-License-Identifier: GPL-2.0
/* Encoding and parsing of MPA's start-up frames: RFC 5044 section 7, and RFC 6581. */
#include <compat/crc.h>
#include <compat/unaligned.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "frame.h"

#define KEY_LEN		16
#define FLAGS_OFFSET	16
#define REVISION_OFFSET	17
#define LENGTH_OFFSET	18
#define IRD_OFFSET	20
#define ORD_OFFSET	22
#define ENHANCED_LEN	4

#define FLAG_MARKERS	0x80
#define FLAG_CRC	0x40
#define FLAG_REJECTED	0x20
#define FLAG_ENHANCED	0x10

#define IRD_PEER_TO_PEER	0x8000
#define IRD_RTR_SEND		0x4000
#define ORD_RTR_WRITE		0x8000
#define ORD_RTR_READ		0x4000
#define DEPTH_MASK		0x3fff

/* The lengths of the parts of a framed PDU (FPDU). */
#define MARKER_LEN	4
#define LENGTH_LEN	2
#define TAGGED_LEN	14
#define UNTAGGED_LEN	18
#define READ_LEN	28
#define CAUSE_LEN	4
#define CRC_LEN		4

static const char *iwcm_mpa_key(bool is_reply)
{
	return is_reply ? "MPA ID Rep Frame" : "MPA ID Req Frame";
}

static void iwcm_mpa_parse_enhanced(const u8 *bytes, struct mpa_frame *frame)
{
	u16 ird = get_unaligned_be16(bytes + IRD_OFFSET),
	    ord = get_unaligned_be16(bytes + ORD_OFFSET);

	frame->ird = ird & DEPTH_MASK;
	frame->ord = ord & DEPTH_MASK;
	frame->peer_to_peer = ird & IRD_PEER_TO_PEER;
	if (frame->peer_to_peer)
		frame->rtr = (ird & IRD_RTR_SEND ? IW_MPA_RTR_SEND : 0) |
			     (ord & ORD_RTR_WRITE ? IW_MPA_RTR_WRITE : 0) |
			     (ord & ORD_RTR_READ ? IW_MPA_RTR_READ : 0);
}

static void iwcm_mpa_encode_enhanced(const struct mpa_frame *frame, u8 *bytes)
{
	u16 ird = frame->ird | (frame->peer_to_peer ? IRD_PEER_TO_PEER : 0) |
		  (frame->rtr & IW_MPA_RTR_SEND ? IRD_RTR_SEND : 0);
	u16 ord = frame->ord | (frame->rtr & IW_MPA_RTR_WRITE ? ORD_RTR_WRITE : 0) |
		  (frame->rtr & IW_MPA_RTR_READ ? ORD_RTR_READ : 0);

	put_unaligned_be16(ird, bytes + IRD_OFFSET);
	put_unaligned_be16(ord, bytes + ORD_OFFSET);
}

/*
 * Parse the @len bytes that have arrived so far, and return the reason if they are invalid.
 * Otherwise *@missing is how many more bytes may be read without passing the end of the frame, and
 * when that is 0, @frame is filled in. A peer that is still in streaming mode is detected at the
 * first byte that differs from the key.
 */
enum cm_reason iwcm_mpa_parse(const u8 *bytes, size_t len, bool is_reply, struct mpa_frame *frame,
			      size_t *missing)
{
	size_t key_len = min_t(size_t, len, KEY_LEN), total, data_offset;
	u8 flags, revision;
	bool enhanced;

	if (memcmp(bytes, iwcm_mpa_key(is_reply), key_len)) {
		if (memcmp(bytes, iwcm_mpa_key(!is_reply), key_len))
			return CM_REASON_MPA_PEER_STREAMING;
		if (key_len == KEY_LEN)
			return CM_REASON_MPA_WRONG_ROLE;
	}
	if (len < MPA_HEADER_LEN) {
		*missing = MPA_HEADER_LEN - len;
		return CM_REASON_NONE;
	}

	flags = bytes[FLAGS_OFFSET];
	revision = bytes[REVISION_OFFSET];
	if (revision != 1 && revision != 2)
		return CM_REASON_MPA_BAD_REVISION;
	enhanced = revision == 2 && (flags & FLAG_ENHANCED);
	data_offset = MPA_HEADER_LEN + (enhanced ? ENHANCED_LEN : 0);
	total = MPA_HEADER_LEN + get_unaligned_be16(bytes + LENGTH_OFFSET);
	if (total < data_offset || total > MPA_MAX_FRAME_LEN)
		return CM_REASON_MPA_BAD_LENGTH;
	*missing = total - min(len, total);
	if (*missing)
		return CM_REASON_NONE;

	*frame = (struct mpa_frame) {
		.is_reply = is_reply,
		.markers = flags & FLAG_MARKERS,
		.crc = flags & FLAG_CRC,
		.rejected = is_reply && (flags & FLAG_REJECTED),
		.enhanced = enhanced,
		.revision = revision,
		.data_len = total - data_offset,
		.data = bytes + data_offset,
	};
	if (enhanced)
		iwcm_mpa_parse_enhanced(bytes, frame);
	return CM_REASON_NONE;
}

/*
 * Encode @frame and return its length. @bytes must have room for MPA_MAX_FRAME_LEN, and the private
 * data must fit in a frame.
 */
size_t iwcm_mpa_encode(const struct mpa_frame *frame, u8 *bytes)
{
	size_t len = MPA_HEADER_LEN;

	memcpy(bytes, iwcm_mpa_key(frame->is_reply), KEY_LEN);
	bytes[FLAGS_OFFSET] = (frame->markers ? FLAG_MARKERS : 0) | (frame->crc ? FLAG_CRC : 0) |
			  (frame->rejected ? FLAG_REJECTED : 0) |
			  (frame->enhanced ? FLAG_ENHANCED : 0);
	bytes[REVISION_OFFSET] = frame->revision;
	if (frame->enhanced) {
		iwcm_mpa_encode_enhanced(frame, bytes);
		len += ENHANCED_LEN;
	}
	if (frame->data_len)
		memcpy(bytes + len, frame->data, frame->data_len);
	len += frame->data_len;
	put_unaligned_be16(len - MPA_HEADER_LEN, bytes + LENGTH_OFFSET);
	return len;
}

/* Encode an RDMAP Terminate as the first FPDU of a connection, and return its length. */
size_t iwcm_mpa_encode_terminate(enum mpa_terminate_code code, const struct iw_mpa_terms *terms,
				 u8 *bytes)
{
	const u8 pdu[LENGTH_LEN + UNTAGGED_LEN + CAUSE_LEN] = {
		[1] = UNTAGGED_LEN + CAUSE_LEN,
		[2] = 0x41,	/* DDP: last segment, version 1 */
		[3] = 0x47,	/* RDMAP: version 1, opcode Terminate */
		[11] = 2,	/* queue number */
		[15] = 1,	/* message sequence number */
		[20] = 0x20,	/* layer: LLP; error type: MPA */
		[21] = code,
	};
	size_t len = terms->send_markers ? MARKER_LEN : 0, i;
	u32 crc = 0;

	memset(bytes, 0, len);
	memcpy(bytes + len, pdu, sizeof(pdu));
	len += sizeof(pdu);
	if (terms->crc)
		crc = ~cm_crc32c(~0, bytes, len);
	for (i = 0; i < CRC_LEN; i++)
		bytes[len++] = crc >> 8 * i;
	return len;
}

/* Returns the length on the wire of the ready-to-receive (RTR) message, or 0 if there is none. */
size_t iwcm_mpa_rtr_len(const struct iw_mpa_terms *terms)
{
	size_t framing = (terms->receive_markers ? MARKER_LEN : 0) + LENGTH_LEN + CRC_LEN;

	switch (terms->rtr) {
	case IW_MPA_RTR_WRITE:
		return framing + TAGGED_LEN;
	case IW_MPA_RTR_READ:
		return framing + UNTAGGED_LEN + READ_LEN;
	case IW_MPA_RTR_SEND:
		return framing + UNTAGGED_LEN;
	default:
		return 0;
	}
}
