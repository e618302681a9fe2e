/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Simulated adapters (HCAs) and their ports.
 *
 * What a real adapter does in hardware, this driver does in work items on hcasim_wq, under
 * one mutex, hcasim_lock. Verbs that may sleep take that mutex too. Verbs that must not
 * sleep touch only a queue, under that queue's spinlock. Consumers' completion and event
 * handlers are called with the mutex held and bottom halves disabled, so like interrupt
 * handlers they can use only the verbs that do not sleep.
 *
 * The lock order is: an HCA's config_lock, the RTNL, hcasim_lock, a queue's spinlock.
 */
#ifndef HCASIM_H
#define HCASIM_H

#include <linux/mutex.h>
#include <linux/skbuff.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>
#include <rdma/ib_verbs.h>

#include "compat/driver.h"
#include "fabric.h"
#include "packet.h"
#include "quirks.h"
#include "send_fault.h"

#define HCASIM_HCA_PORTS	2
#define HCASIM_MAX_ROCE_GIDS	4096

extern struct mutex hcasim_lock;
extern struct workqueue_struct *hcasim_wq;

enum hcasim_port_type {
	HCASIM_IB,
	HCASIM_ROCE_V1,
	HCASIM_ROCE_V2,
	HCASIM_ROCE_BOTH,
};

/* A port's packet counters. All but the first two are reasons why a packet was discarded. */
enum hcasim_counter {
	HCASIM_SENT,
	HCASIM_RECEIVED,
	HCASIM_UNSENDABLE,
	HCASIM_MALFORMED,
	HCASIM_BAD_ICRC,
	HCASIM_BAD_LID,
	HCASIM_BAD_GID,
	HCASIM_BAD_QP,
	HCASIM_BAD_PKEY,
	HCASIM_BAD_QKEY,
	HCASIM_BAD_PSN,
	HCASIM_NO_RECEIVE,
	HCASIM_UNMAPPED_ID,
	HCASIM_COUNTERS
};

struct hcasim_qp;

/* A port of an HCA. hcasim_lock guards every field whose comment does not say otherwise. */
struct hcasim_port {
	struct hcasim_hca *hca;
	struct hcasim_phys_port phys;
	/* These three fields change only under config_lock, while the HCA is disabled. */
	enum hcasim_port_type type;
	unsigned int roce_gids;
	enum hcasim_defect defect;

	/* Has its own lock. Each packet begins with its LRH, GRH or IP header. */
	struct sk_buff_head rx_queue;
	struct work_struct work;
	struct hcasim_qp *mad_qps[2];
	struct list_head attachments;
	u64 counters[HCASIM_COUNTERS];

	/* On RoCE, the GID table: a struct hcasim_gid for each index in use. */
	struct xarray gids;
	/* Written under both RTNL and hcasim_lock; also read under RCU. */
	struct net_device __rcu *netdev;
	struct list_head bound_node;
	/* ib_core has been told of @netdev. The RTNL guards this. */
	bool attached;
};

/*
 * An adapter. It exists for as long as its configfs directory does. hcasim_lock guards
 * every field whose comment does not say otherwise.
 */
struct hcasim_hca {
	struct hcasim_node node;
	struct hcasim_port ports[HCASIM_HCA_PORTS];
	struct xarray qps;
	struct xarray mrs;
	u32 next_qpn;
	u32 next_mr;
	struct hcasim_quirks quirks;
	struct hcasim_id_map id_map;
	/* These two have their own locks. */
	struct hcasim_send_fault send_fault;
	struct hcasim_ah_fault ah_fault;

	/* Serialises enabling and disabling the HCA with changes to its settings. */
	struct mutex config_lock;
	/* Set, under config_lock, before anything can call the driver or reach a port. */
	struct ib_device *ibdev;
	/* ib_core has the device, and may be sent port events. */
	bool registered;
};

struct hcasim_device {
	struct ib_device ibdev;
	struct hcasim_hca *hca;
};

static inline struct hcasim_hca *to_hcasim_hca(struct ib_device *ibdev)
{
	return container_of(ibdev, struct hcasim_device, ibdev)->hca;
}

static inline struct hcasim_port *hcasim_port_of(struct ib_device *ibdev, u32 port_num)
{
	return &to_hcasim_hca(ibdev)->ports[port_num - 1];
}

static inline struct hcasim_port *hcasim_port_of_phys(struct hcasim_phys_port *phys)
{
	return container_of(phys, struct hcasim_port, phys);
}

static inline bool hcasim_is_roce(const struct hcasim_port *port)
{
	return port->type != HCASIM_IB;
}

static inline unsigned int hcasim_pkey_count(const struct hcasim_port *port)
{
	return hcasim_is_roce(port) ? 1 : HCASIM_PKEYS;
}

static inline struct hcasim_port *hcasim_ports_end(struct hcasim_hca *hca)
{
	return hca->ports + hca->node.port_count;
}

/* device.c */
void hcasim_hca_init(struct hcasim_hca *hca, const char *name);
int hcasim_hca_start(struct hcasim_hca *hca);
void hcasim_hca_stop(struct hcasim_hca *hca);

/* port.c */
void hcasim_port_init(struct hcasim_port *port);
void hcasim_port_event(struct hcasim_port *port, enum ib_event_type type);
enum ib_mtu hcasim_port_mtu(struct hcasim_port *port);
void hcasim_port_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u32 src_qp,
		      const struct hcasim_packet *pkt, struct sk_buff *skb);
void hcasim_port_rx_enqueue(struct hcasim_port *port, struct sk_buff *skb);
void hcasim_port_accept(struct hcasim_port *port, const struct hcasim_packet *pkt);
void hcasim_port_drain(struct hcasim_port *port);

/* ib_link.c */
bool hcasim_ib_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u32 src_qp,
		    struct sk_buff *skb);
enum hcasim_counter hcasim_ib_receive(struct hcasim_port *port, struct sk_buff *skb,
				      struct hcasim_packet *pkt);
int hcasim_ib_inject(struct hcasim_port *port, u16 slid, const union ib_gid *sgid, u16 pkey,
		     const struct ib_mad *mad);

#endif /* HCASIM_H */
