// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: lossy_relay SEED NETDEV_TO_HOST_0 NETDEV_TO_HOST_1
 *
 * Copies Ethernet frames between two hosts, and delays, loses and duplicates CM
 * messages as compare/scenario.h plans it. It prints a line for each.
 *
 * The standard messages of a scenario keep their order in each direction, so
 * that jitter decides no race. An early copy, which the distribution's modules
 * never send, may overtake them or be overtaken. It uses up no planned fault,
 * but has losses and duplicates of its own.
 */
#include <arpa/inet.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <poll.h>

#include "scenario.h"

#define ROCE_UDP_PORT	4791
#define UD_HEADERS_LEN	20
#define ICRC_LEN	4
#define PAYLOAD_AT	(ETH_HLEN + sizeof(struct iphdr) + sizeof(struct udphdr))
#define MAD_FRAME_LEN	(PAYLOAD_AT + UD_HEADERS_LEN + MAD_LEN + ICRC_LEN)
#define KINDS		(DREP - REQ + 1)
/* These bits mark the attribute of an early copy. Alone, they are the attribute of a hello. */
#define MARK		0xff00
/* A message that is sent again sooner than this is an early copy, marked or not. */
#define EARLY_MS	3000
#define SOCKET_BUFFER	(16 << 20)

struct frame {
	struct frame *next;
	long long due_ms;
	int from;
	size_t len;
	uint8_t bytes[ETH_FRAME_LEN];
};

/* One kind of message of an attempt, from one host. */
struct series {
	int standard;
	int early;
	struct mad last;
	long long last_ms;
};

struct attempt_state {
	bool has_id;
	uint32_t client_id;
	struct series series[HOSTS][KINDS];
	struct frame *duplicate;	/* until it is released */
};

/* A scenario, with one of the hosts as its server. */
struct flow {
	struct scenario plan;
	int number;
	int server;
	uint32_t messages;
	bool muted[HOSTS];
	long long last_due_ms[HOSTS];
	struct attempt_state attempts[ATTEMPTS];
};

static struct flow flows[MAX_SCENARIOS * HOSTS];
static struct pollfd links[HOSTS];
/* Sorted by time. */
static struct frame *queue;
static long long start_ms;
static uint32_t seed;

static struct frame *frame_copy(const struct frame *frame)
{
	struct frame *copy = malloc(sizeof(*copy));

	CHECK(copy);
	*copy = *frame;
	return copy;
}

static void forward(const struct frame *frame, long long delay_ms)
{
	struct frame *copy = frame_copy(frame), **link = &queue;

	copy->due_ms = frame->due_ms + delay_ms;
	while (*link && (*link)->due_ms <= copy->due_ms)
		link = &(*link)->next;
	copy->next = *link;
	*link = copy;
}

static int forward_in_order(struct flow *flow, const struct frame *frame, int delay_ms)
{
	long long *last = &flow->last_due_ms[frame->from];

	if (*last < frame->due_ms + delay_ms)
		*last = frame->due_ms + delay_ms;
	forward(frame, *last - frame->due_ms);
	return *last - frame->due_ms;
}

static struct mad *mad_of(struct frame *frame)
{
	return (struct mad *)&frame->bytes[PAYLOAD_AT + UD_HEADERS_LEN];
}

static void log_message(struct flow *flow, int attempt, struct frame *frame, const char *fate,
			int delay_ms)
{
	struct mad *mad = mad_of(frame);
	int attr = mad_get(mad, MAD_ATTR);

	printf("message %d %d at %lld ms: attempt %d, %s's %s%s", flow->number, flow->server,
	       now_ms() - start_ms, attempt, frame->from == flow->server ? "server" : "client",
	       attr & MARK ? "marked " : "", mad_name(attr & ~MARK));
	if (attr == REJ)
		printf(" %d", (int)mad_get(mad, REJ_REASON));
	printf(" from id %08x: %s", (uint32_t)mad_get(mad, LOCAL_ID), fate);
	printf(delay_ms ? " %d ms\n" : "\n", delay_ms);
}

static void release(struct flow *flow, int attempt, enum release event)
{
	struct frame *frame = flow->attempts[attempt].duplicate;

	if (!frame || flow->plan.attempts[attempt].release != event)
		return;
	frame->due_ms = now_ms();
	log_message(flow, attempt, frame, "duplicated", forward_in_order(flow, frame, 0));
	flow->messages++;
	flow->attempts[attempt].duplicate = NULL;
	free(frame);
}

