// SPDX-License-Identifier: GPL-2.0
/*
 * Who sent a received MAD, and the route on which to reply to it.
 *
 * On RoCE a reply needs the MAC address of the next hop. ib_init_ah_attr_from_wc() would
 * wait for that, which the receive handler must not do. So if there is no neighbour entry
 * for the sender yet, the message is deferred, and is handled again once the lookup has
 * completed.
 */
#include <cm_common/ib_cm_exports.h>
#include <cm_common/pending_count.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "lid_change.h"
#include "peer.h"
#include "reply_path.h"
#include "rx.h"
#include "stats.h"

#define NEIGHBOUR_TIMEOUT_MS	1000
#define NO_VLAN			0xffff

union ibcm_sockaddr {
	struct sockaddr any;
	struct sockaddr_in6 largest;
};

/*
 * A received message that waits for a neighbour lookup. ib_core owns the struct until it
 * calls back, and then @work does. The port's deferred_lock guards @node and @superseded.
 */
struct ibcm_deferred_rx {
	struct work_struct work;
	struct list_head node;
	bool superseded;
	struct ibcm_rx *rx;
	struct rdma_dev_addr addr;
	int status;
};

static enum rdma_network_type ibcm_rx_network_type(const struct ib_mad_recv_wc *wc)
{
	const struct ib_grh *grh = wc->recv_buf.grh;

	if (wc->wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE)
		return wc->wc->network_hdr_type;
	if (ib_get_rdma_header_version((const void *)grh) == 4)
		return RDMA_NETWORK_IPV4;
	return grh->next_hdr == IPPROTO_UDP ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_ROCE_V1;
}

/*
 * Sets rx->sender and, on RoCE, the local GID and its type. Returns false without a valid
 * GRH on RoCE.
 */
