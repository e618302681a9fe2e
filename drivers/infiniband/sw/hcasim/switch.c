// SPDX-License-Identifier: GPL-2.0
/*
 * A switch, with HCAs and other switches on its ports. It forwards packets without delay,
 * under hcasim_lock.
 */

#include <linux/bitfield.h>

#include "hcasim.h"

#define DEFAULT_PORTS		12
/* A packet that has crossed this many switches is in a loop of the forwarding tables. */
#define MAX_HOPS		16
#define NO_PORT			0xff
#define LIFE_TIME		GENMASK(7, 3)
#define PORT_STATE_CHANGE	BIT(2)
/* The attribute modifier of the multicast forwarding table. */
#define MASK_POSITION		GENMASK(31, 28)
#define MASK_BLOCK		GENMASK(27, 0)

struct switch_info {
	__be16 unicast_capacity;
	__be16 random_capacity;
	__be16 multicast_capacity;
	__be16 top_lid;
	u8 default_ports[3];
	u8 life_time_and_change;
};

/* What a packet carries in skb->cb while it waits for a switch. */
struct hcasim_arrival {
	struct hcasim_phys_port *in;
	unsigned int hops;
};

static LIST_HEAD(switches);

/*
 * The packets that a switch has received and not yet routed. A queue keeps the stack flat
 * however long the path is. It is empty whenever hcasim_lock is free.
 */
static struct sk_buff_head arrivals = {
	.next = (struct sk_buff *)&arrivals,
	.prev = (struct sk_buff *)&arrivals,
};

static struct hcasim_arrival *hcasim_arrival(struct sk_buff *skb)
{
	return (struct hcasim_arrival *)skb->cb;
}

void hcasim_switch_add(struct hcasim_switch *sw, const char *name)
{
	unsigned int num;

	hcasim_node_init(&sw->node, RDMA_NODE_IB_SWITCH, name);
	sw->node.port_count = DEFAULT_PORTS;
	sw->node.powered = true;
	for (num = 0; num <= HCASIM_SWITCH_PORTS; num++) {
		sw->node.phys_ports[num] = &sw->phys_ports[num];
		sw->phys_ports[num].node = &sw->node;
		sw->phys_ports[num].num = num;
		hcasim_phys_port_reset(&sw->phys_ports[num]);
	}
	sw->phys_ports[0].state = IB_PORT_ACTIVE;
	memset(sw->unicast, NO_PORT, sizeof(sw->unicast));
	list_add(&sw->list, &switches);
}

void hcasim_switch_remove(struct hcasim_switch *sw)
{
	unsigned int num;

	/* A switch that loses power sends no traps. */
	sw->phys_ports[0].info.sm_lid = 0;
	for (num = 1; num <= HCASIM_SWITCH_PORTS; num++)
		hcasim_cable_pull(&sw->phys_ports[num]);
	list_del(&sw->list);
}

/* The SM reads the number of ports only once, so it is fixed while a cable is plugged in. */
int hcasim_switch_set_port_count(struct hcasim_switch *sw, unsigned int count)
{
	unsigned int num;

	for (num = 1; num <= sw->node.port_count; num++)
		if (sw->phys_ports[num].peer)
			return -EBUSY;
	WRITE_ONCE(sw->node.port_count, count);
	return 0;
}

struct hcasim_switch *hcasim_switch_find(const char *name)
{
	struct hcasim_switch *sw;

	list_for_each_entry(sw, &switches, list)
		if (!strcmp(sw->node.name, name))
			return sw;
	return NULL;
}

static void hcasim_switch_count(struct hcasim_traffic *traffic, const struct sk_buff *skb)
{
	traffic->packets++;
	traffic->bytes += skb->len;
}

static void hcasim_switch_enqueue(struct hcasim_phys_port *in, struct sk_buff *skb,
				  unsigned int hops)
{
	hcasim_switch_count(&to_hcasim_switch(in->node)->in[in->num], skb);
	*hcasim_arrival(skb) = (struct hcasim_arrival) { in, hops };
	__skb_queue_tail(&arrivals, skb);
}

