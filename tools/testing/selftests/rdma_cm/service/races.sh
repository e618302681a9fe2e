#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands that Linux 6.12 lacks, raced on InfiniBand, and among all others on rxe.
#
# needs: rdma_rxe.ko
# long guest: --kernel 7.3 --threads multi --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=250

begin_test
if_ours trace_failures
topo_suites rxe
run_suite command_races
topo_clear
topo_ipoib_partitions
run_tap "services" run_on_partitions service_races
end_test
