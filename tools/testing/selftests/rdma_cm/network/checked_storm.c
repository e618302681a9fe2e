// SPDX-License-Identifier: GPL-2.0
/*
 * Storms for channels.sh, with both ends in one process. Each end of each connection must get
 * each of its events once, in order, and with the right private data. Usage, after the options
 * of lib/c/test_env.h, of which -b is the server's address:
 *
 *	short N [COMMAND]	N connections with a few bytes of private data
 *	full N [COMMAND]	the same, with as much as fits and no byte of zero
 *	lossy N [COMMAND]	as "short", with time for standard retransmissions
 *	spread N		a window of requests to each of N addresses, from -b upwards
 *
 * With a COMMAND, other storms first bring up a channel in each direction, which the script
 * must trace. The command then runs when half of the N are established. A response must not
 * be under way then: if it is lost after an MRA, only a standard retransmission makes up for it.
 */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <time.h>

#include "fabric.h"
#include "failure_trace.h"

#define MAX_CONNECTIONS	4096
#define WARM_UP		200
#define MAX_WARM_UPS	8
#define WINDOW		64
#define QP1_RING	512
/* The first standard retransmission comes after 4.3 s. */
#define STALL_MS	3500
#define LOSSY_MS	30000
#define NO_EVENT	(-1)

enum side { CLIENT, SERVER };

/* Each side's thread owns that side's fields. */
static struct connection {
	struct rdma_cm_id *client;
	int events[2];
} connections[MAX_CONNECTIONS];

static const int expected_events[2][5] = {
	[CLIENT] = { RDMA_CM_EVENT_CONNECT_RESPONSE, RDMA_CM_EVENT_DISCONNECTED,
		     RDMA_CM_EVENT_TIMEWAIT_EXIT, NO_EVENT },
	[SERVER] = { RDMA_CM_EVENT_CONNECT_REQUEST, RDMA_CM_EVENT_ESTABLISHED,
		     RDMA_CM_EVENT_DISCONNECTED, RDMA_CM_EVENT_TIMEWAIT_EXIT, NO_EVENT },
};

static const int data_room[] = { [CLIENT] = IB_CONNECT_DATA, [SERVER] = IB_ACCEPT_DATA };

static struct rdma_event_channel *clients;
static struct rdma_cm_id *listener;
/* Posted for each ESTABLISHED and each DISCONNECTED of the server. */
static sem_t server_progress;
static bool full_data;
/* The time for opening a storm, and for closing it. */
static int limit_ms;
/* The current storm has the connections from @first up to @end. */
static int first, end;

/* Fills in what @side sends, padded as it arrives. It begins with the connection's number. */
static struct rdma_conn_param param_of(int number, enum side side, uint8_t *data)
{
	struct rdma_conn_param param = conn_param(full_data ? data_room[side] : 2 + number % 11);

	memset(data, 0, data_room[side]);
	data[0] = 1 + number % 255;
	data[1] = 1 + number / 255;
	for (int i = 2; i < param.private_data_len; i++)
		data[i] = 1 + (number + 7 * i + side) % 255;
	param.private_data = data;
	return param;
}

static intptr_t number_in(const uint8_t *data)
{
	return data[0] - 1 + (data[1] - 1) * 255;
}

static void check_data(const struct event *ev, int number, enum side sender)
{
	uint8_t data[IB_ACCEPT_DATA];

	param_of(number, sender, data);
	CHECK_EQ(ev->len, data_room[sender]);
	CHECK_MEM(ev->data, data, ev->len);
}

/* Returns the number of the event's connection. */
static int check_order(const struct event *ev, enum side side)
{
	int number = (intptr_t)ev->id->context;

	CHECK_RANGE(number, 0, MAX_CONNECTIONS - 1);
	check_event(HERE, ev->type, ev->status,
		    expected_events[side][connections[number].events[side]++], 0);
	return number;
}

static void *serve(void *unused)
{
	for (;;) {
		struct event ev = next_event(HERE, listener->channel, FOREVER);
		struct rdma_conn_param param;
		uint8_t data[IB_ACCEPT_DATA];
		int number;

		if (ev.type == RDMA_CM_EVENT_CONNECT_REQUEST)
			ev.id->context = (void *)number_in(ev.data);
		number = check_order(&ev, SERVER);
		if (ev.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			check_data(&ev, number, CLIENT);
			param = param_of(number, SERVER, data);
			CHECK_OK(rdma_accept(ev.id, &param));
		} else if (ev.type != RDMA_CM_EVENT_TIMEWAIT_EXIT) {
			if (ev.type == RDMA_CM_EVENT_DISCONNECTED)
				CHECK_OK(rdma_disconnect(ev.id));
			sem_post(&server_progress);
		}
	}
	return NULL;
}

static void start_server(union addr addr)
{
	pthread_t thread;

	listener = env.peer_netns ? peer_id_new(RDMA_PS_TCP) : id_new(RDMA_PS_TCP);
	CHECK_OK(id_bind(listener, addr));
	CHECK_OK(rdma_listen(listener, MAX_CONNECTIONS));
	CHECK_OK(sem_init(&server_progress, 0, 0));
	CHECK_EQ(pthread_create(&thread, NULL, serve, NULL), 0);
	clients = channel_new();
}

