#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each allocation fails in turn; see allocation_failures.c. Debian's kernels cannot do that, so this
# group is only for "make test-debug".
#
# guest: --timeout 900

# shellcheck source-path=SCRIPTDIR/..
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=400

begin_test
modprobe sdp
# siw makes an allocation for each place in a backlog, and each would have its turn.
sysctl -q net.rdma_ucm.max_backlog=0 net.iw_cm.default_backlog=1
for driver in rxe siw; do
	topo_suites $driver
	run_suite allocation_failures
	topo_clear
done
end_test
