// SPDX-License-Identifier: GPL-2.0
/*
 * Scripted clients stop answering ARP, and then their server exits. A live
 * client connects to another listener on that port of the device. Usage, after the
 * options of lib/c/test_env.h: vanished_peers NETDEV PEERS CONNECTIONS_EACH
 */
#include <sys/wait.h>

#include "failure_trace.h"
#include "scripted_cm.h"
#include "suite.h"

#define PORT		7471
/* Past the first standard retransmission of the DREQs. */
#define WATCH_MS	6000
#define CONNECT_GAP_MS	500
/*
 * The distribution's modules post a DREQ for each connection. On rxe, every 64
 * of those stop QP 1 for the 3 s that ARP takes to give up.
 */
#define QP1_STALL_MS		8000

static void serve(int fd, int connections)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, addr_with_port(env.addr, PORT));

	ipc_send(fd, 0);
	while (connections) {
		struct event ev = next_event(HERE, listener->channel, FOREVER);

		if (ev.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
			CHECK_OK(id_accept(ev.id, 0));
			continue;
		}
		check_event(HERE, ev.type, ev.status, RDMA_CM_EVENT_ESTABLISHED, 0);
		connections--;
	}
	ipc_send(fd, 0);
	ipc_recv(fd);
}

/* @other is a listener that the REQ is modelled on. */
static void connect_peer(struct peer *peer, struct rdma_cm_id *other, int connections)
{
	for (int i = 0; i < connections; i++) {
		struct mad req = peer_req(peer, other);

		mad_set(&req, REQ_SERVICE, service_id(RDMA_PS_TCP, PORT));
		mad_set(&req, REQ_QPN, PEER_QPN + i);
		peer_send(peer, req);
		PEER_EXPECT(peer, REP);
		peer_send(peer, peer_plain(peer, RTU));
		peer_renew(peer);
	}
}

/* The peers' namespace answers ARP only for an address whose route is local. */
static void vanish(struct peer **peers, int count, const char *netdev)
{
	char command[256];
	FILE *ip;

	snprintf(command, sizeof(command), "ip -netns %s -batch -", env.peer_netns);
	ip = popen(command, "w");
	CHECK(ip);
	for (int i = 0; i < count; i++)
		fprintf(ip, "route add blackhole %s table local\n", addr_text(peers[i]->addr));
	CHECK_EQ(pclose(ip), 0);
	shell("ip neighbour flush dev %s", netdev);
}

/* Returns how long it took. */
static int time_live_connect(struct peer *live, struct rdma_cm_id *listener)
{
	long long start = now_ms();
	struct rdma_cm_id *id;
	struct mad rep;

	peer_renew(live);
	id = peer_drive_passive(live, listener, REQ_RECEIVED);
	CHECK_OK(id_accept(id, 0));
	do {
		if (!peer_receive(live, &rep, start + QP1_STALL_MS - now_ms()))
			fail(HERE, "the live client got no REP in %d ms", QP1_STALL_MS);
	} while (mad_get(&rep, MAD_ATTR) != REP || mad_get(&rep, REMOTE_ID) != live->id);
	live->remote_id = mad_get(&rep, LOCAL_ID);
	peer_send(live, peer_plain(live, RTU));
	EXPECT(id, ESTABLISHED, 0);

	/* Of the ways to end it, this one needs no message from the port. */
	peer_send(live, peer_rej(live, ABOUT_OTHER, REJ_CONSUMER));
	EXPECT(id, REJECTED, REJ_CONSUMER);
	id_free(id);
	return now_ms() - start;
}

static bool has_exited(struct child child)
{
	siginfo_t info = {};

	CHECK_OK(waitid(P_PID, child.pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

/* As rxe counts them. */
static long count_posted(void)
{
	return cm_counter(env.device, "hw_counters/sent_pkts");
}

int main(int argc, char **argv)
{
	char **args = argv + env_init(argc, argv);
	int count, each, connects = 0, slowest = 0;
	struct rdma_cm_id *listener;
	struct peer **peers, *live;
	struct child server;
	long long start;
	long posted;

	if (argv + argc - args != 3)
		fail(argv[0], "needs NETDEV PEERS CONNECTIONS_EACH");
	setlinebuf(stdout);
	count = atoi(args[1]);
	each = atoi(args[2]);
	peers = calloc(count, sizeof(*peers));
	CHECK(peers);

	server = child_start(serve, count * each);
	ipc_recv(server.fd);
	listener = id_listening(RDMA_PS_TCP, env.addr);
	for (int i = 0; i < count; i++) {
		peers[i] = peer_new();
		connect_peer(peers[i], listener, each);
	}
	ipc_recv(server.fd);
	vanish(peers, count, args[0]);
	live = peer_new();

	posted = count_posted();
	start = now_ms();
	ipc_send(server.fd, 0);
	while (now_ms() - start < WATCH_MS || !has_exited(server)) {
		int ms;

		sleep_ms(CONNECT_GAP_MS);
		ms = time_live_connect(live, listener);
		connects++;
		slowest = ms > slowest ? ms : slowest;
	}
	child_finish(server);
	posted = count_posted() - posted;
	printf("in %lld ms, the slowest connect took %d ms and %ld packets were posted\n",
	       now_ms() - start, slowest, posted);
	if (modules_are_ours()) {
		CHECK_RANGE(slowest, 0, PROMPT_MS);
		/* One for each dead peer at most; the live one had a REP or two each time. */
		CHECK_RANGE(posted, connects, count + 4 * connects);
	}
	return EXIT_SUCCESS;
}
