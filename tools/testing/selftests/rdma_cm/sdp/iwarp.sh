#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SDP on siw: the socket suite, a scripted peer, load, loss, the port mapper and
# removal.
#
# guest: --threads multi --timeout 300

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/portmap.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

with_mapper()
{
	# shellcheck disable=SC2119 # it has no settings
	start_mapper
	"$@"
	stop_mapper TERM
}

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_veth siw
run_sdp sdp_calls
run_sdp sdp_beyond_tcp
run_sdp sdp_peer
run_sdp sdp_load
run_case "random sizes with loss" lossy_transfer meta l4proto tcp
run_tap "sdp_beyond_tcp on siw" with_mapper sdp_beyond_tcp iwarp "$PEER4" "$PEER6" mapper:
run_tap "sdp_calls with a mapper" with_mapper sdp_calls -s iwarp "$PEER4" "$PEER6"
topo_clear
topo_single siw
removal_cases
end_test
