/* SPDX-License-Identifier: GPL-2.0 */
/* Converting a TCP connection to iWARP. See Documentation/api/handoff.rst. */
#ifndef RDMA_CM_HANDOFF_H
#define RDMA_CM_HANDOFF_H

#include <rdma/rdma_cm.h>
#include <rdma/rdma_cm_options.h>

struct socket;

/**
 * struct rdma_handoff_param - a socket, and how to start MPA on it
 * @sock: one with no sk_user_data, TCP's own callbacks, and no file but that of
 *	iw_cm_set_socket_owner()
 * @fd: if @sock is NULL, a descriptor of the calling process. After success the
 *	caller closes it, which starts MPA.
 * @role: which need not match who opened the connection
 * @flags: enum rdma_handoff_flags
 * @timeout_ms: for each wait for the peer; 0 is the default
 * @last_message: is copied, and sent as ordinary bytes ahead of all else
 * @last_message_len: may be 0
 */
struct rdma_handoff_param {
	struct socket *sock;
	int fd;
	enum rdma_handoff_role role;
	u32 flags;
	u32 timeout_ms;
	const void *last_message;
	size_t last_message_len;
};

int rdma_handoff(struct rdma_cm_id *id, const struct rdma_handoff_param *param);

#endif /* RDMA_CM_HANDOFF_H */
