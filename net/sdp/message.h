/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_MESSAGE_H
#define SDP_MESSAGE_H

#include <linux/types.h>
#include <rdma/cm_reason.h>

#define SDP_HEADER_SIZE		16
/* Of any message, before its payload. */
#define SDP_MAX_HEADER_SIZE	36
#define SDP_MIN_BUFFER_SIZE	(SDP_MAX_HEADER_SIZE + 1)
#define SDP_MAX_HELLO_SIZE	196
#define SDP_IWARP_HELLO_SIZE	32
/* How far ahead of its byte urgent data may be announced. */
#define SDP_MAX_URGENT_OFFSET	65535

enum sdp_mid {
	SDP_HELLO		= 0x00,
	SDP_HELLO_ACK		= 0x01,
	SDP_DISCONN		= 0x02,
	SDP_ABORT_CONN		= 0x03,
	SDP_SEND_SM		= 0x04,
	SDP_RDMA_WR_COMPL	= 0x05,
	SDP_RDMA_RD_COMPL	= 0x06,
	SDP_MODE_CHANGE		= 0x07,
	SDP_SRC_AVAIL_CANCEL	= 0x08,
	SDP_SINK_AVAIL_CANCEL	= 0x09,
	SDP_SINK_CANCEL_ACK	= 0x0a,
	SDP_CH_RCV_BUF		= 0x0b,
	SDP_CH_RCV_BUF_ACK	= 0x0c,
	SDP_SUSP_COMM		= 0x0d,
	SDP_SUSP_COMM_ACK	= 0x0e,
	SDP_SINK_AVAIL		= 0xfd,
	SDP_SRC_AVAIL		= 0xfe,
	SDP_DATA		= 0xff,
};

#define SDP_OOB_PRESENT	0x01
#define SDP_OOB_PENDING	0x02

enum sdp_mode {
	SDP_BUFFERED,
	SDP_COMBINED,
	SDP_PIPELINED,
};

/**
 * struct sdp_message - any message but Hello and HelloAck; fields that it lacks are zero
 * @mid: enum sdp_mid
 * @flags: SDP_OOB_*
 * @bufs: how many messages after @ack its sender can take
 * @seq: its number
 * @ack: that of the last one that its sender has received
 * @payload: how many bytes of the stream follow the header
 * @size: of an advertised buffer, of what was read or written, or of receive buffers
 * @key: of an advertised buffer
 * @address: likewise
 * @port: SuspComm: where to connect next
 * @mode: ModeChange: enum sdp_mode, or any other value of three bits
 * @of_receiver: ModeChange: it is about what the message's receiver sends
 */
struct sdp_message {
	u8 mid;
	u8 flags;
	u16 bufs;
	u32 seq;
	u32 ack;
	u32 payload;
	u32 size;
	u32 key;
	u64 address;
	u16 port;
	u8 mode;
	bool of_receiver;
};

/**
 * struct sdp_hello - a Hello or HelloAck, less the addresses, which are rdma_cm's
 * @bufs: the receive buffers that its sender has posted
 * @size: their size
 * @wanted_size: Hello: what it would like the other end's to be
 * @max_adverts: how many SrcAvail it takes at a time
 * @ird: iWARP: the RDMA Reads that it serves at a time
 * @ord: iWARP: those that it has outstanding
 * @invalidate: its keys may be invalidated by a Send
 */
struct sdp_hello {
	u16 bufs;
	u32 size;
	u32 wanted_size;
	u16 max_adverts;
	u16 ird;
	u16 ord;
	bool invalidate;
};

/* Each writes all but the payload, and returns how much that was. */
u32 sdp_message_encode(const struct sdp_message *message, bool iwarp, u8 *bytes);
u32 sdp_hello_encode(const struct sdp_hello *hello, enum sdp_mid mid, bool iwarp, u8 *bytes);

enum cm_reason sdp_message_decode(const u8 *bytes, u32 len, bool iwarp,
				  struct sdp_message *message);
enum cm_reason sdp_hello_decode(const u8 *bytes, u32 len, enum sdp_mid mid, bool iwarp,
				struct sdp_hello *hello);

bool sdp_message_is_solicited(const struct sdp_message *message);
const char *sdp_message_name(u8 mid);

#endif /* SDP_MESSAGE_H */
