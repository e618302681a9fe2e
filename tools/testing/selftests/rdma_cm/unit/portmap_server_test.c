// SPDX-License-Identifier: GPL-2.0
/* Test rdmapmd's server side: the kernel's mappings, "map" rules and registrations. */
#include <stdlib.h>
#include <string.h>

#include "fake_host.h"
#include "input.h"

#define CLIENT	"192.0.2.9"
#define SERVICE	OWN_IP ":80"
#define DENIED	"0.0.0.0"

#define EXPECT_ANSWER(kind, service, want) EXPECT_AT(answer_to(kind, service), want)

static struct datagram request_for(enum service_kind kind, const char *service)
{
	return (struct datagram) {
		.type = PM_REQUEST,
		.kind = kind,
		.handle = host_random(),
		.client = at(CLIENT ":999"),
		.service = at(service),
	};
}

static struct endpoint answer(struct datagram request)
{
	deliver(CLIENT ":1234", OWN_IP, request);
	EXPECT(host.sent.handle == request.handle);
	EXPECT_AT(host.path.remote, CLIENT ":1234");
	return host.sent.type == PM_ACCEPT ? host.sent.service : at(DENIED);
}

static struct endpoint answer_to(enum service_kind kind, const char *service)
{
	return answer(request_for(kind, service));
}

static void kernel_sends(int op, enum iwpm_role role, bool keep_port, const char *local,
			 const char *mapped)
{
	from_kernel((struct message) {
		.op = op,
		.role = role,
		.keep_port = keep_port,
		.local = at(local),
		.mapped_local = at(mapped),
		.remote = at(CLIENT ":80"),
	});
}

static void listens(const char *local, bool keep_port)
{
	kernel_sends(RDMA_NL_IWPM_ADD_MAPPING, IWPM_ROLE_LISTENER, keep_port, local, local);
}

static void closes(const char *local)
{
	kernel_sends(RDMA_NL_IWPM_REMOVE_MAPPING, IWPM_ROLE_LISTENER, false, local, local);
}

static void stream(int op, const char *service, const char *real)
{
	kernel_sends(op, IWPM_ROLE_STREAM, true, service, real);
}

static void on_siw(int op, uint32_t interface)
{
	from_kernel((struct message) {
		.op = op,
		.role = IWPM_ROLE_LISTENER,
		.keep_port = true,
		.interface = interface,
		.local = at("0.0.0.0:80"),
		.mapped_local = at("0.0.0.0:80"),
	});
}

static void test_both_kinds(void)
{
	tap_case("a wildcard on devices of both kinds is answered by the address's interface");
	boot("map " OWN_IP ":81 to " SERVICE "\nregister " OWN_IP " at 192.0.2.10");
	listens("0.0.0.0:80", false);
	on_siw(RDMA_NL_IWPM_ADD_MAPPING, OWN_INTERFACE + 1);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":50000");
	on_siw(RDMA_NL_IWPM_ADD_MAPPING, OWN_INTERFACE);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, SERVICE);
	EXPECT_ANSWER(SERVICE_ANY, OWN_IP ":81", SERVICE);
	pass(3000);
	EXPECT(host.sent.type == PM_REGISTER && host.sent.mapped.port == 80 && !host.logs);
	on_siw(RDMA_NL_IWPM_REMOVE_MAPPING, OWN_INTERFACE);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":50000");

	tap_case("the adapter's port is restored if siw is replayed first");
	boot("");
	on_siw(RDMA_NL_IWPM_MAPINFO, OWN_INTERFACE + 1);
	kernel_sends(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_LISTENER, false, "0.0.0.0:80",
		     "0.0.0.0:51234");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":51234");
	EXPECT_EQ(host.reserved, 1);

	tap_case("no number of other users' services keeps the next from being mapped");
	boot("");
	for (int n = 0; n < 70000; n++) {
		struct endpoint other = endpoint_with_port(at("198.18.0.0"), 1 + n % 1000);

		other.ip[3] = n / 1000;
		from_kernel((struct message) {
			.op = RDMA_NL_IWPM_MAPINFO,
			.role = IWPM_ROLE_STREAM,
			.local = other,
			.mapped_local = other,
		});
	}
	stream(RDMA_NL_IWPM_MAPINFO, SERVICE, OWN_IP ":40000");
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, OWN_IP ":40000");
}

