/* SPDX-License-Identifier: GPL-2.0 */
/* What ib_core exports but declares only in headers that are not installed. */
#ifndef CM_COMPAT_IB_CORE_H
#define CM_COMPAT_IB_CORE_H

#include <rdma/ib_verbs.h>
#include <rdma/restrack.h>

void rdma_restrack_new(struct rdma_restrack_entry *entry, enum rdma_restrack_type type);
void rdma_restrack_add(struct rdma_restrack_entry *entry);
void rdma_restrack_del(struct rdma_restrack_entry *entry);
void rdma_restrack_set_name(struct rdma_restrack_entry *entry, const char *name);
void rdma_restrack_parent_name(struct rdma_restrack_entry *entry,
			       const struct rdma_restrack_entry *parent);

/* Does destroying a QP wait for the references to its restrack entry before it calls the driver? */
#ifdef CM_HAVE_RESTRACK_BEGIN_DEL
#define CM_RESTRACK_PINS_QP true
#else
#define CM_RESTRACK_PINS_QP false
#endif

int ib_port_register_client_groups(struct ib_device *device, u32 port_num,
				   const struct attribute_group **groups);
void ib_port_unregister_client_groups(struct ib_device *device, u32 port_num,
				      const struct attribute_group **groups);

/* The answer to a query for a client's character device. */
struct ib_client_nl_info {
	struct sk_buff *nl_msg;
	struct device *cdev;
	u32 port;
	u64 abi;
};

#endif /* CM_COMPAT_IB_CORE_H */
