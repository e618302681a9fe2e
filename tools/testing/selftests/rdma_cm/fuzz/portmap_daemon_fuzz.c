// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz rdmapmd's logic on the fake host. The input is a sequence of struct step: datagrams,
 * messages from the kernel, the passing of time, reloads and restarts.
 */
#include "fake_host.h"
#include "fuzz.h"

enum action {
	RAW_DATAGRAM,		/* its content is the @number bytes after the step */
	DATAGRAM,
	ANSWER,			/* answer the last datagram that the daemon sent */
	UNDELIVERED,		/* an ICMP error for that datagram */
	KERNEL_MESSAGE,
	OUTCOME,
	WAIT,
	RELOAD,
	RESTART,
	RAW_STATE_FILE,		/* its content is the @number bytes after the step */
	INJECT_FAULT,
	SHRINK_TABLE,			/* leave a table room for only @number more entries */
	ACTIONS
};

enum host_name { OWN, PEER, CENTRAL, SHARED, WILDCARD, LOOPBACK, LINK_LOCAL, GROUP, HOSTS };

/*
 * There are few addresses, so that steps often refer to the same one. The two highest port
 * numbers stand for the mapper's port and the first reserved port.
 */
struct short_endpoint {
	u8 host;
	u8 port;
};

#define AT_MAPPER	255
#define AT_RESERVED	254

/* Any bytes make a valid step. @kind depends on the action; for a datagram it is the type. */
struct step {
	u8 action;
	u8 kind;
	u8 variant:2, flag:1, ipv6:1;
	u8 number;
	struct short_endpoint first, second, third, sender;
};

static const char * const configs[] = {
	"",
	"cache 1s\nlease 300ms\ntimeout 50ms\n"
	"map 192.0.2.1:1 to 192.0.2.2:2 0.0.0.0:3 cache forever\n"
	"map 0.0.0.0:2 to 0.0.0.0:1\nmap [::]:1 to [2001:db8::2]:2 [::]:3\n"
	"allow 192.0.2.0/30 for 192.0.2.100\nallow ::/0\n",
	"ask 192.0.2.10 for 192.0.2.0/24\nask 192.0.2.2 for 192.0.2.100\n"
	"ask 2001:db8::a for ::/0\nallow 0.0.0.0/0\n"
	"register 192.0.2.1 at 192.0.2.10 as 192.0.2.100\n"
	"register 2001:db8::1 at 2001:db8::a port 1\n",
};

static struct table * const tables[] = {
	&mapper.ports, &mapper.streams, &mapper.queries, &mapper.cache, &mapper.silent,
	&mapper.exchanges, &mapper.services,
};

/* How many messages the daemon has sent to the kernel, or still has to send as replies. */
static long replies_due;
static const char *config;

static struct endpoint endpoint_of(const struct step *step, struct short_endpoint address)
{
	static const char * const hosts[HOSTS][2] = {
		[OWN] = { OWN_IP, "2001:db8::1" },
		[PEER] = { "192.0.2.2", "2001:db8::2" },
		[CENTRAL] = { "192.0.2.10", "2001:db8::a" },
		[SHARED] = { "192.0.2.100", "2001:db8::64" },
		[WILDCARD] = { "0.0.0.0", "::" },
		[LOOPBACK] = { "127.0.0.1", "::1" },
		[LINK_LOCAL] = { "169.254.0.1", "fe80::1" },
		[GROUP] = { "224.0.0.1", "ff02::1" },
	};
	struct endpoint endpoint = at(hosts[address.host % HOSTS][step->ipv6]);

	endpoint.port = address.port == AT_MAPPER ? MAPPER_PORT :
			address.port == AT_RESERVED ? FIRST_RESERVED_PORT : address.port;
	return endpoint_with_scope(endpoint, 1);
}

static struct path path_of(const struct step *step)
{
	struct short_endpoint local = { step->flag ? LINK_LOCAL : OWN, AT_MAPPER };

	return (struct path) { endpoint_of(step, local), endpoint_of(step, step->sender) };
}

static u64 digest(void)
{
	u64 sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const u64 *entry = NULL; (entry = table_next(tables[i], entry));) {
			for (size_t word = 0; word < tables[i]->entry_size / sizeof(u64); word++)
				sum = sum * 1000003 + entry[word];
		}
	}
	return sum;
}

