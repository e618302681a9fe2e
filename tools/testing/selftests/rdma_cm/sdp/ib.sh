#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The short forms of SDP's suites on simulated InfiniBand, with the servers in
# another network namespace.
#
# needs: vrf.ko
# guest: --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

# enter_vrf NETDEV [IP_OPTION]...
enter_vrf()
{
	ip "${@:2}" -batch - <<-END
		link add red up type vrf table 10
		link set $1 master red
	END
}

# This is here because rxe receives nothing in a VRF.
in_vrfs()
{
	enter_vrf "$NETDEV"
	defer remove_netdev red
	enter_vrf "$PEER_NETDEV" -netns servers
	wait_for 20 ping -qc1 -W1 -I red "$PEER4" &>/dev/null
	sdp_hybrid -y -n servers ib "$PEER4" "$PEER6" vrf:
}

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_ib servers
enable_sdp servers
run_sdp sdp_calls -s -n servers
run_sdp sdp_calls -y -s -n servers
run_sdp sdp_beyond_tcp -s -n servers
run_sdp sdp_load -s -n servers
run_tap "sdp_hybrid on hcasim" in_vrfs
end_test
