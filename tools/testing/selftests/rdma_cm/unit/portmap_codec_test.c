// SPDX-License-Identifier: GPL-2.0
/* Test rdmapmd's datagrams and netlink messages against layouts that are spelled out in bytes. */
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <rdma/rdma_cm_netlink.h>
#include <stdlib.h>
#include <string.h>

#include "fake_host.h"
#include "input.h"
#include "kernel_message.h"

#define PAD	"\0\0\0\0\0\0\0\0\0\0\0\0"
#define V4(n)	"\xc0\x00\x02" n PAD
#define V6(n)	"\x20\x01\x0d\xb8\0\0\0\0\0\0\0\0\0\0\0" n
#define HANDLE	"\x01\x02\x03\x04\x05\x06\x07\x08"

#define REQUEST		"\x04\0\xab\xcd\0\x50\x03\xe7" HANDLE V4("\1") V4("\2") V4("\3")
#define REGISTRATION	"\x44\0\x53\x01\0\x50\x03\xe7\0\0\x17\x70\0\0\0\0" V4("\1") V4("\2") "PMRG"

#define ROUNDS 5000
#define ROUND_TRIP(bytes) round_trip(bytes, sizeof(bytes) - 1)

static const char *parse(const void *bytes, size_t len, struct datagram *out)
{
	uint8_t *exact = input_exact(bytes, len);
	const char *wrong = datagram_parse(exact, len, 5, out);

	free(exact);
	return wrong;
}

static struct datagram round_trip(const char *bytes, size_t len)
{
	uint8_t encoded[DATAGRAM_MAX_SIZE];
	struct datagram got;

	if (EXPECT(!parse(bytes, len, &got)) && EXPECT_EQ(datagram_encode(&got, encoded), len))
		EXPECT_MEM(encoded, bytes, len);
	return got;
}

static void test_layouts(void)
{
	struct datagram got;

	tap_case("iwpmd's request of 64 bytes");
	got = ROUND_TRIP(REQUEST);
	EXPECT(got.type == PM_REQUEST && got.handle == 0x0102030405060708 && !got.kind);
	EXPECT_AT(got.client, "192.0.2.1:999");
	EXPECT_AT(got.service, "192.0.2.2:80");
	EXPECT_AT(got.mapped, "192.0.2.3:43981");

	tap_case("the messages of 48 bytes");
	got = ROUND_TRIP("\x16\x85\0\0\0\x50\x03\xe7" HANDLE V6("\1") V6("\2"));
	EXPECT(got.type == PM_ACCEPT && got.pm_time == 0x85 && !got.service.scope);
	EXPECT_AT(got.service, "[2001:db8::2]:80");
	EXPECT_EQ(ROUND_TRIP("\x24\0\0\0\0\1\0\1" HANDLE V4("\1") V4("\2")).type, PM_ACK);
	EXPECT_EQ(ROUND_TRIP("\x34\0\0\0\0\0\0\1" HANDLE V4("\1") V4("\2")).type, PM_DENY);
	EXPECT_EQ(ROUND_TRIP("\4\0\0\0\0\1\0\1" HANDLE V4("\1") V4("\2")).kind, SERVICE_ANY);
	EXPECT_EQ(ROUND_TRIP("\4\0\x53\1\0\1\0\1" HANDLE V4("\1") V4("\2")).kind, SERVICE_STREAM);
	EXPECT_EQ(ROUND_TRIP("\4\0\x53\2\0\1\0\1" HANDLE V4("\1") V4("\2")).kind, SERVICE_VERIFY);

	tap_case("a link-local address gets the scope that it came from");
	got = ROUND_TRIP("\6\0\0\0\0\1\0\1" HANDLE V6("\1") "\xfe\x80\0\0" PAD);
	EXPECT(got.service.scope == 5 && !got.client.scope);

	tap_case("a registration, which is also a record of the state file");
	got = ROUND_TRIP(REGISTRATION);
	EXPECT(got.type == PM_REGISTER && got.kind == SERVICE_STREAM && got.lease_ms == 6000);
	EXPECT_AT(got.mapped, "192.0.2.1:999");
	EXPECT_AT(got.service, "192.0.2.2:80");
}

static void test_wrong_datagrams(void)
{
	static const struct { int at; uint8_t byte; const char *cause; } damages[] = {
		{ 0, 0x45, "unknown IP version" }, { 0, 0x84, "unknown version" },
		{ 0, 0x64, "unknown type" }, { 3, 2, "unknown kind of service" },
		{ 5, 0, "unusable address" }, { 16, 127, "unusable address" },
		{ 8, 1, "lease too long" }, { 51, 0, "wrong magic number" },
	};
	char request[100] = REQUEST, registration[100] = REGISTRATION;
	struct datagram got;

	tap_case("every other length is refused");
	for (int len = 0; len <= sizeof(request); len++) {
		tap_at("%d bytes", len);
		EXPECT_EQ(!parse(request, len, &got), len == 48 || len == 64);
		EXPECT_EQ(!parse(registration, len, &got), len == 52);
	}

	tap_case("each fault has its name");
	for (int i = 0; i < ARRAY_SIZE(damages); i++) {
		char bytes[] = REGISTRATION;

		tap_at("%s", damages[i].cause);
		bytes[damages[i].at] = damages[i].byte;
		EXPECT(!strcmp(parse(bytes, REGISTRATION_SIZE, &got) ?: "", damages[i].cause));
	}

	tap_case("what follows an IPv4 address is ignored");
	memset(request + 36, 0xee, 12);
	EXPECT(!parse(request, 64, &got) && endpoint_equal(got.service, at("192.0.2.2:80")));
}

