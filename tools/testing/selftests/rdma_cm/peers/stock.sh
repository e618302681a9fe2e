#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What works between two hosts with the distribution's modules still works when
# guest 0 has ours.
#
# needs: rdma_rxe.ko tc
# guest: --pair --modules ours,stock --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/reconnect.sh"
. "$SELFTESTS/lib/sh/channels.sh"

readonly FLOOD=25000 STORM=200
CASE_TIMEOUT=150

# serve ROLE [PORT]
serve()
{
	start_server "$RDMA_DEV" "$ADDR4" "$1" "${2:-$PORT}"
}

# add_delay TIME [JITTER]
# Delay every packet that this guest sends.
add_delay()
{
	tc qdisc add dev "$NETDEV" root netem delay "$@"
	defer tc qdisc delete dev "$NETDEV" root
}

# The distribution's server forgets a request as it rejects it. It would accept
# a duplicate, and hold the QP number for as long as it retransmits that REP.
retry_after_reject()
{
	add_delay 25ms
	on_guest 1 serve serve-later
	barrier
	on_guest 0 client after-reject "$PORT"
	barrier
	on_guest 1 expect_requests 2
}

# The stock server also forgets a request at the disconnect, and a duplicate can arrive after that.
reconnects()
{
	add_delay 100ms 80ms
	on_guest 1 serve serve
	barrier
	on_guest 0 client reconnect "$PORT" 400
	barrier
	on_guest 1 expect_requests 400
}

# restarted_server GUEST
# The client does not learn of the restart, so it rejects the REP as stale and ends its old
# connection. The server must take the retransmitted REQ as a new request.
restarted_server()
{
	local pid

	if [ "$GUEST" = "$1" ]; then
		serve serve-one-qp
		pid=$!
		barrier
		barrier
		stop "$pid"
		rdma link delete "$RDMA_DEV"
		rdma link add "$RDMA_DEV" type "$DRIVER" netdev "$NETDEV"
		serve serve-one-qp
		barrier
		barrier
		expect_requests 3
	else
		barrier
		start_client after-restart "$PORT"
		pid=$!
		drop
		barrier
		barrier
		drop_clear
		kill -USR1 "$pid"
		wait "$pid"
		barrier
	fi
}

# The flood ends with a REJ for each of its requests. Linux 6.12's ib_cm can use freed
# memory if it takes those while it frees other ids, so they are kept from it.
flood_and_bystander()
{
	local bystander flood

	if [ "$GUEST" = 1 ]; then
		drop_all rej
		serve serve $((PORT + 1))
		serve serve
		kill -STOP $!
		barrier
	else
		barrier
		start_client bystander $((PORT + 1))
		bystander=$!
		start_client flood "$PORT" $((FLOOD / ${SLOWDOWN:-1}))
		flood=$!
		refute has_ended "$flood"
		kill -USR1 "$bystander"
		wait "$bystander"
		stop "$flood"
		# The ping follows the last REJ on the cable, so all have arrived when it returns.
		wait_for_peer
	fi
	barrier
}

storm_until_hello()
{
	client storm "$PORT" "$STORM" || fail "the storm failed"
	[ "$(count_packets hellos)" != 0 ]
}

# We ask twice for a channel, and then not again for 12 seconds. A slow host also provokes early
# copies, with hellos of their own, which network/early_copies.c counts.
storms_stay_standard()
{
	local start=$SECONDS

	serve serve-storm
	if [ "$GUEST" = 0 ]; then
		watch_packets hellos output "$CHANNEL_HELLO"
		watch_packets unknown output \
			"$TO_QP1 @th,352,16 != { 0x10-0x16, 0xff00, 0xff10-0xff16 }"
		watch_packets bundles output "$BUNDLE"
	fi
	barrier
	on_guest 1 client storm "$PORT" "$STORM"
	barrier
	if [ "$GUEST" = 0 ]; then
		has_no_bundle_qp
		wait_for 60 storm_until_hello
		has_no_bundle_qp
		expect_eq "bundles" "$(count_packets bundles)" 0
		expect_eq "messages of other kinds" "$(count_packets unknown)" 0
		expect_at_most hellos "$(count_packets hellos)" $((4 + (SECONDS - start) / 6))
	fi
	barrier
}

begin_test
topo_cable rxe
run_case "a stock peer in a storm gets few hellos and no bundle" storms_stay_standard
run_case "a retry with the same QP number connects after a reject" retry_after_reject
run_case "with jitter, none of 400 reconnects is stale" reconnects
run_case "our restarted server is reached with its old QP number" restarted_server 0
run_case "their restarted server is reached with its old QP number" restarted_server 1
run_case "$FLOOD connects to a stopped listener delay no other program" flood_and_bystander
end_test
