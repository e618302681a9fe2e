/* SPDX-License-Identifier: GPL-2.0 */
/* The id: one connection, SIDR exchange or listener. */
#ifndef IB_CM_ID_H
#define IB_CM_ID_H

#include <cm_common/event_queue.h>
#include <rdma/ib_cm.h>

#include "hash.h"
#include "listen.h"
#include "path.h"
#include "retransmit.h"
#include "state.h"

/* The attributes that the REQ and the REP have agreed for the local QP; under the id's lock. */
struct ibcm_qp {
	u32 local_qpn;
	u32 remote_qpn;
	u32 rq_psn;
	u32 sq_psn;
	u8 type;
	u8 mtu;
	u8 packet_life;
	u8 ack_timeout;
	u8 target_ack_delay;
	u8 responder_resources;
	u8 initiator_depth;
	u8 retry_count;
	u8 rnr_retry_count;
	bool ignored_alternate;	/* the REQ had an alternate path that we cannot use */
};

/* Why an orphan is being kept. Each device limits how many it keeps for each purpose. */
enum ibcm_linger {
	IBCM_LINGER_NONE,
	IBCM_LINGER_SHORT,	/* to recognise late early copies of its request */
	IBCM_LINGER_LONG,	/* to answer retransmissions of a request that was rejected */
	IBCM_LINGER_DREQ,	/* to go on retransmitting its DREQ */
};

/**
 * struct ibcm_duplicate_filter - recognises duplicates of a message that has been dealt with
 * @key: on the passive side, a hash of the REQ's transaction id. On the active side,
 *	the communication id of a REP that we rejected as stale.
 * @expires: the low 32 bits of jiffies at which the filter is no longer armed
 *
 * The id's lock guards both fields.
 */
struct ibcm_duplicate_filter {
	u32 key;
	u32 expires;
};

/**
 * struct ibcm_id - one connection, SIDR exchange or listener
 * @pub: the part that the consumer sees
 * @dev: the device; constant
 * @prompt_handler: set by ib_cm_set_prompt_handler(); needs no lock
 * @tag: the observer's number for this id, see struct cm_observer; needs no lock
 * @user: the uid that ib_cm_set_user() gave; needs no lock
 * @ref: references are held by the consumer, a pending @timer, the work item of @evq
 *	and the window's queue. The last one must be put in process context with interrupts
 *	on.
 * @lock: guards the state and the communication ids in @pub, and every field from @evq
 *	to @linger. It is always taken with interrupts off.
 * @evq: the events that wait for the consumer's handler, each a struct ibcm_rx
 * @timer: the id's only timer; timer.c lists its uses
 * @rcu: frees the id after a grace period, because hash lookups take no lock
 * @peer: the remote CM, whose window and RTT estimates the id uses. It changes only in
 *	IDLE, and then under ibcm_hash_lock() too.
 * @cm_route: where the id's MADs are sent
 * @data_route: where its QP's packets are sent
 * @alternate: the path that the QP migrates to, or NULL
 * @proposed: the path that the latest LAP proposed, until the APR; or NULL
 * @keepalive: NULL unless its peer is being watched
 * @retransmit: the retransmission state of the message that awaits a response
 * @listen: replaces @retransmit once @is_listener is set
 * @listen_queue: replaces @retransmit in an id that serves as a listen queue
 * @last_mad: the last MAD sent, saved for retransmission; NULL if it can be built
 *	again from the id's fields
 * @tid: the transaction id of the current exchange
 * @qp: the attributes for the local QP
 * @dup_filter: recognises duplicates of a finished REQ or of a stale REP
 * @lap_path_hash: a hash of the last LAP's path. It tells a duplicate LAP from a new
 *	one, because a peer may use the same @tid for all of its LAPs.
 * @timer_armed: the timer has been set, and has neither been stopped nor expired
 * @timed_out: the timer has expired, and the work item of @evq has yet to apply
 *	IBCM_TIMEOUT and tell the consumer
 * @separate_cm_path: the MADs take another path than the data, and stay on it if the
 *	QP migrates
 * @for_other: we are a proxy: the REQ's path ends at another device. Set with
 *	@passive.
 * @passive: the id was created for a received REQ or SIDR REQ
 * @delivered: that request has been passed to the consumer
 * @peer_negotiates: the REQ or REP has shown that the peer runs this implementation, and
 *	the connection has not been found stale since. Only on RoCE.
 * @orphan: the consumer has destroyed the id, and it lives on only to finish the
 *	exchange with the peer. Also read without the lock.
 * @outlasts_early_copies: its timewait is so long that no early copy of its REQ can
 *	arrive after it
 * @original_expected: the last message that changed the state was an early copy, and
 *	the standard message that it overtook has not arrived yet
 * @is_listener: the id has been made a listener. Set under ibcm_listeners_lock too.
 * @retransmit_count: how many MADs the id has retransmitted, up to 255. Also read
 *	without the lock.
 * @reply_hints: the IBCM_TX_* hints for the response to the last message received
 * @linger: an enum ibcm_linger
 * @hashed_by_sender: @by_sender was inserted, though a newer id with the same key may
 *	have removed it since. This field and all that follow are guarded by
 *	ibcm_hash_lock(), which is taken before @lock.
 * @hashed_by_remote_qp: the same for @by_remote_qp
 * @request_hash: a hash of the received request, to tell its duplicates from a new
 *	request
 * @by_comm_id: hashes every id by its local communication id
 * @by_sender: hashes a passive id by @sender_key
 * @by_remote_qp: hashes a connection by @remote_qp
 * @sender_key: who sent the request, and under which communication id
 * @remote_qp: the QP at the other end
 */
