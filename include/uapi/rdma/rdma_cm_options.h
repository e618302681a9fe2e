/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Options for librdmacm's rdma_set_option(), beyond those of <rdma/rdma_cma.h>. */
#ifndef _UAPI_RDMA_CM_OPTIONS_H
#define _UAPI_RDMA_CM_OPTIONS_H

/* The level; far from the kernel's own. Modules that lack it give ENOSYS. */
#define RDMA_OPTION_CM 0x434d

enum {
	/* int, an enum rdma_roce_policy; before rdma_resolve_addr() */
	RDMA_OPTION_CM_ROCE_POLICY,
};

/**
 * enum rdma_roce_policy - how a connection's RoCE version is chosen
 * @RDMA_ROCE_POLICY_NONE: only for an id: the rules and the port decide
 * @RDMA_ROCE_POLICY_DEFAULT: the port's default_roce_mode
 * @RDMA_ROCE_POLICY_BY_ROUTE: v1 on the local subnet, v2 through a gateway
 * @RDMA_ROCE_POLICY_V1: always v1
 * @RDMA_ROCE_POLICY_V2: always v2
 */
enum rdma_roce_policy {
	RDMA_ROCE_POLICY_NONE,
	RDMA_ROCE_POLICY_DEFAULT,
	RDMA_ROCE_POLICY_BY_ROUTE,
	RDMA_ROCE_POLICY_V1,
	RDMA_ROCE_POLICY_V2,
};

#endif /* _UAPI_RDMA_CM_OPTIONS_H */