static struct flow *flow_of_port(unsigned int port)
{
	return port - FIRST_PORT < ARRAY_SIZE(flows) ? &flows[port - FIRST_PORT] : NULL;
}

/* A REQ names its scenario and attempt. All other messages have the client's id. */
static struct flow *find_flow(struct mad *mad, int attr, int from, int *attempt)
{
	uint32_t local = mad_get(mad, LOCAL_ID), remote = mad_get(mad, REMOTE_ID);
	struct flow *flow;

	if (attr == REQ) {
		flow = flow_of_port(mad_get(mad, REQ_SERVICE) & UINT16_MAX);
		*attempt = ((uint8_t *)mad_at(mad, REQ_DATA))[sizeof(struct ip_header)];
		CHECK(flow && *attempt < ATTEMPTS);
		flow->attempts[*attempt].has_id = true;
		flow->attempts[*attempt].client_id = local;
		return flow;
	}
	for (flow = flows; flow < flows + ARRAY_SIZE(flows); flow++) {
		for (*attempt = 0; *attempt < ATTEMPTS; (*attempt)++) {
			struct attempt_state *state = &flow->attempts[*attempt];

			if (state->has_id &&
			    state->client_id == (from == flow->server ? remote : local))
				return flow;
		}
	}
	return NULL;
}

static bool is_early(struct series *series, struct mad *mad, long long now)
{
	int attr = mad_get(mad, MAD_ATTR);

	if (attr & MARK)
		return true;
	if ((attr == REQ || attr == REP || attr == DREQ) && now - series->last_ms < EARLY_MS &&
	    !memcmp(&series->last, mad, sizeof(*mad)))
		return true;
	series->last = *mad;
	series->last_ms = now;
	return false;
}

static int delay_of(const struct scenario *plan, uint32_t random)
{
	return plan->delay_ms - plan->jitter_ms + random % (2 * plan->jitter_ms + 1);
}

static void relay_early(struct flow *flow, int attempt, struct frame *frame, uint32_t random)
{
	const struct attempt *plan = &flow->plan.attempts[attempt];
	int delay_ms = delay_of(&flow->plan, random);

	/* A copy does most harm if it is late. */
	if (scenario_hash(random, 0) % 2)
		delay_ms = flow->plan.delay_ms + flow->plan.jitter_ms;
	if (plan->lose.attr && scenario_hash(random, 1) % 3 == 0) {
		log_message(flow, attempt, frame, "early, lost", 0);
		return;
	}
	log_message(flow, attempt, frame, "early, delayed", delay_ms);
	forward(frame, delay_ms);
	if (plan->duplicate.attr && scenario_hash(random, 2) % 3 == 0) {
		delay_ms += delay_of(&flow->plan, scenario_hash(random, 3));
		log_message(flow, attempt, frame, "early, duplicated", delay_ms);
		forward(frame, delay_ms);
	}
}

static bool hits(struct fault fault, int attr, bool from_server)
{
	return (int)fault.attr == attr && fault.from_server == from_server;
}

static void relay_standard(struct flow *flow, int attempt, struct frame *frame, int ordinal,
			   uint32_t random)
{
	const struct attempt *plan = &flow->plan.attempts[attempt];
	struct attempt_state *state = &flow->attempts[attempt];
	int attr = mad_get(mad_of(frame), MAD_ATTR);
	bool from_server = frame->from == flow->server;
	int losses = hits(plan->lose, attr, from_server);

	flow->messages++;
	if (ordinal < losses)
		log_message(flow, attempt, frame, "lost", 0);
	else
		log_message(flow, attempt, frame, "delayed",
			    forward_in_order(flow, frame, delay_of(&flow->plan, random)));

	if (attr != MRA && from_server != plan->duplicate.from_server)
		release(flow, attempt, AT_ANSWER);
	if (attr == REP && attempt)
		release(flow, attempt - 1, AT_NEXT_REP);
	if (ordinal == losses && hits(plan->duplicate, attr, from_server))
		state->duplicate = frame_copy(frame);
}

