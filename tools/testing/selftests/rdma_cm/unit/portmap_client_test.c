// SPDX-License-Identifier: GPL-2.0
/* Test rdmapmd's client side: retransmission, the cache, silent peers and verification. */
#include "fake_host.h"

#define PEER	"192.0.2.2"
#define SERVICE	"192.0.2.2:80"
#define MAPPED	"192.0.2.3:8080"
#define CENTRAL	"192.0.2.10"

static void query_as(enum iwpm_role role, struct endpoint remote)
{
	from_kernel((struct message) {
		.op = RDMA_NL_IWPM_QUERY_MAPPING,
		.sequence = 7,
		.role = role,
		.keep_port = true,
		.local = at(OWN_IP ":999"),
		.remote = remote,
	});
}

/* True if a mapper is being asked, and the kernel has to wait. */
static bool asks(enum iwpm_role role, const char *remote)
{
	unsigned int before = host.tells;

	query_as(role, at(remote));
	return host.tells == before;
}

static struct datagram accept_of(struct datagram request, const char *mapped, int pm_time)
{
	return (struct datagram) {
		.type = PM_ACCEPT,
		.pm_time = pm_time,
		.handle = request.handle,
		.client = request.client,
		.service = at(mapped),
	};
}

static void accepts(const char *mapped, int pm_time)
{
	deliver(endpoint_text(host.path.remote).text, OWN_IP,
		accept_of(host.sent, mapped, pm_time));
}

static void denies(void)
{
	struct datagram deny = accept_of(host.sent, PEER, 0);

	deny.type = PM_DENY;
	deny.service = host.sent.service;
	deliver(endpoint_text(host.path.remote).text, OWN_IP, deny);
}

static void outcome(const char *mapped, int error)
{
	mapper_handle_outcome(&mapper, &(struct outcome) { at(SERVICE), at(mapped), error });
}

static void test_exchange(void)
{
	struct datagram request, wrong;

	tap_case("a request, its accept and the ack");
	boot("");
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	request = host.sent;
	EXPECT_AT(host.path.remote, PEER ":3935");
	EXPECT_AT(request.service, SERVICE);
	EXPECT_AT(request.mapped, OWN_IP ":999");
	accepts(MAPPED, 0);
	EXPECT(host.sent.type == PM_ACK && host.sent.handle == request.handle);
	EXPECT_AT(host.sent.service, MAPPED);
	EXPECT(host.tells == 1 && host.told.sequence == 7 && !host.told.error);
	EXPECT_AT(host.told.remote, SERVICE);
	EXPECT_AT(host.told.mapped_remote, MAPPED);

	tap_case("the first answer wins, and one that does not match is dropped");
	deliver(PEER, OWN_IP, accept_of(request, "192.0.2.4:1", 0));
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	for (int field = 0; field < 3; field++) {
		wrong = accept_of(host.sent, MAPPED, 0);
		wrong.handle += field == 0;
		wrong.client.port += field == 1;
		wrong.client.ip[3] += field == 2;
		deliver(PEER, OWN_IP, wrong);
	}
	EXPECT(host.tells == 1 && host.sends == 3);

	tap_case("a wildcard in an accept is the address asked for");
	accepts("0.0.0.0:81", 0);
	EXPECT_AT(host.told.mapped_remote, PEER ":81");

	tap_case("after a denial an id goes on unmapped, and a stream query is told");
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	denies();
	EXPECT_EQ(host.told.error, 0);
	EXPECT_AT(host.told.mapped_remote, SERVICE);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	denies();
	EXPECT_EQ(host.told.error, IWPM_ERROR_DENIED);
}

static void test_bad_targets(void)
{
	static const char * const targets[] = {
		"127.0.0.1:80", "224.0.0.1:80", "255.255.255.255:80", "192.0.2.3:0",
	};

	tap_case("a peer cannot send us to loopback, multicast or port 0");
	boot("");
	for (int i = 0; i < ARRAY_SIZE(targets); i++) {
		tap_at("%s", targets[i]);
		EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
		accepts(targets[i], PM_TIME_FOREVER);
		EXPECT_AT(host.told.mapped_remote, SERVICE);
	}
}

