/* SPDX-License-Identifier: GPL-2.0 */
/* The workloads of cmbench. Each prints one line "NAME VALUE" for each of its figures. */
#ifndef BENCH_H
#define BENCH_H

#include "storm.h"

#define WARM_UP 20

/* Print the microseconds for each of @count connections since @start_us. */
static inline void print_each(long long start_us, int count)
{
	printf("us %.1f\n", (double)(now_us() - start_us) / count);
}

/* speed.c */
struct storm *warmed_up(bool real_qps);
void serial_without_qps(int count);
void serial_with_qps(int count);
void all_at_once(int count);
void serve(int unused);
void remote_serial(int count);
void remote_storm(int count);
void fan_out_by_address(int addresses);
void fan_out_interleaved(int addresses);
void plain_tcp(int count);

/* memory.c */
long long free_bytes(void);
void hold(int count);

/* sockets.c */
void sdp_requests(int count);
void rsocket_requests(int count);
void tcp_requests(int count);
void fallback_requests(int count);
void sdp_many(int count);

/* operations.c */
void stay_connected(int ends);
void among_listeners(int count);

/* recovery.c */
void cold(int count);
void paced(int count);
void reconnect(int count);

#endif
