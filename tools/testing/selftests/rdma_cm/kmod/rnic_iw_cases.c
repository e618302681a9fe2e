// SPDX-License-Identifier: GPL-2.0
/* iw_cm under orders of events that cxgb4, irdma and qedr can produce and siw cannot. */
#include <linux/delay.h>

#include "rnic_harness.h"

/**
 * struct run - the case that is running
 * @listener: ids that are still the case's to destroy
 * @id: likewise; the active id or the latest child
 * @in_handler: what the handler does next, and returns
 * @gate: for a handler to wait at
 * @helper: the task that makes a call in the background
 * @helper_call: that call
 */
static struct run {
	struct iw_cm_id *listener;
	struct iw_cm_id *id;
	int (*in_handler)(struct iw_cm_id *id);
	struct completion gate;
	struct task_struct *helper;
	void (*helper_call)(void);
} run;

static struct iw_cm_conn_param iw_param = { .qpn = RNIC_QPN };

static const char *rnic_iw_fault_of(struct iw_cm_event *event)
{
	bool is_request = event->event == IW_CM_EVENT_CONNECT_REQUEST;
	bool is_reply = event->event == IW_CM_EVENT_CONNECT_REPLY;

	if (rnic_on_case_stack())
		return " on the caller's stack";
	if ((is_request || is_reply) &&
	    (event->private_data_len != sizeof(RNIC_DATA) ||
	     memcmp(event->private_data, RNIC_DATA, sizeof(RNIC_DATA))))
		return " with the wrong data";
	/* A consumer may destroy its QP in the handler of the final event. */
	if (event->event == IW_CM_EVENT_CLOSE || (is_reply && event->status))
		return rnic_wait_qp_unused() ? "" : " with the QP still held";
	return "";
}

static int rnic_iw_iw_handler(struct iw_cm_id *id, struct iw_cm_event *event)
{
	static const char * const names[] = {
		[IW_CM_EVENT_CONNECT_REQUEST] = "request",
		[IW_CM_EVENT_CONNECT_REPLY] = "reply",
		[IW_CM_EVENT_ESTABLISHED] = "established",
		[IW_CM_EVENT_DISCONNECT] = "disconnect",
		[IW_CM_EVENT_CLOSE] = "close",
	};
	typeof(run.in_handler) action = xchg(&run.in_handler, NULL);

	if (event->event == IW_CM_EVENT_CONNECT_REQUEST)
		run.id = id;
	rnic_add_event(names[event->event], event->status, rnic_iw_fault_of(event));
	return action ? action(id) : 0;
}

static struct iw_cm_id *rnic_iw_new_id(void)
{
	struct iw_cm_id *id = iw_create_cm_id(&rnic->ibdev, rnic_iw_iw_handler, NULL);

	if (!CHECK_EQ(PTR_ERR_OR_ZERO(id), 0))
		return NULL;
	memcpy(&id->local_addr, &rnic->address, sizeof(rnic->address));
	memcpy(&id->remote_addr, &rnic->address, sizeof(rnic->address));
	return id;
}

static void rnic_iw_destroy(struct iw_cm_id **place)
{
	struct iw_cm_id *id = xchg(place, NULL);

	if (id)
		iw_destroy_cm_id(id);
}

static int rnic_iw_connect(void)
{
	run.id = rnic_iw_new_id();
	return run.id ? iw_cm_connect(run.id, &iw_param) : -ENOMEM;
}

static int rnic_iw_listen(void)
{
	run.listener = rnic_iw_new_id();
	return run.listener ? iw_cm_listen(run.listener, 1) : -ENOMEM;
}

/* The states that cases start from. */

static bool rnic_iw_connecting(void)
{
	CHECK_EQ(rnic_iw_connect(), 0);
	EXPECT("iw_connect");
	return !rnic_case_has_failed();
}

static bool rnic_iw_connected(void)
{
	if (!rnic_iw_connecting())
		return false;
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("reply");
	CHECK_EQ(atomic_read(&rnic->qp_refs), 1);
	return !rnic_case_has_failed();
}

static bool rnic_iw_listening(void)
{
	CHECK_EQ(rnic_iw_listen(), 0);
	EXPECT("iw_create_listen");
	return !rnic_case_has_failed();
}