struct ibcm_id {
	struct ib_cm_id pub;
	struct ibcm_device *dev;
	ib_cm_handler prompt_handler;
	u64 tag;
	u32 user;
	struct kref ref;

	spinlock_t lock;	/* see above */
	struct cm_event_queue evq;
	union {
		struct delayed_work timer;
		struct rcu_head rcu;
	};
	struct ibcm_peer *peer;
	struct ibcm_route cm_route;
	struct ibcm_route data_route;
	struct ibcm_alternate *alternate;
	struct ibcm_alternate *proposed;
	struct ibcm_keepalive *keepalive;
	union {
		struct ibcm_retransmit retransmit;
		struct ibcm_listen listen;
		struct ibcm_listen_queue listen_queue;
	};
	struct ibcm_mad *last_mad;
	u64 tid;
	struct ibcm_qp qp;
	struct ibcm_duplicate_filter dup_filter;
	u32 lap_path_hash;
	bool timer_armed;
	bool timed_out;
	bool separate_cm_path;
	bool for_other;
	bool passive;
	bool delivered;
	bool peer_negotiates;
	bool orphan;
	bool outlasts_early_copies;
	bool original_expected;
	bool is_listener;
	u8 retransmit_count;
	u8 reply_hints;
	u8 linger;

	bool hashed_by_sender;
	bool hashed_by_remote_qp;
	u32 request_hash;
	struct rhash_head by_comm_id;
	struct rhash_head by_sender;
	struct rhash_head by_remote_qp;
	struct ibcm_sender_key sender_key;
	struct ibcm_remote_qp remote_qp;
};

static inline struct ibcm_id *to_ibcm_id(struct ib_cm_id *pub)
{
	return container_of(pub, struct ibcm_id, pub);
}

/* Returns the id's row in the state table, which combines its state and its LAP state. */
static inline unsigned int ibcm_id_state(const struct ibcm_id *id)
{
	if (id->pub.state != IB_CM_ESTABLISHED)
		return id->pub.state;
	switch (id->pub.lap_state) {
	case IB_CM_LAP_SENT:
		return IB_CM_AWAITS_APR;
	case IB_CM_MRA_LAP_RCVD:
		return IB_CM_AWAITS_LATE_APR;
	case IB_CM_LAP_RCVD:
		return IB_CM_OWES_APR;
	case IB_CM_MRA_LAP_SENT:
		return IB_CM_OWES_LATE_APR;
	default:
		return IB_CM_ESTABLISHED;
	}
}

/* Arms the filter for @ms from now. A time of 0 disarms it. */
static inline void ibcm_duplicate_filter_arm(struct ibcm_duplicate_filter *dup_filter, u32 ms)
{
	dup_filter->expires = jiffies + msecs_to_jiffies(ms);
}

static inline bool ibcm_duplicate_filter_is_armed(const struct ibcm_duplicate_filter *dup_filter)
{
	return (s32)(dup_filter->expires - (u32)jiffies) > 0;
}

/* Makes a transaction id. Its upper half sets it apart from those of other MAD agents. */
static inline u64 ibcm_new_tid(const struct ibcm_id *id, u32 low)
{
	return (u64)id->peer->key.port->hi_tid << 32 | low;
}

int ibcm_ids_init(void);
void ibcm_ids_exit(void);
struct ibcm_id *ibcm_id_create(struct ib_device *ibdev, ib_cm_handler handler, void *context);
void ibcm_id_put(struct ibcm_id *id);
void ibcm_id_put_not_last(struct ibcm_id *id);
void ibcm_id_destroy(struct ibcm_id *id, bool silently);
void ibcm_id_destroy_closed(struct ibcm_id *id, bool silently);
void ibcm_ids_device_gone(struct ibcm_device *dev);

/* These need the id's lock, or its last reference. */
bool ibcm_id_linger_for_dreq(struct ibcm_id *id);
void ibcm_id_drop_routes(struct ibcm_id *id);

#endif /* IB_CM_ID_H */
