// SPDX-License-Identifier: GPL-2.0
/*
 * The TCP socket through which an SDP listener's clients connect on iWARP. It exists only while an
 * iWARP device could lead to the listener. A client gets an SDP socket once its Hello has arrived.
 */
#include <rdma/iw_cm_handoff.h>
#include <rdma/iw_port_mapper.h>

#include "../cm.h"
#include "../hybrid/hybrid.h"
#include "../namespace.h"
#include "iwarp.h"

#define SDP_HELLO_TIMEOUT	(10 * HZ)
#define SDP_ACCEPT_RETRY_DELAY	(HZ / 10)

/**
 * struct sdp_tcp_listener - the TCP side of an SDP listener
 * @ssk: the SDP listener, whose lock guards all fields but @node and @devices_changed
 * @node: in sdp_tcp_listeners
 * @devices_changed: an iWARP device has been added or removed; atomic
 * @tcp: the listening TCP socket, or NULL while none is needed
 * @services: the registrations with the port mapper; a dual-stack listener has two
 * @clients: the accepted struct sdp_tcp that have no SDP socket yet, oldest first
 * @nr_clients: how many of them there are
 */
struct sdp_tcp_listener {
	struct sdp_sock *ssk;
	struct list_head node;
	atomic_t devices_changed;
	struct sdp_tcp *tcp;
	struct iw_port_service *services[2];
	struct list_head clients;
	u32 nr_clients;
};

/* Guards the list of listeners and the table of devices. It nests inside a socket's lock. */
static DEFINE_MUTEX(sdp_tcp_listeners_lock);
static LIST_HEAD(sdp_tcp_listeners);
static DEFINE_XARRAY(sdp_iwarp_devices);

static bool sdp_tcp_listener_is_needed(struct sdp_sock *ssk)
{
	struct ib_device *device;
	unsigned long index;
	bool needed = false;

	/* A hybrid listener gets its clients from the shared one. */
	if (!ssk->cm)
		return false;
	if (!sdp_address_is_any(&ssk->local))
		return sdp_cm_is_iwarp(ssk->cm);
	mutex_lock(&sdp_tcp_listeners_lock);
	xa_for_each(&sdp_iwarp_devices, index, device)
		needed |= rdma_dev_access_netns(device, sdp_net(ssk));
	mutex_unlock(&sdp_tcp_listeners_lock);
	return needed;
}

static void sdp_tcp_listener_add_client(struct sdp_tcp_listener *listener, struct sdp_tcp *client)
{
	list_add_tail(&client->node, &listener->clients);
	listener->nr_clients++;
	sdp_tcp_watch(client, listener->ssk);
}

static void sdp_tcp_listener_remove_client(struct sdp_tcp_listener *listener,
					   struct sdp_tcp *client)
{
	list_del(&client->node);
	listener->nr_clients--;
	sdp_tcp_unwatch(client);
}

static void sdp_tcp_listener_stop(struct sdp_tcp_listener *listener)
{
	struct sdp_tcp *client, *next;
	int i;

	/* Unregister first, because a plain TCP server may be the next to get the port. */
	for (i = 0; i < ARRAY_SIZE(listener->services); i++) {
		iw_port_unregister(listener->services[i]);
		listener->services[i] = NULL;
	}
	sdp_tcp_close(listener->tcp);
	listener->tcp = NULL;
	WRITE_ONCE(listener->ssk->tcp_port, 0);
	list_for_each_entry_safe(client, next, &listener->clients, node) {
		sdp_tcp_listener_remove_client(listener, client);
		sdp_tcp_close(client);
	}
}

static int sdp_tcp_listener_register(struct sdp_tcp_listener *listener, int slot,
				     const union sdp_address *address)
{
	union sdp_address real = *address;
	struct iw_port_service *service;

	sdp_address_set_port(&real, listener->ssk->tcp_port);
	service = iw_port_register(sdp_net(listener->ssk), &address->any, &real.any);
	if (IS_ERR(service))
		return PTR_ERR(service);
	listener->services[slot] = service;
	return 0;
}

static int sdp_tcp_listener_start(struct sdp_tcp_listener *listener)
{
	struct sdp_sock *ssk = listener->ssk;
	union sdp_address address = ssk->local;
	union sdp_address any_v4 = { .v4 = { AF_INET, address.v4.sin_port } };
	struct sdp_tcp *tcp;
	int ret;

	if (ssk->options.mapped_only || iw_port_can_redirect(sdp_net(ssk)))
		sdp_address_set_port(&address, 0);
	else if (!sdp_port_allows_tcp_listener(ssk))
		return -EADDRINUSE;
	tcp = sdp_tcp_bind(ssk, &address, sdp_address_port(&address));
	if (IS_ERR(tcp))
		return PTR_ERR(tcp);
	listener->tcp = tcp;
	sdp_tcp_watch(tcp, ssk);
	ret = sdp_tcp_listen(tcp, SDP_MAX_DEFERRED) ?: sdp_tcp_getsockname(tcp, &address);
	if (ret)
		return ret;
	WRITE_ONCE(ssk->tcp_port, sdp_address_port(&address));
	ret = sdp_tcp_listener_register(listener, 0, &ssk->local);
	return !ret && sdp_is_dual_stack(ssk) ? sdp_tcp_listener_register(listener, 1, &any_v4) :
						ret;
}

