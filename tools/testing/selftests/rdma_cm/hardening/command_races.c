// SPDX-License-Identifier: GPL-2.0
/*
 * Threads share a few files and ids. They take connections as far as they get,
 * and meanwhile aim every command, and destroy, migrate and close, at the id that
 * another is working on. SEED picks the commands; the scheduler picks their order.
 * The judge is the kernel's log. RACE_SECONDS is the length of each case.
 */
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_cm_options.h>
#include <stdatomic.h>

#include "failure_trace.h"
#include "suite.h"
#include "ucm.h"

#define THREADS		4
#define FILES		3
#define SLOTS		32
#define PORTS		2
#define FIRST_PORT	7600
#define UID		0x1234567800000000ULL
#define HOT_DEVICE	"races0"
#define EVENT_TYPES	32
#define OVERTIME_MS	45000
#define SINGLE_THREAD_ACTIONS	6000
#define PAIR_ROUNDS	6

enum disruption { CALM, DEVICE_GOES, ADDRESS_GOES };

static int files[FILES];
/* Handles that may be stale, or another file's by now. */
static atomic_ullong slots[SLOTS], latest;
static atomic_uint successes[UCM_MAX_COMMANDS], events[EVENT_TYPES];
static int commands;
static atomic_bool stop;
/* With one thread, what is traced during a command is mostly about it. */
static bool alone;
static __thread unsigned int seed;

static unsigned int pick(unsigned int count)
{
	return rand_r(&seed) % count;
}

static unsigned long long pack(struct handle handle)
{
	return (unsigned long long)handle.fd << 32 | handle.id;
}

static struct handle unpack(unsigned long long packed)
{
	return (struct handle){ .fd = packed >> 32, .id = packed };
}

static union addr some_server(void)
{
	return addr_with_port(alone && !pick(4) ? env.addr6 : env.addr, FIRST_PORT + pick(PORTS));
}

static bool is_plausible(int err)
{
	switch (err) {
	case EINVAL:
	case ENOENT:
	case EAGAIN:
	case ENXIO:
	case ENODEV:
	case ENODATA:
	case ENOBUFS:
	case EISCONN:
	case EALREADY:
	case EADDRINUSE:
	case EADDRNOTAVAIL:
	case EAFNOSUPPORT:
	case ENETUNREACH:
	case ECONNREFUSED:
	case ECONNRESET:
	case UCM_UNSUPPORTED:
		return true;
	default:
		return false;
	}
}

/* With slab debugging, these are what freed and fresh memory hold. */
static void check_no_poison(const struct command *cmd)
{
	if (memmem(&cmd->reply, cmd->hdr.out, "kkkkkk", 6) ||
	    memmem(&cmd->reply, cmd->hdr.out, "ZZZZZZ", 6))
		fail(HERE, "the reply to %s has poison", command_name(cmd->hdr.cmd));
}

static bool attempt(struct command *cmd)
{
	if (alone)
		read_trace();
	if (submit(cmd)) {
		int err = errno;

		if (!is_plausible(err) &&
		    !(err == EOPNOTSUPP && cmd->hdr.cmd == UCM_CMD_RESOLVE_IB_SERVICE))
			fail(HERE, "%s gave \"%m\"", command_name(cmd->hdr.cmd));
		/* EAGAIN and EISCONN are not failures, so they need no reason. */
		if (alone && err != EAGAIN && err != EISCONN && !strstr(read_trace(), " reason="))
			fail(HERE, "%s gave \"%s\" and no reason", command_name(cmd->hdr.cmd),
			     strerror(err));
		return false;
	}
	check_no_poison(cmd);
	successes[cmd->hdr.cmd]++;
	return true;
}

static void attempt_and_free(struct command *cmd)
{
	attempt(cmd);
	free(cmd);
}

static void remember(struct handle handle)
{
	slots[pick(SLOTS)] = pack(handle);
	latest = pack(handle);
}

