/* SPDX-License-Identifier: GPL-2.0 */
/* RoCE ports, which send and receive on an existing network interface. */
#ifndef HCASIM_ROCE_H
#define HCASIM_ROCE_H

#include "hcasim.h"

/* An entry of a port's GID table. It never changes, and is used under hcasim_lock or RCU. */
struct hcasim_gid {
	union ib_gid gid;
	enum rdma_network_type network;
	struct hcasim_port *port;
	/* The port's interface or an upper device of it. ib_core holds the reference. */
	struct net_device *netdev;
	struct hlist_node hash;
	struct rcu_head rcu;
};

/* roce_frame.c */
bool hcasim_roce_send(struct hcasim_port *port, const struct rdma_ah_attr *av, u16 udp_port,
		      struct sk_buff *skb);
bool hcasim_roce_destination(const struct sk_buff *skb, union ib_gid *dgid,
			     enum rdma_network_type *network);
void hcasim_roce_rx_enqueue(struct hcasim_port *port, const struct sk_buff *skb,
			    enum rdma_network_type network);
enum hcasim_counter hcasim_roce_receive(struct sk_buff *skb, struct hcasim_packet *pkt);

/* roce_gid.c */
extern const struct ib_device_ops hcasim_gid_ops;
struct hcasim_port *hcasim_gid_owner(const union ib_gid *gid, enum rdma_network_type network,
				     const struct net_device *netdev);

/* roce_netdev.c */
int hcasim_roce_init(void);
void hcasim_roce_exit(void);
int hcasim_roce_bind(struct hcasim_port *port, const char *name);
void hcasim_roce_unbind(struct hcasim_port *port);
int hcasim_roce_attach(struct hcasim_port *port);
void hcasim_roce_detach(struct hcasim_port *port);
void hcasim_roce_follow_link(struct hcasim_port *port);

#endif /* HCASIM_ROCE_H */
