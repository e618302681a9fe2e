/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The transports: connected QPs over ib_cm (InfiniBand and RoCE), datagram QPs over ib_cm
 * (SIDR), and iWARP over iw_cm. The rest of rdma_cm knows a transport only by its struct
 * rcm_transport.
 */
#ifndef RDMA_CM_TRANSPORT_H
#define RDMA_CM_TRANSPORT_H

#include "../id.h"

/**
 * struct rcm_transport - all that differs between the transports; constant
 * @listen: returns a new lower id, an error pointer, or NULL if there is nothing to do
 * @connect: returns the lower id, or an error pointer
 * @accept: accept a request; or, with no @param, confirm a CONNECT_RESPONSE
 * @reject: reject a request or a response
 * @disconnect: begin or complete a disconnect
 * @abort: put the QP in error and tell the peer, without the consumer having asked
 * @is_established: neither end has begun to disconnect
 * @find_fault: what is wrong with an established connection, or CM_REASON_NONE
 * @set_keepalive: watch the peer, or stop if @period_ms is 0; this records its own failure
 * @notify: pass on an event of the QP; optional
 * @retransmit_now: half of the connect timeout has passed; optional
 * @abort_connect: stop waiting for the peer; false if its response has arrived
 * @qp_attr: the attributes for a QP transition; @conn is NULL before a connect
 * @get_retransmits: how often the id has retransmitted, and whether the peer has
 *	acknowledged with an MRA; in any context; optional
 * @release: destroy the lower id
 * @reject_msg: the text for the status of a REJECTED event
 * @consumer_reject_status: that status, if it was the peer's consumer who rejected
 * @fixed_reject_code: the code that the journal shows for our reject, unless
 *	@sends_reject_reason
 * @sends_reject_reason: the reason given to rdma_reject() goes to the peer
 * @has_path_record: route resolution yields a path record
 * @has_cm_path: CM messages travel apart from the data, so they can go to a proxy
 * @has_multicast: groups can be joined
 * @request_name: what "rdmacm monitor" calls the message that begins a connection
 *
 * The "lower id", @conn, is the struct ib_cm_id or struct iw_cm_id. A transport
 * without connections has none of the operations from @abort to @set_keepalive.
 */
struct rcm_transport {
	void *(*listen)(struct rcm_id *id);
	void *(*connect)(struct rcm_id *id, const struct rdma_conn_param *param,
			 const struct rdma_ucm_ece *ece);
	int (*accept)(struct rcm_id *id, void *conn, const struct rdma_conn_param *param,
		      const struct rdma_ucm_ece *ece);
	int (*reject)(struct rcm_id *id, void *conn, const void *data, u8 len, u8 reason);
	int (*disconnect)(struct rcm_id *id, void *conn);
	void (*abort)(struct rcm_id *id, void *conn);
	bool (*is_established)(void *conn);
	enum cm_reason (*find_fault)(struct rcm_id *id, void *conn);
	void (*set_keepalive)(struct rcm_id *id, void *conn, u32 period_ms);
	int (*notify)(void *conn, enum ib_event_type event);
	void (*retransmit_now)(void *conn);
	bool (*abort_connect)(void *conn);
	int (*qp_attr)(struct rcm_id *id, void *conn, struct ib_qp_attr *attr, int *mask);
	u8 (*get_retransmits)(void *conn, bool *acknowledged);
	void (*release)(void *conn);
	const char *(*reject_msg)(int status);
	int consumer_reject_status;
	u8 fixed_reject_code;
	bool sends_reject_reason;
	bool has_path_record;
	bool has_cm_path;
	bool has_multicast;
	const char *request_name;
};

extern const struct rcm_transport rcm_ib_transport;
extern const struct rcm_transport rcm_sidr_transport;
extern const struct rcm_transport rcm_iwarp_transport;

/* transport.c */
const struct rcm_transport *rcm_transport_for(struct ib_device *ibdev, u32 port_num,
					      enum ib_qp_type qp_type);
void *rcm_lower_create_failed(struct rcm_id *id, void *error);

/* iwarp_wildcard.c */
enum rcm_listen_need {
	RCM_LISTEN_NEVER,
	RCM_LISTEN_IF_FREE,	/* another namespace's device; a failure is no error */
	RCM_LISTEN_ALWAYS,
};

enum rcm_listen_need rcm_iwarp_wildcard_need(struct net *net, struct ib_device *ibdev);
bool rcm_iwarp_uses_host_tcp(struct ib_device *ibdev);
bool rcm_iwarp_address_needs(struct rcm_id *listener, struct rcm_device *dev);
bool rcm_iwarp_caller_is_in_net(struct net *net, struct ib_device *ibdev);

/* iwarp_loopback.c */
int rcm_iwarp_loopback_connect(struct rcm_id *id, struct iw_cm_id *lower);
enum cm_reason rcm_iwarp_loopback_request(struct rcm_id *on_device, struct rcm_id *child);

#endif /* RDMA_CM_TRANSPORT_H */