static bool rnic_iw_requested(void)
{
	if (!rnic_iw_listening())
		return false;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request");
	rnic_iw_destroy(&run.listener);
	EXPECT("iw_destroy_listen");
	return !rnic_case_has_failed();
}

static bool rnic_iw_accepting(void)
{
	if (!rnic_iw_requested())
		return false;
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_accept");
	return !rnic_case_has_failed();
}

static void rnic_iw_reply_inside_connect(void)
{
	rnic_script(EVENTS(REPLY(0)), 0);
	CHECK_EQ(rnic_iw_connect(), 0);
	EXPECT("iw_connect, reply");
	rnic_iw_destroy(&run.id);
	EXPECT("QP to ERR");
}

static void rnic_iw_refusal_inside_connect(void)
{
	rnic_script(EVENTS(REPLY(-ECONNREFUSED)), 0);
	CHECK_EQ(rnic_iw_connect(), 0);
	EXPECT("iw_connect, reply -ECONNREFUSED");
}

static void rnic_iw_all_events_inside_connect(void)
{
	rnic_script(EVENTS(REPLY(0), DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(rnic_iw_connect(), 0);
	EXPECT("iw_connect, reply, close");
}

static void rnic_iw_established_inside_accept(void)
{
	rnic_script(EVENTS(ESTABLISHED(0)), 0);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_accept, established");
	rnic_iw_destroy(&run.id);
	EXPECT("QP to ERR");
}

static int rnic_iw_silent_handler(struct iw_cm_id *id, struct iw_cm_event *event)
{
	return 0;
}

/* All of the device's requests come from the address that it connects from. */
static void rnic_iw_both_ends_here(void)
{
	struct iw_cm_id *active = rnic_iw_new_id();

	if (!active)
		return;
	active->cm_handler = rnic_iw_silent_handler;
	CHECK_EQ(iw_cm_connect(active, &iw_param), 0);
	rnic_script(EVENTS(ESTABLISHED(0)), 0);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_connect, iw_accept");
	EXPECT("");
	rnic_select_connection(active);
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("established");
	rnic_iw_destroy(&active);
	rnic_iw_destroy(&run.id);
	EXPECT("QP to ERR, QP to ERR");
}

static void rnic_iw_request_inside_listen(void)
{
	rnic_script(EVENTS(REQUEST), 0);
	CHECK_EQ(rnic_iw_listen(), 0);
	EXPECT("iw_create_listen, request");
	rnic_iw_destroy(&run.id);
	rnic_script(EVENTS(REQUEST), 0);
	rnic_iw_destroy(&run.listener);
	EXPECT("iw_reject, iw_destroy_listen");
}

static void rnic_iw_close_inside_disconnect(void)
{
	rnic_script(EVENTS(DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
	EXPECT("QP to SQD, close");
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
}

static void rnic_iw_close_inside_failing_modify(void)
{
	rnic_script(EVENTS(CLOSE(-ECONNRESET)), -EINVAL);
	CHECK_EQ(iw_cm_disconnect(run.id, 1), 0);
	EXPECT("QP to ERR, close -ECONNRESET");
}

static void rnic_iw_close_inside_destroy(void)
{
	rnic_script(EVENTS(DISCONNECT(0), CLOSE(0)), 0);
	rnic_iw_destroy(&run.id);
	EXPECT("QP to ERR");
}

static void rnic_iw_connect_fails_after(const struct scripted_event *events)
{
	rnic_script(events, -EIO);
	CHECK_EQ(rnic_iw_connect(), -EIO);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("iw_connect");
	EXPECT("");
	rnic_iw_destroy(&run.id);
}

static void rnic_iw_events_then_failed_connect(void)
{
	rnic_iw_connect_fails_after(NULL);
	rnic_iw_connect_fails_after(EVENTS(REPLY(0)));
	rnic_iw_connect_fails_after(EVENTS(REPLY(-ETIMEDOUT)));
	rnic_iw_connect_fails_after(EVENTS(REPLY(0), DISCONNECT(0), CLOSE(0)));
}

static void rnic_iw_accept_fails_after(const struct scripted_event *events)
{
	if (!rnic_iw_requested())
		return;
	rnic_script(events, -ECONNRESET);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -ECONNRESET);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	EXPECT("iw_accept");
	EXPECT("");
	rnic_iw_destroy(&run.id);
}

static void rnic_iw_events_then_failed_accept(void)
{
	rnic_iw_accept_fails_after(NULL);
	rnic_iw_accept_fails_after(EVENTS(ESTABLISHED(0)));
	rnic_iw_accept_fails_after(EVENTS(CLOSE(-ECONNRESET)));
}

static void rnic_iw_failed_listen(void)
{
	rnic_script(NULL, -EADDRINUSE);
	CHECK_EQ(rnic_iw_listen(), -EADDRINUSE);
	EXPECT("iw_create_listen");
}

static void rnic_iw_close_alone(void)
{
	rnic_raise(EVENTS(CLOSE(0)));
	EXPECT("close");
}

static void rnic_iw_reset_alone(void)
{
	rnic_raise(EVENTS(CLOSE(-ECONNRESET)));
	EXPECT("close -ECONNRESET");
}

static void rnic_iw_close_before_outcome(void)
{
	rnic_raise(EVENTS(DISCONNECT(-ECONNRESET), CLOSE(0)));
	EXPECT("close");
	rnic_raise(EVENTS(REPLY(0), ESTABLISHED(0), REPLY(-ETIMEDOUT)));
}

static void rnic_iw_established_with_error(void)
{
	rnic_raise(EVENTS(ESTABLISHED(-ECONNRESET), CLOSE(-ECONNRESET)));
	EXPECT("established -ECONNRESET, close -ECONNRESET");
}

static void rnic_iw_disconnect_twice(void)
{
	rnic_raise(EVENTS(DISCONNECT(0), DISCONNECT(-ECONNRESET)));
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
	EXPECT("");
	CHECK_EQ(atomic_read(&rnic->qp_refs), 1);
	rnic_iw_close_alone();
}

static void rnic_iw_events_after_close(void)
{
	rnic_raise(EVENTS(CLOSE(0), DISCONNECT(0), CLOSE(-ECONNRESET)));
	EXPECT("close");
}

static void rnic_iw_close_after_refusal(void)
{
	rnic_raise(EVENTS(REPLY(-ECONNRESET), DISCONNECT(0), CLOSE(0)));
	EXPECT("reply -ECONNRESET");
}

/* irdma, if a reset follows the reply at once. It sends no CLOSE after that. */
static void rnic_iw_refusal_after_reply(void)
{
	rnic_raise(EVENTS(REPLY(-ECONNRESET)));
	EXPECT("close -ECONNRESET");
}

/* The slab is poisoned, so an id that was freed early would not survive this. */
static void rnic_iw_events_after_destroy(void)
{
	rnic_iw_destroy(&run.id);
	CHECK_EQ(atomic_read(&rnic->qp_refs), 0);
	EXPECT("QP to ERR");
	EXPECT("");
	CHECK_EQ(rnic->conn->device == &rnic->ibdev, true);
	rnic->conn->add_ref(rnic->conn);
	rnic_raise(EVENTS(REPLY(0), ESTABLISHED(0), DISCONNECT(0), CLOSE(0)));
	rnic->conn->rem_ref(rnic->conn);
}

static void rnic_iw_request_after_destroy(void)
{
	rnic_iw_destroy(&run.listener);
	EXPECT("iw_destroy_listen");
	CHECK_EQ(rnic_raise_request(), -ENOMEM);
}

static void rnic_iw_helper_work(struct work_struct *work)
{
	WRITE_ONCE(run.helper, current);
	run.helper_call();
	rnic_journal_add("returned");
}

static DECLARE_WORK(helper, rnic_iw_helper_work);

/* Make a call in the background, and see that it sleeps with nothing done. */
static void rnic_iw_start_waiting(void (*call)(void))
{
	run.helper_call = call;
	queue_work(system_long_wq, &helper);
	while (!READ_ONCE(run.helper) || task_is_running(run.helper))
		msleep(QUIET_MS);
	EXPECT("");
}

static void rnic_iw_destroy_id(void)
{
	rnic_iw_destroy(&run.id);
}

static void rnic_iw_destroy_awaits_reply(void)
{
	rnic_iw_start_waiting(rnic_iw_destroy_id);
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("QP to ERR, returned");
}

static void rnic_iw_disconnect_id(void)
{
	iw_cm_disconnect(run.id, 0);
}

static void rnic_iw_disconnect_awaits_outcome(void)
{
	rnic_iw_start_waiting(rnic_iw_disconnect_id);
	rnic_raise(EVENTS(DISCONNECT(0)));
	EXPECT("returned");
	rnic_iw_close_alone();
}

static void rnic_iw_second_answers(void)
{
	rnic_script(NULL, -ECONNRESET);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -ECONNRESET);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -EINVAL);
	EXPECT("iw_reject");
}

static void rnic_iw_answers_after_accept(void)
{
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -EINVAL);
	rnic_iw_close_alone();
}

