#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The GID table stays equal to ib_core's while addresses, VLANs and devices come and go.
#
# needs: siw.ko rdma_rxe.ko gid_probe.ko bonding.ko 8021q.ko rdmacm
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"

readonly SEED=${SEED:-4791} ROUNDS=20 CHANGES_PER_ROUND=50

# This must hold at any moment, even while ib_core is still updating its table.
lookups_agree()
{
	local report

	report=$(</proc/gid_probe/check)
	[[ $report =~ ^entries\ ([0-9]+)\ ([0-9]+)$ ]] || fail "$report"
}

table_is_whole()
{
	lookups_agree
	[ "${BASH_REMATCH[1]}" = "${BASH_REMATCH[2]}" ] && "$SELFTESTS/gid/compare_gids.py"
}

# has_gid_entries ADDRESS NETDEV COUNT
has_gid_entries()
{
	[ "$(rdmacm gid | grep -cE "gid (::ffff:)?$1 .*netdev $2\$")" = "$3" ]
}

all_types()
{
	fabric_up 1 2
	topo_single rxe
	roce_add both cm0 both
	add_netdev cm1 type dummy
	add_address cm1 "$ADDR4" "$ADDR6"
	roce_add old cm1 v1
	add_netdev iw0 type dummy
	modprobe siw
	add_rdma_device siw iw0
	wait_for 10 has_gid_entries "$ADDR4" cm0 3
	wait_for 20 table_is_whole
	rdmacm gid show link hca0/2 | grep "^link hca0/2 slot 0 gid fe80::.* type infiniband$"
	rdmacm gid show link rxe_cm0 netdev cm0 | grep "gid $ADDR6 type roce-v2-ipv6 netdev cm0$"
	refute rdmacm gid show link siw_iw0
	# Of two devices with the same address and interface, the first is chosen; once it
	# is removed, the second is.
	rdmacm route 192.0.2.9%cm0 | grep " link rxe_cm0/1 .* type roce-v2-ipv4 "
	remove_rdma_device rxe_cm0
	rdmacm route 192.0.2.9%cm0 | grep " link both/1 .* type roce-v2-ipv4 "
	hca_off both
	rdmacm gid show link old | grep "gid ::ffff:$ADDR4 type roce-v1 netdev cm1$"
	refute rdmacm route 192.0.2.9%cm0
}

vlans_bonds_and_namespaces()
{
	modprobe -a bonding 8021q
	add_netdev cm0 type veth peer name cm1
	ip link set cm1 up
	roce_add own cm0 both
	add_netdev bond7 type bond mode active-backup
	ip link set cm0 master bond7
	configure_netdev bond7 192.0.2.1 2001:db8::1
	wait_for 10 has_gid_entries 192.0.2.1 bond7 2
	ip link add link bond7 name vlan7 type vlan id 7
	configure_netdev vlan7 192.0.2.1 2001:db8::1
	wait_for 10 has_gid_entries 192.0.2.1 vlan7 2
	wait_for 20 table_is_whole

	add_namespace away
	configure_netdev vlan7 198.51.100.1 2001:db8:1::1 away
	wait_for 10 has_gid_entries 192.0.2.1 vlan7 0
	wait_for 10 in_namespace away bash -c "rdmacm gid | grep -q ':198.51.100.1 .* netdev vlan7$'"
	refute in_namespace away bash -c "rdmacm gid | grep -v ' netdev vlan7$'"
	has_gid_entries 198.51.100.1 ".*" 0
	ip -n away link delete vlan7
	ip link set cm0 nomaster
	wait_for 10 has_gid_entries 192.0.2.1 bond7 0
	wait_for 20 table_is_whole
}

high_slots()
{
	local host

	topo_single rxe
	for ((host = 1; host <= 254; host++)); do
		echo "address add 198.18.0.$host/24 dev cm0"
	done | ip -batch -
	wait_for 20 has_gid_entries 198.18.0.254 cm0 1
	lookups_agree
	ip netns attach home $$
	defer ip netns delete home

	expect_eq "from a high slot" "$(probe_roce_version home from=198.18.0.254 198.18.0.1)" \
		"EOVERFLOW GID_SLOT_TOO_HIGH"
	# ib_core makes no address handle for that slot, so not even a REJ can be sent from it.
	expect_eq "to a high slot" "$(probe_roce_version home from=198.18.0.1 198.18.0.254)" \
		"unanswered GID_SLOT_TOO_HIGH"
	expect_eq "between low slots" "$(probe_roce_version home from=198.18.0.1 198.18.0.2)" v2
	refute rdmacm route 198.18.0.1 from 198.18.0.254 >"$CASE_DIR/line"
	grep -E " slot 2[5-9][0-9] .* fails GID_SLOT_TOO_HIGH$" "$CASE_DIR/line"
}

# Print one change for "ip -batch" that is valid, given what %present has.
next_change()
{
	local vlan=$((RANDOM % 4)) host=$((RANDOM % 6 + 10)) netdev key address

	netdev=vlan$vlan
	[ "$vlan" != 0 ] || netdev=cm0
	address=198.18.$((RANDOM % 2)).$host/32
	((RANDOM % 2)) || address=2001:db8:9::$host/128
	if [[ $vlan != 0 && ! -v present[$netdev] ]]; then
		present[$netdev]=
		echo "link add link cm0 name $netdev up type vlan id $vlan"
	elif [[ $vlan != 0 && $((RANDOM % 12)) == 0 ]]; then
		for key in "${!present[@]}"; do
			[[ $key != "$netdev"* ]] || unset "present[$key]"
		done
		echo "link delete $netdev"
	elif [[ -v present[$netdev,$address] ]]; then
		unset "present[$netdev,$address]"
		echo "address delete $address dev $netdev"
	else
		present[$netdev,$address]=
		echo "address add $address dev $netdev"
	fi
}

keep_connecting()
{
	until [ -e "$CASE_DIR/enough" ]; do
		probe_roce_version home "$PEER4" "$PEER6" option=3 "$PEER4" "$PEER6" \
			>>"$CASE_DIR/outcomes"
	done
}

# Each round makes random changes, and adds or deletes a second device on the interface.
changes_during_connects()
{
	local -A present
	local round change connector

	RANDOM=$SEED
	modprobe 8021q
	topo_roce both both
	ip netns attach home $$
	defer ip netns delete home
	modprobe rdma_rxe
	spawn keep_connecting
	connector=$!
	for ((round = 0; round < ROUNDS; round++)); do
		for ((change = 1; change < CHANGES_PER_ROUND; change++)); do
			next_change
		done >"$CASE_DIR/batch"
		ip -batch "$CASE_DIR/batch" &
		if ((round % 2)); then
			rdma link delete second
		else
			rdma link add second type rxe netdev cm0
		fi
		lookups_agree
		wait $!
		lookups_agree
	done
	touch "$CASE_DIR/enough"
	wait "$connector"
	expect_eq "outcomes" "$(sort -u "$CASE_DIR/outcomes" | xargs)" "v1 v2"
	wait_for 20 table_is_whole
}

begin_test
trace_failures
modprobe gid_probe
run_case "entries of each type, and two devices with one address" all_types
run_case "a bond, a VLAN and a namespace" vlans_bonds_and_namespaces
run_case "a slot that no address handle can name" high_slots
run_case "$((ROUNDS * CHANGES_PER_ROUND)) changes during connects" changes_during_connects
end_test
