// SPDX-License-Identifier: GPL-2.0
/* What the root of a user namespace may not do: the host's devices are visible to it. */
#include <sched.h>

#include "fabric.h"
#include "failure_trace.h"
#include "sockets.h"

#define LOW_PORT 1000

static void open_low_ports(void)
{
	CHECK_OK(unshare(CLONE_NEWUSER | CLONE_NEWNET));
	write_file("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
}

static void low_ports(int unused)
{
	union addr any = addr_parse("0.0.0.0", 0);
	struct rdma_cm_id *id;

	open_low_ports();
	write_file("/proc/sys/net/ipv4/ip_local_port_range", "1000 1024");
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), addr_with_port(any, LOW_PORT)), EACCES);
	id = id_bound(RDMA_PS_TCP, any);
	CHECK_EQ(addr_port(id_local(id)), 1024);
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), any), EADDRNOTAVAIL);
	write_file("/proc/sys/net/ipv4/ip_local_port_range", "22 22");
	CHECK_ERRNO(id_bind(id_new(RDMA_PS_TCP), any), EACCES);
}

static int serve_sdp(int port)
{
	union addr any = addr_parse("0.0.0.0", port);
	int fd = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);

	CHECK_OK(fd);
	return bind(fd, &any.sa, addr_len(any)) ?: listen(fd, 1);
}

static void low_sdp_port(int unused)
{
	CHECK_OK(unshare(CLONE_NEWUSER));
	CHECK_ERRNO(serve_sdp(LOW_PORT), EACCES);
	CHECK_OK(serve_sdp(1024));
}

static void serve_sdp_once_enabled(int fd, int unused)
{
	open_low_ports();
	ipc_send(fd, 0);
	ipc_recv(fd);
	CHECK_OK(serve_sdp(LOW_PORT));
	ipc_send(fd, 0);
	ipc_recv(fd);
}

/* As with TCP, the namespace's owner decides. So the host's clients must not get there. */
static void own_sdp_port(int unused)
{
	int outsider = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP);
	union addr host = addr_with_port(env.addr, LOW_PORT);
	struct child server = child_start(serve_sdp_once_enabled, 0);

	ipc_recv(server.fd);
	shell("nsenter --net --target %d sysctl -qw net.sdp.enabled=1", server.pid);
	ipc_send(server.fd, 0);
	ipc_recv(server.fd);
	CHECK_ERRNO(connect(outsider, &host.sa, addr_len(host)), ECONNREFUSED);
	ipc_send(server.fd, 0);
	child_finish(server);
}

static int proxy_for_another(void)
{
	struct rdma_cm_endpoint endpoint = {};

	memcpy(endpoint.gid, addr_gid(env.spare_addr).raw, sizeof(endpoint.gid));
	return id_set_cm_option(id_new(RDMA_PS_TCP), PROXY_FOR, &endpoint);
}

static void proxy(int namespaces)
{
	start_trace();
	CHECK_OK(proxy_for_another());
	CHECK_OK(unshare(namespaces));
	CHECK_ERRNO(proxy_for_another(), EPERM);
	EXPECT_ANY_REASON(NEEDS_NET_ADMIN);
}

static const struct test_case cases[] = {
	CASE(ROCE, "a namespace of one's own gives no privileged port", low_ports),
	CASE(ROCE, "a user namespace gives no privileged SDP port", low_sdp_port),
	CASE(ROCE, "a network namespace's SDP port is not the host's", own_sdp_port),
	CASE(ROCE, "the root of a user namespace is no proxy", proxy, CLONE_NEWUSER),
	CASE(ROCE, "nor in a network namespace of its own", proxy, CLONE_NEWUSER | CLONE_NEWNET),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
