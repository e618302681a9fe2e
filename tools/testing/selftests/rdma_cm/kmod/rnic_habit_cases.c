// SPDX-License-Identifier: GPL-2.0
/*
 * What a consumer of rdma_cm gets, and what the driver is given, under whichever
 * habits rnic_habits was loaded with. These hold for the distribution's modules too.
 */
#include <linux/netdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "rnic_habits.h"
#include "rnic_harness.h"

#define TOS		0x28
#define BACKLOG		9
#define INITIATOR_DEPTH	2
#define RESPONDER_DEPTH	4
#define CONSUMER_DATA	"from the consumer"

/**
 * struct run - the case that is running
 * @listener: still the case's to destroy
 * @id: likewise; the active id or the latest child
 * @conn: of the latest event, which the case has waited for before it reads this
 * @reject_data_len: what rdma_consumer_reject_data() made of that event
 */
static struct run {
	struct rdma_cm_id *listener;
	struct rdma_cm_id *id;
	struct rdma_conn_param conn;
	u8 reject_data_len;
} run;

static int rnic_habit_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	const struct rdma_conn_param *conn = &event->param.conn;
	bool wrong_data = conn->private_data_len &&
			  (conn->private_data_len != sizeof(RNIC_DATA) ||
			   memcmp(conn->private_data, RNIC_DATA, sizeof(RNIC_DATA)));

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		run.id = id;
	run.conn = *conn;
	rdma_consumer_reject_data(id, event, &run.reject_data_len);
	rnic_add_event(rnic_cm_event_name(event->event), event->status,
		       wrong_data ? " with the wrong data" : "");
	return 0;
}

/* Expects the journal entries in @before, and then this event. */
static void rnic_habit_expect_event(int line, const char *before, const char *name, int status)
{
	char want[80];

	if (status)
		snprintf(want, sizeof(want), "%s%s %pe", before, name, ERR_PTR(status));
	else
		snprintf(want, sizeof(want), "%s%s", before, name);
	rnic_expect(__FILE__, line, want);
}

#define EXPECT_EVENT(before, name, status) rnic_habit_expect_event(__LINE__, before, name, status)

static struct rdma_cm_id *rnic_habit_new_id(void)
{
	struct rdma_cm_id *id =
		rdma_create_id(&init_net, rnic_habit_handler, NULL, RDMA_PS_TCP, IB_QPT_RC);

	if (!CHECK_EQ(PTR_ERR_OR_ZERO(id), 0))
		return NULL;
	rdma_set_service_type(id, TOS);
	return id;
}

static void rnic_habit_destroy(struct rdma_cm_id **place)
{
	if (*place)
		rdma_destroy_id(*place);
	*place = NULL;
}

static struct rdma_conn_param rnic_habit_conn_param(void)
{
	return (struct rdma_conn_param) {
		.private_data = CONSUMER_DATA,
		.private_data_len = sizeof(CONSUMER_DATA),
		.initiator_depth = INITIATOR_DEPTH,
		.responder_resources = RESPONDER_DEPTH,
		.qp_num = RNIC_QPN,
	};
}

static int rnic_habit_connect(void)
{
	struct rdma_conn_param param = rnic_habit_conn_param();

	return rdma_connect(run.id, &param);
}

static int rnic_habit_accept(void)
{
	struct rdma_conn_param param = rnic_habit_conn_param();
	int ret;

	rdma_lock_handler(run.id);
	ret = rdma_accept(run.id, &param);
	rdma_unlock_handler(run.id);
	CHECK_EQ(param.initiator_depth, INITIATOR_DEPTH);
	return ret;
}

static int rnic_habit_port_of(const void *address)
{
	return ntohs(((const struct sockaddr_in *)address)->sin_port);
}

/* Returns the port number that the driver sees for @port, or the reverse. */
static int rnic_habit_translated(int port)
{
	return rnic_habits.own_tcp ? port ^ OWN_TCP_PORT_BIT : port;
}

