// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: random_calls FIRST_SEED COUNT [wildcard]
 *
 * Make seeded random librdmacm calls, valid and not, and print all that each one
 * causes. Two stacks that behave alike print the same; compare_traces.py judges
 * the rest. calls.sh sets up the addresses below, on one device.
 *
 * A step is one line: the call, then after each " | " its result, the id as it
 * now is, or an event. Only what has been printed steers later calls.
 *
 * With "wildcard", every destination is a wildcard or loopback address, and otherwise
 * none is: the stacks differ there, which ends the comparison of a sequence. On rxe no
 * other sequences can follow those: the distribution's modules post a REQ that rxe
 * cannot send, which stops its QP 1 for good.
 */
#include <fcntl.h>
#include <sched.h>

#include "print_ids.h"

#define STEPS		48
#define SLOTS		8
/* Each sequence has ports of its own, since TCP remembers the last one's. */
#define FIRST_PORT	10000
#define PORTS		3
#define FIRST_FAKE_QPN	0x100000
#define RESOLVE_MS	2000
#define SIW_DATA	251

enum place {
	OWN, SECOND, WILDCARD, LOOPBACK, NO_RDMA, NO_ROUTE, SILENT, GROUP, PLACES
};

static const char * const places[PLACES][2] = {
	[OWN] = { "192.0.2.1", "2001:db8::1" },
	[SECOND] = { "192.0.2.3", "2001:db8::3" },
	[WILDCARD] = { "0.0.0.0", "::" },
	[LOOPBACK] = { "127.0.0.1", "::1" },
	[NO_RDMA] = { "198.51.100.1", "2001:db8:1::1" },
	[NO_ROUTE] = { "203.0.113.1", "2001:db8:2::1" },
	[SILENT] = { "192.0.2.9", "2001:db8::9" },
	[GROUP] = { "233.252.0.1", "ff0e::db8:0:1" },
};

enum state {
	IDLE, BOUND, LISTENING, ADDRESSED, ROUTED, CONNECTING, RESPONDED, REQUESTED, ACCEPTED,
	CONNECTED, DISCONNECTED, FAILED
};

static const char * const state_names[] = {
	"idle", "bound", "listening", "addressed", "routed", "connecting", "responded",
	"requested", "accepted", "established", "disconnected", "failed",
};

struct slot {
	struct rdma_cm_id *id;
	enum state state;
	enum place peer;
	bool refused;
	bool joined;
	union addr group;
};

static struct sequence {
	unsigned int seed, step;
	unsigned short random_state[3];
	enum rdma_port_space ps;
	bool ipv6;
	struct slot slots[SLOTS], *current;
} seq;

static struct rdma_event_channel *channels[2];
static struct ibv_cq *cq;
static bool iwarp, to_wildcards;
static int loadavg;

static unsigned int roll(unsigned int sides)
{
	return nrand48(seq.random_state) % sides;
}

static bool chance(unsigned int percent)
{
	return roll(100) < percent;
}

static int number(const struct slot *s)
{
	return s - seq.slots;
}

static bool is_ud(const struct slot *s)
{
	return s->id->qp_type == IBV_QPT_UD;
}

static struct slot *find_slot(struct rdma_cm_id *id)
{
	for (struct slot *s = seq.slots; s < seq.slots + SLOTS; s++)
		if (s->id == id)
			return s;
	return NULL;
}

static struct slot *find_listener(enum rdma_port_space ps)
{
	unsigned int start = roll(SLOTS);

	for (int i = 0; i < SLOTS; i++) {
		struct slot *s = &seq.slots[(start + i) % SLOTS];

		if (s->id && s->state == LISTENING && s->id->ps == ps)
			return s;
	}
	return NULL;
}

/*
 * Waits until the kernel has finished with a call. On one CPU, all the work that a call starts
 * is done by tasks that are runnable when it returns, or that those wake. So it is over once
 * this process is the only runnable task.
 */
static void settle(void)
{
	char text[64], *slash;
	int us = 100;

	do {
		/* A short sleep can be over before a slow machine has switched tasks. */
		usleep(us);
		us += us < 5000 ? us : 0;
		memset(text, 0, sizeof(text));
		CHECK_OK(pread(loadavg, text, sizeof(text) - 1, 0));
		/* The fourth field is RUNNABLE/ALL. */
		slash = strchr(text, '/');
		CHECK(slash);
	} while (strncmp(slash - 2, " 1", 2));
}

