// SPDX-License-Identifier: GPL-2.0
/*
 * The consumer's half of scripted_rnic: orders of events that cxgb4, irdma and
 * qedr can produce and siw cannot. Reading /proc/scripted_rnic runs the cases
 * and gives their results as TAP.
 *
 * A case states all that must reach the driver and the consumer. After each
 * one, nothing else may have happened, the QP must be free, and every request
 * must have had exactly one answer.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "rnic.h"

#define REQUEST			{ IW_CM_EVENT_CONNECT_REQUEST }
#define REPLY(status)		{ IW_CM_EVENT_CONNECT_REPLY, status }
#define ESTABLISHED(status)	{ IW_CM_EVENT_ESTABLISHED, status }
#define DISCONNECT(status)	{ IW_CM_EVENT_DISCONNECT, status }
#define CLOSE(status)		{ IW_CM_EVENT_CLOSE, status }
#define CUES(...)		((const struct cue []) { __VA_ARGS__, {} })

#define CHECK_EQ(got, want)	check_eq(__LINE__, #got, got, want)
#define EXPECT(text)		expect(__LINE__, text)

static char *netdev = "";
module_param(netdev, charp, 0444);
MODULE_PARM_DESC(netdev, "The interface of the device");

static char *address = "";
module_param(address, charp, 0444);
MODULE_PARM_DESC(address, "An IPv4 address of that interface");

/**
 * struct run - the case that is running
 * @out: takes its diagnostics
 * @task: runs it
 * @failed: its verdict so far
 * @listener: iw_cm ids that are still the case's to destroy
 * @id: likewise; the active id or the latest child
 * @cm_listener: the same two for rdma_cm
 * @cm_id: see @cm_listener
 * @in_handler: what the iw_cm handler does next, and returns
 * @gate: for a handler to wait at
 * @helper: the task that makes a call in the background
 * @helper_call: that call
 */
static struct run {
	struct seq_file *out;
	struct task_struct *task;
	bool failed;
	struct iw_cm_id *listener;
	struct iw_cm_id *id;
	struct rdma_cm_id *cm_listener;
	struct rdma_cm_id *cm_id;
	int (*in_handler)(struct iw_cm_id *id);
	struct completion gate;
	struct task_struct *helper;
	void (*helper_call)(void);
} run;

static DEFINE_MUTEX(run_lock);

static char journal[256];
static DEFINE_SPINLOCK(journal_lock);
static DECLARE_WAIT_QUEUE_HEAD(journal_waiters);

static struct iw_cm_conn_param iw_param = { .qpn = RNIC_QPN };
static struct rdma_conn_param cm_param = { .qp_num = RNIC_QPN };

void journal_add(const char *fmt, ...)
{
	unsigned long flags;
	va_list args;
	size_t len;

	spin_lock_irqsave(&journal_lock, flags);
	if (journal[0])
		strlcat(journal, ", ", sizeof(journal));
	len = strlen(journal);
	va_start(args, fmt);
	vscnprintf(journal + len, sizeof(journal) - len, fmt, args);
	va_end(args);
	spin_unlock_irqrestore(&journal_lock, flags);
	wake_up(&journal_waiters);
}

static bool journal_has(size_t len)
{
	bool has;

	spin_lock_irq(&journal_lock);
	has = strlen(journal) >= len;
	spin_unlock_irq(&journal_lock);
	return has;
}

/* Empties the journal, into @text unless that is NULL. */
static void journal_take(char *text)
{
	spin_lock_irq(&journal_lock);
	if (text)
		memcpy(text, journal, sizeof(journal));
	journal[0] = 0;
	spin_unlock_irq(&journal_lock);
}

/* Exactly this has happened since the last time, or does soon. */
static void expect(int line, const char *want)
{
	char got[sizeof(journal)];

	if (*want)
		wait_event_timeout(journal_waiters, journal_has(strlen(want)), DUE_JIFFIES);
	else
		msleep(QUIET_MS);
	journal_take(got);
	if (!strcmp(got, want))
		return;
	seq_printf(run.out, "# line %d: \"%s\", not \"%s\"\n", line, got, want);
	run.failed = true;
}

