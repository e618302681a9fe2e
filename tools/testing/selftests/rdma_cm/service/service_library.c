// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_resolve_addrinfo(), rdma_query_addrinfo() and rdma_write_cm_event(). The host's librdmacm
 * may lack them, so ib.sh runs this program with a newer one, in which it looks them up.
 */
#include <dlfcn.h>
#include <pthread.h>

#include "service_record.h"
#include "suite.h"

#define FLAG_SA		0x10
#define PORT		7700
#define SERVICE_ID	((uint64_t)RDMA_PS_IB << 16 | PORT)
#define ARG		0x0123456789abcdefULL

#define EXPECT_EVENT(id, type, status) \
	expect_event(HERE, id, (int)UCM_EVENT_##type, status, PROMPT_MS)

enum lookup { WITH_ID, WITH_NAME };

static int (*resolve_addrinfo)(struct rdma_cm_id *id, const char *node, const char *service,
			       const struct rdma_addrinfo *hints);
static int (*query_addrinfo)(struct rdma_cm_id *id, struct rdma_addrinfo **info);
static int (*write_cm_event)(struct rdma_cm_id *id, int event, int status, uint64_t arg);

static const struct rdma_addrinfo from_sa = { .ai_flags = FLAG_SA };

static union addr address_of(const char *hca, int port)
{
	return addr_ib(port_gid(hca, 1), DEFAULT_PKEY, RDMA_PS_IB, port);
}

static struct rdma_cm_id *client(void)
{
	return id_bound(RDMA_PS_IB, address_of("hca0", NO_PORT));
}

static struct rdma_addrinfo *info_of(struct rdma_cm_id *id)
{
	struct rdma_addrinfo *info;

	CHECK_OK(query_addrinfo(id, &info));
	CHECK(info);
	return info;
}

static void connect_to_service(int lookup)
{
	struct service_record record = service_record(SERVICE_ID, "storage", port_gid("hca1", 1));
	struct rdma_cm_id *listener = id_listening(RDMA_PS_IB, address_of("hca1", PORT));
	struct rdma_cm_id *id = client();
	struct sockaddr_ib *dst;
	struct pair pair;
	char number[32];

	service_register(record);
	snprintf(number, sizeof(number), "%llu", (unsigned long long)SERVICE_ID);
	CHECK_OK(resolve_addrinfo(id, NULL, lookup == WITH_ID ? number : record.name, &from_sa));
	EXPECT_EVENT(id, ADDRINFO_RESOLVED, 0);
	dst = (void *)info_of(id)->ai_dst_addr;
	CHECK_EQ(dst->sib_family, AF_IB);
	CHECK_EQ(dst->sib_sid, record.id);
	CHECK_MEM(&dst->sib_addr, &record.gid, sizeof(record.gid));

	CHECK_OK(rdma_resolve_route(id, PROMPT_MS));
	EXPECT(id, ROUTE_RESOLVED, 0);
	pair = pair_connect(id, listener);
	pair_transfer(&pair);
	disconnect_both(pair.client, pair.server);
}

static void several_servers(int count)
{
	struct rdma_cm_id *id = client();
	unsigned int seen = 0;
	char name[32];

	snprintf(name, sizeof(name), "one of %d", count);
	for (int i = 0; i < count; i++)
		service_register(service_record(count << 8 | i, name, port_gid("hca1", 1)));
	CHECK_OK(resolve_addrinfo(id, NULL, name, &from_sa));
	EXPECT_EVENT(id, ADDRINFO_RESOLVED, 0);
	for (struct rdma_addrinfo *info = info_of(id); info; info = info->ai_next)
		seen |= BIT(be64toh(((struct sockaddr_ib *)info->ai_dst_addr)->sib_sid) & 0x1f);
	CHECK_EQ(seen, BIT(count) - 1);
}

static void unknown_service(int unused)
{
	struct rdma_cm_id *id = client();

	CHECK_OK(resolve_addrinfo(id, NULL, "nobody offers this", &from_sa));
	EXPECT_EVENT(id, ADDRINFO_ERROR, -ENODATA);
}

/* A thread of librdmacm's looks the name up, and reports its result with an INTERNAL event. */
static void host_name(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	CHECK_OK(resolve_addrinfo(id, addr_text(env.addr2), __stringify(PORT), NULL));
	EXPECT_EVENT(id, ADDRINFO_RESOLVED, 0);
	CHECK_ADDR(info_of(id)->ai_dst_addr, addr_with_port(env.addr2, PORT));
	CHECK_OK(rdma_destroy_id(id));
}

static void *wake(void *id)
{
	sleep_ms(QUIET_MS);
	CHECK_OK(write_cm_event(id, UCM_EVENT_USER, -EINTR, ARG));
	return NULL;
}

/* rdma_destroy_id() would wait for ever if the kernel counted the event differently. */
static void wakes_reader(int unused)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);
	struct event event;
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, wake, id));
	event = next_event(HERE, id->channel, FOREVER);
	CHECK(!pthread_join(thread, NULL));
	CHECK(event.id == id);
	check_event(HERE, event.type, event.status, UCM_EVENT_USER, -EINTR);
	CHECK_EQ((uintptr_t)event.conn.private_data, ARG);

	CHECK_OK(write_cm_event(id, UCM_EVENT_USER, 1, 0));
	CHECK_OK(rdma_migrate_id(id, channel_new()));
	EXPECT_EVENT(id, USER, 1);
	CHECK_OK(rdma_destroy_id(id));
}

static const struct test_case cases[] = {
	CASE(IB, "connect to a service by its ID", connect_to_service, WITH_ID),
	CASE(IB, "and by its name", connect_to_service, WITH_NAME),
	CASE(IB, "a service with 3 records", several_servers, 3),
	CASE(IB, "one with 20", several_servers, 20),
	CASE(IB, "an unknown service", unknown_service),
	CASE(IB, "a lookup that librdmacm makes itself", host_name),
	CASE(IB, "a written event wakes a reader, and migrates", wakes_reader),
};

int main(int argc, char **argv)
{
	resolve_addrinfo = dlsym(RTLD_DEFAULT, "rdma_resolve_addrinfo");
	query_addrinfo = dlsym(RTLD_DEFAULT, "rdma_query_addrinfo");
	write_cm_event = dlsym(RTLD_DEFAULT, "rdma_write_cm_event");
	if (!resolve_addrinfo || !query_addrinfo || !write_cm_event)
		fail(argv[0], "this librdmacm is too old");
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
