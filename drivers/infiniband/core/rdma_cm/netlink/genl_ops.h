/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Make the generated table of commands an array of struct genl_ops, which every supported kernel
 * has. genl.c and genl.h include this file because the YAML names it.
 *
 * The generator writes a struct genl_split_ops for each command, and not every supported kernel
 * has that type. Its other style, per-op, cannot describe a command that has only a dump or that
 * takes no attributes. The two structs have the same members for all that the table sets.
 *
 * So a command in the YAML can have a "do" or a "dump" but not both, and no "pre" or "post" hook.
 */
#ifndef RDMA_CM_NETLINK_GENL_OPS_H
#define RDMA_CM_NETLINK_GENL_OPS_H

#include <net/genetlink.h>

#define genl_split_ops genl_ops

#endif /* RDMA_CM_NETLINK_GENL_OPS_H */
