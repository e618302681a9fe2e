// SPDX-License-Identifier: GPL-2.0
/*
 * Alternate paths and proxies, as a kernel consumer of ib_cm sees them. Writing
 * a case's name to /proc/ib_cm_paths runs it; reading gives its failure, if any.
 * The module also loads on the distribution's ib_cm, for the cases that it can run.
 */
#include <compat/driver.h>
#include <compat/exports.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <rdma/ib.h>
#include <rdma/ib_cm_path.h>
#include <rdma/ibta_vol1_c12.h>
#include <rdma/rdma_cm.h>

#include "ib_cm_ends.h"

#define ATTR_REJ	0x12
#define ATTR_REP	0x13
#define ATTR_RTU	0x14
#define ATTR_DREQ	0x15
#define ATTR_DREP	0x16
#define ATTR_LAP	0x19
#define CM_VERSION	2
#define MRA_TIMEOUT		20

/* The functions that only our ib_cm has; NULL on the distribution's. */
static struct {
	typeof(ib_send_cm_lap) *send_lap;
	typeof(ib_send_cm_apr) *send_apr;
	typeof(ib_send_cm_req_via) *send_req_via;
	typeof(ib_send_cm_rep_for) *send_rep_for;
	typeof(ib_cm_listen_for_others) *listen_for_others;
	typeof(ib_cm_is_for_other) *is_for_other;
} ours;

static struct end * const client = &ends[0], * const server = &ends[1], * const third = &ends[2];
static struct sa_path_rec primary, alternate;

static DEFINE_MUTEX(run_lock);

static void paths_send_request(bool with_alternate)
{
	struct ib_cm_req_param req = paths_request_for(client, &primary);

	req.alternate_path = with_alternate ? &alternate : NULL;
	if (!*failure)
		CHECK_EQ(ib_send_cm_req(client->id, &req), 0);
}

static struct saved_event *paths_finish_connecting(struct end *answerer)
{
	struct saved_event *reply = EXPECT(client, REP_RECEIVED);

	paths_ready_qp(client, client->id);
	if (!*failure)
		CHECK_EQ(ib_send_cm_rtu(client->id, NULL, 0), 0);
	EXPECT(answerer, RTU_RECEIVED);
	return reply;
}

/* Returns the request, as the server saw it. */
static struct saved_event *paths_connect(bool with_alternate)
{
	struct ib_cm_rep_param rep = paths_reply_for(server);
	struct saved_event *request;

	paths_end_listen(server);
	paths_send_request(with_alternate);
	request = EXPECT(server, REQ_RECEIVED);
	paths_ready_qp(server, server->id);
	if (!*failure)
		CHECK_EQ(ib_send_cm_rep(server->id, &rep), 0);
	paths_finish_connecting(server);
	return request;
}

static void paths_disconnect(struct end *first, struct end *second)
{
	if (!*failure)
		CHECK_EQ(ib_send_cm_dreq(first->id, NULL, 0), 0);
	EXPECT(second, DREQ_RECEIVED);
	if (!*failure)
		CHECK_EQ(ib_send_cm_drep(second->id, NULL, 0), 0);
	EXPECT(first, DREP_RECEIVED);
}

static void paths_check_alternate(struct end *end, u32 port_num, struct end *peer, u32 peer_port)
{
	struct ib_qp_attr attr = paths_query_qp(end);

	CHECK_EQ(attr.alt_port_num, port_num);
	CHECK_EQ(rdma_ah_get_dlid(&attr.alt_ah_attr), paths_end_lid(peer, peer_port));
	CHECK(attr.path_mig_state != IB_MIG_MIGRATED);
	CHECK(attr.alt_timeout > PACKET_LIFE);
}

static void paths_alternate_in_request(void)
{
	struct saved_event *request = paths_connect(true);

	CHECK(!memcmp(&request->alternate.sgid, &alternate.dgid, sizeof(alternate.dgid)));
	CHECK_EQ(be16_to_cpu(request->alternate.ib.dlid), paths_end_lid(client, 2));
	CHECK_EQ(request->alternate.mtu, primary.mtu);
	paths_check_alternate(client, 2, server, 2);
	paths_check_alternate(server, 2, client, 2);
	paths_stream(client, server, NULL);
	paths_disconnect(client, server);
}