static void test_cache(void)
{
	static const int times[][2] = { { 1, 250 }, { 127, 31750 }, { 128, 128000 },
					{ 254, 254000 } };

	tap_case("an answer is cached for exactly its PmTime");
	for (int i = 0; i < ARRAY_SIZE(times); i++) {
		tap_at("PmTime %d", times[i][0]);
		boot("");
		EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
		accepts(MAPPED, times[i][0]);
		pass(times[i][1] - 1);
		EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE) && host.sends == 2);
		EXPECT_AT(host.told.mapped_remote, MAPPED);
		pass(1);
		EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
		pass(1000);
		EXPECT_EQ(mapper.cache.count, 0);
	}

	tap_case("PmTime 0 is good for one connection, and 255 for all");
	boot("");
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	accepts(MAPPED, 0);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	accepts(MAPPED, PM_TIME_FOREVER);
	pass(86400000);
	EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("a cached mapping goes when it fails, and not when another does");
	outcome(MAPPED, 0);
	outcome("192.0.2.4:8080", 111);
	EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));
	outcome(MAPPED, 111);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("the cache goes at a reload, and when an outcome may have been lost");
	accepts(MAPPED, PM_TIME_FOREVER);
	mapper_configure(&mapper, settings(""));
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	accepts(MAPPED, PM_TIME_FOREVER);
	mapper_lost_outcomes(&mapper);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("nothing is cached over a kernel that reports no outcomes");
	mapper.has_outcomes = false;
	accepts(MAPPED, PM_TIME_FOREVER);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
}

static void test_silence(void)
{
	uint8_t quoted[DATAGRAM_MAX_SIZE];
	struct datagram first;

	tap_case("a silent peer gets four equal requests, and costs under a second");
	boot("");
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	first = host.sent;
	pass(899);
	EXPECT(host.sends == 4 && !host.tells && host.sent.handle == first.handle);
	pass(1);
	EXPECT(host.tells == 1 && !host.told.error && !mapper.queries.count);
	EXPECT_AT(host.told.mapped_remote, SERVICE);

	tap_case("it is remembered, for every port and kind of query");
	EXPECT(!asks(IWPM_ROLE_CONNECTION, PEER ":81"));
	EXPECT(!asks(IWPM_ROLE_STREAM, SERVICE));
	EXPECT(host.sends == 4 && host.told.error == IWPM_ERROR_NO_ANSWER);

	tap_case("while in use it is probed now and then, and never waited for");
	for (int second = 0; second < 600; second++) {
		pass(1000);
		EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));
	}
	EXPECT_EQ(host.sends, 4 + 600000 / PROBE_MS);
	EXPECT_AT(host.sent.service, PEER);

	tap_case("an answer to a probe ends the silence, also from another address");
	host.sent.type = PM_DENY;
	host.sent.handle++;
	deliver("192.0.2.99", OWN_IP, host.sent);
	EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));
	host.sent.handle--;
	deliver("192.0.2.99", OWN_IP, host.sent);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("so does a request of the peer's, and so does time");
	pass(900);
	deliver(PEER ":1234", OWN_IP, first);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	pass(900 + 61000);
	EXPECT_EQ(mapper.silent.count, 0);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));

	tap_case("an ICMP refusal ends the wait at once");
	host.tells = 0;
	mapper_handle_icmp_error(&mapper, quoted, datagram_encode(&host.sent, quoted));
	EXPECT(host.tells == 1 && host.told.error == IWPM_ERROR_NO_ANSWER);
	EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("an answer to the last repeat counts");
	boot("timeout 90ms");
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	pass(89);
	accepts(MAPPED, 0);
	pass(1000);
	EXPECT(host.tells == 1 && !mapper.silent.count);
	EXPECT_AT(host.told.mapped_remote, MAPPED);
}

static void test_false_silence(void)
{
	tap_case("a source that gets no answer does not silence the peer for others");
	boot("");
	from_kernel((struct message) {
		.op = RDMA_NL_IWPM_QUERY_MAPPING,
		.role = IWPM_ROLE_STREAM,
		.local = at("203.0.113.1:999"),
		.remote = at(SERVICE),
	});
	pass(900);
	EXPECT_EQ(host.told.error, IWPM_ERROR_NO_ANSWER);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));

	tap_case("nor does a daemon that has stood still give up at once");
	mapper.now += 5000;
	pass(700);
	accepts(MAPPED, 0);
	EXPECT_AT(host.told.mapped_remote, MAPPED);
}

static void test_busy_peer(void)
{
	uint8_t quoted[DATAGRAM_MAX_SIZE];
	struct datagram lost;

	tap_case("a mapper that has answered lately has four timeouts to answer again");
	boot("");
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	denies();
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	pass(3599);
	accepts(PEER ":40000", 0);
	EXPECT(host.tells == 2 && !host.told.error);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	pass(3600);
	EXPECT(host.tells == 3 && host.told.error == IWPM_ERROR_NO_ANSWER);
	EXPECT(!asks(IWPM_ROLE_STREAM, SERVICE));

	tap_case("one query that is lost does not silence a mapper that answers others");
	boot("");
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	pass(1);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	denies();
	pass(3600);
	EXPECT_EQ(host.told.error, IWPM_ERROR_NO_ANSWER);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));

	tap_case("one ICMP refusal ends all queries to that host, which is soon asked again");
	lost = host.sent;
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	EXPECT(asks(IWPM_ROLE_STREAM, "192.0.2.3:80"));
	mapper_handle_icmp_error(&mapper, quoted, datagram_encode(&lost, quoted));
	EXPECT_EQ(mapper.queries.count, 1);
	pass(REFUSAL_MS);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
}