static void test_listeners(void)
{
	tap_case("an RNIC's listener gets a reserved port, until the last of its ids goes");
	boot("cache 1s");
	listens("0.0.0.0:80", false);
	listens("0.0.0.0:80", false);
	EXPECT_AT(host.told.mapped_local, "0.0.0.0:50000");
	EXPECT_EQ(host.reserved, 1);
	closes("0.0.0.0:80");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":50000");
	EXPECT_EQ(host.sent.pm_time, 4);

	tap_case("a wildcard covers neither other hosts nor stream queries");
	EXPECT_ANSWER(SERVICE_ANY, "192.0.2.2:80", DENIED);
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, DENIED);
	closes("0.0.0.0:80");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);
	EXPECT(!host.reserved && !mapper.ports.count);

	tap_case("a port is left alone if the device says so, or if none is free");
	listens(SERVICE, true);
	EXPECT(!host.reserved && !host.told.error);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, SERVICE);
	host.no_free_port = true;
	listens(OWN_IP ":81", false);
	EXPECT_EQ(host.told.error, IWPM_ERROR_CANNOT_MAP);
	EXPECT_ANSWER(SERVICE_ANY, OWN_IP ":81", OWN_IP ":81");

	tap_case("a wildcard on devices of both kinds is logged, if the kernel says no more");
	boot("");
	listens("0.0.0.0:80", false);
	listens("0.0.0.0:80", true);
	EXPECT(host.logs == 1 && strstr(host.log, "different ports"));

	tap_case("a connection's port is reserved too, and is no listener");
	boot("");
	kernel_sends(RDMA_NL_IWPM_QUERY_MAPPING, IWPM_ROLE_UNKNOWN, false, SERVICE, SERVICE);
	EXPECT_AT(host.sent.client, SERVICE);
	EXPECT_AT(host.sent.mapped, OWN_IP ":50000");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);
	kernel_sends(RDMA_NL_IWPM_REMOVE_MAPPING, IWPM_ROLE_UNKNOWN, false, SERVICE, SERVICE);
	EXPECT_EQ(host.reserved, 0);

	tap_case("a replay reserves the same port again");
	kernel_sends(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_UNKNOWN, false, SERVICE, OWN_IP ":51234");
	kernel_sends(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_LISTENER, false, OWN_IP ":81", OWN_IP ":81");
	EXPECT(host.reserved == 1 && host.last_reserved == 51234);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":51234");
	EXPECT_ANSWER(SERVICE_ANY, OWN_IP ":81", OWN_IP ":81");
	mapper_lost_kernel(&mapper);
	EXPECT_EQ(host.reserved, 0);
}

static void test_remote_info(void)
{
	struct datagram request = request_for(SERVICE_ANY, SERVICE);

	tap_case("the kernel learns a client's unmapped port once, and never another address");
	boot("");
	listens(SERVICE, false);
	request.mapped = at(CLIENT ":45678");
	answer(request);
	answer(request);
	EXPECT(host.tells == 2 && host.told.op == RDMA_NL_IWPM_REMOTE_INFO);
	EXPECT_AT(host.told.remote, CLIENT ":999");
	EXPECT_AT(host.told.mapped_remote, CLIENT ":45678");
	EXPECT_AT(host.told.mapped_local, OWN_IP ":50000");
	request.handle++;
	deliver("192.0.2.66", OWN_IP, request);
	EXPECT(host.sent.type == PM_ACCEPT && host.tells == 2);
	request.client = at("192.0.2.66:999");
	answer(request);
	EXPECT_EQ(host.tells, 2);

	tap_case("it learns that under a wildcard listener's own address");
	boot("");
	listens("0.0.0.0:80", false);
	request = request_for(SERVICE_ANY, OWN_IP ":80");
	request.mapped = at(CLIENT ":45678");
	EXPECT_AT(answer(request), OWN_IP ":50000");
	EXPECT_AT(host.told.mapped_local, "0.0.0.0:50000");
}

