#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What userspace and peers can rely on over RoCE, also when things go wrong.
# needs: rdma_rxe.ko
# guest: --timeout 280

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=130

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
# network/faults.sh tests the other order.
modprobe ib_uverbs

begin_test
topo_suites rxe
start_peer_timeouts
for suite in connections bind_and_listen killed_process ucm_commands ucm_events \
	cm_messages malformed_mads device_hotplug many_connections; do
	run_suite $suite
done
finish_peer_timeouts
end_test
