// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: scenario_endpoints plans|servers|clients SEED COUNT HOST
 *
 * This host's ends of the scenarios of compare/scenario.h, each in a process of
 * its own. Clients record how each attempt ended, and servers each request, in
 * a file for each end in the working folder. Servers run until they are killed.
 *
 * Link 0 is the netdev link0 with the device rxe_link0, and has the address
 * 198.18.0.(HOST + 1). Each scenario with crashes has a further link like it.
 * Link 0 also has a /30 for each scenario and direction, in 198.19.NUMBER.0/29.
 *
 * The ends write raw commands themselves: to start librdmacm a hundred times
 * takes an emulator too long. To die, an end closes its file with its ids still
 * on it, which is all that the kernel sees of a program that is killed.
 */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>

#include "scenario.h"
#include "suite.h"
#include "ucm.h"

/*
 * This is far more than any plan needs, and less than the time by which an MRA defers a
 * retransmission.
 */
#define WAIT_LIMIT_MS	50000
/* A scenario is idle after so many control messages in a row without a CM message. */
#define IDLE_POLLS	3
#define POLL_GAP_MS	50
/* An end that waits this long for the CPU a few times may miss a retransmission. */
#define STALL_MS	1500
/* If all scenarios began at once, half of them would stall on a slow host. */
#define START_GAP_MS	200
#define MAX_IDS		64
#define FIRST_QPN	0x100000

/* An id other than the listener. Its uid is its index plus one. */
struct conn {
	struct handle handle;
	const struct attempt *plan;
	uint32_t qpn;
	bool open;		/* has not had its last event */
	bool disconnecting;
	/* For a server's id: when to answer its request, or 0. */
	long long answer_at;
	bool first;		/* the first request of its attempt */
	/* The next two are for a client's id. */
	bool connected;
	struct ucma_abi_event_resp last_event;
};

static struct scenario plan;
static int seed, host, number, server_host;
static int ucma_fd, control_fd, schedstat_fd;
static struct conn conns[MAX_IDS];
static int conn_count;
/* The attempt that is under way. */
static int current;

static int link_number(void)
{
	return plan.crashes ? 1 + number * HOSTS + server_host : 0;
}

static union addr address_of(int of_host)
{
	char text[INET_ADDRSTRLEN];

	if (plan.own_addresses && !plan.crashes)
		snprintf(text, sizeof(text), "198.19.%hhu.%hhu", number,
			 4 * server_host + of_host + 1);
	else
		snprintf(text, sizeof(text), "198.18.%hhu.%hhu", link_number(), of_host + 1);
	return addr_parse(text, SCENARIO_PORT(number, server_host));
}

static uint32_t qpn_at(int index)
{
	return FIRST_QPN + ((number * HOSTS + server_host) * HOSTS + host) * MAX_IDS + index;
}

static void send_control(struct control control)
{
	CHECK_OK(send(control_fd, &control, sizeof(control), 0));
}

/* A late answer draws a retransmission or an MRA that the plan does not have, on any stack. */
static void report_stall(void)
{
	static long long waited_before_ns;
	long long waited_ns;
	char text[64] = {};

	CHECK_OK(pread(schedstat_fd, text, sizeof(text) - 1, 0));
	CHECK(strchr(text, ' '));
	waited_ns = atoll(strchr(text, ' '));
	if (waited_ns - waited_before_ns > STALL_MS * 1000000LL)
		printf("stall %d %d %d\n", number, server_host, current);
	waited_before_ns = waited_ns;
}

