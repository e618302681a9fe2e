#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What userspace and peers can rely on over iWARP, also when things go wrong.
#
# needs: siw.ko

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
# network/faults.sh tests the other order.
modprobe ib_uverbs

begin_test
topo_suites siw
# A host that is silent then costs 7 s, not 2 minutes.
set_sysctl net/ipv4/tcp_syn_retries 2
start_peer_timeouts
for suite in connections bind_and_listen killed_process ucm_commands ucm_events \
	ucm_multicast mpa_peer device_hotplug many_connections; do
	run_suite $suite
done
finish_peer_timeouts
end_test
