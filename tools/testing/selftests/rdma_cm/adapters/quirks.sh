#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One quirk of a real InfiniBand or RoCE adapter at a time, and the cache of address handles.
#
# needs: rdma_rxe.ko short_byte_len.ko bonding.ko
# long guest: --modules stock --timeout 150
# guest: --timeout 250

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/channels.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

CASE_TIMEOUT=60
readonly BAD4=198.51.100.1 GOOD4=203.0.113.1

# on_fabric NAME...
on_fabric()
{
	defer faults_clear
	defer set_quirk hca0 profile none
	defer set_quirk hca1 profile none
	quirk_cases "$@"
}

# add_bad_hca DEFECT
# Add an HCA whose first port has the defect and $BAD4, and whose second has $GOOD4.
add_bad_hca()
{
	add_netdev bad1 type dummy
	add_netdev bad2 type dummy
	configure_netdev bad1 "$BAD4" 2001:db8:1::1
	configure_netdev bad2 "$GOOD4" 2001:db8:2::1
	hca_add bad ports=2 {1,2}/type=v2 1/netdev=bad1 2/netdev=bad2 "1/defect=$1"
	wait_for 10 has_gid bad/1 "$BAD4"
	wait_for 10 has_gid bad/2 "$GOOD4"
}

# reaches_server ADDRESS [COMMAND]...
reaches_server()
{
	says 'rdma-ping-2:' "${@:2}" rping -c -a "$1" -p "$port" -C 3 -V -v
	wait "$server"
}

listen_everywhere()
{
	serve rping -s -a 0.0.0.0 -p "$port" -C 3 -V
}

