// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm route: show the source, port and GID that a connection would use, and which policy chose
 * them.
 */
#include <unistd.h>

#include "failure.h"
#include "route.h"

static const char usage[] =
	"Usage: rdmacm route [ get ] ADDRESS[%NETDEV|%VRF] [ from ADDRESS ] [ policy POLICY ]\n";

static void show_decision(const struct reply *reply)
{
	static const char * const deciders[] = {
		[RDMA_CM_DECIDER_PORT] = "port",
		[RDMA_CM_DECIDER_RULE] = "rule",
		[RDMA_CM_DECIDER_ID] = "id",
	};

	output_string("policy", "policy", policy_of(reply));
	output_string("decided_by", "by",
		      name_of(deciders, ARRAY_SIZE(deciders), reply_u32(reply, RDMA_CM_A_DECIDER)));
	if (reply->attrs[RDMA_CM_A_PREFIX])
		output_string("rule", NULL, reply_prefix(reply));
}

/* On failure the line gets only the reason's name; route_main() explains it on stderr. */
static void show_route(const struct reply *reply, void *context)
{
	struct failure *failure = context;

	output_record();
	output_string("destination", NULL, reply_address(reply, RDMA_CM_A_DESTINATION));
	if (reply->attrs[RDMA_CM_A_SOURCE])
		show_route_source(reply);
	if (reply->attrs[RDMA_CM_A_DEVICE])
		show_link(reply);
	if (reply->attrs[RDMA_CM_A_GID])
		show_gid_entry(reply);
	if (reply->attrs[RDMA_CM_A_POLICY])
		show_decision(reply);
	if (reply->attrs[RDMA_CM_A_VIA])
		output_string("proxy", "proxy", reply_address(reply, RDMA_CM_A_VIA));
	read_failure(reply, failure);
	if (*failure->reason)
		output_string("reason", "fails", failure->reason);
}

bool is_link_local(const struct address *address)
{
	return address->size == sizeof(struct in6_addr) && address->bytes[0] == 0xfe &&
	       (address->bytes[1] & 0xc0) == 0x80;
}

/* "ip vrf exec" binds each new socket to the VRF, by an index that other namespaces lack. */
void follow_vrf(struct address *destination)
{
	socklen_t size = sizeof(destination->scope);
	int fd;

	if (destination->scope || is_link_local(destination) || namespace_was_switched)
		return;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return;
	getsockopt(fd, SOL_SOCKET, SO_BINDTOIFINDEX, &destination->scope, &size);
	close(fd);
}

void take_route_destination(struct words *words, struct route_query *query)
{
	query->destination = take_address(words, true);
	follow_vrf(&query->destination);
}

void take_route_source(struct words *words, struct route_query *query)
{
	query->source = take_address(words, false);
	query->source_word = words->next[-1];
}

struct request *route_request(const struct route_query *query)
{
	struct request *request = request_new(RDMA_CM_CMD_ROUTE_GET, 0);
	const struct address *destination = &query->destination;

	request_put(request, RDMA_CM_A_DESTINATION, destination->bytes, destination->size);
	if (destination->scope)
		request_put_u32(request, RDMA_CM_A_IFINDEX, destination->scope);
	if (query->policy)
		request_put_u32(request, RDMA_CM_A_POLICY, query->policy);
	if (query->source_word)
		request_mark_source(request, NULL, query->source_word);
	if (query->source.size)
		request_put(request, RDMA_CM_A_SOURCE, query->source.bytes, query->source.size);
	return request;
}

int route_main(struct words *words)
{
	struct route_query query = {};
	struct failure failure;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	take_if(words, "get");
	take_route_destination(words, &query);
	while (has_word(words)) {
		if (take_if(words, "from"))
			take_route_source(words, &query);
		else if (take_if(words, "policy"))
			query.policy = take_policy(words);
		else
			take_end(words);
	}
	output_list(NULL);
	request_run(route_request(&query), show_route, &failure);
	if (!*failure.reason)
		return EXIT_OK;
	output_finish();
	die(EXIT_REFUSED, NULL, "%s", escape(explain_failure(&failure), ""));
}