static void show_id(struct slot *s)
{
	printf(" | id%d", number(s));
	show_route(s->id);
	if (s->id->qp) {
		printf(" | qp%d", number(s));
		show_qp(s->id);
	}
}

static void show_event(struct slot *s, const struct rdma_cm_event *event)
{
	printf(" | event%d type=%s status=%d channel=%d", number(s),
	       rdma_event_str(event->event) + strlen("RDMA_CM_EVENT_"), event->status,
	       s->id->channel == channels[1]);
	if (event->listen_id)
		printf(" listener=%d", number(find_slot(event->listen_id)));
	show_param(event);
}

static enum state state_after(const struct slot *s, enum rdma_cm_event_type type)
{
	switch (type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return ADDRESSED;
	case RDMA_CM_EVENT_ADDR_ERROR:
		return s->state == CONNECTING ? FAILED : BOUND;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return ROUTED;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return REQUESTED;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		return RESPONDED;
	case RDMA_CM_EVENT_ESTABLISHED:
		return CONNECTED;
	case RDMA_CM_EVENT_DISCONNECTED:
		return DISCONNECTED;
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_REJECTED:
		return FAILED;
	default:
		return s->state;
	}
}

/* Reading an event can itself send a message. */
static size_t read_events(struct rdma_cm_event **events, size_t room)
{
	size_t count = 0, before;

	do {
		before = count;
		settle();
		for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
			while (!rdma_get_cm_event(channels[i], &events[count]))
				CHECK(++count < room);
			CHECK_EQ(errno, EAGAIN);
		}
	} while (count > before);
	return count;
}

/* Prints the events id by id, since the order between two ids is not defined. */
static void show_outcome(struct slot *called)
{
	struct rdma_cm_event *events[4 * SLOTS];
	size_t count = read_events(events, ARRAY_SIZE(events));

	for (size_t i = 0; i < count; i++) {
		if (!find_slot(events[i]->id)) {
			CHECK(events[i]->event == RDMA_CM_EVENT_CONNECT_REQUEST && find_slot(NULL));
			*find_slot(NULL) = (struct slot) { .id = events[i]->id };
		}
	}
	for (struct slot *s = seq.slots; s < seq.slots + SLOTS; s++) {
		bool changed = s == called;

		for (size_t i = 0; i < count; i++) {
			/*
			 * TIMEWAIT_EXIT comes from a timer, and so belongs to no particular step.
			 */
			bool timed = events[i]->event == RDMA_CM_EVENT_TIMEWAIT_EXIT &&
				     s->state == DISCONNECTED;

			if (events[i]->id != s->id || timed)
				continue;
			show_event(s, events[i]);
			s->state = state_after(s, events[i]->event);
			s->refused = events[i]->event == RDMA_CM_EVENT_ADDR_ERROR;
			seq.current = s;
			changed = true;
		}
		if (changed && s->id)
			show_id(s);
	}
	while (count)
		CHECK_OK(rdma_ack_cm_event(events[--count]));
	putchar('\n');
}

/* Ends the call's part of the line. True if the call succeeded. */
static bool show_result(int ret)
{
	printf(" | result errno=%s", ret ? strerrorname_np(errno) ?: "other" : "0");
	return !ret;
}

static union addr address(enum place place, bool ipv6, int port)
{
	return addr_parse(places[place][ipv6], port);
}

static int some_port(void)
{
	return FIRST_PORT + seq.seed % 7000 * PORTS + roll(PORTS);
}

static bool some_family(void)
{
	return seq.ipv6 ^ chance(8);
}

static union addr some_source(bool ipv6)
{
	enum place place = chance(55) ? OWN : roll(chance(65) ? LOOPBACK : GROUP);

	return address(place, ipv6, chance(75) ? some_port() : 0);
}

static void call_create(struct slot *s)
{
	static const enum rdma_port_space spaces[] = {
		RDMA_PS_TCP, RDMA_PS_UDP, RDMA_PS_IB, RDMA_PS_IPOIB,
	};
	enum rdma_port_space ps = chance(90) ? seq.ps : spaces[roll(ARRAY_SIZE(spaces))];

	printf(" space=%#x", ps);
	*s = (struct slot) {};
	show_result(rdma_create_id(channels[0], &s->id, NULL, ps));
}

