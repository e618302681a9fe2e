/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_ID_H
#define IB_CM_ID_H

#include <cm_common/event_queue.h>
#include <rdma/ib_cm.h>

#include "backoff.h"
#include "path.h"
#include "state.h"
#include "trace.h"

/* What the two ends have agreed for the local queue pair. */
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

/**
 * struct ibcm_retransmit - the message that the id's state awaits an answer to
 * @slot: its place in the peer's window
 * @first_sent: in jiffies
 * @deadline: when the next standard retransmission is, or the end
 * @extra_deadline: when the next early copy is, or the next try at a send that has failed
 * @backoff: its schedule
 * @interval_ms: the declared wait, for this request and later ones
 * @max_retries: likewise
 * @response_timeout: the exponent that our REQ granted the peer
 * @queued: it has not yet left the window's queue; the window reads it under the peer's lock
 * @was_posted: the device has taken at least one send of it
 * @mra_received: an MRA has come for it
 * @send_status: not IB_WC_SUCCESS if it cannot be sent
 */
struct ibcm_retransmit {
	struct ibcm_window_slot slot;
	unsigned long first_sent;
	unsigned long deadline;
	unsigned long extra_deadline;
	struct ibcm_backoff backoff;
	u32 interval_ms;
	u8 max_retries;
	u8 response_timeout;
	bool queued;
	bool was_posted;
	bool mra_received;
	u8 send_status;
};

/* Under the lock of the listeners' table, but @queues under the id's. */
struct ibcm_listen {
	struct hlist_node node;
	struct hlist_head queues;
	unsigned int owners;
	bool for_others;
};

/*
 * See desk.c. @backlog is under the desk's lock; the rest is set once, under the
 * listener's. The listener outlives its desks.
 */
struct ibcm_listen_queue {
	struct hlist_node node;
	struct ibcm_id *listener;
	u32 key;
	u32 backlog;
};

/* Which of its device's counts an orphan is in, for the message that it keeps. */
enum ibcm_linger {
	IBCM_LINGER_NONE,
	IBCM_LINGER_SHORT,
	IBCM_LINGER_LONG,
	IBCM_LINGER_DREQ,
};

/**
 * struct ibcm_duplicate_filter - how an id knows a message again that it has dealt with; under its
 * lock
 * @key: on the passive side, a hash of the REQ's transaction id; on the active side, the
 *	communication id of a REP that was rejected as stale
 * @expires: in jiffies, cut to 32 bits; see ibcm_duplicate_filter_is_armed()
 */
struct ibcm_duplicate_filter {
	u32 key;
	u32 expires;
};

/* Hash keys, both without padding. */
struct ibcm_sender_key {
	struct ibcm_peer *peer;
	u32 comm_id;
	u32 is_sidr;
};

struct ibcm_remote_qp {
	union ib_gid gid;
	u64 ca_guid;
	u32 qpn;
	u32 known_by_lid;	/* no packet vouches for @gid; see stale.c */
};

/**
 * struct ibcm_id - one connection, SIDR exchange or listener
 * @pub: what the consumer sees
 * @dev: constant
 * @prompt_handler: see ib_cm_set_prompt_handler(); needs no lock
 * @tag: see struct cm_observer; likewise
 * @user: see ib_cm_set_user(); likewise
 * @ref: held by the consumer, a pending @timer, the event queue's work and the
 *	window's queue. The last put needs process context with interrupts on.
 * @lock: guards @pub's state and ids, and everything from here to @linger.
 *	Interrupts are off under it.
 * @evq: struct ibcm_rx, each with an event for the consumer
 * @timer: for a repeat, for timewait, or for how long an answer is remembered
 * @rcu: lookups take no lock
 * @timer_armed: set, and neither stopped nor fired
 * @timed_out: the event queue's work is to take the TIMEOUT step, and tell the consumer
 * @peer: whose window it uses; changes only in IDLE, and then under the index lock too
 * @cm_route: where this id's messages go
 * @data_route: where its queue pair's packets go
 * @alternate: where they go after a migration, or NULL
 * @proposed: the alternate that the latest LAP offered, until its APR
 * @qp: see struct ibcm_qp
 * @retransmit: see struct ibcm_retransmit
 * @listen: in its place, once @is_listener
 * @listen_queue: in its place, in a desk
 * @last_mad: the last message sent, if it could not be made again from the fields
 * @tid: of the current exchange
 * @dup_filter: see struct ibcm_duplicate_filter
 * @lap_path_hash: of the last LAP's path, since a peer may use one @tid for all
 * @separate_cm_path: its messages do not follow its data, even if that migrates
 * @for_other: the request names another device; set with @passive
 * @passive: the id was made by a request
 * @delivered: that request was passed to the consumer
 * @orphan: destroyed, and finishing with the peer alone; also read without the lock
 * @outlasts_early_copies: it has had a timewait that no early copy of its REQ outlasts
 * @original_expected: the last message that it took was an early copy, and the standard
 *	one has not come since
 * @is_listener: it has been made a listener; set under the lock of their table too
 * @retransmit_count: how many messages it has sent again, up to 255; also read without the lock
 * @linger: an enum ibcm_linger
 * @hashed_by_sender: @by_sender was inserted; a successor may have removed it. From here
 *	on, all is under ibcm_hash_lock(), which is taken before @lock.
 * @hashed_by_remote_qp: likewise
 * @request_hash: of the request, to tell its repeats from a new one
 * @by_comm_id: every id is in this table
 * @by_sender: a passive id, by who asked
 * @by_remote_qp: a connection, by the peer's queue pair
 * @sender_key: key of @by_sender
 * @remote_qp: key of @by_remote_qp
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
	bool orphan;
	bool outlasts_early_copies;
	bool original_expected;
	bool is_listener;
	u8 retransmit_count;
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

/* The id's row in the state table. */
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