static void fill_datagram(struct datagram *datagram, u64 *random, int family)
{
	memset(datagram, 0, sizeof(*datagram));
	datagram->type = input_between(random, PM_REQUEST, PM_REFUSE);
	datagram->service = random_endpoint(random, family);
	if (datagram->type >= PM_REGISTER) {
		datagram->kind = input_between(random, SERVICE_ANY, SERVICE_STREAM);
		datagram->mapped = random_endpoint(random, family);
		datagram->lease_ms = input_between(random, 0, MAX_LEASE_MS);
	} else {
		input_fill(random, &datagram->handle, sizeof(datagram->handle));
		datagram->client = random_endpoint(random, family);
	}
	if (datagram->type == PM_REFUSE)
		datagram->refusal = input_between(random, REFUSAL_NOT_ALLOWED, REFUSAL_FULL);
	else if (datagram->type == PM_ACCEPT || datagram->type == PM_ACK)
		datagram->pm_time = input_random(random);
	else if (datagram->type == PM_REQUEST && input_between(random, 0, 1))
		datagram->mapped = random_endpoint(random, family);
	else if (datagram->type == PM_REQUEST)
		datagram->kind = input_between(random, SERVICE_ANY, SERVICE_VERIFY);
}

static void test_random_datagrams(void)
{
	tap_case("random datagrams survive a round trip");
	for (int seed = 0; seed < ROUNDS; seed++) {
		uint8_t bytes[DATAGRAM_MAX_SIZE];
		struct datagram datagram, got;
		u64 random = seed;

		tap_at("seed %d", seed);
		fill_datagram(&datagram, &random, seed % 2 ? AF_INET : AF_INET6);
		EXPECT(!parse(bytes, datagram_encode(&datagram, bytes), &got));
		EXPECT_MEM(&got, &datagram, sizeof(got));
	}
}

static uint32_t buffer[MESSAGE_MAX_SIZE / sizeof(uint32_t)];

static struct nlmsghdr *begin(int type)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);

	header->nlmsg_type = type;
	header->nlmsg_seq = 9;
	return header;
}

static struct nlmsghdr *begin_generic(int command)
{
	struct nlmsghdr *header = begin(GENL_ID_CTRL);

	((struct genlmsghdr *)mnl_nlmsg_put_extra_header(header, GENL_HDRLEN))->cmd = command;
	return header;
}

static void put_sockaddr(struct nlmsghdr *header, int type, const char *text)
{
	struct sockaddr_storage address = endpoint_export(at(text));

	mnl_attr_put(header, type, sizeof(address), &address);
}

static struct nlmsghdr *query(const char *remote, uint32_t role)
{
	struct nlmsghdr *header = begin((2 << 10) + 2);

	mnl_attr_put_u32(header, 1, 0);
	mnl_attr_put_u32(header, 4, 1);
	mnl_attr_put_u32(header, 0x1001, role);
	put_sockaddr(header, 2, "192.0.2.1:999");
	put_sockaddr(header, 3, remote);
	return header;
}

static struct nlmsghdr *outcome(void)
{
	struct nlmsghdr *header = begin_generic(RDMA_CM_CMD_MAPPING_OUTCOME);

	mnl_attr_put(header, RDMA_CM_A_DESTINATION, 4, V4("\2"));
	mnl_attr_put_u32(header, RDMA_CM_A_DESTINATION_PORT, 80);
	mnl_attr_put(header, RDMA_CM_A_MAPPED, 16, V6("\3"));
	mnl_attr_put_u32(header, RDMA_CM_A_MAPPED_PORT, 81);
	mnl_attr_put_u32(header, RDMA_CM_A_ERROR, 111);
	return header;
}

static struct nlmsghdr *event(int command, const char *name)
{
	struct nlmsghdr *header = begin_generic(command);
	struct nlattr *groups;

	mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, name);
	mnl_attr_put_u16(header, CTRL_ATTR_FAMILY_ID, 33);
	groups = mnl_attr_nest_start(header, CTRL_ATTR_MCAST_GROUPS);
	for (int i = 1; i <= 2; i++) {
		struct nlattr *group = mnl_attr_nest_start(header, i);

		mnl_attr_put_u32(header, CTRL_ATTR_MCAST_GRP_ID, 20 + i);
		mnl_attr_put_strz(header, CTRL_ATTR_MCAST_GRP_NAME, i == 2 ? "port-mapper" : "x");
		mnl_attr_nest_end(header, group);
	}
	mnl_attr_nest_end(header, groups);
	return header;
}