static void call_bind(struct slot *s)
{
	union addr src = some_source(some_family());

	if (to_wildcards && chance(35))
		src = address(LOOPBACK, seq.ipv6, some_port());
	show_addr("src", src);
	if (show_result(rdma_bind_addr(s->id, &src.sa)))
		s->state = BOUND;
	else
		s->refused = true;
}

static void call_listen(struct slot *s)
{
	int backlog = (int)roll(5) * 4 - 4;

	printf(" backlog=%d", backlog);
	if (show_result(rdma_listen(s->id, backlog)))
		s->state = LISTENING;
}

static void call_resolve_addr(struct slot *s)
{
	struct slot *listener = find_listener(s->id->ps);
	enum place place = chance(80) ? OWN : roll(GROUP);
	union addr src = { .storage = {} }, dst;
	bool ipv6 = some_family();

	if (to_wildcards)
		place = chance(50) ? WILDCARD : LOOPBACK;
	else if (place == WILDCARD || place == LOOPBACK)
		place = SECOND;
	dst = address(place, ipv6, some_port());
	if (listener && chance(90)) {
		union addr target = id_local(listener->id);

		if (place == OWN && !strcmp(addr_text(target), places[SECOND][ipv6]))
			dst = target;
		dst = addr_with_port(dst, addr_port(target));
	}
	if (chance(to_wildcards ? 75 : 25))
		src = some_source(ipv6);
	else if (chance(5))
		src = address(OWN, !ipv6, 0);
	show_addr("src", src);
	show_addr("dst", dst);
	if (show_result(rdma_resolve_addr(s->id, src.sa.sa_family ? &src.sa : NULL, &dst.sa,
					  RESOLVE_MS)))
		s->peer = place;
	else
		s->refused = true;
}

static void call_resolve_route(struct slot *s)
{
	int timeout = chance(95) ? RESOLVE_MS : 0;

	printf(" timeout=%d", timeout);
	show_result(rdma_resolve_route(s->id, timeout));
}

static void call_set_path(struct slot *s)
{
	struct ibv_path_data record = {
		.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
		.path = {
			.sgid = addr_gid(id_local(s->id)),
			.dgid = addr_gid(addr_from(rdma_get_peer_addr(s->id))),
			.flowlabel_hoplimit = htonl(0x1234 << 8 | 9),
			.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1,
			.pkey = 0xffff,
			.mtu = 0x80 | IBV_MTU_512,
			.packetlifetime = 0x80 | 14,
		},
	};

	if (chance(20))
		record.flags = IBV_PATH_FLAG_ALTERNATE;
	printf(" flags=%#x", record.flags);
	show_result(rdma_set_option(s->id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &record,
				    sizeof(record)));
}

static void call_set_option(struct slot *s)
{
	int name = roll(RDMA_OPTION_ID_ACK_TIMEOUT + 2);
	bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;
	int value = is_flag ? chance(75) : name == RDMA_OPTION_ID_TOS ? roll(256) : 12 + roll(8);
	size_t size = is_flag ^ chance(8) ? sizeof(int) : 1;

	printf(" name=%d value=%d size=%zu", name, value, size);
	show_result(rdma_set_option(s->id, RDMA_OPTION_ID, name, &value, size));
}

static void call_create_qp(struct slot *s)
{
	struct ibv_qp_init_attr attr = { .qp_type = s->id->qp_type, .cap = { 1, 1, 1, 1 } };

	cq = cq ?: ibv_create_cq(s->id->verbs, 16, NULL, NULL, 0);
	CHECK(cq);
	attr.send_cq = cq;
	attr.recv_cq = cq;
	s->refused = !show_result(rdma_create_qp(s->id, NULL, &attr));
}

static void call_destroy_qp(struct slot *s)
{
	rdma_destroy_qp(s->id);
	show_result(0);
}

/* Returns a length that mostly fits in @room, and at times is exactly that or one more. */
static int some_length(int room)
{
	return chance(20) ? 0 : chance(80) ? (int)roll(room) : room + chance(40);
}

static int room_for(const struct slot *s, int on_ud, int on_rc)
{
	return iwarp ? SIW_DATA : is_ud(s) ? on_ud : on_rc;
}

static struct rdma_conn_param some_param(int room)
{
	struct rdma_conn_param param = { .qp_num = FIRST_FAKE_QPN + seq.seed * STEPS + seq.step };

