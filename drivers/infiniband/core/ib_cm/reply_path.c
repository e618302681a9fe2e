// SPDX-License-Identifier: GPL-2.0
/*
 * Who sent a message, and how to answer it. On RoCE the answer needs a MAC
 * address. ib_init_ah_attr_from_wc() would wait for that, so a message whose
 * sender has no neighbour entry yet is parked and handled again later.
 */
#include <cm_common/ib_cm_exports.h>
#include <cm_common/pending_count.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "rx.h"

#define NEIGHBOUR_TIMEOUT_MS	1000
#define NO_VLAN			0xffff

union ip_address {
	struct sockaddr any;
	struct sockaddr_in6 largest;
};

/*
 * Owned by ib_core until it calls back, and then by @work. @in_port and @superseded are
 * under the port's parked_lock.
 */
struct parked {
	struct work_struct work;
	struct list_head in_port;
	bool superseded;
	struct ibcm_rx *rx;
	struct rdma_dev_addr addr;
	int status;
};

static enum rdma_network_type network_of(const struct ib_mad_recv_wc *wc)
{
	const struct ib_grh *grh = wc->recv_buf.grh;

	if (wc->wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		return wc->wc->network_hdr_type;
	if (ib_get_rdma_header_version((const void *)grh) == 4)
		return RDMA_NETWORK_IPV4;
	return grh->next_hdr == IPPROTO_UDP ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_ROCE_V1;
}

bool ibcm_identify_sender(struct ibcm_rx *rx, struct ibcm_port *port)
{
	const struct ib_wc *wc = rx->wc->wc;
	enum rdma_network_type network;
	union ib_gid source = {};

	if (rdma_protocol_roce(port->dev->ibdev, port->num)) {
		network = network_of(rx->wc);
		rx->gid_type = ib_network_to_gid_type(network);
		if (!(wc->wc_flags & IB_WC_GRH) ||
		    ib_get_gids_from_rdma_hdr((const void *)rx->wc->recv_buf.grh, network,
					      &source, &rx->local_gid))
			return false;
	} else if (wc->wc_flags & IB_WC_GRH) {
		source = rx->wc->recv_buf.grh->sgid;
	}
	ibcm_peer_key_init(&rx->sender, port, &source, wc->slid);
	return true;
}

/* Several VLANs can have one address, and all have one link-local GID. */
static const struct ib_gid_attr *find_receiving_gid(const struct ibcm_rx *rx)
{
	const struct ib_wc *wc = rx->wc->wc;
	struct rdma_gid_query query = {
		.gid = rx->local_gid,
		.types = BIT(rx->gid_type),
		.match_vlan = true,
		.vlan_id = wc->wc_flags & IB_WC_WITH_VLAN ? wc->vlan_id : NO_VLAN,
	};

	return rdma_gid_table_find_on(rx->sender.port->dev->ibdev, rx->sender.port->num, &query);
}

static void take_next_hop(struct ibcm_rx *rx, const struct rdma_dev_addr *addr)
{
	ether_addr_copy(rx->back.ah.roce.dmac, addr->dst_dev_addr);
	rx->back.ah.grh.hop_limit = addr->hoplimit;
}

static int look_up_next_hop(struct ibcm_rx *rx)
{
	struct rdma_dev_addr addr = {};
	union ip_address local, remote;
	struct net_device *ndev;
	int ret = -ENODEV;

	rdma_gid2ip(&local.any, &rx->local_gid);
	rdma_gid2ip(&remote.any, &rx->sender.gid);
	if (local.any.sa_family != remote.any.sa_family)
		return -EINVAL;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(rx->back.ah.grh.sgid_attr);
	if (!IS_ERR(ndev)) {
		addr.net = dev_net(ndev);
		addr.bound_dev_if = ndev->ifindex;
		ret = rdma_resolve_ip_now(&local.any, &remote.any, &addr);
	}
	rcu_read_unlock();
	if (!ret)
		take_next_hop(rx, &addr);
	return ret;
}

static int roce_way_back(struct ibcm_rx *rx)
{
	const union rdma_network_hdr *header = (const void *)rx->wc->recv_buf.grh;
	u32 class_and_flow = be32_to_cpu(header->ibgrh.version_tclass_flow);
	const struct ib_gid_attr *gid = find_receiving_gid(rx);
	struct rdma_ah_attr *ah = &rx->back.ah;

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	if (network_of(rx->wc) == RDMA_NETWORK_IPV4)
		class_and_flow = header->roce4grh.tos << 20;
	ah->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(ah, rx->sender.port->num);
	rdma_ah_set_sl(ah, rx->wc->wc->sl);
	rdma_move_grh_sgid_attr(ah, &rx->sender.gid, class_and_flow & IB_GRH_FLOWLABEL_MASK,
				U8_MAX, class_and_flow >> 20, gid);

	/* RoCE v1 between link-local GIDs does without the IP stack. */
	if (rx->gid_type == IB_GID_TYPE_ROCE && rdma_link_local_addr((void *)&rx->sender.gid)) {
		rdma_get_ll_mac((void *)&rx->sender.gid, ah->roce.dmac);
		return 0;
	}
	return look_up_next_hop(rx);
}

/* Fill in rx->back. If that cannot be done now, say what is to become of @rx. */
bool ibcm_find_way_back(struct ibcm_rx *rx, enum ibcm_fate *otherwise)
{
	struct ibcm_port *port = rx->sender.port;
	int ret;

	if (rx->has_back)
		return true;
	rx->back.pkey_index = rx->wc->wc->pkey_index;
	if (rdma_protocol_roce(port->dev->ibdev, port->num))
		ret = roce_way_back(rx);
	else
		ret = ib_init_ah_attr_from_wc(port->dev->ibdev, port->num, rx->wc->wc,
					      rx->wc->recv_buf.grh, &rx->back.ah);
	rx->has_back = !ret;
	if (ret)
		*otherwise = ret == -EWOULDBLOCK ? IBCM_RX_LATER : IBCM_RX_DONE;
	if (ret && ret != -EWOULDBLOCK)
		ibcm_report_refusal(rx, CM_REASON_NO_RETURN_PATH);
	return rx->has_back;
}

static bool is_same_request(const struct ibcm_rx *a, const struct ibcm_rx *b)
{
	return a->msg.local_id == b->msg.local_id && a->msg.kind == b->msg.kind &&
	       !memcmp(&a->sender, &b->sender, sizeof(a->sender));
}

/*
 * ib_core can take a second to notice a neighbour, and by then the connection that a
 * later copy of the request has made may be over and forgotten.
 */
void ibcm_supersede_parked(const struct ibcm_rx *rx)
{
	struct ibcm_port *port = rx->sender.port;
	struct parked *parked;

	if (!atomic_read(&port->parked))
		return;
	spin_lock(&port->parked_lock);
	list_for_each_entry(parked, &port->parked_requests, in_port)
		parked->superseded |= is_same_request(parked->rx, rx);
	spin_unlock(&port->parked_lock);
}

static void unlist_parked(struct parked *parked)
{
	struct ibcm_port *port = parked->rx->sender.port;

	spin_lock(&port->parked_lock);
	list_del(&parked->in_port);
	spin_unlock(&port->parked_lock);
}

static void unpark(struct work_struct *work)
{
	struct parked *parked = container_of(work, struct parked, work);
	struct ibcm_rx *rx = parked->rx;
	struct ibcm_port *port = rx->sender.port;

	/* ib_core knows the request by this address until its callback has returned. */
	rdma_addr_cancel(&parked->addr);
	unlist_parked(parked);
	if (parked->superseded) {
		ibcm_count(port, IBCM_RX_DUPLICATES, rx->msg.kind);
		ibcm_rx_free(rx);
	} else if (parked->status) {
		ibcm_report_refusal(rx, CM_REASON_NO_NEIGHBOUR);
		ibcm_rx_free(rx);
	} else {
		take_next_hop(rx, &parked->addr);
		rx->has_back = true;
		ibcm_dispatch(rx);
	}
	kfree(parked);
	cm_pending_count_dec(&port->parked);
}

static void neighbour_settled(int status, struct sockaddr *src, struct rdma_dev_addr *addr,
			      void *context)
{
	struct parked *parked = context;

	parked->status = status;
	queue_work(ibcm_wq, &parked->work);
}

static enum cm_reason ask_for_neighbour(struct ibcm_rx *rx)
{
	struct parked *parked = kzalloc(sizeof(*parked), GFP_KERNEL);
	struct ibcm_port *port = rx->sender.port;
	union ip_address local, remote;

