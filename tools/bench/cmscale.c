// SPDX-License-Identifier: GPL-2.0
/*
 * Many hosts that all connect at the same moment, as at the start of a job.
 *
 *	cmscale incast|mesh COUNT <ADDRESSES
 *
 * Each line of the input is a host: an IPv4 address, or an InfiniBand GID. With "incast", every
 * host makes COUNT connections to the last one. With "mesh", it makes COUNT to every other.
 * A host's client and its server each have a thread and an event channel. All clients resolve,
 * then all connect, and then all disconnect. The QP numbers are made up.
 *
 * It prints microseconds: "us" of CPU time for each connection, the time until "all" are
 * established, and that of the "slowest" connect.
 *
 * The commands go straight to the kernel, because librdmacm searches a list of all devices
 * for each id. That cost would grow with the simulated fabric, and no real host has it.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include "storm.h"
#include "ucm.h"

/* Host number N listens on this port plus N, so that several may have one address. */
#define FIRST_PORT	7000
#define STACK_BYTES	(64 << 10)

/* The header of a command of this type, for its initialiser. */
#define HEADER(op, type, reply_size) \
	.cmd = UCMA_CMD_##op, .in = sizeof(struct type) - sizeof(struct ucma_abi_cmd_hdr), \
	.out = reply_size
#define SUBMIT(fd, command)	CHECK_OK(write(fd, &(command), sizeof(command)))
#define NEXT(fd, type)		next_of_type(HERE, fd, RDMA_CM_EVENT_##type)

/* A client or a server. Only its thread uses it, until the last barrier. */
struct role {
	int host;
	int count;		/* of its connections */
	long long slowest_us;	/* a client's longest time from a connect to its response */
};

/* The client's end of a connection. Its address is the id's uid. */
struct connection {
	uint32_t id;
	long long sent_us;
};

/* These do not change once the threads run. */
static union addr *hosts;
static int host_count, first_server, per_pair;
/* Every thread waits here before the first stage, and after each. */
static pthread_barrier_t stage;

static union addr host_address(int host, int port)
{
	union addr addr = hosts[host];

	if (addr.sa.sa_family != AF_IB)
		return addr_with_port(addr, port);
	addr.ib.sib_sid = htobe64(RDMA_IB_IP_PS_TCP | port);
	addr.ib.sib_sid_mask = htobe64(port ? UINT64_MAX : RDMA_IB_IP_PS_MASK);
	return addr;
}

static void read_hosts(void)
{
	char word[64];

	while (scanf("%63s", word) == 1) {
		union addr addr = addr_parse(word, 0);

		hosts = reallocarray(hosts, host_count + 1, sizeof(*hosts));
		CHECK(hosts);
		if (addr.sa.sa_family == AF_INET6) {
			union addr gid = { .ib = { .sib_family = AF_IB, .sib_pkey = 0xffff } };

			memcpy(&gid.ib.sib_addr, &addr.in6.sin6_addr, sizeof(gid.ib.sib_addr));
			addr = gid;
		}
		hosts[host_count++] = addr;
	}
}

static int open_channel(void)
{
	int fd = open(UCM_DEVICE, O_RDWR);

	CHECK_OK(fd);
	return fd;
}

static uint32_t create_id(int fd, void *uid)
{
	struct ucma_abi_create_id_resp reply;
	struct ucma_abi_create_id command = {
		HEADER(CREATE_ID, ucma_abi_create_id, sizeof(reply)),
		.uid = (uintptr_t)uid, .response = (uintptr_t)&reply, .ps = RDMA_PS_TCP,
	};

	SUBMIT(fd, command);
	return reply.id;
}

static void destroy_id(int fd, uint32_t id)
{
	struct ucma_abi_destroy_id_resp reply;
	struct ucma_abi_destroy_id command = {
		HEADER(DESTROY_ID, ucma_abi_destroy_id, sizeof(reply)),
		.response = (uintptr_t)&reply, .id = id,
	};

	SUBMIT(fd, command);
}

static void listen_on(int fd, union addr addr)
{
	uint32_t id = create_id(fd, NULL);
	struct ucma_abi_listen listen = { HEADER(LISTEN, ucma_abi_listen, 0), .id = id };
	struct ucma_abi_bind bind = {
		HEADER(BIND, ucma_abi_bind, 0),
		.id = id, .addr_size = addr_len(addr), .addr = addr.storage,
	};

	SUBMIT(fd, bind);
	SUBMIT(fd, listen);
}

