#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Multicast on RoCE. mckey's datagrams must reach a group's member; rxe does not loop
# multicast back, so that takes two guests. Then the cases of ucm_multicast.c.
#
# needs: rdma_rxe.ko mckey
# also selected by: roce roce_multicast
# guest: --pair --cpus 1 --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# A group from the range that is reserved for documentation.
readonly GROUP=233.252.0.1

# multicast [SENDER_OPTION]...
multicast()
{
	local log=$CASE_DIR/output

	defer cat "$log"
	if [ "$GUEST" = 0 ]; then
		spawn stdbuf -oL mckey -m "$GROUP" -b "$ADDR4" >"$log"
		wait_for 30 grep -q "joined dgid: ::ffff:$GROUP" "$log"
		barrier
		wait $!
		grep -q "receiving data transfers" "$log"
	else
		barrier
		# mckey destroys its QP without waiting for its sends, which rxe makes
		# from a work item. On one CPU, at the lowest priority, it must wait.
		chrt --idle 0 mckey -m "$GROUP" -b "$ADDR4" -s -C 100 "$@" >"$log"
	fi
	grep -q "return status 0" "$log"
}

begin_test
topo_cable rxe
run_case "mckey" multicast
run_case "mckey from a send-only member" multicast -o
topo_clear

topo_suites rxe
run_suite ucm_multicast
end_test
