/* SPDX-License-Identifier: GPL-2.0 */
/* SDP's messages in parsed form, and the functions of their codec. */
#ifndef SDP_MESSAGE_H
#define SDP_MESSAGE_H

#include <cm_common/reason.h>
#include <linux/types.h>

#define SDP_HEADER_SIZE		16
/* The most bytes that any message has before its payload. */
#define SDP_MAX_HEADER_SIZE	36
#define SDP_MIN_BUFFER_SIZE	(SDP_MAX_HEADER_SIZE + 1)
#define SDP_MAX_HELLO_SIZE	196
#define SDP_IWARP_HELLO_SIZE	32
/* How far ahead of the urgent byte OOB_PENDING may be sent. */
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
 * struct sdp_message - any message but Hello and HelloAck
 * @mid: the message type, an enum sdp_mid
 * @flags: SDP_OOB_*
 * @bufs: how many messages after @ack the sender has receive buffers for
 * @seq: the message's sequence number
 * @ack: the sequence number of the last message that the sender has received
 * @payload: how many bytes of the stream follow the header
 * @size: the size of an advertised buffer, of what was read or written, or of receive buffers
 * @key: the rkey of an advertised buffer
 * @address: the address of an advertised buffer
 * @port: in SuspComm, the port to connect to next
 * @mode: in ModeChange, an enum sdp_mode, or any other value of three bits
 * @of_receiver: in ModeChange, the change applies to the data that the message's receiver sends
 *
 * The fields that a message's type does not have are zero.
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
 * struct sdp_hello - a Hello or HelloAck, without the addresses, which rdma_cm handles
 * @bufs: how many receive buffers the sender has posted
 * @size: the size of each
 * @wanted_size: in Hello, the size that the sender would like the other end's buffers to have
 * @max_adverts: how many SrcAvail the sender accepts at a time
 * @ird: on iWARP, how many RDMA Reads the sender serves at a time
 * @ord: on iWARP, how many RDMA Reads it has outstanding
 * @invalidate: the sender's rkeys may be invalidated by a Send with Invalidate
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

/* Each encoder writes everything but the payload, and returns how many bytes that is. */
u32 sdp_message_encode(const struct sdp_message *message, bool iwarp, u8 *bytes);
u32 sdp_hello_encode(const struct sdp_hello *hello, enum sdp_mid mid, bool iwarp, u8 *bytes);

enum cm_reason sdp_message_decode(const u8 *bytes, u32 len, bool iwarp,
				  struct sdp_message *message);
enum cm_reason sdp_hello_decode(const u8 *bytes, u32 len, enum sdp_mid mid, bool iwarp,
				struct sdp_hello *hello);

bool sdp_message_is_solicited(const struct sdp_message *message);
const char *sdp_message_name(u8 mid);

#endif /* SDP_MESSAGE_H */
