# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2153 # variables are shared with the tests and with lib.sh
#
# Simulated InfiniBand and RoCE: hcasim, OpenSM and IPoIB. Source lib.sh first.
#
#	topo_ib			# two HCAs, a switch, OpenSM and IPoIB
#	fault lost drop class=$CLASS_CM attribute=0x10 count=1
#	spawn rping -s -a "$PEER4" -C 1
#	...
#	expect_eq "REQs lost" "$(fault_hits lost)" 1
#
# What a function makes lasts until the end of the case or test that called it,
# unless it says otherwise. A PORT is HCA/NUMBER, or only HCA for its first.
#
#	fabric/hca.sh     HCAs and ports
#	fabric/switch.sh  the InfiniBand switch, cables and capturing
#	fabric/opensm.sh  the subnet manager
#	fabric/netdev.sh  namespaces, IPoIB and RoCE
#	fabric/faults.sh  faults
#	fabric/quirks.sh  profiles of real adapters
#
# needs: hcasim.ko ib_ipoib.ko opensm

# shellcheck source-path=SCRIPTDIR/../..
{
	. "$SELFTESTS/lib/sh/fabric/hca.sh"
	. "$SELFTESTS/lib/sh/fabric/switch.sh"
	. "$SELFTESTS/lib/sh/fabric/opensm.sh"
	. "$SELFTESTS/lib/sh/fabric/netdev.sh"
	. "$SELFTESTS/lib/sh/fabric/faults.sh"
	. "$SELFTESTS/lib/sh/fabric/quirks.sh"
}

# Topologies. They set the variables of topology.sh, with hca0 at this end and hca1
# at the other. With a NAMESPACE the other end's interface is there, and
# "${AT_PEER[@]}" COMMAND runs a command beside it. Without one, policy routing
# keeps the two ends from taking the loopback interface.

# begin_simulated NETDEV PEER_NETDEV [NAMESPACE]
begin_simulated()
{
	load_hcasim
	begin_topology hcasim "$1" "$2" 1 2
	RDMA_DEV=hca0 PEER_RDMA_DEV=hca1 PEER_NAMESPACE=${3-} AT_PEER=()
	[ -n "$PEER_NAMESPACE" ] || return 0
	add_namespace "$PEER_NAMESPACE"
	AT_PEER=(nsenter "--net=/run/netns/$PEER_NAMESPACE")
}

connect_ends()
{
	local netdev

	if [ -z "$PEER_NAMESPACE" ]; then
		for netdev in "$NETDEV" "$PEER_NETDEV"; do
			echo 1 >"/proc/sys/net/ipv4/conf/$netdev/accept_local"
			echo 0 >"/proc/sys/net/ipv4/conf/$netdev/rp_filter"
		done
		cross_veth -4 "$ADDR4" "$PEER4"
		cross_veth -6 "$ADDR6" "$PEER6"
	fi
	wait_for_peer
}

# topo_ipoib [NAMESPACE]
# IPoIB on a fabric that is up already, such as one with more ports or partitions.
topo_ipoib()
{
	begin_simulated hca0_1 hca1_1 "${1-}"
	ipoib_up hca0 "$ADDR4" "$ADDR6"
	ipoib_up hca1 "$PEER4" "$PEER6" "$PEER_NAMESPACE"
	connect_ends
}

# topo_ib [NAMESPACE [SETTING]...]
topo_ib()
{
	# shellcheck disable=SC2154 # it is process.sh's
	local depth=${#deferred[@]}

	fabric_up 2 1 "${@:2}"
	topo_ipoib "${1-}"
	topology_depth=$depth
}

# topo_roce TYPE [PEER_TYPE [NAMESPACE]]
# Two RoCE HCAs on a veth pair. A type is v1, v2 or both.
topo_roce()
{
	begin_simulated cm0 cm1 "${3-}"
	add_netdev cm0 type veth peer name cm1
	configure_netdev cm0 "$ADDR4" "$ADDR6"
	configure_netdev cm1 "$PEER4" "$PEER6" "$PEER_NAMESPACE"
	roce_add hca0 cm0 "$1"
	roce_add hca1 cm1 "${2:-$1}" "" "$PEER_NAMESPACE"
	connect_ends
	wait_active hca0 hca1
}
