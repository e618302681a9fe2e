// SPDX-License-Identifier: GPL-2.0
/*
 * Socket handoff: iw_cm_handoff() checks an established TCP socket and takes it from its consumer.
 * startup.c then runs MPA on it. Drivers that can take over a socket register their ops here.
 */
#include <cm_common/quirks.h>
#include <compat/kernel.h>
#include <linux/file.h>
#include <net/ipv6.h>
#include <net/tcp.h>
#include <rdma/rdma_cm_handoff.h>

#include "mpa.h"

#define DEFAULT_TIMEOUT_MS	10000
#define KNOWN_FLAGS		(RDMA_HANDOFF_CRC | RDMA_HANDOFF_REVISION_1 | \
				 RDMA_HANDOFF_PEER_TO_PEER)
/* How many of a listener's sockets may be waiting for their request to reach the handler. */
#define MAX_PENDING_SOCKETS	1024

static DEFINE_XARRAY(iwcm_handoff_drivers);

/**
 * iw_cm_register_handoff - let a driver's devices take over TCP connections
 * @ops: must stay valid until it is unregistered
 *
 * An id keeps its device registered, and so keeps the driver's ops valid.
 *
 * Return: 0, -EINVAL, -ENOMEM, or -EBUSY if ops are already registered for that driver id.
 */
int iw_cm_register_handoff(const struct iw_handoff_ops *ops)
{
	if (!ops->query || !ops->take)
		return iwcm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	return xa_insert(&iwcm_handoff_drivers, ops->driver_id, (void *)ops, GFP_KERNEL);
}
EXPORT_SYMBOL_GPL(iw_cm_register_handoff);

/**
 * iw_cm_unregister_handoff - undo iw_cm_register_handoff()
 * @ops: the driver's ops; nothing happens if they are not registered
 *
 * The driver must have unregistered all its devices first.
 */
void iw_cm_unregister_handoff(const struct iw_handoff_ops *ops)
{
	xa_cmpxchg(&iwcm_handoff_drivers, ops->driver_id, (void *)ops, NULL, 0);
}
EXPORT_SYMBOL_GPL(iw_cm_unregister_handoff);

static const struct iw_handoff_ops *iwcm_handoff_driver(struct ib_device *device)
{
	return xa_load(&iwcm_handoff_drivers, cm_driver_key(device));
}

static bool iwcm_handoff_param_is_valid(const struct rdma_handoff_param *param)
{
	u32 flags = param->flags;

	if (param->timeout_ms > RDMA_HANDOFF_MAX_TIMEOUT_MS ||
	    param->last_message_len > RDMA_HANDOFF_MAX_MESSAGE || (flags & ~KNOWN_FLAGS))
		return false;
	if (param->role == RDMA_HANDOFF_INITIATOR)
		return !(flags & RDMA_HANDOFF_REVISION_1) || !(flags & RDMA_HANDOFF_PEER_TO_PEER);
	return param->role == RDMA_HANDOFF_RESPONDER && !(flags & ~RDMA_HANDOFF_CRC);
}

static bool iwcm_sock_is_tcp(const struct sock *sk)
{
	return sk && (sk->sk_family == AF_INET || sk->sk_family == AF_INET6) &&
	       sk->sk_type == SOCK_STREAM && sk->sk_protocol == IPPROTO_TCP;
}

/* Get the local or remote address of @sk. A v4-mapped IPv6 address is returned as AF_INET. */
static void iwcm_sock_get_address(const struct sock *sk, bool remote,
				  struct sockaddr_storage *address)
{
	__be16 port = remote ? sk->sk_dport : inet_sk(sk)->inet_sport;
	struct sockaddr_in *v4 = (struct sockaddr_in *)address;

	memset(address, 0, sizeof(*address));
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6 && !ipv6_addr_v4mapped(&sk->sk_v6_daddr)) {
		struct sockaddr_in6 *v6 = (struct sockaddr_in6 *)address;

		v6->sin6_family = AF_INET6;
		v6->sin6_port = port;
		v6->sin6_addr = remote ? sk->sk_v6_daddr : sk->sk_v6_rcv_saddr;
		v6->sin6_scope_id = ipv6_iface_scope_id(&v6->sin6_addr, sk->sk_bound_dev_if);
		return;
	}
#endif
	v4->sin_family = AF_INET;
	v4->sin_port = port;
	v4->sin_addr.s_addr = remote ? sk->sk_daddr : sk->sk_rcv_saddr;
}

/* Compare the IP addresses, but not the ports. A scope id of 0 matches any. */
static bool iwcm_sock_address_matches(const struct sockaddr_storage *sock_addr,
				      const struct sockaddr_storage *id_addr)
{
	const struct sockaddr_in6 *a6 = (const void *)sock_addr, *b6 = (const void *)id_addr;
	const struct sockaddr_in *a4 = (const void *)sock_addr, *b4 = (const void *)id_addr;

	if (sock_addr->ss_family != id_addr->ss_family)
		return false;
	if (sock_addr->ss_family == AF_INET)
		return a4->sin_addr.s_addr == b4->sin_addr.s_addr;
	return ipv6_addr_equal(&a6->sin6_addr, &b6->sin6_addr) &&
	       (!a6->sin6_scope_id || !b6->sin6_scope_id || a6->sin6_scope_id == b6->sin6_scope_id);
}

