// SPDX-License-Identifier: GPL-2.0
/* Measure the time to connect when nothing goes wrong. */
#include <glob.h>

#include "bench.h"

/* The port of a server that runs in another process. */
#define PORT			7471
#define REQUESTS_PER_ADDRESS	64
#define MESSAGES_PER_CONNECTION	5

/* Returns the microseconds that it has taken until both ends were established. */
static long long one_at_a_time(struct storm *storm, int count)
{
	long long setup_us = 0;

	while (count--) {
		setup_us -= now_us();
		storm_open(storm, 1);
		setup_us += now_us();
		storm_close(storm, 1);
	}
	return setup_us;
}

static struct storm *warm_up(struct storm *storm)
{
	one_at_a_time(storm, WARM_UP);
	return storm;
}

struct storm *warmed_up(bool real_qps)
{
	return warm_up(storm_new(env.addr, env.addr2, 0, real_qps));
}

static struct storm *warmed_up_remote(void)
{
	return warm_up(storm_of_clients(env.addr, addr_with_port(env.addr2, PORT), false));
}

static void serial(struct storm *storm, int count)
{
	long long start = now_us(), setup_us = one_at_a_time(storm, count);

	print_each(start, count);
	printf("setup %.1f\n", (double)setup_us / count);
}

void serial_without_qps(int count)
{
	serial(warmed_up(false), count);
}

void serial_with_qps(int count)
{
	serial(warmed_up(true), count);
}

void remote_serial(int count)
{
	serial(warmed_up_remote(), count);
}

/* Sum one group of ib_cm's sysfs counters, over all message types and all devices. */
static long count_messages(const char *group)
{
	char wildcard[128];
	long total = 0;
	glob_t files;

	snprintf(wildcard, sizeof(wildcard), "/sys/class/infiniband/*/ports/*/%s/*", group);
	CHECK_EQ(glob(wildcard, 0, NULL, &files), 0);
	for (size_t i = 0; i < files.gl_pathc; i++)
		total += read_number("%s", files.gl_pathv[i]);
	globfree(&files);
	return total;
}

static void burst(struct storm *storm, int count)
{
	long retransmits = count_messages("cm_tx_retries"), sent = count_messages("cm_tx_msgs");
	long long start = now_us();

	storm_open(storm, count);
	storm_close(storm, count);
	print_each(start, count);
	printf("sent %ld\n", count_messages("cm_tx_msgs") - sent);
	printf("retransmits %ld\n", count_messages("cm_tx_retries") - retransmits);
}

void all_at_once(int count)
{
	burst(warmed_up(false), count);
}

void remote_storm(int count)
{
	burst(warmed_up_remote(), count);
}

/* The server has @addresses in a row. Any message beyond the five of a connection is excess. */
static void fan_out(int addresses, int in_a_row)
{
	struct storm *storm = storm_of_clients(env.addr, addr_with_port(env.addr2, PORT), false);
	int count = REQUESTS_PER_ADDRESS * addresses;
	long long start;
	long messages;

	/* The warm-up resolves each neighbour. */
	storm->destinations = addresses;
	storm->in_a_row = 1;
	while (storm->count < addresses)
		storm_open(storm, 1);
	storm_close(storm, addresses);

	storm->in_a_row = in_a_row;
	messages = -count_messages("cm_tx_msgs") - count_messages("cm_rx_msgs");
	start = now_us();
	storm_open(storm, count);
	storm_close(storm, count);
	print_each(start, count);
	messages += count_messages("cm_tx_msgs") + count_messages("cm_rx_msgs");
	printf("excess %.1f\n", 1000.0 * (messages - MESSAGES_PER_CONNECTION * count) / messages);
}

void fan_out_by_address(int addresses)
{
	fan_out(addresses, REQUESTS_PER_ADDRESS);
}

void fan_out_interleaved(int addresses)
{
	fan_out(addresses, 1);
}

void serve(int unused)
{
	storm_new(env.addr, addr_with_port(env.addr, PORT), 0, false);
	pause();
}

static void *close_after_client(void *arg)
{
	for (;;) {
		int fd = accept((intptr_t)arg, NULL, NULL);
		char byte;

		CHECK_OK(fd);
		CHECK_EQ(read(fd, &byte, 1), 0);
		close(fd);
	}
	return NULL;
}

static void tcp_connections(union addr dst, int count)
{
	while (count--) {
		int fd = socket(AF_INET, SOCK_STREAM, 0);
		char byte;

		CHECK_OK(connect(fd, &dst.sa, addr_len(dst)));
		CHECK_OK(shutdown(fd, SHUT_WR));
		CHECK_EQ(read(fd, &byte, 1), 0);
		close(fd);
	}
}

/* As with RDMA, the client waits until the server's thread has closed too. */
void plain_tcp(int count)
{
	intptr_t listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t len = addr_len(env.addr2);
	union addr dst = env.addr2;
	pthread_t thread;
	long long start;

	CHECK_OK(bind(listener, &dst.sa, len));
	CHECK_OK(getsockname(listener, &dst.sa, &len));
	CHECK_OK(listen(listener, 1));
	CHECK_EQ(pthread_create(&thread, NULL, close_after_client, (void *)listener), 0);
	tcp_connections(dst, WARM_UP);
	start = now_us();
	tcp_connections(dst, count);
	print_each(start, count);
}
