#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The example program between two guests, in every pairing of TCP and MPA roles.
# tshark finds plain bytes, MPA's two frames and framed data in one TCP stream.
#
# needs: tshark tcpdump
# guest: --pair --timeout 120

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/handoff.sh"

readonly CAPTURE=${RESULTS:-$SYNC_DIR}/handoff.pcap
CASE_TIMEOUT=45
port=7470
runs=()

# converts 4|6 ROLE [FLAG]...
converts()
{
	local run="$((++port)) ${*:2}"

	runs+=("${run// /,}")
	run_case "IPv$1, the TCP listener as ${*:2}" run_example "$1" $port "${@:2}"
}

begin_test
topo_cable siw
on_guest 0 capture_start "$CAPTURE" tcp
converts 4 responder
converts 4 initiator crc peer-to-peer
converts 6 responder peer-to-peer
converts 6 initiator crc revision-1
on_guest 0 capture_stop
if [ "$GUEST" = 0 ]; then
	run_tap tshark judge handoff/check_handoff.py "$CAPTURE" "${runs[@]}"
else
	run_case tshark true
fi
end_test
