/* SPDX-License-Identifier: GPL-2.0 */
/* A peer: the state that all ids which talk to one remote CM share. */
#ifndef IB_CM_PEER_H
#define IB_CM_PEER_H

#include <linux/rhashtable-types.h>
#include <linux/xarray.h>

#include "device.h"
#include "fair_queue.h"
#include "hello.h"
#include "rtt.h"

/*
 * The address of a remote CM as seen from one of our ports, used as a hash key. Within an
 * InfiniBand subnet it is a LID, and the GID is zero. On RoCE and behind an InfiniBand
 * router it is a GID, and the LID is zero: a router's LID does not identify the peer, and
 * the two directions may use different routers.
 */
struct ibcm_peer_key {
	struct ibcm_port *port;
	union ib_gid gid;
	u64 lid;		/* without its path bits; 64 bits wide, to leave no padding */
};

static inline bool ibcm_peer_key_has_gid(const struct ibcm_peer_key *key)
{
	return key->gid.global.subnet_prefix || key->gid.global.interface_id;
}

/*
 * A peer has a separate RTT estimate for each of these classes of message. A different part
 * of its consumer responds to each class, so their response times differ.
 */
enum ibcm_rtt_class {
	IBCM_RTT_CLASS_REQ,	/* also LAP and SIDR */
	IBCM_RTT_CLASS_REP,
	IBCM_RTT_CLASS_DREQ,
	IBCM_RTT_CLASSES
};

/**
 * struct ibcm_peer - a remote CM, with our send window and RTT estimates for it
 * @node: in the table of peers
 * @key: the peer's address; constant
 * @dev: the local device, with a reference; constant
 * @ref: each id that talks to the peer holds a reference, and so does each of the
 *	three work items while it is queued
 * @lock: guards the fields from @queue to @hello, and each struct ibcm_window_slot of
 *	the peer's ids. It may be taken under an id's lock.
 * @queue: the messages that wait for a slot in the window
 * @queued_dreqs: the DREQs in @queue, by their local QP number
 * @in_flight: the messages that have a slot
 * @slots_used: the length of @in_flight
 * @slots_wanted: how many messages are in @queue
 * @silent: a request has lost its slot, and the peer has answered none since it was sent.
 *	The port's window then leaves the peer out.
 * @silent_at: when it fell silent, in jiffies
 * @silent_slots: how many slots it had then
 * @credit: how many requests the peer has allowed us to have in flight
 * @credit_at: when it did so, in jiffies; 0 for never
 * @slots_withdrawn: further slots that still count as used, because their messages
 *	were cancelled after they had been sent
 * @next_seq: numbers the messages in the order in which they are sent
 * @answered_seq: the number of the message that was answered last
 * @answered_at: when that message was answered, in jiffies
 * @slot_freed_at: when a message that still had its slot was last answered, in jiffies
 * @channel_lost_at: when a channel to the peer last failed, in jiffies; 0
 *	for never. It needs no lock.
 * @forced_copies: how many early copies ib_cm_retransmit_now() has sent since @forced_copies_at
 * @forced_copies_at: when the current period of that rate limit began, in jiffies
 * @rtt_classes: for each message class, the RTT estimate and the number of the message
 *	of that class that was answered last
 * @generation: begins at random, and grows whenever we drop a connection that the peer may
 *	still have; see keepalive.c
 * @answers_probes: it has answered a keepalive probe, and not died since; needs no lock
 * @hello: what hellos have shown about the peer
 * @admit_work: sends queued messages when slots become free
 * @free_withdrawn_work: frees the slots in @slots_withdrawn
 * @expire_work: keeps the peer, and with it @hello, for a minute after we sent a hello
 * @rcu: frees the peer after a grace period, because lookups take no lock
 */
struct ibcm_peer {
	struct rhash_head node;
	struct ibcm_peer_key key;
	struct ibcm_device *dev;
	struct kref ref;
	spinlock_t lock;	/* see above */
	struct ibcm_fair_queue queue;
	struct xarray queued_dreqs;
	struct list_head in_flight;
	u32 slots_used;
	u32 slots_wanted;
	bool silent;
	unsigned long silent_at;
	u32 silent_slots;
	u32 credit;
	unsigned long credit_at;
	u32 slots_withdrawn;
	u32 next_seq;
	u32 answered_seq;
	unsigned long answered_at;
	unsigned long slot_freed_at;
	unsigned long channel_lost_at;
	u32 forced_copies;
	unsigned long forced_copies_at;
	struct {
		struct ibcm_rtt rtt;
		u32 answered_seq;
	} rtt_classes[IBCM_RTT_CLASSES];
	atomic_t generation;
	bool answers_probes;
	struct ibcm_peer_hello hello;
	struct work_struct admit_work;
	struct delayed_work free_withdrawn_work;
	struct delayed_work expire_work;
	struct rcu_head rcu;
};

int ibcm_peers_init(void);
void ibcm_peers_exit(void);
void ibcm_peer_key_init(struct ibcm_peer_key *key, struct ibcm_port *port,
			const union ib_gid *gid, u32 lid);
struct ibcm_peer *ibcm_peer_find(const struct ibcm_peer_key *key);
struct ibcm_peer *ibcm_peer_get(const struct ibcm_peer_key *key);
void ibcm_peer_put(struct ibcm_peer *peer);
void ibcm_peer_extend_lifetime(struct ibcm_peer *peer);
void ibcm_peer_note_lost_channel(const struct ibcm_peer_key *key);
void ibcm_peers_device_gone(struct ibcm_device *dev);

/* The RTT estimate for the class of the id's pending message. These need the id's lock. */
u32 ibcm_peer_rto(struct ibcm_id *id);
bool ibcm_peer_rtt_allows_early_copy(struct ibcm_id *id);
void ibcm_peer_rtt_answered(struct ibcm_id *id, u32 age_ms);
void ibcm_peer_rtt_mra_received(struct ibcm_id *id, u32 age_ms);

#endif /* IB_CM_PEER_H */
