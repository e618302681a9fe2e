/* SPDX-License-Identifier: GPL-2.0 */
/* The private types and functions of mpa/. The core uses only hooks.h. */
#ifndef IW_CM_MPA_H
#define IW_CM_MPA_H

#include <net/sock.h>
#include <rdma/iw_cm_handoff.h>

#include "../core.h"
#include "hooks.h"
#include "negotiate.h"
#include "state.h"

/**
 * struct iwcm_stream - a TCP connection, from when the consumer gives it up until a driver has it
 * @sock: our socket; NULL once it has been closed or given to the driver
 * @ops: the ops that a userspace socket had before it was fenced
 * @owner: the file that @sock gets when it takes over a userspace connection; see owner.c
 * @attached: @sock has the connection. It is set once: at the handoff for a kernel socket, and only
 *	at the release of the file for a userspace one.
 * @data_ready: TCP's own sk_data_ready
 * @write_space: TCP's own sk_write_space
 * @state_change: TCP's own sk_state_change
 *
 * The socket's lock guards the saved callbacks. @sock is constant until @attached is set, and from
 * then on the handoff's lock guards it.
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
 * @ref: held by the id's list, by @work while it is queued, and by a userspace file until it is
 *	released. The last put must be in process context.
 * @id_node: in the handoffs list of @id; guarded by the id's lock
 * @work: runs after each of the socket's callbacks, and at @deadline
 * @driver: the driver's ops; constant, and valid until the id is destroyed
 * @local: the socket's local address; constant
 * @remote: the socket's remote address; constant
 * @initiator: we are the MPA Initiator, and not the Responder; constant
 * @timeout: how long a timed state may last, in jiffies; constant
 * @lock: guards all the following fields. Its holder never waits for the peer or for a handler.
 * @id: the id, with a reference. At a Responder it is the listener until the Request has come.
 * @state: changed only by iwcm_mpa_step()
 * @abort_requested: a disconnect or destroy is waiting for the connect or accept to end
 * @deadline: when the current state times out, if it is a timed one
 * @status: the negative errno of the failure, or 0
 * @stream: the socket
 * @endpoint: what our device can do, and what the consumer asks for
 * @peer_frame: the peer's frame, once it is complete; its private data points into @rx_buf
 * @terms: the result of the negotiation, once it is known
 * @qpn: the QP that the connect or accept named
 * @rx_len: how many bytes of @rx_buf have been received
 * @tx_len: how many bytes of @tx_buf are filled
 * @tx_sent: how many of those TCP has taken
 * @rx_buf: the peer's frame as it arrived
 * @tx_buf: everything that we ever send: the last streaming message, a frame and a Terminate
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

/* stream.c. None of these functions waits for the peer. */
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
