/* SPDX-License-Identifier: GPL-2.0 */
/* The table of bound ports. */
#ifndef RDMA_CM_PORT_H
#define RDMA_CM_PORT_H

#include "id.h"

int rcm_ports_init(void);
void rcm_ports_exit(void);

/* These need the id's call_lock, or an id that is being destroyed. */
int rcm_port_claim(struct rcm_id *id, union rcm_address *src, const union rcm_address *dst);
int rcm_port_make_exclusive(struct rcm_id *id);
void rcm_port_set_addresses(struct rcm_id *id, const union rcm_address *src,
			    const union rcm_address *dst);
void rcm_port_release(struct rcm_id *id);

/* What a request says about the listener that it is for. Lives on the stack. */
struct rcm_listen_key {
	struct net *net;
	u64 service_id;
	const union rcm_address *address;
	struct ib_device *ibdev;
	u32 port_num;
	const struct sa_path_rec *other;	/* its path, if it is for a device that we proxy */
	const struct ib_gid_attr *arrival;	/* on RoCE, the GID entry it was sent to */
};

/* Returns the listener with a reference, or NULL. */
struct rcm_id *rcm_port_find_listener(const struct rcm_listen_key *key);
/* The same for the id that connects from @port to the listener's port on a loopback address. */
struct rcm_id *rcm_port_find_loopback_client(struct rcm_id *listener, u16 port);

#endif /* RDMA_CM_PORT_H */
