/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MPA_H
#define IW_CM_MPA_H

#include <net/sock.h>
#include <rdma/iw_cm_handoff.h>

#include "../core.h"
#include "hooks.h"
#include "negotiate.h"
#include "state.h"

/**
 * struct iwcm_stream - a TCP connection, from its consumer to its driver
 * @sock: NULL once it has been closed or given away
 * @ops: those of the socket before it was fenced
 * @owner: and the file that it gets then
 * @attached: @sock has the connection. Set once; a program's comes only when
 *	its file is released.
 * @data_ready: TCP's own callback
 * @write_space: likewise
 * @state_change: likewise
 *
 * The callbacks are under the socket's lock. @sock is under its handoff's once
 * it has arrived, and constant until then.
 */
struct iwcm_stream {
	struct socket *sock;
	const struct proto_ops *ops;
	struct file *owner;
	bool attached;
	void (*data_ready)(struct sock *sk);
	void (*write_space)(struct sock *sk);
	void (*state_change)(struct sock *sk);
};

static inline bool iwcm_stream_was_attached(struct iwcm_stream *stream)
{
	/* Pairs with the store in iwcm_stream_attach(). */
	return smp_load_acquire(&stream->attached);
}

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

/* stream.c; none of these waits for the peer */
void iwcm_stream_attach(struct iwcm_stream *stream);
int iwcm_stream_send(struct iwcm_stream *stream, void *bytes, size_t len);
int iwcm_stream_recv(struct iwcm_stream *stream, void *bytes, size_t len);
int iwcm_stream_check_queued(struct iwcm_stream *stream, size_t len);
struct socket *iwcm_stream_detach(struct iwcm_stream *stream);
void iwcm_stream_close(struct iwcm_stream *stream);

/* fence.c */
bool iwcm_fence_install(struct iwcm_stream *stream, struct socket *sock, int fd);
void iwcm_fence_remove(struct iwcm_stream *stream, struct socket *sock);

/* owner.c */
void iwcm_set_owned_ops(struct socket *sock);
bool iwcm_has_owned_ops(const struct socket *sock);
struct file *iwcm_owner_file_create(const struct cred *cred);

/* startup.c */
struct iwcm_handoff *iwcm_handoff_create(struct iwcm_id *id, const void *last_message, size_t len);
void iwcm_handoff_put(struct iwcm_handoff *handoff);
void iwcm_handoff_start(struct iwcm_handoff *handoff);
void iwcm_handoff_queue_work(struct iwcm_stream *stream);
void iwcm_handoff_file_released(struct iwcm_stream *stream);

#endif /* IW_CM_MPA_H */