static void resolve_addr(int fd, uint32_t id, union addr src, union addr dst)
{
	struct ucma_abi_resolve_addr command = {
		HEADER(RESOLVE_ADDR, ucma_abi_resolve_addr, 0),
		.id = id, .timeout_ms = STORM_TIMEOUT_MS,
		.src_size = addr_len(src), .src_addr = src.storage,
		.dst_size = addr_len(dst), .dst_addr = dst.storage,
	};

	SUBMIT(fd, command);
}

static void resolve_route(int fd, uint32_t id)
{
	struct ucma_abi_resolve_route command = {
		HEADER(RESOLVE_ROUTE, ucma_abi_resolve_route, 0),
		.id = id, .timeout_ms = STORM_TIMEOUT_MS,
	};

	SUBMIT(fd, command);
}

static void send_request(int fd, uint32_t id)
{
	struct ucma_abi_connect command = {
		HEADER(CONNECT, ucma_abi_connect, 0),
		.id = id, .conn_param = { .qp_num = fake_qpn(), .valid = 1 },
	};

	SUBMIT(fd, command);
}

/* A server accepts a request, and a client the response. */
static void send_accept(int fd, uint32_t id, bool is_request)
{
	struct ucma_abi_accept command = { HEADER(ACCEPT, ucma_abi_accept, 0), .id = id };

	if (is_request) {
		command.conn_param.qp_num = fake_qpn();
		command.conn_param.valid = 1;
	}
	SUBMIT(fd, command);
}

static void disconnect(int fd, uint32_t id)
{
	struct ucma_abi_disconnect command = {
		HEADER(DISCONNECT, ucma_abi_disconnect, 0), .id = id,
	};

	SUBMIT(fd, command);
}

/* Passes over the end of a time wait, which a thread that is behind may get. */
static struct ucma_abi_event_resp read_event(int fd)
{
	struct ucma_abi_event_resp event;
	struct ucma_abi_get_event command = {
		HEADER(GET_EVENT, ucma_abi_get_event, sizeof(event)), .response = (uintptr_t)&event,
	};

	do
		SUBMIT(fd, command);
	while (event.event == RDMA_CM_EVENT_TIMEWAIT_EXIT);
	if (event.status)
		fail(HERE, "%s with status %d", rdma_event_str(event.event), (int)event.status);
	return event;
}

static struct ucma_abi_event_resp next_of_type(const char *where, int fd, int type)
{
	struct ucma_abi_event_resp event = read_event(fd);

	check_event(where, event.event, event.status, type, 0);
	return event;
}

/* Each client begins with the host after its own, so that not all begin with the same. */
static int server_for(const struct role *client, int connection)
{
	if (first_server)
		return first_server;
	return (client->host + 1 + connection % (host_count - 1)) % host_count;
}

static void resolve_all(struct role *client, int fd, struct connection *connections)
{
	int resolved = 0;

	for (int i = 0; i < client->count; i++) {
		int server = server_for(client, i);

		connections[i].id = create_id(fd, &connections[i]);
		resolve_addr(fd, connections[i].id, host_address(client->host, 0),
			     host_address(server, FIRST_PORT + server));
	}
	while (resolved < client->count) {
		struct ucma_abi_event_resp event = read_event(fd);

		if (event.event == RDMA_CM_EVENT_ADDR_RESOLVED) {
			resolve_route(fd, event.id);
			continue;
		}
		check_event(HERE, event.event, 0, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
		resolved++;
	}
}

static void connect_all(struct role *client, int fd, struct connection *connections)
{
	for (int i = 0; i < client->count; i++) {
		connections[i].sent_us = now_us();
		send_request(fd, connections[i].id);
	}
	for (int i = 0; i < client->count; i++) {
		struct connection *connection = (void *)(uintptr_t)NEXT(fd, CONNECT_RESPONSE).uid;
		long long waited_us = now_us() - connection->sent_us;

		if (waited_us > client->slowest_us)
			client->slowest_us = waited_us;
		send_accept(fd, connection->id, false);
	}
}

static void disconnect_all(struct role *client, int fd, struct connection *connections)
{
	for (int i = 0; i < client->count; i++)
		disconnect(fd, connections[i].id);
	for (int i = 0; i < client->count; i++)
		destroy_id(fd, NEXT(fd, DISCONNECTED).id);
}

static void *run_client(void *arg)
{
	struct role *client = arg;
	struct connection *connections = calloc(client->count, sizeof(*connections));
	struct sched_param real_time = { .sched_priority = 1 };
	int fd = open_channel();

	CHECK(connections);
	/*
	 * Real hosts send side by side, faster than one server can receive. On one CPU that takes
	 * a priority above the kernel's workers, or each message would be served before the next.
	 */
	if (sysconf(_SC_NPROCESSORS_ONLN) == 1)
		CHECK_EQ(pthread_setschedparam(pthread_self(), SCHED_FIFO, &real_time), 0);
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	resolve_all(client, fd, connections);
	pthread_barrier_wait(&stage);
	connect_all(client, fd, connections);
	pthread_barrier_wait(&stage);
	disconnect_all(client, fd, connections);
	pthread_barrier_wait(&stage);
	pause();
	return NULL;
}

static void accept_all(struct role *server, int fd)
{
	int requests = 0, established = 0;

	while (established < server->count) {
		struct ucma_abi_event_resp event = read_event(fd);

		if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			send_accept(fd, event.id, true);
			requests++;
			continue;
		}
		check_event(HERE, event.event, 0, RDMA_CM_EVENT_ESTABLISHED, 0);
		established++;
	}
	CHECK_EQ(requests, server->count);
}

