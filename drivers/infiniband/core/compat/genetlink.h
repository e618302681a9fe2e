/* SPDX-License-Identifier: GPL-2.0 */
/* Before Linux 6.8, a multicast group took the same permission flags as a command. */
#ifndef CM_COMPAT_GENETLINK_H
#define CM_COMPAT_GENETLINK_H

#include <net/genetlink.h>

#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

#endif /* CM_COMPAT_GENETLINK_H */
