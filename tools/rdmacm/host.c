// SPDX-License-Identifier: GPL-2.0
/* Turn a host's name into the address at which RDMA can reach it. */
#include <arpa/inet.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "route.h"

/* A mistyped address is no name. The resolver would take "192.0.2" for 192.0.0.2. */
bool is_host_name(const char *word)
{
	char *name = check_alloc(strndup(word, strcspn(word, "%")));
	struct in_addr number;
	bool is_name = name[strspn(name, "0123456789.")] && !strpbrk(name, ":/ ") &&
		       !inet_aton(name, &number);

	free(name);
	return is_name;
}

struct address address_of_socket(const struct sockaddr *socket_address)
{
	const struct sockaddr_in6 *v6 = (const void *)socket_address;
	const struct sockaddr_in *v4 = (const void *)socket_address;
	bool is_v4 = socket_address->sa_family == AF_INET;
	struct address address = { .size = is_v4 ? sizeof(v4->sin_addr) : sizeof(v6->sin6_addr) };

	memcpy(address.bytes, is_v4 ? (const void *)&v4->sin_addr : &v6->sin6_addr, address.size);
	return address;
}

static void note_usable(const struct reply *reply, void *usable)
{
	*(bool *)usable = !reply->attrs[RDMA_CM_A_REASON];
}

/* A name often has the address of a management network too, so prefer one behind an RDMA port. */
static void choose_address(const struct addrinfo *list, uint32_t scope, struct route_query *query)
{
	struct route_query trial = *query;
	const struct addrinfo *entry;
	bool usable = false;

	for (entry = list; entry && !usable; entry = entry->ai_next) {
		trial.destination = address_of_socket(entry->ai_addr);
		trial.destination.scope = scope;
		follow_vrf(&trial.destination);
		request_run(route_request(&trial), note_usable, &usable);
		if (usable || entry == list)
			query->destination = trial.destination;
	}
}

void look_up_host(const char *word, struct route_query *query)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *list;
	char *name = check_alloc(strdup(word)), *scope_name = strchr(name, '%');
	uint32_t scope = 0;
	int error;

	if (scope_name) {
		*scope_name++ = 0;
		scope = take_netdev(&(struct words) { &scope_name, &scope_name + 1, NULL });
	}
	if (query->source.size)
		hints.ai_family = query->source.size == sizeof(struct in_addr) ? AF_INET : AF_INET6;
	error = getaddrinfo(name, NULL, &hints, &list);
	if (error)
		die(error == EAI_AGAIN ? EXIT_REFUSED : EXIT_SYNTAX, NULL,
		    "the host \"%s\" has no %s: %s", escape(name, ""),
		    hints.ai_family ? "address of the source's family" : "address",
		    gai_strerror(error));
	choose_address(list, scope, query);
	freeaddrinfo(list);
	free(name);
}