/* Open or close the TCP socket, according to which iWARP devices exist. */
static int sdp_tcp_listener_update(struct sdp_tcp_listener *listener)
{
	int ret;

	if (!sdp_tcp_listener_is_needed(listener->ssk)) {
		sdp_tcp_listener_stop(listener);
		return 0;
	}
	ret = listener->tcp ? 0 : sdp_tcp_listener_start(listener);
	if (!ret)
		return 0;
	sdp_tcp_listener_stop(listener);
	return sdp_fail(listener->ssk, CM_REASON_SDP_TCP_FAILED, ret);
}

/* The caller must call sdp_tcp_listener_destroy() later, even after an error. */
int sdp_tcp_listener_create(struct sdp_sock *ssk)
{
	struct sdp_tcp_listener *listener = kzalloc(sizeof(*listener), GFP_KERNEL_ACCOUNT);

	if (!listener)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	listener->ssk = ssk;
	INIT_LIST_HEAD(&listener->clients);
	ssk->tcp_listener = listener;
	mutex_lock(&sdp_tcp_listeners_lock);
	list_add(&listener->node, &sdp_tcp_listeners);
	mutex_unlock(&sdp_tcp_listeners_lock);
	return sdp_tcp_listener_update(listener);
}

void sdp_tcp_listener_destroy(struct sdp_sock *ssk)
{
	struct sdp_tcp_listener *listener = ssk->tcp_listener;

	if (!listener)
		return;
	mutex_lock(&sdp_tcp_listeners_lock);
	list_del(&listener->node);
	mutex_unlock(&sdp_tcp_listeners_lock);
	sdp_tcp_listener_stop(listener);
	kfree(listener);
	ssk->tcp_listener = NULL;
}

u16 sdp_tcp_listener_port(struct sdp_sock *ssk)
{
	if (ssk->hybrid && ssk->hybrid->shared)
		ssk = ssk->hybrid->shared->ssk;
	return READ_ONCE(ssk->tcp_port);
}

/* Returns 0 once the Hello is complete, -EAGAIN until then, or an errno to drop the client with. */
static int sdp_tcp_client_read_hello(struct sdp_tcp *client)
{
	struct kvec rest = {
		client->hello + client->hello_len, sizeof(client->hello) - client->hello_len
	};
	struct msghdr msg = {};
	int ret;

	if (READ_ONCE(client->sock->sk->sk_state) != TCP_ESTABLISHED)
		return -ECONNRESET;
	if (rest.iov_len && atomic_xchg(&client->woken, 0)) {
		ret = kernel_recvmsg(client->sock, &msg, &rest, 1, rest.iov_len, MSG_DONTWAIT);
		if (ret <= 0 && ret != -EAGAIN)
			return ret ?: -ECONNRESET;
		client->hello_len += max(ret, 0);
	}
	/* Drop a plain TCP client at its first byte, so that it need not wait for the timeout. */
	if (client->hello_len && client->hello[0] != SDP_HELLO)
		return -EPROTO;
	if (client->hello_len == sizeof(client->hello))
		return 0;
	return time_before(jiffies, client->deadline) ? -EAGAIN : -ETIMEDOUT;
}

/* Give a client of the shared listener to the hybrid listener @ssk, whose traffic it becomes. */
static bool sdp_tcp_client_pass(struct sdp_sock *ssk, struct sdp_tcp *client)
{
	if (ssk->tcp_listener->nr_clients >= SDP_MAX_DEFERRED) {
		sdp_count(ssk, SDP_LISTEN_DROPS, 1);
		return !sdp_fail(ssk, CM_REASON_BACKLOG_FULL, -ENOBUFS);
	}
	if (iw_cm_set_socket_owner(client->sock->sk, ssk->owner_cred))
		return !sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	sdp_owner_set_cgroup(ssk, client->sock->sk);
	sdp_tcp_listener_add_client(ssk->tcp_listener, client);
	sdp_queue_work(ssk);
	return true;
}

