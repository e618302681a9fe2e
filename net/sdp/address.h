/* SPDX-License-Identifier: GPL-2.0 */
/* An IP address with its port, and the functions of address.c. */
#ifndef SDP_ADDRESS_H
#define SDP_ADDRESS_H

#include <linux/in.h>
#include <linux/in6.h>

struct sdp_sock;

/* A v4-mapped IPv6 address is always stored as AF_INET. */
union sdp_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static inline u16 sdp_address_port(const union sdp_address *address)
{
	/* The port is at the same offset in both families. */
	return ntohs(address->v4.sin_port);
}

static inline void sdp_address_set_port(union sdp_address *address, u16 port)
{
	address->v4.sin_port = htons(port);
}

static inline int sdp_address_len(const union sdp_address *address)
{
	return address->any.sa_family == AF_INET6 ? sizeof(address->v6) : sizeof(address->v4);
}

int sdp_address_import(struct sdp_sock *ssk, const struct sockaddr *from, int len,
		       union sdp_address *to);
void sdp_address_copy(union sdp_address *to, const void *from);
bool sdp_address_is_any(const union sdp_address *address);
bool sdp_address_is_reachable(const union sdp_address *address);
bool sdp_address_equal(const union sdp_address *a, const union sdp_address *b);
void sdp_set_sock_name(struct sdp_sock *ssk, const union sdp_address *address);
void sdp_set_peer_name(struct sdp_sock *ssk, const union sdp_address *address);
bool sdp_is_dual_stack(struct sdp_sock *ssk);
int sdp_get_port(struct sdp_sock *ssk);

#endif /* SDP_ADDRESS_H */
