// SPDX-License-Identifier: GPL-2.0
/* A link, an address or a network namespace is removed under ids in each of their states. */
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>

#include "scripted_cm.h"
#include "suite.h"

#define NETDEV		"main0"
#define TEMPORARY_ADDR	"198.18.0.9"
#define PEERS_NET	"198.18.32.0/19"
#define FAR_MAC		"/run/far_mac"
#define ARP_IGNORE	"/proc/sys/net/ipv4/conf/all/arp_ignore"
#define HCAS		"/sys/kernel/config/hcasim/hcas/"
/* Namespaces go in the background, after several RCU grace periods. */
#define TEARDOWN_MS	15000

#define NEXT_IS(id, want) (next_event(HERE, (id)->channel, PROMPT_MS).type == RDMA_CM_EVENT_##want)

enum stage { BOUND, RESOLVING, RESOLVED, REQUESTED, ACCEPTED, ESTABLISHED, CLOSING, CLOSED, END };

/* Ids in every stage, of clients at @near and of a listener at @far. */
struct id_set {
	union addr near;
	union addr far;
	union addr dst;		/* the listener, as a client names it */
	union addr absent;
	struct rdma_cm_id *listener;
	struct pair pairs[END];
};

static void advance(struct id_set *id_set, struct pair *pair, enum stage from)
{
	switch (from) {
	case BOUND:
		CHECK_OK(rdma_resolve_addr(pair->client, NULL, &id_set->dst.sa, PROMPT_MS));
		break;
	case RESOLVING:
		EXPECT(pair->client, ADDR_RESOLVED, 0);
		CHECK_OK(rdma_resolve_route(pair->client, PROMPT_MS));
		EXPECT(pair->client, ROUTE_RESOLVED, 0);
		id_add_qp(pair->client);
		break;
	case RESOLVED:
		CHECK_OK(id_connect(pair->client, 0));
		pair->server = EXPECT_REQUEST(id_set->listener).id;
		id_add_qp(pair->server);
		break;
	case REQUESTED:
		CHECK_OK(id_accept(pair->server, 0));
		CHECK(readable(pair->client->channel->fd, PROMPT_MS));
		break;
	case ACCEPTED:
		EXPECT(pair->client, ESTABLISHED, 0);
		EXPECT(pair->server, ESTABLISHED, 0);
		break;
	case ESTABLISHED:
		CHECK_OK(rdma_disconnect(pair->client));
		EXPECT(pair->server, DISCONNECTED, 0);
		break;
	case CLOSING:
		CHECK_OK(rdma_disconnect(pair->server));
		EXPECT(pair->client, DISCONNECTED, 0);
		break;
	default:
		break;
	}
}

/* ib_core adds an address to the GID table a little later. */
static struct rdma_cm_id *bound_soon(union addr addr)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	long long deadline = now_ms() + PROMPT_MS;

	while (id_bind(id, addr)) {
		CHECK(now_ms() < deadline);
		sleep_ms(10);
	}
	return id;
}

static void create_ids(struct id_set *id_set)
{
	id_set->listener = bound_soon(id_set->far);
	CHECK_OK(rdma_listen(id_set->listener, 0));
	id_set->dst = addr_with_port(id_set->dst, addr_port(id_local(id_set->listener)));
	for (enum stage stage = BOUND; stage < END; stage++) {
		struct pair *pair = &id_set->pairs[stage];

		pair->client = bound_soon(id_set->near);
		if (stage == RESOLVING)
			CHECK_OK(rdma_resolve_addr(pair->client, NULL, &id_set->absent.sa, 60000));
		else
			for (enum stage at = BOUND; at < stage; at++)
				advance(id_set, pair, at);
	}
}

/* Servers first: on iWARP, destroying a client waits for the answer to its request. */
static void destroy_ids(struct id_set *id_set)
{
	for (enum stage stage = BOUND; stage < END; stage++) {
		if (id_set->pairs[stage].server)
			id_free(id_set->pairs[stage].server);
		id_free(id_set->pairs[stage].client);
	}
	id_free(id_set->listener);
}

