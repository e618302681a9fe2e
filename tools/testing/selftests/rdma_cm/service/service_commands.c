// SPDX-License-Identifier: GPL-2.0
/*
 * RESOLVE_IB_SERVICE and the query IB_SERVICE, without librdmacm; ib.sh sets up the fabric. The
 * stock modules pass the same cases, but for those marked as ours.
 */
#include "cgroup.h"
#include "failure_trace.h"
#include "service_record.h"
#include "suite.h"

#define UID		0x51
#define QUERY_MS	2000
#define MAX_RECORDS	(UINT16_MAX / sizeof(struct service_record))
#define CHARGED_IDS	100
#define CHARGED_RECORDS	20
#define SLOW_MS		30000

static struct handle bound(void)
{
	return ucm_bound_to(ucm_open(), "hca0", UID);
}

/* Each case is a process, so its number makes its services its own. */
static uint64_t own_id(int number)
{
	return (uint64_t)getpid() << 32 | number;
}

static const char *own_name(const char *word)
{
	char *name;

	CHECK_OK(asprintf(&name, "%s %d", word, getpid()));
	return name;
}

static struct service_record offer(uint64_t id, const char *name, const char *hca)
{
	struct service_record record = service_record(id, name, port_gid(hca, 1));

	service_register(record);
	return record;
}

static void resolve(struct handle handle, uint64_t id, const char *name)
{
	struct ucma_abi_event_resp event;

	CHECK_OK(submit(service_command(handle, id, name)));
	event = EXPECT_NEW(handle.fd, ADDRINFO_RESOLVED, 0);
	CHECK_EQ(event.uid, UID);
	CHECK_EQ(event.id, handle.id);
}

static struct service_reply *records_of(struct handle handle)
{
	struct command *cmd = service_query(handle);

	CHECK_OK(submit(cmd));
	return (void *)&cmd->reply;
}

static struct service_reply *find(uint64_t id, const char *name)
{
	struct handle handle = bound();

	resolve(handle, id, name);
	return records_of(handle);
}

static void expect_unknown(uint64_t id, const char *name)
{
	struct handle handle = bound();

	CHECK_OK(submit(service_command(handle, id, name)));
	EXPECT_NEW(handle.fd, ADDRINFO_ERROR, -ENODATA);
}

static void check_record(struct service_record got, struct service_record want)
{
	/* The stock modules return uninitialized memory there. */
	if (!modules_are_ours())
		got.reserved = 0;
	CHECK_MEM(&got, &want, sizeof(got));
}

static void by_id_and_name(int unused)
{
	struct service_record first = offer(own_id(1), own_name("first"), "hca1");
	struct service_record second = offer(own_id(2), own_name("second"), "hca2");
	struct service_reply *reply;

	reply = find(own_id(1), NULL);
	CHECK_EQ(reply->count, 1);
	CHECK_EQ(reply->reserved, 0);
	check_record(reply->records[0], first);
	reply = find(0, second.name);
	CHECK_EQ(reply->count, 1);
	check_record(reply->records[0], second);
	check_record(find(own_id(1), first.name)->records[0], first);
	expect_unknown(own_id(1), second.name);
	CHECK_RANGE(find(0, NULL)->count, 2, MAX_RECORDS);
}

static void name_ends(int unused)
{
	struct service_record record = offer(own_id(1), own_name("short"), "hca1");
	struct handle handle = bound();
	struct command *cmd = service_command(handle, 0, record.name);
	char name[SERVICE_NAME_SIZE + 1] = {};

	cmd->service.name[SERVICE_NAME_SIZE - 2] = 'x';
	CHECK_OK(submit(cmd));
	EXPECT_NEW(handle.fd, ADDRINFO_RESOLVED, 0);

	memset(name, 'x', SERVICE_NAME_SIZE - 1);
	record = offer(own_id(2), name, "hca1");
	name[SERVICE_NAME_SIZE - 1] = 'x';
	check_record(find(0, name)->records[0], record);
}

static void unknown_then_known(int unused)
{
	struct handle handle = bound();

	fabric_reset();
	CHECK_OK(submit(service_command(handle, own_id(1), NULL)));
	EXPECT_NEW(handle.fd, ADDRINFO_ERROR, -ENODATA);
	EXPECT_ANY_REASON(SERVICE_UNKNOWN);
	CHECK_ERRNO(submit(service_query(handle)), ENODATA);
	EXPECT_ANY_REASON(SERVICE_NOT_RESOLVED);
	CHECK_ERRNO(submit(COMMAND(RESOLVE_ROUTE, handle)), EINVAL);
	offer(own_id(1), "late", "hca1");
	resolve(handle, own_id(1), NULL);
	CHECK_ERRNO(submit(service_command(handle, own_id(1), NULL)), EINVAL);
	EXPECT_ANY_REASON(WRONG_STATE);
	CHECK_ERRNO(submit(COMMAND(LISTEN, handle)), EINVAL);
	CHECK_EQ(records_of(handle)->count, 1);
}

