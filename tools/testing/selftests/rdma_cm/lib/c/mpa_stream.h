/* SPDX-License-Identifier: GPL-2.0 */
/* A TCP connection to a scripted peer, its handoff, and MPA as the RFCs have it. */
#ifndef MPA_STREAM_H
#define MPA_STREAM_H

#include <rdma/rdma_cm_options.h>

#include "conn.h"
#include "tcp.h"

#define INITIATOR	RDMA_HANDOFF_INITIATOR
#define RESPONDER	RDMA_HANDOFF_RESPONDER

#define REQUEST		"MPA ID Req Frame"
#define REPLY		"MPA ID Rep Frame"
/* The flags and revision of an MPA frame. */
#define MARKERS		0x8000
#define CRC		0x4000
#define REJECT		0x2000
#define REVISION_1	0x0001
#define ENHANCED	0x1002
/* Flags in the high bits of the IRD (the first two) and of the ORD (the last two). */
#define PEER_TO_PEER	0x8000
#define RTR_SEND	0x4000
#define RTR_WRITE	0x8000
#define RTR_READ	0x4000

#define FRAME(key, ...)		frame_bytes(key, (struct frame){ __VA_ARGS__ })
#define TEXT(text)		text_bytes(text)
#define EXPECT_BYTES(fd, bytes)	expect_bytes(HERE, fd, bytes)

struct stream {
	int ours;
	int theirs;
	union addr own_addr;
	union addr peer_addr;
	struct rdma_cm_id *id;	/* an Initiator's, or a Responder's listener */
};

/* Its private data is @len bytes of pattern(), after the depths if it is ENHANCED. */
struct frame {
	uint16_t bits;
	uint16_t ird;
	uint16_t ord;
	uint16_t len;
};

struct bytes {
	size_t len;
	uint8_t data[600];
};

/* Sets the port of @addr. */
int tcp_listener(union addr *addr, int backlog);
int tcp_client(union addr to);

/* A connection from a new address in the peers' namespace, with an id for @role. */
struct stream stream_new(int role);
struct stream stream_without_id(int family, union addr local);
int hand_off_with(struct rdma_cm_id *id, struct rdma_handoff_option option,
		  const void *last_message, size_t len);
int hand_off(struct stream *stream, int role, int flags);
/* Returns an Initiator whose Request (no data, depths of 1) the peer has read. */
struct stream stream_connecting(int timeout_ms);
/* Has the peer send @request to a Responder, and returns the request's id, with a QP. */
struct rdma_cm_id *stream_requested(struct stream *stream, struct bytes request);

struct bytes text_bytes(const char *text);
struct bytes frame_bytes(const char *key, struct frame frame);
/* A framed PDU around @len bytes of DDP and RDMAP. */
struct bytes fpdu_bytes(const void *segment, size_t len, bool crc);
/* The first Send of a connection, with @len bytes of pattern(). */
struct bytes send_bytes(size_t len, bool crc);
struct bytes joined(struct bytes first, struct bytes second);

void put_bytes(int fd, struct bytes bytes);
void expect_bytes(const char *where, int fd, struct bytes want);

void post_receive(struct rdma_cm_id *id);
/* The posted receive gets @len bytes of pattern(). */
void expect_received(struct rdma_cm_id *id, size_t len);
void post_send(struct rdma_cm_id *id, size_t len);

#endif
