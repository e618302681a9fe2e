// SPDX-License-Identifier: GPL-2.0
/*
 * Checks which user, group, mark and cgroup nftables sees on a connection's packets. access.sh
 * makes the cgroups, and runs this on TCP too.
 */
#include <sys/fsuid.h>

#include "sockets.h"

#define UNIFIED		"/sys/fs/cgroup/"
#define NET_CLS		"/run/net_cls/"
#define TABLE		"inet rdma_cm_test"
#define LEAST_CHARGE	16384

/* The number is its uid, its mark and its class, and the gid is the next. */
struct party {
	const char *cgroup;
	int number;
};

static const struct party client = { "client", 1100 }, server = { "server", 1200 };
static const struct party host = { "", 0 };

static void set_ids(int uid, int gid)
{
	setfsuid(uid);
	setfsgid(gid);
}

static void write_in(const char *root, const char *cgroup, const char *name, int value)
{
	char path[128];

	snprintf(path, sizeof(path), "%s%s/%s", root, cgroup, name);
	write_file(path, "%d", value);
}

static void become(struct party party)
{
	set_ids(0, 0);
	write_in(UNIFIED, party.cgroup, "cgroup.procs", 0);
	write_in(NET_CLS, party.cgroup, "net_cls.classid", party.number);
	write_in(NET_CLS, party.cgroup, "cgroup.procs", 0);
	set_ids(party.number, party.number + !!party.number);
}

static int socket_of(struct party party, union addr addr)
{
	int fd;

	become(party);
	fd = socket_new(addr.sa.sa_family, 0);
	set_option(fd, SOL_SOCKET, SO_MARK, party.number);
	return fd;
}

static void load_rules(const char *hook, const char *rules)
{
	set_ids(0, 0);
	shell("nft 'table " TABLE " { chain c { type filter hook %s priority 0; %s }; }'",
	      hook, rules);
}

/*
 * An acknowledgment has no owner before the accept, in TCP too, so only SYNs and data
 * count. Nor does nftables find a cgroup for a SYN-ACK.
 */
static void watch(int port, const char *from_client, const char *from_server)
{
	char rules[768];

	snprintf(rules, sizeof(rules),
		 "%s %s meta skuid %d meta mark %d accept; tcp dport %d %s counter accept; tcp sport %d %s counter accept; counter comment strays;",
		 "meta l4proto != tcp accept; tcp flags & (syn | psh) == 0 accept;",
		 "tcp flags & (syn | ack) == syn | ack", server.number, server.number,
		 port, from_client, port, from_server);
	load_rules("output", rules);
}

static void expect_all_matched(void)
{
	set_ids(0, 0);
	shell("nft list table " TABLE " >/run/counts && nft delete table " TABLE);
	shell("%s && %s || ! cat /run/counts",
	      "grep -q 'packets 0 .*strays' /run/counts",
	      "[ $(grep -c 'packets [1-9]' /run/counts) = 2 ]");
}

static void describe(struct party party, char *text, size_t size)
{
	snprintf(text, size,
		 "meta skuid %d meta skgid %d meta mark %d meta cgroup %d socket cgroupv2 level 1 \"%s\"",
		 party.number, party.number + 1, party.number, party.number, party.cgroup);
}

/* Moving a process changes the class of its sockets, so the client has one of its own. */
static void be_client(int fd, int family)
{
	union addr addr =
		addr_with_port(family == AF_INET ? site.server4 : site.server6, ipc_recv(fd));
	int sock = socket_of(client, addr);

	CHECK_OK(connect_to(sock, addr));
	put_text(sock, 0, "question");
	EXPECT_TEXT(sock, 0, "answer");
	ipc_recv(fd);
}

static void whole_connection(int family)
{
	union addr addr = family == AF_INET ? site.server4 : site.server6;
	struct child child = child_start(be_client, family);
	int listener = socket_of(server, addr), fd;
	char from_client[160], from_server[160];

	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	describe(client, from_client, sizeof(from_client));
	describe(server, from_server, sizeof(from_server));
	watch(addr_port(addr), from_client, from_server);
	ipc_send(child.fd, addr_port(addr));
	set_ids(server.number, server.number + 1);
	fd = accept(listener, NULL, NULL);
	EXPECT_TEXT(fd, 0, "question");
	put_text(fd, 0, "answer");
	expect_all_matched();
	ipc_send(child.fd, 0);
	child_finish(child);
}

static struct ends connect_parties(int accepting_uid)
{
	union addr addr = site.server4;
	int fd = socket_of(client, addr), listener = socket_of(server, addr);

	bind_to(listener, &addr);
	CHECK_OK(listen(listener, 1));
	set_ids(accepting_uid, accepting_uid);
	return ends_join(listener, fd, addr);
}

static void priority_beside_tos(int unused)
{
	union addr addr = site.server4;
	int listener = listener_at(&addr, 1), fd = socket_new(AF_INET, 0);
	struct ends ends;

	set_option(fd, SOL_IP, IP_TOS, 0x10);
	set_option(fd, SOL_SOCKET, SO_PRIORITY, 5);
	ends = ends_join(listener, fd, addr);
	watch(addr_port(addr), "meta priority 0:5 ip dscp 4", "");
	exchange(ends);
	expect_all_matched();
}

static void later_changes(int unused)
{
	struct ends ends = connect_parties(NOBODY);

	set_option(ends.client, SOL_SOCKET, SO_MARK, 7);
	set_option(ends.client, SOL_SOCKET, SO_PRIORITY, 5);
	watch(addr_port(local_name(ends.listener)), "meta mark 7 meta priority 0:5",
	      "meta skuid 65534");
	exchange(ends);
	expect_all_matched();
}

static long socket_memory(struct party party)
{
	char path[128], name[64];
	long value;
	FILE *file;

	snprintf(path, sizeof(path), UNIFIED "%s/memory.stat", party.cgroup);
	file = fopen(path, "r");
	CHECK(file);
	do
		CHECK_EQ(fscanf(file, "%63s %ld", name, &value), 2);
	while (strcmp(name, "sock"));
	fclose(file);
	return value;
}

/* While nothing arrives, what is sent stays in TCP's queue. */
static void memory(int unused)
{
	struct ends ends = connect_parties(0);

	become(host);
	load_rules("input", "meta l4proto tcp drop;");
	fill(ends.client);
	fill(ends.server);
	EVENTUALLY(socket_memory(client) >= LEAST_CHARGE && socket_memory(server) >= LEAST_CHARGE);
	shell("nft delete table " TABLE);
	close_with_reset(ends.client);
	close_with_reset(ends.server);
	EVENTUALLY(!socket_memory(client) && !socket_memory(server));
}

static const struct test_case cases[] = {
	CASE(ANY, "user, group, mark, class and cgroup over IPv4", whole_connection, AF_INET),
	CASE(ANY, "the same over IPv6", whole_connection, AF_INET6),
	CASE(ANY, "TCP's memory is charged to each end, and given back", memory),
	CASE(BY_NAME, "later: another user accepts, and the mark changes", later_changes),
	CASE(ANY, "a type of service leaves the priority alone", priority_beside_tos),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