static void rnic_iw_unknown_qp(void)
{
	struct iw_cm_conn_param param = { .qpn = RNIC_QPN + 1 };

	CHECK_EQ(iw_cm_accept(run.id, &param), -EINVAL);
	EXPECT("");
	rnic_iw_destroy(&run.id);
	EXPECT("iw_reject");
}

static int rnic_iw_wait_at_gate(struct iw_cm_id *id)
{
	wait_for_completion(&run.gate);
	return 0;
}

static void rnic_iw_destroy_listener(void)
{
	rnic_iw_destroy(&run.listener);
}

static void rnic_iw_requests_at_destroyed_listener(void)
{
	run.in_handler = rnic_iw_wait_at_gate;
	rnic_raise(EVENTS(REQUEST, REQUEST, REQUEST));
	EXPECT("request");
	rnic_iw_start_waiting(rnic_iw_destroy_listener);
	/* qedr would not clean up after one that is refused. */
	CHECK_EQ(rnic_raise_request(), 0);
	complete(&run.gate);
	EXPECT("iw_destroy_listen, iw_reject, iw_reject, iw_reject, returned");
	rnic_iw_destroy(&run.id);
	EXPECT("iw_reject");
}

static void rnic_iw_close_behind_handler(void)
{
	run.in_handler = rnic_iw_wait_at_gate;
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("reply");
	rnic_raise(EVENTS(CLOSE(0)));
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("");
	complete(&run.gate);
	EXPECT("close");
}

