/* SPDX-License-Identifier: GPL-2.0 */
/* Bundle QPs: the UD QPs of our own on which a busy port sends and receives bundles. */
#ifndef IB_CM_BUNDLE_QP_H
#define IB_CM_BUNDLE_QP_H

#include <rdma/ib_verbs.h>

#include "bundle.h"

#define IBCM_MAX_BUNDLE_QPS	8
/* A UD QP is in one partition. Messages for the others go to QP 1. */
#define IBCM_BUNDLE_PKEY_INDEX	0
/* A channel that is in use sends a probe this often. Its receiver counts senders by them. */
#define IBCM_PROBE_INTERVAL	(HZ / 4)

struct ibcm_bundle_qp;
struct ibcm_port;

/* A bundle that is being filled or sent. It has a single owner, who may put it on a list. */
struct ibcm_tx_bundle {
	struct list_head node;
	u16 length;
	u8 bytes[IBCM_BUNDLE_SIZE] __aligned(sizeof(u32));
};

/**
 * struct ibcm_bundle_qps - the bundle QPs of a port
 * @lock: is held to open or close a QP
 * @open: NULL where there is none. Read under RCU, and written under @lock.
 * @wanted: a bit for each QP that @work should open; atomic
 * @retry_at: after a failure no QP is opened until then, in jiffies; written under @lock
 * @work: opens QPs, and closes those that are idle or have failed
 */
struct ibcm_bundle_qps {
	struct mutex lock;	/* see above */
	struct ibcm_bundle_qp __rcu *open[IBCM_MAX_BUNDLE_QPS];
	unsigned long wanted;
	unsigned long retry_at;
	struct delayed_work work;
};

void ibcm_bundle_qps_init(struct ibcm_port *port);
void ibcm_bundle_qps_exit(struct ibcm_port *port);

struct ibcm_tx_bundle *ibcm_tx_bundle_alloc(void);

/* These work in any context. @channel, a channel's number, selects one of the port's QPs. */
int ibcm_bundle_qp_request(struct ibcm_port *port, u32 channel);
int ibcm_bundle_qp_post(struct ibcm_port *port, u32 channel, struct ibcm_tx_bundle *bundle,
			u16 size, struct rdma_ah_attr *attr, u32 qpn);

#endif /* IB_CM_BUNDLE_QP_H */
