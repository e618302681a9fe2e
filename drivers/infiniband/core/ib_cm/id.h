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
 * struct ibcm_request - the message that the id's state awaits an answer to
 * @ticket: its place in the peer's window
 * @first_sent: in jiffies
 * @due: when the next standard retransmission is, or the end
 * @extra_due: when the next early copy is, or the next try at a send that has failed
 * @retry: its schedule
 * @interval_ms: the declared wait, for this request and later ones
 * @max_repeats: likewise
 * @response_timeout: the exponent that our REQ granted the peer
 * @unsent: it has not yet left the window's queue; the window reads it under the peer's lock
 * @has_left: the device has taken at least one send of it
 * @acknowledged: an MRA has come for it
 * @send_status: not IB_WC_SUCCESS if it cannot be sent
 */
struct ibcm_request {
	struct ibcm_ticket ticket;
	unsigned long first_sent;
	unsigned long due;
	unsigned long extra_due;
	struct ibcm_retry retry;
	u32 interval_ms;
	u8 max_repeats;
	u8 response_timeout;
	bool unsent;
	bool has_left;
	bool acknowledged;
	u8 send_status;
};

/* Under the lock of the listeners' table, but @desks under the id's. */
struct ibcm_listen {
	struct hlist_node node;
	struct hlist_head desks;
	unsigned int sharers;
	bool for_others;
};

/*
 * See desk.c. @waiting is under the desk's lock; the rest is set once, under the
 * listener's. The listener outlives its desks.
 */
struct ibcm_desk {
	struct hlist_node node;
	struct ibcm_id *listener;
	u32 key;
	u32 waiting;
};

/* Which of its device's counts an orphan is in, for the message that it keeps. */
enum ibcm_memory {
	IBCM_NO_MEMORY,
	IBCM_SHORT_MEMORY,
	IBCM_LONG_MEMORY,
	IBCM_DREQ_MEMORY,
};

/**
 * struct ibcm_seen - how an id knows a message again that it has dealt with; under its lock
 * @key: on the passive side, a hash of the REQ's transaction id; on the active side, the
 *	communication id of a REP that was rejected as stale
 * @until: in jiffies, cut to 32 bits; see ibcm_seen_lately()
 */
struct ibcm_seen {
	u32 key;
	u32 until;
};

/* Hash keys, both without padding. */
struct ibcm_origin {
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
 * @lock: guards @pub's state and ids, and everything from here to @remembered.
 *	Interrupts are off under it.
 * @evq: struct ibcm_rx, each with an event for the consumer
 * @timer: for a repeat, for timewait, or for how long an answer is remembered
 * @rcu: lookups take no lock
 * @timer_wanted: set, and neither stopped nor fired
 * @timed_out: the event queue's work is to take the TIMEOUT step, and tell the consumer
 * @peer: whose window it uses; changes only in IDLE, and then under the index lock too
 * @cm_route: where this id's messages go
 * @data_route: where its queue pair's packets go
 * @alternate: where they go after a migration, or NULL
 * @proposed: the alternate that the latest LAP offered, until its APR
 * @qp: see struct ibcm_qp
 * @request: see struct ibcm_request
 * @listen: in its place, once @listens
 * @desk: in its place, in a desk
 * @kept: the last message sent, if it could not be made again from the fields
 * @tid: of the current exchange
 * @seen: see struct ibcm_seen
 * @lap_fingerprint: of the last LAP's path, since a peer may use one @tid for all
 * @cm_path_apart: its messages do not follow its data, even if that migrates
 * @for_other: the request names another device; set with @passive
 * @passive: the id was made by a request
 * @announced: that request was passed to the consumer
 * @orphan: destroyed, and finishing with the peer alone; also read without the lock
 * @outlived_copies: it has had a timewait that no early copy of its REQ outlasts
 * @original_due: the last message that it took was an early copy, and the standard
 *	one has not come since
 * @listens: it has been made a listener; set under the lock of their table too
 * @repeats: how many messages it has sent again, up to 255; also read without the lock
 * @remembered: an enum ibcm_memory
 * @in_origins: @by_origin was inserted; a successor may have removed it. From here
 *	on, all is under ibcm_index_lock(), which is taken before @lock.
 * @in_remote_qps: likewise
 * @fingerprint: of the request, to tell its repeats from a new one
 * @by_comm_id: every id is in this table
 * @by_origin: a passive id, by who asked
 * @by_remote_qp: a connection, by the peer's queue pair
 * @origin: key of @by_origin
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
		struct ibcm_request request;
		struct ibcm_listen listen;
		struct ibcm_desk desk;
	};
	struct ibcm_mad *kept;
	u64 tid;
	struct ibcm_qp qp;
	struct ibcm_seen seen;
	u32 lap_fingerprint;
	bool timer_wanted;
	bool timed_out;
	bool cm_path_apart;
	bool for_other;
	bool passive;
	bool announced;
	bool orphan;
	bool outlived_copies;
	bool original_due;
	bool listens;
	u8 repeats;
	u8 remembered;

	bool in_origins;
	bool in_remote_qps;
	u32 fingerprint;
	struct rhash_head by_comm_id;
	struct rhash_head by_origin;
	struct rhash_head by_remote_qp;
	struct ibcm_origin origin;
	struct ibcm_remote_qp remote_qp;
};