static int rnic_iw_give_up(struct iw_cm_id *id)
{
	run.id = NULL;
	return -EIO;
}

static int rnic_iw_accept_and_give_up(struct iw_cm_id *id)
{
	return iw_cm_accept(id, &iw_param) ?: rnic_iw_give_up(id);
}

static int rnic_iw_reject_and_give_up(struct iw_cm_id *id)
{
	return iw_cm_reject(id, NULL, 0) ?: rnic_iw_give_up(id);
}

static int rnic_iw_disconnect(struct iw_cm_id *id)
{
	return iw_cm_disconnect(id, 0);
}

static void rnic_iw_request_handler_fails(void)
{
	run.in_handler = rnic_iw_give_up;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_reject");
	EXPECT("");

	run.in_handler = rnic_iw_reject_and_give_up;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_reject");
	EXPECT("");

	run.in_handler = rnic_iw_accept_and_give_up;
	rnic_script(EVENTS(ESTABLISHED(0)), 0);
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_accept, QP to ERR");
	rnic_iw_destroy(&run.listener);
	EXPECT("iw_destroy_listen");
}

static void rnic_iw_reply_handler_fails(void)
{
	run.in_handler = rnic_iw_give_up;
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("reply, QP to ERR");
	rnic_raise(EVENTS(CLOSE(0)));
}

static void rnic_iw_handler_fails_with_close_waiting(void)
{
	run.in_handler = rnic_iw_give_up;
	rnic_script(EVENTS(REPLY(0), CLOSE(0)), 0);
	CHECK_EQ(rnic_iw_connect(), 0);
	EXPECT("iw_connect, reply");
}

static void rnic_iw_close_handler_fails(void)
{
	run.in_handler = rnic_iw_give_up;
	rnic_iw_close_alone();
}

static void rnic_iw_disconnect_in_handler(void)
{
	run.in_handler = rnic_iw_disconnect;
	rnic_script(EVENTS(CLOSE(0)), 0);
	rnic_raise(EVENTS(REPLY(0)));
	EXPECT("reply, QP to SQD, close");
}

