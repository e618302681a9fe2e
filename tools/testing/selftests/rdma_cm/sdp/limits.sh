#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A closed SDP socket delivers its data as TCP does, and no user or peer takes
# what others need. The late readers wait while the other cases run.
#
# needs: siw.ko rdma_rxe.ko few_qps.ko ip_label.ko
# guest: --timeout 400
# long guest: --env LONG=1 --timeout 600

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

readonly CGROUP=/sys/fs/cgroup/sdp_test PARAMETERS=/sys/module/sdp/parameters
CASE_TIMEOUT=250

# with_limits_kept COMMAND...
with_limits_kept()
{
	local file

	for file in "$PARAMETERS"/*; do
		defer set_parameter "$file" "$(<"$file")"
	done
	"$@"
}

set_parameter()
{
	echo "$2" >"$1"
}

# Run a command with a cgroup whose memory limit is set on its parent, as in a Kubernetes pod.
in_cgroup()
{
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p "$CGROUP/leaf"
	defer rmdir "$CGROUP/leaf" "$CGROUP"
	echo +memory >"$CGROUP/cgroup.subtree_control"
	echo 48M >"$CGROUP/memory.max"
	"$@"
}

with_module()
{
	modprobe "$1"
	defer rmmod "$1"
	"${@:2}"
}

# suite WRAPPER... -- PROGRAM CARRIER CASE
suite()
{
	local words=("$@") last=$(($# - 1))

	run_tap "${words[last - 2]} on ${words[last - 1]}" "${words[@]:0:last-3}" \
		"${words[last - 2]}" "${words[last - 1]}" "$PEER4" "$PEER6" "${words[last]}"
}

# start_late_readers CARRIER
# Call this before trace_sdp, since only one program at a time can read the trace.
start_late_readers()
{
	local base=$late_dir/$1

	mkfifo "$base.started" "$base.ready"
	STARTED="echo >$base.started" READY="cat $base.ready" \
		sdp_closing "$1" "$PEER4" "$PEER6" "70 s after" >"$base.log" 2>&1 &
	late_pids[$1]=$!
	timeout 100 cat "$base.started" >/dev/null
}

# finish_late_readers CARRIER
finish_late_readers()
{
	timeout 10 cp /dev/null "$late_dir/$1.ready"
	# The exit status is ignored, because run_tap reads the results from the log.
	wait "${late_pids[$1]}" || true
	run_tap "sdp_closing on $1" cat "$late_dir/$1.log"
}

# with_stall MATCH COMMAND...
with_stall()
{
	add_loss_chain
	BREAK="nft add rule inet rdma_cm_test loss $1 drop" \
		RESTORE="nft flush chain inet rdma_cm_test loss" "${@:2}"
}

short_run()
{
	topo_veth rxe
	start_late_readers roce
	start_late_readers tcp
	trace_sdp
	suite with_module ip_label -- sdp_closing roce "IP options"
	suite with_limits_kept -- sdp_quotas roce "memory: a user"
	suite with_limits_kept -- sdp_quotas roce "memory: subordinate"
	suite with_limits_kept -- sdp_quotas roce limits:
	suite with_limits_kept -- sdp_quotas roce orphans:
	suite in_cgroup -- sdp_quotas roce cgroup:
	suite with_module few_qps -- sdp_quotas roce QPs:
	finish_late_readers tcp
	finish_late_readers roce
	suite with_stall "udp dport $ROCE_PORT @th,104,24 != 1" -- sdp_closing roce "is lost"
	topo_clear
	topo_veth siw
	suite with_stall "meta l4proto tcp" -- sdp_closing iwarp stall:
}

long_run()
{
	topo_veth siw
	start_late_readers iwarp
	trace_sdp
	suite with_limits_kept -- sdp_quotas iwarp orphans:
	suite in_cgroup -- sdp_quotas iwarp cgroup:
	suite in_cgroup -- sdp_quotas tcp "paused reader"
	finish_late_readers iwarp
	suite with_stall "meta l4proto tcp" -- sdp_closing tcp stall:
	suite with_stall "meta l4proto tcp" -- sdp_closing iwarp long:
	topo_clear
	topo_veth rxe
	trace_sdp
	suite with_stall "udp dport $ROCE_PORT" -- sdp_closing roce "dead peer"
	suite with_limits_kept -- sdp_quotas roce long:
}

declare -A late_pids
late_dir=$(mktemp -d)

begin_test
modprobe sdp
# This lets a whole reply fit in the TCP socket under siw.
echo 4096 2097152 4194304 >/proc/sys/net/ipv4/tcp_wmem
if [ "${LONG:-}" ]; then
	long_run
else
	short_run
fi
end_test
