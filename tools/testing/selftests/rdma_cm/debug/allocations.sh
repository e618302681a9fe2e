#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation fails in turn; see allocation_failures.c. Debian's kernels have no fault
# injection, so this group is only for "make test-debug".
#
# needs: siw.ko rdma_rxe.ko sdp.ko /sys/kernel/debug/failslab
# guest: --timeout 900

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=400

begin_test
modprobe sdp
# siw allocates once for each slot of a backlog, and the sweep would fail each of those in turn.
sysctl -q net.rdma_ucm.max_backlog=0 net.iw_cm.default_backlog=1
for driver in rxe siw; do
	topo_suites $driver
	run_suite allocation_failures
	topo_clear
done
end_test
