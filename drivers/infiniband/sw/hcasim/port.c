// SPDX-License-Identifier: GPL-2.0
/*
 * An HCA's port: it passes packets from either link layer to the right QP, and from QPs to
 * the link layer.
 */

#include <rdma/ib_addr.h>

#include "fault.h"
#include "roce.h"
#include "verbs.h"

#define FULL_MEMBER	0x8000

void hcasim_port_event(struct hcasim_port *port, enum ib_event_type type)
{
	struct ib_event event = { .element.port_num = port->phys.num, .event = type };

	lockdep_assert_held(&hcasim_lock);
	if (!port->hca->registered)
		return;
	if (port->hca->quirks.no_port_events && hcasim_is_roce(port))
		return;
	event.device = port->hca->ibdev;
	ib_dispatch_event(&event);
}

enum ib_mtu hcasim_port_mtu(struct hcasim_port *port)
{
	struct net_device *netdev;

	if (!hcasim_is_roce(port))
		return port->phys.info.neighbormtu_mastersmsl >> 4;
	netdev = rcu_dereference_protected(port->netdev, lockdep_is_held(&hcasim_lock));
	return (netdev ? iboe_get_mtu(READ_ONCE(netdev->mtu)) : 0) ?: IB_MTU_256;
}

/*
 * Consumes @skb, which was built from @pkt. As on a real wire, the sender never learns of a
 * loss.
 */
void hcasim_port_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u32 src_qp,
		      const struct hcasim_packet *pkt, struct sk_buff *skb)
{
	u16 udp_port;
	bool sent;

	if (hcasim_is_roce(port)) {
		udp_port = rdma_get_udp_sport(av->grh.flow_label, src_qp, pkt->dest_qp);
		sent = hcasim_roce_send(port, av, udp_port, skb);
	} else {
		sent = hcasim_ib_send(port, av, src_qp, skb);
	}
	port->counters[sent ? HCASIM_SENT : HCASIM_UNSENDABLE]++;
}

/* Two limited members of a partition cannot talk. */
static bool hcasim_pkeys_match(u16 ours, u16 theirs)
{
	return ours & ~FULL_MEMBER && !((ours ^ theirs) & ~FULL_MEMBER) &&
	       (ours | theirs) & FULL_MEMBER;
}

/* Returns the index of the P_Key table entry that matches @pkey, or -1. */
static int hcasim_find_pkey_index(struct hcasim_port *port, struct hcasim_qp *qp, u16 pkey)
{
	int index, found = -1;
	u16 entry;

	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return 0;
	if (qp->ibqp.qp_type != IB_QPT_GSI)
		return hcasim_pkeys_match(hcasim_qp_pkey(qp), pkey) ? qp->attr.pkey_index : -1;

	/* QP 1 is in all of its port's partitions. */
	for (index = 0; index < hcasim_pkey_count(port); index++) {
		entry = be16_to_cpu(port->phys.pkeys[index]);
		if (hcasim_pkeys_match(entry, pkey) && (found < 0 || entry & FULL_MEMBER))
			found = index;
	}
	return found;
}

/*
 * Was @pkt sent to the port's GID at @index? On InfiniBand, the link layer has checked the
 * prefix.
 */
static bool hcasim_dgid_matches_index(struct hcasim_port *port, u8 index,
				      const struct hcasim_packet *pkt)
{
	const struct hcasim_gid *own = xa_load(&port->gids, index);

	if (!hcasim_is_roce(port))
		return port->phys.guids[index] == pkt->dgid.global.interface_id;
	return own && own->network == pkt->network &&
	       !memcmp(&own->gid, &pkt->dgid, sizeof(own->gid));
}

/* A connected QP accepts only packets that come from the other end of its own path. */
enum hcasim_counter hcasim_check_path(struct hcasim_port *port, const struct rdma_ah_attr *av,
				      const struct hcasim_packet *pkt)
{
	bool global = rdma_ah_get_ah_flags(av) & IB_AH_GRH;

	if (!hcasim_is_roce(port) &&
	    (pkt->slid != rdma_ah_get_dlid(av) ||
	     hcasim_path_bits(&port->phys, pkt->dlid ^ rdma_ah_get_path_bits(av))))
		return HCASIM_BAD_LID;
	if (global != !!pkt->global)
		return HCASIM_BAD_GID;
	if (global && (memcmp(&pkt->sgid, &av->grh.dgid, sizeof(pkt->sgid)) ||
		       !hcasim_dgid_matches_index(port, av->grh.sgid_index, pkt)))
		return HCASIM_BAD_GID;
	return HCASIM_RECEIVED;
}

static bool hcasim_qp_can_receive(struct hcasim_port *port, struct hcasim_qp *qp, u8 opcode)
{
	return qp && qp->attr.qp_state >= IB_QPS_RTR && qp->attr.qp_state != IB_QPS_ERR &&
	       hcasim_qp_port(qp) == port && !hcasim_is_xrc(qp) &&
	       (opcode & HCASIM_SERVICE) == hcasim_service(qp);
}

