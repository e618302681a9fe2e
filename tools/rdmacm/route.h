/* SPDX-License-Identifier: GPL-2.0 */
/* Asking the kernel which route, port and GID entry a connection would use. */
#ifndef RDMACM_ROUTE_H
#define RDMACM_ROUTE_H

#include "rdmacm.h"

/* The scope of @destination is an interface or a VRF. A field that is zero is left out. */
struct route_query {
	struct address destination;
	struct address source;
	const char *source_word;	/* for the kernel's complaint about it */
	enum rdma_roce_policy policy;
};

/* route.c */
bool is_link_local(const struct address *address);
/* Unless @destination has a scope, give it the VRF that "ip vrf exec" has put us in. */
void follow_vrf(struct address *destination);
void take_route_destination(struct words *words, struct route_query *query);
void take_route_source(struct words *words, struct route_query *query);
struct request *route_request(const struct route_query *query);

/* host.c */
bool is_host_name(const char *word);
/* Set the destination of @query from NAME[%SCOPE]. Ends the program if there is no such host. */
void look_up_host(const char *word, struct route_query *query);
struct address address_of_socket(const struct sockaddr *socket_address);

#endif