static bool check_eq(int line, const char *what, long got, long want)
{
	if (got == want)
		return true;
	seq_printf(run.out, "# line %d: %s is %ld, not %ld\n", line, what, got, want);
	run.failed = true;
	return false;
}

/* The driver's next call raises @cues, if any, and returns @result. */
static void script(const struct cue *cues, int result)
{
	rnic->cues = cues;
	rnic->result = result;
}

static void add_event(const char *name, int status, const char *fault)
{
	if (status)
		journal_add("%s %pe%s", name, ERR_PTR(status), fault);
	else
		journal_add("%s%s", name, fault);
}

static const char *fault_of(struct iw_cm_event *event)
{
	bool is_request = event->event == IW_CM_EVENT_CONNECT_REQUEST;
	bool is_reply = event->event == IW_CM_EVENT_CONNECT_REPLY;

	if (current == run.task)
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

static int iw_handler(struct iw_cm_id *id, struct iw_cm_event *event)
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
	add_event(names[event->event], event->status, fault_of(event));
	return action ? action(id) : 0;
}

static struct iw_cm_id *new_id(void)
{
	struct iw_cm_id *id = iw_create_cm_id(&rnic->ibdev, iw_handler, NULL);

	if (!CHECK_EQ(PTR_ERR_OR_ZERO(id), 0))
		return NULL;
	memcpy(&id->local_addr, &rnic->address, sizeof(rnic->address));
	memcpy(&id->remote_addr, &rnic->address, sizeof(rnic->address));
	return id;
}

static void destroy(struct iw_cm_id **place)
{
	struct iw_cm_id *id = xchg(place, NULL);

	if (id)
		iw_destroy_cm_id(id);
}

static int connect(void)
{
	run.id = new_id();
	return run.id ? iw_cm_connect(run.id, &iw_param) : -ENOMEM;
}

static int listen(void)
{
	run.listener = new_id();
	return run.listener ? iw_cm_listen(run.listener, 1) : -ENOMEM;
}

/* The states that cases start from. Each is false if it was not reached. */

static bool idle(void)
{
	return true;
}

static bool connecting(void)
{
	CHECK_EQ(connect(), 0);
	EXPECT("iw_connect");
	return !run.failed;
}

static bool connected(void)
{
	if (!connecting())
		return false;
	rnic_raise(CUES(REPLY(0)));
	EXPECT("reply");
	CHECK_EQ(atomic_read(&rnic->qp_refs), 1);
	return !run.failed;
}

static bool listening(void)
{
	CHECK_EQ(listen(), 0);
	EXPECT("iw_create_listen");
	return !run.failed;
}

static bool requested(void)
{
	if (!listening())
		return false;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request");
	destroy(&run.listener);
	EXPECT("iw_destroy_listen");
	return !run.failed;
}

static bool accepting(void)
{
	if (!requested())
		return false;
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_accept");
	return !run.failed;
}

static void reply_inside_connect(void)
{
	script(CUES(REPLY(0)), 0);
	CHECK_EQ(connect(), 0);
	EXPECT("iw_connect, reply");
	destroy(&run.id);
	EXPECT("QP to ERR");
}

static void refusal_inside_connect(void)
{
	script(CUES(REPLY(-ECONNREFUSED)), 0);
	CHECK_EQ(connect(), 0);
	EXPECT("iw_connect, reply -ECONNREFUSED");
}

static void life_inside_connect(void)
{
	script(CUES(REPLY(0), DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(connect(), 0);
	EXPECT("iw_connect, reply, close");
}

static void established_inside_accept(void)
{
	script(CUES(ESTABLISHED(0)), 0);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_accept, established");
	destroy(&run.id);
	EXPECT("QP to ERR");
}

static int silent_handler(struct iw_cm_id *id, struct iw_cm_event *event)
{
	return 0;
}

/* All of the device's requests come from the address that it connects from. */
static void both_ends_here(void)
{
	struct iw_cm_id *active = new_id();

	if (!active)
		return;
	active->cm_handler = silent_handler;
	CHECK_EQ(iw_cm_connect(active, &iw_param), 0);
	script(CUES(ESTABLISHED(0)), 0);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), 0);
	EXPECT("iw_connect, iw_accept");
	EXPECT("");
	rnic_turn_to(active);
	rnic_raise(CUES(REPLY(0)));
	EXPECT("established");
	destroy(&active);
	destroy(&run.id);
	EXPECT("QP to ERR, QP to ERR");
}

