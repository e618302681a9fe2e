// SPDX-License-Identifier: GPL-2.0
/*
 * The InfiniBand link layer, under hcasim_lock. Simulated cables never corrupt a packet, so
 * the ICRC and the VCRC are left as zero.
 */

#include <rdma/ib_addr.h>

#include "capture.h"
#include "hcasim.h"

#define MANAGEMENT_VL	15
#define NEXT_BTH	2
#define NEXT_GRH	3

#define INJECTED_HOP_LIMIT 63

struct lrh {
	u8 vl_version;
	u8 sl_next;
	__be16 dlid;
	__be16 words;
	__be16 slid;
};

static void hcasim_push_lrh(struct sk_buff *skb, u16 slid, u16 dlid, u8 sl, bool is_smp,
			    bool global)
{
	struct lrh *lrh = skb_push(skb, sizeof(*lrh));

	lrh->vl_version = is_smp ? MANAGEMENT_VL << 4 : 0;
	lrh->sl_next = sl << 4 | (global ? NEXT_GRH : NEXT_BTH);
	lrh->dlid = cpu_to_be16(dlid);
	lrh->words = cpu_to_be16(skb->len / 4);
	lrh->slid = cpu_to_be16(dlid == HCASIM_PERMISSIVE_LID ? dlid : slid);
	skb_put_zero(skb, HCASIM_VCRC_BYTES);
}

static bool hcasim_is_on_vl15(const struct sk_buff *skb)
{
	return ((const struct lrh *)skb->data)->vl_version >> 4 == MANAGEMENT_VL;
}

bool hcasim_ib_parse(struct sk_buff *skb, struct hcasim_packet *pkt)
{
	const struct lrh *lrh = (const struct lrh *)skb->data;
	u8 *next = skb->data + sizeof(*lrh);

	pkt->network = RDMA_NETWORK_IB;
	pkt->slid = be16_to_cpu(lrh->slid);
	pkt->dlid = be16_to_cpu(lrh->dlid);
	pkt->sl = lrh->sl_next >> 4;
	if ((lrh->sl_next & 3) == NEXT_GRH) {
		pkt->global = next;
		memcpy(&pkt->sgid, next + offsetof(struct ib_grh, sgid), sizeof(pkt->sgid));
		memcpy(&pkt->dgid, next + offsetof(struct ib_grh, dgid), sizeof(pkt->dgid));
		next += sizeof(struct ib_grh);
	}
	return hcasim_packet_parse(pkt, next, skb_tail_pointer(skb) - next - IB_ICRC_BYTES -
					      HCASIM_VCRC_BYTES);
}

/* Until the SM has made a port active, only SMPs can leave it. */
bool hcasim_ib_may_pass(const struct hcasim_phys_port *phys, const struct sk_buff *skb)
{
	return phys->state >= (hcasim_is_on_vl15(skb) ? IB_PORT_INIT : IB_PORT_ACTIVE);
}

bool hcasim_ib_may_receive(const struct hcasim_phys_port *phys, const struct sk_buff *skb)
{
	return phys->state >= (hcasim_is_on_vl15(skb) ? IB_PORT_INIT : IB_PORT_ARMED);
}

/* Consumes @skb. An HCA loops back packets for its own LID, and a copy of each multicast. */
static bool hcasim_ib_transmit(struct hcasim_phys_port *from, u16 dlid, struct sk_buff *skb)
{
	struct sk_buff *copy;

	if (!hcasim_ib_may_pass(from, skb)) {
		kfree_skb(skb);
		return false;
	}
	hcasim_capture(skb);
	if (hcasim_is_switch(from->node)) {
		hcasim_switch_receive(from, skb);
		return true;
	}
	if (hcasim_owns_lid(from, dlid)) {
		hcasim_port_rx_enqueue(hcasim_port_of_phys(from), skb);
		return true;
	}
	copy = hcasim_is_multicast_lid(dlid) ? skb_clone(skb, GFP_NOIO) : NULL;
	if (copy)
		hcasim_port_rx_enqueue(hcasim_port_of_phys(from), copy);
	if (hcasim_ib_may_receive(from->peer, skb))
		hcasim_switch_receive(from->peer, skb);
	else
		kfree_skb(skb);
	return true;
}

/* Consumes @skb, which begins with its BTH. Returns false if it could not leave the port. */
bool hcasim_ib_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u32 src_qp,
		    struct sk_buff *skb)
{
	bool global = rdma_ah_get_ah_flags(av) & IB_AH_GRH;
	struct hcasim_phys_port *phys = &port->phys;
	u16 dlid = rdma_ah_get_dlid(av);

