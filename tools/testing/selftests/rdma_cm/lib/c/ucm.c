// SPDX-License-Identifier: GPL-2.0
/* Builds and submits the commands of /dev/infiniband/rdma_cm; see ucm.h. */
#include <fcntl.h>
#include <pthread.h>

#include "ucm.h"

#define SIZE(member)	sizeof_field(struct command, member)
#define AT(member)	offsetof(struct command, member)

/* An offset of 0 means that the command has no such field. */
static const struct layout {
	const char *name;
	size_t size;
	size_t id_at;
	size_t response_at;
	size_t reply_size;
} layouts[UCM_MAX_COMMANDS] = {
	{ "CREATE_ID", SIZE(create), 0, AT(create.response), SIZE(reply.id) },
	{ "DESTROY_ID", SIZE(destroy), AT(destroy.id), AT(destroy.response), SIZE(reply.id) },
	{ "BIND_IP", SIZE(bind_ip), AT(bind_ip.id) },
	{ "RESOLVE_IP", SIZE(resolve_ip), AT(resolve_ip.id) },
	{ "RESOLVE_ROUTE", SIZE(route), AT(route.id) },
	{ "QUERY_ROUTE", SIZE(query), AT(query.id), AT(query.response), SIZE(reply.route) },
	{ "CONNECT", SIZE(connect), AT(connect.id) },
	{ "LISTEN", SIZE(listen), AT(listen.id) },
	{ "ACCEPT", SIZE(accept), AT(accept.id) },
	{ "REJECT", SIZE(reject), AT(reject.id) },
	{ "DISCONNECT", SIZE(disconnect), AT(disconnect.id) },
	{ "INIT_QP_ATTR", SIZE(qp_attr), AT(qp_attr.id), AT(qp_attr.response),
	  SIZE(reply.qp_attr) },
	{ "GET_EVENT", SIZE(get_event), 0, AT(get_event.response), SIZE(reply.event) },
	{ "GET_OPTION", SIZE(option) },
	{ "SET_OPTION", SIZE(option), AT(option.id) },
	{ "NOTIFY", SIZE(notify), AT(notify.id) },
	{ "JOIN_IP_MCAST", SIZE(join_ip), AT(join_ip.id), AT(join_ip.response), SIZE(reply.id) },
	{ "LEAVE_MCAST", SIZE(destroy), AT(destroy.id), AT(destroy.response), SIZE(reply.id) },
	{ "MIGRATE_ID", SIZE(migrate), AT(migrate.id), AT(migrate.response), SIZE(reply.id) },
	{ "QUERY", SIZE(query), AT(query.id), AT(query.response), SIZE(reply.addr) },
	{ "BIND", SIZE(bind), AT(bind.id) },
	{ "RESOLVE_ADDR", SIZE(resolve), AT(resolve.id) },
	{ "JOIN_MCAST", SIZE(join), AT(join.id), AT(join.response), SIZE(reply.id) },
	{ "RESOLVE_IB_SERVICE", SIZE(service), AT(service.id) },
	{ "WRITE_CM_EVENT", SIZE(write), AT(write.id) },
};

const char *command_name(int op)
{
	return layouts[op].name;
}

bool command_takes_id(int op)
{
	return layouts[op].id_at && op != UCMA_CMD_LEAVE_MCAST;
}

/* From the range that RFC 5771 keeps for documentation. */
union addr mcast_group(void)
{
	return addr_parse("233.252.0.1", 0);
}