static void test_central(void)
{
	static const char * const order[] = { "192.0.2.11:3935", "192.0.2.12:3935",
					      CENTRAL ":3935", PEER ":3935" };

	tap_case("mappers are tried by longest prefix, then by line, then the host itself");
	boot("ask " CENTRAL " for 192.0.2.0/24\nask 192.0.2.11 for 192.0.2.0/30\n"
	     "ask 192.0.2.12 for 192.0.2.0/30\nask 192.0.2.13 for 192.0.2.4/30");
	for (int i = 0; i < ARRAY_SIZE(order); i++) {
		tap_at("%s", order[i]);
		EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
		EXPECT(endpoint_equal(host.path.remote, at(order[i])));
		pass(900);
	}
	EXPECT(!asks(IWPM_ROLE_CONNECTION, SERVICE));
}

static void ask_central_for_stream(void)
{
	boot("ask " CENTRAL " for 192.0.2.0/24");
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	accepts(MAPPED, PM_TIME_FOREVER);
	EXPECT(!host.tells && host.sent.type == PM_REQUEST && host.sent.kind == SERVICE_VERIFY);
	EXPECT_AT(host.sent.service, MAPPED);
	EXPECT_AT(host.path.remote, "192.0.2.3:3935");
}

static void test_streams(void)
{
	tap_case("a stream query neither reads nor fills the cache, and leaves no state");
	boot("");
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE) && host.sent.kind == SERVICE_STREAM);
	accepts(PEER ":40000", PM_TIME_FOREVER);
	EXPECT_AT(host.told.mapped_remote, PEER ":40000");
	EXPECT(!mapper.ports.count && !mapper.queries.count);
	EXPECT(asks(IWPM_ROLE_CONNECTION, SERVICE));
	accepts(MAPPED, PM_TIME_FOREVER);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));

	tap_case("a stream service on another host has to be confirmed by that host");
	ask_central_for_stream();
	accepts(MAPPED, 0);
	EXPECT(host.tells == 1 && !host.told.error);
	EXPECT_AT(host.told.mapped_remote, MAPPED);

	tap_case("it is denied if that host denies, is silent or names another port");
	for (int manner = 0; manner < 3; manner++) {
		ask_central_for_stream();
		if (manner == 0)
			denies();
		else if (manner == 1)
			pass(900);
		else
			accepts("192.0.2.3:8081", 0);
		EXPECT(host.tells == 1 && host.told.error == IWPM_ERROR_DENIED);
	}
}

static struct endpoint nth_host(unsigned int n)
{
	struct endpoint address = at("198.18.0.0:80");

	address.ip[2] = n >> 8;
	address.ip[3] = n;
	return address;
}

static void test_bounds(void)
{
	tap_case("queries and silent peers are bounded, and age out");
	boot("");
	for (int i = 0; i <= MAX_QUERIES; i++)
		query_as(IWPM_ROLE_STREAM, nth_host(i));
	EXPECT(host.tells == 1 && host.told.error == IWPM_ERROR_CANNOT_MAP);
	pass(900);
	EXPECT_EQ(host.tells, MAX_QUERIES + 1);
	EXPECT(asks(IWPM_ROLE_STREAM, SERVICE));
	pass(900);
	EXPECT_EQ(mapper.silent.count, MAX_SILENT);
	pass(61000);
	EXPECT(!mapper.silent.count && !mapper.queries.count);

	tap_case("a full cache drops its oldest entry");
	for (int i = 0; i <= MAX_CACHED; i++) {
		query_as(IWPM_ROLE_CONNECTION, nth_host(i));
		accepts(MAPPED, PM_TIME_FOREVER);
	}
	EXPECT_EQ(mapper.cache.count, MAX_CACHED);
	EXPECT(!asks(IWPM_ROLE_CONNECTION, "198.18.0.1:80"));
	EXPECT(asks(IWPM_ROLE_CONNECTION, "198.18.0.0:80"));
}

int main(void)
{
	test_exchange();
	test_bad_targets();
	test_cache();
	test_silence();
	test_false_silence();
	test_busy_peer();
	test_central();
	test_streams();
	test_bounds();
	mapper_free(&mapper);
	return tap_done();
}
