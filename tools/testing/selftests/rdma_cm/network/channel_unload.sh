#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest 0 unloads ib_cm while it has a channel to guest 1, and loads it again with channels=N.
#
# needs: rdma_rxe.ko
# guest: --pair --cpus 1 --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/channels.sh"
. "$SELFTESTS/lib/sh/reconnect.sh"

readonly STORM=300 ATTEMPTS=6
CASE_TIMEOUT=200

# reload [PARAMETER]
reload()
{
	rmmod rdma_ucm rdma_cm ib_cm
	modprobe ib_cm "$@"
	modprobe rdma_ucm
}

# The server is stopped and so sends no DREP, and most DREQs still wait for the window when the
# unloading begins. It destroys an id at its DISCONNECTED, and exits at any unusual event.
unload_once()
{
	if [ "$GUEST" = 0 ]; then
		barrier
		start_client hold "$PORT" "$STORM"
		barrier
		barrier
		stop $!
		reload
		barrier
	else
		barrier
		barrier
		kill -STOP "$server"
		barrier
		barrier
		kill -CONT "$server"
		wait_for 30 has_at_most_ids 1
		refute has_ended "$server"
	fi
}

# A channel says that it is closing. On a slow host it may have gone before, so try again.
unloads_under_channel()
{
	local attempt closing=0

	if [ "$GUEST" = 1 ]; then
		watch_packets closing input "$CLOSING_HELLO"
		start_server "$RDMA_DEV" "$ADDR4" serve-storm "$PORT"
		server=$!
	fi
	for ((attempt = 0; attempt < ATTEMPTS; attempt++)); do
		unload_once
		[ "$GUEST" = 0 ] || closing=$(count_packets closing)
		barrier "$closing"
		[ $((closing + THEIRS)) = 0 ] || return 0
	done
	fail "no unloading has met a channel"
}

# Guest 1 may ask for a channel, and is refused.
loads_without_channels()
{
	on_guest 0 reload channels=N
	watch_packets bundles input "$BUNDLE"
	start_server "$RDMA_DEV" "$ADDR4" serve-storm "$PORT"
	barrier
	client storm "$PORT" "$STORM"
	barrier
	on_guest 0 has_no_bundle_qp
	expect_eq bundles "$(count_packets bundles)" 0
}

begin_test
topo_cable rxe
run_case "unloading ib_cm under a channel disconnects the peer" unloads_under_channel
run_case "with channels=N, storms in both directions go to QP 1" loads_without_channels
end_test
