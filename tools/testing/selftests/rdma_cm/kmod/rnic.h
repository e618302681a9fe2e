/* SPDX-License-Identifier: GPL-2.0 */
/* An iWARP device that carries no data and raises whatever events it is told to. */
#ifndef RNIC_H
#define RNIC_H

#include <rdma/ib_verbs.h>
#include <rdma/iw_cm.h>

#define RNIC_QPN	7
#define RNIC_REQUESTS	256
/* What requests and replies carry. */
#define RNIC_DATA	"private data"
/* The depths in every event. */
#define RNIC_IRD	3
#define RNIC_ORD	5

/* How long to wait for something that must happen, and for something that must not. */
#define TIMEOUT_JIFFIES	(5 * HZ)
#define QUIET_MS	20

/* One event. A list of them ends with type 0. */
struct scripted_event {
	enum iw_cm_event_type type;
	int status;
};

/**
 * struct rnic - the device, with its one QP, listener and connection
 * @ibdev: the device as ib_core knows it
 * @qp: never created through the verbs, so it is only what iw_cm touches
 * @qp_refs: the references that iw_add_ref has taken
 * @lock: events are raised under it, with interrupts off
 * @listener: referenced until rnic_reset(), also beyond its destruction
 * @conn: the latest connection, referenced in the same way
 * @events: what the next call raises before it returns
 * @result: what that call returns
 * @param: the parameters of the latest connect or accept
 * @backlog: the backlog of the latest listen
 * @ifindex: its interface
 * @address: an address of that interface, with the port that cases use
 * @requests: the number of requests that iw_cm has taken
 * @answers: for each request, the number of accepts and rejects
 */
struct rnic {
	struct ib_device ibdev;
	struct ib_qp qp;
	atomic_t qp_refs;
	spinlock_t lock;	/* see above */
	struct iw_cm_id *listener;
	struct iw_cm_id *conn;
	const struct scripted_event *events;
	int result;
	struct iw_cm_conn_param param;
	int backlog;
	int ifindex;
	struct sockaddr_in address;
	unsigned int requests;
	atomic_t answers[RNIC_REQUESTS];
};

extern struct rnic *rnic;

int rnic_register(const char *netdev_name, const char *address);
void rnic_unregister(void);
void rnic_reset(void);
/* Send later events to @id, not to the latest connection. */
void rnic_select_connection(struct iw_cm_id *id);
void rnic_raise(const struct scripted_event *events);
/* Raises a request whose two addresses are both the listener's own. */
int rnic_raise_request(void);
int rnic_raise_request_between(const struct sockaddr_storage *local,
			       const struct sockaddr_storage *remote);
/* Waits as a driver's destroy_qp does. Returns false if the QP's references are never dropped. */
bool rnic_wait_qp_unused(void);

/* Adds to the journal: the calls that reach the driver and the events that reach a consumer. */
__printf(1, 2) void rnic_journal_add(const char *fmt, ...);

#endif /* RNIC_H */