static void fill_arguments(struct command *cmd)
{
	static const int timeout_ms = 20;

	switch (cmd->hdr.cmd) {
	case UCMA_CMD_CREATE_ID:
		cmd->create.ps = pick(4) ? RDMA_PS_TCP : RDMA_PS_UDP;
		cmd->create.uid = UID;
		break;
	case UCMA_CMD_BIND_IP:
		cmd->bind_ip.addr = some_server().in6;
		if (pick(2) && cmd->bind_ip.addr.sin6_family == AF_INET)
			((union addr *)&cmd->bind_ip.addr)->in.sin_addr.s_addr = INADDR_ANY;
		break;
	case UCMA_CMD_RESOLVE_IP:
		cmd->resolve_ip.dst_addr = some_server().in6;
		break;
	case UCMA_CMD_RESOLVE_ADDR:
		cmd->resolve.dst_addr = some_server().storage;
		/* Only a lookup that waits for a neighbour is in flight for long. */
		if (!pick(4)) {
			cmd->resolve.dst_addr = absent_addr().storage;
			cmd->resolve.timeout_ms = 5 * timeout_ms;
		}
		break;
	case UCMA_CMD_ACCEPT:
		cmd->accept.uid = UID;
		break;
	case UCMA_CMD_QUERY:
		cmd->query.option = pick(UCM_QUERY_IB_SERVICE + 1);
		break;
	case UCMA_CMD_INIT_QP_ATTR:
		cmd->qp_attr.qp_state = IBV_QPS_INIT + pick(3);
		break;
	case UCMA_CMD_SET_OPTION:
		if (pick(2))
			break;
		cmd->option.level = RDMA_OPTION_CM;
		cmd->option.optname = RDMA_OPTION_CM_CONNECT_TIMEOUT;
		cmd->option.optval = (uintptr_t)&timeout_ms;
		cmd->option.optlen = sizeof(timeout_ms);
		break;
	case UCMA_CMD_JOIN_IP_MCAST:
		cmd->join_ip.uid = UID;
		break;
	case UCMA_CMD_JOIN_MCAST:
		cmd->join.uid = UID;
		break;
	case UCMA_CMD_LEAVE_MCAST:
		cmd->destroy.id = pick(2);
		break;
	case UCMA_CMD_MIGRATE_ID:
		cmd->fd = files[pick(FILES)];
		break;
	case UCM_CMD_RESOLVE_IB_SERVICE:
		cmd->service.flags = pick(4);
		break;
	case UCM_CMD_WRITE_CM_EVENT:
		cmd->write.event = UCM_EVENT_ADDRINFO_ERROR + pick(4);
		break;
	}
}

/* Returns the id's handle, which creating or migrating it changes. */
static struct handle run(int op, struct handle handle)
{
	struct command *cmd = command_new(op, handle);

	fill_arguments(cmd);
	if (attempt(cmd) && (op == UCMA_CMD_CREATE_ID || op == UCMA_CMD_MIGRATE_ID)) {
		handle.fd = cmd->fd;
		if (op == UCMA_CMD_CREATE_ID)
			handle.id = cmd->reply.id;
		remember(handle);
	}
	free(cmd);
	return handle;
}

static void establish(struct handle handle)
{
	struct command *cmd = COMMAND(ACCEPT, handle);

	cmd->accept.conn_param.valid = 0;
	attempt_and_free(cmd);
}

/* Answers an event as an ordinary application would. */
static void follow(struct handle handle, enum rdma_cm_event_type type)
{
	latest = pack(handle);
	switch (type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		run(UCMA_CMD_RESOLVE_ROUTE, handle);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		run(UCMA_CMD_CONNECT, handle);
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		remember(handle);
		run(pick(5) ? UCMA_CMD_ACCEPT : UCMA_CMD_REJECT, handle);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		establish(handle);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
	case RDMA_CM_EVENT_DISCONNECTED:
		run(UCMA_CMD_DISCONNECT, handle);
		break;
	default:
		break;
	}
}

static void read_event(void)
{
	struct handle handle = { .fd = files[pick(FILES)] };
	struct command *cmd = COMMAND(GET_EVENT, handle);
	struct ucma_abi_event_resp *ev = &cmd->reply.event;

	if (attempt(cmd)) {
		CHECK_EQ(ev->uid, UID);
		CHECK(ev->event <= RDMA_CM_EVENT_TIMEWAIT_EXIT || ev->event == UCM_EVENT_USER ||
		      ev->event == UCM_EVENT_INTERNAL);
		events[ev->event]++;
		handle.id = ev->id;
		follow(handle, ev->event);
	}
	free(cmd);
}

/* The number stays valid, and the old file lives until its last command returns. */
static void replace_file(void)
{
	int fd = ucm_open();

	CHECK_OK(dup3(fd, files[pick(FILES)], O_CLOEXEC));
	close(fd);
}

static void random_action(void)
{
	struct handle victim = unpack(pick(2) ? latest : slots[pick(SLOTS)]);
	struct handle fresh = { .fd = files[pick(FILES)] };
	unsigned int roll = pick(1000);
	int op = pick(commands);

	if (roll < 500 || op == UCMA_CMD_GET_EVENT) {
		read_event();
	} else if (roll < 560) {
		run(UCMA_CMD_RESOLVE_ADDR, run(UCMA_CMD_CREATE_ID, fresh));
	} else if (roll < 590) {
		fresh = run(UCMA_CMD_BIND_IP, run(UCMA_CMD_CREATE_ID, fresh));
		run(UCMA_CMD_LISTEN, fresh);
	} else if (roll < 610) {
		run(UCMA_CMD_CREATE_ID, fresh);
	} else if (roll < 650) {
		run(UCMA_CMD_DESTROY_ID, victim);
	} else if (roll < 700) {
		run(UCMA_CMD_MIGRATE_ID, victim);
	} else if (roll < 704) {
		replace_file();
	} else {
		run(op, victim);
	}
}

