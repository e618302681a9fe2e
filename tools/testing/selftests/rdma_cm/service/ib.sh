#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Service records under OpenSM, and events that userspace writes. Linux 6.12 has neither, so this
# runs on 7.3. Each guest has a fabric of its own, so the stock modules must pass the same cases.
#
# needs: rdmacm
# long guest: --kernel 7.3 --pair --modules ours,stock --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"
. "$SELFTESTS/lib/sh/cgroup.sh"

CASE_TIMEOUT=200
export ROCE_ADDR=203.0.113.1

with_newer_librdmacm()
{
	"$BUILT/../newer-librdmacm/run" "$(type -P service_library)" "$@"
}

# The stock modules report a device's removal only if ib_uverbs was loaded before them.
modprobe ib_uverbs

begin_test
if_ours trace_failures
if_ours set_sysctl net/rdma_ucm/max_user_events 20000
mount_cgroups
topo_ipoib_partitions
add_netdev roce0 type dummy
ip address add $ROCE_ADDR/24 dev roce0
ip link set roce0 up
roce_add roce roce0 v2

run_tap "librdmacm" run_on_partitions with_newer_librdmacm
with_cgroup run_tap "services" run_on_partitions service_commands
with_cgroup run_tap "written events" run_on_partitions written_events
end_test
