// SPDX-License-Identifier: GPL-2.0
/* Choosing the device, port and GID entry that an id sends from. */
#include <compat/kernel.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "route.h"

/* Fill in @source. The caller holds @dev, and passes on its own reference to @gid. */
void rcm_source_hold(struct rcm_source *source, struct rcm_device *dev, u32 port_num,
		     const struct ib_gid_attr *gid)
{
	refcount_inc(&dev->users);
	*source = (struct rcm_source) { dev, port_num, gid };
}

void rcm_source_put(struct rcm_source *source)
{
	if (source->gid)
		rdma_put_gid_attr(source->gid);
	if (source->dev)
		rcm_device_put(source->dev);
	*source = (struct rcm_source) {};
}

/*
 * A query for the GID entries of the local @address, whose netdev @dev_addr describes. The
 * caller puts query->ndev.
 */
static int rcm_source_gid_query(const union rcm_address *address,
				const struct rdma_dev_addr *dev_addr, struct rdma_gid_query *query)
{
	*query = (struct rdma_gid_query) { .types = BIT(IB_GID_TYPE_IB) };
	if (dev_addr->dev_type == ARPHRD_INFINIBAND) {
		rdma_addr_get_sgid((struct rdma_dev_addr *)dev_addr, &query->gid);
		return 0;
	}
	if (rdma_ip2gid((struct sockaddr *)&address->any, &query->gid))
		return -ENODEV;
	query->types = RDMA_GID_TYPES_ROCE;
	query->ndev = dev_get_by_index(dev_addr->net, dev_addr->bound_dev_if);
	return query->ndev ? 0 : -ENODEV;
}

static int rcm_source_replace_gid(struct rcm_source *source, struct rdma_gid_query query,
				  enum ib_gid_type type)
{
	const struct ib_gid_attr *gid;

	query.types &= BIT(type);
	gid = rdma_gid_table_find_on(source->dev->ibdev, source->port_num, &query);
	if (IS_ERR(gid))
		return -ENODEV;
	if (source->gid)
		rdma_put_gid_attr(source->gid);
	source->gid = gid;
	return 0;
}

/*
 * Replace the GID entry of @source by its port's entry of @type for the local @address, if
 * there is one.
 */
int rcm_source_find_entry(struct rcm_source *source, const union rcm_address *address,
			  const struct rdma_dev_addr *dev_addr, enum ib_gid_type type)
{
	struct rdma_gid_query query;
	int ret = rcm_source_gid_query(address, dev_addr, &query) ?:
			  rcm_source_replace_gid(source, query, type);

	dev_put(query.ndev);
	return ret;
}

static void rcm_source_from_gid_table(struct net *net, const struct rdma_gid_query *query,
				      struct rcm_source *source)
{
	const struct ib_gid_attr *gid = rdma_gid_table_find(net, query);
	enum ib_gid_type usual;

	if (IS_ERR(gid))
		return;
	source->dev = rcm_device_get(gid->device);
	if (source->dev) {
		rdma_hold_gid_attr(gid);
		source->gid = gid;
		source->port_num = gid->port_num;
		usual = READ_ONCE(source->dev->defaults[gid->port_num].gid_type);
		if (gid->gid_type != usual)
			rcm_source_replace_gid(source, *query, usual);
	}
	rdma_gid_table_put(gid);
}

/* The iWARP port of @ibdev that serves @ndev, or 0. */
u32 rcm_iwarp_port_for(struct ib_device *ibdev, struct net_device *ndev)
{
	unsigned int num;

	rdma_for_each_port(ibdev, num)
		if (rdma_protocol_iwarp(ibdev, num) && cm_iwarp_port_serves(ibdev, num, ndev))
			return num;
	return 0;
}

/* iWARP needs no GID. Of two devices on one netdev, the one that was registered first wins. */
static void rcm_source_from_iwarp(struct net_device *ndev, struct rcm_source *source)
{
	struct rcm_device *dev = NULL;
	u32 port_num;

	while ((dev = rcm_device_next_marked(dev, RCM_HAS_IWARP))) {
		if ((source->dev && source->dev->index <= dev->index) ||
		    !rdma_dev_access_netns(dev->ibdev, dev_net(ndev)))
			continue;
		port_num = rcm_iwarp_port_for(dev->ibdev, ndev);
		if (port_num) {
			rcm_source_put(source);
			*source = (struct rcm_source) { dev, port_num };
			return;
		}
	}
}

/*
 * Find the port that serves the local @address and, on RoCE, its GID entry of the default
 * type. A @node_type of 0 allows any device.
 */