static void paths_alternate_mismatch(void)
{
	struct ib_cm_req_param req = paths_request_for(client, &primary);

	req.alternate_path = &alternate;
	alternate.mtu--;
	CHECK_EQ(ib_send_cm_req(client->id, &req), -EINVAL);
	alternate.mtu++;
	alternate.pkey = cpu_to_be16(0x8001);
	CHECK_EQ(ib_send_cm_req(client->id, &req), -EINVAL);
	paths_connect(false);
	/* The stock ib_cm would move its messages to a path that does not exist. */
	if (ours.send_lap && !*failure)
		CHECK_EQ(ib_cm_notify(client->id, IB_EVENT_PATH_MIG), -EINVAL);
}

static void paths_alternate_from_other_hca(void)
{
	struct ib_cm_req_param req = paths_request_for(client, &primary);

	alternate = paths_find_path(third, 1, server, 2);
	req.alternate_path = &alternate;
	CHECK_EQ(ib_send_cm_req(client->id, &req), -EINVAL);
}

static void paths_alternate_to_other_hca(void)
{
	alternate = paths_find_path(client, 2, third, 1);
	paths_end_listen(server);
	paths_send_request(true);
	CHECK_EQ(EXPECT(client, REJ_RECEIVED)->event.param.rej_rcvd.reason,
		 IB_CM_REJ_INVALID_ALT_GID);
	paths_expect_quiet(server);
}

/* Make a message that @fill completes arrive at @to's first port, as if from @slid. */
static void paths_inject(struct end *to, u16 slid, u16 attribute, void (*fill)(void *mad))
{
	static char line[sizeof("65535 0xffff ") + 1 + 2 * sizeof(struct ib_mad)];
	char file[sizeof("hcas/hca255/1/inject")];
	static struct ib_mad mad;
	int len;

	if (*failure)
		return;
	mad = (struct ib_mad) {
		.mad_hdr = {
			.base_version = IB_MGMT_BASE_VERSION,
			.mgmt_class = IB_MGMT_CLASS_CM,
			.class_version = CM_VERSION,
			.method = IB_MGMT_METHOD_SEND,
			.tid = cpu_to_be64(attribute),
			.attr_id = cpu_to_be16(attribute),
		},
	};
	fill(&mad);
	len = sprintf(line, "%u 0xffff ", slid);
	strscpy(bin2hex(line + len, &mad, sizeof(mad)), "\n", 2);
	sprintf(file, "hcas/hca%u/1/inject", (u8)(to - ends));
	paths_write_setting(file, line);
}

static void paths_fill_lap(void *mad)
{
	struct cm_lap_msg *lap = mad;

	IBA_SET(CM_LAP_LOCAL_COMM_ID, lap, be32_to_cpu(client->id->local_id));
	IBA_SET(CM_LAP_REMOTE_COMM_ID, lap, be32_to_cpu(server->id->local_id));
	IBA_SET(CM_LAP_REMOTE_QPN_EECN, lap, server->qp->qp_num);
	IBA_SET(CM_LAP_ALTERNATE_LOCAL_PORT_LID, lap, paths_end_lid(client, 2));
	IBA_SET(CM_LAP_ALTERNATE_REMOTE_PORT_LID, lap, paths_end_lid(server, 2));
	IBA_SET_MEM(CM_LAP_ALTERNATE_LOCAL_PORT_GID, lap, &alternate.sgid, sizeof(union ib_gid));
	IBA_SET_MEM(CM_LAP_ALTERNATE_REMOTE_PORT_GID, lap, &alternate.dgid, sizeof(union ib_gid));
	IBA_SET(CM_LAP_ALTERNATE_PACKET_RATE, lap, alternate.rate);
	IBA_SET(CM_LAP_ALTERNATE_SUBNET_LOCAL, lap, 1);
	IBA_SET(CM_LAP_ALTERNATE_LOCAL_ACK_TIMEOUT, lap, PACKET_LIFE + 1);
}

