// SPDX-License-Identifier: GPL-2.0
/* The arguments and replies of each command of the rdma_cm device, good and bad. */
#include <sys/mman.h>
#include <sys/stat.h>

#include "suite.h"
#include "ucm.h"

#define NO_HANDLE	0x7ffffff0
#define PORT		7471
#define PATH_FLAGS	(IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL)

static struct handle fresh(enum rdma_port_space ps)
{
	return ucm_create(ucm_open(), ps, 1);
}

static struct handle bound(enum rdma_port_space ps)
{
	struct handle handle = fresh(ps);

	CHECK_OK(submit(COMMAND(BIND, handle)));
	return handle;
}

static struct handle resolved(void)
{
	struct handle handle = fresh(RDMA_PS_TCP);

	ucm_resolve(handle, addr_with_port(env.addr, PORT));
	return handle;
}

static struct command *query(struct handle handle, int option)
{
	struct command *cmd = COMMAND(QUERY, handle);

	cmd->query.option = option;
	CHECK_OK(submit(cmd));
	return cmd;
}

static int set_option(struct handle handle, int level, int name, const void *value, size_t len)
{
	struct command *cmd = COMMAND(SET_OPTION, handle);

	cmd->option.level = level;
	cmd->option.optname = name;
	cmd->option.optval = (uintptr_t)value;
	cmd->option.optlen = len;
	return submit(cmd);
}

static void device_file(int unused)
{
	int fd = ucm_open();
	struct stat st;

	CHECK_OK(fstat(fd, &st));
	CHECK_EQ(st.st_mode, S_IFCHR | 0666);
	CHECK_EQ(read_number("/sys/class/misc/rdma_cm/abi_version"), 4);
	CHECK_ERRNO(lseek(fd, 0, SEEK_SET), ESPIPE);
	CHECK_ERRNO(read(fd, &st, sizeof(st)), EINVAL);
}

static void short_writes(int unused)
{
	struct handle handle = fresh(RDMA_PS_TCP);

	for (int op = 0; op < command_count(); op++) {
		struct command *cmd = command_new(op, handle);
		size_t lengths[] = { 1, sizeof(cmd->hdr) - 1, sizeof(cmd->hdr),
				     sizeof(cmd->hdr) + cmd->hdr.in - 1 };

		for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
			check_errno(HERE, command_name(op), write(handle.fd, cmd, lengths[i]),
				    EINVAL);
	}
	CHECK_OK(submit(COMMAND(BIND, handle)));
}

static void long_write(int unused)
{
	struct command *cmd = COMMAND(BIND, fresh(RDMA_PS_TCP));

	CHECK_EQ(write(cmd->fd, cmd, sizeof(*cmd)), sizeof(*cmd));
}

static void unknown_commands(int unused)
{
	const uint32_t ops[] = { command_count(), UCM_MAX_COMMANDS, 0x100, 0x80000000, ~0U };
	struct command *cmd = COMMAND(GET_OPTION, fresh(RDMA_PS_TCP));

	CHECK_ERRNO(submit(cmd), UCM_UNSUPPORTED);
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		cmd->hdr.cmd = ops[i];
		CHECK_ERRNO(submit(cmd), EINVAL);
	}
}

static void write_inherited(int sock, int fd)
{
	CHECK_ERRNO(submit(COMMAND(CREATE_ID, (struct handle){ .fd = fd })), EACCES);
}

static void other_credentials(int unused)
{
	child_finish(child_start(write_inherited, ucm_open()));
}

static void bad_pointers(int unused)
{
	struct handle handle = fresh(RDMA_PS_TCP);
	struct command *create = COMMAND(CREATE_ID, handle), *cmd = COMMAND(QUERY, handle);
	void *unmapped = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK_ERRNO(write(handle.fd, unmapped, sizeof(cmd->query)), EFAULT);
	create->create.response = 0;
	CHECK_ERRNO(submit(create), EFAULT);
	cmd->query.response = 0;
	CHECK_ERRNO(submit(cmd), EFAULT);
	CHECK_ERRNO(set_option(handle, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, unmapped, 1), EFAULT);
	CHECK_EQ(ucm_destroy(handle), 0);
}