static void fill_arguments(struct command *cmd)
{
	static const uint8_t tos;

	switch (cmd->hdr.cmd) {
	case UCMA_CMD_CREATE_ID:
		cmd->create.ps = RDMA_PS_TCP;
		break;
	case UCMA_CMD_BIND_IP:
		cmd->bind_ip.addr = env.addr.in6;
		break;
	case UCMA_CMD_BIND:
		cmd->bind.addr = env.addr.storage;
		cmd->bind.addr_size = addr_len(env.addr);
		break;
	case UCMA_CMD_RESOLVE_IP:
		cmd->resolve_ip.dst_addr = env.addr.in6;
		cmd->resolve_ip.timeout_ms = PROMPT_MS;
		break;
	case UCMA_CMD_RESOLVE_ADDR:
		cmd->resolve.dst_addr = env.addr.storage;
		cmd->resolve.dst_size = addr_len(env.addr);
		cmd->resolve.timeout_ms = PROMPT_MS;
		break;
	case UCMA_CMD_RESOLVE_ROUTE:
		cmd->route.timeout_ms = PROMPT_MS;
		break;
	case UCMA_CMD_CONNECT:
		cmd->connect.conn_param.valid = 1;
		cmd->connect.conn_param.qp_num = ucm_qpn();
		break;
	case UCMA_CMD_ACCEPT:
		cmd->accept.conn_param.valid = 1;
		cmd->accept.conn_param.qp_num = ucm_qpn();
		break;
	case UCMA_CMD_INIT_QP_ATTR:
		cmd->qp_attr.qp_state = IBV_QPS_INIT;
		break;
	case UCMA_CMD_SET_OPTION:
		cmd->option.optname = RDMA_OPTION_ID_TOS;
		cmd->option.optval = (uintptr_t)&tos;
		cmd->option.optlen = sizeof(tos);
		break;
	case UCMA_CMD_NOTIFY:
		cmd->notify.event = IBV_EVENT_COMM_EST;
		break;
	case UCMA_CMD_JOIN_IP_MCAST:
		cmd->join_ip.addr = mcast_group().in6;
		break;
	case UCMA_CMD_JOIN_MCAST:
		cmd->join.addr = mcast_group().storage;
		cmd->join.addr_size = addr_len(mcast_group());
		break;
	case UCMA_CMD_MIGRATE_ID:
		cmd->migrate.fd = cmd->fd;
		break;
	case UCM_CMD_RESOLVE_IB_SERVICE:
		cmd->service.flags = UCM_SERVICE_BY_ID;
		break;
	case UCM_CMD_WRITE_CM_EVENT:
		cmd->write.event = UCM_EVENT_USER;
		break;
	}
}

struct command *command_new(int op, struct handle handle)
{
	const struct layout *layout = &layouts[op];
	struct command *cmd = calloc(1, sizeof(*cmd));
	uint64_t response;

	CHECK(cmd);
	response = (uintptr_t)&cmd->reply;
	cmd->fd = handle.fd;
	cmd->hdr.cmd = op;
	cmd->hdr.in = layout->size - sizeof(cmd->hdr);
	cmd->hdr.out = layout->reply_size;
	if (layout->id_at)
		memcpy((char *)cmd + layout->id_at, &handle.id, sizeof(handle.id));
	if (layout->response_at)
		memcpy((char *)cmd + layout->response_at, &response, sizeof(response));
	fill_arguments(cmd);
	return cmd;
}

int submit(struct command *cmd)
{
	size_t len = sizeof(cmd->hdr) + cmd->hdr.in;
	ssize_t written;

	memset(&cmd->reply, UNWRITTEN, sizeof(cmd->reply));
	written = write(cmd->fd, cmd, len);
	for (size_t i = cmd->hdr.out; i < sizeof(cmd->reply); i++)
		if (cmd->reply.bytes[i] != UNWRITTEN)
			fail(HERE, "%s wrote byte %zu of a reply of %d", command_name(cmd->hdr.cmd),
			     i, cmd->hdr.out);
	if (written < 0)
		return -1;
	CHECK_EQ(written, len);
	return 0;
}

/* An unknown command gives EINVAL, before its handle is looked at. */
int command_count(void)
{
	static int count;
	struct command *cmd;

	if (count)
		return count;
	cmd = command_new(UCM_CMD_WRITE_CM_EVENT, (struct handle){ ucm_open(), UINT32_MAX });
	count = submit(cmd) && errno == EINVAL ? UCMA_CMD_JOIN_MCAST + 1 : UCM_MAX_COMMANDS;
	close(cmd->fd);
	free(cmd);
	return count;
}

void check_all_commands_fail(struct handle handle, int err)
{
	for (int op = 0; op < command_count(); op++)
		if (command_takes_id(op) && op != UCMA_CMD_DESTROY_ID && op != UCMA_CMD_MIGRATE_ID)
			check_errno(HERE, command_name(op), submit(command_new(op, handle)), err);
}

