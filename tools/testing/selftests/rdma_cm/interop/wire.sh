#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tshark finds in our MADs what userspace asked for. Each guest checks what it
# sent, so the stock one proves the expectations in the same run. Then the two hosts differ in
# their MTU or their default ToS.
#
# needs: rdma_rxe.ko tshark tcpdump rdmacm
# guest: --pair --modules ours,stock

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"
. "$SELFTESTS/lib/sh/negotiation.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

readonly CAPTURE=${RESULTS:-$SYNC_DIR}/guest$GUEST.pcap
readonly ROLES=(server client)
readonly PCAP_HEADER_LEN=24
port=7000
exchanges=()

has_sent_mra()
{
	[ "$(stat -c %s "$CASE_DIR/mra")" -gt "$PCAP_HEADER_LEN" ]
}

answer_after_mra()
{
	wait_for 30 has_sent_mra
	touch "$SYNC_DIR/$port/go"
}

# An MRA answers a duplicate REQ that arrives before the server has accepted. Earlier
# exchanges may have had one by chance, so this one has a capture of its own.
slow_exchange()
{
	capture_start "$CASE_DIR/mra" \
		"src $ADDR4 and udp[8] = 0x64 and udp[44:2] = ${CM_ATTRIBUTE[mra]}"
	exchange "$@" answer_after_mra
}

# both_ways 4|6 SCENARIO [FUNCTION]
both_ways()
{
	local server

	for server in 0 1; do
		port=$((port + 1))
		run_case "IPv$1, as ${ROLES[server]}: $2" "${3:-exchange}" $server "$1" "$2" $port
		exchanges+=("${ROLES[server != GUEST]},$2,$SYNC_DIR/$port")
	done
}

# large_transfer SERVER_GUEST
large_transfer()
{
	local options=(-p "$((port + 10 + $1))" -C 1 -S "$LARGE" -V)

	if [ "$GUEST" = "$1" ]; then
		spawn rping -s -a "$ADDR4" "${options[@]}"
		wait_listener "${options[1]}"
		barrier
		wait $!
	else
		barrier
		rping -c -a "$PEER4" "${options[@]}" -v | grep -c "^ping data: rdma-ping-0:"
	fi
	barrier
}

# larger_client SERVER_GUEST
# Small messages flow, as between two stock hosts. Only our server has something to record.
larger_client()
{
	on_guest $((1 - $1)) set_mtu "$NETDEV" 9000
	barrier
	exchange "$1" 4 client-closes $((port + 1 + $1))
	[ "$GUEST" = 0 ] || return 0
	if [ "$1" = 0 ]; then
		has_all "$(rdmacm why last 1)" MTU_MISMATCH "$PEER4" "$RDMA_DEV"
	else
		refute grep MTU_MISMATCH <<<"$(rdmacm why)"
	fi
}

# larger_server SERVER_GUEST
larger_server()
{
	on_guest "$1" set_mtu "$NETDEV" 9000
	large_transfer "$1"
}

# server_with_tos SERVER_GUEST
server_with_tos()
{
	on_guest "$1" set_default_tos "$RDMA_DEV" "$SERVER_TOS"
	large_transfer "$1"
}

begin_test
use_configfs
topo_cable rxe
capture_start "$CAPTURE" "udp port $ROCE_PORT"
barrier
both_ways 4 client-closes
both_ways 6 server-closes
both_ways 4 reject
both_ways 4 no-listener
both_ways 4 hold-request slow_exchange
both_ways 4 sidr
both_ways 6 sidr-reject
capture_stop
run_tap tshark judge interop/check_mads.py "$CAPTURE" "${exchanges[@]}"
run_case "a stock server with a smaller MTU accepts us" larger_client 1
run_case "we accept a stock client with a larger MTU, and record that" larger_client 0
run_case "a stock server takes our smaller MTU" larger_server 1
run_case "we take a stock client's smaller MTU" larger_server 0
marked_case "our default ToS marks our packets to a stock client" "$SERVER_TOS" 0 server_with_tos 0
marked_case "a stock server's default ToS marks nothing" 0 0 server_with_tos 1
judge_marks
end_test