	if (global) {
		union ib_gid sgid = {
			.global.subnet_prefix = phys->info.gid_prefix,
			.global.interface_id = phys->guids[av->grh.sgid_index],
		};

		hcasim_push_grh(skb, &av->grh, &sgid, HCASIM_GRH_NEXT_BTH);
	}
	hcasim_push_lrh(skb, hcasim_lid(phys) | hcasim_path_bits(phys, rdma_ah_get_path_bits(av)),
			dlid, rdma_ah_get_sl(av), !src_qp, global);
	return hcasim_ib_transmit(phys, dlid, skb);
}

static struct sk_buff *hcasim_mad_to_skb(const void *mad, u32 qp, u16 pkey)
{
	struct hcasim_packet pkt = {
		.opcode = IB_OPCODE_UD_SEND_ONLY,
		.pkey = pkey,
		.dest_qp = qp,
		.src_qp = qp,
		.qkey = qp ? IB_QP1_QKEY : 0,
		.length = sizeof(struct ib_mad),
	};
	struct sk_buff *skb = hcasim_packet_build(&pkt);

	if (skb)
		memcpy(pkt.payload, mad, pkt.length);
	return skb;
}

/* Sends an SMP without a QP: a trap, or a switch's response. */
void hcasim_ib_send_smp(struct hcasim_phys_port *from, u16 dlid, const struct ib_smp *smp)
{
	struct sk_buff *skb = hcasim_mad_to_skb(smp, 0, IB_DEFAULT_PKEY_FULL);

	if (!skb)
		return;
	hcasim_push_lrh(skb, hcasim_lid(from), dlid, 0, true, false);
	hcasim_ib_transmit(from, dlid, skb);
}

/* Delivers @mad to the port's QP 1, as if QP 1 at @slid had sent it. @sgid may be NULL. */
int hcasim_ib_inject(struct hcasim_port *port, u16 slid, const union ib_gid *sgid, u16 pkey,
		     const struct ib_mad *mad)
{
	struct ib_global_route route = {
		.dgid.global.subnet_prefix = port->phys.info.gid_prefix,
		.dgid.global.interface_id = port->phys.guids[0],
		.hop_limit = INJECTED_HOP_LIMIT,
	};
	struct sk_buff *skb;

	if (port->phys.state != IB_PORT_ACTIVE)
		return -ENETDOWN;
	skb = hcasim_mad_to_skb(mad, 1, pkey);
	if (!skb)
		return -ENOMEM;
	if (sgid)
		hcasim_push_grh(skb, &route, sgid, HCASIM_GRH_NEXT_BTH);
	hcasim_push_lrh(skb, slid, hcasim_lid(&port->phys), 0, false, sgid);
	hcasim_capture(skb);
	hcasim_port_rx_enqueue(port, skb);
	return 0;
}

static bool hcasim_owns_gid(const struct hcasim_phys_port *phys, const union ib_gid *gid)
{
	unsigned int i;

	if (gid->global.subnet_prefix != phys->info.gid_prefix &&
	    !rdma_link_local_addr((struct in6_addr *)gid))
		return false;
	for (i = 0; i < HCASIM_GUIDS; i++)
		if (phys->guids[i] && phys->guids[i] == gid->global.interface_id)
			return true;
	return false;
}

/* Returns HCASIM_RECEIVED, or why the packet is not for this port. */
enum hcasim_counter hcasim_ib_receive(struct hcasim_port *port, struct sk_buff *skb,
				      struct hcasim_packet *pkt)
{
	if (!hcasim_ib_parse(skb, pkt) || hcasim_is_on_vl15(skb) != !pkt->dest_qp)
		return HCASIM_MALFORMED;
	if (pkt->dlid == HCASIM_PERMISSIVE_LID)
		return pkt->dest_qp ? HCASIM_BAD_LID : HCASIM_RECEIVED;
	if (hcasim_is_multicast_lid(pkt->dlid))
		return pkt->global && pkt->dgid.raw[0] == 0xff ? HCASIM_RECEIVED : HCASIM_BAD_GID;
	if (!hcasim_owns_lid(&port->phys, pkt->dlid) || !hcasim_ib_may_receive(&port->phys, skb))
		return HCASIM_BAD_LID;
	if (pkt->global && !hcasim_owns_gid(&port->phys, &pkt->dgid))
		return HCASIM_BAD_GID;
	return HCASIM_RECEIVED;
}
