/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subnet as the subnet manager (SM) sees it: nodes, their ports, and the cables between
 * them. hcasim_lock guards all of it.
 */
#ifndef HCASIM_FABRIC_H
#define HCASIM_FABRIC_H

#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>

#include "packet.h"

/* The counters of this many ports still fit into the one page of their configfs file. */
#define HCASIM_SWITCH_PORTS	40
/* A port's P_Key table and GUID table are each the size of one SMP's data. */
#define HCASIM_PKEYS		32
#define HCASIM_GUIDS		8

#define HCASIM_PERMISSIVE_LID	0xffff
#define HCASIM_MULTICAST_LID	0xc000
#define HCASIM_MULTICAST_LIDS	1024
/* The multicast forwarding table has one mask for each group of this many ports. */
#define HCASIM_MASK_PORTS	16

/* A physical port of an HCA or of a switch. @peer is the port at the other end of its cable. */
struct hcasim_phys_port {
	struct hcasim_node *node;
	u8 num;
	struct hcasim_phys_port *peer;
	/* Also read without the lock, for RoCE frames. */
	enum ib_port_state state;
	bool disabled;
	/* The largest MTU that it supports, if that is not 4,096. */
	enum ib_mtu mtu_cap;
	/* The PortInfo as the SM last set it, except for the logical and physical port states. */
	struct ib_port_info info;
	__be16 pkeys[HCASIM_PKEYS];
	__be64 guids[HCASIM_GUIDS];
	u8 sl_to_vl[8];
};

struct hcasim_node {
	char name[IB_DEVICE_NAME_MAX];
	char description[IB_DEVICE_NODE_DESC_MAX];
	/* RDMA_NODE_IB_CA or RDMA_NODE_IB_SWITCH. */
	u8 type;
	__be64 guid;
	bool powered;
	u8 port_count;
	/* Indexed by port number. Only a switch has a port 0. */
	struct hcasim_phys_port *phys_ports[HCASIM_SWITCH_PORTS + 1];
};

struct hcasim_traffic {
	u64 packets;
	u64 bytes;
};

struct hcasim_switch {
	struct hcasim_node node;
	struct list_head list;
	struct hcasim_phys_port phys_ports[HCASIM_SWITCH_PORTS + 1];
	struct hcasim_traffic in[HCASIM_SWITCH_PORTS + 1];
	struct hcasim_traffic out[HCASIM_SWITCH_PORTS + 1];
	u8 life_time;
	bool port_changed;
	u16 top_lid;
	u8 unicast[HCASIM_MULTICAST_LID];
	__be16 multicast[HCASIM_SWITCH_PORTS / HCASIM_MASK_PORTS + 1][HCASIM_MULTICAST_LIDS];
};

static inline bool hcasim_is_switch(const struct hcasim_node *node)
{
	return node->type == RDMA_NODE_IB_SWITCH;
}

static inline struct hcasim_switch *to_hcasim_switch(struct hcasim_node *node)
{
	return container_of(node, struct hcasim_switch, node);
}

static inline bool hcasim_leads_to_switch(const struct hcasim_phys_port *phys)
{
	return phys->peer && hcasim_is_switch(phys->peer->node);
}

static inline u16 hcasim_lid(const struct hcasim_phys_port *phys)
{
	return be16_to_cpu(phys->info.lid);
}

static inline u8 hcasim_lmc(const struct hcasim_phys_port *phys)
{
	return phys->info.mkeyprot_resv_lmc & 7;
}

static inline u8 hcasim_path_bits(const struct hcasim_phys_port *phys, u16 lid)
{
	return lid & (BIT(hcasim_lmc(phys)) - 1);
}

static inline bool hcasim_owns_lid(const struct hcasim_phys_port *phys, u16 lid)
{
	return lid && lid >> hcasim_lmc(phys) == hcasim_lid(phys) >> hcasim_lmc(phys);
}

static inline bool hcasim_is_multicast_lid(u16 lid)
{
	return lid >= HCASIM_MULTICAST_LID && lid != HCASIM_PERMISSIVE_LID;
}

static inline enum ib_mtu hcasim_mtu_cap(const struct hcasim_phys_port *phys)
{
	return phys->mtu_cap ?: IB_MTU_4096;
}

/* cable.c */
void hcasim_node_init(struct hcasim_node *node, u8 type, const char *name);
void hcasim_phys_port_reset(struct hcasim_phys_port *phys);
void hcasim_phys_port_set_state(struct hcasim_phys_port *phys, enum ib_port_state state);
u8 hcasim_port_phys_state(const struct hcasim_phys_port *phys);
void hcasim_link_down(struct hcasim_phys_port *phys);
void hcasim_link_train(struct hcasim_phys_port *phys);
int hcasim_cable_plug(struct hcasim_phys_port *phys, const char *switch_name,
		      unsigned int port_num);
void hcasim_cable_pull(struct hcasim_phys_port *phys);

/* ib_link.c */
bool hcasim_ib_parse(struct sk_buff *skb, struct hcasim_packet *pkt);
void hcasim_ib_send_smp(struct hcasim_phys_port *from, u16 dlid, const struct ib_smp *smp);
bool hcasim_ib_may_pass(const struct hcasim_phys_port *phys, const struct sk_buff *skb);
bool hcasim_ib_may_receive(const struct hcasim_phys_port *phys, const struct sk_buff *skb);

/* sma.c */
int hcasim_sma(struct hcasim_phys_port *at, struct ib_smp *smp);
void hcasim_trap_link(struct hcasim_switch *sw);
void hcasim_trap_capabilities(struct hcasim_phys_port *phys);

/* switch.c */
void hcasim_switch_add(struct hcasim_switch *sw, const char *name);
void hcasim_switch_remove(struct hcasim_switch *sw);
int hcasim_switch_set_port_count(struct hcasim_switch *sw, unsigned int count);
struct hcasim_switch *hcasim_switch_find(const char *name);
void hcasim_switch_receive(struct hcasim_phys_port *in, struct sk_buff *skb);
u16 hcasim_switch_attribute(struct hcasim_switch *sw, struct ib_smp *smp);
int hcasim_switch_move_lid(struct hcasim_phys_port *phys, u16 lid);

#endif /* HCASIM_FABRIC_H */
