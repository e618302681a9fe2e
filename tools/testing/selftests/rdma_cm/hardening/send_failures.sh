#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each send fails in turn, on simulated InfiniBand; see send_failures.c.
#
# needs: sdp.ko
# also selected by: hardening_sends
# guest: --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"

CASE_TIMEOUT=350

on_alternate_paths()
{
	local early=/sys/module/ib_cm/parameters/early_retries

	topo_partitions
	echo N >$early
	run_case "LAP, MRA and APR find the queue full" run_path_case lap_with_full_queue \
		SEND_FAILED
	run_case "LAP, MRA and APR are refused" run_path_case lap_with_refused_post SEND_FAILED
	run_case "LAP, MRA and APR complete badly" run_path_case lap_with_bad_completion SEND_FAILED
	echo Y >$early
}

begin_test
modprobe sdp
trace_failures
depth=${#deferred[@]}
on_alternate_paths
run_deferred "$depth"
topo_ib peer
run_tap "failing sends" send_failures -d hca0 -a "$ADDR4"
end_test
