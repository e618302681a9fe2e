/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_PEER_H
#define IB_CM_PEER_H

#include <linux/rhashtable-types.h>
#include <linux/xarray.h>

#include "codec.h"
#include "device.h"
#include "fair_queue.h"
#include "rtt.h"

/*
 * Who a message is from or to; a hash key. That is a LID within an InfiniBand subnet, and
 * otherwise a GID: a router's LID says nothing, and each direction may have another.
 */
struct ibcm_peer_key {
	struct ibcm_port *port;
	union ib_gid gid;
	u64 lid;		/* without its path bits; wide, to leave no padding */
};

static inline bool ibcm_peer_key_has_gid(const struct ibcm_peer_key *key)
{
	return key->gid.global.subnet_prefix || key->gid.global.interface_id;
}

/* Each is answered by another part of the peer's consumer, at a pace of its own. */
enum ibcm_rtt_class {
	IBCM_RTT_CLASS_REQ,	/* also LAP and SIDR */
	IBCM_RTT_CLASS_REP,
	IBCM_RTT_CLASS_DREQ,
	IBCM_RTT_CLASSES
};

/**
 * struct ibcm_peer_hello - what is known of the peer's CM; under the peer's lock
 * @updated: when a hello was last sent or received, in jiffies; 0 for never
 * @features: from its last hello
 * @epoch: likewise; 0 if none has come
 * @ignored: how many hellos in a row it has left unanswered while it was alive
 * @outstanding: our last hello has been neither answered nor counted in @ignored
 * @confirmed: a hello has come since our last one went
 */
struct ibcm_peer_hello {
	unsigned long updated;
	u32 features;
	u32 epoch;
	u8 ignored;
	bool outstanding;
	bool confirmed;
};

/**
 * struct ibcm_peer - a remote CM, and the window of our requests to it
 * @node: in the table of peers
 * @key: constant
 * @dev: constant; only to compare, since the peer may outlive it by a moment
 * @ref: held by each id that talks to it, and by each of its work items while queued
 * @lock: guards what follows, and the tickets in its lists; nests in an id's
 * @queue: tickets that have no slot yet
 * @queued_dreqs: those of them that are for a DREQ, by their local QP number
 * @in_flight: tickets that have one
 * @slots_used: the length of @in_flight
 * @slots_withdrawn: more slots, whose requests were given up after they had left
 * @next_seq: numbers requests in the order in which they are sent
 * @answered_seq: of the request that was answered last
 * @answered_at: when that was, in jiffies
 * @slot_freed_at: when a request that still had its slot was last answered
 * @hurried: repeats that were made for a connect timeout since @hurried_at
 * @hurried_at: in jiffies
 * @rtt_classes: the round trip, and the serial of the request that was answered last
 * @hello: see struct ibcm_peer_hello
 * @admit_work: sends waiting requests as slots free
 * @free_withdrawn_work: frees those slots
 * @expire_work: keeps @hello for a while, even if no id is left
 * @rcu: lookups take no lock
 */
struct ibcm_peer {
	struct rhash_head node;
	struct ibcm_peer_key key;
	const struct ibcm_device *dev;
	struct kref ref;
	spinlock_t lock;	/* see above */
	struct ibcm_fair_queue queue;
	struct xarray queued_dreqs;
	struct list_head in_flight;
	u32 slots_used;
	u32 slots_withdrawn;
	u32 next_seq;
	u32 answered_seq;
	unsigned long answered_at;
	unsigned long slot_freed_at;
	u32 hurried;
	unsigned long hurried_at;
	struct {
		struct ibcm_rtt rtt;
		u32 answered_seq;
	} rtt_classes[IBCM_RTT_CLASSES];
	struct ibcm_peer_hello hello;
	struct work_struct admit_work;
	struct delayed_work free_withdrawn_work;
	struct delayed_work expire_work;
	struct rcu_head rcu;
};

enum ibcm_slot_state {
	IBCM_SLOT_NONE,
	IBCM_SLOT_QUEUED,	/* the window holds a reference to the id */
	IBCM_SLOT_IN_FLIGHT,
};

/* An id's place in the window. Guarded by the peer's lock. */
struct ibcm_window_slot {
	struct list_head node;
	u32 seq;
	u32 qpn;
	u8 kind;
	u8 state;
	bool blocks_req;	/* a REQ waits for this DREQ's QP number */
};

/* peer.c */
int ibcm_peers_init(void);
void ibcm_peers_exit(void);
void ibcm_peer_key_init(struct ibcm_peer_key *key, struct ibcm_port *port,
			const union ib_gid *gid, u32 lid);
struct ibcm_peer *ibcm_peer_find(const struct ibcm_peer_key *key);
struct ibcm_peer *ibcm_peer_get(const struct ibcm_peer_key *key);
void ibcm_peer_put(struct ibcm_peer *peer);
void ibcm_peer_extend_lifetime(struct ibcm_peer *peer);
void ibcm_peers_device_gone(struct ibcm_device *dev);

/* window.c; all but the work functions need the id's lock */
struct ibcm_id;

void ibcm_window_admit_work(struct work_struct *work);
void ibcm_window_free_withdrawn_work(struct work_struct *work);
bool ibcm_window_enter(struct ibcm_id *id, enum ibcm_kind kind);
void ibcm_window_leave(struct ibcm_id *id, bool answered);
void ibcm_window_withdraw(struct ibcm_id *id, unsigned long slot_time);
bool ibcm_window_peer_is_progressing(struct ibcm_id *id, unsigned long *since,
				     unsigned long *slot_freed);
bool ibcm_window_allows_hurry(struct ibcm_id *id, unsigned long period);

/* lane.c; all need the id's lock */
u32 ibcm_peer_rto(struct ibcm_id *id);
bool ibcm_peer_rtt_allows_early_copy(struct ibcm_id *id);
void ibcm_peer_rtt_answered(struct ibcm_id *id, u32 age_ms);
void ibcm_peer_rtt_mra_received(struct ibcm_id *id, u32 age_ms);

/* hello.c; the first two need the id's lock, the third the peer's, the last none */
bool ibcm_peer_may_support(struct ibcm_id *id, u32 feature);
void ibcm_hello_send_if_due(struct ibcm_id *id);
void ibcm_hello_peer_is_alive(struct ibcm_peer *peer);
void ibcm_hello_note_sender(const struct ibcm_peer_key *sender, const struct ibcm_hello *hello);

#endif /* IB_CM_PEER_H */
