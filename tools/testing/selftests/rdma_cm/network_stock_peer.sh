#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Early repeats also help when the other side has the distribution's modules.
#
# guest: --pair --modules ours,stock

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"

readonly PORT=7471

# lose MESSAGE SERVER_GUEST
# Guest 1 loses the first such message from guest 0.
lose()
{
	on_guest 1 drop_first "$1"
	if [ "$GUEST" = "$2" ]; then
		spawn brisk -d "$RDMA_DEV" -a "$ADDR4" "$PORT"
		local server=$!
		wait_listener "$PORT"
		barrier
		wait "$server"
	else
		barrier
		brisk -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" "$PORT"
	fi
	[ "$GUEST" = 0 ] || expect_eq "the number of lost messages" "$(count_dropped)" 1
}

begin_test
topo_cable rxe
run_case "our REQ is lost on the way to a stock server" lose req 1
run_case "our REP is lost on the way to a stock client" lose rep 0
run_case "our DREQ is lost on the way to a stock client" lose dreq 0
end_test
