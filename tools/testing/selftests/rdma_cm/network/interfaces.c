// SPDX-License-Identifier: GPL-2.0
/*
 * Links, VLANs, bonds, namespaces and the options of an id. interfaces.sh makes
 * and describes the interfaces that are named here.
 */
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <sched.h>

#include "scripted_cm.h"
#include "suite.h"

#define PORT		7471
#define ROCE_PORT	4791
#define FIRST_UC_OPCODE	0x20
#define TOS		0x68
/* IPTOS_LOWDELAY has priority 6, which main0.20 sends as 5. */
#define LOW_DELAY	0x10
#define LOW_DELAY_SL	5
/* Namespaces and their devices go in the background, after several RCU grace periods. */
#define TEARDOWN_MS	15000

#define NEAR_ADDR	"192.0.2.1"
#define FAR_ADDR	"198.51.100.1"
#define VLAN_ADDR	"198.51.100.129"
#define BOND_ADDR	"203.0.113.1"
#define INNER_ADDR	"203.0.113.129"
#define TWO_VLANS_ADDR	"198.18.0.5"

static union addr link_local(const char *text, const char *netdev, int port)
{
	union addr addr = addr_parse(text, port);

	addr.in6.sin6_scope_id = if_nametoindex(netdev);
	CHECK(addr.in6.sin6_scope_id);
	return addr;
}

/* Devices are named DRIVER_NETDEV. */
static void check_device(struct rdma_cm_id *id, const char *netdev)
{
	CHECK(id->verbs);
	if (strcmp(id->verbs->device->name + strlen("rxe_"), netdev))
		fail(HERE, "the id is on %s, not on that of %s", id->verbs->device->name, netdev);
}

static void check_scope(struct sockaddr *addr, const char *netdev)
{
	CHECK_EQ(addr_from(addr).in6.sin6_scope_id, if_nametoindex(netdev));
}

static struct pair pair_working(struct rdma_cm_id *listener, union addr dst)
{
	struct pair pair = pair_requested(listener, dst);

	pair_accept(&pair);
	pair_transfer(&pair);
	return pair;
}

static struct pair pair_from(struct rdma_cm_id *client, struct rdma_cm_id *listener, union addr dst)
{
	id_resolve(client, NULL, dst);
	return pair_requested_by(client, listener);
}

/* The port has a listener, but not one for this request. */
static void expect_refused(union addr dst)
{
	struct rdma_cm_id *id = id_resolved(RDMA_PS_TCP, dst);

	id_add_qp(id);
	if (env.transport == IWARP) {
		expect_no_listener(id);
	} else {
		CHECK_OK(id_connect(id, 0));
		EXPECT(id, REJECTED, REJ_CONSUMER);
	}
}

static void connect_over(struct rdma_cm_id *listener, const char *near, const char *far)
{
	struct pair pair = pair_working(listener, link_local("fe80::2", near, PORT));

	check_device(pair.client, "near0");
	check_device(pair.server, "far0");
	CHECK_ADDR(rdma_get_local_addr(pair.server), addr_parse("fe80::2", PORT));
	CHECK_ADDR(rdma_get_peer_addr(pair.server), id_local(pair.client));
	check_scope(rdma_get_local_addr(pair.client), near);
	check_scope(rdma_get_local_addr(pair.server), far);
	check_scope(rdma_get_peer_addr(pair.server), far);
	disconnect_both(pair.client, pair.server);
}

static struct rdma_cm_id *listen_on(const char *far)
{
	return id_listening(RDMA_PS_TCP, link_local("fe80::2", far, PORT));
}

static void scoped(int wildcard)
{
	connect_over(wildcard ? id_listening(RDMA_PS_TCP, addr_parse("::", PORT)) :
				listen_on("far0"), "near0", "far0");
}

static void scoped_datagrams(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_UDP, link_local("fe80::2", "far0", 0));
	struct pair pair = pair_requested(listener, link_local("fe80::2", "near0", 0));
	struct event ev;

	CHECK_OK(id_accept(pair.server, 0));
	ev = EXPECT(pair.client, ESTABLISHED, 0);
	transfer(pair.client, pair.server, &ev.ud);
}

static void scopes_share_port(int unused)
{
	struct rdma_cm_id *first = listen_on("far0.10"), *second = listen_on("far0.20");

	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), link_local("fe80::2", "far0.10", PORT)),
		    EADDRINUSE);
	connect_over(second, "near0.20", "far0.20");
	connect_over(first, "near0.10", "far0.10");
	expect_refused(link_local("fe80::2", "near0", PORT));
	EXPECT_QUIET_FOR(first, 0);
	EXPECT_QUIET_FOR(second, 0);
}

