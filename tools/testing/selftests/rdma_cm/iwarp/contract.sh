#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What programs and peers can rely on over iWARP, also when things go wrong.

# shellcheck source-path=SCRIPTDIR/..
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# The stock modules report a removal only in this order; network/faults.sh has the other.
modprobe ib_uverbs

begin_test
topo_suites siw
# A host that is silent then costs 7 s, not 2 minutes.
set_sysctl net/ipv4/tcp_syn_retries 2
start_patience
for suite in connections bind_and_listen killed_process ucm_commands ucm_events \
	mpa_peer device_hotplug many_connections; do
	run_suite $suite
done
finish_patience
end_test
