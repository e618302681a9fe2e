#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hcasim's RoCE mode in one guest, checked by what tcpdump sees on the interface.
#
# needs: rdma_rxe.ko bonding.ko tshark mckey tcpdump
# long guest: --modules stock --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly V1="ether proto 0x8915" V2="udp dst port $ROCE_PORT"
readonly SIZE=20000 GROUP=233.252.0.1

# connects ADDRESS [SERVER_PREFIX]...
connects()
{
	port=$((port + 1))
	serve "${@:2}" rping -s -a "$1" -p "$port" -C 2 -S "$SIZE" -V
	says 'rdma-ping-1:' rping -c -a "$1" -p "$port" -C 2 -S "$SIZE" -V -v >/dev/null
	wait "$server"
}

# frames FILTER
frames()
{
	tcpdump -Z root -n -r "$CASE_DIR/pcap" "$1" 2>/dev/null | grep -c '^[0-9]' || true
}

# carried_by FILTER COMMAND...
# Two Reads and two Writes, at an MTU of 1,024, are all in such frames.
carried_by()
{
	capture_start "$CASE_DIR/pcap"
	"${@:2}"
	capture_stop
	[ "$(frames "$1")" -gt $((4 * SIZE / 1024)) ] || fail "only $(frames "$1") frames are '$1'"
}

version_2()
{
	carried_by "ip and $V2" connects "$PEER4"
	carried_by "ip6 and $V2" connects "$PEER6"
}

version_1()
{
	roce_default_mode hca0 v1
	defer roce_default_mode hca0 v2
	connects "$PEER6"
	carried_by "$V1" connects "$PEER4"
	expect_eq "frames of v2" "$(frames "$V2")" 0
	tshark -r "$CASE_DIR/pcap" >"$CASE_DIR/text"
	grep -m1 "::ffff:$PEER4 .* ::ffff:$ADDR4 RoCE .*ConnectReply" "$CASE_DIR/text"
	grep -m1 "RC RDMA Read Response Middle" "$CASE_DIR/text"
	refute grep -i malformed "$CASE_DIR/text"
}

own_address()
{
	ip address add 192.0.2.3/24 dev "$NETDEV"
	defer ip address delete 192.0.2.3/24 dev "$NETDEV"
	wait_for 10 has_gid hca0 192.0.2.3
	carried_by "$V2 and host 192.0.2.3" connects 192.0.2.3
}

has_counted()
{
	[ "$(port_counter "$1" "$2")" -gt 0 ]
}

# Change the base version of a REQ on its way.
damaged_frame()
{
	nft -f - <<-END
		add table ip damage
		add chain ip damage in { type filter hook prerouting priority 0; }
		add rule ip damage in udp dport $ROCE_PORT @th,224,8 set 2
	END
	defer nft delete table ip damage
	spawn rping -c -a "$PEER4" -p 1
	wait_for 10 has_counted hca1 bad_icrc
}

follows_link()
{
	ip link set "$PEER_NETDEV" down
	wait_for 10 port_is DOWN hca0 hca1
	ip link set "$PEER_NETDEV" up
	wait_active hca0 hca1
	ip link delete "$NETDEV"
	wait_for 10 port_is DOWN hca0 hca1
	refute has_gid hca0 "$ADDR4"
}

on_vlan()
{
	add_netdev cm0.7 link cm0 type vlan id 7
	configure_netdev cm0.7 198.51.100.1 2001:db8:1::1
	"${AT_PEER[@]}" ip link add cm1.7 link cm1 type vlan id 7
	defer "${AT_PEER[@]}" ip link delete cm1.7
	"${AT_PEER[@]}" ip address add 198.51.100.2/24 dev cm1.7
	"${AT_PEER[@]}" ip link set cm1.7 up
	wait_for 20 ping -q -c1 -W1 198.51.100.2
	wait_for 10 has_gid hca0 198.51.100.1
	wait_for 10 has_gid hca1 198.51.100.2
	carried_by "vlan 7 and $V1" connects 198.51.100.2 "${AT_PEER[@]}"
}

multicast()
{
	local log=$CASE_DIR/receiver

	defer cat "$log"
	spawn "${AT_PEER[@]}" stdbuf -oL mckey -m "$GROUP" -b "$PEER4" -C 1 >"$log"
	server=$!
	wait_for 20 grep -q "joined dgid: ff0e:" "$log"
	says "return status 0" mckey -m "$GROUP" -b "$ADDR4" -s -C 10
	wait "$server"
	grep -q "receiving data transfers" "$log"
}

# hca2, on a bond's leg, reaches hca3 through a router.
routed()
{
	modprobe bonding max_bonds=0
	add_namespace router
	add_namespace far
	add_netdev leg0 type veth peer name near netns router
	add_netdev bond0 type bond mode active-backup
	ip link set leg0 master bond0
	configure_netdev bond0 198.51.100.1 2001:db8:1::1
	ip link add far0 type veth peer name far netns router
	configure_netdev far0 203.0.113.2 2001:db8:2::2 far
	in_namespace router sysctl -qw net.ipv4.ip_forward=1
	ip -n router -batch - <<-END
		address add 198.51.100.254/24 dev near
		address add 203.0.113.254/24 dev far
		link set near up
		link set far up
	END
	ip route add 203.0.113.0/24 via 198.51.100.254
	ip -n far route add default via 203.0.113.254
	roce_add hca2 leg0 v2
	roce_add hca3 far0 v2 1024 far
	wait_for 20 ping -q -c1 -W1 203.0.113.2
	connects 203.0.113.2 nsenter --net=/run/netns/far
}

# rxe has the UDP port, and a device on the other end.
beside_rxe()
{
	modprobe rdma_rxe
	hca_off hca1
	defer hca_on hca1
	add_rdma_device rxe "$PEER_NETDEV"
	connects "$PEER4"
}

begin_test
topo_roce both
run_case "v2 over IPv4 and IPv6" version_2
run_case "v1, as tshark decodes it" version_1
run_case "a port's own address" own_address
run_case "a frame with a wrong ICRC is discarded" damaged_frame
run_case "rxe in the same guest" beside_rxe
run_case "v2 from a bond through a router into a namespace" routed
run_case "a port follows its interface" follows_link
topo_clear

topo_roce v1 v1 peer
run_case "v1 on a VLAN into a namespace" on_vlan
run_case "v1 multicast" multicast
end_test
