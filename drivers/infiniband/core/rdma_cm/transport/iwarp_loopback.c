// SPDX-License-Identifier: GPL-2.0
/*
 * Connections to a loopback address on iWARP; see route/loopback.c for the other transports.
 *
 * A driver's wildcard listener takes only connections to the addresses of its own interface. So
 * the TCP connection goes from one of those to itself, and the accepting side gets the loopback
 * addresses from the id that has the TCP source port. A listener that is bound to a loopback
 * address has a socket of the host there, and TCP connects to that directly.
 */
#include <cm_common/iw_cm_exports.h>

#include "../port.h"
#include "../route/loopback.h"
#include "iwarp.h"

/* An address of the id's interface, of @family. */
static bool rcm_iwarp_own_address(struct rcm_id *id, sa_family_t family, union rcm_address *own)
{
	struct net_device *ndev;
	bool found;

	*own = *rcm_src(&id->pub);
	if (own->any.sa_family == family && !rcm_address_is_loopback(own))
		return true;
	rcu_read_lock();
	ndev = dev_get_by_index_rcu(rcm_net(id), rcm_dev_addr(id)->bound_dev_if);
	found = ndev && rcm_address_of_netdev_rcu(ndev, family, own);
	rcu_read_unlock();
	return found;
}

static int rcm_iwarp_aim_at_wildcard(struct rcm_id *id, struct rcm_id *listener,
				     struct iw_cm_id *lower)
{
	sa_family_t family = rcm_src(&listener->pub)->any.sa_family;
	union rcm_address own;

	if (!rcm_iwarp_own_address(id, family, &own) &&
	    (rcm_options(listener).afonly || !rcm_iwarp_own_address(id, AF_INET, &own)))
		return rcm_fail(id, CM_REASON_NO_LOOPBACK_PORT, -ENODEV);
	rcm_address_set_port(&own, id->port);
	memcpy(&lower->local_addr, &own, sizeof(own));
	rcm_address_set_port(&own, rcm_address_port(rcm_dst(&id->pub)));
	memcpy(&lower->remote_addr, &own, sizeof(own));
	return 0;
}

/* @lower has the addresses of @id. Replace them, if they are loopback, by those that TCP needs. */
int rcm_iwarp_loopback_connect(struct rcm_id *id, struct iw_cm_id *lower)
{
	union rcm_address *dst = rcm_dst(&id->pub);
	struct rcm_listen_key key = { rcm_net(id), 0, dst, id->pub.device, id->pub.port_num };
	struct rcm_id *listener;
	int ret = 0;

	if (!rcm_address_is_loopback(dst))
		return 0;
	/* Every namespace has this address, so the socket would reach another one's listener. */
	if (!rcm_iwarp_caller_is_in_net(rcm_net(id), id->pub.device))
		return rcm_fail(id, CM_REASON_NO_LOOPBACK_PORT, -ENODEV);
	key.service_id = be64_to_cpu(rdma_get_service_id(&id->pub, &dst->any));
	listener = rcm_port_find_listener(&key);
	if (listener && rcm_address_is_zero(rcm_src(&listener->pub)))
		ret = rcm_iwarp_aim_at_wildcard(id, listener, lower);
	else if (rcm_iwarp_uses_host_tcp(id->pub.device))
		iw_cm_leave_unmapped(lower);
	else
		ret = rcm_fail(id, CM_REASON_NO_LISTENER, -ECONNREFUSED);
	if (listener)
		rcm_id_put(listener);
	return ret;
}

/* No other host can complete a TCP handshake from the very address that it connects to. */
static struct rcm_id *rcm_iwarp_find_loopback_client(struct rcm_id *listener, struct rcm_id *child)
{
	const union rcm_address *local = rcm_src(&child->pub), *peer = rcm_dst(&child->pub);

	if (!rcm_address_equal(local, peer))
		return NULL;
	return rcm_port_find_loopback_client(listener, rcm_address_port(peer));
}

/*
 * Is this a TCP connection within the host? With route_localnet, the host's stack also takes
 * packets for a loopback address from the network.
 */
static bool rcm_iwarp_is_from_own_host(struct rcm_id *on_device, struct rcm_id *child)
{
	bool own;

	rcu_read_lock();
	own = rcm_address_netdev_rcu(rcm_net(child), rcm_dst(&child->pub), false);
	rcu_read_unlock();
	return own && rcm_iwarp_uses_host_tcp(on_device->pub.device);
}

/*
 * @child has the addresses of its TCP connection. If that is from a loopback connect, give it
 * the addresses that the client has. Returns a reason if the request must be refused.
 */
enum cm_reason rcm_iwarp_loopback_request(struct rcm_id *on_device, struct rcm_id *child)
{
	union rcm_address *local = rcm_src(&child->pub), *peer = rcm_dst(&child->pub);
	struct rcm_id *listener = on_device->parent ?: on_device;
	struct rcm_id *client = rcm_iwarp_find_loopback_client(listener, child);
	const union rcm_address *bound = rcm_src(&listener->pub);

	if (!client) {
		if (rcm_loopback_is_named(local, peer) &&
		    !rcm_iwarp_is_from_own_host(on_device, child))
			return CM_REASON_IP_HEADER_ADDRESS;
		return CM_REASON_NONE;
	}
	*local = *rcm_dst(&client->pub);
	*peer = *rcm_src(&client->pub);
	rcm_dev_addr(child)->bound_dev_if = rcm_dev_addr(client)->bound_dev_if;
	rcm_id_put(client);
	/* Another listener may have taken the port since the client looked. */
	if (!rcm_address_is_zero(bound) && !rcm_address_equal(bound, local))
		return CM_REASON_NO_LISTENER;
	return CM_REASON_NONE;
}