static void hcasim_switch_transmit(struct hcasim_switch *sw, unsigned int num, struct sk_buff *skb)
{
	unsigned int hops = hcasim_arrival(skb)->hops + 1;
	struct hcasim_phys_port *peer;
	struct sk_buff *copy;

	if (!num || num > sw->node.port_count || !hcasim_ib_may_pass(&sw->phys_ports[num], skb))
		return;
	copy = skb_clone(skb, GFP_NOIO);
	if (!copy)
		return;
	hcasim_switch_count(&sw->out[num], skb);
	peer = sw->phys_ports[num].peer;
	if (!hcasim_is_switch(peer->node))
		hcasim_port_rx_enqueue(hcasim_port_of_phys(peer), copy);
	else if (hops < MAX_HOPS && hcasim_ib_may_receive(peer, copy))
		hcasim_switch_enqueue(peer, copy, hops);
	else
		kfree_skb(copy);
}

/* Paths that are partly routed by LID are not simulated. */
static void hcasim_switch_route_directed(struct hcasim_switch *sw, struct hcasim_phys_port *in,
					 struct sk_buff *skb, struct ib_smp *smp)
{
	if (smp->dr_slid != IB_LID_PERMISSIVE || smp->dr_dlid != IB_LID_PERMISSIVE ||
	    smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || !smp->hop_ptr || smp->hop_ptr > smp->hop_cnt)
		return;

	if (ib_get_smp_direction(smp)) {
		/* In the switch's own response, hop_ptr already points at the return port. */
		if (!in->num || --smp->hop_ptr)
			hcasim_switch_transmit(sw, smp->return_path[smp->hop_ptr], skb);
		return;
	}
	smp->return_path[smp->hop_ptr] = in->num;
	if (smp->hop_ptr < smp->hop_cnt)
		hcasim_switch_transmit(sw, smp->initial_path[++smp->hop_ptr], skb);
	else if (hcasim_sma(in, smp) & IB_MAD_RESULT_REPLY)
		hcasim_ib_send_smp(&sw->phys_ports[0], HCASIM_PERMISSIVE_LID, smp);
}

static void hcasim_switch_route_multicast(struct hcasim_switch *sw, struct hcasim_phys_port *in,
					  struct sk_buff *skb, unsigned int index)
{
	unsigned int num;

	if (index >= HCASIM_MULTICAST_LIDS)
		return;
	for (num = 1; num <= sw->node.port_count; num++) {
		u16 mask = be16_to_cpu(sw->multicast[num / HCASIM_MASK_PORTS][index]);

		if (num != in->num && mask & BIT(num % HCASIM_MASK_PORTS))
			hcasim_switch_transmit(sw, num, skb);
	}
}

static void hcasim_switch_route(struct hcasim_switch *sw, struct hcasim_phys_port *in,
				struct sk_buff *skb)
{
	struct hcasim_packet pkt = {};
	struct ib_smp *smp = NULL;

	if (!hcasim_ib_parse(skb, &pkt))
		return;
	if (hcasim_is_mad(&pkt) && !pkt.dest_qp)
		smp = (struct ib_smp *)pkt.payload;