static void test_rules(void)
{
	struct datagram request = request_for(SERVICE_ANY, SERVICE);

	tap_case("a rule's targets take turns, and a repeated request takes none");
	boot("cache 1s\nmap " SERVICE " to 192.0.2.2:1 192.0.2.3:2 0.0.0.0:3 cache forever\n"
	     "map 0.0.0.0:81 to 192.0.2.2:4 0.0.0.0:3");
	EXPECT_AT(answer(request), "192.0.2.2:1");
	EXPECT_EQ(host.sent.pm_time, PM_TIME_FOREVER);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:2");
	pass(EXCHANGE_MS - 1);
	EXPECT_AT(answer(request), "192.0.2.2:1");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":3");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.2:1");

	tap_case("a target on this host has its listener's mapped port, and no other has");
	listens("0.0.0.0:3", false);
	listens("0.0.0.0:4", false);
	EXPECT_ANSWER(SERVICE_ANY, OWN_IP ":81", "192.0.2.2:4");
	EXPECT_EQ(host.sent.pm_time, 4);
	EXPECT_ANSWER(SERVICE_ANY, OWN_IP ":81", OWN_IP ":50000");

	tap_case("a rule names no stream service");
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, DENIED);

	tap_case("what is kept for repeats is bounded, and goes with the ack or with time");
	for (int i = 0; i < 2 * MAX_EXCHANGES; i++)
		answer_to(SERVICE_ANY, SERVICE);
	EXPECT_EQ(mapper.exchanges.count, MAX_EXCHANGES);
	host.sent.type = PM_ACK;
	deliver(CLIENT, OWN_IP, host.sent);
	EXPECT_EQ(mapper.exchanges.count, MAX_EXCHANGES - 1);
	pass(EXCHANGE_MS + 1000);
	EXPECT_EQ(mapper.exchanges.count, 0);
}

static void test_streams(void)
{
	struct datagram request = request_for(SERVICE_STREAM, SERVICE);

	tap_case("a stream service is never to be cached, and is told from an RDMA listener");
	boot("cache forever");
	stream(RDMA_NL_IWPM_MAPINFO, "0.0.0.0:80", "0.0.0.0:40000");
	stream(RDMA_NL_IWPM_MAPINFO, "0.0.0.0:80", "0.0.0.0:40000");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, OWN_IP ":40000");
	EXPECT_EQ(host.sent.pm_time, 0);
	listens(SERVICE, true);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, SERVICE);
	EXPECT_AT(answer(request), OWN_IP ":40000");
	EXPECT_EQ(host.sent.pm_time, 0);

	tap_case("only its real address is proved");
	EXPECT_ANSWER(SERVICE_VERIFY, OWN_IP ":40000", OWN_IP ":40000");
	EXPECT_ANSWER(SERVICE_VERIFY, SERVICE, DENIED);
	EXPECT_ANSWER(SERVICE_VERIFY, "192.0.2.2:40000", DENIED);

	tap_case("two at one address take turns");
	stream(RDMA_NL_IWPM_MAPINFO, "0.0.0.0:80", "0.0.0.0:40001");
	EXPECT(answer_to(SERVICE_STREAM, SERVICE).port + answer_to(SERVICE_STREAM, SERVICE).port ==
	       40000 + 40001);

	tap_case("not even a repeated request is given one that has gone");
	stream(RDMA_NL_IWPM_REMOVE_MAPPING, "0.0.0.0:80", "0.0.0.0:40000");
	EXPECT_AT(answer(request), OWN_IP ":40001");
	stream(RDMA_NL_IWPM_REMOVE_MAPPING, "0.0.0.0:80", "0.0.0.0:40001");
	EXPECT_AT(answer(request), DENIED);
	EXPECT_ANSWER(SERVICE_VERIFY, OWN_IP ":40000", DENIED);
	EXPECT(mapper.ports.count == 1 && !mapper.streams.count);
}

static enum refusal registers_as(const char *from, enum service_kind kind, struct endpoint service,
				 struct endpoint target, int lease_ms)
{
	host.sent.refusal = REFUSAL_NONE;
	deliver(from, OWN_IP, (struct datagram) {
		.type = PM_REGISTER,
		.kind = kind,
		.service = service,
		.mapped = target,
		.lease_ms = lease_ms,
	});
	return host.sent.refusal;
}

