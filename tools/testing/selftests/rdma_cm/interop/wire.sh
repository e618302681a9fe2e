#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# tshark finds in our MADs what userspace asked for. Each guest checks what it
# sent, so the stock one proves the expectations in the same run.
#
# needs: rdma_rxe.ko tshark tcpdump
# guest: --pair --modules ours,stock

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"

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

begin_test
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
run_tap tshark "$SELFTESTS/interop/check_mads.py" "$CAPTURE" "${exchanges[@]}"
end_test