int rcm_source_by_address(const union rcm_address *address, const struct rdma_dev_addr *dev_addr,
			  u8 node_type, struct rcm_source *source)
{
	struct rdma_gid_query query;

	*source = (struct rcm_source) {};
	if (rcm_source_gid_query(address, dev_addr, &query))
		return -ENODEV;
	if (node_type != RDMA_NODE_RNIC)
		rcm_source_from_gid_table(dev_addr->net, &query, source);
	if (query.ndev && node_type != RDMA_NODE_IB_CA)
		rcm_source_from_iwarp(query.ndev, source);
	dev_put(query.ndev);
	return source->dev ? 0 : -ENODEV;
}

static bool rcm_device_is_allowed(struct ib_device *ibdev, struct net *net, u8 node_type)
{
	return rdma_dev_access_netns(ibdev, net) && (!node_type || ibdev->node_type == node_type);
}

bool rcm_may_use(struct rcm_id *id, struct ib_device *ibdev)
{
	return rcm_device_is_allowed(ibdev, rcm_net(id), rcm_options(id).node_type);
}

/* Try the ports in the order of their registration. @try_port may fill in its @source. */
int rcm_source_search(struct net *net, u8 node_type, rcm_try_port_fn try_port, void *query,
		      struct rcm_source *source)
{
	struct rcm_device *dev = NULL;
	enum rcm_fit best = RCM_UNFIT, fit;
	unsigned int port_num;

	*source = (struct rcm_source) {};
	while ((dev = rcm_device_next(dev))) {
		if (!rcm_device_is_allowed(dev->ibdev, net, node_type))
			continue;
		rdma_for_each_port(dev->ibdev, port_num) {
			struct rcm_source found = {};

			fit = try_port(dev, port_num, query, &found);
			if (fit > best) {
				best = fit;
				swap(*source, found);
			}
			rcm_source_put(&found);
			if (best == RCM_BEST) {
				rcm_device_put(dev);
				return 0;
			}
		}
	}
	return best == RCM_UNFIT ? -ENODEV : 0;
}

bool rcm_port_is_active(struct ib_device *ibdev, u32 port_num)
{
	enum ib_port_state state;

	return !ib_get_cached_port_state(ibdev, port_num, &state) && state == IB_PORT_ACTIVE;
}

static enum rcm_fit rcm_source_try_loopback(struct rcm_device *dev, u32 port_num, void *query,
					    struct rcm_source *source)
{
	rcm_source_hold(source, dev, port_num, NULL);
	return rcm_port_is_active(dev->ibdev, port_num) ? RCM_BEST : RCM_USABLE;
}

/* For AF_IB: the first active port, or else the first port. No GID entry is chosen. */
int rcm_source_for_loopback(struct rcm_id *id, struct rcm_source *source)
{
	return rcm_source_search(rcm_net(id), rcm_options(id).node_type, rcm_source_try_loopback,
				 NULL, source);
}

static enum rcm_fit rcm_source_try_gid(struct rcm_device *dev, u32 port_num, void *query,
				       struct rcm_source *source)
{
	const struct sockaddr_ib *dst = query;
	const union ib_gid *wanted = (const union ib_gid *)&dst->sib_addr;
	struct rdma_gid_query own = { *wanted, BIT(READ_ONCE(dev->defaults[port_num].gid_type)) };
	struct ib_device *ibdev = dev->ibdev;
	const struct ib_gid_attr *gid;
	u16 index;

	if (!rdma_cap_af_ib(ibdev, port_num) ||
	    ib_find_cached_pkey(ibdev, port_num, ntohs(dst->sib_pkey), &index))
		return RCM_UNFIT;
	gid = rdma_gid_table_find_on(ibdev, port_num, &own);
	if (!IS_ERR(gid)) {
		rcm_source_hold(source, dev, port_num, gid);
		return RCM_BEST;
	}
	gid = rdma_get_gid_attr(ibdev, port_num, 0);
	if (IS_ERR(gid))
		return RCM_UNFIT;
	rcm_source_hold(source, dev, port_num, gid);
	if (gid->gid.global.subnet_prefix != wanted->global.subnet_prefix)
		return RCM_UNFIT;
	return rcm_port_is_active(ibdev, port_num) ? RCM_USABLE : RCM_UNFIT;
}

/* A port of @dst's partition that has its GID, or else is active on its subnet. */
int rcm_source_for_gid(struct rcm_id *id, const struct sockaddr_ib *dst, struct rcm_source *source)
{
	return rcm_source_search(rcm_net(id), rcm_options(id).node_type, rcm_source_try_gid,
				 (void *)dst, source);
}