/* Handles one event of a client. Returns false for the end of an earlier one's time-wait. */
static bool step_client(int ms)
{
	struct event ev = next_event(HERE, clients, ms);
	int number = check_order(&ev, CLIENT);

	if (ev.type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
		check_data(&ev, number, SERVER);
		CHECK_OK(rdma_establish(ev.id));
	}
	return ev.type != RDMA_CM_EVENT_TIMEWAIT_EXIT;
}

/* Waits until both ends of @count connections have had their next event. */
static void await_events(const char *what, int count, long long start)
{
	struct timespec deadline = { .tv_sec = time(NULL) + LOSSY_MS / 1000 };

	for (int left = count; left;)
		left -= step_client(LOSSY_MS);
	for (int i = 0; i < count; i++)
		CHECK_OK(sem_timedwait(&server_progress, &deadline));
	printf("%s %d took %lld ms\n", what, count, now_ms() - start);
	CHECK_RANGE(now_ms() - start, 0, limit_ms);
}

/* Makes the clients of the next storm, which take turns among that many @addresses. */
static void resolve_storm(int count, int addresses)
{
	struct rdma_event_channel *resolving = channel_new();

	first = end;
	end += count;
	CHECK_RANGE(end, 1, MAX_CONNECTIONS);
	for (intptr_t i = first; i < end; i++) {
		union addr dst = addr_with_port(env.addr2, addr_port(id_local(listener)));
		struct rdma_cm_id **id = &connections[i].client;
		in_addr_t *ipv4 = &dst.in.sin_addr.s_addr;

		if (addresses > 1)
			*ipv4 = htonl(ntohl(*ipv4) + i % addresses);
		CHECK_OK(rdma_create_id(resolving, id, (void *)i, RDMA_PS_TCP));
		id_resolve(*id, NULL, dst);
		CHECK_OK(rdma_migrate_id(*id, clients));
	}
}

/* A peer that keeps up sees no storm. So on one CPU it does not run during a burst of calls. */
static void set_burst(bool on)
{
	struct sched_param param = { .sched_priority = on };

	CHECK_OK(sched_setscheduler(0, on ? SCHED_FIFO : SCHED_OTHER, &param));
}

static void connect_range(int from, int to)
{
	uint8_t data[IB_CONNECT_DATA];

	for (int i = from; i < to; i++) {
		struct rdma_conn_param param = param_of(i, CLIENT, data);

		CHECK_OK(rdma_connect(connections[i].client, &param));
	}
}

static void open_range(int from, int to)
{
	long long start = now_ms();

	set_burst(true);
	connect_range(from, to);
	set_burst(false);
	await_events("opening", to - from, start);
}

static void close_storm(void)
{
	long long start = now_ms();

	set_burst(true);
	for (int i = first; i < end; i++)
		CHECK_OK(rdma_disconnect(connections[i].client));
	set_burst(false);
	await_events("closing", end - first, start);
}

static void run_storm(int count, const char *command)
{
	int before = command ? count / 2 : 0;

	resolve_storm(count, 1);
	if (command) {
		open_range(first, first + before);
		shell("%s", command);
	}
	open_range(first + before, end);
	close_storm();
}

static int count_in(const char *text, const char *part)
{
	int count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static void bring_channels_up(void)
{
	start_trace();
	for (int up = 0, storms = 0; up < 2; storms++) {
		const char *trace;

		CHECK_RANGE(storms, 0, MAX_WARM_UPS - 1);
		run_storm(WARM_UP, NULL);
		trace = read_trace();
		up += count_in(trace, "to=UP") - count_in(trace, "from=UP");
	}
}

static void spread(int addresses)
{
	long sent = cm_counter(env.device, "cm_tx_msgs/req");
	long long start;

	start_server(addr_parse("0.0.0.0", 0));
	resolve_storm(addresses * WINDOW, addresses);
	start = now_ms();
	set_burst(true);
	connect_range(first, end);
	sent = cm_counter(env.device, "cm_tx_msgs/req") - sent;
	set_burst(false);
	CHECK_RANGE(sent, WINDOW, QP1_RING - 1);
	await_events("opening", end - first, start);
	close_storm();
}

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);

	if (!args[0] || !args[1])
		fail(argv[0], "needs KIND N; checked_storm.c lists the kinds");
	setlinebuf(stdout);
	full_data = !strcmp(args[0], "full");
	/* The clock that counts instructions is not slowed for a slow kernel. */
	limit_ms = strcmp(args[0], "lossy") ? STALL_MS * STALL_MS / scaled(STALL_MS) : LOSSY_MS;
	if (!strcmp(args[0], "spread")) {
		spread(atoi(args[1]));
	} else {
		start_server(env.addr2);
		if (args[2])
			bring_channels_up();
		run_storm(atoi(args[1]), args[2]);
	}
	/* An event that came twice would be out of order. */
	while (readable(clients->fd, QUIET_MS))
		step_client(0);
	return EXIT_SUCCESS;
}