static bool has_gid(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	struct ibv_gid_entry entries[16];
	bool found = false;
	ssize_t count;

	for (int i = 0; devices[i]; i++)
		if (!strcmp(devices[i]->name, env.device))
			context = ibv_open_device(devices[i]);
	CHECK(context);
	count = ibv_query_gid_table(context, entries, ARRAY_SIZE(entries), 0);
	CHECK(count > 0);
	while (count--)
		found |= !memcmp(&entries[count].gid.raw[12], &env.addr.in.sin_addr, 4);
	ibv_close_device(context);
	ibv_free_device_list(devices);
	return found;
}

static void await_gid(bool present)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (env.transport == ROCE && has_gid() != present) {
		CHECK(now_ms() < deadline);
		sleep_ms(10);
	}
}

/* Adds an address, which becomes env.addr and the one that scripted peers talk to. */
static void gain_address(void)
{
	env.addr = addr_parse(TEMPORARY_ADDR, 0);
	shell("ip address replace " TEMPORARY_ADDR " dev " NETDEV);
	shell("ip route replace " PEERS_NET " dev " NETDEV " src " TEMPORARY_ADDR);
	await_gid(true);
}

static void lose_address(void)
{
	shell("ip address delete " TEMPORARY_ADDR "/32 dev " NETDEV);
	await_gid(false);
}

/* Checks that the port still works, and that the address does once it is back. */
static void check_recovery(void)
{
	struct pair pair;

	gain_address();
	pair = pair_established(env.addr);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
	if (env.transport == ROCE) {
		struct peer *peer = peer_new();

		peer_finish(peer, peer_drive(peer, REQ_RECEIVED), REQ_RECEIVED);
	}
	lose_address();
}

/* Whether a call works without the address is for the driver to say. It has to return. */
static void make_next_calls(struct id_set *id_set)
{
	struct pair *pairs = id_set->pairs;
	long long start = now_ms();

	rdma_resolve_addr(pairs[BOUND].client, NULL, &id_set->dst.sa, PROMPT_MS);
	id_connect(pairs[RESOLVED].client, 0);
	id_accept(pairs[REQUESTED].server, 0);
	rdma_disconnect(pairs[ACCEPTED].server);
	rdma_disconnect(pairs[ESTABLISHED].client);
	rdma_disconnect(pairs[CLOSING].server);
	CHECK_RANGE(now_ms() - start, 0, PROMPT_MS);
}

static void address_under_pairs(int with_calls)
{
	struct id_set id_set = { .absent = absent_addr() };

	gain_address();
	id_set.near = env.addr;
	id_set.far = env.addr;
	id_set.dst = env.addr;
	create_ids(&id_set);
	lose_address();
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), env.addr), EADDRNOTAVAIL);
	EXPECT_QUIET(id_set.listener);
	if (with_calls)
		make_next_calls(&id_set);
	destroy_ids(&id_set);
	check_recovery();
}

/* With a peer that is silent, timers go on sending from the address that is gone. */
static void address_under_timers(int comes_back)
{
	struct rdma_cm_id *ids[TIMEWAIT + 1];

	gain_address();
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		ids[state] = peer_drive(peer_new(), state);
	lose_address();
	if (comes_back)
		gain_address();
	sleep_ms(1000);
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		id_free(ids[state]);
	check_recovery();
}

/* Two messages for each id, until the address is gone. */
static void keep_calling(int fd, int unused)
{
	struct peer *peer = peer_new();
	bool told = false;

	for (;;) {
		struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

		if (rdma_resolve_addr(id, &env.addr.sa, &peer->addr.sa, PROMPT_MS) ||
		    !NEXT_IS(id, ADDR_RESOLVED) || rdma_resolve_route(id, PROMPT_MS) ||
		    !NEXT_IS(id, ROUTE_RESOLVED) || id_connect(id, 0))
			break;
		id_free(id);
		if (!told)
			ipc_send(fd, 0);
		told = true;
	}
}

