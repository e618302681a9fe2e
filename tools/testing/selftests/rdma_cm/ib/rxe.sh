#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hcasim's RoCE v2 against rxe in a second guest. rxe checks every ICRC.
#
# needs: rdma_rxe.ko
# guest: --pair --modules ours,stock --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"

# exchange SERVER_GUEST 4|6 PORT PATTERN SERVER_OPTIONS CLIENT_OPTIONS COMMAND...
# The options are those that the server's address follows.
exchange()
{
	local address

	if [ "$GUEST" = "$1" ]; then
		address=ADDR$2
		spawn "${@:7}" "$5" "${!address}"
		wait_listener "$3"
		barrier
		wait $!
	else
		address=PEER$2
		barrier
		"${@:7}" "$6" "${!address}" >"$CASE_DIR/output"
		grep -q "$4" "$CASE_DIR/output"
	fi
}

# rping compares what it reads and writes, here 60 packets at a time.
pings()
{
	exchange "$1" "$2" "$3" rdma-ping-4: -sa -cva rping -p "$3" -C 5 -S 60000 -V
}

begin_test
if [ "$GUEST" = 0 ]; then
	load_hcasim
	begin_topology hcasim "$CABLE" "$CABLE" 1 2
	add_address "$CABLE" "$ADDR4" "$ADDR6"
	roce_add hca0 "$CABLE" v2
	barrier
	wait_for_peer
	barrier
else
	topo_cable rxe
fi
run_case "rping to hcasim over IPv4" pings 0 4 7000
run_case "rping to rxe over IPv6" pings 1 6 7001
run_case "udaddy to hcasim" exchange 0 4 7174 "return status 0" -b -s udaddy
end_test
