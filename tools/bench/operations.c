// SPDX-License-Identifier: GPL-2.0
/* The workloads that operations.sh needs beside its commands. */
#include "bench.h"

#define FIRST_PORT		10000
#define CONNECTS_AMONG_LISTENERS 50

static void start_client(struct rdma_event_channel *channel, union addr dst)
{
	struct rdma_cm_id *id;

	CHECK_OK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	CHECK_OK(rdma_resolve_addr(id, &env.addr.sa, &dst.sa, STORM_TIMEOUT_MS));
}

/* Answer one event of a client or a server. Returns true if that end is now established. */
static bool answer_event(struct rdma_event_channel *channel)
{
	struct event ev = next_event(HERE, channel, FOREVER);
	struct rdma_conn_param param = conn_param(0);

	CHECK_EQ(ev.status, 0);
	switch (ev.type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		CHECK_OK(rdma_resolve_route(ev.id, STORM_TIMEOUT_MS));
		return false;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		CHECK_OK(rdma_connect(ev.id, &param));
		return false;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		CHECK_OK(rdma_accept(ev.id, &param));
		return false;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		CHECK_OK(rdma_establish(ev.id));
		return true;
	default:
		CHECK_EQ(ev.type, RDMA_CM_EVENT_ESTABLISHED);
		return true;
	}
}

/*
 * Hold @ends established ids, two for each connection, and say "ready". When the device is removed,
 * destroy each id as it is told, and exit.
 */
void stay_connected(int ends)
{
	struct rdma_cm_id *listener = id_bound(RDMA_PS_TCP, env.addr2);
	struct rdma_event_channel *channel = listener->channel;
	int started = 0, established = 0;

	CHECK_OK(rdma_listen(listener, LOSSLESS_BATCH));
	while (established < ends) {
		for (int i = 0; i < LOSSLESS_BATCH && started < ends; i++, started += 2)
			start_client(channel, id_local(listener));
		while (established < started)
			established += answer_event(channel);
	}
	puts("ready");
	fflush(stdout);

	for (int left = established + 1; left; left--) {
		struct event ev = next_event(HERE, channel, FOREVER);

		/* The other end may have been told first. */
		if (ev.type != RDMA_CM_EVENT_DISCONNECTED)
			CHECK_EQ(ev.type, RDMA_CM_EVENT_DEVICE_REMOVAL);
		CHECK_OK(rdma_destroy_id(ev.id));
	}
}

/* Open @count listeners, each of which a port mapper has to map, and then connect to one more. */
void among_listeners(int count)
{
	struct rdma_event_channel *channel = channel_new();
	long long start = now_us();

	for (int i = 0; i < count; i++) {
		struct rdma_cm_id *id;

		CHECK_OK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
		CHECK_OK(id_bind(id, addr_with_port(env.addr2, FIRST_PORT + i)));
		CHECK_OK(rdma_listen(id, 1));
	}
	printf("listen %.1f\n", (double)(now_us() - start) / count);
	serial_with_qps(CONNECTS_AMONG_LISTENERS);
}
