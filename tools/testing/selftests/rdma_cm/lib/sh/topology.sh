# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
#
# Topologies. Each takes a driver, rxe or siw, lasts until topo_clear or the end
# of the case or test that made it, and sets:
#
#	DRIVER
#	NETDEV, RDMA_DEV, ADDR4, ADDR6			this end
#	PEER_NETDEV, PEER_RDMA_DEV, PEER4, PEER6	the other end

# add_address NETDEV IPV4 IPV6
add_address()
{
	# A tentative address, even a link-local one, delays its first use.
	echo 0 >"/proc/sys/net/ipv6/conf/$1/accept_dad"
	ip -batch - <<-END
		address add $2/24 dev $1
		address add $3/64 dev $1 nodad
		link set $1 up
	END
}

# add_rdma_device DRIVER NETDEV
# The device is named DRIVER_NETDEV.
add_rdma_device()
{
	rdma link add "$1_$2" type "$1" netdev "$2"
	defer remove_rdma_device "$1_$2"
}

# Ids are listed by device, so this is the last chance to see a leaked one.
remove_rdma_device()
{
	[ -e "/sys/class/infiniband/$1" ] || return 0
	eventually 10 has_no_ids_on "$1" || { cm_ids link "$1"; rdma link delete "$1"; return 1; }
	rdma link delete "$1"
}

has_no_ids_on()
{
	local listing

	listing=$(cm_ids) && [[ $listing != *"link $1/"* ]]
}

# add_netdev NAME IP_LINK_ARGUMENT...
add_netdev()
{
	ip link add "$@"
	defer remove_netdev "$1"
}

remove_netdev()
{
	[ ! -e "/sys/class/net/$1" ] || ip link delete "$1"
}

# begin_topology DRIVER NETDEV PEER_NETDEV HOST PEER_HOST
begin_topology()
{
	# shellcheck disable=SC2154 # it is process.sh's
	topology_depth=${#deferred[@]}
	DRIVER=$1
	NETDEV=$2 RDMA_DEV=$1_$2 ADDR4=192.0.2.$4 ADDR6=2001:db8::$4
	PEER_NETDEV=$3 PEER_RDMA_DEV=$1_$3 PEER4=192.0.2.$5 PEER6=2001:db8::$5
	modprobe "${DRIVER/rxe/rdma_rxe}"
}

# Undo the last topology, and all that was deferred after it.
topo_clear()
{
	run_deferred "$topology_depth"
}

# topo_single DRIVER
# One device, which is its own peer. rxe loops back inside the driver: there is
# nothing to capture or drop.
topo_single()
{
	begin_topology "$1" cm0 cm0 1 1
	add_netdev cm0 type dummy
	add_address cm0 "$ADDR4" "$ADDR6"
	add_rdma_device "$1" cm0
}

# Wait until the peer answers pings. That also resolves its neighbour entry: RDMA's first
# lookup on a new link can take a whole resolve timeout.
wait_for_peer()
{
	wait_for 20 ping -q -c1 -W1 -I "$ADDR4" "$PEER4" >/dev/null
	wait_for 20 ping -q -c1 -W1 -I "$ADDR6" "$PEER6" >/dev/null
}

# add_rule FAMILY RULE...
add_rule()
{
	ip "$1" rule add "${@:2}"
	defer ip "$1" rule delete "${@:2}"
}

# cross_veth FAMILY ADDRESS PEER
# Route this host's packets for either address out of the other end of the veth pair, so
# that they cross it and do not take the loopback interface.
cross_veth()
{
	local table=4791

	add_rule "$1" pref 5 iif "$NETDEV" lookup local
	add_rule "$1" pref 6 iif "$PEER_NETDEV" lookup local
	add_rule "$1" pref 10 lookup $table
	ip "$1" route add "$3" dev "$NETDEV" src "$2" table $table
	ip "$1" route add "$2" dev "$PEER_NETDEV" src "$3" table $table
	add_rule "$1" pref 20 lookup local
	ip "$1" rule delete pref 0
	defer ip "$1" rule add pref 0 lookup local
}

# topo_veth DRIVER
# Two devices on a veth pair, whose packets really cross it.
topo_veth()
{
	local netdev

	begin_topology "$1" cm0 cm1 1 2
	add_netdev cm0 type veth peer name cm1
	for netdev in cm0 cm1; do
		echo 1 >/proc/sys/net/ipv4/conf/$netdev/accept_local
		echo 0 >/proc/sys/net/ipv4/conf/$netdev/rp_filter
	done
	add_address cm0 "$ADDR4" "$ADDR6"
	add_address cm1 "$PEER4" "$PEER6"
	cross_veth -4 "$ADDR4" "$PEER4"
	cross_veth -6 "$ADDR6" "$PEER6"
	add_rdma_device "$1" cm0
	add_rdma_device "$1" cm1
	wait_for_peer
}

# topo_cable DRIVER
# One device in each of two guests.
topo_cable()
{
	is_pair || fail "this test needs two guests"
	begin_topology "$1" "$CABLE" "$CABLE" $((GUEST + 1)) $((OTHER_GUEST + 1))
	add_address "$CABLE" "$ADDR4" "$ADDR6"
	defer ip address delete "$ADDR4/24" dev "$CABLE"
	defer ip address delete "$ADDR6/64" dev "$CABLE"
	add_rdma_device "$1" "$CABLE"
	barrier
	wait_for_peer
	barrier
}