static void request_inside_listen(void)
{
	script(CUES(REQUEST), 0);
	CHECK_EQ(listen(), 0);
	EXPECT("iw_create_listen, request");
	destroy(&run.id);
	script(CUES(REQUEST), 0);
	destroy(&run.listener);
	EXPECT("iw_reject, iw_destroy_listen");
}

static void close_inside_disconnect(void)
{
	script(CUES(DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
	EXPECT("QP to SQD, close");
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
}

static void close_inside_failing_modify(void)
{
	script(CUES(CLOSE(-ECONNRESET)), -EINVAL);
	CHECK_EQ(iw_cm_disconnect(run.id, 1), 0);
	EXPECT("QP to ERR, close -ECONNRESET");
}

static void close_inside_destroy(void)
{
	script(CUES(DISCONNECT(0), CLOSE(0)), 0);
	destroy(&run.id);
	EXPECT("QP to ERR");
}

static void connect_fails_after(const struct cue *cues)
{
	script(cues, -EIO);
	CHECK_EQ(connect(), -EIO);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("iw_connect");
	EXPECT("");
	destroy(&run.id);
}

static void events_then_failed_connect(void)
{
	connect_fails_after(NULL);
	connect_fails_after(CUES(REPLY(0)));
	connect_fails_after(CUES(REPLY(-ETIMEDOUT)));
	connect_fails_after(CUES(REPLY(0), DISCONNECT(0), CLOSE(0)));
}

static void accept_fails_after(const struct cue *cues)
{
	if (!requested())
		return;
	script(cues, -ECONNRESET);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -ECONNRESET);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	EXPECT("iw_accept");
	EXPECT("");
	destroy(&run.id);
}

static void events_then_failed_accept(void)
{
	accept_fails_after(NULL);
	accept_fails_after(CUES(ESTABLISHED(0)));
	accept_fails_after(CUES(CLOSE(-ECONNRESET)));
}

static void failed_listen(void)
{
	script(NULL, -EADDRINUSE);
	CHECK_EQ(listen(), -EADDRINUSE);
	EXPECT("iw_create_listen");
}

static void close_alone(void)
{
	rnic_raise(CUES(CLOSE(0)));
	EXPECT("close");
}

static void reset_alone(void)
{
	rnic_raise(CUES(CLOSE(-ECONNRESET)));
	EXPECT("close -ECONNRESET");
}

static void close_before_outcome(void)
{
	rnic_raise(CUES(DISCONNECT(-ECONNRESET), CLOSE(0)));
	EXPECT("close");
	rnic_raise(CUES(REPLY(0), ESTABLISHED(0), REPLY(-ETIMEDOUT)));
}

static void established_with_error(void)
{
	rnic_raise(CUES(ESTABLISHED(-ECONNRESET), CLOSE(-ECONNRESET)));
	EXPECT("established -ECONNRESET, close -ECONNRESET");
}

static void disconnect_twice(void)
{
	rnic_raise(CUES(DISCONNECT(0), DISCONNECT(-ECONNRESET)));
	CHECK_EQ(iw_cm_disconnect(run.id, 0), 0);
	EXPECT("");
	CHECK_EQ(atomic_read(&rnic->qp_refs), 1);
	close_alone();
}

static void events_after_close(void)
{
	rnic_raise(CUES(CLOSE(0), DISCONNECT(0), CLOSE(-ECONNRESET)));
	EXPECT("close");
}

static void close_after_refusal(void)
{
	rnic_raise(CUES(REPLY(-ECONNRESET), DISCONNECT(0), CLOSE(0)));
	EXPECT("reply -ECONNRESET");
}

/* The slab is poisoned, so an id that was freed early would not survive this. */
static void events_after_destroy(void)
{
	destroy(&run.id);
	CHECK_EQ(atomic_read(&rnic->qp_refs), 0);
	EXPECT("QP to ERR");
	EXPECT("");
	CHECK_EQ(rnic->conn->device == &rnic->ibdev, true);
	rnic->conn->add_ref(rnic->conn);
	rnic_raise(CUES(REPLY(0), ESTABLISHED(0), DISCONNECT(0), CLOSE(0)));
	rnic->conn->rem_ref(rnic->conn);
}

static void request_after_destroy(void)
{
	destroy(&run.listener);
	EXPECT("iw_destroy_listen");
	CHECK_EQ(rnic_raise_request(), -ENOMEM);
}

static void helper_work(struct work_struct *work)
{
	WRITE_ONCE(run.helper, current);
	run.helper_call();
	journal_add("returned");
}

static DECLARE_WORK(helper, helper_work);

/* Make a call in the background, and see that it sleeps with nothing done. */
static void start_waiting(void (*call)(void))
{
	run.helper_call = call;
	queue_work(system_long_wq, &helper);
	while (!READ_ONCE(run.helper) || task_is_running(run.helper))
		msleep(QUIET_MS);
	EXPECT("");
}

static void destroy_id(void)
{
	destroy(&run.id);
}

static void destroy_awaits_reply(void)
{
	start_waiting(destroy_id);
	rnic_raise(CUES(REPLY(0)));
	EXPECT("QP to ERR, returned");
}

static void disconnect_id(void)
{
	iw_cm_disconnect(run.id, 0);
}

static void disconnect_awaits_outcome(void)
{
	start_waiting(disconnect_id);
	rnic_raise(CUES(DISCONNECT(0)));
	EXPECT("returned");
	close_alone();
}

static void second_answers(void)
{
	script(NULL, -ECONNRESET);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -ECONNRESET);
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -EINVAL);
	EXPECT("iw_reject");
}