static void *run_server(void *arg)
{
	struct role *server = arg;
	int fd = open_channel();

	listen_on(fd, host_address(server->host, FIRST_PORT + server->host));
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	accept_all(server, fd);
	pthread_barrier_wait(&stage);
	for (int i = 0; i < server->count; i++) {
		uint32_t id = NEXT(fd, DISCONNECTED).id;

		disconnect(fd, id);
		destroy_id(fd, id);
	}
	pthread_barrier_wait(&stage);
	pause();
	return NULL;
}

static void start_thread(void *(*run)(void *), struct role *role, const char *name)
{
	pthread_attr_t attr;
	pthread_t thread;

	CHECK_EQ(pthread_attr_init(&attr), 0);
	CHECK_EQ(pthread_attr_setstacksize(&attr, STACK_BYTES), 0);
	CHECK_EQ(pthread_create(&thread, &attr, run, role), 0);
	CHECK_EQ(pthread_setname_np(thread, name), 0);
}

/* The time that all CPUs have been idle. /proc/stat has it only in steps of 10 ms. */
static long long idle_us(void)
{
	FILE *file = fopen("/proc/timer_list", "r");
	long long ns, total = 0;
	char line[256];

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		if (sscanf(line, " .idle_sleeptime : %lld", &ns) == 1)
			total += ns;
	fclose(file);
	return total / 1000;
}

static void measure(const struct role *roles, int role_count, int connections)
{
	long long start, idle, established, elapsed, slowest = 0;

	pthread_barrier_wait(&stage);
	idle = idle_us();
	start = now_us();
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	pthread_barrier_wait(&stage);
	established = now_us() - start;
	pthread_barrier_wait(&stage);
	elapsed = now_us() - start;
	idle = idle_us() - idle;

	for (const struct role *role = roles; role < roles + role_count; role++)
		if (role->slowest_us > slowest)
			slowest = role->slowest_us;
	printf("us %.1f\n", (double)(elapsed * sysconf(_SC_NPROCESSORS_ONLN) - idle) / connections);
	printf("all %lld\nslowest %lld\n", established, slowest);
}

int main(int argc, char **argv)
{
	bool mesh = argc == 3 && !strcmp(argv[1], "mesh");
	int clients, servers, connections;
	struct rlimit files;
	struct role *roles;

	per_pair = argc == 3 ? atoi(argv[2]) : 0;
	if (per_pair < 1 || (!mesh && strcmp(argv[1], "incast")))
		fail(argv[0], "needs incast or mesh, and a count");
	read_hosts();
	if (host_count < 2)
		fail(argv[0], "needs at least two addresses on its input");
	first_server = mesh ? 0 : host_count - 1;
	clients = mesh ? host_count : host_count - 1;
	servers = host_count - first_server;
	connections = servers * (host_count - 1) * per_pair;

	CHECK_OK(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	CHECK_OK(setrlimit(RLIMIT_NOFILE, &files));
	roles = calloc(clients + servers, sizeof(*roles));
	CHECK(roles);
	CHECK_EQ(pthread_barrier_init(&stage, NULL, clients + servers + 1), 0);
	for (int i = 0; i < servers; i++) {
		roles[i] = (struct role) { first_server + i, connections / servers };
		start_thread(run_server, &roles[i], "server");
	}
	for (int i = 0; i < clients; i++) {
		roles[servers + i] = (struct role) { i, connections / clients };
		start_thread(run_client, &roles[servers + i], "client");
	}
	measure(roles, clients + servers, connections);
	return EXIT_SUCCESS;
}
