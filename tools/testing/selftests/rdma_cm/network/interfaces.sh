#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Link-local addresses, VLANs, a bond, several devices, namespaces and options.
#
# needs: siw.ko rdma_rxe.ko bonding.ko
# also selected by: network_setups
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# near0 and far0 are a veth pair. On it, and again on its VLANs 10 and 20, they
# are fe80::1 and fe80::2. bond0 has the MAC of its active leg.
add_links()
{
	local vlan

	modprobe bonding max_bonds=0
	set_sysctl net/ipv6/conf/default/accept_dad 0
	add_netdev near0 type veth peer name far0
	add_netdev leg0 type dummy
	add_netdev leg1 type dummy
	add_netdev bond0 type bond mode active-backup fail_over_mac active
	{
		for vlan in 10 20; do
			echo "link add near0.$vlan link near0 type vlan id $vlan"
			echo "link add far0.$vlan link far0 type vlan id $vlan"
		done
		for vlan in "" .10 .20; do
			cat <<-END
				link set near0$vlan addrgenmode none
				link set far0$vlan addrgenmode none
				address add fe80::1/64 dev near0$vlan nodad
				address add fe80::2/64 dev far0$vlan nodad
				link set near0$vlan up
				link set far0$vlan up
			END
		done
		cat <<-END
			address add 192.0.2.1/24 dev near0
			address add 198.51.100.1/25 dev far0
			address add 198.51.100.129/25 dev far0.10
			link set leg0 master bond0
			link set leg1 master bond0
			address add 203.0.113.1/25 dev bond0
			link set bond0 up
		END
	} | ip -batch -
	for vlan in "" .10 .20; do
		wait_for 20 ping -q -c1 -W1 "fe80::2%near0$vlan" >/dev/null
	done
}

# Two VLANs to the scripted peers, on both of which we have the same address.
add_peer_vlans()
{
	ip -batch - <<-END
		link add main0.10 link main0 type vlan id 10
		link add main0.20 link main0 type vlan id 20 egress-qos-map 6:5
		address add 198.18.0.5/18 dev main0.10 metric 10
		address add 198.18.0.5/18 dev main0.20 metric 20
		link set main0.10 up
		link set main0.20 up
	END
	ip -netns $PEERS -batch - <<-END
		link add main0.10 link main0 up type vlan id 10
		link add main0.20 link main0 up type vlan id 20
	END
}

# run_on DRIVER OTHER_DRIVER
run_on()
{
	local netdev

	topo_suites "$1"
	[ "$1" != rxe ] || add_peer_vlans
	for netdev in near0 far0 bond0; do
		add_rdma_device "$1" $netdev
	done
	add_rdma_device "$2" spare0
	run_suite interfaces
	topo_clear
}

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
modprobe -a ib_uverbs rdma_rxe siw

begin_test
add_links
run_on rxe siw
run_on siw rxe
end_test