	param.private_data_len = some_length(room);
	param.private_data = param.private_data_len ? pattern() : NULL;
	param.responder_resources = roll(5);
	param.initiator_depth = roll(5);
	param.flow_control = roll(2);
	param.retry_count = roll(10);
	param.rnr_retry_count = roll(10);
	param.srq = roll(2);
	printf(" len=%d room=%d resources=%d depth=%d flow_control=%d retry=%d rnr_retry=%d srq=%d",
	       param.private_data_len, room, param.responder_resources, param.initiator_depth,
	       param.flow_control, param.retry_count, param.rnr_retry_count, param.srq);
	return param;
}

static void call_connect(struct slot *s)
{
	struct rdma_conn_param param = some_param(room_for(s, UD_CONNECT_DATA, IB_CONNECT_DATA));

	if (show_result(rdma_connect(s->id, &param)))
		s->state = CONNECTING;
	else
		s->refused = true;
}

static void call_accept(struct slot *s)
{
	struct rdma_conn_param param = some_param(room_for(s, UD_REPLY_DATA, IB_ACCEPT_DATA));

	if (show_result(rdma_accept(s->id, &param)))
		s->state = s->state == RESPONDED ? CONNECTED : ACCEPTED;
	else if (s->state == REQUESTED)
		s->state = FAILED;
}

static void call_reject(struct slot *s)
{
	int len = some_length(room_for(s, UD_REPLY_DATA, IB_REJECT_DATA));

	printf(" len=%d", len);
	if (show_result(rdma_reject(s->id, len ? pattern() : NULL, len)))
		s->state = FAILED;
}

static void call_establish(struct slot *s)
{
	if (show_result(rdma_establish(s->id)))
		s->state = s->state == RESPONDED ? CONNECTED : ACCEPTED;
}

static void call_disconnect(struct slot *s)
{
	show_result(rdma_disconnect(s->id));
}

static void call_notify(struct slot *s)
{
	enum ibv_event_type event = chance(80) ? IBV_EVENT_COMM_EST : IBV_EVENT_SQ_DRAINED;

	printf(" event=%d", event);
	show_result(rdma_notify(s->id, event));
}

static void call_init_qp_attr(struct slot *s)
{
	struct ibv_qp_attr attr = { .qp_state = chance(85) ? IBV_QPS_INIT + roll(3) : roll(8) };
	int mask;

	printf(" qp_state=%d", attr.qp_state);
	if (!show_result(rdma_init_qp_attr(s->id, &attr, &mask)))
		return;
	printf(" mask=%#x", mask);
	if (!(mask & IBV_QP_RQ_PSN))
		attr.rq_psn = 0;
	show_qp_attr(s->id, &attr);
}

static void call_join(struct slot *s)
{
	union addr group = address(chance(90) ? GROUP : chance(50) ? WILDCARD : SILENT,
				   some_family(), 0);
	struct rdma_cm_join_mc_attr_ex attr = {
		.comp_mask = RDMA_CM_JOIN_MC_ATTR_ADDRESS | RDMA_CM_JOIN_MC_ATTR_JOIN_FLAGS,
		.join_flags = roll(RDMA_MC_JOIN_FLAG_RESERVED),
		.addr = &group.sa,
	};

	show_addr("group", group);
	printf(" flags=%d", attr.join_flags);
	if (show_result(rdma_join_multicast_ex(s->id, &attr, NULL))) {
		s->joined = true;
		s->group = group;
	}
}

static void call_leave(struct slot *s)
{
	s->joined = false;
	show_result(rdma_leave_multicast(s->id, &s->group.sa));
}

static void call_migrate(struct slot *s)
{
	show_result(rdma_migrate_id(s->id, channels[s->id->channel == channels[0]]));
}

/* The QP goes last, so that the peer sees what destroying the id does. */
static int destroy(struct slot *s)
{
	struct ibv_qp *qp = s->id->qp;
	int ret;

	if (qp && s->joined)
		CHECK_OK(rdma_leave_multicast(s->id, &s->group.sa));
	ret = rdma_destroy_id(s->id);
	settle();
	if (qp)
		CHECK_EQ(ibv_destroy_qp(qp), 0);
	s->id = NULL;
	return ret;
}

static void call_destroy(struct slot *s)
{
	show_result(destroy(s));
}