static void relay_mad(struct frame *frame)
{
	static int hellos[HOSTS];
	struct mad *mad = mad_of(frame);
	int attr = mad_get(mad, MAD_ATTR) & ~MARK, attempt, ordinal;
	struct flow *flow = NULL;
	struct series *series;
	uint32_t random;
	bool early;

	if (attr >= REQ && attr <= DREP)
		flow = find_flow(mad, attr, frame->from, &attempt);
	if (!flow) {
		if (attr || scenario_hash(seed + frame->from, hellos[frame->from]++) % 4)
			forward(frame, 0);
		return;
	}
	if (flow->muted[frame->from]) {
		log_message(flow, attempt, frame, "muted", 0);
		return;
	}

	series = &flow->attempts[attempt].series[frame->from][attr - REQ];
	early = is_early(series, mad, frame->due_ms);
	ordinal = early ? series->early++ : series->standard++;
	random = scenario_hash(scenario_hash(seed, flow->number),
			       attempt << 24 | attr << 16 | early << 15 | ordinal);
	if (early)
		relay_early(flow, attempt, frame, random);
	else
		relay_standard(flow, attempt, frame, ordinal, random);
}

static void relay_control(struct flow *flow, struct frame *frame)
{
	struct control control;

	memcpy(&control, &frame->bytes[PAYLOAD_AT], sizeof(control));
	if (control.command == CONTROL_MUTE || control.command == CONTROL_UNMUTE) {
		flow->muted[frame->from] = control.command == CONTROL_MUTE;
		return;
	}
	if (control.command == CONTROL_END && frame->from != flow->server)
		release(flow, control.attempt, AT_END);
	control.messages = flow->messages;
	memcpy(&frame->bytes[PAYLOAD_AT], &control, sizeof(control));
	forward_in_order(flow, frame, 0);
}

/* 0 unless it is UDP over IPv4. */
static int udp_port(const struct frame *frame)
{
	struct {
		struct ethhdr eth;
		struct iphdr ip;
		struct udphdr udp;
	} __packed headers;

	memcpy(&headers, frame->bytes, sizeof(headers));
	if (frame->len < sizeof(headers) || headers.eth.h_proto != htons(ETH_P_IP) ||
	    headers.ip.protocol != IPPROTO_UDP)
		return 0;
	return ntohs(headers.udp.dest);
}

static void receive(int from)
{
	static struct frame frame;
	ssize_t len;

	while ((len = recv(links[from].fd, frame.bytes, sizeof(frame.bytes), MSG_DONTWAIT)) > 0) {
		int port;

		frame.from = from;
		frame.len = len;
		frame.due_ms = now_ms();
		port = udp_port(&frame);
		if (port == ROCE_UDP_PORT && len == MAD_FRAME_LEN)
			relay_mad(&frame);
		else if (flow_of_port(port))
			relay_control(flow_of_port(port), &frame);
		else
			forward(&frame, 0);
	}
	CHECK_ERRNO(len, EAGAIN);
}

/* Returns the time until the next one is due, or -1. */
static int send_due_frames(void)
{
	while (queue) {
		long long left_ms = queue->due_ms - now_ms();
		struct frame *frame = queue;

		if (left_ms > 0)
			return left_ms;
		CHECK_OK(send(links[!frame->from].fd, frame->bytes, frame->len, 0));
		queue = frame->next;
		free(frame);
	}
	return -1;
}

static struct pollfd open_link(const char *netdev)
{
	struct sockaddr_ll addr = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(netdev),
	};
	int fd = socket(AF_PACKET, SOCK_RAW, 0), size = SOCKET_BUFFER, on = 1;

	CHECK(addr.sll_ifindex);
	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)));
	CHECK_OK(setsockopt(fd, SOL_PACKET, PACKET_IGNORE_OUTGOING, &on, sizeof(on)));
	CHECK_OK(bind(fd, (struct sockaddr *)&addr, sizeof(addr)));
	return (struct pollfd){ .fd = fd, .events = POLLIN };
}

int main(int argc, char **argv)
{
	if (argc != 2 + HOSTS)
		fail(argv[0], "needs SEED NETDEV_TO_HOST_0 NETDEV_TO_HOST_1");
	seed = atoi(argv[1]);
	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		flows[i].number = i / HOSTS;
		flows[i].server = i % HOSTS;
		flows[i].plan = scenario_new(seed, flows[i].number);
	}
	for (int host = 0; host < HOSTS; host++)
		links[host] = open_link(argv[2 + host]);
	start_ms = now_ms();
	printf("ready\n");

	for (;;) {
		int wait_ms = send_due_frames();

		if (wait_ms < 0)
			fflush(stdout);
		CHECK_OK(poll(links, HOSTS, wait_ms));
		for (int host = 0; host < HOSTS; host++)
			if (links[host].revents)
				receive(host);
	}
}
