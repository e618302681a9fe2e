// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm route: show the source, port and GID that a connection would use, and which policy chose
 * them.
 */
#include "failure.h"

static const char usage[] =
	"Usage: rdmacm route [ get ] ADDRESS[%NETDEV] [ from ADDRESS ] [ policy POLICY ]\n";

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

struct address put_address(struct request *request, struct words *words, uint16_t type)
{
	struct address address = take_address(words, type == RDMA_CM_A_DESTINATION);

	request_mark_source(request, NULL, words->next[-1]);
	request_put(request, type, address.bytes, address.size);
	if (address.scope)
		request_put_u32(request, RDMA_CM_A_IFINDEX, address.scope);
	return address;
}

int route_main(struct words *words)
{
	struct request *request;
	struct failure failure;

	if (take_if(words, "help"))
		return fputs(usage, stdout) < 0;
	take_if(words, "get");
	request = request_new(RDMA_CM_CMD_ROUTE_GET, 0);
	put_address(request, words, RDMA_CM_A_DESTINATION);
	while (has_word(words)) {
		if (take_if(words, "from"))
			put_address(request, words, RDMA_CM_A_SOURCE);
		else if (take_if(words, "policy"))
			request_put_u32(request, RDMA_CM_A_POLICY, take_policy(words));
		else
			take_end(words);
	}
	output_list(NULL);
	request_run(request, show_route, &failure);
	if (!*failure.reason)
		return EXIT_OK;
	output_finish();
	die(EXIT_REFUSED, NULL, "%s", escape(explain_failure(&failure), ""));
}