static void paths_incoming_lap(void)
{
	struct saved_event *lap;

	paths_connect(false);
	paths_inject(server, paths_end_lid(client, 1), ATTR_LAP, paths_fill_lap);
	lap = EXPECT(server, LAP_RECEIVED);
	CHECK_EQ(be16_to_cpu(lap->alternate.ib.dlid), paths_end_lid(client, 2));
	CHECK(!memcmp(&lap->alternate.sgid, &alternate.dgid, sizeof(alternate.dgid)));
	CHECK_EQ(paths_move_qp(server, server->id, IB_QPS_RTS),
		 IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE);
	paths_check_alternate(server, 2, client, 2);
	if (!*failure)
		CHECK_EQ(ib_send_cm_mra(server->id, MRA_TIMEOUT, NULL, 0), 0);
	paths_inject(server, paths_end_lid(client, 1), ATTR_LAP, paths_fill_lap);
	paths_expect_quiet(server);
	paths_stream(server, client, NULL);
	paths_disconnect(client, server);
}

static void paths_fill_dreq(void *mad)
{
	struct cm_dreq_msg *dreq = mad;

	IBA_SET(CM_DREQ_LOCAL_COMM_ID, dreq, be32_to_cpu(client->id->local_id));
	IBA_SET(CM_DREQ_REMOTE_COMM_ID, dreq, be32_to_cpu(server->id->local_id));
	IBA_SET(CM_DREQ_REMOTE_QPN_EECN, dreq, server->qp->qp_num);
}

static void paths_other_sender(void)
{
	paths_connect(false);
	paths_inject(server, paths_end_lid(third, 1), ATTR_DREQ, paths_fill_dreq);
	/* At another HCA, the same LID may be of another subnet. */
	paths_inject(third, paths_end_lid(client, 1), ATTR_DREQ, paths_fill_dreq);
	paths_expect_quiet(server);
	paths_stream(client, server, NULL);
	/* The peer's second LID. */
	paths_inject(server, paths_end_lid(client, 1) + 1, ATTR_DREQ, paths_fill_dreq);
	EXPECT(server, DREQ_RECEIVED);
}

/* Every message begins with the two ids, and these need nothing more. */
static void paths_fill_from_client(void *mad)
{
	struct cm_rtu_msg *any = mad;

	IBA_SET(CM_RTU_LOCAL_COMM_ID, any, be32_to_cpu(client->id->local_id));
	IBA_SET(CM_RTU_REMOTE_COMM_ID, any, be32_to_cpu(server->id->local_id));
}

static void paths_fill_from_server(void *mad)
{
	struct cm_rtu_msg *any = mad;

	IBA_SET(CM_RTU_LOCAL_COMM_ID, any, be32_to_cpu(server->id->local_id));
	IBA_SET(CM_RTU_REMOTE_COMM_ID, any, be32_to_cpu(client->id->local_id));
}

/* The same bytes from the peer's LID then show that only the sender was wrong. */
static void paths_wrong_lid_then_peer(struct end *to, u16 attribute, void (*fill)(void *mad))
{
	paths_inject(to, paths_end_lid(third, 1), attribute, fill);
	paths_expect_quiet(to);
	paths_inject(to, paths_end_lid(to == server ? client : server, 1), attribute, fill);
}

/* The MRA stops retransmissions, which could cause further events. */
static void paths_hold_with_mra(struct end *holder, struct end *waiter)
{
	if (!*failure)
		CHECK_EQ(ib_send_cm_mra(holder->id, MRA_TIMEOUT, NULL, 0), 0);
	EXPECT(waiter, MRA_RECEIVED);
}

static void paths_hold_request(void)
{
	paths_end_listen(server);
	paths_send_request(false);
	EXPECT(server, REQ_RECEIVED);
	paths_hold_with_mra(server, client);
}

static void paths_wrong_sender_rep(void)
{
	paths_hold_request();
	paths_wrong_lid_then_peer(client, ATTR_REP, paths_fill_from_server);
	EXPECT(client, REP_RECEIVED);
}

static void paths_wrong_sender_rej(void)
{
	paths_hold_request();
	paths_wrong_lid_then_peer(client, ATTR_REJ, paths_fill_from_server);
	EXPECT(client, REJ_RECEIVED);
	paths_wrong_lid_then_peer(server, ATTR_REJ, paths_fill_from_client);
	EXPECT(server, REJ_RECEIVED);
}

