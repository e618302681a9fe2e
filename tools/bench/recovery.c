// SPDX-License-Identifier: GPL-2.0
/* Measure the time to connect when packets are lost or the server dies. */
#include "bench.h"
#include "suite.h"

#define PACE_US	10000
#define PORT	7471

/* There is no warm-up here, since that would use up the loss that the caller has arranged. */
static struct storm *cold_storm(void)
{
	/* Open the client's device before the clock starts; the listener opens the server's. */
	id_bound(RDMA_PS_TCP, env.addr);
	return storm_new(env.addr, env.addr2, 0, false);
}

void cold(int count)
{
	struct storm *storm = cold_storm();
	long long start = now_us();

	storm_open(storm, count);
	storm_close(storm, count);
	print_each(start, count);
}

static void step_until(struct storm *storm, long long until_us)
{
	long long left;

	while ((left = until_us - now_us()) > 0)
		if (readable(storm->channel->fd, (left + 999) / 1000))
			storm_step(storm);
}

static int compare_times(const void *a, const void *b)
{
	long long left = *(const long long *)a, right = *(const long long *)b;

	return (left > right) - (left < right);
}

/*
 * Connects start at fixed intervals, so a slow one delays no other. Each is timed until the
 * server has it established too, so a lost RTU counts.
 */
void paced(int count)
{
	long long *times = calloc(count, sizeof(*times));
	struct storm *storm = cold_storm();

	storm->arrivals = calloc(count, sizeof(*storm->arrivals));
	CHECK(times && storm->arrivals);
	for (int i = 0; i < count; i++) {
		times[i] = now_us();
		storm_start(storm, 1);
		step_until(storm, times[i] + PACE_US);
	}
	storm_open(storm, 0);
	for (int i = 0; i < count; i++)
		times[i] = storm->arrivals[i] - times[i];
	qsort(times, count, sizeof(*times), compare_times);
	printf("median %lld\n", times[count / 2]);
	printf("p99 %lld\n", times[(count * 99 + 99) / 100 - 1]);
}

static void serve_when_told(int fd, int unused)
{
	/* Open the device before the clock starts. */
	id_bound(RDMA_PS_TCP, env.addr2);
	ipc_recv(fd);
	storm_new(env.addr2, addr_with_port(env.addr2, PORT), 0, false);
	ipc_send(fd, 0);
	pause();
}

static void start_serving(struct child server)
{
	ipc_send(server.fd, 0);
	ipc_recv(server.fd);
}

/*
 * Time from killing the server until every client is connected to its successor. The client drops
 * all of its connections at the first DISCONNECTED, since the others may never come.
 */
void reconnect(int count)
{
	struct child first = child_start(serve_when_told, 0);
	struct child second = child_start(serve_when_told, 0);
	struct storm *storm = storm_of_clients(env.addr, addr_with_port(env.addr2, PORT), false);
	long long start;

	start_serving(first);
	while (storm->count < count)
		storm_open(storm, LOSSLESS_BATCH);

	start = now_us();
	child_kill(first);
	start_serving(second);
	CHECK_EQ(next_event(HERE, storm->channel, STORM_TIMEOUT_MS).type,
		 RDMA_CM_EVENT_DISCONNECTED);
	while (storm->count)
		CHECK_OK(rdma_destroy_id(storm->clients[--storm->count]));
	storm_open(storm, count);
	print_each(start, count);
}
