/* SPDX-License-Identifier: GPL-2.0 */
/* Helpers for socket addresses, which here are always AF_INET or AF_INET6. */
#ifndef IW_CM_ADDRESS_H
#define IW_CM_ADDRESS_H

#include <linux/in.h>
#include <net/ipv6.h>

/* The port is at the same offset in sockaddr_in and sockaddr_in6. */
static inline __be16 *iwcm_addr_port(const struct sockaddr_storage *address)
{
	return &((struct sockaddr_in *)address)->sin_port;
}

/* Compare the family, the IP address and the port. */
static inline bool iwcm_addr_equal(const struct sockaddr_storage *a,
				   const struct sockaddr_storage *b)
{
	if (a->ss_family != b->ss_family || *iwcm_addr_port(a) != *iwcm_addr_port(b))
		return false;
	if (a->ss_family == AF_INET)
		return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
		       ((const struct sockaddr_in *)b)->sin_addr.s_addr;
	return ipv6_addr_equal(&((const struct sockaddr_in6 *)a)->sin6_addr,
			       &((const struct sockaddr_in6 *)b)->sin6_addr);
}

#endif /* IW_CM_ADDRESS_H */
