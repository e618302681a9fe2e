#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Scripted peers of other vendors, and peers that have vanished, are treated as the stock
# modules treat them.
#
# needs: rdma_rxe.ko
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/reconnect.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# Over a veth pair the ARP reply comes before ib_core waits for it, so a lookup takes its
# whole second. A REQ that waited for that lookup must not be delivered as a second request.
unknown_neighbour()
{
	start_server "$PEER_RDMA_DEV" "$PEER4" serve "$PORT"
	ip neighbour flush dev "$PEER_NETDEV"
	client once "$PORT"
	pause 2.5
	expect_requests 1
}

peers_vanish()
{
	local start

	add_rdma_device rxe spare0
	vanished_peers -d rxe_spare0 -a "$SPARE_ADDR" -n "$PEERS" spare0 100 10
	start=$SECONDS
	rdma link delete rxe_spare0
	echo "deleting the device took $((SECONDS - start)) s"
	[ $((SECONDS - start)) -le 10 ]
}

begin_test
topo_veth rxe
run_case "a client that is not in the ARP table makes one request" unknown_neighbour
topo_clear

topo_suites rxe
run_suite firmware_peers
run_suite stale_connections
run_case "1,000 connections to vanished peers end, and a live client connects" peers_vanish
end_test