static enum refusal registers(const char *target, int lease_ms)
{
	return registers_as(endpoint_text(endpoint_with_port(at(target), 0)).text, SERVICE_ANY,
			    at(SERVICE), at(target), lease_ms);
}

static void test_admission(void)
{
	tap_case("nobody may register until a line allows it");
	boot("");
	EXPECT_EQ(registers("192.0.2.2:1", 1000), REFUSAL_NOT_ALLOWED);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);

	tap_case("then only the servers named, for the services named, each for itself");
	boot("allow 192.0.2.2/31 for " OWN_IP);
	EXPECT_EQ(registers("192.0.2.4:1", 1000), REFUSAL_NOT_ALLOWED);
	EXPECT_EQ(registers_as("192.0.2.2", SERVICE_ANY, at("192.0.2.7:80"), at("192.0.2.2:1"),
			       1000),
		  REFUSAL_NOT_ALLOWED);
	EXPECT_EQ(registers("192.0.2.3:1", 1000), REFUSAL_NONE);
	EXPECT_EQ(registers_as("192.0.2.2", SERVICE_ANY, at(SERVICE), at("192.0.2.3:1"), 0),
		  REFUSAL_NOT_SENDER);
	EXPECT_EQ(registers_as("192.0.2.3:1234", SERVICE_ANY, at(SERVICE), at("192.0.2.3:1"), 0),
		  REFUSAL_NOT_SENDER);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:1");
	EXPECT_EQ(host.logs, 1);

	tap_case("a reload drops those that it no longer allows");
	mapper_configure(&mapper, settings("allow 192.0.2.2"));
	EXPECT_EQ(mapper.services.count, 0);

	tap_case("registrations are bounded, refuse the newcomer, and age out");
	for (int port = 1; port <= MAX_TARGETS + 1; port++)
		EXPECT_EQ(registers_as("192.0.2.2", SERVICE_ANY, at(SERVICE),
				       endpoint_with_port(at("192.0.2.2"), port), 1000),
			  port > MAX_TARGETS ? REFUSAL_FULL : REFUSAL_NONE);
	for (int port = 1; port <= MAX_SERVICES + 1; port++)
		EXPECT_EQ(registers_as("192.0.2.2", SERVICE_ANY,
				       endpoint_with_port(at(OWN_IP), port), at("192.0.2.2:1"),
				       1000),
			  port > MAX_SERVICES ? REFUSAL_FULL : REFUSAL_NONE);
	pass(2000);
	EXPECT_EQ(mapper.services.count, 0);
}

static void test_rotation(void)
{
	tap_case("servers take turns, and one that stops renewing leaves as its lease ends");
	boot("allow 192.0.2.0/24");
	registers("192.0.2.2:1", 1500);
	registers("192.0.2.3:2", 1500);
	pass(1499);
	registers("192.0.2.3:2", 1500);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.2:1");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:2");
	pass(1);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:2");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:2");

	tap_case("one that withdraws leaves at once");
	registers("192.0.2.3:2", 0);
	registers("192.0.2.3:2", 0);
	EXPECT_EQ(mapper.services.count, 0);

	tap_case("a registered stream service is named only to clients that will ask for proof");
	registers_as("192.0.2.2", SERVICE_STREAM, at(SERVICE), at("192.0.2.2:40000"), 1000);
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, "192.0.2.2:40000");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);
	EXPECT_ANSWER(SERVICE_VERIFY, SERVICE, DENIED);
}

static bool restores(const char *config, char *bytes, size_t len)
{
	FILE *file = fmemopen(bytes, len, "r");
	bool whole;

	boot(config);
	whole = central_restore(&mapper, file);
	fclose(file);
	return whole;
}

