/* SPDX-License-Identifier: GPL-2.0 */
/* Socket handoff, as iWARP drivers and rdma_cm see it. See Documentation/api/iwarp-drivers.rst. */
#ifndef IW_CM_HANDOFF_H
#define IW_CM_HANDOFF_H

#include <rdma/iw_cm.h>
#include <rdma/iw_mpa.h>

struct cred;
struct rdma_handoff_param;
struct sock;
struct socket;

/**
 * struct iw_handoff - a connection whose MPA start-up is over
 * @sock: a TCP socket that nobody else can reach. Its next byte, in either
 *	direction, belongs to a framed PDU or a marker; some may be queued.
 * @qpn: the QP to take to RTS
 * @initiator: this end sends the ready-to-receive message, if there is one
 * @terms: what the two ends have agreed on, all within the driver's abilities
 * @established: for the id's event_handler
 */
struct iw_handoff {
	struct socket *sock;
	u32 qpn;
	bool initiator;
	struct iw_mpa_terms terms;
	struct iw_cm_event *established;
};

/**
 * struct iw_handoff_ops - how a driver takes over TCP connections
 * @driver_id: the ops serve every device that has this in its ib_device_ops
 * @query: say what @device can do for the connection of @sk, which is locked
 *	and must not be changed; or refuse it with an errno. @abilities is zeroed.
 * @take: take the connection over, or fail and leave everything as it was. On
 *	success the driver owns the socket, and has raised the event that it was
 *	given before any other. The rest is as after iw_accept.
 *
 * Both may sleep, but must not wait for the peer.
 */
struct iw_handoff_ops {
	enum rdma_driver_id driver_id;
	int (*query)(struct ib_device *device, const struct sock *sk,
		     struct iw_mpa_abilities *abilities);
	int (*take)(struct iw_cm_id *id, const struct iw_handoff *handoff);
};

int iw_cm_register_handoff(const struct iw_handoff_ops *ops);
void iw_cm_unregister_handoff(const struct iw_handoff_ops *ops);

int iw_cm_handoff(struct iw_cm_id *cm_id, struct net *net, const struct rdma_handoff_param *param);
int iw_cm_set_socket_owner(struct sock *sk, const struct cred *cred);

#endif /* IW_CM_HANDOFF_H */
