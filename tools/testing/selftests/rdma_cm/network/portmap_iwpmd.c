// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's side of rdma-core's iwpmd. A connection also works when no mapping
 * was made, so each case looks at what the daemon logs or says on its UDP port.
 */
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/netlink.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <rdma/rdma_netlink.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "suite.h"

#define MAPPER_PORT	3935
#define PORT		7471
#define MAPPED_PORT	7472
#define START_MS	20000
/* How long the kernel waits for the daemon. */
#define REPLY_MS	10000
/* Several datagrams' worth of replayed mappings. */
#define MANY		60

enum pm_type { PM_REQUEST, PM_ACCEPT, PM_ACK, PM_DENY, PM_TYPES };

/* Only a request has the last member. */
struct pm_message {
	uint8_t type_and_family;
	uint8_t lifetime;
	__be16 mapped_client_port;
	__be16 server_port;
	__be16 client_port;
	uint64_t handle;
	uint8_t client[16];
	uint8_t server[16];
	uint8_t mapped_client[16];
};

#define PM_REPLY_LEN	offsetof(struct pm_message, mapped_client)

static struct child iwpmd;
static int log_fd;

static enum pm_type type_of(const struct pm_message *msg)
{
	return msg->type_and_family >> 4 & 3;
}

static void set_type(struct pm_message *msg, enum pm_type type)
{
	msg->type_and_family = type << 4 | (msg->type_and_family & 0xf);
}

static void put_ip(uint8_t *field, union addr addr)
{
	if (addr.sa.sa_family == AF_INET)
		memcpy(field, &addr.in.sin_addr, sizeof(addr.in.sin_addr));
	else
		memcpy(field, &addr.in6.sin6_addr, sizeof(addr.in6.sin6_addr));
}

static union addr own(int port)
{
	return addr_with_port(env.addr, port);
}

/*
 * Starts iwpmd with a /dev of its own, where one socket of ours is both its syslog and its
 * service manager.
 */
static void exec_daemon(int fd, int unused)
{
	struct sockaddr_un log = { AF_UNIX, "/dev/log" };

	CHECK_OK(unshare(CLONE_NEWNS));
	CHECK_OK(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK_OK(mount("tmpfs", "/dev", "tmpfs", 0, NULL));
	CHECK_OK(bind(log_fd, (struct sockaddr *)&log, sizeof(log)));
	CHECK_OK(setenv("NOTIFY_SOCKET", log.sun_path, 1));
	CHECK_OK(execlp("iwpmd", "iwpmd", "--systemd", NULL));
}

/* Reads the log up to a line with @text. False once it has been silent for @ms. */
static bool logs(const char *text, int ms)
{
	while (readable(log_fd, ms)) {
		char line[512] = {};

		CHECK_OK(recv(log_fd, line, sizeof(line) - 1, 0));
		if (strstr(line, text))
			return true;
	}
	return false;
}

static void start_daemon(void)
{
	log_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	iwpmd = child_start(exec_daemon, 0);
	CHECK(logs("READY=1", START_MS));
}

/* The daemon logs each message of the kernel's that it cannot use. */
static void stop_daemon(void)
{
	char line[512] = {};

	child_kill(iwpmd);
	if (recv(log_fd, line, sizeof(line) - 1, MSG_DONTWAIT) > 0)
		fail(HERE, "the daemon complains: %s", line);
	close(log_fd);
}

/* The daemon ignores a handle that an earlier process has just used. */
static uint64_t new_handle(void)
{
	static uint32_t requests;

	return (uint64_t)getpid() << 32 | ++requests;
}

/*
 * A daemon that has just started can keep a reply until it has another to send. So ask it about
 * a port that nobody has mapped, in a copy of @msg.
 */
static void wake_sender(union addr mapper, struct pm_message msg)
{
	int fd = socket(mapper.sa.sa_family, SOCK_DGRAM, 0);

	msg.server_port = htons(1);
	msg.handle = new_handle();
	CHECK_OK(sendto(fd, &msg, sizeof(msg), 0, &mapper.sa, addr_len(mapper)));
	close(fd);
}

/* Asks as a remote mapper does for a @client whose connection will come from @mapped. */
static bool ask_for(union addr service, union addr client, union addr mapped)
{
	union addr mapper = addr_with_port(service, MAPPER_PORT);
	int fd = socket(service.sa.sa_family, SOCK_DGRAM, 0);
	uint64_t handle = new_handle();
	struct pm_message msg = {
		.type_and_family = service.sa.sa_family == AF_INET ? 4 : 6,
		.mapped_client_port = mapped.in.sin_port,
		.server_port = service.in.sin_port,
		.client_port = client.in.sin_port,
		.handle = handle,
	};
	bool accepted;

	put_ip(msg.client, client);
	put_ip(msg.server, service);
	put_ip(msg.mapped_client, mapped);
	CHECK_OK(connect(fd, &mapper.sa, addr_len(mapper)));
	CHECK_OK(send(fd, &msg, sizeof(msg), 0));
	for (int ms = 0; !readable(fd, QUIET_MS); ms += QUIET_MS) {
		CHECK(ms < PROMPT_MS);
		wake_sender(mapper, msg);
	}
	CHECK_EQ(recv(fd, &msg, sizeof(msg), 0), PM_REPLY_LEN);
	CHECK_EQ(msg.handle, handle);
	accepted = type_of(&msg) == PM_ACCEPT;
	if (accepted) {
		/* siw uses the host's TCP, and asks that its ports stay as they are. */
		CHECK_EQ(ntohs(msg.server_port), addr_port(service));
		set_type(&msg, PM_ACK);
		CHECK_OK(send(fd, &msg, PM_REPLY_LEN, 0));
	} else {
		CHECK_EQ(type_of(&msg), PM_DENY);
	}
	close(fd);
	return accepted;
}

static bool is_mapped(union addr service)
{
	union addr client = addr_with_port(service, 1);

	return ask_for(service, client, client);
}

/* Nothing waits for a removal or a replay. */
static void await_mapped(union addr service, bool mapped)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (is_mapped(service) != mapped) {
		if (now_ms() > deadline)
			fail(HERE, "port %d is %s mapped", addr_port(service),
			     mapped ? "not" : "still");
		sleep_ms(10);
	}
}

