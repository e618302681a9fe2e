#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The short forms of SDP's suites on simulated InfiniBand, with the servers in
# another network namespace.
#
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_ib servers
enable_sdp servers
run_sdp sdp_calls -s -n servers
run_sdp sdp_beyond_tcp -s -n servers
run_sdp sdp_load -s -n servers
end_test