enum need {
	DEVICE = BIT(0),	/* without one, librdmacm dereferences NULL */
	NO_WAIT = BIT(1),	/* on iWARP it would wait for the peer's answer */
	PEER = BIT(2),		/* likewise; and a slot for the peer's id */
	QP = BIT(3),
	NO_QP = BIT(4),
	MEMBER = BIT(5),
	NO_MEMBER = BIT(6),
	/*
	 * The id has no REQ or REP that awaits an answer. After a reject, which a failed accept
	 * implies, the stock modules' destroy would wait for all of its retransmissions.
	 */
	ANSWERED = BIT(7),
};

enum op {
	CREATE, BIND, LISTEN, RESOLVE_ADDR, RESOLVE_ROUTE, SET_PATH, SET_OPTION, CREATE_QP,
	DESTROY_QP, CONNECT, ACCEPT, REJECT, ESTABLISH, DISCONNECT, NOTIFY, INIT_QP_ATTR, JOIN,
	LEAVE, MIGRATE, DESTROY, OPS
};

static const struct {
	const char *name;
	void (*call)(struct slot *s);
	unsigned int needs;
} ops[OPS] = {
	[CREATE] = { "create", call_create },
	[BIND] = { "bind", call_bind },
	[LISTEN] = { "listen", call_listen },
	[RESOLVE_ADDR] = { "resolve_addr", call_resolve_addr },
	[RESOLVE_ROUTE] = { "resolve_route", call_resolve_route, DEVICE },
	[SET_PATH] = { "set_path", call_set_path },
	[SET_OPTION] = { "set_option", call_set_option },
	[CREATE_QP] = { "create_qp", call_create_qp, DEVICE | NO_QP | NO_MEMBER },
	[DESTROY_QP] = { "destroy_qp", call_destroy_qp, QP | NO_WAIT | NO_MEMBER },
	[CONNECT] = { "connect", call_connect, DEVICE | PEER },
	[ACCEPT] = { "accept", call_accept, DEVICE | ANSWERED },
	[REJECT] = { "reject", call_reject, ANSWERED },
	[ESTABLISH] = { "establish", call_establish, NO_QP | ANSWERED },
	[DISCONNECT] = { "disconnect", call_disconnect, DEVICE | NO_WAIT },
	[NOTIFY] = { "notify", call_notify },
	[INIT_QP_ATTR] = { "init_qp_attr", call_init_qp_attr },
	[JOIN] = { "join", call_join, NO_MEMBER },
	[LEAVE] = { "leave", call_leave, MEMBER },
	[MIGRATE] = { "migrate", call_migrate },
	[DESTROY] = { "destroy", call_destroy, NO_WAIT },
};

static bool can_connect(const struct slot *s)
{
	const char *src = addr_text(id_local(s->id));
	bool from_loopback = !strcmp(src, places[LOOPBACK][0]) || !strcmp(src, places[LOOPBACK][1]);

	if (s->peer == WILDCARD || s->peer == LOOPBACK)
		return true;
	/* siw's connect blocks for minutes where TCP's answer may never come. */
	if (iwarp && (s->peer == SILENT || from_loopback))
		return false;
	return s->peer == OWN || s->peer == SECOND || s->peer == SILENT;
}

static bool can_call(const struct slot *s, enum op op)
{
	unsigned int has = (s->id->qp ? QP : NO_QP) | (s->joined ? MEMBER : NO_MEMBER);

	if (s->id->verbs)
		has |= DEVICE;
	if (!iwarp || s->state != CONNECTING)
		has |= NO_WAIT;
	if (iwarp || is_ud(s) || (s->state != CONNECTING && s->state != ACCEPTED))
		has |= ANSWERED;
	if ((has & DEVICE) && can_connect(s) && find_slot(NULL))
		has |= PEER;
	return op != CREATE && !(ops[op].needs & ~has);
}

/* What a sensible program might do next; CREATE to turn to another id. */
static enum op sensible_op(const struct slot *s)
{
	bool wants_qp = !s->id->qp && chance(iwarp ? 95 : 45);
	bool serves = !find_listener(s->id->ps) || chance(10);

