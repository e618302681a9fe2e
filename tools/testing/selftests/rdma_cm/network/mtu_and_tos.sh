#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two of ours agree on the smaller MTU, and a server's type of service marks a connection whose
# client has none. A case needs channels, which race ib_cm's timers, so the guest's clock counts
# instructions. interop/wire.sh has the cases with a stock peer.
#
# needs: rdma_rxe.ko siw.ko 8021q.ko rdmacm
# guest: --count-instructions --cpus 1 --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/channels.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/negotiation.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/sdp.sh"
. "$SELFTESTS/lib/sh/storage.sh"
. "$SELFTESTS/lib/sh/suites.sh"

readonly CLIENT_TOS=0x20 VLAN_ADDR=198.18.64.1

# The scripted peers are on a VLAN whose MTU is below its parent's. It gives the priority 2,
# which a socket gets for a ToS of 0x68, the service level 1.
add_vlan()
{
	ip link set main0 mtu 9000
	add_netdev main0.7 link main0 mtu 1500 type vlan id 7 egress-qos-map 2:1
	ip address add "$VLAN_ADDR/18" dev main0.7
	ip link set main0.7 up
	ip -netns "$PEERS" -batch - <<-END
		link add main0.7 link main0 type vlan id 7
		address add 198.18.64.2/18 dev main0.7
		link set main0.7 up
		route add local 198.18.96.0/19 dev lo
	END
	wait_for 10 has_gid rxe_main0 "$VLAN_ADDR"
}

# large_transfer ADDRESS [OPTION]
large_transfer()
{
	serve rping -s -a "$1" -p "$port" -C 1 -S "$LARGE" -V "${@:2}"
	says 'rdma-ping-0:' rping -c -a "$1" -p "$port" -C 1 -S "$LARGE" -V -v "${@:2}" >/dev/null
	wait "$server"
}

# with_jumbo NETDEV COMMAND...
with_jumbo()
{
	set_mtu "$1" 9000
	"${@:2}"
}

nvme_moves_data()
{
	ADDRESS=$PEER4 BACKING=$CASE_DIR/disk
	# From a file on overlayfs, the NVMe target would take a block size of 1.
	defer_mount -t tmpfs tmpfs "$CASE_DIR"
	truncate -s "${DISK_MIB}M" "$BACKING"
	nvme_attach
	write_and_read_back
}

# connect_once 4|6 ARGUMENT...
connect_once()
{
	local server=PEER$1

	one_connection -d "$RDMA_DEV" -a "$ADDR4" -b "${!server}" "${@:2}"
}

# agrees_on MTU CLASS
agrees_on()
{
	expect_eq "the path" "$(connect_once 4 rc "$SERVER_TOS")" "client $1 server $1 class $2"
	large_transfer "$PEER4"
	refute grep MTU_MISMATCH <<<"$(rdmacm why)"
}

# with_default_tos COMMAND...
with_default_tos()
{
	set_default_tos "$PEER_RDMA_DEV" "$SERVER_TOS"
	"$@"
}

# A bundle without messages only acknowledges one of the client's, and fits in 76 bytes.
bundles_are_marked()
{
	local with_messages="ip saddr $PEER4 $BUNDLE ip length > 76"

	watch_packets marked input "$with_messages ip dscp $((SERVER_TOS >> 2))"
	watch_packets others input "$with_messages ip dscp != $((SERVER_TOS >> 2))"
	checked_storm -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" short 400
	[ "$(count_packets marked)" -gt 10 ] || fail "only $(count_packets marked) marked bundles"
	expect_eq "bundles without the mark" "$(count_packets others)" 0
}

# strict_adapter v1|v2
strict_adapter()
{
	use_profile bnxt_re hca0 hca1
	roce_default_mode hca0 "$1"
	with_jumbo "$NETDEV" agrees_on 1024 "$SERVER_TOS"
}

# smaller_ib_port HCA
# Both adapters refuse an MTU above their port's. The listener's ToS must have no effect.
smaller_ib_port()
{
	fabric_cable
	hca_off "$1"
	port_write "$1" mtu 2048
	hca_on "$1"
	set_quirk hca0 strict_mtu 1
	set_quirk hca1 strict_mtu 1
	sm_start
	wait_active hca0 hca1
	topo_ipoib
	agrees_on 2048 0
}

# An early copy could come between the scripted peer and the packet whose ToS it reads.
scripted_cases()
{
	local depth=${#deferred[@]}

	set_parameter early_retries N
	run_tap "scripted peers" negotiation -d rxe_main0 -a "$VLAN_ADDR" -n "$PEERS"
	run_deferred "$depth"
}

begin_test
use_configfs
trace_failures

topo_veth rxe
load_sdp
run_case "from 9000 to 1500" with_jumbo "$NETDEV" agrees_on 1024 "$SERVER_TOS"
run_case "from 1500 to 9000" with_jumbo "$PEER_NETDEV" agrees_on 1024 "$SERVER_TOS"
run_case "from 9000 to 9000" with_jumbo "$NETDEV" with_jumbo "$PEER_NETDEV" \
	agrees_on 4096 "$SERVER_TOS"
run_case "rping with QPs of its own, from 9000 to 1500 over IPv6" \
	with_jumbo "$NETDEV" large_transfer "$PEER6" -q
run_case "NVMe-oF from 9000 to 1500" with_jumbo "$NETDEV" nvme_moves_data
marked_case "default_roce_tos marks both directions" "$SERVER_TOS" "$SERVER_TOS" \
	with_default_tos large_transfer "$PEER4"
marked_case "so does a listener's ToS, over IPv6" "$SERVER_TOS" "$SERVER_TOS" \
	connect_once 6 rc "$SERVER_TOS"
marked_case "so does an SDP listener's" "$SERVER_TOS" "$SERVER_TOS" \
	connect_once 4 sdp "$SERVER_TOS"
marked_case "a client's own ToS comes first" "$CLIENT_TOS" "$CLIENT_TOS" \
	connect_once 4 rc "$SERVER_TOS" "$CLIENT_TOS"
run_case "the server's bundles are marked" with_default_tos bundles_are_marked
topo_clear

topo_roce both
run_case "an adapter that refuses too large an MTU, in RoCE v2" strict_adapter v2
run_case "and in RoCE v1" strict_adapter v1
topo_clear

run_case "InfiniBand, to a port with a smaller MTU" smaller_ib_port hca1
run_case "InfiniBand, from such a port" smaller_ib_port hca0

# These come late, because they leave MTU_MISMATCH in the journal.
topo_suites rxe
add_vlan
scripted_cases
topo_clear

topo_veth siw
marked_case "siw: a listener's ToS marks the server's packets" "$SERVER_TOS" 0 \
	connect_once 4 rc "$SERVER_TOS"
marked_case "siw: each end has its own, over IPv6" "$SERVER_TOS" "$CLIENT_TOS" \
	connect_once 6 rc "$SERVER_TOS" "$CLIENT_TOS"
judge_marks
end_test
