// SPDX-License-Identifier: GPL-2.0
/*
 * Clients that connect more than once, and their server, for this folder's scripts. There
 * are no QPs, so each end chooses its QP number. Usage, after the options of
 * lib/c/test_env.h, of which -b is the server's address:
 *
 *	serve PORT		accept every request
 *	serve-later PORT	the same, but reject the first
 *	serve-one-qp PORT	accept every request with the same QP number
 *	serve-storm PORT	serve "storm" and "hold"; exit at any event out of the ordinary
 *	once PORT		connect and disconnect
 *	after-reject PORT	be rejected, and try again with that QP number
 *	reconnect PORT N	N connections in all, by 20 clients
 *	after-restart PORT	connect, and after SIGUSR1 connect again
 *	flood PORT N		start N connects, and wait to be killed
 *	storm PORT N		open N connections at once, and close them at once
 *	hold PORT N		open N connections at once, and exit when the device is removed
 *	bystander PORT		after SIGUSR1, connect promptly
 *
 * A server runs until it is killed. All but serve-storm print a line for each request.
 */
#include <signal.h>

#include "storm.h"

#define CLIENTS			20
#define SERVER_QPN		0x700001
/* After the first standard retransmission, at 4.6 s, and before the second. */
#define ONE_RETRANSMIT_MS	8000
#define CONNECTS			5
#define CONNECT_GAP_MS		200

enum server_mode {
	ACCEPTS,
	REJECTS_FIRST,
	HAS_ONE_QP,
};

static int port, count;

static void serve(int server_mode)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr_with_port(env.addr, port));

	for (int requests = 0;;) {
		struct event ev = next_event(HERE, listener->channel, FOREVER);
		struct rdma_conn_param param = conn_param(0);

		/* It keeps an id that has had any other event, such as REJECTED. */
		if (ev.type == RDMA_CM_EVENT_DISCONNECTED) {
			rdma_disconnect(ev.id);
			CHECK_OK(rdma_destroy_id(ev.id));
		}
		if (ev.type != RDMA_CM_EVENT_CONNECT_REQUEST)
			continue;
		printf("request %d\n", ++requests);
		if (server_mode == HAS_ONE_QP)
			param.qp_num = SERVER_QPN;
		if (server_mode == REJECTS_FIRST && requests == 1) {
			CHECK_OK(rdma_reject(ev.id, NULL, 0));
			CHECK_OK(rdma_destroy_id(ev.id));
		} else if (rdma_accept(ev.id, &param)) {
			printf("# cannot accept: %m\n");
		}
	}
}

static struct rdma_cm_id *resolved(void)
{
	struct rdma_cm_id *id = id_new(RDMA_PS_TCP);

	id_resolve(id, &env.addr, addr_with_port(env.addr2, port));
	return id;
}

static struct rdma_cm_id *start_connect(uint32_t qpn)
{
	struct rdma_conn_param param = conn_param(0);
	struct rdma_cm_id *id = resolved();

	param.qp_num = qpn;
	CHECK_OK(rdma_connect(id, &param));
	return id;
}

static void establish(struct rdma_cm_id *id, int ms)
{
	EXPECT_WITHIN(id, CONNECT_RESPONSE, 0, ms);
	CHECK_OK(rdma_establish(id));
}

static void disconnect(struct rdma_cm_id *id)
{
	CHECK_OK(rdma_disconnect(id));
	EXPECT_WITHIN(id, DISCONNECTED, 0, STORM_TIMEOUT_MS);
	id_free(id);
}

static void once(int unused)
{
	struct rdma_cm_id *id = start_connect(fake_qpn());

	establish(id, ONE_RETRANSMIT_MS);
	disconnect(id);
}

static void after_reject(int unused)
{
	uint32_t qpn = fake_qpn();
	struct rdma_cm_id *id = start_connect(qpn);

	EXPECT(id, REJECTED, REJ_CONSUMER);
	id_free(id);
	id = start_connect(qpn);
	establish(id, PROMPT_MS);
	disconnect(id);
}