	if (pkt.dlid == HCASIM_PERMISSIVE_LID) {
		if (smp && smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
			hcasim_switch_route_directed(sw, in, skb, smp);
	} else if (hcasim_is_multicast_lid(pkt.dlid)) {
		hcasim_switch_route_multicast(sw, in, skb, pkt.dlid - HCASIM_MULTICAST_LID);
	} else if (hcasim_owns_lid(&sw->phys_ports[0], pkt.dlid)) {
		if (smp && smp->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED &&
		    hcasim_sma(in, smp) & IB_MAD_RESULT_REPLY)
			hcasim_ib_send_smp(&sw->phys_ports[0], pkt.slid, smp);
	} else if (pkt.dlid <= sw->top_lid) {
		hcasim_switch_transmit(sw, sw->unicast[pkt.dlid], skb);
	}
}

/* Consumes @skb. @in is port 0 for a packet that the switch itself sends. */
void hcasim_switch_receive(struct hcasim_phys_port *in, struct sk_buff *skb)
{
	bool nested = !skb_queue_empty(&arrivals);

	hcasim_switch_enqueue(in, skb, 0);
	/* A switch is answering an SMP. The call that is routing that SMP takes this one too. */
	if (nested)
		return;
	while ((skb = skb_peek(&arrivals))) {
		in = hcasim_arrival(skb)->in;
		hcasim_switch_route(to_hcasim_switch(in->node), in, skb);
		__skb_unlink(skb, &arrivals);
		consume_skb(skb);
	}
}

static u16 hcasim_switch_info_attribute(struct hcasim_switch *sw, struct ib_smp *smp)
{
	struct switch_info info;

	if (smp->method == IB_MGMT_METHOD_SET) {
		memcpy(&info, smp->data, sizeof(info));
		if (be16_to_cpu(info.top_lid) >= HCASIM_MULTICAST_LID)
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		sw->top_lid = be16_to_cpu(info.top_lid);
		sw->life_time = info.life_time_and_change & LIFE_TIME;
		if (info.life_time_and_change & PORT_STATE_CHANGE)
			sw->port_changed = false;
	}
	info = (struct switch_info) {
		.unicast_capacity = cpu_to_be16(HCASIM_MULTICAST_LID),
		.multicast_capacity = cpu_to_be16(HCASIM_MULTICAST_LIDS),
		.top_lid = cpu_to_be16(sw->top_lid),
		.life_time_and_change = sw->life_time | (sw->port_changed ? PORT_STATE_CHANGE : 0),
	};
	memset(smp->data, 0, sizeof(smp->data));
	memcpy(smp->data, &info, sizeof(info));
	return 0;
}

static u16 hcasim_switch_table_block(struct ib_smp *smp, u32 block, void *table, size_t size)
{
	if (block >= size / sizeof(smp->data))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	table += block * sizeof(smp->data);
	if (smp->method == IB_MGMT_METHOD_SET)
		memcpy(table, smp->data, sizeof(smp->data));
	else
		memcpy(smp->data, table, sizeof(smp->data));
	return 0;
}

static u16 hcasim_switch_multicast_table(struct hcasim_switch *sw, struct ib_smp *smp)
{
	u32 modifier = be32_to_cpu(smp->attr_mod);
	u32 position = FIELD_GET(MASK_POSITION, modifier);

	if (position > sw->node.port_count / HCASIM_MASK_PORTS)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	return hcasim_switch_table_block(smp, FIELD_GET(MASK_BLOCK, modifier),
					 sw->multicast[position], sizeof(sw->multicast[position]));
}

/* Get or set an attribute that only switches have. Returns the MAD's status. */
u16 hcasim_switch_attribute(struct hcasim_switch *sw, struct ib_smp *smp)
{
	switch (smp->attr_id) {
	case IB_SMP_ATTR_SWITCH_INFO:
		return hcasim_switch_info_attribute(sw, smp);
	case IB_SMP_ATTR_LINEAR_FORWARD_TABLE:
		return hcasim_switch_table_block(smp, be32_to_cpu(smp->attr_mod), sw->unicast,
						 sizeof(sw->unicast));
	case IB_SMP_ATTR_MCAST_FORWARD_TABLE:
		return hcasim_switch_multicast_table(sw, smp);
	}
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

static bool hcasim_switch_is_alone(const struct hcasim_switch *sw)
{
	unsigned int num;

	for (num = 1; num <= sw->node.port_count; num++)
		if (hcasim_leads_to_switch(&sw->phys_ports[num]))
			return false;
	return true;
}

/* Gives an HCA's port another base LID without the SM knowing, and updates the forwarding table. */
int hcasim_switch_move_lid(struct hcasim_phys_port *phys, u16 lid)
{
	unsigned int count = BIT(hcasim_lmc(phys));
	struct hcasim_switch *sw;

	if (phys->state != IB_PORT_ACTIVE)
		return -ENETDOWN;
	if (hcasim_path_bits(phys, lid))
		return -EINVAL;
	sw = to_hcasim_switch(phys->peer->node);
	/* The other switches would go on routing the old LID. */
	if (!hcasim_switch_is_alone(sw))
		return -EOPNOTSUPP;
	if (lid <= sw->top_lid && memchr_inv(&sw->unicast[lid], NO_PORT, count))
		return -EADDRINUSE;
	/* The entries above top_lid may hold anything, so clear those that now come into use. */
	if (lid > sw->top_lid)
		memset(&sw->unicast[sw->top_lid + 1], NO_PORT, lid - sw->top_lid - 1);
	memset(&sw->unicast[round_down(hcasim_lid(phys), count)], NO_PORT, count);
	memset(&sw->unicast[lid], phys->peer->num, count);
	sw->top_lid = max_t(u16, sw->top_lid, lid + count - 1);
	phys->info.lid = cpu_to_be16(lid);
	return 0;
}
