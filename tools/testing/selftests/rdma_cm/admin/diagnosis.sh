#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# "rdmacm check" and the data of "rdmacm ping" on hosts and networks with a known trap. Host
# names, namespaces and VRFs.
#
# needs: siw.ko rdma_rxe.ko bridge.ko vrf.ko
# guest: --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

readonly SECOND4=192.0.2.3

# expect_check STATUS "OPTIONS" PART...
expect_check()
{
	local said status=0 options

	read -ra options <<<"$2"
	said=$(rdmacm "${options[@]}" check) || status=$?
	echo "$said"
	expect_eq "check's status" "$status" "$1"
	has_all "$said" "${@:3}"
}

# serve_at_peer ADDRESS
serve_at_peer()
{
	spawn "${AT_PEER[@]}" rping -s -P -a "$1" -p "$port" 2>/dev/null
	wait_for 20 peer_listens "$1"
}

peer_listens()
{
	[ -n "$(rdmacm -n peer show state listening src "$1")" ]
}

# set_mtu NETDEV MTU [NAMESPACE]
set_mtu()
{
	ip ${3:+-n "$3"} link set "$1" mtu "$2"
	defer ip ${3:+-n "$3"} link set "$1" mtu 1500
}

no_port()
{
	expect_check 2 "" "fault   port" "There is no active RDMA port"
}

# The client is stopped during the check, so that it does not slow the guest down.
healthy_host()
{
	local client before

	serve rping -s -a "$ADDR4" -p "$port" -V
	spawn rping -c -a "$ADDR4" -p "$port" -V -v >"$CASE_DIR/pings"
	client=$!
	wait_for 20 test -s "$CASE_DIR/pings"
	kill -STOP "$client"
	before=$(rdmacm -j why all)
	expect_check 0 "" "ok      connection link $RDMA_DEV/1 netdev cm0 address $ADDR4" \
		"ok      transfer link $RDMA_DEV/1" "Faults: 0. Warnings: 0."
	json_is "j['faults'] == 0 and j['kernel'] == '$(uname -r)' and len(j['modules']) == 4
		and {c['result'] for c in j['checks']} == {'ok'} and 'failures' in j
		and [c['size'] for c in j['checks'] if c['check'] == 'transfer'] == [16384]" \
		setpriv --reuid 65534 "$(command -v rdmacm)" -j -p check
	expect_eq "the failures" "$(rdmacm -j why all)" "$before"
	before=$(stat -c %s "$CASE_DIR/pings")
	kill -CONT "$client"
	wait_for 20 has_grown "$CASE_DIR/pings" $((before + 16384))
}

has_grown()
{
	[ "$(stat -c %s "$1")" -gt "$2" ]
}

no_provider()
{
	defer_mount -t tmpfs none /etc/libibverbs.d
	expect_check 2 "" "fault   connection link $RDMA_DEV/1" "install its provider library" \
		"ok      mtu"
	expect_ping_failure device "$ADDR4 $port" LIBRARY_FAILED "install its provider library"
}

link_down()
{
	add_netdev far0 type veth peer name far1
	add_rdma_device rxe far0
	expect_check 0 "" "skipped port link rxe_far0/1"
	add_address far0 198.51.100.1 2001:db8:1::1
	expect_check 2 "" "fault   port link rxe_far0/1" "The link of far0 is down" \
		"ok      transfer link $RDMA_DEV/1"
	ip link set far0 down
	expect_check 2 "" "fault   port link rxe_far0/1" "The link of far0 is down"
}

mtu_traps()
{
	set_mtu cm0 4096
	ip route add 198.51.100.0/24 via 192.0.2.9 mtu 1400
	defer ip route delete 198.51.100.0/24
	expect_check 0 "" "so the path MTU is 2048: for 4096, raise it to 4192" \
		"The route 198.51.100.0/24 has the MTU 1400" "Warnings: 2."
	serve rping -s -a "$ADDR4" -p "$port"
	spawn rping -c -a "$ADDR4" -p "$port"
	wait_for 20 shows_mtu 2048
	kill -STOP $!
	ip link set cm0 mtu 1500
	expect_check 2 "" "fault   mtu link $RDMA_DEV/1" "connections 2"
}

