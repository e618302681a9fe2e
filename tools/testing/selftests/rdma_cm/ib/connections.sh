#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The connection manager on native InfiniBand. Each guest has a fabric of its own,
# so the distribution's modules run the same cases, and the two stacks' MADs
# are compared.
#
# guest: --pair --modules ours,stock --timeout 360

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"

CASE_TIMEOUT=150

# Early copies are switched off: one that arrived before the accept would cause an extra MRA.
same_mads()
{
	local early=/sys/module/ib_cm/parameters/early_retries

	if [ -e "$early" ]; then
		echo N >"$early"
		defer sh -c "echo Y >$early"
	fi
	fabric_capture_start
	run_path_case alternate_in_request
	run_path_case incoming_lap
	run_on_partitions sample_exchanges
	fabric_capture_stop "$SYNC_DIR/mads.$GUEST"
	cp "$SYNC_DIR/mads.$GUEST" "${RESULTS:-$CASE_DIR}/mads.$GUEST.pcap"
	barrier
	on_guest 0 judge ib/compare_mads.py "$SYNC_DIR"/mads.{0,1}
}

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
modprobe ib_uverbs

begin_test
if_ours trace_failures
topo_ipoib_partitions

run_case "ours and the distribution's send the same MADs" same_mads
run_case "an alternate path in the REQ" run_path_case alternate_in_request
run_case "an alternate path, to rdma_cm" run_path_case alternate_to_rdma_cm
run_case "an alternate path of another MTU or partition" \
	run_path_case alternate_mismatch ALTERNATE_MISMATCH NO_ALTERNATE
run_case "an alternate path to another HCA" \
	if_ours run_path_case alternate_to_other_hca ALTERNATE_OTHER_DEVICE
run_case "an incoming LAP" run_path_case incoming_lap
run_case "a message from another LID does not count" if_ours run_path_case other_sender WRONG_SENDER
for message in rep rej rtu lap drep; do
	run_case "nor does its ${message^^}" if_ours run_path_case wrong_sender_$message \
		WRONG_SENDER
done
run_tap "scripted senders" run_on_partitions sender_checks
wait_for_ipoib_peers
run_tap "connections" run_on_partitions ib_connections
end_test
