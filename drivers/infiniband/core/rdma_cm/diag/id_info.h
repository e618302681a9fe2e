/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMA_CM_PORTRAIT_H
#define RDMA_CM_PORTRAIT_H

#include "../namespace.h"

/*
 * What an administrator is shown of an id, or of a request that never got one.
 * It is a copy, so it needs no lock and outlives both. Zero means "not known".
 */
struct rcm_id_info {
	union rcm_address local;
	union rcm_address peer;
	char owner[32];
	char device[IB_DEVICE_NAME_MAX];
	ktime_t since;
	u32 serial;
	pid_t pid;		/* of a program, in the initial pid namespace */
	kuid_t uid;		/* of that, or of an SDP socket; else root */
	int ifindex;
	u32 port_num;		/* 0 with a @device: any of its ports */
	u32 qp_num;
	u32 backlog;
	u32 waiting;
	u16 port_space;
	u8 state;		/* an enum rcm_state, if there is a @serial */
	u8 transport;
	u8 roce_version;
	u8 repeats;
	bool acknowledged;
	bool passive;
	bool datagram;
	bool has_waiting;
};

enum rdma_cm_transport rcm_transport_of(const struct ib_device *ibdev, u32 port_num);
void rcm_get_id_info(struct rcm_id *id, struct rcm_id_info *id_info);
void rcm_id_info_set_port(struct rcm_id_info *id_info, struct ib_device *ibdev, u32 port_num,
			  const struct ib_gid_attr *gid);

#endif /* RDMA_CM_PORTRAIT_H */