/* How many of the three parsers accept the first @len bytes. */
static int accepted(const struct nlmsghdr *header, size_t len)
{
	struct nlmsghdr *exact = input_exact(header, len);
	struct family_event family;
	struct outcome outcome;
	struct message message;
	int count;

	exact->nlmsg_len = len;
	count = !message_parse(exact, &message) + !outcome_parse(exact, &outcome) +
		!family_event_parse(exact, &family);
	free(exact);
	return count;
}

static void expect_robust(struct nlmsghdr *header, bool needs_all)
{
	size_t len = header->nlmsg_len;
	u64 seed = len;

	EXPECT_EQ(accepted(header, len), 1);
	for (size_t cut = NLMSG_HDRLEN; cut < len; cut++)
		EXPECT_IN(accepted(header, cut), 0, !needs_all);
	for (int i = 0; i < 20000; i++) {
		uint8_t *byte = (uint8_t *)header + input_random(&seed) % len, was = *byte;

		*byte = input_random(&seed);
		EXPECT_IN(accepted(header, len), 0, 1);
		*byte = was;
	}
}

static void test_messages(void)
{
	struct family_event family;
	struct message message;
	struct outcome end;

	tap_case("a query of the kernel's");
	EXPECT(!message_parse(query("192.0.2.2:80", 3), &message));
	EXPECT(message.op == RDMA_NL_IWPM_QUERY_MAPPING && message.sequence == 9);
	EXPECT(message.keep_port && message.role == IWPM_ROLE_STREAM);
	EXPECT_AT(message.local, "192.0.2.1:999");
	EXPECT_AT(message.remote, "192.0.2.2:80");

	tap_case("one with two families or an unknown role is refused, and can be answered");
	EXPECT(message_parse(query("[2001:db8::2]:80", 3), &message));
	EXPECT(message_parse(query("192.0.2.2:80", 4), &message) && message.sequence == 9);

	tap_case("an outcome");
	EXPECT(!outcome_parse(outcome(), &end) && end.error == 111);
	EXPECT_AT(end.asked, "192.0.2.2:80");
	EXPECT_AT(end.mapped, "[2001:db8::3]:81");

	tap_case("our family comes and goes, and others are ignored");
	EXPECT(!family_event_parse(event(CTRL_CMD_NEWFAMILY, "rdma_cm"), &family));
	EXPECT(family.id == 33 && family.group == 22);
	EXPECT(!family_event_parse(event(CTRL_CMD_DELFAMILY, "rdma_cm"), &family) && !family.group);
	EXPECT(family_event_parse(event(CTRL_CMD_NEWFAMILY, "rdma_cm2"), &family));

	tap_case("no parser reads beyond a message that is cut short or damaged");
	expect_robust(query("192.0.2.2:80", 3), true);
	expect_robust(outcome(), true);
	expect_robust(event(CTRL_CMD_NEWFAMILY, "rdma_cm"), false);
}

static void fill_mapping(struct message *message, u64 *random, int family)
{
	static const int ops[] = {
		RDMA_NL_IWPM_ADD_MAPPING, RDMA_NL_IWPM_QUERY_MAPPING, RDMA_NL_IWPM_REMOVE_MAPPING,
		RDMA_NL_IWPM_MAPINFO,
	};

	memset(message, 0, sizeof(*message));
	message->op = ops[input_random(random) % ARRAY_SIZE(ops)];
	message->sequence = input_random(random);
	message->role = input_between(random, IWPM_ROLE_UNKNOWN, IWPM_ROLE_STREAM);
	message->keep_port = input_between(random, 0, 1);
	message->local = random_endpoint(random, family);
	if (message->op == RDMA_NL_IWPM_QUERY_MAPPING)
		message->remote = random_endpoint(random, family);
	if (message->op == RDMA_NL_IWPM_MAPINFO ||
	    (message->op == RDMA_NL_IWPM_REMOVE_MAPPING && message->role == IWPM_ROLE_STREAM))
		message->mapped_local = random_endpoint(random, family);
}

static void test_random_messages(void)
{
	tap_case("random mappings and outcomes of the kernel's are read as they were written");
	for (int seed = 0; seed < ROUNDS; seed++) {
		int family = seed % 2 ? AF_INET : AF_INET6;
		struct outcome outcome, got_outcome;
		struct message message, got;
		u64 random = seed;

		tap_at("seed %d", seed);
		fill_mapping(&message, &random, family);
		EXPECT(!message_parse(kernel_request(&message), &got));
		EXPECT_MEM(&got, &message, sizeof(got));

		outcome.asked = random_endpoint(&random, family);
		outcome.mapped = random_endpoint(&random, family);
		outcome.error = input_random(&random);
		EXPECT(!outcome_parse(kernel_outcome(&outcome), &got_outcome));
		EXPECT_MEM(&got_outcome, &outcome, sizeof(outcome));
	}
}

int main(void)
{
	test_layouts();
	test_wrong_datagrams();
	test_random_datagrams();
	test_messages();
	test_random_messages();
	return tap_done();
}
