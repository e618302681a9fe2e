// SPDX-License-Identifier: GPL-2.0
/* rdma_cm's model on ib_cm's, after rdma_cm/ib.c, ib_request.c and sidr.c. */
#include <errno.h>

#include "ib_model.h"
#include "rdma_model.h"
#include "stacks.h"

#define NO_NEWS RCM_INPUTS

static const struct scenario {
	const char *name;
	bool datagrams;
	bool has_qp;
	bool removal;
	struct ib_bounds bounds;
} scenarios[] = {
	{ "on ib_cm, with a QP", .has_qp = true, .bounds = { .children = 1, .retries = 1 } },
	{ "on ib_cm, without a QP", .bounds = { .children = 1 } },
	{ "on ib_cm, a late REQ makes a second child", .has_qp = true,
	  .bounds = { .in_flight = 2, .children = 2 } },
	{ "on ib_cm, a REQ is served anew", .has_qp = true,
	  .bounds = { .in_flight = 2, .children = 2, .prompt = true, .serves_anew = true } },
	{ "on ib_cm, a device or the listener goes", .removal = true,
	  .bounds = { .in_flight = 2, .children = 1 } },
	{ "on ib_cm, on a timely network", .has_qp = true,
	  .bounds = { .children = 1, .retries = 1, .timely = true, .losses = 1 } },
	{ "on ib_cm, datagram ids", .datagrams = true, .removal = true,
	  .bounds = { .children = 2, .retries = 2 } },
}, *scenario;

static struct {
	struct rdma_world rdma;
	struct ib_world ib;
} __aligned(8) world;

static void lower_listen(int id)
{
	ib_create(id);
	EXPECT(ib_call(id, IBCM_LISTEN));
}

static bool lower_connect(int id)
{
	ib_create(id);
	return ib_call(id, scenario->datagrams ? IBCM_SEND_SIDR_REQ : IBCM_SEND_REQ);
}

static bool advance_qp(int id)
{
	return ib_call(id, IBCM_ASK_INIT_ATTR) && ib_call(id, IBCM_ASK_CONNECTED_ATTR) &&
	       !either("the QP cannot be moved");
}

static bool lower_accept(int id)
{
	if (scenario->datagrams)
		return ib_call(id, IBCM_SEND_SIDR_REP);
	if (scenario->has_qp && !advance_qp(id))
		return false;
	return ib_call(id, id == ACTIVE ? IBCM_SEND_RTU : IBCM_SEND_REP);
}

static bool lower_reject(int id)
{
	return ib_call(id, scenario->datagrams ? IBCM_SEND_SIDR_REP : IBCM_SEND_REJ);
}

static void lower_disconnect(int id)
{
	if (world.ib.ids[id].state == IB_CM_ESTABLISHED)
		ib_call(id, IBCM_SEND_DREQ);
	if (world.ib.ids[id].state == IB_CM_DREQ_RCVD)
		ib_call(id, IBCM_SEND_DREP);
}

static bool lower_give_up(int id)
{
	enum ibcm_kind awaited = ibcm_state_pending_msg(world.ib.ids[id].state);

	if (awaited == IBCM_REQ)
		ib_call(id, IBCM_SEND_REJ);
	else if (awaited == IBCM_SIDR_REQ)
		ib_call(id, IBCM_ABANDON);
	return world.ib.ids[id].state == IB_CM_IDLE;
}

static void lower_release(int id)
{
	ib_destroy(id, false);
}

static enum rcm_input take_reply(int id)
{
	if (!scenario->has_qp || !rdma_allows(id, RCM_GOT_RESPONSE))
		return RCM_GOT_RESPONSE;
	if (lower_accept(id))
		return RCM_GOT_ESTABLISHED;
	lower_reject(id);
	return RCM_GOT_ERROR;
}

/* The network's model has no contents, so any reply may say anything. */
static enum rcm_input take_sidr_reply(void)
{
	if (either("the reply refuses"))
		return RCM_GOT_NO_ANSWER;
	return either("its Q_Key is wrong") ? RCM_GOT_WRONG_QKEY : RCM_GOT_ESTABLISHED;
}

static enum rcm_input translate(int id, enum ib_cm_event_type event)
{
	switch (event) {
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
	case IB_CM_SIDR_REQ_ERROR:
		return RCM_GOT_NO_ANSWER;
	case IB_CM_REP_RECEIVED:
		return take_reply(id);
	case IB_CM_SIDR_REP_RECEIVED:
		return take_sidr_reply();
	case IB_CM_REJ_RECEIVED:
		return RCM_GOT_REJECT;
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		return RCM_GOT_ESTABLISHED;
	case IB_CM_DREQ_ERROR:
	case IB_CM_DREQ_RECEIVED:
	case IB_CM_DREP_RECEIVED:
		return RCM_GOT_DISCONNECT;
	case IB_CM_TIMEWAIT_EXIT:
		return RCM_TIMEWAIT_OVER;
	default:
		return NO_NEWS;
	}
}

static int handler(int id, enum ib_cm_event_type event)
{
	enum rcm_input input;

	if (event == IB_CM_REQ_RECEIVED || event == IB_CM_SIDR_REQ_RECEIVED)
		return rdma_offer_child(id) ? 0 : -ECONNREFUSED;
	input = translate(id, event);
	if (input != NO_NEWS)
		rdma_report(id, input);
	return 0;
}

static void moves(void)
{
	rdma_moves();
	for (int id = CHILD; id < IDS; id++)
		while (may(world.rdma.ids[id].allocated && !scenario->bounds.timely,
			   "the %s calls rdma_notify", id_name(id)))
			ib_call(id, IBCM_QP_GOT_DATA);
	ib_moves();
}

static void check_rest(void)
{
	const struct rdma_id *ids = world.rdma.ids;

	rdma_check_rest();
	ib_check_rest();
	for (int id = 0; id < IDS; id++)
		require(world.ib.ids[id].allocated == ids[id].allocated, "both layers let go");
	for (int id = ACTIVE; id < IDS && !scenario->datagrams; id++)
		require(!ids[id].allocated || world.ib.ids[id].state == IB_CM_ESTABLISHED,
			"a consumer that seems to be connected is");
	if (scenario->bounds.timely && !world.ib.lost_rej)
		require(ids[ACTIVE].allocated == ids[CHILD].allocated,
			"on a timely network, both ends are connected or neither");
}

static void start(void)
{
	static struct rdma_transport transport = {
		.listen = lower_listen,
		.connect = lower_connect,
		.accept = lower_accept,
		.reject = lower_reject,
		.disconnect = lower_disconnect,
		.give_up = lower_give_up,
		.release = lower_release,
		.remove_device = ib_remove_device,
		.has_services = true,
		.has_timewait = true,
	};

	transport.datagrams = scenario->datagrams;
	ib_start(&world.ib, &scenario->bounds, handler);
	rdma_start(&world.rdma, &transport, scenario->removal);
}

void search_rdma_over_ib(void)
{
	struct search search = { &world, 0, start, moves, ib_settle, check_rest };

	for (scenario = scenarios; scenario < scenarios + ARRAY_SIZE(scenarios); scenario++) {
		search.size = IB_WORLD_SIZE(world, &scenario->bounds);
		search_run(scenario->name, &search);
	}
}