# names_bad_ports NUMBER...
names_bad_ports()
{
	local num why log

	why=$(rdmacm why last $# sport "$port")
	log=$(dmesg | tail -n 20)
	for num; do
		has_all "$log" "bad: ib_cm: port $num has no usable QP 1"
		has_all "$(rdmacm status)" "link bad/$num unusable NO_QP1"
		has_all "$why" "link bad/$num" "A port of bad has no usable QP 1" rping
	done
	json_is "[(p['device'], p['port']) for p in j['unusable_ports']] ==
		[('bad', int(n)) for n in '$*'.split()]" rdmacm -j status
}

# Without QP 1 on one port, the MAD layer drops the whole device.
wildcard_beside_bad_device()
{
	add_bad_hca qp1
	listen_everywhere
	if_ours names_bad_ports 1 2
	reaches_server "$ADDR4" "${AT_PEER[@]}"
}

bad_device_comes_later()
{
	port=7001
	listen_everywhere
	add_bad_hca qp1
	if_ours expect_why "sport $port" NO_QP1 "link bad/"
	reaches_server "$ADDR4" "${AT_PEER[@]}"
}

uses_bad_device()
{
	port=7002
	add_bad_hca qp1
	serve rping -s -a "$BAD4" -p "$port"
	if_ours expect_why "sport $port" NO_QP1 "link bad/1"
	refute timeout 5 rdma_client -s "$BAD4" -p "$port" 2>"$CASE_DIR/said"
	has_all "$(<"$CASE_DIR/said")" "rdma_connect: Invalid argument"
	if_ours expect_why "dport $port" NO_QP1 "link bad/1"
}

wildcard_beside_bad_port()
{
	port=7003
	add_bad_hca mad
	listen_everywhere
	if_ours names_bad_ports 1
	reaches_server "$ADDR4" "${AT_PEER[@]}"
}

# serves_despite DEFECT ADDRESS
# The stock modules drop the whole device in these cases.
serves_despite()
{
	port=7004
	add_bad_hca "$1"
	listen_everywhere
	reaches_server "$2"
}

# Without the event, ib_core's cached state of the port stays DOWN.
comes_up_without_event()
{
	port=7005
	add_netdev quiet1 type dummy
	configure_netdev quiet1 "$GOOD4" 2001:db8:2::1
	hca_add quiet 1/type=v2 1/netdev=quiet1 quirks/no_port_events=1
	wait_for 10 has_gid quiet "$GOOD4"
	run_rping "$GOOD4"
}

# refuses_value ERROR FILE VALUE
refuses_value()
{
	local file=$HCASIM/hcas/hca0/$2 before output

	before=$(<"$file")
	! output=$({ echo "$3" >"$file"; } 2>&1) || fail "$2 took '$3'"
	expect_eq "the error for '$3' in $2" "${output##*: }" "$1"
	expect_eq "$2" "$(<"$file")" "$before"
}

refuses_bad_settings()
{
	local invalid="Invalid argument" range="Numerical result out of range"

	use_profile qedr hca0
	refuses_value "$invalid" quirks/profile mlx6
	refuses_value "$invalid" quirks/byte_len short
	refuses_value "$range" quirks/junk 2
	refuses_value "$range" quirks/ah_spin_us 10001
	refuses_value "$invalid" quirks/fail_ahs "11 times 1"
	refuses_value "$invalid" quirks/fail_ahs "11 ms"
	refuses_value "$range" quirks/fail_ahs "0 count 1"
	refuses_value "$invalid" 1/defect cable
	refuses_value "Device or resource busy" 1/defect qp1
	expect_eq "the profile" "$(<"$HCASIM/hcas/hca0/quirks/profile")" qedr
	set_quirk hca0 junk 0
	expect_eq "the profile" "$(<"$HCASIM/hcas/hca0/quirks/profile")" custom
}

has_unmapped()
{
	[ "$(port_counter hca1 unmapped_id)" = "$1" ]
}

# An early copy of a REQ has none of the receiver's ids at the offset where other messages have one.
drops_unknown_attribute()
{
	local before

	use_profile mlx4 hca1
	before=$(port_counter hca1 unmapped_id)
	fault_cm copies count req
	fault_cm originals count req copies=0
	inject hca1 "$(port_lid hca0)" \
		"01070203 00000000 0000000000000001 ff10 0000 00000000 00000007 ff000000"
	wait_for 10 has_unmapped $((before + 1))
	expect_eq "early copies counted" "$(fault_hits copies)" 1
	expect_eq "REQs counted" "$(fault_hits originals)" 0
}

# Both ends are on IPoIB children of partition 1, and their parents have no address.
topo_children()
{
	local hca

	fabric_cable
	printf '%s, ipoib: ALL=full;\n' Default=0x7fff One=1 >"$FABRIC_DIR/partitions"
	sm_start "partition_config_file $FABRIC_DIR/partitions"
	wait_active "${FABRIC_PORTS[@]}"
	begin_simulated hca0_1.8001 hca1_1.8001 peer
	modprobe ib_ipoib
	for hca in hca0 hca1; do
		ip link set "$(ipoib_netdev $hca)" up
	done
	ipoib_child hca0 1 "$ADDR4" "$ADDR6"
	ipoib_child hca1 1 "$PEER4" "$PEER6" peer
	wait_for_peer
}

# rxe is the only driver whose receive lengths ib_cm checks.
rxe_without_grh()
{
	modprobe -a rdma_rxe short_byte_len
	defer rmmod short_byte_len
	add_netdev short0 type dummy
	add_address short0 "$GOOD4" 2001:db8:2::1
	add_rdma_device rxe short0
	listen_everywhere
	reaches_server "$GOOD4"
	[ "$(</sys/module/short_byte_len/parameters/shortened)" -ge 3 ]
}

# handle_cases NAME...
handle_cases()
{
	# An early copy would hide a stale handle, and has a handle of its own.
	set_parameter early_retries N
	address_handles -d hca0 -a "$ADDR4" -b "$PEER4" -s "$GOOD4" -n "$PEER_NAMESPACE" "$@"
}

# One port serves the whole bond, as on an adapter that aggregates its links.
add_bonded_hca()
{
	modprobe bonding max_bonds=0
	add_netdev bond0 type bond mode balance-xor miimon 100
	add_netdev leg0 master bond0 type dummy
	add_netdev leg1 master bond0 type dummy
	configure_netdev bond0 "$GOOD4" 2001:db8:2::1
	roce_add hca2 bond0 v2
	wait_for 10 has_gid hca2 "$GOOD4"
}

roce_handle_cases()
{
	add_bonded_hca
	handle_cases any: RoCE:
}

# hcasim logs a warning if the PD of QP 1 still has a handle when it is freed.
removal_frees_handles()
{
	port=7006
	add_bonded_hca
	run_rping "$GOOD4"
	hca_off hca2
}

begin_test
if_ours trace_failures
run_case "rxe connects if its lengths leave out the GRH" rxe_without_grh
topo_roce v2 v2 peer
run_tap RoCE on_fabric byte_len: create_ah: id_map:
run_case "a wildcard listener beside a device without QP 1" wildcard_beside_bad_device
run_case "such a device comes after the listener" bad_device_comes_later
run_case "a listen on it succeeds, and a connect from it fails" uses_bad_device
run_case "a wildcard listener beside a port without MADs" wildcard_beside_bad_port
if_ours run_case "the other port of that device serves" serves_despite mad "$GOOD4"
if_ours run_case "a port that cannot advertise its CM serves" serves_despite modify_port "$BAD4"
run_case "a port that has come up without an event" comes_up_without_event
run_case "hcasim refuses bad settings" refuses_bad_settings
if_ours run_case "removing a device frees its cached address handles" removal_frees_handles
if_ours run_tap "address handles on RoCE" roce_handle_cases
topo_clear
topo_children
run_tap InfiniBand on_fabric one_pkey: "gives up"
run_case "mlx4 drops an attribute that it does not know" drops_unknown_attribute
if_ours run_tap "address handles on InfiniBand" handle_cases "in turn" InfiniBand:
end_test