static void vlan_address(int unused)
{
	union addr addr = addr_parse(VLAN_ADDR, PORT);
	struct pair pair = pair_working(id_listening(RDMA_PS_TCP, addr), addr);

	check_device(pair.listener, "far0");
	check_device(pair.client, "far0");
	check_device(pair.server, "far0");
}

/* Returns a scripted peer that sends and receives only on that VLAN. */
static struct peer *peer_on(const char *vlan)
{
	struct peer *peer = peer_new();

	CHECK_OK(setsockopt(peer->fd, SOL_SOCKET, SO_BINDTODEVICE, vlan, strlen(vlan)));
	return peer;
}

static void check_qp_netdev(struct rdma_cm_id *id, const char *netdev)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTR };
	struct ibv_gid_entry gid;
	int mask;

	CHECK_OK(rdma_init_qp_attr(id, &attr, &mask));
	CHECK_EQ(ibv_query_gid_ex(id->verbs, id->port_num, attr.ah_attr.grh.sgid_index, &gid, 0),
		 0);
	CHECK_EQ(gid.ndev_ifindex, if_nametoindex(netdev));
}

static void two_vlans_passive(int unused)
{
	static const char * const vlans[] = { "main0.10", "main0.20" };
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr_parse("0.0.0.0", PORT));

	env.addr = addr_parse(TWO_VLANS_ADDR, 0);
	for (size_t i = 0; i < ARRAY_SIZE(vlans); i++) {
		struct peer *peer = peer_on(vlans[i]);
		struct rdma_cm_id *id = peer_drive_passive(peer, listener, PASSIVE_ESTABLISHED);

		check_qp_netdev(id, vlans[i]);
		peer_finish(peer, id, PASSIVE_ESTABLISHED);
	}
}

static void connect_by_vlan(const char *vlan, int sl)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	struct peer *peer = peer_on(vlan);
	struct mad req;

	shell("ip route add %s dev %s", addr_text(peer->addr), vlan);
	peer_sync(peer);
	CHECK_OK(id_set_byte(id, RDMA_OPTION_ID_TOS, LOW_DELAY));
	id_resolve(id, NULL, peer->addr);
	CHECK_OK(id_connect(id, 0));
	req = PEER_EXPECT(peer, REQ);
	CHECK_FIELD(&req, REQ_SL, sl);
	peer_send(peer, peer_rep(peer));
	EXPECT(id, CONNECT_RESPONSE, 0);
	check_qp_netdev(id, vlan);
	peer_finish(peer, id, REP_RECEIVED);
}

static void two_vlans_active(int unused)
{
	env.addr = addr_parse(TWO_VLANS_ADDR, 0);
	connect_by_vlan("main0.10", 0);
	connect_by_vlan("main0.20", LOW_DELAY_SL);
}

static void several_devices(int wildcard)
{
	static const char * const netdevs[] = { "main0", "near0", "far0", "spare0" };
	union addr addrs[] = {
		env.addr, addr_parse(NEAR_ADDR, 0), addr_parse(FAR_ADDR, 0), env.spare_addr,
	};
	struct rdma_cm_id *listeners[ARRAY_SIZE(addrs)];

	listeners[0] = id_listening(RDMA_PS_TCP, wildcard ? addr_parse("0.0.0.0", PORT) :
							    addr_with_port(addrs[0], PORT));
	for (size_t i = 1; i < ARRAY_SIZE(addrs); i++)
		listeners[i] = wildcard ? listeners[0] :
			       id_listening(RDMA_PS_TCP, addr_with_port(addrs[i], PORT));
	for (size_t i = 0; i < ARRAY_SIZE(addrs); i++) {
		struct pair pair = pair_working(listeners[i], addrs[i]);

		check_device(pair.client, netdevs[i]);
		check_device(pair.server, netdevs[i]);
	}
}

static void one_device_refuses(int unused)
{
	struct rdma_cm_id *id = id_bound(RDMA_PS_TCP, addr_parse("0.0.0.0", PORT + 1));
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	union addr addr = id_local(id);

	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "far0", strlen("far0")));
	CHECK_OK(bind(fd, &addr.sa, addr_len(addr)));
	CHECK_ERRNO(rdma_listen(id, 0), EADDRINUSE);
	expect_refused(addr_with_port(env.addr, PORT + 1));
	close(fd);
	CHECK_OK(rdma_listen(id, 0));
	pair_working(id, addr_parse(FAR_ADDR, 0));
}

