// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_bind_addr(): giving an id its local address, and with it an interface, a device and a
 * port. An address that names no interface, or none yet, gives it only the port.
 */
#include <net/ipv6.h>

#include "core.h"
#include "port.h"
#include "route/resolver.h"

/* A failed bind leaves nothing in the id, so the record needs the address from us. */
static int rcm_bind_fail(struct rcm_id *id, enum cm_reason reason, int status,
			 const union rcm_address *src, const struct rdma_dev_addr *dev_addr)
{
	return rcm_fail_ctx(id, reason, status,
			    (struct rcm_failure_ctx){ .local = src,
						      .ifindex = dev_addr->bound_dev_if });
}

static void rcm_set_default_afonly(struct rcm_id *id, sa_family_t family)
{
	bool afonly = family == AF_INET;

#if IS_ENABLED(CONFIG_IPV6)
	if (family == AF_INET6)
		afonly = READ_ONCE(rcm_net(id)->ipv6.sysctl.bindv6only);
#endif
	spin_lock_irq(&id->lock);
	if (!id->options.afonly_set)
		WRITE_ONCE(id->options.afonly, afonly);
	spin_unlock_irq(&id->lock);
}

/*
 * Does ip_nonlocal_bind apply to @address? The id can then be bound to it while no interface
 * has it, and as a listener it follows the address from one device to another.
 */
bool rcm_may_bind_nonlocal(struct rcm_id *id, const union rcm_address *address)
{
	struct net *net = rcm_net(id);

	/* A socket's owner relies on the device, and its callers on the error. */
	if (rcm_address_is_wildcard(address) || rcm_ps(id)->socket_owner)
		return false;
	if (address->any.sa_family == AF_INET)
		return READ_ONCE(net->ipv4.sysctl_ip_nonlocal_bind) &&
		       !ipv4_is_multicast(address->v4.sin_addr.s_addr) &&
		       !ipv4_is_lbcast(address->v4.sin_addr.s_addr);
#if IS_ENABLED(CONFIG_IPV6)
	if (address->any.sa_family == AF_INET6)
		return READ_ONCE(net->ipv6.sysctl.ip_nonlocal_bind) &&
		       (ipv6_addr_type(&address->v6.sin6_addr) & IPV6_ADDR_UNICAST);
#endif
	return false;
}

/*
 * Should a bind that has failed with @reason and @status succeed without a device? Not if the
 * address is in use on an interface without RDMA: programs bind to find that out.
 */
static bool rcm_bind_awaits_address(struct rcm_id *id, const union rcm_address *src,
				    enum cm_reason reason, int status)
{
	struct net_device *ndev;
	bool absent;

	if (!rcm_may_bind_nonlocal(id, src))
		return false;
	if (reason != CM_REASON_NO_RDMA_PORT)
		return status == -EADDRNOTAVAIL;
	rcu_read_lock();
	ndev = rcm_address_netdev_rcu(rcm_net(id), src, false);
	absent = !ndev || !netif_running(ndev);
	rcu_read_unlock();
	return absent;
}

static int rcm_bind_find_source(struct rcm_id *id, const union rcm_address *src,
				struct rdma_dev_addr *dev_addr, struct rcm_source *source,
				enum cm_reason *reason)
{
	int ret = rcm_find_local_netdev(src, dev_addr, reason);

	if (ret)
		return ret;
	*reason = CM_REASON_BAD_PORT_SPACE;
	if (rcm_ps(id)->infiniband_only && dev_addr->dev_type != ARPHRD_INFINIBAND)
		return -EINVAL;
	*reason = CM_REASON_NO_RDMA_PORT;
	return rcm_source_by_address(src, dev_addr, rcm_options(id).node_type, source);
}

static int rcm_bind_to_device(struct rcm_id *id, union rcm_address *src,
			      const union rcm_address *dst, bool for_connect)
{
	struct rdma_dev_addr dev_addr = { .net = rcm_net(id) };
	struct rcm_source source;
	enum cm_reason reason;
	int ret;

	ret = rcm_bind_find_source(id, src, &dev_addr, &source, &reason);
	if (ret && !for_connect && rcm_bind_awaits_address(id, src, reason, ret))
		return rcm_port_claim(id, src, dst);
	if (ret)
		return rcm_bind_fail(id, reason, ret, src, &dev_addr);

	ret = rcm_port_claim(id, src, dst);
	if (!ret) {
		swap(*rcm_dev_addr(id), dev_addr);
		ret = rcm_attach(id, &source);
		if (ret) {
			rcm_port_release(id);
			id->pub.route.addr = (struct rdma_addr) { .dev_addr = dev_addr };
		}
	}
	rcm_source_put(&source);
	return ret;
}

/* The caller holds call_lock. If @dst is known, an ephemeral port can be shared. */
int rcm_bind(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst)
{
	union rcm_address unknown;
	int ret = rcm_check(id, RCM_BIND);

	lockdep_assert_held(&id->call_lock);
	if (ret)
		return ret;
	rcm_address_make_zero(&unknown, src->any.sa_family);
	rcm_set_default_afonly(id, src->any.sa_family);
	if (rcm_address_is_wildcard(src))
		ret = rcm_port_claim(id, src, dst ?: &unknown);
	else
		ret = rcm_bind_to_device(id, src, dst ?: &unknown, dst);
	if (!ret)
		rcm_step(id, RCM_BIND);
	return ret;
}

int rdma_bind_addr(struct rdma_cm_id *pub, struct sockaddr *addr)
{
	struct rcm_id *id = to_rcm_id(pub);
	union rcm_address src;
	int ret;

	if (!rcm_address_import(&src, addr))
		return rcm_fail(id, CM_REASON_BAD_FAMILY, -EAFNOSUPPORT);
	mutex_lock(&id->call_lock);
	ret = rcm_bind(id, &src, NULL);
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL(rdma_bind_addr);