static void expect_refused(struct handle handle, int err)
{
	CHECK_ERRNO(submit(service_command(handle, own_id(1), NULL)), err);
	expect_no_event(handle.fd);
}

static void refusals(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, UID);

	fabric_reset();
	expect_refused(handle, EINVAL);
	EXPECT_ANY_REASON(WRONG_STATE);
	CHECK_OK(ucm_bind(handle, addr_parse("0.0.0.0", 0)));
	expect_refused(handle, EINVAL);
	EXPECT_ANY_REASON(NO_DEVICE_YET);
	ucm_resolve(handle, env.addr2);
	expect_refused(handle, EINVAL);

	handle = ucm_create(handle.fd, RDMA_PS_TCP, UID);
	ucm_listen(handle, env.addr, 1);
	expect_refused(handle, EINVAL);

	handle = ucm_bound_to(handle.fd, "lone", UID);
	expect_refused(handle, EAGAIN);
	EXPECT_ANY_REASON(SA_UNKNOWN);
	expect_refused(handle, EAGAIN);

	handle = ucm_create(handle.fd, RDMA_PS_TCP, UID);
	CHECK_OK(ucm_bind(handle, addr_parse(getenv("ROCE_ADDR"), 0)));
	expect_refused(handle, EOPNOTSUPP);
	EXPECT_ANY_REASON(NEEDS_INFINIBAND);
}

/* Three records do not fit into one MAD. */
static void small_buffers(int unused)
{
	static const char * const hcas[] = { "hca0", "hca1", "hca2" };
	const size_t two = sizeof(struct service_reply) + 2 * sizeof(struct service_record);
	struct handle handle = bound();
	struct command *cmd = service_query(handle);
	struct service_reply *reply = (void *)&cmd->reply, *whole;

	for (size_t i = 0; i < ARRAY_SIZE(hcas); i++)
		offer(own_id(1), "thrice", hcas[i]);
	resolve(handle, own_id(1), NULL);
	whole = records_of(handle);
	CHECK_EQ(whole->count, ARRAY_SIZE(hcas));
	for (size_t i = 0; i < ARRAY_SIZE(hcas); i++) {
		union ibv_gid gid = port_gid(hcas[i], 1);

		CHECK(memmem(whole, two + sizeof(struct service_record), &gid, sizeof(gid)));
	}

	cmd->hdr.out = two + sizeof(struct service_record) - 1;
	CHECK_OK(submit(cmd));
	CHECK_MEM(reply, whole, two);
	CHECK_EQ(cmd->reply.bytes[two], UNWRITTEN);
	cmd->hdr.out = sizeof(*reply);
	CHECK_OK(submit(cmd));
	/* The stock modules succeed too, but write nothing unless a record fits. */
	if (modules_are_ours())
		CHECK_EQ(reply->count, ARRAY_SIZE(hcas));
	cmd->hdr.out--;
	CHECK_ERRNO(submit(cmd), ENOSPC);
	cmd = service_query(handle);
	cmd->query.response = 1;
	CHECK_ERRNO(submit(cmd), EFAULT);
}

/* The id is bound in the default partition, and the service is in another. */
static void destination(int family)
{
	struct service_record record = service_record(own_id(1), "apart", port_gid("hca1", 1));
	struct handle handle = family == AF_IB ? bound() : ucm_create(ucm_open(), RDMA_PS_TCP, UID);
	struct command *cmd = COMMAND(QUERY, handle);
	struct ibv_path_record *path = &cmd->reply.path.path_data[0].path;
	struct sockaddr_ib want = {
		.sib_family = AF_IB,
		.sib_pkey = htons(0x8001),
		.sib_sid = record.id,
	};

	if (family != AF_IB)
		CHECK_OK(ucm_bind(handle, env.addr));
	record.pkey = want.sib_pkey;
	memcpy(&want.sib_addr, &record.gid, sizeof(record.gid));
	service_register(record);
	resolve(handle, own_id(1), NULL);
	CHECK_OK(submit(cmd));
	CHECK_EQ(cmd->reply.addr.src_addr.ss_family, family);
	CHECK_MEM(&cmd->reply.addr.dst_addr, &want, sizeof(want));
	CHECK_EQ(cmd->reply.addr.pkey, record.pkey);

	CHECK_OK(submit(COMMAND(RESOLVE_ROUTE, handle)));
	UCM_EXPECT(handle.fd, ROUTE_RESOLVED, 0);
	cmd->query.option = UCMA_QUERY_PATH;
	cmd->hdr.out = sizeof(cmd->reply);
	CHECK_OK(submit(cmd));
	CHECK_EQ(ntohs(path->dlid), port_lid("hca1", 1));
	CHECK_EQ(path->pkey, record.pkey);
	CHECK_EQ(records_of(handle)->count, 1);
}

