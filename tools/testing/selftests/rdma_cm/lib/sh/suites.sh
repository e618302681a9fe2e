# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The surroundings of the C suites (lib/c/suite.h), for tests to source after
# lib.sh. Each link is a veth pair and a /18; its far end is in a namespace where
# the suites' scripted peers bind any address of the upper half.

readonly PEERS=rdma_cm_peers
readonly MAIN_ADDR=198.18.0.1 SECOND_ADDR=198.18.0.3 SLOW_ADDR=198.18.64.1 SPARE_ADDR=198.18.128.1

# add_peer_link NETDEV ADDRESS
add_peer_link()
{
	local net=${2%.*}

	add_netdev "$1" type veth peer name "$1" netns $PEERS
	echo 0 >"/proc/sys/net/ipv6/conf/$1/accept_dad"
	ip -batch - <<-END
		address add $2/18 dev $1
		link set $1 up
	END
	ip -netns $PEERS -batch - <<-END
		address add $net.2/18 dev $1
		link set $1 up
		route add local ${net%.*}.$((${net##*.} + 32)).0/19 dev lo
	END
	wait_for 20 ping -q -c1 -W1 "$net.2" >/dev/null
}

# topo_suites DRIVER
# A device for the suites, and a spare netdev for those that add their own.
topo_suites()
{
	# shellcheck disable=SC2034,SC2154 # for topo_clear
	topology_depth=${#deferred[@]}
	DRIVER=$1
	modprobe "${DRIVER/rxe/rdma_rxe}"
	ip netns add $PEERS
	defer ip netns delete $PEERS
	defer rm -f /run/$PEERS.peers
	ip -netns $PEERS link set lo up
	add_peer_link main0 $MAIN_ADDR
	add_peer_link spare0 $SPARE_ADDR
	ip -batch - <<-END
		address add $SECOND_ADDR/18 dev main0
		address add 2001:db8::1/64 dev main0 nodad
	END
	add_rdma_device "$DRIVER" main0
}

# run_suite PROGRAM [CASE]...
run_suite()
{
	run_tap "$1 on $DRIVER" "$1" -d "${DRIVER}_main0" -a $MAIN_ADDR -b $SECOND_ADDR -6 2001:db8::1 \
		-i spare0 -s $SPARE_ADDR -n $PEERS "${@:2}"
}

# The dead peers wait in the background, on a device of their own, while other
# suites run. Their ids must all exist before another suite counts its own.
start_patience()
{
	patience_log=$(mktemp)
	defer rm -f "$patience_log"
	add_peer_link slow0 $SLOW_ADDR
	add_rdma_device "$DRIVER" slow0
	spawn peer_timeouts -d "${DRIVER}_slow0" -a $SLOW_ADDR -n $PEERS &>"$patience_log"
	patience_pid=$!
	wait_for 60 grep -q "all cases have started" "$patience_log"
}

finish_patience()
{
	local status=0

	wait "$patience_pid" || status=$?
	run_tap "peer_timeouts on $DRIVER" replay "$patience_log" $status
}

# replay LOG STATUS
replay()
{
	cat "$1"
	return "$2"
}
