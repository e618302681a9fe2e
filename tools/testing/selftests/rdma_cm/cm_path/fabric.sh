#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Proxies, redirection and alternate paths, on three simulated HCAs.
#
# needs: siw.ko rdmacm
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"

readonly DEVICE4=192.0.2.3 DEVICE6=2001:db8::3

# run_proxy_redirect [CASE]...
run_proxy_redirect()
{
	defer faults_clear
	defer rdmacm proxy flush
	proxy_redirect -d hca0 -a 192.0.2.1 -b 192.0.2.2 -6 2001:db8::2 -s "$DEVICE4" -n peer "$@"
}

wait_for_all_peers()
{
	local address

	for address in 192.0.2.2 2001:db8::2 $DEVICE4 $DEVICE6; do
		wait_for 20 ping -q -c1 -W1 "$address" >/dev/null
	done
}

kernel_proxy()
{
	local before

	fault to_device drop class="$CLASS_CM" "dlid=$(port_lid hca2)"
	before=$(switch_counter hca2 bytes_out)
	run_path_case proxy ENDPOINT_NOT_NAMED PROXY_NO_IDENTITY
	expect_eq "CM MADs for the device" "$(fault_hits to_device)" 0
	[ $(($(switch_counter hca2 bytes_out) - before)) -ge $((512 << 10)) ]
}

# lap_loses ATTRIBUTE
lap_loses()
{
	fault lost drop class="$CLASS_CM" "attribute=$1" count=1
	run_path_case lap_accepted
	expect_eq "messages lost" "$(fault_hits lost)" 1
}

replug()
{
	port_is ACTIVE "$1" || cable_plug "$1"
	wait_active "$1"
}

migrates()
{
	defer replug hca0/1
	defer replug hca1/2
	run_path_case migration
}

on_infiniband()
{
	topo_partitions
	ipoib_up hca0 192.0.2.1 2001:db8::1
	ipoib_up hca1 192.0.2.2 2001:db8::2 peer
	ipoib_up hca2 $DEVICE4 $DEVICE6 device
	wait_for_all_peers

	run_case "a kernel consumer through a proxy" kernel_proxy
	run_tap "InfiniBand" run_proxy_redirect ""
	run_case "LAP and APR load a path" run_path_case lap_accepted
	run_case "a lost LAP" lap_loses 0x19
	run_case "a lost APR" lap_loses 0x1a
	run_case "a LAP that is put off, refused, or overtaken by a DREQ" \
		run_path_case lap_refused ALTERNATE_REFUSED NOT_ACTIVE_SIDE
	run_case "a LAP that is never answered" run_path_case lap_unanswered NO_ANSWER
	run_case "rdma_cm turns a LAP down" run_path_case lap_to_rdma_cm ALTERNATE_REFUSED
	run_case "a LAP with a path of another HCA" run_path_case lap_for_other_hca \
		ALTERNATE_OTHER_DEVICE
	run_case "a REQ with one" run_path_case alternate_from_other_hca ALTERNATE_OTHER_DEVICE
	run_case "two cables are pulled under checked traffic" migrates
}

on_roce()
{
	local host=0 namespace

	add_netdev hub type bridge
	ip link set hub up
	for namespace in "" peer device; do
		add_netdev plug$host type veth peer name cm$host
		ip link set plug$host master hub up
		configure_netdev cm$host 192.0.2.$((host + 1)) 2001:db8::$((host + 1)) $namespace
		roce_add hca$host cm$host both "" $namespace
		host=$((host + 1))
	done
	wait_for_all_peers
	run_tap "RoCE" run_proxy_redirect
}

begin_test
trace_failures
add_namespace peer
add_namespace device
depth=${#deferred[@]}
on_infiniband
run_deferred "$depth"
on_roce
run_deferred "$depth"
topo_single siw
run_tap "iWARP" proxy_redirect -d "$RDMA_DEV" -a "$ADDR4"
end_test