static void server_has_gone(int unused)
{
	struct handle handle = bound();

	offer(own_id(1), "gone", "lone");
	resolve(handle, own_id(1), NULL);
	for (int i = 0; i < 2; i++) {
		CHECK_OK(submit(COMMAND(RESOLVE_ROUTE, handle)));
		UCM_EXPECT(handle.fd, ROUTE_ERROR, -EINVAL);
	}
	CHECK_EQ(records_of(handle)->count, 1);
}

/* Start a query that reaches the SA only at fault_clear("held"). */
static void start_held_query(struct handle handle)
{
	offer(own_id(1), "held", "hca1");
	fabric_reset();
	fault("held", "delay", SA_SERVICE " delay_ms=60000");
	CHECK_OK(submit(service_command(handle, own_id(1), NULL)));
	fault_await("held", 1);
}

static void silent_sa(int unused)
{
	struct handle handle = bound();
	long long start = now_ms();

	offer(own_id(1), "silent", "hca1");
	fabric_reset();
	fault("silent", "drop", SA_SERVICE);
	CHECK_OK(submit(service_command(handle, own_id(1), NULL)));
	CHECK(readable(handle.fd, QUERY_MS + 3 * PROMPT_MS));
	CHECK(now_ms() - start >= QUERY_MS);
	EXPECT_NEW(handle.fd, ADDRINFO_ERROR, -ETIMEDOUT);
	EXPECT_ANY_REASON(SA_SILENT);
	CHECK_EQ(fault_hits("silent"), 11);
	fault_clear("silent");
	resolve(handle, own_id(1), NULL);
}

static void calls_meanwhile(int unused)
{
	struct handle handle = bound();

	start_held_query(handle);
	CHECK_ERRNO(submit(service_command(handle, own_id(1), NULL)), EINVAL);
	CHECK_ERRNO(submit(COMMAND(RESOLVE_ROUTE, handle)), EINVAL);
	CHECK_ERRNO(submit(COMMAND(LISTEN, handle)), EINVAL);
	CHECK_ERRNO(submit(service_query(handle)), ENODATA);
	fault_clear("held");
	EXPECT_NEW(handle.fd, ADDRINFO_RESOLVED, 0);
	/* The SA answers each retransmission too. */
	CHECK(!readable(handle.fd, QUIET_MS));
}

/* ib_core sends a query 11 times, unless it is cancelled. */
static void destroy_meanwhile(int unused)
{
	struct handle handle = bound();

	start_held_query(handle);
	CHECK_EQ(ucm_destroy(handle), 0);
	sleep_ms(QUERY_MS + QUERY_MS / 4);
	if (modules_are_ours())
		CHECK_RANGE(fault_hits("held"), 1, 10);
	fault_clear("held");
	CHECK(!readable(handle.fd, QUIET_MS));
}

static void migrate_meanwhile(int unused)
{
	struct handle handle = bound();
	struct command *migrate = COMMAND(MIGRATE_ID, handle);
	int from = handle.fd;

	migrate->fd = ucm_open();
	start_held_query(handle);
	CHECK_OK(submit(migrate));
	fault_clear("held");
	handle.fd = migrate->fd;
	EXPECT_NEW(handle.fd, ADDRINFO_RESOLVED, 0);
	expect_no_event(from);
	CHECK_EQ(records_of(handle)->count, 1);
}

static void device_goes(int unused)
{
	struct handle asking = ucm_bound_to(ucm_open(), "hca2", UID);
	struct handle resolved = ucm_bound_to(ucm_open(), "hca2", UID);
	struct command *get = COMMAND(GET_EVENT, asking);

	offer(own_id(2), "earlier", "hca1");
	resolve(resolved, own_id(2), NULL);
	start_held_query(asking);
	write_file("/sys/kernel/config/hcasim/hcas/hca2/enable", "0");
	fault_clear("held");
	/* On a slow host the query can time out first. */
	CHECK_OK(submit(get));
	if (get->reply.event.event == UCM_EVENT_ADDRINFO_ERROR)
		CHECK_OK(submit(get));
	CHECK_EQ(get->reply.event.event, RDMA_CM_EVENT_DEVICE_REMOVAL);
	UCM_EXPECT(resolved.fd, DEVICE_REMOVAL, 0);
	CHECK_ERRNO(submit(service_query(resolved)), ENXIO);
	CHECK_ERRNO(ucm_write_event(resolved, 0), ENXIO);
	expect_refused(asking, ENXIO);
	fabric_do("hca_on hca2; wait_active hca2");
}