/* The kinds of message about @service that a raw UDP socket has seen, as a mask. */
static unsigned int captured_types(int tap, union addr service)
{
	size_t start = service.sa.sa_family == AF_INET ? sizeof(struct iphdr) : 0;
	unsigned int types = 0;

	while (readable(tap, types == BIT(PM_REQUEST) + BIT(PM_ACCEPT) ? PROMPT_MS : QUIET_MS)) {
		uint8_t packet[256] = {};
		struct pm_message msg;
		struct udphdr udp;

		CHECK_OK(recv(tap, packet, sizeof(packet), 0));
		memcpy(&udp, packet + start, sizeof(udp));
		memcpy(&msg, packet + start + sizeof(udp), sizeof(msg));
		if ((udp.source == htons(MAPPER_PORT) || udp.dest == htons(MAPPER_PORT)) &&
		    msg.server_port == service.in.sin_port)
			types |= BIT(type_of(&msg));
	}
	return types;
}

#define NOT_ASKED	0
#define ACCEPTED	(BIT(PM_REQUEST) | BIT(PM_ACCEPT) | BIT(PM_ACK))
#define DENIED		(BIT(PM_REQUEST) | BIT(PM_DENY))

/* A working connection, made without waiting for a timeout and after this UDP exchange. */
static struct pair connect_after(unsigned int exchange, struct rdma_cm_id *listener, union addr dst)
{
	int tap = socket(dst.sa.sa_family, SOCK_RAW, IPPROTO_UDP);
	long long start = now_ms();
	struct pair pair;

	CHECK_OK(tap);
	dst = addr_with_port(dst, addr_port(id_local(listener)));
	pair = pair_requested(listener, dst);
	CHECK_RANGE(now_ms() - start, 0, REPLY_MS / 2);
	CHECK_ADDR(rdma_get_local_addr(pair.server), dst);
	CHECK_ADDR(rdma_get_peer_addr(pair.server), id_local(pair.client));
	pair_accept(&pair);
	CHECK_ADDR(rdma_get_peer_addr(pair.client), dst);
	pair_transfer(&pair);
	CHECK_EQ(captured_types(tap, dst), exchange);
	close(tap);
	return pair;
}

static struct rdma_cm_id *listen_promptly(union addr addr)
{
	long long start = now_ms();
	struct rdma_cm_id *id = id_listening(RDMA_PS_TCP, addr);

	CHECK_RANGE(now_ms() - start, 0, REPLY_MS / 2);
	return id;
}

static void absent(int unused)
{
	connect_after(NOT_ASKED, listen_promptly(own(PORT)), env.addr);
}