bool ibcm_rx_identify_sender(struct ibcm_rx *rx, struct ibcm_port *port)
{
	const struct ib_wc *wc = rx->wc->wc;
	enum rdma_network_type network;
	union ib_gid source = {};

	if (rdma_protocol_roce(port->dev->ibdev, port->num)) {
		network = ibcm_rx_network_type(rx->wc);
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

/*
 * The VLAN must match too: several VLANs can have the same address, and all have the same
 * link-local GID.
 */
static const struct ib_gid_attr *ibcm_rx_find_local_gid(const struct ibcm_rx *rx)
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

static void ibcm_reply_path_set_next_hop(struct ibcm_rx *rx, const struct rdma_dev_addr *addr)
{
	ether_addr_copy(rx->reply_path.ah.roce.dmac, addr->dst_dev_addr);
	rx->reply_path.ah.grh.hop_limit = addr->hoplimit;
}

static int ibcm_reply_path_find_next_hop(struct ibcm_rx *rx)
{
	struct rdma_dev_addr addr = {};
	union ibcm_sockaddr local, remote;
	struct net_device *ndev;
	int ret = -ENODEV;

	rdma_gid2ip(&local.any, &rx->local_gid);
	rdma_gid2ip(&remote.any, &rx->sender.gid);
	if (local.any.sa_family != remote.any.sa_family)
		return -EINVAL;

	rcu_read_lock();
	ndev = rdma_read_gid_attr_ndev_rcu(rx->reply_path.ah.grh.sgid_attr);
	if (!IS_ERR(ndev)) {
		addr.net = dev_net(ndev);
		addr.bound_dev_if = ndev->ifindex;
		ret = rdma_resolve_ip_now(&local.any, &remote.any, &addr);
	}
	rcu_read_unlock();
	if (!ret)
		ibcm_reply_path_set_next_hop(rx, &addr);
	return ret;
}

static int ibcm_reply_path_resolve_roce(struct ibcm_rx *rx)
{
	const union rdma_network_hdr *header = (const void *)rx->wc->recv_buf.grh;
	u32 class_and_flow = be32_to_cpu(header->ibgrh.version_tclass_flow);
	const struct ib_gid_attr *gid = ibcm_rx_find_local_gid(rx);
	struct rdma_ah_attr *ah = &rx->reply_path.ah;

	if (IS_ERR(gid))
		return PTR_ERR(gid);
	if (ibcm_rx_network_type(rx->wc) == RDMA_NETWORK_IPV4)
		class_and_flow = header->roce4grh.tos << 20;
	ah->type = RDMA_AH_ATTR_TYPE_ROCE;
	rdma_ah_set_port_num(ah, rx->sender.port->num);
	rdma_ah_set_sl(ah, rx->wc->wc->sl);
	rdma_move_grh_sgid_attr(ah, &rx->sender.gid, class_and_flow & IB_GRH_FLOWLABEL_MASK,
				U8_MAX, class_and_flow >> 20, gid);

	/*
	 * RoCE v1 with a link-local GID needs no lookup, because the GID contains the MAC
	 * address.
	 */
	if (rx->gid_type == IB_GID_TYPE_ROCE && rdma_link_local_addr((void *)&rx->sender.gid)) {
		rdma_get_ll_mac((void *)&rx->sender.gid, ah->roce.dmac);
		return 0;
	}
	return ibcm_reply_path_find_next_hop(rx);
}

/*
 * Fills in rx->reply_path. If that cannot be done now, returns false and sets *@result to
 * say whether @rx should be deferred or dropped.
 */
bool ibcm_reply_path_resolve(struct ibcm_rx *rx, enum ibcm_rx_result *result)
{
	struct ibcm_port *port = rx->sender.port;
	int ret;

	if (rx->has_reply_path)
		return true;
	rx->reply_path.pkey_index = rx->wc->wc->pkey_index;
	if (rdma_protocol_roce(port->dev->ibdev, port->num))
		ret = ibcm_reply_path_resolve_roce(rx);
	else
		ret = ib_init_ah_attr_from_wc(port->dev->ibdev, port->num, rx->wc->wc,
					      rx->wc->recv_buf.grh, &rx->reply_path.ah);
	rx->has_reply_path = !ret;
	if (ret)
		*result = ret == -EWOULDBLOCK ? IBCM_RX_DEFER : IBCM_RX_DONE;
	if (ret && ret != -EWOULDBLOCK)
		ibcm_report_refusal(rx, CM_REASON_NO_RETURN_PATH);
	return rx->has_reply_path;
}

static bool ibcm_rx_is_same_request(const struct ibcm_rx *a, const struct ibcm_rx *b)
{
	return a->msg.local_id == b->msg.local_id && a->msg.kind == b->msg.kind &&
	       !memcmp(&a->sender, &b->sender, sizeof(a->sender));
}

/*
 * @rx is about to be handled, so mark any deferred copy of the same request as a
 *	duplicate. ib_core can take a second to notice a new neighbour. By then the
 *	connection that @rx makes may be over and forgotten, and the deferred copy would
 *	pass for a new request.
 */
void ibcm_rx_supersede_deferred(const struct ibcm_rx *rx)
{
	struct ibcm_port *port = rx->sender.port;
	struct ibcm_deferred_rx *deferred;

	if (!atomic_read(&port->pending_lookups))
		return;
	spin_lock(&port->deferred_lock);
	list_for_each_entry(deferred, &port->deferred_requests, node)
		deferred->superseded |= ibcm_rx_is_same_request(deferred->rx, rx);
	spin_unlock(&port->deferred_lock);
}

static void ibcm_deferred_rx_unlink(struct ibcm_deferred_rx *deferred)
{
	struct ibcm_port *port = deferred->rx->sender.port;

	spin_lock(&port->deferred_lock);
	list_del(&deferred->node);
	spin_unlock(&port->deferred_lock);
}

static void ibcm_deferred_rx_work(struct work_struct *work)
{
	struct ibcm_deferred_rx *deferred = container_of(work, struct ibcm_deferred_rx, work);
	struct ibcm_rx *rx = deferred->rx;
	struct ibcm_port *port = rx->sender.port;

	/*
	 * ib_core identifies the lookup by this pointer until its callback has returned, so
	 * wait for that before the struct is freed.
	 */
	rdma_addr_cancel(&deferred->addr);
	ibcm_deferred_rx_unlink(deferred);
	if (deferred->superseded) {
		ibcm_count_msg(port, IBCM_RX_DUPLICATES, rx->msg.kind);
		ibcm_rx_free(rx);
	} else if (deferred->status) {
		ibcm_report_refusal(rx, CM_REASON_NO_NEIGHBOUR);
		ibcm_rx_free(rx);
	} else {
		ibcm_reply_path_set_next_hop(rx, &deferred->addr);
		rx->has_reply_path = true;
		ibcm_rx_dispatch(rx);
	}
	kfree(deferred);
	cm_pending_count_dec(&port->pending_lookups);
}

static void ibcm_deferred_rx_addr_callback(int status, struct sockaddr *src,
					   struct rdma_dev_addr *addr, void *context)
{
	struct ibcm_deferred_rx *deferred = context;

	deferred->status = status;
	queue_work(ibcm_wq, &deferred->work);
}

static enum cm_reason ibcm_rx_defer_for_neighbour(struct ibcm_rx *rx)
{
	struct ibcm_deferred_rx *deferred = kzalloc(sizeof(*deferred), GFP_KERNEL);
	struct ibcm_port *port = rx->sender.port;
	union ibcm_sockaddr local, remote;

	if (!deferred)
		return CM_REASON_NO_MEMORY;
	INIT_WORK(&deferred->work, ibcm_deferred_rx_work);
	deferred->rx = rx;
	INIT_LIST_HEAD(&deferred->node);
	if (ibcm_rx_is_request(rx)) {
		spin_lock(&port->deferred_lock);
		list_add_tail(&deferred->node, &port->deferred_requests);
		spin_unlock(&port->deferred_lock);
	}
	/* ib_core takes the namespace from the GID entry, but still requires one here. */
	deferred->addr.net = &init_net;
	deferred->addr.sgid_attr = rx->reply_path.ah.grh.sgid_attr;
	rdma_gid2ip(&local.any, &rx->local_gid);
	rdma_gid2ip(&remote.any, &rx->sender.gid);
	if (!rdma_resolve_ip(&local.any, &remote.any, &deferred->addr, NEIGHBOUR_TIMEOUT_MS,
			     ibcm_deferred_rx_addr_callback, true, deferred))
		return CM_REASON_NONE;
	ibcm_deferred_rx_unlink(deferred);
	kfree(deferred);
	return CM_REASON_NO_RETURN_PATH;
}

/*
 * Takes over @rx and starts the lookup that it needs: a LID check on InfiniBand, or a
 * neighbour lookup on RoCE. If the lookup succeeds, @rx is dispatched again.
 */
void ibcm_rx_defer(struct ibcm_rx *rx)
{
	enum cm_reason reason = CM_REASON_TOO_MANY_LOOKUPS;
	struct ibcm_port *port = rx->sender.port;

	if (atomic_inc_return(&port->pending_lookups) <= IBCM_MAX_PENDING_LOOKUPS)
		reason = rx->gid_type == IB_GID_TYPE_IB ? ibcm_rx_defer_for_lid_check(rx) :
							  ibcm_rx_defer_for_neighbour(rx);
	if (reason) {
		ibcm_report_refusal(rx, reason);
		ibcm_rx_free(rx);
		cm_pending_count_dec(&port->pending_lookups);
	}
}