static void paths_wrong_sender_rtu(void)
{
	struct ib_cm_rep_param rep = paths_reply_for(server);

	paths_hold_request();
	if (!*failure)
		CHECK_EQ(ib_send_cm_rep(server->id, &rep), 0);
	EXPECT(client, REP_RECEIVED);
	paths_hold_with_mra(client, server);
	paths_wrong_lid_then_peer(server, ATTR_RTU, paths_fill_from_client);
	EXPECT(server, RTU_RECEIVED);
}

static void paths_wrong_sender_lap(void)
{
	paths_connect(false);
	paths_wrong_lid_then_peer(server, ATTR_LAP, paths_fill_lap);
	EXPECT(server, LAP_RECEIVED);
}

static void paths_wrong_sender_drep(void)
{
	paths_connect(false);
	if (!*failure)
		CHECK_EQ(ib_send_cm_dreq(client->id, NULL, 0), 0);
	EXPECT(server, DREQ_RECEIVED);
	paths_wrong_lid_then_peer(client, ATTR_DREP, paths_fill_from_server);
	EXPECT(client, DREP_RECEIVED);
}

static void paths_propose_path(struct sa_path_rec *path)
{
	if (!*failure)
		CHECK_EQ(ours.send_lap(client->id, path, NULL, 0), 0);
}

static void paths_answer_lap(enum ib_cm_apr_status status)
{
	if (!*failure)
		CHECK_EQ(ours.send_apr(server->id, status, NULL, 0, NULL, 0), 0);
	CHECK_EQ(EXPECT(client, APR_RECEIVED)->event.param.apr_rcvd.ap_status, status);
}

static void paths_load_by_lap(struct sa_path_rec *path)
{
	paths_propose_path(path);
	EXPECT(server, LAP_RECEIVED);
	paths_move_qp(server, server->id, IB_QPS_RTS);
	paths_answer_lap(IB_CM_APR_SUCCESS);
	paths_move_qp(client, client->id, IB_QPS_RTS);
}

static void paths_lap_accepted(void)
{
	paths_connect(false);
	paths_load_by_lap(&alternate);
	paths_check_alternate(client, 2, server, 2);
	paths_check_alternate(server, 2, client, 2);
	paths_expect_quiet(server);
	paths_disconnect(server, client);
}

static void paths_lap_refused(void)
{
	paths_connect(false);
	paths_propose_path(&alternate);
	EXPECT(server, LAP_RECEIVED);
	if (*failure)
		return;
	CHECK_EQ(ours.send_lap(client->id, &alternate, NULL, 0), -EINVAL);
	CHECK_EQ(ib_send_cm_mra(server->id, MRA_TIMEOUT, NULL, 0), 0);
	EXPECT(client, MRA_RECEIVED);
	paths_answer_lap(IB_CM_APR_REJECT);
	CHECK_EQ(ib_cm_notify(client->id, IB_EVENT_PATH_MIG), -EINVAL);
	CHECK_EQ(ib_cm_notify(server->id, IB_EVENT_PATH_MIG), -EINVAL);

	alternate = paths_find_path(server, 2, client, 2);
	CHECK_EQ(ours.send_lap(server->id, &alternate, NULL, 0), -EINVAL);
	/* A disconnect need not wait for an answer. */
	paths_propose_path(&primary);
	EXPECT(server, LAP_RECEIVED);
	paths_disconnect(client, server);
}

static void paths_lap_for_other_hca(void)
{
	paths_connect(false);
	alternate = paths_find_path(third, 1, server, 2);
	if (!*failure)
		CHECK_EQ(ours.send_lap(client->id, &alternate, NULL, 0), -EINVAL);
	alternate = paths_find_path(client, 2, third, 1);
	paths_propose_path(&alternate);
	CHECK_EQ(EXPECT(client, APR_RECEIVED)->event.param.apr_rcvd.ap_status,
		 IB_CM_APR_INVALID_GID);
	paths_expect_quiet(server);
}