int ucm_open(void)
{
	int fd = open(UCM_DEVICE, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	CHECK_OK(fd);
	return fd;
}

struct handle ucm_create(int fd, enum rdma_port_space ps, uint64_t uid)
{
	struct handle handle = { .fd = fd };
	struct command *cmd = COMMAND(CREATE_ID, handle);

	cmd->create.ps = ps;
	cmd->create.uid = uid;
	cmd->create.qp_type = IBV_QPT_RC;
	CHECK_OK(submit(cmd));
	handle.id = cmd->reply.id;
	return handle;
}

int ucm_destroy(struct handle handle)
{
	struct command *cmd = COMMAND(DESTROY_ID, handle);

	CHECK_OK(submit(cmd));
	return cmd->reply.events_reported;
}

int ucm_bind(struct handle handle, union addr addr)
{
	struct command *cmd = COMMAND(BIND, handle);

	cmd->bind.addr = addr.storage;
	cmd->bind.addr_size = addr_len(addr);
	return submit(cmd);
}

union addr ucm_listen(struct handle handle, union addr addr, int backlog)
{
	struct command *listen = COMMAND(LISTEN, handle), *query = COMMAND(QUERY, handle);

	CHECK_OK(ucm_bind(handle, addr));
	listen->listen.backlog = backlog;
	CHECK_OK(submit(listen));
	CHECK_OK(submit(query));
	return addr_from(&query->reply.addr.src_addr);
}

int ucm_resolve_addr(struct handle handle, union addr dst)
{
	struct command *cmd = COMMAND(RESOLVE_ADDR, handle);

	cmd->resolve.dst_addr = dst.storage;
	cmd->resolve.dst_size = addr_len(dst);
	return submit(cmd);
}

void ucm_resolve(struct handle handle, union addr dst)
{
	CHECK_OK(ucm_resolve_addr(handle, dst));
	CHECK_EQ(UCM_EXPECT(handle.fd, ADDR_RESOLVED, 0).id, handle.id);
	CHECK_OK(submit(COMMAND(RESOLVE_ROUTE, handle)));
	CHECK_EQ(UCM_EXPECT(handle.fd, ROUTE_RESOLVED, 0).id, handle.id);
}

struct ucma_abi_event_resp ucm_expect(const char *where, int fd, enum rdma_cm_event_type type,
				      int status)
{
	struct command *cmd = COMMAND(GET_EVENT, (struct handle){ .fd = fd });
	struct ucma_abi_event_resp *ev = &cmd->reply.event;

	if (!readable(fd, PROMPT_MS))
		fail(where, "no %s in %d ms", rdma_event_str(type), PROMPT_MS);
	check_errno(where, "GET_EVENT", submit(cmd), 0);
	check_event(where, ev->event, ev->status, type, status);
	return *ev;
}

void expect_no_event(int fd)
{
	CHECK(!readable(fd, 0));
	CHECK_ERRNO(submit(COMMAND(GET_EVENT, (struct handle){ .fd = fd })), EAGAIN);
}

static struct ibv_pd *shared_pd;
static struct ibv_cq *shared_cq;

static void open_verbs(void)
{
	struct ibv_context **verbs = rdma_get_devices(NULL);

	while (verbs && *verbs && strcmp((*verbs)->device->name, env.device))
		verbs++;
	CHECK(verbs && *verbs);
	shared_pd = ibv_alloc_pd(*verbs);
	shared_cq = ibv_create_cq(*verbs, FIRST_CQ_ENTRIES, NULL, NULL, 0);
	CHECK(shared_pd && shared_cq);
}

static struct ibv_qp *qp_new(void)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 1, 1, 1, 1 } };
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct ibv_qp *qp;

	pthread_once(&once, open_verbs);
	attr.send_cq = shared_cq;
	attr.recv_cq = shared_cq;
	qp = ibv_create_qp(shared_pd, &attr);
	CHECK(qp);
	return qp;
}

uint32_t ucm_qpn(void)
{
	static __thread struct ibv_qp *qps[UCM_KEPT_QPS];
	static __thread unsigned int count;
	struct ibv_qp **qp;

	if (env.transport == ROCE)
		return fake_qpn();
	qp = &qps[count++ % UCM_KEPT_QPS];
	if (*qp)
		CHECK_EQ(ibv_destroy_qp(*qp), 0);
	*qp = qp_new();
	return (*qp)->qp_num;
}
