#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The connection manager on native InfiniBand. Each guest has a fabric of its own,
# so the distribution's modules judge the same cases, and the two stacks' MADs
# are compared.
#
# guest: --pair --modules ours,stock --timeout 250

# shellcheck source-path=SCRIPTDIR/..
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"

CASE_TIMEOUT=150
readonly PARTITION_PEER=198.51.100.2

# on_fabric PROGRAM
on_fabric()
{
	defer faults_clear
	"$1" -d hca0 -a "$ADDR4" -b "$PEER4" -6 "$PEER6" -s "$PARTITION_PEER" -n "$PEER_NAMESPACE"
}

greet()
{
	greet_peer
	wait_for 20 ping -q -c1 -W1 $PARTITION_PEER >/dev/null
}

# An early repeat that found its request undecided would bring an MRA more.
same_mads()
{
	local early=/sys/module/ib_cm/parameters/early_retries

	if [ -e "$early" ]; then
		echo N >"$early"
		defer sh -c "echo Y >$early"
	fi
	fabric_capture_start
	in_kernel alternate_in_request
	in_kernel incoming_lap
	on_fabric sample_exchanges
	fabric_capture_stop "$SYNC_DIR/mads.$GUEST"
	cp "$SYNC_DIR/mads.$GUEST" "${RESULTS:-$CASE_DIR}/mads.$GUEST.pcap"
	barrier
	on_guest 0 "$SELFTESTS/ib/compare_mads.py" "$SYNC_DIR"/mads.{0,1}
}

# The stock modules report a removal only in this order.
modprobe ib_uverbs

begin_test
if_ours trace_failures
topo_partitions
hca_add lone
begin_simulated hca0_1 hca1_1 peer
ipoib_up hca0 "$ADDR4" "$ADDR6"
modprobe ib_ipoib
ip link set "$(ipoib_netdev hca1)" up
ipoib_child hca0 1 198.51.100.1 2001:db8:1::1
ipoib_child hca1 1 $PARTITION_PEER 2001:db8:1::2 peer
ip link set "$(ipoib_netdev hca1)" down
ipoib_up hca1 "$PEER4" "$PEER6" peer
greet

run_case "ours and the distribution's send the same MADs" same_mads
run_case "an alternate path in the REQ" in_kernel alternate_in_request
run_case "an alternate path, to rdma_cm" in_kernel alternate_to_rdma_cm
run_case "an alternate path of another MTU or partition" \
	in_kernel alternate_mismatch ALTERNATE_MISMATCH NO_ALTERNATE
run_case "an alternate path to another HCA" \
	if_ours in_kernel alternate_to_other_hca ALTERNATE_OTHER_DEVICE
run_case "an incoming LAP" in_kernel incoming_lap
run_case "a message from another LID does not count" if_ours in_kernel other_sender WRONG_SENDER
for message in rep rej rtu lap drep; do
	run_case "nor does its ${message^^}" if_ours in_kernel stranger_$message WRONG_SENDER
done
run_tap "scripted senders" on_fabric sender_checks
run_tap "multicast" on_fabric ib_multicast
greet
run_tap "connections" on_fabric ib_connections
end_test
