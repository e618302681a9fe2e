#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keepalive between two hosts, of which guest 1 has the distribution's modules.
#
# needs: rdma_rxe.ko siw.ko
# guest: --pair --modules ours,stock --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"
. "$SELFTESTS/lib/sh/idle_peers.sh"

count_answers()
{
	echo "$(<"/sys/class/infiniband/$RDMA_DEV/ports/1/cm_rx_msgs/sidr_rep")"
}

has_answers()
{
	[ "$(count_answers)" -ge "$1" ]
}

# The probes begin once the connections exist, and none of those may end while the peer is there.
stock_peer_dies()
{
	start_idle_rping
	attach_remote_nvme
	if [ "$GUEST" = 0 ]; then
		rdmacm keepalive set 2s
		defer rdmacm keepalive unset
		wait_for 20 has_answers 3
		rdmacm why ended 2>&1 | grep "No connection has ended"
	fi
	pull_cable
	if [ "$GUEST" = 0 ]; then
		wait_for 20 has_ended "$IDLE_RPING"
		expect_why "owner rping" PEER_SILENT "stopped answering"
		expect_why "owner nvme_rdma" PEER_SILENT
		wait_for 20 nvme_state_is connecting
	fi
	plug_cable
	on_guest 0 wait_for 60 nvme_state_is live
	barrier
}

# firewall_ends_session PROTOCOL PORT REASONS
# Without keepalive, NVMe's own timeout ends the session.
firewall_ends_session()
{
	attach_remote_nvme keep_alive_tmo=2
	# Each guest drops what arrives, because a drop on output puts rxe's QP 1 in error.
	nft "table inet wall { chain in { type filter hook input priority 0; \
		$1 dport $2 drop; $1 sport $2 drop; }; }"
	if [ "$GUEST" = 0 ]; then
		wait_for 60 nvme_state_is connecting
		eventually 20 names_the_firewall "$3" ||
			fail "$(rdmacm why all; rdmacm why ended)"
	fi
	barrier
	nft delete table inet wall
	barrier
	on_guest 0 wait_for 60 nvme_state_is live
	barrier
}

names_the_firewall()
{
	[[ $(rdmacm why all owner nvme_rdma) =~ ($1).*firewall ]]
}

begin_test
topo_cable rxe
run_case "a stock peer answers probes; rping and NVMe-oF learn of its pulled cable" stock_peer_dies
run_case "a firewall that ends an NVMe-oF session leaves a record" \
	firewall_ends_session udp "$ROCE_PORT" "QP_ERROR|DISCONNECT_UNANSWERED"
topo_clear
topo_cable siw
run_case "so it does on iWARP" firewall_ends_session tcp 4420 DATA_UNACKNOWLEDGED
end_test