/* Returns how many of its connects were rejected as stale. */
static void *keep_reconnecting(void *unused)
{
	uint32_t qpn = fake_qpn();
	intptr_t stale = 0;

	for (int i = 0; i < count / CLIENTS; i++) {
		struct rdma_cm_id *id = start_connect(qpn);
		struct event ev = next_event(HERE, id->channel, STORM_TIMEOUT_MS);

		if (ev.type == RDMA_CM_EVENT_REJECTED && ev.status == REJ_STALE) {
			stale++;
			id_free(id);
			continue;
		}
		check_event(HERE, ev.type, ev.status, RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
		CHECK_OK(rdma_establish(id));
		disconnect(id);
	}
	return (void *)stale;
}

static void reconnect(int unused)
{
	pthread_t threads[CLIENTS];
	int rejected_as_stale = 0;
	void *result;

	id_free(resolved());
	for (int i = 0; i < CLIENTS; i++)
		CHECK_EQ(pthread_create(&threads[i], NULL, keep_reconnecting, NULL), 0);
	for (int i = 0; i < CLIENTS; i++) {
		CHECK_EQ(pthread_join(threads[i], &result), 0);
		rejected_as_stale += (intptr_t)result;
	}
	CHECK_EQ(rejected_as_stale, 0);
}

static void await_signal(void)
{
	sigset_t set;
	int signal;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	CHECK_OK(sigprocmask(SIG_BLOCK, &set, NULL));
	printf("ready\n");
	CHECK_EQ(sigwait(&set, &signal), 0);
}

static void after_restart(int unused)
{
	struct rdma_cm_id *id;
	long long start;

	establish(start_connect(fake_qpn()), PROMPT_MS);
	await_signal();
	start = now_ms();
	id = start_connect(fake_qpn());
	establish(id, ONE_RETRANSMIT_MS);
	printf("connected in %lld ms\n", now_ms() - start);
	disconnect(id);
}

/* All are resolved first, so that the connects come as fast as a program can make them. */
static void flood(int unused)
{
	struct rdma_cm_id **ids = calloc(count, sizeof(*ids));
	struct rdma_event_channel *channel = channel_new();

	CHECK(ids);
	for (int i = 0; i < count; i++) {
		CHECK_OK(rdma_create_id(channel, &ids[i], NULL, RDMA_PS_TCP));
		id_resolve(ids[i], &env.addr, addr_with_port(env.addr2, port));
	}
	for (int i = 0; i < count; i++)
		CHECK_OK(id_connect(ids[i], 0));
	printf("ready\n");
	pause();
}

static void serve_storm(int unused)
{
	storm_new(env.addr, addr_with_port(env.addr, port), 0, false);
	pause();
}

static struct storm *opened_storm(void)
{
	struct storm *storm = storm_of_clients(env.addr, addr_with_port(env.addr2, port), false);

	storm_open(storm, count);
	return storm;
}

static void open_and_close(int unused)
{
	storm_close(opened_storm(), count);
}

static void hold(int unused)
{
	struct storm *storm = opened_storm();
	struct event ev;

	printf("ready\n");
	ev = next_event(HERE, storm->channel, FOREVER);
	check_event(HERE, ev.type, ev.status, RDMA_CM_EVENT_DEVICE_REMOVAL, 0);
}

static void *time_connect(void *id)
{
	long long start = now_ms();

	CHECK_OK(id_connect(id, 0));
	establish(id, STORM_TIMEOUT_MS);
	return (void *)(intptr_t)(now_ms() - start);
}

/* The flood can overrun the server's receive queue on any stack, so a minority may be late. */
static void bystander(int unused)
{
	struct rdma_cm_id *ids[CONNECTS];
	pthread_t threads[CONNECTS];
	int prompt_connects = 0;
	void *ms;

	for (int i = 0; i < CONNECTS; i++)
		ids[i] = resolved();
	await_signal();
	for (int i = 0; i < CONNECTS; i++) {
		CHECK_EQ(pthread_create(&threads[i], NULL, time_connect, ids[i]), 0);
		sleep_ms(CONNECT_GAP_MS);
	}
	for (int i = 0; i < CONNECTS; i++) {
		CHECK_EQ(pthread_join(threads[i], &ms), 0);
		printf("connected in %ld ms\n", (intptr_t)ms);
		prompt_connects += (intptr_t)ms <= PROMPT_MS;
	}
	CHECK_RANGE(prompt_connects, CONNECTS / 2 + 1, CONNECTS);
}

static const struct {
	const char *name;
	void (*run)(int arg);
	int arg;
} roles[] = {
	{ "serve", serve, ACCEPTS },
	{ "serve-later", serve, REJECTS_FIRST },
	{ "serve-one-qp", serve, HAS_ONE_QP },
	{ "serve-storm", serve_storm },
	{ "once", once },
	{ "after-reject", after_reject },
	{ "reconnect", reconnect },
	{ "after-restart", after_restart },
	{ "flood", flood },
	{ "storm", open_and_close },
	{ "hold", hold },
	{ "bystander", bystander },
};

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);

	setlinebuf(stdout);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (!args[0] || !args[1] || strcmp(args[0], roles[i].name))
			continue;
		port = atoi(args[1]);
		count = args[2] ? atoi(args[2]) : 0;
		roles[i].run(roles[i].arg);
		return EXIT_SUCCESS;
	}
	fail(argv[0], "needs ROLE PORT; reconnect.c lists the roles");
}