static void answers_after_accept(void)
{
	CHECK_EQ(iw_cm_reject(run.id, NULL, 0), -EINVAL);
	CHECK_EQ(iw_cm_accept(run.id, &iw_param), -EINVAL);
	close_alone();
}

static void unknown_qp(void)
{
	struct iw_cm_conn_param param = { .qpn = RNIC_QPN + 1 };

	CHECK_EQ(iw_cm_accept(run.id, &param), -EINVAL);
	EXPECT("");
	destroy(&run.id);
	EXPECT("iw_reject");
}

static int wait_at_gate(struct iw_cm_id *id)
{
	wait_for_completion(&run.gate);
	return 0;
}

static void destroy_listener(void)
{
	destroy(&run.listener);
}

static void requests_at_destroyed_listener(void)
{
	run.in_handler = wait_at_gate;
	rnic_raise(CUES(REQUEST, REQUEST, REQUEST));
	EXPECT("request");
	start_waiting(destroy_listener);
	/* qedr would not clean up after one that is refused. */
	CHECK_EQ(rnic_raise_request(), 0);
	complete(&run.gate);
	EXPECT("iw_destroy_listen, iw_reject, iw_reject, iw_reject, returned");
	destroy(&run.id);
	EXPECT("iw_reject");
}

static void close_behind_handler(void)
{
	run.in_handler = wait_at_gate;
	rnic_raise(CUES(REPLY(0)));
	EXPECT("reply");
	rnic_raise(CUES(CLOSE(0)));
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("");
	complete(&run.gate);
	EXPECT("close");
}

static int give_up(struct iw_cm_id *id)
{
	run.id = NULL;
	return -EIO;
}

static int accept_and_give_up(struct iw_cm_id *id)
{
	return iw_cm_accept(id, &iw_param) ?: give_up(id);
}

static int reject_and_give_up(struct iw_cm_id *id)
{
	return iw_cm_reject(id, NULL, 0) ?: give_up(id);
}

static int disconnect(struct iw_cm_id *id)
{
	return iw_cm_disconnect(id, 0);
}