static void no_room_for_reply(int unused)
{
	static const struct {
		int op;
		size_t least;
	} replies[] = {
		{ UCMA_CMD_CREATE_ID, 4 },
		{ UCMA_CMD_DESTROY_ID, 4 },
		{ UCMA_CMD_JOIN_IP_MCAST, 4 },
		{ UCMA_CMD_JOIN_MCAST, 4 },
		{ UCMA_CMD_LEAVE_MCAST, 4 },
		{ UCMA_CMD_INIT_QP_ATTR, sizeof(struct ib_uverbs_qp_attr) },
		{ UCMA_CMD_QUERY, offsetof(struct ucma_abi_query_addr_resp, ibdev_index) },
		{ UCMA_CMD_QUERY_ROUTE, offsetof(struct ucma_abi_query_route_resp, ibdev_index) },
		{ UCMA_CMD_GET_EVENT, offsetof(struct ucma_abi_event_resp, ece) - 4 },
	};
	struct handle handle = bound(RDMA_PS_UDP);

	CHECK_OK(submit(COMMAND(RESOLVE_ADDR, handle)));
	CHECK(readable(handle.fd, PROMPT_MS));
	for (size_t i = 0; i < ARRAY_SIZE(replies); i++) {
		struct command *cmd = command_new(replies[i].op, handle);

		cmd->hdr.out = replies[i].least - 1;
		check_errno(HERE, command_name(replies[i].op), submit(cmd), ENOSPC);
		/* The last three have grown, and their old size still works. */
		cmd->hdr.out++;
		if (i >= ARRAY_SIZE(replies) - 3)
			check_errno(HERE, command_name(replies[i].op), submit(cmd), 0);
	}
	CHECK_EQ(ucm_destroy(handle), 1);
}

static void unknown_handle(int unused)
{
	struct handle handle = fresh(RDMA_PS_UDP);

	ucm_destroy(handle);
	for (int i = 0; i < 2; i++, handle.id = NO_HANDLE) {
		check_all_commands_fail(handle, ENOENT);
		CHECK_ERRNO(submit(COMMAND(DESTROY_ID, handle)), ENOENT);
		CHECK_ERRNO(submit(COMMAND(MIGRATE_ID, handle)), ENOENT);
		CHECK_ERRNO(submit(COMMAND(LEAVE_MCAST, handle)), ENOENT);
	}
}

static void foreign_handle(int unused)
{
	struct handle handle = bound(RDMA_PS_TCP), foreign = { ucm_open(), handle.id };

	check_all_commands_fail(foreign, EINVAL);
	CHECK_ERRNO(submit(COMMAND(DESTROY_ID, foreign)), EINVAL);
	CHECK_ERRNO(submit(COMMAND(MIGRATE_ID, foreign)), EINVAL);
	CHECK_OK(submit(COMMAND(LISTEN, handle)));
	CHECK_EQ(ucm_destroy(handle), 0);
}

static void no_device(int unused)
{
	static const int ops[] = {
		UCMA_CMD_RESOLVE_ROUTE, UCMA_CMD_CONNECT, UCMA_CMD_ACCEPT, UCMA_CMD_REJECT,
		UCMA_CMD_DISCONNECT, UCMA_CMD_INIT_QP_ATTR, UCMA_CMD_NOTIFY,
		UCMA_CMD_JOIN_IP_MCAST, UCMA_CMD_JOIN_MCAST,
	};
	struct handle handle = fresh(RDMA_PS_UDP);
	struct command *route = COMMAND(QUERY_ROUTE, handle);

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		check_errno(HERE, command_name(ops[i]), submit(command_new(ops[i], handle)),
			    EINVAL);
	CHECK_EQ(query(handle, UCMA_QUERY_ADDR)->reply.addr.node_guid, 0);
	CHECK_EQ(query(handle, UCMA_QUERY_PATH)->reply.path.num_paths, 0);
	CHECK_OK(submit(route));
	CHECK_EQ(route->reply.route.node_guid, 0);
}