static void fail_over(void)
{
	static const char path[] = "/sys/class/net/bond0/bonding/active_slave";
	FILE *file = fopen(path, "r");
	int active;

	CHECK(file && fscanf(file, "leg%d", &active) == 1);
	fclose(file);
	write_file(path, "leg%d", !active);
}

/*
 * After a change of MAC, ib_core deletes the bond's GIDs and adds them again in
 * the background. It has done so once an address that came later has its GID.
 */
static void await_gids(void)
{
	static const char later[] = "203.0.113.2";
	long long deadline;

	/* The address may be left from the other transport's run, and has to be added anew. */
	shell("ip address flush dev bond0 to %s && ip address add %s/25 dev bond0", later, later);
	deadline = now_ms() + PROMPT_MS;
	while (id_bind(id_new(RDMA_PS_TCP), addr_parse(later, 0))) {
		CHECK(now_ms() < deadline);
		sleep_ms(10);
	}
}

static void bond_changes_mac(int unused)
{
	union addr addr = addr_parse(BOND_ADDR, 0);
	struct pair pair = pair_working(id_listening(RDMA_PS_TCP, addr), addr);
	struct rdma_cm_id *told[] = {
		pair.listener, pair.client, pair.server,
		id_bound(RDMA_PS_TCP, addr), id_resolved(RDMA_PS_TCP, addr),
	};
	struct rdma_cm_id *wildcard = id_listening(RDMA_PS_TCP, addr_parse("0.0.0.0", PORT));
	struct rdma_cm_id *later;

	fail_over();
	for (size_t i = 0; i < ARRAY_SIZE(told); i++)
		EXPECT(told[i], ADDR_CHANGE, 0);
	EXPECT_QUIET(wildcard);
	for (size_t i = 0; i < ARRAY_SIZE(told); i++)
		EXPECT_QUIET_FOR(told[i], 0);
	await_gids();
	pair_working(pair.listener, addr);

	/* The bond now has the MAC again that the first ids know. */
	later = id_bound(RDMA_PS_TCP, addr);
	fail_over();
	EXPECT(later, ADDR_CHANGE, 0);
	EXPECT_QUIET(pair.listener);
	/* An rxe QP does not survive the loss of its GID entry. */
	if (env.transport == IWARP)
		pair_transfer(&pair);
}

static void no_failover(int unused)
{
	struct rdma_cm_id *bonded = id_listening(RDMA_PS_TCP, addr_parse(BOND_ADDR, 0));

	shell("ip address add 203.0.113.3/25 dev bond0");
	shell("ip address delete 203.0.113.3/25 dev bond0");
	EXPECT_QUIET(bonded);
}

static int current_netns(void)
{
	int fd = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);

	CHECK_OK(fd);
	return fd;
}

/* Moves to a new namespace, with a device on inner0, a veth to outer0 in the old one. */
static void enter_new_netns(const char *addr)
{
	CHECK_OK(unshare(CLONE_NEWNET));
	shell("ip link add inner0 up type veth peer name outer0 netns %d", getppid());
	shell("ip address add %s/25 dev inner0 && ip link set lo up", addr);
	shell("rdma link add %.3s_inner0 type %.3s netdev inner0", env.device, env.device);
}

/* The namespace that @user makes must go when it exits, and so must the device. */
static void run_in_child(void (*user)(int fd, int arg))
{
	long long deadline;
	char device[64];

	child_finish(child_start(user, 0));
	deadline = now_ms() + TEARDOWN_MS;
	snprintf(device, sizeof(device), "/sys/class/infiniband/%.3s_inner0", env.device);
	while (if_nametoindex("outer0") || !access(device, F_OK)) {
		CHECK(now_ms() < deadline);
		sleep_ms(10);
	}
}

static void use_both_namespaces(int fd, int unused)
{
	union addr addr = addr_with_port(env.addr, PORT);
	struct rdma_cm_id *outer, *inner;
	int home = current_netns(), away;

	enter_new_netns(addr_text(addr));
	away = current_netns();
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), env.addr2), EADDRNOTAVAIL);
	check_device(id_bound(RDMA_PS_TCP, env.addr), "inner0");
	/* On RoCE a wildcard has the requests of every device to choose from. */
	inner = id_listening(RDMA_PS_TCP,
			     env.transport == ROCE ? addr_parse("0.0.0.0", PORT) : addr);

	CHECK_OK(setns(home, CLONE_NEWNET));
	expect_refused(addr);
	outer = id_listening(RDMA_PS_TCP, addr);
	check_device(pair_working(outer, addr).server, "main0");
	EXPECT_QUIET_FOR(inner, 0);
	/* rxe sends and receives only in the initial namespace. */
	if (env.transport == IWARP) {
		CHECK_OK(setns(away, CLONE_NEWNET));
		check_device(pair_working(inner, addr).server, "inner0");
		EXPECT_QUIET_FOR(outer, 0);
	}
}