static void test_saved(void)
{
	char *bytes;
	size_t len;
	FILE *file = open_memstream(&bytes, &len);

	tap_case("saved registrations get one more lease, if they are still allowed");
	registers("192.0.2.3:2", 5000);
	central_save(&mapper, file);
	fclose(file);
	EXPECT(restores("allow 192.0.2.3", bytes, len));
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, DENIED);
	pass(4999);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, "192.0.2.3:2");
	pass(1);
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);

	tap_case("a file that is cut short is reported, and its whole records count");
	EXPECT(!restores("allow 192.0.2.0/24", bytes, len - 1));
	EXPECT_ANSWER(SERVICE_STREAM, SERVICE, "192.0.2.2:40000");
	EXPECT_ANSWER(SERVICE_ANY, SERVICE, DENIED);
	free(bytes);

	tap_case("a renewal needs saving only if its lease is another");
	registers("192.0.2.3:2", 5000);
	mapper.services_changed = false;
	registers("192.0.2.3:2", 5000);
	EXPECT(!mapper.services_changed);
	registers("192.0.2.3:2", 9000);
	EXPECT(mapper.services_changed);
}

static void test_registrant(void)
{
	tap_case("a server registers at once, renews three times a lease, and withdraws");
	boot("lease 3s\nregister " OWN_IP " at 192.0.2.10 as 192.0.2.100 port 80");
	listens("0.0.0.0:80", false);
	EXPECT(host.sends == 1 && host.sent.type == PM_REGISTER && host.sent.lease_ms == 3000);
	EXPECT_AT(host.sent.service, "192.0.2.100:80");
	EXPECT_AT(host.sent.mapped, OWN_IP ":50000");
	EXPECT_AT(host.path.local, OWN_IP);
	EXPECT_AT(host.path.remote, "192.0.2.10:3935");
	pass(3000);
	EXPECT_EQ(host.sends, 4);
	closes("0.0.0.0:80");
	pass(3000);
	EXPECT(host.sends == 5 && !host.sent.lease_ms);

	tap_case("not other ports, addresses or families, nor connections");
	listens(OWN_IP ":81", true);
	listens("192.0.2.2:80", true);
	listens("[::]:80", true);
	kernel_sends(RDMA_NL_IWPM_MAPINFO, IWPM_ROLE_CONNECTION, true, SERVICE, SERVICE);
	stream(RDMA_NL_IWPM_MAPINFO, SERVICE, "192.0.2.2:40000");
	pass(3000);
	EXPECT_EQ(host.sends, 5);

	tap_case("a reload registers what is listening already");
	mapper_configure(&mapper, settings("register " OWN_IP " at 192.0.2.10"));
	pass(0);
	EXPECT_EQ(host.sends, 6);
	EXPECT_AT(host.sent.service, OWN_IP ":81");

	tap_case("what has no port is not registered");
	boot("register " OWN_IP " at 192.0.2.10");
	listens(OWN_IP, true);
	listens("0.0.0.0", false);
	stream(RDMA_NL_IWPM_MAPINFO, SERVICE, OWN_IP);
	pass(6000);
	closes(OWN_IP);
	EXPECT_EQ(host.sends, 0);
}

static void test_noise(void)
{
	struct path path = { at(OWN_IP ":3935"), at(CLIENT ":1234") };
	struct datagram request = request_for(SERVICE_ANY, SERVICE);
	uint8_t bytes[DATAGRAM_MAX_SIZE];
	u64 seed = 1;

	tap_case("damaged datagrams get at most one answer each, and fill no log");
	boot("allow 0.0.0.0/0\nmap " SERVICE " to 192.0.2.2:1");
	for (int i = 0; i < 50000; i++) {
		unsigned int before = host.sends;
		size_t len;

		request.type = i % (PM_REFUSE + 1);
		request.mapped = i % 4 ? path.remote : (struct endpoint) {};
		len = datagram_encode(&request, bytes);
		bytes[input_random(&seed) % len] = input_random(&seed);
		mapper_handle_datagram(&mapper, path, bytes, len - !(i % 7));
		EXPECT_IN(host.sends - before, 0, 1);
	}
	EXPECT(host.logs == 1 && mapper.counters.malformed && mapper.counters.accepted);
}

int main(void)
{
	test_listeners();
	test_both_kinds();
	test_remote_info();
	test_rules();
	test_streams();
	test_admission();
	test_rotation();
	test_saved();
	test_registrant();
	test_noise();
	mapper_free(&mapper);
	return tap_done();
}