	if (!parked)
		return CM_REASON_NO_MEMORY;
	INIT_WORK(&parked->work, unpark);
	parked->rx = rx;
	INIT_LIST_HEAD(&parked->in_port);
	if (ibcm_is_request(rx)) {
		spin_lock(&port->parked_lock);
		list_add_tail(&parked->in_port, &port->parked_requests);
		spin_unlock(&port->parked_lock);
	}
	/* ib_core takes the namespace from the GID, but insists on one here. */
	parked->addr.net = &init_net;
	parked->addr.sgid_attr = rx->back.ah.grh.sgid_attr;
	rdma_gid2ip(&local.any, &rx->local_gid);
	rdma_gid2ip(&remote.any, &rx->sender.gid);
	if (!rdma_resolve_ip(&local.any, &remote.any, &parked->addr, NEIGHBOUR_TIMEOUT_MS,
			     neighbour_settled, true, parked))
		return CM_REASON_NONE;
	unlist_parked(parked);
	kfree(parked);
	return CM_REASON_NO_RETURN_PATH;
}

void ibcm_park(struct ibcm_rx *rx)
{
	enum cm_reason reason = CM_REASON_TOO_MANY_LOOKUPS;
	struct ibcm_port *port = rx->sender.port;

	if (atomic_inc_return(&port->parked) <= IBCM_MAX_PARKED)
		reason = rx->gid_type == IB_GID_TYPE_IB ? ibcm_ask_for_lid(rx) :
							  ask_for_neighbour(rx);
	if (reason) {
		ibcm_report_refusal(rx, reason);
		ibcm_rx_free(rx);
		cm_pending_count_dec(&port->parked);
	}
}
