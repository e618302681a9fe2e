# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# An InfiniBand fabric with partitions and several paths, and the kernel consumer that tests
# alternate paths on it. Source fabric.sh first.
#
# needs: ib_cm_paths.ko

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

readonly PARTITION_PEER=198.51.100.2

wait_for_ipoib_peers()
{
	wait_for_peer
	wait_for 20 ping -q -c1 -W1 $PARTITION_PEER >/dev/null
}

# topo_partitions, with IPoIB between hca0 and hca1 in the default partition and in
# partition 1. hca1's interfaces are in the namespace "peer". The HCA "lone" has no cable.
topo_ipoib_partitions()
{
	topo_partitions
	hca_add lone
	begin_simulated hca0_1 hca1_1 peer
	ipoib_up hca0 "$ADDR4" "$ADDR6"
	modprobe ib_ipoib
	ip link set "$(ipoib_netdev hca1)" up
	ipoib_child hca0 1 198.51.100.1 2001:db8:1::1
	ipoib_child hca1 1 $PARTITION_PEER 2001:db8:1::2 peer
	ip link set "$(ipoib_netdev hca1)" down
	ipoib_up hca1 "$PEER4" "$PEER6" peer
	wait_for_ipoib_peers
}

# run_on_partitions PROGRAM
# Run a C suite with the addresses of topo_ipoib_partitions.
run_on_partitions()
{
	defer faults_clear
	"$1" -d hca0 -a "$ADDR4" -b "$PEER4" -6 "$PEER6" -s "$PARTITION_PEER" \
		-n "$PEER_NAMESPACE" "${@:2}"
}

faults_clear()
{
	local dir

	for dir in "$HCASIM"/faults/*; do
		[ ! -d "$dir" ] || rmdir "$dir"
	done
}

# run_path_case CASE [REASON]...
# Run a case of kmod/ib_cm_path_cases.c, which must leave these reasons in the trace.
run_path_case()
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
# Run the command only on our modules, for cases that do not apply to the stock ones.
if_ours()
{
	[ "$MODULES" != ours ] || "$@"
}