static void life_cycle(int family)
{
	union addr addr = addr_with_port(family == AF_INET ? env.addr : env.addr6, PORT), source;
	struct pair pair;

	CHECK(!is_mapped(addr));
	pair = connect_after(ACCEPTED, listen_promptly(addr), addr);
	source = id_local(pair.client);
	CHECK(is_mapped(source));
	disconnect_both(pair.client, pair.server);
	id_free(pair.server);
	id_free(pair.client);
	await_mapped(source, false);
	CHECK(is_mapped(addr));
	id_free(pair.listener);
	await_mapped(addr, false);
}

static void started_before(int family)
{
	start_daemon();
	life_cycle(family);
	stop_daemon();
}

static void logged(int unused)
{
	long long deadline;
	char text[64];

	start_daemon();
	listen_promptly(own(PORT));
	snprintf(text, sizeof(text), "Local address IPV4 %s:%d(", addr_text(env.addr), PORT);
	/* It notices the signal only if that interrupts its main loop's wait. */
	deadline = now_ms() + PROMPT_MS;
	do {
		CHECK(now_ms() < deadline);
		CHECK_OK(tgkill(iwpmd.pid, iwpmd.pid, SIGUSR1));
	} while (!logs(text, QUIET_MS));
	child_kill(iwpmd);
}

static void wildcard(int unused)
{
	struct rdma_cm_id *listener;

	start_daemon();
	listener = listen_promptly(addr_parse("0.0.0.0", PORT));
	connect_after(ACCEPTED, listener, env.addr);
	connect_after(ACCEPTED, listener, env.addr2);
	id_free(listener);
	await_mapped(own(PORT), false);
	stop_daemon();
}

static void failed_calls(int unused)
{
	struct rdma_cm_id *client, *listener;
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	union addr taken = own(MAPPED_PORT);

	start_daemon();
	client = id_resolved(RDMA_PS_TCP, own(PORT));
	id_add_qp(client);
	expect_no_listener(client);
	await_mapped(id_local(client), false);

	CHECK_OK(bind(fd, &taken.sa, addr_len(taken)));
	listener = id_bound(RDMA_PS_TCP, taken);
	CHECK_ERRNO(rdma_listen(listener, 0), EADDRINUSE);
	await_mapped(taken, false);
	stop_daemon();
}

static void started_after(int unused)
{
	struct rdma_cm_id *early = listen_promptly(own(PORT));
	struct pair pair = connect_after(NOT_ASKED, early, env.addr);

	start_daemon();
	connect_after(ACCEPTED, listen_promptly(own(PORT + 2)), env.addr);
	connect_after(DENIED, early, env.addr);
	pair_transfer(&pair);
	id_free(early);
	CHECK(!is_mapped(own(PORT)));
	stop_daemon();
}

static void restarted(int unused)
{
	union addr addr6 = addr_with_port(env.addr6, PORT);
	struct rdma_cm_id *listeners[MANY];
	struct pair pair;

	start_daemon();
	for (int i = 0; i < MANY; i++)
		listeners[i] = listen_promptly(own(PORT + i));
	pair = connect_after(ACCEPTED, listen_promptly(addr6), addr6);
	stop_daemon();
	id_free(listeners[0]);

	start_daemon();
	for (int i = 1; i < MANY; i++)
		await_mapped(own(PORT + i), true);
	await_mapped(addr6, true);
	await_mapped(id_local(pair.client), true);
	CHECK(!is_mapped(own(PORT)));
	/* Before anything has made the kernel register again. */
	id_free(listeners[1]);
	await_mapped(own(PORT + 1), false);
	connect_after(ACCEPTED, listeners[2], env.addr);
	pair_transfer(&pair);
	stop_daemon();
}

static void killed(int unused)
{
	struct rdma_cm_id *listener;

	start_daemon();
	listener = listen_promptly(own(PORT));
	CHECK(is_mapped(own(PORT)));
	stop_daemon();
	connect_after(NOT_ASKED, listener, env.addr);
	connect_after(NOT_ASKED, listen_promptly(own(PORT + 2)), env.addr);
}

enum remote_behaviour { REMAPS, DENIES, KEEPS_SILENT, KILLS_DAEMON };

static union addr remote;
static int remote_mapper;

