#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A stock peer drops our early copies and hellos, and a lost message then costs as much time
# as it does between two stock hosts.
#
# needs: rdma_rxe.ko
# guest: --pair --modules ours,stock

. "$(dirname "$0")/../lib.sh"

readonly PORT=7471
# One standard retransmission fits in this, and two do not.
readonly STEP_MS=7000

# count NAME
count()
{
	echo "$(<"/sys/class/infiniband/$RDMA_DEV/ports/1/$1")"
}

# lose MESSAGE SERVER_GUEST
# Guest 1 loses the first such message from guest 0, and gets all that follows.
lose()
{
	local taken sent

	taken=$(count "cm_rx_msgs/$1") sent=$(count "cm_tx_msgs/$1")
	on_guest 1 drop_first "$1"
	if [ "$GUEST" = "$2" ]; then
		spawn connect_without_stall -d "$RDMA_DEV" -a "$ADDR4" "$PORT" "$STEP_MS"
		local server=$!
		wait_listener "$PORT"
		barrier
		wait "$server"
	else
		barrier
		connect_without_stall -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" "$PORT" "$STEP_MS"
	fi
	barrier $(($(count "cm_tx_msgs/$1") - sent))
	[ "$GUEST" = 1 ] || return 0
	expect_eq "the number of lost messages" "$(count_dropped)" 1
	expect_eq "the number that the CM took" $(($(count "cm_rx_msgs/$1") - taken)) 1
	echo "# $THEIRS were sent"
}

begin_test
topo_cable rxe
run_case "our REQ is lost on the way to a stock server" lose req 1
run_case "our REP is lost on the way to a stock client" lose rep 0
run_case "our DREQ is lost on the way to a stock client" lose dreq 0
end_test
