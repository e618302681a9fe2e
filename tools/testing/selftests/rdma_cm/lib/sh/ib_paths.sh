# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The fabric of the tests of paths, and their kernel consumer. Source fabric.sh first.

# topo_partitions
# hca0, hca1 and hca2, with two ports of two LIDs each, and topo_ipoib's interfaces.
# Partition 1 has hca0 and, as a limited member, hca1. Partition 2 has hca0 and hca2.
topo_partitions()
{
	fabric_cable 3 2
	cat >"$FABRIC_DIR/partitions" <<-END
		Default=0x7fff, ipoib: ALL=full;
		One=1, ipoib: $(port_guid hca0)=full, $(port_guid hca1)=limited;
		Two=2: $(port_guid hca0)=full, $(port_guid hca2)=full;
	END
	export SM_SETTINGS="lmc 1"$'\n'"partition_config_file $FABRIC_DIR/partitions"
	sm_start "$SM_SETTINGS"
	wait_active "${FABRIC_PORTS[@]}"
	defer faults_clear
}

faults_clear()
{
	local dir

	for dir in "$HCASIM"/faults/*; do
		[ ! -d "$dir" ] || rmdir "$dir"
	done
}

# in_kernel CASE [REASON]...
# Run a case of kmod/ib_cm_path_cases.c, which must leave these reasons in the trace.
in_kernel()
{
	local reason trace

	[ -e /proc/ib_cm_paths ] || modprobe ib_cm_paths
	[ "$MODULES" != ours ] || : >"$TRACING/trace"
	echo "$1" >/proc/ib_cm_paths || fail "$(</proc/ib_cm_paths)"
	[ "$MODULES" = ours ] || return 0
	trace=$(<"$TRACING/trace")
	for reason in "${@:2}"; do
		[[ $trace == *" reason=$reason "* ]] || fail "no $reason in: $trace"
	done
}

# if_ours COMMAND...
# For a case that the distribution's modules have no part in.
if_ours()
{
	[ "$MODULES" != ours ] || "$@"
}
