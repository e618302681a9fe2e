/* SPDX-License-Identifier: GPL-2.0 */
/* The id: our struct behind a struct rdma_cm_id, its lifetime and its state. */
#ifndef RDMA_CM_ID_H
#define RDMA_CM_ID_H

#include <cm_common/event_queue.h>
#include <compat/listing.h>
#include <rdma/restrack.h>

#include "address.h"
#include "diag/hooks.h"
#include "port_space.h"
#include "state.h"
#include "trace.h"

struct rcm_cm_path;
struct rcm_device;
struct rcm_failure;
struct rcm_id_group;
struct rcm_lookup;
struct rcm_path_query;
struct rcm_proxy;
struct rcm_service_query;
struct rcm_timeout;
struct rcm_transport;
struct rdma_backlog;

/* The id's spinlock guards these. @reuseaddr and @afonly are also read without it. */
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
	u8 node_type;	/* of the devices that the id may use, or 0 for any */
};

/*
 * One id. Its locks, outermost first:
 *
 * handler_lock  is held around the consumer's handler, and by connect and accept.
 * call_lock     makes a bind, resolve, listen or join atomic, from its check of the state to its
 *               commit. It guards what those set: the addresses, the source GID and the paths.
 * qp_lock       guards pub.qp while we create, modify or destroy the QP.
 * lock          guards the state, options, pending_work and evq. Interrupts are off.
 *
 * The consumer, the event queue's work item and each of a wildcard listener's per-device ids
 * hold a reference. The last put needs process context.
 *
 * ib_core reads pub, listed_state, qp_num and res at fixed offsets; compat/listing.h puts
 * them there. The fields in the two unions use space that would be padding. Add a new field
 * anywhere after res.
 */
struct rcm_id {
	union {
		struct cm_listed_state listed_state;
		struct {
			struct rdma_cm_id pub;
			union {
				/* What pub.route.path_rec points to; call_lock. */
				struct sa_path_rec path;
				/* A listener has no path. Both need rcm_wildcards_lock. */
				struct {
					struct list_head per_device;
					struct list_head in_wildcards;
				};
			};
			/* The first PSN that we expect; fixed before the id connects or accepts. */
			u32 psn;
			/* Set once, with cmpxchg(). */
			u32 qkey;
		};
	};
	union {
		/* Set with the QP, or by connect and accept; others use READ_ONCE(). */
		struct cm_listed_qp_num qp_num;
		struct {
			/* Both are set once, under call_lock, with pub.device. */
			struct rcm_device *dev;
			const struct rcm_transport *transport;
			/* The lower id, of ib_cm or iw_cm; set once, when it is working. */
			void *conn;
			/* Constant: the wildcard listener for which this id serves one device. */
			struct rcm_id *parent;
			/* Each is under the lock of the list that it is in. */
			struct hlist_node in_ports;
			struct list_head in_device;
			/* The address resolution in progress; call_lock. */
			struct rcm_lookup *lookup;
			/* On InfiniBand, until the peer has responded; it has its own lock. */
			struct rcm_path_query *path_query;
			/* Multicast groups; call_lock. */
			struct hlist_head groups;
			/* Both are NULL for most ids, and set once, under call_lock. */
			struct rcm_cm_path *cm_path;
			struct rcm_proxy *proxy;
			/* NULL without a connect timeout; set once, with cmpxchg(). */
			struct rcm_timeout *timeout;
			/* NULL until something fails; under the lock of the journal. */
			struct rcm_failure *failure;
			/* rdma_ucm's counts for a listener; set once. */
			const struct rdma_backlog *shared_backlog;
			/* When it was created or, under handler_lock, began to connect. */
			ktime_t since;
		};
	};
	struct rdma_restrack_entry res;

	struct mutex handler_lock;	/* see above */
	struct mutex call_lock;		/* see above */
	struct mutex qp_lock;		/* see above */
	spinlock_t lock;		/* see above */
	struct kref ref;
	struct cm_event_queue evq;
	/* On RoCE, for neighbour updates; under the lock of its bucket. */
	struct hlist_node in_neigh_hash;
	/* Where the statistics count the id, or NULL; under lock. */
	struct rcm_id_group *group;
#ifdef CM_WITH_IB_SERVICE
	/* The service resolution in progress; call_lock. */
	struct rcm_service_query *service_query;
#endif
	/* The key of in_ports. That bucket's lock guards pub's addresses too. */
	u16 port_space;
	u16 port;
	/* Fixed before the id listens. */
	int backlog;
	/* Whose share of a peer's window and of the journal it uses; fixed before it is bound. */
	kuid_t user;
	/* Constant: its number in the namespace. */
	u32 serial;
	/* What rdma_set_keepalive() was given; needs no lock. */
	int keepalive_ms;
	/* An enum cm_reason: what has ended its connection; set once. */
	atomic_t end_reason;
	u16 pending_work;	/* a bit for each enum rcm_work */
	struct rcm_options options;
	u8 state;		/* an enum rcm_state */
	bool aborted;		/* by rcm_abort(); under handler_lock */
	bool killed;		/* rcm_kill() has been called; under lock */
	bool optional;		/* see rdma_set_id_optional(); needs no lock */
	/* These are fixed before the id connects or listens. */
	bool has_srq;
	bool is_wildcard;
	bool is_resolver_id;
	bool uses_handoff;
	bool passive;		/* a listener created it */
};

CM_ID_ASSERT_LAYOUT(struct rcm_id, qkey, since);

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

/* Has the id a connection, whose final event is still to come? */
static inline bool rcm_is_connected(struct rcm_id *id)
{
	/* Pairs with the store in rcm_step_locked(). */
	return smp_load_acquire(&id->state) == RCM_ESTABLISHED && id->pub.qp_type != IB_QPT_UD;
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

int rcm_ids_init(void);
void rcm_ids_exit(void);
struct rcm_id *rcm_id_create_like(struct rcm_id *listener, enum ib_qp_type qp_type);
void rcm_id_put(struct rcm_id *id);
void rcm_unlock(struct rcm_id *id, struct mutex *lock);
void rcm_restrack_add(struct rcm_id *id);
void rcm_id_destroy_closed(struct rcm_id *id);
void rcm_id_destroy_in_lower_handler(struct rcm_id *id);
struct rcm_cell rcm_step(struct rcm_id *id, enum rcm_input input);
bool rcm_allows(struct rcm_id *id, enum rcm_input input);
int rcm_check(struct rcm_id *id, enum rcm_input input);

#endif /* RDMA_CM_ID_H */