static void receive_malformed(struct path path, const u8 *bytes, size_t len)
{
	unsigned long malformed = mapper.counters.malformed;
	struct fake_host before = host;
	u64 state = digest();

	mapper_handle_datagram(&mapper, path, bytes, len);
	EXPECT_EQ(mapper.counters.malformed, malformed + 1);
	EXPECT(digest() == state && host.sends == before.sends && host.tells == before.tells);
}

static void expect_answer(struct path path, const struct datagram *request, size_t len)
{
	u8 bytes[DATAGRAM_MAX_SIZE];

	EXPECT_MEM(&host.path, &path, sizeof(path));
	/* An answer is no longer than its request, so a forged sender gets no amplification. */
	EXPECT(datagram_encode(&host.sent, bytes) <= len);
	EXPECT(host.sent.handle == request->handle);
	EXPECT(endpoint_equal(host.sent.client, endpoint_with_scope(request->client, 0)));
	EXPECT_EQ(host.sent.service.family, request->service.family);
}

static void receive(struct path path, const u8 *bytes, size_t len)
{
	unsigned int sends = host.sends, tells = host.tells, services = mapper.services.count;
	struct datagram got;

	if (datagram_parse(bytes, len, 0, &got)) {
		receive_malformed(path, bytes, len);
		return;
	}
	mapper_handle_datagram(&mapper, path, bytes, len);
	sends = host.sends - sends;
	tells = host.tells - tells;

	if (got.type == PM_REQUEST) {
		EXPECT(sends == 1 && (host.sent.type == PM_ACCEPT || host.sent.type == PM_DENY));
		expect_answer(path, &got, len);
		EXPECT(host.sent.type == PM_DENY || !endpoint_is_wildcard(host.sent.service));
		EXPECT(!tells || (tells == 1 && host.told.op == RDMA_NL_IWPM_REMOTE_INFO));
		replies_due += tells;
	} else if (got.type == PM_REGISTER && sends) {
		EXPECT(sends == 1 && host.sent.type == PM_REFUSE);
		expect_answer(path, &got, len);
		EXPECT_IN(host.sent.refusal, REFUSAL_NOT_ALLOWED, REFUSAL_FULL);
		EXPECT(mapper.services.count <= services);
	} else if (got.type == PM_REGISTER) {
		EXPECT(mapper.config->allow_count && path.remote.port == MAPPER_PORT);
	} else if (got.type != PM_ACCEPT) {
		/* These must draw no reply, or two daemons could answer each other for ever. */
		EXPECT_EQ(sends, 0);
	}
}

static void receive_encoded(struct path path, const struct datagram *datagram)
{
	u8 bytes[DATAGRAM_MAX_SIZE];

	receive(path, bytes, datagram_encode(datagram, bytes));
}

static struct datagram datagram_of(const struct step *step)
{
	struct datagram datagram = {
		.type = step->kind % (PM_REFUSE + 1),
		.kind = step->variant % (SERVICE_VERIFY + 1),
		.handle = step->number,
		.lease_ms = step->number * 100,
		.refusal = step->number,
		.service = endpoint_of(step, step->first),
		.client = endpoint_of(step, step->second),
	};

	if (step->third.port)
		datagram.mapped = endpoint_of(step, step->third);
	return datagram;
}

static void answer(const struct step *step)
{
	struct endpoint other = endpoint_of(step, step->first);
	struct datagram datagram = host.sent;
	struct path path = host.path;

	if (!host.sends)
		return;
	datagram.type = step->kind % (PM_REFUSE + 1);
	datagram.pm_time = step->number;
	if (step->flag && datagram.service.family == other.family)
		datagram.service = other;
	if (step->sender.port && path.remote.family == other.family)
		path.remote = endpoint_of(step, step->sender);
	receive_encoded(path, &datagram);
}

static void undelivered(void)
{
	u8 bytes[DATAGRAM_MAX_SIZE];

	mapper_handle_icmp_error(&mapper, bytes, datagram_encode(&host.sent, bytes));
}

static void kernel_message(const struct step *step)
{
	unsigned int tells = host.tells;
	struct message message = {
		.op = step->kind % RDMA_NL_IWPM_NUM_OPS,
		.sequence = step->number,
		.role = step->variant,
		.keep_port = step->flag,
		.local = endpoint_of(step, step->first),
		.remote = endpoint_of(step, step->second),
		.mapped_local = endpoint_of(step, step->third),
	};

	from_kernel(message);
	switch (message.op) {
	case RDMA_NL_IWPM_REG_PID:
	case RDMA_NL_IWPM_ADD_MAPPING:
	case RDMA_NL_IWPM_MAPINFO_NUM:
		EXPECT_EQ(host.tells, tells + 1);
		EXPECT(host.told.op == message.op && host.told.sequence == message.sequence);
		replies_due++;
		break;
	case RDMA_NL_IWPM_QUERY_MAPPING:
		replies_due++;
		break;
	}
}