static void paths_lap_unanswered(void)
{
	struct ib_cm_req_param req = paths_request_for(client, &primary);
	struct ib_cm_rep_param rep = paths_reply_for(server);

	/* Eight sends in a second. */
	req.remote_cm_response_timeout = 15;
	paths_end_listen(server);
	CHECK_EQ(ib_send_cm_req(client->id, &req), 0);
	EXPECT(server, REQ_RECEIVED);
	if (!*failure)
		CHECK_EQ(ib_send_cm_rep(server->id, &rep), 0);
	paths_finish_connecting(server);
	paths_propose_path(&alternate);
	EXPECT(server, LAP_RECEIVED);
	CHECK_EQ(EXPECT(client, LAP_ERROR)->event.param.send_status, IB_WC_RESP_TIMEOUT_ERR);
	paths_disconnect(client, server);
}

static int paths_send_lap(void)
{
	return ours.send_lap(client->id, &alternate, NULL, 0);
}

/* After this MRA the LAP is retransmitted every second, which recovers from an APR that failed. */
static int paths_send_mra(void)
{
	return ib_send_cm_mra(server->id, 18, NULL, 0);
}

static int paths_send_apr(void)
{
	return ours.send_apr(server->id, IB_CM_APR_SUCCESS, NULL, 0, NULL, 0);
}

/* The send of @call meets hcasim's @fault. A call that returns an error can be made again. */
static void paths_fail_once(struct end *end, int (*call)(void), const char *fault, int error)
{
	char file[sizeof("hcas/hca255/fail_sends")];

	sprintf(file, "hcas/hca%u/fail_sends", (u8)(end - ends));
	paths_write_setting(file, fault);
	if (!*failure)
		CHECK_EQ(call(), error);
	CHECK_EQ(paths_read_setting(file), 1);
	if (error && !*failure)
		CHECK_EQ(call(), 0);
}

/* Early copies must be off: one of those, or its answer, could use up the fault. */
static void paths_lap_despite(const char *fault, int error)
{
	paths_connect(false);
	paths_fail_once(client, paths_send_lap, fault, error);
	if (!error) {
		CHECK_EQ(EXPECT(client, LAP_ERROR)->event.param.send_status, IB_WC_LOC_QP_OP_ERR);
		paths_propose_path(&alternate);
	}
	EXPECT(server, LAP_RECEIVED);
	paths_fail_once(server, paths_send_mra, fault, error);
	EXPECT(client, MRA_RECEIVED);
	paths_move_qp(server, server->id, IB_QPS_RTS);
	paths_fail_once(server, paths_send_apr, fault, error);
	CHECK_EQ(EXPECT(client, APR_RECEIVED)->event.param.apr_rcvd.ap_status, IB_CM_APR_SUCCESS);
	paths_move_qp(client, client->id, IB_QPS_RTS);
	paths_check_alternate(client, 2, server, 2);
	paths_check_alternate(server, 2, client, 2);
	/* ib_cm has the path too, and disconnects along it. */
	if (!*failure) {
		CHECK_EQ(ib_cm_notify(client->id, IB_EVENT_PATH_MIG), 0);
		CHECK_EQ(ib_cm_notify(server->id, IB_EVENT_PATH_MIG), 0);
	}
	paths_disconnect(client, server);
}

static void paths_lap_with_full_queue(void)
{
	paths_lap_despite("full 0 1", -ENOMEM);
}

static void paths_lap_with_refused_post(void)
{
	paths_lap_despite("refuse 0 1", -EIO);
}

static void paths_lap_with_bad_completion(void)
{
	paths_lap_despite("error 0 1", 0);
}

static void paths_pull_first_cable(void)
{
	paths_write_setting("hcas/hca0/1/cable", "\n");
}

static void paths_pull_second_cable(void)
{
	paths_write_setting("hcas/hca1/2/cable", "\n");
}

static void paths_check_migrations(int count)
{
	CHECK_EQ(atomic_read(&client->migrations), count);
	CHECK_EQ(atomic_read(&server->migrations), count);
}

