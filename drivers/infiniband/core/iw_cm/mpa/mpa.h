/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_HANDOFF_PRIVATE_H
#define IW_CM_HANDOFF_PRIVATE_H

#include <rdma/iw_cm_handoff.h>

#include "../id.h"
#include "state.h"
#include "negotiate.h"
#include "stream.h"

/**
 * struct iwcm_handoff - one socket on its way to a driver
 * @ref: held by the id's list, the queued @work and a program's file. The last
 *	put needs process context.
 * @id_node: in the handoffs of @id, under its lock
 * @work: runs when the stream stirs, and at @deadline
 * @driver: constant; may be used while the id has not been destroyed
 * @local: constant
 * @remote: constant
 * @initiator: constant
 * @timeout: constant, in jiffies
 * @lock: guards what follows. Nothing waits for the peer or a handler under it.
 * @id: with a reference; at a Responder the listener, until there is a request
 * @state: changes only in step()
 * @abort_requested: a disconnect or destroy waits for the connect or accept
 * @deadline: of a timed state
 * @status: the errno of the failure, if there was one
 * @stream: see there
 * @endpoint: what we can do and want
 * @peer_frame: the peer's frame, once it is whole; its data is in @rx_buf
 * @terms: once they are known
 * @qpn: from the connect or accept
 * @rx_len: how much of @rx_buf has been received
 * @tx_len: how much of @tx_buf is filled
 * @tx_sent: how much of that TCP has taken
 * @rx_buf: the peer's frame
 * @tx_buf: all that we ever send: the last message, a frame and a Terminate
 */
struct iwcm_handoff {
	struct kref ref;
	struct hlist_node id_node;
	struct delayed_work work;
	const struct iw_handoff_ops *driver;
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	bool initiator;
	unsigned long timeout;
	struct mutex lock;	/* see above */
	struct iwcm_id *id;
	enum mpa_state state;
	bool abort_requested;
	unsigned long deadline;
	int status;
	struct iwcm_stream stream;
	struct mpa_endpoint endpoint;
	struct mpa_frame peer_frame;
	struct iw_mpa_terms terms;
	u32 qpn;
	u16 rx_len;
	u16 tx_len;
	u16 tx_sent;
	u8 rx_buf[MPA_MAX_FRAME_LEN];
	u8 tx_buf[];
};

/* handoff.c. The calls on an id stand in for the driver's. */
struct iwcm_handoff *iwcm_handoff_create(struct iwcm_id *id, const void *last_message, size_t len);
void iwcm_handoff_put(struct iwcm_handoff *handoff);
void iwcm_handoff_start(struct iwcm_handoff *handoff);
int iwcm_handoff_connect(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_accept(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_reject(struct iwcm_id *id, const void *data, u8 len);
void iwcm_handoff_abort(struct iwcm_id *id);
void iwcm_handoff_destroy_all(struct iwcm_id *id);

#endif /* IW_CM_HANDOFF_PRIVATE_H */