# Both ends of one connection have that path MTU.
shows_mtu()
{
	[ "$(rdmacm show state established | grep -c " mtu $1 ")" = 2 ]
}

plain_siw()
{
	load_plain_siw
	defer unload siw
	topo_single siw
	expect_check 0 "" "ok      transfer link siw_cm0/1" "ok      siw"
	serve rping -s -a "$ADDR4" -p "$port"
	expect_check 0 "" "warning siw link siw_cm0/1 local $ADDR4 port $port owner rping"
}

# rxe stops QP 1 when the IP stack refuses one of its packets.
own_qp1_in_error()
{
	topo_veth rxe
	nft -f - <<-END
		add table inet rdma_cm_test
		add chain inet rdma_cm_test out { type filter hook output priority 0; }
		add rule inet rdma_cm_test out udp dport $ROCE_PORT drop
	END
	defer drop_clear
	refute rdmacm ping "$PEER4" "$port" timeout 200ms
	drop_clear
	serve rping -s -a "$PEER4" -p "$port"
	expect_ping_failure device "$PEER4 $port" QP1_IN_ERROR "Our own QP 1 on rxe_cm0"
	rdmacm timeout set 500ms
	defer rdmacm timeout unset
	refute rping -c -a "$PEER4" -p "$port" -C 1
	expect_why "owner rping" "QP1_IN_ERROR origin local"
	has_all "$(rdmacm status)" "link rxe_cm0/1 unusable QP1_IN_ERROR"
	expect_check 2 "" "fault   port link rxe_cm0/1 transport roce QP1_IN_ERROR"
	rdma link delete rxe_cm0
	rdma link add rxe_cm0 type rxe netdev cm0
	rdmacm ping "$PEER4" "$port"
}

# A bridge joins rxe on cm0 to the namespace "peer", which has hcasim on cm1.
topo_switch()
{
	begin_simulated cm0 cm1 peer
	add_netdev br0 type bridge
	ip link set br0 up
	plug_in cm0 "$ADDR4" "$ADDR6"
	plug_in cm1 "$PEER4" "$PEER6" peer
	modprobe rdma_rxe
	add_rdma_device rxe cm0
	roce_add hca1 cm1 v2 "" peer
	wait_for_peer
}

# plug_in NETDEV IPV4 IPV6 [NAMESPACE]
# The bridge's end of the cable is named to_NETDEV.
plug_in()
{
	add_netdev "to_$1" type veth peer name "$1"
	ip link set "to_$1" master br0 up
	configure_netdev "$@"
}

small_switch()
{
	set_mtu cm0 9000
	set_mtu to_cm0 9000
	set_mtu cm1 9000 peer
	serve_at_peer "$PEER4"
	expect_ping_failure data "$PEER4 $port" "LARGE_PACKETS_LOST size 4096 largest 1024" \
		"raise the MTU of each switch"
	rdmacm ping "$PEER4" "$port" nodata
	set_mtu to_cm1 9000
	json_is "[(s['result'], s.get('mtu'), s.get('size')) for s in j[4:]] ==
		[('ok', 4096, None), ('ok', 4096, None), ('ok', None, 4096)]" \
		rdmacm -j ping "$PEER4" "$port"
}

# With arp_filter, it is always the first port that answers, and no race decides.
arp_flux()
{
	plug_in cm2 "$SECOND4" 2001:db8::3 peer
	roce_add hca2 cm2 v2 "" peer
	wait_for 10 has_carrier cm2 peer
	serve_at_peer "$SECOND4"
	expect_check 2 "-n peer" "fault   arp link hca2/1" "cm1 is in the same subnet"
	"${AT_PEER[@]}" sysctl -qw net.ipv4.conf.all.arp_filter=1
	expect_check 2 "-n peer" "fault   arp link hca2/1"
	ping -qc1 "$PEER4"
	ping -qc1 "$SECOND4"
	expect_ping_failure request "$SECOND4 $port timeout 300ms" "ARP flux"
	expect_why "dst $SECOND4" "$SECOND4 and $PEER4 have one MAC address" arp_ignore=1

	"${AT_PEER[@]}" sysctl -qw net.ipv4.conf.all.arp_filter=0 net.ipv4.conf.all.arp_ignore=1 \
		net.ipv4.conf.all.arp_announce=2
	ip neighbour flush dev cm0
	ping -qc1 "$SECOND4"
	rdmacm ping "$SECOND4" "$port"
	expect_check 0 "-n peer" "ok      arp" "ok      transfer link hca1/1" \
		"ok      transfer link hca2/1"
}