/* Once on the path of the REQ, and once more on one that a LAP brings over the new path. */
static void paths_migration(void)
{
	struct sa_path_rec next = paths_find_path(client, 2, server, 1);

	paths_connect(true);
	paths_stream(client, server, paths_pull_first_cable);
	paths_stream(server, client, NULL);
	paths_check_migrations(1);
	CHECK_EQ(paths_query_qp(client).port_num, 2);

	paths_load_by_lap(&next);
	paths_stream(server, client, paths_pull_second_cable);
	paths_stream(client, server, NULL);
	paths_check_migrations(2);
	CHECK_EQ(paths_query_qp(server).port_num, 1);
	paths_disconnect(server, client);
}

static DECLARE_COMPLETION(child_established);

static int paths_accept_at_once(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .qp_num = server->qp->qp_num };
	struct rdma_cm_id **child = id->context;

	if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		complete(&child_established);
	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	*child = id;
	CHECK_EQ(id->route.num_pri_alt_paths, 2);
	if (!*failure)
		CHECK_EQ(be16_to_cpu(id->route.path_rec[1].ib.dlid), paths_end_lid(client, 2));
	CHECK_EQ(rdma_accept(id, &param), 0);
	return 0;
}

/* rdma_cm passes on a REQ's alternate path. It has no event for a LAP, and says so. */
static void paths_to_rdma_cm(bool with_lap)
{
	struct sockaddr_ib any = {
		.sib_family = AF_IB,
		.sib_sid = cpu_to_be64(RDMA_IB_IP_PS_TCP | 7471),
		.sib_sid_mask = cpu_to_be64(U64_MAX),
	};
	struct ib_cm_req_param req = paths_request_for(client, &primary);
	struct rdma_cm_id *listener, *child = NULL;

	listener = rdma_create_id(&init_net, paths_accept_at_once, &child, RDMA_PS_TCP, IB_QPT_RC);
	if (!CHECK(!IS_ERR(listener)))
		return;
	req.service_id = any.sib_sid;
	req.alternate_path = &alternate;
	CHECK_EQ(rdma_bind_addr(listener, (struct sockaddr *)&any) ?: rdma_listen(listener, 1), 0);
	CHECK_EQ(ib_send_cm_req(client->id, &req), 0);
	CHECK_EQ(EXPECT(client, REP_RECEIVED)->event.param.rep_rcvd.failover_accepted, 0);
	CHECK_EQ(ib_send_cm_rtu(client->id, NULL, 0), 0);
	/* A destroy that comes before the RTU sends a REJ. */
	CHECK(wait_for_completion_timeout(&child_established, TIMEOUT_JIFFIES));
	if (with_lap) {
		paths_propose_path(&alternate);
		CHECK_EQ(EXPECT(client, APR_RECEIVED)->event.param.apr_rcvd.ap_status,
			 IB_CM_APR_UNSUPPORTED);
	}
	rdma_destroy_id(listener);
	if (child)
		rdma_destroy_id(child);
	EXPECT(client, DREQ_RECEIVED);
}

static void paths_alternate_to_rdma_cm(void)
{
	paths_to_rdma_cm(false);
}

static void paths_lap_to_rdma_cm(void)
{
	paths_to_rdma_cm(true);
}

/* The server is the proxy, and the third end the device. */
static void paths_request_via_proxy(void)
{
	struct sa_path_rec data = paths_find_path(client, 1, third, 1);
	struct ib_cm_req_param req = paths_request_for(client, &data);

	if (!*failure)
		CHECK_EQ(ours.send_req_via(client->id, &req, &primary, NULL), 0);
}

static void paths_proxy(void)
{
	struct ib_cm_rep_param rep = paths_reply_for(third);
	struct saved_event *request;

	paths_end_listen(server);
	paths_request_via_proxy();
	CHECK_EQ(EXPECT(client, REJ_RECEIVED)->event.param.rej_rcvd.reason, IB_CM_REJ_INVALID_GID);
	if (!*failure)
		ours.listen_for_others(server->listener);

	paths_request_via_proxy();
	request = EXPECT(server, REQ_RECEIVED);
	if (!CHECK_EQ(be16_to_cpu(request->primary.ib.slid), paths_end_lid(third, 1)))
		return;
	CHECK_EQ(ours.is_for_other(server->id), true);
	paths_ready_qp(third, server->id);
	CHECK_EQ(ib_send_cm_rep(server->id, &rep), -EINVAL);
	CHECK_EQ(ours.send_rep_for(server->id, &rep, third->ibdev->node_guid), 0);
	CHECK(paths_finish_connecting(server)->event.param.rep_rcvd.remote_ca_guid ==
	      third->ibdev->node_guid);
	paths_stream(client, third, NULL);
	paths_stream(third, client, NULL);
	paths_disconnect(client, server);
}

