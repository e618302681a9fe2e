#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A fabric of several hcasim switches under OpenSM.
#
# needs: ibnetdiscover
# guest: --timeout 100

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/programs.sh"

# A ring of three switches. The ports are in all three masks of a multicast forwarding table.
topo_ring()
{
	local name

	for name in left right top; do
		switch_add $name 40
	done
	switch_link left/40 right/17
	switch_link left/2 top/33
	switch_link right/39 top/3
	hca_add "$SM_HCA" 1/cable=top/1
	defer sm_stop
	hca_add hca0 1/cable=left/16
	hca_add hca1 1/cable=right/32
	sm_start
	wait_active hca0 hca1
	topo_ipoib
}

is_discovered()
{
	says '^Switch[[:space:]]40 .*"left"' ibnetdiscover -C hca0
	grep -E '^\[40\].*\[17\].*"right"' "$CASE_DIR/output"
	expect_eq "the links" "$(<"$HCASIM/switches/right/links")" $'17 left/40\n39 top/3'
	refute grep ERR "$FABRIC_DIR/opensm/log"
}

# packets_out SWITCH/PORT
packets_out()
{
	awk -v num="${1#*/}" '$1 == num { print $4 }' "$HCASIM/switches/${1%/*}/counters"
}

# connects_through SWITCH/PORT
connects_through()
{
	local before

	before=$(packets_out "$1")
	port=$((port + 1))
	run_rping "$PEER4"
	[ "$(packets_out "$1")" -ge $((before + 40)) ] || fail "the packets did not leave by $1"
}

takes_other_way()
{
	switch_link right/17
	expect_eq "the links" "$(<"$HCASIM/switches/left/links")" "2 top/33"
	ip neighbour flush dev "$NETDEV"
	wait_for_peer
	connects_through top/3
}

# refuses ERROR FILE VALUE
refuses()
{
	local before output

	before=$(<"$HCASIM/$2")
	! output=$({ echo "$3" >"$HCASIM/$2"; } 2>&1) || fail "$2 took '$3'"
	expect_eq "the error for '$3' in $2" "${output##*: }" "$1"
	expect_eq "$2" "$(<"$HCASIM/$2")" "$before"
}

refuses_bad_input()
{
	local invalid="Invalid argument" range="Numerical result out of range"
	local busy="Device or resource busy"

	switch_add spare 4
	refuses "$range" switches/spare/ports 41
	refuses "$range" switches/spare/ports 0
	refuses "$busy" switches/left/ports 39
	refuses "$invalid" switches/spare/links ""
	refuses "$invalid" switches/spare/links "1 left"
	refuses "$invalid" switches/spare/links "1 spare/2"
	refuses "$range" switches/spare/links "5 left/1"
	refuses "$range" switches/left/links "1 spare/5"
	refuses "No such device" switches/spare/links "1 absent/1"
	refuses "$busy" switches/spare/links "1 left/16"
	refuses "$busy" switches/left/links "40 spare/1"
	refuses "Operation not supported" hcas/hca0/1/lid 60
}

begin_test
topo_ring
run_case "ibnetdiscover shows the links" is_discovered
run_case "rping takes the shortest way" connects_through left/40
run_case "bad input is refused" refuses_bad_input
run_case "OpenSM routes around a link that is pulled" takes_other_way
end_test