/*
 * Is the socket under the control of something that we cannot remove: another kernel user, a ULP
 * such as TLS, TCP repair mode or a locked filter?
 */
static bool iwcm_sock_is_layered(struct sock *sk)
{
	return sk->sk_user_data || inet_csk(sk)->icsk_ulp_ops || tcp_sk(sk)->repair ||
	       (rcu_access_pointer(sk->sk_filter) && sock_flag(sk, SOCK_FILTER_LOCKED));
}

/* Check the locked socket, and ask the driver what it can do with it. */
static int iwcm_handoff_check_socket(struct iwcm_handoff *handoff, struct sock *sk, struct net *net)
{
	struct iwcm_id *id = handoff->id;
	int ret;

	if (sk->sk_state != TCP_ESTABLISHED || sk->sk_shutdown)
		return iwcm_fail(id, CM_REASON_SOCKET_NOT_ESTABLISHED, -ENOTCONN);
	if (iwcm_sock_is_layered(sk))
		return iwcm_fail(id, CM_REASON_SOCKET_LAYERED, -EBUSY);
	iwcm_sock_get_address(sk, false, &handoff->local);
	iwcm_sock_get_address(sk, true, &handoff->remote);
	if (!net_eq(sock_net(sk), net) ||
	    !iwcm_sock_address_matches(&handoff->local, &id->pub.local_addr) ||
	    (handoff->initiator &&
	     !iwcm_sock_address_matches(&handoff->remote, &id->pub.remote_addr)))
		return iwcm_fail(id, CM_REASON_SOCKET_OTHER_ADDRESS, -EADDRNOTAVAIL);
	if (handoff->initiator && tcp_sk(sk)->rcv_nxt != tcp_sk(sk)->copied_seq)
		return iwcm_fail(id, CM_REASON_SOCKET_UNREAD_BYTES, -ENOTEMPTY);

	ret = handoff->driver->query(id->pub.device, sk, &handoff->endpoint.caps);
	if (ret)
		return iwcm_fail(id, CM_REASON_DRIVER_REFUSED_SOCKET, ret);
	if (!iwcm_mpa_device_supports(&handoff->endpoint))
		return iwcm_fail(id, CM_REASON_DRIVER_LACKS_FEATURE, -EOPNOTSUPP);
	return 0;
}

/* Step the id and add @handoff to its list. At a listener this uses a request slot. */
static int iwcm_handoff_link_to_id(struct iwcm_handoff *handoff)
{
	struct iwcm_id *id = handoff->id;
	int ret = 0;

	spin_lock_irq(&id->lock);
	if (id->state == IWCM_IDLE)
		id->request_slots = MAX_PENDING_SOCKETS;
	if (id->state == IWCM_RESPONDING && !id->request_slots)
		ret = iwcm_fail(id, CM_REASON_BACKLOG_FULL, -ENOBUFS);
	else if ((id->state == IWCM_IDLE && iwcm_has_handoff(id)) ||
		 !iwcm_step(id, handoff->initiator ? IWCM_INITIATE : IWCM_RESPOND))
		ret = iwcm_fail(id, CM_REASON_WRONG_STATE, -EINVAL);
	if (!ret) {
		id->request_slots--;
		kref_get(&handoff->ref);
		hlist_add_head(&handoff->id_node, &id->handoffs);
	}
	spin_unlock_irq(&id->lock);
	return ret;
}

/*
 * Set sk_user_data, which keeps other kernel layers off the socket. This is the last step of a
 * handoff that can fail.
 */
static int iwcm_handoff_claim_socket(struct iwcm_handoff *handoff, struct sock *sk)
{
	int ret;

	write_lock_bh(&sk->sk_callback_lock);
	ret = sk->sk_user_data ? iwcm_fail(handoff->id, CM_REASON_SOCKET_LAYERED, -EBUSY) :
				 iwcm_handoff_link_to_id(handoff);
	if (!ret)
		sk->sk_user_data = &handoff->stream;
	write_unlock_bh(&sk->sk_callback_lock);
	return ret;
}

static int iwcm_handoff_kernel_socket(struct iwcm_handoff *handoff, struct socket *sock,
				      struct net *net)
{
	struct sock *sk = sock->sk;
	int ret;

	if (!iwcm_sock_is_tcp(sk))
		return iwcm_fail(handoff->id, CM_REASON_SOCKET_NOT_TCP, -EPROTOTYPE);
	if (sock->file && !iwcm_has_owned_ops(sock))
		return iwcm_fail(handoff->id, CM_REASON_SOCKET_SHARED, -EBUSY);
	lock_sock(sk);
	ret = iwcm_handoff_check_socket(handoff, sk, net) ?: iwcm_handoff_claim_socket(handoff, sk);
	/* Hold the network namespace: the socket may outlive the id and every other reference. */
	if (!ret && !sk->sk_net_refcnt)
		cm_sock_hold_net(sk);
	release_sock(sk);
	if (ret)
		return ret;
	handoff->stream.sock = sock;
	iwcm_stream_attach(&handoff->stream);
	return 0;
}