/* A script gives the name without the prefix. */
#define CASE(name)	{ #name, paths_##name }
#define OUR_CASE(name)	{ #name, paths_##name, true }

static const struct {
	const char *name;
	void (*body)(void);
	bool needs_ours;
} cases[] = {
	CASE(alternate_in_request),
	CASE(alternate_mismatch),
	CASE(alternate_from_other_hca),
	CASE(alternate_to_other_hca),
	CASE(alternate_to_rdma_cm),
	CASE(incoming_lap),
	CASE(other_sender),
	OUR_CASE(lap_accepted),
	OUR_CASE(lap_refused),
	OUR_CASE(lap_for_other_hca),
	OUR_CASE(lap_unanswered),
	OUR_CASE(lap_to_rdma_cm),
	OUR_CASE(migration),
	OUR_CASE(proxy),
	OUR_CASE(wrong_sender_rep),
	OUR_CASE(wrong_sender_rej),
	OUR_CASE(wrong_sender_rtu),
	OUR_CASE(wrong_sender_lap),
	OUR_CASE(wrong_sender_drep),
	OUR_CASE(lap_with_full_queue),
	OUR_CASE(lap_with_refused_post),
	OUR_CASE(lap_with_bad_completion),
};

static void paths_run_case(void (*body)(void))
{
	paths_ends_open();
	if (!*failure) {
		primary = paths_find_path(client, 1, server, 1);
		alternate = paths_find_path(client, 2, server, 2);
	}
	if (!*failure)
		body();
	paths_ends_close();
}

static ssize_t paths_run_named(struct file *file, const char __user *text, size_t len, loff_t *pos)
{
	char name[32] = "";
	ssize_t ret = -ENOENT;
	size_t i;

	if (copy_from_user(name, text, min(len, sizeof(name) - 1)))
		return -EFAULT;
	mutex_lock(&run_lock);
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		if (sysfs_streq(name, cases[i].name) && (ours.send_lap || !cases[i].needs_ours)) {
			paths_run_case(cases[i].body);
			ret = *failure ? -EIO : len;
		}
	}
	mutex_unlock(&run_lock);
	return ret;
}

static int paths_show_failure(struct seq_file *out, void *unused)
{
	seq_puts(out, failure);
	return 0;
}

static int paths_open_failure(struct inode *inode, struct file *file)
{
	return single_open(file, paths_show_failure, NULL);
}

static const struct proc_ops case_ops = {
	.proc_open = paths_open_failure,
	.proc_read = seq_read,
	.proc_write = paths_run_named,
	.proc_release = single_release,
};

static void paths_find_ours(void)
{
	ours = (typeof(ours)) {
		symbol_get(ib_send_cm_lap), symbol_get(ib_send_cm_apr),
		symbol_get(ib_send_cm_req_via), symbol_get(ib_send_cm_rep_for),
		symbol_get(ib_cm_listen_for_others), symbol_get(ib_cm_is_for_other),
	};
	/* Each has taken a reference to ib_cm, which we are linked to anyway. */
	for (size_t i = 0; ours.send_lap && i < sizeof(ours) / sizeof(ours.send_lap); i++)
		symbol_put(ib_send_cm_lap);
}

static int __init ib_cm_paths_init(void)
{
	int ret = paths_ends_init();

	paths_find_ours();
	if (ret || proc_create(KBUILD_MODNAME, 0600, NULL, &case_ops))
		return ret;
	paths_ends_exit();
	return -ENOMEM;
}

static void __exit ib_cm_paths_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	paths_ends_exit();
}

module_init(ib_cm_paths_init);
module_exit(ib_cm_paths_exit);
MODULE_DESCRIPTION("Tests of ib_cm's alternate paths and proxies");
MODULE_LICENSE("GPL");