/* Answers one request, and expects the TCP connection where that answer leads. */
static void remote_host(int fd, int manner)
{
	union addr service = addr_with_port(remote, manner == REMAPS ? MAPPED_PORT : PORT), from;
	socklen_t len = sizeof(from);
	struct pm_message msg;
	char path[256];
	int tcp;

	snprintf(path, sizeof(path), "/run/netns/%s", env.peer_netns);
	CHECK_OK(setns(open(path, O_RDONLY), CLONE_NEWNET));
	tcp = socket(AF_INET, SOCK_STREAM, 0);
	CHECK_OK(bind(tcp, &service.sa, addr_len(service)));
	CHECK_OK(listen(tcp, 1));
	ipc_send(fd, 0);

	CHECK(readable(remote_mapper, START_MS));
	CHECK_EQ(recvfrom(remote_mapper, &msg, sizeof(msg), 0, &from.sa, &len), sizeof(msg));
	CHECK_EQ(type_of(&msg), PM_REQUEST);
	CHECK_EQ(ntohs(msg.server_port), PORT);
	CHECK_MEM(msg.client, &env.addr.in.sin_addr, sizeof(env.addr.in.sin_addr));
	set_type(&msg, manner == REMAPS ? PM_ACCEPT : PM_DENY);
	msg.server_port = service.in.sin_port;
	if (manner == KILLS_DAEMON)
		CHECK_OK(kill(iwpmd.pid, SIGKILL));
	else if (manner != KEEPS_SILENT)
		CHECK_OK(sendto(remote_mapper, &msg, PM_REPLY_LEN, 0, &from.sa, len));

	CHECK(readable(tcp, manner == KEEPS_SILENT ? 2 * REPLY_MS : REPLY_MS / 2));
	CHECK_OK(accept(tcp, &from.sa, &len));
	CHECK_ADDR(&from, own(ntohs(msg.mapped_client_port)));
	ipc_recv(fd);
}

static void to_remote_host(int manner)
{
	struct rdma_cm_id *id;
	struct child host;

	start_daemon();
	remote_mapper = peer_socket(SOCK_DGRAM, MAPPER_PORT, &remote);
	host = child_start(remote_host, manner);
	ipc_recv(host.fd);
	id = id_resolved(RDMA_PS_TCP, addr_with_port(remote, PORT));
	id_add_qp(id);
	CHECK_OK(id_connect(id, 0));
	ipc_send(host.fd, 0);
	child_finish(host);
	EXPECT(id, REJECTED, -ECONNRESET);
	stop_daemon();
}

/* An MPA Request of revision 1, with no private data. */
static struct rdma_cm_id *request_from(int tcp, struct rdma_cm_id *listener)
{
	static const char frame[20] = "MPA ID Req Frame\0\1\0";
	union addr service = id_local(listener);

	CHECK_OK(connect(tcp, &service.sa, addr_len(service)));
	CHECK_OK(send(tcp, frame, sizeof(frame), 0));
	return EXPECT_REQUEST(listener).id;
}

static void from_remote_host(int unused)
{
	union addr mapped, stranger, original;
	int announced = peer_socket(SOCK_STREAM, MAPPED_PORT, &mapped);
	int unannounced = peer_socket(SOCK_STREAM, MAPPED_PORT, &stranger);
	struct rdma_cm_id *listener;

	start_daemon();
	listener = listen_promptly(own(PORT));
	original = addr_with_port(mapped, 1234);
	CHECK(ask_for(own(PORT), original, mapped));
	/*
	 * The daemon informs the kernel after it has answered, but before it answers the next
	 * request.
	 */
	CHECK(is_mapped(own(PORT)));
	CHECK_ADDR(rdma_get_peer_addr(request_from(unannounced, listener)), stranger);
	CHECK_ADDR(rdma_get_peer_addr(request_from(announced, listener)), original);
	stop_daemon();
}

struct netlink_message {
	struct nlmsghdr hdr;
	union {
		struct {
			struct nlattr attr;
			uint16_t version;
		};
		struct nlmsgerr error;
	};
};

/* Sends a message with the body of a HELLO, and returns the first answer. */
static struct netlink_message send_to_kernel(int fd, int op, int version)
{
	struct netlink_message msg = {
		.hdr.nlmsg_len = NLMSG_LENGTH(NLA_HDRLEN + NLA_ALIGN(sizeof(msg.version))),
		.hdr.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_IWCM, op),
		.hdr.nlmsg_flags = NLM_F_REQUEST,
		.attr = { NLA_HDRLEN + sizeof(msg.version), IWPM_NLA_HELLO_ABI_VERSION },
		.version = version,
	};

	CHECK_OK(send(fd, &msg, msg.hdr.nlmsg_len, 0));
	CHECK(readable(fd, PROMPT_MS));
	CHECK_OK(recv(fd, &msg, sizeof(msg), 0));
	return msg;
}