static void address_under_sends(int rounds)
{
	while (rounds--) {
		struct child caller;

		gain_address();
		caller = child_start(keep_calling, 0);
		ipc_recv(caller.fd);
		lose_address();
		child_finish(caller);
	}
	check_recovery();
}

static void set_arp_probes(int count)
{
	shell("ip ntable change name arp_cache dev " NETDEV " mcast_probes %d", count);
}

/* Through a file: netlink would wait for the RTNL, which the address's deletion holds. */
static void set_peers_arp_ignore(int value, int after_seconds)
{
	shell("ip netns exec %s sh -c 'sleep %d && echo %d >" ARP_IGNORE " %s'",
	      env.peer_netns, after_seconds, value, after_seconds ? "&" : "");
}

/* rxe stalls when 64 packets wait for a neighbour, and has not yet routed those behind. */
static void address_under_stall(int count)
{
	struct rdma_cm_id *ids[count];
	long long start;

	gain_address();
	for (int i = 0; i < count; i++) {
		ids[i] = id_new(RDMA_PS_TCP);
		id_resolve(ids[i], &env.addr, peer_new()->addr);
	}
	set_peers_arp_ignore(8, 0);
	shell("ip neighbour flush dev " NETDEV);
	set_arp_probes(100);
	for (int i = 0; i < count; i++)
		CHECK_OK(id_connect(ids[i], 0));

	/* If each of these deletions waited for the stalled port, they would take 50 s. */
	start = now_ms();
	shell("unshare --net sh -ec 'for i in $(seq 10); do echo address add 198.18.1.$i dev lo;"
	      "echo address delete 198.18.1.$i/32 dev lo; done | ip -batch -'");
	CHECK_RANGE(now_ms() - start, 0, 25000);

	set_peers_arp_ignore(0, 1);
	lose_address();
	set_arp_probes(3);
	for (int i = 0; i < count; i++)
		id_free(ids[i]);
	check_recovery();
}

/*
 * Every connection carries on, though timers have fired while the link was down.
 *
 * Nothing announces the loss of a carrier, and rxe does not survive a send that is under
 * way at that moment. So while the carrier changes, packets wait for their neighbour.
 */
static void link_under_timers(int unused)
{
	struct rdma_cm_id *ids[DREQ_RECEIVED + 1];
	struct peer *peers[ARRAY_SIZE(ids)];

	for (size_t state = 0; state < ARRAY_SIZE(ids); state++) {
		peers[state] = peer_new();
		ids[state] = peer_drive(peers[state], state);
	}
	shell("ip netns exec %s cat /sys/class/net/" NETDEV "/address >" FAR_MAC, env.peer_netns);
	shell("ip -netns %s link set " NETDEV " arp off", env.peer_netns);
	shell("ip neighbour flush dev " NETDEV);
	/* At the far end: rxe stops all its QPs when its own interface is set down. */
	shell("ip -netns %s link set " NETDEV " down", env.peer_netns);
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		shell("ip neighbour replace %s dev " NETDEV " lladdr $(cat " FAR_MAC ")",
		      addr_text(peers[state]->addr));
	sleep_ms(2000);
	shell("ip neighbour flush dev " NETDEV " nud permanent");
	shell("ip -netns %s link set " NETDEV " arp on up", env.peer_netns);
	shell("ping -q -c1 -w20 %s >/dev/null", addr_text(peers[0]->addr));
	for (size_t state = 0; state < ARRAY_SIZE(ids); state++)
		peer_finish(peers[state], ids[state], state);
}

static union addr link_local(const char *text, const char *netdev)
{
	union addr addr = addr_parse(text, 0);

