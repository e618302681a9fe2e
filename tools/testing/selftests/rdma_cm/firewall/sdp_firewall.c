// SPDX-License-Identifier: GPL-2.0
/*
 * SDP gets through a rule set just if TCP does. Each case loads one, over a default-deny stateful
 * policy, and connects by TCP as the control, by a plain SDP socket, and by a hybrid one.
 */
#include <fcntl.h>
#include <linux/bpf.h>
#include <netinet/tcp.h>
#include <sys/syscall.h>

#include "sockets.h"

#define PORT		7300
#define CGROUP		"/sys/fs/cgroup/walled"
#define STATE		"ct state established,related accept; "
/* rxe's packets pass the firewall, as a real adapter's do not. */
#define ALWAYS		"udp dport 4791 accept; meta l4proto ipv6-icmp accept; "
#define OPEN		STATE "tcp dport 7300 ct state new accept; "
#define CHAIN(hook)	"chain extra { type filter hook " hook " priority -5; "
#define ROUTE		"chain extra { type route hook output priority -150; "
#define NAT(hook)	"chain extra { type nat hook " hook " priority -100; "

enum verdict { REFUSED, ALLOWED, ONLY_TCP };

static const struct rule_set {
	enum verdict verdict;
	const char *input;
	const char *output;
	const char *extra_chain;
} rule_sets[] = {
	{ ALLOWED, OPEN, OPEN },
	{ REFUSED, STATE, OPEN },
	{ REFUSED, OPEN, STATE },
	{ REFUSED, STATE "tcp dport 7300 reject with tcp reset; ", OPEN },
	/* The SYN-ACK may not leave. */
	{ REFUSED, OPEN, "tcp dport 7300 accept; " },
	{ ALLOWED, STATE "iifname cm1 tcp dport 7300 accept; ", OPEN },
	{ REFUSED, STATE "iifname cm0 tcp dport 7300 accept; ", OPEN },
	{ REFUSED, OPEN, OPEN, CHAIN("input") "ip saddr 192.0.2.1 tcp dport 7300 drop; "
			       "ip6 saddr 2001:db8::1 tcp dport 7300 drop; }" },
	{ ALLOWED, OPEN, STATE "meta skuid 0 tcp dport 7300 accept; " },
	{ REFUSED, OPEN, STATE "meta skuid 1000 tcp dport 7300 accept; " },
	{ REFUSED, OPEN, OPEN, CHAIN("prerouting") "tcp dport 7300 drop; }" },
	{ REFUSED, OPEN, OPEN, CHAIN("ingress device cm1") "tcp dport 7300 drop; }" },
	{ ONLY_TCP, OPEN, OPEN, NAT("postrouting") "tcp dport 7300 masquerade to :5000-5999; }" },
};

static void load_rules(const struct rule_set *rules)
{
	FILE *nft = popen("nft -f -", "w");

	CHECK(nft);
	fprintf(nft, "table inet wall; delete table inet wall\ntable inet wall {\n"
		"chain in { type filter hook input priority 0; policy drop; " ALWAYS "%s}\n"
		"chain out { type filter hook output priority 0; policy drop; " ALWAYS "%s}\n",
		rules->input, rules->output);
	fprintf(nft, "%s\n}\n", rules->extra_chain ?: "");
	CHECK_EQ(pclose(nft), 0);
}

/* Returns the protocol of the connection that the server gets, or 0 if there is none. */
static int reach(int protocol, union addr addr, int wait_ms)
{
	struct ends ends = {
		socket(addr.sa.sa_family, SOCK_STREAM, protocol),
		socket(addr.sa.sa_family, SOCK_STREAM | SOCK_NONBLOCK, protocol), -1,
	};
	int got = 0;

	set_option(ends.listener, SOL_SOCKET, SO_REUSEADDR, 1);
	bind_to(ends.listener, &addr);
	CHECK_OK(listen(ends.listener, 1));
	CHECK_ERRNO(connect_to(ends.client, addr), EINPROGRESS);
	if (readable(ends.listener, wait_ms)) {
		ends.server = accept(ends.listener, NULL, NULL);
		got = get_option(ends.server, SOL_SOCKET, SO_PROTOCOL);
		CHECK_OK(fcntl(ends.client, F_SETFL, 0));
		exchange(ends);
		close_with_reset(ends.server);
	}
	close(ends.client);
	close(ends.listener);
	return got;
}