static inline void ibcm_duplicate_filter_arm(struct ibcm_duplicate_filter *dup_filter, u32 ms)
{
	dup_filter->expires = jiffies + msecs_to_jiffies(ms);
}

static inline bool ibcm_duplicate_filter_is_armed(const struct ibcm_duplicate_filter *dup_filter)
{
	return (s32)(dup_filter->expires - (u32)jiffies) > 0;
}

/* report.c; none needs a lock, and @id may be NULL */
void ibcm_report_failure(const struct ibcm_id *id, enum cm_reason reason, int status);
/* A failure that leaves the connection as it is. */
void ibcm_count_error(const struct ibcm_id *id, enum cm_reason reason, int status);
void ibcm_report_message(const struct ibcm_id *id, enum ibcm_kind kind, bool sent, bool repeat);

/* Name a failure, and pass its status on. */
static inline int ibcm_fail(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	ibcm_report_failure(id, reason, status);
	return status;
}

/* The upper half sets our transaction ids apart from other MAD agents'. */
static inline u64 ibcm_new_tid(const struct ibcm_id *id, u32 low)
{
	return (u64)id->peer->key.port->hi_tid << 32 | low;
}

/* id.c */
int ibcm_ids_init(void);
void ibcm_ids_exit(void);
struct ibcm_id *ibcm_id_create(struct ib_device *ibdev, ib_cm_handler handler, void *context);
void ibcm_id_put(struct ibcm_id *id);
void ibcm_id_put_not_last(struct ibcm_id *id);
void ibcm_id_destroy(struct ibcm_id *id, bool silently);
void ibcm_id_destroy_closed(struct ibcm_id *id, bool silently);
bool ibcm_id_linger_for_dreq(struct ibcm_id *id);
void ibcm_id_drop_routes(struct ibcm_id *id);
void ibcm_ids_device_gone(struct ibcm_device *dev);

/* All that follows needs the id's lock, unless its comment says otherwise. */

/* timer.c */
void ibcm_timer_init(struct ibcm_id *id);
void ibcm_timer_set(struct ibcm_id *id, unsigned long expires);
void ibcm_timer_stop(struct ibcm_id *id);

/* step.c */
int ibcm_step(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg);
void ibcm_start_timewait(struct ibcm_id *id);
int ibcm_step_and_save_mad(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg);

/* alternate.c; the first needs no lock */
bool ibcm_apm_paths_compatible(const struct sa_path_rec *primary,
			       const struct sa_path_rec *alternate);
void ibcm_apm_finish_lap(struct ibcm_id *id, enum ib_cm_apr_status status);
int ibcm_apm_migrate(struct ibcm_id *id);

/* compose.c; the first needs no lock */
void ibcm_msg_init(struct ibcm_msg *msg, enum ibcm_kind kind, const void *data, u8 data_len);
void ibcm_compose(struct ibcm_id *id, struct ibcm_msg *msg, struct ibcm_mad *mad);
void ibcm_default_msg(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_msg *msg);
bool ibcm_compose_retransmit(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_mad *mad);

/* request.c */
int ibcm_retransmit_start(struct ibcm_id *id, const struct ibcm_mad *mad);
void ibcm_retransmit_send_queued(struct ibcm_id *id);
void ibcm_retransmit_mra_received(struct ibcm_id *id, u8 service_timeout, bool early);
bool ibcm_early_copy_allowed(struct ibcm_id *id);
void ibcm_early_copies_stop(struct ibcm_id *id);
void ibcm_retransmit_abort(struct ibcm_id *id, enum ib_wc_status status);
bool ibcm_retransmit_timer_expired(struct ibcm_id *id);
void ibcm_early_copy_hurry(struct ibcm_id *id);
void ibcm_retransmit_orphaned(struct ibcm_id *id);
void ibcm_retransmit_stop(struct ibcm_id *id, bool answered);

/* deliver.c; these take the lock themselves */
void ibcm_mailbox_work(struct work_struct *work);
bool ibcm_prompt_begin(struct ibcm_id *id);
void ibcm_prompt_end(struct ibcm_id *id);

/* listen.c; none of these needs a lock */
struct ibcm_id *ibcm_listener_find(struct ib_device *ibdev, u64 service_id);
bool ibcm_listener_drop_owner(struct ibcm_id *id);

#endif /* IB_CM_ID_H */
