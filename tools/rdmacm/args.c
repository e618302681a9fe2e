// SPDX-License-Identifier: GPL-2.0
/* Parse the arguments that name ports, interfaces and policies, and numbers within a range. */
#include <net/if.h>
#include <stdlib.h>
#include <string.h>

#include "rdmacm.h"

const char * const policy_names[] = {
	[RDMA_ROCE_POLICY_DEFAULT] = "default",
	[RDMA_ROCE_POLICY_BY_ROUTE] = "by-route",
	[RDMA_ROCE_POLICY_V1] = "v1",
	[RDMA_ROCE_POLICY_V2] = "v2",
};

struct link take_link(struct words *words, bool needs_port)
{
	const char *word = take_word(words, "DEVICE/PORT");
	const char *slash = strchrnul(word, '/');
	struct link link = {};

	if (slash == word || slash - word >= DEVICE_NAME_SIZE || (needs_port && !*slash) ||
	    (*slash && (!parse_number(slash + 1, UINT32_MAX, &link.port) || !link.port)))
		die(EXIT_SYNTAX, words->where, "\"%s\" is not a port such as mlx5_0/1", word);
	memcpy(link.device, word, slash - word);
	return link;
}

uint32_t take_netdev(struct words *words)
{
	const char *name = take_word(words, "an interface");
	uint32_t ifindex = if_nametoindex(name);

	if (!ifindex)
		die(EXIT_SYNTAX, NULL, "there is no interface \"%s\"", name);
	return ifindex;
}

enum rdma_roce_policy take_policy(struct words *words)
{
	enum rdma_roce_policy policy;

	for (policy = RDMA_ROCE_POLICY_DEFAULT; policy <= RDMA_ROCE_POLICY_V2; policy++)
		if (take_if(words, policy_names[policy]))
			return policy;
	die(EXIT_SYNTAX, words->where, "\"%s\" is not a policy: default, by-route, v1 or v2",
	    take_word(words, "a policy"));
}

unsigned int take_number(struct words *words, const char *what, unsigned int min, unsigned int max)
{
	const char *word = take_word(words, what);
	unsigned int number;

	if (!parse_number(word, max, &number) || number < min)
		die(EXIT_SYNTAX, words->where, "\"%s\" is not %s from %u to %u", word, what, min,
		    max);
	return number;
}