static void shown_to_administrator(int unused)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_TCP, UID);

	CHECK_OK(ucm_bind(handle, env.addr));
	CHECK_OK(submit(service_command(handle, own_id(1), NULL)));
	EXPECT_NEW(handle.fd, ADDRINFO_ERROR, -ENODATA);
	shell("rdmacm why | grep 'no service record with that ID or name' >/dev/null");
	offer(own_id(1), "shown", "hca1");
	resolve(handle, own_id(1), NULL);
	shell("rdmacm show state addr-resolved | grep '%s.*fe80::' >/dev/null",
	      addr_text(env.addr));
	shell("rdmacm show state resolving-service >/dev/null");
}

/* On a slow host, a response of many MADs can take longer than the query waits. */
static void resolve_many(struct handle handle, const char *name)
{
	struct command *get = COMMAND(GET_EVENT, handle);

	do {
		CHECK_OK(submit(service_command(handle, 0, name)));
		CHECK(readable(handle.fd, SLOW_MS));
		CHECK_OK(submit(get));
	} while (get->reply.event.status == (uint32_t)-ETIMEDOUT);
	CHECK_EQ(get->reply.event.event, UCM_EVENT_ADDRINFO_RESOLVED);
}

static void most_records(int unused)
{
	const char *name = own_name("many");
	struct service_reply *reply = calloc(1, UINT16_MAX);
	struct handle handle = bound();
	struct command *cmd = service_query(handle);

	for (size_t i = 0; i <= MAX_RECORDS; i++)
		offer(own_id(i), name, "hca1");
	resolve_many(handle, name);
	cmd->query.response = (uintptr_t)reply;
	cmd->hdr.out = UINT16_MAX;
	CHECK_OK(submit(cmd));
	CHECK_EQ(reply->count, MAX_RECORDS + !modules_are_ours());
	CHECK(!strcmp(reply->records[MAX_RECORDS - 1].name, name));
}

static void charged(int unused)
{
	const char *name = own_name("charged");
	struct handle handles[CHARGED_IDS];
	int fd = ucm_open();
	long before;

	for (int i = 0; i < CHARGED_RECORDS; i++)
		offer(own_id(i), name, "hca1");
	for (int i = 0; i < CHARGED_IDS; i++)
		handles[i] = ucm_bound_to(fd, "hca0", UID);
	cgroup_enter();
	before = cgroup_kernel_memory();
	for (int i = 0; i < CHARGED_IDS; i++)
		resolve_many(handles[i], name);
	cgroup_expect_charge(before, CHARGED_IDS * CHARGED_RECORDS * sizeof(struct service_record));
}

static void unread_results(int unused)
{
	struct handle handle = bound();
	struct command *cmd = service_command(handle, own_id(1), NULL);
	int started = 0;

	fabric_reset();
	while (started <= 64) {
		if (!submit(cmd))
			started++;
		else if (errno == EINVAL)
			sleep_ms(1);
		else
			break;
		read_trace();
	}
	CHECK_ERRNO(submit(cmd), ENOBUFS);
	EXPECT_ANY_REASON(TOO_MANY_UNREAD);
	/* The last result may have been on its way when the limit was checked. */
	CHECK_RANGE(started, 64, 65);
}

static const struct test_case cases[] = {
	CASE(IB, "a service by its ID, its name, both or neither", by_id_and_name),
	CASE(IB, "a name ends at its NUL, or after 63 bytes", name_ends),
	CASE(IB, "an unknown service, a second try, and no third", unknown_then_known),
	CASE(IB, "ids and ports that cannot resolve a service", refusals),
	CASE(IB, "several records, and buffers for fewer", small_buffers),
	CASE(IB, "the record is the destination of an id on a GID", destination, AF_IB),
	CASE(IB, "and of one on an IPoIB address", destination, AF_INET),
	CASE(IB, "a record to which there is no path", server_has_gone),
	CASE(IB, "a silent SA, and a second try", silent_sa),
	CASE(IB, "other calls during the query", calls_meanwhile),
	CASE(IB, "a destroy during the query", destroy_meanwhile),
	CASE(IB, "a migration during the query", migrate_meanwhile),
	CASE(IB, "the device goes during the query, and after it", device_goes),
	CASE(IB | OURS, "rdmacm shows the failure and the destination", shown_to_administrator),
	CASE(IB | OURS, "results that are not read stop further queries", unread_results),
	CASE(IB | OURS, "records are charged to the cgroup that has asked for them", charged),
	CASE(IB, "more records than a reply can hold", most_records),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
