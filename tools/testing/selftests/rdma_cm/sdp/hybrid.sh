#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hybrid sockets: the socket suite when they get SDP and when they fall back, and what only they do.
#
# needs: rdma_rxe.ko siw.ko
# guest: --threads multi --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/portmap.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

silent_peers()
{
	add_loss_chain
	ip neighbour add 192.0.2.77 lladdr 02:00:00:00:00:77 dev "$NETDEV"
	ip route add 192.0.2.77 dev "$NETDEV" src "$ADDR4" table 4791
	BREAK="nft add rule inet rdma_cm_test loss udp dport $ROCE_PORT drop" \
		RESTORE="nft flush chain inet rdma_cm_test loss" \
		sdp_hybrid -y roce "$PEER4" "$PEER6" silence:
}

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_veth rxe
run_sdp sdp_calls -y
run_tap "sdp_calls after a fallback" sdp_calls -y tcp "$PEER4" "$PEER6"
run_sdp sdp_hybrid -y
run_sdp sdp_beyond_tcp -y "makes them deep"
run_sdp sdp_load -y "end at any moment" hybrid:
run_tap "sdp_hybrid on rxe" silent_peers
topo_clear

topo_veth siw
# shellcheck disable=SC2119 # it has no settings
start_mapper
run_sdp sdp_calls -y -s
run_sdp sdp_hybrid -y -s
end_test