static void create_id(int unused)
{
	static const int spaces[] = { RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IPOIB, RDMA_PS_IB };
	struct handle handle = fresh(RDMA_PS_TCP);
	struct command *cmd = COMMAND(CREATE_ID, handle);

	cmd->create.ps = 0x0107;
	CHECK_ERRNO(submit(cmd), EINVAL);
	ucm_destroy(handle);
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		struct handle again = ucm_create(handle.fd, spaces[i], 1);

		/* Handles are reused, so they stay small. */
		CHECK_RANGE(again.id, 0, 255);
		ucm_destroy(again);
	}
}

static void address_arguments(int unused)
{
	struct handle handle = fresh(RDMA_PS_UDP);
	struct command *cmd = COMMAND(BIND, handle);

	cmd->bind.addr_size = sizeof(struct sockaddr_in6);
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->bind.addr_size = 0;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd = COMMAND(BIND, handle);
	cmd->bind.reserved = 1;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd = COMMAND(BIND, handle);
	cmd->bind.addr.ss_family = AF_UNIX;
	CHECK_ERRNO(submit(cmd), EINVAL);
	/* An AF_IB address does not fit in the older commands. */
	cmd = COMMAND(BIND_IP, handle);
	cmd->bind_ip.addr.sin6_family = AF_IB;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd = COMMAND(RESOLVE_IP, handle);
	cmd->resolve_ip.dst_addr.sin6_family = AF_IB;
	CHECK_ERRNO(submit(cmd), EINVAL);

	cmd = COMMAND(RESOLVE_ADDR, handle);
	cmd->resolve.dst_size++;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd = COMMAND(RESOLVE_ADDR, handle);
	cmd->resolve.reserved = 1;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->resolve.reserved = 0;
	cmd->resolve.src_addr = env.addr.storage;
	cmd->resolve.src_size = sizeof(struct sockaddr_in6);
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->resolve.src_size = sizeof(struct sockaddr_in);
	CHECK_OK(submit(cmd));
	UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0);
}

static void ip_commands(int unused)
{
	union addr src = addr_with_port(env.addr, PORT), dst = addr_with_port(env.addr2, PORT + 1);
	union ibv_gid sgid = addr_gid(src), dgid = addr_gid(dst);
	struct handle handle = fresh(RDMA_PS_TCP);
	struct command *cmd = COMMAND(BIND_IP, handle);
	struct ucma_abi_query_route_resp *route;

	cmd->bind_ip.addr = src.in6;
	CHECK_OK(submit(cmd));
	cmd = COMMAND(RESOLVE_IP, handle);
	cmd->resolve_ip.dst_addr = dst.in6;
	CHECK_OK(submit(cmd));
	UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0);

	cmd = COMMAND(QUERY_ROUTE, handle);
	route = &cmd->reply.route;
	for (int paths = 0; paths <= 1; paths++) {
		if (paths) {
			CHECK_OK(submit(COMMAND(RESOLVE_ROUTE, handle)));
			UCM_EXPECT(handle.fd, ROUTE_RESOLVED, 0);
		}
		CHECK_OK(submit(cmd));
		CHECK_EQ(route->node_guid, env.guid);
		CHECK_EQ(route->ibdev_index, env.device_index);
		CHECK_EQ(route->port_num, 1);
		CHECK_ADDR(&route->src_addr, src);
		CHECK_ADDR(&route->dst_addr, dst);
		CHECK_EQ(route->num_paths, env.transport == ROCE && paths);
		CHECK_PADDED(&route->ib_route[1], 0, sizeof(route->ib_route[1]));
		if (env.transport != ROCE)
			continue;
		CHECK_MEM(route->ib_route[0].sgid, &sgid, sizeof(sgid));
		CHECK_MEM(route->ib_route[0].dgid, &dgid, sizeof(dgid));
		CHECK_EQ(route->ib_route[0].pkey, 0xffff);
	}
}