static void report_outcome(const struct step *step)
{
	struct outcome outcome = {
		.asked = endpoint_of(step, step->first),
		.mapped = endpoint_of(step, step->second),
		.error = step->flag,
	};

	mapper_handle_outcome(&mapper, &outcome);
}

static char *state_file(size_t *size)
{
	char *bytes;
	FILE *file = open_memstream(&bytes, size);

	central_sweep(&mapper);
	central_save(&mapper, file);
	fclose(file);
	return bytes;
}

static bool restore(const void *bytes, size_t size)
{
	FILE *file = fmemopen((void *)bytes, size, "r");
	bool whole = central_restore(&mapper, file);

	fclose(file);
	return whole;
}

static void lose_kernel(void)
{
	replies_due -= mapper.queries.count;
	mapper_lost_kernel(&mapper);
	EXPECT_EQ(host.reserved, 0);
}

static void restart(void)
{
	size_t size, size_again;
	char *saved = state_file(&size), *again;

	lose_kernel();
	replies_due = 0;
	boot(config);
	EXPECT(restore(saved, size));
	again = state_file(&size_again);
	if (EXPECT_EQ(size_again, size))
		EXPECT_MEM(again, saved, size);
	free(again);
	free(saved);
}

static void inject_fault(const struct step *step)
{
	host.no_free_port = step->flag;
	mapper.has_outcomes = !step->ipv6;
	if (step->variant == 1)
		lose_kernel();
	else if (step->variant == 2)
		mapper_lost_outcomes(&mapper);
	else if (step->variant == 3)
		mapper_log_state(&mapper);
}

/* No input is long enough to fill a table of the real size. */
static void shrink_table(const struct step *step)
{
	struct table *table = tables[step->kind % ARRAY_SIZE(tables)];

	table->limit = (table->count + step->number) ?: 1;
}

/* Returns how many of the @len bytes that follow the step it has used. */
static size_t take_raw(const struct step *step, const u8 *bytes, size_t len)
{
	size_t used = min_t(size_t, step->number, len);
	u8 *exact = input_exact(bytes, used);

	if (step->action % ACTIONS == RAW_DATAGRAM)
		receive(path_of(step), exact, used);
	else
		EXPECT(!restore(exact, used) || !(used % REGISTRATION_SIZE));
	free(exact);
	return used;
}

static size_t take_step(const struct step *step, const u8 *bytes, size_t len)
{
	struct datagram datagram;

	switch (step->action % ACTIONS) {
	case RAW_DATAGRAM:
	case RAW_STATE_FILE:
		return take_raw(step, bytes, len);
	case DATAGRAM:
		datagram = datagram_of(step);
		receive_encoded(path_of(step), &datagram);
		break;
	case ANSWER:
		answer(step);
		break;
	case UNDELIVERED:
		undelivered();
		break;
	case KERNEL_MESSAGE:
		kernel_message(step);
		break;
	case OUTCOME:
		report_outcome(step);
		break;
	case WAIT:
		pass(step->number * step->number);
		break;
	case RELOAD:
		config = configs[step->kind % ARRAY_SIZE(configs)];
		mapper_configure(&mapper, settings(config));
		break;
	case RESTART:
		restart();
		break;
	case INJECT_FAULT:
		inject_fault(step);
		break;
	case SHRINK_TABLE:
		shrink_table(step);
		break;
	}
	return 0;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	const u8 *end = bytes + len;
	unsigned int longest_timeout_ms = 0;

	/* Reset all state, so that an input that fails also fails when it is run alone. */
	host.last_random = 0;
	config = configs[0];
	boot(config);
	replies_due = 0;
	while (end - bytes >= sizeof(struct step)) {
		const struct step *step = (const void *)bytes;

		bytes += sizeof(*step);
		bytes += take_step(step, bytes, end - bytes);
		/* A reload does not move a deadline that is set. */
		if (!mapper.queries.count || mapper.config->timeout_ms > longest_timeout_ms)
			longest_timeout_ms = mapper.config->timeout_ms;
		/* No query is lost, and none is answered twice. */
		EXPECT_EQ(replies_due - host.tells, mapper.queries.count);
	}
	pass(RESPONSIVE_TIMEOUTS * longest_timeout_ms);
	EXPECT_EQ(replies_due, host.tells);
	lose_kernel();
	return !mapper.counters.malformed;
}

