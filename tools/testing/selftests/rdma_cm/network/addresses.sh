#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Loopback addresses, and addresses that do not exist yet, on every transport. The cases
# with a stock client are in interop/connect.sh.
#
# needs: rdma_rxe.ko siw.ko
# guest: --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

readonly SECOND4=198.51.100.1 SECOND6=2001:db8:1::1 SPARE4=198.18.0.1

# Each of these makes $RDMA_DEV on cm0, and $PEER_RDMA_DEV on cm1 in another subnet.

# topo_two DRIVER
topo_two()
{
	topo_single "$1"
	PEER_RDMA_DEV=$1_cm1
	add_netdev cm1 type dummy
	add_address cm1 $SECOND4 $SECOND6
	add_rdma_device "$1" cm1
}

topo_two_ib()
{
	begin_simulated cm0 cm1
	fabric_up 2
	modprobe ib_ipoib
	ip link set "$(ipoib_netdev hca0)" name cm0
	ip link set "$(ipoib_netdev hca1)" name cm1
	configure_netdev cm0 "$ADDR4" "$ADDR6"
	configure_netdev cm1 $SECOND4 $SECOND6
	wait_for 30 has_carrier cm0
	wait_for 30 has_carrier cm1
}

# suite LABEL PROGRAM [CASE]...
suite()
{
	run_tap "$2 on $1" "$2" -d "$RDMA_DEV" -a "$ADDR4" -b $SECOND4 -6 "$ADDR6" \
		-s $SPARE4 "${@:3}"
}

# pings_through DEVICE ADDRESS
# rping moves data, and its client has the device that "rdmacm route" names.
pings_through()
{
	local route client

	route=$(rdmacm route "$2")
	has_all "$route" "from $2 " "link $1/1"
	serve rping -s -a :: -p "$((++port))" -V
	spawn rping -c -a "$2" -p "$port" -V -v >"$CASE_DIR/pings"
	client=$!
	wait_for 20 grep -q rdma-ping-9: "$CASE_DIR/pings"
	has_all "$(cm_ids pid "$client")" "link $1/1 "
	stop "$client"
	stop "$server"
}

has_no_loopback_port()
{
	refuses 2 "No RDMA port can carry" rdmacm route 127.0.0.1
}

# rping is the judge of "rdmacm route" here.
skips_dead_link()
{
	pings_through "$RDMA_DEV" 127.0.0.1
	has_all "$(rdmacm route 127.0.0.1 from "$SECOND4")" "link $PEER_RDMA_DEV/1"
	serve rping -s -a 0.0.0.0 -p "$((++port))"
	rdmacm ping 127.0.0.1 "$port"
	stop "$server"
	"$@"
	pings_through "$PEER_RDMA_DEV" ::1
}

pull_first_cable()
{
	cable_pull hca0
	wait_for 20 port_is DOWN hca0
}

# cases LABEL COMMAND...
# The command takes the link of the first device down.
cases()
{
	suite "$1" loopback
	suite "$1" nonlocal_bind
	[ "$1" != InfiniBand ] || suite "$1" nonlocal_bind "given up"
	port=$((port + 10))
	run_case "$1: loopback takes the first port that is up" skips_dead_link "${@:2}"
	topo_clear
}

# late_address DRIVER ADDRESS [FLAG]
# The device is there before its only address, which serves both families.
late_address()
{
	add_netdev cm0 type dummy
	ip link set cm0 addrgenmode none
	ip link set cm0 up
	add_rdma_device "$1" cm0
	has_no_loopback_port
	ip address add "$2" dev cm0 "${@:3}"
	wait_for 10 rdmacm route 127.0.0.1
	pings_through "$1_cm0" 127.0.0.1
	pings_through "$1_cm0" ::1
}

# on_lo DRIVER
on_lo()
{
	add_rdma_device "$1" lo
	pings_through "$1_lo" 127.0.0.1
}

# A listener on one address has one socket, on the first siw device.
socket_outlives_device()
{
	topo_two siw
	serve rping -s -a 203.0.113.7 -p "$port" -C 1
	rdma link delete "$RDMA_DEV"
	ip address add 203.0.113.7/32 dev cm1
	wait_for 10 has_tcp_listener "$port"
	says rdma-ping-0: rping -c -a 203.0.113.7 -p "$port" -C 1 -v
	wait "$server"
}

# The export shows that a kernel server sees its client at the loopback address.
nfs_on_loopback()
{
	topo_single rxe
	nfs_serve
	exportfs -i -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "127.0.0.1:$NFS_EXPORT"
	exportfs -u "192.0.2.0/24:$NFS_EXPORT"
	nfs_case 4.2 127.0.0.1
}

begin_test
trace_failures
set_sysctl net/ipv4/ip_nonlocal_bind 1
set_sysctl net/ipv6/ip_nonlocal_bind 1
add_netdev spare0 type dummy
add_address spare0 $SPARE4 2001:db8:2::1

topo_two rxe
cases rxe ip link set cm0 carrier off
topo_two siw
cases siw ip link set cm0 carrier off
for driver in rxe siw; do
	port=$((port + 10))
	run_case "$driver with only an IPv4 address" late_address $driver 192.0.2.1/24
	port=$((port + 10))
	run_case "$driver with only an IPv6 address" late_address $driver 2001:db8::1/64 nodad
	port=$((port + 10))
	run_case "$driver on lo" on_lo $driver
done
port=$((port + 10))
run_case "a listener outlives the siw device that had its socket" socket_outlives_device
run_case "NFS to 127.0.0.1" nfs_on_loopback
topo_two_ib
cases InfiniBand pull_first_cable
load_plain_siw
topo_two siw
cases "plain siw" ip link set cm0 carrier off
end_test
