// SPDX-License-Identifier: GPL-2.0
/*
 * Run one workload through librdmacm, against whichever connection manager is loaded.
 *
 *	cmbench -d DEVICE -a CLIENT -b SERVER WORKLOAD COUNT
 */
#include "bench.h"

static const struct {
	const char *name;
	void (*run)(int count);
} workloads[] = {
	{ "made-up", serial_without_qps },
	{ "real", serial_with_qps },
	{ "storm", all_at_once },
	{ "serve", serve },
	{ "remote", remote_serial },
	{ "remote-storm", remote_storm },
	{ "fan-out", fan_out_by_address },
	{ "interleaved", fan_out_interleaved },
	{ "tcp", plain_tcp },
	{ "hold", hold },
	{ "stay", stay_connected },
	{ "listeners", among_listeners },
	{ "cold", cold },
	{ "paced", paced },
	{ "reconnect", reconnect },
	{ "sdp-requests", sdp_requests },
	{ "rsockets-requests", rsocket_requests },
	{ "tcp-requests", tcp_requests },
	{ "fallback-requests", fallback_requests },
	{ "sdp-many", sdp_many },
};

int main(int argc, char **argv)
{
	int first = env_init(argc, argv);
	int count = argc - first == 2 ? atoi(argv[first + 1]) : 0;

	for (size_t i = 0; count > 0 && i < ARRAY_SIZE(workloads); i++) {
		if (!strcmp(workloads[i].name, argv[first])) {
			workloads[i].run(count);
			return EXIT_SUCCESS;
		}
	}
	fail(argv[0], "needs one of the works that cmbench.c lists, and a count");
}