static inline struct ibcm_id *to_ibcm_id(struct ib_cm_id *pub)
{
	return container_of(pub, struct ibcm_id, pub);
}

/* The id's row in the state table. */
static inline unsigned int ibcm_state(const struct ibcm_id *id)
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

static inline void ibcm_seen_keep(struct ibcm_seen *seen, u32 ms)
{
	seen->until = jiffies + msecs_to_jiffies(ms);
}

static inline bool ibcm_seen_lately(const struct ibcm_seen *seen)
{
	return (s32)(seen->until - (u32)jiffies) > 0;
}

/* report.c; none needs a lock, and @id may be NULL */
void ibcm_report_failure(const struct ibcm_id *id, enum cm_reason reason, int status);
/* A failure that leaves the connection as it is. */
void ibcm_mishap(const struct ibcm_id *id, enum cm_reason reason, int status);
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
bool ibcm_id_keep_dreq(struct ibcm_id *id);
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
int ibcm_step_keeping(struct ibcm_id *id, enum ibcm_input input, struct ibcm_msg *msg);

/* alternate.c; the first needs no lock */
bool ibcm_paths_agree(const struct sa_path_rec *primary, const struct sa_path_rec *alternate);
void ibcm_proposal_answered(struct ibcm_id *id, enum ib_cm_apr_status status);
int ibcm_migrate(struct ibcm_id *id);

/* compose.c; the first needs no lock */
void ibcm_msg_init(struct ibcm_msg *msg, enum ibcm_kind kind, const void *data, u8 data_len);
void ibcm_compose(struct ibcm_id *id, struct ibcm_msg *msg, struct ibcm_mad *mad);
void ibcm_default_msg(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_msg *msg);
bool ibcm_compose_again(struct ibcm_id *id, enum ibcm_kind kind, struct ibcm_mad *mad);

/* request.c */
int ibcm_request_start(struct ibcm_id *id, const struct ibcm_mad *mad);
void ibcm_request_send_waiting(struct ibcm_id *id);
void ibcm_request_acknowledged(struct ibcm_id *id, u8 service_timeout, bool early);
bool ibcm_request_may_send_early(struct ibcm_id *id);
void ibcm_request_end_early_copies(struct ibcm_id *id);
void ibcm_request_send_failed(struct ibcm_id *id, enum ib_wc_status status);
bool ibcm_request_timer(struct ibcm_id *id);
void ibcm_request_hurry(struct ibcm_id *id);
void ibcm_request_orphaned(struct ibcm_id *id);
void ibcm_request_stop(struct ibcm_id *id, bool answered);

/* deliver.c; these take the lock themselves */
void ibcm_mailbox_work(struct work_struct *work);
bool ibcm_prompt_begin(struct ibcm_id *id);
void ibcm_prompt_end(struct ibcm_id *id);

/* listen.c; none of these needs a lock */
struct ibcm_id *ibcm_listener_find(struct ib_device *ibdev, u64 service_id);
bool ibcm_listener_leave(struct ibcm_id *id);

#endif /* IB_CM_ID_H */