static int iwcm_handoff_fence_and_claim(struct iwcm_handoff *handoff, struct socket *sock, int fd)
{
	int ret;

	if (!iwcm_fence_install(&handoff->stream, sock, fd))
		return iwcm_fail(handoff->id, CM_REASON_SOCKET_SHARED, -EBUSY);
	ret = iwcm_handoff_claim_socket(handoff, sock->sk);
	if (ret)
		iwcm_fence_remove(&handoff->stream, sock);
	return ret;
}

static int iwcm_handoff_user_socket(struct iwcm_handoff *handoff, struct socket *sock, int fd,
				    struct net *net)
{
	struct iwcm_stream *stream = &handoff->stream;
	struct sock *sk = sock->sk;
	int ret;

	if (!iwcm_sock_is_tcp(sk))
		return iwcm_fail(handoff->id, CM_REASON_SOCKET_NOT_TCP, -EPROTOTYPE);
	ret = sock_create_lite(sk->sk_family, SOCK_STREAM, IPPROTO_TCP, &stream->sock);
	if (ret)
		return iwcm_fail(handoff->id, CM_REASON_NO_MEMORY, ret);
	stream->owner = iwcm_owner_file_create(sock->file->f_cred);
	if (IS_ERR(stream->owner)) {
		sock_release(stream->sock);
		return iwcm_fail(handoff->id, CM_REASON_NO_MEMORY, PTR_ERR(stream->owner));
	}
	/*
	 * Do not wait for the lock: userspace can hold it for ever, by sending from a page whose
	 * fault never completes.
	 */
	if (cm_trylock_sock(sk)) {
		ret = iwcm_handoff_check_socket(handoff, sk, net) ?:
		      iwcm_handoff_fence_and_claim(handoff, sock, fd);
		release_sock(sk);
	} else {
		ret = iwcm_fail(handoff->id, CM_REASON_SOCKET_SHARED, -EBUSY);
	}
	if (ret) {
		fput(stream->owner);
		sock_release(stream->sock);
	} else {
		kref_get(&handoff->ref);	/* dropped when the file is released */
	}
	return ret;
}

static int iwcm_handoff_fd(struct iwcm_handoff *handoff, int fd, struct net *net)
{
	int ret;
	struct socket *sock = sockfd_lookup(fd, &ret);

	if (!sock)
		return iwcm_fail(handoff->id, CM_REASON_SOCKET_NOT_TCP, ret);
	ret = iwcm_handoff_user_socket(handoff, sock, fd, net);
	sockfd_put(sock);
	return ret;
}

/**
 * iw_cm_handoff - give an id an established TCP connection
 * @cm_id: a new id, or an id that has been a Responder before. Its local IP address, and at an
 *	Initiator its remote one too, must be the socket's. The ports may differ.
 * @net: the network namespace of those addresses
 * @param: as for rdma_handoff()
 *
 * An Initiator's id gets the socket's ports, and the consumer goes on with iw_cm_connect().
 *
 * A Responder's id becomes a listener that the driver does not know about. For each socket it gets
 * either a CONNECT_REQUEST, or a CONNECT_REPLY with an error status. If the handler stores an error
 * in a request's status, the next event on this id is such a CONNECT_REPLY.
 *
 * Return: 0 if the socket has been consumed. After an error nothing has changed.
 */
int iw_cm_handoff(struct iw_cm_id *cm_id, struct net *net, const struct rdma_handoff_param *param)
{
	const struct iw_handoff_ops *driver = iwcm_handoff_driver(cm_id->device);
	struct iwcm_id *id = to_iwcm_id(cm_id);
	struct iwcm_handoff *handoff;
	int ret;

	if (!iwcm_handoff_param_is_valid(param))
		return iwcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	if (!driver)
		return iwcm_fail(id, CM_REASON_DRIVER_NO_HANDOFF, -EOPNOTSUPP);
	handoff = iwcm_handoff_create(id, param->last_message, param->last_message_len);
	if (!handoff)
		return iwcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	handoff->driver = driver;
	handoff->initiator = param->role == RDMA_HANDOFF_INITIATOR;
	handoff->timeout = msecs_to_jiffies(param->timeout_ms ?: DEFAULT_TIMEOUT_MS);
	handoff->endpoint.crc = param->flags & RDMA_HANDOFF_CRC;
	handoff->endpoint.revision_1 = param->flags & RDMA_HANDOFF_REVISION_1;
	handoff->endpoint.peer_to_peer = param->flags & RDMA_HANDOFF_PEER_TO_PEER;

	mutex_lock(&handoff->lock);
	ret = param->sock ? iwcm_handoff_kernel_socket(handoff, param->sock, net) :
			    iwcm_handoff_fd(handoff, param->fd, net);
	if (!ret)
		iwcm_handoff_start(handoff);
	mutex_unlock(&handoff->lock);
	iwcm_handoff_put(handoff);
	return ret;
}
EXPORT_SYMBOL_GPL(iw_cm_handoff);
