// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast on native InfiniBand; ib.sh sets up the fabric. The stock modules pass the same cases.
 */
#include "fabric.h"
#include "failure_trace.h"
#include "suite.h"

#define GROUP		"233.252.0.1"
#define GROUP6		"ff0e::db8:0:1"
#define METHOD_DELETE	0x15
/* ib_core gives a join 3 s. */
#define JOIN_MS		(3 * PROMPT_MS)

struct member {
	struct rdma_cm_id *id;
	struct rdma_ud_param ud;
};

static struct rdma_cm_id *peer_bound(enum rdma_port_space ps)
{
	struct rdma_cm_id *id = peer_id_new(ps);

	CHECK_OK(id_bind(id, env.addr2));
	return id;
}

static void start_join(struct rdma_cm_id *id, union addr group, int flags)
{
	struct rdma_cm_join_mc_attr_ex attr = {
		.comp_mask = RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
		.join_flags = flags,
		.addr = &group.sa,
	};

	CHECK_OK(rdma_join_multicast_ex(id, &attr, NULL));
}

static struct member join(struct rdma_cm_id *id, union addr group, int flags)
{
	struct member member = { id };

	if (!id->qp)
		id_add_qp(id);
	start_join(id, group, flags);
	member.ud = EXPECT(id, MULTICAST_JOIN, 0).ud;
	CHECK_EQ(member.ud.qp_num, 0xffffff);
	CHECK_RANGE(member.ud.ah_attr.dlid, 0xc000, 0xfffe);
	CHECK_EQ(member.ud.ah_attr.is_global, 1);
	return member;
}

static union ibv_gid send_to_group(enum rdma_port_space ps, union addr group, int sender_flags)
{
	struct member receiver = join(peer_bound(ps), group, RDMA_MC_JOIN_FLAG_FULLMEMBER);
	struct member sender = join(id_bound(ps, env.addr), group, sender_flags);

	CHECK_EQ(sender.ud.ah_attr.dlid, receiver.ud.ah_attr.dlid);
	CHECK_EQ(sender.ud.qkey, ps == RDMA_PS_IPOIB ? 0xb1b : RDMA_UDP_QKEY);
	transfer_to_group(sender.id, receiver.id, &sender.ud);

	fault("leaves", "count", SA_GROUP " method=%d", METHOD_DELETE);
	CHECK_OK(rdma_leave_multicast(receiver.id, &group.sa));
	fault_await("leaves", 1);
	return sender.ud.ah_attr.grh.dgid;
}

static void check_mgid(union ibv_gid got, const char *want)
{
	union ibv_gid gid = addr_gid(addr_parse(want, 0));

	CHECK_MEM(&got, &gid, sizeof(gid));
}

static void ipv4_group(int ps)
{
	fabric_reset();
	check_mgid(send_to_group(ps, addr_parse(GROUP, 0), RDMA_MC_JOIN_FLAG_FULLMEMBER),
		   ps == RDMA_PS_UDP ? "ff12:4001:ffff::9fc:1" : "ff12:401b:ffff::9fc:1");
}

static void ipv6_group(int unused)
{
	fabric_reset();
	check_mgid(send_to_group(RDMA_PS_UDP, addr_parse(GROUP6, 0),
				 RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER),
		   "ff12:6001:ffff::db8:0:1");
}

/* The first member asks for any group, and the others name what it got. */
static void assigned_group(int family)
{
	union addr group = addr_parse("::", 0);
	union ibv_gid mgid;

	fabric_reset();
	mgid = join(id_bound(RDMA_PS_UDP, env.addr), group, 0).ud.ah_attr.grh.dgid;
	CHECK_MEM(&mgid.raw[2], "\xa0\x1b", 2);
	if (family == AF_IB)
		group = addr_ib(mgid, DEFAULT_PKEY, RDMA_PS_UDP, NO_PORT);
	else
		memcpy(&group.in6.sin6_addr, &mgid, sizeof(mgid));
	CHECK_MEM(send_to_group(RDMA_PS_UDP, group, 0).raw, &mgid, sizeof(mgid));
}

static void silent_sa(int unused)
{
	union addr group = addr_parse("233.252.0.2", 0);
	struct rdma_cm_id *id, *impatient;

	fabric_reset();
	id = id_bound(RDMA_PS_UDP, env.addr);
	impatient = id_bound(RDMA_PS_UDP, env.addr);
	fault("silent", "drop", SA_GROUP);
	start_join(id, group, 0);
	start_join(impatient, group, 0);
	id_free(impatient);
	EXPECT_WITHIN(id, MULTICAST_ERROR, -ETIMEDOUT, JOIN_MS);
	EXPECT_ANY_REASON(SA_SILENT);
	fault_clear("silent");
	join(id, group, 0);
}

static void refused(int unused)
{
	union addr group = addr_ib(port_gid("hca1", 1), DEFAULT_PKEY, RDMA_PS_UDP, NO_PORT);
	struct rdma_cm_id *id;

	fabric_reset();
	id = id_bound(RDMA_PS_UDP, env.addr);
	start_join(id, group, 0);
	EXPECT(id, MULTICAST_ERROR, -EINVAL);
	EXPECT_ANY_REASON(SA_REFUSED);
}

/*
 * A join copies its parameters from IPoIB's broadcast group, so wait until that is back. A ping
 * to a known neighbour would not show it.
 */
static void await_broadcast_group(struct rdma_cm_id *id)
{
	long long deadline = now_ms() + 10 * PROMPT_MS;
	union addr probe = addr_parse("233.252.0.99", 0);

	while (rdma_join_multicast(id, &probe.sa, NULL)) {
		CHECK_EQ(errno, EADDRNOTAVAIL);
		CHECK(now_ms() < deadline);
		sleep_ms(50);
	}
	EXPECT(id, MULTICAST_JOIN, 0);
}

static void manager_restarts(int unused)
{
	struct member member;

	fabric_reset();
	member = join(id_bound(RDMA_PS_UDP, env.addr), addr_parse(GROUP, 0), 0);
	fabric_do("sm_restart \"$SM_SETTINGS\"; wait_for 30 has_carrier hca0_1");
	EXPECT(member.id, MULTICAST_ERROR, -ENETRESET);
	EXPECT_ANY_REASON(GROUP_LOST);
	await_broadcast_group(id_bound(RDMA_PS_UDP, env.addr));
	await_broadcast_group(peer_bound(RDMA_PS_UDP));
	send_to_group(RDMA_PS_UDP, addr_parse(GROUP, 0), 0);
}

static const struct test_case cases[] = {
	CASE(IB, "an IPv4 group in the UDP port space", ipv4_group, RDMA_PS_UDP),
	CASE(IB, "an IPv4 group in IPoIB's port space", ipv4_group, RDMA_PS_IPOIB),
	CASE(IB, "an IPv6 group, from a member that only sends", ipv6_group),
	CASE(IB, "a group that the SA assigns, named as IPv6", assigned_group, AF_INET6),
	CASE(IB, "a group that the SA assigns, named as AF_IB", assigned_group, AF_IB),
	CASE(IB, "a silent SA, a destroy meanwhile, and a second try", silent_sa),
	CASE(IB, "the SA refuses a unicast GID", refused),
	CASE(IB, "OpenSM restarts under a member", manager_restarts),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
