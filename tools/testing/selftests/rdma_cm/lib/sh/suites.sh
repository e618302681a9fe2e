# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The topology of the C suites (lib/c/suite.h), and running them; source lib.sh first. Each
# link is a veth pair with a /18. Its far end is in a namespace, where the suites' scripted
# peers may bind any address in the upper half of that /18.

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
# Make an RDMA device for the suites, and a spare netdev for those that add their own.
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

# The cases of shared/peer_timeouts.c mostly wait, so they run in the background, on a
# device of their own, beside the other suites. This returns once all their ids exist, so
# that another suite can count its own.
start_peer_timeouts()
{
	peer_timeouts_log=$(mktemp)
	defer rm -f "$peer_timeouts_log"
	add_peer_link slow0 $SLOW_ADDR
	add_rdma_device "$DRIVER" slow0
	spawn peer_timeouts -d "${DRIVER}_slow0" -a $SLOW_ADDR -n $PEERS &>"$peer_timeouts_log"
	peer_timeouts_pid=$!
	wait_for 60 grep -q "all cases have started" "$peer_timeouts_log"
}

finish_peer_timeouts()
{
	local status=0

	wait "$peer_timeouts_pid" || status=$?
	run_tap "peer_timeouts on $DRIVER" replay "$peer_timeouts_log" $status
}

# replay LOG STATUS
replay()
{
	cat "$1"
	return "$2"
}
