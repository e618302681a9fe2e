#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Multicast on native InfiniBand, under OpenSM; the cases are in ib_multicast.c. Each guest
# has a fabric of its own, so the stock modules must pass the same cases.
#
# also selected by: ib ib_connections
# guest: --pair --modules ours,stock --timeout 250

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"

CASE_TIMEOUT=150

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
modprobe ib_uverbs

begin_test
if_ours trace_failures
topo_ipoib_partitions
run_tap "multicast" run_on_partitions ib_multicast
end_test