static void *race(void *own_seed)
{
	seed = (uintptr_t)own_seed;
	while (!stop)
		random_action();
	return NULL;
}

static void add_device(void)
{
	shell("rdma link add " HOT_DEVICE " type rxe netdev %s", env.spare_netdev);
}

static void disrupt(enum disruption disruption)
{
	sleep_ms(300);
	if (disruption == DEVICE_GOES) {
		shell("rdma link delete " HOT_DEVICE);
		add_device();
	} else if (disruption == ADDRESS_GOES) {
		shell("for verb in delete add; do ip address $verb %s/18 dev %s || exit; done",
		      addr_text(env.addr), env.spare_netdev);
	}
}

/* Returns what the run has not yet reached, or NULL. A run that reaches little proves nothing. */
static const char *not_yet_seen(enum disruption disruption)
{
	static const enum rdma_cm_event_type wanted[] = {
		RDMA_CM_EVENT_ESTABLISHED, RDMA_CM_EVENT_REJECTED, RDMA_CM_EVENT_DISCONNECTED,
	};

	for (int op = 0; op < commands; op++) {
		bool of_group = op == UCMA_CMD_JOIN_IP_MCAST || op == UCMA_CMD_JOIN_MCAST ||
				op == UCMA_CMD_LEAVE_MCAST;

		/* Services need InfiniBand; service/service_races.c has their races. */
		if (op == UCMA_CMD_GET_OPTION || op == UCMA_CMD_NOTIFY ||
		    op == UCM_CMD_RESOLVE_IB_SERVICE || (of_group && env.transport == IWARP))
			continue;
		if (!successes[op])
			return command_name(op);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		if (!events[wanted[i]])
			return rdma_event_str(wanted[i]);
	if (disruption == DEVICE_GOES && !events[RDMA_CM_EVENT_DEVICE_REMOVAL])
		return rdma_event_str(RDMA_CM_EVENT_DEVICE_REMOVAL);
	return NULL;
}

static unsigned int setting(const char *name, unsigned int otherwise)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : otherwise;
}

static void open_files(void)
{
	for (int i = 0; i < FILES; i++)
		files[i] = ucm_open();
	for (int i = 0; i < SLOTS; i++)
		slots[i] = pack(run(UCMA_CMD_CREATE_ID, (struct handle){ .fd = files[i % FILES] }));
}

static void run_race(int disruption)
{
	long long end = now_ms() + 1000LL * setting("RACE_SECONDS", 4);
	uintptr_t first_seed = setting("SEED", 1) * THREADS;
	pthread_t threads[THREADS];
	unsigned int total = 0;

	if (disruption != CALM) {
		add_device();
		env.addr = env.spare_addr;
	}
	open_files();
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, race, (void *)(first_seed + i)));
	while (now_ms() < end || not_yet_seen(disruption)) {
		const char *missing = not_yet_seen(disruption);

		if (missing && now_ms() > end + OVERTIME_MS)
			fail(HERE, "never saw %s", missing);
		disrupt(disruption);
	}
	stop = true;
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	if (disruption != CALM)
		shell("rdma link delete " HOT_DEVICE);

	for (int op = 0; op < commands; op++)
		total += successes[op];
	printf("# %u commands succeeded; %u ends were established\n", total,
	       events[RDMA_CM_EVENT_ESTABLISHED]);
}

/* A random walk seldom meets an id that has had just one command. */
static void try_pairs(void)
{
	for (int pair = 0; pair < commands * commands; pair++) {
		struct handle id = run(UCMA_CMD_CREATE_ID, (struct handle){ .fd = files[0] });

		id = run(pair / commands, id);
		id = run(pair % commands, id);
		run(UCMA_CMD_DESTROY_ID, id);
	}
}

static void refusals_have_reasons(int unused)
{
	start_trace();
	alone = true;
	seed = setting("SEED", 1);
	open_files();
	for (int i = 0; i < PAIR_ROUNDS; i++)
		try_pairs();
	for (int i = 0; i < SINGLE_THREAD_ACTIONS; i++)
		random_action();
}

/*
 * Deleting a device waits for whoever has QPs there, and only siw needs those. A lone
 * thread that destroys a connecting id there waits 10 s for its own answer.
 */
static const struct test_case cases[] = {
	CASE(BOTH, "commands against destroy, migrate, close and events", run_race, CALM),
	CASE(ROCE, "the same while the device comes and goes", run_race, DEVICE_GOES),
	CASE(ROCE, "the same while the address comes and goes", run_race, ADDRESS_GOES),
	CASE(ROCE | OURS, "each command that is refused names a reason", refusals_have_reasons),
};

int main(int argc, char **argv)
{
	commands = command_count();
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
