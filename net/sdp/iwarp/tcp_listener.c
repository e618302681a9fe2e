// SPDX-License-Identifier: GPL-2.0
/*
 * A listener's door: the TCP socket by which clients come on iWARP. It is there only
 * while an iWARP device might lead to the listener. A client gets an SDP socket once
 * it has said Hello.
 */
#include <rdma/iw_port_mapper.h>

#include "../cm.h"
#include "iwarp.h"
#include "../namespace.h"
#include "tcp.h"

#define HELLO_PATIENCE	(10 * HZ)
#define ACCEPT_RETRY	(HZ / 10)

/**
 * struct sdp_door - the listener's lock guards it
 * @ssk: the listener
 * @link: in the list of doors
 * @stale: atomic: a device has come or gone
 * @tcp: listens, or is NULL
 * @port: its own
 * @services: what the port mapper has been told; two for both families
 * @clients: struct sdp_tcp, oldest first
 * @count: of those
 */
struct sdp_door {
	struct sdp_sock *ssk;
	struct list_head link;
	atomic_t stale;
	struct sdp_tcp *tcp;
	u16 port;
	struct iw_port_service *services[2];
	struct list_head clients;
	u32 count;
};

/* Guards both. It is taken inside a socket's lock. */
static DEFINE_MUTEX(doors_lock);
static LIST_HEAD(doors);
static DEFINE_XARRAY(iwarp_devices);

static bool is_needed(struct sdp_sock *ssk)
{
	struct ib_device *device;
	unsigned long index;
	bool needed = false;

	if (!sdp_address_is_any(&ssk->local))
		return sdp_cm_is_iwarp(ssk->cm);
	mutex_lock(&doors_lock);
	xa_for_each(&iwarp_devices, index, device)
		needed |= rdma_dev_access_netns(device, sdp_net(ssk));
	mutex_unlock(&doors_lock);
	return needed;
}

static void forget(struct sdp_door *door, struct sdp_tcp *client)
{
	list_del(&client->link);
	door->count--;
	sdp_tcp_unwatch(client);
}

static void shut(struct sdp_door *door)
{
	struct sdp_tcp *client, *next;
	int i;

	/* First, since a plain TCP server may be the next to have the port. */
	for (i = 0; i < ARRAY_SIZE(door->services); i++) {
		iw_port_unregister(door->services[i]);
		door->services[i] = NULL;
	}
	sdp_tcp_close(door->tcp);
	door->tcp = NULL;
	door->port = 0;
	list_for_each_entry_safe(client, next, &door->clients, link) {
		forget(door, client);
		sdp_tcp_close(client);
	}
}

static int publish(struct sdp_door *door, int slot, const union sdp_address *address)
{
	union sdp_address real = *address;
	struct iw_port_service *service;

	sdp_address_set_port(&real, door->port);
	service = iw_port_register(sdp_net(door->ssk), &address->any, &real.any);
	if (IS_ERR(service))
		return PTR_ERR(service);
	door->services[slot] = service;
	return 0;
}

static int listen_and_publish(struct sdp_door *door)
{
	struct sdp_sock *ssk = door->ssk;
	union sdp_address address = ssk->local;
	union sdp_address any_v4 = { .v4 = { AF_INET, address.v4.sin_port } };
	struct sdp_tcp *tcp;
	int ret;

	if (ssk->options.mapped_only || iw_port_can_redirect(sdp_net(ssk)))
		sdp_address_set_port(&address, 0);
	else if (!sdp_port_admits_tcp_listener(ssk))
		return -EADDRINUSE;
	tcp = sdp_tcp_bind(ssk, &address, sdp_address_port(&address));
	if (IS_ERR(tcp))
		return PTR_ERR(tcp);
	door->tcp = tcp;
	sdp_tcp_watch(tcp, ssk);
	ret = sdp_tcp_listen(tcp, SDP_MOST_HELD) ?: sdp_tcp_local(tcp, &address);
	if (ret)
		return ret;
	door->port = sdp_address_port(&address);
	ret = publish(door, 0, &ssk->local);
	return !ret && sdp_has_both_families(ssk) ? publish(door, 1, &any_v4) : ret;
}

static int follow_devices(struct sdp_door *door)
{
	int ret;

	if (!is_needed(door->ssk)) {
		shut(door);
		return 0;
	}
	ret = door->tcp ? 0 : listen_and_publish(door);
	if (!ret)
		return 0;
	shut(door);
	return sdp_fail(door->ssk, CM_REASON_SDP_TCP_FAILED, ret);
}

/* After an error, too, the caller calls sdp_door_close(). */
int sdp_door_open(struct sdp_sock *ssk)
{
	struct sdp_door *door = kzalloc(sizeof(*door), GFP_KERNEL_ACCOUNT);

	if (!door)
		return sdp_fail(ssk, CM_REASON_NO_MEMORY, -ENOMEM);
	door->ssk = ssk;
	INIT_LIST_HEAD(&door->clients);
	ssk->door = door;
	mutex_lock(&doors_lock);
	list_add(&door->link, &doors);
	mutex_unlock(&doors_lock);
	return follow_devices(door);
}

void sdp_door_close(struct sdp_sock *ssk)
{
	struct sdp_door *door = ssk->door;

	if (!door)
		return;
	mutex_lock(&doors_lock);
	list_del(&door->link);
	mutex_unlock(&doors_lock);
	shut(door);
	kfree(door);
	ssk->door = NULL;
}

u16 sdp_door_port(struct sdp_sock *ssk)
{
	return ssk->door ? ssk->door->port : 0;
}

