// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_bind_addr(): giving an id its local address, and with it an interface, a device and a
 * port.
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

static int rcm_bind_to_device(struct rcm_id *id, union rcm_address *src,
			      const union rcm_address *dst)
{
	struct rdma_dev_addr dev_addr = { .net = rcm_net(id) };
	struct rcm_source source;
	enum cm_reason reason;
	int ret;

	ret = rcm_find_local_netdev(src, &dev_addr, &reason);
	if (ret)
		return rcm_bind_fail(id, reason, ret, src, &dev_addr);
	if (rcm_ps(id)->infiniband_only && dev_addr.dev_type != ARPHRD_INFINIBAND)
		return rcm_bind_fail(id, CM_REASON_BAD_PORT_SPACE, -EINVAL, src, &dev_addr);
	if (rcm_source_by_address(src, &dev_addr, rcm_options(id).node_type, &source))
		return rcm_bind_fail(id, CM_REASON_NO_RDMA_PORT, -ENODEV, src, &dev_addr);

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
		ret = rcm_bind_to_device(id, src, dst ?: &unknown);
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
