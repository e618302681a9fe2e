#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A stock peer drops our early copies and hellos, and a lost message then costs as much time
# as it does between two stock hosts. "rdmacm ping" needs nothing of that peer.
#
# needs: rdma_rxe.ko
# guest: --pair --modules ours,stock

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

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

ping_server()
{
	[ "$GUEST" = 0 ] || { spawn rping -s -P -a "$ADDR4" -p "$PORT"; wait_listener "$PORT"; }
	barrier
	on_guest 0 says_ping "data      ok" "size 1024"
	barrier
	on_guest 1 drop meta length gt 1000
	barrier
	on_guest 0 expect_ping_failure data "$PEER4 $PORT" "LARGE_PACKETS_LOST size 1024 largest 512"
	barrier
}

says_ping()
{
	has_all "$(rdmacm ping "$PEER4" "$PORT")" "$@"
}

# The stock modules drop what exceeds rping's backlog of 3, without an MRA.
fill_backlog()
{
	for _ in 1 2 3; do
		refute rdmacm ping "$PEER4" "$PORT" timeout 200ms
	done
	expect_ping_failure request "$PEER4 1" "Nothing listens"
	expect_ping_failure request "$PEER4 $PORT timeout 200ms" "its host had answered" \
		"drop requests at a full backlog"
}

full_backlog()
{
	if [ "$GUEST" = 1 ]; then
		spawn rping -s -a "$ADDR4" -p "$PORT"
		wait_listener "$PORT"
		kill -STOP $!
	fi
	barrier
	on_guest 0 fill_backlog
	barrier
}

begin_test
topo_cable rxe
run_case "our REQ is lost on the way to a stock server" lose req 1
run_case "our REP is lost on the way to a stock client" lose rep 0
run_case "our DREQ is lost on the way to a stock client" lose dreq 0
run_case "ping tries full-size packets on a stock server" ping_server
run_case "a stock server with a full backlog is not called filtered or dead" full_backlog
end_test