static bool sdp_tcp_client_admit(struct sdp_sock *ssk, struct sdp_tcp *client)
{
	union sdp_address local, peer;
	struct sdp_sock *child, *chosen = NULL;
	struct sdp_hello hello;
	enum cm_reason reason;

	reason = sdp_hello_decode(client->hello, client->hello_len, SDP_HELLO, true, &hello);
	if (!reason && (sdp_tcp_getsockname(client, &local) || sdp_tcp_getpeername(client, &peer)))
		reason = CM_REASON_SDP_TCP_FAILED;
	if (!reason && !(sdp_address_is_reachable(&local) && sdp_address_is_reachable(&peer)))
		reason = CM_REASON_NO_RDMA_PORT;
	if (!reason) {
		sdp_address_set_port(&local, sdp_address_port(&ssk->local));
		chosen = sdp_firewall_check_request(ssk, &local, &peer, NULL, &reason);
	}
	if (reason == CM_REASON_NO_LISTENER)
		return false;
	if (chosen && chosen != ssk) {
		bool passed = sdp_tcp_client_pass(chosen, client);

		sdp_hybrid_unlock_listener(chosen);
		return passed;
	}
	/* Setting the memory cgroup fails only if the client has sent more than its Hello. */
	if (!reason && sdp_owner_set_memcg(ssk, client->sock->sk))
		reason = CM_REASON_SDP_BAD_HELLO;
	if (reason) {
		sdp_fail(ssk, reason, -ECONNREFUSED);
		return false;
	}
	child = sdp_listener_create_child(ssk, &local, &peer, &hello);
	if (!child)
		return false;
	lock_sock_nested(sdp_to_sk(child), SINGLE_DEPTH_NESTING);
	child->tcp = client;
	sdp_owner_set_host_tcp(child, client->sock->sk);
	sdp_queue_work(child);
	release_sock(sdp_to_sk(child));
	return true;
}

/* Returns true if the client has left the list, either admitted or dropped. */
static bool sdp_tcp_client_process(struct sdp_tcp_listener *listener, struct sdp_tcp *client)
{
	struct sdp_sock *ssk = listener->ssk;
	int ret = sdp_tcp_client_read_hello(client);

	if (ret == -EAGAIN || (!ret && !sdp_listener_has_room(ssk)))
		return false;
	sdp_tcp_listener_remove_client(listener, client);
	if (ret)
		sdp_fail(ssk, ret == -EPROTO ? CM_REASON_SDP_BAD_HELLO : CM_REASON_SDP_TCP_FAILED,
			 ret);
	if (ret || !sdp_tcp_client_admit(ssk, client))
		sdp_tcp_close(client);
	return true;
}

/* Accept new TCP clients. Beyond the limit, they wait in TCP's own backlog. */
static int sdp_tcp_listener_accept(struct sdp_tcp_listener *listener)
{
	struct sdp_tcp *client;

	while (listener->nr_clients < SDP_MAX_DEFERRED) {
		client = sdp_tcp_accept(listener->ssk, listener->tcp);
		if (IS_ERR(client))
			return PTR_ERR(client);
		client->deadline = jiffies + SDP_HELLO_TIMEOUT;
		sdp_tcp_listener_add_client(listener, client);
	}
	return 0;
}

/* Accept clients and read their Hellos. Called by the SDP listener's work item. */
void sdp_tcp_listener_process(struct sdp_sock *ssk)
{
	struct sdp_tcp_listener *listener = ssk->tcp_listener;
	struct sdp_tcp *client, *next;
	long delay = LONG_MAX;
	int ret;

	if (atomic_xchg(&listener->devices_changed, 0) && ssk->cm)
		sdp_tcp_listener_update(listener);
	ret = listener->tcp ? sdp_tcp_listener_accept(listener) : -EAGAIN;
	if (ret && ret != -EAGAIN) {
		sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, ret);
		delay = SDP_ACCEPT_RETRY_DELAY;
	}
	list_for_each_entry_safe(client, next, &listener->clients, node) {
		if (sdp_tcp_client_process(listener, client)) {
			if (!ret)
				sdp_queue_work(ssk);
		} else if (client->hello_len < sizeof(client->hello)) {
			delay = min_t(long, delay, client->deadline - jiffies);
		}
		cond_resched();
	}
	if (delay != LONG_MAX)
		sdp_timer_set(ssk, SDP_TIMER_RETRY, max(delay, 1L));
}

static void sdp_tcp_listeners_notify(void)
{
	struct sdp_tcp_listener *listener;

	list_for_each_entry(listener, &sdp_tcp_listeners, node) {
		atomic_set(&listener->devices_changed, 1);
		sdp_queue_work(listener->ssk);
	}
}

static int sdp_add_device(struct ib_device *device)
{
	unsigned int port;
	int ret = -EOPNOTSUPP;

	mutex_lock(&sdp_tcp_listeners_lock);
	rdma_for_each_port(device, port)
		if (rdma_protocol_iwarp(device, port))
			ret = xa_err(xa_store(&sdp_iwarp_devices, device->index, device,
					      GFP_KERNEL));
	if (!ret)
		sdp_tcp_listeners_notify();
	mutex_unlock(&sdp_tcp_listeners_lock);
	return ret;
}

static void sdp_remove_device(struct ib_device *device, void *unused)
{
	mutex_lock(&sdp_tcp_listeners_lock);
	xa_erase(&sdp_iwarp_devices, device->index);
	sdp_tcp_listeners_notify();
	mutex_unlock(&sdp_tcp_listeners_lock);
}

static struct ib_client sdp_ib_client = {
	.name = "sdp",
	.add = sdp_add_device,
	.remove = sdp_remove_device,
};

int __init sdp_tcp_listeners_init(void)
{
	return ib_register_client(&sdp_ib_client);
}

void sdp_tcp_listeners_exit(void)
{
	ib_unregister_client(&sdp_ib_client);
}
