// SPDX-License-Identifier: GPL-2.0
/*
 * Joining and leaving multicast groups with the commands of /dev/infiniband/rdma_cm.
 * roce.sh runs this on rxe. iwarp/contract.sh runs the one case that applies to siw.
 */
#include "suite.h"
#include "ucm.h"

#define GROUP_UID	102

static struct handle ud_handle(void)
{
	struct handle handle = ucm_create(ucm_open(), RDMA_PS_UDP, 1);

	CHECK_OK(submit(COMMAND(BIND, handle)));
	return handle;
}

static struct handle join(struct handle member, int op, int flags)
{
	struct command *cmd = command_new(op, member);

	if (op == UCMA_CMD_JOIN_MCAST) {
		cmd->join.uid = GROUP_UID;
		cmd->join.join_flags = flags;
	} else {
		cmd->join_ip.uid = GROUP_UID;
	}
	CHECK_OK(submit(cmd));
	CHECK(readable(member.fd, PROMPT_MS));
	return (struct handle){ member.fd, cmd->reply.id };
}

static int leave(struct handle group)
{
	struct command *cmd = COMMAND(LEAVE_MCAST, group);

	CHECK_OK(submit(cmd));
	return cmd->reply.events_reported;
}

static bool igmp_member(void)
{
	FILE *file = fopen("/proc/net/igmp", "r");
	char group[9], word[64];
	bool found = false;

	CHECK(file);
	snprintf(group, sizeof(group), "%08X", mcast_group().in.sin_addr.s_addr);
	while (fscanf(file, "%63s", word) == 1)
		found |= !strcmp(word, group);
	fclose(file);
	return found;
}

static void join_and_leave(int op)
{
	struct handle handle = ud_handle(), group = join(handle, op, 0);
	struct ucma_abi_event_resp ev = UCM_EXPECT(handle.fd, MULTICAST_JOIN, 0);
	struct handle foreign = { ucm_open(), group.id };
	union ibv_gid mgid = addr_gid(mcast_group());

	CHECK_EQ(ev.uid, GROUP_UID);
	CHECK_EQ(ev.id, group.id);
	CHECK_EQ(ev.param.ud.qp_num, 0xffffff);
	CHECK_EQ(ev.param.ud.qkey, RDMA_UDP_QKEY);
	CHECK_EQ(ev.param.ud.private_data_len, 0);
	CHECK_EQ(ev.param.ud.ah_attr.grh.hop_limit, 64);
	CHECK_MEM(ev.param.ud.ah_attr.grh.dgid, &mgid, sizeof(mgid));
	CHECK(igmp_member());

	CHECK_ERRNO(submit(COMMAND(LEAVE_MCAST, foreign)), EINVAL);
	CHECK_EQ(leave(group), 1);
	CHECK(!igmp_member());
	CHECK_ERRNO(submit(COMMAND(LEAVE_MCAST, group)), ENOENT);
	CHECK_EQ(ucm_destroy(handle), 1);
}

static void send_only(int unused)
{
	struct handle handle = ud_handle();
	struct handle group = join(handle, UCMA_CMD_JOIN_MCAST,
				   RDMA_MC_JOIN_FLAG_SENDONLY_FULLMEMBER);

	CHECK(!igmp_member());
	CHECK_EQ(leave(group), 0);
	expect_no_event(handle.fd);
	CHECK_EQ(ucm_destroy(handle), 0);
}

static void destroy_leaves(int unused)
{
	struct handle handle = ud_handle(), group = join(handle, UCMA_CMD_JOIN_MCAST, 0);

	CHECK_EQ(ucm_destroy(handle), 0);
	expect_no_event(handle.fd);
	CHECK(!igmp_member());
	CHECK_ERRNO(submit(COMMAND(LEAVE_MCAST, group)), ENOENT);
}

static void bad_joins(int unused)
{
	struct handle handle = ud_handle(), rc = ucm_create(handle.fd, RDMA_PS_TCP, 2);
	struct command *cmd = COMMAND(JOIN_MCAST, handle);

	cmd->join.join_flags = RDMA_MC_JOIN_FLAG_RESERVED;
	CHECK_ERRNO(submit(cmd), EINVAL);
	cmd = COMMAND(JOIN_MCAST, handle);
	cmd->join.addr_size++;
	CHECK_ERRNO(submit(cmd), EINVAL);
	CHECK_OK(submit(COMMAND(BIND, rc)));
	CHECK_ERRNO(submit(COMMAND(JOIN_MCAST, rc)), EINVAL);

	cmd = COMMAND(JOIN_MCAST, handle);
	if (env.transport == IWARP) {
		CHECK_ERRNO(submit(cmd), UCM_UNSUPPORTED);
		return;
	}
	cmd->join.response = 0;
	CHECK_ERRNO(submit(cmd), EFAULT);
	cmd = COMMAND(JOIN_MCAST, handle);
	cmd->join.addr = addr_parse("0.0.0.0", 0).storage;
	CHECK_ERRNO(submit(cmd), EINVAL);
	sleep_ms(QUIET_MS);
	expect_no_event(handle.fd);
	CHECK(!igmp_member());
}

static const struct test_case cases[] = {
	CASE(ROCE, "JOIN_MCAST and LEAVE_MCAST", join_and_leave, UCMA_CMD_JOIN_MCAST),
	CASE(ROCE, "JOIN_IP_MCAST and LEAVE_MCAST", join_and_leave, UCMA_CMD_JOIN_IP_MCAST),
	CASE(ROCE, "a send-only join; leaving discards its event", send_only),
	CASE(ROCE, "DESTROY_ID leaves the id's groups", destroy_leaves),
	CASE(BOTH, "joins that fail leave no trace", bad_joins),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
