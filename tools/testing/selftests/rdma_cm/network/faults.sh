#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Lost and duplicate messages, outages, full backlogs and device removal: the situations in
# which the stock modules stall, deliver a request twice or report nothing.
#
# needs: siw.ko rdma_rxe.ko storm_consumer.ko
# guest: --timeout 450

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

readonly PORT=7471

# lose MESSAGE
lose()
{
	local server

	drop_first "$1"
	spawn connect_without_stall -d "$PEER_RDMA_DEV" -a "$PEER4" "$PORT"
	server=$!
	wait_listener "$PORT"
	connect_without_stall -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" "$PORT"
	wait "$server"
	expect_eq "the number of lost messages" "$(count_dropped)" 1
}

# start_pinging ADDRESS
# Sets "client". The server waits for pings for as long as it is connected.
start_pinging()
{
	spawn rping -s -a "$1" -p "$PORT"
	wait_listener "$PORT"
	spawn rping -c -a "$1" -p "$PORT"
	client=$!
	wait_for 10 connected_ids 2
	kill -STOP "$client"
}

connected_ids()
{
	[ "$(rdma resource show cm_id | grep -c 'state CONNECT')" = "$1" ]
}

# The outage outlasts the early copies of the client's DREQ.
killed_in_outage()
{
	local client

	start_pinging "$PEER4"
	drop
	kill -KILL "$client"
	sleep 3
	connected_ids 1
	drop_clear
	wait_for 15 connected_ids 0
}

# rxe stops QP 1 for good if it is given a packet that it cannot route.
killed_without_route()
{
	local client

	start_pinging "$PEER6"
	ip -6 rule add pref 7 to "$PEER6" unreachable
	kill -KILL "$client"
	sleep 1
	ip -6 rule delete pref 7
	wait_for 15 connected_ids 0
}

# The handler wakes when the storm is over, or else after half a minute.
storm_beside_sleeping_handler()
{
	modprobe storm_consumer address="$ADDR4" at_once=300 sleep_ms=30000
	defer rmmod storm_consumer
	expect_eq "whether it ended first" "$(</sys/module/storm_consumer/parameters/overtook)" Y
}

# ib_core removes its clients in reverse order of loading. In this order ib_uverbs, which
# waits for every process to close the device, comes before rdma_cm, which would tell them
# to.
unload ib_uverbs
modprobe rdma_cm
modprobe ib_uverbs

begin_test

topo_veth rxe
for message in req rep rtu dreq drep; do
	run_case "a lost ${message^^} costs little time" lose $message
done
run_case "a client that is killed in an outage is disconnected after it" killed_in_outage
run_case "a DREQ without an IPv6 route does not stop the port" killed_without_route
run_case "a handler that sleeps delays no other listener" storm_beside_sleeping_handler
topo_clear

topo_suites rxe
for suite in early_copies duplicate_mads send_window neighbour_change full_backlog \
	device_hotplug; do
	run_suite $suite
done
topo_clear

topo_suites siw
run_suite device_hotplug
# Last, because most of these crash or hang a kernel that has the stock modules.
run_suite full_backlog
run_suite mpa_peer "an oversized reply" "a FIN in the segment" "a reset after a header" \
	"a client that closes at once" \
	"a listener whose socket is aborted" "clients that send nothing" \
	"a silent client goes with its listener" "a header in pieces holds up nobody"

end_test