static void request_handler_fails(void)
{
	run.in_handler = give_up;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_reject");
	EXPECT("");

	run.in_handler = reject_and_give_up;
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_reject");
	EXPECT("");

	run.in_handler = accept_and_give_up;
	script(CUES(ESTABLISHED(0)), 0);
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("request, iw_accept, QP to ERR");
	destroy(&run.listener);
	EXPECT("iw_destroy_listen");
}

static void reply_handler_fails(void)
{
	run.in_handler = give_up;
	rnic_raise(CUES(REPLY(0)));
	EXPECT("reply, QP to ERR");
	rnic_raise(CUES(CLOSE(0)));
}

static void handler_fails_with_close_waiting(void)
{
	run.in_handler = give_up;
	script(CUES(REPLY(0), CLOSE(0)), 0);
	CHECK_EQ(connect(), 0);
	EXPECT("iw_connect, reply");
}

static void close_handler_fails(void)
{
	run.in_handler = give_up;
	close_alone();
}

static void disconnect_in_handler(void)
{
	run.in_handler = disconnect;
	script(CUES(CLOSE(0)), 0);
	rnic_raise(CUES(REPLY(0)));
	EXPECT("reply, QP to SQD, close");
}

/* The same driver under rdma_cm. */

static int cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	static const char * const names[] = {
		[RDMA_CM_EVENT_ADDR_RESOLVED] = "ADDR_RESOLVED",
		[RDMA_CM_EVENT_ROUTE_RESOLVED] = "ROUTE_RESOLVED",
		[RDMA_CM_EVENT_CONNECT_REQUEST] = "CONNECT_REQUEST",
		[RDMA_CM_EVENT_CONNECT_ERROR] = "CONNECT_ERROR",
		[RDMA_CM_EVENT_UNREACHABLE] = "UNREACHABLE",
		[RDMA_CM_EVENT_REJECTED] = "REJECTED",
		[RDMA_CM_EVENT_ESTABLISHED] = "ESTABLISHED",
		[RDMA_CM_EVENT_DISCONNECTED] = "DISCONNECTED",
	};
	const char *name = event->event < ARRAY_SIZE(names) ? names[event->event] : NULL;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		run.cm_id = id;
	add_event(name ?: rdma_event_msg(event->event), event->status, "");
	return 0;
}

static struct rdma_cm_id *cm_new_id(void)
{
	struct rdma_cm_id *id;

	id = rdma_create_id(&init_net, cm_handler, NULL, RDMA_PS_TCP, IB_QPT_RC);
	return CHECK_EQ(PTR_ERR_OR_ZERO(id), 0) ? id : NULL;
}

static void cm_destroy(struct rdma_cm_id **place)
{
	if (*place)
		rdma_destroy_id(*place);
	*place = NULL;
}

static bool cm_routed(void)
{
	run.cm_id = cm_new_id();
	if (!run.cm_id)
		return false;
	CHECK_EQ(rdma_resolve_addr(run.cm_id, NULL, (struct sockaddr *)&rnic->address, 2000), 0);
	EXPECT("ADDR_RESOLVED");
	CHECK_EQ(rdma_resolve_route(run.cm_id, 2000), 0);
	EXPECT("ROUTE_RESOLVED");
	return !run.failed;
}

static bool cm_requested(void)
{
	run.cm_listener = cm_new_id();
	if (!run.cm_listener)
		return false;
	CHECK_EQ(rdma_bind_addr(run.cm_listener, (struct sockaddr *)&rnic->address), 0);
	CHECK_EQ(rdma_listen(run.cm_listener, 1), 0);
	CHECK_EQ(rnic_raise_request(), 0);
	EXPECT("iw_create_listen, CONNECT_REQUEST");
	cm_destroy(&run.cm_listener);
	EXPECT("iw_destroy_listen");
	return !run.failed;
}

static void cm_connect_gives(const struct cue *cues, const char *events)
{
	if (!cm_routed())
		return;
	script(cues, 0);
	CHECK_EQ(rdma_connect(run.cm_id, &cm_param), 0);
	EXPECT(events);
	EXPECT("");
	cm_destroy(&run.cm_id);
}