static void rnic_habit_check_driver_param(void)
{
	CHECK_EQ(rnic->param.ord, INITIATOR_DEPTH);
	CHECK_EQ(rnic->param.ird, RESPONDER_DEPTH);
	CHECK_EQ(rnic->param.private_data_len, sizeof(CONSUMER_DATA));
}

static void rnic_habit_check_outcome_depths(void)
{
	CHECK_EQ(run.conn.initiator_depth, rnic_habits.fixed_depths ? 0 : RNIC_IRD);
	CHECK_EQ(run.conn.responder_resources, rnic_habits.fixed_depths ? 0 : RNIC_ORD);
}

/* The states that cases start from. */

static bool rnic_habit_routed(void)
{
	run.id = rnic_habit_new_id();
	if (!run.id)
		return false;
	CHECK_EQ(rdma_resolve_addr(run.id, NULL, (struct sockaddr *)&rnic->address, 2000), 0);
	EXPECT("ADDR_RESOLVED");
	CHECK_EQ(rdma_resolve_route(run.id, 2000), 0);
	EXPECT("ROUTE_RESOLVED");
	return !rnic_case_has_failed();
}

static bool rnic_habit_connecting(void)
{
	if (!rnic_habit_routed())
		return false;
	CHECK_EQ(rnic_habit_connect(), 0);
	EXPECT("iw_connect");
	return !rnic_case_has_failed();
}

static bool rnic_habit_connected(void)
{
	if (!rnic_habit_connecting())
		return false;
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("ESTABLISHED");
	return !rnic_case_has_failed();
}

static int rnic_habit_listen_on(void *address)
{
	run.listener = rnic_habit_new_id();
	if (!run.listener)
		return -ENOMEM;
	return rdma_bind_addr(run.listener, address) ?: rdma_listen(run.listener, BACKLOG);
}

static bool rnic_habit_listening(void)
{
	CHECK_EQ(rnic_habit_listen_on(&rnic->address), 0);
	EXPECT("iw_create_listen");
	return !rnic_case_has_failed();
}

static void rnic_habit_stop_listening(void)
{
	rnic_habit_destroy(&run.listener);
	EXPECT("iw_destroy_listen");
}

static bool rnic_habit_requested(void)
{
	if (!rnic_habit_listening())
		return false;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("CONNECT_REQUEST");
	rnic_habit_stop_listening();
	return !rnic_case_has_failed();
}