static void query_addr(int unused)
{
	struct handle handle = resolved();
	struct command *cmd = query(handle, UCMA_QUERY_ADDR);
	struct ucma_abi_query_addr_resp *addr = &cmd->reply.addr;
	int port = addr_port(addr_from(&addr->src_addr));

	CHECK_EQ(addr->node_guid, env.guid);
	CHECK_EQ(addr->ibdev_index, env.device_index);
	CHECK_EQ(addr->port_num, 1);
	CHECK_EQ(addr->src_size, sizeof(struct sockaddr_in));
	CHECK_EQ(addr->dst_size, sizeof(struct sockaddr_in));
	CHECK_ADDR(&addr->src_addr, addr_with_port(env.addr, port));
	CHECK_ADDR(&addr->dst_addr, addr_with_port(env.addr, PORT));
	CHECK_PADDED((char *)&addr->dst_addr + addr->dst_size, 0,
		     sizeof(addr->dst_addr) - addr->dst_size);

	cmd->query.option = UCM_QUERY_IB_SERVICE + (command_count() == UCM_MAX_COMMANDS);
	CHECK_ERRNO(submit(cmd), UCM_UNSUPPORTED);
}

static void query_gid(int unused)
{
	struct handle handle = resolved();
	int port = addr_port(addr_from(&query(handle, UCMA_QUERY_ADDR)->reply.addr.src_addr));
	struct ucma_abi_query_addr_resp *reply = &query(handle, UCMA_QUERY_GID)->reply.addr;
	union addr src = addr_from(&reply->src_addr), dst = addr_from(&reply->dst_addr);
	union ibv_gid gid = addr_gid(env.addr);

	CHECK_EQ(reply->src_size, sizeof(src.ib));
	CHECK_EQ(reply->dst_size, sizeof(dst.ib));
	CHECK_EQ(src.ib.sib_family, AF_IB);
	CHECK_EQ(dst.ib.sib_family, AF_IB);
	CHECK_EQ(be64toh(src.ib.sib_sid), RDMA_IB_IP_PS_TCP | port);
	CHECK_EQ(be64toh(dst.ib.sib_sid), RDMA_IB_IP_PS_TCP | PORT);
	if (env.transport == IWARP) {
		CHECK_EQ(query(handle, UCMA_QUERY_PATH)->reply.path.num_paths, 0);
		return;
	}
	CHECK_MEM(&src.ib.sib_addr, &gid, sizeof(gid));
	CHECK_MEM(&dst.ib.sib_addr, &gid, sizeof(gid));
}

static void query_path(int unused)
{
	struct command *cmd = query(resolved(), UCMA_QUERY_PATH);
	struct ibv_path_data *data = cmd->reply.path.path_data;
	union ibv_gid gid = addr_gid(env.addr);
	const int exactly = 2 << 6;

	CHECK_EQ(cmd->reply.path.num_paths, 1);
	CHECK_EQ(data->flags, PATH_FLAGS);
	CHECK_MEM(&data->path.sgid, &gid, sizeof(gid));
	CHECK_MEM(&data->path.dgid, &gid, sizeof(gid));
	CHECK_EQ(data->path.pkey, 0xffff);
	CHECK(data->path.reversible_numpath & IBV_PATH_RECORD_REVERSIBLE);
	CHECK_EQ(data->path.packetlifetime, exactly | 16);
	CHECK_EQ(data->path.mtu & 0xc0, exactly);

	cmd->hdr.out = sizeof(cmd->reply.path) + sizeof(*data) - 1;
	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.path.num_paths, 1);
	cmd->hdr.out = sizeof(cmd->reply.path) - 1;
	CHECK_ERRNO(submit(cmd), ENOSPC);
}

