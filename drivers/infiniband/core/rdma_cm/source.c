// SPDX-License-Identifier: GPL-2.0
/* Choosing the device, port and GID entry that an id sends from. */
#include <compat/kernel.h>
#include <rdma/ib_cache.h>

#include "device.h"

/* The caller holds @dev, and passes on its reference to @gid. */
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

/* NULL is a match on iWARP, which has no use for a GID. */
static const struct ib_gid_attr *match_port(struct rcm_device *dev, u32 port_num,
					    const union rcm_address *address,
					    struct rdma_dev_addr *dev_addr)
{
	const struct ib_gid_attr *attr = ERR_PTR(-ENODEV);
	bool on_infiniband = dev_addr->dev_type == ARPHRD_INFINIBAND;
	struct ib_device *ibdev = dev->ibdev;
	struct net_device *ndev;
	union ib_gid gid;

	if (on_infiniband != rdma_protocol_ib(ibdev, port_num))
		return attr;
	if (on_infiniband) {
		rdma_addr_get_sgid(dev_addr, &gid);
		return rdma_find_gid_by_port(ibdev, &gid, IB_GID_TYPE_IB, port_num, NULL);
	}

	ndev = dev_get_by_index(dev_addr->net, dev_addr->bound_dev_if);
	if (!ndev)
		return attr;
	if (rdma_protocol_iwarp(ibdev, port_num) && cm_iwarp_port_serves(ibdev, port_num, ndev))
		attr = NULL;
	else if (rdma_protocol_roce(ibdev, port_num) &&
		 !rdma_ip2gid((struct sockaddr *)&address->any, &gid))
		attr = rdma_find_gid_by_port(ibdev, &gid,
					     READ_ONCE(dev->defaults[port_num].gid_type),
					     port_num, ndev);
	dev_put(ndev);
	return attr;
}

/* Does this port serve the local @address, whose interface @dev_addr describes? */
int rcm_source_at_port(struct rcm_device *dev, u32 port_num, const union rcm_address *address,
		       struct rdma_dev_addr *dev_addr, struct rcm_source *source)
{
	const struct ib_gid_attr *gid = match_port(dev, port_num, address, dev_addr);

	if (IS_ERR(gid))
		return -ENODEV;
	rcm_source_hold(source, dev, port_num, gid);
	return 0;
}

/* How well a port suits, if at all: the search ends at the first that is BEST. */
enum fit { UNFIT, USABLE, BEST };

typedef enum fit (*try_port_fn)(struct rcm_device *dev, u32 port_num, void *query,
				struct rcm_source *source);

static int search(struct net *net, try_port_fn try_port, void *query, struct rcm_source *source)
{
	struct rcm_device *dev = NULL;
	enum fit best = UNFIT, fit;
	unsigned int port_num;

	*source = (struct rcm_source) {};
	while ((dev = rcm_device_next(dev))) {
		if (!rdma_dev_access_netns(dev->ibdev, net))
			continue;
		rdma_for_each_port(dev->ibdev, port_num) {
			struct rcm_source found = {};

			fit = try_port(dev, port_num, query, &found);
			if (fit > best) {
				best = fit;
				swap(*source, found);
			}
			rcm_source_put(&found);
			if (best == BEST) {
				rcm_device_put(dev);
				return 0;
			}
		}
	}
	return best == UNFIT ? -ENODEV : 0;
}

struct local_address {
	const union rcm_address *address;
	struct rdma_dev_addr *dev_addr;
};

static enum fit try_address(struct rcm_device *dev, u32 port_num, void *query,
			    struct rcm_source *source)
{
	struct local_address *local = query;

	if (rcm_source_at_port(dev, port_num, local->address, local->dev_addr, source))
		return UNFIT;
	return BEST;
}

int rcm_source_by_address(const union rcm_address *address, struct rdma_dev_addr *dev_addr,
			  struct rcm_source *source)
{
	struct local_address local = { address, dev_addr };

	return search(dev_addr->net, try_address, &local, source);
}

static bool is_active(struct ib_device *ibdev, u32 port_num)
{
	enum ib_port_state state;

	return !ib_get_cached_port_state(ibdev, port_num, &state) && state == IB_PORT_ACTIVE;
}

static enum fit try_loopback(struct rcm_device *dev, u32 port_num, void *query,
			     struct rcm_source *source)
{
	rcm_source_hold(source, dev, port_num, NULL);
	return is_active(dev->ibdev, port_num) ? BEST : USABLE;
}

/* The first active port, or else the first. Its GID entry is left open. */
int rcm_source_for_loopback(struct net *net, struct rcm_source *source)
{
	return search(net, try_loopback, NULL, source);
}

static enum fit try_gid(struct rcm_device *dev, u32 port_num, void *query,
			struct rcm_source *source)
{
	const struct sockaddr_ib *dst = query;
	const union ib_gid *wanted = (const union ib_gid *)&dst->sib_addr;
	struct ib_device *ibdev = dev->ibdev;
	const struct ib_gid_attr *gid;
	u16 index;

	if (!rdma_cap_af_ib(ibdev, port_num) ||
	    ib_find_cached_pkey(ibdev, port_num, ntohs(dst->sib_pkey), &index))
		return UNFIT;
	gid = rdma_find_gid_by_port(ibdev, wanted, READ_ONCE(dev->defaults[port_num].gid_type),
				    port_num, NULL);
	if (!IS_ERR(gid)) {
		rcm_source_hold(source, dev, port_num, gid);
		return BEST;
	}
	gid = rdma_get_gid_attr(ibdev, port_num, 0);
	if (IS_ERR(gid))
		return UNFIT;
	rcm_source_hold(source, dev, port_num, gid);
	return is_active(ibdev, port_num) &&
	       gid->gid.global.subnet_prefix == wanted->global.subnet_prefix ? USABLE : UNFIT;
}

/* A port of @dst's partition that has its GID, or else is active on its subnet. */
int rcm_source_for_gid(struct net *net, const struct sockaddr_ib *dst, struct rcm_source *source)
{
	return search(net, try_gid, (void *)dst, source);
}