static void rnic_habit_active_connection(void)
{
	struct rdma_addr before = run.id->route.addr, *after = &run.id->route.addr;

	rnic_habit_check_driver_param();
	CHECK_EQ(rnic_habit_port_of(&rnic->conn->m_local_addr),
		 rnic_habit_translated(rnic_habit_port_of(&before.src_addr)));
	CHECK_EQ(rnic_habit_port_of(&rnic->conn->m_remote_addr),
		 rnic_habit_translated(rnic_habit_port_of(&rnic->address)));
	CHECK_EQ(rnic->conn->tos, TOS);
	CHECK_EQ(rnic->conn->tos_set, true);

	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("ESTABLISHED");
	rnic_habit_check_outcome_depths();
	CHECK_EQ(run.conn.private_data_len, sizeof(RNIC_DATA));
	CHECK_EQ(memcmp(&after->src_addr, &before.src_addr, sizeof(struct sockaddr_in)), 0);
	CHECK_EQ(memcmp(&after->dst_addr, &before.dst_addr, sizeof(struct sockaddr_in)), 0);

	rnic_script(EVENTS(DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(rdma_disconnect(run.id), 0);
	EXPECT("QP to SQD, DISCONNECTED");
}

static void rnic_habit_closed_port(void)
{
	rnic_script(NULL, -ECONNREFUSED);
	if (rnic_habits.closed_port_status) {
		CHECK_EQ(rnic_habit_connect(), 0);
		EXPECT_EVENT("iw_connect, ", "REJECTED", rnic_habits.closed_port_status);
	} else {
		CHECK_EQ(rnic_habit_connect(), -ECONNREFUSED);
		EXPECT("iw_connect");
	}
	CHECK_EQ(rnic_wait_qp_unused(), true);
}

static void rnic_habit_rejected(void)
{
	int status = rnic_habits.reject_status ?: -ECONNRESET;

	rnic_raise(EVENTS(REPLY(-ECONNRESET)));
	EXPECT_EVENT("", "REJECTED", status);
	CHECK_EQ(run.conn.private_data_len, sizeof(RNIC_DATA));
	CHECK_EQ(run.reject_data_len, status == -ECONNREFUSED ? sizeof(RNIC_DATA) : 0);
	CHECK_EQ(run.conn.initiator_depth, 0);
	CHECK_EQ(run.conn.responder_resources, 0);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	CHECK_EQ(rdma_disconnect(run.id), 0);
}

static void rnic_habit_timed_out(void)
{
	int status = rnic_habits.timeout_status ?: -ETIMEDOUT;

	rnic_raise(EVENTS(REPLY(-ETIMEDOUT)));
	if (status == -ETIMEDOUT)
		EXPECT_EVENT("", "UNREACHABLE", status);
	else
		EXPECT_EVENT("", status == -ECONNRESET ? "REJECTED" : "CONNECT_ERROR", status);
}

static void rnic_habit_reset_by_peer(void)
{
	rnic_raise(EVENTS(CLOSE(-ECONNRESET)));
	EXPECT_EVENT("", "DISCONNECTED", rnic_habits.reset_in_disconnect ? 0 : -ECONNRESET);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	CHECK_EQ(rdma_disconnect(run.id), 0);
}

static void rnic_habit_aborted_by_consumer(void)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	rnic_script(EVENTS(CLOSE(0)), 0);
	CHECK_EQ(ib_modify_qp(&rnic->qp, &attr, IB_QP_STATE), 0);
	EXPECT_EVENT("QP to ERR, ", "DISCONNECTED", rnic_habits.abort_status);
}

static void rnic_habit_destroyed_while_connected(void)
{
	rnic_habit_destroy(&run.id);
	EXPECT("QP to ERR");
	rnic_raise(EVENTS(DISCONNECT(0), CLOSE(0)));
}

static void rnic_habit_passive_connection(void)
{
	int depth = rnic_habits.fixed_depths ? FIXED_DEPTH : 0;

	CHECK_EQ(rnic->backlog, BACKLOG);
	CHECK_EQ(rnic_habit_port_of(&rnic->listener->m_local_addr),
		 rnic_habit_translated(rnic_habit_port_of(&rnic->address)));
	CHECK_EQ(rnic->listener->tos, TOS);
	CHECK_EQ(rnic->listener->tos_set, true);

	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("CONNECT_REQUEST");
	rnic_habit_stop_listening();
	if (rnic_case_has_failed())
		return;
	CHECK_EQ(rnic_habit_port_of(&run.id->route.addr.src_addr),
		 rnic_habit_port_of(&rnic->address));
	CHECK_EQ(run.conn.private_data_len, sizeof(RNIC_DATA));
	CHECK_EQ(run.conn.initiator_depth, depth ?: RNIC_IRD);
	CHECK_EQ(run.conn.responder_resources, rnic_habits.no_request_ord ? 0 : depth ?: RNIC_ORD);

	rnic_script(EVENTS(ESTABLISHED(0)), 0);
	CHECK_EQ(rnic_habit_accept(), 0);
	EXPECT("iw_accept, ESTABLISHED");
	rnic_habit_check_driver_param();
	rnic_habit_check_outcome_depths();
	rnic_raise(EVENTS(DISCONNECT(0), CLOSE(0)));
	EXPECT("DISCONNECTED");
}

static void rnic_habit_client_has_gone(void)
{
	rnic_script(NULL, -ECONNRESET);
	if (rnic_habits.accept_fails_late) {
		CHECK_EQ(rnic_habit_accept(), 0);
		EXPECT("iw_accept, ESTABLISHED -ECONNRESET, DISCONNECTED -ECONNRESET");
	} else {
		CHECK_EQ(rnic_habit_accept(), -ECONNRESET);
		EXPECT("iw_accept");
	}
}

static void rnic_habit_reject_fails(void)
{
	rnic_script(NULL, -ECONNRESET);
	CHECK_EQ(rdma_reject(run.id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED), -ECONNRESET);
	EXPECT("iw_reject");
}

/* erdma's request, if the client has reset the connection by then. */
static void rnic_habit_request_without_peer(void)
{
	struct sockaddr_storage none = {};

	CHECK_EQ(rnic_raise_request_between(&rnic->listener->m_local_addr, &none), 0);
	EXPECT("CONNECT_REQUEST");
	rnic_habit_stop_listening();
	rnic_habit_destroy(&run.id);
	EXPECT("iw_reject");
}

static void rnic_habit_link_local_request(void)
{
	struct sockaddr_in6 any = { .sin6_family = AF_INET6, .sin6_port = rnic->address.sin_port };
	struct sockaddr_storage local = {};
	struct sockaddr_in6 *local6 = (struct sockaddr_in6 *)&local;

	if (rnic_habits.ipv4_only) {
		CHECK_EQ(rnic_habit_listen_on(&any), -EAFNOSUPPORT);
		return;
	}
	CHECK_EQ(rnic_habit_listen_on(&any), 0);
	EXPECT("iw_create_listen");
	if (rnic_case_has_failed())
		return;
	*local6 = any;
	local6->sin6_port = htons(rnic_habit_translated(rnic_habit_port_of(&any)));
	local6->sin6_scope_id = rnic->ifindex;
	/* The test has given the interface this address. */
	ipv6_addr_set(&local6->sin6_addr, htonl(0xfe800000), 0, 0, htonl(1));
	CHECK_EQ(rnic_raise_request_between(&local, &local), 0);
	EXPECT("CONNECT_REQUEST");
	rnic_habit_stop_listening();
	if (rnic_case_has_failed())
		return;
	CHECK_EQ(run.id->route.addr.dev_addr.bound_dev_if, rnic->ifindex);
	CHECK_EQ(run.id->port_num, 1);
	rnic_habit_destroy(&run.id);
	EXPECT("iw_reject");
}

static const struct rnic_case cases[] = {
	{ "a client's connection, from connect to close", rnic_habit_connecting,
	  rnic_habit_active_connection },
	{ "nothing listens", rnic_habit_routed, rnic_habit_closed_port },
	{ "a reject and its data", rnic_habit_connecting, rnic_habit_rejected },
	{ "no reply", rnic_habit_connecting, rnic_habit_timed_out },
	{ "the peer resets", rnic_habit_connected, rnic_habit_reset_by_peer },
	{ "the consumer moves its QP to the error state", rnic_habit_connected,
	  rnic_habit_aborted_by_consumer },
	{ "events after a destroy", rnic_habit_connected, rnic_habit_destroyed_while_connected },
	{ "a server's connection, from listen to close", rnic_habit_listening,
	  rnic_habit_passive_connection },
	{ "an accept after the client has gone", rnic_habit_requested, rnic_habit_client_has_gone },
	{ "a reject after the client has gone", rnic_habit_requested, rnic_habit_reject_fails },
	{ "a request without the client's address", rnic_habit_listening,
	  rnic_habit_request_without_peer },
	{ "an IPv6 wildcard and a link-local request", rnic_idle, rnic_habit_link_local_request },
};

static void rnic_habit_end_case(void)
{
	rnic_habit_destroy(&run.listener);
	rnic_habit_destroy(&run.id);
}

const struct rnic_suite habit_suite = {
	.cases = cases,
	.count = ARRAY_SIZE(cases),
	.end = rnic_habit_end_case,
};