/* 0 once all of it is there, -EAGAIN until then, or why the client has to go. */
static int read_hello(struct sdp_tcp *client)
{
	struct kvec rest = {
		client->hello + client->hello_len, sizeof(client->hello) - client->hello_len
	};
	struct msghdr msg = {};
	int ret;

	if (READ_ONCE(client->sock->sk->sk_state) != TCP_ESTABLISHED)
		return -ECONNRESET;
	if (rest.iov_len && atomic_xchg(&client->stirred, 0)) {
		ret = kernel_recvmsg(client->sock, &msg, &rest, 1, rest.iov_len, MSG_DONTWAIT);
		if (ret <= 0 && ret != -EAGAIN)
			return ret ?: -ECONNRESET;
		client->hello_len += max(ret, 0);
	}
	/* A plain TCP client need not wait to find out. */
	if (client->hello_len && client->hello[0] != SDP_HELLO)
		return -EPROTO;
	if (client->hello_len == sizeof(client->hello))
		return 0;
	return time_before(jiffies, client->deadline) ? -EAGAIN : -ETIMEDOUT;
}

static bool admit(struct sdp_sock *ssk, struct sdp_tcp *client)
{
	union sdp_address local, peer;
	struct sdp_sock *child;
	struct sdp_hello hello;
	enum cm_reason reason;

	reason = sdp_hello_decode(client->hello, client->hello_len, SDP_HELLO, true, &hello);
	if (!reason && (sdp_tcp_local(client, &local) || sdp_tcp_peer(client, &peer)))
		reason = CM_REASON_SDP_TCP_FAILED;
	if (!reason && !(sdp_address_is_reachable(&local) && sdp_address_is_reachable(&peer)))
		reason = CM_REASON_NO_RDMA_PORT;
	/* It fails only if the client has sent more than its Hello. */
	if (!reason && sdp_owner_give_memcg(ssk, client->sock->sk))
		reason = CM_REASON_SDP_BAD_HELLO;
	if (reason) {
		sdp_fail(ssk, reason, -ECONNREFUSED);
		return false;
	}
	child = sdp_listener_spawn(ssk, &local, &peer, &hello);
	if (!child)
		return false;
	lock_sock_nested(sdp_to_sk(child), SINGLE_DEPTH_NESTING);
	child->tcp = client;
	sdp_owner_track(child, client->sock->sk);
	sdp_kick(child);
	release_sock(sdp_to_sk(child));
	return true;
}

/* False if the client stays. */
static bool serve_client(struct sdp_door *door, struct sdp_tcp *client)
{
	struct sdp_sock *ssk = door->ssk;
	int ret = read_hello(client);

	if (ret == -EAGAIN || (!ret && !sdp_listener_has_room(ssk)))
		return false;
	forget(door, client);
	if (ret)
		sdp_fail(ssk, ret == -EPROTO ? CM_REASON_SDP_BAD_HELLO : CM_REASON_SDP_TCP_FAILED,
			 ret);
	if (ret || !admit(ssk, client))
		sdp_tcp_close(client);
	return true;
}

/* Past the limit, clients wait in TCP's own backlog. */
static int take_clients(struct sdp_door *door)
{
	struct sdp_tcp *client;

	while (door->count < SDP_MOST_HELD) {
		client = sdp_tcp_accept(door->ssk, door->tcp);
		if (IS_ERR(client))
			return PTR_ERR(client);
		client->deadline = jiffies + HELLO_PATIENCE;
		list_add_tail(&client->link, &door->clients);
		door->count++;
		sdp_tcp_watch(client, door->ssk);
	}
	return 0;
}

/* For the listener's work item. */
void sdp_door_serve(struct sdp_sock *ssk)
{
	struct sdp_door *door = ssk->door;
	struct sdp_tcp *client, *next;
	long delay = LONG_MAX;
	int ret;

	if (atomic_xchg(&door->stale, 0))
		follow_devices(door);
	if (!door->tcp)
		return;
	ret = take_clients(door);
	if (ret && ret != -EAGAIN) {
		sdp_fail(ssk, CM_REASON_SDP_TCP_FAILED, ret);
		delay = ACCEPT_RETRY;
	}
	list_for_each_entry_safe(client, next, &door->clients, link) {
		if (serve_client(door, client)) {
			if (!ret)
				sdp_kick(ssk);
		} else if (client->hello_len < sizeof(client->hello)) {
			delay = min_t(long, delay, client->deadline - jiffies);
		}
		cond_resched();
	}
	if (delay != LONG_MAX)
		sdp_timer_set(ssk, SDP_TIMER_RETRY, max(delay, 1L));
}

static void tell_doors(void)
{
	struct sdp_door *door;

	list_for_each_entry(door, &doors, link) {
		atomic_set(&door->stale, 1);
		sdp_kick(door->ssk);
	}
}

static int add_device(struct ib_device *device)
{
	unsigned int port;
	int ret = -EOPNOTSUPP;

	mutex_lock(&doors_lock);
	rdma_for_each_port(device, port)
		if (rdma_protocol_iwarp(device, port))
			ret = xa_err(xa_store(&iwarp_devices, device->index, device, GFP_KERNEL));
	if (!ret)
		tell_doors();
	mutex_unlock(&doors_lock);
	return ret;
}

static void remove_device(struct ib_device *device, void *unused)
{
	mutex_lock(&doors_lock);
	xa_erase(&iwarp_devices, device->index);
	tell_doors();
	mutex_unlock(&doors_lock);
}

static struct ib_client device_client = {
	.name = "sdp",
	.add = add_device,
	.remove = remove_device,
};

int __init sdp_doors_init(void)
{
	return ib_register_client(&device_client);
}

void sdp_doors_exit(void)
{
	ib_unregister_client(&device_client);
}