static void agrees_with_tcp(int index)
{
	const struct rule_set *rules = &rule_sets[index];
	int tcp = rules->verdict == REFUSED ? 0 : IPPROTO_TCP;
	int sdp = rules->verdict == ALLOWED ? IPPROTO_SDP : 0;

	load_rules(rules);
	for (int i = 0; i < 2; i++) {
		union addr addr = addr_with_port(i ? site.server6 : site.server4, PORT);

		CHECK_EQ(reach(IPPROTO_TCP, addr, tcp ? PROMPT_MS : QUIET_MS), tcp);
		CHECK_EQ(reach(IPPROTO_SDP, addr, sdp ? PROMPT_MS : QUIET_MS), sdp);
		CHECK_EQ(reach(IPPROTO_SDP_HYBRID, addr, tcp ? PROMPT_MS : QUIET_MS), sdp ?: tcp);
	}
	if (!sdp)
		shell("rdmacm why port %d | grep -q FIREWALL_%s", PORT,
		      tcp ? "TRANSFORMS" : "REFUSED");
}

/* The client has the addresses and ports of a TCP connection that was made before the rule went. */
static void rides_on_no_connection(int unused)
{
	union addr addr = addr_with_port(site.server4, PORT + 1), own;
	int tcp_listener = socket(AF_INET, SOCK_STREAM, 0), client = socket_new(AF_INET, 0);
	struct ends tcp = { .client = socket(AF_INET, SOCK_STREAM, 0) };

	load_rules(&(struct rule_set) { ALLOWED, STATE "tcp dport 7301 accept; ", "accept; " });
	bind_to(tcp_listener, &addr);
	CHECK_OK(listen(tcp_listener, 1));
	CHECK_OK(connect_to(tcp.client, addr));
	tcp.server = accept(tcp_listener, NULL, NULL);
	own = local_name(tcp.client);
	listener_at(&addr, 1);
	shell("nft 'flush chain inet wall in; table inet wall { chain in { " ALWAYS STATE "}; }'");
	bind_to(client, &own);
	CHECK_ERRNO(connect_to(client, addr), ECONNREFUSED);
	exchange(tcp);
}

/* TCP's packets are marked for a route that leads nowhere. */
static void follows_no_other_route(int unused)
{
	struct rule_set rules = { REFUSED, OPEN, OPEN, ROUTE "tcp dport 7300 meta mark set 9; }" };
	union addr addr = addr_with_port(site.server4, PORT);

	load_rules(&rules);
	shell("ip link add tunnel up type dummy && ip route add default dev tunnel table 9");
	shell("ip rule add pref 1 fwmark 9 lookup 9");
	CHECK_EQ(reach(IPPROTO_TCP, addr, QUIET_MS), 0);
	CHECK_EQ(reach(IPPROTO_SDP, addr, QUIET_MS), 0);
	shell("ip rule delete pref 1 && ip link delete tunnel");
}

static void sees_source_mac(int unused)
{
	union addr addr = addr_with_port(site.server4, PORT);

	load_rules(&(struct rule_set) { ALLOWED, STATE, OPEN });
	shell("nft add rule inet wall in ether saddr $(cat /sys/class/net/cm0/address) accept");
	CHECK_EQ(reach(IPPROTO_TCP, addr, PROMPT_MS), IPPROTO_TCP);
	CHECK_EQ(reach(IPPROTO_SDP, addr, PROMPT_MS), IPPROTO_SDP);
}

static void leaves_no_entry(int unused)
{
	union addr addr = addr_with_port(site.server4, PORT + 2);

	load_rules(&(struct rule_set) { ALLOWED, STATE "tcp dport 7302 accept; ", "accept; " });
	CHECK_EQ(reach(IPPROTO_SDP, addr, PROMPT_MS), IPPROTO_SDP);
	shell("! grep dport=7302 /proc/net/nf_conntrack");
	shell("grep -q dport=4791 /proc/net/nf_conntrack");
}

/* The program lasts until this process exits. */
static void join_cgroup_with(enum bpf_prog_type type, enum bpf_attach_type hook,
			     const struct bpf_insn *code, size_t count)
{
	union bpf_attr load = {}, link = {};

	load.prog_type = type;
	load.expected_attach_type = hook;
	load.insns = (uintptr_t)code;
	load.insn_cnt = count;
	load.license = (uintptr_t)"GPL";
	link.link_create.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	link.link_create.target_fd = open(CGROUP, O_RDONLY);
	link.link_create.attach_type = hook;
	CHECK_OK(syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof(link)));
	shell("echo %d >" CGROUP "/cgroup.procs", getpid());
}