/* Nothing but the ids refers to the namespace in the end. */
static void abandon_netns(int fd, int unused)
{
	union addr addr = addr_parse(INNER_ADDR, 0), absent = addr_parse("203.0.113.130", PORT);
	struct rdma_cm_id *idle, *listener;
	int home = current_netns();
	struct pair pair = {};

	enter_new_netns(INNER_ADDR);
	idle = id_new(RDMA_PS_TCP);
	listener = id_listening(RDMA_PS_TCP, addr);
	CHECK_OK(rdma_resolve_addr(id_new(RDMA_PS_TCP), NULL, &absent.sa, 60000));
	if (env.transport == IWARP)
		pair = pair_working(listener, addr);
	CHECK_OK(setns(home, CLONE_NEWNET));

	EXPECT_QUIET_FOR(listener, 1000);
	CHECK(if_nametoindex("outer0"));
	id_resolve(idle, &addr, id_local(listener));
	check_device(idle, "inner0");
	if (env.transport == IWARP)
		pair_transfer(&pair);
}

static void lose_interface(int fd, int unused)
{
	union addr addr = addr_parse(INNER_ADDR, PORT);
	struct rdma_cm_id *listener, *resolved;
	int home = current_netns();

	enter_new_netns(INNER_ADDR);
	listener = id_listening(RDMA_PS_TCP, addr);
	resolved = id_resolved(RDMA_PS_TCP, addr);
	CHECK_OK(setns(home, CLONE_NEWNET));
	/* It returns only once this process has closed the device. */
	shell("ip link delete outer0 &");
	EXPECT_WITHIN(listener, DEVICE_REMOVAL, 0, TEARDOWN_MS);
	EXPECT_WITHIN(resolved, DEVICE_REMOVAL, 0, TEARDOWN_MS);
}

static void two_namespaces(int unused)
{
	run_in_child(use_both_namespaces);
}

static void namespace_deleted(int unused)
{
	run_in_child(abandon_netns);
}

static void interface_deleted(int unused)
{
	run_in_child(lose_interface);
}

static void tos_of_data(int unused)
{
	struct sockaddr_ll link = { AF_PACKET, htons(ETH_P_ALL), if_nametoindex("near0") };
	struct rdma_cm_id *client = id_new(RDMA_PS_TCP);
	int tap = socket(AF_PACKET, SOCK_DGRAM, 0);
	unsigned int senders = 0;
	struct pair pair;

	CHECK_OK(id_set_byte(client, RDMA_OPTION_ID_TOS, TOS));
	pair = pair_from(client, listen_on("far0"), link_local("fe80::2", "near0", PORT));
	pair_accept(&pair);
	CHECK_OK(bind(tap, (struct sockaddr *)&link, sizeof(link)));
	pair_transfer(&pair);
	while (readable(tap, 0)) {
		struct {
			struct ip6_hdr ip;
			struct udphdr udp;
			uint8_t opcode;
		} packet = {};

		CHECK_OK(recv(tap, &packet, sizeof(packet), 0));
		if (packet.ip.ip6_nxt != IPPROTO_UDP || packet.udp.dest != htons(ROCE_PORT) ||
		    packet.opcode >= FIRST_UC_OPCODE)
			continue;
		CHECK_EQ(ntohl(packet.ip.ip6_flow) >> 20 & 0xff, TOS);
		senders |= BIT(packet.ip.ip6_src.s6_addr[15]);
	}
	CHECK_EQ(senders, BIT(1) | BIT(2));
}

static void ack_timeouts(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr);

	for (int own = 0; own <= 1; own++) {
		struct rdma_cm_id *client = id_new(RDMA_PS_TCP);
		struct pair pair;

		CHECK_OK(id_set_byte(client, RDMA_OPTION_ID_ACK_TIMEOUT, 20));
		pair = pair_from(client, listener, id_local(listener));
		if (own)
			CHECK_OK(id_set_byte(pair.server, RDMA_OPTION_ID_ACK_TIMEOUT, 14));
		pair_accept(&pair);
		CHECK_EQ(id_query_qp(pair.client).timeout, 20);
		CHECK_EQ(id_query_qp(pair.server).timeout, own ? 14 : 20);
	}
}

