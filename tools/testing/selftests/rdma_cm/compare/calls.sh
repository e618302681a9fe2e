#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Makes the same random librdmacm calls on our modules and on the stock ones, and compares
# the outcomes. The traces stay among the results. SEED and SEQUENCES choose other calls.
#
# With one CPU, random_calls can tell when the kernel has finished with a call. The kernel
# is 6.12 because the stock modules of 6.1 have other timers than ours.
#
# needs: siw.ko rdma_rxe.ko
# guest: --pair --modules ours,stock --kernel 6.12 --cpus 1 --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/channels.sh"

: "${SEED:=1}" "${SEQUENCES:=250}"
CASE_TIMEOUT=$((30 + SEQUENCES / 3))

# compare DRIVER
compare()
{
	local traces=${RESULTS:-$SYNC_DIR}/$1

	# An early copy of a message that was ignored would take effect in whichever step the clock
	# puts it. compare/hosts.sh compares the stacks with those copies.
	[ "$MODULES" != ours ] || set_parameter early_retries N
	topo_single "$1"
	add_address "$NETDEV" 192.0.2.3 2001:db8::3
	add_netdev plain0 type dummy
	add_address plain0 198.51.100.1 2001:db8:1::1
	random_calls "$SEED" "$SEQUENCES" >"$traces.$GUEST"
	random_calls $((SEED + SEQUENCES)) $((SEQUENCES / 10)) wildcard >>"$traces.$GUEST"
	barrier
	on_guest 0 judge compare/compare_traces.py "$traces.0" "$traces.1"
}

begin_test
run_case "rxe: random calls differ only by known improvements" compare rxe
run_case "siw: random calls differ only by known improvements" compare siw
end_test
