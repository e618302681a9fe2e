/* SPDX-License-Identifier: GPL-2.0 */
/* The state and the functions of SDP's flow control. */
#ifndef SDP_CREDIT_H
#define SDP_CREDIT_H

#include "message.h"

/* With no more buffers posted than this, the peer may send anything but payload. */
#define SDP_CLOSED_WINDOW	2

/**
 * struct sdp_credit - flow control for both directions
 * @sent: the sequence number of our last message
 * @acked: the last of our messages that the peer has acknowledged
 * @limit: the last of our messages that the peer has a buffer for
 * @received: the sequence number of the peer's last message
 * @granted: the last of the peer's messages that we have advertised a buffer for
 * @posted: our posted receive buffers, less those whose message has been processed
 * @got_update: the peer's last message was only a credit update
 *
 * Sequence numbers wrap. The socket's lock guards all fields.
 */
struct sdp_credit {
	u32 sent;
	u32 acked;
	u32 limit;
	u32 received;
	u32 granted;
	u32 posted;
	bool got_update;
};

static inline u32 sdp_credit_left(const struct sdp_credit *credit)
{
	return credit->limit - credit->sent;
}

bool sdp_credit_allows_payload(const struct sdp_credit *credit);
bool sdp_credit_allows_control(const struct sdp_credit *credit);
bool sdp_credit_update_due(const struct sdp_credit *credit, bool awaiting_control);
u32 sdp_credit_buffers_wanted(int space, u32 size, u32 max_buffers);
void sdp_credit_consume(struct sdp_credit *credit, u32 ack, struct sdp_message *message);
enum cm_reason sdp_credit_receive(struct sdp_credit *credit, const struct sdp_message *message);

#endif /* SDP_CREDIT_H */