# use_file PATH TEXT
use_file()
{
	echo "$2" >"$CASE_DIR/${1##*/}"
	defer_mount --bind "$CASE_DIR/${1##*/}" "$1"
}

# The first address of the name is on a network without RDMA.
host_names()
{
	add_netdev plain0 type dummy
	add_address plain0 198.51.100.1 2001:db8:1::1
	use_file /etc/nsswitch.conf "hosts: files"
	use_file /etc/hosts "2001:db8:1::2 server"$'\n'"$PEER4 server"
	serve_at_peer "$PEER4"
	has_all "$(rdmacm ping server "$port")" "to $PEER4 from $ADDR4"
	expect_ping_failure device "server $port from 2001:db8:1::1" NO_RDMA_PORT
	refuses 1 'the host "nobody" has no address' rdmacm ping nobody "$port"
	refuses 1 '"192.0.2"' rdmacm ping 192.0.2 "$port"
}

count()
{
	serve_at_peer "$PEER4"
	json_is "[s['number'] for s in j if s['step'] == 'attempt'] == [1, 2, 3]
		and (j[-1]['result'], j[-1]['attempts'], j[-1]['failures']) == ('ok', 3, 0)
		and 0 < j[-1]['min_us'] <= j[-1]['time_us'] <= j[-1]['max_us']" \
		rdmacm -j ping "$PEER4" "$port" count 3 interval 0ms
	refute rdmacm ping "$PEER4" 1 count 2 interval 10ms >"$CASE_DIR/said"
	expect_eq "the rejects" "$(grep -c PEER_REJECTED "$CASE_DIR/said")" 2
	has_all "$(<"$CASE_DIR/said")" "attempts 2 failures 2"
	refuses 1 '"0" is not a count' rdmacm ping "$PEER4" "$port" count 0
}

namespaces()
{
	serve rping -s -a "$ADDR4" -p "$port"
	serve_at_peer "$PEER4"
	has_all "$(rdmacm -n peer show)" "local $PEER4 port $port link hca1/1 netdev cm1"
	has_all "$(rdmacm -all show)" $'netns: (this one)\nlistening' $'netns: peer\nlistening'
	json_is "[(n.get('netns'), n['status'], [i['local'] for i in n['output']]) for n in j] ==
		[(None, 0, ['$ADDR4']), ('peer', 0, ['$PEER4'])]" rdmacm -j -p -all show
	rdmacm -netns peer timeout set 7s
	defer rdmacm -n peer timeout unset
	expect_eq "the timeouts" "$(rdmacm -a timeout | xargs)" \
		"netns: (this one) connect none netns: peer connect 7000ms"
	json_is "[n['status'] for n in j] == [0, 2]" rdmacm -j -all route "$PEER4" from "$ADDR4"
	refuses 1 'there is no network namespace "other"' rdmacm -n other show
	refuses 1 '"../peer" is not the name' rdmacm -n ../peer show
	refuses 1 'exclude each other' rdmacm -n peer -all show
	refuses 1 'monitor watches one namespace' rdmacm -all monitor
	refuses 2 CAP_SYS_ADMIN setpriv --bounding-set -sys_admin rdmacm -n peer show
}

enter_vrf()
{
	add_netdev red type vrf table 10
	ip link set red up
	ip link set "$NETDEV" master red
	wait_for 20 ip vrf exec red ping -qc1 -W1 "$PEER4" >/dev/null
}