/* A fault may deliver the same packet again, so only a copy of the MAD is rewritten. */
static enum hcasim_counter hcasim_deliver_to_qp1(struct hcasim_port *port, struct hcasim_qp *qp,
						 const struct hcasim_packet *pkt, u16 pkey_index)
{
	const struct hcasim_quirks *quirks = &port->hca->quirks;
	struct hcasim_packet copy = *pkt;
	struct ib_mad mad;

	memcpy(&mad, pkt->payload, sizeof(mad));
	copy.payload = (u8 *)&mad;
	if (quirks->grh_required && !pkt->global && mad.mad_hdr.mgmt_class == IB_MGMT_CLASS_CM)
		return HCASIM_BAD_GID;
	if (!hcasim_id_map_receive(port, &mad))
		return HCASIM_UNMAPPED_ID;
	hcasim_quirks_path_record(quirks, &mad);
	hcasim_receive_datagram(qp, &copy, pkey_index);
	return HCASIM_RECEIVED;
}

static enum hcasim_counter hcasim_deliver_to_qp(struct hcasim_port *port, struct hcasim_qp *qp,
						const struct hcasim_packet *pkt)
{
	enum hcasim_counter counter;
	int pkey_index;

	if (qp)
		hcasim_migration_follow(port, qp, pkt);
	if (!hcasim_qp_can_receive(port, qp, pkt->opcode))
		return HCASIM_BAD_QP;
	if (pkt->dest_qp <= 1 && !hcasim_is_mad(pkt))
		return HCASIM_MALFORMED;
	/* ib_core frees its agents and QP 0 without waiting for an SMP that it is serving. */
	if (!pkt->dest_qp && !port->hca->registered)
		return HCASIM_BAD_QP;
	pkey_index = hcasim_find_pkey_index(port, qp, pkt->pkey);
	if (pkey_index < 0)
		return HCASIM_BAD_PKEY;

	if (hcasim_is_datagram(qp)) {
		if (pkt->dest_qp && pkt->qkey != qp->attr.qkey)
			return HCASIM_BAD_QKEY;
		if (qp->ibqp.qp_type == IB_QPT_GSI)
			return hcasim_deliver_to_qp1(port, qp, pkt, pkey_index);
		hcasim_receive_datagram(qp, pkt, pkey_index);
		return HCASIM_RECEIVED;
	}
	if (port->hca->quirks.grh_required && !pkt->global)
		return HCASIM_BAD_GID;
	counter = hcasim_check_path(port, &qp->attr.ah_attr, pkt);
	if (counter != HCASIM_RECEIVED)
		return counter;
	hcasim_migration_arm(qp, pkt);
	if (hcasim_opcode_flags(pkt->opcode) & (HCASIM_OP_ACK | HCASIM_OP_RESPONSE))
		hcasim_requester_receive(qp, pkt);
	else
		hcasim_responder_receive(qp, pkt);
	return HCASIM_RECEIVED;
}

/* @qp may be NULL. */
void hcasim_port_deliver(struct hcasim_port *port, struct hcasim_qp *qp,
			 const struct hcasim_packet *pkt)
{
	port->counters[hcasim_deliver_to_qp(port, qp, pkt)]++;
}

/* Delivers a packet that has passed the link layer and fault injection. */
void hcasim_port_accept(struct hcasim_port *port, const struct hcasim_packet *pkt)
{
	lockdep_assert_held(&hcasim_lock);
	if (pkt->global && rdma_is_multicast_addr((struct in6_addr *)&pkt->dgid))
		hcasim_multicast_deliver(port, pkt);
	else if (pkt->dest_qp < ARRAY_SIZE(port->mad_qps))
		hcasim_port_deliver(port, port->mad_qps[pkt->dest_qp], pkt);
	else
		hcasim_port_deliver(port, xa_load(&port->hca->qps, pkt->dest_qp), pkt);
}

static void hcasim_port_receive(struct hcasim_port *port, struct sk_buff *skb)
{
	struct hcasim_packet pkt = {};
	enum hcasim_counter counter;

	if (port->phys.state == IB_PORT_DOWN)
		return;
	counter = hcasim_is_roce(port) ? hcasim_roce_receive(skb, &pkt) :
					 hcasim_ib_receive(port, skb, &pkt);
	if (counter == HCASIM_RECEIVED)
		hcasim_faults_apply(port, skb, &pkt);
	else
		port->counters[counter]++;
}

/*
 * Handles only the packets queued so far. Senders run on the same ordered workqueue and
 * take turns with this work item, so none can fill the queue faster than it is drained.
 */
static void hcasim_port_rx_work(struct work_struct *work)
{
	struct hcasim_port *port = container_of(work, struct hcasim_port, work);
	unsigned int count = skb_queue_len_lockless(&port->rx_queue);
	struct sk_buff *skb;

	while (count-- && (skb = skb_dequeue(&port->rx_queue))) {
		mutex_lock(&hcasim_lock);
		hcasim_port_receive(port, skb);
		mutex_unlock(&hcasim_lock);
		consume_skb(skb);
		cond_resched();
	}
}

/* Consumes @skb. Never sleeps. */
void hcasim_port_rx_enqueue(struct hcasim_port *port, struct sk_buff *skb)
{
	skb_queue_tail(&port->rx_queue, skb);
	queue_work(hcasim_wq, &port->work);
}

/* Discards all queued and held packets. The caller has made sure that no more can arrive. */
void hcasim_port_drain(struct hcasim_port *port)
{
	cancel_work_sync(&port->work);
	skb_queue_purge(&port->rx_queue);
	mutex_lock(&hcasim_lock);
	hcasim_faults_purge_port(port);
	mutex_unlock(&hcasim_lock);
}

void hcasim_port_init(struct hcasim_port *port)
{
	skb_queue_head_init(&port->rx_queue);
	INIT_WORK(&port->work, hcasim_port_rx_work);
	INIT_LIST_HEAD(&port->attachments);
	xa_init(&port->gids);
}