static void open_end(int scenario_number, int serving_host)
{
	union addr local, remote;
	char records[32];
	int on = 1;

	/*
	 * With one file, the ends would queue for its lock, and each holder would wait for the
	 * CPU. That delays answers by seconds, and report_stall() does not see it.
	 */
	snprintf(records, sizeof(records), "end.%d.%d", serving_host, scenario_number);
	CHECK(freopen(records, "w", stdout));
	setlinebuf(stdout);

	number = scenario_number;
	server_host = serving_host;
	plan = scenario_new(seed, number);
	local = address_of(host);
	remote = address_of(!host);

	/* With one CPU, the kernel has then dealt with a message before we look. */
	CHECK_OK(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	schedstat_fd = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	ucma_fd = ucm_open();
	control_fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	/* The relay writes into these datagrams. */
	CHECK_OK(setsockopt(control_fd, SOL_SOCKET, SO_NO_CHECK, &on, sizeof(on)));
	CHECK_OK(bind(control_fd, &local.sa, addr_len(local)));
	CHECK_OK(connect(control_fd, &remote.sa, addr_len(remote)));
}

static struct conn *conn_new(int attempt)
{
	CHECK(conn_count < MAX_IDS);
	conns[conn_count] = (struct conn){ .plan = &plan.attempts[attempt], .open = true };
	return &conns[conn_count++];
}

static void conn_end(struct conn *conn, bool keep_id)
{
	conn->open = false;
	conn->disconnecting = false;
	conn->answer_at = 0;
	if (!keep_id)
		ucm_destroy(conn->handle);
}

/* The call fails if the peer has ended the connection first; an event then reports that. */
static void disconnect(struct conn *conn)
{
	conn->disconnecting = true;
	submit(COMMAND(DISCONNECT, conn->handle));
}

static bool get_event(struct ucma_abi_event_resp *ev)
{
	struct command *cmd = COMMAND(GET_EVENT, (struct handle){ .fd = ucma_fd });
	int ret = submit(cmd);

	if (ret)
		CHECK_ERRNO(ret, EAGAIN);
	*ev = cmd->reply.event;
	free(cmd);
	return !ret;
}

/* NULL for a request that has not been accepted, whose events have the listener's uid. */
static struct conn *conn_of(const struct ucma_abi_event_resp *ev)
{
	return ev->uid && conns[ev->uid - 1].open ? &conns[ev->uid - 1] : NULL;
}

static void take_last_event(struct conn *conn, const struct ucma_abi_event_resp *ev)
{
	if (ev->event == RDMA_CM_EVENT_DISCONNECTED && !conn->disconnecting)
		disconnect(conn);
	conn->last_event = *ev;
	conn_end(conn, conn->plan->keep_ids);
}

/* One at a time: the tool's listing can miss a device while another is deleted. */
static void replace_device(void)
{
	int lock = open("/sys/class/infiniband", O_RDONLY | O_CLOEXEC);

	CHECK_OK(flock(lock, LOCK_EX));
	shell("l=link%d; rdma link delete rxe_$l && rdma link add rxe_$l type rxe netdev $l",
	      link_number());
	close(lock);
}

/* After a crash the end is mute until it calls come_back(). */
static void die(void)
{
	if (plan.crashes)
		send_control((struct control){ CONTROL_MUTE });
	close(ucma_fd);
	for (int i = 0; i < conn_count; i++)
		conn_end(&conns[i], true);
	if (plan.crashes)
		replace_device();
	ucma_fd = ucm_open();
}

static void come_back(void)
{
	if (!plan.crashes)
		return;
	sleep_ms(POLL_GAP_MS);
	send_control((struct control){ CONTROL_UNMUTE });
}

/* The server */

static struct handle listener;
static bool listening;
static int requests[ATTEMPTS];

static void set_listening(bool wanted)
{
	if (wanted && !listening) {
		listener = ucm_create(ucma_fd, RDMA_PS_TCP, 0);
		ucm_listen(listener, address_of(host), MAX_IDS);
	} else if (listening && !wanted) {
		ucm_destroy(listener);
	}
	listening = wanted;
}

/* A killed program is back for the next attempt, and a crashed host for a retransmission. */
static void restart_server(void)
{
	die();
	listening = false;
	set_listening(plan.crashes);
	come_back();
}

static bool qpn_is_taken(uint32_t qpn)
{
	for (int i = 0; i < conn_count; i++)
		if (conns[i].open && conns[i].qpn == qpn)
			return true;
	return false;
}

static void accept_request(struct conn *conn)
{
	struct command *cmd = COMMAND(ACCEPT, conn->handle);
	int index = plan.server_reuses_qpn ? 0 : conn - conns;

	while (qpn_is_taken(qpn_at(index)))
		index++;
	conn->qpn = qpn_at(index);
	cmd->accept.uid = conn - conns + 1;
	cmd->accept.conn_param.qp_num = conn->qpn;
	/* The client may have given up. */
	if (submit(cmd))
		conn_end(conn, false);
}

static void answer_request(struct conn *conn)
{
	enum answer answer = conn->plan->answer;

	conn->answer_at = 0;
	if (answer == REJECT_ALL || (answer == REJECT_FIRST && conn->first)) {
		submit(COMMAND(REJECT, conn->handle));
		conn_end(conn, conn->plan->keep_ids);
	} else if (answer == DIE_AT_REQUEST && conn->first) {
		restart_server();
	} else {
		accept_request(conn);
	}
}

static void take_request(const struct ucma_abi_event_resp *ev)
{
	int attempt = ev->param.conn.private_data[0];
	struct conn *conn;

	CHECK(attempt < ATTEMPTS);
	printf("request %d %d %d %d\n", number, server_host, attempt, current);
	conn = conn_new(attempt);
	conn->handle = (struct handle){ ucma_fd, ev->id };
	conn->first = !requests[attempt]++;
	if (conn->first && conn->plan->answer == OUTWAIT_CLIENT)
		conn->answer_at = INT64_MAX;
	else
		conn->answer_at = now_ms() + (conn->first ? conn->plan->answer_ms : 0);
}

static void take_server_event(const struct ucma_abi_event_resp *ev)
{
	struct conn *conn = conn_of(ev);

	if (ev->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		take_request(ev);
	else if (conn && ev->event != RDMA_CM_EVENT_ESTABLISHED)
		take_last_event(conn, ev);
	else if (conn && conn->plan->ending == SERVER_DISCONNECTS)
		disconnect(conn);
}

/* Returns the time until the next answer is due. */
static int answer_due_requests(void)
{
	long long wait_ms = WAIT_LIMIT_MS;

	for (struct conn *conn = conns; conn < conns + conn_count; conn++) {
		long long left_ms = conn->answer_at - now_ms();

		if (conn->answer_at && left_ms <= 0)
			answer_request(conn);
		else if (conn->answer_at && left_ms < wait_ms)
			wait_ms = left_ms;
	}
	return wait_ms;
}

static void handle_control(struct control *control)
{
	current = control->attempt;
	if (control->command == CONTROL_BEGIN)
		set_listening(plan.attempts[current].answer != NO_LISTENER);
	if (control->command == CONTROL_DIE)
		restart_server();
	for (struct conn *conn = conns; conn < conns + conn_count; conn++) {
		if (control->command == CONTROL_END && conn->answer_at)
			answer_request(conn);
		control->disconnecting += conn->disconnecting;
	}
	control->requests = requests[current];
}

static void run_server(int fd, int scenario_number)
{
	int wait_ms = WAIT_LIMIT_MS;

	open_end(scenario_number, host);
	ipc_send(fd, 0);
	for (;;) {
		struct pollfd fds[] = { { ucma_fd, POLLIN }, { control_fd, POLLIN } };
		struct ucma_abi_event_resp ev;
		struct control control;

		CHECK_OK(poll(fds, ARRAY_SIZE(fds), wait_ms));
		while (get_event(&ev))
			take_server_event(&ev);
		wait_ms = answer_due_requests();
		report_stall();
		if (!fds[1].revents)
			continue;
		CHECK_EQ(recv(control_fd, &control, sizeof(control), 0), sizeof(control));
		handle_control(&control);
		send_control(control);
	}
}

/* The client */

static void take_client_events(void)
{
	struct ucma_abi_event_resp ev;

	while (get_event(&ev)) {
		struct conn *conn = conn_of(&ev);
		struct command *cmd;

		if (!conn)
			continue;
		if (ev.event != RDMA_CM_EVENT_CONNECT_RESPONSE) {
			take_last_event(conn, &ev);
			continue;
		}
		cmd = COMMAND(ACCEPT, conn->handle);
		cmd->accept.conn_param.valid = 0;
		conn->connected = !submit(cmd);
	}
	report_stall();
}

static struct control ask_server(enum control_command command)
{
	struct control control = { command, current };

	send_control(control);
	if (!readable(control_fd, WAIT_LIMIT_MS))
		fail(HERE, "scenario %d: the server does not answer", number);
	CHECK_EQ(recv(control_fd, &control, sizeof(control), 0), sizeof(control));
	return control;
}

/* Waits until no standard message is in flight, so that the next step races with none. */
static void settle(void)
{
	long long deadline = now_ms() + WAIT_LIMIT_MS;
	uint32_t messages = 0;

	for (int idle = 0; idle < IDLE_POLLS && now_ms() < deadline;) {
		struct control control;

		sleep_ms(POLL_GAP_MS);
		control = ask_server(CONTROL_POLL);
		take_client_events();
		idle = control.messages == messages && !control.disconnecting ? idle + 1 : 0;
		messages = control.messages;
	}
}

static struct conn *start_connect(void)
{
	struct conn *conn = conn_new(current);
	struct command *cmd;

	/* The events of earlier ids are on the other file. */
	conn->handle = ucm_create(ucm_open(), RDMA_PS_TCP, conn - conns + 1);
	ucm_resolve(conn->handle, address_of(server_host));
	cmd = COMMAND(MIGRATE_ID, ((struct handle){ ucma_fd, conn->handle.id }));
	cmd->migrate.fd = conn->handle.fd;
	CHECK_OK(submit(cmd));
	close(conn->handle.fd);
	conn->handle.fd = ucma_fd;

	cmd = COMMAND(CONNECT, conn->handle);
	cmd->connect.conn_param.qp_num = qpn_at(plan.client_reuses_qpn ? 0 : current);
	cmd->connect.conn_param.private_data[0] = current;
	cmd->connect.conn_param.private_data_len = 1;
	CHECK_OK(submit(cmd));
	return conn;
}

static void await_answer(struct conn *conn)
{
	bool gives_up = conn->plan->answer == OUTWAIT_CLIENT;
	long long deadline = now_ms() + WAIT_LIMIT_MS;

	while (conn->open && !conn->connected && now_ms() < deadline) {
		if (readable(ucma_fd, gives_up ? 3 * POLL_GAP_MS : deadline - now_ms()))
			take_client_events();
		else if (gives_up && ask_server(CONTROL_POLL).requests)
			return;
	}
}

static bool await_disconnected(struct conn *conn)
{
	long long deadline = now_ms() + WAIT_LIMIT_MS;

	while (conn->open && readable(ucma_fd, deadline - now_ms()))
		take_client_events();
	return !conn->open && conn->last_event.event == RDMA_CM_EVENT_DISCONNECTED;
}

/* False if the connection ends in another way than planned. */
static bool end_connection(struct conn *conn)
{
	enum ending ending = conn->plan->ending;

	if (ending == CLIENT_DISCONNECTS && conn->open)
		disconnect(conn);
	if (ending == CLIENT_DISCONNECTS || ending == SERVER_DISCONNECTS)
		return await_disconnected(conn);

	settle();
	if (!conn->open)
		return false;
	if (ending == CLIENT_DESTROYS) {
		conn_end(conn, false);
	} else if (ending == SERVER_DIES) {
		ask_server(CONTROL_DIE);
	} else {
		die();
		come_back();
	}
	return true;
}

/* A client that knows the server to be done with an attempt begins the next at once. */
static bool is_over(const struct conn *conn)
{
	const struct attempt *attempt = conn->plan;

	if (attempt->lose.attr || attempt->duplicate.attr || current == ATTEMPTS - 1 ||
	    (current && attempt[-1].duplicate.attr))
		return false;
	if (conn->connected)
		return attempt->ending == CLIENT_DISCONNECTS ||
		       attempt->ending == SERVER_DISCONNECTS;
	return conn->last_event.status == REJ_CONSUMER || conn->last_event.status == REJ_NO_SERVICE;
}

static void run_attempt(void)
{
	long long start;
	struct conn *conn;
	const char *outcome;
	int ms, status = 0;

	ask_server(CONTROL_BEGIN);
	start = now_ms();
	conn = start_connect();
	await_answer(conn);
	ms = now_ms() - start;
	if (conn->connected) {
		outcome = end_connection(conn) ? "connected" : "broken";
	} else if (conn->open) {
		outcome = ms < WAIT_LIMIT_MS ? "abandoned" : "unanswered";
	} else {
		outcome = conn->last_event.event == RDMA_CM_EVENT_REJECTED ? "rejected" : "failed";
		status = conn->last_event.status;
	}
	printf(status ? "outcome %d %d %d %d ms %s:%d\n" : "outcome %d %d %d %d ms %s\n", number,
	       server_host, current, ms, outcome, status);

	/*
	 * The client of a dead server may have had no event. It must close only to reuse its QP
	 * number.
	 */
	if (conn->open && !(conn->connected && conn->plan->ending == SERVER_DIES))
		conn_end(conn, false);
	if (is_over(conn))
		return;
	settle();
	if (conn->open && plan.client_reuses_qpn) {
		conn_end(conn, false);
		settle();
	}
	ask_server(CONTROL_END);
	settle();
}

static void run_client(int fd, int scenario_number)
{
	open_end(scenario_number, !host);
	for (current = 0; current < ATTEMPTS; current++)
		run_attempt();
}

int main(int argc, char **argv)
{
	struct child children[MAX_SCENARIOS];
	int count;

	if (argc != 5)
		fail(argv[0], "needs plans, servers or clients, and SEED COUNT HOST");
	seed = atoi(argv[2]);
	count = atoi(argv[3]);
	host = atoi(argv[4]);
	CHECK_RANGE(count, CRASH_SCENARIOS, MAX_SCENARIOS);
	env.transport = ROCE;
	setlinebuf(stdout);

	if (!strcmp(argv[1], "plans")) {
		for (int i = 0; i < count; i++) {
			plan = scenario_new(seed, i);
			scenario_print(&plan, i);
		}
	} else if (!strcmp(argv[1], "servers")) {
		for (int i = 0; i < count; i++)
			ipc_recv(child_start(run_server, i).fd);
		printf("ready\n");
		pause();
	} else {
		for (int i = 0; i < count; i++) {
			children[i] = child_start(run_client, i);
			sleep_ms(START_GAP_MS);
		}
		for (int i = 0; i < count; i++)
			child_finish(children[i]);
	}
	return EXIT_SUCCESS;
}