static const struct rnic_case cases[] = {
	{ "a reply inside iw_connect", rnic_idle, rnic_iw_reply_inside_connect },
	{ "a refusal inside iw_connect", rnic_idle, rnic_iw_refusal_inside_connect },
	{ "reply, DISCONNECT and CLOSE inside iw_connect", rnic_idle,
	  rnic_iw_all_events_inside_connect },
	{ "ESTABLISHED inside iw_accept", rnic_iw_requested, rnic_iw_established_inside_accept },
	{ "requests inside iw_create_listen and iw_destroy_listen", rnic_idle,
	  rnic_iw_request_inside_listen },
	{ "CLOSE inside a disconnect's modify_qp", rnic_iw_connected,
	  rnic_iw_close_inside_disconnect },
	{ "CLOSE inside a modify_qp that fails", rnic_iw_connected,
	  rnic_iw_close_inside_failing_modify },
	{ "CLOSE inside a destroy's modify_qp", rnic_iw_connected, rnic_iw_close_inside_destroy },
	{ "an iw_connect that fails has no events", rnic_idle, rnic_iw_events_then_failed_connect },
	{ "an iw_accept that fails has no events, and is the answer", rnic_idle,
	  rnic_iw_events_then_failed_accept },
	{ "a listen that fails is not undone", rnic_idle, rnic_iw_failed_listen },
	{ "CLOSE alone", rnic_iw_connected, rnic_iw_close_alone },
	{ "CLOSE alone, with -ECONNRESET", rnic_iw_connected, rnic_iw_reset_alone },
	{ "CLOSE before the reply", rnic_iw_connecting, rnic_iw_close_before_outcome },
	{ "CLOSE before ESTABLISHED", rnic_iw_accepting, rnic_iw_close_before_outcome },
	{ "ESTABLISHED with an error, then CLOSE", rnic_iw_accepting,
	  rnic_iw_established_with_error },
	{ "CLOSE frees the QP even while a handler runs", rnic_iw_connecting,
	  rnic_iw_close_behind_handler },
	{ "within one host, ESTABLISHED waits for the reply", rnic_iw_requested,
	  rnic_iw_both_ends_here },
	{ "DISCONNECT twice", rnic_iw_connected, rnic_iw_disconnect_twice },
	{ "DISCONNECT and CLOSE after CLOSE", rnic_iw_connected, rnic_iw_events_after_close },
	{ "CLOSE after a refusal", rnic_iw_connecting, rnic_iw_close_after_refusal },
	{ "a refusal after the reply ends the connection", rnic_iw_connected,
	  rnic_iw_refusal_after_reply },
	{ "the driver's reference and events outlive a destroy", rnic_iw_connected,
	  rnic_iw_events_after_destroy },
	{ "a request after the listener's destroy is refused", rnic_iw_listening,
	  rnic_iw_request_after_destroy },
	{ "a destroy waits for the reply", rnic_iw_connecting, rnic_iw_destroy_awaits_reply },
	{ "a disconnect waits for an accept's outcome", rnic_iw_accepting,
	  rnic_iw_disconnect_awaits_outcome },
	{ "a reject that fails is the only answer", rnic_iw_requested, rnic_iw_second_answers },
	{ "an accept is the only answer", rnic_iw_accepting, rnic_iw_answers_after_accept },
	{ "an accept with an unknown QP is no answer", rnic_iw_requested, rnic_iw_unknown_qp },
	{ "requests that wait at a destroyed listener are rejected", rnic_iw_listening,
	  rnic_iw_requests_at_destroyed_listener },
	{ "a request's handler fails, with and without an answer", rnic_iw_listening,
	  rnic_iw_request_handler_fails },
	{ "a reply's handler fails", rnic_iw_connecting, rnic_iw_reply_handler_fails },
	{ "a handler fails while CLOSE waits", rnic_idle,
	  rnic_iw_handler_fails_with_close_waiting },
	{ "CLOSE's handler fails", rnic_iw_connected, rnic_iw_close_handler_fails },
	{ "a reply's handler disconnects", rnic_iw_connecting, rnic_iw_disconnect_in_handler },
};

static void rnic_iw_begin_case(void)
{
	run = (struct run) {};
	init_completion(&run.gate);
}

static void rnic_iw_end_case(void)
{
	flush_work(&helper);
	rnic_iw_destroy(&run.listener);
	rnic_iw_destroy(&run.id);
}

const struct rnic_suite iw_cm_suite = {
	.cases = cases,
	.count = ARRAY_SIZE(cases),
	.begin = rnic_iw_begin_case,
	.end = rnic_iw_end_case,
};
