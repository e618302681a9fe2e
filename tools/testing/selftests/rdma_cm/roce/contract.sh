#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What programs and peers can rely on over RoCE, also when things go wrong.
# guest: --timeout 280

# shellcheck source-path=SCRIPTDIR/..
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=130

# The stock modules report a removal only in this order; network/faults.sh has the other.
modprobe ib_uverbs

begin_test
topo_suites rxe
start_patience
for suite in connections bind_and_listen killed_process ucm_commands ucm_events \
	cm_messages malformed_mads device_hotplug many_connections; do
	run_suite $suite
done
finish_patience
end_test