#define ADD_STEPS(...) \
	add_seed((struct step[]) { __VA_ARGS__ }, sizeof((struct step[]) { __VA_ARGS__ }))

static struct step kernel_step(int op, enum iwpm_role role, struct short_endpoint local,
			       struct short_endpoint other)
{
	return (struct step) {
		KERNEL_MESSAGE, op, role, .first = local, .second = other, .third = other,
	};
}

static struct step request(enum service_kind kind, struct short_endpoint service)
{
	return (struct step) {
		DATAGRAM, PM_REQUEST, kind, .first = service, .second = { PEER, 8 },
		.third = { PEER, kind ? 0 : 9 }, .sender = { PEER, AT_MAPPER },
	};
}

static struct step registration(u8 port)
{
	return (struct step) {
		DATAGRAM, PM_REGISTER, .number = 60, .first = { SHARED, 1 },
		.third = { PEER, port }, .sender = { PEER, AT_MAPPER },
	};
}

static void add_raw(enum action action, struct step like)
{
	struct datagram datagram = datagram_of(&like);
	struct {
		struct step steps[2];
		u8 bytes[DATAGRAM_MAX_SIZE];
	} seed = { { { RELOAD, 1 }, { action, .sender = like.sender } } };

	seed.steps[1].number = datagram_encode(&datagram, seed.bytes);
	add_seed(&seed, sizeof(seed.steps) + seed.steps[1].number);
}

/* Register one server more than a service can have, and as many stream listeners. */
static void add_too_many_targets(void)
{
	struct step steps[1 + 2 * (MAX_TARGETS + 1)] = { { RELOAD, 1 } }, *step = steps + 1;

	for (int port = 1; port <= MAX_TARGETS + 1; port++) {
		*step++ = registration(port);
		*step++ = kernel_step(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_STREAM,
				      (struct short_endpoint){ OWN, 1 },
				      (struct short_endpoint){ OWN, port });
	}
	add_seed(steps, sizeof(steps));
}

void fuzz_seeds(void)
{
	const struct short_endpoint own = { OWN, 4 }, any = { WILDCARD, 1 };
	const struct short_endpoint peer = { PEER, 2 }, shared = { SHARED, 1 };
	const struct step query = kernel_step(RDMA_NL_IWPM_QUERY_MAPPING, 0, own, shared);
	const struct step accept = { ANSWER, PM_ACCEPT, .flag = 1, .number = 4, .first = peer };
	const struct step failure = { OUTCOME, .flag = 1, .first = shared, .second = peer };

	for (u8 i = 0; i < ARRAY_SIZE(configs); i++) {
		const struct step load = { RELOAD, i };

		ADD_STEPS(load, kernel_step(RDMA_NL_IWPM_ADD_MAPPING, IWPM_ROLE_LISTENER, any, any),
			  request(SERVICE_ANY, (struct short_endpoint){ OWN, 1 }),
			  { ANSWER, PM_ACK },
			  kernel_step(RDMA_NL_IWPM_REMOVE_MAPPING, IWPM_ROLE_LISTENER, any, any));
		ADD_STEPS(load, kernel_step(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_STREAM, any, own),
			  request(SERVICE_VERIFY, own), { INJECT_FAULT, .variant = 3 },
			  kernel_step(RDMA_NL_IWPM_REMOVE_MAPPING, IWPM_ROLE_STREAM, any, own));
		ADD_STEPS(load, query, accept, query, failure);
		ADD_STEPS(load, query, { UNDELIVERED }, { WAIT, .number = 80 }, query,
			  { ANSWER, PM_DENY, .sender = peer });
		ADD_STEPS(load, { SHRINK_TABLE, 2 * i }, query, query, accept);
		ADD_STEPS(load,
			  kernel_step(RDMA_NL_IWPM_QUERY_MAPPING, IWPM_ROLE_STREAM, own, shared),
			  accept, accept);
		ADD_STEPS(load, registration(2), { RESTART }, request(SERVICE_ANY, shared),
			  { WAIT, .number = 100 });
	}
	add_raw(RAW_DATAGRAM, request(SERVICE_ANY, (struct short_endpoint) { OWN, 1 }));
	add_raw(RAW_DATAGRAM, registration(2));
	add_raw(RAW_STATE_FILE, registration(2));
	add_too_many_targets();
}
