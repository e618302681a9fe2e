#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wildcard listeners in network namespaces, on siw and on the scripted adapter; and answers
# to a request whose client has gone.
#
# needs: scripted_rnic.ko
# guest: --timeout 120

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/portmap.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

readonly CONTAINER=rdma_cm_box INSIDE=198.51.100.2 OUTSIDE=198.51.100.1

in_container()
{
	nsenter --net=/run/netns/"$CONTAINER" "$@"
}

add_container()
{
	ip netns add "$CONTAINER"
	defer ip netns delete "$CONTAINER"
}

# add_container_link OUTER_NETDEV
# Give addresses to that interface and to the container's box0, and add a siw device on the first.
add_container_link()
{
	ip -batch - <<<"address add $OUTSIDE/24 dev $1"$'\n'"link set $1 up"
	ip -netns "$CONTAINER" -batch - <<<"address add $INSIDE/24 dev box0"$'\nlink set box0 up'
	wait_for 20 ping -q -c1 -W1 "$INSIDE" >/dev/null
	add_rdma_device siw "$1"
}

# listeners_on DEVICE PORT...
listeners_on()
{
	local ports

	ports=$(cm_ids link "$1" state LISTEN | sed -E 's/.*src-addr [^ ]*:([0-9]+).*/\1/' | sort)
	[ "${ports//$'\n'/ }" = "${*:2}" ]
}

siw_devices()
{
	local container_server

	add_container
	SERVER_IN=$CONTAINER start_server 0.0.0.0 7000 box
	container_server=$server
	enable_sdp "$CONTAINER"
	spawn nsenter --net=/run/netns/"$CONTAINER" portmap_storm listen 0.0.0.0 7002 1 \
		>"$CASE_DIR/sdp"
	wait_for 20 has_line "$CASE_DIR/sdp" listening
	start_server 0.0.0.0 7001 host
	add_netdev out0 type veth peer name box0 netns "$CONTAINER"
	add_container_link out0
	# The removal of a device waits for these servers, so they are stopped first.
	defer stop "$container_server"
	defer stop "$server"
	refute has_tcp_listener 7000
	refute has_tcp_listener 7002
	listeners_on "$RDMA_DEV" 7001

	in_container rdma link add siw_box0 type siw netdev box0
	expect_eq "the box's sockets on the host's port" \
		"$(in_container ss -Hltn 'sport = 7001')" ""
	expect_answers "$INSIDE" 7000 box
	expect_eq "the host's answer" "$(in_container identify_server call "$OUTSIDE" 7001 1)" host
}

# siw binds its socket to its interface's index, in whichever namespace. A container's VLAN
# with the same index is therefore served, until the container has a device of its own.
same_index()
{
	add_container
	add_netdev nic0 index 900 type veth peer name out0
	ip -batch - <<-END
		link set nic0 up
		link set out0 up
		link add out0.5 link out0 type vlan id 5
		link add box0 link nic0 type vlan id 5
		link set box0 netns $CONTAINER index 900
	END
	add_rdma_device siw nic0
	add_container_link out0.5
	SERVER_IN=$CONTAINER start_server 0.0.0.0 7000 box
	refute has_tcp_listener 7000
	expect_answers "$INSIDE" 7000 box

	in_container rdma link add siw_box0 type siw netdev box0
	listeners_on siw_nic0
	expect_answers "$INSIDE" 7000 box
}

adapter()
{
	add_container
	add_netdev nic0 type dummy
	modprobe scripted_rnic netdev=nic0 address=203.0.113.1
	defer unload scripted_rnic
	start_server 0.0.0.0 7001 host
	SERVER_IN=$CONTAINER start_server 0.0.0.0 7000 box
	listeners_on scripted0 7001

	ip link add mac0 link nic0 netns "$CONTAINER" type macvlan
	listeners_on scripted0 7001
	ip link add vlan0 link nic0 netns "$CONTAINER" type vlan id 5
	wait_for 10 listeners_on scripted0 7000 7001
	ip -netns "$CONTAINER" -batch - <<<$'link delete vlan0\nlink delete mac0'
	wait_for 10 listeners_on scripted0 7001

	ip link set nic0 netns "$CONTAINER"
	wait_for 10 listeners_on scripted0 7000
	ip -netns "$CONTAINER" link set nic0 netns $$
	wait_for 10 listeners_on scripted0 7001
}

# An adapter listens while its interface has the address, and never on a loopback address.
adapter_follows_address()
{
	add_netdev nic0 type dummy
	modprobe scripted_rnic netdev=nic0 address=203.0.113.1
	defer unload scripted_rnic
	set_sysctl net/ipv4/ip_nonlocal_bind 1
	start_server 127.0.0.1 7001 loopback
	start_server 203.0.113.7 7000 floating
	listeners_on scripted0

	ip address add 203.0.113.7/32 dev nic0
	wait_for 10 listeners_on scripted0 7000
	ip address delete 203.0.113.7/32 dev nic0
	wait_for 10 listeners_on scripted0
}

begin_test
modprobe sdp
topo_single siw
run_case "siw devices that come later are each namespace's own" siw_devices
run_case "a container's VLAN with the index of a siw device's interface" same_index
run_case "an adapter's macvlan, its VLAN, and its interface as that moves" adapter
run_case "an adapter, and an address that comes and goes" adapter_follows_address
run_case "a reject that fails ends the request" answer_dead_client reject "$ADDR4"
run_case "so does an accept that fails" answer_dead_client accept "$ADDR4"
end_test
