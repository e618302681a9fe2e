/* SPDX-License-Identifier: GPL-2.0 */
/* What ib_cm exports for rdma_cm alone. The kernel-doc is at each definition. */
#ifndef CM_COMMON_IB_CM_EXPORTS_H
#define CM_COMMON_IB_CM_EXPORTS_H

#include <linux/uidgid.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cm.h>

/* IP route and neighbour lookups that never wait. */
int rdma_resolve_ip_now(struct sockaddr *src, const struct sockaddr *dst,
			struct rdma_dev_addr *addr);
int rdma_route_ip(struct sockaddr *src, const struct sockaddr *dst, struct rdma_dev_addr *addr);

void ib_cm_set_prompt_handler(struct ib_cm_id *cm_id, ib_cm_handler handler);
void ib_cm_set_user(struct ib_cm_id *cm_id, kuid_t uid);
void ib_cm_prepare_send(struct ib_cm_id *cm_id);

/* For connections to a loopback address. */
u64 ib_cm_own_sender_tag(struct ib_cm_id *cm_id);
bool ib_cm_is_from_own_host(struct ib_cm_id *cm_id);

/* Negotiating the path of a RoCE connection. */
bool ib_cm_lower_mtu(struct ib_cm_id *cm_id, enum ib_mtu mtu);
void ib_cm_set_default_class(struct ib_cm_id *cm_id, u8 traffic_class, u8 sl);
bool ib_cm_get_terms(const struct ib_cm_rep_event_param *rep, u8 *mtu, u8 *traffic_class);

/* For the connect timeout. */
void ib_cm_retransmit_now(struct ib_cm_id *cm_id);
bool ib_cm_abort_connect(struct ib_cm_id *cm_id);

/* The two events of keepalive. They are numbered far from the kernel's, and have no parameters. */
#define IB_CM_PEER_SILENT	((enum ib_cm_event_type)0x80)
#define IB_CM_PEER_FORGOT	((enum ib_cm_event_type)0x81)

int ib_cm_set_keepalive(struct ib_cm_id *cm_id, u32 period_ms);

#endif /* CM_COMMON_IB_CM_EXPORTS_H */
