#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rping on a socket that was handed off (guest 0), against rping on the
# distribution's modules and plain siw, which runs MPA itself.
#
# guest: --pair --modules ours,stock --timeout 100

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/handoff.sh"

# enum rdma_handoff_flags
readonly CRC=1 REVISION_1=2 PEER_TO_PEER=4
CASE_TIMEOUT=20
port=7470

# pings SERVER_GUEST 4|6 FLAGS
pings()
{
	local rping=(rping -a "$(address_of "$1" "$2")" -p "$port" -C 3 -S 1000 -V)

	[ "$GUEST" = 1 ] || rping=(HANDOFF_FLAGS="$3" "${rping[@]}")
	rping=(env LD_PRELOAD="$BUILT/preload_handoff.so" ACCEPTED="$SYNC_DIR/$port" "${rping[@]}")
	serve_and_connect "$1" "$port" "${rping[@]}" -s -- "${rping[@]}" -c 2>&1 |
		tee "$CASE_DIR/out"
	on_guest 0 grep -q "^handed off" "$CASE_DIR/out"
}

next_case()
{
	port=$((port + 1))
	run_case "$1" pings "${@:2}"
}

begin_test
topo_cable siw
next_case "to a stock listener over IPv4" 1 4 0
next_case "to a stock listener over IPv6, with CRC, peer to peer" 1 6 $((CRC | PEER_TO_PEER))
next_case "to a stock listener in revision 1" 1 4 $REVISION_1
next_case "from a stock client over IPv4" 0 4 0
next_case "from a stock client over IPv6, with CRC" 0 6 $CRC
end_test