static void init_qp_attr(int unused)
{
	struct command *cmd = COMMAND(INIT_QP_ATTR, bound(RDMA_PS_TCP));

	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.qp_attr.qp_state, IBV_QPS_INIT);
	CHECK_EQ(cmd->reply.qp_attr.port_num, 1);
	cmd->qp_attr.qp_state = IBV_QPS_ERR + 1;
	CHECK_ERRNO(submit(cmd), EINVAL);
}

static void id_options(int unused)
{
	static const struct {
		int name;
		size_t len;
	} options[] = {
		{ RDMA_OPTION_ID_TOS, 1 },
		{ RDMA_OPTION_ID_REUSEADDR, sizeof(int) },
		{ RDMA_OPTION_ID_AFONLY, sizeof(int) },
		{ RDMA_OPTION_ID_ACK_TIMEOUT, 1 },
	};
	struct handle handle = fresh(RDMA_PS_TCP);
	int value[2] = { 1 };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		int name = options[i].name, len = options[i].len;

		CHECK_ERRNO(set_option(handle, RDMA_OPTION_ID, name, value, len - 1), EINVAL);
		CHECK_ERRNO(set_option(handle, RDMA_OPTION_ID, name, value, len + 1), EINVAL);
		CHECK_OK(set_option(handle, RDMA_OPTION_ID, name, value, len));
	}
	CHECK_ERRNO(set_option(handle, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS, value, ~0U), EINVAL);
	CHECK_ERRNO(set_option(handle, RDMA_OPTION_ID, 4, value, 1), UCM_UNSUPPORTED);
	CHECK_ERRNO(set_option(handle, RDMA_OPTION_IB, 0, value, 1), UCM_UNSUPPORTED);
	CHECK_ERRNO(set_option(handle, RDMA_OPTION_IB + 1, 0, value, 1), UCM_UNSUPPORTED);
	CHECK_ERRNO(set_option(fresh(RDMA_PS_UDP), RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
			       value, 1), EINVAL);
}

static int set_paths(struct handle handle, struct ibv_path_data *paths, size_t len)
{
	return set_option(handle, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, paths, len);
}

static void path_option(int unused)
{
	struct ibv_path_data path = query(resolved(), UCMA_QUERY_PATH)->reply.path.path_data[0];
	struct ibv_path_data paths[] = { path, path, path };
	struct handle handle = fresh(RDMA_PS_TCP);

	paths[0].flags |= IBV_PATH_FLAG_ALTERNATE;
	paths[1].path.tclass = 0x68;
	CHECK_ERRNO(set_paths(handle, paths, sizeof(paths)), EINVAL);
	CHECK_OK(submit(COMMAND(RESOLVE_ADDR, handle)));
	UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0);
	CHECK_ERRNO(set_paths(handle, paths, sizeof(path)), EINVAL);
	CHECK_ERRNO(set_paths(handle, paths, sizeof(paths) - 1), EINVAL);
	CHECK_OK(set_paths(handle, paths, sizeof(paths)));
	UCM_EXPECT(handle.fd, ROUTE_RESOLVED, 0);
	CHECK_EQ(query(handle, UCMA_QUERY_PATH)->reply.path.path_data[0].path.tclass, 0x68);
	CHECK_ERRNO(set_paths(handle, paths, sizeof(paths)), EINVAL);
}

/* A client with a route to a listener on another file, whose descriptor goes in @server_fd. */
static struct handle towards_listener(int *server_fd)
{
	struct handle listener = fresh(RDMA_PS_TCP), client = fresh(RDMA_PS_TCP);

	ucm_resolve(client, ucm_listen(listener, env.addr, 0));
	*server_fd = listener.fd;
	return client;
}

