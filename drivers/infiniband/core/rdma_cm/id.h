/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_ID_H
#define RDMA_CM_ID_H

#include <cm_common/event_queue.h>
#include <compat/listing.h>
#include <rdma/restrack.h>

#include "address.h"
#include "diag/failure.h"
#include "port_space.h"
#include "state.h"
#include "trace.h"

struct ib_cm_event;
struct ib_cm_req_param;
struct rcm_timeout;
struct rcm_cm_path;
struct rcm_device;
struct rcm_failure;
struct rcm_lookup;
struct rcm_path_query;
struct rcm_proxy;
struct rcm_transport;
struct rdma_backlog;

/* Events that carry nothing, and so need no memory. Delivered in this order. */
enum rcm_work {
	RCM_WORK_ADDR_DONE,
	RCM_WORK_ROUTE_DONE,
	RCM_WORK_PATH_RECHECK,
	RCM_WORK_RESOLVER_ID_DONE,
	RCM_WORK_TIMEOUT,
	RCM_WORK_OWN_MAC,
	RCM_WORK_PEER_MAC,
};

/* Guarded by the id's spinlock, but @reuseaddr and @afonly are read without. */
struct rcm_options {
	bool reuseaddr;
	bool afonly;
	bool afonly_set;
	bool tos_set;
	bool ack_timeout_set;
	bool min_rnr_timer_set;
	u8 tos;
	u8 ack_timeout;
	u8 min_rnr_timer;
	u8 roce_policy;
	u8 node_type;	/* of the devices that it may use, or 0 for any */
};

/*
 * One id. Its locks, outermost first:
 *
 * handler_lock  is held around the consumer's handler, and by connect and accept.
 * call_lock     makes a bind, resolve, listen or join one step, from its check of
 *               the state to its commit.
 *               It guards what those set: the addresses, source GID and paths.
 * qp_lock       guards pub.qp while we create, move or destroy the QP.
 * lock          guards both states, options, notices and the event queue. Interrupts are off.
 *
 * The consumer, the event queue's work and a wildcard listener's per-device ids each
 * hold a reference. The last put needs process context.
 *
 * The union puts three fields where ib_core reads them, and fills the gaps.
 */
struct rcm_id {
	union {
		struct rdma_cm_id pub;
		struct {
			/*
			 * The event queue begins with the work item that pub ends with, for our
			 * use.
			 */
			u8 before_evq[offsetof(struct rdma_cm_id, net_work)];
			struct cm_event_queue evq;
			/* Set once, under call_lock, with pub.device. */
			struct rcm_device *dev;
			const struct rcm_transport *transport;
			/* The id of ib_cm or iw_cm; set once, when it is working. */
			void *conn;
			/* The address resolution in progress; call_lock. */
			struct rcm_lookup *lookup;
			/* Constant: the wildcard listener that this id serves one device for. */
			struct rcm_id *parent;
			/*
			 * Like in_device and in_neigh_hash, under the lock of the list that it is
			 * in.
			 */
			struct hlist_node in_ports;
			struct kref ref;
			/* The key of in_ports. Its bucket's lock guards pub's addresses too. */
			u16 port_space;
			u16 port;
			/* The first PSN that we expect; fixed before the id connects or accepts. */
			u32 psn;
		};
		struct {
			u8 before_listed_state[CM_ID_STATE_AT];
			u32 listed_state;
			union {
				/* What pub.route.path_rec points to; call_lock. */
				struct sa_path_rec path;
				/* A wildcard listener's per-device ids, and the link of either. */
				struct {
					struct list_head per_device;
					struct list_head in_wildcards;
				};
			};
			/* Multicast groups; call_lock. */
			struct hlist_head groups;
			struct list_head in_device;
			/* On InfiniBand, for a while; see the struct. */
			struct rcm_path_query *path_query;
			struct rcm_options options;
			u8 state;
			u8 pending_work;
			/* Fixed before the id connects or listens. */
			bool has_srq;
			bool is_wildcard;
			bool uses_handoff;
		};
		struct {
			u8 before_qp_num[CM_ID_QPN_AT];
			/* Set with the QP, or by connect and accept; others use READ_ONCE(). */
			u32 qp_num;
			/* Fixed before the id listens. */
			int backlog;
			struct hlist_node in_neigh_hash;
		};
		struct {
			u8 before_res[CM_ID_RES_AT];
			struct rdma_restrack_entry res;
		};
	};
	struct mutex handler_lock;	/* see above */
	struct mutex call_lock;		/* see above */
	struct mutex qp_lock;		/* see above */
	spinlock_t lock;		/* see above */
	/* Each set once, with cmpxchg(). */
	u32 qkey;
	struct rcm_timeout *timeout;
	/* Each set once, under call_lock, and NULL for most ids. */
	struct rcm_cm_path *cm_path;
	struct rcm_proxy *proxy;
	/* Of a program's listener; set once. */
	const struct rdma_backlog *shared_backlog;
	/* NULL for most ids; under the lock of the namespace's journal. */
	struct rcm_failure *failure;
	/* When it was made, or began to connect; then under handler_lock. */
	ktime_t since;
	/* For a peer's window and the journal; fixed before the id is bound. */
	kuid_t user;
	/* Constant: its number in the namespace, and whether a listener made it. */
	u32 serial;
	bool passive;
};