static void versions(int unused)
{
	for (int version = IWPM_UABI_VERSION_MIN; version <= IWPM_UABI_VERSION + 1; version++) {
		int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
		struct netlink_message msg = send_to_kernel(fd, RDMA_NL_IWPM_HELLO, version);

		CHECK_EQ(msg.hdr.nlmsg_type, RDMA_NL_GET_TYPE(RDMA_NL_IWCM, RDMA_NL_IWPM_HELLO));
		CHECK_EQ(msg.version, version < IWPM_UABI_VERSION ? version : IWPM_UABI_VERSION);
		close(fd);
	}
}

static void drop_net_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	CHECK_OK(syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~BIT(CAP_NET_ADMIN);
	CHECK_OK(syscall(SYS_capset, &header, sets));
}

static void send_unprivileged(int unused_fd, int unused)
{
	int fd;

	drop_net_admin();
	fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	for (int op = 0; op < RDMA_NL_IWPM_NUM_OPS; op++) {
		struct netlink_message msg = send_to_kernel(fd, op, IWPM_UABI_VERSION);

		CHECK_EQ(msg.hdr.nlmsg_type, NLMSG_ERROR);
		/* Only the kernel sends that one. */
		CHECK_EQ(msg.error.error, op == RDMA_NL_IWPM_REMOVE_MAPPING ? -EINVAL : -EPERM);
	}
}

static void unprivileged(int unused)
{
	start_daemon();
	child_finish(child_start(send_unprivileged, 0));
	life_cycle(AF_INET);
	stop_daemon();
}

/* A process's first netlink socket has its pid for an address, unless it asks for another. */
static void take_address(int fd, int pid)
{
	struct sockaddr_nl addr = { .nl_family = AF_NETLINK, .nl_pid = pid };
	int netlink;

	CHECK_OK(setuid(NOBODY));
	netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	CHECK_OK(bind(netlink, (struct sockaddr *)&addr, sizeof(addr)));
	ipc_send(fd, 0);
	ipc_recv(fd);
	CHECK(!readable(netlink, 0));
}

static void address_reused(int unused)
{
	struct child heir;

	start_daemon();
	listen_promptly(own(PORT));
	CHECK(is_mapped(own(PORT)));
	stop_daemon();
	heir = child_start(take_address, iwpmd.pid);
	ipc_recv(heir.fd);
	listen_promptly(own(PORT + 2));
	ipc_send(heir.fd, 0);
	child_finish(heir);
}

static const struct test_case cases[] = {
	CASE(IWARP, "no daemon: no exchange and no delay", absent),
	CASE(IWARP, "started before: IPv4 mappings come and go", started_before, AF_INET),
	CASE(IWARP, "started before: IPv6 mappings come and go", started_before, AF_INET6),
	CASE(IWARP, "the daemon logs a listener's mapping", logged),
	CASE(IWARP, "a wildcard listener is mapped for every address", wildcard),
	CASE(IWARP, "a connect or listen that fails leaves no mapping", failed_calls),
	CASE(IWARP, "started after: new ids are mapped, and old ones still work", started_after),
	CASE(IWARP, "restarted: the mappings of live ids are replayed", restarted),
	CASE(IWARP, "killed: ids go on unmapped", killed),
	CASE(IWARP, "a connection goes to the port that the remote host names", to_remote_host,
	     REMAPS),
	CASE(IWARP, "it goes to the plain port if the remote host denies", to_remote_host, DENIES),
	CASE(IWARP, "or if that host never answers", to_remote_host, KEEPS_SILENT),
	CASE(IWARP, "or, at once, if the daemon dies meanwhile", to_remote_host, KILLS_DAEMON),
	CASE(IWARP, "a request shows the remote client's unmapped address", from_remote_host),
	CASE(IWARP, "HELLO is answered with the lower version", versions),
	CASE(IWARP, "without CAP_NET_ADMIN every message is refused", unprivileged),
	CASE(IWARP, "a dead daemon's netlink address gets nothing more", address_reused),
	CASE(IWARP | BY_NAME, "a daemon that already runs is used", life_cycle, AF_INET),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