static void connect_and_accept(int unused)
{
	struct handle server, client = towards_listener(&server.fd);
	struct command *cmd = COMMAND(CONNECT, client);
	uint32_t qpn = cmd->connect.conn_param.qp_num;
	struct ucma_abi_event_resp ev;

	cmd->connect.conn_param.valid = 0;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->connect.conn_param.valid = 1;
	cmd->connect.conn_param.qp_num |= 0xff000000;
	cmd->connect.ece.vendor_id = 0x123456;
	cmd->hdr.in -= sizeof(cmd->connect.ece) + 1;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->hdr.in++;
	CHECK_OK(submit(cmd));
	ev = UCM_EXPECT(server.fd, CONNECT_REQUEST, 0);
	CHECK_EQ(ev.ece.vendor_id, 0);
	CHECK_EQ(ev.param.conn.qp_num, env.transport == ROCE ? qpn : 0);

	server.id = ev.id;
	cmd = COMMAND(ACCEPT, server);
	cmd->accept.uid = 2;
	cmd->accept.ece.vendor_id = 0x123456;
	cmd->hdr.in -= sizeof(cmd->accept.ece) + 1;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->hdr.in++;
	CHECK_OK(submit(cmd));
	if (env.transport == ROCE) {
		CHECK_EQ(UCM_EXPECT(client.fd, CONNECT_RESPONSE, 0).ece.vendor_id, 0);
		cmd = COMMAND(ACCEPT, client);
		cmd->accept.conn_param.valid = 0;
		cmd->accept.uid = 3;
		CHECK_OK(submit(cmd));
	} else {
		UCM_EXPECT(client.fd, ESTABLISHED, 0);
	}
	CHECK_EQ(UCM_EXPECT(server.fd, ESTABLISHED, 0).uid, 2);
	CHECK_ERRNO(submit(COMMAND(NOTIFY, server)), env.transport == ROCE ? EISCONN : 0);

	CHECK_OK(submit(COMMAND(DISCONNECT, server)));
	CHECK_EQ(UCM_EXPECT(client.fd, DISCONNECTED, 0).uid, 1);
}

static void reject_reason(int reason)
{
	struct handle server, client = towards_listener(&server.fd);
	struct command *cmd;

	CHECK_OK(submit(COMMAND(CONNECT, client)));
	server.id = UCM_EXPECT(server.fd, CONNECT_REQUEST, 0).id;
	cmd = COMMAND(REJECT, server);
	cmd->reject.reason = REJ_STALE;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd->reject.reason = reason;
	CHECK_OK(submit(cmd));
	UCM_EXPECT(client.fd, REJECTED,
		   reason && env.transport == ROCE ? reason : refused_status());
}

static const struct test_case cases[] = {
	CASE(BOTH, "the device file", device_file),
	CASE(BOTH, "every command, cut short", short_writes),
	CASE(BOTH, "a write returns its whole length", long_write),
	CASE(BOTH, "unknown commands", unknown_commands),
	CASE(BOTH, "a file opened with other credentials", other_credentials),
	CASE(BOTH, "bad pointers", bad_pointers),
	CASE(BOTH, "no room for the reply", no_room_for_reply),
	CASE(BOTH, "every command, with a stale or unknown handle", unknown_handle),
	CASE(BOTH, "every command, with another file's handle", foreign_handle),
	CASE(BOTH, "commands on an id without a device", no_device),
	CASE(BOTH, "CREATE_ID", create_id),
	CASE(BOTH, "sizes and families in BIND and RESOLVE_ADDR", address_arguments),
	CASE(BOTH, "BIND_IP, RESOLVE_IP and QUERY_ROUTE", ip_commands),
	CASE(BOTH, "QUERY of addresses", query_addr),
	CASE(BOTH, "QUERY of GIDs", query_gid),
	CASE(ROCE, "QUERY of the path", query_path),
	CASE(BOTH, "INIT_QP_ATTR", init_qp_attr),
	CASE(BOTH, "SET_OPTION sizes and names", id_options),
	CASE(ROCE, "SET_OPTION of a path", path_option),
	CASE(BOTH, "CONNECT and ACCEPT without ECE, NOTIFY, DISCONNECT", connect_and_accept),
	CASE(BOTH, "REJECT with no reason", reject_reason, 0),
	CASE(BOTH, "REJECT for a vendor option", reject_reason, REJ_VENDOR_OPTION),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
