/* SPDX-License-Identifier: GPL-2.0 */
/* Hellos, which find out whether a peer runs this implementation of the CM. */
#ifndef IB_CM_HELLO_H
#define IB_CM_HELLO_H

#include "codec.h"

struct ibcm_id;
struct ibcm_peer;
struct ibcm_peer_key;
struct ibcm_port;
struct ibcm_route;
struct ibcm_rx;

/**
 * struct ibcm_peer_hello - what hellos have shown about a peer; under the peer's lock
 * @updated: when a hello was last sent or received, in jiffies; 0 for never
 * @features: the IBCM_FEATURE_* bits in the peer's last hello
 * @epoch: the epoch in the peer's last hello; 0 if none has arrived
 * @ignored: how many hellos in a row the peer has ignored while it answered other
 *	messages
 * @outstanding: our last hello has been neither answered nor counted in @ignored
 * @confirmed: a hello has arrived since we sent our last one
 */
struct ibcm_peer_hello {
	unsigned long updated;
	u32 features;
	u32 epoch;
	u8 ignored;
	bool outstanding;
	bool confirmed;
};

/* Works in any context. Fills in what @hello says about ourselves. */
void ibcm_hello_send(struct ibcm_port *port, struct ibcm_route *route, u32 qpn,
		     struct ibcm_hello *hello);

/* These need the id's lock. */
bool ibcm_peer_is_ours(struct ibcm_id *id);
bool ibcm_peer_may_support(struct ibcm_id *id, u32 feature);
void ibcm_hello_send_if_due(struct ibcm_id *id);

/* This needs the peer's lock. */
void ibcm_hello_peer_is_alive(struct ibcm_peer *peer);

/* The receive path calls these with no lock held. */
void ibcm_hello_note_sender(const struct ibcm_peer_key *sender, const struct ibcm_hello *hello);
void ibcm_hello_receive(struct ibcm_rx *rx, const struct ibcm_hello *hello);

#endif /* IB_CM_HELLO_H */
