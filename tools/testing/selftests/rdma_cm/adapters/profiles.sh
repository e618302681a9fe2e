#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NFS/RDMA, rping and a storm on each of hcasim's profiles of real adapters. The
# run on the distribution's modules shows that each profile can be passed.
# FULL adds RoCE v1, a VLAN, and lost messages.
#
# long guest: --modules stock --env FULL=1 --timeout 400
# long guest: --env FULL=1 --timeout 400
# guest: --timeout 360

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly ROCE_PROFILES=(mlx5 mlx4 qedr bnxt_re irdma hns)

# The server is at this end, and the client in the peer's namespace.
carries_nfs()
{
	"${AT_PEER[@]}" mount -t nfs -o "vers=4.2,port=$NFS_PORT,proto=rdma,retry=0" \
		"$ADDR4:/" "$NFS_MOUNT"
	defer umount "$NFS_MOUNT"
	nfs_round_trip
}

carries_rping()
{
	serve rping -s -a "$ADDR4" -p "$port" -C 10 -V
	says 'rdma-ping-9:' "${AT_PEER[@]}" rping -c -a "$ADDR4" -p "$port" -C 10 -V -v
	wait "$server"
}

# carries_data PROFILE
carries_data()
{
	use_profile "$1" hca0 hca1
	carries_nfs
	carries_rping
}

# passes_with PROFILE NAME...
passes_with()
{
	use_profile "$1" hca0 hca1
	defer faults_clear
	quirk_cases "${@:2}"
}

over_v1()
{
	roce_default_mode hca0 v1
	passes_with "$1" traffic:
}

add_vlan()
{
	ADDR4=198.51.100.1 PEER4=198.51.100.2 ADDR6=2001:db8:1::1 PEER6=2001:db8:1::2
	add_netdev cm0.7 link cm0 type vlan id 7
	configure_netdev cm0.7 "$ADDR4" "$ADDR6"
	ip -n "$PEER_NAMESPACE" -batch - <<-END
		link add cm1.7 link cm1 type vlan id 7
		address add $PEER4/24 dev cm1.7
		address add $PEER6/64 dev cm1.7 nodad
		link set cm1.7 up
	END
	wait_for_peer
	wait_for 10 has_gid hca0 "$ADDR6"
	wait_for 10 has_gid hca1 "$PEER6"
}

# profile_cases LINK PROFILE...
profile_cases()
{
	local profile depth=${#deferred[@]}

	# These run before the NFS server starts, since they would take its ids for leaked ones.
	for profile in "${@:2}"; do
		run_case "$profile on $1: a storm" passes_with "$profile" storm: ${FULL:+traffic:}
	done
	nfs_serve
	for profile in "${@:2}"; do
		run_case "$profile on $1: NFS and rping" carries_data "$profile"
	done
	run_deferred "$depth"
}

more_roce_cases()
{
	local profile

	run_case "mlx4 with lost messages" passes_with mlx4 losses:
	run_case "irdma with lost messages" passes_with irdma losses:
	for profile in mlx5 mlx4 qedr bnxt_re hns; do
		run_case "$profile on RoCE v1" over_v1 $profile
	done
	add_vlan
	for profile in "${ROCE_PROFILES[@]}"; do
		run_case "$profile on a VLAN" passes_with "$profile" traffic:
	done
}

begin_test
if_ours trace_failures
topo_roce both both peer
profile_cases "RoCE v2" "${ROCE_PROFILES[@]}"
[ -z "${FULL-}" ] || more_roce_cases
topo_clear
topo_ib peer
# The virtual function goes first, since it could not use a path that was cached under
# another profile.
profile_cases InfiniBand mlx5_vf mlx5 mlx4
end_test
