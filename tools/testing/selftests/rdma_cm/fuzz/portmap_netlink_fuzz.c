// SPDX-License-Identifier: GPL-2.0
/* Fuzz rdmapmd's netlink parsers. Each input goes to all three of them. */
#include "fake_host.h"
#include "fuzz.h"
#include "kernel_message.h"

static void expect_answerable(const struct message *message)
{
	u32 buffer[MESSAGE_MAX_SIZE / sizeof(u32)];
	struct nlmsghdr *reply = message_encode(message, buffer);
	const struct nlattr *attr;

	EXPECT(reply->nlmsg_len <= sizeof(buffer));
	EXPECT_EQ(RDMA_NL_GET_OP(reply->nlmsg_type), message->op);
	mnl_attr_for_each(attr, reply, 0)
		EXPECT(mnl_attr_get_type(attr));
	EXPECT(attr == mnl_nlmsg_get_payload_tail(reply));
}

static bool is_refused(const char *wrong)
{
	EXPECT(!wrong || *wrong);
	return wrong;
}

static bool try_request(const struct nlmsghdr *header)
{
	struct message message, again;
	const char *wrong = message_parse(header, &message);

	EXPECT_EQ(message.op, RDMA_NL_GET_OP(header->nlmsg_type));
	EXPECT_EQ(message.sequence, header->nlmsg_seq);
	if (is_refused(wrong)) {
		message.op = RDMA_NL_IWPM_HANDLE_ERR;
		expect_answerable(&message);
		return false;
	}
	EXPECT_IN(message.role, IWPM_ROLE_UNKNOWN, IWPM_ROLE_STREAM);
	EXPECT(memchr(message.device, 0, sizeof(message.device)));
	EXPECT(!message.remote.family || message.remote.family == message.local.family);
	EXPECT(!message.mapped_local.family || message.mapped_local.family == message.local.family);
	expect_answerable(&message);
	EXPECT(!message_parse(kernel_request(&message), &again));
	EXPECT_MEM(&again, &message, sizeof(again));
	return true;
}

static bool try_outcome(const struct nlmsghdr *header)
{
	struct outcome outcome, again;

	if (is_refused(outcome_parse(header, &outcome)))
		return false;
	if (EXPECT(!outcome_parse(kernel_outcome(&outcome), &again)))
		EXPECT_MEM(&again, &outcome, sizeof(again));
	return true;
}

static bool try_family_event(const struct nlmsghdr *header)
{
	struct family_event event, again;

	if (is_refused(family_event_parse(header, &event)))
		return false;
	EXPECT(!family_event_parse(kernel_family_event(&event), &again));
	EXPECT(again.id == event.id && again.group == event.group);
	return true;
}

bool fuzz_one(const u8 *bytes, size_t len)
{
	struct nlmsghdr *header;
	bool taken;

	if (len < sizeof(*header))
		return false;
	/* The daemon has checked this much with mnl_nlmsg_ok(). */
	header = input_exact(bytes, len);
	header->nlmsg_len = len;
	taken = try_request(header) + try_outcome(header) + try_family_event(header);
	free(header);
	return taken;
}

static void add_message(const struct nlmsghdr *header)
{
	add_seed(header, header->nlmsg_len);
}

static void add_each_kind(const char *local, const char *other, enum iwpm_role role)
{
	static const int ops[] = {
		RDMA_NL_IWPM_REG_PID, RDMA_NL_IWPM_ADD_MAPPING, RDMA_NL_IWPM_QUERY_MAPPING,
		RDMA_NL_IWPM_REMOVE_MAPPING, RDMA_NL_IWPM_MAPINFO, RDMA_NL_IWPM_MAPINFO_NUM,
		RDMA_NL_IWPM_HELLO,
	};
	struct message message = {
		.device = "siw0", .role = role, .keep_port = role,
		.local = at(local), .remote = at(other), .mapped_local = at(other),
	};

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		message.op = ops[i];
		add_message(kernel_request(&message));
	}
	add_message(kernel_outcome(&(struct outcome) { at(local), at(other), role }));
}

void fuzz_seeds(void)
{
	add_each_kind("192.0.2.1:80", "192.0.2.2:999", IWPM_ROLE_UNKNOWN);
	add_each_kind("[2001:db8::1]:80", "[fe80::2]:999", IWPM_ROLE_STREAM);
	add_message(kernel_family_event(&(struct family_event) { 33, 22 }));
	add_message(kernel_family_event(&(struct family_event) {}));
}
