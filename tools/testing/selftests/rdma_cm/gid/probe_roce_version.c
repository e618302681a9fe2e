// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: probe_roce_version NETNS [SETTING]... ADDRESS...
 *
 * From that namespace, reach a server of our own at each address and exchange
 * checked data. Prints a line for each: the RoCE version of both ends' source
 * entries, or the errno and reason with which it failed. A setting holds for the
 * addresses after it:
 *
 *	port=N		the next server's; then counted up
 *	option=N	the client's RDMA_OPTION_CM_ROCE_POLICY
 *	from=ADDRESS	bind the client first
 *	meanwhile=LINE	run this in a shell while connected
 *	sidr, group=ADDRESS	datagrams, to the server or to a group that both join
 */
#include <poll.h>

#include "fabric.h"
#include "failure_trace.h"

static const char *netns, *meanwhile;
static union addr from, group;
static int port = 7000, option;
static bool sidr;

static const char *version_at(struct rdma_cm_id *id, int slot)
{
	struct ibv_gid_entry entry;
	int home = enter_netns(netns), ret = ibv_query_gid_ex(id->verbs, 1, slot, &entry, 0);

	leave_netns(home);
	if (ret)
		CHECK_EQ(ibv_query_gid_ex(id->verbs, 1, slot, &entry, 0), 0);
	return entry.gid_type == IBV_GID_TYPE_ROCE_V1 ? "v1" : "v2";
}

static const char *version_of_qp(struct rdma_cm_id *id)
{
	return version_at(id, id_query_qp(id).ah_attr.grh.sgid_index);
}

static void print_failure(const char *status)
{
	const char *reason = strstr(read_trace(), "reason=");

	CHECK(reason);
	reason += strlen("reason=");
	printf("%s %.*s\n", status, (int)strcspn(reason, " "), reason);
}

static struct rdma_cm_id *new_client(enum rdma_port_space ps)
{
	int home = enter_netns(netns);
	struct rdma_cm_id *id = id_new(ps);

	leave_netns(home);
	if (from.sa.sa_family)
		CHECK_OK(id_bind(id, from));
	CHECK_OK(id_set_cm_option(id, ROCE_POLICY, &option));
	return id;
}

static bool resolves(struct rdma_cm_id *id, union addr dst)
{
	struct event event;

	read_trace();
	CHECK_OK(rdma_resolve_addr(id, NULL, &dst.sa, PROMPT_MS));
	event = next_event(HERE, id->channel, PROMPT_MS);
	if (event.type == RDMA_CM_EVENT_ADDR_ERROR) {
		print_failure(strerrorname_np(-event.status));
		return false;
	}
	CHECK_ERRNO(id_set_cm_option(id, ROCE_POLICY, &option), EINVAL);
	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	read_trace();
	return true;
}

static void exchange(struct pair pair)
{
	struct event answer;

	CHECK_OK(id_accept(pair.server, 0));
	answer = EXPECT(pair.client, ESTABLISHED, 0);
	if (sidr) {
		transfer(pair.client, pair.server, &answer.ud);
		puts(version_at(pair.client, answer.ud.ah_attr.grh.sgid_index));
		return;
	}
	EXPECT(pair.server, ESTABLISHED, 0);
	if (meanwhile)
		shell("%s", meanwhile);
	pair_transfer(&pair);
	CHECK(!strcmp(version_of_qp(pair.client), version_of_qp(pair.server)));
	puts(version_of_qp(pair.client));
	disconnect_both(pair.client, pair.server);
}

static void connect_and_print(union addr dst)
{
	enum rdma_port_space ps = sidr ? RDMA_PS_UDP : RDMA_PS_TCP;
	struct pair pair = { id_listening(ps, dst), new_client(ps) };
	struct pollfd either[] = {
		{ pair.listener->channel->fd, POLLIN }, { pair.client->channel->fd, POLLIN }
	};

	if (resolves(pair.client, dst)) {
		id_add_qp(pair.client);
		CHECK_OK(id_connect(pair.client, 0));
		if (!poll(either, ARRAY_SIZE(either), PROMPT_MS)) {
			print_failure("unanswered");
		} else if (either[0].revents) {
			pair.server = EXPECT_REQUEST(pair.listener).id;
			id_add_qp(pair.server);
			exchange(pair);
			id_free(pair.server);
		} else {
			CHECK_EQ(next_event(HERE, pair.client->channel, 0).type,
				 RDMA_CM_EVENT_REJECTED);
			print_failure("REJECTED");
		}
	}
	id_free(pair.client);
	id_free(pair.listener);
}

static struct rdma_ud_param join(struct rdma_cm_id *id)
{
	id_add_qp(id);
	CHECK_OK(rdma_join_multicast(id, &group.sa, NULL));
	return EXPECT(id, MULTICAST_JOIN, 0).ud;
}

/*
 * Sends to a multicast group. No request tells the receiver the RoCE version, so it is set
 * explicitly.
 */
static void send_to_group(union addr member)
{
	struct rdma_cm_id *sender = new_client(RDMA_PS_UDP);
	struct rdma_cm_id *receiver = id_bound(RDMA_PS_UDP, addr_with_port(member, 0));
	struct rdma_ud_param ud = join(sender);
	const char *version = version_at(sender, ud.ah_attr.grh.sgid_index);
	int policy = strcmp(version, "v1") ? RDMA_ROCE_POLICY_V2 : RDMA_ROCE_POLICY_V1;

	CHECK_OK(id_set_cm_option(receiver, ROCE_POLICY, &policy));
	join(receiver);
	transfer_to_group(sender, receiver, &ud);
	puts(version);
}

static const char *value_of(const char *word, const char *name)
{
	return strncmp(word, name, strlen(name)) ? NULL : word + strlen(name);
}

int main(int argc, char **argv)
{
	CHECK(argc > 2);
	netns = argv[1];
	start_trace();
	for (char **word = argv + 2; *word; word++) {
		if (value_of(*word, "port="))
			port = atoi(value_of(*word, "port="));
		else if (value_of(*word, "option="))
			option = atoi(value_of(*word, "option="));
		else if (value_of(*word, "from="))
			from = addr_parse(value_of(*word, "from="), 0);
		else if (value_of(*word, "group="))
			group = addr_parse(value_of(*word, "group="), 0);
		else if (value_of(*word, "meanwhile="))
			meanwhile = value_of(*word, "meanwhile=");
		else if (!strcmp(*word, "sidr"))
			sidr = true;
		else if (group.sa.sa_family)
			send_to_group(addr_parse(*word, 0));
		else
			connect_and_print(addr_parse(*word, port++));
	}
	return 0;
}
