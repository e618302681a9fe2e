// SPDX-License-Identifier: GPL-2.0
/* rdma_cm on the scripted device: what becomes of the driver's events and errors. */
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "rnic_harness.h"

/* The ids that the case has yet to destroy. cm_id is the active id or the latest child. */
static struct rdma_cm_id *cm_listener, *cm_id;

static struct rdma_conn_param cm_param = { .qp_num = RNIC_QPN };

static int rnic_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
		rnic_journal_add("removal of %s", id == cm_id ? "the latest id" : "an older id");
		return 1;
	}
	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		cm_id = id;
	rnic_add_event(rnic_cm_event_name(event->event), event->status, "");
	return 0;
}

static struct rdma_cm_id *rnic_cm_new_id(void)
{
	struct rdma_cm_id *id;

	id = rdma_create_id(&init_net, rnic_cm_handler, NULL, RDMA_PS_TCP, IB_QPT_RC);
	return CHECK_EQ(PTR_ERR_OR_ZERO(id), 0) ? id : NULL;
}

static void rnic_cm_destroy(struct rdma_cm_id **place)
{
	if (*place)
		rdma_destroy_id(*place);
	*place = NULL;
}

static bool rnic_cm_routed(void)
{
	cm_id = rnic_cm_new_id();
	if (!cm_id)
		return false;
	CHECK_EQ(rdma_resolve_addr(cm_id, NULL, (struct sockaddr *)&rnic->address, 2000), 0);
	EXPECT("ADDR_RESOLVED");
	CHECK_EQ(rdma_resolve_route(cm_id, 2000), 0);
	EXPECT("ROUTE_RESOLVED");
	return !rnic_case_has_failed();
}

static bool rnic_cm_requested(void)
{
	cm_listener = rnic_cm_new_id();
	if (!cm_listener)
		return false;
	CHECK_EQ(rdma_bind_addr(cm_listener, (struct sockaddr *)&rnic->address), 0);
	CHECK_EQ(rdma_listen(cm_listener, 1), 0);
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("iw_create_listen, CONNECT_REQUEST");
	rnic_cm_destroy(&cm_listener);
	EXPECT("iw_destroy_listen");
	return !rnic_case_has_failed();
}

static void rnic_cm_connect_gives(const struct scripted_event *events, const char *want)
{
	if (!rnic_cm_routed())
		return;
	rnic_script(events, 0);
	CHECK_EQ(rdma_connect(cm_id, &cm_param), 0);
	EXPECT(want);
	EXPECT("");
	rnic_cm_destroy(&cm_id);
}

static void rnic_cm_statuses(void)
{
	rnic_cm_connect_gives(EVENTS(REPLY(-ECONNREFUSED)), "iw_connect, REJECTED -ECONNREFUSED");
	rnic_cm_connect_gives(EVENTS(REPLY(-ECONNRESET), CLOSE(0)),
			      "iw_connect, REJECTED -ECONNRESET");
	rnic_cm_connect_gives(EVENTS(REPLY(-ETIMEDOUT)), "iw_connect, UNREACHABLE -ETIMEDOUT");
	rnic_cm_connect_gives(EVENTS(REPLY(-EPROTO)), "iw_connect, CONNECT_ERROR -EPROTO");
	rnic_cm_connect_gives(EVENTS(DISCONNECT(-ECONNRESET), CLOSE(0)),
			      "iw_connect, CONNECT_ERROR -ECONNRESET");
	rnic_cm_connect_gives(EVENTS(REPLY(0), CLOSE(-ECONNRESET)),
			      "iw_connect, ESTABLISHED, DISCONNECTED -ECONNRESET");
}

static void rnic_cm_connect_again(void)
{
	rnic_script(EVENTS(REPLY(-ECONNRESET)), -EIO);
	CHECK_EQ(rdma_connect(cm_id, &cm_param), -EIO);
	rnic_script(EVENTS(REPLY(0)), 0);
	CHECK_EQ(rdma_connect(cm_id, &cm_param), 0);
	EXPECT("iw_connect, iw_connect, ESTABLISHED");
	rnic_script(EVENTS(CLOSE(0)), 0);
	CHECK_EQ(rdma_disconnect(cm_id), 0);
	EXPECT("QP to SQD, DISCONNECTED");
}

static int rnic_cm_accept(void)
{
	int ret;

	rdma_lock_handler(cm_id);
	ret = rdma_accept(cm_id, &cm_param);
	rdma_unlock_handler(cm_id);
	return ret;
}

static void rnic_cm_all_events_inside_accept(void)
{
	rnic_script(EVENTS(ESTABLISHED(0), DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(rnic_cm_accept(), 0);
	EXPECT("iw_accept, ESTABLISHED, DISCONNECTED");
}

static void rnic_cm_failed_accept(void)
{
	rnic_script(EVENTS(CLOSE(-ECONNRESET)), -ENOMEM);
	CHECK_EQ(rnic_cm_accept(), -ENOMEM);
	CHECK_EQ(rdma_reject(cm_id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED), -EINVAL);
	EXPECT("iw_accept");
}

static void rnic_cm_servers_go_first(void)
{
	if (!rnic_cm_requested())
		return;
	rnic_replace_device();
	cm_id = NULL;
	EXPECT("removal of the latest id, iw_reject, removal of an older id");
}

static const struct rnic_case cases[] = {
	{ "rdma_cm: the event for each outcome of a connect", rnic_idle, rnic_cm_statuses },
	{ "rdma_cm: a connect that failed after a reply is tried again", rnic_cm_routed,
	  rnic_cm_connect_again },
	{ "rdma_cm: a whole connection inside iw_accept", rnic_cm_requested,
	  rnic_cm_all_events_inside_accept },
	{ "rdma_cm: an accept that fails is the only answer", rnic_cm_requested,
	  rnic_cm_failed_accept },
	{ "rdma_cm: a server hears of removal before an older client", rnic_cm_routed,
	  rnic_cm_servers_go_first },
};

static void rnic_end_case(void)
{
	rnic_cm_destroy(&cm_listener);
	rnic_cm_destroy(&cm_id);
}

const struct rnic_suite rdma_cm_suite = {
	.cases = cases,
	.count = ARRAY_SIZE(cases),
	.end = rnic_end_case,
};