static void cgroup_refuses(int hook)
{
	static const int protocols[] = { IPPROTO_TCP, IPPROTO_SDP, IPPROTO_SDP_HYBRID };
	const struct bpf_insn refuse[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K },
		{ BPF_JMP | BPF_EXIT },
	};
	bool is_call = hook == BPF_CGROUP_INET4_CONNECT || hook == BPF_CGROUP_INET4_BIND;
	union addr addr = addr_with_port(site.server4, PORT);

	load_rules(&rule_sets[0]);
	join_cgroup_with(is_call ? BPF_PROG_TYPE_CGROUP_SOCK_ADDR : BPF_PROG_TYPE_CGROUP_SKB, hook,
			 refuse, ARRAY_SIZE(refuse));
	for (size_t i = 0; i < ARRAY_SIZE(protocols); i++) {
		int fd = socket(AF_INET, SOCK_STREAM, protocols[i]);

		if (hook == BPF_CGROUP_INET4_CONNECT)
			CHECK_ERRNO(connect_to(fd, addr), EPERM);
		else if (hook == BPF_CGROUP_INET4_BIND)
			CHECK_ERRNO(bind(fd, &addr.sa, addr_len(addr)), EPERM);
		else
			CHECK_EQ(reach(protocols[i], addr, QUIET_MS), 0);
	}
}

/* The program lets only SDP's own protocol through, so it refuses a hybrid socket half made. */
static void cgroup_refuses_socket(int unused)
{
	const struct bpf_insn code[] = {
		{ BPF_LDX | BPF_MEM | BPF_W, 0, 1, offsetof(struct bpf_sock, protocol) },
		{ BPF_ALU64 | BPF_AND | BPF_K, 0, 0, 0, 1 },
		{ BPF_JMP | BPF_EXIT },
	};

	join_cgroup_with(BPF_PROG_TYPE_CGROUP_SOCK, BPF_CGROUP_INET_SOCK_CREATE, code,
			 ARRAY_SIZE(code));
	CHECK_OK(socket(AF_INET, SOCK_STREAM, IPPROTO_SDP));
	CHECK_ERRNO(socket(AF_INET, SOCK_STREAM, IPPROTO_SDP_HYBRID), EPERM);
}

static const struct test_case cases[] = {
	CASE(ANY, "an open port", agrees_with_tcp, 0),
	CASE(ANY, "one that is closed for input", agrees_with_tcp, 1),
	CASE(ANY, "one that is closed for output", agrees_with_tcp, 2),
	CASE(ANY, "one that is rejected", agrees_with_tcp, 3),
	CASE(ANY, "replies that may not leave", agrees_with_tcp, 4),
	CASE(ANY, "a port that is open on this interface", agrees_with_tcp, 5),
	CASE(ANY, "and on another", agrees_with_tcp, 6),
	CASE(ANY, "a blocked source", agrees_with_tcp, 7),
	CASE(ANY, "output for this user", agrees_with_tcp, 8),
	CASE(ANY, "and for another", agrees_with_tcp, 9),
	CASE(ANY, "a drop before routing", agrees_with_tcp, 10),
	CASE(ANY, "a drop at ingress", agrees_with_tcp, 11),
	CASE(ANY, "NAT keeps a connection on TCP", agrees_with_tcp, 12),
	CASE(ANY, "so does a mark for another route", follows_no_other_route),
	CASE(ANY, "a port that is open for one MAC", sees_source_mac),
	CASE(ANY, "a request cannot pass for an established connection", rides_on_no_connection),
	CASE(ANY, "the check leaves no conntrack entry", leaves_no_entry),
	CASE(ANY, "a cgroup refuses connect", cgroup_refuses, BPF_CGROUP_INET4_CONNECT),
	CASE(ANY, "or bind", cgroup_refuses, BPF_CGROUP_INET4_BIND),
	CASE(ANY, "or input, as IPAddressDeny does", cgroup_refuses, BPF_CGROUP_INET_INGRESS),
	CASE(ANY, "or output", cgroup_refuses, BPF_CGROUP_INET_EGRESS),
	CASE(ANY, "or a socket, which then leaves nothing behind", cgroup_refuses_socket),
};

int main(int argc, char **argv)
{
	return run_socket_cases(argc, argv, cases, ARRAY_SIZE(cases));
}
