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
 * @in_id: in the handoffs of @id, under its lock
 * @work: runs when the stream stirs, and at @deadline
 * @driver: constant; may be used while the id has not been destroyed
 * @local: constant
 * @remote: constant
 * @initiator: constant
 * @timeout: constant, in jiffies
 * @lock: guards what follows. Nothing waits for the peer or a handler under it.
 * @id: with a reference; at a Responder the listener, until there is a request
 * @state: changes only in step()
 * @told_to_give_up: a disconnect or destroy waits for the connect or accept
 * @deadline: of a timed state
 * @status: the errno of the failure, if there was one
 * @stream: see there
 * @end: what we can do and want
 * @theirs: the peer's frame, once it is whole; its data is in @in
 * @terms: once they are known
 * @qpn: from the connect or accept
 * @in_len: how much of @in has been received
 * @out_len: how much of @out is filled
 * @out_sent: how much of that TCP has taken
 * @in: the peer's frame
 * @out: all that we ever send: the last message, a frame and a Terminate
 */
struct iwcm_handoff {
	struct kref ref;
	struct hlist_node in_id;
	struct delayed_work work;
	const struct iw_handoff_ops *driver;
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
	bool initiator;
	unsigned long timeout;
	struct mutex lock;	/* see above */
	struct iwcm_id *id;
	enum mpa_state state;
	bool told_to_give_up;
	unsigned long deadline;
	int status;
	struct iwcm_stream stream;
	struct mpa_end end;
	struct mpa_frame theirs;
	struct iw_mpa_terms terms;
	u32 qpn;
	u16 in_len;
	u16 out_len;
	u16 out_sent;
	u8 in[MPA_MAX_FRAME_LEN];
	u8 out[];
};

/* handoff.c. The calls on an id stand in for the driver's. */
struct iwcm_handoff *iwcm_handoff_create(struct iwcm_id *id, const void *last_message, size_t len);
void iwcm_handoff_put(struct iwcm_handoff *handoff);
void iwcm_handoff_start(struct iwcm_handoff *handoff);
int iwcm_handoff_connect(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_accept(struct iwcm_id *id, const struct iw_cm_conn_param *param);
int iwcm_handoff_reject(struct iwcm_id *id, const void *data, u8 len);
void iwcm_handoff_give_up(struct iwcm_id *id);
void iwcm_handoffs_destroy(struct iwcm_id *id);

#endif /* IW_CM_HANDOFF_PRIVATE_H */
