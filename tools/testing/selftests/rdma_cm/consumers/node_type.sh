#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdma_restrict_node_type(), by which SMB Direct gives iWARP a port of its own,
# on an interface that has both rxe and siw.
#
# needs: siw.ko rdma_rxe.ko node_type_consumer.ko
# guest: --timeout 100

. "$(dirname "$0")/../lib.sh"

# enum rdma_node_type
readonly CA=1 SWITCH=2 RNIC=4 UNSPECIFIED=7

# lands_on DEVICES NODE_TYPE ADDRESS [resolve]
lands_on()
{
	modprobe node_type_consumer node_type="$2" address="$3" "${@:4}"
	defer unload node_type_consumer
	expect_eq "the id's devices" "$(cm_ids | sed -E 's|^link ([^/]*)/.*|\1|' | sort | xargs)" "$1"
}

# is_refused MESSAGE NODE_TYPE ADDRESS [resolve]
is_refused()
{
	local said

	said=$(refute modprobe node_type_consumer node_type="$2" address="$3" "${@:4}" 2>&1)
	[[ $said == *": $1" ]] || fail "modprobe said '$said', not '$1'"
}

# gets_roce_requests REQUESTS NODE_TYPE
# rping's IPv6 listener makes ib_cm deliver requests for the port, whatever the node type.
gets_roce_requests()
{
	local said

	set_sysctl net/ipv6/bindv6only 1
	spawn rping -s -a "$ADDR6" -p 7500
	wait_listener 7500
	modprobe node_type_consumer node_type="$2" address=0.0.0.0
	defer unload node_type_consumer
	said=$(refute rping -c -a "$ADDR4" -p 7500 -C 1 2>&1)
	[[ $said == *REJECTED* ]] || fail "rping said: $said"
	expect_eq "the requests" "$(</sys/module/node_type_consumer/parameters/requests)" "$1"
}

# node_type_cases NODE_TYPE DEVICE
node_type_cases()
{
	run_case "a listener on an address keeps to $2" lands_on "$2" "$1" "$ADDR4"
	run_case "a wildcard listener keeps to $2" lands_on "$2" "$1" 0.0.0.0
	run_case "an address resolves to $2" lands_on "$2" "$1" "$ADDR6" resolve
}

begin_test
topo_single rxe
run_case "no device of the type, to bind to" is_refused "No such device" $RNIC "$ADDR4"
run_case "no device of the type, to resolve to" is_refused "No such device" $RNIC "$ADDR4" resolve
run_case "nor for the host itself" is_refused "No such device" $RNIC 0.0.0.0 resolve
run_case "a switch is no type to ask for" is_refused "Invalid argument" $SWITCH "$ADDR4"
modprobe siw
add_rdma_device siw cm0
node_type_cases $CA rxe_cm0
node_type_cases $RNIC siw_cm0
run_case "a RoCE request reaches a wildcard listener for CAs" gets_roce_requests 1 $CA
run_case "but not one for RNICs" gets_roce_requests 0 $RNIC
run_case "the host itself resolves to rxe_cm0" lands_on rxe_cm0 $CA 0.0.0.0 resolve
run_case "and to siw_cm0 as an RNIC" lands_on siw_cm0 $RNIC 0.0.0.0 resolve
run_case "an unrestricted wildcard listener has both" lands_on "rxe_cm0 siw_cm0" $UNSPECIFIED 0.0.0.0
end_test