	addr.in6.sin6_scope_id = if_nametoindex(netdev);
	return addr;
}

/* rxe sends only in the initial namespace, so hcasim stands in for it. */
static void add_link_and_device(const char *netdev, const char *addr)
{
	shell("ip link set %s addrgenmode none up && ip address add %s/64 dev %s nodad", netdev,
	      addr, netdev);
	if (env.transport == IWARP) {
		shell("rdma link add siw_%s type siw netdev %s", netdev, netdev);
		return;
	}
	shell("mkdir " HCAS "%s", netdev);
	shell("cd " HCAS "%s && echo v2 >1/type && echo %s >1/netdev && echo 1 >enable", netdev,
	      netdev);
}

enum exit_kind { CARRY_ON, ABRUPT, PEER_NOT_TOLD };

/* Makes a namespace that shows outside as outer0, and that only its ids keep alive. */
static void run_in_new_netns(int fd, int how)
{
	int home = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	struct id_set id_set = {};

	CHECK_OK(unshare(CLONE_NEWNET));
	shell("ip link add inner0 type veth peer name outer0 netns %d", getppid());
	shell("ip link set lo up && ip link add near0 type veth peer name far0");
	add_link_and_device("near0", "fe80::1");
	add_link_and_device("far0", "fe80::2");
	shell("ping -q -c1 -w20 fe80::2%%near0 >/dev/null");
	id_set.near = link_local("fe80::1", "near0");
	id_set.far = link_local("fe80::2", "far0");
	id_set.dst = link_local("fe80::2", "near0");
	id_set.absent = link_local("fe80::9", "near0");
	create_ids(&id_set);
	if (how == PEER_NOT_TOLD)
		shell("ip link set far0 down");
	CHECK_OK(setns(home, CLONE_NEWNET));
	EXPECT_QUIET(id_set.listener);
	CHECK(if_nametoindex("outer0"));
	if (how != CARRY_ON)
		return;

	/* siw would make a connect's socket in the caller's namespace. */
	for (enum stage stage = env.transport == IWARP ? REQUESTED : BOUND; stage < END; stage++)
		for (enum stage at = stage; stage != RESOLVING && at < END; at++)
			advance(&id_set, &id_set.pairs[stage], at);
	destroy_ids(&id_set);
}

static void namespace_under_pairs(int how)
{
	long long deadline;

	child_finish(child_start(run_in_new_netns, how));
	deadline = now_ms() + TEARDOWN_MS;
	while (if_nametoindex("outer0") || !access("/sys/class/infiniband/siw_near0", F_OK) ||
	       !access("/sys/class/infiniband/siw_far0", F_OK)) {
		CHECK(now_ms() < deadline);
		sleep_ms(10);
	}
	if (env.transport == ROCE)
		shell("rmdir " HCAS "near0 " HCAS "far0");
}

static const struct test_case cases[] = {
	CASE(BOTH, "the address goes in every state, and the ids are destroyed",
	     address_under_pairs, false),
	CASE(BOTH, "the address goes in every state, and each id takes its next step",
	     address_under_pairs, true),
	CASE(ROCE, "the address goes while messages are being repeated", address_under_timers,
	     false),
	CASE(ROCE, "the same, and it comes back at once", address_under_timers, true),
	CASE(ROCE, "the address goes in the midst of sends", address_under_sends, 5),
	CASE(ROCE, "the address goes while sends are stalled, and others' addresses do not wait",
	     address_under_stall, 80),
	CASE(ROCE, "the carrier goes for a while in every state", link_under_timers),
	CASE(BOTH, "the namespace is deleted in every state: each connection runs its course",
	     namespace_under_pairs, CARRY_ON),
	CASE(BOTH, "the namespace goes with the process that has every state",
	     namespace_under_pairs, ABRUPT),
	CASE(ROCE, "it does not wait for answers that never come", namespace_under_pairs,
	     PEER_NOT_TOLD),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