static void cm_statuses(void)
{
	cm_connect_gives(CUES(REPLY(-ECONNREFUSED)), "iw_connect, REJECTED -ECONNREFUSED");
	cm_connect_gives(CUES(REPLY(-ECONNRESET), CLOSE(0)), "iw_connect, REJECTED -ECONNRESET");
	cm_connect_gives(CUES(REPLY(-ETIMEDOUT)), "iw_connect, UNREACHABLE -ETIMEDOUT");
	cm_connect_gives(CUES(REPLY(-EPROTO)), "iw_connect, CONNECT_ERROR -EPROTO");
	cm_connect_gives(CUES(DISCONNECT(-ECONNRESET), CLOSE(0)),
			 "iw_connect, CONNECT_ERROR -ECONNRESET");
	cm_connect_gives(CUES(REPLY(0), CLOSE(-ECONNRESET)),
			 "iw_connect, ESTABLISHED, DISCONNECTED -ECONNRESET");
}

static void cm_connect_again(void)
{
	script(CUES(REPLY(-ECONNRESET)), -EIO);
	CHECK_EQ(rdma_connect(run.cm_id, &cm_param), -EIO);
	script(CUES(REPLY(0)), 0);
	CHECK_EQ(rdma_connect(run.cm_id, &cm_param), 0);
	EXPECT("iw_connect, iw_connect, ESTABLISHED");
	script(CUES(CLOSE(0)), 0);
	CHECK_EQ(rdma_disconnect(run.cm_id), 0);
	EXPECT("QP to SQD, DISCONNECTED");
}

static int cm_accept(void)
{
	int ret;

	rdma_lock_handler(run.cm_id);
	ret = rdma_accept(run.cm_id, &cm_param);
	rdma_unlock_handler(run.cm_id);
	return ret;
}

static void cm_life_inside_accept(void)
{
	script(CUES(ESTABLISHED(0), DISCONNECT(0), CLOSE(0)), 0);
	CHECK_EQ(cm_accept(), 0);
	EXPECT("iw_accept, ESTABLISHED, DISCONNECTED");
}

static void cm_failed_accept(void)
{
	script(CUES(CLOSE(-ECONNRESET)), -ENOMEM);
	CHECK_EQ(cm_accept(), -ENOMEM);
	CHECK_EQ(rdma_reject(run.cm_id, NULL, 0, IB_CM_REJ_CONSUMER_DEFINED), -EINVAL);
	EXPECT("iw_accept");
}