static_assert(offsetofend(struct rcm_id, evq.work) == sizeof(struct rdma_cm_id));
static_assert(offsetofend(struct rcm_id, psn) <= CM_ID_STATE_AT);
static_assert(offsetof(struct rcm_id, listed_state) == CM_ID_STATE_AT);
static_assert(offsetofend(struct rcm_id, uses_handoff) <= CM_ID_QPN_AT);
static_assert(offsetof(struct rcm_id, qp_num) == CM_ID_QPN_AT);
static_assert(offsetofend(struct rcm_id, in_neigh_hash) <= CM_ID_RES_AT);
static_assert(offsetof(struct rcm_id, res) == CM_ID_RES_AT);

extern struct workqueue_struct *rcm_wq;

static inline struct rcm_id *to_rcm_id(struct rdma_cm_id *pub)
{
	return container_of(pub, struct rcm_id, pub);
}

static inline struct rdma_dev_addr *rcm_dev_addr(struct rcm_id *id)
{
	return &id->pub.route.addr.dev_addr;
}

static inline struct net *rcm_net(struct rcm_id *id)
{
	return rcm_dev_addr(id)->net;
}

static inline bool rcm_is_user(struct rcm_id *id)
{
	return !rdma_is_kernel_res(&id->res);
}

static inline const struct rcm_port_space *rcm_ps(struct rcm_id *id)
{
	return rcm_port_space(id->pub.ps);
}

/* NULL until the id has a device. */
static inline struct ib_device *rcm_ibdev(struct rcm_id *id)
{
	/* Pairs with the store in rcm_attach(). */
	return smp_load_acquire(&id->pub.device);
}

/* NULL until a connection or listener has been started. */
static inline void *rcm_conn(struct rcm_id *id)
{
	/* Pairs with rcm_set_conn(). */
	return smp_load_acquire(&id->conn);
}

static inline void rcm_set_conn(struct rcm_id *id, void *conn)
{
	/* Whoever sees the lower id also sees the device and the transport. */
	smp_store_release(&id->conn, conn);
}

/* id.c */
int rcm_ids_init(void);
void rcm_ids_exit(void);
struct rcm_id *rcm_id_create_like(struct rcm_id *listener, enum ib_qp_type qp_type);
void rcm_id_put(struct rcm_id *id);
void rcm_unlock(struct rcm_id *id, struct mutex *lock);
void rcm_restrack_add(struct rcm_id *id);
void rcm_id_destroy_closed(struct rcm_id *id);
struct rcm_cell rcm_step(struct rcm_id *id, enum rcm_input input);
bool rcm_allows(struct rcm_id *id, enum rcm_input input);
int rcm_check(struct rcm_id *id, enum rcm_input input);

/* events.c */
bool rcm_begin_event(struct rcm_id *id);
bool rcm_begin_prompt_event(struct rcm_id *id);
int rcm_call_handler(struct rcm_id *id, struct rcm_cell cell, struct rdma_cm_event *event);
int rcm_deliver_event(struct rcm_id *id, enum rcm_input input, struct rdma_cm_event *event);
void rcm_end_event(struct rcm_id *id, int handler_ret);
int rcm_end_lower_event(struct rcm_id *id, int handler_ret);
void rcm_begin_first_event(struct rcm_id *child);
void rcm_queue_work(struct rcm_id *id, enum rcm_work work);
void rcm_end_call(struct rcm_id *id, bool done, enum rcm_work work);
void rcm_event_work(struct work_struct *work);

/* bind.c; needs call_lock */
int rcm_bind(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst);

/* deadline.c; all but the last need handler_lock */
int rcm_timeout_prepare(struct rcm_id *id);
void rcm_timeout_start(struct rcm_id *id, int timeout_ms);
void rcm_timeout_stop(struct rcm_id *id);
int rcm_timeout_expired(struct rcm_id *id);
void rcm_timeout_free(struct rcm_id *id);

/* options.c */
struct rcm_options rcm_options(struct rcm_id *id);

/* resolve.c */
int rcm_addr_complete(struct rcm_id *id);
void rcm_lookup_cancel(struct rcm_id *id);

/* route.c */
void rcm_set_path(struct rcm_id *id, const struct sa_path_rec *path);
int rcm_set_alternate_path(struct rcm_id *id, const struct sa_path_rec *path);
int rcm_route_complete(struct rcm_id *id);
void rcm_route_free(struct rcm_id *id);

/* sa_path.c */
extern struct ib_sa_client rcm_sa_client;

enum cm_reason rcm_sa_reason(int status);

/* path_query.c */
int rcm_path_query_start(struct rcm_id *id, unsigned long timeout_ms, bool *done);
int rcm_path_query_finish(struct rcm_id *id);
int rcm_path_query_req_sent(struct rcm_id *id, const struct ib_cm_req_param *req, int status);
void rcm_path_query_peer_responded(struct rcm_id *id, const struct ib_cm_event *event);
int rcm_path_query_recheck(struct rcm_id *id);
void rcm_path_query_end(struct rcm_id *id);

/* detour.c, scout.c */
void rcm_cm_path_free(struct rcm_id *id);
int rcm_resolver_id_complete(struct rcm_id *id);

/* multicast.c */
int rcm_multicast_deliver_event(struct rcm_id *id, struct list_head *event_node);
void rcm_multicast_leave_all(struct rcm_id *id);

/* watch.c */
int rcm_notifiers_init(void);
void rcm_notifiers_exit(void);
void rcm_neigh_watch(struct rcm_id *id);
void rcm_neigh_unwatch(struct rcm_id *id);

/* qp.c */
int rcm_qp_advance(struct rcm_id *id, void *conn, enum ib_qp_state last,
		   const struct rdma_conn_param *depths);
int rcm_qp_to_error(struct rcm_id *id);

#endif /* RDMA_CM_ID_H */