vrf_is_followed()
{
	local in_vrf=(ip vrf exec red)

	has_all "$(rdmacm route "$PEER4%red")" "from $ADDR4 netdev $NETDEV vrf red link"
	has_all "$("${in_vrf[@]}" rdmacm route "$PEER4")" "from $ADDR4 netdev $NETDEV vrf red link"
	has_all "$(rdmacm ping "$PEER4%red" "$port")" "vrf red" "data      ok"
	has_all "$("${in_vrf[@]}" rdmacm ping "$PEER4" "$port")" "vrf red" "data      ok"
	expect_ping_failure request "$PEER4%red 1" "Nothing listens" "The connection is in VRF red"
	expect_ping_failure route "203.0.113.1%red 1" "no route to 203.0.113.1 in VRF red"

	# The first is found by its cgroup alone, and the second by the VRF's route alone.
	refute "${in_vrf[@]}" rping -c -a 203.0.113.1 -p "$port" -C 1
	expect_why "owner rping" "no route to 203.0.113.1" "did not go through VRF red"
	refute rping -c -a "$PEER4" -p "$port" -C 1
	expect_why "owner rping" "no route to $PEER4" "rdmacm route $PEER4%red"
	rping -c -a "$PEER4" -I "$ADDR4" -p "$port" -C 1
}

vrf()
{
	serve_at_peer "$PEER4"
	enter_vrf
	vrf_is_followed
	expect_check 0 "" "connection link hca0/1 netdev $NETDEV vrf red"
}

vrf_on_roce()
{
	topo_roce v2 v2 peer
	vrf
	add_netdev plain0 type dummy
	add_address plain0 "$ADDR4" 2001:db8:1::1
	expect_ping_failure route "$PEER4%red $port" SOURCE_OUTSIDE_VRF "outside VRF red"
}

# Entering the VRF sets the interface down, which stops rxe's QP 1. rxe receives nothing in a VRF.
vrf_on_rxe()
{
	rdma link delete rxe_cm0
	enter_vrf
	rdma link add rxe_cm0 type rxe netdev cm0
	has_all "$(ip vrf exec red rdmacm route "$PEER4")" "netdev cm0 vrf red link rxe_cm0/1"
	expect_ping_failure request "$PEER4%red 1 timeout 500ms" "The connection is in VRF red"
}

infiniband()
{
	serve_at_peer "$PEER4"
	has_all "$(rdmacm ping "$PEER4" "$port")" " mtu 4096" "data      ok"
	expect_check 0 "" "ok      transfer link hca0/1 netdev hca0_1" "warning connection link sm/1"
	fault writes drop opcode=10
	expect_ping_failure data "$PEER4 $port timeout 500ms" DATA_LOST "acknowledges no data"
}

no_subnet_manager()
{
	fabric_cable
	wait_for 10 port_is INIT hca0
	expect_check 2 "" "fault   port link hca0/1 transport infiniband SA_UNKNOWN" opensm
}

begin_test
run_case "check: no port" no_port
topo_single rxe
run_case "check: all is well, and a connection goes on" healthy_host
run_case "check: no provider library" no_provider
run_case "check: a link is down" link_down
run_case "check: MTUs" mtu_traps
topo_clear
run_case "check: a listener on plain siw" plain_siw
topo_single siw
run_case "check: all is well on our siw" healthy_host
run_case "127.0.0.1 on siw is not blamed on partitions" expect_ping_failure request \
	"127.0.0.1 7001" "was refused: nothing listens there"
topo_clear
run_case "our own QP 1 is in error" own_qp1_in_error

topo_switch
run_case "ping finds a switch with a small MTU" small_switch
run_case "ping takes host names" host_names
run_case "ping takes a count" count
run_case "-netns and -all" namespaces
run_case "ARP flux" arp_flux
run_case "a VRF on rxe" vrf_on_rxe
topo_clear
run_case "a VRF on RoCE" vrf_on_roce

run_case "check: no subnet manager" no_subnet_manager
topo_ib peer
run_case "InfiniBand: check, and the data of ping" infiniband
run_case "InfiniBand: a VRF" vrf
end_test