static const struct rnic_case {
	const char *name;
	bool (*prepare)(void);
	void (*body)(void);
} cases[] = {
	{ "a reply inside iw_connect", idle, reply_inside_connect },
	{ "a refusal inside iw_connect", idle, refusal_inside_connect },
	{ "reply, DISCONNECT and CLOSE inside iw_connect", idle, life_inside_connect },
	{ "ESTABLISHED inside iw_accept", requested, established_inside_accept },
	{ "requests inside iw_create_listen and iw_destroy_listen", idle, request_inside_listen },
	{ "CLOSE inside a disconnect's modify_qp", connected, close_inside_disconnect },
	{ "CLOSE inside a modify_qp that fails", connected, close_inside_failing_modify },
	{ "CLOSE inside a destroy's modify_qp", connected, close_inside_destroy },
	{ "an iw_connect that fails has no events", idle, events_then_failed_connect },
	{ "an iw_accept that fails has no events, and is the answer", idle,
	  events_then_failed_accept },
	{ "a listen that fails is not undone", idle, failed_listen },
	{ "CLOSE alone", connected, close_alone },
	{ "CLOSE alone, with -ECONNRESET", connected, reset_alone },
	{ "CLOSE before the reply", connecting, close_before_outcome },
	{ "CLOSE before ESTABLISHED", accepting, close_before_outcome },
	{ "ESTABLISHED with an error, then CLOSE", accepting, established_with_error },
	{ "CLOSE frees the QP even while a handler runs", connecting, close_behind_handler },
	{ "within one host, ESTABLISHED waits for the reply", requested, both_ends_here },
	{ "DISCONNECT twice", connected, disconnect_twice },
	{ "DISCONNECT and CLOSE after CLOSE", connected, events_after_close },
	{ "CLOSE after a refusal", connecting, close_after_refusal },
	{ "the driver's reference and events outlive a destroy", connected, events_after_destroy },
	{ "a request after the listener's destroy is refused", listening, request_after_destroy },
	{ "a destroy waits for the reply", connecting, destroy_awaits_reply },
	{ "a disconnect waits for an accept's outcome", accepting, disconnect_awaits_outcome },
	{ "a reject that fails is the only answer", requested, second_answers },
	{ "an accept is the only answer", accepting, answers_after_accept },
	{ "an accept with an unknown QP is no answer", requested, unknown_qp },
	{ "requests that wait at a destroyed listener are rejected", listening,
	  requests_at_destroyed_listener },
	{ "a request's handler fails, with and without an answer", listening,
	  request_handler_fails },
	{ "a reply's handler fails", connecting, reply_handler_fails },
	{ "a handler fails while CLOSE waits", idle, handler_fails_with_close_waiting },
	{ "CLOSE's handler fails", connected, close_handler_fails },
	{ "a reply's handler disconnects", connecting, disconnect_in_handler },
	{ "rdma_cm: the event for each outcome of a connect", idle, cm_statuses },
	{ "rdma_cm: a connect that failed after a reply is tried again", cm_routed,
	  cm_connect_again },
	{ "rdma_cm: a whole connection inside iw_accept", cm_requested, cm_life_inside_accept },
	{ "rdma_cm: an accept that fails is the only answer", cm_requested, cm_failed_accept },
};

static void finish_case(void)
{
	unsigned int i;

	EXPECT("");
	/* Or a destroy might wait for ever. */
	if (run.failed)
		rnic_raise(CUES(CLOSE(0)));
	flush_work(&helper);
	destroy(&run.listener);
	destroy(&run.id);
	cm_destroy(&run.cm_listener);
	cm_destroy(&run.cm_id);
	CHECK_EQ(rnic_wait_qp_unused(), true);
	EXPECT("");
	for (i = 0; i < rnic->requests; i++)
		CHECK_EQ(atomic_read(&rnic->answers[i]), 1);
	rnic_reset();
}

static int show_case(struct seq_file *out, void *item)
{
	const struct rnic_case *c = item;

	if (c == cases)
		seq_printf(out, "1..%zu\n", ARRAY_SIZE(cases));
	mutex_lock(&run_lock);
	run = (struct run) { .out = out, .task = current };
	init_completion(&run.gate);
	if (c->prepare())
		c->body();
	finish_case();
	if (run.failed)
		seq_puts(out, "not ");
	seq_printf(out, "ok %td %s\n", c - cases + 1, c->name);
	mutex_unlock(&run_lock);
	return 0;
}

static void *first_case(struct seq_file *out, loff_t *pos)
{
	if (*pos >= ARRAY_SIZE(cases))
		return NULL;
	return (void *)(cases + *pos);
}

/* One case for each read: seq_file would run one again whose text did not fit. */
static void *next_case(struct seq_file *out, void *item, loff_t *pos)
{
	++*pos;
	return NULL;
}

static void stop_cases(struct seq_file *out, void *item)
{
}

static const struct seq_operations case_ops = {
	.start = first_case,
	.next = next_case,
	.stop = stop_cases,
	.show = show_case,
};

static int __init scripted_rnic_init(void)
{
	int ret = rnic_register(netdev, address);

	if (ret)
		return ret;
	if (proc_create_seq(KBUILD_MODNAME, 0400, NULL, &case_ops))
		return 0;
	rnic_unregister();
	return -ENOMEM;
}

static void __exit scripted_rnic_exit(void)
{
	remove_proc_entry(KBUILD_MODNAME, NULL);
	rnic_unregister();
}

module_init(scripted_rnic_init);
module_exit(scripted_rnic_exit);
MODULE_DESCRIPTION("A scripted iWARP device, and tests of iw_cm on it");
MODULE_LICENSE("GPL");
