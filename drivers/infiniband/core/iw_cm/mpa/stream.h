/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_STREAM_H
#define IW_CM_STREAM_H

#include <net/sock.h>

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

/* handoff_owner.c */
void iwcm_set_owned_ops(struct socket *sock);
bool iwcm_has_owned_ops(const struct socket *sock);
struct file *iwcm_owner_file_create(const struct cred *cred);

/* handoff.c */
void iwcm_handoff_queue_work(struct iwcm_stream *stream);
void iwcm_handoff_file_released(struct iwcm_stream *stream);

#endif /* IW_CM_STREAM_H */