static void passive_ece(int unused)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr), *id;
	struct peer *peer = peer_new();
	struct mad mad = peer_req(peer, listener);
	struct ibv_ece ece;

	mad_set(&mad, REQ_VENDOR, 0xa1b2c3);
	mad_set(&mad, MAD_ATTR_MOD, 0x88776655);
	peer_send(peer, mad);
	id = EXPECT_REQUEST(listener).id;
	CHECK_OK(rdma_get_remote_ece(id, &ece));
	CHECK_EQ(ece.vendor_id, 0xa1b2c3);
	CHECK_EQ(ece.options, 0x88776655);

	/* librdmacm answers with the request's vendor, whatever is set here. */
	ece.options = 0x11223344;
	CHECK_OK(rdma_set_local_ece(id, &ece));
	CHECK_OK(id_accept(id, 0));
	mad = PEER_EXPECT(peer, REP);
	CHECK_FIELD(&mad, REP_VENDOR_HIGH, 0xa1);
	CHECK_FIELD(&mad, REP_VENDOR_MID, 0xb2);
	CHECK_FIELD(&mad, REP_VENDOR_LOW, 0xc3);
	CHECK_FIELD(&mad, MAD_ATTR_MOD, ece.options);
}

static void shared_source(int unused)
{
	union addr source = addr_with_port(env.addr, PORT + 2);
	struct pair pairs[2];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr2);
		struct rdma_cm_id *client = id_new(RDMA_PS_TCP);

		CHECK_OK(id_set_flag(client, RDMA_OPTION_ID_REUSEADDR, 1));
		CHECK_OK(id_bind(client, source));
		pairs[i] = pair_from(client, listener, id_local(listener));
		CHECK_ADDR(rdma_get_peer_addr(pairs[i].server), source);
		pair_accept(&pairs[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		pair_transfer(&pairs[i]);
}

static void listener_per_family(int unused)
{
	struct rdma_cm_id *v4 = id_listening(RDMA_PS_TCP, addr_parse("0.0.0.0", PORT));
	struct rdma_cm_id *v6 = id_new(RDMA_PS_TCP);

	CHECK_OK(id_set_flag(v6, RDMA_OPTION_ID_AFONLY, 1));
	CHECK_OK(id_bind(v6, addr_parse("::", PORT)));
	CHECK_OK(rdma_listen(v6, 0));
	pair_working(v4, env.addr);
	pair_working(v6, env.addr6);
	id_free(v4);
	expect_refused(addr_with_port(env.addr, PORT));
	pair_working(v6, env.addr6);
}

static const struct test_case cases[] = {
	CASE(BOTH, "a link-local connection has its scope at both ends", scoped, false),
	CASE(BOTH, "so it has under a dual-stack listener", scoped, true),
	CASE(ROCE, "datagrams to a link-local address", scoped_datagrams),
	CASE(BOTH, "one link-local address and port on two VLANs", scopes_share_port),
	CASE(BOTH, "a VLAN is served by its parent's device", vlan_address),
	CASE(ROCE, "one address on two VLANs: requests are answered on their own",
	     two_vlans_passive),
	CASE(ROCE, "one address on two VLANs: the route picks VLAN and priority", two_vlans_active),
	CASE(BOTH, "one port on four devices, of both transports", several_devices, false),
	CASE(BOTH, "one wildcard listener for all four", several_devices, true),
	CASE(IWARP, "a wildcard listen that one device refuses is undone", one_device_refuses),
	CASE(BOTH, "a bond's new IP address gives no event", no_failover),
	CASE(BOTH, "a failover gives ADDR_CHANGE to the ids with the old MAC", bond_changes_mac),
	CASE(BOTH, "one address and port in two namespaces", two_namespaces),
	CASE(BOTH, "a deleted namespace lasts just as long as its ids", namespace_deleted),
	CASE(BOTH, "an interface is deleted under such a namespace's ids", interface_deleted),
	CASE(ROCE, "the client's ToS marks the data of both ends", tos_of_data),
	CASE(ROCE, "the server's ack timeout is the client's, unless it sets one", ack_timeouts),
	CASE(ROCE, "ECE on the passive side", passive_ece),
	CASE(BOTH, "reuseaddr lets connections share their source", shared_source),
	CASE(BOTH, "afonly gives each family its own listener", listener_per_family),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