	if (s->refused && (s->state <= BOUND || s->state == ROUTED) && chance(65))
		return DESTROY;
	if (s->state <= ADDRESSED && chance(15))
		return SET_OPTION;
	if ((s->state == BOUND || s->state == ADDRESSED) && is_ud(s) && chance(25))
		return s->joined ? LEAVE : JOIN;
	switch (s->state) {
	case IDLE:
		return serves || chance(20) ? BIND : RESOLVE_ADDR;
	case BOUND:
		return serves ? LISTEN : RESOLVE_ADDR;
	case ADDRESSED:
		return chance(92) ? RESOLVE_ROUTE : SET_PATH;
	case ROUTED:
		return wants_qp ? CREATE_QP : chance(90) ? CONNECT : DESTROY;
	case REQUESTED:
		return wants_qp ? CREATE_QP : chance(20) ? INIT_QP_ATTR :
		       chance(80) ? ACCEPT : REJECT;
	case RESPONDED:
		return chance(30) ? INIT_QP_ATTR : chance(85) ? ESTABLISH : REJECT;
	case ACCEPTED:
		return chance(40) ? NOTIFY : CREATE;
	case CONNECTED:
		return chance(30) ? INIT_QP_ATTR : chance(75) ? DISCONNECT : DESTROY;
	case DISCONNECTED:
		return chance(50) ? DISCONNECT : DESTROY;
	case FAILED:
		return DESTROY;
	default:
		return CREATE;
	}
}

static enum op choose(struct slot **chosen)
{
	for (struct slot *s = seq.current;; s = &seq.slots[roll(SLOTS)]) {
		enum op op;

		*chosen = s;
		if (!s->id) {
			if (chance(30))
				return CREATE;
			continue;
		}
		op = chance(s->state == LISTENING ? 90 : 82) ? sensible_op(s) : roll(OPS);
		if (can_call(s, op) && chance(90))
			return op;
	}
}

static void take_step(void)
{
	struct slot *s;
	enum op op = choose(&s);

	printf("call seed=%u step=%u op=%s id=%d", seq.seed, seq.step, ops[op].name, number(s));
	if (s->id)
		printf(" transport=%s type=%s state=%s qp=%d", iwarp ? "iwarp" : "roce",
		       is_ud(s) ? "ud" : "rc", state_names[s->state], !!s->id->qp);
	seq.current = s;
	ops[op].call(s);
	show_outcome(s);
}

static void run_sequence(unsigned int seed)
{
	seq = (struct sequence){ .seed = seed, .random_state = { seed >> 16, seed, seed * 40503 } };
	show_reset(iwarp);
	seq.current = seq.slots;
	seq.ipv6 = chance(50);
	seq.ps = chance(iwarp ? 95 : 70) ? RDMA_PS_TCP : RDMA_PS_UDP;
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		channels[i] = channel_new();
		CHECK_OK(fcntl(channels[i]->fd, F_SETFL, O_NONBLOCK));
	}
	for (; seq.step < STEPS; seq.step++)
		take_step();
	CHECK_OK(fflush(stdout));

	/* Unanswered requests first: on iWARP their peers wait for them. */
	for (struct slot *s = seq.slots; s < seq.slots + SLOTS; s++)
		if (s->id && s->state != CONNECTING)
			CHECK_OK(destroy(s));
	for (struct slot *s = seq.slots; s < seq.slots + SLOTS; s++)
		if (s->id)
			CHECK_OK(destroy(s));
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++)
		rdma_destroy_event_channel(channels[i]);
	settle();
}

int main(int argc, char **argv)
{
	static char buffer[1 << 16];
	struct rdma_cm_id *anchor;

	to_wildcards = argc == 4 && !strcmp(argv[3], "wildcard");
	if (argc != 3 + to_wildcards)
		fail(HERE, "usage: random_calls FIRST_SEED COUNT [wildcard]");
	CHECK_EQ(sysconf(_SC_NPROCESSORS_ONLN), 1);
	/* A call then runs to its end before any of the work that it queues. */
	CHECK_OK(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 }));
	/* A sequence on its own shows the call in which it hangs or crashes. */
	setvbuf(stdout, buffer, atoi(argv[2]) == 1 ? _IONBF : _IOFBF, sizeof(buffer));
	loadavg = open("/proc/loadavg", O_RDONLY);
	CHECK_OK(loadavg);
	settle();

	/* The library frees its PD with the device's last id, but our QPs outlive theirs. */
	anchor = id_bound(RDMA_PS_TCP, address(OWN, false, FIRST_PORT - 1));
	iwarp = anchor->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
	for (int i = 0; i < atoi(argv[2]); i++)
		run_sequence(atoi(argv[1]) + i);
	return 0;
}
