#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The socket suite on TCP, as the control, and SDP on rxe: the same suite, load,
# loss, a dead peer, removal, a scripted CM, and what tshark makes of it.
#
# needs: rdma_rxe.ko reluctant_arming.ko tshark tcpdump
# guest: --threads multi --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/sdp.sh"
. "$SELFTESTS/lib/sh/suites.sh"

dead_peer()
{
	add_loss_chain
	BREAK="nft add rule inet rdma_cm_test loss udp dport $ROCE_PORT drop" \
		RESTORE="nft flush chain inet rdma_cm_test loss" \
		sdp_beyond_tcp roce "$PEER4" "$PEER6" "dead peer"
}

# The reply is still unacknowledged when its device is replaced.
last_reply()
{
	add_loss_chain
	BREAK="nft add rule inet rdma_cm_test loss udp dport $ROCE_PORT drop" \
		RESTORE="rdma link delete $PEER_RDMA_DEV && nft flush chain inet rdma_cm_test loss &&
			rdma link add $PEER_RDMA_DEV type rxe netdev $PEER_NETDEV" \
		sdp_beyond_tcp roce "$PEER4" "$PEER6" "last reply"
}

decoded()
{
	local capture=${RESULTS:-$CASE_DIR}/sdp.pcap

	capture_start "$capture" "udp port $ROCE_PORT"
	sdp_calls roce "$PEER4" "$PEER6" "half close"
	capture_stop
	judge sdp/check_sdp.py "$capture" "$ADDR4" "$PEER4"
}

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_veth rxe
run_tap "sdp_calls on TCP" sdp_calls tcp "$PEER4" "$PEER6"
run_sdp sdp_calls
run_sdp sdp_beyond_tcp
# Linux 6.1 does not show SOL_SOCKET's options to a protocol.
[[ $(uname -r) == 6.1.* ]] || run_sdp sdp_beyond_tcp filter
run_sdp sdp_load
run_case "random sizes with loss" lossy_transfer udp dport $ROCE_PORT
run_case "keepalive finds a dead peer" dead_peer
run_case "tshark decodes Hello and the headers" decoded
run_case "a last reply that goes with its device is an error" last_reply
topo_clear
topo_single rxe
removal_cases
topo_clear
topo_suites rxe
run_suite sdp_hello
topo_clear
modprobe reluctant_arming
defer unload reluctant_arming
topo_veth rxe
run_tap "CQs that are armed as on bnxt_re" sdp_load roce "$PEER4" "$PEER6" "round trips"
end_test
